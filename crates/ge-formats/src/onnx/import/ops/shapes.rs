//! Constants, and operators that rearrange a tensor or describe its shape.

use ge_ir::{Outlet, Result, Tensor};

use crate::onnx::import::call::{OnnxNode, bad_attribute};
use crate::onnx::import::unsupported;
use crate::onnx::import::value::{Arg, OnnxValue};

pub fn constant(c: &OnnxNode) -> Result<OnnxValue> {
    let name = c.attributes.first().map_or("value", |attribute| attribute.name);
    let tensor = match name {
        "value_int" => Some(Tensor::scalar(c.required::<i64>(name)?)),
        "value_ints" => Some(Tensor::vector(c.required::<Vec<i64>>(name)?)),
        "value_float" => Some(Tensor::scalar(c.required::<f32>(name)?)),
        "value_floats" => Some(Tensor::vector(c.required::<Vec<f32>>(name)?)),
        "value" | "sparse_value" => c.tensor_attr(name)?,
        _ => return Err(unsupported(format!("a constant cannot be made from {name:?}"))),
    };
    let tensor = tensor.ok_or_else(|| bad_attribute("the constant has no value"))?;
    Ok(OnnxValue::constant(c.node.output.first().map_or("Const", |name| name), tensor))
}

pub fn constant_of_shape(c: &OnnxNode) -> Result<Outlet> {
    let value = c.tensor_attr("value")?.unwrap_or_else(|| Tensor::scalar(0f32));
    Ok(ge!(c, Fill(c.input(0)?, value.reshaped(&[])?)))
}

pub fn range(c: &OnnxNode) -> Result<Vec<Outlet>> {
    // Halves are always counted in a wider type.
    c.ignore(&["stash_type"]);
    c.forward("Range")
}

pub fn shape(c: &OnnxNode) -> Result<Outlet> {
    let shape = c.shape(c.input(0)?)?;
    Ok(match (c.attr_or("start", 0i64)?, c.attr_or("end", i64::MAX)?) {
        (0, i64::MAX) => shape,
        (start, end) => ge!(c, StridedSliceV3(shape, [start], [end])),
    })
}

pub fn reshape(c: &OnnxNode) -> Result<Outlet> {
    let (x, shape) = (c.input(0)?, c.input(1)?);
    let has_no_zero = c.constant_ints(1).is_some_and(|lengths| !lengths.contains(&0));
    let keeps_zeros = c.attr_or("allowzero", false)?;
    if has_no_zero {
        return Ok(ge!(c, Reshape(x, shape)));
    }
    // Without this attribute, a 0 would copy a length unless the tensor is empty.
    Ok(ge!(c, Reshape(x, shape), allowzero = i64::from(keeps_zeros)))
}

/// The `axes` of a node that has them as an attribute, or as a constant second input.
fn known_axes(c: &OnnxNode) -> Result<Option<Vec<i64>>> {
    Ok(c.attr("axes")?.or_else(|| c.constant_ints(1)))
}

pub fn squeeze(c: &OnnxNode) -> Result<Outlet> {
    Ok(match known_axes(c)? {
        Some(axes) => ge!(c, Squeeze(c.input(0)?), axis = axes),
        None => ge!(c, SqueezeV3(c.input(0)?, c.optional(1)?)),
    })
}

pub fn unsqueeze(c: &OnnxNode) -> Result<Outlet> {
    Ok(match known_axes(c)? {
        Some(axes) => ge!(c, Unsqueeze(c.input(0)?), axes = axes),
        None => ge!(c, UnsqueezeV3(c.input(0)?, c.input(1)?)),
    })
}

pub fn transpose(c: &OnnxNode) -> Result<Outlet> {
    let x = c.input(0)?;
    let order: Arg = match c.attr::<Vec<i64>>("perm")? {
        Some(order) => order.into(),
        None => ge!(c, Range(ge!(c, Sub(c.rank(x)?, 1)), -1, -1)).into(),
    };
    Ok(ge!(c, Transpose(x, order)))
}

/// Cuts `x` into `count` parts of the given `lengths`.
pub fn split_by(c: &OnnxNode, x: Outlet, lengths: Outlet, count: usize) -> Result<Vec<Outlet>> {
    let args = vec![x.into(), lengths.into(), c.attr_or("axis", 0i64)?.into()];
    let attrs = [("num_split", (count as i64).into())].into_iter().collect();
    let id = c.emit_dynamic("SplitV", args, attrs, count)?;
    Ok((0..count).map(|port| id.output(port)).collect())
}

pub fn split(c: &OnnxNode) -> Result<Vec<Outlet>> {
    let (x, axis, count) = (c.input(0)?, c.attr_or("axis", 0i64)?, c.node.output.len() as i64);
    let stated = c.attr::<i64>("num_outputs")?;
    if count == 0 || stated.is_some_and(|stated| stated != count) {
        let stated = stated.unwrap_or(1);
        return Err(bad_attribute(format!("it has {count} outputs, and needs {stated}")));
    }
    let lengths = match c.list_operand("split", 1)? {
        Some(lengths) => lengths,
        // With `num_outputs`, the last part may be shorter.
        None if stated.is_some() => {
            let length = ge!(c, FloorDiv(ge!(c, Add(c.dim(x, axis)?, count - 1)), count));
            c.concat(vec![ge!(c, Fill([count - 1], length)), c.ints(&[-1])?], 0)?
        }
        None => ge!(c, Fill([count], ge!(c, FloorDiv(c.dim(x, axis)?, count)))),
    };
    split_by(c, x, lengths, count as usize)
}

pub fn depth_to_space(c: &OnnxNode) -> Result<Outlet> {
    let (block, mode) = (c.required::<i64>("blocksize")?, c.choice("mode", &["DCR", "CRD"])?);
    Ok(ge!(c, DepthToSpace(c.input(0)?), block_size = block, mode = mode, data_format = "NCHW"))
}

pub fn space_to_depth(c: &OnnxNode) -> Result<Outlet> {
    let (x, block) = (c.input(0)?, c.required::<i64>("blocksize")?);
    let y = ge!(c, SpaceToDepth(x), block_size = block, data_format = "NCHW");
    if c.choice("mode", &["DCR", "CRD"])? == "DCR" {
        return Ok(y);
    }
    let cells = c.ints(&[block.saturating_mul(block)])?;
    let apart = c.concat(vec![c.dim(y, [0])?, cells, c.dim(x, [1])?, c.dim(y, [2, 3])?], 0)?;
    let swapped = ge!(c, Transpose(ge!(c, Reshape(y, apart)), [0, 2, 1, 3, 4]));
    Ok(ge!(c, Reshape(swapped, c.shape(y)?)))
}
