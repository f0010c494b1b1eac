use super::Simd;

/// Plain arrays, which the compiler maps to whatever the target's baseline has.
#[derive(Clone, Copy)]
pub(crate) struct Portable;

type V = [f32; 4];

/// Implements trait methods by what they do to one lane.
macro_rules! lanewise {
    ($(fn $name:ident($($arg:ident),*) $body:block)*) => {$(
        #[inline(always)]
        fn $name(self, $($arg: V),*) -> V {
            #[inline(always)]
            fn lane($($arg: f32),*) -> f32 $body
            [lane($($arg[0]),*), lane($($arg[1]),*), lane($($arg[2]),*), lane($($arg[3]),*)]
        }
    )*};
}

#[inline(always)]
fn power_of_two(n: i32) -> f32 {
    f32::from_bits(((n + 127) << 23) as u32)
}

impl Simd for Portable {
    type V = V;
    const LANES: usize = 4;
    const IS_FUSED: bool = false;

    lanewise! {
        fn add(a, b) { a + b }
        fn sub(a, b) { a - b }
        fn mul(a, b) { a * b }
        fn div(a, b) { a / b }
        fn mul_add(a, b, c) { a * b + c }
        fn at_most(x, bound) { if bound < x { bound } else { x } }
        fn at_least(x, bound) { if bound > x { bound } else { x } }
        fn max(a, b) { if a > b || a.is_nan() { a } else { b } }
        fn abs(x) { x.abs() }
        fn with_sign(magnitude, sign) { magnitude.copysign(sign) }
        fn round(x) { x.round_ties_even() }
        fn scale(x, n) { x * power_of_two(n as i32 >> 1) * power_of_two((n as i32 + 1) >> 1) }
        fn if_less(a, b, yes, no) { if a < b { yes } else { no } }
        fn and(a, b) { f32::from_bits(a.to_bits() & b.to_bits()) }
        fn or(a, b) { f32::from_bits(a.to_bits() | b.to_bits()) }
        fn add_bits(a, b) { f32::from_bits(a.to_bits().wrapping_add(b.to_bits())) }
        fn high_half(x) { f32::from_bits(x.to_bits() >> 16) }
        fn ints_to_floats(x) { x.to_bits().cast_signed() as f32 }
        fn round_to_f16(x) { half::f16::from_f32(x).to_f32() }
    }

    #[inline(always)]
    fn splat(self, x: f32) -> V {
        [x; 4]
    }

    #[inline(always)]
    fn interleave(self, a: V, b: V) -> (V, V) {
        ([a[0], b[0], a[1], b[1]], [a[2], b[2], a[3], b[3]])
    }

    #[inline(always)]
    fn sum_lanes(self, x: V) -> f32 {
        (x[0] + x[2]) + (x[1] + x[3])
    }
}
