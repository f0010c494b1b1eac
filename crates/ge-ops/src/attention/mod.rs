//! GE's attention operators. Whatever the layout, the work is done on `[batch, heads, positions, depth]`.

mod cache;
pub(crate) mod heads;
pub(crate) mod scores;
mod sequences;

use ge_ir::{Code, DataType, TypeSet};
use ge_prim::{Dim, Halt, Lowering, Outputs, Reduction, Result, Scalar, Span, ValueId, fail};

use self::cache::KeyValueCache;
use self::heads::HeadLayout;
use self::scores::Attended;
use self::sequences::{Band, Sequences};
use crate::arguments;
use crate::checks::Checks;
use crate::idioms::Idioms;
use crate::layout::STEPS;
use crate::{Table, op};

pub(crate) const OPERATORS: Table = &[
    op("PromptFlashAttention", prompt),
    op("IncreFlashAttention", incremental),
    op("FusedInferAttentionScore", fused),
    op("FlashAttentionScore", training),
];

#[rustfmt::skip]
const UNSUPPORTED_INPUTS: &[&str] = &[
    "deq_scale1", "deq_scale2", "dequant_scale1", "dequant_scale2", "quant_scale1", "quant_scale2",
    "quant_offset2", "query_padding_size", "kv_padding_size", "drop_mask", "padding_mask", "prefix",
    "key_rope_antiquant_scale", "dequant_scale_query",
];

/// The inputs that hold the valid lengths of the queries and of the keys.
const LENGTHS: [&str; 2] = ["actual_seq_lengths", "actual_seq_lengths_kv"];

/// The number of query heads, and of key heads.
fn heads(cx: &Lowering) -> Result<[Dim; 2]> {
    let heads = cx.int_within("num_heads", STEPS)?;
    match cx.int_within("num_key_value_heads", 0..=*STEPS.end())? {
        0 => Ok([heads.into(), heads.into()]),
        shared if heads % shared == 0 => Ok([heads.into(), shared.into()]),
        shared => {
            let rule = "`num_key_value_heads` must divide `num_heads`";
            fail(Code::BadAttribute, format!("{rule}: got {shared} and {heads}"))
        }
    }
}

/// One length for all, or one for each batch entry. Any further ones are left out.
fn lengths_input(cx: &mut Lowering, port: &str, batch: &Dim) -> Result<Option<ValueId>> {
    let Some(lengths) = cx.optional_input(port)? else { return Ok(None) };
    cx.require_type(lengths, TypeSet::INTEGERS, port)?;
    let (mut lengths, count) = (cx.flatten(lengths)?, cx.count(lengths)?);
    if !count.is_one() && cx.is_less(batch, count).unwrap_or(false) {
        lengths = cx.slice(lengths, 0, Span::new(0, batch))?;
    }
    cx.require_broadcast(lengths, std::slice::from_ref(batch), port)?;
    Ok(Some(lengths))
}

/// The inputs `query`, `key` and `value`, and what else is needed to read their like.
fn read(
    cx: &mut Lowering,
    layout: HeadLayout,
    [heads, key_heads]: [Dim; 2],
    lengths: &'static str,
) -> Result<(Sequences, KeyValueCache)> {
    cx.require_absent(UNSUPPORTED_INPUTS)?;
    let query = unpacked_floats(cx, layout, "query", &heads)?;
    let cache = KeyValueCache { layout, heads: key_heads, lengths, data_type: cx.data_type(query) };
    let ((key, key_lengths), (value, _)) = (cache.read(cx, "key")?, cache.read(cx, "value")?);
    let mask = cx.optional_input("atten_mask")?;
    Ok((Sequences { query, key, value, query_lengths: None, key_lengths, mask, band: None }, cache))
}

fn unpacked_floats(
    cx: &mut Lowering,
    layout: HeadLayout,
    port: &str,
    heads: &Dim,
) -> Result<ValueId> {
    let x = cx.input(port)?;
    let wide = cx.wide_float(x, port)?;
    layout.unpack(cx, wide, port, heads)
}

