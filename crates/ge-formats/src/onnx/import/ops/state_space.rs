//! Sequence layers that carry a state from one call to the next.

use ge_ir::{DataType, Outlet, Result, Tensor};

use super::control_flow::repeat;
use crate::onnx::import::call::{Call, bad_attribute};

/// Splits the last axis of `[batch, steps, width]` into `counts`, and one more axis for the rest.
fn heads(c: &Call, x: Outlet, counts: [i64; 2]) -> Result<Outlet> {
    let rest = ge!(c, FloorDiv(c.dim(x, [2])?, counts[0].saturating_mul(counts[1])));
    let shape = c.concat(vec![c.dim(x, [0, 1])?, c.ints(&counts)?, rest], 0)?;
    Ok(ge!(c, Reshape(c.cast(x, DataType::Float32)?, shape)))
}

pub fn linear_attention(c: &Call) -> Result<Vec<Outlet>> {
    c.ignore(&["chunk_size"]);
    let (query_heads, key_heads): (i64, i64) =
        (c.required("q_num_heads")?, c.required("kv_num_heads")?);
    let state_heads = Some(c.attr_or("v_num_heads", 0)?).filter(|&n| n != 0).unwrap_or(key_heads);
    let fits = |heads: i64| key_heads > 0 && heads > 0 && heads % key_heads == 0;
    if !(fits(query_heads) && fits(state_heads)) || key_heads != query_heads.min(state_heads) {
        let counts = format!("{query_heads} query, {key_heads} key and {state_heads} value heads");
        return Err(bad_attribute(format!("{counts} do not divide into groups")));
    }
    let rule = c.choice("update_rule", &["gated_delta", "linear", "gated", "delta"])?;
    let query = c.input(0)?;
    // Each is `[batch, steps, state heads, rows, width]`.
    let key_head = ge!(c, FloorDiv(ge!(c, Range(0, state_heads, 1)), state_heads / key_heads));
    let q = c.take(heads(c, query, [key_heads, query_heads / key_heads])?, key_head, 2)?;
    let k = c.take(heads(c, c.input(1)?, [key_heads, 1])?, key_head, 2)?;
    let v = heads(c, c.input(2)?, [state_heads, 1])?;
    let column = |row| -> Result<Outlet> { Ok(ge!(c, Transpose(row, [0, 1, 2, 4, 3]))) };
    let decay = match rule.starts_with("gated") {
        true => Some(c.computed(ge!(c, Exp(column(heads(c, c.input(4)?, [state_heads, 1])?)?)))),
        false => None,
    };
    let rate = match rule.ends_with("delta") {
        true => Some(c.computed(ge!(c, Unsqueeze(c.widened(c.input(5)?)?), axes = [3, 4]))),
        false => None,
    };

    let zeros =
        |parts| -> Result<Outlet> { Ok(ge!(c, Fill(c.concat(parts, 0)?, Tensor::scalar(0f32)))) };
    let past = c.optional(3)?;
    let start = match past {
        Some(past) => c.cast(past, DataType::Float32)?,
        None => zeros(vec![c.dim(k, [0, 2, 4])?, c.dim(v, [4])?])?,
    };
    let no_steps = |rows| zeros(vec![c.dim(v, [0])?, c.ints(&[0])?, rows, c.dim(v, [4])?]);
    let mut carried = vec![c.bool(true)?, start, no_steps(c.dim(q, [2, 3])?)?];
    if c.wants_output(2) {
        carried.push(no_steps(c.dim(k, [2, 4])?)?);
    }
    let operands = [q, k, column(k)?, v].map(|x| c.computed(x));
    let last = repeat(c, c.dim(query, 1)?, carried, |step, carried| {
        let now = |x| c.take(c.outlet(x)?, step, 1);
        let [q, k, k_column, v] = operands.each_ref();
        let (mut state, mut update) = (carried[1], now(v)?);
        if let Some(decay) = &decay {
            state = ge!(c, Mul(state, now(decay)?));
        }
        if let Some(rate) = &rate {
            let surprise = ge!(c, Sub(update, ge!(c, BatchMatMulV2(now(k)?, state))));
            update = ge!(c, Mul(surprise, now(rate)?));
        }
        state = ge!(c, Add(state, ge!(c, Mul(now(k_column)?, update))));
        let mut next = vec![carried[0], state];
        for (&stack, item) in
            carried[2..].iter().zip([ge!(c, BatchMatMulV2(now(q)?, state)), state])
        {
            next.push(c.concat(vec![stack, ge!(c, Unsqueeze(item), axes = [1])], 1)?);
        }
        Ok(next)
    })?;

    let y = match c.attr_or("scale", 0f32)? {
        0.0 => ge!(c, Mul(last[2], ge!(c, Rsqrt(c.cast(c.dim(k, 4)?, DataType::Float32)?)))),
        scale => ge!(c, Muls(last[2]), value = scale),
    };
    let mut outputs = vec![ge!(c, CastLike(ge!(c, FlattenV2(y), axis = 2), query))];
    for &states in [last[1]].iter().chain(last.get(3)) {
        outputs.push(ge!(c, CastLike(states, past.unwrap_or(query))));
    }
    Ok(outputs)
}
