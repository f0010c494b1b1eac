//! Loops over integers and bools. Where the sign makes no difference, one serves both types of a width.

use super::loops::{
    MapLoop, Op, each, guarded, is_small_i64, is_small_u64, small_from_float, small_to_float,
};
use crate::ElementType;
use crate::element::{by_integer, by_width};

pub(super) fn logical(op: Op) -> Option<MapLoop> {
    Some(match op {
        Op::Not => each!(vector |x: u8| -> u8 { u8::from(x == 0) }),
        Op::And | Op::Min => each!(vector |a: u8, b: u8| -> u8 { a.min(b).min(1) }),
        Op::Or | Op::Max => each!(vector |a: u8, b: u8| -> u8 { a.max(b).min(1) }),
        Op::Xor | Op::Ne => each!(vector |a: u8, b: u8| -> u8 { a.min(1) ^ b.min(1) }),
        Op::Eq => each!(vector |a: u8, b: u8| -> u8 { a.min(1) ^ b.min(1) ^ 1 }),
        Op::Lt => each!(vector |a: u8, b: u8| -> u8 { u8::from(a == 0) & b.min(1) }),
        Op::Le => each!(vector |a: u8, b: u8| -> u8 { u8::from(a == 0) | b.min(1) }),
        _ => return None,
    })
}

pub(super) fn find(op: Op, element: ElementType) -> Option<MapLoop> {
    match op {
        Op::Div | Op::Rem | Op::FloorDiv | Op::FloorMod => Some(division(op, element)),
        _ => on_bits(op, element.width()).or_else(|| on_values(op, element)),
    }
}

fn on_bits(op: Op, width: usize) -> Option<MapLoop> {
    Some(by_width!(width, T => match op {
        Op::Neg => each!(plain |x: T| -> T { x.wrapping_neg() }),
        Op::Not => each!(plain |x: T| -> T { !x }),
        Op::Add => each!(vector |a: T, b: T| -> T { a.wrapping_add(b) }),
        Op::Sub => each!(vector |a: T, b: T| -> T { a.wrapping_sub(b) }),
        Op::Mul => each!(vector |a: T, b: T| -> T { a.wrapping_mul(b) }),
        Op::And => each!(plain |a: T, b: T| -> T { a & b }),
        Op::Or => each!(plain |a: T, b: T| -> T { a | b }),
        Op::Xor => each!(plain |a: T, b: T| -> T { a ^ b }),
        // Only wider lanes can each be shifted by a count of their own.
        Op::Shl if T::BITS < 32 => each!(vector |a: T, b: T| -> T { ((a as u32) << (b as u32).min(31)) as T }),
        Op::Shl => each!(vector |a: T, b: T| -> T { if b < T::BITS as T { a << b } else { 0 } }),
        Op::Eq => each!(vector |a: T, b: T| -> u8 { u8::from(a == b) }),
        Op::Ne => each!(vector |a: T, b: T| -> u8 { u8::from(a != b) }),
        _ => return None,
    }))
}

#[allow(unused_comparisons, clippy::absurd_extreme_comparisons, reason = "unsigned too")]
fn on_values(op: Op, element: ElementType) -> Option<MapLoop> {
    Some(by_integer!(element, T => {
        const BITS: T = T::BITS as T;
        fn power(mut base: T, mut exponent: T) -> T {
            if exponent < 0 {
                return if base == 1 || base == !0 { power(base, exponent & 1) } else { 0 };
            }
            let mut result: T = 1;
            while exponent != 0 {
                result = result.wrapping_mul(if exponent & 1 == 1 { base } else { 1 });
                (base, exponent) = (base.wrapping_mul(base), exponent >> 1);
            }
            result
        }
        match op {
            Op::Abs => each!(vector |x: T| -> T { if x < 0 { x.wrapping_neg() } else { x } }),
            Op::Sign => each!(vector |x: T| -> T { if x < 0 { !0 } else { T::from(x != 0) } }),
            Op::Pow => each!(plain |a: T, b: T| -> T { power(a, b) }),
            Op::Max => each!(vector |a: T, b: T| -> T { a.max(b) }),
            Op::Min => each!(vector |a: T, b: T| -> T { a.min(b) }),
            Op::Shr => each!(vector |a: T, b: T| -> T {
                if (0..BITS).contains(&b) { a >> b } else { a >> (BITS - 1) >> 1 }
            }),
            Op::Lt => each!(vector |a: T, b: T| -> u8 { u8::from(a < b) }),
            Op::Le => each!(vector |a: T, b: T| -> u8 { u8::from(a <= b) }),
            _ => return None,
        }
    }))
}

