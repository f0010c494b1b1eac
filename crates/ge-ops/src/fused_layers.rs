//! Norms, softmaxes and activations that are fused with their neighbours in a transformer.

use ge_ir::DataType::{Bool, Float32, Int8, Int32};
use ge_ir::TypeSet;
use ge_prim::Scalar::{self, Add, Max, Min, Mul};
use ge_prim::{Axes, Dim, Gate, Lowering, Outputs, Result, Span, ValueId};

use crate::activations::{gelu, swish};
use crate::arguments::{self, typed_input};
use crate::checks::Checks;
use crate::groups::Listing;
use crate::idioms::Idioms;
use crate::operator::Apply;
use crate::quantization::dynamic::{RowGroups, symmetric};
use crate::quantization::{adjusted, converted};
use crate::{Table, op};

pub(crate) const OPERATORS: Table = &[
    op("InplaceAddRmsNorm", add_and_normalize_in_place).with_axes(Axes::Broadcast(&["x1", "x2"])),
    op("AddRmsNormCast", add_normalize_and_cast).with_axes(SUMMED),
    op("AddRmsNormQuant", add_normalize_and_quantize).with_axes(SUMMED),
    op("ScaledMaskedSoftmax", scaled_masked_softmax).keeps(&["x"]),
    op("MaskedSoftmaxWithRelPosBias", windowed_softmax).keeps(&["x"]),
    op("ClippedSwiglu", clipped_swiglu).keeps(&["x"]),
    op("GeluQuant", gelu_and_quantize).keeps(&["x"]),
    op("DequantSwigluQuant", quantized_swiglu).keeps(&["x"]),
];

const SUMMED: Axes = Axes::Broadcast(&["x1", "x2", "x"]);

fn sum(cx: &mut Lowering) -> Result<ValueId> {
    let [x1, x2] = arguments::promoted(cx, ["x1", "x2"])?;
    cx.add(x1, x2)
}

/// `RmsNorm` of `x` with the input `gamma`, and its `rstd`.
pub(crate) fn rms_norm(cx: &mut Lowering, x: ValueId) -> Result<[ValueId; 2]> {
    let (gamma, epsilon) = (cx.input("gamma")?, cx.attr::<f64>("epsilon")? as f32);
    let outputs =
        cx.apply("RmsNorm", &[("x", x), ("gamma", gamma)], &[("epsilon", epsilon.into())])?;
    Ok([outputs[0], outputs[1]])
}

fn add_and_normalize_in_place(cx: &mut Lowering) -> Result<Outputs> {
    let [x1, x2] = cx.inputs(["x1", "x2"])?;
    let (x, wide) = (sum(cx)?, cx.widen(x1)?);
    cx.output_types(&[x1, wide, x1].map(|like| cx.data_type(like)));
    cx.require_type(x2, TypeSet::of(&[cx.data_type(x1)]), "x2")?;
    cx.require_lengths(x2, &cx.shape(x1)?, "x2")?;
    let [y, rstd] = rms_norm(cx, x)?;
    Ok([y, rstd, x].into())
}

fn add_normalize_and_cast(cx: &mut Lowering) -> Result<Outputs> {
    let x = sum(cx)?;
    let wide = cx.widen(x)?;
    cx.output_types(&[Float32, cx.data_type(x), cx.data_type(wide), cx.data_type(x)]);
    let [y, rstd] = rms_norm(cx, wide)?;
    Ok([cx.cast(y, Float32)?, cx.cast(y, cx.data_type(x))?, rstd, x].into())
}

/// `round(y / scales + zero_points)` in int8, or zeros without scales.
fn quantized(
    cx: &mut Lowering,
    mut y: ValueId,
    [scales, zero_points]: [&str; 2],
) -> Result<ValueId> {
    let shape = cx.shape(y)?;
    if !cx.has_input(scales) && !cx.has_input(zero_points) {
        return cx.full(0.0, Int8, &shape);
    }
    cx.input(scales)?;
    for (step, port) in [(Scalar::Div, scales), (Add, zero_points)] {
        let Some(values) = cx.optional_input(port)? else { continue };
        cx.require_broadcast(values, &shape, port)?;
        let values = cx.cast(values, cx.data_type(y))?;
        y = cx.map(step, [y, values])?;
    }
    converted(cx, y, Int8)
}

