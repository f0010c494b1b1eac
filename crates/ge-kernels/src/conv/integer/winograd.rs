//! Winograd's F(2 x 2, 3 x 3) in integers, which is exact. With the filter's transform doubled along
//! each axis nothing has a fraction, both sides fit in 16 bits, and the sums come out four times over.
//!
//! The weights stay bytes: each task transforms its own, a panel at a time.

use std::ops::Range;

use bytemuck::{cast_slice, cast_slice_mut};

use super::ByteImages;
use crate::conv::{Slide, Weights, Windows};
use crate::int8::{ByteKernels, PackedBytes, Sink};
use crate::memory::with_scratch;
use crate::pool::{self, share};
use crate::simd::multiversion;

/// How many values are transformed together.
const RUN: usize = 16;
const POSITIONS: usize = 16;
/// With more channels, four times a sum could overflow.
const MOST_INPUTS: usize = i32::MAX as usize / (4 * 9 * 255 * 255);
/// With fewer channels or tiles, the transforms cost more than they save.
const LEAST_CHANNELS: usize = 32;
const LEAST_TILES: usize = 6;
/// The most tiles in a task, and the fewest columns that repay transforming them.
const TASK_TILES: usize = 54;
const TASK_COLUMNS: usize = 64;
/// Words between one position's values and the next, which keep them in different sets of the cache.
const GAP: usize = 16;

/// Whether the filter should be packed for it. A dot product of bytes is faster still.
pub(super) fn suits(weights: &Weights<u8>) -> bool {
    let Weights { inputs, outputs, groups, kernel, .. } = *weights;
    (kernel == [3, 3] && groups == 1 && !ByteKernels::has_dot_product())
        && (inputs.is_multiple_of(RUN) && inputs <= MOST_INPUTS)
        && inputs.min(outputs) >= LEAST_CHANNELS
}

pub(super) fn applies(windows: &Windows<u8>) -> bool {
    windows.axes.iter().all(|axis| axis.stride * axis.dilation == 1)
        && tiles_of(windows) >= LEAST_TILES
        && windows.count() >= 3 * tiles_of(windows)
}

fn tiles_of(windows: &Windows<u8>) -> usize {
    windows.images * windows.axes.iter().map(|axis| axis.output.div_ceil(2)).product::<usize>()
}

/// A tile's image, and its first output along each axis.
fn corner(axes: &[Slide], tile: usize) -> [usize; 3] {
    let [down, across] = [0, 1].map(|axis| axes[axis].output.div_ceil(2));
    [tile / across / down, tile / across % down * 2, tile % across * 2]
}

/// The weights are packed as pairs, tap below tap.
pub(super) fn convolve(x: ByteImages, windows: &Windows<u8>, weights: &PackedBytes, sink: &Sink) {
    let (tiles, width, words) = (tiles_of(windows), weights.kernels.width, windows.channels / 2);
    let nanos = tiles * words * weights.cols / 2;
    let (groups, panels) = (weights.cols.div_ceil(TASK_COLUMNS), weights.cols.div_ceil(width));
    let threads = pool::threads_for(nanos);
    let groups = groups.max(threads.div_ceil(tiles.div_ceil(TASK_TILES))).min(panels);
    let blocks = tiles.div_ceil(TASK_TILES).max((threads / groups).min(tiles / LEAST_TILES));
    pool::run(blocks * groups, nanos, &|task| {
        let (own, panels) =
            (share(tiles, blocks, task / groups), share(panels, groups, task % groups));
        let steps = [own.len() * words, words * width, own.len() * width].map(|step| step + GAP);
        let length = POSITIONS * steps.iter().sum::<usize>() + 4 * own.len() * width;
        with_scratch(length, |scratch: &mut [i32]| {
            let (left, scratch) = scratch.split_at_mut(POSITIONS * steps[0]);
            let (right, scratch) = scratch.split_at_mut(POSITIONS * steps[1]);
            let (products, sums) = scratch.split_at_mut(POSITIONS * steps[2]);
            transform_images(x, windows, own.clone(), cast_slice_mut(left));
            let mut places = [0; 4 * TASK_TILES];
            let (mut rows, count) = ([[0; 4]; TASK_TILES], own.len());
            let pixels = place(windows, weights.cols, own, &mut rows, &mut places);
            for col in panels.map(|panel| panel * width) {
                let (bytes, zeros) = (weights.panel(col, 0..9 * words), &weights.zeros[col..]);
                transform_weights(bytes, zeros[..width].as_flattened(), cast_slice_mut(right));
                let next = bytes.as_ptr_range().end;
                for position in 0..POSITIONS {
                    weights.kernels.multiply_wide(
                        (&left[position * steps[0]..][..count * words], words),
                        &right[position * steps[1]..],
                        &mut products[position * steps[2]..],
                        (
                            next.wrapping_add(position * bytes.len() / POSITIONS),
                            bytes.len() / POSITIONS,
                        ),
                    );
                }
                transform_products(products, &rows[..count], width, sums);
                let cols = col..weights.cols.min(col + width);
                // SAFETY: the tasks' blocks do not overlap.
                unsafe { sink.write(sums, width, &places[..pixels], cols) };
            }
        });
    });
}

