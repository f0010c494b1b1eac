//! The LSTM's backward pass. It reads the gates that the forward pass saved.

use ge_ir::DataType::Float16;
use ge_prim::term::Formulas;
use ge_prim::{Dim, Lowering, Outputs, Result, Scalar, Span, ValueId};

use super::lstm::{Gates, gate_order, remembered, weights};
use super::steps::{Pass, Steps};
use super::{
    before_product, cast_each, hidden_size, of_parameters, require_plain, shaped, sigmoid_slope,
    tanh_slope, typed_like,
};
use crate::checks::Checks;

/// What one step of the forward pass had, or each step.
#[derive(Clone, Copy)]
struct Saved {
    /// The cell's state before the step.
    before: ValueId,
    gates: Gates,
    /// The tanh of the state after it.
    squashed: ValueId,
}

impl Saved {
    /// The gradients of the four blocks of sums, side by side, and of the cell's state before.
    fn step_back(self, cx: &mut Lowering, [dh, dc]: [ValueId; 2]) -> Result<[ValueId; 2]> {
        let Self { before, gates: [i, j, f, o], squashed } = self;
        let operands = [dh, dc, before, i, j, f, o, squashed];
        let [sums @ .., dc] =
            cx.compute_all(operands, |[dh, dc, before, i, j, f, o, squashed]| {
                let dc = dc + dh * o * tanh_slope(squashed);
                [
                    dc * j * sigmoid_slope(i),
                    dc * i * tanh_slope(j),
                    dc * before * sigmoid_slope(f),
                    dh * squashed * sigmoid_slope(o),
                    dc * f,
                ]
            })?;
        let mut in_order = sums;
        gate_order(cx)?.into_iter().zip(sums).for_each(|(block, sum)| in_order[block] = sum);
        Ok([cx.concat(&in_order, 1)?, dc])
    }
}

fn saved_gates(cx: &mut Lowering, steps: &Steps) -> Result<Gates> {
    let [i, j, f, o] = ["i", "j", "f", "o"].map(|port| steps.sequence(cx, port));
    Ok([i?, j?, f?, o?])
}

/// The gradients of each step's sums, of `x`, and of the initial `h` and `c`. `cells` has the cell's
/// state after each step.
fn through_time(
    cx: &mut Lowering,
    steps: &Steps,
    cells: ValueId,
    [of_input, of_state]: [ValueId; 2],
) -> Result<[ValueId; 4]> {
    cx.inputs(["init_c", "dh", "dc"])?;
    let (initial, [i, j, f, o]) = (steps.state(cx, "init_c")?, saved_gates(cx, steps)?);
    let squashed = match cx.has_input("tanhct") {
        true => steps.sequence(cx, "tanhct")?,
        false => cx.map(Scalar::Tanh, [cells])?,
    };
    let sequences =
        [steps.sequence(cx, "dy")?, steps.previous(cx, initial, cells)?, i, j, f, o, squashed];
    let last = [steps.state(cx, "dh")?, steps.state(cx, "dc")?];
    let ([dh, dc], stacks) =
        steps.run(cx, Pass::Backward, last, &sequences, |cx, [dh, dc], now| {
            let [dy, before, i, j, f, o, squashed] = std::array::from_fn(|k| now[k]);
            let dh = cx.add(dh, dy)?;
            let [sums, dc] =
                Saved { before, gates: [i, j, f, o], squashed }.step_back(cx, [dh, dc])?;
            Ok(([before_product(cx, sums, of_state)?, dc], vec![sums]))
        })?;
    let sums = steps.masked(cx, stacks[0])?;
    let dx = before_product(cx, sums, of_input)?;
    Ok([sums, steps.restored(cx, dx)?, dh, dc])
}

/// The gradients of both weights, the bias, `x` and the initial states, given each step's states.
fn of_layer(
    cx: &mut Lowering,
    steps: &Steps,
    weight_ports: &[&str],
    [states, cells]: [ValueId; 2],
) -> Result<[ValueId; 6]> {
    let x = steps.first;
    let weights = weights(cx, weight_ports, [&cx.dim(x, 2)?, &steps.hidden], x)?;
    let ([sums, dx, dh, dc], initial) =
        (through_time(cx, steps, cells, weights)?, steps.state(cx, "init_h")?);
    let before = steps.previous(cx, initial, states)?;
    let ([of_input, db], [of_state, _]) =
        (of_parameters(cx, x, sums)?, of_parameters(cx, before, sums)?);
    Ok([of_input, of_state, db, dx, dh, dc])
}

