//! Sequence layers that carry a state from one call to the next.

use ge_ir::{Outlet, Result};

use crate::onnx::import::call::OnnxNode;
use crate::onnx::import::value::Arg;

pub fn linear_attention(c: &OnnxNode) -> Result<Vec<Outlet>> {
    c.ignore(&["chunk_size"]);
    let args = (0..6)
        .map(|i| if i < 3 { c.input(i).map(Arg::from) } else { c.optional(i).map(Arg::from) });
    let given = vec![("output_states", c.wants_output(2).into())];
    c.forward_with("OnnxLinearAttention", args.collect::<Result<_>>()?, given)
}
