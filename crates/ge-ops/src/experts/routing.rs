//! Sorts the pairs of a token and an expert by expert, and adds their results up again by token.

use std::ops::Range;

use ge_ir::DataType::{Float32, Int8, Int32, Int64};
use ge_ir::{Code, TypeSet};
use ge_prim::{Dim, Lowering, Outputs, Reduction, Result, Scalar, Span, ValueId, fail};

use crate::arguments::typed_input;
use crate::checks::Checks;
use crate::groups::{clamped_histogram, histogram, inverse, running_totals, sorting};
use crate::idioms::Idioms;
use crate::quantization::dynamic::symmetric;

const MOST_EXPERTS: i64 = i32::MAX as i64;

/// An input of `[tokens, choices]` integers as an int64 vector, and the number of choices.
fn pairs(cx: &mut Lowering, port: &str, tokens: &Dim) -> Result<(ValueId, Dim)> {
    let given = typed_input(cx, port, TypeSet::INTEGERS)?;
    let [rows, choices] = cx.dims(given, port)?;
    cx.require_equal(rows, tokens, &format!("`{port}` needs a row for each token"))?;
    let flat = cx.reshape(given, &[tokens * &choices])?;
    Ok((cx.cast(flat, Int64)?, choices))
}

pub(super) fn dispatch(cx: &mut Lowering) -> Result<Outputs> {
    let x = cx.ranked_input("x", 2..=2)?;
    cx.output_types(&[cx.data_type(x), Int32]);
    let (tokens, active) = (cx.dim(x, 0)?, cx.int_within("active_num", 0..=i64::MAX)?);
    let (experts, choices) = pairs(cx, "expert_idx", &tokens)?;
    let (rows, found) = pairs(cx, "row_idx", &tokens)?;
    cx.require_equal(found, &choices, "`row_idx` needs the shape of `expert_idx`")?;
    let order = sorting(cx, experts)?;
    let (experts, rows) = (cx.gather(experts, order, 0, false)?, cx.gather(rows, order, 0, false)?);
    let (places, modulus) = (inverse(cx, rows)?, cx.index_scalar(&tokens)?);
    let copied = Span::new(0, cx.min(tokens, active) * choices);
    let rows = cx.slice(rows, 0, copied)?;
    let sources = cx.map(Scalar::FloorMod, [rows, modulus])?;
    Ok([cx.gather(x, sources, 0, false)?, cx.cast(places, Int32)?, cx.cast(experts, Int32)?].into())
}

pub(super) fn totals(cx: &mut Lowering) -> Result<Outputs> {
    cx.output_types(&[Int32]);
    let experts = cx.ranked_input("sorted_experts", 1..=1)?;
    let count = Dim::from(cx.int_within("num_experts", 1..=MOST_EXPERTS)?);
    cx.require_type(experts, TypeSet::INTEGERS, "sorted_experts")?;
    // One more bin takes the tokens that have no expert.
    let counts = clamped_histogram(cx, experts, &count + 1)?;
    let counts = cx.slice(counts, 0, Span::new(0, count))?;
    let totals = running_totals(cx, counts)?;
    Ok(cx.cast(totals, Int32)?.into())
}

/// The experts that this rank holds, if the attributes say.
fn active_experts(cx: &Lowering) -> Result<Option<Range<i64>>> {
    let (range, all) = (cx.attr::<Vec<i64>>("active_expert_range")?, cx.attr::<i64>("expert_num")?);
    let most =
        if all > 0 { cx.int_within("expert_num", 1..=MOST_EXPERTS)? as i64 } else { MOST_EXPERTS };
    match range[..] {
        [] if all > 0 => Ok(Some(0..all)),
        [] => Ok(None),
        [start, end] if 0 <= start && start < end && end <= most => Ok(Some(start..end)),
        _ => fail(
            Code::BadAttribute,
            format!(
                "`active_expert_range` must be a start and an end within `expert_num`: got {range:?}"
            ),
        ),
    }
}

