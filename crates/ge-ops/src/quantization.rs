//! Quantisation. A cast to an integer type saturates, so none of these clips.

use ge_ir::DataType::{self, Float32, Int8, Int32, Int64, UInt8, UInt32};
use ge_ir::{Format, TypeSet};
use ge_prim::Scalar::{self, Add, Max, Mul, Round};
use ge_prim::{Dim, Lowering, Outputs, Prim, Reduction, Result, ValueId};

use crate::arguments;
use crate::checks::Checks;
use crate::idioms::Idioms;
use crate::layout::Channels;
use crate::matrix::{biased, flipped};
use crate::{Table, op};

pub(crate) const OPERATORS: Table = &[
    op("AscendQuant", ascend_quant).keeps(&["x"]),
    op("AscendAntiQuant", ascend_anti_quant).keeps(&["x"]),
    op("AscendDequant", ascend_dequant).image(Format::NHWC),
    op("AscendRequant", ascend_requant).image(Format::NHWC),
    op("Quantize", quantize).keeps(&["x"]),
    op("DynamicQuant", dynamic_quant).keeps(&["x"]),
    op("QuantBatchMatmulV3", quant_batch_matmul),
];

/// `x` in that type, rounded to the nearest if it is an integer type.
pub(crate) fn converted(cx: &mut Lowering, x: ValueId, data_type: DataType) -> Result<ValueId> {
    let rounded = if data_type.is_float() { x } else { cx.map(Round, [x])? };
    cx.cast(rounded, data_type)
}

/// `x * scale`, twice over in `sqrt_mode`.
fn scaled(cx: &mut Lowering, x: ValueId, scale: ValueId) -> Result<ValueId> {
    let once = cx.mul(x, scale)?;
    if cx.optional_attr("sqrt_mode")?.unwrap_or(false) { cx.mul(once, scale) } else { Ok(once) }
}

fn integers_as_floats(cx: &mut Lowering) -> Result<ValueId> {
    let x = cx.input("x")?;
    cx.require_type(x, TypeSet::INTEGERS, "x")?;
    cx.cast(x, Float32)
}

/// An input of one value, or of one for each position on an axis of `x`, in the type of `x`.
fn spread(
    cx: &mut Lowering,
    values: ValueId,
    port: &str,
    x: ValueId,
    axis: usize,
) -> Result<ValueId> {
    let values = cx.cast(values, cx.data_type(x))?;
    let count = cx.count(values)?;
    match cx.is_equal(count, 1) {
        Ok(true) => cx.reshape(values, &[]),
        Ok(false) => cx.per_channel(values, port, x, axis),
        // Without a run it may be either, and both broadcast along the axis.
        Err(_) => cx.along(values, axis, cx.rank(x)?),
    }
}

/// Scales as floats. A 64-bit integer holds a float32 in its low half.
pub(crate) fn unpacked_scales(
    cx: &mut Lowering,
    mut scales: ValueId,
    port: &str,
) -> Result<ValueId> {
    if let DataType::UInt64 | DataType::Int64 = cx.data_type(scales) {
        let low = cx.cast(scales, UInt32)?;
        scales = cx.emit(Prim::Bitcast(Float32), &[low])?;
    }
    cx.require_type(scales, TypeSet::FLOATS, port).map(|_| scales)
}

/// As [`spread`], for an input of scales.
pub(crate) fn scales(cx: &mut Lowering, port: &str, x: ValueId, axis: usize) -> Result<ValueId> {
    let scales = cx.input(port)?;
    let scales = unpacked_scales(cx, scales, port)?;
    spread(cx, scales, port, x, axis)
}

fn ascend_quant(cx: &mut Lowering) -> Result<Outputs> {
    let modes = [
        ("Round", Round),
        ("Floor", Scalar::Floor),
        ("Ceil", Scalar::Ceil),
        ("Trunc", Scalar::Trunc),
    ];
    let (rounding, x) = (cx.choice("round_mode", &modes)?, cx.input("x")?);
    let x = cx.wide_float(x, "x")?;
    let scale = cx.scalar_like(cx.attr("scale")?, x)?;
    let y = scaled(cx, x, scale)?;
    let y = cx.map_with(Add, y, cx.attr("offset")?)?;
    let y = cx.map(rounding, [y])?;
    let data_type = cx.type_attr("dst_type", TypeSet::INTEGERS)?;
    Ok(cx.cast(y, data_type)?.into())
}

fn ascend_anti_quant(cx: &mut Lowering) -> Result<Outputs> {
    let x = integers_as_floats(cx)?;
    let (x, scale) =
        (cx.map_with(Add, x, cx.attr("offset")?)?, cx.scalar_like(cx.attr("scale")?, x)?);
    let y = scaled(cx, x, scale)?;
    let data_type = cx.type_attr("dtype", TypeSet::FLOATS)?;
    Ok(cx.cast(y, data_type)?.into())
}

fn rescaled(cx: &mut Lowering, port: &str, data_type: DataType) -> Result<Outputs> {
    let x = integers_as_floats(cx)?;
    let axis = Channels::of(cx)?.axis(cx.rank(x)?);
    let scale = scales(cx, port, x, axis)?;
    let y = scaled(cx, x, scale)?;
    let y = if cx.attr("relu_flag")? { cx.map_with(Max, y, 0.0)? } else { y };
    Ok(converted(cx, y, data_type)?.into())
}

