//! The transforms of F(2x2, 3x3) and F(4x4, 3x3), whose tiles have `N` = 4 and 6 inputs a side.

use crate::simd::Simd;

/// F(4, 3) interpolates at 0, ±A, ±B and infinity. These round far less than the usual 1 and 2.
const A: f32 = 0.625;
const B: f32 = 1.5;

/// `x * factor + y`.
#[inline(always)]
fn scaled_add<S: Simd>(s: S, x: S::V, factor: f32, y: S::V) -> S::V {
    s.mul_add(x, s.splat(factor), y)
}

/// The three transforms along one axis. Each works in place, on the leading entries.
#[inline(always)]
pub(super) fn transform_weights<S: Simd, const N: usize>(s: S, g: [S::V; 6]) -> [S::V; 6] {
    #[inline(always)]
    fn at<S: Simd>(s: S, g: [S::V; 6], point: f32, divisor: f32) -> S::V {
        let value = scaled_add(s, scaled_add(s, g[2], point, g[1]), point, g[0]);
        s.mul(value, s.splat(1.0 / divisor))
    }
    if N == 4 {
        return [g[0], at(s, g, 1.0, 2.0), at(s, g, -1.0, 2.0), g[2], g[2], g[2]];
    }
    let (for_a, for_b) = (2.0 * A * A * (A * A - B * B), 2.0 * B * B * (B * B - A * A));
    let first = s.mul(g[0], s.splat(1.0 / (A * A * B * B)));
    [first, at(s, g, A, for_a), at(s, g, -A, for_a), at(s, g, B, for_b), at(s, g, -B, for_b), g[2]]
}

#[inline(always)]
pub(super) fn transform_inputs<S: Simd, const N: usize>(s: S, d: [S::V; 6]) -> [S::V; 6] {
    if N == 4 {
        let last = s.sub(d[3], d[1]);
        return [s.sub(d[0], d[2]), s.add(d[1], d[2]), s.sub(d[2], d[1]), last, last, last];
    }
    let (product, sum) = (A * A * B * B, A * A + B * B);
    let (even_a, odd_a) = (scaled_add(s, d[2], -B * B, d[4]), scaled_add(s, d[1], -B * B, d[3]));
    let (even_b, odd_b) = (scaled_add(s, d[2], -A * A, d[4]), scaled_add(s, d[1], -A * A, d[3]));
    [
        scaled_add(s, d[0], product, scaled_add(s, d[2], -sum, d[4])),
        scaled_add(s, odd_a, A, even_a),
        scaled_add(s, odd_a, -A, even_a),
        scaled_add(s, odd_b, B, even_b),
        scaled_add(s, odd_b, -B, even_b),
        scaled_add(s, d[1], product, scaled_add(s, d[3], -sum, d[5])),
    ]
}

#[inline(always)]
pub(super) fn transform_sums<S: Simd, const N: usize>(s: S, m: [S::V; 6]) -> [S::V; 6] {
    let (even_a, odd_a) = (s.add(m[1], m[2]), s.sub(m[1], m[2]));
    if N == 4 {
        return [s.add(m[0], even_a), s.add(odd_a, m[3]), m[0], m[0], m[0], m[0]];
    }
    let (even_b, odd_b) = (s.add(m[3], m[4]), s.sub(m[3], m[4]));
    [
        s.add(m[0], s.add(even_a, even_b)),
        scaled_add(s, odd_a, A, s.mul(odd_b, s.splat(B))),
        scaled_add(s, even_a, A * A, s.mul(even_b, s.splat(B * B))),
        scaled_add(s, odd_a, A * A * A, scaled_add(s, odd_b, B * B * B, m[5])),
        m[0],
        m[0],
    ]
}

/// Applies a transform down the columns of a square of side `$from`, then along its rows. `$read`
/// gives an entry, and `$write` takes each entry of the result, whose side is `$to`.
macro_rules! both_axes {
    ($s:ident, $transform:ident, $from:expr => $to:expr,
        |$i:ident, $j:ident| $read:expr, |$value:ident| $write:expr) => {{
        let mut columns = [[$s.zero(); 6]; 6];
        for $j in 0..$from {
            let mut column = [$s.zero(); 6];
            for $i in 0..$from {
                column[$i] = $read;
            }
            columns[$j] = $transform::<S, N>($s, column);
        }
        for $i in 0..$to {
            let mut row = [$s.zero(); 6];
            for $j in 0..$from {
                row[$j] = columns[$j][$i];
            }
            let row = $transform::<S, N>($s, row);
            for $j in 0..$to {
                let $value = row[$j];
                $write;
            }
        }
    }};
}
pub(super) use both_axes;
