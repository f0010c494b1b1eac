//! Pooling over any number of spatial axes.

use ge_ir::Code;
use ge_prim::{Dim, Lowering, Outputs, Prim, Result, Scalar, ValueId, fail};

use super::window::{entries, listed_pads, sliding, spatial};
use crate::idioms::Idioms;
use crate::layout::Channels;
use crate::pool::{Divisor, Pool, PoolKind};

/// The windows that ONNX's attributes describe.
fn read(cx: &mut Lowering, channels: Channels) -> Result<Pool> {
    let x = cx.input("x")?;
    let axes = spatial(&cx.shape(x)?, "x")?.len();
    let kernel = entries(cx, "kernel_shape", axes, 1)?;
    let lengths: Vec<Dim> = kernel.iter().map(|&length| length.into()).collect();
    let mut pool = Pool::new(cx, channels, kernel, vec![1; axes])?;
    pool.window = sliding(cx, &cx.shape(pool.x)?[2..], &lengths)?;
    if cx.attr("ceil_mode")? {
        pool.round_up(cx)?;
    }
    Ok(pool)
}

fn summarized(cx: &mut Lowering, summary: PoolKind) -> Result<Outputs> {
    let channels = Channels::of(cx)?;
    read(cx, channels)?.finish(cx, summary)
}

pub fn max(cx: &mut Lowering) -> Result<Outputs> {
    summarized(cx, PoolKind::Max)
}

pub fn average(cx: &mut Lowering) -> Result<Outputs> {
    let divisor =
        if cx.attr("count_include_pad")? { Divisor::CellsAndPadding } else { Divisor::Cells };
    summarized(cx, PoolKind::Mean(divisor))
}

pub fn norm(cx: &mut Lowering) -> Result<Outputs> {
    summarized(cx, PoolKind::Norm(cx.attr("p")?))
}

/// ONNX counts positions with the channels first, and says nothing of any other layout.
fn require_channels_first(cx: &mut Lowering) -> Result<()> {
    match Channels::of(cx)? {
        Channels::First => Ok(()),
        Channels::Last => fail(Code::Unsupported, "`x` cannot have its channels last"),
    }
}

/// Turns positions in an image of `x` into positions in all of it. A negative one stays.
fn flat_positions(cx: &mut Lowering, x: ValueId, pixels: ValueId) -> Result<ValueId> {
    let shape = cx.shape(x)?;
    let (mut places, plane) = (pixels, shape[2..].iter().product::<Dim>());
    if cx.attr("storage_order")? {
        let mut rest = pixels;
        places = cx.index_scalar(0)?;
        for (axis, length) in shape.iter().enumerate().skip(2).rev() {
            let step: Dim = shape[2..axis].iter().product();
            let (length, step) = (cx.index_scalar(length)?, cx.index_scalar(step)?);
            let coordinate = cx.map(Scalar::Rem, [rest, length])?;
            let offset = cx.mul(coordinate, step)?;
            (places, rest) = (cx.add(places, offset)?, cx.div(rest, length)?);
        }
    }
    let (images, plane) = (cx.iota(&shape[0] * &shape[1])?, cx.index_scalar(plane)?);
    let starts = cx.mul(images, plane)?;
    let starts = cx.reshape(starts, &[&shape[..2], &vec![Dim::ONE; shape.len() - 2]].concat())?;
    let (places, is_none) = (cx.add(starts, places)?, cx.map_with(Scalar::Lt, pixels, 0.0)?);
    cx.select(is_none, pixels, places)
}

pub fn max_with_indices(cx: &mut Lowering) -> Result<Outputs> {
    require_channels_first(cx)?;
    let pool = read(cx, Channels::First)?;
    let [peaks, pixels] = pool.maxima(cx)?;
    Ok([peaks, flat_positions(cx, pool.x, pixels)?].into())
}

pub fn unpool(cx: &mut Lowering) -> Result<Outputs> {
    require_channels_first(cx)?;
    let [x, indices] = cx.inputs(["x", "indices"])?;
    let mut shape = cx.shape(x)?;
    cx.require_shape(indices, &shape, "`indices` needs the shape of `x`")?;
    let axes = spatial(&shape, "x")?.len();
    let (kernel, strides) =
        (entries(cx, "kernel_shape", axes, 1)?, entries(cx, "strides", axes, 1)?);
    for (axis, [before, after]) in listed_pads(cx, axes)?.into_iter().enumerate() {
        shape[axis + 2] = (&shape[axis + 2] - 1) * strides[axis] + kernel[axis] - before - after;
    }
    if let Some(wanted) = cx.optional_input("output_shape")? {
        shape = cx.ints(wanted)?;
    }
    let (total, count) = (shape.iter().product::<Dim>(), [cx.count(x)?]);
    let indices = cx.positions(indices, &total, false)?;
    let blank = cx.full(0.0, cx.data_type(x), &[total])?;
    let operands = [blank, cx.reshape(indices, &count)?, cx.reshape(x, &count)?];
    let flat = cx.emit(Prim::Scatter(0, None), &operands)?;
    Ok(cx.reshape(flat, &shape)?.into())
}
