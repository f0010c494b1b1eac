//! The layers of Gated DeltaNet: a short causal convolution, and attention through a state of fixed
//! size, which each token decays, corrects and reads.

use ge_ir::DataType::{Bool, Int64};
use ge_ir::{Code, TypeSet};
use ge_prim::term::Formulas;
use ge_prim::{Dim, Lowering, Outputs, Prim, Reduction, Result, Scalar, Span, ValueId};

use crate::arguments::typed_input;
use crate::caches::write_rows;
use crate::checks::Checks;
use crate::groups::{self, Listing};
use crate::idioms::Idioms;
use crate::{Table, op};

pub(crate) const OPERATORS: Table = &[
    op("ChunkGatedDeltaRule", over_sequences),
    op("RecurrentGatedDeltaRule", over_pool),
    op("MaskedCausalConv1d", causal_convolution),
];

const LENGTHS: &str = "actual_seq_lengths";

/// The tokens of all sequences, end to end.
struct Tokens {
    count: Dim,
    /// Of one state, as `[key heads, value heads to each, value depth, key depth]`.
    state: [Dim; 4],
    /// The queries, keys, values, rates and decays. An entry of each broadcasts to a state, in which
    /// queries and keys are rows, and values are columns.
    operands: [ValueId; 5],
}

impl Tokens {
    fn read(cx: &mut Lowering) -> Result<Self> {
        let [query, value] = cx.inputs(["query", "value"])?;
        let ([count, key_heads, depth], [_, heads, width]) =
            (cx.dims(query, "query")?, cx.dims(value, "value")?);
        let like = cx.wide_float(value, "value")?;
        let group =
            cx.require_multiple(&heads, &key_heads, "the key heads must divide the value heads")?;
        let mut read = |port: &str, stored: &[&Dim], spread: [&Dim; 3], absent: f64| {
            let lead =
                |rest: &[&Dim]| [&[&count], rest].concat().into_iter().cloned().collect::<Vec<_>>();
            let shape = lead(&[&[&key_heads], &spread[..]].concat());
            let Some(x) = cx.optional_input(port)? else {
                return cx.full(absent, cx.data_type(like), &shape);
            };
            cx.require_lengths(x, &lead(stored), port)?;
            let x = cx.float_like(x, port, like)?;
            cx.reshape(x, &shape)
        };
        let one = &Dim::ONE;
        let query = read("query", &[&key_heads, &depth], [one, one, &depth], 0.0)?;
        let key = read("key", &[&key_heads, &depth], [one, one, &depth], 0.0)?;
        let value = read("value", &[&heads, &width], [&group, &width, one], 0.0)?;
        let rate = read("beta", &[&heads], [&group, one, one], 1.0)?;
        let log_decay = read("g", &[&heads], [&group, one, one], 0.0)?;
        cx.input("key")?;
        let query = cx.map_with(Scalar::Mul, query, cx.attr("scale_value")?)?;
        let operands = [query, key, value, rate, cx.map(Scalar::Exp, [log_decay])?];
        Ok(Self { count, state: [key_heads, group, width, depth], operands })
    }

    /// The shape in which that many states are stored.
    fn stored(&self, states: Dim) -> [Dim; 4] {
        let [key_heads, group, width, depth] = self.state.clone();
        [states, key_heads * group, width, depth]
    }

    /// Stored states as wide floats, with their heads in groups.
    fn grouped(&self, cx: &mut Lowering, states: ValueId, port: &str) -> Result<ValueId> {
        let states = cx.float_like(states, port, self.operands[0])?;
        cx.reshape(states, &[&[cx.dim(states, 0)?], &self.state[..]].concat())
    }

    /// What the tokens have read, in the type and shape of `value`.
    fn output(cx: &mut Lowering, reads: ValueId) -> Result<ValueId> {
        let value = cx.input("value")?;
        let y = cx.reshape(reads, &cx.shape(value)?)?;
        cx.cast(y, cx.data_type(value))
    }
}