/// No processor divides vectors of integers. A float that holds them with bits to spare does it exactly: its
/// quotient is never rounded onto or past a whole number.
#[allow(unused_comparisons, clippy::absurd_extreme_comparisons, reason = "unsigned too")]
fn division(op: Op, element: ElementType) -> MapLoop {
    macro_rules! loops {
        ($t:ty, $truncated:ident, $floored:ident) => {
            match op {
                Op::Div => each!(vector |a: $t, b: $t| -> $t { $truncated(a, b) }),
                Op::FloorDiv => each!(vector |a: $t, b: $t| -> $t { $floored(a, b) }),
                Op::Rem => each!(vector |a: $t, b: $t| -> $t {
                    a.wrapping_sub($truncated(a, b).wrapping_mul(b))
                }),
                _ => each!(vector |a: $t, b: $t| -> $t { a.wrapping_sub($floored(a, b).wrapping_mul(b)) }),
            }
        };
    }
    macro_rules! in_floats {
        ($t:ty, $float:ty) => {{
            #[inline(always)]
            fn whole(quotient: $float, divisor: $t) -> $t {
                // A float this large has no fraction, so its low bits are the number, wrapped.
                const SHIFT: $float = 1.5 / <$float>::EPSILON;
                if divisor == 0 { 0 } else { (quotient + SHIFT).to_bits() as $t }
            }
            #[inline(always)]
            fn truncated(a: $t, b: $t) -> $t {
                whole((<$float>::from(a) / <$float>::from(b)).trunc(), b)
            }
            #[inline(always)]
            fn floored(a: $t, b: $t) -> $t {
                whole((<$float>::from(a) / <$float>::from(b)).floor(), b)
            }
            loops!($t, truncated, floored)
        }};
    }
    macro_rules! wide {
        ($t:ty, $is_small:ident) => {{
            #[inline(always)]
            fn truncated(a: $t, b: $t) -> $t {
                // By sizes, so that the short way for small operands does not hang on their signs.
                let size = a.abs_diff(0).checked_div(b.abs_diff(0)).unwrap_or(0) as $t;
                std::hint::select_unpredictable((a ^ b) < 0, size.wrapping_neg(), size)
            }
            #[inline(always)]
            fn floored(a: $t, b: $t) -> $t {
                let quotient = truncated(a, b);
                let is_inexact = (b != 0) & (quotient.wrapping_mul(b) != a);
                quotient - <$t>::from(is_inexact & ((a ^ b) < 0))
            }
            #[inline(always)]
            fn quick(a: $t, b: $t, round: impl Fn(f64) -> f64) -> $t {
                let quotient = round(small_to_float(a as i64) / small_to_float(b as i64));
                if b == 0 { 0 } else { small_from_float(quotient) as $t }
            }
            macro_rules! finished {
                ($round:path, $exact:ident, |$a:ident, $b:ident, $quotient:ident| $finish:expr) => {
                    guarded!(|$a: $t, $b: $t| -> $t, if $is_small($a) & $is_small($b) =>
                        { let $quotient = quick($a, $b, $round); $finish },
                        else { let $quotient = $exact($a, $b); $finish })
                };
            }
            match op {
                Op::Div => finished!(f64::trunc, truncated, |a, b, q| q),
                Op::FloorDiv => finished!(f64::floor, floored, |a, b, q| q),
                Op::Rem => finished!(f64::trunc, truncated, |a, b, q| a.wrapping_sub(q.wrapping_mul(b))),
                _ => finished!(f64::floor, floored, |a, b, q| a.wrapping_sub(q.wrapping_mul(b))),
            }
        }};
    }
    match element {
        ElementType::I8 => in_floats!(i8, f32),
        ElementType::U8 => in_floats!(u8, f32),
        ElementType::I16 => in_floats!(i16, f32),
        ElementType::U16 => in_floats!(u16, f32),
        ElementType::I32 => in_floats!(i32, f64),
        ElementType::U32 => in_floats!(u32, f64),
        ElementType::I64 => wide!(i64, is_small_i64),
        _ => wide!(u64, is_small_u64),
    }
}
