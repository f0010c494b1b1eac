//! The micro-kernel: up to six rows times one panel of columns, summed in registers.
//!
//! The left side is never packed. Each row is a few runs of values, given by their addresses, which
//! covers a strided matrix and a convolution's windows alike.

use std::sync::atomic::{Ordering, compiler_fence};

use super::Matrix;
use crate::Isa;
use crate::epilogue::Target;
use crate::simd::{self, Simd, prefetch, prefetch_far};

pub(crate) const ROWS: usize = 6;
/// The widest panel of any instruction set.
pub(crate) const MAX_WIDTH: usize = 64;
/// How many steps along the depth the loop takes in a turn.
const UNROLL: usize = 4;
const LINE: usize = 64;
/// A panel of this many values stays in the first-level cache from one tile to the next.
const CACHED_VALUES: usize = 5 << 10;

/// The most bytes that a turn asks ahead for.
const fn most_ahead(lanes: usize) -> usize {
    if lanes == 16 { 4 * LINE } else { 2 * LINE }
}

/// The weights that the tiles of one sweep ask for between them. Steps count bytes.
#[derive(Clone, Copy)]
pub(super) struct Ahead {
    pub start: *const f32,
    pub per_turn: usize,
    pub per_tile: usize,
    /// How many tiles take part.
    pub tiles: usize,
    /// Whether a turn asks for several adjoining lines.
    pub is_dense: bool,
}

impl Ahead {
    pub(super) const NOTHING: Ahead = Ahead {
        start: std::ptr::null(),
        per_turn: 0,
        per_tile: 0,
        tiles: usize::MAX,
        is_dense: false,
    };

    /// A panel of that depth, if there is one, during a sweep down `rows`.
    #[inline]
    pub(super) fn of_panel(start: *const f32, rows: usize, depth: usize) -> Ahead {
        if start.is_null() {
            return Ahead::NOTHING;
        }
        let Kernels { lanes, width, .. } = *Kernels::active();
        let per_turn = (size_of::<f32>() * width * UNROLL)
            .div_ceil(rows.div_ceil(ROWS))
            .min(most_ahead(lanes));
        Ahead {
            start,
            per_turn,
            per_tile: per_turn * (depth / UNROLL),
            is_dense: per_turn > LINE,
            ..Ahead::NOTHING
        }
    }

    /// The part of a matrix from which a panel of that depth will be packed.
    #[inline]
    pub(super) fn of_matrix(start: *const f32, matrix: Matrix, depth: usize) -> Ahead {
        let (size, width) = (size_of::<f32>(), Kernels::active().width);
        let (start, per_turn, per_tile, tiles) = match (matrix.row_stride, matrix.col_stride) {
            // The first line of each row, which the rows may straddle, came with the last panel.
            (stride, 1) if width <= 16 => {
                (start.wrapping_add(15), size * stride, size * stride * (depth / UNROLL), UNROLL)
            }
            (1, stride) => (start, size * UNROLL, size * stride, width),
            _ => return Ahead::NOTHING,
        };
        Ahead { start, per_turn, per_tile, tiles, is_dense: false }
    }
}

pub(super) struct Tile<'a> {
    /// The first run of each row. Those of the next run are listed `starts_stride` further on.
    pub starts: *const *const f32,
    pub starts_stride: usize,
    pub runs: usize,
    /// Of each run, `run` values are read after the first `skip`.
    pub skip: usize,
    pub run: usize,
    /// A run that starts here in every row is left out.
    pub padding: *const f32,
    pub panel: *const f32,
    pub panel_stride: usize,
    /// How far the next panel is, for a kernel that spans several.
    pub panel_gap: usize,
    /// Weights to bring in for later, and how many bytes of them in each turn.
    pub ahead: *const u8,
    pub ahead_step: usize,
    /// The tile's vectors, one after another. They are added if it `resumes`, and take the sums
    /// unless it `finishes`.
    pub carry: *mut f32,
    pub resumes: bool,
    pub finishes: bool,
    /// Each row's offset in the target.
    pub places: *const usize,
    pub target: Target<'a>,
}

pub(super) type MicroKernel = unsafe fn(&Tile);

