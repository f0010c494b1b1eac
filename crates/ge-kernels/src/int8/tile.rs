//! The 8-bit micro-kernel: each 32-bit lane sums four products of bytes at a time.

use crate::Isa;
use crate::simd::prefetch_far;

pub(super) const MAX_ROWS: usize = 6;
pub(super) const MAX_WIDTH: usize = 64;

pub(super) struct ByteTile<'a> {
    pub left: *const u8,
    pub left_stride: usize,
    /// A row of the panel's width for each of the `quads` groups of four values along the depth.
    pub panel: *const i32,
    pub quads: usize,
    /// Further rows of weights, and the group that each belongs to.
    pub extra_panel: *const i32,
    pub extra_quads: &'a [u32],
    /// Weights to bring in for later, a cache line for each group.
    pub ahead: *const i32,
}

pub(super) type Sums = [[i32; MAX_WIDTH]; MAX_ROWS];
type ByteKernel = unsafe fn(&ByteTile, &mut Sums);

pub(super) struct ByteKernels {
    pub width: usize,
    /// Whether two adjacent products are first added in 16 bits, which they must not overflow.
    pub saturates: bool,
    /// By the count of rows, less one.
    pub by_rows: &'static [ByteKernel],
}

/// Declares the kernels whose rows hold `$vectors` of `$vector`, from what they do to one.
macro_rules! kernels {
    ($(#[$features:meta])? rows: $($rows:literal)*, $vectors:literal x $vector:ty, saturates: $saturates:literal,
        splat: $splat:expr, dot: |$sum:ident, $a:ident, $b:ident| $dot:expr) => {{
        $(#[$features])?
        #[allow(clippy::needless_range_loop)] // Indices unroll into registers.
        unsafe fn kernel<const R: usize>(tile: &ByteTile, out: &mut Sums) {
            type Row = [$vector; $vectors];
            let mut sums: [Row; R] = [[$splat(0); $vectors]; R];
            // SAFETY: the caller's promise that the tile's operands cover `R` rows.
            unsafe {
                let left: [*const i32; R] = std::array::from_fn(|r| tile.left.add(r * tile.left_stride).cast());
                macro_rules! step {
                    ($quad:expr, $weights:expr) => {
                        let weights: Row = $weights.read();
                        for r in 0..R {
                            let $a = $splat(left[r].add($quad).read_unaligned());
                            for v in 0..$vectors {
                                let ($sum, $b) = (sums[r][v], weights[v]);
                                sums[r][v] = $dot;
                            }
                        }
                    };
                }
                for quad in 0..tile.quads {
                    prefetch_far(tile.ahead.wrapping_add(16 * quad));
                    step!(quad, tile.panel.cast::<Row>().add(quad));
                }
                for (index, &quad) in tile.extra_quads.iter().enumerate() {
                    step!(quad as usize, tile.extra_panel.cast::<Row>().add(index));
                }
                for r in 0..R {
                    out[r].as_mut_ptr().cast::<Row>().write_unaligned(sums[r]);
                }
            }
        }
        let width = $vectors * size_of::<$vector>() / 4;
        ByteKernels { width, saturates: $saturates, by_rows: &[$(kernel::<$rows>),*] }
    }};
}

impl ByteKernels {
    pub(super) fn active() -> ByteKernels {
        #[cfg(target_arch = "aarch64")]
        use std::arch::aarch64::*;
        #[cfg(target_arch = "x86_64")]
        use std::arch::x86_64::*;
        match Isa::active() {
            #[cfg(target_arch = "x86_64")]
            Isa::Avx512Vnni => kernels!(
                #[target_feature(enable = "avx512f,avx512vnni")]
                rows: 1 2 3 4 5 6, 4 x __m512i, saturates: false,
                splat: _mm512_set1_epi32,
                dot: |sum, a, b| _mm512_dpbusd_epi32(sum, a, b)
            ),
            #[cfg(target_arch = "x86_64")]
            Isa::Avx512 => kernels!(
                #[target_feature(enable = "avx512f,avx512bw")]
                rows: 1 2 3 4 5 6, 4 x __m512i, saturates: true,
                splat: _mm512_set1_epi32,
                dot: |sum, a, b| {
                    let pairs = _mm512_maddubs_epi16(a, b);
                    _mm512_add_epi32(sum, _mm512_madd_epi16(pairs, _mm512_set1_epi16(1)))
                }
            ),
            #[cfg(target_arch = "x86_64")]
            Isa::Avx2 => kernels!(
                #[target_feature(enable = "avx2")]
                rows: 1 2 3 4, 2 x __m256i, saturates: true,
                splat: _mm256_set1_epi32,
                dot: |sum, a, b| {
                    let pairs = _mm256_maddubs_epi16(a, b);
                    _mm256_add_epi32(sum, _mm256_madd_epi16(pairs, _mm256_set1_epi16(1)))
                }
            ),
            #[cfg(target_arch = "aarch64")]
            Isa::Neon => kernels!(
                #[target_feature(enable = "neon")]
                rows: 1 2 3 4, 4 x int32x4_t, saturates: true,
                splat: vdupq_n_s32,
                dot: |sum, a, b| {
                    let a = vreinterpretq_s16_u16(vmovl_u8(vget_low_u8(vreinterpretq_u8_s32(a))));
                    let b = vreinterpretq_s8_s32(b);
                    let (low, high) = (vmovl_s8(vget_low_s8(b)), vmovl_high_s8(b));
                    vpadalq_s16(sum, vpaddq_s16(vmulq_s16(a, low), vmulq_s16(a, high)))
                }
            ),
            _ => kernels!(
                rows: 1 2, 4 x i32, saturates: false,
                splat: std::convert::identity,
                dot: |sum, a, b| {
                    let pairs = a.to_ne_bytes().into_iter().zip(b.to_ne_bytes());
                    sum.wrapping_add(pairs.map(|(a, b)| i32::from(a) * i32::from(b as i8)).sum())
                }
            ),
        }
    }
}
