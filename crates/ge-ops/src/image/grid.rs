//! Sampling an image at the positions of a grid.

use std::ops::RangeInclusive;

use ge_prim::{
    Algorithm, Beyond, GridSampling, Interpolation, Lowering, Outputs, Prim, Result, ValueId,
};

use crate::arguments;
use crate::checks::Checks;
use crate::idioms::Idioms;
use crate::layout::Channels;
use crate::operator::Apply;

fn grid_sampling(cx: &Lowering) -> Result<GridSampling> {
    let interpolations = [
        ("bilinear", Interpolation::Linear),
        ("nearest", Interpolation::Nearest),
        ("bicubic", Interpolation::Cubic),
    ];
    let modes =
        [("zeros", Beyond::Zeros), ("border", Beyond::Border), ("reflection", Beyond::Reflection)];
    Ok(GridSampling {
        interpolation: cx.choice("interpolation_mode", &interpolations)?,
        beyond: cx.choice("padding_mode", &modes)?,
        aligns_corners: cx.attr("align_corners")?,
    })
}

/// The inputs `x`, which has one of these ranks, and `grid`.
pub(crate) fn operands(cx: &mut Lowering, ranks: RangeInclusive<usize>) -> Result<[ValueId; 2]> {
    let x = cx.ranked_input("x", ranks)?;
    let rank = cx.rank(x)?;
    Ok([x, cx.ranked_input("grid", rank..=rank)?])
}

pub(crate) fn sampled(cx: &mut Lowering, [x, grid]: [ValueId; 2]) -> Result<ValueId> {
    let (how, channels) = (grid_sampling(cx)?, Channels::labelled(cx)?);
    let (x, rank) = (channels.to_front(cx, x)?, cx.rank(x)?);
    let (shape, points) = (cx.shape(x)?, cx.shape(grid)?[1..rank - 1].to_vec());
    cx.require_lengths(grid, &[&shape[..1], &points, &[(rank - 2).into()]].concat(), "grid")?;
    let (wide, grid) = (cx.wide_float(x, "x")?, cx.wide_float(grid, "grid")?);
    let grid = cx.merge_axes(grid, 1..rank - 1)?;
    let operands = cx.promote([wide, grid])?;
    let y = cx.emit(Prim::Algorithm(Algorithm::GridSample(how)), &operands)?;
    let y = cx.reshape(y, &[&shape[..2], &points].concat())?;
    channels.restore(cx, y)
}

pub(super) fn grid_sample(cx: &mut Lowering, ranks: RangeInclusive<usize>) -> Result<Outputs> {
    let operands = operands(cx, ranks)?;
    let y = sampled(cx, operands)?;
    cx.cast_all([y], operands[0])
}

pub(super) fn affine_grid(cx: &mut Lowering) -> Result<Outputs> {
    let (theta, size) = (cx.input("theta")?, arguments::lengths(cx, "output_size")?);
    cx.require_at_least(size.len(), 3, "`output_size` must be the shape of a batch of images")?;
    let inputs = [("theta", theta), ("size", cx.sizes(&size, ge_ir::DataType::Int64)?)];
    cx.apply(
        "OnnxAffineGrid",
        &inputs,
        &[("align_corners", cx.attr::<bool>("align_corners")?.into())],
    )
}
