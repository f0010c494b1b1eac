//! One loop for each operation and type.

use std::slice;

use half::{bf16, f16};

use crate::Element;
use crate::simd::multiversion;

/// Reads a count of elements from up to three operands, and writes as many apart from them.
pub(super) type Loop = unsafe fn(usize, *const u8, *const u8, *const u8, *mut u8);

/// An operation on elements of one type.
///
/// Integers wrap, `x / 0` is 0 and `x % 0` is `x`. `Max` and `Min` keep NaN. Halves are computed
/// as `f32` and rounded after each operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[rustfmt::skip]
pub enum Op {
    Neg, Abs, Sign, Not, Floor, Ceil, Round, Trunc, Sqrt, Exp, Expm1, Log, Log1p,
    Sin, Cos, Tan, Asin, Acos, Atan, Sinh, Cosh, Tanh, Asinh, Acosh, Atanh, Erf, Sigmoid,
    Silu, Gelu, GeluTanh, HardSwish,
    Add, Sub, Mul, Div, Rem, FloorDiv, FloorMod, Pow, Max, Min, And, Or, Xor, Shl, Shr, Atan2,
    Eq, Ne, Lt, Le,
    /// Takes a bool, the value where it is true, and the value where it is false.
    Select,
}

impl Op {
    pub(super) fn compares(self) -> bool {
        matches!(self, Op::Eq | Op::Ne | Op::Lt | Op::Le)
    }

    /// The time an element takes, in additions.
    pub(super) fn cost(self) -> usize {
        use Op::*;
        match self {
            Neg | Abs | Sign | Not | Floor | Ceil | Round | Trunc | Add | Sub | Mul | Max | Min
            | And | Or | Xor | Shl | Shr | Eq | Ne | Lt | Le | Select => 1,
            Sqrt | Div | Exp | Tanh | Erf | Sigmoid | Silu | Gelu | GeluTanh | HardSwish => 5,
            _ => 60,
        }
    }
}

/// A [`Loop`] around a function of slices.
macro_rules! over_slices {
    ($function:path, $($x:ident: $type:ty),+ => $result:ty) => {{
        unsafe fn run(count: usize, a: *const u8, b: *const u8, c: *const u8, y: *mut u8) {
            let [$($x),+, ..] = [a, b, c];
            // SAFETY: the contract of a `Loop`.
            unsafe {
                $(let $x = slice::from_raw_parts($x.cast::<$type>(), count);)+
                $function($($x),+, slice::from_raw_parts_mut(y.cast::<$result>(), count));
            }
        }
        run as Loop
    }};
}

/// A [`Loop`] around an expression. With `vector`, it is compiled for each instruction set.
macro_rules! each {
    (vector |$($x:ident: $type:ty),+| -> $result:ty { $value:expr }) => {{
        multiversion! {
            fn apply(_s: S, $($x: &[$type],)+ y: &mut [$result]) {
                each!(@body y, $($x),+ => $value)
            }
        }
        over_slices!(apply, $($x: $type),+ => $result)
    }};
    (plain |$($x:ident: $type:ty),+| -> $result:ty { $value:expr }) => {{
        fn apply($($x: &[$type],)+ y: &mut [$result]) {
            each!(@body y, $($x),+ => $value)
        }
        over_slices!(apply, $($x: $type),+ => $result)
    }};
    (@body $y:ident, $($x:ident),+ => $value:expr) => {{
        $(let $x = &$x[..$y.len()];)+
        for i in 0..$y.len() {
            $(let $x = $x[i];)+
            $y[i] = $value;
        }
    }};
}

macro_rules! comparisons {
    ($op:expr, $how:ident, $t:ty) => {
        match $op {
            Op::Eq => each!($how |a: $t, b: $t| -> u8 { u8::from(a == b) }),
            Op::Ne => each!($how |a: $t, b: $t| -> u8 { u8::from(a != b) }),
            Op::Lt => each!($how |a: $t, b: $t| -> u8 { u8::from(a < b) }),
            Op::Le => each!($how |a: $t, b: $t| -> u8 { u8::from(a <= b) }),
            _ => return None,
        }
    };
}

