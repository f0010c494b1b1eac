//! Operators that measure a tensor, or only regroup and reorder its axes.

pub(crate) mod filling;
pub(crate) mod joining;
pub(crate) mod strides;

use ge_ir::limits::MAX_RANK;
use ge_ir::{Code, DataType};
use ge_prim::{Dim, Halt, Lowering, Outputs, Result, Sketch, ValueId, fail};

use crate::arguments::{axes, axis, if_negative, index_type, integers, is_given, sizes};
use crate::layout::Channels;
use crate::operator::Apply;
use crate::places::Places;
use crate::{Table, op};

pub(crate) const OPERATORS: Table = &[
    op("Shape", shape).with_codes(),
    op("ShapeN", shape),
    op("Size", size).with_codes(),
    op("Rank", rank).with_codes(),
    op("Reshape", reshape).with_codes(),
    op("TransShape", trans_shape),
    op("Flatten", flatten).with_codes(),
    op("FlattenV2", flatten_v2).with_codes(),
    op("Squeeze", |cx| squeeze(cx, "axis")).with_codes(),
    op("SqueezeV2", |cx| squeeze(cx, "axis")).with_codes(),
    op("SqueezeV3", |cx| squeeze(cx, "axes")).with_codes(),
    op("Unsqueeze", |cx| unsqueeze(cx, "axes")).with_codes(),
    op("UnsqueezeV2", |cx| unsqueeze(cx, "axis")).with_codes(),
    op("UnsqueezeV3", |cx| unsqueeze(cx, "axes")).with_codes(),
    op("ExpandDims", |cx| unsqueeze(cx, "axis")).with_codes(),
    op("Transpose", transpose).with_codes().twin("TransposeD"),
    op("Permute", permute),
    op("ConfusionTranspose", transpose_and_reshape).twin("ConfusionTransposeD"),
    op("SpaceToDepth", space_to_depth).formatted(),
    op("DepthToSpace", depth_to_space).formatted(),
];

pub(crate) fn product(dims: &[Dim]) -> Dim {
    dims.iter().product()
}

/// What `measure` finds in the shape of `x`, as a vector or a scalar by `rank`.
fn measured(
    cx: &mut Lowering,
    x: ValueId,
    data_type: DataType,
    rank: usize,
    measure: fn(Vec<Dim>) -> Vec<Dim>,
) -> Result<ValueId> {
    let Ok(sizes) = cx.shape(x).map(measure) else {
        return Ok(cx.unknown(Sketch::of_rank(data_type, rank)));
    };
    for size in sizes.iter().filter(|_| data_type == DataType::Int32) {
        cx.require_at_most(size, i32::MAX, "a size needs the `dtype` int64")?;
    }
    let vector = cx.sizes(&sizes, data_type)?;
    if rank == 0 { cx.reshape(vector, &[]) } else { Ok(vector) }
}

fn shape(cx: &mut Lowering) -> Result<Outputs> {
    let data_type = index_type(cx)?;
    let shapes =
        cx.dynamic_input("x")?.into_iter().map(|x| measured(cx, x, data_type, 1, |shape| shape));
    Ok(shapes.collect::<Result<Vec<_>>>()?.into())
}

fn size(cx: &mut Lowering) -> Result<Outputs> {
    let (data_type, x) = (index_type(cx)?, cx.input("x")?);
    Ok(measured(cx, x, data_type, 0, |shape| vec![product(&shape)])?.into())
}

fn rank(cx: &mut Lowering) -> Result<Outputs> {
    let x = cx.input("x")?;
    Ok(measured(cx, x, DataType::Int32, 0, |shape| vec![shape.len().into()])?.into())
}

