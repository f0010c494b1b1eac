//! Reductions over groups of a tensor's slices.

use ge_ir::{Code, DataType, TypeSet, bf16, f16};
use ge_prim::Reduction::{self, Max, Min, Prod, Sum};
use ge_prim::{Dim, Lowering, Outputs, Prim, Result, Scalar, Span, ValueId, fail};

use crate::arguments::{require_not_negative, size, typed_input};
use crate::checks::Checks;
use crate::idioms::Idioms;
use crate::places::Places;
use crate::{Table, op};

pub(crate) const OPERATORS: Table = &[
    op("UnsortedSegmentSum", |cx| unsorted(cx, Sum)).twin("UnsortedSegmentSumD"),
    op("UnsortedSegmentProd", |cx| unsorted(cx, Prod)).twin("UnsortedSegmentProdD"),
    op("UnsortedSegmentMax", |cx| unsorted(cx, Max)).twin("UnsortedSegmentMaxD"),
    op("UnsortedSegmentMin", |cx| unsorted(cx, Min)).twin("UnsortedSegmentMinD"),
    op("SegmentSum", |cx| sorted(cx, Sum)),
    op("SegmentMax", |cx| sorted(cx, Max)).twin("SegmentMaxD"),
    op("EmbeddingBag", embedding_bag),
    op("AddRowRanges", add_row_ranges),
];

/// The segment of each row.
pub(crate) struct Segments {
    /// Those of the rows that belong to none are `count`, a spare segment.
    positions: ValueId,
    count: Dim,
}

impl Segments {
    /// An id past `count`, or a negative one, fails the run.
    pub fn new(cx: &mut Lowering, ids: ValueId, count: Dim) -> Result<Self> {
        let ids = cx.flatten(ids)?;
        Ok(Self { positions: cx.positions(ids, &count + 1, false)?, count })
    }

    /// Of the rows where `belongs` is true. The ids are int64.
    pub fn of_some(cx: &mut Lowering, belongs: ValueId, ids: ValueId, count: Dim) -> Result<Self> {
        let spare = cx.index_scalar(&count)?;
        let ids = cx.select(belongs, ids, spare)?;
        Self::new(cx, ids, count)
    }

    /// Each segment's rows combined with `initial`.
    pub fn fold(
        &self,
        cx: &mut Lowering,
        how: Reduction,
        rows: ValueId,
        initial: f64,
    ) -> Result<ValueId> {
        let mut shape = cx.shape(rows)?;
        shape[0] = &self.count + 1;
        let initial = cx.full(initial, cx.data_type(rows), &shape)?;
        let folded = cx.write_slices(initial, 0, self.positions, rows, Some(how))?;
        cx.slice(folded, 0, Span::new(0, &self.count))
    }

    pub fn reduce(&self, cx: &mut Lowering, how: Reduction, rows: ValueId) -> Result<ValueId> {
        self.fold(cx, how, rows, how.identity())
    }

    /// The number of rows in each segment.
    pub fn sizes(&self, cx: &mut Lowering, data_type: DataType) -> Result<ValueId> {
        let ones = cx.full(1.0, data_type, &cx.shape(self.positions)?)?;
        self.reduce(cx, Sum, ones)
    }

    /// `y`, which has a row for each segment, with zeros for the empty ones.
    fn zero_if_empty(&self, cx: &mut Lowering, y: ValueId) -> Result<ValueId> {
        let sizes = self.sizes(cx, DataType::Int64)?;
        let has_rows = cx.cast(sizes, DataType::Bool)?;
        let has_rows = cx.along(has_rows, 0, cx.rank(y)?)?;
        cx.select_or(has_rows, y, 0.0)
    }
}

/// Integers saturate at their own ends.
fn greatest_finite(data_type: DataType) -> f64 {
    match data_type {
        DataType::Float16 => f16::MAX.into(),
        DataType::BFloat16 => bf16::MAX.into(),
        DataType::Float32 => f32::MAX.into(),
        _ => f64::MAX,
    }
}