fn add_normalize_and_quantize(cx: &mut Lowering) -> Result<Outputs> {
    cx.require_defaults(&["axis"])?;
    let (x, _) = (sum(cx)?, cx.input("scales1")?);
    cx.output_types(&[Int8, Int8, cx.data_type(x)]);
    let wide = cx.widen(x)?;
    let [y, _] = rms_norm(cx, wide)?;
    let first = quantized(cx, y, ["scales1", "zero_points1"])?;
    Ok([first, quantized(cx, y, ["scales2", "zero_points2"])?, x].into())
}

fn scaled_masked_softmax(cx: &mut Lowering) -> Result<Outputs> {
    const HIDDEN: f64 = -10_000.0;
    let is_causal = cx.attr::<bool>("fixed_triu_mask")?;
    let x = cx.ranked_input("x", 1 + usize::from(is_causal)..)?;
    let (wide, shape) = (cx.widen(x)?, cx.shape(x)?);
    let (mut scores, last) = (cx.map_with(Mul, wide, cx.attr("scale")?)?, shape.len() - 1);
    if is_causal {
        let (rows, columns) = (cx.iota(&shape[last - 1])?, cx.iota(&shape[last])?);
        let rows = cx.unsqueeze(rows, 1)?;
        let is_visible = cx.map(Scalar::Le, [columns, rows])?;
        scores = cx.select_or(is_visible, scores, HIDDEN)?;
    } else if let Some(mask) = cx.optional_input("mask")? {
        cx.require_broadcast(mask, &shape, "mask")?;
        let (is_hidden, filler) = (cx.cast(mask, Bool)?, cx.scalar_like(HIDDEN, wide)?);
        scores = cx.select(is_hidden, filler, scores)?;
    }
    let y = cx.softmax(scores, &[last])?;
    cx.cast_all([y], x)
}

/// An input `[entries, rows, columns]`, perhaps with axes of 1 among its first, as a wide float.
fn score_table(cx: &mut Lowering, port: &str, like: ValueId) -> Result<ValueId> {
    let table = cx.ranked_input(port, 3..=5)?;
    let table = cx.merge_axes(table, 0..cx.rank(table)? - 2)?;
    cx.float_like(table, port, like)
}

fn windowed_softmax(cx: &mut Lowering) -> Result<Outputs> {
    let x = cx.ranked_input("x", 4..=5)?;
    let (wide, shape) = (cx.widen(x)?, cx.shape(x)?);
    let (leading, by_head) = shape.split_at(shape.len() - 3);
    let mut scores = cx.map_with(Mul, wide, cx.attr("scale_value")?)?;
    if cx.has_input("atten_mask") {
        let mask = score_table(cx, "atten_mask", wide)?;
        let windows = match leading {
            [_, windows] => windows.clone(),
            _ => cx.dim(mask, 0)?,
        };
        let rule = "the windows of `atten_mask` must divide the first axis of `x`";
        let batch = cx.require_multiple(leading.iter().product::<Dim>(), &windows, rule)?;
        let wanted = [windows.clone(), by_head[1].clone(), by_head[2].clone()];
        cx.require_broadcast(mask, &wanted, "atten_mask")?;
        let (by_window, mask) =
            (cx.reshape(scores, &[&[batch, windows], by_head].concat())?, cx.unsqueeze(mask, 1)?);
        scores = cx.add(by_window, mask)?;
    }
    let bias = score_table(cx, "relative_pos_bias", wide)?;
    cx.require_broadcast(bias, by_head, "relative_pos_bias")?;
    let scores = cx.add(scores, bias)?;
    let y = cx.softmax(scores, &[cx.rank(scores)? - 1])?;
    let y = cx.reshape(y, &shape)?;
    cx.cast_all([y], x)
}

/// The two halves of an axis or, interleaved, the even and odd elements from that axis on.
fn parted(
    cx: &mut Lowering,
    x: ValueId,
    axis: usize,
    is_interleaved: bool,
) -> Result<[ValueId; 2]> {
    let mut shape = cx.shape(x)?;
    shape[axis] = cx.require_multiple(&shape[axis], 2, "`x` needs an even length to be halved")?;
    let (outer, inner): (Dim, Dim) =
        (shape[..axis].iter().product(), shape[axis..].iter().product());
    let (apart, side) = match is_interleaved {
        true => ([outer, inner, 2.into()], 2),
        false => ([outer, 2.into(), inner], 1),
    };
    let both = cx.reshape(x, &apart)?;
    let [a, b] = [0, 1].map(|which| {
        let half = cx.slice(both, side, Span::new(which, 1))?;
        cx.reshape(half, &shape)
    });
    Ok([a?, b?])
}

