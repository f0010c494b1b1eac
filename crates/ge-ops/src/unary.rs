//! Conversions, and functions of each element of one tensor.

use ge_ir::{Code, DataType, Tensor, TypeSet};
use ge_prim::{Lowering, Outputs, Prim, Result, Scalar, ValueId, fail};

use crate::arguments::typed_input;
use crate::checks::Checks;
use crate::idioms::Idioms;
use crate::{Table, op};

pub(crate) const OPERATORS: Table = &[
    op("Cast", cast).with_codes().elementwise(),
    op("CastLike", cast_like).with_codes().keeps(&["x"]),
    op("Bitcast", bitcast).with_codes(),
    op("ZerosLike", |cx| filled_like(cx, 0.0)).elementwise(),
    op("OnesLike", |cx| filled_like(cx, 1.0)).elementwise(),
    op("Fills", |cx| filled_like(cx, cx.attr("value")?)).elementwise(),
    op("TensorRedirect", |cx| Ok(cx.input("x")?.into())).elementwise(),
    op("AdaCast", ada_cast).elementwise(),
    op("Neg", |cx| unary(cx, Scalar::Neg)).elementwise(),
    op("Abs", |cx| unary(cx, Scalar::Abs)).elementwise(),
    op("Sign", |cx| unary(cx, Scalar::Sign)).elementwise(),
    op("Square", square).elementwise(),
    op("Reciprocal", |cx| in_floats(cx, "x", reciprocal)).elementwise(),
    op("Inv", inv).elementwise(),
    op("Sqrt", |cx| unary(cx, Scalar::Sqrt)).elementwise(),
    op("Rsqrt", |cx| in_floats(cx, "x", rsqrt)).elementwise(),
    op("Power", |cx| in_floats(cx, "x", power)).elementwise(),
    op("Exp", |cx| in_floats(cx, "x", exp)).elementwise(),
    op("Expm1", |cx| unary(cx, Scalar::Expm1)).elementwise(),
    op("Log", |cx| in_floats(cx, "x", log)).elementwise(),
    op("Log1p", |cx| unary(cx, Scalar::Log1p)).elementwise(),
    op("Erf", |cx| unary(cx, Scalar::Erf)).elementwise(),
    op("Floor", |cx| unary(cx, Scalar::Floor)).elementwise(),
    op("Ceil", |cx| unary(cx, Scalar::Ceil)).elementwise(),
    op("Trunc", trunc).elementwise(),
    op("Round", round).elementwise(),
    op("Rint", |cx| unary(cx, Scalar::Round)).elementwise(),
    op("NanToNum", nan_to_num).elementwise(),
    op("Sin", |cx| unary(cx, Scalar::Sin)).elementwise(),
    op("Cos", |cx| unary(cx, Scalar::Cos)).elementwise(),
    op("Tan", |cx| in_floats(cx, "x", |cx, x| cx.map(Scalar::Tan, [x]))).elementwise(),
    op("Asin", |cx| in_floats(cx, "x", |cx, x| cx.map(Scalar::Asin, [x]))).elementwise(),
    op("Acos", |cx| in_floats(cx, "x", |cx, x| cx.map(Scalar::Acos, [x]))).elementwise(),
    op("Atan", |cx| unary(cx, Scalar::Atan)).elementwise(),
    op("Sinh", |cx| unary(cx, Scalar::Sinh)).elementwise(),
    op("Cosh", |cx| unary(cx, Scalar::Cosh)).elementwise(),
    op("Asinh", |cx| unary(cx, Scalar::Asinh)).elementwise(),
    op("Acosh", |cx| unary(cx, Scalar::Acosh)).elementwise(),
    op("Atanh", |cx| unary(cx, Scalar::Atanh)).elementwise(),
];

pub(crate) fn unary(cx: &mut Lowering, scalar: Scalar) -> Result<Outputs> {
    let x = cx.input("x")?;
    Ok(cx.map(scalar, [x])?.into())
}

/// Applies a formula in float32 or wider. Integers, where the port takes them, give float32.
pub(crate) fn in_floats(
    cx: &mut Lowering,
    input: &str,
    formula: impl FnOnce(&mut Lowering, ValueId) -> Result<ValueId>,
) -> Result<Outputs> {
    let x = cx.input(input)?;
    let kept = Some(cx.data_type(x)).filter(|&t| TypeSet::FLOATS_OR_COMPLEX.contains(t));
    let data_type = kept.unwrap_or(DataType::Float32);
    cx.output_types(&[data_type]);
    let x = cx.cast(x, data_type)?;
    let x = cx.widen(x)?;
    let y = formula(cx, x)?;
    Ok(cx.cast(y, data_type)?.into())
}

