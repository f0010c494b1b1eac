//! Weighted sums of scattered pixels. Each is listed once, and then applied to all channels.

use std::ops::Range;

use bytemuck::{cast_slice, cast_slice_mut};

use super::{Float, TapLists, for_float, vectorised};
use crate::ElementType;
use crate::memory::reserve;
use crate::pool::{self, Shared};

/// The most points whose terms are listed at once.
const MOST_POINTS: usize = 256;

/// A dense batch. A result has its channels on the same side.
#[derive(Clone, Copy)]
pub struct Images<'a> {
    pub element: ElementType,
    pub data: &'a [u8],
    pub channels: usize,
    /// The lengths of the spatial axes.
    pub shape: &'a [usize],
    pub channels_last: bool,
}

/// What a run of points reads from one image.
pub(super) struct PointReads<T> {
    /// Each is a pixel of the flattened image, and its weight.
    pub terms: Vec<(usize, T)>,
    /// Where each point's terms end.
    pub ends: Vec<usize>,
}

type ListReads<'a, T> = &'a (dyn Fn(usize, Range<usize>, &mut PointReads<T>) -> usize + Sync);

/// Fills `y`, which has `points` for each of its groups. `list` adds the terms of some points of a
/// group, and gives the group's image. With `largest_of`, a point's terms are summed that many at a
/// time, and the largest sum is its result.
pub(super) fn sample<T: Float>(
    images: Images,
    points: usize,
    largest_of: Option<usize>,
    list: ListReads<T>,
    y: &mut [T],
) {
    let Images { channels, channels_last, .. } = images;
    let (x, pixels) = (cast_slice::<_, T>(images.data), images.shape.iter().product::<usize>());
    let (groups, nanos) = (y.len() / (points * channels), y.len() * 2 + y.len() / channels * 8);
    let together = (groups * points).div_ceil(32).min(MOST_POINTS).min(points);
    let (runs, y) = (points.div_ceil(together), Shared::new(y));
    pool::for_ranges(groups * runs, nanos, &|tasks| {
        let mut terms = PointReads { terms: Vec::new(), ends: Vec::with_capacity(together) };
        for task in tasks {
            let (group, first) = (task / runs, task % runs * together);
            terms.terms.clear();
            terms.ends.clear();
            let run = first..points.min(first + together);
            let image = &x[list(group, run.clone(), &mut terms) * channels * pixels..];
            let image = &image[..channels * pixels];
            assert!(terms.ends.len() == run.len());
            assert!(terms.terms.iter().fold(0, |most, term| term.0.max(most)) < pixels);
            let start =
                group * points * channels + first * if channels_last { channels } else { 1 };
            let pass =
                ChannelSweep { terms: &terms, largest_of, x: image.as_ptr(), y: y.at(start) };
            vectorised(
                #[inline(always)]
                // SAFETY: the terms were checked to lie in the image, and the run is this task's own.
                || unsafe {
                    if channels_last {
                        let steps = [[channels, 1]; 2];
                        let done = pass.channels::<32>(0..channels, steps);
                        let done = pass.channels::<8>(done..channels, steps);
                        let done = pass.channels::<3>(done..channels, steps);
                        pass.channels::<1>(done..channels, steps);
                    } else {
                        let steps = [[1, pixels], [1, points]];
                        let done = pass.channels::<4>(0..channels, steps);
                        let done = pass.channels::<3>(done..channels, steps);
                        pass.channels::<1>(done..channels, steps);
                    }
                },
            );
        }
    });
}

struct ChannelSweep<'a, T> {
    terms: &'a PointReads<T>,
    largest_of: Option<usize>,
    x: *const T,
    y: *mut T,
}

