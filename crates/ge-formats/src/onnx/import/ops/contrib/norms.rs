//! Norms, with the sums and the embeddings that come before them.

use ge_ir::{DataType, Outlet, Result, Tensor};

use super::fused::biased;
use crate::onnx::import::call::OnnxNode;

/// The norm of `x` over its last axis, and its mean and reciprocal deviation.
fn normalized(c: &OnnxNode, x: Outlet, gain: usize, centred: bool) -> Result<[Outlet; 3]> {
    let (gamma, epsilon) = (c.input(gain)?, c.attr_or("epsilon", 1e-12f32)?);
    if !centred {
        let y = ge!(c, RmsNorm(x, gamma), epsilon = epsilon);
        let rstd = y.node.output(1);
        return Ok([y, if c.wants_output(1) { ge!(c, ZerosLike(rstd)) } else { rstd }, rstd]);
    }
    let beta = c.optional(gain + 1)?.map_or_else(|| Ok(ge!(c, ZerosLike(gamma))), Ok)?;
    let y = ge!(
        c,
        LayerNormV3(x, gamma, beta),
        begin_norm_axis = -1,
        begin_params_axis = -1,
        epsilon = epsilon
    );
    Ok([0, 1, 2].map(|port| y.node.output(port)))
}

pub fn simplified_norm(c: &OnnxNode) -> Result<Vec<Outlet>> {
    let (x, scale) = (c.value(0)?.clone(), c.value(1)?.clone());
    let mut outputs = c.as_standard("RMSNormalization", vec![Some(x), Some(scale)])?;
    if c.wants_output(1) {
        let x = c.as_type(c.input(0)?, DataType::Float32)?;
        let axes = c.axes_from(x, c.attr_or("axis", -1)?)?;
        let mean = ge!(c, ReduceMean(ge!(c, Square(x)), axes), keep_dims = true);
        outputs.push(ge!(c, Rsqrt(ge!(c, Adds(mean), value = c.attr_or("epsilon", 1e-5f32)?))));
    }
    Ok(outputs)
}

pub fn after_skip(c: &OnnxNode, centred: bool) -> Result<Vec<Outlet>> {
    // The bias comes first, where it joins the product that usually gives the input.
    let sum = ge!(c, Add(biased(c, c.input(0)?, 3 + usize::from(centred))?, c.input(1)?));
    let mut outputs = [&normalized(c, sum, 2, centred)?[..], &[sum]].concat();
    for port in [1, 2].into_iter().filter(|&port| c.wants_output(port)) {
        outputs[port] = c.as_type(outputs[port], DataType::Float32)?;
    }
    Ok(outputs)
}

pub fn embedding(c: &OnnxNode) -> Result<Vec<Outlet>> {
    c.ignore(&["mask_index_type"]);
    let ids = c.input(0)?;
    let rows =
        |table, ids: Outlet| -> Result<Outlet> { Ok(ge!(c, GatherV2(c.input(table)?, ids, 0))) };
    let positions = c.optional(8)?.map_or_else(|| Ok(ge!(c, Range(0, c.dim(ids, 1)?, 1))), Ok)?;
    let mut sum = ge!(c, Add(rows(2, ids)?, rows(3, positions)?));
    if let (Some(segments), Some(_)) = (c.optional(1)?, c.optional_value(4)) {
        sum = ge!(c, Add(sum, rows(4, segments)?));
    }
    let lengths = match c.optional(7)? {
        _ if !c.wants_output(1) => ids,
        Some(mask) => ge!(c, ReduceSum(mask, [1])),
        None => ge!(c, Fill(c.dim(ids, [0])?, Tensor::scalar(0i32))),
    };
    Ok(vec![normalized(c, sum, 5, true)?[0], lengths, sum])
}