/// `scale * x + shift`, without the steps that change nothing.
pub(crate) fn affine(cx: &mut Lowering, x: ValueId, scale: f64, shift: f64) -> Result<ValueId> {
    let x = if scale == 1.0 { x } else { cx.map_with(Scalar::Mul, x, scale)? };
    if shift == 0.0 { Ok(x) } else { cx.map_with(Scalar::Add, x, shift) }
}

fn cast(cx: &mut Lowering) -> Result<Outputs> {
    let target = cx.attr("dst_type")?;
    cx.output_types(&[target]);
    let x = cx.input("x")?;
    converted(cx, x, target)
}

fn cast_like(cx: &mut Lowering) -> Result<Outputs> {
    let (x, target) = (cx.input("x")?, cx.input("target")?);
    converted(cx, x, cx.data_type(target))
}

/// A complex number that becomes a real one loses its imaginary part.
fn converted(cx: &mut Lowering, x: ValueId, target: DataType) -> Result<Outputs> {
    let x = if TypeSet::NUMBERS.contains(target) { cx.real_part(x)? } else { x };
    Ok(cx.cast(x, target)?.into())
}

fn ada_cast(cx: &mut Lowering) -> Result<Outputs> {
    cx.output_types(&[DataType::Float16]);
    let (x, pixel) =
        (typed_input(cx, "x", TypeSet::NUMBERS)?, cx.int_within("pixel", 1..=i64::MAX)?);
    let x = cx.cast(x, DataType::Float32)?;
    let y = cx.map_with(Scalar::Mul, x, (pixel as f64).recip())?;
    Ok(cx.cast(y, DataType::Float16)?.into())
}

fn bitcast(cx: &mut Lowering) -> Result<Outputs> {
    let (mut x, target) = (cx.input("x")?, cx.attr("type")?);
    // A bool must hold 0 or 1, which arbitrary bytes do not.
    let stored = if target == DataType::Bool { DataType::UInt8 } else { target };
    let (from, to) = (cx.data_type(x).bits(), stored.bits());
    let keeps_rank = cx.attr::<bool>("keep_dim")? && from != to;
    if keeps_rank {
        cx.output_types(&[target]);
        cx.ranked_input("x", 1..)?;
    }
    if keeps_rank && from < to {
        let mut shape = cx.shape(x)?;
        let (last, rule) = (shape.len() - 1, "the last axis must hold whole elements of `type`");
        shape[last] = cx.require_multiple(&shape[last], to / from, rule)?;
        shape.push((to / from).into());
        x = cx.reshape(x, &shape)?;
    }
    let mut y = cx.emit(Prim::Bitcast(stored), &[x])?;
    if keeps_rank && from > to {
        let rank = cx.rank(y)?;
        y = cx.merge_axes(y, rank - 2..rank)?;
    }
    Ok(cx.cast(y, target)?.into())
}

fn filled_like(cx: &mut Lowering, value: f64) -> Result<Outputs> {
    let x = cx.input("x")?;
    let shape = cx.shape(x)?;
    Ok(cx.full(value, cx.data_type(x), &shape)?.into())
}

fn square(cx: &mut Lowering) -> Result<Outputs> {
    let x = cx.input("x")?;
    Ok(cx.mul(x, x)?.into())
}

fn reciprocal(cx: &mut Lowering, x: ValueId) -> Result<ValueId> {
    let one = cx.scalar_like(1.0, x)?;
    cx.div(one, x)
}

/// Unlike `Reciprocal`, it keeps an integer type.
fn inv(cx: &mut Lowering) -> Result<Outputs> {
    let x = cx.input("x")?;
    Ok(reciprocal(cx, x)?.into())
}

fn rsqrt(cx: &mut Lowering, x: ValueId) -> Result<ValueId> {
    let root = cx.map(Scalar::Sqrt, [x])?;
    reciprocal(cx, root)
}

fn scaled_and_shifted(cx: &mut Lowering, x: ValueId) -> Result<ValueId> {
    let (scale, shift) = (cx.attr::<f64>("scale")?, cx.attr::<f64>("shift")?);
    affine(cx, x, scale, shift)
}

