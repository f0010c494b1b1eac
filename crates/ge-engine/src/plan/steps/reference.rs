//! One primitive on the reference evaluator.

use ge_ir::{Result, Tensor};
use ge_prim::{Sizes, Value, ValueId};

use crate::plan::run::copied;
use crate::plan::schedule::Scheduler;
use crate::plan::view::View;

pub fn evaluate(value: &Value, operands: &[&Tensor], sizes: &Sizes) -> Result<Tensor> {
    ge_prim::eval::apply(
        &value.prim,
        operands,
        value.data_type(),
        &sizes.lengths(value.shape()),
        sizes,
    )
}

pub fn step(s: &mut Scheduler, id: ValueId) -> Result<View> {
    let value = s.graph[id].clone();
    let (mut inputs, mut operands) = (Vec::new(), Vec::new());
    for &x in &value.operands {
        inputs.push(s.dense(x)?);
        let constant = s.graph.is_constant(x).then(|| s.constants.evaluate(x));
        operands.push((s.graph[x].data_type(), constant.transpose()?));
    }
    if !operands.is_empty() {
        tracing::debug!(
            "no tuned step for {} of {} at {}",
            value.prim.name(),
            operands[0].0,
            s.graph.place(id)
        );
    }
    let (name, ty) = (format!("reference {}", value.prim.name()), value.ty.clone());
    Ok(s.step(name, inputs, &ty, move |frame, result| {
        let tensors =
            frame.inputs().zip(&operands).map(|(input, (data_type, constant))| match constant {
                Some(tensor) => Ok(tensor.clone()),
                None => Tensor::from_bytes(*data_type, input.shape, copied(input.values())?),
            });
        let tensors: Vec<Tensor> = tensors.collect::<Result<_>>()?;
        let computed = evaluate(&value, &tensors.iter().collect::<Vec<_>>(), frame.sizes)?;
        result.copy_from_slice(computed.bytes());
        Ok(())
    }))
}
