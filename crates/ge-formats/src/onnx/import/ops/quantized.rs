//! Quantised operators: ONNX's own, and those that ONNX Runtime's quantiser writes.

use ge_ir::{DataType, Outlet, Result, Tensor};

use super::ImportRule;
use crate::onnx::import::call::OnnxNode;
use crate::onnx::import::value::Arg;
use crate::onnx::import::{malformed, unsupported};

pub fn quantize(c: &OnnxNode) -> Result<Vec<Outlet>> {
    // It only steers conversions to 8-bit floats, which are refused.
    c.ignore(&["saturate"]);
    c.forward("OnnxQuantizeLinear")
}

/// Inputs `first`, and the two after it, are a tensor, its scale and its zero point.
fn dequantized(c: &OnnxNode, first: usize) -> Result<Outlet> {
    Ok(ge!(c, OnnxDequantizeLinear(c.input(first)?, c.input(first + 1)?, c.optional(first + 2)?)))
}

/// Input `scale` is followed by the zero point. Without one, the type is that of input `typed`.
fn quantized(c: &OnnxNode, y: Outlet, scale: usize, typed: usize) -> Result<Outlet> {
    let zero = c.optional(scale + 1)?.map_or_else(|| c.like(c.input(typed)?, 0.0), Ok)?;
    Ok(ge!(c, OnnxQuantizeLinear(y, c.input(scale)?, zero)))
}

/// Scales int32 `sums`, whose channels lie on `axis`, to the output's scale and zero point.
fn requantized(
    c: &OnnxNode,
    sums: Outlet,
    scale: Outlet,
    y_scale: usize,
    axis: i64,
) -> Result<Outlet> {
    let factor = ge!(c, Div(scale, c.input(y_scale)?));
    let scaled = ge!(c, OnnxDequantizeLinear(sums, factor), axis = axis);
    Ok(ge!(c, OnnxQuantizeLinear(scaled, Tensor::scalar(1f32), c.input(y_scale + 1)?)))
}

fn product_scale(c: &OnnxNode) -> Result<Outlet> {
    Ok(ge!(c, Mul(c.cast(c.input(1)?, DataType::Float32)?, c.input(4)?)))
}

pub fn conv_integer(c: &OnnxNode) -> Result<Outlet> {
    let args = [Some(c.input(0)?), Some(c.input(1)?), None, c.optional(2)?, c.optional(3)?];
    Ok(c.forward_with("OnnxConv", args.map(Arg::from).into(), Vec::new())?[0])
}

pub fn conv(c: &OnnxNode) -> Result<Outlet> {
    let (x, filter) = (Some(c.input(0)?), Some(c.input(3)?));
    let args = [x, filter, c.optional(8)?, c.optional(2)?, c.optional(5)?];
    let sums = c.forward_with("OnnxConv", args.map(Arg::from).into(), Vec::new())?[0];
    requantized(c, sums, product_scale(c)?, 6, 1)
}

pub fn mat_mul(c: &OnnxNode) -> Result<Outlet> {
    if c.constant(1).is_some_and(|scale| scale.len() != 1) {
        return Err(unsupported("a scale for each row of the first operand is not supported"));
    }
    let sums = ge!(c, OnnxMatMulInteger(c.input(0)?, c.input(3)?, c.input(2)?, c.input(5)?));
    let scale = ge!(c, Mul(c.widened(c.scalar(c.input(1)?)?)?, c.input(4)?));
    requantized(c, sums, scale, 6, -1)
}

/// The operators of the domain `com.microsoft` that can be imported.
pub fn contributed(op_type: &str) -> Option<ImportRule> {
    use ImportRule::{Many, One, Same};
    Some(match op_type {
        "DequantizeLinear" => Same("OnnxDequantizeLinear"),
        "QuantizeLinear" => Many(quantize),
        "QGemm" => One(gemm),
        "QLinearAdd" => One(|c| binary(c, "Add")),
        "QLinearMul" => One(|c| binary(c, "Mul")),
        "QLinearAveragePool" => One(|c| pool(c, "OnnxAveragePool")),
        "QLinearGlobalAveragePool" => One(|c| pool(c, "GlobalAveragePool")),
        "QLinearConcat" => One(concat),
        "QLinearLeakyRelu" => One(|c| {
            let slope = c.attr_or("alpha", 0.01f32)?;
            quantized(c, ge!(c, LeakyRelu(dequantized(c, 0)?), negative_slope = slope), 3, 0)
        }),
        "QLinearSigmoid" => One(|c| quantized(c, ge!(c, Sigmoid(dequantized(c, 0)?)), 3, 0)),
        "QLinearSoftmax" => One(|c| {
            let y = super::normalization::softmax_of(c, dequantized(c, 0)?, c.required("opset")?)?;
            quantized(c, y, 3, 0)
        }),
        _ => return None,
    })
}

fn binary(c: &OnnxNode, op_type: &str) -> Result<Outlet> {
    let args = vec![dequantized(c, 0)?.into(), dequantized(c, 3)?.into()];
    quantized(c, c.emit(op_type, args, Vec::new())?.output(0), 6, 0)
}

fn pool(c: &OnnxNode, op_type: &str) -> Result<Outlet> {
    if c.attr_or("channels_last", false)? {
        return Err(unsupported("`channels_last` is not supported"));
    }
    quantized(c, c.forward_with(op_type, vec![dequantized(c, 0)?.into()], Vec::new())?[0], 3, 0)
}

fn concat(c: &OnnxNode) -> Result<Outlet> {
    let count = c.inputs.len();
    if count < 5 || count % 3 != 2 {
        return Err(malformed(format!("it needs two inputs and three a part, and has {count}")));
    }
    let parts = (2..count).step_by(3).map(|first| dequantized(c, first));
    quantized(c, c.concat(parts.collect::<Result<_>>()?, c.required("axis")?)?, 0, 2)
}

fn gemm(c: &OnnxNode) -> Result<Outlet> {
    let operand = |i, flag| -> Result<Outlet> {
        let x = c.input(i)?;
        Ok(if c.attr_or(flag, false)? { ge!(c, Transpose(x, [1, 0])) } else { x })
    };
    let (a, b) = (operand(0, "transA")?, operand(3, "transB")?);
    let mut sums = ge!(c, OnnxMatMulInteger(a, b, c.input(2)?, c.input(5)?));
    if let Some(bias) = c.optional(6)? {
        sums = ge!(c, Add(sums, bias));
    }
    let scale = ge!(c, Muls(product_scale(c)?), value = c.attr_or("alpha", 1f32)?);
    match c.optional_value(7) {
        Some(_) => requantized(c, sums, scale, 7, 1),
        None => Ok(ge!(c, OnnxDequantizeLinear(sums, scale))),
    }
}
