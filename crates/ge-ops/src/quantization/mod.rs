//! Quantisation. A cast to an integer type saturates, so none of these clips.

mod blocks;
pub(crate) mod dynamic;
mod floats;
mod products;

use ge_ir::DataType::{self, Float32, Int8, Int32, UInt8, UInt32};
use ge_ir::{Format, TypeSet};
use ge_prim::Scalar::{self, Add, Max, Round};
use ge_prim::term::Formulas;
use ge_prim::{Lowering, Outputs, Prim, Result, ValueId};

pub(crate) use self::blocks::Blocks;
pub(crate) use self::floats::saturated;
use crate::arguments;
use crate::checks::Checks;
use crate::layout::Channels;
use crate::{Table, op};

pub(crate) const OPERATORS: Table = &[
    op("AscendQuant", ascend_quant).keeps(&["x"]),
    op("AscendAntiQuant", ascend_anti_quant).with_codes().keeps(&["x"]),
    op("AscendDequant", ascend_dequant).image(Format::NHWC),
    op("AscendRequant", ascend_requant).image(Format::NHWC),
    op("Quantize", quantize).keeps(&["x"]),
    op("AscendQuantV2", ascend_quant_v2).keeps(&["x"]),
    op("AscendAntiQuantV2", ascend_anti_quant_v2).with_codes().keeps(&["x"]),
    op("Dequantize", dequantize).keeps(&["x"]),
    op("DynamicQuant", dynamic::quantize).keeps(&["x"]),
    op("DynamicQuantV2", dynamic::quantize_v2).keeps(&["x"]),
    op("QuantBatchMatmulV3", products::batched_v3).with_codes(),
    op("QuantBatchMatmulV4", products::batched_v4).with_codes(),
    op("QuantMatmulReduceSum", products::summed_over_batch),
    op("WeightQuantBatchMatmulV2", products::with_integer_weights).with_codes(),
    op("QuantMax", floats::scaled_with_peak).keeps(&["x"]),
    op("AntiMxQuant", floats::from_microscaled).with_codes().keeps(&["x"]),
    op("DynamicMxQuant", floats::microscaled).keeps(&["x"]),
    op("DynamicMxQuantWithDualAxis", floats::microscaled_twice).keeps(&["x"]),
];

/// The integer types, those of 4 and 2 bits among them.
pub(crate) const WHOLE: TypeSet = TypeSet::INTEGERS.union(TypeSet::CODED_INTEGERS);

/// `x` in that type, rounded to the nearest if it is an integer type.
pub(crate) fn converted(cx: &mut Lowering, x: ValueId, data_type: DataType) -> Result<ValueId> {
    let is_whole = !cx.data_type(x).is_float();
    let rounded = if is_whole || data_type.is_float() { x } else { cx.map(Round, [x])? };
    cx.cast(rounded, data_type)
}

/// `x * scale`, twice over in `sqrt_mode`.
fn scaled(cx: &mut Lowering, x: ValueId, scale: ValueId) -> Result<ValueId> {
    let once = cx.mul(x, scale)?;
    if cx.optional_attr("sqrt_mode")?.unwrap_or(false) { cx.mul(once, scale) } else { Ok(once) }
}

fn integers_as_floats(cx: &mut Lowering) -> Result<ValueId> {
    let x = cx.input("x")?;
    cx.require_type(x, WHOLE, "x")?;
    cx.cast(x, Float32)
}

