//! Where a value's elements lie. Transposes, slices, broadcasts and most reshapes only change this.

use ge_ir::DataType;
use ge_prim::{Dim, Span};

/// A place in the scheduler's list of buffers.
pub(super) type BufferId = usize;

/// The offset and the strides count elements.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct View {
    pub buffer: BufferId,
    pub data_type: DataType,
    pub offset: Dim,
    pub shape: Vec<Dim>,
    pub strides: Vec<Dim>,
    /// Whether a stride may be negative.
    pub reversed: bool,
}

/// The axes of a row-major layout, from the outermost.
pub(super) fn row_major(rank: usize) -> Vec<usize> {
    (0..rank).collect()
}

/// The order that swaps the last two axes.
pub(super) fn matrix_transpose(rank: usize) -> Option<Vec<usize>> {
    Some((0..rank.checked_sub(2)?).chain([rank - 1, rank - 2]).collect())
}

/// A size's value if every symbol were moderately large: enough to rank strides and buffers.
pub(super) fn magnitude(dim: &Dim) -> u64 {
    let term = |(coefficient, factors): (i64, &[_])| {
        coefficient.unsigned_abs().saturating_mul(64u64.saturating_pow(factors.len() as u32))
    };
    dim.terms().map(term).fold(0, u64::saturating_add)
}

impl View {
    /// All of a buffer, with its axes nested in `order`, from the outermost.
    pub fn dense(buffer: BufferId, data_type: DataType, shape: &[Dim], order: &[usize]) -> Self {
        let (mut strides, mut step) = (vec![Dim::ZERO; shape.len()], Dim::ONE);
        for &axis in order.iter().rev() {
            strides[axis] = step.clone();
            step = step * &shape[axis];
        }
        Self {
            buffer,
            data_type,
            offset: Dim::ZERO,
            shape: shape.to_vec(),
            strides,
            reversed: false,
        }
    }

    pub fn rank(&self) -> usize {
        self.shape.len()
    }

    pub fn count(&self) -> Dim {
        self.shape.iter().product()
    }

    /// Whether the elements adjoin, with the axes nested in `order`.
    pub fn is_dense_in(&self, order: &[usize]) -> bool {
        let mut step = Dim::ONE;
        order.iter().rev().filter(|&&axis| !self.shape[axis].is_one()).all(|&axis| {
            let adjoins = self.strides[axis] == step;
            step = &step * &self.shape[axis];
            adjoins
        })
    }

    pub fn is_row_major(&self) -> bool {
        self.is_dense_in(&row_major(self.rank()))
    }

    pub fn is_broadcast(&self) -> bool {
        self.shape.iter().zip(&self.strides).any(|(dim, step)| !dim.is_one() && *step == Dim::ZERO)
    }

    /// The axes as they nest in memory. Those of length 1 keep their places.
    pub fn order(&self) -> Vec<usize> {
        let mut order = row_major(self.rank());
        if !self.is_broadcast() {
            let long = order.iter().copied().filter(|&axis| !self.shape[axis].is_one());
            let places: Vec<usize> = long.collect();
            let mut axes = places.clone();
            axes.sort_by_key(|&axis| std::cmp::Reverse(magnitude(&self.strides[axis])));
            places.into_iter().zip(axes).for_each(|(place, axis)| order[place] = axis);
        }
        order
    }

    pub fn transpose(&self, order: &[usize]) -> Self {
        let permuted = |dims: &[Dim]| order.iter().map(|&axis| dims[axis].clone()).collect();
        Self { shape: permuted(&self.shape), strides: permuted(&self.strides), ..self.clone() }
    }

    pub fn broadcast(&self, shape: &[Dim]) -> Self {
        let mut strides = vec![Dim::ZERO; shape.len() - self.rank()];
        let kept =
            |(dim, stride): (&Dim, &Dim)| if dim.is_one() { Dim::ZERO } else { stride.clone() };
        strides.extend(self.shape.iter().zip(&self.strides).map(kept));
        Self { shape: shape.to_vec(), strides, ..self.clone() }
    }

    /// Each element as several of a narrower type, along a new last axis.
    pub fn split_into(&self, data_type: DataType) -> Self {
        let pieces = self.data_type.size() / data_type.size();
        let mut view = Self { data_type, offset: &self.offset * pieces, ..self.clone() };
        view.strides.iter_mut().for_each(|stride| *stride = &*stride * pieces);
        view.shape.push(pieces.into());
        view.strides.push(Dim::ONE);
        view
    }

    pub fn slice(&self, spans: &[Span]) -> Self {
        let mut view = self.clone();
        for (axis, span) in spans.iter().enumerate() {
            view.offset = view.offset + &span.start * &self.strides[axis];
            view.shape[axis] = span.length.clone();
            view.strides[axis] = &self.strides[axis] * span.step;
            view.reversed |= span.step < 0;
        }
        view
    }

    /// Takes a span of one axis, and all of the others.
    pub fn narrow(&self, axis: usize, span: Span) -> Self {
        let mut spans: Vec<_> = self.shape.iter().map(|dim| Span::new(0, dim)).collect();
        spans[axis] = span;
        self.slice(&spans)
    }

    /// The same elements under another shape, if strides can express that for all sizes.
    pub fn reshape(&self, shape: &[Dim]) -> Option<Self> {
        // Runs of evenly spaced elements, from the innermost: their count and spacing.
        let mut runs: Vec<(Dim, Dim)> = Vec::new();
        for (dim, stride) in self.shape.iter().zip(&self.strides).rev() {
            match runs.last_mut() {
                _ if dim.is_one() => {}
                Some((count, step)) if *stride == &*count * &*step => *count = &*count * dim,
                _ => runs.push((dim.clone(), stride.clone())),
            }
        }
        let mut strides = vec![Dim::ZERO; shape.len()];
        let (mut run, mut taken) = (0, Dim::ONE);
        for (axis, dim) in shape.iter().enumerate().rev().filter(|(_, dim)| !dim.is_one()) {
            if run + 1 < runs.len() && taken == runs[run].0 {
                (run, taken) = (run + 1, Dim::ONE);
            }
            strides[axis] = runs.get(run).map_or(taken.clone(), |(_, step)| step * &taken);
            taken = taken * dim;
        }
        (run + 1 >= runs.len()).then(|| Self { shape: shape.to_vec(), strides, ..self.clone() })
    }
}
