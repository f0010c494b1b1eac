//! A row or two times a large matrix that is stored row by row, which is read once, in its order.

use super::Matrix;
use crate::simd::{Simd, multiversion};

pub(super) const MAX_ROWS: usize = 2;
/// How many rows of the matrix are read side by side.
const STREAMS: usize = 4;

multiversion! {
    /// Writes the rows of `a b` to `sums`.
    pub(super) fn multiply(s: S, a: Matrix, b: Matrix, sums: &mut [f32]) {
        sums.fill(0.0);
        let whole = b.rows - b.rows % STREAMS;
        for (first, count) in (0..whole).step_by(STREAMS).map(|k| (k, STREAMS)).chain((whole..b.rows).map(|k| (k, 1))) {
            for (row, sums) in sums.chunks_exact_mut(b.cols).enumerate() {
                let (a, b) = (a.part(row..row + 1, first..first + count), b.part(first..first + count, 0..b.cols));
                if count == STREAMS { add::<S, STREAMS>(s, a, b, sums) } else { add::<S, 1>(s, a, b, sums) }
            }
        }
    }
}

#[inline(always)]
fn add<S: Simd, const N: usize>(s: S, a: Matrix, b: Matrix, sums: &mut [f32]) {
    let mut terms = [(s.zero(), b.data.as_ptr()); N];
    for (k, term) in terms.iter_mut().enumerate() {
        *term =
            (s.splat(a.data[k * a.col_stride]), b.data[k * b.row_stride..][..sums.len()].as_ptr());
    }
    let (cols, sums) = (sums.len(), sums.as_mut_ptr());
    macro_rules! step {
        ($col:expr, $lanes:expr) => {
            // SAFETY: the sums and each row have `cols` values.
            unsafe {
                let mut sum = s.zero();
                for (factor, row) in terms {
                    sum = s.mul_add(factor, s.read_some(row.add($col), $lanes), sum);
                }
                s.write_some(
                    sums.add($col),
                    $lanes,
                    s.add(sum, s.read_some(sums.add($col), $lanes)),
                );
            }
        };
    }
    for vector in 0..cols / S::LANES {
        step!(vector * S::LANES, S::LANES);
    }
    step!(cols - cols % S::LANES, cols % S::LANES);
}
