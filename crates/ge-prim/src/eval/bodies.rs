//! The primitives that hold a program.

use ge_ir::{Diagnostic, Result, Tensor, element_count};

use super::{run, run_with_pauses};
use crate::{Composite, Loop, Role, Sizes, Type};

pub(super) fn composite(
    composite: &Composite,
    operands: &[&Tensor],
    sizes: &Sizes,
) -> Result<Vec<Tensor>> {
    let types: Vec<Type> = operands.iter().map(|&operand| Type::of(operand)).collect();
    let inputs: Vec<Tensor> = operands.iter().map(|&operand| operand.clone()).collect();
    run(&composite.body(&types.iter().collect::<Vec<_>>()), &inputs, sizes)
}

pub(super) fn repeat(
    work: &Loop,
    operands: &[&Tensor],
    sizes: &Sizes,
    pause: &dyn Fn() -> Result<()>,
) -> Result<Vec<Tensor>> {
    let (trips, carried) = (work.trips.length(sizes), work.carried());
    let mut stacks = Vec::new();
    for ty in (carried..work.body.outputs.len()).map(|result| work.result_type(result)) {
        let shape = sizes.lengths(ty.shape.as_deref().unwrap_or_default());
        let (length, mut bytes) = (element_count(&shape)? * ty.data_type.size(), Vec::<u8>::new());
        bytes.try_reserve_exact(length).map_err(|_| Diagnostic::out_of_memory(length))?;
        stacks.push((ty.data_type, shape, bytes));
    }
    let mut inputs: Vec<Tensor> = operands.iter().map(|&operand| operand.clone()).collect();
    for trip in 0..trips {
        for (input, all) in (0..inputs.len()).zip(operands) {
            if work.roles[input] == Role::Sliced {
                let length = all.bytes().len() / trips;
                let bytes = all.bytes().slice(trip * length..(trip + 1) * length);
                inputs[input] = Tensor::from_bytes(all.data_type(), &all.shape()[1..], bytes)?;
            }
        }
        let mut outputs = run_with_pauses(&work.body, &inputs, sizes, pause)?;
        for ((.., bytes), item) in stacks.iter_mut().zip(outputs.drain(carried..)) {
            bytes.extend_from_slice(item.bytes());
        }
        inputs.splice(..carried, outputs);
    }
    inputs.truncate(carried);
    for (data_type, shape, bytes) in stacks {
        inputs.push(Tensor::from_bytes(data_type, &shape, bytes.into())?);
    }
    Ok(inputs)
}
