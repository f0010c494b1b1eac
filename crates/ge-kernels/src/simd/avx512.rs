use std::arch::x86_64::*;

use super::{MAX_LANES, Simd, cut_half_mask, intrinsics};
use crate::Half;

#[derive(Clone, Copy)]
pub(crate) struct Avx512(());

impl Avx512 {
    #[inline]
    #[target_feature(enable = "avx2,fma,avx512f,avx512bw,avx512dq,avx512vl")]
    pub(crate) fn new() -> Self {
        Avx512(())
    }
}

type V = __m512;

#[inline(always)]
fn first(count: usize) -> __mmask16 {
    ((1u32 << count) - 1) as __mmask16
}

impl Simd for Avx512 {
    type V = V;
    const LANES: usize = 16;

    intrinsics! {
        fn splat(x: f32) -> V { _mm512_set1_ps(x) }
        fn add(a: V, b: V) -> V { _mm512_add_ps(a, b) }
        fn sub(a: V, b: V) -> V { _mm512_sub_ps(a, b) }
        fn mul(a: V, b: V) -> V { _mm512_mul_ps(a, b) }
        fn div(a: V, b: V) -> V { _mm512_div_ps(a, b) }
        fn mul_add(a: V, b: V, c: V) -> V { _mm512_fmadd_ps(a, b, c) }
        fn at_most(x: V, bound: V) -> V { _mm512_min_ps(bound, x) }
        fn at_least(x: V, bound: V) -> V { _mm512_max_ps(bound, x) }
        fn max(a: V, b: V) -> V {
            _mm512_mask_max_ps(a, _mm512_cmp_ps_mask::<_CMP_ORD_Q>(a, a), a, b)
        }
        fn abs(x: V) -> V { _mm512_abs_ps(x) }
        fn with_sign(magnitude: V, sign: V) -> V {
            _mm512_or_ps(magnitude, _mm512_and_ps(sign, _mm512_set1_ps(-0.0)))
        }
        fn round(x: V) -> V { _mm512_roundscale_ps::<_MM_FROUND_NO_EXC>(x) }
        fn scale(x: V, n: V) -> V { _mm512_scalef_ps(x, n) }
        fn if_less(a: V, b: V, yes: V, no: V) -> V {
            _mm512_mask_blend_ps(_mm512_cmp_ps_mask::<_CMP_LT_OQ>(a, b), no, yes)
        }
        fn interleave(a: V, b: V) -> (V, V) {
            let low = _mm512_setr_epi32(0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
            let high = _mm512_add_epi32(low, _mm512_set1_epi32(8));
            (_mm512_permutex2var_ps(a, low, b), _mm512_permutex2var_ps(a, high, b))
        }
        fn sum_lanes(x: V) -> f32 { _mm512_reduce_add_ps(x) }
        fn and(a: V, b: V) -> V { _mm512_and_ps(a, b) }
        fn or(a: V, b: V) -> V { _mm512_or_ps(a, b) }
        fn add_bits(a: V, b: V) -> V {
            _mm512_castsi512_ps(_mm512_add_epi32(_mm512_castps_si512(a), _mm512_castps_si512(b)))
        }
        fn high_half(x: V) -> V { _mm512_castsi512_ps(_mm512_srli_epi32::<16>(_mm512_castps_si512(x))) }
        fn ints_to_floats(x: V) -> V { _mm512_cvtepi32_ps(_mm512_castps_si512(x)) }
        fn round_to_f16(x: V) -> V { _mm512_cvtph_ps(_mm512_cvtps_ph::<_MM_FROUND_TO_NEAREST_INT>(x)) }
        fn low_bytes(x: V) -> [u8; MAX_LANES] { bytemuck::cast(_mm512_cvtepi32_epi8(_mm512_cvtps_epi32(x))) }
    }

    #[inline(always)]
    unsafe fn read_cut_halves<const LOW: i32>(self, from: *const u8) -> V {
        // SAFETY: the caller's promise, and `self` proves that the processor has the instructions.
        unsafe {
            let wide = _mm256_cvtepi8_epi16(_mm_loadu_si128(from.cast()));
            let mask = _mm256_set1_epi16(cut_half_mask(LOW));
            _mm512_cvtph_ps(_mm256_and_si256(_mm256_slli_epi16::<LOW>(wide), mask))
        }
    }

    #[inline(always)]
    unsafe fn read_bytes(self, signed: bool, from: *const u8) -> V {
        // SAFETY: the caller's promise, and `self` proves that the processor has the instructions.
        unsafe {
            let bytes = _mm_loadu_si128(from.cast());
            _mm512_cvtepi32_ps(if signed {
                _mm512_cvtepi8_epi32(bytes)
            } else {
                _mm512_cvtepu8_epi32(bytes)
            })
        }
    }

    #[inline(always)]
    unsafe fn read_halves(self, half: Half, from: *const u8) -> V {
        // SAFETY: the caller's promise, and `self` proves that the processor has the instructions.
        unsafe {
            let bits = _mm256_loadu_si256(from.cast());
            match half {
                Half::F16 => _mm512_cvtph_ps(bits),
                Half::Bf16 => {
                    _mm512_castsi512_ps(_mm512_slli_epi32::<16>(_mm512_cvtepu16_epi32(bits)))
                }
            }
        }
    }

    #[inline(always)]
    unsafe fn read_first(self, from: *const f32, count: usize) -> V {
        // SAFETY: masked lanes are not read.
        unsafe { _mm512_maskz_loadu_ps(first(count), from) }
    }

    #[inline(always)]
    unsafe fn write_first(self, to: *mut f32, count: usize, x: V) {
        // SAFETY: masked lanes are not written.
        unsafe { _mm512_mask_storeu_ps(to, first(count), x) }
    }
}