/// The rows of `x`, and their ids.
fn labelled_rows(cx: &mut Lowering) -> Result<[ValueId; 2]> {
    let (x, ids) = (typed_input(cx, "x", TypeSet::NUMBERS_OR_COMPLEX)?, cx.indices("segment_ids")?);
    Ok([cx.leading_rows(x, ids, "`x` must start with the axes of `segment_ids`")?, ids])
}

fn unsorted(cx: &mut Lowering, how: Reduction) -> Result<Outputs> {
    let ([rows, ids], count) = (labelled_rows(cx)?, size(cx, "num_segments")?);
    require_not_negative(cx, "`num_segments`", &count)?;
    let greatest = greatest_finite(cx.data_type(rows));
    let initial = how.identity().clamp(-greatest, greatest);
    let (raised, length) = (cx.map_with(Scalar::Max, ids, 0.0)?, cx.max(&count, 1));
    let (belongs, ids) = (cx.map(Scalar::Eq, [raised, ids])?, cx.positions(raised, length, false)?);
    Ok(Segments::of_some(cx, belongs, ids, count)?.fold(cx, how, rows, initial)?.into())
}

fn sorted(cx: &mut Lowering, how: Reduction) -> Result<Outputs> {
    let [rows, ids] = labelled_rows(cx)?;
    cx.dims::<1>(ids, "segment_ids")?;
    let count = cx.length_for(ids)?;
    cx.assert_ascending(ids, "segment_ids")?;
    let segments = Segments::new(cx, ids, count)?;
    let y = segments.reduce(cx, how, rows)?;
    Ok(if how == Sum { y } else { segments.zero_if_empty(cx, y)? }.into())
}

#[derive(Clone, Copy, PartialEq)]
enum Pooling {
    Sum,
    Mean,
    Max,
}

/// The bag of each index, which is -1 or the count for one outside all, and the count of bags.
fn bags(cx: &mut Lowering, indices: ValueId) -> Result<(ValueId, Dim)> {
    if !cx.has_input("offsets") {
        let shape: [Dim; 2] = cx.dims(indices, "indices")?;
        let numbers = cx.iota(&shape[0])?;
        let column = cx.unsqueeze(numbers, 1)?;
        let bags = cx.broadcast(column, &shape)?;
        return Ok((cx.flatten(bags)?, shape[0].clone()));
    }
    let offsets = typed_input(cx, "offsets", TypeSet::INTEGERS)?;
    let ([length], [starts]) = (cx.dims(indices, "indices")?, cx.dims(offsets, "offsets")?);
    let ends = usize::from(cx.attr::<bool>("include_last_offset")?);
    cx.require_at_least(&starts, ends, "`offsets` lacks the last offset")?;
    cx.assert_ascending(offsets, "offsets")?;
    Ok((cx.run_numbers(offsets, &length)?, starts - ends))
}

fn embedding_bag(cx: &mut Lowering) -> Result<Outputs> {
    let modes = [("sum", Pooling::Sum), ("mean", Pooling::Mean), ("max", Pooling::Max)];
    let (weight, mode) = (cx.ranked_input("weight", 2..=2)?, cx.choice("mode", &modes)?);
    let indices = typed_input(cx, "indices", TypeSet::INTEGERS)?;
    let index_type = cx.data_type(indices);
    cx.output_types(&[cx.data_type(weight), index_type]);
    let ((bag_of, count), length) = (bags(cx, indices)?, cx.dim(weight, 0)?);
    let padding = cx.attr::<i64>("padding_idx")?;
    if padding < -1 || !cx.is_less(padding, &length).unwrap_or(true) {
        let message = format!("`padding_idx` must be a row of `weight`, or -1: got {padding}");
        return fail(Code::BadAttribute, message);
    }
    let picks = cx.flatten(indices)?;
    let picks = cx.positions(picks, length, false)?;
    let counts = [cx.map_size(Scalar::Ne, picks, padding)?, cx.map_with(Scalar::Ne, bag_of, -1.0)?];
    let counts = cx.map(Scalar::And, counts)?;
    let bags = Segments::of_some(cx, counts, bag_of, count)?;

    let rows = cx.emit(Prim::Gather(0), &[weight, picks])?;
    let mut rows = cx.widen(rows)?;
    if let Some(scales) = cx.optional_input("per_sample_weights")? {
        if mode != Pooling::Sum {
            return fail(Code::BadAttribute, "`per_sample_weights` needs the `mode` sum");
        }
        cx.require_lengths(scales, &cx.shape(indices)?, "per_sample_weights")?;
        let scales = cx.float_like(scales, "per_sample_weights", rows)?;
        let scales = cx.along(scales, 0, 2)?;
        rows = cx.mul(rows, scales)?;
    }
    let sizes = bags.sizes(cx, DataType::Int64)?;
    let mut y = bags.reduce(cx, if mode == Pooling::Max { Max } else { Sum }, rows)?;
    let mut winners = cx.full(0.0, DataType::Int64, &cx.shape(sizes)?)?;
    if mode == Pooling::Mean {
        let divisors = cx.map_with(Scalar::Max, sizes, 1.0)?;
        let divisors = cx.cast(divisors, cx.data_type(y))?;
        let divisors = cx.along(divisors, 0, 2)?;
        y = cx.div(y, divisors)?;
    } else if mode == Pooling::Max {
        winners = first_winners(cx, &bags, rows, y, picks)?;
        y = bags.zero_if_empty(cx, y)?;
    }
    let [bag_of, sizes, winners] = [bag_of, sizes, winners].map(|x| cx.cast(x, index_type));
    Ok([cx.cast(y, cx.data_type(weight))?, bag_of?, sizes?, winners?].into())
}