fn reshape(cx: &mut Lowering) -> Result<Outputs> {
    let (x, wanted) = (cx.input("x")?, sizes(cx, "shape")?);
    let span = (cx.attr::<i64>("axis")?, cx.attr::<i64>("num_axes")?);
    let old = match cx.shape(x) {
        Err(Halt::Unknown) if span == (0, -1) => return reshape_any_rank(cx, x, wanted),
        old => old?,
    };
    let start = axis(cx, "axis", old.len() + 1)?;
    let end = match span.1 {
        -1 => old.len(),
        count if (0..=(old.len() - start) as i64).contains(&count) => start + count as usize,
        count => {
            let most = old.len() - start;
            return fail(
                Code::BadAttribute,
                format!("`num_axes` must be from -1 to {most}: got {count}"),
            );
        }
    };
    cx.require_at_most(wanted.len(), MAX_RANK, "`shape` has too many entries")?;
    // An imported model may say that a 0 never copies.
    let keeps_zeros = cx.node().attrs.contains("allowzero") && cx.attr::<bool>("allowzero")?;
    // Each entry that may be the -1 counts as 1 at first. With it goes 1 if it is, and 0 if not.
    let (mut new, mut open) = (old[..start].to_vec(), Vec::new());
    for entry in wanted {
        let is_open = if_negative(cx, &entry, Dim::ONE, Dim::ZERO);
        let repeated = is_open.is_one() && open.iter().any(|(_, other)| *other == is_open);
        if repeated || cx.is_less(&entry, -1).unwrap_or(false) {
            let rule = "`shape` can hold one -1 and no other negative size";
            return fail(Code::BadValue, format!("{rule}: got {}", cx.show(&entry)));
        }
        let size = match is_open.fixed() {
            Some(0) => entry,
            Some(_) => Dim::ONE,
            None => cx.max(&entry, -&entry),
        };
        open.extend((is_open != Dim::ZERO).then_some((new.len(), is_open)));
        new.push(if keeps_zeros { size } else { with_zero_resolved(cx, size, &old, new.len())? });
    }
    new.extend_from_slice(&old[end..]);
    let rest = product(&new);
    for (axis, is_open) in open {
        if is_open.is_one() && cx.is_equal(&rest, 0).unwrap_or(false) {
            if !keeps_zeros {
                return fail(
                    Code::BadValue,
                    "the -1 in `shape` could be any size, as another is 0",
                );
            }
            // As in ONNX Runtime, the lengths other than 0 decide it.
            let [all, others] =
                [&old, &new].map(|shape| shape.iter().map(|n| cx.max(n, 1)).product::<Dim>());
            new[axis] = cx.require_multiple(all, others, "the -1 in `shape` has no whole size")?;
            continue;
        }
        new[axis] = match is_open.is_one() {
            true => {
                cx.require_multiple(product(&old), &rest, "the -1 in `shape` has no whole size")?
            }
            false => {
                let size = &new[axis] + is_open * (cx.floor_div(product(&old), &rest) - 1);
                cx.max(size, 0)
            }
        };
    }
    Ok(cx.reshape(x, &new)?.into())
}

/// Without the rank of `x`, only the positive entries are known to stand.
fn reshape_any_rank(cx: &mut Lowering, x: ValueId, wanted: Vec<Dim>) -> Result<Outputs> {
    if wanted.iter().all(|size| size.fixed() > Some(0)) {
        return Ok(cx.reshape(x, &wanted)?.into());
    }
    let dims = wanted.into_iter().map(|size| (size.fixed() > Some(0)).then_some(size)).collect();
    Ok(cx.unknown(Sketch { data_type: cx.data_type(x), dims: Some(dims) }).into())
}

/// A 0 copies the old extent, unless the tensor is empty. An imported model may ask for the copy
/// always.
fn with_zero_resolved(cx: &mut Lowering, size: Dim, old: &[Dim], axis: usize) -> Result<Dim> {
    let (count, always_copies) = (product(old), !cx.attr::<bool>("allowzero")?);
    let zero_means_empty = size.fixed().is_none() && count.exact_div(&size).is_some();
    if old.get(axis) == Some(&size)
        || zero_means_empty && !(always_copies && cx.is_running())
        || !cx.is_equal(&size, 0).unwrap_or(true)
    {
        return Ok(size);
    }
    let Some(copy) = old.get(axis) else {
        let is_zero = cx.is_equal(&size, 0).unwrap_or(false);
        if is_zero && (always_copies || !cx.is_equal(&count, 0).unwrap_or(true)) {
            return fail(
                Code::BadValue,
                format!("the 0 in `shape` copies axis {axis}, which `x` lacks"),
            );
        }
        return Ok(size);
    };
    // Factors of 1 or 0 make a formula that stands without a run too.
    let others = product(&old[..axis]) * product(&old[axis + 1..]);
    let copies =
        if always_copies { Dim::ONE } else { if_negative(cx, &-others, Dim::ONE, Dim::ZERO) };
    let is_zero = if_negative(cx, &(&size - 1), Dim::ONE, Dim::ZERO);
    Ok(cx.max(size + is_zero * copies * copy, 0))
}

/// `Reshape`, to the shape that the argument `name` gives.
fn reshaped(cx: &mut Lowering, x: ValueId, name: &str) -> Result<ValueId> {
    let shape = cx.indices(name)?;
    Ok(cx.apply("Reshape", &[("x", x), ("shape", shape)], &[])?[0])
}

fn trans_shape(cx: &mut Lowering) -> Result<Outputs> {
    let x = cx.input("x")?;
    Ok(reshaped(cx, x, "outShape")?.into())
}

fn flatten(cx: &mut Lowering) -> Result<Outputs> {
    let x = cx.input("x")?;
    let x = cx.with_an_axis(x)?;
    let shape = cx.shape(x)?;
    let at_end = cx.attr::<i64>("axis")? == shape.len() as i64;
    let split = if at_end { shape.len() } else { axis(cx, "axis", shape.len())? };
    Ok(cx.reshape(x, &[product(&shape[..split]), product(&shape[split..])])?.into())
}

fn flatten_v2(cx: &mut Lowering) -> Result<Outputs> {
    let x = cx.input("x")?;
    let x = cx.with_an_axis(x)?;
    let mut shape = cx.shape(x)?;
    let (first, last) = (axis(cx, "axis", shape.len())?, axis(cx, "end_axis", shape.len())?);
    if last < first {
        return fail(Code::BadAttribute, format!("`end_axis` {last} comes before `axis` {first}"));
    }
    let merged = shape.drain(first..=last).product();
    shape.insert(first, merged);
    Ok(cx.reshape(x, &shape)?.into())
}