/// A result in the type of the query.
fn packed(cx: &mut Lowering, layout: HeadLayout, y: ValueId) -> Result<ValueId> {
    let (y, query) = (layout.pack(cx, y)?, cx.input("query")?);
    cx.cast(y, cx.data_type(query))
}

/// Applies `sparse_mode`, given the names of the two attributes that bound a band.
fn sparse(cx: &mut Lowering, sequences: &mut Sequences, [before, after]: [&str; 2]) -> Result<()> {
    let (before, after) = (Some(cx.attr(before)?), cx.attr(after)?);
    let mode = cx.supported_int("sparse_mode", 0..=4)?;
    let band = |before, after, from_end| Band { before, after, from_end, unless: None };
    sequences.band = match mode {
        0 => sequences.mask.map(|_| band(before, after, false)),
        1 => cx.input("atten_mask").map(|_| None)?,
        2 | 3 => Some(band(None, 0, mode == 3)),
        _ => Some(band(before, after, true)),
    };
    sequences.mask = sequences.mask.filter(|_| mode < 2);
    Ok(())
}

/// The result, then the float32 maximum of each row of scores and the sum of the exponentials of
/// the scores less that. The parts lie end to end.
fn with_statistics(cx: &mut Lowering, parts: &[Attended]) -> Result<[ValueId; 3]> {
    let mut columns = [Vec::new(), Vec::new(), Vec::new()];
    for part in parts {
        let scores = cx.cast(part.masked, DataType::Float32)?;
        let peak = cx.reduce(Reduction::Max, scores, &[3])?;
        let finite_peak = cx.map_with(Scalar::Max, peak, f32::MIN.into())?;
        let shifted = cx.sub(scores, finite_peak)?;
        let weights = cx.map(Scalar::Exp, [shifted])?;
        let sum = cx.reduce(Reduction::Sum, weights, &[3])?;
        columns.iter_mut().zip([part.y, peak, sum]).for_each(|(column, x)| column.push(x));
    }
    let [y, peak, sum] = columns.map(|column| cx.concat(&column, 2));
    Ok([y?, peak?, sum?])
}

/// Statistics are `[batch, heads, queries, ..]`, or for packed sequences `[T, heads, ..]`.
fn statistics_layout(layout: HeadLayout) -> HeadLayout {
    HeadLayout(if layout.is_packed() { "TND" } else { "BNSD" })
}

fn prompt(cx: &mut Lowering) -> Result<Outputs> {
    let [layout, _] = HeadLayout::read(cx, &[])?;
    let (mut sequences, _) = read(cx, layout, heads(cx)?, LENGTHS[1])?;
    sparse(cx, &mut sequences, ["pre_tokens", "next_tokens"])?;
    sequences.limit_queries(cx, LENGTHS[0])?;
    sequences.limit_keys(cx, LENGTHS[1])?;
    let attended = sequences.attend(cx, cx.attr("scale_value")?, ("pse_shift", 1.0))?;
    Ok(packed(cx, layout, attended.y)?.into())
}

fn incremental(cx: &mut Lowering) -> Result<Outputs> {
    cx.require_absent(&["antiquant_scale", "antiquant_offset"])?;
    let [layout, _] = HeadLayout::read(cx, &[])?;
    let (mut sequences, _) = read(cx, layout, heads(cx)?, LENGTHS[0])?;
    let queries = cx.dim(sequences.query, 2)?;
    cx.require_equal(queries, 1, "there must be one query position")?;
    sequences.limit_keys(cx, LENGTHS[0])?;
    let attended = sequences.attend(cx, cx.attr("scale_value")?, ("pse_shift", 1.0))?;
    Ok(packed(cx, layout, attended.y)?.into())
}

/// `query_rope` and `key_rope` add their product to the scores, as more depth does.
fn deepen(cx: &mut Lowering, sequences: &mut Sequences, cache: &KeyValueCache) -> Result<()> {
    cx.inputs(["query_rope", "key_rope"])?;
    let query = unpacked_floats(cx, cache.layout, "query_rope", &cx.dim(sequences.query, 1)?)?;
    let (query, key) = (cx.cast(query, cache.data_type)?, cache.read(cx, "key_rope")?.0);
    sequences.query = cx.concat(&[sequences.query, query], 3)?;
    sequences.key = cx.concat(&[sequences.key, key], 3)?;
    Ok(())
}

