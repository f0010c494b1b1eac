//! Gathers, scatters and masks, in terms of GE's.

use ge_ir::{Code, DataType};
use ge_prim::{Dim, Lowering, Outputs, Result, Scalar, fail};

use crate::arguments::{lengths, one_value};
use crate::gathering::{diagonals, keep_triangle};
use crate::operator::Apply;
use crate::scattering::{at_coordinates, reduction, write_from_offsets};

/// The position on each shared axis goes in front of the coordinates.
pub fn gather(cx: &mut Lowering) -> Result<Outputs> {
    let ([x, indices], shared) = (cx.inputs(["x", "indices"])?, cx.attr::<usize>("batch_dims")?);
    let mut column = cx.shape(indices)?;
    let Some(last) = column.len().checked_sub(1).filter(|&last| shared <= last) else {
        return fail(Code::ShapeMismatch, format!("`indices` needs more than {shared} axes"));
    };
    column[last] = Dim::ONE;
    let mut columns = Vec::new();
    for axis in 0..shared {
        let length = cx.dim(x, axis)?;
        cx.require_equal(&column[axis], &length, "`indices` needs the batch axes of `x`")?;
        let counter = cx.iota(length)?;
        let counter = cx.along(counter, axis, last + 1)?;
        columns.push(cx.broadcast(counter, &column)?);
    }
    cx.require_type(indices, ge_ir::TypeSet::INTEGERS, "indices")?;
    columns.push(cx.cast(indices, DataType::Int64)?);
    let inputs = [("x", x), ("indices", cx.concat(&columns, last)?)];
    cx.apply("GatherNd", &inputs, &[("negative_index_support", true.into())])
}

pub fn scatter(cx: &mut Lowering) -> Result<Outputs> {
    at_coordinates(cx, "x", reduction(cx)?)
}

pub fn tensor_scatter(cx: &mut Lowering) -> Result<Outputs> {
    let wraps = cx.choice("mode", &[("linear", false), ("circular", true)])?;
    let var = cx.input("var")?;
    let offsets = match cx.optional_input("indices")? {
        Some(offsets) => offsets,
        None => cx.full(0.0, DataType::Int64, &[cx.dim(var, 0)?])?,
    };
    write_from_offsets(cx, var, offsets, wraps)
}

pub fn center_crop_pad(cx: &mut Lowering) -> Result<Outputs> {
    let (x, wanted) = (cx.input("x")?, lengths(cx, "shape")?);
    let (shape, listed) = (cx.shape(x)?, cx.attr::<Vec<i64>>("axes")?);
    let axes =
        if listed.is_empty() { (0..shape.len()).collect() } else { cx.axes(&listed, shape.len())? };
    cx.require_equal(wanted.len(), axes.len(), "`shape` needs an entry for each axis")?;
    let mut pads = vec![Dim::ZERO; 2 * shape.len()];
    for (axis, wanted) in axes.into_iter().zip(wanted) {
        // An odd cell is added, or cropped, at the end.
        let growth = wanted - &shape[axis];
        let (added, cropped) = (cx.max(&growth, 0), cx.max(Dim::ZERO - &growth, 0));
        let before = cx.floor_div(added, 2) - cx.floor_div(cropped, 2);
        (pads[2 * axis + 1], pads[2 * axis]) = (growth - &before, before);
    }
    let paddings = cx.sizes(&pads, DataType::Int64)?;
    cx.apply("PadV3", &[("x", x), ("paddings", paddings)], &[])
}

pub fn trilu(cx: &mut Lowering) -> Result<Outputs> {
    let diagonal = one_value(cx, "k")?;
    let diagonal = cx.cast(diagonal, DataType::Int64)?;
    keep_triangle(cx, diagonal, !cx.attr::<bool>("upper")?)
}

pub fn eye_like(cx: &mut Lowering) -> Result<Outputs> {
    let (x, stated) = (cx.input("x")?, cx.attr("dtype")?);
    let data_type = if stated == DataType::Undefined { cx.data_type(x) } else { stated };
    cx.output_types(&[data_type]);
    cx.dims::<2>(x, "x")?;
    let (diagonals, k) = (diagonals(cx, x)?, cx.attr::<i64>("k")?);
    let is_one = cx.map_with(Scalar::Eq, diagonals, k as f64)?;
    Ok(cx.cast(is_one, data_type)?.into())
}

/// Each row of `x` times the matrices of its groups.
pub fn grouped_mat_mul(cx: &mut Lowering) -> Result<Outputs> {
    let [x, weights, groups] = cx.inputs(["x", "weights", "groups"])?;
    let [rows, width] = cx.dims(x, "x")?;
    let rows = cx.reshape(x, &[rows, Dim::ONE, Dim::ONE, width])?;
    let inputs = [("x1", rows), ("x2", cx.gather(weights, groups, 0, false)?)];
    let products =
        cx.apply("BatchMatMulV2", &inputs, &[("adj_x2", cx.attr::<bool>("transB")?.into())])?;
    let y = cx.squeeze(products[0], &[2])?;
    let Some(bias) = cx.optional_input("bias")? else { return Ok(y.into()) };
    let bias = cx.gather(bias, groups, 0, false)?;
    Ok(crate::matrix::biased(cx, y, bias, "bias")?.into())
}
