//! Sparse tensors as triples of coordinates, values and a dense shape.
//!
//! Irregular work is done on the coordinates alone. It gives positions, which primitives apply to
//! values of any type.

use std::borrow::Cow;
use std::cmp::Ordering;

use ge_ir::DataType::Int64;
use ge_ir::{Code, Diagnostic, Tensor, TypeSet};
use ge_prim::{Dim, Lowering, Prim, Reduction, Result, Scalar, Sketch, Span, Type, ValueId};

use crate::checks::Checks;
use crate::idioms::Idioms;
use crate::places::Places;
use crate::procedure::{Procedures, room_for, try_collect};

pub(crate) type Ports<'a> = [&'a str; 3];

pub(crate) const PLAIN: Ports = ["indices", "values", "shape"];
pub(crate) const FIRST: Ports = ["x1_indices", "x1_values", "x1_shape"];
pub(crate) const SECOND: Ports = ["x2_indices", "x2_values", "x2_shape"];

#[derive(Clone, Copy)]
pub(crate) struct Triple {
    /// Int64, as `[count, rank]`.
    pub indices: ValueId,
    pub values: ValueId,
    /// An int64 vector.
    pub shape: ValueId,
}

/// An integer input whose rank is in that range, in int64.
pub(crate) fn wide_integers(
    cx: &mut Lowering,
    port: &str,
    ranks: impl std::ops::RangeBounds<usize>,
) -> Result<ValueId> {
    let value = cx.ranked_input(port, ranks)?;
    cx.require_type(value, TypeSet::INTEGERS, port)?;
    cx.cast(value, Int64)
}

impl Triple {
    pub fn read(cx: &mut Lowering, ports: Ports) -> Result<Self> {
        let parts = cx.inputs(ports)?;
        Self::checked(cx, parts, ports)
    }

    /// The members of the dynamic inputs `indices`, `values` and `shapes`.
    pub fn read_all(cx: &mut Lowering) -> Result<Vec<Self>> {
        let ports = ["indices", "values", "shapes"];
        let [indices, values, shapes] = ports.map(|port| cx.dynamic_input(port));
        let (indices, values, shapes) = (indices?, values?, shapes?);
        cx.require_equal(
            values.len(),
            indices.len(),
            "`values` needs a tensor for each of `indices`",
        )?;
        cx.require_equal(
            shapes.len(),
            indices.len(),
            "`shapes` needs a tensor for each of `indices`",
        )?;
        (0..indices.len())
            .map(|i| Self::checked(cx, [indices[i], values[i], shapes[i]], ports))
            .collect()
    }

    /// A coordinate outside the shape fails the run, though only after any procedure has seen it.
    fn checked(
        cx: &mut Lowering,
        [indices, values, shape]: [ValueId; 3],
        ports: Ports,
    ) -> Result<Self> {
        cx.require_type(indices, TypeSet::INTEGERS, ports[0])?;
        cx.require_type(shape, TypeSet::INTEGERS, ports[2])?;
        let [count, rank] = cx.dims(indices, ports[0])?;
        cx.require_lengths(values, &[count], ports[1])?;
        cx.require_lengths(shape, &[rank], ports[2])?;
        let (indices, shape) = (cx.cast(indices, Int64)?, cx.cast(shape, Int64)?);
        cx.assert_not_negative(shape, ports[2])?;
        let is_inside = is_below(cx, indices, shape)?;
        let message = format!("`{}` has a coordinate outside `{}`", ports[0], ports[2]);
        cx.assert(is_inside, Code::IndexOutOfRange, &message)?;
        Ok(Self { indices, values, shape })
    }

    pub fn rank(self, cx: &mut Lowering) -> Result<usize> {
        let [rank, length] = [cx.dim(self.indices, 1)?, cx.count(self.shape)?];
        let rank = cx.known(rank).or_else(|_| cx.known(length))?;
        cx.require_at_most(rank, ge_ir::limits::MAX_RANK, "a sparse tensor has too many axes")?;
        Ok(rank as usize)
    }

    /// The entries at those positions.
    pub fn take(self, cx: &mut Lowering, positions: ValueId) -> Result<Self> {
        let (indices, values) =
            (take(cx, self.indices, positions)?, take(cx, self.values, positions)?);
        Ok(Self { indices, values, ..self })
    }

