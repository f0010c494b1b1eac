//! Random numbers, all made from uniform ones.

use std::f64::consts::{FRAC_2_SQRT_PI, SQRT_2, TAU};

use ge_ir::DataType::{self, Float32, Float64, UInt8, UInt64};
use ge_ir::{Code, TypeSet};
use ge_prim::Scalar::{self, Add, Mul, Shl, Shr, Sub};
use ge_prim::{Dim, Lowering, Outputs, Prim, Reduction, Result, Span, ValueId};

use crate::arguments::{self, one_value};
use crate::checks::Checks;
use crate::idioms::Idioms;
use crate::{Table, op};

pub(crate) const OPERATORS: Table = &[
    op("RandomUniform", random_uniform),
    op("RandomUniformInt", random_uniform_int),
    op("RandomStandardNormal", standard_normal),
    op("TruncatedNormal", truncated_normal),
    op("RandomShuffle", shuffle).keeps(&["x"]),
    op("Multinomial", multinomial),
    op("DropOutGenMask", drop_out_gen_mask),
    op("DropOutDoMask", drop_out_do_mask).keeps(&["x"]),
    op("OnnxDropout", dropout).keeps(&["x", "mask"]),
];

/// What the attributes `seed` and `seed2` amount to.
pub(crate) fn seed(cx: &Lowering) -> Result<Option<u64>> {
    const ODD_MIXER: u64 = 0x9e37_79b9_7f4a_7c15;
    Ok(match [cx.attr::<i64>("seed")? as u64, cx.attr::<i64>("seed2")? as u64] {
        [0, 0] => None,
        [first, second] => Some(first.wrapping_add(second.wrapping_mul(ODD_MIXER))),
    })
}

fn uniform(cx: &mut Lowering, shape: &[Dim], data_type: DataType) -> Result<ValueId> {
    cx.uniform(shape, data_type, seed(cx)?)
}

/// Two independent tensors, from one draw so that a seed does not make them equal.
fn uniform_pair(cx: &mut Lowering, shape: &[Dim], data_type: DataType) -> Result<[ValueId; 2]> {
    let both = uniform(cx, &[&[2.into()], shape].concat(), data_type)?;
    Ok([cx.pick(both, 0, 0)?, cx.pick(both, 0, 1)?])
}

/// The shape, the type of the result, and a type of at least float32 to compute it in.
fn request(cx: &mut Lowering) -> Result<(Vec<Dim>, DataType, DataType)> {
    let data_type = cx.type_attr("dtype", TypeSet::FLOATS)?;
    Ok((
        arguments::lengths(cx, "shape")?,
        data_type,
        if data_type == Float64 { Float64 } else { Float32 },
    ))
}

fn random_uniform(cx: &mut Lowering) -> Result<Outputs> {
    let (shape, data_type, _) = request(cx)?;
    Ok(uniform(cx, &shape, data_type)?.into())
}

fn random_uniform_int(cx: &mut Lowering) -> Result<Outputs> {
    let bounds = [one_value(cx, "min")?, one_value(cx, "max")?];
    let [least, limit] = cx.promote(bounds)?;
    let data_type = cx.require_type(least, TypeSet::INTEGERS, "min")?;
    cx.output_types(&[data_type]);
    let is_ordered = cx.map(Scalar::Lt, [least, limit])?;
    cx.assert(is_ordered, Code::BadValue, "`min` must be less than `max`")?;
    let shape = arguments::lengths(cx, "shape")?;
    let [high, low] = uniform_pair(cx, &shape, Float64)?.map(|fraction| {
        let scaled = cx.map_with(Mul, fraction, 2f64.powi(32))?;
        cx.cast(scaled, UInt64)
    });
    let high = cx.map_with(Shl, high?, 32.0)?;
    let (bits, start, end) =
        (cx.add(high, low?)?, cx.cast(least, UInt64)?, cx.cast(limit, UInt64)?);
    let range = cx.sub(end, start)?;
    let offset = cx.map(Scalar::Rem, [bits, range])?;
    let y = cx.add(start, offset)?;
    cx.cast_all([y], least)
}

