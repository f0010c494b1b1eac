use std::arch::x86_64::*;

use super::{MAX_LANES, Simd, cut_half_mask, intrinsics};
use crate::Half;

#[derive(Clone, Copy)]
pub(crate) struct Avx2(());

type V = __m256;

impl Avx2 {
    #[inline]
    #[target_feature(enable = "avx2,fma,f16c")]
    pub(crate) fn new() -> Self {
        Avx2(())
    }

    intrinsics! {
        fn first(count: usize) -> __m256i {
            let lane = _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7);
            _mm256_cmpgt_epi32(_mm256_set1_epi32(count as i32), lane)
        }
        fn power_of_two(n: __m256i) -> V {
            let biased = _mm256_add_epi32(n, _mm256_set1_epi32(127));
            _mm256_castsi256_ps(_mm256_slli_epi32::<23>(biased))
        }
    }
}

#[inline]
#[target_feature(enable = "avx2")]
fn pinned(mut x: V) -> V {
    // SAFETY: it has no instructions.
    unsafe {
        std::arch::asm!("/* {0} */", inout(ymm_reg) x, options(nomem, nostack, preserves_flags))
    };
    x
}

impl Simd for Avx2 {
    type V = V;
    const LANES: usize = 8;

    intrinsics! {
        fn splat(x: f32) -> V { _mm256_set1_ps(x) }
        fn add(a: V, b: V) -> V { _mm256_add_ps(a, b) }
        fn sub(a: V, b: V) -> V { _mm256_sub_ps(a, b) }
        fn mul(a: V, b: V) -> V { _mm256_mul_ps(a, b) }
        fn div(a: V, b: V) -> V { _mm256_div_ps(a, b) }
        fn mul_add(a: V, b: V, c: V) -> V { _mm256_fmadd_ps(a, b, c) }
        fn at_most(x: V, bound: V) -> V { _mm256_min_ps(bound, x) }
        fn at_least(x: V, bound: V) -> V { _mm256_max_ps(bound, x) }
        fn max(a: V, b: V) -> V {
            _mm256_or_ps(_mm256_max_ps(a, b), _mm256_cmp_ps::<_CMP_UNORD_Q>(a, a))
        }
        fn abs(x: V) -> V { _mm256_andnot_ps(_mm256_set1_ps(-0.0), x) }
        fn with_sign(magnitude: V, sign: V) -> V {
            _mm256_or_ps(magnitude, _mm256_and_ps(sign, _mm256_set1_ps(-0.0)))
        }
        fn round(x: V) -> V { _mm256_round_ps::<_MM_FROUND_NO_EXC>(x) }
        fn scale(x: V, n: V) -> V {
            // Two factors, since 2^n alone may not be a float.
            let (s, n) = (Avx2(()), _mm256_cvtps_epi32(n));
            let half = _mm256_srai_epi32::<1>(n);
            s.mul(s.mul(x, s.power_of_two(half)), s.power_of_two(_mm256_sub_epi32(n, half)))
        }
        fn scale_near(x: V, n: V) -> V { _mm256_mul_ps(x, Avx2(()).power_of_two(_mm256_cvtps_epi32(n))) }
        fn pinned(x: V) -> V { pinned(x) }
        fn if_less(a: V, b: V, yes: V, no: V) -> V {
            _mm256_blendv_ps(no, yes, _mm256_cmp_ps::<_CMP_LT_OQ>(a, b))
        }
        fn interleave(a: V, b: V) -> (V, V) {
            let (low, high) = (_mm256_unpacklo_ps(a, b), _mm256_unpackhi_ps(a, b));
            (_mm256_permute2f128_ps::<0x20>(low, high), _mm256_permute2f128_ps::<0x31>(low, high))
        }
        fn sum_lanes(x: V) -> f32 {
            let four = _mm_add_ps(_mm256_castps256_ps128(x), _mm256_extractf128_ps::<1>(x));
            let two = _mm_add_ps(four, _mm_movehl_ps(four, four));
            _mm_cvtss_f32(_mm_add_ss(two, _mm_movehdup_ps(two)))
        }
        fn and(a: V, b: V) -> V { _mm256_and_ps(a, b) }
        fn or(a: V, b: V) -> V { _mm256_or_ps(a, b) }
        fn add_bits(a: V, b: V) -> V {
            _mm256_castsi256_ps(_mm256_add_epi32(_mm256_castps_si256(a), _mm256_castps_si256(b)))
        }
        fn high_half(x: V) -> V { _mm256_castsi256_ps(_mm256_srli_epi32::<16>(_mm256_castps_si256(x))) }
        fn ints_to_floats(x: V) -> V { _mm256_cvtepi32_ps(_mm256_castps_si256(x)) }
        fn round_to_f16(x: V) -> V { _mm256_cvtph_ps(_mm256_cvtps_ph::<_MM_FROUND_TO_NEAREST_INT>(x)) }
        fn rounded_bytes(pair: [V; 2], zero: u8) -> [u8; 2 * MAX_LANES] {
            let words = _mm256_packs_epi32(_mm256_cvtps_epi32(pair[0]), _mm256_cvtps_epi32(pair[1]));
            let fours = _mm256_shuffle_epi8(words, _mm256_set1_epi64x(0x0e0c_0a08_0604_0200));
            let (low, high) = (_mm256_castsi256_si128(fours), _mm256_extracti128_si256::<1>(fours));
            let bytes = _mm_add_epi8(_mm_unpacklo_epi32(low, high), _mm_set1_epi8(zero.cast_signed()));
            bytemuck::cast([bytes, bytes])
        }
        fn low_bytes(x: V) -> [u8; MAX_LANES] {
            let fours = _mm256_shuffle_epi8(_mm256_cvtps_epi32(x), _mm256_set1_epi32(0x0c08_0400));
            let (low, high) = (_mm256_castsi256_si128(fours), _mm256_extracti128_si256::<1>(fours));
            bytemuck::cast(_mm_unpacklo_epi32(low, high))
        }
    }

