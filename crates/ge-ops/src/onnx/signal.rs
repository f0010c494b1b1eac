//! Fourier transforms, windows and mel filters.

use std::f64::consts::TAU;

use ge_ir::{DataType, TypeSet};
use ge_prim::Scalar::{self, Add, Div, Mul};
use ge_prim::{Algorithm, Dim, Lowering, Outputs, Prim, Reduction, Result, Span, ValueId};

use super::math::counting;
use crate::arguments::{is_given, one_value, size};
use crate::checks::Checks;
use crate::idioms::Idioms;
use crate::spectra;

pub fn fourier(cx: &mut Lowering) -> Result<Outputs> {
    let [x, axis] = cx.inputs(["x", "axis"])?;
    let (inverse, one_sided) = (cx.attr("inverse")?, cx.attr("onesided")?);
    let (rank, axis) = (cx.rank(x)?, cx.known_int(axis)?);
    let axis = cx.axis(axis, rank)?;
    cx.require_at_most(axis + 2, rank, "the last axis holds the real and imaginary parts")?;
    let length = match cx.optional_input("dft_length")? {
        Some(length) => cx.int(length)?,
        None if inverse && one_sided => (cx.dim(x, axis)? - 1) * 2,
        None => cx.dim(x, axis)?,
    };
    let wide = cx.wide_float(x, "x")?;
    let y = spectra::along(cx, Algorithm::Fourier { length, inverse, one_sided }, wide, axis)?;
    cx.cast_all([y], x)
}

pub fn short_fourier(cx: &mut Lowering) -> Result<Outputs> {
    let x = cx.ranked_input("signal", 2..=3)?;
    // PyTorch exports a real signal without the last axis.
    let signal = cx.merge_axes(x, 2..cx.rank(x)?)?;
    let (signal, hop) = (cx.wide_float(signal, "signal")?, size(cx, "frame_step")?);
    let window = cx.optional_input("window")?;
    let length = match window {
        _ if is_given(cx, "frame_length") => size(cx, "frame_length")?,
        Some(window) => cx.count(window)?,
        None => cx.dim(signal, 1)?,
    };
    let window = match window {
        Some(window) => cx.float_like(window, "window", signal)?,
        None => cx.full(1.0, cx.data_type(signal), std::slice::from_ref(&length))?,
    };
    cx.require_lengths(window, &[length], "window")?;
    let transform = Algorithm::ShortFourier { hop, one_sided: cx.attr("onesided")? };
    let y = cx.emit(Prim::Algorithm(transform), &[signal, window])?;
    cx.cast_all([y], x)
}

pub fn cosine_window(cx: &mut Lowering) -> Result<Outputs> {
    let data_type = cx.type_attr("output_datatype", TypeSet::NUMBERS)?;
    let (length, weights) = (size(cx, "size")?, cx.ranked_input("weights", 1..=1)?);
    let (places, rates) = (counting(cx, &length)?, counting(cx, &cx.dim(weights, 0)?)?);
    let period = length - i64::from(!cx.attr::<bool>("periodic")?);
    let period = cx.size_scalar(period, DataType::Float64)?;
    let (turns, rates) = (cx.div(places, period)?, cx.map_with(Mul, rates, TAU)?);
    let turns = cx.unsqueeze(turns, 1)?;
    let (angles, weights) = (cx.mul(turns, rates)?, cx.cast(weights, DataType::Float64)?);
    let waves = cx.map(Scalar::Cos, [angles])?;
    let terms = cx.mul(waves, weights)?;
    let y = cx.reduce(Reduction::Sum, terms, &[1])?;
    let y = cx.squeeze(y, &[1])?;
    Ok(cx.cast(y, data_type)?.into())
}

fn double(cx: &mut Lowering, port: &str) -> Result<ValueId> {
    let number = one_value(cx, port)?;
    cx.cast(number, DataType::Float64)
}

/// The bins of `count` frequencies that are equally spaced in mels, rounded down.
fn mel_corners(cx: &mut Lowering, count: &Dim, dft_length: &Dim) -> Result<ValueId> {
    // A mel is proportional to `log(1 + hertz / 700)`, and the factor cancels.
    let mut mel = |port: &str| {
        let hertz = double(cx, port)?;
        let ratio = cx.map_with(Div, hertz, 700.0)?;
        cx.map(Scalar::Log1p, [ratio])
    };
    let (lowest, highest) = (mel("lower_edge_hertz")?, mel("upper_edge_hertz")?);
    let (range, parts) = (cx.sub(highest, lowest)?, cx.size_scalar(count, DataType::Float64)?);
    let (spacing, counter) = (cx.div(range, parts)?, counting(cx, count)?);
    let above = cx.mul(counter, spacing)?;
    let mels = cx.map(Add, [above, lowest])?;
    let ratios = cx.map(Scalar::Expm1, [mels])?;
    let hertz = cx.map_with(Mul, ratios, 700.0)?;
    let bins = cx.size_scalar(dft_length + 1, DataType::Float64)?;
    let (scaled, rate) = (cx.mul(hertz, bins)?, double(cx, "sample_rate")?);
    cx.map(Scalar::FloorDiv, [scaled, rate])
}

pub fn mel_weight_matrix(cx: &mut Lowering) -> Result<Outputs> {
    let data_type = cx.type_attr("output_datatype", TypeSet::NUMBERS)?;
    let (bands, length) = (size(cx, "num_mel_bins")?, size(cx, "dft_length")?);
    let corners = mel_corners(cx, &(&bands + 2), &length)?;
    let mut corner = |first: i64| cx.slice(corners, 0, Span::new(first, &bands));
    let (left, peak, right) = (corner(0)?, corner(1)?, corner(2)?);
    let count = cx.floor_div(length, 2) + 1;
    let bins = counting(cx, &count)?;
    let bins = cx.unsqueeze(bins, 1)?;
    let rises = cx.map(Scalar::Lt, [bins, peak])?;
    let foot = cx.select(rises, left, right)?;
    let (climbed, slope) = (cx.sub(bins, foot)?, cx.sub(peak, foot)?);
    let (height, has_slope) = (cx.div(climbed, slope)?, cx.map_with(Scalar::Ne, slope, 0.0)?);
    let height = cx.map_with(Scalar::Max, height, 0.0)?;
    let (height, is_aside) =
        (cx.select_or(has_slope, height, 0.0)?, cx.map(Scalar::Ne, [bins, peak])?);
    let y = cx.select_or(is_aside, height, 1.0)?;
    Ok(cx.cast(y, data_type)?.into())
}
