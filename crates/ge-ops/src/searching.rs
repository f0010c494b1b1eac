//! Binary searches of sorted rows.

use ge_ir::{Code, DataType, Element, Tensor, TypeSet, try_filled};
use ge_prim::{Dim, Lowering, Outputs, Prim, Result, Scalar, Sketch, ValueId, fail};

use crate::arguments::typed_input;
use crate::checks::Checks;
use crate::idioms::Idioms;
use crate::ordering::{ascending, by_type, in_wide_type};
use crate::places::{INDEX_TYPES, Places};
use crate::procedure::Procedures;
use crate::{Table, op};

pub(crate) const OPERATORS: Table = &[
    op("LowerBound", |cx| bound(cx, Side::Left)),
    op("UpperBound", |cx| bound(cx, Side::Right)),
    op("SearchSorted", search_sorted).keeps(&["values"]),
    op("Bucketize", bucketize).elementwise(),
    op("BoostedTreesBucketize", bucketize_features),
    op("ListDiff", list_diff),
];

/// Where a value goes among its equals.
#[derive(Clone, Copy)]
enum Side {
    Left,
    Right,
}

impl Side {
    fn read(cx: &Lowering) -> Result<Self> {
        Ok(if cx.attr("right")? { Self::Right } else { Self::Left })
    }
}

/// The int64 position at which each value belongs in its row of `sorted`, or in the only one.
fn search(cx: &mut Lowering, sorted: ValueId, values: ValueId, side: Side) -> Result<ValueId> {
    let (rows, shape) = (cx.shape(sorted)?, cx.shape(values)?);
    if rows.len() > 1 {
        let mut wanted = rows[..rows.len() - 1].to_vec();
        wanted.push(shape.last().cloned().unwrap_or(Dim::ONE));
        cx.require_shape(values, &wanted, "`values` needs a row for each sorted row")?;
    }
    let [sorted, values] = cx.promote([sorted, values])?;
    let operands = [in_wide_type(cx, sorted)?, in_wide_type(cx, values)?];
    let dims = Some(shape.iter().cloned().map(Some).collect());
    let found =
        cx.procedure(&operands, vec![Sketch { data_type: DataType::Int64, dims }], move |x| {
            by_type!(x[0], search_rows(&x[0], &x[1], side))
        })?;
    cx.reshape(found[0], &shape)
}

fn search_rows<T: Element>(
    sorted: &Tensor,
    values: &Tensor,
    side: Side,
) -> ge_ir::Result<Vec<Tensor>> {
    let mut positions = try_filled(0i64, values.len())?;
    if let Some(&length) =
        sorted.shape().last().filter(|_| !sorted.is_empty() && !values.is_empty())
    {
        let (rows, wanted) = (sorted.words::<T>(), values.words::<T>());
        let each = wanted.len() / (rows.len() / length);
        let lanes = wanted.chunks(each).zip(positions.chunks_mut(each));
        for (row, (wanted, positions)) in rows.chunks(length).zip(lanes) {
            for (value, position) in wanted.iter().zip(positions) {
                // Plain comparisons need no branch, and already put a row's NaN last.
                *position = match side {
                    _ if value.partial_cmp(value).is_none() => position_of_nan(row, value, side),
                    Side::Left => row.partition_point(|x| x < value),
                    Side::Right => row.partition_point(|x| x <= value),
                } as i64;
            }
        }
    }
    Ok(vec![Tensor::new(values.shape(), positions)?])
}

fn position_of_nan<T: PartialOrd>(row: &[T], nan: &T, side: Side) -> usize {
    match side {
        Side::Left => row.partition_point(|x| ascending(x, nan).is_lt()),
        Side::Right => row.len(),
    }
}

fn bound(cx: &mut Lowering, side: Side) -> Result<Outputs> {
    let data_type = cx.type_attr("out_type", INDEX_TYPES)?;
    let (sorted, values) = (cx.ranked_input("sorted_x", 1..=2)?, cx.input("values")?);
    let positions = search(cx, sorted, values, side)?;
    Ok(cx.cast(positions, data_type)?.into())
}

