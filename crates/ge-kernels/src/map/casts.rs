//! Conversions, as Rust's `as` does them; whatever is not zero is true. A pair of types without a
//! loop of its own takes a few hops.

use std::mem::MaybeUninit;

use half::f16;
use half::slice::HalfFloatSliceExt;
use smallvec::SmallVec;

use super::loops::{
    MapLoop, SMALL, each, guarded, is_small_i64, is_small_u64, over_slices, small_from_float,
    small_to_float,
};
use super::{MapTile, TILE_BYTES};
use crate::ElementType::{self, *};
use crate::element::by_width;
use crate::int8::to_bytes;
use crate::simd::multiversion;

/// The next type on the way from one to another, and its loop unless the bits stay as they are.
pub(super) fn hop(from: ElementType, to: ElementType) -> (ElementType, Option<MapLoop>) {
    let next = match (from, to) {
        (_, Bool) => Bool,
        (Bool, _) => U8,
        (F16 | Bf16, _) => F32,
        (I8 | U8, F32 | F16 | Bf16) => F32,
        (I8 | I16 | U8 | U16, _) if to.is_float() => I32,
        (_, F16 | Bf16) if from != F32 => F32,
        _ => to,
    };
    let run = match (from, next) {
        (Bool, _) | (_, Bool) => truth(from),
        _ if from.is_float() => from_float(from, next),
        _ if next.is_float() => to_float(from, next),
        _ if from.width() == next.width() => return (next, None),
        _ => resize(from, next.width()),
    };
    (next, Some(run))
}

fn truth(from: ElementType) -> MapLoop {
    match from {
        F16 | Bf16 => each!(vector |x: u16| -> u8 { u8::from(x << 1 != 0) }),
        F32 => each!(vector |x: f32| -> u8 { u8::from(x != 0.0) }),
        F64 => each!(vector |x: f64| -> u8 { u8::from(x != 0.0) }),
        _ => by_width!(from.width(), T => each!(vector |x: T| -> u8 { u8::from(x != 0) })),
    }
}

fn resize(from: ElementType, width: usize) -> MapLoop {
    macro_rules! table {
        ($($from:pat, $width:literal: $source:ty => $target:ty;)*) => {
            match (from, width) {
                $(($from, $width) => each!(vector |x: $source| -> $target { x as $target }),)*
                _ => unreachable!("{from:?} is not resized to {width} bytes"),
            }
        };
    }
    table! {
        I8, 2: i8 => i16; I8, 4: i8 => i32; I8, 8: i8 => i64;
        U8, 2: u8 => u16; U8, 4: u8 => u32; U8, 8: u8 => u64;
        I16, 4: i16 => i32; I16, 8: i16 => i64; I32, 8: i32 => i64;
        U16, 4: u16 => u32; U16, 8: u16 => u64; U32, 8: u32 => u64;
        I16 | U16, 1: u16 => u8; I32 | U32, 1: u32 => u8; I32 | U32, 2: u32 => u16;
        I64 | U64, 1: u64 => u8; I64 | U64, 2: u64 => u16; I64 | U64, 4: u64 => u32;
    }
}

fn to_float(from: ElementType, to: ElementType) -> MapLoop {
    macro_rules! from {
        ($t:ty) => {
            match to {
                F32 => each!(vector |x: $t| -> f32 { x as f32 }),
                _ => each!(vector |x: $t| -> f64 { x as f64 }),
            }
        };
    }
    macro_rules! from_wide {
        ($t:ty, $is_small:ident) => {
            match to {
                F32 => guarded!(|x: $t| -> f32, if $is_small(x) => small_to_float(x as i64) as f32, else x as f32),
                _ => guarded!(|x: $t| -> f64, if $is_small(x) => small_to_float(x as i64), else x as f64),
            }
        };
    }
    match from {
        I8 => each!(vector |x: i8| -> f32 { x.into() }),
        U8 => each!(vector |x: u8| -> f32 { x.into() }),
        I32 => from!(i32),
        U32 => from!(u32),
        I64 => from_wide!(i64, is_small_i64),
        _ => from_wide!(u64, is_small_u64),
    }
}

