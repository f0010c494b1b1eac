//! Optimisers. Each overwrites all its state, whether or not it has outputs for it.
//!
//! A step is one formula, which the engine runs as one pass over memory.

mod methods;
mod sparse;
mod state;

use ge_prim::term::Term;
use ge_prim::{Lowering, Outputs, Result};

use self::methods::{Adadelta, Adagrad, Ftrl, Method, ProximalAdagrad, Real, RmsProp, proximal};
use self::sparse::sparse;
use self::state::State;
use crate::operator::{Operator, Rule};
use crate::{Table, op};

pub(crate) const OPERATORS: Table = &[
    optimizer("ApplyGradientDescent", &["var"], gradient_descent),
    optimizer("ApplyProximalGradientDescent", &["var"], proximal_descent),
    optimizer("ApplyMomentum", &MOMENTUM, |cx| momentum(cx, Velocity::OfGradients))
        .twin("ApplyMomentumD"),
    optimizer("ApplyKerasMomentum", &MOMENTUM, |cx| momentum(cx, Velocity::OfSteps))
        .twin("ApplyKerasMomentumD"),
    optimizer("FusedMulApplyMomentum", &MOMENTUM, |cx| scaled_momentum(cx, Velocity::OfGradients)),
    optimizer("FusedMulApplyKerasMomentum", &MOMENTUM, |cx| scaled_momentum(cx, Velocity::OfSteps)),
    optimizer("FusedMulApplyMomentumExtern", &WITH_COPY, momentum_with_copy),
    optimizer("SGD", &SGD, sgd),
    optimizer("ApplyAdam", &ADAM, adam).twin("ApplyAdamD"),
    optimizer("ApplyAdaMax", &ADAM, ada_max).twin("ApplyAdaMaxD"),
    optimizer("ApplyAdamWithAmsgrad", &AMSGRAD, amsgrad).twin("ApplyAdamWithAmsgradD"),
    optimizer("ApplyAdamWithAmsgradV2", &AMSGRAD, amsgrad),
    optimizer("ApplyAddSign", &SIGNED, add_sign).twin("ApplyAddSignD"),
    optimizer("ApplyPowerSign", &SIGNED, power_sign).twin("ApplyPowerSignD"),
    optimizer("ApplyCenteredRMSProp", &CENTRED, centred_rms_prop).twin("ApplyCenteredRMSPropD"),
    optimizer("ApplyAdagradDA", &DUAL, dual_averaging).twin("ApplyAdagradDAD"),
    optimizer("ApplyAdagrad", &Adagrad::STATE, |cx| dense(cx, adagrad(cx)?)).twin("ApplyAdagradD"),
    optimizer("ApplyAdagradV2", &Adagrad::STATE, |cx| dense(cx, adagrad(cx)?))
        .twin("ApplyAdagradV2D"),
    optimizer("ApplyProximalAdagrad", &ProximalAdagrad::STATE, |cx| dense(cx, ProximalAdagrad))
        .twin("ApplyProximalAdagradD"),
    optimizer("ApplyAdadelta", &Adadelta::STATE, |cx| dense(cx, Adadelta)).twin("ApplyAdadeltaD"),
    optimizer("ApplyRMSProp", &RmsProp::STATE, |cx| dense(cx, RmsProp)).twin("ApplyRMSPropD"),
    optimizer("ApplyFtrl", &Ftrl::STATE, |cx| dense(cx, Ftrl)).twin("ApplyFtrlD"),
    optimizer("ApplyFtrlV2", &Ftrl::STATE, |cx| dense(cx, Ftrl)).twin("ApplyFtrlV2D"),
    op("SparseApplyAdagrad", |cx| sparse(cx, adagrad(cx)?)).twin("SparseApplyAdagradD"),
    op("SparseApplyAdagradV2", |cx| sparse(cx, adagrad(cx)?)).twin("SparseApplyAdagradV2D"),
    op("SparseApplyProximalAdagrad", |cx| sparse(cx, ProximalAdagrad))
        .twin("SparseApplyProximalAdagradD"),
    op("SparseApplyAdadelta", |cx| sparse(cx, Adadelta)).twin("SparseApplyAdadeltaD"),
    op("SparseApplyRMSProp", |cx| sparse(cx, RmsProp)).twin("SparseApplyRMSPropD"),
    op("SparseApplyFtrl", |cx| sparse(cx, Ftrl)).twin("SparseApplyFtrlD"),
    op("SparseApplyFtrlV2", |cx| sparse(cx, Ftrl)).twin("SparseApplyFtrlV2D"),
];

