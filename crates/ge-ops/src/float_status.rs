//! The overflow flag that loss scaling reads.

use ge_ir::DataType;
use ge_prim::{Dim, Lowering, Outputs, Result, ValueId};

use crate::{Table, op};

pub(crate) const OPERATORS: Table = &[
    op("NPUAllocFloatStatus", |cx| Ok(cx.full(0.0, DataType::Float32, &[WORDS.into()])?.into())),
    op("NPUClearFloatStatus", clear).with_effect(),
    op("NPUGetFloatStatus", get).with_effect().writes(&["addr"]),
    op("NPUClearFloatStatusV2", |cx| cx.clear_overflow().map(|()| Outputs::default()))
        .with_effect(),
    op("NPUGetFloatStatusV2", |cx| Ok(status(cx, DataType::Int32, &[WORDS.into()])?.into()))
        .with_effect(),
];

/// A graph with one of these tests the results of its nodes.
pub(crate) const WATCHERS: &[&str] = &["NPUGetFloatStatus", "NPUGetFloatStatusV2"];

/// The length of a device's status.
const WORDS: usize = 8;

/// Ones if anything has overflowed, and otherwise zeros.
fn status(cx: &mut Lowering, data_type: DataType, shape: &[Dim]) -> Result<ValueId> {
    let flag = cx.has_overflowed()?;
    let number = cx.cast(flag, data_type)?;
    cx.broadcast(number, shape)
}

fn clear(cx: &mut Lowering) -> Result<Outputs> {
    let addr = cx.input("addr")?;
    cx.clear_overflow()?;
    Ok(cx.full(0.0, cx.data_type(addr), &cx.shape(addr)?)?.into())
}

fn get(cx: &mut Lowering) -> Result<Outputs> {
    let addr = cx.input("addr")?;
    let (data_type, shape) = (cx.data_type(addr), cx.shape(addr)?);
    let mut outputs = Outputs::from(cx.full(0.0, data_type, &shape)?);
    if let Some(target) = cx.source("addr") {
        outputs.overwrite(target, status(cx, data_type, &shape)?);
    }
    Ok(outputs)
}