fn power(cx: &mut Lowering, x: ValueId) -> Result<ValueId> {
    let (x, power) = (scaled_and_shifted(cx, x)?, cx.attr::<f64>("power")?);
    cx.map_with(Scalar::Pow, x, power)
}

pub(crate) fn log_of_base(cx: &mut Lowering) -> Result<f64> {
    match cx.attr::<f64>("base")? {
        -1.0 => Ok(1.0),
        base if base > 0.0 => Ok(base.ln()),
        base => {
            fail(Code::BadAttribute, format!("`base` must be positive, or -1 for e: got {base}"))
        }
    }
}

fn exp(cx: &mut Lowering, x: ValueId) -> Result<ValueId> {
    let (x, factor) = (scaled_and_shifted(cx, x)?, log_of_base(cx)?);
    let exponent = affine(cx, x, factor, 0.0)?;
    cx.map(Scalar::Exp, [exponent])
}

fn log(cx: &mut Lowering, x: ValueId) -> Result<ValueId> {
    let (x, divisor) = (scaled_and_shifted(cx, x)?, log_of_base(cx)?);
    let natural = cx.map(Scalar::Log, [x])?;
    affine(cx, natural, divisor.recip(), 0.0)
}

fn trunc(cx: &mut Lowering) -> Result<Outputs> {
    let x = cx.input("input_x")?;
    Ok(if cx.data_type(x).is_integer() { x } else { cx.map(Scalar::Trunc, [x])? }.into())
}

fn round(cx: &mut Lowering) -> Result<Outputs> {
    let (x, decimals) = (cx.input("x")?, cx.attr::<i64>("decimals")?);
    let places = decimals.unsigned_abs().min(f64::MAX_10_EXP as u64) as u32;
    let y = match (cx.data_type(x).is_integer(), decimals) {
        (true, 0..) => x,
        (true, _) => round_integers(cx, x, places)?,
        (false, 0) => cx.map(Scalar::Round, [x])?,
        (false, _) => {
            let (scale, unscale) =
                if decimals > 0 { (Scalar::Mul, Scalar::Div) } else { (Scalar::Div, Scalar::Mul) };
            let (wide, unit) = (cx.cast(x, DataType::Float64)?, 10f64.powi(places as i32));
            let scaled = cx.map_with(scale, wide, unit)?;
            let whole = cx.map(Scalar::Round, [scaled])?;
            let rounded = cx.map_with(unscale, whole, unit)?;
            // This also keeps a number whose scaling overflows.
            let unchanged = cx.map(Scalar::Eq, [scaled, whole])?;
            cx.select(unchanged, wide, rounded)?
        }
    };
    Ok(cx.cast(y, cx.data_type(x))?.into())
}

/// To the nearest multiple of `10^places`, with ties to the even one.
fn round_integers(cx: &mut Lowering, x: ValueId, places: u32) -> Result<ValueId> {
    let Some(unit) = 10i64.checked_pow(places) else { return cx.map_with(Scalar::Mul, x, 0.0) };
    let wide = if cx.data_type(x).is_unsigned() { DataType::UInt64 } else { DataType::Int64 };
    let [unit, half] = [unit, unit / 2].map(|number| cx.constant(Tensor::scalar(number)));
    let (x, unit, half) = (cx.cast(x, wide)?, cx.cast(unit, wide)?, cx.cast(half, wide)?);
    let units = cx.map(Scalar::FloorDiv, [x, unit])?;
    let rest = cx.map(Scalar::FloorMod, [x, unit])?;
    let odd = cx.map_with(Scalar::And, units, 1.0)?;
    let rest = cx.add(rest, odd)?;
    let rounds_up = cx.map(Scalar::Lt, [half, rest])?;
    let carry = cx.cast(rounds_up, wide)?;
    let units = cx.add(units, carry)?;
    cx.mul(units, unit)
}

fn nan_to_num(cx: &mut Lowering) -> Result<Outputs> {
    let x = cx.input("x")?;
    let mut y = x;
    for (name, found) in [
        ("nan", cx.map(Scalar::Ne, [x, x])?),
        ("posinf", cx.map_with(Scalar::Eq, x, f64::INFINITY)?),
        ("neginf", cx.map_with(Scalar::Eq, x, f64::NEG_INFINITY)?),
    ] {
        let replacement = cx.scalar_like(cx.attr::<f64>(name)?, x)?;
        y = cx.select(found, replacement, y)?;
    }
    Ok(y.into())
}
