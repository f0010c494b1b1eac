//! `FlashAttentionScore`, which also gives the statistics that a device's backward pass reads.

use ge_ir::{Code, DataType};
use ge_prim::{Dim, Lowering, Outputs, Result, fail};

use super::heads::{HeadLayout, as_passed};
use super::scores::Attended;
use super::sequences::Sequences;
use super::{lengths_input, packed, read, shift_scale, sparse, statistics_layout, with_statistics};
use crate::checks::Checks;
use crate::layout::STEPS;

/// The inputs that hold the running totals of packed queries and keys.
const TOTALS: [&str; 2] = ["actual_seq_qlen", "actual_seq_kvlen"];

fn key_heads(cx: &mut Lowering, layout: HeadLayout, heads: &Dim) -> Result<Dim> {
    let (query, key) = (cx.input("query")?, cx.input("key")?);
    layout.require_axes(cx, key, "key")?;
    if let Some(axis) = layout.0.find('N') {
        return cx.dim(key, axis);
    }
    let query = layout.unpack(cx, query, "query", heads)?;
    let (width, depth) = (cx.dim(key, layout.0.len() - 1)?, cx.dim(query, 3)?);
    let [key, query] = ["key", "query"].map(|port| as_passed(cx, port));
    cx.require_multiple(
        width,
        depth,
        &format!("the heads of {key} need the size of those of {query}"),
    )
}

/// In `sparse_mode` 5 and 6, every query sees the first keys of its sequence.
fn show_prefix(cx: &mut Lowering, layout: HeadLayout, sequences: &mut Sequences) -> Result<()> {
    let (Some(band), 5..) = (&mut sequences.band, cx.attr::<i64>("sparse_mode")?) else {
        return cx.require_absent(&["prefix"]);
    };
    let count = match layout.is_packed() {
        true => cx.input(TOTALS[0]).and_then(|totals| cx.count(totals))?,
        false => cx.dim(sequences.query, 0)?,
    };
    let lengths = lengths_input(cx, "prefix", &count)?.map_or_else(|| cx.input("prefix"), Ok)?;
    let lengths = cx.cast(lengths, DataType::Int64)?;
    let each = cx.broadcast(lengths, &[count])?;
    band.prefix = Some(cx.along(each, 0, 4)?);
    Ok(())
}

/// The attention of one batch, or of each packed sequence. The input `shift` is added to the scores.
pub(super) fn attended(cx: &mut Lowering, shift: &str) -> Result<(HeadLayout, Vec<Attended>)> {
    if cx.attr::<f64>("keep_prob")? != 1.0 {
        return fail(Code::Unsupported, "a `keep_prob` other than 1 is not supported");
    }
    let [layout, _] = HeadLayout::read(cx, &["TND"])?;
    cx.require_absent(if layout.is_packed() { std::slice::from_ref(&shift) } else { &TOTALS })?;
    let heads = Dim::from(cx.int_within("head_num", STEPS)?);
    let key_heads = key_heads(cx, layout, &heads)?;
    let (mut sequences, _) = read(cx, layout, [heads, key_heads], TOTALS[1])?;
    sparse(cx, &mut sequences, ["pre_tockens", "next_tockens"])?;
    show_prefix(cx, layout, &mut sequences)?;
    let scale = cx.attr("scale_value")?;
    let shift = (shift, shift_scale(cx, scale)?);
    let parts = if layout.is_packed() { sequences.unpacked(cx, TOTALS)? } else { vec![sequences] };
    Ok((layout, parts.iter().map(|part| part.attend(cx, scale, shift)).collect::<Result<_>>()?))
}

pub(super) fn forward(cx: &mut Lowering) -> Result<Outputs> {
    const STATISTIC_COPIES: usize = 8;
    let query = cx.input("query")?;
    cx.output_types(&[DataType::Float32, DataType::Float32, cx.data_type(query)]);
    let (layout, parts) = attended(cx, "real_shift")?;
    let [y, peak, sum] = with_statistics(cx, &parts)?;
    let shape = [&cx.shape(peak)?[..3], &[STATISTIC_COPIES.into()]].concat();
    let [peak, sum] = [peak, sum].map(|statistic| {
        let copies = cx.broadcast(statistic, &shape)?;
        statistics_layout(layout).pack(cx, copies)
    });
    let y = packed(cx, layout, y)?;
    Ok([peak?, sum?, cx.full(0.0, cx.data_type(y), &[Dim::ZERO])?, y].into())
}
