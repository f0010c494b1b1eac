//! Unsigned integers that rank as the elements of any type do. NaN is the greatest, and -0 is 0.

use std::ops::{BitXor, Not};

use bytemuck::Pod;
use half::{bf16, f16};

pub(super) trait Rank:
    Pod + Ord + Send + Sync + Into<u64> + Not<Output = Self> + BitXor<Output = Self>
{
    /// A key and a position in one integer, which is greater for the earlier of equal keys.
    type Placed: Pod + Ord + Send + Sync;

    fn entry(self, position: usize) -> Self::Placed;
    fn parts(entry: Self::Placed) -> (Self, usize);
}

macro_rules! keys {
    ($($key:ty => $entry:ty),*) => {$(
        impl Rank for $key {
            type Placed = $entry;

            #[inline(always)]
            fn entry(self, position: usize) -> $entry {
                (<$entry>::from(self) << <$key>::BITS) | <$entry>::from(!(position as $key))
            }

            #[inline(always)]
            fn parts(entry: $entry) -> (Self, usize) {
                ((entry >> <$key>::BITS) as $key, !(entry as $key) as usize)
            }
        }
    )*};
}

keys!(u32 => u64, u64 => u128);

pub(super) trait Ranked: Pod + Send + Sync {
    type Rank: Rank;
    /// Whether the greatest key stands for NaN.
    const IS_FLOAT: bool = false;

    fn key(self) -> Self::Rank;
}

macro_rules! integers {
    ($($type:ty => $key:ty),*) => {$(
        impl Ranked for $type {
            type Rank = $key;

            #[inline(always)]
            fn key(self) -> $key {
                (self as $key).wrapping_sub(<$type>::MIN as $key)
            }
        }
    )*};
}

integers!(i8 => u32, i16 => u32, i32 => u32, i64 => u64, u8 => u32, u16 => u32, u32 => u32, u64 => u64);

macro_rules! floats {
    ($($type:ty => $key:ty),*) => {$(
        impl Ranked for $type {
            type Rank = $key;
            const IS_FLOAT: bool = true;

            #[inline(always)]
            fn key(self) -> $key {
                const SIGN: $key = 1 << (8 * size_of::<$type>() - 1);
                let bits = <$key>::from(self.to_bits());
                let size = bits & !SIGN;
                let key = if bits & SIGN == 0 { SIGN + size } else { SIGN - size };
                if size > <$key>::from(<$type>::INFINITY.to_bits()) { <$key>::MAX } else { key }
            }
        }
    )*};
}

floats!(f16 => u32, bf16 => u32, f32 => u32, f64 => u64);

/// Calls the function's instance for an element type.
macro_rules! for_element {
    ($element:expr, $function:ident($($argument:expr),*)) => {{
        use $crate::ElementType as E;
        match $element {
            E::F16 => $function::<half::f16>($($argument),*),
            E::Bf16 => $function::<half::bf16>($($argument),*),
            E::F32 => $function::<f32>($($argument),*),
            E::F64 => $function::<f64>($($argument),*),
            integer => $crate::element::by_integer!(integer, T => $function::<T>($($argument),*)),
        }
    }};
}
pub(super) use for_element;
