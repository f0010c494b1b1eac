//! Dropout's masks, of a bit, a byte or a bool for each element.

use ge_ir::DataType::{Bool, Float32, UInt8};
use ge_ir::TypeSet;
use ge_prim::Scalar::{self, Shl, Shr};
use ge_prim::{Dim, Lowering, Outputs, Reduction, Result, Span, ValueId};

use super::draws::Draws;
use crate::arguments::{self, one_value, typed_input};
use crate::checks::Checks;
use crate::idioms::Idioms;

/// A flat mask covers a multiple of this many elements.
const PADDING: i64 = 128;

fn padded_blocks(cx: &mut Lowering) -> Result<Dim> {
    let lengths = arguments::lengths(cx, "shape")?;
    Ok(cx.ceil_div(lengths.iter().product::<Dim>(), PADDING))
}

fn kept(cx: &mut Lowering, draws: Draws, shape: &[Dim]) -> Result<ValueId> {
    let prob = one_value(cx, "prob")?;
    cx.require_type(prob, TypeSet::FLOATS, "prob")?;
    let prob = cx.cast(prob, Float32)?;
    draws.bernoulli(cx, shape, prob)
}

fn bit_numbers(cx: &mut Lowering) -> Result<ValueId> {
    let numbers = cx.iota(8)?;
    cx.cast(numbers, UInt8)
}

pub(crate) fn bit_mask(
    cx: &mut Lowering,
    draws: fn(&mut Lowering) -> Result<Draws>,
) -> Result<Outputs> {
    let (bytes, draws) = (padded_blocks(cx)? * (PADDING / 8), draws(cx)?);
    let is_kept = kept(cx, draws, &[bytes, 8.into()])?;
    let (bits, numbers) = (cx.cast(is_kept, UInt8)?, bit_numbers(cx)?);
    let placed = cx.map(Shl, [bits, numbers])?;
    let mask = cx.reduce(Reduction::Sum, placed, &[1])?;
    Ok(cx.flatten(mask)?.into())
}

pub(super) fn byte_mask(cx: &mut Lowering) -> Result<Outputs> {
    let (bytes, draws) = (padded_blocks(cx)? * PADDING, Draws::seeded(cx)?);
    let is_kept = kept(cx, draws, &[bytes])?;
    Ok(cx.cast(is_kept, UInt8)?.into())
}

pub(super) fn bool_mask(cx: &mut Lowering) -> Result<Outputs> {
    cx.type_attr("dtype", TypeSet::BOOL)?;
    let (shape, draws) = (arguments::lengths(cx, "shape")?, Draws::seeded(cx)?);
    Ok(kept(cx, draws, &shape)?.into())
}

pub(super) fn apply_bits(cx: &mut Lowering) -> Result<Outputs> {
    let mask = typed_input(cx, "mask", TypeSet::of(&[UInt8]))?;
    let (column, numbers) = (cx.reshape(mask, &[cx.count(mask)?, Dim::ONE])?, bit_numbers(cx)?);
    let shifted = cx.map(Shr, [column, numbers])?;
    let bits = cx.steps(shifted, [(Scalar::And, 1.0), (Scalar::Ne, 0.0)])?;
    apply(cx, bits, "`mask` needs a bit for each element of `x`")
}

pub(super) fn apply_bytes(cx: &mut Lowering) -> Result<Outputs> {
    let mask = typed_input(cx, "mask", TypeSet::of(&[UInt8, Bool]))?;
    let flags = cx.cast(mask, Bool)?;
    apply(cx, flags, "`mask` needs a byte for each element of `x`")
}

/// Keeps the elements of `x` that the first of `flags` pick.
fn apply(cx: &mut Lowering, flags: ValueId, rule: &str) -> Result<Outputs> {
    let (x, flags) = (cx.input("x")?, cx.flatten(flags)?);
    let (count, available) = (cx.count(x)?, cx.count(flags)?);
    cx.require_at_least(available, &count, rule)?;
    let flags = cx.slice(flags, 0, Span::new(0, count))?;
    let (is_kept, wide) = (cx.reshape(flags, &cx.shape(x)?)?, cx.wide_float(x, "x")?);
    let keep_prob = match cx.prototype().attr("keep_prob") {
        Some(_) => cx.scalar_like(cx.attr("keep_prob")?, wide)?,
        None => one_value(cx, "keep_prob")?,
    };
    let keep_prob = cx.float_like(keep_prob, "keep_prob", wide)?;
    let scaled = cx.div(wide, keep_prob)?;
    let y = cx.select_or(is_kept, scaled, 0.0)?;
    cx.cast_all([y], x)
}

pub(super) fn onnx(cx: &mut Lowering) -> Result<Outputs> {
    let (x, is_training) = (cx.input("x")?, one_value(cx, "training_mode")?);
    cx.output_types(&[cx.data_type(x), Bool]);
    cx.require_type(is_training, TypeSet::BOOL, "training_mode")?;
    let wide = cx.wide_float(x, "x")?;
    let ratio =
        if cx.has_input("ratio") { one_value(cx, "ratio")? } else { cx.scalar(0.5, Float32)? };
    let ratio = cx.cast(ratio, cx.data_type(wide))?;
    let (ratio, one) = (cx.select_or(is_training, ratio, 0.0)?, cx.scalar_like(1.0, wide)?);
    let (shape, data_type) = (cx.shape(x)?, cx.data_type(wide));
    let draws = Draws::seeded(cx)?.uniform(cx, &shape, data_type)?;
    let (is_kept, share) = (cx.map(Scalar::Le, [ratio, draws])?, cx.sub(one, ratio)?);
    let scaled = cx.div(wide, share)?;
    let y = cx.select_or(is_kept, scaled, 0.0)?;
    Ok([cx.cast(y, cx.data_type(x))?, is_kept].into())
}
