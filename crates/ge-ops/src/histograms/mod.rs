//! Operators that count how often values occur.

mod grams;

use ge_ir::{Code, DataType, TypeSet};
use ge_prim::{Dim, Lowering, Outputs, Prim, Reduction, Result, Scalar, ValueId, fail};

use crate::arguments::{index_type, require_not_negative, size, typed_input};
use crate::checks::Checks;
use crate::copies::is_finite;
use crate::idioms::Idioms;
use crate::places::Places;
use crate::segments::Segments;
use crate::shapes::product;
use crate::{Table, op};

pub(crate) const OPERATORS: Table = &[
    op("Histogram", histogram),
    op("HistogramFixedWidth", fixed_width).twin("HistogramFixedWidthD"),
    op("Bincount", bincount),
    op("DenseBincount", dense_bincount),
    op("ConfusionMatrix", confusion_matrix),
    op("TfIdfVectorizer", grams::vectorize),
];

/// The bins whose numbers are these floats rounded down, the last one taking any beyond it.
fn bin_numbers(cx: &mut Lowering, places: ValueId, bins: &Dim) -> Result<ValueId> {
    let numbers = cx.cast(places, DataType::Int64)?;
    cx.clamp_to_axis(numbers, bins)
}

/// The ends of the range of `Histogram`, in the type of the vector `x`.
fn histogram_range(cx: &mut Lowering, x: ValueId) -> Result<[ValueId; 2]> {
    let (low, high): (f64, f64) = (cx.attr("min")?, cx.attr("max")?);
    if !(low <= high && low.is_finite() && high.is_finite()) {
        let message = format!("`min` to `max` must be a finite range: got {low} to {high}");
        return fail(Code::BadAttribute, message);
    }
    if low < high {
        return Ok([cx.scalar_like(low, x)?, cx.scalar_like(high, x)?]);
    }
    let finite = is_finite(cx, x)?;
    cx.assert(finite, Code::BadValue, "`x` gives the range, so it must be finite")?;
    let (low, high) = (cx.reduce(Reduction::Min, x, &[0])?, cx.reduce(Reduction::Max, x, &[0])?);
    let is_point = cx.map(Scalar::Eq, [low, high])?;
    let margin = cx.cast(is_point, cx.data_type(x))?;
    Ok([cx.sub(low, margin)?, cx.add(high, margin)?])
}

fn histogram(cx: &mut Lowering) -> Result<Outputs> {
    let data_type = cx.described_type(0, TypeSet::NUMBERS, DataType::Int32);
    cx.output_types(&[data_type]);
    let (x, bins) =
        (typed_input(cx, "x", TypeSet::REAL)?, Dim::from(cx.int_within("bins", 1..=i64::MAX)?));
    let x = if cx.data_type(x).is_float() { cx.widen(x)? } else { cx.cast(x, DataType::Float64)? };
    let x = cx.flatten(x)?;
    let [low, high] = histogram_range(cx, x)?;
    // In PyTorch's order, which decides where an element on an edge goes.
    let (offsets, width) = (cx.sub(x, low)?, cx.sub(high, low)?);
    let scaled = cx.map_size(Scalar::Mul, offsets, &bins)?;
    let places = cx.div(scaled, width)?;
    let inside = [cx.map(Scalar::Le, [low, x])?, cx.map(Scalar::Le, [x, high])?];
    let (inside, numbers) = (cx.map(Scalar::And, inside)?, bin_numbers(cx, places, &bins)?);
    let counts = Segments::of_some(cx, inside, numbers, bins)?.sizes(cx, DataType::Int64)?;
    Ok(cx.cast(counts, data_type)?.into())
}

fn fixed_width(cx: &mut Lowering) -> Result<Outputs> {
    let (data_type, x) = (index_type(cx)?, typed_input(cx, "x", TypeSet::REAL)?);
    let (range, bins) = (typed_input(cx, "range", TypeSet::REAL)?, size(cx, "nbins")?);
    cx.require_at_least(&bins, 1, "`nbins` is too small")?;
    cx.require_lengths(range, &[2.into()], "range")?;
    let (x, range) = (cx.cast(x, DataType::Float64)?, cx.cast(range, DataType::Float64)?);
    let (low, high) = (cx.pick(range, 0, 0)?, cx.pick(range, 0, 1)?);
    let (offsets, width) = (cx.sub(x, low)?, cx.sub(high, low)?);
    let is_range = [cx.map(Scalar::Lt, [low, high])?, is_finite(cx, width)?];
    let (is_range, is_number) = (cx.map(Scalar::And, is_range)?, cx.map(Scalar::Eq, [x, x])?);
    cx.assert(is_range, Code::BadValue, "`range` must be two finite numbers, the lower first")?;
    cx.assert(is_number, Code::BadValue, "`x` holds a NaN, which is in no bin")?;
    let step = cx.map_size(Scalar::Div, width, &bins)?;
    let places = cx.div(offsets, step)?;
    let numbers = bin_numbers(cx, places, &bins)?;
    Ok(Segments::new(cx, numbers, bins)?.sizes(cx, data_type)?.into())
}

