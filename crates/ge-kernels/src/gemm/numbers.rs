//! The types of the typed products, and their inner loops, which the compiler turns into vectors.
//!
//! Integer sums wrap, so a signed type shares the bits, and the code, of the unsigned one.

use bytemuck::{Pod, Zeroable, cast_slice};

use super::ROWS;
use crate::Isa;
use crate::simd::multiversion;

/// A type in which products are summed.
pub(crate) trait Sum: Pod + Send + Sync {
    /// Adds `a`, whose rows have `depth` values, times one panel to rows of `sums` that are `stride`
    /// apart. The rows come in whole tiles.
    fn add_tiles(a: &[Self], depth: usize, panel: &[Self], sums: &mut [Self], stride: usize);
    fn add_dot(a: &[Self], b: &[Self], sum: &mut Self);
    /// Adds the products of `a` and `b`, or of its one value and `b`, to `sums`.
    fn add_products(a: &[Self], b: &[Self], sums: &mut [Self]);

    /// A panel is two vectors wide.
    fn width() -> usize {
        8 * Isa::active().lanes() / size_of::<Self>()
    }
}

macro_rules! sum {
    ($type:ty, |$a:ident, $b:ident, $sum:ident, $fused:pat_param| $product:expr) => {
        const _: () = {
            #[inline(always)]
            fn add<const LANES: usize>($a: $type, $b: $type, $sum: $type) -> $type {
                let $fused = LANES > 4 || cfg!(target_arch = "aarch64");
                $product
            }
            const fn width(lanes: usize) -> usize {
                8 * lanes / size_of::<$type>()
            }
            macro_rules! by_lanes {
                ($lanes:expr, $function:ident $arguments:tt) => {
                    match $lanes {
                        16 => $function::<16, { width(16) }> $arguments,
                        8 => $function::<8, { width(8) }> $arguments,
                        _ => $function::<4, { width(4) }> $arguments,
                    }
                };
            }

            #[inline(always)]
            #[allow(clippy::needless_range_loop)] // Indices unroll into registers.
            fn tiles<const LANES: usize, const W: usize>(a: &[$type], depth: usize, panel: &[$type], sums: &mut [$type], stride: usize) {
                let panel = &panel.as_chunks::<W>().0[..depth];
                for (index, a) in a.chunks_exact(ROWS * depth).enumerate() {
                    let rows: [&[$type]; ROWS] = std::array::from_fn(|r| &a[r * depth..][..depth]);
                    let mut tile = [[<$type>::zeroed(); W]; ROWS];
                    for k in 0..depth {
                        for r in 0..ROWS {
                            for c in 0..W {
                                tile[r][c] = add::<LANES>(rows[r][k], panel[k][c], tile[r][c]);
                            }
                        }
                    }
                    for r in 0..ROWS {
                        let sums = &mut sums[(index * ROWS + r) * stride..][..W];
                        let mut row: [$type; W] = std::array::from_fn(|c| sums[c]);
                        for c in 0..W {
                            row[c] = add::<LANES>(1 as $type, tile[r][c], row[c]);
                        }
                        sums.copy_from_slice(&row);
                    }
                }
            }

            #[inline(always)]
            fn dot<const LANES: usize, const W: usize>(a: &[$type], b: &[$type], sum: &mut $type) {
                let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<16>(), b.as_chunks::<16>());
                let mut lanes = [<$type>::zeroed(); 16];
                for (a, b) in a.iter().zip(b) {
                    for i in 0..16 {
                        lanes[i] = add::<LANES>(a[i], b[i], lanes[i]);
                    }
                }
                let rest = a_rest.iter().zip(b_rest).fold(<$type>::zeroed(), |sum, (&a, &b)| add::<LANES>(a, b, sum));
                let own = lanes[..16 * a.len().min(1)].iter().fold(rest, |sum, &lane| add::<LANES>(1 as $type, lane, sum));
                *sum = add::<LANES>(1 as $type, own, *sum);
            }

            #[inline(always)]
            fn products<const LANES: usize, const W: usize>(a: &[$type], b: &[$type], sums: &mut [$type]) {
                let pairs = sums.iter_mut().zip(b);
                match a {
                    &[a] => pairs.for_each(|(sum, &b)| *sum = add::<LANES>(a, b, *sum)),
                    _ => pairs.zip(a).for_each(|((sum, &b), &a)| *sum = add::<LANES>(a, b, *sum)),
                }
            }

            impl Sum for $type {
                multiversion! {
                    fn add_tiles(_s: S, a: &[$type], depth: usize, panel: &[$type], sums: &mut [$type], stride: usize) {
                        by_lanes!(S::LANES, tiles(a, depth, panel, sums, stride))
                    }
                }
                multiversion! {
                    fn add_dot(_s: S, a: &[$type], b: &[$type], sum: &mut $type) {
                        by_lanes!(S::LANES, dot(a, b, sum))
                    }
                }
                multiversion! {
                    fn add_products(_s: S, a: &[$type], b: &[$type], sums: &mut [$type]) {
                        by_lanes!(S::LANES, products(a, b, sums))
                    }
                }
            }
        };
    };
}

sum!(f64, |a, b, sum, fused| if fused { a.mul_add(b, sum) } else { a * b + sum });
sum!(u32, |a, b, sum, _| a.wrapping_mul(b).wrapping_add(sum));
sum!(u64, |a, b, sum, _| a.wrapping_mul(b).wrapping_add(sum));

/// A type in which operands and results are stored.
pub(crate) trait Stored: Pod + Send + Sync {
    type Sum: Sum;
    fn widen(self) -> Self::Sum;
    fn narrow(sum: Self::Sum) -> Self;
}

macro_rules! stored {
    ($($type:ty => $sum:ty),*) => {$(
        #[allow(clippy::unnecessary_cast)]
        impl Stored for $type {
            type Sum = $sum;
            fn widen(self) -> $sum { self as $sum }
            fn narrow(sum: $sum) -> $type { sum as $type }
        }
    )*};
}
stored!(f64 => f64, u64 => u64, u32 => u32, u16 => u32, u8 => u32);

/// Calls a function that is generic over [`Stored`] for an element type.
macro_rules! by_element {
    ($element:expr, $function:ident $arguments:tt) => {
        match $element {
            ElementType::F64 => $function::<f64> $arguments,
            ElementType::I64 | ElementType::U64 => $function::<u64> $arguments,
            ElementType::I32 | ElementType::U32 => $function::<u32> $arguments,
            ElementType::I16 | ElementType::U16 => $function::<u16> $arguments,
            ElementType::I8 | ElementType::U8 => $function::<u8> $arguments,
            other => panic!("{other:?} has no typed product"),
        }
    };
}
pub(crate) use by_element;

/// `count` values that are `step` apart, in the type of their sums: where they lie, or in `room`.
#[inline]
pub(crate) fn line<'a, T: Stored>(
    values: &'a [T],
    step: usize,
    room: &'a mut [T::Sum],
) -> &'a [T::Sum] {
    if step == 1 && size_of::<T>() == size_of::<T::Sum>() {
        return cast_slice(&values[..room.len()]);
    }
    copy_line(values, step, room);
    room
}

#[inline]
pub(crate) fn copy_line<T: Stored>(values: &[T], step: usize, to: &mut [T::Sum]) {
    match step {
        1 => to.iter_mut().zip(values).for_each(|(to, value)| *to = value.widen()),
        _ => to.iter_mut().enumerate().for_each(|(i, to)| *to = values[i * step].widen()),
    }
}
