//! The pieces of Adam, LAMB and LARS that compilers fuse. Their operands broadcast, and only an
//! output that is named like an input writes in place.

use ge_ir::{Code, DataType, TypeSet};
use ge_prim::term::{Formulas, Operand, Term};
use ge_prim::{Lowering, Outputs, Result, fail};

use crate::arguments::{one_value, typed_input};
use crate::checks::Checks;
use crate::formula::{formula, formulas};
use crate::idioms::Idioms;
use crate::statistics::sum_of_squares;
use crate::{Table, op};

pub(crate) const OPERATORS: Table = &[
    op("AdamApplyOne", adam).elementwise(),
    op("AdamApplyOneAssign", adam).elementwise(),
    op("AdamApplyOneWithDecay", adam_with_decay).elementwise(),
    op("AdamApplyOneWithDecayAssign", adam_with_decay).elementwise(),
    op("LambNextMV", |cx| lamb_next_moments(cx, false)).elementwise(),
    op("LambNextMVWithDecay", |cx| lamb_next_moments(cx, true)).elementwise(),
    op("LambNextRight", lamb_next_right).elementwise(),
    op("LambUpdateWithLr", lamb_update).elementwise(),
    op("LambUpdateWithLrV2", lamb_update_v2).elementwise(),
    op("LambApplyOptimizerAssign", lamb_apply_optimizer).elementwise(),
    op("LambApplyWeightAssign", lamb_apply_weight).elementwise(),
    op("LarsV2", lars).keeps(&["w", "g"]),
    op("LarsV2Update", lars).keeps(&["w", "g"]),
    op("ClipByNormNoDivSum", clip_divisor).elementwise(),
    op("ExponentialDecayLR", exponential_decay),
];

/// The next `v` and `m`. The weights are those of `m`, the gradient, `v` and the gradient's square.
fn moments<'f>([grad, v, m]: [Term<'f>; 3], weights: [Term<'f>; 4]) -> [Term<'f>; 2] {
    let [of_m, of_grad, of_v, of_square] = weights;
    [v * of_v + grad.square() * of_square, m * of_m + grad * of_grad]
}

#[rustfmt::skip]
fn adam(cx: &mut Lowering) -> Result<Outputs> {
    let ports = [
        "input0", "input1", "input2", "input3", "input4", "add2_y",
        "mul0_x", "mul1_x", "mul2_x", "mul3_x",
    ];
    formulas(cx, ports, |[grad, v, m, var, lr, epsilon, weights @ ..]| {
        let [v, m] = moments([grad, v, m], weights);
        [v, m, var - m / (v.sqrt() + epsilon) * lr]
    })
}

#[rustfmt::skip]
fn adam_with_decay(cx: &mut Lowering) -> Result<Outputs> {
    let ports = [
        "input0", "input1", "input2", "input3", "input4", "add2_y", "mul4_x",
        "mul0_x", "mul1_x", "mul2_x", "mul3_x",
    ];
    formulas(cx, ports, |[grad, v, m, var, lr, epsilon, decay, weights @ ..]| {
        let [v, m] = moments([grad, v, m], weights);
        [v, m, var - (m / (v.sqrt() + epsilon) + var * decay) * lr]
    })
}

#[rustfmt::skip]
fn lamb_next_moments(cx: &mut Lowering, decays_both: bool) -> Result<Outputs> {
    let ports = [
        "input_mul0", "mul0_x", "input_mul1", "mul1_sub", "input_realdiv0",
        "input_mul2", "mul2_x", "input_mul3", "mul3_sub1", "input_realdiv1",
        "input_mul4", "mul4_x", "add2_y",
    ];
    formulas(cx, ports, |[
        m, of_m, grad, of_grad, m_bias,
        v, of_v, square, of_square, v_bias,
        var, rate, epsilon,
    ]| {
        let (m, v) = (m * of_m + grad * of_grad, v * of_v + square * of_square);
        let (mean, spread, decay) = (m / m_bias, v / v_bias, var * rate);
        let step = mean / (spread.sqrt() + epsilon);
        let step = if decays_both { step + decay } else { step };
        [mean / (spread + epsilon).sqrt() + decay, m, v, step]
    })
}

fn lamb_next_right(cx: &mut Lowering) -> Result<Outputs> {
    let ports = ["input_square", "input_mul2", "mul2_x", "mul3_x", "truediv1_recip", "add2_y"];
    formulas(cx, ports, |[grad, v, of_v, of_square, correction, epsilon]| {
        let v = v * of_v + grad.square() * of_square;
        [v, (v * correction).sqrt() + epsilon]
    })
}