fn ascend_dequant(cx: &mut Lowering) -> Result<Outputs> {
    let data_type = cx.type_attr("dtype", TypeSet::FLOATS)?;
    rescaled(cx, "deq_scale", data_type)
}

fn ascend_requant(cx: &mut Lowering) -> Result<Outputs> {
    rescaled(cx, "req_scale", Int8)
}

fn quantize(cx: &mut Lowering) -> Result<Outputs> {
    let types = [("torch.qint8", Int8), ("torch.quint8", UInt8), ("torch.qint32", Int32)];
    let (data_type, x) = (cx.choice("dtype", &types)?, cx.input("x")?);
    cx.output_types(&[data_type]);
    let (x, zeros) = (cx.wide_float(x, "x")?, cx.optional_input("zero_points")?);
    // The axis need not exist unless something varies along it.
    let mut axis = 0;
    for values in [cx.input("scales")?].into_iter().chain(zeros) {
        let count = cx.count(values)?;
        if !cx.is_equal(count, 1)? {
            axis = arguments::axis(cx, "axis", cx.rank(x)?)?;
        }
    }
    let scales = scales(cx, "scales", x, axis)?;
    let steps = cx.div(x, scales)?;
    let mut y = cx.map(Round, [steps])?;
    if let Some(zeros) = zeros {
        let zeros = spread(cx, zeros, "zero_points", x, axis)?;
        y = cx.add(y, zeros)?;
    }
    Ok(cx.cast(y, data_type)?.into())
}

/// For each row of `x`, the row of `smooth_scales` of its group. `totals` are running totals of rows.
fn smoothing_by_group(cx: &mut Lowering, x: ValueId, totals: ValueId) -> Result<ValueId> {
    let (table, mut rows) = (cx.input("smooth_scales")?, cx.shape(x)?);
    let ([groups], width) = (cx.dims(totals, "group_index")?, rows.pop().unwrap_or(1.into()));
    cx.require_lengths(table, &[groups, width], "smooth_scales")?;
    cx.require_type(totals, TypeSet::INTEGERS, "group_index")?;
    let (counter, totals) = (cx.iota(rows.iter().product::<Dim>())?, cx.cast(totals, Int64)?);
    let counter = cx.unsqueeze(counter, 1)?;
    let is_past = cx.map(Scalar::Le, [totals, counter])?;
    let is_past = cx.cast(is_past, Int64)?;
    let group = cx.reduce(Reduction::Sum, is_past, &[1])?;
    let (group, table) = (cx.reshape(group, &rows)?, cx.cast(table, cx.data_type(x))?);
    cx.gather(table, group, 0, false)
}

fn dynamic_quant(cx: &mut Lowering) -> Result<Outputs> {
    cx.type_attr("dst_type", TypeSet::of(&[Int8]))?;
    cx.output_types(&[Int8, Float32]);
    let x = cx.ranked_input("x", 1..)?;
    let (mut x, last) = (cx.wide_float(x, "x")?, cx.rank(x)? - 1);
    if let Some(totals) = cx.optional_input("group_index")? {
        let smoothing = smoothing_by_group(cx, x, totals)?;
        x = cx.mul(x, smoothing)?;
    } else if cx.has_input("smooth_scales") {
        let smoothing = scales(cx, "smooth_scales", x, last)?;
        x = cx.mul(x, smoothing)?;
    }
    let sizes = cx.map(Scalar::Abs, [x])?;
    let peak = cx.reduce(Reduction::Max, sizes, &[last])?;
    let scale = cx.steps(peak, [(Max, 0.0), (Scalar::Div, i8::MAX.into())])?;
    // A row of zeros divides to NaN, which casts to 0.
    let (steps, scale) = (cx.div(x, scale)?, cx.squeeze(scale, &[last])?);
    Ok([converted(cx, steps, Int8)?, cx.cast(scale, Float32)?].into())
}

fn quant_batch_matmul(cx: &mut Lowering) -> Result<Outputs> {
    let data_type = cx.type_attr("dtype", TypeSet::FLOATS.union(TypeSet::of(&[Int8])))?;
    let [a, b] = ["x1", "x2"].map(|port| {
        let x = cx.ranked_input(port, 2..)?;
        cx.require_type(x, TypeSet::of(&[Int8, UInt8]), port)?;
        let x = flipped(cx, x, &format!("transpose_{port}"))?;
        cx.cast(x, Int32)
    });
    let (mut y, bias) = (cx.matmul(a?, b?)?, cx.optional_input("bias")?);
    let (columns, float_bias) =
        (cx.rank(y)? - 1, bias.filter(|&bias| cx.data_type(bias).is_float()));
    if let (Some(bias), None) = (bias, float_bias) {
        y = biased(cx, y, bias, "bias")?;
    }
    y = cx.cast(y, Float32)?;
    let steps =
        [("scale", columns, Mul), ("pertoken_scale", columns - 1, Mul), ("offset", columns, Add)];
    for (port, axis, step) in steps {
        if cx.optional_input(port)?.is_some() {
            let operand = scales(cx, port, y, axis)?;
            y = cx.map(step, [y, operand])?;
        }
    }
    let y = float_bias.map_or(Ok(y), |bias| biased(cx, y, bias, "bias"))?;
    Ok(converted(cx, y, data_type)?.into())
}
