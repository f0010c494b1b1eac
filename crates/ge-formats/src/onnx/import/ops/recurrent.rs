//! Recurrent layers.

use ge_ir::{Outlet, Result};

use crate::onnx::import::builder::prototype;
use crate::onnx::import::call::OnnxNode;

/// With `layout` 1 the batch comes first, where GE's operators want the steps first.
pub fn layer(c: &OnnxNode, op_type: &str) -> Result<Vec<Outlet>> {
    let batch_first = c.attr_or("layout", false)?;
    let swapped =
        |x| -> Result<Outlet> { Ok(if batch_first { ge!(c, Transpose(x, [1, 0, 2])) } else { x }) };
    let args = prototype(op_type)?.inputs.iter().enumerate().map(|(i, port)| {
        Ok(match port.name.as_str() {
            "x" => swapped(c.input(i)?)?.into(),
            "w" | "r" => c.input(i)?.into(),
            "initial_h" | "initial_c" => c.optional(i)?.map(swapped).transpose()?.into(),
            _ => c.optional(i)?.into(),
        })
    });
    let hidden = c.attr::<i64>("hidden_size")?.or(c.known_length(c.input(2)?, 2).map(|n| n as i64));
    let mut given = Vec::from_iter(hidden.map(|size| ("hidden_size", size.into())));
    // The default of `RNN` lists two whatever the direction, and exporters write it out.
    if let Some(mut activations) = c.attr::<Vec<String>>("activations")?
        && (op_type, activations.len()) == ("OnnxRNN", 2)
        && c.attr_or("direction", "forward")? != "bidirectional"
    {
        activations.pop();
        given.push(("activations", activations.into()));
    }
    let mut outputs = c.forward_with(op_type, args.collect::<Result<_>>()?, given)?;
    if let Some(lengths) = c.optional(4)? {
        // As in ONNX Runtime, a sequence of no steps ends in zeros, not in its initial state.
        let is_empty = ge!(c, Unsqueeze(ge!(c, Equal(lengths, c.like(lengths, 0.0)?))), axes = [1]);
        for state in &mut outputs[1..] {
            *state = ge!(c, SelectV2(is_empty, c.like(*state, 0.0)?, *state));
        }
    }
    if batch_first {
        outputs[0] = ge!(c, Transpose(outputs[0], [2, 0, 1, 3]));
    }
    for state in &mut outputs[1..] {
        *state = swapped(*state)?;
    }
    Ok(outputs)
}
