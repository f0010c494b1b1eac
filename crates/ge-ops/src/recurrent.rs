//! Recurrent layers. The steps are one loop, after one product that takes all their inputs.

use ge_ir::{Code, TypeSet};
use ge_prim::Scalar::{self, Abs, Add, Expm1, Le, Lt, Max, Min, Mul, Sigmoid, Tanh};
use ge_prim::{Dim, Halt, Lowering, Outputs, Result, Span, ValueId, fail};

use crate::checks::Checks;
use crate::idioms::Idioms;
use crate::layout::STEPS;
use crate::{Table, activations, op};

pub(crate) const OPERATORS: Table = &[
    op("CommonLSTM", |cx| layer(cx, &LSTM)),
    op("CommonGRU", |cx| layer(cx, &GRU)),
    op("OnnxRNN", |cx| layer(cx, &RNN)),
];

/// From a step's share of the inputs and the states, to the next states.
type CellStep = fn(&mut Lowering, &Cell, ValueId, &[ValueId]) -> Result<Vec<ValueId>>;

struct CellKind {
    gates: usize,
    activations: &'static [&'static str],
    /// The ports of the initial states. The first state is the output of a step.
    states: &'static [&'static str],
    step: CellStep,
}

const LSTM: CellKind = CellKind {
    gates: 4,
    activations: &["sigmoid", "tanh", "tanh"],
    states: &["initial_h", "initial_c"],
    step: lstm_step,
};
const GRU: CellKind = CellKind {
    gates: 3,
    activations: &["sigmoid", "tanh"],
    states: &["initial_h"],
    step: gru_step,
};
const RNN: CellKind =
    CellKind { gates: 1, activations: &["tanh"], states: &["initial_h"], step: rnn_step };

type CellActivation = (fn(&mut Lowering, ValueId, f64, f64) -> Result<ValueId>, [f64; 2]);

/// A function of `x`, alpha and beta, with the defaults of the parameters that it takes.
fn activation(name: &str) -> Result<(CellActivation, usize)> {
    let with = |function, defaults: &[f64]| {
        let parameter = |i| defaults.get(i).copied().unwrap_or_default();
        Ok::<(CellActivation, usize), Halt>((
            (function, [parameter(0), parameter(1)]),
            defaults.len(),
        ))
    };
    match &*name.to_ascii_lowercase() {
        "sigmoid" => with(|cx, x, _, _| cx.map(Sigmoid, [x]), &[]),
        "tanh" => with(|cx, x, _, _| cx.map(Tanh, [x]), &[]),
        "relu" => with(|cx, x, _, _| activations::rectified(cx, x), &[]),
        "affine" => with(|cx, x, a, b| cx.steps(x, [(Mul, a), (Add, b)]), &[1.0, 0.0]),
        "hardsigmoid" => with(hard_sigmoid, &[0.2, 0.5]),
        "leakyrelu" => with(|cx, x, a, _| with_negative_side(cx, x, None, a), &[0.01]),
        "elu" => with(|cx, x, a, _| with_negative_side(cx, x, Some(Expm1), a), &[1.0]),
        "thresholdedrelu" => with(thresholded, &[1.0]),
        "scaledtanh" => with(scaled_tanh, &[1.0, 1.0]),
        "softsign" => with(softsign, &[]),
        "softplus" => with(|cx, x, _, _| activations::softplus(cx, x), &[]),
        _ => fail(Code::Unsupported, format!("the activation {name:?} is not supported")),
    }
}

fn with_negative_side(
    cx: &mut Lowering,
    x: ValueId,
    curve: Option<Scalar>,
    slope: f64,
) -> Result<ValueId> {
    let curved = curve.map_or(Ok(x), |curve| cx.map(curve, [x]))?;
    let (is_negative, scaled) = (cx.map_with(Lt, x, 0.0)?, cx.map_with(Mul, curved, slope)?);
    cx.select(is_negative, scaled, x)
}

fn thresholded(cx: &mut Lowering, x: ValueId, threshold: f64, _: f64) -> Result<ValueId> {
    let (is_below, zero) = (cx.map_with(Le, x, threshold)?, cx.scalar_like(0.0, x)?);
    cx.select(is_below, zero, x)
}

fn scaled_tanh(cx: &mut Lowering, x: ValueId, outer: f64, inner: f64) -> Result<ValueId> {
    let scaled = cx.map_with(Mul, x, inner)?;
    let curved = cx.map(Tanh, [scaled])?;
    cx.map_with(Mul, curved, outer)
}