/// How many rows each active expert has, in the form that `expert_tokens_num_type` names.
/// `bins` holds each row's expert, counted from the first active one, or else their number.
fn tally(cx: &mut Lowering, bins: ValueId, active: Option<Range<i64>>) -> Result<ValueId> {
    let form = cx.supported_int("expert_tokens_num_type", 0..=2)?;
    let Some(Range { start, end }) = active else {
        if cx.attr("expert_tokens_num_flag")? {
            return fail(Code::BadAttribute, "`expert_tokens_num_flag` needs `expert_num`");
        }
        return cx.full(0.0, Int64, &[Dim::ZERO]);
    };
    let counts = histogram(cx, bins, (end - start + 1).into())?;
    let counts = cx.slice(counts, 0, Span::new(0, end - start))?;
    if form < 2 {
        return if form == 0 { running_totals(cx, counts) } else { Ok(counts) };
    }
    let idleness = cx.steps(counts, [(Scalar::Min, 1.0), (Scalar::Mul, -1.0)])?;
    let busy_first = sorting(cx, idleness)?;
    let counts = cx.gather(counts, busy_first, 0, false)?;
    let is_busy = cx.map_with(Scalar::Ne, counts, 0.0)?;
    let experts = cx.map_with(Scalar::Add, busy_first, start as f64)?;
    let experts = cx.select_or(is_busy, experts, 0.0)?;
    let columns = [cx.unsqueeze(experts, 1)?, cx.unsqueeze(counts, 1)?];
    let (rows, all) = (cx.concat(&columns, 1)?, cx.attr::<i64>("expert_num")?.max(end));
    cx.pad_end(rows, 0, (all - (end - start)).into())
}

/// Rows in int8 with their scales, each smoothed first by its expert's row of the input `scale`.
fn quantized(cx: &mut Lowering, rows: ValueId, bins: ValueId, count: i64) -> Result<[ValueId; 2]> {
    let mut rows = cx.wide_float(rows, "x")?;
    if let Some(table) = cx.optional_input("scale")? {
        let ([entries, _], width) = (cx.dims(table, "scale")?, cx.dim(rows, 1)?);
        cx.require_broadcast(table, &[count.into(), width], "scale")?;
        let (table, experts) =
            (cx.float_like(table, "scale", rows)?, cx.clamp_to_axis(bins, &entries)?);
        let smoothing = cx.gather(table, experts, 0, false)?;
        rows = cx.mul(rows, smoothing)?;
    }
    symmetric(cx, rows)
}

pub(super) fn dispatch_v3(cx: &mut Lowering) -> Result<Outputs> {
    cx.require_absent(&["offset"])?;
    cx.require_defaults(&["drop_pad_mode"])?;
    let quantizes = cx.attr::<i64>("quant_mode")? == 1;
    if !quantizes {
        cx.require_defaults(&["quant_mode"])?;
    }
    let (x, active) = (cx.ranked_input("x", 2..=2)?, active_experts(cx)?);
    cx.output_types(&[if quantizes { Int8 } else { cx.data_type(x) }, Int32, Int64, Float32]);
    let tokens = cx.dim(x, 0)?;
    let (experts, choices) = pairs(cx, "expert_idx", &tokens)?;

    // The pairs that are dropped share the bin after the last, and so come last.
    let Range { start, end } = active.clone().unwrap_or(0..MOST_EXPERTS);
    let (first, dropped) = (cx.index_scalar(start)?, (end - start) as f64);
    let (is_from_first, bins) = (cx.map(Scalar::Le, [first, experts])?, cx.sub(experts, first)?);
    let bins = cx.map_with(Scalar::Min, bins, dropped)?;
    let bins = cx.select_or(is_from_first, bins, dropped)?;
    let order = sorting(cx, bins)?;
    let mut bins = cx.gather(bins, order, 0, false)?;
    if let most @ 1.. = cx.attr::<i64>("active_num")? {
        let (rows, most) = (cx.iota(cx.count(order)?)?, cx.index_scalar(most)?);
        let has_room = cx.map(Scalar::Lt, [rows, most])?;
        bins = cx.select_or(has_room, bins, dropped)?;
    }

    let is_kept = cx.map_with(Scalar::Lt, bins, dropped)?;
    let links = if cx.supported_int("row_idx_type", 0..=1)? == 1 {
        cx.select_or(is_kept, order, -1.0)?
    } else {
        let places = inverse(cx, order)?;
        let is_kept = cx.gather(is_kept, places, 0, false)?;
        cx.select_or(is_kept, places, -1.0)?
    };
    let choices = cx.index_scalar(choices)?;
    let sources = cx.div(order, choices)?;
    let rows = cx.gather(x, sources, 0, false)?;
    let [rows, scales] = match cx.optional_input("scale")? {
        _ if quantizes => quantized(cx, rows, bins, end - start)?,
        Some(scales) => {
            cx.require_lengths(scales, &[tokens], "scale")?;
            [rows, cx.gather(scales, sources, 0, false)?]
        }
        None => [rows, cx.full(0.0, Float32, &cx.shape(order)?)?],
    };
    Ok([rows, cx.cast(links, Int32)?, tally(cx, bins, active)?, cx.cast(scales, Float32)?].into())
}

