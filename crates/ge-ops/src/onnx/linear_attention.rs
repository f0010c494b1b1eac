//! Attention through a state of fixed size, which each step decays, corrects and reads.

use ge_ir::{Code, DataType};
use ge_prim::{Dim, Lowering, Outputs, Result, Scalar, ValueId, fail};

use crate::checks::Checks;
use crate::idioms::Idioms;
use crate::layout::STEPS;

/// How many heads the queries, the keys and the state have.
fn head_counts(cx: &Lowering) -> Result<[usize; 3]> {
    let (queries, keys) =
        (cx.int_within("q_num_heads", STEPS)?, cx.int_within("kv_num_heads", STEPS)?);
    let states = match cx.int_within("v_num_heads", 0..=*STEPS.end())? {
        0 => keys,
        count => count,
    };
    if !(queries.is_multiple_of(keys) && states.is_multiple_of(keys)) || keys != queries.min(states)
    {
        let counts = format!("{queries} query, {keys} key and {states} value heads");
        return fail(Code::BadAttribute, format!("{counts} do not divide into groups"));
    }
    Ok([queries, keys, states])
}

/// An input `[batch, steps, width]` in float32, as `[steps, batch, heads, rows, rest]`.
fn by_step(cx: &mut Lowering, port: &str, heads: usize, rows: usize) -> Result<ValueId> {
    let (x, query) = (cx.ranked_input(port, 3..=3)?, cx.input("query")?);
    let [batch, steps, _] = cx.dims(query, "query")?;
    let width = cx.dim(x, 2)?;
    cx.require_lengths(x, &[batch.clone(), steps.clone(), width.clone()], port)?;
    cx.require_multiple(&width, heads * rows, &format!("the heads must share `{port}`"))?;
    let (rest, x) = (cx.floor_div(width, heads * rows), cx.cast(x, DataType::Float32)?);
    let x = cx.reshape(x, &[batch, steps, heads.into(), rows.into(), rest])?;
    cx.move_axis(x, 1, 0)
}

/// Repeats each head, so that there are `count` times as many.
fn shared(cx: &mut Lowering, x: ValueId, count: usize) -> Result<ValueId> {
    let x = cx.unsqueeze(x, 3)?;
    let mut shape = cx.shape(x)?;
    shape[3] = count.into();
    let x = cx.broadcast(x, &shape)?;
    cx.merge_axes(x, 2..4)
}

pub fn linear_attention(cx: &mut Lowering) -> Result<Outputs> {
    let rules = [
        ("gated_delta", (true, true)),
        ("linear", (false, false)),
        ("gated", (true, false)),
        ("delta", (false, true)),
    ];
    let (decays, corrects) = cx.choice("update_rule", &rules)?;
    let ([queries, keys, heads], query) = (head_counts(cx)?, cx.input("query")?);
    let past = cx.optional_input("past_state")?;
    let types = [query, past.unwrap_or(query)].map(|x| cx.data_type(x));
    cx.output_types(&types);
    let (q, k) = (by_step(cx, "query", keys, queries / keys)?, by_step(cx, "key", keys, 1)?);
    let (q, k) = (shared(cx, q, heads / keys)?, shared(cx, k, heads / keys)?);
    let v = by_step(cx, "value", heads, 1)?;
    let ([steps, batch, .., depth], width) = (cx.dims::<5>(k, "key")?, cx.dim(v, 4)?);
    let shape = [batch, heads.into(), depth.clone(), width];
    let mut sliced = vec![q, k, v];
    if decays {
        let logs = by_step(cx, "decay", heads, 1)?;
        let logs = cx.swap_last_axes(logs)?;
        sliced.push(cx.map(Scalar::Exp, [logs])?);
    }
    if corrects {
        let rates = by_step(cx, "beta", 1, 1)?;
        sliced.push(cx.move_axis(rates, 4, 2)?);
    }
    let start = match past {
        Some(past) => cx.cast(past, DataType::Float32)?,
        None => cx.full(0.0, DataType::Float32, &shape)?,
    };
    cx.require_lengths(start, &shape, "past_state")?;

    let keeps_states = cx.attr("output_states")?;
    let results = cx.repeat(steps, &[start], &sliced, |cx, carried, now| {
        let (mut state, q, k, mut update) = (carried[0], now[0], now[1], now[2]);
        if decays {
            state = cx.mul(state, now[3])?;
        }
        if corrects {
            let expected = cx.matmul(k, state)?;
            let surprise = cx.sub(update, expected)?;
            update = cx.mul(surprise, now[now.len() - 1])?;
        }
        let column = cx.swap_last_axes(k)?;
        let change = cx.mul(column, update)?;
        state = cx.add(state, change)?;
        let read = cx.matmul(q, state)?;
        Ok(if keeps_states { vec![state, read, state] } else { vec![state, read] })
    })?;

    let y = match cx.attr("scale")? {
        0.0 => {
            let depth = cx.size_scalar(depth, DataType::Float32)?;
            let root = cx.map(Scalar::Sqrt, [depth])?;
            cx.div(results[1], root)?
        }
        scale => cx.map_with(Scalar::Mul, results[1], scale)?,
    };
    let states = match results.get(2) {
        Some(&states) => states,
        None => cx.full(0.0, DataType::Float32, &[&[Dim::ZERO], &shape[..]].concat())?,
    };
    let (y, states) = (cx.move_axis(y, 0, 1)?, cx.move_axis(states, 0, 1)?);
    let y = cx.merge_axes(y, 2..5)?;
    Ok([cx.cast(y, types[0])?, cx.cast(results[0], types[1])?, cx.cast(states, types[1])?].into())
}
