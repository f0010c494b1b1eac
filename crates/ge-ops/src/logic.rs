//! Comparisons, logic, bits and selection.

use ge_ir::{DataType, TypeSet};
use ge_prim::term::Formulas;
use ge_prim::{Dim, Lowering, Outputs, Prim, Reduction, Result, Scalar, Type, ValueId};

use crate::arguments::{promoted, require_not_negative, size, typed_input};
use crate::arithmetic::binary;
use crate::idioms::Idioms;
use crate::unary::unary;
use crate::{Table, op};

pub(crate) const OPERATORS: Table = &[
    op("Equal", |cx| binary(cx, Scalar::Eq)).elementwise(),
    op("NotEqual", |cx| binary(cx, Scalar::Ne)).elementwise(),
    op("Less", |cx| binary(cx, Scalar::Lt)).elementwise(),
    op("LessEqual", |cx| binary(cx, Scalar::Le)).elementwise(),
    op("Greater", |cx| of_inputs(cx, Scalar::Lt, ["x2", "x1"])).elementwise(),
    op("GreaterEqual", |cx| of_inputs(cx, Scalar::Le, ["x2", "x1"])).elementwise(),
    op("ApproximateEqual", approximate_equal).elementwise(),
    op("IsClose", is_close).elementwise(),
    op("DataCompare", data_compare),
    op("TensorEqual", tensor_equal),
    op("IsNan", |cx| of_inputs(cx, Scalar::Ne, ["x", "x"])).elementwise(),
    op("IsInf", |cx| magnitude_against_infinity(cx, Scalar::Eq)).elementwise(),
    op("IsFinite", |cx| magnitude_against_infinity(cx, Scalar::Lt)).elementwise(),
    op("IsPosInf", |cx| equals(cx, f64::INFINITY)).elementwise(),
    op("IsNegInf", |cx| equals(cx, f64::NEG_INFINITY)).elementwise(),
    op("LogicalAnd", |cx| on_bools(cx, Scalar::And, ["x1", "x2"])).elementwise(),
    op("LogicalOr", |cx| on_bools(cx, Scalar::Or, ["x1", "x2"])).elementwise(),
    op("LogicalNot", |cx| on_bools(cx, Scalar::Not, ["x"])).elementwise(),
    op("BitwiseAnd", |cx| binary(cx, Scalar::And)).elementwise(),
    op("BitwiseOr", |cx| binary(cx, Scalar::Or)).elementwise(),
    op("BitwiseXor", |cx| binary(cx, Scalar::Xor)).elementwise(),
    op("Invert", |cx| unary(cx, Scalar::Not)).elementwise(),
    op("LeftShift", |cx| of_inputs(cx, Scalar::Shl, ["x", "y"])).elementwise(),
    op("RightShift", |cx| of_inputs(cx, Scalar::Shr, ["x", "y"])).elementwise(),
    op("Select", select).with_codes().elementwise(),
    op("SelectV2", select_v2).with_codes().elementwise(),
    op("MaskedFill", masked_fill).elementwise(),
    op("RnnGenMask", rnn_gen_mask),
];

fn of_inputs(cx: &mut Lowering, scalar: Scalar, names: [&str; 2]) -> Result<Outputs> {
    let operands = promoted(cx, names)?;
    Ok(cx.map(scalar, operands)?.into())
}

fn on_bools<const N: usize>(
    cx: &mut Lowering,
    scalar: Scalar,
    names: [&str; N],
) -> Result<Outputs> {
    let operands = names
        .iter()
        .map(|name| typed_input(cx, name, TypeSet::BOOL))
        .collect::<Result<Vec<_>>>()?;
    Ok(cx.emit(Prim::Map(scalar), &operands)?.into())
}

fn magnitude_against_infinity(cx: &mut Lowering, comparison: Scalar) -> Result<Outputs> {
    let x = cx.input("x")?;
    let magnitude = cx.map(Scalar::Abs, [x])?;
    Ok(cx.map_with(comparison, magnitude, f64::INFINITY)?.into())
}

fn equals(cx: &mut Lowering, number: f64) -> Result<Outputs> {
    let x = cx.input("x")?;
    Ok(cx.map_with(Scalar::Eq, x, number)?.into())
}

/// `|x1 - x2|` and `|x2|`, as floats of at least 32 bits. Integers are subtracted exactly.
fn gap_and_size(cx: &mut Lowering, [x1, x2]: [ValueId; 2]) -> Result<[ValueId; 2]> {
    let data_type = cx.data_type(x1);
    if data_type.is_float() {
        let wide = [cx.widen(x1)?, cx.widen(x2)?];
        return cx.compute_all(wide, |[x1, x2]| [(x1 - x2).abs(), x2.abs()]);
    }
    let widest = if data_type.is_unsigned() { DataType::UInt64 } else { DataType::Int64 };
    let wide = [cx.cast(x1, widest)?, cx.cast(x2, widest)?];
    let gap = cx.compute(wide, |[x1, x2]| x1.max(x2) - x1.min(x2))?;
    let (gap, x2) = (cx.cast(gap, DataType::UInt64)?, cx.cast(x2, DataType::Float64)?);
    Ok([cx.cast(gap, DataType::Float64)?, cx.map(Scalar::Abs, [x2])?])
}

