//! Softmax and the norms, which each go over lines of a contiguous tensor several times while those
//! are in the cache.

mod gradient;
mod norm;
mod softmax;

use bytemuck::{cast_slice, cast_slice_mut};
use half::slice::HalfFloatSliceExt;
use half::{bf16, f16};

use crate::ElementType;
use crate::memory::with_scratch;
use crate::pool::{self, Shared};
use crate::simd::Simd;
pub use gradient::{NormGradient, softmax_gradient};
pub use norm::{Affine, Normalizer, Statistics};
pub(crate) use softmax::exponentiate;
pub use softmax::softmax;

/// Long sums are made of blocks this long, added up in double precision. Short rows are also taken
/// in batches of this many elements.
const BLOCK: usize = 4096;

/// A tensor as `[outer, length, groups, members]`. A line is all of `length` and `members`.
#[derive(Clone, Copy, Debug)]
pub struct Lines {
    pub length: usize,
    pub groups: usize,
    pub members: usize,
}

impl Lines {
    /// Lines whose elements adjoin.
    pub fn rows(length: usize) -> Self {
        Self { length, groups: 1, members: 1 }
    }

    /// The length of a line, if its elements adjoin. Only such lines may be of a 16-bit type.
    fn row_length(self) -> Option<usize> {
        (self.groups == 1 || self.length == 1).then_some(self.length * self.members)
    }

    fn width(self) -> usize {
        self.groups * self.members
    }
}

type RowTask<'a> = &'a (dyn Fn(usize, &[f32], &mut [f32]) + Sync);

/// Calls `task` on matching runs of whole rows in `f32`, with the number of the first.
fn for_rows(element: ElementType, x: &[u8], cols: usize, out: &mut [u8], task: RowTask) {
    assert_eq!(x.len(), out.len());
    if x.is_empty() {
        return;
    }
    let (row_bytes, out) = (cols * element.width(), Shared::new(out));
    assert!(x.len().is_multiple_of(row_bytes));
    let batch = (BLOCK / cols).max(1);
    pool::for_ranges(x.len() / row_bytes, x.len() / element.width() / 2, &|rows| {
        for first in rows.clone().step_by(batch) {
            let bytes = first * row_bytes..rows.end.min(first + batch) * row_bytes;
            // SAFETY: the tasks' rows are disjoint.
            let (x, out) = (&x[bytes.clone()], unsafe { out.range(bytes) });
            match element {
                ElementType::F16 => widened::<f16>(x, out, |x, out| task(first, x, out)),
                ElementType::Bf16 => widened::<bf16>(x, out, |x, out| task(first, x, out)),
                _ => task(first, cast_slice(x), cast_slice_mut(out)),
            }
        }
    });
}

fn widened<T: bytemuck::Pod>(x: &[u8], out: &mut [u8], task: impl FnOnce(&[f32], &mut [f32]))
where
    [T]: HalfFloatSliceExt,
{
    let (x, out): (&[T], &mut [T]) = (cast_slice(x), cast_slice_mut(out));
    with_scratch(2 * x.len(), |scratch| {
        let (wide, result) = scratch.split_at_mut(x.len());
        x.convert_to_f32_slice(wide);
        task(wide, result);
        out.convert_from_f32_slice(result);
    });
}

/// The values of `x`, followed by `filler` if it is shorter than a vector.
#[inline(always)]
pub(crate) fn load_padded<S: Simd>(s: S, x: &[f32], filler: f32) -> S::V {
    const LANE: [f32; 16] = [0., 1., 2., 3., 4., 5., 6., 7., 8., 9., 10., 11., 12., 13., 14., 15.];
    s.if_less(s.load(&LANE), s.splat(x.len() as f32), s.load_up_to(x), s.splat(filler))
}

#[inline(always)]
pub(crate) fn scale_row<S: Simd>(s: S, row: &mut [f32], factor: f32) {
    let mut vectors = row.chunks_exact_mut(S::LANES);
    for x in &mut vectors {
        s.store(x, s.mul(s.load(x), s.splat(factor)));
    }
    let rest = vectors.into_remainder();
    if !rest.is_empty() {
        s.store_up_to(rest, s.mul(s.load_up_to(rest), s.splat(factor)));
    }
}