macro_rules! floats {
    ($name:ident, $how:ident, $t:ty) => {
        fn $name(op: Op) -> Option<Loop> {
            type Math = libm::Libm<$t>;
            Some(match op {
                Op::Neg => each!(plain |x: $t| -> $t { -x }),
                Op::Abs => each!(plain |x: $t| -> $t { x.abs() }),
                Op::Sign => each!(plain |x: $t| -> $t { if x == 0.0 { x } else { x.signum() } }),
                Op::Floor => each!($how |x: $t| -> $t { x.floor() }),
                Op::Ceil => each!($how |x: $t| -> $t { x.ceil() }),
                Op::Round => each!($how |x: $t| -> $t { x.round_ties_even() }),
                Op::Trunc => each!($how |x: $t| -> $t { x.trunc() }),
                Op::Sqrt => each!($how |x: $t| -> $t { x.sqrt() }),
                Op::Exp => each!(plain |x: $t| -> $t { x.exp() }),
                Op::Expm1 => each!(plain |x: $t| -> $t { x.exp_m1() }),
                Op::Log => each!(plain |x: $t| -> $t { x.ln() }),
                Op::Log1p => each!(plain |x: $t| -> $t { x.ln_1p() }),
                Op::Sin => each!(plain |x: $t| -> $t { x.sin() }),
                Op::Cos => each!(plain |x: $t| -> $t { x.cos() }),
                Op::Tan => each!(plain |x: $t| -> $t { x.tan() }),
                Op::Asin => each!(plain |x: $t| -> $t { x.asin() }),
                Op::Acos => each!(plain |x: $t| -> $t { x.acos() }),
                Op::Atan => each!(plain |x: $t| -> $t { x.atan() }),
                Op::Sinh => each!(plain |x: $t| -> $t { x.sinh() }),
                Op::Cosh => each!(plain |x: $t| -> $t { x.cosh() }),
                Op::Tanh => each!(plain |x: $t| -> $t { x.tanh() }),
                Op::Asinh => each!(plain |x: $t| -> $t { Math::asinh(x) }),
                Op::Acosh => each!(plain |x: $t| -> $t { if x < 1.0 { <$t>::NAN } else { Math::acosh(x) } }),
                Op::Atanh => each!(plain |x: $t| -> $t { Math::atanh(x) }),
                Op::Erf => each!(plain |x: $t| -> $t { Math::erf(x) }),
                Op::Sigmoid => each!(plain |x: $t| -> $t {
                    if x < 0.0 { x.exp() / (1.0 + x.exp()) } else { 1.0 / (1.0 + (-x).exp()) }
                }),
                Op::Add => each!(plain |a: $t, b: $t| -> $t { a + b }),
                Op::Sub => each!(plain |a: $t, b: $t| -> $t { a - b }),
                Op::Mul => each!(plain |a: $t, b: $t| -> $t { a * b }),
                Op::Div => each!(plain |a: $t, b: $t| -> $t { a / b }),
                Op::Rem => each!(plain |a: $t, b: $t| -> $t { a % b }),
                Op::FloorDiv => each!(plain |a: $t, b: $t| -> $t { (a / b).floor() }),
                Op::FloorMod => each!(plain |a: $t, b: $t| -> $t {
                    match a % b {
                        rest if rest != 0.0 && (rest < 0.0) != (b < 0.0) => rest + b,
                        rest => rest.copysign(b),
                    }
                }),
                Op::Pow => each!(plain |a: $t, b: $t| -> $t { a.powf(b) }),
                Op::Atan2 => each!(plain |a: $t, b: $t| -> $t { a.atan2(b) }),
                Op::Max => each!(plain |a: $t, b: $t| -> $t { if (a > b) | a.is_nan() { a } else { b } }),
                Op::Min => each!(plain |a: $t, b: $t| -> $t { if (a < b) | a.is_nan() { a } else { b } }),
                _ => comparisons!(op, $how, $t),
            })
        }
    };
}

