//! Consecutive runs of rows, each of which belongs to one expert, adapter or sequence.

use ge_ir::DataType::{Float32, Int32, Int64};
use ge_ir::{Code, Tensor, TypeSet, try_filled};
use ge_prim::{Dim, Lowering, Prim, Reduction, Result, Scalar, Span, Type, ValueId, fail};

use crate::checks::Checks;
use crate::idioms::Idioms;
use crate::procedure::Procedures;

/// Each group is lowered apart, so their number is bounded.
const MOST_GROUPS: i64 = 1 << 16;

/// How a vector of integers cuts rows into groups.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Listing {
    Totals,
    Counts,
}

impl Listing {
    /// As the attribute `group_list_type` says.
    pub fn read(cx: &Lowering) -> Result<Self> {
        Ok([Self::Totals, Self::Counts][cx.supported_int("group_list_type", 0..=1)? as usize])
    }

    fn rule(self, port: &str) -> String {
        match self {
            Self::Totals => format!("`{port}` holds running totals, which cannot fall"),
            Self::Counts => format!("`{port}` holds sizes, which cannot be negative"),
        }
    }

    /// The rows of each group. They stay symbolic, so another routing compiles nothing.
    pub fn spans(
        self,
        cx: &mut Lowering,
        (port, list): (&str, ValueId),
        rows: &Dim,
    ) -> Result<Vec<Span>> {
        cx.require_type(list, TypeSet::INTEGERS, port)?;
        let listed = cx.flatten(list)?;
        count(cx, (port, listed))?;
        let (mut start, mut spans) = (Dim::ZERO, Vec::new());
        let too_long = format!("`{port}` runs past the last row");
        for entry in cx.ints(list)? {
            if !cx.is_at_most(self.least_entry(&start), &entry).unwrap_or(true) {
                return fail(
                    Code::BadValue,
                    format!("{}: got {}", self.rule(port), cx.show(&entry)),
                );
            }
            cx.require_at_most(&entry, rows, &too_long)?;
            let end = if self == Self::Counts { &start + entry } else { entry };
            cx.require_at_most(&end, rows, &too_long)?;
            spans.push(Span::new(&start, &end - &start));
            start = end;
        }
        Ok(spans)
    }

    fn least_entry(self, start: &Dim) -> Dim {
        if self == Self::Counts { Dim::ZERO } else { start.clone() }
    }

    /// The int64 number of each row's group. A row past the groups gets the number of groups.
    pub fn owners(
        self,
        cx: &mut Lowering,
        (port, list): (&str, ValueId),
        rows: &Dim,
    ) -> Result<ValueId> {
        cx.require_type(list, TypeSet::INTEGERS, port)?;
        let ([groups], list) = (cx.dims(list, port)?, cx.cast(list, Int64)?);
        let mut least = cx.index_scalar(0)?;
        if self == Self::Totals {
            let shifted = cx.emit(Prim::Pad(vec![[Dim::ONE, Dim::ZERO]]), &[list, least])?;
            least = cx.slice(shifted, 0, Span::new(0, groups))?;
        }
        let is_in_order = cx.map(Scalar::Le, [least, list])?;
        cx.assert(is_in_order, Code::BadValue, &self.rule(port))?;
        let mut ends = cx.clamp_to_axis(list, &(rows + 1))?;
        if self == Self::Counts {
            let totals = running_totals(cx, ends)?;
            ends = cx.clamp_to_axis(totals, &(rows + 1))?;
        }
        let ending = histogram(cx, ends, rows + 1)?;
        let ended = running_totals(cx, ending)?;
        cx.slice(ended, 0, Span::new(0, rows))
    }
}

/// The row after the last group.
pub(crate) fn end_of(spans: &[Span]) -> Dim {
    spans.last().map_or(Dim::ZERO, |last| &last.start + &last.length)
}

/// The results of the groups end to end, and zeros for any of the `rows` that are in no group.
pub(crate) fn joined(cx: &mut Lowering, parts: &[ValueId], rows: &Dim) -> Result<ValueId> {
    let mut all = cx.concat(parts, 0)?;
    let mut shape = cx.shape(all)?;
    if !cx.is_equal(&shape[0], rows).unwrap_or(false) {
        all = cx.pad_end(all, 0, rows - &shape[0])?;
    }
    shape[0] = rows.clone();
    cx.reshape(all, &shape)
}