/// By the transform of Box and Muller.
fn standard_normal(cx: &mut Lowering) -> Result<Outputs> {
    let (shape, data_type, wide) = request(cx)?;
    let [tail, turn] = uniform_pair(cx, &shape, wide)?;
    let log =
        [Scalar::Neg, Scalar::Log1p].into_iter().try_fold(tail, |x, step| cx.map(step, [x]))?;
    let (square, angle) = (cx.map_with(Mul, log, -2.0)?, cx.map_with(Mul, turn, TAU)?);
    let (radius, cosine) = (cx.map(Scalar::Sqrt, [square])?, cx.map(Scalar::Cos, [angle])?);
    let y = cx.mul(radius, cosine)?;
    Ok(cx.cast(y, data_type)?.into())
}

/// Solves `erf(z) = u` by Newton's method, which climbs to the root from 0 without passing it.
fn truncated_normal(cx: &mut Lowering) -> Result<Outputs> {
    const WITHIN_TWO_DEVIATIONS: f64 = 0.954_499_736_103_641_6;
    const ITERATIONS: usize = 8;
    let (shape, data_type, wide) = request(cx)?;
    let fraction = uniform(cx, &shape, wide)?;
    let target = cx.steps(fraction, [(Sub, 0.5), (Mul, 2.0 * WITHIN_TWO_DEVIATIONS)])?;
    let mut z = cx.scalar(0.0, wide)?;
    for _ in 0..ITERATIONS {
        let (reached, square) = (cx.map(Scalar::Erf, [z])?, cx.mul(z, z)?);
        let (short, flatness) = (cx.sub(target, reached)?, cx.map(Scalar::Exp, [square])?);
        let step = cx.mul(short, flatness)?;
        let step = cx.map_with(Scalar::Div, step, FRAC_2_SQRT_PI)?;
        z = cx.add(z, step)?;
    }
    let y = cx.steps(z, [(Mul, SQRT_2), (Scalar::Max, -2.0), (Scalar::Min, 2.0)])?;
    Ok(cx.cast(y, data_type)?.into())
}

fn shuffle(cx: &mut Lowering) -> Result<Outputs> {
    let x = cx.input("x")?;
    let Some(rows) = cx.shape(x)?.into_iter().next() else { return Ok(x.into()) };
    let keys = uniform(cx, &[rows], Float64)?;
    let order = cx.emit(Prim::ArgSort { axis: 0, descending: false }, &[keys])?;
    Ok(cx.emit(Prim::Gather(0), &[x, order])?.into())
}

/// Finds each draw among the running totals of the weights, by bisection.
fn multinomial(cx: &mut Lowering) -> Result<Outputs> {
    let data_type = arguments::index_type(cx)?;
    let (logits, samples) = (cx.ranked_input("logits", 2..=2)?, one_value(cx, "num_samples")?);
    let (rows, classes) = (cx.dim(logits, 0)?, cx.dim(logits, 1)?);
    cx.require_type(logits, TypeSet::FLOATS, "logits")?;
    cx.require_at_least(&classes, 1, "`logits` needs a class to draw")?;
    let (logits, shape) = (cx.cast(logits, Float64)?, [rows, cx.int(samples)?]);
    let shares = cx.softmax(logits, &[1])?;
    let totals = cx.emit(Prim::Scan(Reduction::Sum, 1), &[shares])?;
    let (whole, draws) =
        (cx.slice(totals, 1, Span::new(&classes - 1, 1))?, uniform(cx, &shape, Float64)?);
    let is_usable = cx.map(Scalar::Eq, [whole; 2])?;
    cx.assert(is_usable, Code::BadValue, "each row of `logits` needs a finite maximum")?;
    let draws = cx.mul(draws, whole)?;

    let most = cx.bounds(&classes).1.clamp(1, 1 << 40);
    let mut passed = cx.full(0.0, DataType::Int64, &shape)?;
    for bit in (0..=most.ilog2()).rev() {
        let further = cx.map_with(Add, passed, 2f64.powi(bit as i32))?;
        let probe = cx.map_with(Sub, further, 1.0)?;
        let probe = cx.clamp_to_axis(probe, &classes)?;
        let total = cx.emit(Prim::GatherElements(1), &[totals, probe])?;
        let is_passed = cx.map(Scalar::Le, [total, draws])?;
        passed = cx.select(is_passed, further, passed)?;
    }
    let y = cx.clamp_to_axis(passed, &classes)?;
    Ok(cx.cast(y, data_type)?.into())
}