macro_rules! integers {
    ($name:ident, $t:ty) => {
        #[allow(unused_comparisons, clippy::absurd_extreme_comparisons, reason = "unsigned too")]
        fn $name(op: Op) -> Option<Loop> {
            fn quotient(a: $t, b: $t) -> $t {
                if b == 0 { 0 } else { a.wrapping_div(b) }
            }
            fn rest(a: $t, b: $t) -> $t {
                if b == 0 { a } else { a.wrapping_rem(b) }
            }
            fn rounds_up(a: $t, b: $t) -> bool {
                b != 0 && rest(a, b) != 0 && (a < 0) != (b < 0)
            }
            fn power(mut base: $t, mut exponent: $t) -> $t {
                if exponent < 0 {
                    let unit = base == 1 || base == !0;
                    return if unit { power(base, exponent & 1) } else { 0 };
                }
                let mut result: $t = 1;
                while exponent != 0 {
                    result = result.wrapping_mul(if exponent & 1 == 1 { base } else { 1 });
                    (base, exponent) = (base.wrapping_mul(base), exponent >> 1);
                }
                result
            }
            const BITS: $t = <$t>::BITS as $t;
            Some(match op {
                Op::Neg => each!(plain |x: $t| -> $t { x.wrapping_neg() }),
                Op::Abs => each!(plain |x: $t| -> $t { if x < 0 { x.wrapping_neg() } else { x } }),
                Op::Sign => each!(plain |x: $t| -> $t { if x < 0 { !0 } else { x.min(1) } }),
                Op::Not => each!(plain |x: $t| -> $t { !x }),
                Op::Add => each!(plain |a: $t, b: $t| -> $t { a.wrapping_add(b) }),
                Op::Sub => each!(plain |a: $t, b: $t| -> $t { a.wrapping_sub(b) }),
                Op::Mul => each!(plain |a: $t, b: $t| -> $t { a.wrapping_mul(b) }),
                Op::Div => each!(plain |a: $t, b: $t| -> $t { quotient(a, b) }),
                Op::Rem => each!(plain |a: $t, b: $t| -> $t { rest(a, b) }),
                Op::FloorDiv => each!(plain |a: $t, b: $t| -> $t {
                    quotient(a, b) - <$t>::from(rounds_up(a, b))
                }),
                Op::FloorMod => each!(plain |a: $t, b: $t| -> $t {
                    rest(a, b) + if rounds_up(a, b) { b } else { 0 }
                }),
                Op::Pow => each!(plain |a: $t, b: $t| -> $t { power(a, b) }),
                Op::Max => each!(plain |a: $t, b: $t| -> $t { a.max(b) }),
                Op::Min => each!(plain |a: $t, b: $t| -> $t { a.min(b) }),
                Op::And => each!(plain |a: $t, b: $t| -> $t { a & b }),
                Op::Or => each!(plain |a: $t, b: $t| -> $t { a | b }),
                Op::Xor => each!(plain |a: $t, b: $t| -> $t { a ^ b }),
                Op::Shl => each!(plain |a: $t, b: $t| -> $t {
                    if (0..BITS).contains(&b) { a << b } else { 0 }
                }),
                Op::Shr => each!(plain |a: $t, b: $t| -> $t {
                    if (0..BITS).contains(&b) { a >> b } else { a >> (BITS - 1) >> 1 }
                }),
                _ => comparisons!(op, plain, $t),
            })
        }
    };
}

floats!(on_f32, vector, f32);
floats!(on_f64, plain, f64);
integers!(on_i32, i32);
integers!(on_i64, i64);
integers!(on_u64, u64);

/// The loop for `op` on operands of type `element`, if that type has one of its own.
pub(super) fn find(op: Op, element: Element) -> Option<Loop> {
    macro_rules! select {
        ($how:ident, $t:ty) => {
            each!($how |c: u8, a: $t, b: $t| -> $t { if c != 0 { a } else { b } })
        };
    }
    Some(match (op, element) {
        (Op::Select, _) => match element.width() {
            1 => select!(plain, u8),
            2 => select!(plain, u16),
            4 => select!(vector, u32),
            _ => select!(plain, u64),
        },
        (Op::Not, Element::Bool) => each!(plain |x: u8| -> u8 { u8::from(x == 0) }),
        (Op::And, Element::Bool) => each!(plain |a: u8, b: u8| -> u8 { a.min(b).min(1) }),
        (Op::Or, Element::Bool) => each!(plain |a: u8, b: u8| -> u8 { a.max(b).min(1) }),
        (_, Element::F32) => on_f32(op)?,
        (_, Element::F64) => on_f64(op)?,
        (_, Element::I32) => on_i32(op)?,
        (_, Element::I64) => on_i64(op)?,
        (_, Element::U64) => on_u64(op)?,
        _ => return None,
    })
}

