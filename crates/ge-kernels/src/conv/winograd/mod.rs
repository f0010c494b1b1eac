//! Winograd's convolution for 3 x 3 kernels.
//!
//! Each tile of `N` by `N` inputs is transformed, each of its `N * N` positions is one matrix
//! product over all the tiles, and the sums are transformed into `N - 2` by `N - 2` outputs.
//!
//! That mixes a tile's pixels and a filter's taps, so the rounding error of an output grows with
//! `sum over channels of (magnitudes in the tile) * (largest tap)`. A direct sum's grows with its
//! own terms, which add up to at least `sum over channels of (magnitudes in the tile's faintest
//! window) * (smallest tap)`. Both are matrix products too, so they ride along as two further
//! positions. Where the first exceeds a fixed multiple of the second, or is not finite, those
//! outputs are computed directly. Zeros, NaN and outliers therefore stay in their own windows.

mod transforms;
mod weights;

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

use smallvec::SmallVec;

use super::{Slide, Windows, direct};
use crate::epilogue::Target;
use crate::gemm::block::{self, MAX_ROWS, Right};
use crate::gemm::{self, Kernels, Matrix, Panels, ROWS};
use crate::memory::with_scratch;
use crate::pool::{self, Shared, share};
use crate::simd::{Simd, multiversion, prefetch};
use transforms::{both_axes, transform_inputs, transform_sums};
pub(super) use weights::{suits, transform};

/// Both sides of the test are scaled by this, so that it overflows before any transform does.
const HEADROOM: f32 = 1024.0;
/// The most tiles in a block: one bit each.
const MAX_TILES: usize = 10 * ROWS;

/// The side of the fastest tile, if there are at least `least` of them. With few, reading the larger
/// weights costs more than the products save.
pub(super) fn side(windows: &Windows, outputs: usize, least: usize) -> Option<usize> {
    let Windows { axes, images, channels, spacings, .. } = *windows;
    let plain = |a: &Slide| (a.kernel, a.stride, a.dilation) == (3, 1, 1);
    if axes.len() != 2
        || !axes.iter().all(plain)
        || !spacings.is_empty()
        || channels.min(outputs) < 32
    {
        return None;
    }
    let tiles = |side: usize| axes.iter().map(|a| a.output.div_ceil(side - 2)).product::<usize>();
    // A thin image leaves most of each tile unused.
    let saves = |side| 4 * images * tiles(side) * positions(side) < 3 * 9 * windows.count();
    [6, 4].into_iter().find(|&side| images * tiles(side) >= least && saves(side))
}

/// Those of the transform, and the two of the test.
pub(super) fn positions(side: usize) -> usize {
    side * side + 2
}

/// The tiles of a batch, numbered by image, row and column.
struct Tiling<'a> {
    windows: &'a Windows<'a>,
    side: usize,
    down: usize,
    across: usize,
}

/// A tile's outputs.
struct Patch {
    image: usize,
    top: usize,
    left: usize,
    rows: usize,
    cols: usize,
}

impl Tiling<'_> {
    #[inline(always)]
    fn patch(&self, tile: usize) -> Patch {
        let (line, step, axes) = (tile / self.across, self.side - 2, self.windows.axes);
        let (top, left) = (line % self.down * step, tile % self.across * step);
        let (rows, cols) = (step.min(axes[0].output - top), step.min(axes[1].output - left));
        Patch { image: line / self.down, top, left, rows, cols }
    }

    /// The number of the first window in that row of a patch.
    #[inline(always)]
    fn window(&self, patch: &Patch, row: usize) -> usize {
        let axes = self.windows.axes;
        (patch.image * axes[0].output + patch.top + row) * axes[1].output + patch.left
    }
}

/// A row of channels for each position and tile.
#[derive(Clone, Copy)]
struct Planes<'a> {
    values: &'a Shared<'a, f32>,
    first_tile: usize,
    /// The channels, padded to whole vectors.
    width: usize,
    stride: usize,
}