#[rustfmt::skip]
fn lamb_update(cx: &mut Lowering) -> Result<Outputs> {
    let ports = [
        "input_greater1", "input_greater_realdiv", "input_realdiv", "input_mul0", "input_mul1",
        "input_sub", "greater_y", "select_e", "minimum_y",
    ];
    formula(cx, ports, |[grad_norm, var_norm, step_norm, lr, step, var, least, otherwise, most]| {
        let is_trusted = grad_norm.above(least) & var_norm.above(least);
        let trust = (var_norm / step_norm).kept_if(is_trusted, otherwise);
        var - trust.min(most).max(least) * lr * step
    })
}

/// The ratio of the norms of a parameter and its step, where both are above `least`.
fn trust<'f>(
    [var, step]: [Term<'f>; 2],
    least: impl Operand<'f>,
    otherwise: impl Operand<'f>,
) -> Term<'f> {
    (var / step).kept_if(var.above(least) & step.above(least), otherwise)
}

fn lamb_update_v2(cx: &mut Lowering) -> Result<Outputs> {
    let ports = ["x3", "x4", "x5", "greater_y", "select_e", "x1", "x2"];
    formula(cx, ports, |[lr, step, var, least, otherwise, norms @ ..]| {
        var - trust(norms, least, otherwise) * lr * step
    })
}

#[rustfmt::skip]
fn lamb_apply_optimizer(cx: &mut Lowering) -> Result<Outputs> {
    let ports = [
        "grad", "inputv", "inputm", "input3", "add2_y", "steps", "do_use_weight",
        "weight_decay_rate", "mul0_x", "mul1_x", "mul2_x", "mul3_x",
    ];
    formulas(cx, ports, |[grad, v, m, var, epsilon, steps, decays, rate, weights @ ..]| {
        let ([v, m], [beta1, _, beta2, _]) = (moments([grad, v, m], weights), weights);
        let (mean, spread) = (m / (1.0 - beta1.pow(steps)), v / (1.0 - beta2.pow(steps)));
        [mean / (spread.sqrt() + epsilon) + decays * rate * var, v, m]
    })
}

fn lamb_apply_weight(cx: &mut Lowering) -> Result<Outputs> {
    let ports = ["input2", "input3", "input_param", "input0", "input1"];
    formula(cx, ports, |[lr, step, var, norms @ ..]| var - trust(norms, 0.0, 1.0) * lr * step)
}

fn lars(cx: &mut Lowering) -> Result<Outputs> {
    let [w, g] = cx.inputs(["w", "g"])?;
    cx.require_lengths(g, &cx.shape(w)?, "g")?;
    let wide = cx.wide_float(w, "w")?;
    let [of_w, of_g] = [("w_square_sum", w), ("g_square_sum", g)].map(|(port, x)| {
        if cx.prototype().input(port).is_some() {
            one_value(cx, port)
        } else {
            sum_of_squares(cx, x)
        }
    });
    let mut operands =
        [w, g, of_w?, of_g?, one_value(cx, "weight_decay")?, one_value(cx, "learning_rate")?];
    for operand in &mut operands {
        *operand = cx.cast(*operand, cx.data_type(wide))?;
    }
    let (eta, epsilon) = (cx.attr::<f64>("hyperpara")?, cx.attr::<f64>("epsilon")?);
    let clips: bool = cx.attr("use_clip")?;
    let y = cx.compute(operands, |[w, g, of_w, of_g, decay, lr]| {
        let w_norm = of_w.sqrt();
        let trust = w_norm * eta / (of_g.sqrt() + decay * w_norm + epsilon);
        (g + w * decay) * if clips { (trust / lr).min(1.0) } else { trust }
    })?;
    cx.cast_all([y], w)
}

fn clip_divisor(cx: &mut Lowering) -> Result<Outputs> {
    formula(cx, ["x", "greater_zeros", "select_ones", "maximum_ones"], |[x, zero, one, least]| {
        let is_positive = x.above(zero);
        x.kept_if(is_positive, one).sqrt().kept_if(is_positive, x).max(least)
    })
}

fn exponential_decay(cx: &mut Lowering) -> Result<Outputs> {
    if !cx.has_input("global_step") {
        return fail(
            Code::Unsupported,
            "`global_step` must be given: there is no parameter server",
        );
    }
    let (initial, rate) = (cx.input("initial_learning_rate")?, one_value(cx, "decay_rate")?);
    let [step, period] = ["global_step", "decay_steps"].map(|port| {
        typed_input(cx, port, TypeSet::INTEGERS)?;
        one_value(cx, port)
    });
    // Float64 holds the steps exactly, and a rate near 1 to a high power accurately.
    let mut operands = [initial, rate, step?, period?];
    for operand in &mut operands {
        *operand = cx.cast(*operand, DataType::Float64)?;
    }
    let is_staircase: bool = cx.attr("staircase")?;
    let y = cx.compute(operands, |[initial, rate, step, period]| {
        let periods = step / period;
        initial * rate.pow(if is_staircase { periods.floor() } else { periods })
    })?;
    cx.cast_all([y], initial)
}
