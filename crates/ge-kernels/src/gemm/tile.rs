//! The micro-kernel: up to six rows times one panel of columns, summed in registers.
//!
//! The left side is never packed. Each row is a few runs of values, given by their addresses, which
//! covers a strided matrix and a convolution's windows alike.

use crate::Isa;
use crate::epilogue::Target;
use crate::math::clamp;
use crate::simd::{self, Simd, prefetch, prefetch_far};

pub(crate) const ROWS: usize = 6;
/// The widest panel of any instruction set.
pub(crate) const MAX_WIDTH: usize = 64;
/// How many steps along the depth the loop takes at a time.
pub(super) const UNROLL: usize = 4;

pub(super) struct Tile {
    /// The first run of each row. Those of the next run are listed `starts_stride` further on.
    pub starts: *const *const f32,
    pub starts_stride: usize,
    pub runs: usize,
    /// Of each run, `run` values are read after the first `skip`.
    pub skip: usize,
    pub run: usize,
    pub panel: *const f32,
    pub panel_stride: usize,
    /// Weights to bring in for later, and the bytes between one request and the next.
    pub ahead: *const u8,
    pub ahead_step: usize,
    pub target: Target,
}

pub(super) type Kernel = unsafe fn(&Tile);

/// The micro-kernels of one instruction set.
pub(crate) struct Kernels {
    pub lanes: usize,
    /// The columns of a whole panel.
    pub width: usize,
    /// By the count of vectors, then of rows, each less one.
    by_size: &'static [[Kernel; ROWS]],
}

macro_rules! kernels {
    ($(#[$features:meta])? $type:ty = $simd:expr, $($vectors:literal)*) => {{
        $(#[$features])?
        unsafe fn kernel<const R: usize, const V: usize>(tile: &Tile) {
            // SAFETY: the caller's promise.
            unsafe { multiply::<$type, R, V>($simd, tile) }
        }
        const BY_SIZE: &[[Kernel; ROWS]] = &[$([
            kernel::<1, $vectors>, kernel::<2, $vectors>, kernel::<3, $vectors>,
            kernel::<4, $vectors>, kernel::<5, $vectors>, kernel::<6, $vectors>,
        ]),*];
        const LANES: usize = <$type>::LANES;
        &const { Kernels { lanes: LANES, width: LANES * BY_SIZE.len(), by_size: BY_SIZE } }
    }};
}

impl Kernels {
    /// Panels are four vectors wide where there are 32 registers, and two where there are 16.
    #[inline]
    pub(crate) fn active() -> &'static Kernels {
        match Isa::active() {
            #[cfg(target_arch = "x86_64")]
            Isa::Avx512 | Isa::Avx512Vnni => kernels!(
                #[target_feature(enable = "avx2,fma,avx512f,avx512bw,avx512dq,avx512vl")]
                simd::Avx512 = simd::Avx512::new(), 1 2 3 4
            ),
            #[cfg(target_arch = "x86_64")]
            Isa::Avx2 => kernels!(
                #[target_feature(enable = "avx2,fma")]
                simd::Avx2 = simd::Avx2::new(), 1 2
            ),
            #[cfg(target_arch = "aarch64")]
            Isa::Neon => kernels!(simd::Neon = simd::Neon, 1 2 3 4),
            _ => kernels!(simd::Portable = simd::Portable, 1 2),
        }
    }

    /// The kernels for `cols` columns, rounded up to whole vectors.
    #[inline]
    pub(super) fn for_cols(&self, cols: usize) -> &[Kernel; ROWS] {
        &self.by_size[(cols - 1) >> self.lanes.trailing_zeros()]
    }

    /// `cols` rounded up to whole vectors.
    #[inline]
    pub(crate) fn padded(&self, cols: usize) -> usize {
        (cols + self.lanes - 1) & !(self.lanes - 1)
    }
}

/// # Safety
/// The tile's operands cover `R` rows and `V` whole vectors.
#[inline(always)]
#[allow(clippy::needless_range_loop)] // Indices unroll into registers.
unsafe fn multiply<S: Simd, const R: usize, const V: usize>(s: S, tile: &Tile) {
    let target = &tile.target;
    let lines = (V * S::LANES).div_ceil(16);
    for r in 0..R {
        for line in 0..lines {
            prefetch(target.out.wrapping_add(r * target.stride + 16 * line));
        }
    }
    if !target.residual.is_null() {
        for r in 0..R {
            for line in 0..lines {
                prefetch(target.residual.wrapping_add(r * target.stride + 16 * line));
            }
        }
    }
    // SAFETY: the caller's promise.
    unsafe {
        let mut sums = [[s.zero(); V]; R];
        let (mut panel, mut ahead) = (tile.panel, tile.ahead);
        let (stride, ahead_step) = (tile.panel_stride, tile.ahead_step);
        for run in 0..tile.runs {
            let mut rows =
                tile.starts.add(run * tile.starts_stride).cast::<[*const f32; R]>().read();
            for r in 0..R {
                rows[r] = rows[r].wrapping_add(tile.skip);
            }
            macro_rules! step {
                ($k:expr) => {
                    let mut b = [s.zero(); V];
                    for v in 0..V {
                        b[v] = s.read(panel.add(v * S::LANES));
                        // A whole cache line at each load outruns the hardware's prefetcher.
                        if S::LANES == 16 {
                            prefetch(panel.wrapping_add((8 * V + v) * S::LANES));
                        }
                    }
                    for r in 0..R {
                        let a = s.splat(*rows[r].add($k));
                        for v in 0..V {
                            sums[r][v] = s.mul_add(a, b[v], sums[r][v]);
                        }
                    }
                    panel = panel.wrapping_add(stride);
                };
            }
            macro_rules! request {
                () => {
                    prefetch_far(ahead);
                    ahead = ahead.wrapping_add(ahead_step);
                };
            }
            let (mut k, whole) = (0, tile.run / UNROLL * UNROLL);
            while k < whole {
                request!();
                step!(k);
                if S::LANES == 16 {
                    request!();
                }
                step!(k + 1);
                request!();
                step!(k + 2);
                if S::LANES == 16 {
                    request!();
                }
                step!(k + 3);
                k += UNROLL;
            }
            while k < tile.run {
                step!(k);
                k += 1;
            }
        }

        let scale = s.splat(target.scale);
        for v in 0..V {
            let bias = if target.bias.is_null() {
                s.zero()
            } else {
                s.read(target.bias.add(v * S::LANES))
            };
            for r in 0..R {
                sums[r][v] = s.mul_add(sums[r][v], scale, bias);
            }
        }
        let (out, residual, stride) = (target.out, target.residual, target.stride);
        if !residual.is_null() {
            for r in 0..R {
                for v in 0..V {
                    sums[r][v] = s.add(sums[r][v], s.read(residual.add(r * stride + v * S::LANES)));
                }
            }
        }
        if let Some((low, high)) = target.activation.bounds() {
            for r in 0..R {
                for v in 0..V {
                    sums[r][v] = clamp(s, sums[r][v], low, high);
                }
            }
        }
        for r in 0..R {
            for v in 0..V {
                s.write(out.add(r * stride + v * S::LANES), sums[r][v]);
            }
        }
    }
}
