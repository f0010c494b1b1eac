//! Comparisons, logic, bits and selection.

use ge_ir::TypeSet;
use ge_prim::{Lowering, Outputs, Prim, Result, Scalar};

use crate::arguments::{promoted, typed_input};
use crate::arithmetic::binary;
use crate::unary::unary;
use crate::{Table, op};

pub(crate) const OPERATORS: Table = &[
    op("Equal", |cx| binary(cx, Scalar::Eq)).elementwise(),
    op("NotEqual", |cx| binary(cx, Scalar::Ne)).elementwise(),
    op("Less", |cx| binary(cx, Scalar::Lt)).elementwise(),
    op("LessEqual", |cx| binary(cx, Scalar::Le)).elementwise(),
    op("Greater", |cx| of_inputs(cx, Scalar::Lt, ["x2", "x1"])).elementwise(),
    op("GreaterEqual", |cx| of_inputs(cx, Scalar::Le, ["x2", "x1"])).elementwise(),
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
    op("Select", select).elementwise(),
    op("SelectV2", select_v2).elementwise(),
    op("MaskedFill", masked_fill).elementwise(),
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
