//! ONNX's attention and rotary embedding.

use ge_ir::{Code, DataType, TypeSet};
use ge_prim::{Dim, Lowering, Outputs, Prim, Reduction, Result, Scalar, Span, ValueId, fail};

/// An input as `[batch, heads, length, width]`. One of rank 3 has its heads side by side, and the
/// attribute `count` says how many.
fn by_head(cx: &mut Lowering, port: &str, count: &str) -> Result<ValueId> {
    let x = cx.input(port)?;
    cx.require_type(x, TypeSet::FLOATS, port)?;
    let Ok([batch, length, width]) = <[Dim; 3]>::try_from(cx.shape(x)?) else {
        return cx.dims::<4>(x, port).map(|_| x);
    };
    let heads: usize = cx.attr(count)?;
    cx.require_at_least(heads, 1, &format!("`{count}` must be set for an input of rank 3"))?;
    let width =
        cx.require_multiple(width, heads, &format!("the heads must share the width of `{port}`"))?;
    let split = cx.reshape(x, &[batch, length, heads.into(), width])?;
    cx.transpose(split, &[0, 2, 1, 3])
}

/// The inverse of [`by_head`], into the rank and type of the input at `port`.
fn as_given(cx: &mut Lowering, y: ValueId, port: &str) -> Result<ValueId> {
    let given = cx.input(port)?;
    let y = cx.cast(y, cx.data_type(given))?;
    if cx.rank(given)? == 4 {
        return Ok(y);
    }
    let [batch, heads, length, width] = cx.dims(y, port)?;
    let side_by_side = cx.transpose(y, &[0, 2, 1, 3])?;
    cx.reshape(side_by_side, &[batch, length, heads * width])
}

/// The keys or values, after those of the cache.
fn cached(cx: &mut Lowering, port: &str) -> Result<ValueId> {
    let new = by_head(cx, port, "kv_num_heads")?;
    cx.optional_input(&format!("past_{port}"))?.map_or(Ok(new), |past| cx.concat(&[past, new], 2))
}

/// Repeats each head for the queries of its group.
fn shared_among(cx: &mut Lowering, x: ValueId, query_heads: &Dim) -> Result<ValueId> {
    let [batch, heads, length, width] = cx.dims(x, "key")?;
    let group =
        cx.require_multiple(query_heads, &heads, "the key heads must share the query heads")?;
    let x = cx.widen(x)?;
    let x = cx.unsqueeze(x, 2)?;
    let x = cx.broadcast(x, &[batch.clone(), heads, group, length.clone(), width.clone()])?;
    cx.reshape(x, &[batch, query_heads.clone(), length, width])
}

/// The tests that a key must pass, by its position, to be seen from a query's.
fn position_tests(cx: &mut Lowering, queries: &Dim, keys: &Dim) -> Result<Vec<ValueId>> {
    let (key_places, mut tests) = (cx.iota(keys)?, Vec::new());
    let earlier = match (cx.optional_input("past_key")?, cx.optional_input("nonpad_kv_seqlen")?) {
        (Some(_), Some(_)) => {
            return fail(Code::Unsupported, "`nonpad_kv_seqlen` cannot be used with `past_key`");
        }
        (Some(past), _) => cx.size_scalar(cx.dim(past, 2)?, DataType::Int64)?,
        (_, Some(lengths)) => {
            let lengths = cx.along(lengths, 0, 4)?;
            tests.push(cx.map(Scalar::Lt, [key_places, lengths])?);
            let queries = cx.size_scalar(queries, DataType::Int64)?;
            cx.sub(lengths, queries)?
        }
        _ => cx.scalar(0.0, DataType::Int64)?,
    };
    let counter = cx.iota(queries)?;
    let counter = cx.unsqueeze(counter, 1)?;
    let query_places = cx.add(counter, earlier)?;
    let ahead = if cx.attr("is_causal")? { 0 } else { cx.attr::<i64>("right_window_size")? };
    let behind = cx.attr::<i64>("left_window_size")?;
    for (most, places) in
        [(ahead, [key_places, query_places]), (behind, [query_places, key_places])]
    {
        if most >= 0 {
            let distance = cx.map(Scalar::Sub, places)?;
            tests.push(cx.map_with(Scalar::Le, distance, most as f64)?);
        }
    }
    Ok(tests)
}

/// What the masks add to the scores, if there are any.
fn bias(cx: &mut Lowering, scores: ValueId) -> Result<Option<ValueId>> {
    let [_, _, queries, keys] = cx.dims(scores, "query")?;
    let (mut tests, mut bias) = (position_tests(cx, &queries, &keys)?, None);
    if let Some(mask) = cx.optional_input("attn_mask")? {
        let is_bool = cx.data_type(mask) == DataType::Bool;
        let mut pads = vec![[Dim::ZERO; 2]; cx.rank(mask)?];
        if let (Some([_, after]), Some(length)) = (pads.last_mut(), cx.shape(mask)?.pop()) {
            cx.require_at_most(&length, &keys, "`attn_mask` cannot be longer than the keys")?;
            *after = &keys - length;
        }
        let mask = if is_bool { mask } else { cx.cast(mask, cx.data_type(scores))? };
        let hidden = cx.scalar_like(if is_bool { 0.0 } else { f64::NEG_INFINITY }, mask)?;
        let mask = cx.emit(Prim::Pad(pads), &[mask, hidden])?;
        cx.broadcast(mask, &cx.shape(scores)?)?;
        if is_bool { tests.push(mask) } else { bias = Some(mask) }
    }
    let (zero, hidden) = (cx.scalar_like(0.0, scores)?, cx.scalar_like(f64::NEG_INFINITY, scores)?);
    for seen in tests {
        bias = Some(cx.select(seen, bias.unwrap_or(zero), hidden)?);
    }
    Ok(bias)
}