    #[inline(always)]
    unsafe fn read_cut_halves<const LOW: i32>(self, from: *const u8) -> V {
        // SAFETY: the caller's promise, and `self` proves that the processor has the instructions.
        unsafe {
            let wide = _mm_cvtepi8_epi16(_mm_loadl_epi64(from.cast()));
            let mask = _mm_set1_epi16(cut_half_mask(LOW));
            _mm256_cvtph_ps(_mm_and_si128(_mm_slli_epi16::<LOW>(wide), mask))
        }
    }

    #[inline(always)]
    unsafe fn read_bytes(self, signed: bool, from: *const u8) -> V {
        // SAFETY: the caller's promise, and `self` proves that the processor has the instructions.
        unsafe {
            let bytes = _mm_loadl_epi64(from.cast());
            _mm256_cvtepi32_ps(if signed {
                _mm256_cvtepi8_epi32(bytes)
            } else {
                _mm256_cvtepu8_epi32(bytes)
            })
        }
    }

    #[inline(always)]
    unsafe fn read_halves(self, half: Half, from: *const u8) -> V {
        // SAFETY: the caller's promise, and `self` proves that the processor has the instructions.
        unsafe {
            let bits = _mm_loadu_si128(from.cast());
            match half {
                Half::F16 => _mm256_cvtph_ps(bits),
                Half::Bf16 => {
                    _mm256_castsi256_ps(_mm256_slli_epi32::<16>(_mm256_cvtepu16_epi32(bits)))
                }
            }
        }
    }

    #[inline(always)]
    unsafe fn read_first(self, from: *const f32, count: usize) -> V {
        // SAFETY: masked lanes are not read.
        unsafe { _mm256_maskload_ps(from, self.first(count)) }
    }

    #[inline(always)]
    unsafe fn write_first(self, to: *mut f32, count: usize, x: V) {
        // SAFETY: masked lanes are not written.
        unsafe { _mm256_maskstore_ps(to, self.first(count), x) }
    }
}
