//! 8-bit weights as panels of signed bytes, in which each column holds those that meet one word.
//!
//! Without VNNI, the instruction for four bytes adds two products in 16 bits, and saturates. Few
//! pairs of trained weights are large enough for that, so one of each such pair moves to an *extra*
//! vector. Where many are, words of two 16-bit values are faster.

use std::ops::Range;

use super::Quantized;
use super::tile::ByteKernels;
use crate::gemm::Matrix;
use crate::memory::{WeightMemory, filled, reserve};
use crate::pool::{self, Shared};
use crate::simd::multiversion;

/// Quads are taken if at most one vector in so many needs an extra one.
const RARE: usize = 4;

/// A constant 8-bit right side, laid out once for the active instruction set.
pub struct PackedBytes {
    pub(crate) kernels: &'static ByteKernels,
    block: WeightMemory,
    pub(super) words: usize,
    pub(crate) cols: usize,
    /// Each column's zero point, twice. This and the next are padded to whole panels.
    pub(crate) zeros: Vec<[i16; 2]>,
    /// Of each column, less its zero point.
    pub(super) sums: Vec<i32>,
    /// Whether all the zero points are 0.
    pub(super) is_centred: bool,
    /// The word that each extra vector meets, and where those of each vector of columns end.
    extra_words: Vec<u32>,
    extra_ends: Vec<usize>,
    extra_weights: Vec<i8>,
    /// Of any panel.
    pub(super) most_extras: usize,
}

impl std::fmt::Debug for PackedBytes {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "Packed8[{} words, {}]", self.words, self.cols)
    }
}

impl PackedBytes {
    /// The zero points are one for all, or one a column.
    pub fn new(weights: Quantized) -> PackedBytes {
        PackedBytes::stacked(weights, 1, 0, PackedBytes::kernels_for(weights, 1, 0))
    }

