use std::arch::aarch64::*;

use super::{MAX_LANES, Simd, cut_half_mask, intrinsics};
use crate::Half;

/// Every 64-bit Arm processor has NEON.
#[derive(Clone, Copy)]
pub(crate) struct Neon;

type V = float32x4_t;

impl Neon {
    intrinsics! {
        fn power_of_two(n: int32x4_t) -> V {
            vreinterpretq_f32_s32(vshlq_n_s32::<23>(vaddq_s32(n, vdupq_n_s32(127))))
        }
    }
}

impl Simd for Neon {
    type V = V;
    const LANES: usize = 4;

    intrinsics! {
        fn splat(x: f32) -> V { vdupq_n_f32(x) }
        fn add(a: V, b: V) -> V { vaddq_f32(a, b) }
        fn sub(a: V, b: V) -> V { vsubq_f32(a, b) }
        fn mul(a: V, b: V) -> V { vmulq_f32(a, b) }
        fn div(a: V, b: V) -> V { vdivq_f32(a, b) }
        fn mul_add(a: V, b: V, c: V) -> V { vfmaq_f32(c, a, b) }
        fn at_most(x: V, bound: V) -> V { vminq_f32(x, bound) }
        fn at_least(x: V, bound: V) -> V { vmaxq_f32(x, bound) }
        fn max(a: V, b: V) -> V { vmaxq_f32(a, b) }
        fn abs(x: V) -> V { vabsq_f32(x) }
        fn with_sign(magnitude: V, sign: V) -> V { vbslq_f32(vdupq_n_u32(1 << 31), sign, magnitude) }
        fn round(x: V) -> V { vrndnq_f32(x) }
        fn scale(x: V, n: V) -> V {
            // Two factors, since 2^n alone may not be a float.
            let n = vcvtq_s32_f32(n);
            let half = vshrq_n_s32::<1>(n);
            vmulq_f32(vmulq_f32(x, Neon.power_of_two(half)), Neon.power_of_two(vsubq_s32(n, half)))
        }
        fn if_less(a: V, b: V, yes: V, no: V) -> V { vbslq_f32(vcltq_f32(a, b), yes, no) }
        fn interleave(a: V, b: V) -> (V, V) { (vzip1q_f32(a, b), vzip2q_f32(a, b)) }
        fn sum_lanes(x: V) -> f32 { vaddvq_f32(x) }
        fn and(a: V, b: V) -> V {
            vreinterpretq_f32_u32(vandq_u32(vreinterpretq_u32_f32(a), vreinterpretq_u32_f32(b)))
        }
        fn or(a: V, b: V) -> V {
            vreinterpretq_f32_u32(vorrq_u32(vreinterpretq_u32_f32(a), vreinterpretq_u32_f32(b)))
        }
        fn add_bits(a: V, b: V) -> V {
            vreinterpretq_f32_u32(vaddq_u32(vreinterpretq_u32_f32(a), vreinterpretq_u32_f32(b)))
        }
        fn high_half(x: V) -> V { vreinterpretq_f32_u32(vshrq_n_u32::<16>(vreinterpretq_u32_f32(x))) }
        fn ints_to_floats(x: V) -> V { vcvtq_f32_s32(vreinterpretq_s32_f32(x)) }
        fn round_to_f16(x: V) -> V { vcvt_f32_f16(vcvt_f16_f32(x)) }
        fn low_bytes(x: V) -> [u8; MAX_LANES] {
            let bytes = vreinterpretq_u8_s32(vcvtq_s32_f32(x));
            bytemuck::cast(vqtbl1q_u8(bytes, vreinterpretq_u8_u32(vdupq_n_u32(0x0c08_0400))))
        }
    }

    #[inline(always)]
    unsafe fn read_cut_halves<const LOW: i32>(self, from: *const u8) -> V {
        // SAFETY: the caller's promise, and `self` proves that the processor has the instructions.
        unsafe {
            let bytes = vcreate_s8(from.cast::<u32>().read_unaligned().into());
            let bits = vshl_n_s16::<LOW>(vget_low_s16(vmovl_s8(bytes)));
            vcvt_f32_f16(vreinterpret_f16_s16(vand_s16(bits, vdup_n_s16(cut_half_mask(LOW)))))
        }
    }

    #[inline(always)]
    unsafe fn read_bytes(self, signed: bool, from: *const u8) -> V {
        // SAFETY: the caller's promise, and `self` proves that the processor has the instructions.
        unsafe {
            let bytes = vcreate_u8(from.cast::<u32>().read_unaligned().into());
            let wide = if signed {
                vmovl_s8(vreinterpret_s8_u8(bytes))
            } else {
                vreinterpretq_s16_u16(vmovl_u8(bytes))
            };
            vcvtq_f32_s32(vmovl_s16(vget_low_s16(wide)))
        }
    }

    #[inline(always)]
    unsafe fn read_halves(self, half: Half, from: *const u8) -> V {
        // SAFETY: the caller's promise, and `self` proves that the processor has the instructions.
        unsafe {
            let bits = vreinterpret_u16_u8(vld1_u8(from));
            match half {
                Half::F16 => vcvt_f32_f16(vreinterpret_f16_u16(bits)),
                Half::Bf16 => vreinterpretq_f32_u32(vshll_n_u16::<16>(bits)),
            }
        }
    }
}
