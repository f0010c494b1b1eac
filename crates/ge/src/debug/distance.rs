//! How far one tensor is from another.

use crate::Tensor;

/// A larger tensor is kept as about this many evenly spaced elements.
const SAMPLE_LENGTH: usize = 1 << 14;

/// The norm of the difference over that of the first side, among the pairs that are finite.
fn relative_error<'a>(pairs: impl Iterator<Item = (&'a f64, &'a f64)>) -> f64 {
    let (mut difference, mut exact, mut other) = (0f64, 0f64, 0f64);
    for (&a, &b) in pairs.filter(|(a, b)| a.is_finite() && b.is_finite()) {
        (difference, exact, other) = (difference.hypot(a - b), exact.hypot(a), other.hypot(b));
    }
    match exact {
        _ if difference == 0.0 => 0.0,
        0.0 => difference / other,
        _ => difference / exact,
    }
}

/// The relative error over all elements, and the offset of the first that differs most. The error
/// is infinite if a NaN or an infinity on one side has no equal on the other.
pub(super) fn between(exact: &[f64], other: &[f64]) -> (f64, usize) {
    let gap = |(&a, &b): (&f64, &f64)| match a == b || a.is_nan() && b.is_nan() {
        true => 0.0,
        false if a.is_finite() && b.is_finite() => (a - b).abs(),
        false => f64::INFINITY,
    };
    let pairs = exact.iter().zip(other);
    let gaps = pairs.clone().map(gap).enumerate();
    let (worst, widest) =
        gaps.fold((0, 0.0), |most, this| if this.1 > most.1 { this } else { most });
    (if widest.is_finite() { relative_error(pairs) } else { widest }, worst)
}

/// The index of the element at that offset.
pub(super) fn position_of(mut offset: usize, shape: &[usize]) -> Vec<usize> {
    let mut index = shape.to_vec();
    for length in index.iter_mut().rev().filter(|length| **length > 0) {
        (*length, offset) = (offset % *length, offset / *length);
    }
    index
}

/// What is kept of a tensor, to compare that of another run with.
#[derive(Default)]
pub(super) struct Sample {
    shape: Vec<usize>,
    stride: usize,
    values: Vec<f64>,
    nonfinite: usize,
    pub largest: f64,
}

impl Sample {
    pub fn of(tensor: &Tensor) -> Self {
        let all = tensor.to_f64s().unwrap_or_default();
        // An odd stride does not keep to one column of a matrix whose width is a power of two.
        let stride = all.len().div_ceil(SAMPLE_LENGTH) | 1;
        let finite = || all.iter().filter(|x| x.is_finite());
        Self {
            shape: tensor.shape().to_vec(),
            stride,
            values: all.iter().step_by(stride).copied().collect(),
            nonfinite: all.len() - finite().count(),
            largest: finite().fold(0.0, |largest, x| x.abs().max(largest)),
        }
    }

    /// Keeps only what shows an overflow.
    pub fn without_values(self) -> Self {
        Self { values: Vec::new(), ..self }
    }

    /// It is infinite if `other` has more NaNs and infinities.
    pub fn error(&self, other: &Tensor) -> f64 {
        let nonfinite = other.to_f64s().into_iter().flatten().filter(|x| !x.is_finite()).count();
        if nonfinite > self.nonfinite { f64::INFINITY } else { self.error_of_finite(other) }
    }

    pub fn error_of_finite(&self, other: &Tensor) -> f64 {
        if other.shape() != self.shape {
            return 1.0;
        }
        let values = other.to_f64s().unwrap_or_default();
        relative_error(self.values.iter().zip(values.iter().step_by(self.stride)))
    }
}