fn shared_prefix(cx: &mut Lowering, cache: &KeyValueCache, port: &str) -> Result<ValueId> {
    const LENGTH: &str = "actual_shared_prefix_len";
    let given = cx.input(port)?;
    let given = cache.layout.unpack(cx, given, port, &cache.heads)?;
    let prefix = cache.floats(cx, given, port, None)?;
    if !cx.has_input(LENGTH) {
        return Ok(prefix);
    }
    let (length, most) = (arguments::size(cx, LENGTH)?, cx.dim(prefix, 2)?);
    arguments::require_within(cx, &format!("`{LENGTH}`"), &length, &most)?;
    cx.slice(prefix, 2, Span::new(0, length))
}

/// One query position is a step of decoding, for which there is no band and no query length.
fn limit_unless_decoding(
    cx: &mut Lowering,
    sequences: &mut Sequences,
    keeps_band: bool,
) -> Result<()> {
    let mut step_mask = sequences.mask;
    if let (None, false, Some(mask)) = (step_mask, keeps_band, cx.optional_input("atten_mask")?) {
        // A square matrix is the fixed triangle of the causal modes.
        let is_square = matches!(&cx.shape(mask)?[..], [rows, columns] if rows == columns);
        step_mask = (!is_square).then_some(mask);
    }
    let queries = cx.dim(sequences.query, 2)?;
    match cx.is_equal(&queries, 1) {
        Ok(true) => {
            sequences.band = sequences.band.filter(|_| keeps_band);
            sequences.mask = step_mask;
        }
        Ok(false) => sequences.limit_queries(cx, LENGTHS[0])?,
        // An exported model serves every length, so it chooses as it runs.
        Err(Halt::Unknown) if step_mask == sequences.mask => {
            sequences.limit_queries(cx, LENGTHS[0])?;
            let queries = cx.index_scalar(queries)?;
            let is_step = cx.map_with(Scalar::Eq, queries, 1.0)?;
            let lengths = sequences.query_lengths.map(|given| cx.select(is_step, queries, given));
            sequences.query_lengths = lengths.transpose()?;
            let unless = (!keeps_band).then_some(is_step);
            sequences.band = sequences.band.map(|band| Band { unless, ..band });
        }
        Err(halt) => return Err(halt),
    }
    Ok(())
}

/// The sequences of `FusedInferAttentionScore`: one batch of them, or each of the packed ones.
fn fused_sequences(cx: &mut Lowering, layout: HeadLayout) -> Result<Vec<Sequences>> {
    const PREFIXES: [&str; 2] = ["key_shared_prefix", "value_shared_prefix"];
    let (mut sequences, cache) = read(cx, layout, heads(cx)?, LENGTHS[1])?;
    let has_rope = cx.has_input("query_rope") || cx.has_input("key_rope");
    if has_rope {
        deepen(cx, &mut sequences, &cache)?;
    }
    if has_rope || layout.is_packed() || cx.has_input("block_table") {
        cx.require_absent(&PREFIXES)?;
    }
    sparse(cx, &mut sequences, ["pre_tokens", "next_tokens"])?;
    if layout.is_packed() {
        cx.require_absent(&["pse_shift"])?;
        return sequences.unpacked(cx, LENGTHS);
    }
    if sequences.band.is_some() || cx.has_input(LENGTHS[0]) {
        let keeps_band = has_rope && cx.attr::<i64>("sparse_mode")? != 0;
        limit_unless_decoding(cx, &mut sequences, keeps_band)?;
    }
    sequences.limit_keys(cx, LENGTHS[1])?;
    if PREFIXES.iter().any(|port| cx.has_input(port)) {
        let [key, value] = PREFIXES.map(|port| shared_prefix(cx, &cache, port));
        sequences.prepend(cx, [key?, value?])?;
    }
    Ok(vec![sequences])
}

