//! Where the maximum of each window lies.

use std::ops::Range;

use bytemuck::{Zeroable, cast_slice};

use super::keys::{Ranked, for_element};
use super::vectorised;
use crate::memory::reserve;
use crate::{ElementType, pool};

/// How a window moves along one axis.
#[derive(Clone, Copy)]
pub struct WindowAxis {
    pub input: usize,
    pub output: usize,
    pub kernel: usize,
    pub stride: usize,
    pub dilation: usize,
    pub pad: usize,
}

impl WindowAxis {
    /// The taps of that window that fall on the image.
    fn taps(&self, window: usize) -> Range<usize> {
        let start = window * self.stride;
        let before = |edge: usize| edge.saturating_sub(start).div_ceil(self.dilation);
        before(self.pad)..before(self.pad + self.input).min(self.kernel)
    }

    /// If this window is wholly on the image, how many more follow it that are.
    fn whole_windows_after(&self, window: usize) -> usize {
        let Some(start) = (window * self.stride).checked_sub(self.pad) else { return 0 };
        let end = start + (self.kernel - 1) * self.dilation + 1;
        (self.input.saturating_sub(end) / self.stride).min(self.output - 1 - window)
    }
}

/// For each window and channel of images whose channels come last, the pixel of the first maximum,
/// or -1 if there is only padding. NaN is the greatest.
pub fn arg_pool(
    element: ElementType,
    x: &[u8],
    axes: &[WindowAxis],
    channels: usize,
    y: &mut [i64],
) {
    for_element!(element, images(cast_slice(x), axes, channels, y));
}

fn images<T: Ranked>(x: &[T], axes: &[WindowAxis], channels: usize, y: &mut [i64]) {
    let pixels: usize = axes.iter().map(|axis| axis.input).product();
    let taps = axes.iter().fold(1usize, |taps, axis| taps.saturating_mul(axis.kernel));
    let Some(last) = axes.last() else { return y.fill(0) };
    let (together, nanos) = (y.len() / channels / 64 + 1, y.len().saturating_mul(taps) / 2);
    pool::for_chunks(y, together * channels, nanos, |task, y| {
        let (mut cells, mut image, mut ahead) = (Vec::new(), x, 0);
        for (window, y) in (task * together..).zip(y.chunks_exact_mut(channels)) {
            if ahead > 0 {
                cells.iter_mut().for_each(|cell| *cell += last.stride);
                ahead -= 1;
            } else {
                image = &x[list_cells(axes, window, &mut cells) * pixels * channels..];
                ahead = last.whole_windows_after(window % last.output);
            }
            vectorised(
                #[inline(always)]
                || {
                    let (groups, rest) = y.as_chunks_mut::<8>();
                    for (i, y) in groups.iter_mut().enumerate() {
                        *y = first_peaks(image, &cells, channels, 8 * i);
                    }
                    for (channel, y) in (channels / 8 * 8..).zip(rest) {
                        [*y] = first_peaks(image, &cells, channels, channel);
                    }
                },
            );
        }
    });
}

/// Lists a window's pixels in order, and gives its image.
fn list_cells(axes: &[WindowAxis], mut window: usize, cells: &mut Vec<usize>) -> usize {
    cells.clear();
    cells.push(0);
    let mut step = 1;
    for axis in axes.iter().rev() {
        let place = window % axis.output;
        let (taps, inner) = (axis.taps(place), cells.len());
        if taps.is_empty() {
            cells.clear();
        } else {
            let first = place * axis.stride + taps.start * axis.dilation - axis.pad;
            cells.iter_mut().for_each(|cell| *cell += first * step);
            reserve(cells, inner * (taps.len() - 1));
            for earlier in 0..inner * (taps.len() - 1) {
                cells.push(cells[earlier] + axis.dilation * step);
            }
        }
        (window, step) = (window / axis.output, step * axis.input);
    }
    window
}

#[inline(always)]
fn first_peaks<T: Ranked, const N: usize>(
    image: &[T],
    cells: &[usize],
    channels: usize,
    channel: usize,
) -> [i64; N] {
    let mut peaks = [T::Rank::zeroed(); N];
    let mut places = [cells.first().map_or(-1, |&cell| cell as i64); N];
    for &cell in cells {
        let x = &image[cell * channels + channel..][..N];
        for lane in 0..N {
            let key = x[lane].key();
            places[lane] = if key > peaks[lane] { cell as i64 } else { places[lane] };
            peaks[lane] = peaks[lane].max(key);
        }
    }
    places
}