/// The length of the first axis, which has an entry for each group.
pub(crate) fn count(cx: &mut Lowering, (port, stacked): (&str, ValueId)) -> Result<usize> {
    let groups = cx.dim(stacked, 0)?;
    cx.require_at_most(&groups, MOST_GROUPS, &format!("`{port}` has too many groups"))?;
    Ok(cx.known(groups)? as usize)
}

/// How often each number below `bins` is in a vector.
pub(crate) fn histogram(cx: &mut Lowering, numbers: ValueId, bins: Dim) -> Result<ValueId> {
    let (positions, ones) =
        (cx.positions(numbers, &bins, false)?, cx.full(1.0, Int64, &cx.shape(numbers)?)?);
    let zeros = cx.full(0.0, Int64, &[bins])?;
    cx.emit(Prim::Scatter(0, Some(Reduction::Sum)), &[zeros, positions, ones])
}

/// As [`histogram`], of a vector of integers, which count for the nearest bin.
pub(crate) fn clamped_histogram(cx: &mut Lowering, numbers: ValueId, bins: Dim) -> Result<ValueId> {
    /// From this many, it pays to end the segment rather than widen them all and scatter.
    const MANY: usize = 1 << 16;
    let (count, is_int32) = (cx.count(numbers)?, cx.data_type(numbers) == Int32);
    if !(cx.is_running() && is_int32 && cx.is_at_most(MANY, count)?) {
        let wide = cx.cast(numbers, Int64)?;
        let clamped = cx.clamp_to_axis(wide, &bins)?;
        return histogram(cx, clamped, bins);
    }
    let (operands, shape) = ([numbers, cx.index_scalar(&bins)?], [bins]);
    let counts =
        cx.procedure(&operands, vec![Type::new(Int64, &shape[..]).into()], |operands| {
            let (numbers, bins) = (operands[0].words::<i32>(), operands[1].words::<i64>()[0]);
            let mut counts = try_filled(0i64, bins as usize)?;
            let (numbers, slots, mut at) = (&numbers[..], &mut counts[..], 0);
            // A run at a time, since additions to one count would wait for each other.
            while at < numbers.len() {
                let (start, number) = (at, numbers[at]);
                at += 1;
                while at < numbers.len() && numbers[at] == number {
                    at += 1;
                }
                let bin = if number < 0 { 0 } else { i64::from(number).min(bins - 1) };
                slots[bin as usize] += (at - start) as i64;
            }
            Ok(vec![Tensor::vector(counts)])
        })?;
    cx.reshape(counts[0], &shape)
}

pub(crate) fn running_totals(cx: &mut Lowering, counts: ValueId) -> Result<ValueId> {
    cx.emit(Prim::Scan(Reduction::Sum, 0), &[counts])
}

/// The positions that sort a vector, with equal elements in their order.
pub(crate) fn sorting(cx: &mut Lowering, keys: ValueId) -> Result<ValueId> {
    cx.emit(Prim::ArgSort { axis: 0, descending: false }, &[keys])
}

/// The inverse of a permutation.
pub(crate) fn inverse(cx: &mut Lowering, order: ValueId) -> Result<ValueId> {
    let length = cx.count(order)?;
    let (positions, counter) = (cx.positions(order, &length, false)?, cx.iota(&length)?);
    let zeros = cx.full(0.0, Int64, &[length])?;
    cx.emit(Prim::Scatter(0, None), &[zeros, positions, counter])
}

/// A group's rows and its matrix from the input `port`. A matrix that is not constant is converted
/// or packed in each run, so the product of a group without rows is given no depth.
pub(crate) fn unless_idle(
    cx: &mut Lowering,
    port: &str,
    [x, weight]: [ValueId; 2],
) -> Result<[ValueId; 2]> {
    let ([rows, depth], [found, _]) = (cx.dims(x, "x")?, cx.dims(weight, port)?);
    let depth = cx.require_equal(found, depth, &format!("`{port}` needs a row for each column"))?;
    let source = cx.source(port).map(|source| &cx.graph()[source.node]);
    let varies = source.is_some_and(|node| node.is_input() || node.is_variable());
    if !varies || !cx.is_running() || cx.data_type(weight) == Float32 {
        return Ok([x, weight]);
    }
    let needed = Span::new(0, cx.min(rows, 1) * depth);
    Ok([cx.slice(x, 1, needed.clone())?, cx.slice(weight, 0, needed)?])
}
