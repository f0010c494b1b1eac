//! Resampling along one axis, or two that adjoin in memory, in a single pass.

use std::ops::Range;

use bytemuck::{Pod, cast_slice, cast_slice_mut};

use super::{Float, TapLists, for_float, vectorised};
use crate::element::by_width;
use crate::memory::{filled, with_scratch};
use crate::{ElementType, pool};

/// From this many adjoining elements, a pixel is worth a loop over vectors.
const WIDE: usize = 8;
/// A sum of more taps than this is kept in `f64`.
const LONG: usize = 128;

/// The resampling of `[outer, height, width, inner]`. A position without taps takes the fill.
#[derive(Clone, Copy)]
pub struct Stretches<'a> {
    height: usize,
    width: usize,
    inner: usize,
    /// Absent for an axis that stays as it is.
    down: Option<TapLists<'a>>,
    across: Option<TapLists<'a>>,
}

impl<'a> Stretches<'a> {
    /// `axes` are one or two lengths with their taps, and `inner` elements lie inside the last.
    pub fn new(axes: &[(usize, TapLists<'a>)], inner: usize) -> Self {
        for (length, taps) in axes {
            assert!(taps.pixels.iter().all(|pixel| pixel < length));
        }
        let (height, down, width, across) = match *axes {
            [(height, down), (width, across)] => (height, Some(down), width, Some(across)),
            [(height, down)] if inner >= 8 * WIDE => (height, Some(down), 1, None),
            [(width, across)] => (1, None, width, Some(across)),
            _ => panic!("one pass takes one or two axes"),
        };
        Self { height, width, inner, down, across }
    }

    fn rows(&self) -> usize {
        self.down.map_or(self.height, |taps| taps.ends.len())
    }

    /// The elements of a row, before and after.
    fn row_lengths(&self) -> [usize; 2] {
        [self.width, self.across.map_or(self.width, |taps| taps.ends.len())].map(|n| n * self.inner)
    }

    /// Calls `band` with a run of the result's rows, and the number of its first.
    fn in_bands<T: Send>(&self, y: &mut [T], nanos: usize, band: impl Fn(usize, &mut [T]) + Sync) {
        let (length, threads) = (self.row_lengths()[1], pool::threads_for(nanos));
        let together = (y.len() / length).div_ceil(if threads == 1 { 1 } else { 4 * threads });
        pool::for_chunks(y, together * length, nanos, |task, y| band(task * together, y));
    }
}

/// The number of taps, if all positions have the same.
fn common_count(taps: TapLists) -> Option<usize> {
    (1..).zip(taps.ends).all(|(i, &end)| end == i * taps.ends[0]).then(|| taps.ends[0])
}

/// Copies the one pixel that each position reads. `fill` is one element.
pub fn nearest(x: &[u8], how: Stretches, fill: &[u8], y: &mut [u8]) {
    by_width!(fill.len(), T => copy_rows::<T>(x, how, fill, y));
}

fn copy_rows<T: Pod + Send + Sync>(x: &[u8], how: Stretches, fill: &[u8], y: &mut [u8]) {
    let (x, fill) = (cast_slice::<_, T>(x), bytemuck::pod_read_unaligned::<T>(fill));
    let (rows, [old, new], inner) = (how.rows(), how.row_lengths(), how.inner);
    let is_full = how.across.and_then(common_count) == Some(1);
    let halves = |taps: TapLists| taps.pixels.iter().enumerate().all(|(i, &pixel)| pixel == i / 2);
    let doubles = is_full && inner == 1 && new == 2 * old && how.across.is_some_and(halves);
    let copy_row = |x: &[T], y: &mut [T]| match how.across {
        None => y.copy_from_slice(x),
        Some(_) if doubles => {
            y.as_chunks_mut().0.iter_mut().zip(x).for_each(|(y, &x)| *y = [x, x]);
        }
        Some(taps) if is_full && inner == 1 => {
            y.iter_mut().zip(taps.pixels).for_each(|(y, &pixel)| *y = x[pixel]);
        }
        Some(taps) if is_full && inner == 3 => {
            let (x, y) = (x.as_chunks::<3>().0, y.as_chunks_mut().0);
            y.iter_mut().zip(taps.pixels).for_each(|(y, &pixel)| *y = x[pixel]);
        }
        Some(taps) => {
            for (i, y) in y.chunks_exact_mut(inner).enumerate() {
                match taps.pixels[taps.entries(i)].first() {
                    Some(pixel) => y.copy_from_slice(&x[pixel * inner..][..inner]),
                    None => y.fill(fill),
                }
            }
        }
    };
    let nanos = y.len() / 16;
    how.in_bands(cast_slice_mut::<_, T>(y), nanos, |first, y| {
        let (mut previous, mut image, mut row) = (None, first / rows, first % rows);
        for start in (0..y.len()).step_by(new) {
            let pixel = |taps: TapLists| taps.pixels[taps.entries(row)].first().copied();
            let source = how.down.map_or(Some(row), pixel).map(|row| image * how.height + row);
            match source {
                None => y[start..][..new].fill(fill),
                Some(_) if source == previous => y.copy_within(start - new..start, start),
                Some(source) => copy_row(&x[source * old..][..old], &mut y[start..][..new]),
            }
            (previous, image, row) =
                if row + 1 == rows { (source, image + 1, 0) } else { (source, image, row + 1) };
        }
    });
}

/// Sums the weighted pixels that each position reads.
pub fn blend(element: ElementType, x: &[u8], how: Stretches, fill: f64, y: &mut [u8]) {
    for_float!(element, blend_rows(cast_slice(x), how, fill, cast_slice_mut(y)));
}

/// The taps of one axis, with weights of the data's type.
struct Blender<'a, T> {
    taps: TapLists<'a>,
    weights: Vec<T>,
    count: Option<usize>,
    fill: T,
}

impl<'a, T: Float> Blender<'a, T> {
    fn new(taps: TapLists<'a>, fill: f64) -> Self {
        let mut weights = filled(T::of(0.0), taps.weights.len());
        weights.iter_mut().zip(taps.weights).for_each(|(narrow, &wide)| *narrow = T::of(wide));
        Self { taps, weights, count: common_count(taps), fill: T::of(fill) }
    }

