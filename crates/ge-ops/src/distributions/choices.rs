//! Draws among a finite number of things.

use ge_ir::DataType::{Bool, Float64, Int32, Int64};
use ge_ir::{Code, Diagnostic, Tensor, TypeSet};
use ge_prim::{Dim, Lowering, Outputs, Result, Scalar, Span, Type, fail};

use crate::arguments::{self, require_not_negative, typed_input};
use crate::checks::Checks;
use crate::idioms::Idioms;
use crate::procedure::{Procedures, room_for, try_collect};
use crate::random::draws::Draws;
use crate::random::{class_shares, classes_at};

/// `layout` is how PyTorch would store the result, and has no bearing on it.
pub(crate) fn permutation(
    cx: &mut Lowering,
    draws: fn(&mut Lowering) -> Result<Draws>,
) -> Result<Outputs> {
    let data_type = cx.type_attr("dtype", TypeSet::NUMBERS)?;
    let n = arguments::size(cx, "n")?;
    require_not_negative(cx, "`n`", &n)?;
    let greatest = match data_type.integer_range() {
        Some((_, greatest)) => greatest.min(1 << 53) as i64,
        None => 1 << mantissa_digits(data_type),
    };
    if !cx.is_at_most(&n, greatest + 1).unwrap_or(true) {
        let n = cx.show(&n);
        return fail(
            Code::BadValue,
            format!("{data_type} cannot hold all the numbers below `n`, {n}"),
        );
    }
    let order = draws(cx)?.permutation(cx, &n)?;
    Ok(cx.cast(order, data_type)?.into())
}

fn mantissa_digits(float: ge_ir::DataType) -> u32 {
    match float {
        ge_ir::DataType::BFloat16 => ge_ir::bf16::MANTISSA_DIGITS,
        ge_ir::DataType::Float16 => ge_ir::f16::MANTISSA_DIGITS,
        ge_ir::DataType::Float32 => f32::MANTISSA_DIGITS,
        _ => f64::MANTISSA_DIGITS,
    }
}

pub(super) fn onnx_multinomial(cx: &mut Lowering) -> Result<Outputs> {
    // These are ONNX's numbers for the types.
    let data_type = if cx.supported_int("dtype", 6..=7)? == 6 { Int32 } else { Int64 };
    cx.output_types(&[data_type]);
    let (shares, samples) = (class_shares(cx, "x")?, cx.attr::<usize>("sample_size")?);
    let (shape, seed) = ([cx.dim(shares, 0)?, samples.into()], cx.attr::<f64>("seed")?.to_bits());
    let fractions =
        Draws::series(cx, Some(seed).filter(|&bits| bits != 0)).uniform(cx, &shape, Float64)?;
    let y = classes_at(cx, shares, fractions)?;
    Ok(cx.cast(y, data_type)?.into())
}

pub(super) fn choice_with_mask(cx: &mut Lowering) -> Result<Outputs> {
    cx.output_types(&[Int32, Bool]);
    let (x, count) = (cx.ranked_input("x", 1..)?, cx.attr::<usize>("count")?);
    cx.require_type(x, TypeSet::BOOL, "x")?;
    let coordinates = cx.non_zero(x)?;
    let available = cx.dim(coordinates, 0)?;
    let count = if count == 0 { available.clone() } else { count.into() };
    let (order, taken) =
        (Draws::seeded(cx)?.permutation(cx, &available)?, cx.min(&available, &count));
    let picks = cx.slice(order, 0, Span::new(0, &taken))?;
    let (y, missing) = (cx.gather(coordinates, picks, 0, false)?, &count - &taken);
    let y = cx.pad_end(y, 0, missing)?;
    let (rows, taken) = (cx.iota(count)?, cx.index_scalar(taken)?);
    Ok([cx.cast(y, Int32)?, cx.map(Scalar::Lt, [rows, taken])?].into())
}

pub(super) fn alias_setup(cx: &mut Lowering) -> Result<Outputs> {
    let probs = cx.ranked_input("probs", 1..=1)?;
    cx.output_types(&[Int64, cx.data_type(probs)]);
    let (wide, shape) = (cx.cast(probs, Float64)?, cx.shape(probs)?);
    let results = [Int64, Float64].map(|data_type| Type::new(data_type, &shape[..]).into());
    let table =
        cx.procedure(&[wide], results.into(), |operands| alias_table(&operands[0].words()))?;
    Ok([table[0], cx.cast(table[1], cx.data_type(probs))?].into())
}

/// By Vose's method: each class that is short of an equal share is topped up from one that has more.
fn alias_table(weights: &[f64]) -> ge_ir::Result<Vec<Tensor>> {
    let (total, count) = (weights.iter().sum::<f64>(), weights.len());
    if !(total > 0.0 && total.is_finite()) || weights.iter().any(|&weight| weight < 0.0) {
        let message = format!("`probs` needs no negative entry, and a positive sum: got {total:?}");
        return Err(Diagnostic::new(Code::BadValue, message));
    }
    let mut shares = try_collect(weights.iter().map(|weight| weight / total * count as f64))?;
    let mut aliases = try_collect((0..count).map(|class| class as i64))?;
    let (mut short, mut ample) = (room_for(&[count])?, room_for(&[count])?);
    (0..count)
        .for_each(|class| if shares[class] < 1.0 { &mut short } else { &mut ample }.push(class));
    while let (Some(&taker), Some(&giver)) = (short.last(), ample.last()) {
        short.pop();
        aliases[taker] = giver as i64;
        shares[giver] -= 1.0 - shares[taker];
        if shares[giver] < 1.0 {
            short.extend(ample.pop());
        }
    }
    short.into_iter().chain(ample).for_each(|class| shares[class] = 1.0);
    Ok(vec![Tensor::vector(aliases), Tensor::vector(shares)])
}

pub(super) fn alias_draw(cx: &mut Lowering) -> Result<Outputs> {
    let (shares, aliases) =
        (cx.ranked_input("q", 1..=1)?, typed_input(cx, "j", TypeSet::INTEGERS)?);
    let (classes, samples) = (cx.dim(shares, 0)?, Dim::from(cx.attr::<usize>("num_samples")?));
    cx.require_at_least(&classes, 1, "`q` needs a class to draw")?;
    cx.require_lengths(aliases, std::slice::from_ref(&classes), "j")?;
    let [place, coin] = Draws::seeded(cx)?.uniform_pair(cx, &[samples], Float64)?;
    let length = cx.size_scalar(&classes, Float64)?;
    let place = cx.mul(place, length)?;
    let (own, aliases) = (cx.cast(place, Int64)?, cx.positions(aliases, classes, false)?);
    let (share, alias) = (cx.gather(shares, own, 0, false)?, cx.gather(aliases, own, 0, false)?);
    let share = cx.cast(share, Float64)?;
    let is_own = cx.map(Scalar::Lt, [coin, share])?;
    Ok(cx.select(is_own, own, alias)?.into())
}
