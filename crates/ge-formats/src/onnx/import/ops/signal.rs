//! Windows and Fourier transforms.

use std::f64::consts::TAU;

use ge_ir::{DataType, Outlet, Result, Tensor};

use crate::onnx::import::call::OnnxNode;

/// The sum of cosines of 0, 1, 2, ... turns over the window, with those weights.
pub fn cosine_window(c: &OnnxNode, weights: &[f64]) -> Result<Outlet> {
    let length = c.cast(c.scalar(c.input(0)?)?, DataType::Float64)?;
    let number = Tensor::scalar::<f64>;
    let period = ge!(c, Sub(length, number(f64::from(!c.attr_or("periodic", true)?))));
    let turns = ge!(c, Div(ge!(c, Range(number(0.0), length, number(1.0))), period));
    let rates = Tensor::vector((0..weights.len()).map(|k| k as f64 * TAU).collect());
    let waves = ge!(c, Cos(ge!(c, Mul(ge!(c, Unsqueeze(turns), axes = [1]), rates))));
    let sum = ge!(c, ReduceSum(ge!(c, Mul(waves, Tensor::vector(weights.to_vec()))), [1]));
    c.as_type(sum, c.type_attr("output_datatype")?.unwrap_or(DataType::Float32))
}

pub fn hamming_window(c: &OnnxNode) -> Result<Outlet> {
    let (alpha, beta) = if c.opset < 29 { (25f32 / 46.0, 21f32 / 46.0) } else { (0.54, 0.46) };
    cosine_window(c, &[c.attr_or("alpha", alpha)?.into(), (-c.attr_or("beta", beta)?).into()])
}

pub fn dft(c: &OnnxNode) -> Result<Vec<Outlet>> {
    let default = c.attr_or("axis", if c.opset < 20 { 1 } else { -2i64 })?;
    let axis = c.optional(2)?.map_or_else(|| c.int(default), Ok)?;
    c.forward_with("OnnxDFT", vec![c.input(0)?.into(), axis.into(), c.optional(1)?.into()], vec![])
}