    /// Computes one position, whose pixels are long runs of elements.
    #[inline(always)]
    fn position<'x>(&self, position: usize, run: impl Fn(usize) -> &'x [T], y: &mut [T]) {
        let entries = self.taps.entries(position);
        if entries.len() > LONG {
            return self.long_position(entries, &run, y);
        }
        let (pixels, weights) = (&self.taps.pixels[entries.clone()], &self.weights[entries]);
        let ((pairs, last), weight_pairs) = (pixels.as_chunks::<2>(), weights.as_chunks::<2>().0);
        for (i, (&[a, b], &[u, v])) in pairs.iter().zip(weight_pairs).enumerate() {
            let terms = y.iter_mut().zip(run(a)).zip(run(b));
            if i == 0 {
                terms.for_each(|((y, &a), &b)| *y = a * u + b * v);
            } else {
                terms.for_each(|((y, &a), &b)| *y = *y + (a * u + b * v));
            }
        }
        if pairs.is_empty() {
            y.fill(if last.is_empty() { self.fill } else { T::of(0.0) });
        }
        if let (&[a], Some(&u)) = (last, weights.last()) {
            y.iter_mut().zip(run(a)).for_each(|(y, &a)| *y = *y + a * u);
        }
    }

    #[inline(never)]
    fn long_position<'x>(
        &self,
        entries: Range<usize>,
        run: &dyn Fn(usize) -> &'x [T],
        y: &mut [T],
    ) {
        with_scratch(y.len(), |sums: &mut [f64]| {
            sums.fill(0.0);
            for entry in entries {
                let (x, weight) = (run(self.taps.pixels[entry]), self.taps.weights[entry]);
                sums.iter_mut().zip(x).for_each(|(sum, &x)| *sum += x.into() * weight);
            }
            y.iter_mut().zip(sums).for_each(|(y, sum)| *y = T::of(*sum));
        });
    }

    /// Computes all positions, whose pixels are `inner` elements. `x` has the whole axis.
    #[inline(never)]
    fn row(&self, x: &[T], inner: usize, y: &mut [T]) {
        vectorised(
            #[inline(always)]
            || match (self.count, inner) {
                (_, WIDE..) => {
                    for (i, y) in y.chunks_exact_mut(inner).enumerate() {
                        self.position(i, |pixel| &x[pixel * inner..][..inner], y);
                    }
                }
                (Some(2), 1) => self.regular_row::<2, 1>(x, y),
                (Some(2), 3) => self.regular_row::<2, 3>(x, y),
                (Some(2), 4) => self.regular_row::<2, 4>(x, y),
                (Some(4), 1) => self.regular_row::<4, 1>(x, y),
                (Some(4), 3) => self.regular_row::<4, 3>(x, y),
                (_, 1) => self.irregular_row(x, 1, y),
                _ => self.irregular_row(x, inner, y),
            },
        );
    }

    #[inline(always)]
    fn regular_row<const TAPS: usize, const INNER: usize>(&self, x: &[T], y: &mut [T]) {
        let (x, y) = (x.as_chunks::<INNER>().0, y.as_chunks_mut::<INNER>().0);
        let taps = self.taps.pixels.as_chunks::<TAPS>().0.iter();
        for (y, (pixels, weights)) in y.iter_mut().zip(taps.zip(self.weights.as_chunks::<TAPS>().0))
        {
            // SAFETY: `Stretches::new` checked the pixels against the length of the axis.
            let term =
                |tap: usize, i: usize| unsafe { x.get_unchecked(pixels[tap])[i] } * weights[tap];
            for (i, y) in y.iter_mut().enumerate() {
                *y = (1..TAPS).fold(term(0, i), |sum, tap| sum + term(tap, i));
            }
        }
    }

    #[inline(always)]
    fn irregular_row(&self, x: &[T], inner: usize, y: &mut [T]) {
        for (position, y) in y.chunks_exact_mut(inner).enumerate() {
            let entries = self.taps.entries(position);
            if entries.len() > LONG {
                let taps =
                    self.taps.pixels[entries.clone()].iter().zip(&self.taps.weights[entries]);
                for (i, y) in y.iter_mut().enumerate() {
                    *y =
                        T::of(taps.clone().map(|(pixel, w)| x[pixel * inner + i].into() * w).sum());
                }
                continue;
            }
            let start = if entries.is_empty() { self.fill } else { T::of(0.0) };
            let taps = self.taps.pixels[entries.clone()].iter().zip(&self.weights[entries]);
            for (i, y) in y.iter_mut().enumerate() {
                *y = taps.clone().fold(start, |sum, (pixel, &w)| sum + x[pixel * inner + i] * w);
            }
        }
    }

    /// As [`position`](Self::position), where pixel `p` is row `p % slots` of `rows`.
    #[inline(never)]
    fn column(&self, position: usize, rows: &[T], slots: usize, y: &mut [T]) {
        let length = y.len();
        let slot = |pixel: usize| if pixel < slots { pixel } else { pixel & (slots - 1) };
        vectorised(
            #[inline(always)]
            || self.position(position, |pixel| &rows[slot(pixel) * length..][..length], y),
        );
    }

    /// The most rows that lie between the first and the last that one position reads.
    fn reach(&self) -> usize {
        let reach = |position: usize| match &self.taps.pixels[self.taps.entries(position)] {
            [first, .., last] => last - first + 1,
            _ => 1,
        };
        (0..self.taps.ends.len()).map(reach).max().unwrap_or(1)
    }
}

