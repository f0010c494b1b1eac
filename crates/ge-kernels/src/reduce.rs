//! Sums, products and extremes along one axis.

use crate::pool;
use crate::simd::multiversion;

/// Independent running results in a row, which the compiler keeps in vectors.
const WIDTH: usize = 32;
/// Elements that join one running result before it joins the total. This bounds rounding error.
const RUN: usize = 128;
/// Columns that one task reduces.
const COLUMNS: usize = 512;

/// How elements combine. `Max` and `Min` keep NaN, and integers wrap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reduction {
    Sum,
    Product,
    Max,
    Min,
}

/// A type with reduction loops.
pub trait Reducible: Copy + Send + Sync {
    /// Reduces the middle axis of `x`, for the adjoining `y.len()` results that `x` starts with.
    #[doc(hidden)]
    fn part(how: Reduction, x: &[Self], length: usize, inner: usize, y: &mut [Self]);
}

#[inline(always)]
fn row<T: Copy>(x: &[T], start: T, join: impl Fn(T, T) -> T + Copy) -> T {
    let (whole, tail) = x.as_chunks::<WIDTH>();
    let tail = tail.iter().fold(start, |total, &x| join(total, x));
    if whole.is_empty() {
        return tail;
    }
    let mut totals = [start; WIDTH];
    for run in whole.chunks(RUN) {
        let mut lanes = [start; WIDTH];
        for x in run {
            for i in 0..WIDTH {
                lanes[i] = join(lanes[i], x[i]);
            }
        }
        for i in 0..WIDTH {
            totals[i] = join(totals[i], lanes[i]);
        }
    }
    for half in [16, 8, 4, 2, 1] {
        for i in 0..half {
            totals[i] = join(totals[i], totals[i + half]);
        }
    }
    join(totals[0], tail)
}

#[inline(always)]
fn part<T: Copy>(
    x: &[T],
    [length, inner]: [usize; 2],
    y: &mut [T],
    start: T,
    join: impl Fn(T, T) -> T + Copy,
) {
    if inner == 1 {
        for (i, y) in y.iter_mut().enumerate() {
            *y = row(&x[i * length..][..length], start, join);
        }
        return;
    }
    y.fill(start);
    let mut lanes = [start; COLUMNS];
    let lanes = &mut lanes[..y.len()];
    let run = RUN.max(length.isqrt());
    for first in (0..length).step_by(run) {
        for i in first..length.min(first + run) {
            for (lane, &x) in lanes.iter_mut().zip(&x[i * inner..]) {
                *lane = join(*lane, x);
            }
        }
        for (y, lane) in y.iter_mut().zip(&mut *lanes) {
            (*y, *lane) = (join(*y, *lane), start);
        }
    }
}

multiversion! {
    /// The extreme of each row of 64 values or more. The compiler's own loop for this is slow.
    fn extremes(s: S, x: &[f32], length: usize, largest: bool, y: &mut [f32]) {
        let (sign, step) = (if largest { 1.0 } else { -1.0 }, 4 * S::LANES);
        for (row, y) in x.chunks_exact(length).zip(y) {
            let mut most = [s.splat(f32::NEG_INFINITY); 4];
            for start in (0..length).step_by(step) {
                // The last values overlap those before, which an extreme does not mind.
                let values = &row[start.min(length - step)..][..step];
                for (i, most) in most.iter_mut().enumerate() {
                    *most = s.max(*most, s.mul(s.load(&values[i * S::LANES..]), s.splat(sign)));
                }
            }
            let mut most = s.max(s.max(most[0], most[1]), s.max(most[2], most[3]));
            for _ in 0..S::LANES.ilog2() {
                let (low, high) = s.interleave(most, most);
                most = s.max(low, high);
            }
            *y = sign * s.lanes(most)[0];
        }
    }
}

macro_rules! reducible {
    ($t:ty, $least:expr, $most:expr, $add:expr, $multiply:expr, $is_nan:expr $(, $extreme:ident)?) => {
        impl Reducible for $t {
            fn part(how: Reduction, x: &[$t], length: usize, inner: usize, y: &mut [$t]) {
                multiversion! {
                    fn run(_s: S, how: Reduction, x: &[$t], sizes: [usize; 2], y: &mut [$t]) {
                        let max = |a: $t, b: $t| if (a > b) | $is_nan(a) { a } else { b };
                        let min = |a: $t, b: $t| if (a < b) | $is_nan(a) { a } else { b };
                        match how {
                            Reduction::Sum => part(x, sizes, y, <$t>::default(), $add),
                            Reduction::Product => part(x, sizes, y, 1u8.into(), $multiply),
                            Reduction::Max => part(x, sizes, y, $least, max),
                            Reduction::Min => part(x, sizes, y, $most, min),
                        }
                    }
                }
                $(if inner == 1 && length >= 64 && matches!(how, Reduction::Max | Reduction::Min) {
                    return $extreme(x, length, how == Reduction::Max, y);
                })?
                run(how, x, [length, inner], y);
            }
        }
    };
}

