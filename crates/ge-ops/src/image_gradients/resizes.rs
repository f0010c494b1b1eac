//! The transposes of the resizes.

use ge_prim::{Dim, Lowering, Outputs, Result, ValueId};

use super::{adjoint, spatial_lengths};
use crate::arguments;
use crate::checks::Checks;
use crate::image::tensorflow::{Method, extents_or, resized_from, resized_share};
use crate::image::upsample::{Upsampling, upsampled};
use crate::image::{extents, filters, resize};
use crate::layout::Channels;
use crate::sampler::by_rows;

/// One of TensorFlow's resizes, in the form whose transpose adds whole rows.
fn resized_by_rows(cx: &mut Lowering, x: ValueId, size: &[Dim], how: Method) -> Result<ValueId> {
    let first = Channels::of(cx)?.spatial_start();
    size.chunks(1).enumerate().try_fold(x, |x, (i, length)| {
        by_rows(cx, x, first + i, |cx, rows| resized_from(cx, rows, 0, length, how))
    })
}

/// Takes `grads` back to the type and the shape of `original_image`. `forward` is told their size.
fn like_original(
    cx: &mut Lowering,
    forward: impl FnOnce(&mut Lowering, ValueId, &[Dim]) -> Result<ValueId>,
) -> Result<Outputs> {
    let original = cx.ranked_input("original_image", 4..=4)?;
    let data_type = cx.data_type(original);
    cx.output_types(&[data_type]);
    let grads = cx.ranked_input("grads", 4..=4)?;
    let (size, shape) = (spatial_lengths(cx, grads)?, cx.shape(original)?);
    adjoint(cx, "grads", (data_type, &shape), |cx, x| forward(cx, x, &size))
}

pub(super) fn to_original(cx: &mut Lowering, how: Method) -> Result<Outputs> {
    like_original(cx, |cx, x, size| resized_by_rows(cx, x, size, how))
}

pub(super) fn share(cx: &mut Lowering) -> Result<Outputs> {
    like_original(cx, |cx, x, part| {
        let whole = extents_or(cx, "size", part)?;
        resized_share(cx, x, &whole, part, true)
    })
}

pub(super) fn scale_and_translate(cx: &mut Lowering) -> Result<Outputs> {
    like_original(cx, filters::moved)
}

/// The shape of `grads` with other spatial lengths.
fn shape_with(cx: &mut Lowering, grads: ValueId, lengths: &[Dim]) -> Result<Vec<Dim>> {
    let (mut shape, first) = (cx.shape(grads)?, Channels::of(cx)?.spatial_start());
    shape[first..][..lengths.len()].clone_from_slice(lengths);
    Ok(shape)
}

pub(super) fn nearest(cx: &mut Lowering) -> Result<Outputs> {
    let (grads, old) = (cx.ranked_input("grads", 4..=4)?, extents::<2>(cx, "size")?);
    let (size, shape) = (spatial_lengths(cx, grads)?, shape_with(cx, grads, &old)?);
    adjoint(cx, "grads", (cx.data_type(grads), &shape), |cx, x| {
        resized_by_rows(cx, x, &size, Method::Nearest)
    })
}

pub(super) fn onnx(cx: &mut Lowering, channels: Channels) -> Result<Outputs> {
    let (grads, old) = (cx.input("grads")?, arguments::lengths(cx, "original_size")?);
    let new = cx.shape(grads)?;
    cx.require_equal(old.len(), new.len(), "`original_size` needs an entry for each axis")?;
    adjoint(cx, "grads", (cx.data_type(grads), &old), |cx, x| {
        resize::to_shape(cx, x, new, channels)
    })
}

pub(super) fn formatted(cx: &mut Lowering) -> Result<Outputs> {
    let channels = Channels::of(cx)?;
    onnx(cx, channels)
}

pub(super) fn upsample(cx: &mut Lowering, how: Upsampling, axes: usize) -> Result<Outputs> {
    let grads = cx.ranked_input("grad_output", axes + 2..=axes + 2)?;
    let mut shape = arguments::lengths(cx, "input_size")?;
    if shape.len() == axes {
        shape = shape_with(cx, grads, &shape)?;
    }
    cx.require_equal(shape.len(), axes + 2, "`input_size` needs an entry for each axis")?;
    adjoint(cx, "grad_output", (cx.data_type(grads), &shape), |cx, x| upsampled(cx, x, how))
}
