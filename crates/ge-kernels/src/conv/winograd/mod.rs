//! Winograd's convolution for 3 x 3 kernels, and for stacks of such layers along a third axis.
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

mod tiles;
mod transforms;
mod weights;

use std::ops::Range;
use std::sync::atomic::AtomicU64;

use smallvec::SmallVec;

use super::{Slide, Windows, direct};
use crate::epilogue::Target;
use crate::gemm::block::{self, Left, MAX_ROWS, Right};
use crate::gemm::{Kernels, Panels, ROWS, with_rows};
use crate::memory::{filled, with_scratch};
use crate::pool::{self, Shared, share};
use tiles::{Patch, Planes, Tiling, gather_outputs, spread_inputs};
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
    let (outer, plane) = axes.split_last_chunk::<2>()?;
    if outer.len() > 1
        || outer.iter().any(|axis| axis.kernel > MAX_ROWS / MAX_TILES)
        || !plane.iter().all(plain)
        || !spacings.is_empty()
        || channels.min(outputs) < 16
    {
        return None;
    }
    let images = images * outer.first().map_or(1, |axis| axis.output);
    let tiles = |side: usize| plane.iter().map(|a| a.output.div_ceil(side - 2)).product::<usize>();
    // A thin image leaves most of each tile unused.
    let saves = |side| 4 * images * tiles(side) * positions(side) < 3 * 9 * windows.count();
    [6, 4].into_iter().find(|&side| images * tiles(side) >= least && saves(side))
}

/// Those of the transform, and the two of the test.
pub(super) fn positions(side: usize) -> usize {
    side * side + 2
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
    let (outer, &axes) = windows.axes.split_last_chunk::<2>().expect("`side` found a plane");
    let (layers, outputs) = (outer.first().copied().unwrap_or(Slide::UNIT), target.stride);
    let [down, across] = axes.map(|axis| axis.output.div_ceil(side - 2));
    let tiling = Tiling { windows, layers, axes, side, down, across };
    let (tiles, inputs) =
        (windows.images * layers.output * down * across, layers.kernel * windows.channels);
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
    let (layers, padded) = (tiling.layers.kernel, Kernels::active().padded(inputs));
    let (depth, widths) = (layers * inputs, [layers * padded, Kernels::active().padded(outputs)]);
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
        pool::for_ranges(count, count * positions * depth / 4, &|part| {
            spread_inputs(tiling, own(part), zeros, spread);
        });
        // The rows at the first position. The others lie a whole number of strides further on.
        let mut starts = filled(zeros.as_ptr().expose_provenance(), layers * count);
        for (row, tile) in tiles.clone().enumerate() {
            for (layer, _) in tiling.layers(tile / (tiling.down * tiling.across)) {
                starts[layer * count + row] =
                    spread.row(0, tile).wrapping_add(layer * padded).expose_provenance();
            }
        }
        let places: [usize; MAX_TILES] = std::array::from_fn(|row| row * sums.width);
        let length = Panels::length(depth, outputs);
        pool::run(positions, positions * block::nanos(count, depth, outputs), &|position| {
            let data = &weights[position * length..];
            let right =
                Right::Panels(Panels { data, rows: depth, cols: outputs }, data[length..].as_ptr());
            let to_sums = Target::plain(sums.row(position, tiles.start), sums.width);
            let padding = zeros.as_ptr();
            let moved = |&start: &usize| match std::ptr::with_exposed_provenance::<f32>(start) {
                start if start == padding => padding,
                start => start.wrapping_add(position * spread.stride),
            };
            with_rows(starts.iter().map(moved), |starts| {
                let left =
                    Left { runs: layers, padding, ..Left::whole(starts, &places[..count], inputs) };
                // SAFETY: this position's planes are this task's, and the panels are padded as they are.
                unsafe { block::multiply(left, right, 0..sums.width, false, &to_sums) };
            });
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
    let nanos = block::nanos(count * pixels, filter.depth, width);
    pool::run(if count == 0 { 0 } else { failed.len() }, nanos, &|panel| {
        let own = tiles.clone().filter(|tile| (failed[panel] >> (tile - tiles.start)) & 1 == 1);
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
