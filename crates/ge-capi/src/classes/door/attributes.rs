//! An operator's attributes and constant inputs.

use ge::{AttrValue, DataType, Result, Tensor};

use super::operators::{GivenPort, Handle, operator};
use crate::attr::GeAttr;
use crate::error::{Status, invalid, status, warned};
use crate::pointers::{Sink, Text, required};
use crate::tensor::GeTensor;

/// Sends the value, or each of its items, if it is of the type that `tag` of `GeAttrType` names.
fn send(value: &AttrValue, tag: i32, sink: &Sink) -> Result<bool> {
    use AttrValue::*;
    use std::slice::from_ref;

    let integer = |number: i64| sink.send(&[number]);
    let types = |types: &[DataType]| types.iter().for_each(|t| integer(t.api_number()));
    let is_type = |&number: &i64| DataType::from_api_number(number).is_some();
    let tensors = |all: &[ge::Tensor]| all.iter().try_for_each(|tensor| give(tensor, sink));
    match (tag, value) {
        (0, &Int(number)) => integer(number),
        (3, &Int(number)) if is_type(&number) => integer(number),
        (0 | 3, Type(data_type)) => types(from_ref(data_type)),
        (1, &Float(number)) => sink.send(&[number]),
        (2, &Bool(flag)) => integer(flag.into()),
        (4, String(text)) => sink.send(text.as_bytes()),
        (5, Tensor(tensor)) => tensors(from_ref(tensor))?,
        (7, Bytes(bytes)) => bytes.iter().for_each(|&byte| integer(byte.into())),
        (8, ListInt(numbers)) => numbers.iter().copied().for_each(integer),
        (11, ListInt(numbers)) if numbers.iter().all(is_type) => {
            numbers.iter().copied().for_each(integer);
        }
        (8 | 11, ListType(all)) => types(all),
        (9, ListFloat(numbers)) => numbers.iter().for_each(|&number| sink.send(&[number])),
        (10, ListBool(flags)) => flags.iter().for_each(|&flag| integer(flag.into())),
        (12, ListString(texts)) => texts.iter().for_each(|text| sink.send(text.as_bytes())),
        (13, ListTensor(all)) => tensors(all)?,
        (15, ListListInt(rows)) => rows.iter().for_each(|row| sink.send(row)),
        _ => return Ok(false),
    }
    Ok(true)
}

/// Sends a `GeTensor*` of a copy, which the receiver then owns.
pub fn give(tensor: &Tensor, sink: &Sink) -> Result<()> {
    sink.give(GeTensor::new(crate::tensor::owned(tensor.clone())?));
    Ok(())
}

#[unsafe(no_mangle)]
extern "C" fn GeSetOperatorAttr(handle: Handle, attr: Option<&GeAttr>) -> Status {
    warned(|| {
        let attr = required(attr, "attr")?;
        let (name, value) = (attr.name()?, attr.value());
        operator(handle)?.with(|state| state.set_attr(name, value))
    })
}

/// Programs ask in order to learn whether it is set, so its absence is not logged.
#[unsafe(no_mangle)]
extern "C" fn GeGetOperatorAttr(handle: Handle, name: Text, tag: i32, sink: Sink) -> Status {
    status(|| {
        let (operator, name) = (operator(handle)?, name.get("name")?);
        let value = operator.with(|state| {
            state.attr(name).cloned().ok_or_else(|| state.fault(format!("`{name}` is not set")))
        })?;
        if !send(&value, tag, &sink)? {
            let message =
                format!("`{name}` was asked for as another type than {}", value.attr_type());
            let fault = operator.with(|state| state.fault(message));
            crate::error::warn(&fault);
            return Err(fault);
        }
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn GeGetInputConstant(handle: Handle, input: GivenPort, sink: Sink) -> Status {
    status(|| {
        let input = input.get()?;
        let value = operator(handle)?.constant(input).inspect_err(crate::error::warn)?;
        give(&value.ok_or_else(|| invalid(format!("no constant feeds the input {input}")))?, &sink)
    })
}