fn softsign(cx: &mut Lowering, x: ValueId, _: f64, _: f64) -> Result<ValueId> {
    let size = cx.map(Abs, [x])?;
    let divisor = cx.map_with(Add, size, 1.0)?;
    cx.div(x, divisor)
}

fn hard_sigmoid(cx: &mut Lowering, x: ValueId, slope: f64, shift: f64) -> Result<ValueId> {
    let line = cx.steps(x, [(Mul, slope), (Add, shift)])?;
    activations::clamp(cx, line, 0.0, 1.0)
}

/// Those of each direction in turn. Each takes from the two lists only the parameters it has.
fn activations(cx: &Lowering, kind: &CellKind, directions: usize) -> Result<Vec<CellActivation>> {
    let usual = kind.activations.repeat(directions);
    let given: Vec<String> = cx.attr("activations")?;
    let given: Vec<_> = given.iter().map(String::as_str).collect();
    if !given.is_empty() && given.len() != usual.len() {
        let message = format!("`activations` needs {} entries: got {}", usual.len(), given.len());
        return fail(Code::BadAttribute, message);
    }
    let (alphas, betas) =
        (cx.attr::<Vec<f64>>("activation_alpha")?, cx.attr::<Vec<f64>>("activation_beta")?);
    let mut lists = [alphas.iter(), betas.iter()];
    let chosen = if given.is_empty() { usual } else { given }.into_iter().map(|name| {
        let ((function, mut parameters), count) = activation(name)?;
        for (parameter, list) in parameters.iter_mut().zip(&mut lists).take(count) {
            *parameter = list.next().copied().unwrap_or(*parameter);
        }
        Ok((function, parameters))
    });
    chosen.collect()
}

/// What the steps of one direction share.
struct Cell<'a> {
    hidden: usize,
    /// `[hidden, gates * hidden]`, and the bias that goes with its product.
    recurrence: ValueId,
    recurrence_bias: ValueId,
    peepholes: Option<ValueId>,
    activations: &'a [CellActivation],
    clip: f64,
}

impl Cell<'_> {
    /// The part of the last axis that belongs to some of the gates.
    fn gates(&self, cx: &mut Lowering, x: ValueId, first: usize, count: usize) -> Result<ValueId> {
        cx.slice(x, cx.rank(x)? - 1, Span::new(first * self.hidden, count * self.hidden))
    }

    fn recur(&self, cx: &mut Lowering, h: ValueId, first: usize, count: usize) -> Result<ValueId> {
        let weights = self.gates(cx, self.recurrence, first, count)?;
        let (product, bias) =
            (cx.matmul(h, weights)?, self.gates(cx, self.recurrence_bias, first, count)?);
        cx.add(product, bias)
    }

    fn activate(&self, cx: &mut Lowering, which: usize, x: ValueId) -> Result<ValueId> {
        let (function, [alpha, beta]) = self.activations[which];
        function(cx, x, alpha, beta)
    }

    fn clip_and_activate(&self, cx: &mut Lowering, which: usize, x: ValueId) -> Result<ValueId> {
        let x =
            if self.clip < 0.0 { x } else { cx.steps(x, [(Max, -self.clip), (Min, self.clip)])? };
        self.activate(cx, which, x)
    }
}

fn lstm_step(
    cx: &mut Lowering,
    cell: &Cell,
    input: ValueId,
    states: &[ValueId],
) -> Result<Vec<ValueId>> {
    let (h, c) = (states[0], states[1]);
    let recurrent = cell.recur(cx, h, 0, 4)?;
    let sums = cx.add(input, recurrent)?;
    let gate = |cx: &mut Lowering, number, c| {
        let mut sum = cell.gates(cx, sums, number, 1)?;
        if let Some(peepholes) = cell.peepholes {
            let peephole = cell.gates(cx, peepholes, number, 1)?;
            let seen = cx.mul(peephole, c)?;
            sum = cx.add(sum, seen)?;
        }
        cell.clip_and_activate(cx, 0, sum)
    };
    let admit = gate(cx, 0, c)?;
    let keep = match cx.int_within("input_forget", 0..=1)? {
        0 => gate(cx, 2, c)?,
        _ => cx.steps(admit, [(Mul, -1.0), (Add, 1.0)])?,
    };
    let candidate = cell.gates(cx, sums, 3, 1)?;
    let candidate = cell.clip_and_activate(cx, 1, candidate)?;
    let (kept, admitted) = (cx.mul(keep, c)?, cx.mul(admit, candidate)?);
    let c = cx.add(kept, admitted)?;
    let (show, squashed) = (gate(cx, 1, c)?, cell.activate(cx, 2, c)?);
    Ok(vec![cx.mul(show, squashed)?, c])
}