    /// The faster kernels for `count` such matrices that are `step` apart, judged by a sample.
    pub(crate) fn kernels_for(
        weights: Quantized,
        count: usize,
        step: usize,
    ) -> &'static ByteKernels {
        const SAMPLES: usize = 256;
        let Some(quads) = ByteKernels::quads() else { return ByteKernels::pairs() };
        let Matrix { data, rows, cols, row_stride, col_stride } = weights.values;
        let flip = if weights.signed { 0 } else { 0x80 };
        let (words, vectors) = (rows.div_ceil(4), cols.div_ceil(quads.lanes));
        let needs_extra = |index: usize| {
            let (matrix, word, first) =
                (index / vectors / words, index / vectors % words, index % vectors * quads.lanes);
            (first..cols.min(first + quads.lanes)).any(|col| {
                saturates(std::array::from_fn(|i| match 4 * word + i {
                    row if row < rows => {
                        (data[matrix * step + row * row_stride + col * col_stride] ^ flip) as i8
                    }
                    _ => 0,
                }))
            })
        };
        let sample = (0..count * words * vectors).step_by((count * words * vectors / SAMPLES) | 1);
        let is_slow = quads.saturates
            && RARE * sample.clone().filter(|&i| needs_extra(i)).count() > sample.len();
        if is_slow { ByteKernels::pairs() } else { quads }
    }

    /// Packs `count` such matrices, `step` apart, one below another. Each has whole words.
    pub(crate) fn stacked(
        weights: Quantized,
        count: usize,
        step: usize,
        kernels: &'static ByteKernels,
    ) -> PackedBytes {
        let Matrix { data, rows, cols, row_stride, col_stride } = weights.values;
        weights.values.check((count - 1) * step);
        let (ByteKernels { width, per_word, .. }, flip) =
            (*kernels, if weights.signed { 0 } else { 0x80 });
        let (in_matrix, words) = (rows.div_ceil(per_word), count * rows.div_ceil(per_word));
        let mut zeros = filled([0; 2], cols.next_multiple_of(width));
        for (col, zero) in zeros.iter_mut().enumerate().take(cols) {
            *zero = [(weights.zero(col) - i32::from(flip)) as i16; 2];
        }
        let (mut sums, length) = (filled(0, zeros.len()), words * per_word * width);
        let mut block = WeightMemory::zeroed::<i8>(zeros.len() / width * length);
        let panels = &mut block.values_mut::<i8>()[..zeros.len() / width * length];
        let shared = Shared::new(&mut sums);
        pool::for_chunks(panels, length, count * rows * cols, |index, panel| {
            let own = index * width..cols.min((index + 1) * width);
            // SAFETY: each panel is one task's.
            let sums = unsafe { shared.range(own.clone()) };
            for (word, bytes) in panel.chunks_exact_mut(per_word * width).enumerate() {
                let (matrix, first) = (word / in_matrix, word % in_matrix * per_word);
                let from = &data[matrix * step + first * row_stride..];
                let columns = bytes.chunks_exact_mut(per_word).zip(own.clone());
                for ((bytes, col), sum) in columns.zip(&mut *sums) {
                    for (row, byte) in bytes.iter_mut().enumerate() {
                        *byte = match first + row < rows {
                            true => (from[row * row_stride + col * col_stride] ^ flip) as i8,
                            false => zeros[col][0] as i8,
                        };
                        *sum = i32::wrapping_add(*sum, (i16::from(*byte) - zeros[col][0]).into());
                    }
                }
            }
        });
        let is_centred = zeros.iter().all(|&zero| zero == [0; 2]);
        let (extra_words, extra_ends, extra_weights) = Default::default();
        let mut packed = PackedBytes {
            kernels,
            block,
            words,
            cols,
            zeros,
            sums,
            is_centred,
            extra_words,
            extra_ends,
            extra_weights,
            most_extras: 0,
        };
        if kernels.saturates {
            packed.move_extras();
        }
        packed
    }

    /// Moves every second weight of the vectors that could saturate.
    fn move_extras(&mut self) {
        let ByteKernels { lanes, width, .. } = *self.kernels;
        reserve(&mut self.extra_ends, self.zeros.len() / lanes);
        for col in (0..self.zeros.len()).step_by(width) {
            let panel =
                &mut self.block.values_mut::<[i8; 4]>()[col * self.words..][..width * self.words];
            let before = self.extra_words.len();
            for first in (0..width).step_by(lanes) {
                for (word, row) in (0..).zip(panel.chunks_exact_mut(width)) {
                    let vector = &mut row[first..first + lanes];
                    if vector.iter().fold(false, |any, &quad| any | saturates(quad)) {
                        reserve(&mut self.extra_words, 1);
                        reserve(&mut self.extra_weights, 4 * lanes);
                        self.extra_words.push(word);
                        self.extra_weights.extend(vector.iter().flat_map(|w| [0, w[1], 0, w[3]]));
                        vector.iter_mut().for_each(|w| *w = [w[0], 0, w[2], 0]);
                    }
                }
                self.extra_ends.push(self.extra_words.len());
            }
            self.most_extras = self.most_extras.max(self.extra_words.len() - before);
        }
    }

    /// The extra vectors of those columns, which are a vector's.
    fn extras(&self, col: usize) -> Range<usize> {
        let (vector, end) =
            (col / self.kernels.lanes, |vector| *self.extra_ends.get(vector).unwrap_or(&0));
        end(vector.wrapping_sub(1))..end(vector)
    }

    /// For each vector of the panel that starts at `col`, the words that its extra ones meet.
    pub(super) fn extra_words(&self, col: usize) -> impl Iterator<Item = &[u32]> {
        let width = if self.most_extras == 0 { 0 } else { self.kernels.width };
        (col..col + width)
            .step_by(self.kernels.lanes)
            .map(|col| &self.extra_words[self.extras(col)])
    }

    pub(super) fn extra_weights(&self, col: usize) -> &[i8] {
        &self.extra_weights[4 * self.kernels.lanes * self.extras(col).start..]
    }

    /// The weights that meet those words, in the panel that starts at `col`.
    pub(crate) fn panel(&self, col: usize, words: Range<usize>) -> &[i8] {
        let ByteKernels { width, per_word, .. } = *self.kernels;
        let panel = &self.block.values()[col * self.words * per_word..];
        &panel[words.start * per_word * width..words.end * per_word * width]
    }
}

/// 255 times 128 fits in 16 bits, and weights of opposite signs cannot add up to more.
#[inline]
fn saturates([a, b, c, d]: [i8; 4]) -> bool {
    let is_large = |a: i8, b: i8| (i16::from(a) + i16::from(b)).abs() > 128;
    is_large(a, b) | is_large(c, d)
}

multiversion! {
    /// Part of a panel of pairs, as 16-bit values less their zero points.
    pub(super) fn widen(_s: S, bytes: &[i8], zeros: &[[i16; 2]], wide: &mut [i32]) {
        #[inline(always)]
        fn rows<const N: usize>(bytes: &[i8], zeros: &[i16], wide: &mut [i16]) {
            let zeros: [i16; N] = zeros.try_into().expect("a zero for each byte of a row");
            for (wide, bytes) in wide.as_chunks_mut::<N>().0.iter_mut().zip(bytes.as_chunks::<N>().0) {
                for i in 0..N {
                    wide[i] = i16::from(bytes[i]) - zeros[i];
                }
            }
        }
        let (zeros, wide) = (zeros.as_flattened(), bytemuck::cast_slice_mut(wide));
        match S::LANES {
            16 => rows::<128>(bytes, zeros, wide),
            8 => rows::<32>(bytes, zeros, wide),
            _ => rows::<16>(bytes, zeros, wide),
        }
    }
}