fn search_sorted(cx: &mut Lowering) -> Result<Outputs> {
    let data_type = cx.type_attr("dtype", INDEX_TYPES)?;
    let (mut sorted, values) = (cx.ranked_input("sorted_sequence", 1..)?, cx.input("values")?);
    if cx.has_input("sorter") {
        let (sorter, shape) = (typed_input(cx, "sorter", TypeSet::INTEGERS)?, cx.shape(sorted)?);
        cx.require_lengths(sorter, &shape, "sorter")?;
        let order = cx.positions(sorter, &shape[shape.len() - 1], false)?;
        sorted = cx.emit(Prim::GatherElements(shape.len() - 1), &[sorted, order])?;
    }
    let positions = search(cx, sorted, values, Side::read(cx)?)?;
    Ok(cx.cast(positions, data_type)?.into())
}

fn bucketize(cx: &mut Lowering) -> Result<Outputs> {
    let (data_type, x) = (cx.type_attr("dtype", INDEX_TYPES)?, cx.input("x")?);
    let boundaries: Vec<f64> = cx.attr("boundaries")?;
    if let Some(pair) = boundaries.windows(2).find(|pair| !pair.is_sorted()) {
        return fail(Code::BadAttribute, format!("`boundaries` must ascend: got {pair:?} in it"));
    }
    // The attribute holds float32 numbers, but that type would round large integers.
    let mut boundaries = cx.constant(Tensor::vector(boundaries));
    if cx.data_type(x).is_float() {
        boundaries = cx.cast(boundaries, DataType::Float32)?;
    }
    let buckets = search(cx, boundaries, x, Side::read(cx)?)?;
    Ok(cx.cast(buckets, data_type)?.into())
}

fn bucketize_features(cx: &mut Lowering) -> Result<Outputs> {
    let (features, lists) =
        (cx.dynamic_input("float_values")?, cx.dynamic_input("bucket_boundaries")?);
    let count = cx.attr::<i64>("num_features")?;
    for found in [features.len(), lists.len()] {
        cx.require_equal(found, count, "each dynamic input needs `num_features` tensors")?;
    }
    let mut buckets = Vec::new();
    for (values, boundaries) in features.into_iter().zip(lists) {
        let [length] = cx.dims(boundaries, "bucket_boundaries")?;
        cx.require_at_least(&length, 1, "each of `bucket_boundaries` needs an entry")?;
        let positions = search(cx, boundaries, values, Side::Left)?;
        let positions = cx.map_size(Scalar::Min, positions, length - 1)?;
        buckets.push(cx.cast(positions, DataType::Int32)?);
    }
    Ok(buckets.into())
}

fn list_diff(cx: &mut Lowering) -> Result<Outputs> {
    let (x, y) = (cx.ranked_input("x", 1..=1)?, cx.ranked_input("y", 1..=1)?);
    let data_type = cx.type_attr("out_idx", INDEX_TYPES)?;
    cx.output_types(&[cx.data_type(x), data_type]);
    let ([wanted, y], length) = (cx.promote([x, y])?, cx.count(y)?);
    let order = cx.emit(Prim::ArgSort { axis: 0, descending: false }, &[y])?;
    let sorted = cx.emit(Prim::Gather(0), &[y, order])?;
    let places = search(cx, sorted, wanted, Side::Left)?;
    let padded = cx.pad_end(sorted, 0, Dim::ONE)?;
    let nearest = cx.emit(Prim::Gather(0), &[padded, places])?;
    let is_absent =
        [cx.map(Scalar::Ne, [nearest, wanted])?, cx.map_size(Scalar::Eq, places, length)?];
    let is_absent = cx.map(Scalar::Or, is_absent)?;
    let kept = cx.true_positions(is_absent)?;
    Ok([cx.emit(Prim::Gather(0), &[x, kept])?, cx.cast(kept, data_type)?].into())
}