/// The state after a token, and what its query reads there.
fn step(cx: &mut Lowering, state: ValueId, token: &[ValueId]) -> Result<[ValueId; 2]> {
    let [query, key, value, rate, decay] = std::array::from_fn(|i| token[i]);
    let recall = |cx: &mut Lowering, state, row| {
        let column = cx.swap_last_axes(row)?;
        cx.matmul(state, column)
    };
    // The decay is applied after the product, so that the state is rewritten only once.
    let expected = recall(cx, state, key)?;
    let operands = [state, key, value, rate, decay, expected];
    let state = cx.compute(operands, |[state, key, value, rate, decay, expected]| {
        state * decay + rate * (value - expected * decay) * key
    })?;
    Ok([state, recall(cx, state, query)?])
}

fn over_sequences(cx: &mut Lowering) -> Result<Outputs> {
    let (value, initial) = (cx.input("value")?, cx.optional_input("initial_state")?);
    let types = [value, initial.unwrap_or(value)].map(|x| cx.data_type(x));
    cx.output_types(&types);
    let tokens = Tokens::read(cx)?;
    let spans = match cx.optional_input(LENGTHS)? {
        Some(lengths) => Listing::Counts.spans(cx, (LENGTHS, lengths), &tokens.count)?,
        None => vec![Span::new(0, &tokens.count)],
    };
    let rule = format!("`{LENGTHS}` must add up to the tokens");
    cx.require_equal(groups::end_of(&spans), &tokens.count, &rule)?;
    let stored = tokens.stored(spans.len().into());
    let initial = initial.map_or_else(|| cx.full(0.0, types[1], &stored), Ok)?;
    cx.require_lengths(initial, &stored, "initial_state")?;
    let initial = tokens.grouped(cx, initial, "initial_state")?;

    let (mut finals, mut reads) = (Vec::new(), Vec::new());
    for (sequence, span) in spans.into_iter().enumerate() {
        let own = tokens.operands.iter().map(|&all| cx.slice(all, 0, span.clone()));
        let (own, first) = (own.collect::<Result<Vec<_>>>()?, cx.pick(initial, 0, sequence)?);
        let results = cx.repeat(span.length, &[first], &own, |cx, carried, token| {
            Ok(step(cx, carried[0], token)?.to_vec())
        })?;
        finals.push(results[0]);
        reads.push(results[1]);
    }
    let (reads, finals) = (cx.concat(&reads, 0)?, cx.concat(&finals, 0)?);
    let finals = cx.reshape(finals, &stored)?;
    Ok([Tokens::output(cx, reads)?, cx.cast(finals, types[1])?].into())
}

/// For each token, whether it begins a sequence, and the token whose slot that sequence starts from.
fn beginnings(cx: &mut Lowering, count: &Dim) -> Result<[ValueId; 2]> {
    const ACCEPTED: &str = "num_accepted_tokens";
    let lengths = cx.input(LENGTHS)?;
    let owners = Listing::Counts.owners(cx, (LENGTHS, lengths), count)?;
    let lengths = cx.positions(lengths, count + 1, false)?;
    let (total, all) = (cx.reduce(Reduction::Sum, lengths, &[0])?, cx.index_scalar(count)?);
    let is_covered = cx.map(Scalar::Eq, [total, all])?;
    cx.assert(is_covered, Code::BadValue, &format!("`{LENGTHS}` must add up to the tokens"))?;
    let (ends, owners) =
        (groups::running_totals(cx, lengths)?, cx.clamp_to_axis(owners, &cx.count(lengths)?)?);
    let starts = cx.sub(ends, lengths)?;
    let (firsts, tokens) = (cx.gather(starts, owners, 0, false)?, cx.iota(count)?);
    let is_first = cx.map(Scalar::Eq, [tokens, firsts])?;
    if !cx.has_input(ACCEPTED) {
        return Ok([is_first, firsts]);
    }
    let accepted = typed_input(cx, ACCEPTED, TypeSet::INTEGERS)?;
    cx.require_lengths(accepted, &cx.shape(lengths)?, ACCEPTED)?;
    let accepted = cx.cast(accepted, Int64)?;
    let (accepted, most) =
        (cx.gather(accepted, owners, 0, false)?, cx.gather(lengths, owners, 0, false)?);
    let [is_within, source] =
        cx.compute_all([accepted, most, firsts], |[accepted, most, first]| {
            let nearest = accepted.clamp(1.0, most);
            [accepted.equals(nearest), first + nearest - 1.0]
        })?;
    let rule = format!("`{ACCEPTED}` must be from 1 to the length of its sequence");
    cx.assert(is_within, Code::BadValue, &rule)?;
    Ok([is_first, source])
}

