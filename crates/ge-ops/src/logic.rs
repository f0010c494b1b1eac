//! Comparisons, logic, bits and selection.

use ge_ir::TypeSet;
use ge_prim::{Lowering, Outputs, Prim, Result, Scalar};

use crate::Table;
use crate::arguments::{promoted, typed_input};
use crate::arithmetic::binary;
use crate::unary::unary;

pub(crate) const OPERATORS: Table = &[
    ("Equal", |cx| binary(cx, Scalar::Eq)),
    ("NotEqual", |cx| binary(cx, Scalar::Ne)),
    ("Less", |cx| binary(cx, Scalar::Lt)),
    ("LessEqual", |cx| binary(cx, Scalar::Le)),
    ("Greater", |cx| of_inputs(cx, Scalar::Lt, ["x2", "x1"])),
    ("GreaterEqual", |cx| of_inputs(cx, Scalar::Le, ["x2", "x1"])),
    ("IsNan", |cx| of_inputs(cx, Scalar::Ne, ["x", "x"])),
    ("IsInf", |cx| magnitude_against_infinity(cx, Scalar::Eq)),
    ("IsFinite", |cx| magnitude_against_infinity(cx, Scalar::Lt)),
    ("IsPosInf", |cx| equals(cx, f64::INFINITY)),
    ("IsNegInf", |cx| equals(cx, f64::NEG_INFINITY)),
    ("LogicalAnd", |cx| on_bools(cx, Scalar::And, ["x1", "x2"])),
    ("LogicalOr", |cx| on_bools(cx, Scalar::Or, ["x1", "x2"])),
    ("LogicalNot", |cx| on_bools(cx, Scalar::Not, ["x"])),
    ("BitwiseAnd", |cx| binary(cx, Scalar::And)),
    ("BitwiseOr", |cx| binary(cx, Scalar::Or)),
    ("BitwiseXor", |cx| binary(cx, Scalar::Xor)),
    ("Invert", |cx| unary(cx, Scalar::Not)),
    ("LeftShift", |cx| of_inputs(cx, Scalar::Shl, ["x", "y"])),
    ("RightShift", |cx| of_inputs(cx, Scalar::Shr, ["x", "y"])),
    ("Select", select),
    ("SelectV2", select_v2),
    ("MaskedFill", masked_fill),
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
