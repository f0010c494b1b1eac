//! Convolutions over any number of spatial axes.

use ge_ir::{DataType, TypeSet};
use ge_prim::{Dim, Lowering, Outputs, Prim, Reduction, Result, Span, ValueId, Window};

use super::quantization::centered;
use super::window::{entries, listed, sliding, spatial};
use crate::convolution::with_bias;
use crate::idioms::Idioms;
use crate::operator::Apply;
use crate::window::{Padding, block_pixels, reach, spread};

/// The spatial lengths of `filter`, which `kernel_shape` may repeat.
fn kernel(cx: &mut Lowering, filter: ValueId) -> Result<Vec<Dim>> {
    let shape = cx.shape(filter)?;
    let (kernel, stated) = (spatial(&shape, "filter")?, cx.attr::<Vec<usize>>("kernel_shape")?);
    if !stated.is_empty() {
        let wanted: Vec<_> =
            shape[..2].iter().cloned().chain(stated.into_iter().map(Dim::from)).collect();
        cx.require_shape(filter, &wanted, "`filter` must agree with `kernel_shape`")?;
    }
    Ok(kernel.to_vec())
}

pub fn conv(cx: &mut Lowering) -> Result<Outputs> {
    let [mut x, mut filter] = cx.inputs(["x", "filter"])?;
    if cx.data_type(x).is_float() {
        cx.require_absent(&["x_zero_point", "filter_zero_point"])?;
    } else {
        cx.output_types(&[DataType::Int32]);
        x = centered(cx, x, "x_zero_point", None)?;
        filter = centered(cx, filter, "filter_zero_point", Some(0))?;
    }
    let (shape, kernel) = (cx.shape(x)?, kernel(cx, filter)?);
    let window = sliding(cx, spatial(&shape, "x")?, &kernel)?;
    let y = cx.emit(Prim::Conv { window, groups: cx.attr("group")? }, &[x, filter])?;
    Ok(with_bias(cx, y)?.into())
}

pub fn transposed(cx: &mut Lowering) -> Result<Outputs> {
    let [x, filter] = cx.inputs(["x", "filter"])?;
    let (shape, kernel) = (cx.shape(x)?, kernel(cx, filter)?);
    let (image, axes) = (spatial(&shape, "x")?, kernel.len());
    cx.require_equal(axes, image.len(), "`filter` needs the spatial axes of `x`")?;
    let (mut window, auto_pad) = (listed(cx, axes)?, Padding::automatic(cx)?);
    let (extras, mut wanted) =
        (entries(cx, "output_padding", axes, 0)?, cx.attr::<Vec<usize>>("output_shape")?);
    auto_pad.apply_transposed(cx, &mut window, [image, &kernel], &extras);
    if !wanted.is_empty() {
        // Some exporters list the batch and the channels too.
        wanted.drain(..if wanted.len() == axes + 2 { 2 } else { 0 });
        cx.require_equal(wanted.len(), axes, "`output_shape` needs one entry a spatial axis")?;
    }
    for (axis, wanted) in wanted.into_iter().enumerate() {
        let excess = spread(&window, axis, &image[axis], &kernel[axis]) - wanted;
        // A result longer than the full one grows at its end.
        let cropped = cx.max(&excess + extras[axis], 0);
        let [before, _] = auto_pad.split(cx, cropped);
        window.pads[axis] = [before.clone(), excess - before];
    }
    let y = cx.emit(Prim::ConvTranspose { window, groups: cx.attr("group")? }, &[x, filter])?;
    Ok(with_bias(cx, y)?.into())
}

pub fn causal(cx: &mut Lowering) -> Result<Outputs> {
    let [x, filter] = cx.inputs(["x", "filter"])?;
    let data_type = cx.require_type(x, TypeSet::FLOATS, "x")?;
    let gated = cx.choice("activation", &[("none", false), ("silu", true), ("swish", true)])?;
    let ([batch, channels, length], [_, _, taps]) = (cx.dims(x, "x")?, cx.dims(filter, "filter")?);
    let dilation: usize = cx.attr("dilation")?;
    cx.require_at_least(dilation, 1, "`dilation` must be positive")?;
    let remembered = reach(taps, dilation) - 1;
    let state_shape = [batch, channels.clone(), remembered.clone()];
    let past = cx
        .optional_input("past_state")?
        .map_or_else(|| cx.full(0.0, data_type, &state_shape), Ok)?;
    cx.require_shape(past, &state_shape, "`past_state` needs the samples that the filter reaches")?;
    let history = cx.concat(&[past, x], 2)?;
    let state = cx.slice(history, 2, Span::new(&length, remembered))?;

    // One more sample at the end gives the filter room when `x` is empty.
    let window =
        Window { strides: vec![1], dilations: vec![dilation], pads: vec![[Dim::ZERO, Dim::ONE]] };
    let (groups, operands) =
        (cx.known(channels)? as usize, [cx.widen(history)?, cx.widen(filter)?]);
    let y = cx.emit(Prim::Conv { window, groups }, &operands)?;
    let y = cx.slice(y, 2, Span::new(0, length))?;
    let mut y = with_bias(cx, y)?;
    if gated {
        y = cx.apply("Swish", &[("x", y)], &[])?[0];
    }
    Ok([cx.cast(y, data_type)?, state].into())
}

/// Adds each element of each block at the pixel that it was taken from.
pub fn columns_to_image(cx: &mut Lowering) -> Result<Outputs> {
    let [x, image, block] = cx.inputs(["x", "image_shape", "block_shape"])?;
    let ([batch, rows, columns], image, block) =
        (cx.dims(x, "x")?, cx.ints(image)?, cx.ints(block)?);
    let axes = image.len();
    cx.require_equal(block.len(), axes, "`block_shape` needs the axes of `image_shape`")?;
    let window = listed(cx, axes)?;
    let [corners, offsets] = block_pixels(cx, &image, &block, &window)?;
    let (corners, offsets) = (cx.flatten(corners)?, cx.flatten(offsets)?);
    let (blocks, offsets) = (cx.count(corners)?, cx.unsqueeze(offsets, 1)?);
    let pixels = cx.add(offsets, corners)?;
    let (mut padded, mut spans) = (Vec::new(), Vec::new());
    for (length, [before, after]) in image.iter().zip(&window.pads) {
        spans.push(Span::new(before, length));
        padded.push(length + before + after);
    }
    let cells: Dim = block.iter().product();
    let channels = cx.require_multiple(rows, &cells, "`x` needs a whole block for each channel")?;
    cx.require_equal(&columns, blocks, "`x` needs one column a block")?;
    let (planes, total) = (&batch * &channels, cells * columns);
    let blank = cx.full(0.0, cx.data_type(x), &[planes.clone(), padded.iter().product()])?;
    let operands =
        [blank, cx.reshape(pixels, &[Dim::ONE, total.clone()])?, cx.reshape(x, &[planes, total])?];
    let sums = cx.emit(Prim::Scatter(1, Some(Reduction::Sum)), &operands)?;
    spans.splice(0..0, [Span::new(0, &batch), Span::new(0, &channels)]);
    let sums = cx.reshape(sums, &[vec![batch, channels], padded].concat())?;
    Ok(cx.emit(Prim::Slice(spans), &[sums])?.into())
}
