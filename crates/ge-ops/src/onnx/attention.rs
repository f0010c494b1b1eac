//! ONNX's attention and rotary embedding, which read their operands for the bodies of GE's.

use ge_ir::{Code, DataType, TypeSet};
use ge_prim::{Dim, Lowering, Outputs, Prim, Result, Scalar, ValueId, fail};

use crate::attention::heads::HeadLayout;
use crate::attention::scores::{Scoring, positions, within_band};
use crate::idioms::Idioms;
use crate::rotary::Pairs;

const SIDE_BY_SIDE: HeadLayout = HeadLayout("BSH");

/// An input as `[batch, heads, length, width]`. One of rank 3 has its heads side by side, and the
/// attribute `count` says how many.
fn by_head(cx: &mut Lowering, port: &str, count: &str) -> Result<ValueId> {
    let x = cx.input(port)?;
    cx.require_type(x, TypeSet::FLOATS, port)?;
    if cx.rank(x)? != 3 {
        return cx.dims::<4>(x, port).map(|_| x);
    }
    let heads: usize = cx.attr(count)?;
    cx.require_at_least(heads, 1, &format!("`{count}` must be set for an input of rank 3"))?;
    SIDE_BY_SIDE.unpack(cx, x, port, &heads.into())
}

/// The inverse of [`by_head`], into the rank and type of the input at `port`.
fn as_given(cx: &mut Lowering, y: ValueId, port: &str) -> Result<ValueId> {
    let given = cx.input(port)?;
    let y = cx.cast(y, cx.data_type(given))?;
    if cx.rank(given)? == 4 { Ok(y) } else { SIDE_BY_SIDE.pack(cx, y) }
}

/// The keys or values, after those of the cache.
fn cached(cx: &mut Lowering, port: &str) -> Result<ValueId> {
    let new = by_head(cx, port, "kv_num_heads")?;
    cx.optional_input(&format!("past_{port}"))?.map_or(Ok(new), |past| cx.concat(&[past, new], 2))
}

/// The tests that a key must pass, by its position, to be seen from a query's.
fn position_tests(cx: &mut Lowering, query: ValueId, key: ValueId) -> Result<Vec<ValueId>> {
    let (rows, columns, mut tests) = (positions(cx, query, 2)?, positions(cx, key, 3)?, Vec::new());
    let earlier = match (cx.optional_input("past_key")?, cx.optional_input("nonpad_kv_seqlen")?) {
        (Some(_), Some(_)) => {
            return fail(Code::Unsupported, "`nonpad_kv_seqlen` cannot be used with `past_key`");
        }
        (Some(past), _) => cx.index_scalar(cx.dim(past, 2)?)?,
        (_, Some(lengths)) => {
            let (lengths, queries) =
                (cx.along(lengths, 0, 4)?, cx.index_scalar(cx.dim(query, 2)?)?);
            tests.push(cx.map(Scalar::Lt, [columns, lengths])?);
            cx.sub(lengths, queries)?
        }
        _ => cx.index_scalar(0)?,
    };
    let own = cx.add(rows, earlier)?;
    let ahead = if cx.attr("is_causal")? { 0 } else { cx.attr::<i64>("right_window_size")? };
    let bounds = [cx.attr("left_window_size")?, ahead].map(|most| (most >= 0).then_some(most));
    tests.extend(within_band(cx, [own, columns], bounds)?);
    Ok(tests)
}

/// `attn_mask` with rank 4, hiding the keys that it is too short for.
fn mask(cx: &mut Lowering, query: ValueId, key: ValueId) -> Result<Option<ValueId>> {
    let Some(mask) = cx.optional_input("attn_mask")? else { return Ok(None) };
    let (is_bool, keys) = (cx.data_type(mask) == DataType::Bool, cx.dim(key, 2)?);
    let mut pads = vec![[Dim::ZERO; 2]; cx.rank(mask)?];
    if let (Some([_, after]), Some(length)) = (pads.last_mut(), cx.shape(mask)?.pop()) {
        cx.require_at_most(&length, &keys, "`attn_mask` cannot be longer than the keys")?;
        *after = &keys - length;
    }
    let mask = if is_bool { mask } else { cx.cast(mask, cx.data_type(query))? };
    let hidden = cx.scalar_like(if is_bool { 0.0 } else { f64::NEG_INFINITY }, mask)?;
    let mask = cx.emit(Prim::Pad(pads), &[mask, hidden])?;
    cx.broadcast(mask, &[&cx.shape(query)?[..3], &[keys]].concat())?;
    cx.reshape(mask, &[vec![Dim::ONE; 4 - cx.rank(mask)?], cx.shape(mask)?].concat()).map(Some)
}