fn clipped_swiglu(cx: &mut Lowering) -> Result<Outputs> {
    // The rows past the groups may hold anything, so they are computed like the others.
    if cx.has_input("group_index") {
        typed_input(cx, "group_index", TypeSet::INTEGERS)?;
    }
    let (x, limit) = (cx.input("x")?, cx.attr::<f64>("limit")?);
    let axis = arguments::axis(cx, "dim", cx.rank(x)?)?;
    let [gate, rest] = parted(cx, x, axis, cx.attr("interleaved")?)?;
    let (gate, rest) = (cx.widen(gate)?, cx.widen(rest)?);
    let gate = cx.map_with(Min, gate, limit)?;
    let gate = swish(cx, gate, cx.attr("alpha")?)?;
    let rest = cx.steps(rest, [(Max, -limit), (Min, limit), (Add, cx.attr("bias")?)])?;
    let y = cx.mul(gate, rest)?;
    cx.cast_all([y], x)
}

fn gelu_and_quantize(cx: &mut Lowering) -> Result<Outputs> {
    cx.output_types(&[Int8, Float32]);
    let is_dynamic = cx.choice("quant_mode", &[("dynamic", true), ("static", false)])?;
    let is_tanh = cx.choice("approximate", &[("none", false), ("tanh", true)])?;
    let x = cx.ranked_input("x", 1..)?;
    let (wide, mut shape) = (cx.widen(x)?, cx.shape(x)?);
    shape.pop();
    let y = gelu(cx, wide, is_tanh)?;
    let y = adjusted(cx, y, shape.len(), &[(Mul, "input_scale"), (Add, "input_offset")])?;
    if is_dynamic {
        return Ok(symmetric(cx, y)?.into());
    }
    cx.input("input_scale")?;
    Ok([converted(cx, y, Int8)?, cx.full(0.0, Float32, &shape)?].into())
}

/// Int32 sums as floats: `(x + bias) * weight_scale * activation_scale`.
fn dequantized(cx: &mut Lowering, x: ValueId, groups: Option<&RowGroups>) -> Result<ValueId> {
    cx.require_type(x, TypeSet::of(&[Int32]), "x")?;
    cx.input("weight_scale")?;
    let mut sums = x;
    if cx.has_input("bias") {
        let bias = typed_input(cx, "bias", TypeSet::of(&[Int32]))?;
        let is_by_group = cx.rank(bias)? > 1;
        sums = RowGroups::adjusted(groups.filter(|_| is_by_group), cx, x, (Add, "bias"))?;
    }
    let sums = cx.cast(sums, Float32)?;
    let y = RowGroups::adjusted(groups, cx, sums, (Mul, "weight_scale"))?;
    let (rows, shape) = (cx.merge_axes(y, 0..cx.rank(y)? - 1)?, cx.shape(y)?);
    let rows = adjusted(cx, rows, 0, &[(Mul, "activation_scale")])?;
    cx.reshape(rows, &shape)
}

fn quantized_swiglu(cx: &mut Lowering) -> Result<Outputs> {
    cx.output_types(&[Int8, Float32]);
    cx.choice("quant_mode", &[("dynamic", ())])?;
    cx.require_defaults(&["dst_type", "round_mode", "activate_dim", "swiglu_mode"])?;
    cx.require_absent(&["quant_offset"])?;
    let x = cx.ranked_input("x", 2..)?;
    let groups = RowGroups::read(cx, Listing::Counts, x)?;
    let x = if cx.data_type(x).is_float() {
        cx.require_absent(&["weight_scale", "activation_scale", "bias"])?;
        cx.widen(x)?
    } else {
        dequantized(cx, x, groups.as_ref())?
    };
    let [left, right] = parted(cx, x, cx.rank(x)? - 1, false)?;
    let (gate, rest) = if cx.attr("activate_left")? { (left, right) } else { (right, left) };
    let gate = cx.gated(Gate::Silu, gate)?;
    let y = cx.mul(gate, rest)?;
    let y = RowGroups::adjusted(groups.as_ref(), cx, y, (Mul, "quant_scale"))?;
    Ok(symmetric(cx, y)?.into())
}
