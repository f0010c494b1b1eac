//! The LSTM's forward pass.

use ge_ir::DataType;
use ge_prim::Scalar::{Add, Max, Min, Mul, Sigmoid, Tanh};
use ge_prim::term::Formulas;
use ge_prim::{Dim, Lowering, Outputs, Result, Span, ValueId};

use super::steps::{Pass, Steps};
use super::{
    blocks, cast_each, chosen, clip, hidden_size, require_plain, shaped, type_of, typed_like,
    with_bias,
};
use crate::checks::Checks;

/// Something for each of the input gate, the candidate, the forget gate and the output gate.
pub(super) type Gates<T = ValueId> = [T; 4];

/// The block of the weights' columns that each gate has.
pub(super) fn gate_order(cx: &Lowering) -> Result<Gates<usize>> {
    chosen(
        cx,
        "gate_order",
        &[("ijfo", [0, 1, 2, 3]), ("ifjo", [0, 2, 1, 3]), ("ifco", [0, 2, 1, 3])],
    )
}

/// The weights of the input and of the state, from two inputs or from the rows of one.
pub(super) fn weights(
    cx: &mut Lowering,
    ports: &[&str],
    [width, hidden]: [&Dim; 2],
    like: ValueId,
) -> Result<[ValueId; 2]> {
    if let [input, state] = ports {
        let input = shaped(cx, input, &[width.clone(), hidden * 4], like)?;
        return Ok([input, shaped(cx, state, &[hidden.clone(), hidden * 4], like)?]);
    }
    let both = shaped(cx, ports[0], &[width + hidden, hidden * 4], like)?;
    Ok([cx.slice(both, 0, Span::new(0, width))?, cx.slice(both, 0, Span::new(width, hidden))?])
}

/// The gates, from the sums that all four blocks of columns give.
fn activated(cx: &mut Lowering, sums: ValueId, hidden: &Dim) -> Result<Gates> {
    let is_hard =
        chosen(cx, "recurrent_activation", &[("sigmoid", false), ("hard_sigmoid", true)])?;
    let [i, j, f, o] = gate_order(cx)?.map(|block| blocks(cx, sums, hidden, [block, 1]));
    let f = cx.map_with(Add, f?, cx.attr("forget_bias")?)?;
    let [i, f, o] = [i?, f, o?].map(|sum| match is_hard {
        true => cx.steps(sum, [(Mul, 0.2), (Add, 0.5), (Max, 0.0), (Min, 1.0)]),
        false => cx.map(Sigmoid, [sum]),
    });
    Ok([i?, cx.map(Tanh, [j?])?, f?, o?])
}

/// The cell's next state.
pub(super) fn remembered(cx: &mut Lowering, c: ValueId, [i, j, f, _]: Gates) -> Result<ValueId> {
    let c = cx.compute([c, i, j, f], |[c, i, j, f]| f * c + i * j)?;
    clip(cx)?.map_or(Ok(c), |bound| cx.steps(c, [(Max, -bound), (Min, bound)]))
}

/// The next `h` and `c`.
fn advanced(cx: &mut Lowering, c: ValueId, gates: Gates) -> Result<[ValueId; 2]> {
    let c = remembered(cx, c, gates)?;
    let squashed = cx.map(Tanh, [c])?;
    Ok([cx.mul(gates[3], squashed)?, c])
}

/// `y`, `h`, `c`, the gates and `tanh(c)` of every step. With `only_last`, `h` and `c` are not.
fn run(cx: &mut Lowering, weight_ports: &[&str], only_last: bool) -> Result<Outputs> {
    let mut types = [type_of(cx, &["b", "x"])?; 8];
    if type_of(cx, &["x"])? == DataType::Float16 {
        types[1] = DataType::Float16;
    }
    cx.output_types(&types);
    let hidden = hidden_size(cx, weight_ports[0], 4)?;
    let steps = Steps::read(cx, Pass::Forward, "x", hidden.clone())?;
    let [of_input, of_state] =
        weights(cx, weight_ports, [&cx.dim(steps.first, 2)?, &hidden], steps.first)?;
    let direct = cx.matmul(steps.first, of_input)?;
    let direct = with_bias(cx, direct, "b")?;
    let initial = [steps.state(cx, "init_h")?, steps.state(cx, "init_c")?];
    let (last, stacks) = steps.run(cx, Pass::Forward, initial, &[direct], |cx, [h, c], now| {
        let recurrent = cx.matmul(h, of_state)?;
        let sums = cx.add(now[0], recurrent)?;
        let gates = activated(cx, sums, &hidden)?;
        Ok((advanced(cx, c, gates)?, vec![sums]))
    })?;

    // The gates are made again from their sums, which costs nothing unless something reads them.
    let ([i, j, f, o], squashed) = (activated(cx, stacks[2], &hidden)?, cx.map(Tanh, [stacks[1]])?);
    let mut outputs = [stacks[0], stacks[0], stacks[1], i, j, f, o, squashed];
    for (port, output) in outputs.iter_mut().enumerate() {
        *output = match port {
            1 | 2 if only_last => cx.unsqueeze(last[port - 1], 0)?,
            1 | 2 => steps.restored(cx, *output)?,
            _ => steps.masked(cx, *output).and_then(|masked| steps.restored(cx, masked))?,
        };
    }
    cast_each(cx, &outputs, &types)
}

pub(super) fn layer(cx: &mut Lowering) -> Result<Outputs> {
    cx.input("b")?;
    run(cx, &["w"], false)
}

pub(super) fn layer_v2(cx: &mut Lowering) -> Result<Outputs> {
    run(cx, &["weight_input", "weight_hidden"], true)
}

pub(super) fn cell(cx: &mut Lowering) -> Result<Outputs> {
    let (types, _) = (typed_like(cx, ["c", "h", "c", "c", "c", "c", "c"])?, cx.input("b")?);
    require_plain(cx)?;
    let (x, hidden) = (cx.input("x")?, hidden_size(cx, "w", 4)?);
    let ([batch, width], x) = (cx.dims(x, "x")?, cx.wide_float(x, "x")?);
    let [h, c] = ["h", "c"].map(|port| shaped(cx, port, &[batch.clone(), hidden.clone()], x));
    let (both, w) = (cx.concat(&[x, h?], 1)?, shaped(cx, "w", &[width + &hidden, &hidden * 4], x)?);
    let sums = cx.matmul(both, w)?;
    let sums = with_bias(cx, sums, "b")?;
    let gates @ [i, j, f, o] = activated(cx, sums, &hidden)?;
    let [h, c] = advanced(cx, c?, gates)?;
    let squashed = cx.map(Tanh, [c])?;
    cast_each(cx, &[c, h, i, j, f, o, squashed], &types)
}