pub(super) fn layer(cx: &mut Lowering) -> Result<Outputs> {
    let (types, hidden) =
        (typed_like(cx, ["w", "b", "x", "init_h", "init_c"])?, hidden_size(cx, "w", 4)?);
    let steps = Steps::read(cx, Pass::Backward, "x", hidden)?;
    let saved = [steps.sequence(cx, "h")?, steps.sequence(cx, "c")?];
    let [of_input, of_state, db, dx, dh, dc] = of_layer(cx, &steps, &["w"], saved)?;
    let dw = cx.concat(&[of_input, of_state], 0)?;
    cast_each(cx, &[dw, db, dx, dh, dc], &types)
}

/// The forward pass gives only its last states, so the others are made again from the gates.
pub(super) fn layer_v2(cx: &mut Lowering) -> Result<Outputs> {
    let types = typed_like(cx, ["w_x", "w_h", "w_x", "x", "init_h", "init_c"])?;
    cx.require_defaults(&["recurrent_activation"])?;
    let hidden = hidden_size(cx, "w_h", 4)?;
    let steps = Steps::read(cx, Pass::Backward, "x", hidden)?;
    let ([i, j, f, o], y) = (saved_gates(cx, &steps)?, steps.sequence(cx, "y")?);
    let initial = [steps.state(cx, "init_h")?, steps.state(cx, "init_c")?];
    let (_, saved) =
        steps.run(cx, Pass::Forward, initial, &[i, j, f, o, y], |cx, [_, c], now| {
            Ok(([now[4], remembered(cx, c, std::array::from_fn(|k| now[k]))?], Vec::new()))
        })?;
    let gradients = of_layer(cx, &steps, &["w_x", "w_h"], [saved[0], saved[1]])?;
    cast_each(cx, &gradients, &types)
}

/// The number of rows of `w` that belong to the input, and of those that belong to the state.
fn widths(cx: &mut Lowering) -> Result<[Dim; 2]> {
    let (hidden, w) = (hidden_size(cx, "w", 4)?, cx.input("w")?);
    let rows = cx.dim(w, 0)?;
    cx.require_at_least(&rows, &hidden, "`w` needs a row for each element of the state")?;
    Ok([rows - &hidden, hidden])
}

pub(super) fn layer_inputs(cx: &mut Lowering) -> Result<Outputs> {
    let types = [&typed_like(cx, ["dy", "dh", "dc"])?[..], &[Float16]].concat();
    cx.output_types(&types);
    let [width, hidden] = widths(cx)?;
    let steps = Steps::read(cx, Pass::Backward, "dy", hidden)?;
    let (cells, weights) =
        (steps.sequence(cx, "c")?, weights(cx, &["w"], [&width, &steps.hidden], steps.first)?);
    let [sums, dx, dh, dc] = through_time(cx, &steps, cells, weights)?;
    cast_each(cx, &[dx, dh, dc, sums], &types)
}

pub(super) fn cell_state(cx: &mut Lowering) -> Result<Outputs> {
    let c = cx.input("c")?;
    let types = [Float16, cx.data_type(c)];
    cx.output_types(&types);
    require_plain(cx)?;
    let (shape, before) = (cx.dims::<2>(c, "c")?, cx.wide_float(c, "c")?);
    let [dh, dc, i, j, f, o, squashed] = ["dht", "dct", "it", "jt", "ft", "ot", "tanhct"]
        .map(|port| shaped(cx, port, &shape, before));
    let saved = Saved { before, gates: [i?, j?, f?, o?], squashed: squashed? };
    let gradients = saved.step_back(cx, [dh?, dc?])?;
    cast_each(cx, &gradients, &types)
}

pub(super) fn cell_inputs(cx: &mut Lowering) -> Result<Outputs> {
    let (types, sums) = (typed_like(cx, ["dgate", "dgate"])?, cx.ranked_input("dgate", 2..=2)?);
    require_plain(cx)?;
    let ([width, hidden], wide) = (widths(cx)?, cx.wide_float(sums, "dgate")?);
    let w = shaped(cx, "w", &[&width + &hidden, cx.dim(sums, 1)?], wide)?;
    let both = before_product(cx, wide, w)?;
    let parts =
        [cx.slice(both, 1, Span::new(0, &width))?, cx.slice(both, 1, Span::new(width, hidden))?];
    cast_each(cx, &parts, &types)
}

pub(super) fn cell_weights(cx: &mut Lowering) -> Result<Outputs> {
    let (types, x) = (typed_like(cx, ["x", "dgate"])?, cx.input("x")?);
    let ([batch, _], x, hidden) =
        (cx.dims(x, "x")?, cx.wide_float(x, "x")?, hidden_size(cx, "dgate", 4)?);
    let sums = shaped(cx, "dgate", &[batch.clone(), &hidden * 4], x)?;
    let h = shaped(cx, "h", &[batch, hidden], x)?;
    let both = cx.concat(&[x, h], 1)?;
    let gradients = of_parameters(cx, both, sums)?;
    cast_each(cx, &gradients, &types)
}
