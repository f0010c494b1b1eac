//! Winograd's convolution for 3 x 3 kernels.
//!
//! Each tile of `N` by `N` inputs is transformed, each of its `N * N` positions is one matrix
//! product over all the tiles, and the sums are transformed into `N - 2` by `N - 2` outputs.

use std::ops::Range;

use super::{Filter, Method, Slide, Windows};
use crate::epilogue::Target;
use crate::gemm::block::{self, Right};
use crate::gemm::{self, Kernels, Matrix, Panels, ROWS};
use crate::memory::with_scratch;
use crate::pool::{self, Shared, share};
use crate::simd::{Simd, multiversion, prefetch};

/// F(4, 3) interpolates at 0, ±A, ±B and infinity. These round far less than the usual 1 and 2.
const A: f32 = 0.625;
const B: f32 = 1.5;

pub(super) fn applies(axes: &[Slide]) -> bool {
    axes.len() == 2 && axes.iter().all(|a| (a.kernel, a.stride, a.dilation) == (3, 1, 1))
}

fn side(method: Method) -> usize {
    if method == Method::Winograd4 { 6 } else { 4 }
}

pub(super) fn positions(method: Method) -> usize {
    side(method).pow(2)
}

/// `x * factor + y`.
#[inline(always)]
fn scaled_add<S: Simd>(s: S, x: S::V, factor: f32, y: S::V) -> S::V {
    s.mul_add(x, s.splat(factor), y)
}

/// The three transforms along one axis. Each works in place, on the leading entries.
#[inline(always)]
fn transform_weights<S: Simd, const N: usize>(s: S, g: [S::V; 6]) -> [S::V; 6] {
    #[inline(always)]
    fn at<S: Simd>(s: S, g: [S::V; 6], point: f32, divisor: f32) -> S::V {
        let value = scaled_add(s, scaled_add(s, g[2], point, g[1]), point, g[0]);
        s.mul(value, s.splat(1.0 / divisor))
    }
    if N == 4 {
        return [g[0], at(s, g, 1.0, 2.0), at(s, g, -1.0, 2.0), g[2], g[2], g[2]];
    }
    let (for_a, for_b) = (2.0 * A * A * (A * A - B * B), 2.0 * B * B * (B * B - A * A));
    let first = s.mul(g[0], s.splat(1.0 / (A * A * B * B)));
    [first, at(s, g, A, for_a), at(s, g, -A, for_a), at(s, g, B, for_b), at(s, g, -B, for_b), g[2]]
}

#[inline(always)]
fn transform_inputs<S: Simd, const N: usize>(s: S, d: [S::V; 6]) -> [S::V; 6] {
    if N == 4 {
        let last = s.sub(d[3], d[1]);
        return [s.sub(d[0], d[2]), s.add(d[1], d[2]), s.sub(d[2], d[1]), last, last, last];
    }
    let (product, sum) = (A * A * B * B, A * A + B * B);
    let (even_a, odd_a) = (scaled_add(s, d[2], -B * B, d[4]), scaled_add(s, d[1], -B * B, d[3]));
    let (even_b, odd_b) = (scaled_add(s, d[2], -A * A, d[4]), scaled_add(s, d[1], -A * A, d[3]));
    [
        scaled_add(s, d[0], product, scaled_add(s, d[2], -sum, d[4])),
        scaled_add(s, odd_a, A, even_a),
        scaled_add(s, odd_a, -A, even_a),
        scaled_add(s, odd_b, B, even_b),
        scaled_add(s, odd_b, -B, even_b),
        scaled_add(s, d[1], product, scaled_add(s, d[3], -sum, d[5])),
    ]
}

#[inline(always)]
fn transform_sums<S: Simd, const N: usize>(s: S, m: [S::V; 6]) -> [S::V; 6] {
    let (even_a, odd_a) = (s.add(m[1], m[2]), s.sub(m[1], m[2]));
    if N == 4 {
        return [s.add(m[0], even_a), s.add(odd_a, m[3]), m[0], m[0], m[0], m[0]];
    }
    let (even_b, odd_b) = (s.add(m[3], m[4]), s.sub(m[3], m[4]));
    [
        s.add(m[0], s.add(even_a, even_b)),
        scaled_add(s, odd_a, A, s.mul(odd_b, s.splat(B))),
        scaled_add(s, even_a, A * A, s.mul(even_b, s.splat(B * B))),
        scaled_add(s, odd_a, A * A * A, scaled_add(s, odd_b, B * B * B, m[5])),
        m[0],
        m[0],
    ]
}

/// Applies a transform down the columns of a square of side `$from`, then along its rows. `$read`
/// gives an entry, and `$write` takes each entry of the result, whose side is `$to`.
macro_rules! both_axes {
    ($s:ident, $transform:ident, $from:expr => $to:expr,
        |$i:ident, $j:ident| $read:expr, |$value:ident| $write:expr) => {{
        let mut columns = [[$s.zero(); 6]; 6];
        for $j in 0..$from {
            let mut column = [$s.zero(); 6];
            for $i in 0..$from {
                column[$i] = $read;
            }
            columns[$j] = $transform::<S, N>($s, column);
        }
        for $i in 0..$to {
            let mut row = [$s.zero(); 6];
            for $j in 0..$from {
                row[$j] = columns[$j][$i];
            }
            let row = $transform::<S, N>($s, row);
            for $j in 0..$to {
                let $value = row[$j];
                $write;
            }
        }
    }};
}

