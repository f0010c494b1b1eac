//! Sampling an image at the positions of a grid.

use ge_prim::{Algorithm, Beyond, GridSampling, Interpolation, Lowering, Outputs, Prim, Result};

use crate::checks::Checks;
use crate::idioms::Idioms;
use crate::layout::Channels;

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

pub(super) fn grid_sample(cx: &mut Lowering) -> Result<Outputs> {
    let how = grid_sampling(cx)?;
    let channels = Channels::labelled(cx)?;
    let x = cx.ranked_input("x", 3..=5)?;
    let (x, rank) = (channels.to_front(cx, x)?, cx.rank(x)?);
    let (grid, shape) = (cx.ranked_input("grid", rank..=rank)?, cx.shape(x)?);
    let points = cx.shape(grid)?[1..rank - 1].to_vec();
    cx.require_lengths(grid, &[&shape[..1], &points, &[(rank - 2).into()]].concat(), "grid")?;
    let (wide, grid) = (cx.wide_float(x, "x")?, cx.wide_float(grid, "grid")?);
    let grid = cx.merge_axes(grid, 1..rank - 1)?;
    let operands = cx.promote([wide, grid])?;
    let y = cx.emit(Prim::Algorithm(Algorithm::GridSample(how)), &operands)?;
    let y = cx.reshape(y, &[&shape[..2], &points].concat())?;
    let y = channels.restore(cx, y)?;
    cx.cast_all([y], x)
}
