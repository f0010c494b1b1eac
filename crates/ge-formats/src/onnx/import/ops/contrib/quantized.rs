//! Operators on bytes that have one scale, or one a column.

use ge_ir::DataType::Float32;
use ge_ir::{Outlet, Result};

use super::fused::biased;
use crate::onnx::import::call::OnnxNode;
use crate::onnx::import::ops::normalization::softmax_of;
use crate::onnx::import::ops::quantized::{
    Scaled, dynamically_quantized, integer_product, joint_scale, requantized,
};
use crate::onnx::import::{malformed, unsupported};

/// Input `first`, by the scale and the zero point that follow it.
fn floats(c: &OnnxNode, first: usize) -> Result<Outlet> {
    Scaled::at(c, first)?.dequantized(c, 1, None)
}

/// By input `scale` and the zero point after it. Without one, the type is that of input `like`.
fn bytes(c: &OnnxNode, y: Outlet, scale: usize, like: usize) -> Result<Outlet> {
    Scaled::with(c, y, scale)?.quantized(c, c.input(like)?)
}

pub fn unary(c: &OnnxNode, op_type: &str) -> Result<Outlet> {
    bytes(c, c.standard_of(op_type, &[floats(c, 0)?])?, 3, 0)
}

pub fn binary(c: &OnnxNode, op_type: &str) -> Result<Outlet> {
    bytes(c, c.standard_of(op_type, &[floats(c, 0)?, floats(c, 3)?])?, 6, 0)
}

pub fn select(c: &OnnxNode) -> Result<Outlet> {
    bytes(c, ge!(c, SelectV2(c.input(0)?, floats(c, 1)?, floats(c, 4)?)), 7, 1)
}

pub fn softmax(c: &OnnxNode) -> Result<Outlet> {
    bytes(c, softmax_of(c, floats(c, 0)?, c.required("opset")?)?, 3, 0)
}

pub fn pool(c: &OnnxNode, op_type: &str) -> Result<Outlet> {
    if c.attr_or("channels_last", false)? {
        return Err(unsupported("`channels_last` is not supported"));
    }
    unary(c, op_type)
}

pub fn concat(c: &OnnxNode) -> Result<Outlet> {
    let count = c.inputs.len();
    if count < 5 || count % 3 != 2 {
        return Err(malformed(format!("it needs two inputs and three a part, and has {count}")));
    }
    let parts = (2..count).step_by(3).map(|first| floats(c, first));
    bytes(c, c.concat(parts.collect::<Result<_>>()?, c.required("axis")?)?, 0, 2)
}

pub fn gemm(c: &OnnxNode) -> Result<Outlet> {
    let side = |first, flag| -> Result<(Outlet, Option<Outlet>)> {
        let Scaled { x, zero, .. } = Scaled::at(c, first)?;
        Ok((if c.attr_or(flag, false)? { ge!(c, Transpose(x, [1, 0])) } else { x }, zero))
    };
    let sums = biased(c, integer_product(c, [side(0, "transA")?, side(3, "transB")?])?, 6)?;
    let scale =
        ge!(c, Muls(joint_scale(c, c.input(1)?, c.input(4)?)?), value = c.attr_or("alpha", 1f32)?);
    match c.optional_value(7) {
        Some(_) => requantized(c, (sums, scale), 7, Ok),
        None => Ok(ge!(c, Mul(c.cast(sums, Float32)?, scale))),
    }
}

/// The product in the type of the first side's scale, plus input `bias`.
pub fn scaled_product(c: &OnnxNode, a: Scaled, b: Scaled, bias: usize) -> Result<Outlet> {
    let sums = c.cast(integer_product(c, [(a.x, a.zero), (b.x, b.zero)])?, Float32)?;
    let y = ge!(c, Mul(sums, joint_scale(c, a.scale, b.scale)?));
    biased(c, c.as_type(y, c.known_type(a.scale).unwrap_or(Float32))?, bias)
}

pub fn dynamic_product(c: &OnnxNode) -> Result<Outlet> {
    scaled_product(c, dynamically_quantized(c, c.input(0)?)?, Scaled::at(c, 1)?, 4)
}

pub fn product_to_floats(c: &OnnxNode) -> Result<Outlet> {
    let side = |i| Ok(Scaled { x: c.input(i)?, scale: c.input(2 + i)?, zero: c.optional(4 + i)? });
    side(0).and_then(|a| scaled_product(c, a, side(1)?, 6))
}

/// Only the weights are quantised: the data and the state stay floats, which is more exact.
pub fn lstm(c: &OnnxNode) -> Result<Vec<Outlet>> {
    let mut inputs: Vec<_> = (0..8).map(|i| c.optional_value(i).cloned()).collect();
    for (weights, scale) in [(1, 8), (2, 10)] {
        // They are `[directions, inputs, outputs]`, with a scale for each direction or each output.
        let by_output = |x: Outlet| Ok(ge!(c, Reshape(x, [0, -1, 1]), allowzero = 0));
        let stored = Scaled::with(c, ge!(c, Transpose(c.input(weights)?, [0, 2, 1])), scale)?;
        let lay = |x: Outlet| if c.known_rank(x) == Some(0) { Ok(x) } else { by_output(x) };
        inputs[weights] = Some(c.computed(stored.floats(c, Float32, lay)?));
    }
    c.as_standard("LSTM", inputs)
}
