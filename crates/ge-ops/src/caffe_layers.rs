//! Layers of Caffe that have no namesake elsewhere.

use ge_ir::{Code, DataType, Format};
use ge_prim::term::{Formulas, Operand};
use ge_prim::{
    Axes, Basis, Dim, Image, Lowering, Outputs, Reduction, Result, Scalar, ValueId, fail,
};

use crate::activations::softplus;
use crate::arguments::{axis, one_value, require_within, size};
use crate::checks::Checks;
use crate::formula::formula;
use crate::idioms::Idioms;
use crate::layout::Channels;
use crate::measures::{centred, standardized};
use crate::operator::Apply;
use crate::unary::{affine, in_floats};
use crate::{Table, op};

pub(crate) const OPERATORS: Table = &[
    op("BNLL", |cx| in_floats(cx, "x", softplus)).elementwise(),
    op("Threshold", threshold).elementwise(),
    op("Bias", |cx| in_floats(cx, "x", bias)).keeps(&["x"]),
    op("Scale", |cx| in_floats(cx, "x", scale)).keeps(&["x"]),
    op("Eltwise", eltwise).elementwise(),
    op("Reduction", |cx| in_floats(cx, "x", reduction)),
    op("ArgMaxWithK", arg_max_with_k),
    op("MVN", |cx| in_floats(cx, "x", mean_variance_norm)).image(Format::NCHW),
    op("Normalize", |cx| in_floats(cx, "x1", normalize)).with_axes(Axes::Image(NORMALIZED)),
];

const NORMALIZED: Image = Image {
    ports: &["x1"],
    own: Format::NCHW,
    basis: Basis::Convention,
    ..crate::operator::FORMATTED
};

fn threshold(cx: &mut Lowering) -> Result<Outputs> {
    let threshold = cx.attr::<f64>("threshold")?;
    formula(cx, ["x"], |[x]| 1f64.beside(x).kept_if(x.above(threshold), 0.0))
}

/// An input whose axes line up with those of `x` from `axis` on. `from_blob` names the attribute
/// that says whether `num_axes` counts them.
fn aligned(cx: &mut Lowering, port: &str, x: ValueId, from_blob: &str) -> Result<ValueId> {
    let (given, shape) = (cx.input(port)?, cx.shape(x)?);
    let is_counted: bool = cx.attr(from_blob)?;
    let count = if is_counted { cx.attr("num_axes")? } else { cx.rank(given)? as i64 };
    if count == 0 {
        let number = one_value(cx, port)?;
        return cx.float_like(number, port, x);
    }
    let rest = &shape[axis(cx, "axis", shape.len())?..];
    let spanned = match count {
        -1 => rest,
        _ if is_counted => &rest[..cx.int_within("num_axes", 1..=rest.len() as i64)?],
        _ => &rest[..rest.len().min(count as usize)],
    };
    cx.require_lengths(given, spanned, port)?;
    let ones = vec![Dim::ONE; rest.len() - spanned.len()];
    let shaped = cx.reshape(given, &[spanned, &ones].concat())?;
    cx.float_like(shaped, port, x)
}

fn bias(cx: &mut Lowering, x: ValueId) -> Result<ValueId> {
    let bias = aligned(cx, "bias", x, "bias_from_blob")?;
    cx.add(x, bias)
}

fn scale(cx: &mut Lowering, x: ValueId) -> Result<ValueId> {
    let scale = aligned(cx, "scale", x, "scale_from_blob")?;
    let scaled = cx.mul(x, scale)?;
    if !cx.has_input("bias") {
        return Ok(scaled);
    }
    let bias = aligned(cx, "bias", x, "scale_from_blob")?;
    cx.add(scaled, bias)
}

