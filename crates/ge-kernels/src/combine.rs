//! How two elements become one, in reductions, scans and scatters.

use std::marker::PhantomData;

use bytemuck::Pod;

/// How elements combine. `Max` and `Min` keep NaN, and integers wrap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reduction {
    Sum,
    Product,
    Max,
    Min,
}

/// One [`Reduction`] in one type.
pub(crate) trait Combine {
    type Item: Pod;
    /// Sums and products of `f32` are kept as `f64`.
    type Total: Pod;
    /// The result of combining nothing.
    const EMPTY: Self::Total;
    /// The total that changes nothing, not even a zero's sign.
    const NEUTRAL: Self::Total = Self::EMPTY;
    /// Whether the compiler knows that it may change the order.
    const IS_INTEGER: bool;

    fn widen(item: Self::Item) -> Self::Total;
    fn narrow(total: Self::Total) -> Self::Item;
    fn join(a: Self::Total, b: Self::Total) -> Self::Total;
}

pub(crate) struct Adding<T>(PhantomData<T>);
pub(crate) struct Multiplying<T>(PhantomData<T>);
pub(crate) struct Max<T>(PhantomData<T>);
pub(crate) struct Min<T>(PhantomData<T>);

macro_rules! combine {
    ($how:ident<$item:ty> in $total:ty, $is_integer:literal, $empty:expr, $(neutral $neutral:expr,)?
        |$a:ident, $b:ident| $join:expr) => {
        #[allow(clippy::unnecessary_cast, reason = "most totals have the items' type")]
        impl Combine for $how<$item> {
            type Item = $item;
            type Total = $total;
            const EMPTY: $total = $empty;
            $(const NEUTRAL: $total = $neutral;)?
            const IS_INTEGER: bool = $is_integer;

            #[inline(always)]
            fn widen(item: $item) -> $total {
                item as $total
            }

            #[inline(always)]
            fn narrow(total: $total) -> $item {
                total as $item
            }

            #[inline(always)]
            fn join($a: $total, $b: $total) -> $total {
                $join
            }
        }
    };
}

macro_rules! integers {
    ($($unsigned:ty, $signed:ty;)*) => {$(
        combine!(Adding<$unsigned> in $unsigned, true, 0, |a, b| a.wrapping_add(b));
        combine!(Multiplying<$unsigned> in $unsigned, true, 1, |a, b| a.wrapping_mul(b));
        combine!(Max<$unsigned> in $unsigned, true, 0, |a, b| a.max(b));
        combine!(Min<$unsigned> in $unsigned, true, !0, |a, b| a.min(b));
        combine!(Max<$signed> in $signed, true, <$signed>::MIN, |a, b| a.max(b));
        combine!(Min<$signed> in $signed, true, <$signed>::MAX, |a, b| a.min(b));
    )*};
}

macro_rules! floats {
    ($($t:ident)*) => {$(
        combine!(Adding<$t> in f64, false, 0.0, neutral -0.0, |a, b| a + b);
        combine!(Multiplying<$t> in f64, false, 1.0, |a, b| a * b);
        // All ones is a NaN. This form is three vector instructions, none of them a blend.
        combine!(Max<$t> in $t, false, $t::NEG_INFINITY, |a, b| {
            $t::from_bits((if b > a { b } else { a }).to_bits() | if b.is_nan() { !0 } else { 0 })
        });
        combine!(Min<$t> in $t, false, $t::INFINITY, |a, b| {
            $t::from_bits((if b < a { b } else { a }).to_bits() | if b.is_nan() { !0 } else { 0 })
        });
    )*};
}

integers!(u8, i8; u16, i16; u32, i32; u64, i64;);
floats!(f32 f64);

/// Gives `$function::<C>` for the [`Combine`] of a reduction and an element type. That of a 16-bit
/// float is `f32`'s, and that of a `Bool` is `u8`'s.
macro_rules! by_combiner {
    ($how:expr, $element:expr, $function:ident) => {{
        use $crate::ElementType::{Bf16, F16, F32, F64};
        use $crate::combine::{Max, Min, Multiplying, Reduction, Adding};
        use $crate::element::{by_integer, by_width};
        match ($how, $element) {
            (Reduction::Sum, F16 | Bf16 | F32) => $function::<Adding<f32>>(),
            (Reduction::Sum, F64) => $function::<Adding<f64>>(),
            (Reduction::Sum, other) => by_width!(other.width(), T => $function::<Adding<T>>()),
            (Reduction::Product, F16 | Bf16 | F32) => $function::<Multiplying<f32>>(),
            (Reduction::Product, F64) => $function::<Multiplying<f64>>(),
            (Reduction::Product, other) => by_width!(other.width(), T => $function::<Multiplying<T>>()),
            (Reduction::Max, F16 | Bf16 | F32) => $function::<Max<f32>>(),
            (Reduction::Max, F64) => $function::<Max<f64>>(),
            (Reduction::Max, other) => by_integer!(other, T => $function::<Max<T>>()),
            (Reduction::Min, F16 | Bf16 | F32) => $function::<Min<f32>>(),
            (Reduction::Min, F64) => $function::<Min<f64>>(),
            (Reduction::Min, other) => by_integer!(other, T => $function::<Min<T>>()),
        }
    }};
}
pub(crate) use by_combiner;
