//! The operations, and how each finds its loop for a type.

use super::{floats, integers};
use crate::ElementType;
use crate::element::by_width;

/// Reads a count of elements from up to three operands, and writes as many apart from them.
pub(super) type MapLoop = unsafe fn(usize, *const u8, *const u8, *const u8, *mut u8);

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
    /// Of an `f32`, to the nearest that 16 bits hold.
    RoundToF16, RoundToBf16,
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
            | And | Or | Xor | Shl | Shr | Eq | Ne | Lt | Le | Select | RoundToF16
            | RoundToBf16 => 1,
            Sqrt | Div | Exp | Tanh | Erf | Sigmoid | Silu | Gelu | GeluTanh | HardSwish => 5,
            Pow => 40,
            _ => 12,
        }
    }
}

/// A [`MapLoop`] around a function of slices.
macro_rules! over_slices {
    ($function:path, $($x:ident: $type:ty),+ => $result:ty) => {{
        unsafe fn run(count: usize, a: *const u8, b: *const u8, c: *const u8, y: *mut u8) {
            let [$($x),+, ..] = [a, b, c];
            // SAFETY: the contract of a `MapLoop`.
            unsafe {
                $(let $x = std::slice::from_raw_parts($x.cast::<$type>(), count);)+
                $function($($x),+, std::slice::from_raw_parts_mut(y.cast::<$result>(), count));
            }
        }
        run as $crate::map::loops::MapLoop
    }};
}
pub(super) use over_slices;

/// A [`MapLoop`] around an expression. With `vector`, it is also compiled for AVX2.
macro_rules! each {
    (vector |$($x:ident: $type:ty),+| -> $result:ty { $($value:tt)* }) => {{
        $crate::simd::vectorised! {
            fn apply($($x: &[$type],)+ y: &mut [$result]) {
                each!(@body y, $($x),+ => { $($value)* })
            }
        }
        $crate::map::loops::over_slices!(apply, $($x: $type),+ => $result)
    }};
    (plain |$($x:ident: $type:ty),+| -> $result:ty { $($value:tt)* }) => {{
        fn apply($($x: &[$type],)+ y: &mut [$result]) {
            each!(@body y, $($x),+ => { $($value)* })
        }
        $crate::map::loops::over_slices!(apply, $($x: $type),+ => $result)
    }};
    (@body $y:ident, $($x:ident),+ => $value:expr) => {{
        $(let $x = &$x[..$y.len()];)+
        for i in 0..$y.len() {
            $(let $x = $x[i];)+
            $y[i] = $value;
        }
    }};
}
pub(super) use each;

/// A [`MapLoop`] for 64-bit integers, which AVX2 can neither divide nor convert. It computes `$fast` in
/// vectors, by way of `f64`, and starts again with `$slow` unless every element `$fits`.
macro_rules! guarded {
    (|$($x:ident: $type:ty),+| -> $result:ty, if $fits:expr => $fast:expr, else $slow:expr) => {{
        $crate::simd::vectorised! {
            fn attempt($($x: &[$type],)+ y: &mut [$result]) -> bool {
                $(let $x = &$x[..y.len()];)+
                let mut misses = 0u64;
                for i in 0..y.len() {
                    $(let $x = $x[i];)+
                    misses |= if $fits { 0 } else { !0 };
                    y[i] = $fast;
                }
                misses == 0
            }
        }
        fn apply($($x: &[$type],)+ y: &mut [$result]) {
            // The first elements foretell the others, so that large numbers are seldom done twice.
            let is_promising = (0..y.len().min(4)).all(|i| {
                $(let $x = $x[i];)+
                $fits
            });
            if !(is_promising && attempt($($x,)+ y)) {
                each!(@body y, $($x),+ => $slow)
            }
        }
        $crate::map::loops::over_slices!(apply, $($x: $type),+ => $result)
    }};
}
pub(super) use guarded;

/// Integers of less than this size go to and from `f64` through the low bits of [`ROUNDER`].
pub(super) const SMALL: u64 = 1 << 50;
const ROUNDER: f64 = 1.5 / f64::EPSILON;

#[inline(always)]
pub(super) fn small_to_float(x: i64) -> f64 {
    f64::from_bits(ROUNDER.to_bits().wrapping_add_signed(x)) - ROUNDER
}

/// `x` is whole.
#[inline(always)]
pub(super) fn small_from_float(x: f64) -> i64 {
    (x + ROUNDER).to_bits().wrapping_sub(ROUNDER.to_bits()).cast_signed()
}

#[inline(always)]
pub(super) fn is_small_i64(x: i64) -> bool {
    x.cast_unsigned().wrapping_add(SMALL) < 2 * SMALL
}

#[inline(always)]
pub(super) fn is_small_u64(x: u64) -> bool {
    x < SMALL
}

/// The loop for `op` on operands of type `element`, if that type has one of its own.
pub(super) fn find(op: Op, element: ElementType) -> Option<MapLoop> {
    match op {
        Op::Select => Some(by_width!(element.width(), T => {
            each!(vector |c: u8, a: T, b: T| -> T { b ^ ((a ^ b) & T::from(c != 0).wrapping_neg()) })
        })),
        _ if element == ElementType::Bool => integers::logical(op),
        _ if element.is_float() => floats::find(op, element),
        _ => integers::find(op, element),
    }
}

pub(super) fn copy(width: usize) -> MapLoop {
    by_width!(width, T => each!(plain |x: T| -> T { x }))
}
