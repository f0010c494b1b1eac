//! Element-wise arithmetic on two or more tensors.

use ge_ir::{Code, DataType, Tensor};
use ge_prim::term::{Formulas, Term};
use ge_prim::{Basis, Image, Lowering, Outputs, Result, Scalar, Span, ValueId, fail};

use crate::arguments::{one_value, promoted, require_within, size};
use crate::checks::Checks;
use crate::formula::formula;
use crate::idioms::Idioms;
use crate::layout::Channels;
use crate::operator::FORMATTED;
use crate::unary::log_of_base;
use crate::{Table, op};

pub(crate) const OPERATORS: Table = &[
    op("Add", |cx| binary(cx, Scalar::Add)).elementwise(),
    op("AddV2", |cx| binary(cx, Scalar::Add)).elementwise(),
    op("Sub", |cx| binary(cx, Scalar::Sub)).elementwise(),
    op("Mul", |cx| binary(cx, Scalar::Mul)).elementwise(),
    op("Div", |cx| binary(cx, Scalar::Div)).elementwise(),
    op("RealDiv", real_div).elementwise(),
    op("TruncateDiv", truncate_div).elementwise(),
    op("FloorDiv", |cx| binary(cx, Scalar::FloorDiv)).elementwise(),
    op("DivNoNan", div_no_nan).elementwise(),
    op("Mod", |cx| binary(cx, Scalar::Rem)).elementwise(),
    op("TruncateMod", |cx| binary(cx, Scalar::Rem)).elementwise(),
    op("FloorMod", |cx| binary(cx, Scalar::FloorMod)).elementwise(),
    op("Pow", |cx| binary(cx, Scalar::Pow)).elementwise(),
    op("Maximum", |cx| binary(cx, Scalar::Max)).elementwise(),
    op("Minimum", |cx| binary(cx, Scalar::Min)).elementwise(),
    op("Atan2", |cx| binary(cx, Scalar::Atan2)).elementwise(),
    op("SquaredDifference", |cx| formula(cx, ["x1", "x2"], squared_difference)).elementwise(),
    op("Xdivy", |cx| formula(cx, ["x1", "x2"], xdivy)).elementwise(),
    op("Xlogy", |cx| formula(cx, ["x1", "x2"], xlogy)).elementwise(),
    op("Xlog1py", |cx| formula(cx, ["x", "y"], xlog1py)).elementwise(),
    op("MulNoNan", |cx| formula(cx, ["x1", "x2"], mul_no_nan)).elementwise(),
    op("LogAddExp", log_add_exp).elementwise(),
    op("AddN", |cx| fold(cx, Scalar::Add)).elementwise(),
    op("AccumulateNV2", |cx| fold(cx, Scalar::Add)).elementwise(),
    op("MaxN", |cx| fold(cx, Scalar::Max)).elementwise(),
    op("Adds", |cx| with_number(cx, ["x"], "value", |cx, [x], value| cx.add(x, value)))
        .elementwise(),
    op("Muls", |cx| with_number(cx, ["x"], "value", |cx, [x], value| cx.mul(x, value)))
        .elementwise(),
    op("Axpy", |cx| with_number(cx, ["x1", "x2"], "alpha", add_scaled)).elementwise(),
    op("AxpyV2", |cx| formula(cx, ["x1", "x2", "alpha"], |[x1, x2, alpha]| x1 + x2 * alpha))
        .elementwise(),
    op("Sxpy", sxpy).elementwise(),
    op("Addcmul", |cx| formula(cx, ADDED_TO, add_product)).elementwise(),
    op("Addcdiv", |cx| formula(cx, ADDED_TO, add_quotient)).elementwise(),
    op("Lerp", |cx| formula(cx, ["start", "end", "weight"], lerp)).elementwise(),
    op("FusedMulAdd", |cx| formula(cx, ["x1", "x2", "x3"], |[x1, x2, x3]| x1 * x2 + x3))
        .elementwise(),
    op("FusedMulAddAdd", |cx| formula(cx, ["x1", "x2", "x3", "x4"], |[a, b, c, d]| a * b + c + d))
        .elementwise(),
    op("FusedMulAddN", fused_mul_add_n).elementwise(),
    op("AddMatMatElements", add_mat_mat_elements).elementwise(),
    op("MaskedScale", masked_scale).elementwise(),
    op("StrideAdd", stride_add),
    op("BiasAdd", bias_add).formatted_as(ANY_TENSOR),
    op("ClipByValue", clip).elementwise(),
    op("ClipByValueV2", clip).elementwise(),
];

/// A bias is added to much that is no image, so its default `data_format` is not passed on.
const ANY_TENSOR: Image = Image { basis: Basis::Convention, ..FORMATTED };

