//! Cutting images into sliding blocks, and putting those together again.

mod deformable;
mod dilation;

use ge_ir::DataType::Int64;
use ge_ir::Format;
use ge_prim::{Axes, Basis, Dim, Image, Lowering, Outputs, Prim, Result, ValueId, Window};

use crate::checks::Checks;
use crate::convolution::PLANAR;
use crate::idioms::Idioms;
use crate::image::extents;
use crate::layout::{Channels, STEPS};
use crate::operator::{Apply, FORMATTED};
use crate::window::{PADDINGS, block_pixels, padded};
use crate::{Table, op};
pub(crate) use deformable::laid_side_by_side;
use dilation::Dilation;

pub(crate) const OPERATORS: Table = &[
    op("ExtractImagePatches", |cx| patches(cx, 2)).image(Format::NHWC),
    op("ExtractVolumePatches", |cx| patches(cx, 3)).image(Format::NDHWC),
    op("Col2im", col2im),
    op("Col2ImV2", col2im_v2),
    op("Dilation2D", |cx| Dilation::read(cx)?.result(cx)).formatted(),
    op("Dilation2DBackpropInput", |cx| Dilation::read(cx)?.image_gradient(cx)).formatted(),
    op("Dilation2DBackpropFilter", |cx| Dilation::read(cx)?.filter_gradient(cx)).formatted(),
    op("DeformableOffsets", deformable::offsets)
        .formatted_as(Image { ports: DEFORMED, ..FORMATTED }),
    op("DeformableConv2D", deformable::convolution).with_axes(Axes::Image(Image {
        ports: DEFORMED,
        own: Format::NCHW,
        basis: Basis::Convention,
        ..PLANAR
    })),
];

const DEFORMED: &[&str] = &["x", "offsets"];

fn patches(cx: &mut Lowering, axes: usize) -> Result<Outputs> {
    let channels = Channels::of(cx)?;
    let entries = |name: &str| channels.spatial_entries(cx, name, axes, STEPS);
    let kernel: Vec<Dim> = entries("ksizes")?.into_iter().map(Dim::from).collect();
    let dilations = if axes == 2 { entries("rates")? } else { vec![1; axes] };
    let mut window =
        Window { strides: entries("strides")?, dilations, pads: vec![[Dim::ZERO; 2]; axes] };
    let x = cx.ranked_input("x", axes + 2..=axes + 2)?;
    let x = channels.to_back(cx, x)?;
    let image = cx.shape(x)?[1..=axes].to_vec();
    cx.choice("padding", &PADDINGS[..2])?.apply(cx, &mut window, &image, &kernel);

    let [corners, offsets] = block_pixels(cx, &image, &kernel, &window)?;
    let (corners, offsets) = (cx.unsqueeze(corners, axes)?, cx.flatten(offsets)?);
    let (pixels, x) = (cx.add(corners, offsets)?, padded(cx, x, 1, &window.pads, 0.0)?);
    let x = cx.merge_axes(x, 1..axes + 1)?;
    let blocks = cx.emit(Prim::Gather(1), &[x, pixels])?;
    let y = cx.merge_axes(blocks, axes + 1..axes + 3)?;
    Ok(channels.restore_from_back(cx, y)?.into())
}

/// Sums the columns of `[n, channels * block cells, blocks]` into images.
fn folded(cx: &mut Lowering, columns: ValueId, block: &[Dim; 2]) -> Result<Outputs> {
    let size: [Dim; 2] = extents(cx, "output_size")?;
    let list = |name: &str, least: i64| -> Result<Vec<i64>> {
        Ok(cx.entries(name, 2, least..=*STEPS.end())?.into_iter().map(|n| n as i64).collect())
    };
    let attrs = [
        ("strides", list("stride", 1)?.into()),
        ("dilations", list("dilation", 1)?.into()),
        ("pads", list("padding", 0)?.repeat(2).into()),
    ];
    let inputs = [
        ("x", cx.widen(columns)?),
        ("image_shape", cx.sizes(&size, Int64)?),
        ("block_shape", cx.sizes(block, Int64)?),
    ];
    let y = cx.apply("OnnxCol2Im", &inputs, &attrs)?[0];
    cx.cast_all([y], columns)
}

fn col2im(cx: &mut Lowering) -> Result<Outputs> {
    let (x, block) = (cx.ranked_input("x", 4..=4)?, extents(cx, "kernel_size")?);
    let cells = cx.dim(x, 2)?;
    cx.require_equal(cells, block.iter().product::<Dim>(), "`x` needs the cells of `kernel_size`")?;
    let columns = cx.merge_axes(x, 1..3)?;
    folded(cx, columns, &block)
}

fn col2im_v2(cx: &mut Lowering) -> Result<Outputs> {
    let (x, block) = (cx.input("x")?, extents(cx, "kernel_size")?);
    folded(cx, x, &block)
}
