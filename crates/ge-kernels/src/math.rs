//! Vector exp, erf, tanh, sigmoid and GELU. All keep NaN, and the tests hold each to its error.
//!
//! The polynomials are weighted minimax fits, listed from the highest power down.

use std::f32::consts::LOG2_E;

use crate::simd::Simd;

#[inline(always)]
fn polynomial<S: Simd, const N: usize>(s: S, x: S::V, coefficients: [f32; N]) -> S::V {
    let mut sum = s.splat(coefficients[0]);
    for &coefficient in &coefficients[1..] {
        sum = s.mul_add(sum, x, s.splat(coefficient));
    }
    sum
}

#[inline(always)]
pub(crate) fn clamp<S: Simd>(s: S, x: S::V, low: f32, high: f32) -> S::V {
    s.at_most(s.at_least(x, s.splat(low)), s.splat(high))
}

/// Relative error under 2e-7, down to the subnormals.
#[inline(always)]
pub(crate) fn exp<S: Simd>(s: S, x: S::V) -> S::V {
    exp_below_overflow(s, s.at_most(x, s.splat(89.0)))
}

#[inline(always)]
fn exp_below_overflow<S: Simd>(s: S, x: S::V) -> S::V {
    // A float this large has no fraction, so adding it rounds.
    const ROUNDER: f32 = 1.5 * (1 << 23) as f32;
    // The first part of ln 2 has so few bits that its product with `n` is exact.
    const LN_2: [f32; 2] = [355.0 / 512.0, -2.1219444e-4];
    let x = s.at_least(x, s.splat(-105.0));
    let n = s.sub(s.mul_add(x, s.splat(LOG2_E), s.splat(ROUNDER)), s.splat(ROUNDER));
    let r = s.mul_add(n, s.splat(-LN_2[1]), s.mul_add(n, s.splat(-LN_2[0]), x));
    let fit = [0.0013843663, 0.008374166, 0.041668, 0.16666432, 0.49999994, 1.0, 1.0];
    s.scale(polynomial(s, r, fit), n)
}

/// `2^x` for `x` within ±126.
#[inline(always)]
fn exp2<S: Simd>(s: S, x: S::V) -> S::V {
    let n = s.round(x);
    let fit = [0.001326475, 0.00967152, 0.055507336, 0.24022242, std::f32::consts::LN_2, 1.0];
    s.scale_near(polynomial(s, s.sub(x, n), fit), n)
}

/// [`exp`] where `x <= 0`. What a mask has hidden takes no slow path for underflow.
#[inline(always)]
pub(crate) fn exp_of_negative<S: Simd>(s: S, x: S::V) -> S::V {
    let floor = s.splat(-104.0);
    s.if_less(x, floor, s.zero(), exp_below_overflow(s, s.if_less(x, floor, s.zero(), x)))
}

/// `exp(x)` for attention, where `x <= 0`. Subnormal results become zero, since they would slow
/// the product that follows.
#[inline(always)]
pub(crate) fn exp_weight<S: Simd>(s: S, x: S::V) -> S::V {
    let y = s.mul(x, s.splat(LOG2_E));
    let floor = s.splat(-126.0);
    s.if_less(y, floor, s.zero(), exp2(s, s.at_least(y, floor)))
}

/// Relative error under 3e-7.
#[inline(always)]
pub(crate) fn erf<S: Simd>(s: S, x: S::V) -> S::V {
    const RATIO: [f32; 7] = [
        7.853783e-5,
        -0.00080101716,
        0.0051883254,
        -0.026853811,
        0.112835854,
        -0.37612626,
        std::f32::consts::FRAC_2_SQRT_PI,
    ];
    const LOG2_ERFC: [f32; 7] = [
        0.00019210919,
        -0.0034650643,
        0.02824603,
        -0.14176494,
        -0.9288454,
        -1.6210444,
        -0.0017350641,
    ];
    let (t, one) = (s.at_most(s.abs(x), s.splat(4.0)), s.splat(1.0));
    let near = s.mul(t, polynomial(s, s.mul(t, t), RATIO));
    let far = s.sub(one, exp2(s, polynomial(s, t, LOG2_ERFC)));
    s.with_sign(s.if_less(t, one, near, far), x)
}

/// Relative error under 3e-7.
#[inline(always)]
pub(crate) fn tanh<S: Simd>(s: S, x: S::V) -> S::V {
    let (t, one) = (s.at_most(s.abs(x), s.splat(10.0)), s.splat(1.0));
    let fit = [-0.0057169646, 0.020650519, -0.053743478, 0.13331491, -0.33333284, 1.0];
    let near = s.mul(t, polynomial(s, s.mul(t, t), fit));
    let growth = exp2(s, s.mul(t, s.splat(2.0 * LOG2_E)));
    let far = s.sub(one, s.div(s.splat(2.0), s.add(growth, one)));
    s.with_sign(s.if_less(t, s.splat(0.625), near, far), x)
}

/// Relative error under 3e-7, down to the subnormals.
#[inline(always)]
pub(crate) fn sigmoid<S: Simd>(s: S, x: S::V) -> S::V {
    let (decay, one) = (exp_below_overflow(s, s.with_sign(s.abs(x), s.splat(-1.0))), s.splat(1.0));
    s.div(s.if_less(x, s.zero(), decay, one), s.add(one, decay))
}

/// `x * sigmoid(x)`. Relative error under 4e-7.
#[inline(always)]
pub(crate) fn silu<S: Simd>(s: S, x: S::V) -> S::V {
    s.mul(x, sigmoid(s, x))
}

#[inline(always)]
pub(crate) fn hard_swish<S: Simd>(s: S, x: S::V) -> S::V {
    s.mul(x, clamp(s, s.mul_add(x, s.splat(1.0 / 6.0), s.splat(0.5)), 0.0, 1.0))
}

/// GELU by erf. Error under `2e-7 * |x|`.
#[inline(always)]
pub(crate) fn gelu<S: Simd>(s: S, x: S::V) -> S::V {
    // gelu(x) = max(x, 0) - |x| * tail(|x|), where tail is the normal distribution's.
    const LOG2_TAIL: [f32; 9] = [
        -1.0197107e-6,
        1.7426019e-5,
        -8.2574144e-5,
        -0.00038067522,
        0.0073656165,
        -0.052687515,
        -0.45915368,
        -1.1511102,
        -1.0,
    ];
    // Capped where the tail is below 1e-23, so that large inputs need no case of their own.
    let t = s.at_most(s.abs(x), s.splat(10.0));
    let tail = exp2(s, polynomial(s, t, LOG2_TAIL));
    // Unlike a maximum, this is NaN at minus infinity, as the defining formula is.
    let positive = s.mul_add(x, s.splat(0.5), s.mul(s.abs(x), s.splat(0.5)));
    s.mul_add(s.neg(t), tail, positive)
}

/// GELU's tanh approximation. Error under `2e-7 * |x|`.
#[inline(always)]
pub(crate) fn gelu_tanh<S: Simd>(s: S, x: S::V) -> S::V {
    // (1 + tanh(u)) / 2 = 1 / (1 + exp(-2u)), with u = sqrt(2 / pi) * (x + 0.044715 x^3).
    const RATE: f32 = -1.5957692 * LOG2_E;
    let power = s.mul(x, polynomial(s, s.mul(x, x), [0.044715 * RATE, RATE]));
    let limit = s.splat(100.0);
    let y = s.div(x, s.add(s.splat(1.0), exp2(s, clamp(s, power, -100.0, 100.0))));
    s.if_less(limit, power, s.mul(x, s.zero()), y)
}