impl Planes<'_> {
    #[inline(always)]
    fn row(&self, position: usize, tile: usize) -> *mut f32 {
        self.values.at(position * self.stride + (tile - self.first_tile) * self.width)
    }
}

/// `weights` are what [`transform`] made of `filter`, for tiles of that side.
///
/// # Safety
/// The target has a row of the filter's outputs for each window.
pub(super) unsafe fn convolve(
    windows: &Windows,
    side: usize,
    weights: &[f32],
    filter: direct::Laid,
    target: &Target,
) {
    let [down, across] = [0, 1].map(|axis| windows.axes[axis].output.div_ceil(side - 2));
    let tiling = Tiling { windows, side, down, across };
    let (tiles, inputs, outputs) =
        (windows.images * down * across, windows.channels, target.stride);
    let nanos = positions(side) * block::nanos(tiles, inputs, outputs);
    let threads = pool::threads_for(nanos);
    // Small weights stay in cache beside a few tiles. Large ones are read once for many.
    let small = side * side * inputs * outputs <= 160 << 10;
    let mut blocks = tiles.div_ceil(if small { 3 * ROWS } else { MAX_TILES });
    // With too few blocks to go round, the threads share each stage of each block instead.
    let apart = blocks >= 2 * threads.min(16);
    if apart {
        blocks = blocks.next_multiple_of(threads.min(16));
    } else if threads > 2 {
        blocks = tiles.div_ceil(MAX_TILES);
    }
    pool::run(blocks, if apart { nanos } else { 0 }, &|index| {
        let tiles = share(tiles, blocks, index);
        // For each panel of outputs, the tiles that fail the test.
        let failed: SmallVec<[AtomicU64; 64]> =
            Panels::columns(outputs).map(|_| AtomicU64::new(0)).collect();
        // SAFETY: the caller's promise, and each tile is in one block.
        unsafe {
            convolve_tiles(&tiling, tiles.clone(), weights, &failed, target);
            let failed: SmallVec<[u64; 64]> =
                failed.into_iter().map(AtomicU64::into_inner).collect();
            redo_directly(&tiling, tiles, &failed, filter, target);
        }
    });
}

/// # Safety
/// The outputs of `tiles` are the caller's to write.
unsafe fn convolve_tiles(
    tiling: &Tiling,
    tiles: Range<usize>,
    weights: &[f32],
    failed: &[AtomicU64],
    target: &Target,
) {
    let (inputs, outputs) = (tiling.windows.channels, target.stride);
    let (positions, count) = (positions(tiling.side), tiles.len());
    let widths = [inputs, outputs].map(|channels| Kernels::active().padded(channels));
    // An odd number of cache lines, so that a tile's positions fall in different sets.
    let strides = widths.map(|width| (count * width).next_multiple_of(32) + 16);
    with_scratch(widths[0] + positions * (strides[0] + strides[1]), |scratch: &mut [f32]| {
        let (planes, zeros) = scratch.split_at_mut(positions * (strides[0] + strides[1]));
        zeros.fill(0.0);
        let (spread, sums) = planes.split_at_mut(positions * strides[0]);
        let shared = [Shared::new(spread), Shared::new(sums)];
        let [spread, sums] = [0, 1].map(|i| Planes {
            values: &shared[i],
            first_tile: tiles.start,
            width: widths[i],
            stride: strides[i],
        });
        let own = |part: Range<usize>| tiles.start + part.start..tiles.start + part.end;
        pool::for_ranges(count, count * positions * inputs / 4, &|part| {
            spread_inputs(tiling, own(part), zeros, spread);
        });
        let length = Panels::length(inputs, outputs);
        pool::run(positions, positions * block::nanos(count, inputs, outputs), &|position| {
            let data = &weights[position * length..];
            let panels = Panels { data, rows: inputs, cols: outputs };
            let right = Right::Panels(panels, data[length..].as_ptr());
            let to_sums = Target::plain(sums.row(position, tiles.start), sums.width);
            // SAFETY: this position's planes are this task's, and the panels are padded as they are.
            unsafe {
                let left = std::slice::from_raw_parts(
                    spread.row(position, tiles.start),
                    count * spread.width,
                );
                let left = Matrix { row_stride: spread.width, ..Matrix::new(left, count, inputs) };
                gemm::serial(left, right, 0..sums.width, false, &to_sums);
            }
        });
        pool::for_ranges(count, count * positions * outputs / 4, &|part| {
            gather_outputs(tiling, own(part), sums, failed, target);
        });
    });
}