fn from_float(from: ElementType, to: ElementType) -> MapLoop {
    macro_rules! to_integer {
        ($t:ty) => {{
            /// What `as` does, in a form that the compiler turns into vectors.
            #[inline(always)]
            fn saturate(x: $t, low: i32, high: i32) -> i32 {
                let x = if x.is_nan() { 0.0 } else { x };
                let top = (high as $t).min((2147483648.0 as $t).next_down());
                // SAFETY: it is a number, and within the range of the type.
                let whole = unsafe { x.clamp(low as $t, top).to_int_unchecked() };
                if top < high as $t && x > top { high } else { whole }
            }
            match to {
                I8 => each!(vector |x: $t| -> i8 { saturate(x, -128, 127) as i8 }),
                U8 => each!(vector |x: $t| -> u8 { saturate(x, 0, 255) as u8 }),
                I16 => each!(vector |x: $t| -> i16 { saturate(x, -32768, 32767) as i16 }),
                U16 => each!(vector |x: $t| -> u16 { saturate(x, 0, 65535) as u16 }),
                I32 => each!(vector |x: $t| -> i32 { saturate(x, i32::MIN, i32::MAX) }),
                U32 => each!(vector |x: $t| -> u32 {
                    // Moved into the signed range, which is all that vectors convert to.
                    let moved = f64::from(x).trunc() - 2147483648.0;
                    let moved = if moved > -2147483648.0 { moved } else { -2147483648.0 };
                    let moved = if moved < 2147483647.0 { moved } else { 2147483647.0 };
                    // SAFETY: it is a number, and within the range of the type.
                    unsafe { moved.to_int_unchecked::<i32>() }.cast_unsigned() ^ (1 << 31)
                }),
                I64 => guarded!(|x: $t| -> i64, if x.abs() < SMALL as $t =>
                    small_from_float(x.trunc().into()), else x as i64),
                _ => guarded!(|x: $t| -> u64, if (x > -1.0) & (x < SMALL as $t) =>
                    small_from_float(x.trunc().into()) as u64, else x as u64),
            }
        }};
    }
    match (from, to) {
        (F16, _) => over_slices!(widen_f16, x: f16 => f32),
        (Bf16, _) => each!(vector |x: u16| -> u32 { u32::from(x) << 16 }),
        (F32, F16) => over_slices!(narrow_to_f16, x: f32 => f16),
        (F32, Bf16) => each!(vector |x: f32| -> u16 {
            let bits = x.to_bits();
            let nearest_even = bits.wrapping_add(0x7fff + ((bits >> 16) & 1));
            ((if x.is_nan() { bits | 0x40_0000 } else { nearest_even }) >> 16) as u16
        }),
        (F32, F64) => each!(vector |x: f32| -> f64 { x.into() }),
        (F64, F32) => each!(vector |x: f64| -> f32 { x as f32 }),
        (F32, _) => to_integer!(f32),
        _ => to_integer!(f64),
    }
}

pub(super) fn dequantize(from: ElementType) -> MapLoop {
    match from {
        I8 => each!(vector |x: i8, zero: f32, scale: f32| -> f32 { (f32::from(x) - zero) * scale }),
        _ => each!(vector |x: u8, zero: f32, scale: f32| -> f32 { (f32::from(x) - zero) * scale }),
    }
}

pub(super) fn quantize(to: ElementType) -> MapLoop {
    multiversion! {
        fn to_steps(s: S, x: &[f32], zero: &[f32], scale: &[f32], y: &mut [u8], signed: bool) {
            let whole = y.len() - y.len() % S::LANES;
            let parts = y[..whole].chunks_exact_mut(S::LANES).zip(x.chunks_exact(S::LANES));
            for (((y, x), zero), scale) in parts.zip(zero.chunks_exact(S::LANES)).zip(scale.chunks_exact(S::LANES)) {
                let bytes = to_bytes(s, s.div(s.load(x), s.load(scale)), s.load(zero), signed);
                y.copy_from_slice(&bytes[..S::LANES]);
            }
            let steps = s.div(s.load_up_to(&x[whole..]), s.load_up_to(&scale[whole..]));
            let bytes = to_bytes(s, steps, s.load_up_to(&zero[whole..]), signed);
            y[whole..].copy_from_slice(&bytes[..x.len() - whole]);
        }
    }
    fn with_sign<const SIGNED: bool>(x: &[f32], zero: &[f32], scale: &[f32], y: &mut [u8]) {
        to_steps(x, zero, scale, y, SIGNED);
    }
    match to {
        I8 => over_slices!(with_sign::<true>, x: f32, zero: f32, scale: f32 => u8),
        _ => over_slices!(with_sign::<false>, x: f32, zero: f32, scale: f32 => u8),
    }
}