fn fused(cx: &mut Lowering) -> Result<Outputs> {
    let query = cx.input("query")?;
    cx.output_types(&[cx.data_type(query), DataType::Float32]);
    cx.require_defaults(&["pse_type", "out_dtype"])?;
    let more =
        ["BNSD_BSND", "BSH_NBSD", "BSND_NBSD", "BNSD_NBSD", "TND", "NTD", "TND_NTD", "NTD_TND"];
    let ([layout, output_layout], scale) = (HeadLayout::read(cx, &more)?, cx.attr("scale")?);
    let parts = fused_sequences(cx, layout)?.into_iter();
    let parts = parts.map(|part| part.attend(cx, scale, ("pse_shift", 1.0)));
    let parts = parts.collect::<Result<Vec<_>>>()?;
    let [mut y, peak, sum] = with_statistics(cx, &parts)?;
    let log_sum = cx.map(Scalar::Log, [sum])?;
    let log_total = cx.add(peak, log_sum)?;
    if let Some(sink) = cx.optional_input("learnable_sink")? {
        // The share of the weight that is left for the keys.
        let sink = cx.float_like(sink, "learnable_sink", log_total)?;
        let sink = cx.per_channel(sink, "learnable_sink", y, 1)?;
        let odds = cx.sub(log_total, sink)?;
        let share = cx.map(Scalar::Sigmoid, [odds])?;
        let share = cx.cast(share, cx.data_type(y))?;
        y = cx.mul(y, share)?;
    }
    let reported = match cx.attr("softmax_lse_flag")? {
        true => statistics_layout(layout).pack(cx, log_total)?,
        false => cx.full(0.0, DataType::Float32, &[Dim::ONE])?,
    };
    Ok([packed(cx, output_layout, y)?, reported].into())
}

fn training(cx: &mut Lowering) -> Result<Outputs> {
    const STATISTIC_COPIES: usize = 8;
    const TOTALS: [&str; 2] = ["actual_seq_qlen", "actual_seq_kvlen"];
    if cx.attr::<f64>("keep_prob")? != 1.0 {
        return fail(Code::Unsupported, "a `keep_prob` other than 1 is not supported");
    }
    let [layout, _] = HeadLayout::read(cx, &["TND"])?;
    cx.require_absent(if layout.is_packed() { &["real_shift"] } else { &TOTALS })?;
    let heads = Dim::from(cx.int_within("head_num", STEPS)?);
    let (query, key) = (cx.input("query")?, cx.ranked_input("key", layout.0.len()..)?);
    cx.output_types(&[DataType::Float32, DataType::Float32, cx.data_type(query)]);
    let query = layout.unpack(cx, query, "query", &heads)?;
    let key_heads = match layout.0.find('N') {
        Some(axis) => cx.dim(key, axis)?,
        None => {
            let (width, depth) = (cx.dim(key, layout.0.len() - 1)?, cx.dim(query, 3)?);
            cx.require_multiple(width, depth, "the heads of `key` need the depth of the query's")?
        }
    };
    let (mut sequences, _) = read(cx, layout, [heads, key_heads], TOTALS[1])?;
    sparse(cx, &mut sequences, ["pre_tockens", "next_tockens"])?;
    let scale = cx.attr("scale_value")?;
    // Only the other values of `pse_type` would read `q_start_idx` and `kv_start_idx`.
    let shift_scale = if cx.supported_int("pse_type", 0..=1)? == 1 { scale } else { 1.0 };
    let parts = if layout.is_packed() { sequences.unpacked(cx, TOTALS)? } else { vec![sequences] };
    let parts = parts.iter().map(|part| part.attend(cx, scale, ("real_shift", shift_scale)));
    let parts = parts.collect::<Result<Vec<_>>>()?;
    let [y, peak, sum] = with_statistics(cx, &parts)?;
    let shape = [&cx.shape(peak)?[..3], &[STATISTIC_COPIES.into()]].concat();
    let [peak, sum] = [peak, sum].map(|statistic| {
        let copies = cx.broadcast(statistic, &shape)?;
        statistics_layout(layout).pack(cx, copies)
    });
    let y = packed(cx, layout, y)?;
    Ok([peak?, sum?, cx.full(0.0, cx.data_type(y), &[Dim::ZERO])?, y].into())
}
