//! Sampling images at points that run from -1 to 1.

use std::ops::Range;

use bytemuck::{cast_slice, cast_slice_mut};

use super::sampling::{Images, PointReads, sample};
use super::{Float, for_float, vectorised};
use crate::memory::reserve;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Interpolation {
    Nearest,
    Linear,
    Cubic,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Beyond {
    Zeros,
    Border,
    Reflection,
}

#[derive(Clone, Copy)]
pub struct GridMode {
    pub interpolation: Interpolation,
    pub beyond: Beyond,
    pub aligns_corners: bool,
}

/// Each image has `points` in `grid`, which list the last axis first.
pub fn grid_sample(images: Images, grid: &[u8], points: usize, mode: GridMode, y: &mut [u8]) {
    for_float!(
        images.element,
        at_points(images, cast_slice(grid), points, mode, cast_slice_mut(y))
    );
}

/// An axis on which the grid's -1 is at `edge`, and its 1 is `span` further on.
#[derive(Clone, Copy)]
struct GridAxis {
    last: f64,
    edge: f64,
    span: f64,
    /// From one pixel to the next, in the flattened image.
    step: usize,
    beyond: Beyond,
}

impl GridAxis {
    #[inline(always)]
    fn coordinate<T: Float>(&self, unit: T) -> f64 {
        ((unit + T::of(1.0)) * T::of(0.5) * T::of(self.span) + T::of(self.edge)).into()
    }

    #[inline(always)]
    fn reflected(&self, at: f64) -> f64 {
        if self.beyond != Beyond::Reflection || (0.0..=self.last).contains(&at) {
            return at;
        }
        let (offset, period) = ((at - self.edge).abs(), 2.0 * self.span);
        let phase = if offset < period { offset } else { offset % period };
        self.span - (phase - self.span).abs() + self.edge
    }

    /// The offset of the pixel that stands for this one, unless that is zero.
    #[inline(always)]
    fn offset(&self, pixel: f64) -> Option<usize> {
        let counts = self.beyond != Beyond::Zeros || (0.0..=self.last).contains(&pixel);
        counts.then(|| pixel.max(0.0).min(self.last) as i64 as usize * self.step)
    }

    /// The `N` pixels around a point, and their weights.
    #[inline(always)]
    fn reads<T: Float, const N: usize>(&self, unit: T) -> [(Option<usize>, T); N] {
        let at = self.coordinate(unit);
        if N == 1 {
            return [(self.offset(self.reflected(at).round_ties_even()), T::of(1.0)); N];
        }
        let (below, mut reads) = (at.floor(), [(None, T::of(0.0)); N]);
        for (i, read) in reads.iter_mut().enumerate() {
            let offset = i as f64 + 1.0 - (N / 2) as f64;
            let d = (at - below - offset).abs();
            let weight = match (N, i) {
                (2, _) => 1.0 - d,
                (_, 1 | 2) => (1.25 * d - 2.25) * d * d + 1.0,
                _ => ((3.75 - 0.75 * d) * d - 6.0) * d + 3.0,
            };
            *read = (self.offset(self.reflected(below + offset)), T::of(weight));
        }
        reads
    }
}

fn at_points<T: Float>(images: Images, grid: &[T], points: usize, mode: GridMode, y: &mut [T]) {
    let (mut axes, mut step) = (Vec::new(), 1);
    for &length in images.shape.iter().rev() {
        let last = length as f64 - 1.0;
        let (edge, span) = if mode.aligns_corners { (0.0, last) } else { (-0.5, last + 1.0) };
        axes.push(GridAxis { last, edge, span, step, beyond: mode.beyond });
        step *= length;
    }
    let list = |image: usize, run: Range<usize>, list: &mut PointReads<T>| {
        let grid = &grid[(image * points + run.start) * axes.len()..][..run.len() * axes.len()];
        vectorised(
            #[inline(always)]
            || match mode.interpolation {
                Interpolation::Nearest => list_terms::<T, 1>(&axes, grid, list),
                Interpolation::Linear => list_terms::<T, 2>(&axes, grid, list),
                Interpolation::Cubic => list_terms::<T, 4>(&axes, grid, list),
            },
        );
        image
    };
    sample(images, points, None, &list, y);
}

#[inline(always)]
fn list_terms<T: Float, const N: usize>(axes: &[GridAxis], grid: &[T], list: &mut PointReads<T>) {
    let PointReads { terms, ends } = list;
    reserve(terms, (grid.len() / axes.len()).saturating_mul(N.saturating_pow(axes.len() as u32)));
    if let [across, down] = axes {
        for &[x, y] in grid.as_chunks().0 {
            let columns = across.reads::<T, N>(x);
            for (row, weight) in down.reads::<T, N>(y) {
                for (column, share) in columns {
                    if let (Some(row), Some(column)) = (row, column) {
                        terms.push((row + column, weight * share));
                    }
                }
            }
            ends.push(terms.len());
        }
        return;
    }
    for point in grid.chunks_exact(axes.len()) {
        let start = terms.len();
        terms.push((0, T::of(1.0)));
        for (axis, &unit) in axes.iter().zip(point) {
            // The first read takes the place of the terms so far, once the others have copied them.
            let (end, mut first) = (terms.len(), None);
            for (offset, share) in axis.reads::<T, N>(unit) {
                match (offset, first) {
                    (None, _) => {}
                    (Some(offset), None) => first = Some((offset, share)),
                    (Some(offset), Some(_)) => {
                        for i in start..end {
                            terms.push((terms[i].0 + offset, terms[i].1 * share));
                        }
                    }
                }
            }
            match first {
                Some((offset, share)) => {
                    terms[start..end].iter_mut().for_each(|t| *t = (t.0 + offset, t.1 * share));
                }
                None => terms.truncate(start),
            }
        }
        ends.push(terms.len());
    }
}
