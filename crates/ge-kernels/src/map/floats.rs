//! Loops over floats, for the operations that are no links of a chain.

use super::elementary as fast;
use super::loops::{MapLoop, Op, each, over_slices};
use crate::ElementType;
use crate::simd::multiversion;

/// A [`MapLoop`] that computes `$fast` in vectors, and then `$exact` wherever that gave NaN. So
/// infinities, huge angles and the other rare arguments mean what they do in the C library.
macro_rules! patched {
    ($t:ty, $fast:path, |$($x:ident),+| $exact:expr) => {{
        multiversion! {
            fn attempt(_s: S, $($x: &[$t],)+ y: &mut [$t]) -> bool {
                if !S::IS_FUSED {
                    y.fill(<$t>::NAN);
                    return false;
                }
                $(let $x = &$x[..y.len()];)+
                let mut misses = 0;
                for i in 0..y.len() {
                    y[i] = $fast($($x[i]),+);
                    misses |= if y[i].is_nan() { <$t>::NAN.to_bits() } else { 0 };
                }
                misses == 0
            }
        }
        fn apply($($x: &[$t],)+ y: &mut [$t]) {
            if !attempt($($x,)+ y) {
                for (i, y) in y.iter_mut().enumerate().filter(|(_, y)| y.is_nan()) {
                    $(let $x = $x[i];)+
                    *y = $exact;
                }
            }
        }
        over_slices!(apply, $($x: $t),+ => $t)
    }};
}

macro_rules! in_both_widths {
    ($op:expr, $t:ty) => {{
        type Math = libm::Libm<$t>;
        match $op {
            Op::Sign => each!(vector |x: $t| -> $t { if x == 0.0 { x } else { x.signum() } }),
            Op::Floor => each!(vector |x: $t| -> $t { x.floor() }),
            Op::Ceil => each!(vector |x: $t| -> $t { x.ceil() }),
            Op::Round => each!(vector |x: $t| -> $t { x.round_ties_even() }),
            Op::Trunc => each!(vector |x: $t| -> $t { x.trunc() }),
            Op::Sqrt => each!(vector |x: $t| -> $t { x.sqrt() }),
            Op::Expm1 => patched!($t, fast::expm1, |x| x.exp_m1()),
            Op::Log => patched!($t, fast::log, |x| x.ln()),
            Op::Log1p => patched!($t, fast::log1p, |x| x.ln_1p()),
            Op::Sin => patched!($t, fast::sin, |x| x.sin()),
            Op::Cos => patched!($t, fast::cos, |x| x.cos()),
            Op::Tan => patched!($t, fast::tan, |x| x.tan()),
            Op::Asin => patched!($t, fast::asin, |x| x.asin()),
            Op::Acos => patched!($t, fast::acos, |x| x.acos()),
            Op::Atan => patched!($t, fast::atan, |x| x.atan()),
            Op::Sinh => patched!($t, fast::sinh, |x| x.sinh()),
            Op::Cosh => patched!($t, fast::cosh, |x| x.cosh()),
            Op::Asinh => patched!($t, fast::asinh, |x| Math::asinh(x)),
            Op::Acosh => patched!($t, fast::acosh, |x| if x < 1.0 { <$t>::NAN } else { Math::acosh(x) }),
            Op::Atanh => patched!($t, fast::atanh, |x| Math::atanh(x)),
            Op::Atan2 => patched!($t, fast::atan2, |a, b| a.atan2(b)),
            Op::Rem => patched!($t, fast::rem, |a, b| a % b),
            Op::FloorMod => patched!($t, fast::floor_mod, |a, b| fast::toward_divisor(a % b, b)),
            Op::FloorDiv => each!(vector |a: $t, b: $t| -> $t { (a / b).floor() }),
            Op::Eq => each!(vector |a: $t, b: $t| -> u8 { u8::from(a == b) }),
            Op::Ne => each!(vector |a: $t, b: $t| -> u8 { u8::from(a != b) }),
            Op::Lt => each!(vector |a: $t, b: $t| -> u8 { u8::from(a < b) }),
            Op::Le => each!(vector |a: $t, b: $t| -> u8 { u8::from(a <= b) }),
            _ => return None,
        }
    }};
}

