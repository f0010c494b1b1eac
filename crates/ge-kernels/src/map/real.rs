//! What the elementary functions need to know of `f32` and `f64`.

use std::ops::{Add, Div, Mul, Neg, Sub};

/// The polynomials are Chebyshev fits to within half a unit in the last place of the function that
/// they serve, listed from the highest power down.
pub(super) trait WideFloat:
    Copy
    + 'static
    + PartialOrd
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
{
    /// A float this large has no fraction: adding it rounds, and leaves the integer in the low bits.
    const ROUNDER: Self;
    const LEAST_NORMAL: Self;
    /// `exp` of this is just short of the largest power of two.
    const LARGEST_LOG: Self;
    /// The parts of `HALF_PI` reduce angles up to this size without loss.
    const LARGEST_ANGLE: Self;
    /// Each of these two is a sum, of the nearest float and of what that leaves.
    const LN_2: [Self; 2];
    const HALF_PI: [Self; 3];
    /// `(exp(x) - 1 - x) / x²` in `x`, within ±ln(2) / 2.
    const EXPM1: &[Self];
    /// `2 (atanh(x) - x) / x³` in `x²`, up to x = 3 - √8.
    const ATANH: &[Self];
    /// `(sin(x) - x) / x³` in `x²`, up to x = π / 4.
    const SIN: &[Self];
    /// `(cos(x) - 1) / x²` in `x²`, up to x = π / 4.
    const COS: &[Self];
    /// `(atan(x) - x) / x³` in `x²`, up to x = √2 - 1.
    const ATAN: &[Self];
    /// `(asin(x) - x) / x³` in `x²`, up to x = 1 / 2.
    const ASIN: &[Self];

    fn of(x: f64) -> Self;
    fn mul_add(self, factor: Self, term: Self) -> Self;
    fn abs(self) -> Self;
    fn sqrt(self) -> Self;
    fn trunc(self) -> Self;
    fn copysign(self, sign: Self) -> Self;
    /// Of `ROUNDER + n`: `2^n`, which must be normal.
    fn power_of_two(self) -> Self;
    /// Of `ROUNDER + n`: whether that bit of `n` is set.
    fn has_bit(self, bit: u32) -> bool;
    /// Of a positive normal number: `k` and `m` of `2^k m`, with `m` from √½ to √2.
    fn split(self) -> (Self, Self);
}

macro_rules! methods {
    ($t:ident) => {
        const ROUNDER: $t = 1.5 / $t::EPSILON;
        const LEAST_NORMAL: $t = $t::MIN_POSITIVE;

        methods! { @inline
            fn of(x: f64) -> $t { x as $t }
            fn mul_add(self, factor: $t, term: $t) -> $t { $t::mul_add(self, factor, term) }
            fn abs(self) -> $t { $t::abs(self) }
            fn sqrt(self) -> $t { $t::sqrt(self) }
            fn trunc(self) -> $t { $t::trunc(self) }
            fn copysign(self, sign: $t) -> $t { $t::copysign(self, sign) }
            fn has_bit(self, bit: u32) -> bool { (self.to_bits() >> bit) & 1 == 1 }

            fn power_of_two(self) -> $t {
                let exponent = self.to_bits() << ($t::MANTISSA_DIGITS - 1);
                $t::from_bits(exponent.wrapping_add($t::to_bits(1.0)))
            }

            fn split(self) -> ($t, $t) {
                let (low, shift) = (std::$t::consts::FRAC_1_SQRT_2.to_bits(), $t::MANTISSA_DIGITS - 1);
                let bits = self.to_bits().wrapping_add($t::to_bits(1.0) - low);
                let biased = $t::from_bits(Self::ROUNDER.to_bits() | (bits >> shift));
                let bias = Self::ROUNDER + ($t::MAX_EXP - 1) as $t;
                (biased - bias, $t::from_bits((bits & ((1 << shift) - 1)) + low))
            }
        }
    };
    (@inline $($method:item)*) => { $(#[inline(always)] $method)* };
}

#[rustfmt::skip]
impl WideFloat for f32 {
    const LARGEST_LOG: f32 = 88.0;
    const LARGEST_ANGLE: f32 = 65536.0;
    const LN_2: [f32; 2] = [std::f32::consts::LN_2, -1.9046542e-9];
    const HALF_PI: [f32; 3] = [std::f32::consts::FRAC_PI_2, -4.371139e-8, -1.7151245e-15];
    const EXPM1: &[f32] = &[0.0013926225, 0.008363212, 0.041666556, 0.16666576, 0.5];
    const ATANH: &[f32] = &[0.29580045, 0.39988777, 0.66666687];
    const SIN: &[f32] = &[-0.00019582524, 0.008332723, -0.16666664];
    const COS: &[f32] = &[2.4456634e-5, -0.0013887533, 0.04166665, -0.5];
    const ATAN: &[f32] = &[-0.06451597, 0.107436314, -0.14263946, 0.1999954, -0.3333333];
    const ASIN: &[f32] = &[0.038085025, 0.026554542, 0.04500138, 0.07498855, 0.16666673];

    methods!(f32);
}

#[rustfmt::skip]
#[allow(clippy::unnecessary_cast, reason = "the methods serve both types")]
impl WideFloat for f64 {
    const LARGEST_LOG: f64 = 709.0;
    const LARGEST_ANGLE: f64 = 1e12;
    const LN_2: [f64; 2] = [std::f64::consts::LN_2, 2.3190468138462996e-17];
    const HALF_PI: [f64; 3] =
        [std::f64::consts::FRAC_PI_2, 6.123233995736766e-17, -1.4973849048591698e-33];
    const EXPM1: &[f64] = &[
        2.510043897623718e-8, 2.762015799025116e-7, 2.7557268347499137e-6, 2.4801521149665677e-5,
        0.0001984126986312606, 0.0013888888917307917, 0.008333333333330048, 0.04166666666662394,
        0.16666666666666669, 0.5000000000000001,
    ];
    const ATANH: &[f64] = &[
        0.14616576421644387, 0.15331711346672997, 0.18182889433757515, 0.22222211130560726,
        0.28571428626001427, 0.3999999999989945, 0.666666666666667,
    ];
    const SIN: &[f64] = &[
        1.591513837397633e-10, -2.5051089888500053e-8, 2.755731589908745e-6,
        -0.00019841269836362113, 0.008333333333330684, -0.16666666666666663,
    ];
    const COS: &[f64] = &[
        -1.136581791379512e-11, 2.0875849349298763e-9, -2.75573153279315e-7, 2.480158729299975e-5,
        -0.0013888888888879873, 0.04166666666666663, -0.5,
    ];
    const ATAN: &[f64] = &[
        -0.019174543572021332, 0.03922974453661223, -0.05085383488842831, 0.058581362519061465,
        -0.06664509989818045, 0.07692183087342026, -0.0909090457366906, 0.11111111015146714,
        -0.1428571428466518, 0.19999999999995513, -0.3333333333333333,
    ];
    const ASIN: &[f64] = &[
        0.028757851367421566, -0.014851887071247204, 0.01740087944269402, 0.005457506718640358,
        0.01032281435018578, 0.011479177415184906, 0.013971212973552933, 0.017352392720869973,
        0.02237217294214989, 0.030381944138531247, 0.04464285714635543, 0.07499999999998433,
        0.16666666666666669,
    ];

    methods!(f64);
}