pub(super) fn combine_v2(cx: &mut Lowering) -> Result<Outputs> {
    let is_by_token = cx.attr::<i64>("drop_pad_mode")? == 2;
    if !is_by_token {
        cx.require_defaults(&["drop_pad_mode"])?;
    }
    combine(cx, "expert_idx", is_by_token)
}

/// The input `experts` has each token's choices. `expanded_row_idx` lists the pairs choice by
/// choice, or else token by token and with -1 for one that was dropped.
pub(super) fn combine(cx: &mut Lowering, experts: &str, is_by_token: bool) -> Result<Outputs> {
    const ROWS: &str = "expanded_row_idx";
    let (expanded, rows) =
        (cx.ranked_input("expanded_x", 2..=2)?, typed_input(cx, ROWS, TypeSet::INTEGERS)?);
    let ([count], width) = (cx.dims(rows, ROWS)?, cx.dim(expanded, 1)?);
    let scales = cx.optional_input("scales")?;
    let shape = scales.map_or(Ok([count, Dim::ONE]), |scales| cx.dims(scales, "scales"))?;
    let [tokens, choices] = shape.clone();
    cx.require_lengths(rows, &[&tokens * &choices], ROWS)?;
    let (mut rows, mut is_kept) = (cx.cast(rows, Int64)?, None);
    if is_by_token {
        rows = cx.reshape(rows, &shape)?;
        let has_row = cx.map_with(Scalar::Ne, rows, -1.0)?;
        (rows, is_kept) = (cx.select_or(has_row, rows, 0.0)?, Some(has_row));
    } else {
        rows = cx.reshape(rows, &[choices, tokens.clone()])?;
        rows = cx.swap_last_axes(rows)?;
    }

    let terms = cx.gather(expanded, rows, 0, false)?;
    let mut terms = cx.widen(terms)?;
    if let Some(table) = cx.optional_input("bias")? {
        let (mut chosen, [entries, _]) =
            (typed_input(cx, experts, TypeSet::INTEGERS)?, cx.dims(table, "bias")?);
        cx.require_lengths(table, &[entries, width.clone()], "bias")?;
        cx.require_lengths(chosen, &shape, experts)?;
        if let Some(is_kept) = is_kept {
            chosen = cx.select_or(is_kept, chosen, 0.0)?;
        }
        let bias = cx.gather(table, chosen, 0, false)?;
        let bias = cx.float_like(bias, "bias", terms)?;
        terms = cx.add(terms, bias)?;
    }
    if let Some(scales) = scales {
        let scales = cx.float_like(scales, "scales", terms)?;
        let scales = cx.unsqueeze(scales, 2)?;
        terms = cx.mul(terms, scales)?;
    }
    if let Some(is_kept) = is_kept {
        let is_kept = cx.unsqueeze(is_kept, 2)?;
        terms = cx.select_or(is_kept, terms, 0.0)?;
    }
    let (sums, shape) = (cx.reduce(Reduction::Sum, terms, &[1])?, [tokens, width]);
    let mut y = cx.reshape(sums, &shape)?;
    for port in ["x1", "x2"] {
        let Some(skip) = cx.optional_input(port)? else { continue };
        cx.require_lengths(skip, &shape, port)?;
        let skip = cx.float_like(skip, port, y)?;
        y = cx.add(y, skip)?;
    }
    cx.cast_all([y], expanded)
}