fn bit_numbers(cx: &mut Lowering) -> Result<ValueId> {
    let numbers = cx.iota(8)?;
    cx.cast(numbers, UInt8)
}

fn drop_out_gen_mask(cx: &mut Lowering) -> Result<Outputs> {
    let lengths = arguments::lengths(cx, "shape")?;
    let bytes = cx.ceil_div(lengths.iter().product::<Dim>(), 128) * 16;
    let (draws, prob) = (uniform(cx, &[bytes, 8.into()], Float32)?, one_value(cx, "prob")?);
    let prob = cx.float_like(prob, "prob", draws)?;
    let is_kept = cx.map(Scalar::Lt, [draws, prob])?;
    let (bits, numbers) = (cx.cast(is_kept, UInt8)?, bit_numbers(cx)?);
    let placed = cx.map(Shl, [bits, numbers])?;
    let mask = cx.reduce(Reduction::Sum, placed, &[1])?;
    Ok(cx.flatten(mask)?.into())
}

fn drop_out_do_mask(cx: &mut Lowering) -> Result<Outputs> {
    let (x, mask, keep_prob) = (cx.input("x")?, cx.input("mask")?, one_value(cx, "keep_prob")?);
    cx.require_type(mask, TypeSet::of(&[UInt8]), "mask")?;
    let (count, bytes) = (cx.count(x)?, cx.count(mask)?);
    cx.require_at_least(&bytes * 8, &count, "`mask` needs a bit for each element of `x`")?;
    let (column, numbers) = (cx.reshape(mask, &[bytes, Dim::ONE])?, bit_numbers(cx)?);
    let shifted = cx.map(Shr, [column, numbers])?;
    let bits = cx.steps(shifted, [(Scalar::And, 1.0), (Scalar::Ne, 0.0)])?;
    let bits = cx.flatten(bits)?;
    let bits = cx.slice(bits, 0, Span::new(0, count))?;
    let (is_kept, wide) = (cx.reshape(bits, &cx.shape(x)?)?, cx.wide_float(x, "x")?);
    let keep_prob = cx.float_like(keep_prob, "keep_prob", wide)?;
    let scaled = cx.div(wide, keep_prob)?;
    let y = cx.select_or(is_kept, scaled, 0.0)?;
    cx.cast_all([y], x)
}

fn dropout(cx: &mut Lowering) -> Result<Outputs> {
    let (x, is_training) = (cx.input("x")?, one_value(cx, "training_mode")?);
    cx.output_types(&[cx.data_type(x), DataType::Bool]);
    cx.require_type(is_training, TypeSet::BOOL, "training_mode")?;
    let wide = cx.wide_float(x, "x")?;
    let ratio =
        if cx.has_input("ratio") { one_value(cx, "ratio")? } else { cx.scalar(0.5, Float32)? };
    let ratio = cx.cast(ratio, cx.data_type(wide))?;
    let (ratio, one) = (cx.select_or(is_training, ratio, 0.0)?, cx.scalar_like(1.0, wide)?);
    let draws = uniform(cx, &cx.shape(x)?, cx.data_type(wide))?;
    let (is_kept, share) = (cx.map(Scalar::Le, [ratio, draws])?, cx.sub(one, ratio)?);
    let scaled = cx.div(wide, share)?;
    let y = cx.select_or(is_kept, scaled, 0.0)?;
    Ok([cx.cast(y, cx.data_type(x))?, is_kept].into())
}