/// One weight for each element of `values`, which is 1 if the input `weights` is empty.
fn weights_of(cx: &mut Lowering, values: ValueId) -> Result<ValueId> {
    let weights = typed_input(cx, "weights", TypeSet::NUMBERS)?;
    let (given, needed) = (cx.count(weights)?, cx.count(values)?);
    if !cx.is_equal(&given, 0).unwrap_or(true) {
        cx.require_lengths(weights, &cx.shape(values)?, "weights")?;
    }
    let (flat, one) = (cx.flatten(weights)?, cx.scalar_like(1.0, weights)?);
    cx.emit(Prim::Pad(vec![[Dim::ZERO, needed - given]]), &[flat, one])
}

/// Counts along the last axis of `values`, which is a vector or a matrix.
fn count_rows(
    cx: &mut Lowering,
    values: ValueId,
    weights: ValueId,
    how: Reduction,
) -> Result<Outputs> {
    let (bins, mut shape) = (size(cx, "size")?, cx.shape(values)?);
    require_not_negative(cx, "`size`", &bins)?;
    let mut numbers = cx.cast(values, DataType::Int64)?;
    let counts = cx.map_size(Scalar::Lt, numbers, &bins)?;
    shape.pop();
    if let [rows] = &shape[..] {
        let rows = cx.iota(rows)?;
        let starts = cx.map_size(Scalar::Mul, rows, &bins)?;
        let starts = cx.unsqueeze(starts, 1)?;
        numbers = cx.add(starts, numbers)?;
    }
    shape.push(bins);
    let y = Segments::of_some(cx, counts, numbers, product(&shape))?.fold(cx, how, weights, 0.0)?;
    Ok(cx.reshape(y, &shape)?.into())
}

/// The input `port`, which holds the numbers of bins.
fn counted(cx: &mut Lowering, port: &str) -> Result<ValueId> {
    let (values, weights) = (typed_input(cx, port, TypeSet::INTEGERS)?, cx.input("weights")?);
    cx.output_types(&[cx.data_type(weights)]);
    cx.assert_not_negative(values, port).map(|()| values)
}

fn bincount(cx: &mut Lowering) -> Result<Outputs> {
    let values = counted(cx, "array")?;
    let (weights, flat) = (weights_of(cx, values)?, cx.flatten(values)?);
    count_rows(cx, flat, weights, Reduction::Sum)
}

fn dense_bincount(cx: &mut Lowering) -> Result<Outputs> {
    cx.ranked_input("input", 0..=2)?;
    let values = counted(cx, "input")?;
    let (weights, values) = (weights_of(cx, values)?, cx.with_an_axis(values)?);
    if !cx.attr("binary_output")? {
        return count_rows(cx, values, weights, Reduction::Sum);
    }
    let ones = cx.full(1.0, cx.data_type(weights), &cx.shape(weights)?)?;
    count_rows(cx, values, ones, Reduction::Max)
}

fn confusion_matrix(cx: &mut Lowering) -> Result<Outputs> {
    let names: Vec<_> = TypeSet::NUMBERS.iter().map(|known| (known.to_string(), known)).collect();
    let names: Vec<_> = names.iter().map(|(name, known)| (name.as_str(), *known)).collect();
    let data_type = cx.choice("dtype", &names)?;
    cx.output_types(&[data_type]);
    let (classes, labels) = (Dim::from(cx.attr::<usize>("num_classes")?), cx.input("labels")?);
    let shape: [Dim; 1] = cx.dims(labels, "labels")?;
    let mut classes_in = |port| {
        let given = typed_input(cx, port, TypeSet::REAL)?;
        cx.require_lengths(given, &shape, port)?;
        let given = cx.cast(given, DataType::Int64)?;
        cx.positions(given, &classes, false)
    };
    let (rows, columns) = (classes_in("labels")?, classes_in("predictions")?);
    let starts = cx.map_size(Scalar::Mul, rows, &classes)?;
    let weights = match cx.optional_input("weights")? {
        Some(weights) => cx.require_lengths(weights, &shape, "weights").map(|()| weights)?,
        None => cx.full(1.0, data_type, &shape)?,
    };
    let (cells, weights) = (cx.add(starts, columns)?, cx.cast(weights, data_type)?);
    let zeros = cx.full(0.0, data_type, &[&classes * &classes])?;
    let y = cx.write_slices(zeros, 0, cells, weights, Some(Reduction::Sum))?;
    Ok(cx.reshape(y, &[classes.clone(), classes])?.into())
}