/// The micro-kernels of one instruction set.
pub(crate) struct Kernels {
    pub lanes: usize,
    /// The columns of a whole panel.
    pub width: usize,
    /// By the count of vectors less one, by form, and by the count of rows less one.
    by_size: &'static [[[MicroKernel; ROWS]; FORMS]],
    /// For one row and for two, which have too few sums in one panel to hide their latency: eight
    /// vectors in all, packed and in place.
    wide: [[MicroKernel; 2]; 2],
}

// The forms of the loop. Another thread on the same core leaves few slots to issue instructions
// in, so each form drops what its tiles can do without.
const GENERAL: usize = 0;
/// On a packed panel, asking ahead for at most a line in each turn.
const PACKED: usize = 1;
/// The same, on a panel that is in the first-level cache.
const CACHED: usize = 2;
/// On part of a matrix that is not packed. Each of its rows asks for what lies as far from it as
/// `ahead` does from the first.
const IN_PLACE: usize = 3;
const FORMS: usize = 4;

macro_rules! kernels {
    ($(#[$features:meta])? $type:ty = $simd:expr, $($vectors:literal)*) => {{
        $(#[$features])?
        unsafe fn kernel<const R: usize, const V: usize, const FORM: usize>(tile: &Tile) {
            // SAFETY: the caller's promise.
            unsafe { multiply::<$type, R, V, VECTORS, FORM>($simd, tile) }
        }
        /// Short tiles are rare, and have fewer forms.
        const fn by_rows<const V: usize, const SHORT: usize, const FORM: usize>() -> [MicroKernel; ROWS] {
            [
                kernel::<1, V, SHORT>, kernel::<2, V, SHORT>, kernel::<3, V, SHORT>,
                kernel::<4, V, SHORT>, kernel::<5, V, FORM>, kernel::<6, V, FORM>,
            ]
        }
        const BY_SIZE: &[[[MicroKernel; ROWS]; FORMS]] = &[$({
            const UNPACKED: usize = if $vectors == VECTORS { IN_PLACE } else { GENERAL };
            [
                by_rows::<$vectors, GENERAL, GENERAL>(),
                by_rows::<$vectors, GENERAL, PACKED>(),
                by_rows::<$vectors, GENERAL, { if LANES == 16 { CACHED } else { PACKED } }>(),
                by_rows::<$vectors, UNPACKED, UNPACKED>(),
            ]
        }),*];
        const WIDE: [[MicroKernel; 2]; 2] = [
            [kernel::<1, 8, PACKED>, kernel::<1, 8, IN_PLACE>],
            [kernel::<2, 4, PACKED>, kernel::<2, 4, IN_PLACE>],
        ];
        const LANES: usize = <$type>::LANES;
        const VECTORS: usize = [$($vectors),*].len();
        &Kernels { lanes: LANES, width: LANES * VECTORS, by_size: BY_SIZE, wide: WIDE }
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
                #[target_feature(enable = "avx2,fma,f16c")]
                simd::Avx2 = simd::Avx2::new(), 1 2
            ),
            #[cfg(target_arch = "aarch64")]
            Isa::Neon => kernels!(simd::Neon = simd::Neon, 1 2 3 4),
            _ => kernels!(simd::Portable = simd::Portable, 1 2),
        }
    }

    /// The kernels for such a tile of `cols` columns, rounded up to whole vectors. They are at most
    /// a panel's, or else the [`span`](Self::span) of the tile's rows.
    #[inline]
    pub(super) fn suited_to(&self, tile: &Tile, cols: usize, dense: bool) -> [MicroKernel; ROWS] {
        let in_place = tile.panel_stride != self.padded(cols.min(self.width));
        if cols > self.width {
            return [self.wide[usize::from(cols < self.span(1))][usize::from(in_place)]; ROWS];
        }
        let form = match () {
            () if in_place => IN_PLACE,
            () if dense => GENERAL,
            () if tile.runs * tile.run * tile.panel_stride <= CACHED_VALUES => CACHED,
            () => PACKED,
        };
        self.by_size[(cols - 1) >> self.lanes.trailing_zeros()][form]
    }

    /// The most columns that one kernel takes for that many rows.
    #[inline]
    pub(super) fn span(&self, rows: usize) -> usize {
        match rows {
            1 => 8 * self.lanes,
            2 => 4 * self.lanes,
            _ => self.width,
        }
    }

    /// `cols` rounded up to whole vectors.
    #[inline]
    pub(crate) fn padded(&self, cols: usize) -> usize {
        (cols + self.lanes - 1) & !(self.lanes - 1)
    }
}

