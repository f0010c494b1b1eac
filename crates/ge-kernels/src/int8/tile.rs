//! The 8-bit micro-kernels: each 32-bit lane sums the products of one word at a time.

use std::sync::atomic::{Ordering, compiler_fence};

use crate::Isa;
use crate::simd::prefetch_far;

/// The left side is given as for the tile of floats.
pub(super) struct ByteTile<'a> {
    pub starts: *const *const i32,
    pub starts_stride: usize,
    pub runs: usize,
    pub skip: usize,
    pub run: usize,
    pub panel: *const i8,
    /// Those of the panel's columns, for pairs that are widened as they are read.
    pub zeros: *const [i16; 2],
    /// Weights to bring in for later, and how many bytes of them for each two words.
    pub ahead: *const i8,
    pub ahead_step: usize,
    /// A row of the panel's width for each row. They are added to if it `resumes`.
    pub sums: *mut i32,
    pub resumes: bool,
    /// For each vector of the panel, further vectors of weights. Each has the offset in `starts`
    /// and the word that it meets.
    pub extras: &'a [&'a [[u32; 2]]],
    pub extra_weights: *const i8,
}

pub(super) type ByteKernel = unsafe fn(&ByteTile);

/// The kernels for one kind of word, by the count of rows less one.
#[derive(Clone, Copy)]
pub(crate) struct ByteKernels {
    /// How many values a word holds: four unsigned bytes, or two 16-bit values.
    pub per_word: usize,
    pub(super) lanes: usize,
    pub width: usize,
    /// Whether two adjacent products are first added in 16 bits, which they must not overflow.
    pub(super) saturates: bool,
    /// On a panel of bytes.
    pub(super) packed: &'static [ByteKernel],
    /// On a panel of pairs that has been widened.
    pub(super) wide: &'static [ByteKernel],
}