    /// The entries for which a bool vector is true.
    pub fn filter(self, cx: &mut Lowering, is_kept: ValueId) -> Result<Self> {
        let positions = cx.non_zero(is_kept)?;
        let positions = cx.flatten(positions)?;
        self.take(cx, positions)
    }

    /// In row-major order. Equal coordinates keep theirs.
    pub fn sorted(self, cx: &mut Lowering) -> Result<Self> {
        let order = Groups::of(cx, self.indices)?.order;
        self.take(cx, order)
    }

    pub fn parts(self) -> [ValueId; 3] {
        [self.indices, self.values, self.shape]
    }
}

/// Whether each int64 is from 0 up to but not including its limit.
pub(crate) fn is_below(cx: &mut Lowering, x: ValueId, limits: ValueId) -> Result<ValueId> {
    let zero = cx.scalar_like(0.0, x)?;
    let sides = [cx.map(Scalar::Le, [zero, x])?, cx.map(Scalar::Lt, [x, limits])?];
    cx.map(Scalar::And, sides)
}

pub(crate) fn require_same(cx: &mut Lowering, pair: [ValueId; 2], rule: &str) -> Result<()> {
    let shape = cx.shape(pair[0])?;
    cx.require_shape(pair[1], &shape, rule)?;
    let is_same = cx.map(Scalar::Eq, pair)?;
    cx.assert(is_same, Code::ShapeMismatch, rule)
}

pub(crate) fn take(cx: &mut Lowering, x: ValueId, positions: ValueId) -> Result<ValueId> {
    cx.emit(Prim::Gather(0), &[x, positions])
}

/// A vector of zeros, but for the values that are combined at each position.
pub(crate) fn placed(
    cx: &mut Lowering,
    [values, positions]: [ValueId; 2],
    length: Dim,
    how: Option<Reduction>,
) -> Result<ValueId> {
    let wide = if how == Some(Reduction::Sum) { cx.widen(values)? } else { values };
    let mut y = cx.full(0.0, cx.data_type(wide), &[length])?;
    if how == Some(Reduction::Max) {
        // The zeros must take no part.
        y = cx.emit(Prim::Scatter(0, None), &[y, positions, wide])?;
    }
    let y = cx.emit(Prim::Scatter(0, how), &[y, positions, wide])?;
    cx.cast(y, cx.data_type(values))
}

/// The rows of an int64 matrix, with equal ones together.
pub(crate) struct Groups {
    /// The positions that sort the rows.
    pub order: ValueId,
    /// The number of each row's group.
    pub ids: ValueId,
    /// The distinct rows, in ascending order.
    pub keys: ValueId,
    pub count: Dim,
}

impl Groups {
    pub fn of(cx: &mut Lowering, rows: ValueId) -> Result<Self> {
        let shape = [cx.dim(rows, 0)?];
        let each = Sketch::from(Type::new(Int64, &shape[..]));
        let results = vec![each.clone(), each, Sketch::of_rank(Int64, 1)];
        let found = cx.procedure(&[rows], results, |operands| {
            let rows = Rows::of(&operands[0]);
            let order = rows.sorted_order()?;
            let (mut ids, mut firsts) =
                (ge_ir::try_filled(0, rows.count)?, room_for(&[rows.count])?);
            for group in order.chunk_by(|&a, &b| compare(rows.at(a), rows.at(b)).is_eq()) {
                group.iter().for_each(|&row| ids[row as usize] = firsts.len() as i64);
                firsts.push(group[0]);
            }
            Ok([order, ids, firsts].map(Tensor::vector).into())
        })?;
        let (order, ids) = (cx.reshape(found[0], &shape)?, cx.reshape(found[1], &shape)?);
        Ok(Self { order, ids, keys: take(cx, rows, found[2])?, count: cx.count(found[2])? })
    }

    /// The groups of the rows of both matrices, and the ids of each one's own rows.
    pub fn of_both(cx: &mut Lowering, pair: [ValueId; 2]) -> Result<(Self, [ValueId; 2])> {
        let (rows, first, second) =
            (cx.concat(&pair, 0)?, cx.dim(pair[0], 0)?, cx.dim(pair[1], 0)?);
        let groups = Self::of(cx, rows)?;
        let spans = [Span::new(0, &first), Span::new(first, second)];
        let [first, second] = spans.map(|span| cx.slice(groups.ids, 0, span));
        Ok((groups, [first?, second?]))
    }
}