/// `|x1 - x2|`, and what `atol` and `rtol` allow of it.
fn gap_and_allowance(cx: &mut Lowering, pair: [ValueId; 2]) -> Result<[ValueId; 2]> {
    let (atol, rtol) = (cx.attr::<f64>("atol")?, cx.attr::<f64>("rtol")?);
    let measures = gap_and_size(cx, pair)?;
    cx.compute_all(measures, |[gap, size]| [gap, size * rtol + atol])
}

fn approximate_equal(cx: &mut Lowering) -> Result<Outputs> {
    let pair = promoted(cx, ["x1", "x2"])?;
    let [gap, _] = gap_and_size(cx, pair)?;
    Ok(cx.map_with(Scalar::Le, gap, cx.attr("tolerance")?)?.into())
}

fn is_close(cx: &mut Lowering) -> Result<Outputs> {
    let ([x1, x2], equal_nan) = (promoted(cx, ["x1", "x2"])?, cx.attr::<bool>("equal_nan")?);
    let [gap, allowed] = gap_and_allowance(cx, [x1, x2])?;
    let y = cx.compute([x1, x2, gap, allowed], |[x1, x2, gap, allowed]| {
        let close = x1.equals(x2) | (gap.at_most(allowed) & gap.below(f64::INFINITY));
        if equal_nan { close | (x1.is_nan() & x2.is_nan()) } else { close }
    })?;
    Ok(y.into())
}

fn data_compare(cx: &mut Lowering) -> Result<Outputs> {
    let pair = promoted(cx, ["x1", "x2"])?;
    cx.output_types(&[DataType::Float32]);
    let [gap, allowed] = gap_and_allowance(cx, pair)?;
    let differs = cx.map(Scalar::Lt, [allowed, gap])?;
    let ones = cx.cast(differs, DataType::Int64)?;
    let count = cx.reduce_all(Reduction::Sum, ones)?;
    Ok(cx.cast(count, DataType::Float32)?.into())
}

fn tensor_equal(cx: &mut Lowering) -> Result<Outputs> {
    let pair = promoted(cx, ["input_x", "input_y"])?;
    let y = match have_one_shape(cx, pair) {
        Ok(true) => {
            let same = cx.map(Scalar::Eq, pair)?;
            cx.reduce_all(Reduction::Min, same)?
        }
        Ok(false) => cx.scalar(0.0, DataType::Bool)?,
        Err(_) => cx.unknown(Type::new(DataType::Bool, [])),
    };
    Ok(y.into())
}

fn have_one_shape(cx: &mut Lowering, [a, b]: [ValueId; 2]) -> Result<bool> {
    let (a, b) = (cx.shape(a)?, cx.shape(b)?);
    a.iter().zip(&b).try_fold(a.len() == b.len(), |so_far, (a, b)| Ok(so_far && cx.is_equal(a, b)?))
}

fn rnn_gen_mask(cx: &mut Lowering) -> Result<Outputs> {
    cx.output_types(&[DataType::Float16]);
    let lengths = typed_input(cx, "seq_length", TypeSet::INTEGERS)?;
    let (steps, hidden) = (size(cx, "num_step")?, size(cx, "hidden_size")?);
    require_not_negative(cx, "`num_step`", &steps)?;
    require_not_negative(cx, "`hidden_size`", &hidden)?;
    let ([batch], counter) = (cx.dims(lengths, "seq_length")?, cx.iota(&steps)?);
    let (counter, lengths) = (cx.along(counter, 0, 3)?, cx.cast(lengths, DataType::Int64)?);
    let lengths = cx.reshape(lengths, &[batch.clone(), Dim::ONE])?;
    let is_within = cx.map(Scalar::Lt, [counter, lengths])?;
    let mask = cx.cast(is_within, DataType::Float16)?;
    Ok(cx.broadcast(mask, &[steps, batch, hidden])?.into())
}

fn select(cx: &mut Lowering) -> Result<Outputs> {
    let (condition, [x1, x2]) =
        (typed_input(cx, "condition", TypeSet::BOOL)?, promoted(cx, ["x1", "x2"])?);
    let shape = cx.shape(x1)?;
    cx.require_shape(x2, &shape, "`x2` needs the shape of `x1`")?;
    let condition = match cx.rank(condition)? {
        0 => condition,
        1 if shape.len() > 1 => {
            cx.require_shape(condition, &shape[..1], "a vector `condition` must cover axis 0")?;
            cx.along(condition, 0, shape.len())?
        }
        _ => {
            cx.require_shape(condition, &shape, "`condition` needs the shape of `x1`")?;
            condition
        }
    };
    Ok(cx.select(condition, x1, x2)?.into())
}

fn select_v2(cx: &mut Lowering) -> Result<Outputs> {
    let (condition, [yes, no]) =
        (typed_input(cx, "condition", TypeSet::BOOL)?, promoted(cx, ["then", "else"])?);
    Ok(cx.select(condition, yes, no)?.into())
}

fn masked_fill(cx: &mut Lowering) -> Result<Outputs> {
    let (x, mask, value) =
        (cx.input("x")?, typed_input(cx, "mask", TypeSet::BOOL)?, cx.input("value")?);
    let value = cx.cast(value, cx.data_type(x))?;
    Ok(cx.select(mask, value, x)?.into())
}
