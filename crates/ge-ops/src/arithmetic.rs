//! Element-wise arithmetic on two or more tensors.

use ge_ir::{Code, DataType, Tensor};
use ge_prim::{Basis, Image, Lowering, Outputs, Result, Scalar, ValueId, fail};

use crate::arguments::promoted;
use crate::layout::Channels;
use crate::operator::FORMATTED;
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
    op("SquaredDifference", squared_difference).elementwise(),
    op("AddN", add_n).elementwise(),
    op("Adds", |cx| with_number(cx, ["x"], "value", |cx, [x], value| cx.add(x, value)))
        .elementwise(),
    op("Muls", |cx| with_number(cx, ["x"], "value", |cx, [x], value| cx.mul(x, value)))
        .elementwise(),
    op("Axpy", |cx| with_number(cx, ["x1", "x2"], "alpha", add_scaled)).elementwise(),
    op("AxpyV2", axpy_v2).elementwise(),
    op("Addcmul", |cx| add_combined(cx, Scalar::Mul)).elementwise(),
    op("Addcdiv", |cx| add_combined(cx, Scalar::Div)).elementwise(),
    op("Lerp", lerp).elementwise(),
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

/// Applies a formula of several steps to operands of one type, rounding 16-bit floats only once.
fn formula<const N: usize>(
    cx: &mut Lowering,
    names: [&str; N],
    steps: impl FnOnce(&mut Lowering, [ValueId; N]) -> Result<ValueId>,
) -> Result<Outputs> {
    let mut operands = promoted(cx, names)?;
    let data_type = cx.data_type(operands[0]);
    for operand in &mut operands {
        *operand = cx.widen(*operand)?;
    }
    let y = steps(cx, operands)?;
    Ok(cx.cast(y, data_type)?.into())
}

fn squared_difference(cx: &mut Lowering) -> Result<Outputs> {
    formula(cx, ["x1", "x2"], |cx, [x1, x2]| {
        let difference = cx.sub(x1, x2)?;
        let mirrored = cx.conjugate(difference)?;
        cx.mul(difference, mirrored)
    })
}

fn add_n(cx: &mut Lowering) -> Result<Outputs> {
    let terms = cx.dynamic_input("x")?;
    let Some((&(mut sum), rest)) = terms.split_first() else {
        return fail(Code::MissingInput, "`x` needs at least one tensor");
    };
    for &term in rest {
        let operands = cx.promote([sum, term])?;
        sum = cx.map(Scalar::Add, operands)?;
    }
    Ok(sum.into())
}

/// A formula with a `Float` attribute. Integers stay exact beside a whole number.
fn with_number<const N: usize>(
    cx: &mut Lowering,
    names: [&str; N],
    attribute: &str,
    steps: fn(&mut Lowering, [ValueId; N], ValueId) -> Result<ValueId>,
) -> Result<Outputs> {
    let number = cx.attr::<f64>(attribute)?;
    formula(cx, names, |cx, mut operands| {
        let mut number_tensor = Tensor::scalar(number);
        match cx.data_type(operands[0]) {
            data_type if data_type.is_float() || data_type.is_complex() => {}
            data_type if data_type.is_integer() && number.fract() == 0.0 => {
                number_tensor = Tensor::scalar(number as i128 as i64);
            }
            _ => {
                for operand in &mut operands {
                    *operand = cx.cast(*operand, DataType::Float64)?;
                }
            }
        }
        let number = cx.constant(number_tensor);
        let number = cx.cast(number, cx.data_type(operands[0]))?;
        steps(cx, operands, number)
    })
}

fn add_scaled(cx: &mut Lowering, [x1, x2]: [ValueId; 2], factor: ValueId) -> Result<ValueId> {
    let scaled = cx.mul(x2, factor)?;
    cx.add(x1, scaled)
}

fn axpy_v2(cx: &mut Lowering) -> Result<Outputs> {
    formula(cx, ["x1", "x2", "alpha"], |cx, [x1, x2, alpha]| add_scaled(cx, [x1, x2], alpha))
}

fn add_combined(cx: &mut Lowering, combine: Scalar) -> Result<Outputs> {
    formula(cx, ["input_data", "x1", "x2", "value"], |cx, [base, x1, x2, value]| {
        let combined = cx.map(combine, [x1, x2])?;
        add_scaled(cx, [base, combined], value)
    })
}

fn lerp(cx: &mut Lowering) -> Result<Outputs> {
    formula(cx, ["start", "end", "weight"], |cx, [start, end, weight]| {
        let distance = cx.sub(end, start)?;
        add_scaled(cx, [start, distance], weight)
    })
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