fn blend_rows<T: Float>(x: &[T], how: Stretches, fill: f64, y: &mut [T]) {
    let (rows, [old, new], height, inner) = (how.rows(), how.row_lengths(), how.height, how.inner);
    let [down, across] = [how.down, how.across].map(|taps| Some(Blender::<T>::new(taps?, fill)));
    // The pass across is the slower, so it goes where there are fewer rows. But a fill is exact only
    // if no pass follows it.
    let has_fill = |taps: TapLists| (0..taps.ends.len()).any(|i| taps.entries(i).is_empty());
    let is_across_first = rows > height && !how.across.is_some_and(has_fill);
    let slots = down.as_ref().map_or(1, Blender::reach).next_power_of_two();
    let nanos = (x.len() + y.len()) / 4;
    how.in_bands(y, nanos, |first, y| {
        let room = if is_across_first { slots * new } else { old };
        with_scratch(room, |room: &mut [T]| {
            // The row of `x` that each slot holds, after its pass across.
            let mut held = filled(usize::MAX, if is_across_first { slots } else { 0 });
            let (mut top, mut row) = (first / rows * height, first % rows);
            for y in y.chunks_exact_mut(new) {
                let image = &x[top * old..][..height * old];
                match (&down, &across) {
                    (Some(down), None) => down.column(row, image, height, y),
                    (None, Some(across)) => across.row(image, inner, y),
                    (Some(down), _) if down.taps.entries(row).is_empty() => y.fill(down.fill),
                    (Some(down), Some(across)) if is_across_first => {
                        for &pixel in &down.taps.pixels[down.taps.entries(row)] {
                            let slot = pixel & (slots - 1);
                            if std::mem::replace(&mut held[slot], top + pixel) != top + pixel {
                                let source = &image[pixel * old..][..old];
                                across.row(source, inner, &mut room[slot * new..][..new]);
                            }
                        }
                        down.column(row, room, slots, y);
                    }
                    (Some(down), Some(across)) => {
                        down.column(row, image, height, room);
                        across.row(room, inner, y);
                    }
                    (None, None) => unreachable!("some axis is resampled"),
                }
                (top, row) = if row + 1 == rows { (top + height, 0) } else { (top, row + 1) };
            }
        });
    });
}