/// For each element of `greatest`, the pick of its bag's first row to hold it, or else 0.
fn first_winners(
    cx: &mut Lowering,
    bags: &Segments,
    rows: ValueId,
    greatest: ValueId,
    picks: ValueId,
) -> Result<ValueId> {
    let (count, greatest) = (cx.count(picks)?, cx.pad_end(greatest, 0, Dim::ONE)?);
    let to_match = cx.emit(Prim::Gather(0), &[greatest, bags.positions])?;
    let wins = [cx.map(Scalar::Eq, [rows, to_match])?, cx.map(Scalar::Ne, [rows, rows])?];
    let (wins, numbers) = (cx.map(Scalar::Or, wins)?, cx.iota(&count)?);
    let numbers = cx.unsqueeze(numbers, 1)?;
    let numbers = cx.select_or(wins, numbers, f64::INFINITY)?;
    let first = bags.reduce(cx, Min, numbers)?;
    let operands = [cx.pad_end(picks, 0, Dim::ONE)?, cx.map_size(Scalar::Min, first, count)?];
    cx.emit(Prim::Gather(0), &operands)
}

fn add_row_ranges(cx: &mut Lowering) -> Result<Outputs> {
    let (x, ranges) = (cx.input("x")?, typed_input(cx, "indices", TypeSet::INTEGERS)?);
    let src = typed_input(cx, "src", TypeSet::of(&[cx.data_type(x)]))?;
    let ([height, width], [_, columns]) = (cx.dims(x, "x")?, cx.dims(src, "src")?);
    cx.require_equal(columns, width, "`src` needs the columns of `x`")?;
    cx.require_lengths(ranges, &[height, 2.into()], "indices")?;
    let ranges = cx.cast(ranges, DataType::Int64)?;
    let (firsts, ends) = (cx.pick(ranges, 1, 0)?, cx.pick(ranges, 1, 1)?);
    let (has_rows, bounds) = (cx.map(Scalar::Lt, [firsts, ends])?, cx.dim(src, 0)? + 1);
    let [firsts, ends] = [firsts, ends].map(|bound| {
        let bound = cx.select_or(has_rows, bound, 0.0)?;
        cx.positions(bound, &bounds, false)
    });
    let firsts = firsts?;
    let lengths = cx.sub(ends?, firsts)?;
    let [starts, targets] = cx.runs_of_lengths(lengths)?;
    let (shifts, counter) = (cx.sub(firsts, starts)?, cx.iota(cx.count(targets)?)?);
    let shifts = cx.emit(Prim::Gather(0), &[shifts, targets])?;
    let sources = cx.add(counter, shifts)?;
    let rows = cx.emit(Prim::Gather(0), &[src, sources])?;
    Ok(cx.write_slices(x, 0, targets, rows, Some(Sum))?.into())
}