/// Gives each output of each tile a row of sums, and says how many of them have a place among the
/// results. Those past the image's edge share the last row, which is then spare.
fn place(
    windows: &Windows<u8>,
    stride: usize,
    tiles: Range<usize>,
    rows: &mut [[usize; 4]],
    places: &mut [usize],
) -> usize {
    let (down, across, mut count) = (windows.axes[0].output, windows.axes[1].output, 0);
    let spare = 4 * tiles.len() - 1;
    for (tile, rows) in tiles.zip(rows) {
        let [image, top, left] = corner(windows.axes, tile);
        for (index, row) in rows.iter_mut().enumerate() {
            let (y, x) = (top + index / 2, left + index % 2);
            *row = if y < down && x < across { count } else { spare };
            if y < down && x < across {
                places[count] = ((image * down + y) * across + x) * stride;
                count += 1;
            }
        }
    }
    count
}

/// A formula of a few runs, lane by lane.
macro_rules! lanes {
    ($count:expr, |$i:ident| $value:expr) => {{
        let mut run = [0; $count];
        for $i in 0..$count {
            run[$i] = $value;
        }
        run
    }};
}

multiversion! {
    /// For each position, a row of channels for each tile.
    #[allow(clippy::needless_range_loop)] // Indices unroll into registers.
    fn transform_images(_s: S, x: ByteImages, windows: &Windows<u8>, tiles: Range<usize>, out: &mut [[i16; RUN]]) {
        #[inline(always)]
        fn along([a, b, c, d]: [[i16; RUN]; 4]) -> [[i16; RUN]; 4] {
            [lanes!(RUN, |i| a[i] - c[i]), lanes!(RUN, |i| b[i] + c[i]), lanes!(RUN, |i| c[i] - b[i]), lanes!(RUN, |i| b[i] - d[i])]
        }
        let (down, across, runs) = (windows.axes[0], windows.axes[1], windows.channels / RUN);
        let (padding, step) = ([[x.zero as u8; RUN]; MOST_INPUTS / RUN], out.len() / POSITIONS);
        let flip = if x.signed { 0x80 } else { 0 };
        let zero = i16::from(x.zero as u8 ^ flip);
        assert!(tiles.len() * runs <= step);
        for (index, tile) in tiles.enumerate() {
            let ([image, top, left], mut pixels) = (corner(windows.axes, tile), [&padding[..runs]; 16]);
            for (position, pixel) in pixels.iter_mut().enumerate() {
                let (y, x) = (down.position(top, position / 4) as usize, across.position(left, position % 4) as usize);
                if y < down.input && x < across.input {
                    let at = ((image * down.input + y) * across.input + x) * runs;
                    *pixel = &windows.x.as_chunks().0[at..][..runs];
                }
            }
            for run in 0..runs {
                let mut lines = [[[0; RUN]; 4]; 4];
                for y in 0..4 {
                    for x in 0..4 {
                        // SAFETY: each pixel has that many runs.
                        let bytes = unsafe { *pixels[4 * y + x].get_unchecked(run) };
                        lines[y][x] = lanes!(RUN, |i| i16::from(bytes[i] ^ flip) - zero);
                    }
                    lines[y] = along(lines[y]);
                }
                for x in 0..4 {
                    let column = along([lines[0][x], lines[1][x], lines[2][x], lines[3][x]]);
                    for y in 0..4 {
                        // SAFETY: by the assertion.
                        unsafe { *out.get_unchecked_mut((4 * y + x) * step + index * runs + run) = column[y] };
                    }
                }
            }
        }
    }
}

