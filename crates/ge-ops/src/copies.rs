//! Operators that pass a tensor on, perhaps after checking it.

use ge_ir::{Code, DataType};
use ge_prim::{Dim, Lowering, Outputs, Result, Scalar, ValueId, fail};

use crate::shapes::joining::part_count;
use crate::state::identity;
use crate::{Table, op};

pub(crate) const OPERATORS: Table = &[
    op("Snapshot", identity).keeps(&["x"]),
    op("GuaranteeConst", identity).keeps(&["x"]),
    op("PreventGradient", identity).keeps(&["x"]),
    op("ReadVariableOp", read_variable).keeps(&["x"]),
    op("Copy", copy).keeps(&["x"]),
    op("PlaceholderWithDefault", placeholder).keeps(&["x"]),
    op("EnsureShape", |cx| with_stated_shape(cx, "input")).keeps(&["input"]),
    op("CheckNumerics", check_numerics).keeps(&["x"]),
];

fn read_variable(cx: &mut Lowering) -> Result<Outputs> {
    let (x, stated) = (cx.input("x")?, cx.attr::<DataType>("dtype")?);
    match cx.data_type(x) {
        held if held == stated || stated == DataType::Int32 => Ok(x.into()),
        held => fail(Code::TypeMismatch, format!("`dtype` is {stated}, but `x` is {held}")),
    }
}

fn copy(cx: &mut Lowering) -> Result<Outputs> {
    Ok(vec![cx.input("x")?; part_count(cx, "N")?].into())
}

fn placeholder(cx: &mut Lowering) -> Result<Outputs> {
    if cx.attr::<Vec<i64>>("shape")?.is_empty() { identity(cx) } else { with_stated_shape(cx, "x") }
}

fn with_stated_shape(cx: &mut Lowering, port: &str) -> Result<Outputs> {
    const ANY_RANK: [i64; 1] = [-2];
    let (x, stated) = (cx.input(port)?, cx.attr::<Vec<i64>>("shape")?);
    if stated == ANY_RANK {
        return Ok(x.into());
    }
    let (found, rule) = (cx.shape(x)?, format!("`{port}` does not fit `shape`"));
    let length = |(axis, &stated): (usize, &i64)| match found.get(axis) {
        Some(own) if stated == -1 => own.clone(),
        _ => Dim::from(stated),
    };
    let wanted: Vec<_> = stated.iter().enumerate().map(length).collect();
    cx.require_shape(x, &wanted, &rule)?;
    Ok(cx.reshape(x, &wanted)?.into())
}

fn check_numerics(cx: &mut Lowering) -> Result<Outputs> {
    let (x, message) = (cx.input("x")?, cx.attr::<String>("message")?);
    let finite = is_finite(cx, x)?;
    let message = format!("{message}: `x` holds a NaN or an infinity");
    cx.assert(finite, Code::AssertionFailed, &message)?;
    Ok(x.into())
}

pub(crate) fn is_finite(cx: &mut Lowering, x: ValueId) -> Result<ValueId> {
    let size = cx.map(Scalar::Abs, [x])?;
    cx.map_with(Scalar::Lt, size, f64::INFINITY)
}
