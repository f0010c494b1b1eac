//! GE's attention operators. Whatever the layout, the work is done on `[batch, heads, positions, depth]`.

mod cache;
mod gradient;
pub(crate) mod heads;
mod merging;
pub(crate) mod scores;
mod sequences;
mod training;

use ge_ir::{Code, DataType, TypeSet};
use ge_prim::{Dim, Halt, Lowering, Outputs, Reduction, Result, Scalar, Span, ValueId, fail};

use self::cache::KeyValueCache;
use self::heads::HeadLayout;
use self::scores::Attended;
use self::sequences::{Band, PADDINGS, Sequences, Valid};
use crate::arguments;
use crate::checks::Checks;
use crate::idioms::Idioms;
use crate::layout::STEPS;
use crate::quantization::converted;
use crate::{Table, op};

pub(crate) const OPERATORS: Table = &[
    op("PromptFlashAttention", prompt),
    op("IncreFlashAttention", incremental).with_codes(),
    op("FusedInferAttentionScore", fused).with_codes(),
    op("FlashAttentionScore", training::forward),
    op("AttentionUpdate", merging::merge),
    op("FlashAttentionScoreGrad", gradient::attention),
    op("RotaryMulGrad", gradient::rotary_mul).keeps(&["x", "dy"]),
    op("RotaryPositionEmbeddingGrad", gradient::rotary_position_embedding).keeps(&["dy", "x"]),
];

#[rustfmt::skip]
const UNSUPPORTED_INPUTS: &[&str] = &[
    "deq_scale1", "deq_scale2", "dequant_scale1", "dequant_scale2", "quant_scale1", "drop_mask",
    "padding_mask", "key_rope_antiquant_scale", "dequant_scale_query",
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
    let keys = key_lengths.map(|lengths| Valid { starts: None, lengths });
    Ok((Sequences { query, key, value, queries: None, keys, mask, band: None }, cache))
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

/// That of the query, unless the result is quantised.
fn result_type(cx: &mut Lowering) -> Result<DataType> {
    if cx.has_input("quant_scale2") || cx.has_input("quant_offset2") {
        return cx.input("quant_scale2").map(|_| DataType::Int8);
    }
    cx.input("query").map(|query| cx.data_type(query))
}

/// A result in its layout and its [`result_type`].
fn packed(cx: &mut Lowering, layout: HeadLayout, mut y: ValueId) -> Result<ValueId> {
    for (port, step) in [("quant_scale2", Scalar::Mul), ("quant_offset2", Scalar::Add)] {
        let Some(values) = cx.optional_input(port)? else { continue };
        let values = cx.float_like(values, port, y)?;
        let values = cache::spread(cx, values, port, 0, y, None)?;
        y = cx.map(step, [y, values])?;
    }
    let (y, data_type) = (layout.pack(cx, y)?, result_type(cx)?);
    converted(cx, y, data_type)
}

/// The factor of what is added to the scores, as `pse_type` says.
fn shift_scale(cx: &Lowering, scale: f64) -> Result<f64> {
    // Only the other values of `pse_type` would read `q_start_idx` and `kv_start_idx`.
    Ok(if cx.supported_int("pse_type", 0..=1)? == 1 { scale } else { 1.0 })
}

/// Applies `sparse_mode`, given the names of the two attributes that bound a band.
fn sparse(cx: &mut Lowering, sequences: &mut Sequences, [before, after]: [&str; 2]) -> Result<()> {
    let (before, after) = (Some(cx.attr(before)?), cx.attr(after)?);
    let last_mode = if cx.prototype().input("prefix").is_some() { 6 } else { 4 };
    let mode = cx.supported_int("sparse_mode", 0..=last_mode)?;
    let band =
        |before, after, from_end| Band { before, after, from_end, prefix: None, unless: None };
    sequences.band = match mode {
        0 => sequences.mask.map(|_| band(before, after, false)),
        1 => cx.input("atten_mask").map(|_| None)?,
        4 => Some(band(before, after, true)),
        _ => Some(band(None, 0, mode != 2)),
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
    let ([layout, _], data_type) = (HeadLayout::read(cx, &[])?, result_type(cx)?);
    cx.output_types(&[data_type]);
    let (mut sequences, _) = read(cx, layout, heads(cx)?, LENGTHS[1])?;
    sparse(cx, &mut sequences, ["pre_tokens", "next_tokens"])?;
    sequences.limit_queries(cx, LENGTHS[0])?;
    sequences.limit_keys(cx, LENGTHS[1])?;
    let attended = sequences.attend(cx, cx.attr("scale_value")?, ("pse_shift", 1.0))?;
    Ok(packed(cx, layout, attended.y)?.into())
}

fn incremental(cx: &mut Lowering) -> Result<Outputs> {
    let ([layout, _], data_type) = (HeadLayout::read(cx, &[])?, result_type(cx)?);
    cx.output_types(&[data_type]);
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
        let is_square = match &cx.shape(mask)?[..] {
            [.., rows, columns] => cx.is_equal(rows, columns).unwrap_or(false),
            _ => false,
        };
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
            if let Some(Valid { starts, lengths }) = &mut sequences.queries {
                *lengths = cx.select(is_step, queries, *lengths)?;
                let is_prompt = cx.map(Scalar::Not, [is_step])?;
                *starts = starts.map(|given| cx.select_or(is_prompt, given, 0.0)).transpose()?;
            }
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
    let is_padded = PADDINGS.iter().any(|port| cx.has_input(port));
    if has_rope || is_padded || layout.is_packed() || cx.has_input("block_table") {
        cx.require_absent(&PREFIXES)?;
    }
    sparse(cx, &mut sequences, ["pre_tokens", "next_tokens"])?;
    if layout.is_packed() {
        cx.require_absent(&["pse_shift", PADDINGS[0], PADDINGS[1]])?;
        return sequences.unpacked(cx, LENGTHS);
    }
    if sequences.band.is_some() || cx.has_input(LENGTHS[0]) || is_padded {
        let keeps_band = has_rope && matches!(cx.attr::<i64>("sparse_mode")?, 2 | 3);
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
    let data_type = result_type(cx)?;
    cx.output_types(&[data_type, DataType::Float32]);
    cx.require_defaults(&["out_dtype"])?;
    let more =
        ["BNSD_BSND", "BSH_NBSD", "BSND_NBSD", "BNSD_NBSD", "TND", "NTD", "TND_NTD", "NTD_TND"];
    let ([layout, output_layout], scale) = (HeadLayout::read(cx, &more)?, cx.attr("scale")?);
    let shift = ("pse_shift", shift_scale(cx, scale)?);
    let parts = fused_sequences(cx, layout)?.into_iter().map(|part| part.attend(cx, scale, shift));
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