pub fn attention(cx: &mut Lowering) -> Result<Outputs> {
    let q = by_head(cx, "query", "q_num_heads")?;
    let (keys, values) = (cached(cx, "key")?, cached(cx, "value")?);
    let ([_, heads, _, width], data_type) = (cx.dims(q, "query")?, cx.data_type(q));
    let (q, k) = (cx.widen(q)?, shared_among(cx, keys, &heads)?);
    let k = cx.transpose(k, &[0, 1, 3, 2])?;
    let products = cx.matmul(q, k)?;
    let scale = match cx.attr::<f64>("scale")? {
        0.0 => (cx.known(width)? as f64).sqrt().recip(),
        scale => scale,
    };
    let scores = cx.map_with(Scalar::Mul, products, scale)?;
    let capped = match cx.attr::<f64>("softcap")? {
        0.0 => scores,
        cap => {
            let fraction = cx.map_with(Scalar::Div, scores, cap)?;
            let fraction = cx.map(Scalar::Tanh, [fraction])?;
            cx.map_with(Scalar::Mul, fraction, cap)?
        }
    };
    let bias = bias(cx, scores)?;
    let masked = bias.map_or(Ok(capped), |bias| cx.add(capped, bias))?;
    let logits = match cx.attr("softmax_precision")? {
        DataType::Undefined => masked,
        precision => cx.cast(masked, precision)?,
    };
    let weights = cx.softmax(logits, &[3])?;
    let (weights, v) = (cx.cast(weights, cx.data_type(q))?, shared_among(cx, values, &heads)?);
    let v = cx.cast(v, cx.data_type(q))?;
    let mut results = [cx.matmul(weights, v)?, weights];
    if let Some(bias) = bias {
        // A query that sees no key gives zeros. Doing this last leaves the plain pattern to be fused.
        let bias =
            cx.reshape(bias, &[vec![Dim::ONE; 4 - cx.rank(bias)?], cx.shape(bias)?].concat())?;
        let best = cx.reduce(Reduction::Max, bias, &[3])?;
        let (blind, zero) =
            (cx.map_with(Scalar::Eq, best, f64::NEG_INFINITY)?, cx.scalar_like(0.0, q)?);
        results = [cx.select(blind, zero, results[0])?, cx.select(blind, zero, results[1])?];
    }
    let stage: usize = cx.attr("qk_matmul_output_mode")?;
    let Some(&shown) = [scores, capped, masked, results[1]].get(stage) else {
        return fail(
            Code::Unsupported,
            format!("`qk_matmul_output_mode` must be 0 to 3: got {stage}"),
        );
    };
    Ok([as_given(cx, results[0], "query")?, keys, values, cx.cast(shown, data_type)?].into())
}

pub fn rotary_embedding(cx: &mut Lowering) -> Result<Outputs> {
    let x = by_head(cx, "x", "num_heads")?;
    let (x, [batch, heads, length, width]) = (cx.widen(x)?, cx.dims(x, "x")?);
    let turned = match cx.attr::<usize>("rotary_embedding_dim")? {
        0 => width.clone(),
        turned => turned.into(),
    };
    cx.require_at_most(&turned, &width, "`rotary_embedding_dim` must fit in a head")?;
    let pairs = cx.require_multiple(&turned, 2, "the rotated elements must make pairs")?;
    let mut table = |port| {
        let mut table = cx.input(port)?;
        if let Some(positions) = cx.optional_input("position_ids")? {
            table = cx.gather(table, positions, 0, false)?;
        }
        let table = cx.broadcast(table, &[batch.clone(), length.clone(), pairs.clone()])?;
        let table = cx.unsqueeze(table, 1)?;
        cx.cast(table, cx.data_type(x))
    };
    let (cos, sin) = (table("cos_cache")?, table("sin_cache")?);
    let interleaved: bool = cx.attr("interleaved")?;
    let (second, step) = if interleaved { (Dim::ONE, 2) } else { (pairs.clone(), 1) };
    let a = cx.slice(x, 3, Span { start: Dim::ZERO, length: pairs.clone(), step })?;
    let b = cx.slice(x, 3, Span { start: second, length: pairs, step })?;
    let [a_cos, a_sin, b_cos, b_sin] =
        [cx.mul(a, cos)?, cx.mul(a, sin)?, cx.mul(b, cos)?, cx.mul(b, sin)?];
    let (a, b, axis) = (cx.sub(a_cos, b_sin)?, cx.add(a_sin, b_cos)?, 3 + usize::from(interleaved));
    let halves = [cx.unsqueeze(a, axis)?, cx.unsqueeze(b, axis)?];
    let rotated = cx.concat(&halves, axis)?;
    let rotated = cx.reshape(rotated, &[batch, heads, length, turned.clone()])?;
    let rest = cx.slice(x, 3, Span::new(&turned, width - &turned))?;
    let y = cx.concat(&[rotated, rest], 3)?;
    Ok(as_given(cx, y, "x")?.into())
}