pub fn attention(cx: &mut Lowering) -> Result<Outputs> {
    let given = by_head(cx, "query", "q_num_heads")?;
    let (query, key, value) = (cx.widen(given)?, cached(cx, "key")?, cached(cx, "value")?);
    let (mut tests, mut shift) = (position_tests(cx, query, key)?, mask(cx, query, key)?);
    tests.extend(shift.take_if(|mask| cx.data_type(*mask) == DataType::Bool));
    let visible = cx.combined(Scalar::And, tests)?;
    let unhidden = shift.map(|shift| cx.map_with(Scalar::Ne, shift, f64::NEG_INFINITY));
    let in_sight = cx.combined(Scalar::And, visible.into_iter().chain(unhidden.transpose()?))?;
    let scale = match (cx.attr::<f64>("scale")?, cx.dim(query, 3)?) {
        (0.0, width) => (cx.known(width)? as f64).sqrt().recip(),
        (scale, _) => scale,
    };
    let cap = Some(cx.attr("softcap")?).filter(|&cap| cap != 0.0);
    let precision = Some(cx.attr("softmax_precision")?).filter(|&t| t != DataType::Undefined);
    let scoring = Scoring { scale, cap, shift, visible, in_sight, precision };
    let attended = scoring.attend(cx, [query, key, value])?;

    let stage: usize = cx.attr("qk_matmul_output_mode")?;
    let stages = [attended.scaled, attended.capped, attended.masked, attended.weights];
    let Some(&shown) = stages.get(stage) else {
        let message = format!("`qk_matmul_output_mode` must be 0 to 3: got {stage}");
        return fail(Code::Unsupported, message);
    };
    let shown = cx.cast(shown, cx.data_type(given))?;
    Ok([as_given(cx, attended.y, "query")?, key, value, shown].into())
}

pub fn rotary_embedding(cx: &mut Lowering) -> Result<Outputs> {
    let x = by_head(cx, "x", "num_heads")?;
    let [batch, _, length, width] = cx.dims(x, "x")?;
    let turned = match cx.attr::<usize>("rotary_embedding_dim")? {
        0 => width.clone(),
        turned => turned.into(),
    };
    cx.require_at_most(&turned, &width, "`rotary_embedding_dim` must fit in a head")?;
    let count = cx.require_multiple(&turned, 2, "the rotated elements must make pairs")?;
    let (pairs, twin_axis) =
        if cx.attr("interleaved")? { (Pairs::Neighbours, 3) } else { (Pairs::Halves, 2) };
    // The tables have one entry for both elements of a pair.
    let [cos, sin] = ["cos_cache", "sin_cache"].map(|port| {
        let mut table = cx.input(port)?;
        if let Some(positions) = cx.optional_input("position_ids")? {
            table = cx.gather(table, positions, 0, false)?;
        }
        let mut shape = vec![batch.clone(), length.clone(), count.clone()];
        let table = cx.broadcast(table, &shape)?;
        let table = cx.unsqueeze(table, twin_axis)?;
        shape.insert(twin_axis, 2.into());
        let table = cx.broadcast(table, &shape)?;
        let shape = [batch.clone(), Dim::ONE, length.clone(), turned.clone()];
        cx.reshape(table, &shape).map(|table| (port, table))
    });
    let y = pairs.rotate(cx, x, &turned, [cos?, sin?])?;
    Ok(as_given(cx, y, "x")?.into())
}