fn eltwise(cx: &mut Lowering) -> Result<Outputs> {
    let how = [Scalar::Mul, Scalar::Add, Scalar::Max][cx.int_within("mode", 0..=2)?];
    let (members, factors) = (cx.dynamic_input("x")?, cx.attr::<Vec<f64>>("coeff")?);
    let Some(&first) = members.first() else {
        return fail(Code::MissingInput, "`x` needs at least one tensor");
    };
    if !factors.is_empty() && factors.len() != members.len() {
        let (wanted, found) = (members.len(), factors.len());
        return fail(
            Code::BadAttribute,
            format!("`coeff` needs {wanted} entries or none: got {found}"),
        );
    }
    let (like, shape, mut terms) = (cx.widen(first)?, cx.shape(first)?, Vec::new());
    for (k, &member) in members.iter().enumerate() {
        cx.require_shape(member, &shape, "the members of `x` must have one shape")?;
        let factor = factors.get(k).copied().filter(|_| how == Scalar::Add).unwrap_or(1.0);
        let member = cx.float_like(member, "x", like)?;
        terms.push(affine(cx, member, factor, 0.0)?);
    }
    let y = cx.combined(how, terms)?.unwrap_or(first);
    cx.cast_all([y], first)
}

fn reduction(cx: &mut Lowering, x: ValueId) -> Result<ValueId> {
    let (operation, rank) = (cx.int_within("operation", 1..=4)?, cx.rank(x)?);
    let axes: Vec<_> = (axis(cx, "axis", rank)?..rank).collect();
    let terms = match operation {
        2 => cx.map(Scalar::Abs, [x])?,
        3 => cx.mul(x, x)?,
        _ => x,
    };
    let y =
        if operation == 4 { cx.mean(x, &axes)? } else { cx.reduce(Reduction::Sum, terms, &axes)? };
    let y = cx.squeeze(y, &axes)?;
    affine(cx, y, cx.attr("coeff")?, 0.0)
}

fn arg_max_with_k(cx: &mut Lowering) -> Result<Outputs> {
    const NO_AXIS: i64 = 10000;
    let x = cx.input("x")?;
    cx.output_types(&[DataType::Int32, cx.data_type(x)]);
    if cx.attr::<i64>("axis")? == NO_AXIS {
        return fail(
            Code::Unsupported,
            "`axis` must be given: the shapes without one are not known",
        );
    }
    let (axis, count) = (axis(cx, "axis", cx.rank(x)?)?, size(cx, "topk")?);
    require_within(cx, "`topk`", &count, &cx.dim(x, axis)?)?;
    let k = cx.index_scalar(count)?;
    let top = cx.apply("TopKV2", &[("x", x), ("k", k)], &[("dim", (axis as i64).into())])?;
    Ok([top[1], top[0]].into())
}

/// The channel axis of an image, and the axes of one sample of it, with or without that one.
fn sample_axes(cx: &mut Lowering, port: &str, with_channels: bool) -> Result<(usize, Vec<usize>)> {
    let x = cx.ranked_input(port, 2..)?;
    let rank = cx.rank(x)?;
    let channel = Channels::of(cx)?.axis(rank);
    Ok((channel, (1..rank).filter(|&axis| with_channels || axis != channel).collect()))
}

fn mean_variance_norm(cx: &mut Lowering, x: ValueId) -> Result<ValueId> {
    let (_, axes) = sample_axes(cx, "x", cx.attr("across_channels")?)?;
    if cx.attr("normalize_variance")? { standardized(cx, x, &axes) } else { centred(cx, x, &axes) }
}

fn normalize(cx: &mut Lowering, x: ValueId) -> Result<ValueId> {
    let ((channel, all), epsilon) = (sample_axes(cx, "x1", true)?, cx.attr::<f64>("eps")?);
    let axes = if cx.attr("across_spatial")? { all } else { vec![channel] };
    let gain = if cx.attr("channel_shared")? {
        one_value(cx, "x2")?
    } else {
        let gains = cx.input("x2")?;
        cx.per_channel(gains, "x2", x, channel)?
    };
    let (gain, squares) = (cx.cast(gain, cx.data_type(x))?, cx.mul(x, x)?);
    let sum = cx.reduce(Reduction::Sum, squares, &axes)?;
    cx.compute([x, sum, gain], |[x, sum, gain]| x / (sum + epsilon).sqrt() * gain)
}