impl<T: Float> ChannelSweep<'_, T> {
    /// Computes the channels `N` at a time, and gives the first that is left. `steps` lead to the next
    /// pixel and to the next channel: of `x`, and of `y`.
    ///
    /// # Safety
    /// With those steps, `x` has every term's pixel and `y` every point, in all the channels.
    #[inline(always)]
    unsafe fn channels<const N: usize>(&self, all: Range<usize>, steps: [[usize; 2]; 2]) -> usize {
        let ([from, to], end) = (steps, all.end - all.len() % N);
        for channel in (all.start..end).step_by(N) {
            let (x, mut start) = (self.x.wrapping_add(channel * from[1]), 0);
            for (point, &end) in self.terms.ends.iter().enumerate() {
                let terms = &self.terms.terms[std::mem::replace(&mut start, end)..end];
                // SAFETY: the caller's promise.
                unsafe {
                    let values: [T; N] = match self.largest_of {
                        None if terms.len() == 4 => sums(x, from, &terms[..4]),
                        None => sums(x, from, terms),
                        Some(count) => largest_sums(x, from, terms, count),
                    };
                    for (i, value) in values.into_iter().enumerate() {
                        *self.y.add(point * to[0] + (channel + i) * to[1]) = value;
                    }
                }
            }
        }
        end
    }
}

/// # Safety
/// With those steps, `x` has every term's pixel in `N` channels.
#[inline(always)]
unsafe fn sums<T: Float, const N: usize>(
    x: *const T,
    steps: [usize; 2],
    terms: &[(usize, T)],
) -> [T; N] {
    let mut sums = [T::of(0.0); N];
    for &(pixel, weight) in terms {
        for (i, sum) in sums.iter_mut().enumerate() {
            // SAFETY: the caller's promise.
            *sum = *sum + unsafe { *x.add(pixel * steps[0] + i * steps[1]) } * weight;
        }
    }
    sums
}

/// # Safety
/// As for [`sums`].
#[inline(always)]
unsafe fn largest_sums<T: Float, const N: usize>(
    x: *const T,
    steps: [usize; 2],
    terms: &[(usize, T)],
    count: usize,
) -> [T; N] {
    let mut largest = [T::of(if terms.is_empty() { 0.0 } else { f64::NEG_INFINITY }); N];
    let mut nans = [T::of(0.0); N];
    let mut include = |next: [T; N]| {
        for i in 0..N {
            largest[i] = if next[i] > largest[i] { next[i] } else { largest[i] };
            nans[i] = if next[i].partial_cmp(&next[i]).is_none() { next[i] } else { nans[i] };
        }
    };
    // SAFETY: the caller's promise.
    unsafe {
        match count {
            1 => terms.chunks_exact(1).for_each(|term| include(sums(x, steps, term))),
            _ => terms.chunks(count).for_each(|terms| include(sums(x, steps, terms))),
        }
    }
    std::array::from_fn(|i| largest[i] + nans[i])
}

/// Pools the bins of regions of two-dimensional images. `taps` has all regions' rows of bins, and
/// then their columns. With `largest_of`, the taps of each axis are summed that many at a time, and
/// the largest sum is a bin's result.
pub fn pool_regions(
    images: Images,
    owners: &[i64],
    taps: [TapLists; 2],
    largest_of: Option<usize>,
    y: &mut [u8],
) {
    for_float!(images.element, regions(images, owners, taps, largest_of, cast_slice_mut(y)));
}

fn regions<T: Float>(
    images: Images,
    owners: &[i64],
    [down, across]: [TapLists; 2],
    largest_of: Option<usize>,
    y: &mut [T],
) {
    let [rows, columns] = [down, across].map(|taps| taps.ends.len() / owners.len());
    let (width, side) = (images.shape[1], largest_of.unwrap_or(1));
    let list = |region: usize, bins: Range<usize>, list: &mut PointReads<T>| {
        for bin in bins {
            let ys = down.entries(region * rows + bin / columns);
            let xs = across.entries(region * columns + bin % columns);
            reserve(&mut list.terms, ys.len() * xs.len());
            let mut first = ys.start;
            while first < ys.end {
                for j in xs.clone() {
                    for i in first..first + side {
                        let weight = T::of(down.weights[i] * across.weights[j]);
                        list.terms.push((down.pixels[i] * width + across.pixels[j], weight));
                    }
                }
                first += side;
            }
            list.ends.push(list.terms.len());
        }
        owners[region] as usize
    };
    sample(images, rows * columns, largest_of.map(|side| side * side), &list, y);
}
