//! The micro-kernel: up to six rows times one panel of columns, summed in registers.
//!
//! The left side is never packed. Each row is a few runs of values, given by their addresses, which
//! covers a strided matrix and a convolution's windows alike.

use std::sync::atomic::{Ordering, compiler_fence};

use crate::Isa;
use crate::epilogue::Target;
use crate::simd::{self, Simd, prefetch, prefetch_far};

pub(crate) const ROWS: usize = 6;
/// The widest panel of any instruction set.
pub(crate) const MAX_WIDTH: usize = 64;
/// How many steps along the depth the loop takes in a turn.
pub(super) const UNROLL: usize = 4;
const LINE: usize = 64;
/// A panel of this many values stays in the first-level cache from one tile to the next.
const CACHED_VALUES: usize = 5 << 10;

/// The most bytes that a turn asks ahead for.
pub(super) const fn most_ahead(lanes: usize) -> usize {
    if lanes == 16 { 4 * LINE } else { 2 * LINE }
}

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
    /// Weights to bring in for later, and how many bytes of them in each turn.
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
    /// By the count of vectors less one, by form, and by the count of rows less one.
    by_size: &'static [[[Kernel; ROWS]; 3]],
}

// The forms of the loop. Another thread on the same core leaves few slots to issue instructions
// in, so each form drops what its tiles can do without.
const GENERAL: usize = 0;
/// On a packed panel, asking ahead for at most a line in each turn.
const PACKED: usize = 1;
/// The same, on a panel that is in the first-level cache.
const CACHED: usize = 2;

macro_rules! kernels {
    ($(#[$features:meta])? $type:ty = $simd:expr, $($vectors:literal)*) => {{
        $(#[$features])?
        unsafe fn kernel<const R: usize, const V: usize, const FORM: usize>(tile: &Tile) {
            // SAFETY: the caller's promise.
            unsafe { multiply::<$type, R, V, FORM>($simd, tile) }
        }
        /// Short tiles are rare, and keep to the general form.
        const fn by_rows<const V: usize, const FORM: usize>() -> [Kernel; ROWS] {
            [
                kernel::<1, V, GENERAL>, kernel::<2, V, GENERAL>, kernel::<3, V, GENERAL>,
                kernel::<4, V, GENERAL>, kernel::<5, V, FORM>, kernel::<6, V, FORM>,
            ]
        }
        const BY_SIZE: &[[[Kernel; ROWS]; 3]] = &[$([
            by_rows::<$vectors, GENERAL>(),
            by_rows::<$vectors, PACKED>(),
            by_rows::<$vectors, { if LANES == 16 { CACHED } else { PACKED } }>(),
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

    /// The kernels for such a tile of `cols` columns, rounded up to whole vectors.
    #[inline]
    pub(super) fn suited_to(&self, tile: &Tile, cols: usize) -> &[Kernel; ROWS] {
        let form = match tile.panel_stride == self.padded(cols) && tile.ahead_step <= LINE {
            true if tile.runs * tile.run * tile.panel_stride <= CACHED_VALUES => CACHED,
            true => PACKED,
            false => GENERAL,
        };
        &self.by_size[(cols - 1) >> self.lanes.trailing_zeros()][form]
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
unsafe fn multiply<S: Simd, const R: usize, const V: usize, const FORM: usize>(s: S, tile: &Tile) {
    let target = &tile.target;
    let lines = (V * S::LANES).div_ceil(16);
    for r in 0..R {
        for line in 0..lines {
            prefetch(target.out.wrapping_add(r * target.stride + 16 * line));
        }
    }
    if !target.residual.is_null() && target.residual != target.out {
        for r in 0..R {
            for line in 0..lines {
                prefetch(target.residual.wrapping_add(r * target.stride + 16 * line));
            }
        }
    }
    // SAFETY: the caller's promise.
    unsafe {
        let mut sums = sum::<S, R, V, FORM>(s, tile);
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
                    sums[r][v] = s.at_least(sums[r][v], s.splat(low));
                }
            }
            if high < f32::INFINITY {
                for r in 0..R {
                    for v in 0..V {
                        sums[r][v] = s.at_most(sums[r][v], s.splat(high));
                    }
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

/// # Safety
/// As for [`multiply`].
#[inline(always)]
#[allow(clippy::needless_range_loop)] // Indices unroll into registers.
unsafe fn sum<S: Simd, const R: usize, const V: usize, const FORM: usize>(
    s: S,
    tile: &Tile,
) -> [[S::V; V]; R] {
    let mut sums = [[s.zero(); V]; R];
    let (mut panel, mut ahead) = (tile.panel, tile.ahead);
    let stride = if FORM == GENERAL { tile.panel_stride } else { V * S::LANES };
    let requests = if FORM == GENERAL { most_ahead(S::LANES) / LINE } else { 1 };
    let ahead_step = tile.ahead_step;
    // SAFETY: the caller's promise.
    unsafe {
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
                        if S::LANES == 16 && FORM != CACHED {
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
                    // Loads moved up from the next step would push sums out of their registers.
                    compiler_fence(Ordering::SeqCst);
                };
            }
            macro_rules! turn {
                ($k:ident + $($i:literal)*) => {$(
                    if $i % (UNROLL / requests) == 0 {
                        prefetch_far(ahead.wrapping_add($i / (UNROLL / requests) * LINE));
                    }
                    step!($k + $i);
                )*};
            }
            let (mut k, whole) = (0, tile.run / UNROLL * UNROLL);
            while k < whole {
                turn!(k + 0 1 2 3);
                ahead = ahead.wrapping_add(ahead_step);
                k += UNROLL;
            }
            while k < tile.run {
                step!(k);
                k += 1;
            }
        }
    }
    sums
}
