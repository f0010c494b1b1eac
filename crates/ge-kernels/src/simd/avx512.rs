use std::arch::x86_64::*;

use super::{Simd, intrinsics};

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