/// Decoding has many short sequences, so all their tokens share one loop.
fn over_pool(cx: &mut Lowering) -> Result<Outputs> {
    const SLOTS: &str = "ssm_state_indices";
    cx.require_absent(&["gk"])?;
    let [value, pool, _] = cx.inputs(["value", "state", "beta"])?;
    cx.output_types(&[cx.data_type(value), cx.data_type(pool)]);
    let (tokens, [size, ..]) = (Tokens::read(cx)?, cx.dims::<4>(pool, "state")?);
    cx.require_lengths(pool, &tokens.stored(size.clone()), "state")?;
    let slots = typed_input(cx, SLOTS, TypeSet::INTEGERS)?;
    cx.require_lengths(slots, std::slice::from_ref(&tokens.count), SLOTS)?;
    let (slots, [is_first, sources]) =
        (cx.positions(slots, &size, false)?, beginnings(cx, &tokens.count)?);
    let sources = cx.gather(slots, sources, 0, false)?;
    let starts = cx.gather(pool, sources, 0, false)?;
    let starts = tokens.grouped(cx, starts, "state")?;

    let nothing = cx.full(0.0, cx.data_type(starts), &tokens.state)?;
    let sliced = [&[is_first, starts], &tokens.operands[..]].concat();
    let results = cx.repeat(tokens.count.clone(), &[nothing], &sliced, |cx, carried, now| {
        let before = cx.select(now[0], now[1], carried[0])?;
        let [after, read] = step(cx, before, &now[2..])?;
        Ok(vec![after, read, after])
    })?;
    let pool = write_rows(cx, pool, [size, tokens.state.iter().product()], [slots, results[2]])?;
    Ok([Tokens::output(cx, results[1])?, pool].into())
}

/// The taps are few, so each is a term of one element-wise sum.
fn causal_convolution(cx: &mut Lowering) -> Result<Outputs> {
    const MOST_TAPS: i64 = 64;
    let [x, weight] = cx.inputs(["input", "weight"])?;
    let ([length, batch, channels], [taps, _]) = (cx.dims(x, "input")?, cx.dims(weight, "weight")?);
    cx.require_lengths(weight, &[taps.clone(), channels], "weight")?;
    cx.require_at_least(&taps, 1, "`weight` has too few taps")?;
    cx.require_at_most(&taps, MOST_TAPS, "`weight` has too many taps")?;
    let (taps, zero) = (cx.known(taps)?, cx.scalar_like(0.0, x)?);
    let pads = vec![[(taps - 1).into(), Dim::ZERO], [Dim::ZERO; 2], [Dim::ZERO; 2]];
    let (padded, mut y) = (cx.emit(Prim::Pad(pads), &[x, zero])?, cx.widen(zero)?);
    for tap in 0..taps {
        let (shifted, factor) =
            (cx.slice(padded, 0, Span::new(tap, &length))?, cx.pick(weight, 0, tap)?);
        let (shifted, factor) = (cx.widen(shifted)?, cx.float_like(factor, "weight", y)?);
        let term = cx.mul(shifted, factor)?;
        y = cx.add(y, term)?;
    }
    if let Some(mask) = cx.optional_input("mask")? {
        cx.require_lengths(mask, &[batch, length], "mask")?;
        let mask = cx.cast(mask, Bool)?;
        let mask = cx.swap_last_axes(mask)?;
        let mask = cx.unsqueeze(mask, 2)?;
        y = cx.select_or(mask, y, 0.0)?;
    }
    let y = cx.reshape(y, &cx.shape(x)?)?;
    cx.cast_all([y], x)
}