/// # Safety
/// As for [`convolve_tiles`].
unsafe fn redo_directly(
    tiling: &Tiling,
    tiles: Range<usize>,
    failed: &[u64],
    filter: direct::Laid,
    target: &Target,
) {
    let (width, outputs) = (Kernels::active().width, target.stride);
    let count: usize = failed.iter().map(|tiles| tiles.count_ones() as usize).sum();
    let pixels = (tiling.side - 2).pow(2);
    let nanos = block::nanos(count * pixels, 9 * tiling.windows.channels, width);
    pool::run(if count == 0 { 0 } else { failed.len() }, nanos, &|panel| {
        let own = tiles.clone().filter(|tile| failed[panel] >> (tile - tiles.start) & 1 == 1);
        let patches: SmallVec<[Patch; 16]> = own.map(|tile| tiling.patch(tile)).collect();
        for patches in patches.chunks(MAX_ROWS / 2 / pixels) {
            let mut rows = SmallVec::<[Range<usize>; 64]>::new();
            for patch in patches {
                let starts = (0..patch.rows).map(|row| tiling.window(patch, row));
                rows.extend(starts.map(|start| start..start + patch.cols));
            }
            let cols = panel * width..outputs.min((panel + 1) * width);
            // SAFETY: the caller's promise, and each panel is one task's.
            unsafe { direct::block(tiling.windows, &rows, filter, cols, target) };
        }
    });
}

multiversion! {
    fn spread_inputs(s: S, tiling: &Tiling, tiles: Range<usize>, zeros: &[f32], planes: Planes) {
        for tile in tiles {
            match tiling.side {
                6 => spread_tile::<S, 6>(s, tiling, tile, zeros, planes),
                _ => spread_tile::<S, 4>(s, tiling, tile, zeros, planes),
            }
        }
    }
}

#[inline(always)]
#[allow(clippy::needless_range_loop)] // Indices unroll into registers.
fn spread_tile<S: Simd, const N: usize>(
    s: S,
    tiling: &Tiling,
    tile: usize,
    zeros: &[f32],
    planes: Planes,
) {
    let Windows { x, axes, channels, .. } = *tiling.windows;
    let Patch { image, top, left, rows, cols } = tiling.patch(tile);
    let mut pixels = [[zeros.as_ptr(); N]; N];
    for i in 0..N {
        for j in 0..N {
            // A negative position wraps to a huge one.
            let (row, col) =
                (axes[0].position(top, i) as usize, axes[1].position(left, j) as usize);
            if row < axes[0].input && col < axes[1].input {
                let pixel = (image * axes[0].input + row) * axes[1].input + col;
                pixels[i][j] = x[pixel * channels..][..channels].as_ptr();
            }
        }
    }
    let to = planes.row(0, tile);
    // SAFETY: each pixel has `channels` values, and the tile's rows are padded to whole vectors.
    unsafe {
        for channel in (0..channels).step_by(S::LANES) {
            let lanes = S::LANES.min(channels - channel);
            // The next tile's new pixels, in the rows that no tile above has read.
            for i in 2..N {
                for j in 2..N {
                    prefetch(pixels[i][j].wrapping_add((N - 2) * channels + channel));
                }
            }
            let at = |position: usize| to.wrapping_add(position * planes.stride + channel);
            macro_rules! spread {
                ($lanes:expr) => {{
                    both_axes!(s, transform_inputs, N => N,
                        |i, j| s.read_some(pixels[i][j].add(channel), $lanes),
                        |value| s.write(at(N * i + j), value));
                    let (mut all, mut faintest) = (s.zero(), s.splat(f32::INFINITY));
                    let mut above = [[s.zero(); 4]; 2];
                    for i in 0..N {
                        let mut line = [s.zero(); N];
                        for j in 0..N {
                            line[j] = s.abs(s.read_some(pixels[i][j].add(channel), $lanes));
                        }
                        for j in 0..N - 2 {
                            let three = s.add(s.add(line[j], line[j + 1]), line[j + 2]);
                            let window = s.add(above[0][j], three);
                            (above[0][j], above[1][j]) = (s.add(above[1][j], three), three);
                            // The four windows in the corners cover the tile.
                            if (i == 2 || i == N - 1) && (j == 0 || j == N - 3) {
                                all = s.add(all, window);
                            }
                            if i >= 2 && i - 2 < rows && j < cols {
                                faintest = s.at_most(faintest, window);
                            }
                        }
                    }
                    s.write(at(N * N), s.mul(all, s.splat(HEADROOM)));
                    s.write(at(N * N + 1), s.mul(faintest, s.splat(HEADROOM)));
                }};
            }
            if lanes == S::LANES { spread!(S::LANES) } else { spread!(lanes) }
        }
    }
}

