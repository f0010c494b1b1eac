//! Making complex numbers, and taking them apart.

use std::f64::consts::PI;

use ge_ir::{Code, DataType, TypeSet};
use ge_prim::{Lowering, Outputs, Result, Scalar, ValueId, fail};

use crate::arguments::typed_input;
use crate::operator::Apply;
use crate::{Table, op};

pub(crate) const OPERATORS: Table = &[
    op("Complex", complex).elementwise(),
    op("Real", |cx| real_of(cx, "input", |cx, z| cx.real_part(z))).elementwise(),
    op("Imag", |cx| real_of(cx, "input", |cx, z| Ok(cx.complex_parts(z)?[1]))).elementwise(),
    op("ComplexAbs", |cx| real_of(cx, "x", |cx, z| cx.map(Scalar::Abs, [z]))).elementwise(),
    op("Angle", |cx| real_of(cx, "input", angle)).elementwise(),
    op("AngleV2", angle_v2).elementwise(),
    op("Conj", conj).elementwise(),
    op("ConjugateTranspose", conjugate_transpose),
];

/// The input's width decides the output's type. `Tout` must say the same, unless it is left `usual`.
fn require_tout(cx: &mut Lowering, implied: DataType, usual: DataType) -> Result<()> {
    cx.output_types(&[implied]);
    match cx.attr::<DataType>("Tout")? {
        stated if stated == implied || stated == usual => Ok(()),
        stated => fail(Code::BadAttribute, format!("`Tout` must be {implied} here: got {stated}")),
    }
}

fn complex(cx: &mut Lowering) -> Result<Outputs> {
    let wide = TypeSet::of(&[DataType::Float32, DataType::Float64]);
    let parts = [typed_input(cx, "real", wide)?, typed_input(cx, "imag", wide)?];
    let parts = cx.promote(parts)?;
    require_tout(cx, cx.data_type(parts[0]).complex(), DataType::Complex64)?;
    Ok(cx.complex_of(parts)?.into())
}

fn real_of(
    cx: &mut Lowering,
    port: &str,
    measure: fn(&mut Lowering, ValueId) -> Result<ValueId>,
) -> Result<Outputs> {
    let z = typed_input(cx, port, TypeSet::FLOATS_OR_COMPLEX)?;
    require_tout(cx, cx.data_type(z).part(), DataType::Float32)?;
    Ok(measure(cx, z)?.into())
}

fn angle(cx: &mut Lowering, z: ValueId) -> Result<ValueId> {
    let [real, imaginary] = cx.complex_parts(z)?;
    cx.map(Scalar::Atan2, [imaginary, real])
}

fn angle_v2(cx: &mut Lowering) -> Result<Outputs> {
    let x = cx.input("x")?;
    let float = Some(cx.data_type(x).part()).filter(|t| t.is_float()).unwrap_or(DataType::Float32);
    cx.output_types(&[float]);
    if cx.data_type(x).is_complex() {
        return Ok(angle(cx, x)?.into());
    }
    let (x, half_turn) = (cx.cast(x, float)?, cx.scalar(PI, float)?);
    let (is_negative, is_nan) = (cx.map_with(Scalar::Lt, x, 0.0)?, cx.map(Scalar::Ne, [x, x])?);
    let y = cx.select_or(is_negative, half_turn, 0.0)?;
    Ok(cx.select(is_nan, x, y)?.into())
}

fn conj(cx: &mut Lowering) -> Result<Outputs> {
    let z = cx.input("input")?;
    Ok(cx.conjugate(z)?.into())
}

fn conjugate_transpose(cx: &mut Lowering) -> Result<Outputs> {
    let [x, perm] = cx.inputs(["x", "perm"])?;
    let mirrored = cx.conjugate(x)?;
    cx.apply("Transpose", &[("x", mirrored), ("perm", perm)], &[])
}