pub(super) fn copy(width: usize) -> Loop {
    match width {
        1 => each!(plain |x: u8| -> u8 { x }),
        2 => each!(plain |x: u16| -> u16 { x }),
        4 => each!(plain |x: u32| -> u32 { x }),
        _ => each!(plain |x: u64| -> u64 { x }),
    }
}

/// Converts a narrow type to its widened one, or a wide type to any.
#[allow(clippy::unnecessary_cast, reason = "one table serves every source type")]
pub(super) fn cast(from: Element, to: Element) -> Loop {
    macro_rules! from_wide {
        ($t:ty) => {
            match to {
                Element::Bool => each!(plain |x: $t| -> u8 { u8::from(x != 0 as $t) }),
                Element::I8 => each!(plain |x: $t| -> i8 { x as i8 }),
                Element::I16 => each!(plain |x: $t| -> i16 { x as i16 }),
                Element::I32 => each!(plain |x: $t| -> i32 { x as i32 }),
                Element::I64 => each!(plain |x: $t| -> i64 { x as i64 }),
                Element::U8 => each!(plain |x: $t| -> u8 { x as u8 }),
                Element::U16 => each!(plain |x: $t| -> u16 { x as u16 }),
                Element::U32 => each!(plain |x: $t| -> u32 { x as u32 }),
                Element::U64 => each!(plain |x: $t| -> u64 { x as u64 }),
                Element::F16 => each!(plain |x: $t| -> f16 { f16::from_f64(x as f64) }),
                Element::Bf16 => each!(plain |x: $t| -> bf16 { bf16::from_f32(x as f32) }),
                Element::F32 => each!(plain |x: $t| -> f32 { x as f32 }),
                Element::F64 => each!(plain |x: $t| -> f64 { x as f64 }),
            }
        };
    }
    fn widen_halves(x: &[f16], y: &mut [f32]) {
        half::slice::HalfFloatSliceExt::convert_to_f32_slice(x, y);
    }
    fn narrow_halves(x: &[f32], y: &mut [f16]) {
        half::slice::HalfFloatSliceExt::convert_from_f32_slice(y, x);
    }
    /// What `as` does, in a form that the compiler turns into vectors.
    #[inline(always)]
    fn saturate(x: f32, low: f32, high: f32) -> i32 {
        let x = if x.is_nan() { 0.0 } else { x };
        // SAFETY: it is a number, and within the range of a byte.
        unsafe { x.clamp(low, high).to_int_unchecked() }
    }
    match from {
        Element::F32 if to == Element::U8 => {
            each!(plain |x: f32| -> u8 { saturate(x, 0.0, 255.0) as u8 })
        }
        Element::F32 if to == Element::I8 => {
            each!(plain |x: f32| -> i8 { saturate(x, -128.0, 127.0) as i8 })
        }
        Element::F32 if to == Element::F16 => over_slices!(narrow_halves, x: f32 => f16),
        Element::Bool => each!(plain |x: u8| -> i32 { i32::from(x != 0) }),
        Element::I8 => each!(plain |x: i8| -> i32 { x.into() }),
        Element::I16 => each!(plain |x: i16| -> i32 { x.into() }),
        Element::U8 => each!(plain |x: u8| -> i32 { x.into() }),
        Element::U16 => each!(plain |x: u16| -> i32 { x.into() }),
        Element::U32 => each!(plain |x: u32| -> i64 { x.into() }),
        Element::F16 => over_slices!(widen_halves, x: f16 => f32),
        Element::Bf16 => each!(plain |x: bf16| -> f32 { x.to_f32() }),
        Element::I32 => from_wide!(i32),
        Element::I64 => from_wide!(i64),
        Element::U64 => from_wide!(u64),
        Element::F32 => from_wide!(f32),
        Element::F64 => from_wide!(f64),
    }
}