/// Converts whole vectors with F16C or NEON, whose loops `half` cannot inline, and the rest with
/// `half`.
macro_rules! half_conversion {
    ($name:ident, $from:ty => $to:ty, $eight:expr, $four:expr, $any:expr) => {
        fn $name(x: &[$from], y: &mut [$to]) {
            #[cfg(target_arch = "x86_64")]
            if crate::Isa::active() >= crate::Isa::Avx2 {
                #[target_feature(enable = "avx2,f16c")]
                fn eights(x: &[[$from; 8]], y: &mut [[$to; 8]]) {
                    use std::arch::x86_64::*;
                    for (x, y) in x.iter().zip(y) {
                        *y = bytemuck::cast($eight(bytemuck::cast(*x)));
                    }
                }
                let ((x, x_rest), (y, y_rest)) = (x.as_chunks(), y.as_chunks_mut());
                // SAFETY: the active set is one that the processor has.
                unsafe { eights(x, y) };
                return $any(x_rest, y_rest);
            }
            #[cfg(target_arch = "aarch64")]
            if crate::Isa::active() == crate::Isa::Neon {
                let ((x, x_rest), (y, y_rest)) = (x.as_chunks::<4>(), y.as_chunks_mut::<4>());
                for (x, y) in x.iter().zip(y) {
                    use std::arch::aarch64::*;
                    // SAFETY: every 64-bit Arm processor has NEON.
                    *y = bytemuck::cast(unsafe { $four(bytemuck::cast(*x)) });
                }
                return $any(x_rest, y_rest);
            }
            $any(x, y)
        }
    };
}

fn narrow_any(x: &[f32], y: &mut [f16]) {
    y.convert_from_f32_slice(x);
}

half_conversion!(
    widen_f16, f16 => f32,
    _mm256_cvtph_ps,
    |bits| vcvt_f32_f16(vreinterpret_f16_u16(bits)),
    <[f16]>::convert_to_f32_slice
);
half_conversion!(
    narrow_to_f16, f32 => f16,
    _mm256_cvtps_ph::<_MM_FROUND_TO_NEAREST_INT>,
    |x| vreinterpret_u16_f16(vcvt_f16_f32(x)),
    narrow_any
);

/// Casts for the kernels that read or write one type and compute in another.
pub(crate) struct Conversion {
    hops: SmallVec<[MapLoop; 4]>,
    pub from_width: usize,
    pub to_width: usize,
}

impl Conversion {
    /// From the first of `types` to the last, by way of the others.
    pub fn through(types: &[ElementType]) -> Self {
        let (mut hops, mut element) = (SmallVec::new(), types[0]);
        for &target in types {
            while element != target {
                let (next, run) = hop(element, target);
                hops.extend(run);
                element = next;
            }
        }
        Self { hops, from_width: types[0].width(), to_width: element.width() }
    }

    /// Whether the bits stay as they are.
    pub fn is_idle(&self) -> bool {
        self.hops.is_empty()
    }

    /// # Safety
    /// Both sides are aligned, have `count` elements and do not overlap.
    pub unsafe fn run(&self, count: usize, from: *const u8, to: *mut u8) {
        let mut tiles = MaybeUninit::<[MapTile; 2]>::uninit();
        let tiles = tiles.as_mut_ptr().cast::<MapTile>();
        // SAFETY: the caller's promise, and a tile holds `part` elements of any type.
        unsafe {
            let Some((last, earlier)) = self.hops.split_last() else {
                return to.copy_from_nonoverlapping(from, count * self.to_width);
            };
            let part = if earlier.is_empty() { count.max(1) } else { TILE_BYTES / 8 };
            for start in (0..count).step_by(part) {
                let (count, mut x) = (part.min(count - start), from.add(start * self.from_width));
                for (turn, hop) in earlier.iter().enumerate() {
                    let y = tiles.add(turn % 2).cast();
                    hop(count, x, x, x, y);
                    x = y;
                }
                last(count, x, x, x, to.add(start * self.to_width));
            }
        }
    }
}