/// The [`MapLoop`] of float32 powers. A common exponent that all share needs no logarithm.
unsafe fn powers(count: usize, a: *const u8, b: *const u8, c: *const u8, y: *mut u8) {
    // SAFETY: the contract of a `MapLoop`.
    let exponents = unsafe { std::slice::from_raw_parts(b.cast::<f32>(), count) };
    let shortcut = match exponents.first() {
        Some(2.0) => Some(each!(vector |x: f32| -> f32 { x * x })),
        Some(-1.0) => Some(each!(vector |x: f32| -> f32 { 1.0 / x })),
        Some(3.0) => Some(each!(vector |x: f32| -> f32 { f64::from(x).powi(3) as f32 })),
        Some(-2.0) => Some(each!(vector |x: f32| -> f32 { f64::from(x).powi(-2) as f32 })),
        Some(0.5) => Some(each!(vector |x: f32| -> f32 { root(x) })),
        _ => None,
    };
    let differing_bits =
        || exponents.iter().fold(0, |all, x| all | (x.to_bits() ^ exponents[0].to_bits()));
    let general = patched!(f32, fast::pow, |a, b| f64::from(a).powf(b.into()) as f32);
    let chosen = shortcut.filter(|_| differing_bits() == 0).unwrap_or(general);
    // SAFETY: passed on to the caller.
    unsafe { chosen(count, a, b, c, y) }
}

/// `x` to the power of a half, which is positive for -0 and for minus infinity.
#[inline(always)]
fn root(x: f32) -> f32 {
    (if x == f32::NEG_INFINITY { f32::INFINITY } else { x + 0.0 }).sqrt()
}

pub(super) fn find(op: Op, element: ElementType) -> Option<MapLoop> {
    Some(match (element, op) {
        (ElementType::F32, Op::Pow) => powers,
        (ElementType::F32, _) => in_both_widths!(op, f32),
        (ElementType::F64, _) => on_f64(op)?,
        (_, Op::Neg) => each!(plain |x: u16| -> u16 { x ^ 0x8000 }),
        (_, Op::Abs) => each!(plain |x: u16| -> u16 { x & 0x7fff }),
        _ => return None,
    })
}

fn on_f64(op: Op) -> Option<MapLoop> {
    Some(match op {
        Op::Neg => each!(plain |x: f64| -> f64 { -x }),
        Op::Abs => each!(plain |x: f64| -> f64 { x.abs() }),
        Op::Exp => patched!(f64, fast::exp, |x| x.exp()),
        Op::Tanh => patched!(f64, fast::tanh, |x| x.tanh()),
        Op::Sigmoid => patched!(f64, fast::sigmoid, |x| {
            if x < 0.0 { x.exp() / (1.0 + x.exp()) } else { 1.0 / (1.0 + (-x).exp()) }
        }),
        Op::Erf => patched!(f64, fast::erf, |x| libm::erf(x)),
        Op::Pow => each!(plain |a: f64, b: f64| -> f64 { a.powf(b) }),
        Op::Add => each!(vector |a: f64, b: f64| -> f64 { a + b }),
        Op::Sub => each!(vector |a: f64, b: f64| -> f64 { a - b }),
        Op::Mul => each!(vector |a: f64, b: f64| -> f64 { a * b }),
        Op::Div => each!(vector |a: f64, b: f64| -> f64 { a / b }),
        Op::Max => {
            each!(vector |a: f64, b: f64| -> f64 { if (a > b) | a.is_nan() { a } else { b } })
        }
        Op::Min => {
            each!(vector |a: f64, b: f64| -> f64 { if (a < b) | a.is_nan() { a } else { b } })
        }
        _ => in_both_widths!(op, f64),
    })
}
