//! The GRU, forward and backward.

use ge_prim::Scalar::{Sigmoid, Tanh};
use ge_prim::term::Formulas;
use ge_prim::{Lowering, Outputs, Result, ValueId};

use super::steps::{Pass, Steps};
use super::{
    before_product, blocks, cast_each, hidden_size, of_parameters, require_no_clip, shaped,
    sigmoid_slope, tanh_slope, type_of, typed_like, with_bias,
};
use crate::checks::Checks;

/// The blocks of the weights' columns that the update and the reset gate have. The third is the
/// candidate's.
fn gate_order(cx: &Lowering) -> Result<[usize; 2]> {
    cx.choice("gate_order", &[("zrh", [0, 1]), ("rzh", [1, 0])])
}

/// The steps of the input `port`, and `weight_hidden`.
fn read(cx: &mut Lowering, pass: Pass, port: &str) -> Result<(Steps, ValueId)> {
    require_no_clip(cx)?;
    let hidden = hidden_size(cx, "weight_hidden", 3)?;
    let steps = Steps::read(cx, pass, port, hidden.clone())?;
    let weight = shaped(cx, "weight_hidden", &[hidden.clone(), hidden * 3], steps.first)?;
    Ok((steps, weight))
}

fn input_weight(cx: &mut Lowering, steps: &Steps) -> Result<ValueId> {
    shaped(cx, "weight_input", &[cx.dim(steps.first, 2)?, &steps.hidden * 3], steps.first)
}

/// `direct` makes what the inputs add to the gates from the steps of the input `port`.
fn run(
    cx: &mut Lowering,
    port: &str,
    direct: fn(&mut Lowering, &Steps) -> Result<ValueId>,
) -> Result<Outputs> {
    let types = [type_of(cx, &["bias_input", "bias_hidden", "init_h", port])?; 6];
    cx.output_types(&types);
    let (steps, weight) = read(cx, Pass::Forward, port)?;
    let (hidden, direct) = (&steps.hidden, direct(cx, &steps)?);
    let zeros = cx.full(0.0, cx.data_type(weight), &[hidden * 3])?;
    let bias = with_bias(cx, zeros, "bias_hidden")?;
    let recur = |cx: &mut Lowering, h, which| {
        let (weight, bias) = (blocks(cx, weight, hidden, which)?, blocks(cx, bias, hidden, which)?);
        let product = cx.matmul(h, weight)?;
        cx.add(product, bias)
    };
    let (initial, resets_after) = (steps.state(cx, "init_h")?, cx.attr("reset_after")?);
    let (_, stacks) = steps.run(cx, Pass::Forward, [initial], &[direct], |cx, [h], now| {
        let recurrent = recur(cx, h, [0, if resets_after { 3 } else { 2 }])?;
        let [update, reset] = gate_order(cx)?.map(|block| {
            let [a, b] = [now[0], recurrent].map(|sums| blocks(cx, sums, hidden, [block, 1]));
            let sum = cx.add(a?, b?)?;
            cx.map(Sigmoid, [sum])
        });
        let (update, reset) = (update?, reset?);
        let (of_state, recalled) = if resets_after {
            let of_state = blocks(cx, recurrent, hidden, [2, 1])?;
            (of_state, cx.mul(reset, of_state)?)
        } else {
            let allowed = cx.mul(reset, h)?;
            recur(cx, allowed, [2, 1]).map(|of_state| (of_state, of_state))?
        };
        let of_input = blocks(cx, now[0], hidden, [2, 1])?;
        let sum = cx.add(of_input, recalled)?;
        let candidate = cx.map(Tanh, [sum])?;
        let h = cx.compute([h, update, candidate], |[h, z, new]| new + z * (h - new))?;
        Ok(([h], vec![update, reset, candidate, of_state]))
    })?;
    let mut outputs = stacks.iter().map(|&x| steps.masked(cx, x)).collect::<Result<Vec<_>>>()?;
    outputs.insert(1, stacks[0]);
    let outputs = outputs.into_iter().map(|x| steps.restored(cx, x)).collect::<Result<Vec<_>>>()?;
    cast_each(cx, &outputs, &types)
}

pub(super) fn layer(cx: &mut Lowering) -> Result<Outputs> {
    run(cx, "x", |cx, steps| {
        let weight = input_weight(cx, steps)?;
        let product = cx.matmul(steps.first, weight)?;
        with_bias(cx, product, "bias_input")
    })
}

pub(super) fn hidden_side(cx: &mut Lowering) -> Result<Outputs> {
    const PORT: &str = "x_weight_input";
    run(cx, PORT, |cx, steps| {
        let [count, batch, _] = cx.dims(steps.first, PORT)?;
        cx.require_lengths(steps.first, &[count, batch, &steps.hidden * 3], PORT)?;
        Ok(steps.first)
    })
}

pub(super) fn gradient(cx: &mut Lowering) -> Result<Outputs> {
    let weights = ["weight_input", "weight_hidden"];
    let types = typed_like(cx, [weights[0], weights[1], weights[0], weights[1], "x", "init_h"])?;
    cx.require_defaults(&["reset_after"])?;
    let ((steps, of_state), _) = (read(cx, Pass::Backward, "x")?, cx.input("dh")?);
    let (initial, states) = (steps.state(cx, "init_h")?, steps.sequence(cx, "h")?);
    let mut sequences = vec![steps.previous(cx, initial, states)?];
    for port in ["dy", "update", "reset", "new", "hidden_new"] {
        sequences.push(steps.sequence(cx, port)?);
    }
    let (last, [update_block, _]) = (steps.state(cx, "dh")?, gate_order(cx)?);
    let ([dh], stacks) = steps.run(cx, Pass::Backward, [last], &sequences, |cx, [dh], now| {
        let [of_update, of_reset, of_candidate, of_recalled, kept] =
            cx.compute_from(&[&[dh], now].concat(), |terms| {
                let [dh, before, dy, z, r, new, recalled] = std::array::from_fn(|k| terms[k]);
                let dh = dh + dy;
                let of_candidate = dh * (1.0 - z) * tanh_slope(new);
                let of_update = dh * (before - new) * sigmoid_slope(z);
                let of_reset = of_candidate * recalled * sigmoid_slope(r);
                [of_update, of_reset, of_candidate, of_candidate * r, dh * z]
            })?;
        let mut gates = [of_update, of_reset];
        gates.swap(0, update_block);
        let direct = cx.concat(&[gates[0], gates[1], of_candidate], 1)?;
        let recurrent = cx.concat(&[gates[0], gates[1], of_recalled], 1)?;
        let through = before_product(cx, recurrent, of_state)?;
        Ok(([cx.add(kept, through)?], vec![direct, recurrent]))
    })?;

    let (direct, recurrent) = (steps.masked(cx, stacks[0])?, steps.masked(cx, stacks[1])?);
    let [dw_input, db_input] = of_parameters(cx, steps.first, direct)?;
    let [dw_hidden, db_hidden] = of_parameters(cx, sequences[0], recurrent)?;
    let of_input = input_weight(cx, &steps)?;
    let dx = before_product(cx, direct, of_input)?;
    let dx = steps.restored(cx, dx)?;
    cast_each(cx, &[dw_input, dw_hidden, db_input, db_hidden, dx, dh], &types)
}
