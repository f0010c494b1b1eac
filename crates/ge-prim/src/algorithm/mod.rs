//! Work that a formula of other primitives could do only at a higher order of cost.

mod matrices;
mod regions;
mod resampling;
mod taps;

use crate::{Dim, MatrixRoutine, SpecialFunction, Window};
pub use matrices::matrix_results;
pub use regions::{RegionPooling, RoiAlign};
pub use resampling::{Mapping, Resampling, ResizeFilter, Rounding, Stretch};
pub use taps::AxisTaps;

/// Those that compute with floats take float32 and float64. A complex number is a last axis of
/// length 2, and where either may be given, a real one is a last axis of length 1.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Algorithm {
    /// The first `count` of the positions that [`Prim::ArgSort`](crate::Prim::ArgSort) gives.
    TopK { axis: usize, count: Dim, descending: bool },
    /// For each window of `[n, c, ..]`, the int64 position of its first maximum in the flattened
    /// image, or -1 if it holds only padding. NaN is the greatest.
    ArgPool { kernel: Vec<usize>, window: Window },
    /// The discrete Fourier transform of `[.., m, parts]`, cut or padded with zeros to `length`.
    /// With `one_sided` the signal is real, and its spectrum has `length / 2 + 1` bins.
    Fourier { length: Dim, inverse: bool, one_sided: bool },
    /// Of `[n, m, parts]` and a window: the transform of every `hop`-th run of the signal times the
    /// window, as `[n, frames, bins, 2]`.
    ShortFourier { hop: Dim, one_sided: bool },
    /// Changes the lengths of some axes. The nearest filter takes any type.
    Resample(Resampling),
    /// Of `[n, c, ..]` and `[n, points, axes]`: the image at each point, as `[n, c, points]`. A
    /// point lists the last axis first, and runs from -1 to 1.
    GridSample(GridSampling),
    /// Of `[n, c, h, w]`, boxes `[regions, 4]` as x1, y1, x2, y2, and each one's int64 image: the
    /// pooled bins, as `[regions, c, rows, columns]`.
    RoiAlign(RoiAlign),
    /// Of float64 `[count, rows, columns, parts]`: each matrix's [results](matrix_results), flat and
    /// one after another, as `[count, length, parts]`. One matrix may serve all right-hand sides.
    Matrix(MatrixRoutine),
    /// Of float64 operands of one shape.
    Special(SpecialFunction),
}

impl Algorithm {
    pub(crate) fn dims_mut(&mut self) -> Vec<&mut Dim> {
        match self {
            Self::TopK { count: dim, .. }
            | Self::Fourier { length: dim, .. }
            | Self::ShortFourier { hop: dim, .. } => vec![dim],
            Self::ArgPool { window, .. } => window.pads.iter_mut().flatten().collect(),
            Self::Resample(how) => how.stretches.iter_mut().map(|s| &mut s.length).collect(),
            Self::GridSample(_) | Self::RoiAlign(_) => Vec::new(),
            Self::Matrix(_) | Self::Special(_) => Vec::new(),
        }
    }

    pub(crate) fn arity(&self) -> usize {
        match self {
            Self::ShortFourier { .. } | Self::GridSample(_) => 2,
            Self::RoiAlign(_) => 3,
            Self::Matrix(routine) => routine.arity(),
            Self::Special(function) => function.arity(),
            _ => 1,
        }
    }

    pub(crate) fn name(&self) -> &'static str {
        match self {
            Self::TopK { .. } => "topk",
            Self::ArgPool { .. } => "argpool",
            Self::Fourier { .. } => "fourier",
            Self::ShortFourier { .. } => "shortfourier",
            Self::Resample(_) => "resample",
            Self::GridSample(_) => "gridsample",
            Self::RoiAlign(_) => "roialign",
            Self::Matrix(routine) => routine.name(),
            Self::Special(_) => "special",
        }
    }
}

/// A coordinate is computed in the operands' type, since that decides which pixel is nearest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct GridSampling {
    pub interpolation: Interpolation,
    pub beyond: Beyond,
    /// Whether -1 and 1 are the centres of the outermost pixels, and not their outer edges.
    pub aligns_corners: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Interpolation {
    /// Ties go to even.
    Nearest,
    Linear,
    /// With the coefficient -0.75.
    Cubic,
}

/// What lies outside an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Beyond {
    Zeros,
    Border,
    Reflection,
}

/// An algorithm whose data decide the length of its results, so that it is a [`HostCall`](crate::HostCall).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Selection {
    /// Non-maximum suppression, of boxes `[n, boxes, 4]`, scores `[n, classes, boxes]`, and scalars:
    /// the int64 count to keep of each class, the greatest overlap and, optionally, a score to exceed.
    /// The result is int64 `[kept, 3]`: image, class and box, by falling score and then by box.
    ///
    /// A box is two opposite corners or, with `centred`, its centre and its sides. It goes if its
    /// intersection with a kept one, divided by their union, exceeds the overlap, or its score is NaN.
    Suppress { centred: bool },
    /// Of a matrix, in int64: where each distinct row first appears, which of those each row is, and
    /// how often each appears. NaN differs from itself, and sorts last.
    Unique { sorted: bool },
}