pub(crate) fn binary(cx: &mut Lowering, scalar: Scalar) -> Result<Outputs> {
    let [x1, x2] = promoted(cx, ["x1", "x2"])?;
    // On bools, each of these is the truth of the result on 0 and 1.
    let scalar = match (scalar, cx.data_type(x1)) {
        (Scalar::Add, DataType::Bool) => Scalar::Or,
        (Scalar::Sub, DataType::Bool) => Scalar::Xor,
        (Scalar::Mul, DataType::Bool) => Scalar::And,
        _ => scalar,
    };
    Ok(cx.map(scalar, [x1, x2])?.into())
}

fn real_div(cx: &mut Lowering) -> Result<Outputs> {
    let [mut x1, x2] = promoted(cx, ["x1", "x2"])?;
    if cx.data_type(x1) == DataType::Bool {
        x1 = cx.cast(x1, DataType::Float32)?;
    }
    let operands = cx.promote([x1, x2])?;
    Ok(cx.map(Scalar::Div, operands)?.into())
}

fn truncate_div(cx: &mut Lowering) -> Result<Outputs> {
    let [x1, x2] = promoted(cx, ["x1", "x2"])?;
    let quotient = cx.div(x1, x2)?;
    let is_float = cx.data_type(quotient).is_float();
    Ok(if is_float { cx.map(Scalar::Trunc, [quotient])? } else { quotient }.into())
}

fn div_no_nan(cx: &mut Lowering) -> Result<Outputs> {
    let [x1, x2] = promoted(cx, ["x1", "x2"])?;
    let (quotient, zero) = (cx.div(x1, x2)?, cx.scalar_like(0.0, x2)?);
    let by_zero = cx.map(Scalar::Eq, [x2, zero])?;
    Ok(cx.select(by_zero, zero, quotient)?.into())
}

fn squared_difference([x1, x2]: [Term; 2]) -> Term {
    let difference = x1 - x2;
    difference * difference.then(|cx, x| cx.conjugate(x))
}

/// `x1 - alpha * x2`.
fn sxpy(cx: &mut Lowering) -> Result<Outputs> {
    if !cx.has_input("alpha") {
        return binary(cx, Scalar::Sub);
    }
    formula(cx, ["x1", "x2", "alpha"], |[x1, x2, alpha]| x1 - x2 * alpha)
}

/// `x * log(y)`, or 0 where `x` is. The logarithm never sees what would spoil a derivative there.
pub(crate) fn xlogy([x, y]: [Term; 2]) -> Term {
    x * y.replaced_if(x.equals(0.0), 1.0).ln()
}

fn xlog1py([x, y]: [Term; 2]) -> Term {
    x * y.replaced_if(x.equals(0.0), 0.0).ln_1p()
}

fn xdivy([x, y]: [Term; 2]) -> Term {
    x / y.replaced_if(x.equals(0.0), 1.0)
}

fn mul_no_nan([x1, x2]: [Term; 2]) -> Term {
    x1.replaced_if(x2.equals(0.0), 0.0) * x2
}

fn log_add_exp(cx: &mut Lowering) -> Result<Outputs> {
    cx.require_defaults(&["scale", "shift"])?;
    let unit = log_of_base(cx)?;
    if unit <= 0.0 {
        let base = cx.attr::<f64>("base")?;
        return fail(
            Code::BadAttribute,
            format!("`base` must be above 1, or -1 for e: got {base}"),
        );
    }
    formula(cx, ["x1", "x2"], |[x1, x2]| {
        // Equal infinities have no difference.
        let is_tie = x1.equals(x2);
        let gap = (x1 - x2).abs().replaced_if(is_tie, 0.0);
        x1.max(x2) + (gap * -unit).exp().ln_1p() / unit
    })
}

/// The members of `x` joined by one operation.
fn fold(cx: &mut Lowering, how: Scalar) -> Result<Outputs> {
    let terms = cx.dynamic_input("x")?;
    let Some((&(mut whole), rest)) = terms.split_first() else {
        return fail(Code::MissingInput, "`x` needs at least one tensor");
    };
    for &term in rest {
        let operands = cx.promote([whole, term])?;
        whole = cx.map(how, operands)?;
    }
    Ok(whole.into())
}

fn fused_mul_add_n(cx: &mut Lowering) -> Result<Outputs> {
    let factor = one_value(cx, "x3")?;
    cx.lower_with(&[("x3", factor)], |cx| {
        formula(cx, ["x1", "x2", "x3"], |[x1, x2, x3]| x1 * x3 + x2)
    })
}