/// An input of one value, or of one for each position on an axis of `x`, in the type of `x`.
pub(crate) fn spread(
    cx: &mut Lowering,
    values: ValueId,
    port: &str,
    x: ValueId,
    axis: usize,
) -> Result<ValueId> {
    let values = cx.cast(values, cx.data_type(x))?;
    let count = cx.count(values)?;
    // An expert's rows come and go, and asking whether there is just one would compile variants.
    let is_whole_axis = cx.dim(x, axis).is_ok_and(|length| length == count);
    match if is_whole_axis { Ok(false) } else { cx.is_equal(count, 1) } {
        Ok(true) => cx.reshape(values, &[]),
        Ok(false) => cx.per_channel(values, port, x, axis),
        // Without a run it may be either, and both broadcast along the axis.
        Err(_) => {
            let values = cx.along(values, axis, cx.rank(x)?)?;
            cx.no_wider_than(values, &cx.shape(x)?)
        }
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

/// Applies each operation in turn, with the input of that name on the right if it is given. An
/// input has one value, or one for each position on `axis`.
pub(crate) fn adjusted(
    cx: &mut Lowering,
    x: ValueId,
    axis: usize,
    steps: &[(Scalar, &str)],
) -> Result<ValueId> {
    steps.iter().try_fold(x, |x, &(step, port)| {
        let Some(mut values) = cx.optional_input(port)? else { return Ok(x) };
        if step != Add {
            values = unpacked_scales(cx, values, port)?;
        }
        let values = spread(cx, values, port, x, axis)?;
        cx.map(step, [x, values])
    })
}

/// `y` rounded as `round_mode` says.
fn rounded(cx: &mut Lowering, y: ValueId, data_type: DataType) -> Result<Outputs> {
    use Scalar::{Ceil, Floor, Trunc};
    let modes = [("Round", Round), ("Floor", Floor), ("Ceil", Ceil), ("Trunc", Trunc)];
    let y = cx.map(cx.choice("round_mode", &modes)?, [y])?;
    Ok(cx.cast(y, data_type)?.into())
}

fn ascend_quant(cx: &mut Lowering) -> Result<Outputs> {
    let (data_type, x) = (cx.type_attr("dst_type", WHOLE)?, cx.input("x")?);
    let x = cx.wide_float(x, "x")?;
    let scale = cx.scalar_like(cx.attr("scale")?, x)?;
    let y = scaled(cx, x, scale)?;
    let y = cx.map_with(Add, y, cx.attr("offset")?)?;
    rounded(cx, y, data_type)
}

fn ascend_quant_v2(cx: &mut Lowering) -> Result<Outputs> {
    let (data_type, x) = (cx.type_attr("dst_type", WHOLE)?, cx.ranked_input("x", 1..)?);
    let (x, axis) = (cx.wide_float(x, "x")?, arguments::axis(cx, "axis", cx.rank(x)?)?);
    let scale = scales(cx, "scale", x, axis)?;
    let y = scaled(cx, x, scale)?;
    let y = adjusted(cx, y, axis, &[(Add, "offset")])?;
    rounded(cx, y, data_type)
}

fn ascend_anti_quant_v2(cx: &mut Lowering) -> Result<Outputs> {
    let data_type = cx.type_attr("dst_type", TypeSet::FLOATS)?;
    let (given, x) = (cx.ranked_input("x", 1..)?, integers_as_floats(cx)?);
    let last = cx.rank(given)? - 1;
    let (x, scale) = (adjusted(cx, x, last, &[(Add, "offset")])?, scales(cx, "scale", x, last)?);
    let y = scaled(cx, x, scale)?;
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

/// TensorFlow's three ways to spread an integer type over a range of floats.
#[derive(Clone, Copy)]
enum RangeMode {
    MinCombined,
    /// As above, with the range moved so that it holds zero exactly.
    MinFirst,
    Scaled,
}

fn dequantize(cx: &mut Lowering) -> Result<Outputs> {
    use RangeMode::{MinCombined, MinFirst, Scaled};
    cx.output_types(&[Float32]);
    let modes = [("MIN_COMBINED", MinCombined), ("MIN_FIRST", MinFirst), ("SCALED", Scaled)];
    let (mode, given, x) = (cx.choice("mode", &modes)?, cx.input("x")?, integers_as_floats(cx)?);
    let (least, most) = cx.data_type(given).integer_range().unwrap_or_default();
    let (least, most) = (least as f64, most as f64);
    let [low, high] = ["min_range", "max_range"].map(|port| {
        let bound = arguments::one_value(cx, port)?;
        cx.cast(bound, Float32)
    });
    let y = cx.compute([x, low?, high?], |[x, low, high]| {
        let step = (high - low) / (most - least);
        match mode {
            MinCombined => (x - least) * step + low,
            MinFirst => {
                // Ties go away from zero.
                let whole = (low / step + 0.5 * (low / step).sign()).trunc();
                (x - least) * step + (whole * step).replaced_if(low.equals(high), low)
            }
            Scaled if least == 0.0 => x * (high / most),
            Scaled => x * (high / most).max(low / least),
        }
    })?;
    Ok(y.into())
}