fn squeeze(cx: &mut Lowering, name: &str) -> Result<Outputs> {
    let x = cx.input("x")?;
    let x = cx.with_an_axis(x)?;
    let shape = cx.shape(x)?;
    let mut dropped = if is_given(cx, name) { axes(cx, name, shape.len())? } else { Vec::new() };
    if dropped.is_empty() {
        for (axis, length) in shape.iter().enumerate() {
            dropped.extend(cx.is_equal(length, 1)?.then_some(axis));
        }
    }
    Ok(cx.squeeze(x, &dropped)?.into())
}

fn unsqueeze(cx: &mut Lowering, name: &str) -> Result<Outputs> {
    let x = cx.input("x")?;
    let mut shape = cx.shape(x)?;
    let added = integers(cx, name)?.len();
    let mut places = axes(cx, name, shape.len() + added)?;
    places.sort_unstable();
    places.into_iter().for_each(|place| shape.insert(place, Dim::ONE));
    Ok(cx.reshape(x, &shape)?.into())
}

fn transpose(cx: &mut Lowering) -> Result<Outputs> {
    let x = cx.input("x")?;
    Ok(transposed(cx, x)?.into())
}

fn transposed(cx: &mut Lowering, x: ValueId) -> Result<ValueId> {
    let rank = cx.rank(x)?;
    let order = axes(cx, "perm", rank.max(1))?;
    if rank == 0 {
        return Ok(x);
    }
    cx.require_equal(order.len(), rank, "`perm` needs one entry per axis of `x`")?;
    cx.transpose(x, &order)
}

fn transpose_and_reshape(cx: &mut Lowering) -> Result<Outputs> {
    let x = cx.input("x")?;
    if cx.attr("transpose_first")? {
        let x = transposed(cx, x)?;
        return Ok(reshaped(cx, x, "shape")?.into());
    }
    let x = reshaped(cx, x, "shape")?;
    Ok(transposed(cx, x)?.into())
}

fn permute(cx: &mut Lowering) -> Result<Outputs> {
    let x = cx.input("x")?;
    let rank = cx.rank(x)?;
    let mut front = axes(cx, "order", rank.max(1))?;
    front.truncate(rank);
    let rest = (0..rank).filter(|axis| !front.contains(axis));
    Ok(cx.transpose(x, &front.iter().copied().chain(rest).collect::<Vec<_>>())?.into())
}

/// Runs `rearrange` on `x` as NHWC, with its shape and the block size.
fn in_blocks(
    cx: &mut Lowering,
    rearrange: impl FnOnce(&mut Lowering, ValueId, [Dim; 4], Dim) -> Result<ValueId>,
) -> Result<Outputs> {
    let (x, block) = (cx.input("x")?, cx.attr::<i64>("block_size")?);
    let channel_axis = Channels::of(cx)?.axis(4);
    if block < 1 {
        return fail(Code::BadAttribute, format!("`block_size` must be at least 1: got {block}"));
    }
    cx.dims::<4>(x, "x")?;
    let x = cx.move_axis(x, channel_axis, 3)?;
    let y = rearrange(cx, x, cx.dims(x, "x")?, block.into())?;
    Ok(cx.move_axis(y, 3, channel_axis)?.into())
}

fn regroup(
    cx: &mut Lowering,
    x: ValueId,
    parts: [&Dim; 6],
    order: [usize; 6],
    merged: [Dim; 4],
) -> Result<ValueId> {
    let parts = cx.reshape(x, &parts.map(Dim::clone))?;
    let ordered = cx.transpose(parts, &order)?;
    cx.reshape(ordered, &merged)
}

fn space_to_depth(cx: &mut Lowering) -> Result<Outputs> {
    in_blocks(cx, |cx, x, [n, h, w, c], block| {
        let rule = "`block_size` must divide the height and the width";
        let (h, w) = (cx.require_multiple(h, &block, rule)?, cx.require_multiple(w, &block, rule)?);
        let merged = [n.clone(), h.clone(), w.clone(), &c * &block * &block];
        regroup(cx, x, [&n, &h, &block, &w, &block, &c], [0, 1, 3, 2, 4, 5], merged)
    })
}

fn depth_to_space(cx: &mut Lowering) -> Result<Outputs> {
    let channel_is_fastest = cx.choice("mode", &[("DCR", true), ("CRD", false)])?;
    in_blocks(cx, |cx, x, [n, h, w, c], block| {
        let rule = "the square of `block_size` must divide the channels";
        let c = cx.require_multiple(c, &block * &block, rule)?;
        let merged = [n.clone(), &h * &block, &w * &block, c.clone()];
        match channel_is_fastest {
            true => regroup(cx, x, [&n, &h, &w, &block, &block, &c], [0, 1, 3, 2, 4, 5], merged),
            false => regroup(cx, x, [&n, &h, &w, &c, &block, &block], [0, 1, 4, 2, 5, 3], merged),
        }
    })
}
