//! Operators that pick elements by their rank in a sorted order.

use ge_ir::{AttrValue, DataType, Element, Tensor, TypeSet, try_filled};
use ge_prim::{Algorithm, Lowering, Outputs, Prim, Reduction, Result, Scalar, Sketch};

use crate::arguments::{one_value, require_within, size, typed_input};
use crate::checks::Checks;
use crate::copies::is_finite;
use crate::idioms::Idioms;
use crate::operator::Apply;
use crate::ordering::{ascending, by_type, in_wide_type};
use crate::places::Places;
use crate::procedure::Procedures;
use crate::state::require_writable;
use crate::{Table, op};

pub(crate) const OPERATORS: Table = &[
    op("SortV2", sort).keeps(&["x"]),
    op("TopKV2D", top_k).twin("TopKD").keeps(&["x", "indices"]),
    op("TopKPQDistanceV2", top_distances),
    op("InplaceTopKDistance", merge_distances).writes(&KEPT),
    op("NthElement", nth_element),
    op("InTopK", |cx| in_top_k(cx, ["x1", "x2"])).twin("InTopKD"),
    op("InTopKV2", |cx| in_top_k(cx, ["predictions", "targets"])),
];

/// What `InplaceTopKDistance` knows of each of the best entries so far.
const KEPT: [&str; 3] = ["topk_pq_distance", "topk_pq_index", "topk_pq_ivf"];

fn sort(cx: &mut Lowering) -> Result<Outputs> {
    let (x, axis, descending) = (cx.input("x")?, cx.attr("axis")?, cx.attr("descending")?);
    let attrs = [("axis", AttrValue::Int(axis)), ("descending", AttrValue::Bool(descending))];
    Ok(cx.apply("Sort", &[("x", x)], &attrs)?[0].into())
}

fn top_k_of(cx: &mut Lowering, port: &str, axis: i64, largest: bool) -> Result<Outputs> {
    let x = cx.input(port)?;
    cx.output_types(&[cx.data_type(x), DataType::Int32]);
    let k = size(cx, "k")?;
    let inputs = [("x", x), ("k", cx.index_scalar(k)?)];
    cx.apply("TopKV2", &inputs, &[("dim", axis.into()), ("largest", largest.into())])
}

fn top_k(cx: &mut Lowering) -> Result<Outputs> {
    top_k_of(cx, "x", cx.attr("dim")?, cx.attr("largest")?)
}

fn top_distances(cx: &mut Lowering) -> Result<Outputs> {
    top_k_of(cx, "pq_distance", -1, cx.choice("order", &[("ASC", false), ("DES", true)])?)
}

fn merge_distances(cx: &mut Lowering) -> Result<Outputs> {
    let descending = cx.choice("order", &[("asc", false), ("desc", true), ("des", true)])?;
    let (kept, [distances, indices]) = (cx.inputs(KEPT)?, cx.inputs(["pq_distance", "pq_index"])?);
    let (best, batch) = (cx.dims::<1>(kept[0], KEPT[0])?, cx.dims::<1>(distances, "pq_distance")?);
    cx.require_lengths(indices, &batch, "pq_index")?;
    let bucket = one_value(cx, "pq_ivf")?;
    let found = [distances, indices, cx.broadcast(bucket, &batch)?];
    let all = cx.concat(&[kept[0], distances], 0)?;
    let top = Algorithm::TopK { axis: 0, count: best[0].clone(), descending };
    let (order, mut outputs) = (cx.emit(Prim::Algorithm(top), &[all])?, Outputs::default());
    for ((port, old), new) in KEPT.into_iter().zip(kept).zip(found) {
        let target = cx.source(port);
        require_writable(cx, port, target)?;
        cx.require_lengths(old, &best, port)?;
        let pooled = cx.concat(&[old, new], 0)?;
        let merged = cx.emit(Prim::Gather(0), &[pooled, order])?;
        if let Some(target) = target {
            outputs.overwrite(target, merged);
        }
    }
    Ok(outputs)
}

fn nth_element(cx: &mut Lowering) -> Result<Outputs> {
    let (x, n) = (cx.ranked_input("x", 1..)?, size(cx, "n")?);
    let mut shape = cx.shape(x)?;
    let last = shape.remove(shape.len() - 1) - 1;
    require_within(cx, "`n`", &n, &last)?;
    let rank = cx.index_scalar(if cx.attr("reverse")? { last - n } else { n })?;
    let wide = in_wide_type(cx, x)?;
    let dims = Some(shape.into_iter().map(Some).collect());
    let picked = vec![Sketch { data_type: cx.data_type(wide), dims }];
    let picked = cx.procedure(&[wide, rank], picked, |operands| {
        by_type!(operands[0], select(&operands[0], operands[1].words::<i64>()[0] as usize))
    })?;
    cx.cast_all([picked[0]], x)
}

/// The element of that rank in each row, which the lowering has shown to have one.
fn select<T: Element>(x: &Tensor, rank: usize) -> ge_ir::Result<Vec<Tensor>> {
    let (shape, length) = (&x.shape()[..x.shape().len() - 1], x.shape()[x.shape().len() - 1]);
    let mut picked = try_filled(T::zeroed(), x.len() / length)?;
    let mut scratch = try_filled(T::zeroed(), length.min(x.len()))?;
    for (row, picked) in x.words::<T>().chunks(length).zip(&mut picked) {
        scratch.copy_from_slice(row);
        *picked = *scratch.select_nth_unstable_by(rank, ascending).1;
    }
    Ok(vec![Tensor::new(shape, picked)?])
}

fn in_top_k(cx: &mut Lowering, [scores_port, targets_port]: [&str; 2]) -> Result<Outputs> {
    let (scores, k) = (cx.input(scores_port)?, size(cx, "k")?);
    let targets = typed_input(cx, targets_port, TypeSet::INTEGERS)?;
    let [batch, count] = cx.dims(scores, scores_port)?;
    let batch = [batch];
    cx.require_lengths(targets, &batch, targets_port)?;
    if cx.is_equal(&count, 0).unwrap_or(false) {
        return Ok(cx.full(0.0, DataType::Bool, &batch)?.into());
    }
    let targets = cx.cast(targets, DataType::Int64)?;
    let targets = cx.along(targets, 0, 2)?;
    let classes = cx.clamp_to_axis(targets, &count)?;
    let own = cx.emit(Prim::GatherElements(1), &[scores, classes])?;
    let has_score = [cx.map(Scalar::Eq, [classes, targets])?, is_finite(cx, own)?];
    let has_score = cx.map(Scalar::And, has_score)?;
    let beats = cx.map(Scalar::Lt, [own, scores])?;
    let beats = cx.cast(beats, DataType::Int32)?;
    let better = cx.reduce(Reduction::Sum, beats, &[1])?;
    let better = cx.cast(better, DataType::Int64)?;
    let is_high = cx.map_size(Scalar::Lt, better, k)?;
    let is_in = cx.map(Scalar::And, [has_score, is_high])?;
    Ok(cx.flatten(is_in)?.into())
}