const MOMENTUM: [&str; 2] = ["var", "accum"];
const WITH_COPY: [&str; 3] = ["var", "accum", "var_copy"];
const SGD: [&str; 3] = ["parameters", "accum", "stat"];
const ADAM: [&str; 3] = ["var", "m", "v"];
const AMSGRAD: [&str; 4] = ["var", "m", "v", "vhat"];
const SIGNED: [&str; 2] = ["var", "m"];
const CENTRED: [&str; 4] = ["var", "mg", "ms", "mom"];
const DUAL: [&str; 3] = ["var", "gradient_accumulator", "gradient_squared_accumulator"];

const fn optimizer(name: &'static str, state: &'static [&'static str], rule: Rule) -> Operator {
    op(name, rule).writes(state).keeps(state)
}

fn dense<M: Method<S, H>, const S: usize, const H: usize>(
    cx: &mut Lowering,
    method: M,
) -> Result<Outputs> {
    State::read(cx, M::STATE)?
        .step(cx, "grad", M::SETTINGS, |state, grad, settings| method.step(state, grad, settings))
}

fn adagrad(cx: &Lowering) -> Result<Adagrad> {
    Ok(Adagrad { accumulates: cx.attr("update_slots")? })
}

fn gradient_descent(cx: &mut Lowering) -> Result<Outputs> {
    State::read(cx, ["var"])?.step(cx, "delta", ["alpha"], |[var], grad, [lr]| [var - grad * lr])
}

fn proximal_descent(cx: &mut Lowering) -> Result<Outputs> {
    let state = State::read(cx, ["var"])?;
    state.step(cx, "delta", ["alpha", "l1", "l2"], |[var], grad, settings| {
        [proximal(var, grad, settings)]
    })
}

/// What a momentum accumulates: the gradients or, as in Keras, the steps.
#[derive(Clone, Copy)]
enum Velocity {
    OfGradients,
    OfSteps,
}

impl Velocity {
    fn step<'f>(
        self,
        looks_ahead: bool,
        [var, accum]: [Term<'f>; 2],
        grad: Term<'f>,
        [lr, momentum]: [Term<'f>; 2],
    ) -> [Term<'f>; 2] {
        let push = match self {
            Self::OfGradients => grad,
            Self::OfSteps => grad * -lr,
        };
        let accum = accum * momentum + push;
        let direction = if looks_ahead { accum * momentum + push } else { accum };
        match self {
            Self::OfGradients => [var - direction * lr, accum],
            Self::OfSteps => [var + direction, accum],
        }
    }
}

fn momentum(cx: &mut Lowering, velocity: Velocity) -> Result<Outputs> {
    let nesterov = cx.attr("use_nesterov")?;
    State::read(cx, MOMENTUM)?.step(cx, "grad", ["lr", "momentum"], |state, grad, settings| {
        velocity.step(nesterov, state, grad, settings)
    })
}

fn scaled_momentum(cx: &mut Lowering, velocity: Velocity) -> Result<Outputs> {
    let (state, nesterov) = (State::read(cx, MOMENTUM)?, cx.attr("use_nesterov")?);
    state.step(cx, "x1", ["x2", "lr", "momentum"], |state, grad, [scale, settings @ ..]| {
        velocity.step(nesterov, state, grad * scale, settings)
    })
}

fn momentum_with_copy(cx: &mut Lowering) -> Result<Outputs> {
    let (state, nesterov) = (State::read(cx, WITH_COPY)?, cx.attr("use_nesterov")?);
    state.step(
        cx,
        "x1",
        ["x2", "lr", "momentum"],
        |[state @ .., _], grad, [scale, settings @ ..]| {
            let [var, accum] = Velocity::OfGradients.step(nesterov, state, grad * scale, settings);
            [var, accum, var]
        },
    )
}

fn sgd(cx: &mut Lowering) -> Result<Outputs> {
    let (dampening, decay) = (cx.attr::<f64>("dampening")?, cx.attr::<f64>("weight_decay")?);
    let (state, nesterov) = (State::read(cx, SGD)?, cx.attr::<bool>("nesterov")?);
    state.step(
        cx,
        "gradient",
        ["learning_rate", "momentum"],
        |[var, old, stat], grad, [lr, momentum]| {
            let grad = if decay == 0.0 { grad } else { grad + var * decay };
            let (has_momentum, is_first) = (momentum.above(0.0), stat.above(0.0));
            let accum = grad.kept_if(is_first, old * momentum + grad * (1.0 - dampening));
            let direction = if nesterov { grad + accum * momentum } else { accum };
            [
                var - direction.kept_if(has_momentum, grad) * lr,
                accum.kept_if(has_momentum, old),
                stat.replaced_if(has_momentum & is_first, 0.0),
            ]
        },
    )
}

const ADAM_SETTINGS: [&str; 6] = ["beta1", "beta2", "epsilon", "lr", "beta1_power", "beta2_power"];

/// The learning rate, with the bias of both moments toward 0 corrected.
fn unbiased([lr, beta1_power, beta2_power]: [Term; 3]) -> Term {
    lr * (1.0 - beta2_power).sqrt() / (1.0 - beta1_power)
}

fn adam(cx: &mut Lowering) -> Result<Outputs> {
    let (state, nesterov) = (State::read(cx, ADAM)?, cx.attr::<bool>("use_nesterov")?);
    state.step(
        cx,
        "grad",
        ADAM_SETTINGS,
        |[var, m, v], grad, [beta1, beta2, epsilon, rate @ ..]| {
            let (m, v) = (m.averaged(grad, beta1), v.averaged(grad.square(), beta2));
            let direction = if nesterov { m.averaged(grad, beta1) } else { m };
            [var - direction * unbiased(rate) / (v.sqrt() + epsilon), m, v]
        },
    )
}

fn amsgrad(cx: &mut Lowering) -> Result<Outputs> {
    State::read(cx, AMSGRAD)?.step(
        cx,
        "grad",
        ADAM_SETTINGS,
        |[var, m, v, most], grad, settings| {
            let [beta1, beta2, epsilon, rate @ ..] = settings;
            let (m, v) = (m.averaged(grad, beta1), v.averaged(grad.square(), beta2));
            let most = most.max(v);
            [var - m * unbiased(rate) / (most.sqrt() + epsilon), m, v, most]
        },
    )
}

fn ada_max(cx: &mut Lowering) -> Result<Outputs> {
    let (state, names) =
        (State::read(cx, ADAM)?, ["beta1", "beta2", "epsilon", "lr", "beta1_power"]);
    state.step(cx, "grad", names, |[var, m, v], grad, [beta1, beta2, epsilon, lr, power]| {
        let (m, v) = (m.averaged(grad, beta1), (v * beta2).max(grad.abs()));
        [var - m * (lr / (1.0 - power)) / (v + epsilon), m, v]
    })
}

/// `gain` takes the setting `name`, and whether the gradient agrees in sign with its average.
fn by_agreement(cx: &mut Lowering, name: &str, gain: fn([Term; 2]) -> Term) -> Result<Outputs> {
    let (state, names) = (State::read(cx, SIGNED)?, ["lr", "beta", "sign_decay", name]);
    state.step(cx, "grad", names, |[var, m], grad, [lr, beta, decay, setting]| {
        let m = m.averaged(grad, beta);
        [var - grad * lr * gain([setting, grad.sign() * m.sign() * decay]), m]
    })
}

fn add_sign(cx: &mut Lowering) -> Result<Outputs> {
    by_agreement(cx, "alpha", |[alpha, agreement]| alpha + agreement)
}

fn power_sign(cx: &mut Lowering) -> Result<Outputs> {
    by_agreement(cx, "logbase", |[log_base, agreement]| (log_base * agreement).exp())
}

fn centred_rms_prop(cx: &mut Lowering) -> Result<Outputs> {
    let state = State::read(cx, CENTRED)?;
    state.step(
        cx,
        "grad",
        RmsProp::SETTINGS,
        |[var, mg, ms, mom], grad, [lr, rho, momentum, epsilon]| {
            let (mg, ms) = (mg.averaged(grad, rho), ms.averaged(grad.square(), rho));
            let mom = mom * momentum + grad * lr / (ms - mg.square() + epsilon).sqrt();
            [var - mom, mg, ms, mom]
        },
    )
}

fn dual_averaging(cx: &mut Lowering) -> Result<Outputs> {
    let (state, names) = (State::read(cx, DUAL)?, ["lr", "l1", "l2", "global_step"]);
    state.step(cx, "grad", names, |[_, sum, squares], grad, [lr, l1, l2, steps]| {
        let (sum, squares) = (sum + grad, squares + grad.square());
        [sum.shrunk(l1 * steps) * -lr / (squares.sqrt() + l2 * steps * lr), sum, squares]
    })
}
