//! Grids and running sums.

use ge_ir::{DataType, TypeSet};
use ge_prim::{Dim, Lowering, Outputs, Result, Scalar, Span, ValueId};

fn float_input(cx: &mut Lowering, port: &str) -> Result<(ValueId, DataType)> {
    let x = cx.input(port)?;
    let data_type = cx.require_type(x, TypeSet::FLOATS, port)?;
    Ok((cx.cast(x, DataType::Float64)?, data_type))
}

/// The vector 0, 1, 2, ... in float64.
pub(crate) fn counting(cx: &mut Lowering, length: &Dim) -> Result<ValueId> {
    let counter = cx.iota(length)?;
    cx.cast(counter, DataType::Float64)
}

pub fn affine_grid(cx: &mut Lowering) -> Result<Outputs> {
    let ((theta, data_type), size) = (float_input(cx, "theta")?, cx.input("size")?);
    let size = cx.ints(size)?;
    let image = super::window::spatial(&size, "size")?;
    let (axes, corners) = (image.len(), cx.attr::<bool>("align_corners")?);
    cx.require_shape(
        theta,
        &[size[0].clone(), axes.into(), (axes + 1).into()],
        "`theta` needs one matrix an image",
    )?;
    let points = [image, &[Dim::ONE]].concat();
    let mut columns = Vec::new();
    for (axis, length) in image.iter().enumerate().rev() {
        let (counter, span) = (counting(cx, length)?, cx.max(length - i64::from(corners), 1));
        let twice = cx.map_with(Scalar::Mul, counter, 2.0)?;
        let twice = cx.map_with(Scalar::Add, twice, f64::from(!corners))?;
        let span = cx.size_scalar(span, DataType::Float64)?;
        let fraction = cx.div(twice, span)?;
        let places = cx.map_with(Scalar::Sub, fraction, 1.0)?;
        let places = cx.along(places, axis, axes + 1)?;
        columns.push(cx.broadcast(places, &points)?);
    }
    columns.push(cx.full(1.0, DataType::Float64, &points)?);
    let grid = cx.concat(&columns, axes)?;
    let grid = cx.reshape(grid, &[image.iter().product(), (axes + 1).into()])?;
    let theta = cx.transpose(theta, &[0, 2, 1])?;
    let moved = cx.matmul(grid, theta)?;
    let moved = cx.reshape(moved, &[&size[..1], image, &[axes.into()]].concat())?;
    Ok(cx.cast(moved, data_type)?.into())
}

/// Each pass doubles the run of elements that a result covers.
pub fn log_cum_sum_exp(cx: &mut Lowering) -> Result<Outputs> {
    let (mut y, data_type) = float_input(cx, "x")?;
    let axis = cx.axis(cx.attr("axis")?, cx.rank(y)?)?;
    let (length, mut covered) = (cx.dim(y, axis)?, 1i64);
    while cx.is_less(covered, &length)? {
        let earlier = cx.slice(y, axis, Span::new(0, &length - covered))?;
        let later = cx.slice(y, axis, Span::new(covered, &length - covered))?;
        let (low, high) =
            (cx.map(Scalar::Min, [earlier, later])?, cx.map(Scalar::Max, [earlier, later])?);
        // Equal infinities have no difference.
        let (same, gap, zero) =
            (cx.map(Scalar::Eq, [low, high])?, cx.sub(low, high)?, cx.scalar_like(0.0, y)?);
        let gap = cx.select(same, zero, gap)?;
        let share = cx.map(Scalar::Exp, [gap])?;
        let gain = cx.map(Scalar::Log1p, [share])?;
        let parts = [cx.slice(y, axis, Span::new(0, covered))?, cx.add(high, gain)?];
        (y, covered) = (cx.concat(&parts, axis)?, 2 * covered);
    }
    Ok(cx.cast(y, data_type)?.into())
}