/// A procedure's view of an int64 matrix.
pub(crate) struct Rows<'a> {
    words: Cow<'a, [i64]>,
    pub count: usize,
    pub width: usize,
}

impl<'a> Rows<'a> {
    pub fn of(matrix: &'a Tensor) -> Self {
        Self { words: matrix.words(), count: matrix.shape()[0], width: matrix.shape()[1] }
    }

    /// All the rows, one after another.
    pub fn words(&self) -> &[i64] {
        &self.words
    }

    #[inline(always)]
    pub fn at(&self, row: i64) -> &[i64] {
        &self.words[row as usize * self.width..][..self.width]
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[i64]> {
        (0..self.count).map(|row| self.at(row as i64))
    }

    /// Whether each row is less than the next.
    pub fn ascends(&self) -> bool {
        let (words, mut start) = (&self.words[..], self.width);
        while start < words.len()
            && compare(&words[start - self.width..start], &words[start..]).is_lt()
        {
            start += self.width;
        }
        self.count < 2 || self.width > 0 && start == words.len()
    }

    /// A stable sort, which takes linear time on a few sorted runs, as most operands are.
    pub fn sorted_order(&self) -> ge_ir::Result<Vec<i64>> {
        let mut order = try_collect((0..self.count).map(|row| row as i64))?;
        if !self.ascends() {
            ge_ir::require_memory(size_of_val(&order[..]))?;
            order.sort_by(|&a, &b| compare(self.at(a), self.at(b)));
        }
        Ok(order)
    }
}

/// The order of a row and the start of `other`. The standard library's would be a call for each row.
#[inline(always)]
pub(crate) fn compare(row: &[i64], other: &[i64]) -> Ordering {
    let mut column = 0;
    while column < row.len() {
        if row[column] != other[column] {
            return if row[column] < other[column] { Ordering::Less } else { Ordering::Greater };
        }
        column += 1;
    }
    Ordering::Equal
}

pub(crate) fn bad_value(message: String) -> Diagnostic {
    Diagnostic::new(Code::BadValue, message)
}

/// A position on an axis of that length.
#[inline]
pub(crate) fn position(index: i64, length: usize, port: &str) -> ge_ir::Result<usize> {
    usize::try_from(index).ok().filter(|&position| position < length).ok_or_else(|| {
        let message = format!("`{port}` has {index}, which is out of range for length {length}");
        Diagnostic::new(Code::IndexOutOfRange, message)
    })
}

/// The number of elements of a dense shape, which need not fit in memory.
pub(crate) fn dense_count(shape: &[i64]) -> ge_ir::Result<i64> {
    let times = |count: i64, &length: &i64| count.checked_mul(length).filter(|_| length >= 0);
    let problem = || bad_value(format!("the shape {shape:?} is negative, or too large for int64"));
    shape.iter().try_fold(1, times).ok_or_else(problem)
}

/// The row-major position of the leading coordinates, in a shape that has a [`dense_count`].
#[inline]
pub(crate) fn flat_position(coordinates: &[i64], shape: &[i64], port: &str) -> ge_ir::Result<i64> {
    coordinates.iter().zip(shape).try_fold(0, |flat, (&coordinate, &length)| {
        Ok(position(coordinate, length as usize, port)? as i64 + flat * length)
    })
}

/// Appends the coordinates of a position that is inside the shape.
pub(crate) fn push_coordinates(all: &mut Vec<i64>, mut flat: i64, shape: &[i64]) {
    let start = all.len();
    all.resize(start + shape.len(), 0);
    for (coordinate, length) in all[start..].iter_mut().zip(shape).rev() {
        (flat, *coordinate) = (flat / length, flat % length);
    }
}

/// The sketch of coordinates of that rank.
pub(crate) fn some_indices(rank: impl Into<Dim>) -> Sketch {
    Sketch { data_type: Int64, dims: Some(vec![None, Some(rank.into())]) }
}