multiversion! {
    fn gather_outputs(s: S, tiling: &Tiling, tiles: Range<usize>, planes: Planes, failed: &[AtomicU64], target: &Target) {
        for tile in tiles {
            match tiling.side {
                6 => gather_tile::<S, 6, 4>(s, tiling, tile, planes, failed, target),
                _ => gather_tile::<S, 4, 2>(s, tiling, tile, planes, failed, target),
            }
        }
    }
}

/// Writes the `M` by `M` outputs of each panel that passes the test.
#[inline(always)]
#[allow(clippy::needless_range_loop)] // Indices unroll into registers.
fn gather_tile<S: Simd, const N: usize, const M: usize>(
    s: S,
    tiling: &Tiling,
    tile: usize,
    planes: Planes,
    failed: &[AtomicU64],
    target: &Target,
) {
    let (patch, channels) = (tiling.patch(tile), target.stride);
    let mut places = [[0; M]; M];
    for i in 0..M {
        for j in 0..M {
            places[i][j] = (tiling.window(&patch, i) + j.min(patch.cols - 1)) * channels;
        }
    }
    let from = planes.row(0, tile);
    let at =
        |position: usize, channel: usize| from.wrapping_add(position * planes.stride + channel);
    // SAFETY: the tile's rows are padded to whole vectors, and only outputs that exist are written.
    unsafe {
        for (own, failed) in Panels::columns(channels).zip(failed) {
            let mut faults = s.zero();
            for channel in own.clone().step_by(S::LANES) {
                let (mixed, allowed) = (s.read(at(N * N, channel)), s.read(at(N * N + 1, channel)));
                let excess = s.if_less(allowed, mixed, s.splat(1.0), s.zero());
                faults = s.add(faults, s.if_less(mixed, s.splat(f32::MAX), excess, s.splat(1.0)));
            }
            if s.sum_lanes(faults) > 0.0 {
                failed.fetch_or(1 << (tile - planes.first_tile), Ordering::Relaxed);
                continue;
            }
            for channel in own.clone().step_by(S::LANES) {
                let mut square = [[[s.zero()]; M]; M];
                both_axes!(s, transform_sums, N => M,
                    |i, j| s.read(at(N * i + j, channel)),
                    |value| square[i][j] = [value]);
                for i in 0..patch.rows {
                    for j in 0..M {
                        prefetch(target.out.wrapping_add(places[i][j] + M * channels + channel));
                    }
                    let row = (&places[i], patch.cols);
                    match channels - channel {
                        lanes if lanes < S::LANES => {
                            target.write(s, row, (channel, lanes), square[i])
                        }
                        _ => target.write(s, row, (channel, S::LANES), square[i]),
                    }
                }
            }
            for i in 0..patch.rows {
                target.at(0, own.start).finish(&places[i][..patch.cols], own.len());
            }
        }
    }
}
