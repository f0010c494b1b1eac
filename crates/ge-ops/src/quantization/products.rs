//! Products in which one side or both are bytes.

use ge_ir::DataType::Int8;
use ge_ir::{Code, TypeSet};
use ge_prim::Scalar::{Add, Mul};
use ge_prim::{Lowering, Outputs, Reduction, Result, ValueId, fail};

use super::{adjusted, converted};
use crate::arguments;
use crate::checks::Checks;
use crate::device_layout::weight_input;
use crate::linear::{Linear, operand};
use crate::matrix::flipped;

const NARROW: TypeSet = TypeSet::BYTES.union(TypeSet::CODED_INTEGERS);

/// The inputs `x1` and `x2`, each transposed if its flag says so.
fn bytes(cx: &mut Lowering) -> Result<[ValueId; 2]> {
    let [a, b] = ["x1", "x2"].map(|port| {
        let x = weight_input(cx, port, 2..)?;
        cx.require_type(x, NARROW, port)?;
        flipped(cx, x, &format!("transpose_{port}"))
    });
    Ok([a?, b?])
}

/// Takes the names of the columns' scale, the rows' scale and the offset.
fn batched(cx: &mut Lowering, [scale, row_scale, offset]: [&'static str; 3]) -> Result<Outputs> {
    let data_type = cx.type_attr("dtype", TypeSet::FLOATS.union(TypeSet::of(&[Int8])))?;
    let [a, b] = bytes(cx)?;
    let layer = Linear {
        bias: operand(cx, "bias")?,
        scale: Some((scale, cx.input(scale)?)),
        row_scale: operand(cx, row_scale)?,
        ..Linear::default()
    };
    let y = layer.apply(cx, ("x1", a), b)?;
    let y = adjusted(cx, y, cx.rank(y)? - 1, &[(Add, offset)])?;
    Ok(converted(cx, y, data_type)?.into())
}

pub(super) fn batched_v3(cx: &mut Lowering) -> Result<Outputs> {
    batched(cx, ["scale", "pertoken_scale", "offset"])
}

fn refuse_unknown_forms(cx: &Lowering) -> Result<()> {
    cx.require_absent(&["y_scale", "x1_offset", "y_offset", "x2_table"])?;
    cx.require_defaults(&["compute_type"])?;
    cx.supported_int("group_size", -1..=0).map(|_| ())
}

pub(super) fn batched_v4(cx: &mut Lowering) -> Result<Outputs> {
    refuse_unknown_forms(cx)?;
    batched(cx, ["x2_scale", "x1_scale", "x2_offset"])
}

pub(super) fn summed_over_batch(cx: &mut Lowering) -> Result<Outputs> {
    refuse_unknown_forms(cx)?;
    cx.require_absent(&["bias", "x2_offset"])?;
    let data_type = cx.type_attr("dtype", TypeSet::FLOATS)?;
    let ([a, b], row_scales) = (bytes(cx)?, cx.input("x1_scale")?);
    let ([batch, rows, _], [_, _, _]) = (cx.dims(a, "x1")?, cx.dims(b, "x2")?);
    cx.require_lengths(row_scales, &[batch, rows], "x1_scale")?;
    let axes = arguments::axes(cx, "dims", 3)?;
    if axes != [0] {
        return fail(Code::Unsupported, format!("`dims` must be [0]: got {axes:?}"));
    }
    let layer = Linear { scale: Some(("x2_scale", cx.input("x2_scale")?)), ..Linear::default() };
    let each = layer.apply(cx, ("x1", a), b)?;
    let row_scales = cx.float_like(row_scales, "x1_scale", each)?;
    let row_scales = cx.unsqueeze(row_scales, 2)?;
    let each = cx.mul(each, row_scales)?;
    let y = cx.reduce(Reduction::Sum, each, &[0])?;
    let y = if cx.attr("keep_dims")? { y } else { cx.squeeze(y, &[0])? };
    Ok(cx.cast(y, data_type)?.into())
}

pub(super) fn with_integer_weights(cx: &mut Lowering) -> Result<Outputs> {
    let (x, weight) = (cx.ranked_input("x", 2..)?, weight_input(cx, "weight", 2..=2)?);
    let mut steps = Vec::new();
    for (step, port) in [(Mul, "quant_scale"), (Add, "quant_offset")] {
        steps.extend(operand(cx, port)?.map(|_| (step, port)));
    }
    if let [(Add, port)] = steps[..] {
        return fail(Code::MissingInput, format!("`{port}` needs `quant_scale`"));
    }
    let data_type = if steps.is_empty() { cx.data_type(x) } else { Int8 };
    cx.output_types(&[data_type]);
    if cx.attr::<i64>("dtype")? != data_type.api_number() {
        cx.require_defaults(&["dtype"])?;
    }
    cx.require_type(weight, NARROW, "weight")?;
    let layer = Linear::with_weight_scales(cx, "transpose_weight")?;
    let (x, weight) = (flipped(cx, x, "transpose_x")?, flipped(cx, weight, "transpose_weight")?);
    if layer.weight_scale.is_none() {
        let count = cx.count(weight)?;
        cx.require_equal(count, 0, "an empty `antiquant_scale` suits no elements of `weight`")?;
    }
    let y = layer.apply(cx, ("x", x), weight)?;
    let y = adjusted(cx, y, cx.rank(y)? - 1, &steps)?;
    Ok(converted(cx, y, data_type)?.into())
}