multiversion! {
    /// A panel of nine taps as one of 16-bit pairs for each position. `zeros` go with a row of it.
    #[allow(clippy::needless_range_loop)] // Indices unroll into registers.
    fn transform_weights(_s: S, panel: &[i8], zeros: &[i16], out: &mut [[i16; RUN]]) {
        #[inline(always)]
        fn along([a, b, c]: [[i16; RUN]; 3]) -> [[i16; RUN]; 4] {
            let ends = lanes!(RUN, |i| a[i] + c[i]);
            [lanes!(RUN, |i| 2 * a[i]), lanes!(RUN, |i| ends[i] + b[i]), lanes!(RUN, |i| ends[i] - b[i]), lanes!(RUN, |i| 2 * c[i])]
        }
        let (panel, zeros) = (panel.as_chunks::<RUN>().0, zeros.as_chunks::<RUN>().0);
        let (runs, step) = (panel.len() / 9, out.len() / POSITIONS);
        assert!(runs <= step);
        for (run, zeros) in (0..runs).zip(zeros.iter().cycle()) {
            let mut lines = [[[0; RUN]; 4]; 3];
            for y in 0..3 {
                let mut taps = [[0; RUN]; 3];
                for x in 0..3 {
                    // SAFETY: the panel has that many runs for each tap.
                    let bytes = unsafe { *panel.get_unchecked((3 * y + x) * runs + run) };
                    taps[x] = lanes!(RUN, |i| i16::from(bytes[i]) - zeros[i]);
                }
                lines[y] = along(taps);
            }
            for x in 0..4 {
                let column = along([lines[0][x], lines[1][x], lines[2][x]]);
                for y in 0..4 {
                    // SAFETY: by the assertion.
                    unsafe { *out.get_unchecked_mut((4 * y + x) * step + run) = column[y] };
                }
            }
        }
    }
}

multiversion! {
    /// Writes each tile's four rows of sums.
    #[allow(clippy::needless_range_loop)] // Indices unroll into registers.
    fn transform_products(_s: S, products: &[i32], rows: &[[usize; 4]], width: usize, sums: &mut [i32]) {
        const HALF: usize = RUN / 2;
        #[inline(always)]
        fn along([a, b, c, d]: [[i32; HALF]; 4]) -> [[i32; HALF]; 2] {
            [lanes!(HALF, |i| a[i].wrapping_add(b[i]).wrapping_add(c[i])), lanes!(HALF, |i| b[i].wrapping_sub(c[i]).wrapping_sub(d[i]))]
        }
        let (products, sums): (&[[i32; HALF]], &mut [[i32; HALF]]) = (cast_slice(products), cast_slice_mut(sums));
        let (runs, step) = (width / HALF, products.len() / POSITIONS);
        assert!(rows.len() * runs <= step);
        for (tile, rows) in rows.iter().enumerate() {
            for run in 0..runs {
                let mut lines = [[[0; HALF]; 2]; 4];
                for y in 0..4 {
                    let mut line = [[0; HALF]; 4];
                    for x in 0..4 {
                        // SAFETY: by the assertion.
                        line[x] = unsafe { *products.get_unchecked((4 * y + x) * step + tile * runs + run) };
                    }
                    lines[y] = along(line);
                }
                for x in 0..2 {
                    let column = along([lines[0][x], lines[1][x], lines[2][x], lines[3][x]]);
                    for y in 0..2 {
                        sums[rows[2 * y + x] * runs + run] = lanes!(HALF, |i| column[y][i] >> 2);
                    }
                }
            }
        }
    }
}
