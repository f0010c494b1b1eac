//! Windows, Fourier transforms and mel filters.

use std::f64::consts::TAU;

use ge_ir::{DataType, Outlet, Result, Tensor};

use crate::onnx::import::call::Call;
use crate::onnx::import::unsupported;

fn double(c: &Call, x: Outlet) -> Result<Outlet> {
    c.cast(x, DataType::Float64)
}

fn integer_input(c: &Call, i: usize) -> Result<Outlet> {
    c.cast(c.scalar(c.input(i)?)?, DataType::Int64)
}

fn in_output_type(c: &Call, y: Outlet) -> Result<Outlet> {
    c.cast(y, c.type_attr("output_datatype")?.unwrap_or(DataType::Float32))
}

/// The sum of `weights[k] * cos(k * angle)`, where the angle makes one turn along the window.
pub fn cosine_window(c: &Call, weights: &[f64]) -> Result<Outlet> {
    let size = integer_input(c, 0)?;
    let period = ge!(c, Sub(size, i64::from(!c.attr_or("periodic", true)?)));
    let turns = ge!(c, Div(double(c, ge!(c, Range(0, size, 1)))?, period));
    let rates: Vec<_> = (0..weights.len()).map(|k| k as f64 * TAU).collect();
    let angles = ge!(c, Mul(ge!(c, Unsqueeze(turns), axes = [1]), Tensor::vector(rates)));
    in_output_type(c, ge!(c, BatchMatMulV2(ge!(c, Cos(angles)), Tensor::vector(weights.to_vec()))))
}

pub fn hamming_window(c: &Call) -> Result<Outlet> {
    let (alpha, beta) = if c.opset < 29 { (25f32 / 46.0, 21f32 / 46.0) } else { (0.54, 0.46) };
    cosine_window(c, &[c.attr_or("alpha", alpha)?.into(), (-c.attr_or("beta", beta)?).into()])
}

pub fn dft(c: &Call) -> Result<Vec<Outlet>> {
    if c.attr_or("inverse", false)? && !c.attr_or("onesided", false)? {
        return Err(unsupported("`inverse` is only supported with `onesided`"));
    }
    let default = c.attr_or("axis", if c.opset < 20 { 1 } else { -2i64 })?;
    let axis = c.optional(2)?.map_or_else(|| c.int(default), Ok)?;
    c.forward_with("OnnxDFT", vec![c.input(0)?.into(), axis.into(), c.optional(1)?.into()], vec![])
}

pub fn stft(c: &Call) -> Result<Outlet> {
    let (signal, step, window) = (c.input(0)?, integer_input(c, 1)?, c.optional(2)?);
    // PyTorch exports a real signal without the last axis.
    let signal = ge!(c, Reshape(signal, [0, 0, -1]));
    let length = match (c.optional_value(3), window) {
        (Some(_), _) => integer_input(c, 3)?,
        (None, Some(window)) => c.dim(window, 0)?,
        (None, None) => c.dim(signal, 1)?,
    };
    let starts = ge!(c, Range(0, ge!(c, Add(ge!(c, Sub(c.dim(signal, 1)?, length)), 1)), step));
    let positions = ge!(c, Add(ge!(c, Unsqueeze(starts), axes = [1]), ge!(c, Range(0, length, 1))));
    let mut frames = c.take(signal, positions, 1)?;
    if let Some(window) = window {
        frames = ge!(c, Mul(frames, ge!(c, Unsqueeze(window), axes = [1])));
    }
    Ok(ge!(c, OnnxDFT(frames, 2), onesided = c.attr_or("onesided", true)?))
}

/// Triangles whose corners are equally spaced in mels, and then rounded down to a bin.
pub fn mel_weight_matrix(c: &Call) -> Result<Outlet> {
    let (bands, length, rate) = (integer_input(c, 0)?, integer_input(c, 1)?, integer_input(c, 2)?);
    // A mel is proportional to `log(1 + hertz / 700)`, and the factor cancels.
    let mel =
        |i| -> Result<Outlet> { Ok(ge!(c, Log1p(ge!(c, Div(double(c, c.input(i)?)?, 700))))) };
    let (lowest, corners) = (mel(3)?, ge!(c, Add(bands, 2)));
    let spacing = ge!(c, Div(ge!(c, Sub(mel(4)?, lowest)), corners));
    let mels = ge!(c, Add(ge!(c, Mul(ge!(c, Range(0, corners, 1)), spacing)), lowest));
    let hertz = ge!(c, Mul(ge!(c, Expm1(mels)), 700));
    let corners = ge!(c, FloorDiv(ge!(c, Mul(hertz, ge!(c, Add(length, 1)))), rate));
    let corner =
        |first: i64| -> Result<Outlet> { Ok(ge!(c, Slice(corners, [first], c.flat(bands)?))) };
    let (left, peak, right) = (corner(0)?, corner(1)?, corner(2)?);
    let bins = ge!(c, Range(0, ge!(c, Add(ge!(c, FloorDiv(length, 2)), 1)), 1));
    let bins = ge!(c, Unsqueeze(double(c, bins)?), axes = [1]);
    let foot = ge!(c, SelectV2(ge!(c, Less(bins, peak)), left, right));
    let height =
        ge!(c, Maximum(ge!(c, DivNoNan(ge!(c, Sub(bins, foot)), ge!(c, Sub(peak, foot)))), 0));
    in_output_type(c, ge!(c, SelectV2(ge!(c, Equal(bins, peak)), c.like(height, 1.0)?, height)))
}
