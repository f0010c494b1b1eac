//! The left side of a product, as words.

use bytemuck::cast_slice_mut;

use super::Quantized;
use super::tile::ByteKernels;
use crate::gemm::Matrix;
use crate::gemm::block::Left;
use crate::memory::with_scratch;
use crate::pool;
use crate::simd::multiversion;

/// About how many bytes a task converts.
const TASK: usize = 8 << 10;

impl ByteKernels {
    /// The word of bytes that all equal their zero point.
    pub(crate) fn filler(&self, signed: bool, zero: i32) -> f32 {
        let byte = (zero + if signed { 128 } else { 0 }) as u8;
        f32::from_ne_bytes([if self.per_word == 4 { byte } else { 0 }; 4])
    }

    /// The bytes themselves, if they are words as they lie.
    pub(super) fn ready_words<'a>(&self, a: Quantized<'a>) -> Option<&'a [f32]> {
        let Matrix { data, rows, cols, row_stride, col_stride } = a.values;
        let adjoin = (col_stride, row_stride) == (1, cols) && cols.is_multiple_of(4);
        (adjoin && self.per_word == 4 && !a.signed)
            .then(|| bytemuck::try_cast_slice(&data[..rows * cols]).ok())?
    }

    /// Calls `work` with the words, as floats that are only moved, and the step from row to row.
    /// What fills the last word of a row meets weights of zero.
    pub(crate) fn with_words(&self, a: Quantized, work: impl FnOnce(&[f32], usize)) {
        let Matrix { rows, cols, .. } = a.values;
        a.values.check(0);
        let words = cols.div_ceil(self.per_word);
        if let Some(ready) = self.ready_words(a) {
            return work(ready, words);
        }
        with_scratch(rows * words, |copy: &mut [f32]| {
            let at_once = TASK.div_ceil(cols.max(1));
            pool::for_chunks(copy, at_once * words, rows * cols / 16, |task, copy| {
                convert(&a, task * at_once, [words, self.per_word], copy);
            });
            work(copy, words);
        });
    }
}

multiversion! {
    fn convert(_s: S, a: &Quantized, first: usize, sizes: [usize; 2], copy: &mut [f32]) {
        let Matrix { data, cols, row_stride, col_stride, .. } = a.values;
        let ([words, per_word], flip) = (sizes, if a.signed { 0x80 } else { 0 });
        let are_one = a.zeros.len() == 1 && (row_stride, col_stride) == (cols, 1);
        if are_one && cols == 3 {
            let (pixels, zero) = (data[3 * first..].as_chunks().0, (a.zero(0) + i32::from(flip)) as i16);
            return match per_word == 4 {
                true => each_pixel(pixels, cast_slice_mut(copy), |byte| byte ^ flip),
                false => each_pixel(pixels, cast_slice_mut(copy), |byte| i16::from(byte ^ flip) - zero),
            };
        }
        let (words, cols) = match are_one && cols == words * per_word {
            true => (copy.len(), copy.len() * per_word),
            false => (words, cols),
        };
        for (row, copy) in (first..).zip(copy.chunks_exact_mut(words)) {
            let (line, zero) = (&data[row * row_stride..], (a.zero(row) + i32::from(flip)) as i16);
            copy[words - 1] = 0.0;
            match per_word == 4 {
                true => each(line, col_stride, &mut cast_slice_mut(copy)[..cols], |byte| byte ^ flip),
                false => each(line, col_stride, &mut cast_slice_mut(copy)[..cols], |byte| i16::from(byte ^ flip) - zero),
            }
        }
    }
}

#[inline(always)]
fn each<T>(line: &[u8], step: usize, to: &mut [T], convert: impl Fn(u8) -> T) {
    if step == 1 {
        for (to, &byte) in to.iter_mut().zip(line) {
            *to = convert(byte);
        }
    } else {
        for (index, to) in to.iter_mut().enumerate() {
            *to = convert(line[index * step]);
        }
    }
}

/// Rows of three, as an image has, are too short for a loop each.
#[inline(always)]
fn each_pixel<T: Default>(pixels: &[[u8; 3]], to: &mut [[T; 4]], convert: impl Fn(u8) -> T) {
    for (to, &[a, b, c]) in to.iter_mut().zip(pixels) {
        *to = [convert(a), convert(b), convert(c), T::default()];
    }
}

/// The sum of the bytes of a row of quads.
///
/// # Safety
/// Its runs are readable.
pub(super) unsafe fn total(left: &Left, row: usize) -> i32 {
    let runs = left.starts[row..].iter().step_by(left.rows()).take(left.runs);
    // SAFETY: the caller's promise.
    let runs = runs.map(|start| unsafe {
        std::slice::from_raw_parts(start.add(left.skip).cast::<u8>(), 4 * left.run)
    });
    runs.map(sum_bytes).fold(0, i32::wrapping_add)
}

multiversion! {
    fn sum_bytes(_s: S, bytes: &[u8]) -> i32 {
        bytes.iter().fold(0, |sum, &byte| sum.wrapping_add(byte.into()))
    }
}
