//! The 8-bit micro-kernel: each 32-bit lane sums the products of one word at a time.

use std::sync::atomic::{Ordering, compiler_fence};

use crate::Isa;
use crate::gemm::ROWS;
use crate::simd::prefetch_far;

/// The left side is given as for the tile of floats.
pub(super) struct ByteTile {
    pub starts: *const *const i32,
    pub starts_stride: usize,
    pub runs: usize,
    pub skip: usize,
    pub run: usize,
    pub panel: *const i8,
    /// Those of the panel's columns, for pairs that are widened as they are read.
    pub zeros: *const [i16; 2],
    /// Weights to bring in for later.
    pub ahead: *const i8,
    /// A row of the panel's width for each row. They are added to if it `resumes`.
    pub sums: *mut i32,
    pub resumes: bool,
}

/// What a panel holds.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Form {
    /// Words, as the left side has.
    Wide,
    /// Bytes, which are words already if they come in fours.
    Packed,
}

pub(super) struct ByteKernels {
    pub width: usize,
    /// Whether a word is four bytes, and not two 16-bit values.
    pub takes_quads: bool,
    /// By form, and by the count of rows less one.
    pub by_rows: [[unsafe fn(&ByteTile); ROWS]; 2],
}

/// Declares the kernels whose rows hold `$vectors` of `$vector`, from what they do to one.
macro_rules! kernels {
    ($(#[$features:meta])? $vectors:literal x $vector:ty, takes_quads: $quads:literal, splat: $splat:expr,
        add: $add:expr, dot: |$sum:ident, $a:ident, $b:ident| $dot:expr,
        widen: |$bytes:ident, $zeros:ident| $widen:expr) => {{
        const LANES: usize = size_of::<$vector>() / 4;
        $(#[$features])?
        #[allow(clippy::needless_range_loop)] // Indices unroll into registers.
        unsafe fn kernel<const R: usize, const WIDENS: bool>(tile: &ByteTile) {
            let bytes = if WIDENS { 2 * LANES } else { 4 * LANES };
            let (mut sums, mut panel, mut ahead) = ([[$splat(0); $vectors]; R], tile.panel, tile.ahead);
            // SAFETY: the caller's promise that the tile's operands cover `R` rows.
            unsafe {
                for run in 0..tile.runs {
                    let mut rows = tile.starts.add(run * tile.starts_stride).cast::<[*const i32; R]>().read();
                    for r in 0..R {
                        rows[r] = rows[r].add(tile.skip);
                    }
                    macro_rules! step {
                        ($k:expr) => {
                            let mut weights: [$vector; $vectors] = [$splat(0); $vectors];
                            for v in 0..$vectors {
                                let $bytes = panel.add(v * bytes);
                                weights[v] = if WIDENS {
                                    let $zeros = tile.zeros.cast::<$vector>().add(v).read_unaligned();
                                    $widen
                                } else {
                                    $bytes.cast::<$vector>().read_unaligned()
                                };
                            }
                            for r in 0..R {
                                let $a = $splat(rows[r].add($k).read());
                                for v in 0..$vectors {
                                    let ($sum, $b) = (sums[r][v], weights[v]);
                                    sums[r][v] = $dot;
                                }
                            }
                            panel = panel.add($vectors * bytes);
                            // Loads moved up from the next step would push sums out of their registers.
                            compiler_fence(Ordering::SeqCst);
                        };
                    }
                    let mut k = tile.run % 2;
                    if k == 1 {
                        step!(0);
                    }
                    while k < tile.run {
                        // A lone tile must ask for all that follows, and one of many for a part.
                        for line in 0..if WIDENS || $quads { (2 * $vectors * bytes).div_ceil(64) } else { 1 } {
                            prefetch_far(ahead.wrapping_add(64 * line));
                        }
                        ahead = ahead.wrapping_add(if WIDENS || $quads { 2 * $vectors * bytes } else { 32 });
                        step!(k);
                        step!(k + 1);
                        k += 2;
                    }
                }
                for r in 0..R {
                    for v in 0..$vectors {
                        let place = tile.sums.cast::<$vector>().add(r * $vectors + v);
                        let sum = if tile.resumes { $add(sums[r][v], place.read_unaligned()) } else { sums[r][v] };
                        place.write_unaligned(sum);
                    }
                }
            }
        }
        const fn by_rows<const WIDENS: bool>() -> [unsafe fn(&ByteTile); ROWS] {
            [
                kernel::<1, WIDENS>, kernel::<2, WIDENS>, kernel::<3, WIDENS>,
                kernel::<4, WIDENS>, kernel::<5, WIDENS>, kernel::<6, WIDENS>,
            ]
        }
        const BY_ROWS: [[unsafe fn(&ByteTile); ROWS]; 2] = [by_rows::<false>(), by_rows::<{ !$quads }>()];
        &ByteKernels { width: $vectors * LANES, takes_quads: $quads, by_rows: BY_ROWS }
    }};
}

impl ByteKernels {
    /// How many values a word holds.
    #[inline]
    pub(super) fn per_word(&self) -> usize {
        if self.takes_quads { 4 } else { 2 }
    }

    #[inline]
    pub(super) fn active() -> &'static ByteKernels {
        #[cfg(target_arch = "aarch64")]
        use std::arch::aarch64::*;
        #[cfg(target_arch = "x86_64")]
        use std::arch::x86_64::*;
        match Isa::active() {
            #[cfg(target_arch = "x86_64")]
            Isa::Avx512Vnni => kernels!(
                #[target_feature(enable = "avx512f,avx512vnni")]
                4 x __m512i, takes_quads: true, splat: _mm512_set1_epi32, add: _mm512_add_epi32,
                dot: |sum, a, b| _mm512_dpbusd_epi32(sum, a, b),
                widen: |_bytes, _zeros| unreachable!()
            ),
            #[cfg(target_arch = "x86_64")]
            Isa::Avx512 => kernels!(
                #[target_feature(enable = "avx512f,avx512bw")]
                4 x __m512i, takes_quads: false, splat: _mm512_set1_epi32, add: _mm512_add_epi32,
                dot: |sum, a, b| _mm512_add_epi32(sum, _mm512_madd_epi16(a, b)),
                widen: |bytes, zeros| {
                    _mm512_sub_epi16(_mm512_cvtepi8_epi16(_mm256_loadu_si256(bytes.cast())), zeros)
                }
            ),
            #[cfg(target_arch = "x86_64")]
            Isa::Avx2 => kernels!(
                #[target_feature(enable = "avx2")]
                2 x __m256i, takes_quads: false, splat: _mm256_set1_epi32, add: _mm256_add_epi32,
                dot: |sum, a, b| {
                    // Spelled out, or the compiler reorders the additions and runs out of registers.
                    let mut sum = sum;
                    std::arch::asm!(
                        "vpmaddwd {products}, {a}, {b}",
                        "vpaddd {sum}, {sum}, {products}",
                        sum = inout(ymm_reg) sum, a = in(ymm_reg) a, b = in(ymm_reg) b,
                        products = out(ymm_reg) _,
                        options(pure, nomem, nostack, preserves_flags),
                    );
                    sum
                },
                widen: |bytes, zeros| {
                    _mm256_sub_epi16(_mm256_cvtepi8_epi16(_mm_loadu_si128(bytes.cast())), zeros)
                }
            ),
            #[cfg(target_arch = "aarch64")]
            Isa::Neon => kernels!(
                #[target_feature(enable = "neon")]
                2 x int32x4_t, takes_quads: false, splat: vdupq_n_s32, add: vaddq_s32,
                dot: |sum, a, b| {
                    let (a, b) = (vreinterpretq_s16_s32(a), vreinterpretq_s16_s32(b));
                    let low = vmull_s16(vget_low_s16(a), vget_low_s16(b));
                    vaddq_s32(sum, vpaddq_s32(low, vmull_high_s16(a, b)))
                },
                widen: |bytes, zeros| {
                    let wide = vmovl_s8(vld1_s8(bytes));
                    vreinterpretq_s32_s16(vsubq_s16(wide, vreinterpretq_s16_s32(zeros)))
                }
            ),
            _ => kernels!(
                8 x i32, takes_quads: false, splat: std::convert::identity, add: i32::wrapping_add,
                dot: |sum, a, b| {
                    let [a, b] = [a, b].map(|word| bytemuck::cast::<i32, [i16; 2]>(word).map(i32::from));
                    i32::wrapping_add(sum, a[0] * b[0] + a[1] * b[1])
                },
                widen: |bytes, zeros| {
                    let zero = zeros as i16;
                    bytemuck::cast([i16::from(*bytes) - zero, i16::from(*bytes.add(1)) - zero])
                }
            ),
        }
    }
}