/// # Safety
/// The tile's operands cover `R` rows and `V` whole vectors. A whole panel has `PANEL` of them.
#[inline(always)]
#[allow(clippy::needless_range_loop)] // Indices unroll into registers.
unsafe fn multiply<
    S: Simd,
    const R: usize,
    const V: usize,
    const PANEL: usize,
    const FORM: usize,
>(
    s: S,
    tile: &Tile,
) {
    // SAFETY: the caller's promise.
    unsafe {
        let places = &*tile.places.cast::<[usize; R]>();
        if tile.finishes {
            tile.target.prefetch(places, V * S::LANES);
        }
        let mut sums = sum::<S, R, V, PANEL, FORM>(s, tile);
        if tile.resumes {
            for r in 0..R {
                for v in 0..V {
                    sums[r][v] = s.add(sums[r][v], s.read(tile.carry.add((r * V + v) * S::LANES)));
                }
            }
        }
        if tile.finishes {
            return tile.target.write(s, (places, R), (0, S::LANES), sums);
        }
        for r in 0..R {
            for v in 0..V {
                s.write(tile.carry.add((r * V + v) * S::LANES), sums[r][v]);
            }
        }
    }
}

/// # Safety
/// As for [`multiply`].
#[inline(always)]
#[allow(clippy::needless_range_loop)] // Indices unroll into registers.
unsafe fn sum<S: Simd, const R: usize, const V: usize, const PANEL: usize, const FORM: usize>(
    s: S,
    tile: &Tile,
) -> [[S::V; V]; R] {
    let mut sums = [[s.zero(); V]; R];
    let (mut panel, mut ahead) = (tile.panel, tile.ahead);
    let packed = FORM == PACKED || FORM == CACHED;
    let stride = if packed { V.min(PANEL) * S::LANES } else { tile.panel_stride };
    let gap = if FORM == IN_PLACE { PANEL * S::LANES } else { tile.panel_gap };
    let requests = if FORM == GENERAL { most_ahead(S::LANES) / LINE } else { 1 };
    let (ahead_step, distance) = (tile.ahead_step, ahead.addr().wrapping_sub(panel.addr()));
    // SAFETY: the caller's promise.
    unsafe {
        for run in 0..tile.runs {
            let mut rows =
                tile.starts.add(run * tile.starts_stride).cast::<[*const f32; R]>().read();
            if rows.iter().all(|&row| row == tile.padding) {
                panel = panel.wrapping_add(tile.run * stride);
                continue;
            }
            for r in 0..R {
                rows[r] = rows[r].wrapping_add(tile.skip);
            }
            macro_rules! step {
                ($k:expr) => {
                    let mut b = [s.zero(); V];
                    for v in 0..V {
                        let from = panel.add(v / PANEL * gap + v % PANEL * S::LANES);
                        b[v] = s.read(from);
                        if FORM == IN_PLACE {
                            if v * S::LANES % 16 == 0 {
                                prefetch_far(from.wrapping_byte_add(distance));
                            }
                        } else if S::LANES == 16 && FORM != CACHED {
                            // A whole cache line at each load outruns the hardware's prefetcher.
                            prefetch(from.wrapping_add(8 * V.min(PANEL) * S::LANES));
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
                    if FORM != IN_PLACE && V <= PANEL && $i % (UNROLL / requests) == 0 {
                        prefetch_far(ahead.wrapping_add($i / (UNROLL / requests) * LINE));
                    }
                    step!($k + $i);
                )*};
            }
            // The odd steps come first, so that the long loop needs no more registers than its own.
            let odd = tile.run % UNROLL;
            for k in 0..odd {
                step!(k);
            }
            let mut k = odd;
            while k < tile.run {
                turn!(k + 0 1 2 3);
                ahead = ahead.wrapping_add(ahead_step);
                k += UNROLL;
            }
        }
    }
    sums
}
