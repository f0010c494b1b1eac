//! From an image's tiles to their positions, and back.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

use super::HEADROOM;
use super::transforms::{both_axes, transform_inputs, transform_sums};
use crate::conv::{Slide, Windows};
use crate::epilogue::Target;
use crate::gemm::Panels;
use crate::pool::Shared;
use crate::simd::{Simd, multiversion, prefetch};

/// The tiles of a batch, numbered by image, row and column.
pub(super) struct Tiling<'a> {
    pub windows: &'a Windows<'a>,
    /// How the layers fall on the planes of an image, and the axes of a plane.
    pub layers: Slide,
    pub axes: [Slide; 2],
    pub side: usize,
    pub down: usize,
    pub across: usize,
}

/// A tile's outputs.
#[derive(Clone, Copy)]
pub(super) struct Patch {
    /// Among the planes of all images.
    pub plane: usize,
    pub top: usize,
    pub left: usize,
    pub rows: usize,
    pub cols: usize,
}

impl Tiling<'_> {
    #[inline(always)]
    pub(super) fn patch(&self, tile: usize) -> Patch {
        let (line, step, axes) = (tile / self.across, self.side - 2, &self.axes);
        let (top, left) = (line % self.down * step, tile % self.across * step);
        let (rows, cols) = (step.min(axes[0].output - top), step.min(axes[1].output - left));
        Patch { plane: line / self.down, top, left, rows, cols }
    }

    /// Each layer that falls on the input under a plane of outputs, and the plane that it meets.
    #[inline(always)]
    pub(super) fn layers(&self, plane: usize) -> impl Iterator<Item = (usize, usize)> {
        let (axis, image, output) =
            (self.layers, plane / self.layers.output, plane % self.layers.output);
        axis.taps(output)
            .map(move |tap| (tap, image * axis.input + axis.position(output, tap) as usize))
    }

    /// The number of the first window in that row of a patch.
    #[inline(always)]
    pub(super) fn window(&self, patch: &Patch, row: usize) -> usize {
        let axes = &self.axes;
        (patch.plane * axes[0].output + patch.top + row) * axes[1].output + patch.left
    }
}

/// A row of channels for each position and tile.
#[derive(Clone, Copy)]
pub(super) struct Planes<'a> {
    pub values: &'a Shared<'a, f32>,
    pub first_tile: usize,
    /// The channels of each layer, padded to whole vectors.
    pub width: usize,
    pub stride: usize,
}

impl Planes<'_> {
    #[inline(always)]
    pub(super) fn row(&self, position: usize, tile: usize) -> *mut f32 {
        self.values.at(position * self.stride + (tile - self.first_tile) * self.width)
    }
}

multiversion! {
    pub(super) fn spread_inputs(s: S, tiling: &Tiling, tiles: Range<usize>, zeros: &[f32], planes: Planes) {
        for tile in tiles {
            let patch = tiling.patch(tile);
            for (layer, plane) in tiling.layers(patch.plane) {
                let to = planes.row(0, tile).wrapping_add(layer * planes.width / tiling.layers.kernel);
                let patch = Patch { plane, ..patch };
                match tiling.side {
                    6 => spread_tile::<S, 6>(s, tiling, patch, zeros, to, planes.stride),
                    _ => spread_tile::<S, 4>(s, tiling, patch, zeros, to, planes.stride),
                }
            }
        }
    }
}

/// Transforms the inputs under a patch, in its plane of the input, into rows that are `stride` apart.
#[inline(always)]
#[allow(clippy::needless_range_loop)] // Indices unroll into registers.
fn spread_tile<S: Simd, const N: usize>(
    s: S,
    tiling: &Tiling,
    Patch { plane, top, left, rows, cols }: Patch,
    zeros: &[f32],
    to: *mut f32,
    stride: usize,
) {
    let (x, channels, axes) = (tiling.windows.x, tiling.windows.channels, &tiling.axes);
    let mut pixels = [[zeros.as_ptr(); N]; N];
    for i in 0..N {
        for j in 0..N {
            // A negative position wraps to a huge one.
            let (row, col) =
                (axes[0].position(top, i) as usize, axes[1].position(left, j) as usize);
            if row < axes[0].input && col < axes[1].input {
                let pixel = (plane * axes[0].input + row) * axes[1].input + col;
                pixels[i][j] = x[pixel * channels..][..channels].as_ptr();
            }
        }
    }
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
            let at = |position: usize| to.wrapping_add(position * stride + channel);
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
    pub(super) fn gather_outputs(s: S, tiling: &Tiling, tiles: Range<usize>, planes: Planes, failed: &[AtomicU64], target: &Target) {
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
