//! The gradients of convolutions and of their biases.

use ge_ir::TypeSet;
use ge_prim::{Dim, Image, Lowering, Outputs, Reduction, Result, ValueId};

use crate::arguments::{lengths, promoted};
use crate::checks::Checks;
use crate::convolution::{DEPTHWISE, PLANAR, SOLID};
use crate::derivatives::{lowered_as, transposed};
use crate::idioms::Idioms;
use crate::layout::Channels;
use crate::{Table, op};

const GRADIENT: &str = "out_backprop";

pub(crate) const OPERATORS: Table = &[
    op("Conv2DBackpropFilter", |cx| by_filter(cx, "Conv2D", "x", 4))
        .twin("Conv2DBackpropFilterD")
        .formatted_as(Image { ports: &["x", GRADIENT], ..PLANAR }),
    op("Conv3DBackpropFilter", |cx| by_filter(cx, "Conv3D", "x", 5))
        .twin("Conv3DBackpropFilterD")
        .formatted_as(Image { ports: &["x", GRADIENT], ..SOLID }),
    op("DepthwiseConv2DBackpropFilter", |cx| by_filter(cx, "DepthwiseConv2D", "input", 4))
        .twin("DepthwiseConv2DBackpropFilterD")
        .formatted_as(Image { ports: &["input", GRADIENT], ..DEPTHWISE }),
    op("Conv3DBackpropInput", |cx| by_data(cx, "Conv3D", 5))
        .twin("Conv3DBackpropInputD")
        .formatted_as(Image { ports: &[GRADIENT], ..SOLID }),
    op("DepthwiseConv2DBackpropInput", |cx| by_data(cx, "DepthwiseConv2D", 4))
        .twin("DepthwiseConv2DBackpropInputD")
        .formatted_as(Image { ports: &[GRADIENT], ..DEPTHWISE }),
    op("BiasAddGrad", bias).formatted().giving_vectors(),
];

fn shape_of_rank(cx: &mut Lowering, name: &str, rank: usize) -> Result<Vec<Dim>> {
    let shape = lengths(cx, name)?;
    cx.require_equal(shape.len(), rank, &format!("`{name}` needs an entry for each axis"))?;
    Ok(shape)
}

fn convolved(cx: &mut Lowering, forward: &str, x: ValueId, filter: ValueId) -> Result<ValueId> {
    Ok(lowered_as(cx, forward, &[("x", x), ("filter", filter)])?[0])
}

fn by_filter(cx: &mut Lowering, forward: &str, data: &str, rank: usize) -> Result<Outputs> {
    let [x, gradient] = promoted(cx, [data, GRADIENT])?;
    let (x, gradient) = (cx.wide_float(x, data)?, cx.widen(gradient)?);
    cx.output_types(&[cx.data_type(x)]);
    cx.ranked_input(data, rank..=rank)?;
    let shape = shape_of_rank(cx, "filter_size", rank)?;
    let forward = |cx: &mut Lowering, filter| convolved(cx, forward, x, filter);
    Ok(transposed(cx, &shape, (GRADIENT, gradient), forward)?.into())
}

fn by_data(cx: &mut Lowering, forward: &str, rank: usize) -> Result<Outputs> {
    let [filter, gradient] = promoted(cx, ["filter", GRADIENT])?;
    cx.require_type(gradient, TypeSet::FLOATS, GRADIENT)?;
    let shape = shape_of_rank(cx, "input_size", rank)?;
    let forward = |cx: &mut Lowering, x| convolved(cx, forward, x, filter);
    Ok(transposed(cx, &shape, (GRADIENT, gradient), forward)?.into())
}

fn bias(cx: &mut Lowering) -> Result<Outputs> {
    let (x, channels) = (cx.ranked_input("x", 2..)?, Channels::of(cx)?);
    let rank = cx.rank(x)?;
    let others: Vec<_> = (0..rank).filter(|&axis| axis != channels.axis(rank)).collect();
    let sums = cx.reduce(Reduction::Sum, x, &others)?;
    Ok(cx.flatten(sums)?.into())
}