fn masked_scale(cx: &mut Lowering) -> Result<Outputs> {
    let (x, mask, value) = (cx.input("x")?, cx.input("mask")?, cx.attr::<f64>("value")?);
    cx.require_lengths(mask, &cx.shape(x)?, "mask")?;
    let wide = cx.wide_float(x, "x")?;
    let mask = cx.cast(mask, cx.data_type(wide))?;
    let y = cx.compute([wide, mask], |[x, mask]| x * mask * value)?;
    cx.cast_all([y], x)
}

fn stride_add(cx: &mut Lowering) -> Result<Outputs> {
    let length = size(cx, "c1_len")?;
    let mut parts = promoted(cx, ["x1", "x2"])?;
    for (part, port) in parts.iter_mut().zip(["x1", "x2"]) {
        let ([_, blocks, _, _, _], name) = (cx.dims(*part, port)?, format!("{port}_c1_offset"));
        require_within(cx, "`c1_len`", &length, &blocks)?;
        let start = size(cx, &name)?;
        require_within(cx, &format!("`{name}`"), &start, &(blocks - &length))?;
        *part = cx.slice(*part, 1, Span::new(start, &length))?;
    }
    Ok(cx.map(Scalar::Add, parts)?.into())
}

/// A formula with a `Float` attribute. Integers stay exact beside a whole number.
fn with_number<const N: usize>(
    cx: &mut Lowering,
    names: [&str; N],
    attribute: &str,
    steps: fn(&mut Lowering, [ValueId; N], ValueId) -> Result<ValueId>,
) -> Result<Outputs> {
    let number = cx.attr::<f64>(attribute)?;
    let mut operands = promoted(cx, names)?;
    let like = operands[0];
    let (number, data_type) = match cx.data_type(like) {
        data_type if data_type.is_float() || data_type.is_complex() => {
            (Tensor::scalar(number), data_type)
        }
        data_type if data_type.is_integer() && number.fract() == 0.0 => {
            (Tensor::scalar(number as i128 as i64), data_type)
        }
        _ => (Tensor::scalar(number), DataType::Float64),
    };
    for operand in &mut operands {
        *operand = cx.cast(*operand, data_type)?;
        *operand = cx.widen(*operand)?;
    }
    let number = cx.constant(number);
    let number = cx.cast(number, cx.data_type(operands[0]))?;
    let y = steps(cx, operands, number)?;
    cx.cast_all([y], like)
}

fn add_scaled(cx: &mut Lowering, [x1, x2]: [ValueId; 2], factor: ValueId) -> Result<ValueId> {
    let scaled = cx.mul(x2, factor)?;
    cx.add(x1, scaled)
}

const ADDED_TO: [&str; 4] = ["input_data", "x1", "x2", "value"];

pub(crate) fn add_product([base, x1, x2, value]: [Term; 4]) -> Term {
    base + x1 * x2 * value
}

pub(crate) fn add_quotient([base, x1, x2, value]: [Term; 4]) -> Term {
    base + x1 / x2 * value
}

fn add_mat_mat_elements(cx: &mut Lowering) -> Result<Outputs> {
    formula(cx, ["c", "a", "b", "beta", "alpha"], |[c, a, b, beta, alpha]| c * beta + a * b * alpha)
}

pub(crate) fn lerp([start, end, weight]: [Term; 3]) -> Term {
    start + (end - start) * weight
}

fn bias_add(cx: &mut Lowering) -> Result<Outputs> {
    let [x, bias] = promoted(cx, ["x", "bias"])?;
    let channels_first = Channels::of(cx)? == Channels::First;
    let rank = cx.rank(x)?;
    cx.require_at_least(rank, 1 + usize::from(channels_first), "the rank of `x` is too low")?;
    let axis = if channels_first { 1 } else { rank - 1 };
    let ([length], channels) = (cx.dims(bias, "bias")?, cx.dim(x, axis)?);
    cx.require_equal(length, channels, "`bias` needs one value per channel of `x`")?;
    let bias = cx.along(bias, axis, rank)?;
    Ok(cx.add(x, bias)?.into())
}

fn clip(cx: &mut Lowering) -> Result<Outputs> {
    let [x, low, high] = promoted(cx, ["x", "clip_value_min", "clip_value_max"])?;
    Ok(clipped(cx, x, low, high)?.into())
}

/// `min(max(x, low), high)`. On a bound, the gradient goes to `x`.
pub(crate) fn clipped(
    cx: &mut Lowering,
    x: ValueId,
    low: ValueId,
    high: ValueId,
) -> Result<ValueId> {
    let raised = cx.map(Scalar::Max, [x, low])?;
    let y = cx.map(Scalar::Min, [raised, high])?;
    cx.differentiated_as(y, |cx| {
        let (is_below, is_above) =
            (cx.map(Scalar::Lt, [x, low])?, cx.map(Scalar::Lt, [high, raised])?);
        let raised = cx.select(is_below, low, x)?;
        cx.select(is_above, high, raised)
    })
}
