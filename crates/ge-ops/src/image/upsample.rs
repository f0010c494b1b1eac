//! PyTorch's upsampling, and Darknet's.

use ge_ir::Code;
use ge_ir::DataType::Float32;
use ge_prim::term::Formulas;
use ge_prim::{
    Dim, Lowering, Mapping, Outputs, Prim, Real, Resampling, ResizeFilter, Result, Rounding,
    ValueId, fail,
};

use super::resampled;
use super::resize::{scaled_length, stated_scale};
use crate::checks::Checks;
use crate::idioms::Idioms;
use crate::layout::{Channels, STEPS};
use crate::sampler::{counting, on_axis, require_pixels};
use crate::unary::affine;

#[derive(Clone, Copy)]
pub(crate) enum Upsampling {
    Nearest,
    Linear,
}

/// The new lengths by `output_size` or else by `scales`, and any scale that is stated.
fn targets(cx: &mut Lowering, old: &[Dim]) -> Result<(Vec<Dim>, Vec<Option<f64>>)> {
    let listed: Vec<f64> = cx.attr("scales")?;
    let mut scales = vec![None; old.len()];
    if !listed.is_empty() {
        cx.require_equal(listed.len(), old.len(), "`scales` needs an entry for each spatial axis")?;
        scales = listed.into_iter().map(stated_scale).collect::<Result<_>>()?;
    }
    if !cx.attr::<Vec<i64>>("output_size")?.is_empty() {
        let lengths = cx.entries("output_size", old.len(), STEPS)?;
        return Ok((lengths.into_iter().map(Dim::from).collect(), scales));
    }
    let lengths = old.iter().zip(&scales).map(|(old, scale)| match *scale {
        Some(scale) => scaled_length(cx, old, scale),
        None => fail(Code::BadAttribute, "either `output_size` or `scales` is needed"),
    });
    Ok((lengths.collect::<Result<_>>()?, scales))
}

/// The pixel that each position copies. PyTorch finds it in float32, and that rounding decides it.
fn sources(cx: &mut Lowering, [old, new]: [&Dim; 2], scale: Option<f64>) -> Result<ValueId> {
    let step = match scale {
        Some(scale) => {
            // PyTorch inverts the decimal that was written, of which the attribute holds a rounding.
            let written = (scale as f32).to_string().parse().unwrap_or(scale);
            cx.scalar(1.0 / written, Float32)?
        }
        None => {
            let lengths = [cx.size_scalar(old, Float32)?, cx.size_scalar(new, Float32)?];
            cx.div(lengths[0], lengths[1])?
        }
    };
    let positions = counting(cx, new, Float32)?;
    let at = cx.compute([positions, step], |[i, step]| i * step)?;
    on_axis(cx, at, old)
}

pub(crate) fn upsampled(cx: &mut Lowering, x: ValueId, how: Upsampling) -> Result<ValueId> {
    let (shape, first) = (cx.shape(x)?, Channels::of(cx)?.spatial_start());
    let old = &shape[first..][..shape.len() - 2];
    require_pixels(cx, old)?;
    let (lengths, scales) = targets(cx, old)?;
    if let Upsampling::Nearest = how {
        return (0..old.len()).rev().try_fold(x, |x, i| {
            let positions = sources(cx, [&old[i], &lengths[i]], scales[i])?;
            cx.emit(Prim::Gather(first + i), &[x, positions])
        });
    }
    let mapping =
        if cx.attr("align_corners")? { Mapping::AlignCorners } else { Mapping::HalfPixel };
    let mut how = Resampling::to_lengths(first, lengths, mapping, ResizeFilter::Linear);
    for (stretch, scale) in how.stretches.iter_mut().zip(scales) {
        stretch.scale = scale.map(Real::from);
    }
    let wide = cx.widen(x)?;
    resampled(cx, wide, how)
}

pub(super) fn upsample(cx: &mut Lowering, how: Upsampling, axes: usize) -> Result<Outputs> {
    let x = cx.ranked_input("x", axes + 2..=axes + 2)?;
    let y = upsampled(cx, x, how)?;
    cx.cast_all([y], x)
}

pub(super) fn darknet(cx: &mut Lowering) -> Result<Outputs> {
    let strides = [cx.int_within("stride_h", STEPS)?, cx.int_within("stride_w", STEPS)?];
    let (x, first) = (cx.ranked_input("x", 4..=4)?, Channels::of(cx)?.spatial_start());
    let lengths = cx.shape(x)?[first..].iter().zip(strides).map(|(old, n)| old * n).collect();
    let wide = cx.widen(x)?;
    let scaled = affine(cx, wide, cx.attr("scale")?, 0.0)?;
    let scaled = cx.cast(scaled, cx.data_type(x))?;
    let filter = ResizeFilter::Nearest(Rounding::Down);
    let how = Resampling::to_lengths(first, lengths, Mapping::Asymmetric, filter);
    Ok(resampled(cx, scaled, how)?.into())
}
