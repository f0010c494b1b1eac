//! 8-bit weights as panels of signed bytes, in which each column holds those that meet one word.

use std::ops::Range;

use super::Quantized;
use super::tile::ByteKernels;
use super::words_for;
use crate::gemm::Matrix;
use crate::memory::{WeightMemory, filled};
use crate::pool::{self, Shared};
use crate::simd::multiversion;

/// A constant 8-bit right side, laid out once for the active instruction set.
pub struct PackedBytes {
    block: WeightMemory,
    pub(super) words: usize,
    pub(super) cols: usize,
    /// Each column's zero point, twice. This and the next are padded to whole panels.
    pub(super) zeros: Vec<[i16; 2]>,
    /// Of each column, less its zero point.
    pub(super) sums: Vec<i32>,
    /// Whether all the zero points are 0.
    pub(super) is_centred: bool,
}

impl std::fmt::Debug for PackedBytes {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "Packed8[{} words, {}]", self.words, self.cols)
    }
}

impl PackedBytes {
    /// The zero points are one for all, or one a column.
    pub fn new(weights: Quantized) -> PackedBytes {
        PackedBytes::stacked(weights, 1, 0)
    }

    /// Packs `count` such matrices, `step` apart, one below another. Each has whole words.
    pub(crate) fn stacked(weights: Quantized, count: usize, step: usize) -> PackedBytes {
        let Matrix { data, rows, cols, row_stride, col_stride } = weights.values;
        weights.values.check((count - 1) * step);
        let (kernels, flip) = (ByteKernels::active(), if weights.signed { 0 } else { 0x80 });
        let (width, per_word, words) = (kernels.width, kernels.per_word(), count * words_for(rows));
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
                let (matrix, first) = (word / words_for(rows), word % words_for(rows) * per_word);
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
        PackedBytes { block, words, cols, zeros, sums, is_centred }
    }

    /// The weights that meet those words, in the panel that starts at `col`.
    pub(super) fn panel(&self, col: usize, words: Range<usize>) -> &[i8] {
        let (width, per_word) = (ByteKernels::active().width, ByteKernels::active().per_word());
        let panel = &self.block.values()[col * self.words * per_word..];
        &panel[words.start * per_word * width..words.end * per_word * width]
    }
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