fn gru_step(
    cx: &mut Lowering,
    cell: &Cell,
    input: ValueId,
    states: &[ValueId],
) -> Result<Vec<ValueId>> {
    let h = states[0];
    let (direct, recurrent) = (cell.gates(cx, input, 0, 2)?, cell.recur(cx, h, 0, 2)?);
    let sums = cx.add(direct, recurrent)?;
    let gates = cell.clip_and_activate(cx, 0, sums)?;
    let (update, reset) = (cell.gates(cx, gates, 0, 1)?, cell.gates(cx, gates, 1, 1)?);
    let recalled = if cx.attr::<i64>("linear_before_reset")? != 0 {
        let recurrent = cell.recur(cx, h, 2, 1)?;
        cx.mul(reset, recurrent)?
    } else {
        let h = cx.mul(reset, h)?;
        cell.recur(cx, h, 2, 1)?
    };
    let direct = cell.gates(cx, input, 2, 1)?;
    let sum = cx.add(direct, recalled)?;
    let candidate = cell.clip_and_activate(cx, 1, sum)?;
    let back = cx.sub(h, candidate)?;
    let kept = cx.mul(update, back)?;
    Ok(vec![cx.add(candidate, kept)?])
}

fn rnn_step(
    cx: &mut Lowering,
    cell: &Cell,
    input: ValueId,
    states: &[ValueId],
) -> Result<Vec<ValueId>> {
    let recurrent = cell.recur(cx, states[0], 0, 1)?;
    let sum = cx.add(input, recurrent)?;
    Ok(vec![cell.clip_and_activate(cx, 0, sum)?])
}

/// An input of that shape in the type of `x`, if it is given.
fn parameter(cx: &mut Lowering, port: &str, shape: &[Dim], x: ValueId) -> Result<Option<ValueId>> {
    let Some(value) = cx.optional_input(port)? else { return Ok(None) };
    cx.require_lengths(value, shape, port)?;
    cx.float_like(value, port, x).map(Some)
}

fn parameter_or_zeros(cx: &mut Lowering, port: &str, shape: &[Dim], x: ValueId) -> Result<ValueId> {
    parameter(cx, port, shape, x)?.map_or_else(|| cx.full(0.0, cx.data_type(x), shape), Ok)
}

/// The valid length of each sequence, as a column.
fn sequence_lengths(cx: &mut Lowering, steps: &Dim, batch: &Dim) -> Result<Option<ValueId>> {
    let Some(lengths) = cx.optional_input("sequence_lens")? else { return Ok(None) };
    cx.require_type(lengths, TypeSet::INTEGERS, "sequence_lens")?;
    cx.require_lengths(lengths, std::slice::from_ref(batch), "sequence_lens")?;
    let checked = cx.positions(lengths, steps + 1, false)?;
    cx.unsqueeze(checked, 1).map(Some)
}

struct Direction<'a> {
    cell: Cell<'a>,
    is_reversed: bool,
    /// What the inputs add to the gates, as `[steps, batch, gates * hidden]`.
    inputs: ValueId,
    states: Vec<ValueId>,
}

impl Direction<'_> {
    fn in_order(&self, cx: &mut Lowering, steps: ValueId) -> Result<ValueId> {
        if self.is_reversed { cx.reverse(steps, 0) } else { Ok(steps) }
    }
}

