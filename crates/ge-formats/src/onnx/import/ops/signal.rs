//! Windows and Fourier transforms.

use ge_ir::{Outlet, Result, Tensor};

use crate::onnx::import::call::OnnxNode;

pub fn cosine_window(c: &OnnxNode, weights: &[f64]) -> Result<Vec<Outlet>> {
    let weights = c.literal(Tensor::vector(weights.to_vec()))?;
    c.forward_with("OnnxCosineWindow", vec![c.input(0)?.into(), weights.into()], vec![])
}

pub fn hamming_window(c: &OnnxNode) -> Result<Vec<Outlet>> {
    let (alpha, beta) = if c.opset < 29 { (25f32 / 46.0, 21f32 / 46.0) } else { (0.54, 0.46) };
    cosine_window(c, &[c.attr_or("alpha", alpha)?.into(), (-c.attr_or("beta", beta)?).into()])
}

pub fn dft(c: &OnnxNode) -> Result<Vec<Outlet>> {
    let default = c.attr_or("axis", if c.opset < 20 { 1 } else { -2i64 })?;
    let axis = c.optional(2)?.map_or_else(|| c.int(default), Ok)?;
    c.forward_with("OnnxDFT", vec![c.input(0)?.into(), axis.into(), c.optional(1)?.into()], vec![])
}
