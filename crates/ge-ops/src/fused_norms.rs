//! Layer and group norms with the work before or after them. Each rounds once, at its end.

use ge_ir::Format;
use ge_prim::term::Formulas;
use ge_prim::{Dim, Gate, Lowering, Outputs, Result, Scalar, Statistic, ValueId};

use crate::activations::rectified;
use crate::arguments::promoted;
use crate::checks::Checks;
use crate::idioms::Idioms;
use crate::normalization::{group_norm, trailing_axes, trailing_norm};
use crate::{Table, op};

pub(crate) const OPERATORS: Table = &[
    op("AddLayerNorm", add_layer_norm).keeps(&["x1", "x"]),
    op("InplaceAddLayerNorm", add_layer_norm).keeps(&["x1"]),
    op("DeepNorm", deep_norm),
    op("AdaLayerNorm", ada_layer_norm).keeps(&["x", "ln_res"]),
    op("LayerNormUpdate", layer_norm_update).keeps(&["x1"]),
    op("GroupNormSilu", group_norm_silu).image(Format::NCHW),
    op("GroupNormRelu", group_norm_relu).image(Format::NCHW),
];

/// The first of the trailing axes of `x` that `gamma` spans.
fn spanned_by_gamma(cx: &mut Lowering, x: ValueId) -> Result<usize> {
    let gamma = cx.input("gamma")?;
    trailing_axes(cx, x, &cx.shape(gamma)?, "gamma")
}

/// The layer norm of a wide float in the type of `like`, and its wide mean and reciprocal deviation.
fn layer_norm(cx: &mut Lowering, x: ValueId, like: ValueId) -> Result<[ValueId; 3]> {
    let first = spanned_by_gamma(cx, x)?;
    let results = trailing_norm(cx, x, [first; 2], Statistic::Rstd)?;
    Ok([cx.cast(results[0], cx.data_type(like))?, results[1], results[2]])
}

fn add_layer_norm(cx: &mut Lowering) -> Result<Outputs> {
    let [x1, x2] = promoted(cx, ["x1", "x2"])?;
    let terms = [cx.widen(x1)?, cx.widen(x2)?];
    cx.output_types(&[x1, terms[0], terms[0], x1].map(|like| cx.data_type(like)));
    let mut sum = cx.map(Scalar::Add, terms)?;
    if let Some(bias) = cx.optional_input("bias")? {
        cx.require_broadcast(bias, &cx.shape(sum)?, "bias")?;
        let bias = cx.float_like(bias, "bias", sum)?;
        sum = cx.add(sum, bias)?;
    }
    let [y, mean, rstd] = layer_norm(cx, sum, x1)?;
    Ok([y, mean, rstd, cx.cast(sum, cx.data_type(x1))?].into())
}

fn deep_norm(cx: &mut Lowering) -> Result<Outputs> {
    let ([x, gx], alpha) = (promoted(cx, ["x", "gx"])?, cx.attr::<f64>("alpha")?);
    let terms = [cx.widen(x)?, cx.widen(gx)?];
    cx.output_types(&[terms[0], terms[0], x].map(|like| cx.data_type(like)));
    let sum = cx.compute(terms, |[x, gx]| x * alpha + gx)?;
    let [y, mean, rstd] = layer_norm(cx, sum, x)?;
    Ok([mean, rstd, y].into())
}

/// An input in the type of `x`, to which it must broadcast.
fn parameter(cx: &mut Lowering, port: &str, x: ValueId) -> Result<ValueId> {
    let given = cx.input(port)?;
    cx.require_broadcast(given, &cx.shape(x)?, port)?;
    cx.float_like(given, port, x)
}

fn ada_layer_norm(cx: &mut Lowering) -> Result<Outputs> {
    let x = cx.ranked_input("x", 1..)?;
    let wide = cx.wide_float(x, "x")?;
    cx.output_types(&[x, x, wide].map(|like| cx.data_type(like)));
    let plain = trailing_norm(cx, wide, [cx.rank(x)? - 1; 2], Statistic::Rstd)?;
    let operands = [plain[0], parameter(cx, "scale", wide)?, parameter(cx, "shift", wide)?];
    let y = cx.compute(operands, |[plain, scale, shift]| plain * (scale + 1.0) + shift)?;
    let narrow = cx.cast_all([y, plain[0]], x)?;
    Ok([narrow[0], narrow[1], plain[1], plain[2]].into())
}

fn layer_norm_update(cx: &mut Lowering) -> Result<Outputs> {
    let (x, epsilon) = (cx.input("x1")?, cx.attr::<f64>("epsilon")?);
    let (wide, first) = (cx.wide_float(x, "x1")?, spanned_by_gamma(cx, x)?);
    let mut shape = cx.shape(x)?;
    let count = cx.size_scalar(shape[first..].iter().product::<Dim>(), cx.data_type(wide))?;
    shape[first..].fill(Dim::ONE);
    let [sum, squares] = ["sum", "square_sum"].map(|port| {
        let (sums, rule) =
            (cx.input(port)?, format!("`{port}` needs one value for each row of `x1`"));
        let found = cx.count(sums)?;
        cx.require_equal(found, shape.iter().product::<Dim>(), &rule)?;
        let sums = cx.reshape(sums, &shape)?;
        cx.float_like(sums, port, wide)
    });
    let (gamma, beta) = (parameter(cx, "gamma", wide)?, parameter(cx, "beta", wide)?);
    let operands = [wide, sum?, squares?, count, gamma, beta];
    let y = cx.compute(operands, |[x, sum, squares, count, gamma, beta]| {
        let mean = sum / count;
        // Rounding can leave the difference just below zero.
        let variance = (squares / count - mean.square()).max(0.0);
        (x - mean) * (1.0 / (variance + epsilon).sqrt()) * gamma + beta
    })?;
    cx.cast_all([y], x)
}

/// The input `x`, and the results of its group norm in at least float32.
fn wide_group_norm(cx: &mut Lowering) -> Result<(ValueId, Outputs)> {
    let x = cx.input("x")?;
    let wide = cx.wide_float(x, "x")?;
    Ok((x, cx.lower_with(&[("x", wide)], |cx| group_norm(cx, Statistic::Rstd))?))
}

fn group_norm_silu(cx: &mut Lowering) -> Result<Outputs> {
    let (x, norm) = wide_group_norm(cx)?;
    let y = if cx.attr("activate_silu")? { cx.gated(Gate::Silu, norm[0])? } else { norm[0] };
    cx.cast_all([y, norm[1], norm[2]], x)
}

fn group_norm_relu(cx: &mut Lowering) -> Result<Outputs> {
    let (x, norm) = wide_group_norm(cx)?;
    let y = rectified(cx, norm[0])?;
    cx.cast_all([y], x)
}