/// Transforms nine rows of weights, one a tap, into one row at each position.
///
/// # Safety
/// Rows of that length are writable at `to`, `stride` apart, for all the method's positions.
pub(super) unsafe fn pack(method: Method, by_tap: &[f32], to: *mut f32, stride: usize) {
    multiversion! {
        fn pack(s: S, side: usize, by_tap: &[f32], to: *mut f32, stride: usize) {
            #[inline(always)]
            fn sized<S: Simd, const N: usize>(s: S, by_tap: &[f32], to: *mut f32, stride: usize) {
                let width = by_tap.len() / 9;
                for col in (0..width).step_by(S::LANES) {
                    both_axes!(s, transform_weights, 3 => N,
                        |i, j| s.load(&by_tap[(3 * i + j) * width + col..]),
                        // SAFETY: the promise made to the outer function.
                        |value| unsafe { s.write(to.add((N * i + j) * stride + col), value) });
                }
            }
            if side == 6 { sized::<S, 6>(s, by_tap, to, stride) } else { sized::<S, 4>(s, by_tap, to, stride) }
        }
    }
    pack(side(method), by_tap, to, stride);
}

/// The tiles of a batch, numbered by image, row and column.
struct Tiling<'a> {
    windows: &'a Windows<'a>,
    side: usize,
    down: usize,
    across: usize,
}

impl Tiling<'_> {
    /// A tile's image, and its first output's row and column.
    #[inline(always)]
    fn corner(&self, tile: usize) -> (usize, usize, usize) {
        let (line, step) = (tile / self.across, self.side - 2);
        (line / self.down, line % self.down * step, tile % self.across * step)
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

/// # Safety
/// The target has a row of the filter's outputs for each window.
pub(super) unsafe fn convolve(windows: &Windows, filter: &Filter, target: &Target) {
    assert!(applies(windows.axes));
    let side = side(filter.method);
    let [down, across] = [0, 1].map(|axis| windows.axes[axis].output.div_ceil(side - 2));
    let tiling = Tiling { windows, side, down, across };
    let tiles = windows.images * down * across;
    let nanos = side * side * block::nanos(tiles, filter.inputs, filter.outputs);
    let threads = pool::threads_for(nanos);
    // Small weights stay in cache beside a few tiles. Large ones are read once for many.
    let small = side * side * filter.inputs * filter.outputs <= 160 << 10;
    let mut blocks = tiles.div_ceil(if small { 3 * ROWS } else { 12 * ROWS });
    // With too few blocks to go round, the threads share each stage of each block instead.
    let apart = blocks >= 2 * threads;
    if apart {
        blocks = blocks.next_multiple_of(threads);
    }
    pool::run(blocks, if apart { nanos } else { 0 }, &|index| {
        // SAFETY: the caller's promise, and each tile is in one block.
        unsafe { convolve_tiles(&tiling, share(tiles, blocks, index), filter, target) };
    });
}

/// # Safety
/// The outputs of `tiles` are the caller's to write.
unsafe fn convolve_tiles(tiling: &Tiling, tiles: Range<usize>, filter: &Filter, target: &Target) {
    let Filter { inputs, outputs, .. } = *filter;
    let (positions, count) = (tiling.side * tiling.side, tiles.len());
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
            let data = &filter.block.values()[position * length..];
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
            gather_outputs(tiling, own(part), sums, target);
        });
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
    let (image, top, left) = tiling.corner(tile);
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
            macro_rules! spread {
                ($lanes:expr) => {
                    both_axes!(s, transform_inputs, N => N,
                        |i, j| s.read_some(pixels[i][j].add(channel), $lanes),
                        |value| s.write(to.add((N * i + j) * planes.stride + channel), value))
                };
            }
            if lanes == S::LANES { spread!(S::LANES) } else { spread!(lanes) }
        }
    }
}

multiversion! {
    fn gather_outputs(s: S, tiling: &Tiling, tiles: Range<usize>, planes: Planes, target: &Target) {
        for tile in tiles {
            match tiling.side {
                6 => gather_tile::<S, 6>(s, tiling, tile, planes, target),
                _ => gather_tile::<S, 4>(s, tiling, tile, planes, target),
            }
        }
    }
}

#[inline(always)]
#[allow(clippy::needless_range_loop)] // Indices unroll into registers.
fn gather_tile<S: Simd, const N: usize>(
    s: S,
    tiling: &Tiling,
    tile: usize,
    planes: Planes,
    target: &Target,
) {
    let (height, width) = (tiling.windows.axes[0].output, tiling.windows.axes[1].output);
    let (image, top, left) = tiling.corner(tile);
    let (rows, cols, channels) =
        ((N - 2).min(height - top), (N - 2).min(width - left), target.stride);
    let target = target.at(((image * height + top) * width + left) * channels, 0);
    let from = planes.row(0, tile);
    // SAFETY: the tile's rows are padded to whole vectors, and only outputs that exist are written.
    unsafe {
        for channel in (0..channels).step_by(S::LANES) {
            let mut square = [[s.zero(); 4]; 4];
            both_axes!(s, transform_sums, N => N - 2,
                |i, j| s.read(from.add((N * i + j) * planes.stride + channel)),
                |value| square[i][j] = value);
            for i in 0..rows {
                for j in 0..cols {
                    let offset = (i * width + j) * channels;
                    prefetch(target.out.wrapping_add(offset + (N - 2) * channels + channel));
                    target.write(s, offset, channel, channels - channel, square[i][j]);
                }
            }
        }
        for i in 0..rows {
            target.activation.finish(target.out.add(i * width * channels), 1, cols * channels, 0);
        }
    }
}