/// Declares the kernels whose rows hold `$vectors` of `$vector`, from what they do to one.
macro_rules! kernels {
    ($(#[$features:meta])? rows: $($rows:literal)*, $vectors:literal x $vector:ty, saturates: $saturates:literal,
        splat: $splat:expr, add: $add:expr, dot: |$sum:ident, $a:ident, $b:ident| $dot:expr
        $(, widen: |$bytes:ident, $zeros:ident| $widen:expr)?) => {{
        const LANES: usize = size_of::<$vector>() / 4;
        const PER_WORD: usize = 4 $(- { let _ = stringify!($bytes); 2 })?;
        $(#[$features])?
        #[allow(clippy::needless_range_loop)] // Indices unroll into registers.
        unsafe fn kernel<const R: usize, const BYTES: usize>(tile: &ByteTile) {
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
                                let from = panel.add(v * BYTES * LANES);
                                $(if BYTES == 2 {
                                    let ($bytes, $zeros) = (from, tile.zeros.cast::<$vector>().add(v).read_unaligned());
                                    weights[v] = $widen;
                                    continue;
                                })?
                                weights[v] = from.cast::<$vector>().read_unaligned();
                            }
                            for r in 0..R {
                                let $a = $splat(rows[r].add($k).read());
                                for v in 0..$vectors {
                                    let ($sum, $b) = (sums[r][v], weights[v]);
                                    sums[r][v] = $dot;
                                }
                            }
                            panel = panel.add($vectors * BYTES * LANES);
                            // Loads moved up from the next step would push sums out of their registers.
                            compiler_fence(Ordering::SeqCst);
                        };
                    }
                    let mut k = tile.run % 2;
                    if k == 1 {
                        step!(0);
                    }
                    while k < tile.run {
                        for line in 0..($vectors * PER_WORD * LANES).div_ceil(32) {
                            prefetch_far(ahead.wrapping_add(64 * line));
                        }
                        ahead = ahead.wrapping_add(tile.ahead_step);
                        step!(k);
                        step!(k + 1);
                        k += 2;
                    }
                }
                let mut extra = tile.extra_weights.cast::<$vector>();
                for v in 0..$vectors * usize::from($saturates && !tile.extras.is_empty()) {
                    for &[start, word] in tile.extras[v] {
                        let $b = extra.read_unaligned();
                        for r in 0..R {
                            let row = tile.starts.add(start as usize + r).read();
                            let ($sum, $a) = (sums[r][v], $splat(row.add(word as usize).read()));
                            sums[r][v] = $dot;
                        }
                        extra = extra.add(1);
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
        &ByteKernels {
            per_word: PER_WORD,
            lanes: LANES,
            width: $vectors * LANES,
            saturates: $saturates,
            packed: &[$(kernel::<$rows, PER_WORD>),*],
            wide: &[$(kernel::<$rows, 4>),*],
        }
    }};
}

/// `sum + products(a, b)`, spelled out, or the compiler reorders the additions and runs out of registers.
#[cfg(target_arch = "x86_64")]
macro_rules! add_pairs {
    ($class:ident, $sum:expr, $a:expr, $b:expr) => {{
        let mut sum = $sum;
        std::arch::asm!(
            "vpmaddwd {products}, {a}, {b}",
            "vpaddd {sum}, {sum}, {products}",
            sum = inout($class) sum, a = in($class) $a, b = in($class) $b, products = lateout($class) _,
            options(pure, nomem, nostack, preserves_flags),
        );
        sum
    }};
}

/// `sum` plus the products of each lane's four signed bytes. Its intrinsic is not yet stable.
#[cfg(target_arch = "aarch64")]
macro_rules! add_quads {
    ($sum:expr, $a:expr, $b:expr) => {{
        let mut sum = $sum;
        std::arch::asm!(
            "sdot {sum:v}.4s, {a:v}.16b, {b:v}.16b",
            sum = inout(vreg) sum, a = in(vreg) $a, b = in(vreg) $b,
            options(pure, nomem, nostack, preserves_flags),
        );
        sum
    }};
}

impl ByteKernels {
    /// Whether one instruction sums four products of bytes.
    pub(crate) fn has_dot_product() -> bool {
        Self::quads().is_some_and(|quads| !quads.saturates)
    }

    pub(super) fn quads() -> Option<&'static ByteKernels> {
        #[cfg(target_arch = "aarch64")]
        use std::arch::aarch64::*;
        #[cfg(target_arch = "x86_64")]
        use std::arch::x86_64::*;
        match Isa::active() {
            #[cfg(target_arch = "x86_64")]
            Isa::Avx512Vnni => Some(kernels!(
                #[target_feature(enable = "avx512f,avx512vnni")]
                rows: 1 2 3 4 5 6, 4 x __m512i, saturates: false,
                splat: _mm512_set1_epi32, add: _mm512_add_epi32,
                dot: |sum, a, b| _mm512_dpbusd_epi32(sum, a, b)
            )),
            #[cfg(target_arch = "x86_64")]
            Isa::Avx512 => Some(kernels!(
                #[target_feature(enable = "avx512f,avx512bw")]
                rows: 1 2 3 4 5 6, 4 x __m512i, saturates: true,
                splat: _mm512_set1_epi32, add: _mm512_add_epi32,
                dot: |sum, a, b| add_pairs!(zmm_reg, sum, _mm512_maddubs_epi16(a, b), _mm512_set1_epi16(1))
            )),
            #[cfg(target_arch = "x86_64")]
            Isa::Avx2 => Some(kernels!(
                #[target_feature(enable = "avx2")]
                rows: 1 2 3 4 5, 2 x __m256i, saturates: true,
                splat: _mm256_set1_epi32, add: _mm256_add_epi32,
                dot: |sum, a, b| add_pairs!(ymm_reg, sum, _mm256_maddubs_epi16(a, b), _mm256_set1_epi16(1))
            )),
            #[cfg(target_arch = "aarch64")]
            Isa::Neon if std::arch::is_aarch64_feature_detected!("dotprod") => Some(kernels!(
                #[target_feature(enable = "neon,dotprod")]
                rows: 1 2 3 4, 4 x int32x4_t, saturates: false, splat: vdupq_n_s32, add: vaddq_s32,
                dot: |sum, a, b| {
                    // Both sides must be signed, and a b = (a - 128) b - (-128) b. Rows share the last.
                    let lowest = vreinterpretq_s32_s8(vdupq_n_s8(i8::MIN));
                    let offset = add_quads!(vdupq_n_s32(0), lowest, b);
                    add_quads!(vsubq_s32(sum, offset), veorq_s32(a, lowest), b)
                }
            )),
            _ => None,
        }
    }

    pub(crate) fn pairs() -> &'static ByteKernels {
        #[cfg(target_arch = "aarch64")]
        use std::arch::aarch64::*;
        #[cfg(target_arch = "x86_64")]
        use std::arch::x86_64::*;
        match Isa::active() {
            #[cfg(target_arch = "x86_64")]
            Isa::Avx512 | Isa::Avx512Vnni => kernels!(
                #[target_feature(enable = "avx512f,avx512bw")]
                rows: 1 2 3 4 5 6, 4 x __m512i, saturates: false,
                splat: _mm512_set1_epi32, add: _mm512_add_epi32,
                dot: |sum, a, b| add_pairs!(zmm_reg, sum, a, b),
                widen: |bytes, zeros| {
                    _mm512_sub_epi16(_mm512_cvtepi8_epi16(_mm256_loadu_si256(bytes.cast())), zeros)
                }
            ),
            #[cfg(target_arch = "x86_64")]
            Isa::Avx2 => kernels!(
                #[target_feature(enable = "avx2")]
                rows: 1 2 3 4 5 6, 2 x __m256i, saturates: false,
                splat: _mm256_set1_epi32, add: _mm256_add_epi32,
                dot: |sum, a, b| add_pairs!(ymm_reg, sum, a, b),
                widen: |bytes, zeros| {
                    _mm256_sub_epi16(_mm256_cvtepi8_epi16(_mm_loadu_si128(bytes.cast())), zeros)
                }
            ),
            #[cfg(target_arch = "aarch64")]
            Isa::Neon => kernels!(
                #[target_feature(enable = "neon")]
                rows: 1 2 3 4 5 6, 2 x int32x4_t, saturates: false, splat: vdupq_n_s32, add: vaddq_s32,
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
                rows: 1 2 3 4, 8 x i32, saturates: false, splat: std::convert::identity, add: i32::wrapping_add,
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
