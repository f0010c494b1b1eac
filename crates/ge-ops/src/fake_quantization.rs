//! Floats rounded as a quantisation would round them, for training a model that is to be quantised.

use ge_ir::{Code, DataType};
use ge_prim::term::Formulas;
use ge_prim::{Lowering, Outputs, Result, ValueId, fail};

use crate::arguments::{axis, one_value};
use crate::checks::Checks;
use crate::unary::in_floats;
use crate::{Table, op};

pub(crate) const OPERATORS: Table = &[
    op("FakeQuantWithMinMaxArgs", |cx| in_floats(cx, "x", within_attributes)).elementwise(),
    op("FakeQuantWithMinMaxVars", |cx| in_floats(cx, "x", within_inputs)).keeps(&["x"]),
    op("FakeQuantWithMinMaxVarsPerChannel", |cx| in_floats(cx, "x", within_channels)).keeps(&["x"]),
    op("FakeQuantAffineCachemask", affine_with_mask).keeps(&["x", "mask"]),
];

/// The nearest of the evenly spaced levels in a range, which is first moved so that 0 is one of them.
fn nearest_level(cx: &mut Lowering, x: ValueId, [min, max]: [ValueId; 2]) -> Result<ValueId> {
    let first = f64::from(cx.attr::<bool>("narrow_range")?);
    let last = f64::from((1u32 << cx.int_within("num_bits", 2..=16)?) - 1);
    let operands = [x, cx.float_like(min, "min", x)?, cx.float_like(max, "max", x)?];
    cx.compute(operands, |[x, min, max]| {
        let is_unset = min.equals(0.0) & max.equals(0.0);
        let width = (max - min).replaced_if(is_unset, 1.0);
        let step = width / (last - first);
        let zero = ((first - min / step).clamp(first, last) + 0.5).floor();
        let levels = (x * ((last - first) / width) + 0.5).floor().clamp(first - zero, last - zero);
        levels * step.replaced_if(is_unset, 0.0)
    })
}

fn within_attributes(cx: &mut Lowering, x: ValueId) -> Result<ValueId> {
    let (min, max) = (cx.attr::<f64>("min")?, cx.attr::<f64>("max")?);
    if min >= max {
        return fail(Code::BadAttribute, format!("`min` must be below `max`: got {min} and {max}"));
    }
    let range = [cx.scalar_like(min, x)?, cx.scalar_like(max, x)?];
    nearest_level(cx, x, range)
}

fn within_inputs(cx: &mut Lowering, x: ValueId) -> Result<ValueId> {
    let range = [one_value(cx, "min")?, one_value(cx, "max")?];
    nearest_level(cx, x, range)
}

fn within_channels(cx: &mut Lowering, x: ValueId) -> Result<ValueId> {
    cx.ranked_input("x", 1..)?;
    let ([min, max], last) = (cx.inputs(["min", "max"])?, cx.rank(x)? - 1);
    let range = [cx.per_channel(min, "min", x, last)?, cx.per_channel(max, "max", x, last)?];
    nearest_level(cx, x, range)
}

/// An input in the type of `x`: one value, one for each position on `axis`, or what broadcasts.
fn coefficients(cx: &mut Lowering, port: &str, x: ValueId) -> Result<ValueId> {
    let given = cx.input(port)?;
    let (given, shape) = (cx.cast(given, cx.data_type(x))?, cx.shape(x)?);
    let shaped = match cx.rank(given)? {
        1 if shape.is_empty() => cx.reshape(given, &[])?,
        1 => {
            let axis = axis(cx, "axis", shape.len())?;
            cx.along(given, axis, shape.len())?
        }
        _ => given,
    };
    cx.require_broadcast(shaped, &shape, port)?;
    cx.broadcast(shaped, &shape)
}

fn affine_with_mask(cx: &mut Lowering) -> Result<Outputs> {
    let x = cx.input("x")?;
    cx.output_types(&[cx.data_type(x), DataType::Bool]);
    let (least, most) = (cx.attr::<f64>("quant_min")?, cx.attr::<f64>("quant_max")?);
    if least > most {
        let message = format!("`quant_min` cannot be above `quant_max`: got {least} and {most}");
        return fail(Code::BadAttribute, message);
    }
    let wide = cx.wide_float(x, "x")?;
    let operands = [wide, coefficients(cx, "scale", wide)?, coefficients(cx, "zero_point", wide)?];
    let [y, mask] = cx.compute_all(operands, |[x, scale, zero]| {
        let level = (x * (1.0 / scale)).round_ties_even() + zero;
        let clamped = level.clamp(least, most);
        [(clamped - zero) * scale, clamped.equals(level)]
    })?;
    Ok([cx.cast(y, cx.data_type(x))?, mask].into())
}