/// For each direction, the outputs of all steps as `[steps, batch, hidden]`, then the last states.
/// The directions share one loop, in which they can run side by side.
fn run_steps(
    cx: &mut Lowering,
    kind: &CellKind,
    directions: &[Direction],
    lengths: Option<ValueId>,
) -> Result<Vec<Vec<ValueId>>> {
    let (steps, states) = (cx.dim(directions[0].inputs, 0)?, kind.states.len());
    let goes_on = lengths.map(|lengths| {
        let times = cx.iota(&steps)?;
        let times = cx.along(times, 0, 3)?;
        cx.map(Lt, [times, lengths])
    });
    let (goes_on, mut sliced) = (goes_on.transpose()?, Vec::new());
    for direction in directions {
        for all in [Some(direction.inputs), goes_on].into_iter().flatten() {
            sliced.push(direction.in_order(cx, all)?);
        }
    }
    let initial: Vec<_> = directions.iter().flat_map(|way| way.states.iter().copied()).collect();
    let results = cx.repeat(steps, &initial, &sliced, |cx, carried, now| {
        let (mut all_next, mut outputs) = (Vec::new(), Vec::new());
        let shares = carried.chunks(states).zip(now.chunks(now.len() / directions.len()));
        for (direction, (old, now)) in directions.iter().zip(shares) {
            let mut next = (kind.step)(cx, &direction.cell, now[0], old)?;
            outputs.push(
                now.get(1).map_or(Ok(next[0]), |&goes_on| cx.select_or(goes_on, next[0], 0.0))?,
            );
            if let Some(&goes_on) = now.get(1) {
                for (new, &old) in next.iter_mut().zip(old) {
                    *new = cx.select(goes_on, *new, old)?;
                }
            }
            all_next.extend(next);
        }
        Ok([all_next, outputs].concat())
    })?;
    let (last, stacks) = results.split_at(initial.len());
    let each = directions.iter().zip(stacks).zip(last.chunks(states));
    each.map(|((way, &stack), last)| Ok([&[way.in_order(cx, stack)?], last].concat())).collect()
}

fn layer(cx: &mut Lowering, kind: &CellKind) -> Result<Outputs> {
    let ways: [(_, &[bool]); 3] =
        [("forward", &[false]), ("reverse", &[true]), ("bidirectional", &[false, true])];
    let (ways, hidden) = (cx.choice("direction", &ways)?, cx.int_within("hidden_size", STEPS)?);
    let (activations, clip) = (activations(cx, kind, ways.len())?, cx.attr("clip")?);
    let given = cx.ranked_input("x", 3..=3)?;
    let x = cx.wide_float(given, "x")?;
    let (steps, batch, width) = (cx.dim(x, 0)?, cx.dim(x, 1)?, cx.dim(x, 2)?);

    let (directions, all_gates) = (Dim::from(ways.len()), Dim::from(kind.gates * hidden));
    let shape = |rest: &[Dim]| [std::slice::from_ref(&directions), rest].concat();
    let state_shape = shape(&[batch.clone(), hidden.into()]);
    let w = parameter_or_zeros(cx, "w", &shape(&[all_gates.clone(), width]), x)?;
    let r = parameter_or_zeros(cx, "r", &shape(&[all_gates.clone(), hidden.into()]), x)?;
    let b = parameter_or_zeros(cx, "b", &shape(&[&all_gates * 2]), x)?;
    let p = parameter(cx, "p", &shape(&[(3 * hidden).into()]), x)?;
    let initial = kind.states.iter().map(|port| parameter_or_zeros(cx, port, &state_shape, x));
    let initial: Vec<_> = initial.collect::<Result<_>>()?;
    let lengths = sequence_lengths(cx, &steps, &batch)?;

    let mut directions = Vec::new();
    let per_direction = activations.chunks(kind.activations.len());
    for (way, (&is_reversed, activations)) in ways.iter().zip(per_direction).enumerate() {
        let (w, r, b) = (cx.pick(w, 0, way)?, cx.pick(r, 0, way)?, cx.pick(b, 0, way)?);
        let (w, recurrence) = (cx.swap_last_axes(w)?, cx.swap_last_axes(r)?);
        let input_bias = cx.slice(b, 0, Span::new(0, &all_gates))?;
        let recurrence_bias = cx.slice(b, 0, Span::new(&all_gates, &all_gates))?;
        let peepholes = p.map(|p| cx.pick(p, 0, way)).transpose()?;
        let cell = Cell { hidden, recurrence, recurrence_bias, peepholes, activations, clip };
        let inputs = cx.matmul(x, w)?;
        let inputs = cx.add(inputs, input_bias)?;
        let states = initial.iter().map(|&state| cx.pick(state, 0, way)).collect::<Result<_>>()?;
        directions.push(Direction { cell, is_reversed, inputs, states });
    }
    let mut results = vec![Vec::new(); 1 + initial.len()];
    for outputs in run_steps(cx, kind, &directions, lengths)? {
        for (result, output) in results.iter_mut().zip(outputs) {
            result.push(cx.unsqueeze(output, cx.rank(output)? - 2)?);
        }
    }
    let joined = results.into_iter().map(|parts| {
        let joined = cx.concat(&parts, cx.rank(parts[0])? - 3)?;
        cx.cast(joined, cx.data_type(given))
    });
    Ok(joined.collect::<Result<Vec<_>>>()?.into())
}