reducible!(
    f32,
    f32::NEG_INFINITY,
    f32::INFINITY,
    |a, b| a + b,
    |a, b| a * b,
    f32::is_nan,
    extremes
);
reducible!(f64, f64::NEG_INFINITY, f64::INFINITY, |a, b| a + b, |a, b| a * b, f64::is_nan);
reducible!(i64, i64::MIN, i64::MAX, i64::wrapping_add, i64::wrapping_mul, |_| false);

/// Reduces the middle axis of `x`, whose sizes are `[y.len() / inner, length, inner]`.
pub fn reduce<T: Reducible>(how: Reduction, x: &[T], length: usize, inner: usize, y: &mut [T]) {
    assert_eq!(x.len(), y.len() * length);
    let nanos = x.len() / 4;
    match (inner, &mut *y) {
        (_, []) => {}
        // One long row is cut by its length alone, so that threads do not change the result.
        (1, [y]) if length >= 1 << 16 => {
            let mut parts = [*y; 64];
            let size = length.div_ceil(parts.len());
            pool::for_chunks(&mut parts, 1, nanos, |i, part| {
                let x = &x[i * size..length.min((i + 1) * size)];
                T::part(how, x, x.len(), 1, part);
            });
            T::part(how, &parts, parts.len(), 1, std::slice::from_mut(y));
        }
        (1, _) => {
            let rows = 8192usize.div_ceil(length.max(1));
            pool::for_chunks(y, rows, nanos, |i, y| {
                T::part(how, &x[i * rows * length..], length, 1, y);
            });
        }
        _ => {
            let (bands, tables) = (inner.div_ceil(COLUMNS), y.len() / inner);
            let y = pool::Shared::new(y);
            pool::for_ranges(tables * bands, nanos, &|tasks| {
                for task in tasks {
                    let (table, left) = (task / bands, task % bands * COLUMNS);
                    let right = inner.min(left + COLUMNS);
                    // SAFETY: each task has its own columns of its own table.
                    let y = unsafe { y.range(table * inner + left..table * inner + right) };
                    let x = x.get(table * length * inner + left..).unwrap_or_default();
                    T::part(how, x, length, inner, y);
                }
            });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sums_match_plain_loops() {
        for [outer, length, inner] in [[3, 0, 2], [1, 70_001, 1], [90, 333, 1], [2, 300, 700]] {
            let x: Vec<i64> = (0..(outer * length * inner) as i64).map(|i| i * i % 97).collect();
            let mut y = vec![1; outer * inner];
            reduce(Reduction::Sum, &x, length, inner, &mut y);
            for (at, &y) in y.iter().enumerate() {
                let first = at / inner * length * inner + at % inner;
                assert_eq!(y, (0..length).map(|i| x[first + i * inner]).sum());
            }
        }
    }

    #[test]
    fn an_extreme_or_nan_is_found_at_every_position() {
        for (how, odd) in
            [(Reduction::Max, 2.0), (Reduction::Min, -2.0), (Reduction::Min, f32::NAN)]
        {
            let x: Vec<f32> =
                (0..150 * 150).map(|i| if i % 151 == 0 { odd } else { 1.0 }).collect();
            let mut y = [0.0; 150];
            reduce(how, &x, 150, 1, &mut y);
            assert!(y.iter().all(|y| *y == odd || y.is_nan() && odd.is_nan()), "{y:?}");
        }
    }

    #[test]
    fn a_long_sum_keeps_its_small_terms() {
        let mut y = [0.0];
        reduce(Reduction::Sum, &vec![0.1f32; 1 << 22], 1 << 22, 1, &mut y);
        assert!((y[0] / 419_430.4 - 1.0).abs() < 2e-6, "{y:?}");
    }

    #[test]
    fn extremes_keep_nan_in_every_lane() {
        for length in 1..=70 {
            for (at, how) in (0..length).flat_map(|at| [(at, Reduction::Max), (at, Reduction::Min)])
            {
                let (mut x, mut y) = (vec![1f32; length], [0.0]);
                x[at] = f32::NAN;
                reduce(how, &x, length, 1, &mut y);
                assert!(y[0].is_nan(), "{how:?} of {length} with NaN at {at}");
            }
        }
    }
}
