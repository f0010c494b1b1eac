import inspect

import numpy as np
import pytest

import ge
from ge.es import GraphBuilder, InputType
from ge.es import all as es

from .arrays import difference, f16, f32, f64, floats, i32, ints, sample
from .counterparts import tensorflow, torch
from .harness import case, cases

SIGNED_STATE = ["var", "m", "mg", "mom", "linear", "gradient_accumulator"]
POSITIVE_STATE = ["accum", "v", "vhat", "ms", "accum_update", "gradient_squared_accumulator"]
STATE = {name: sample((4, 3), seed=seed) / 2 for seed, name in enumerate(SIGNED_STATE)} | {
    name: sample((4, 3), low=1.5, high=3, seed=seed) for seed, name in enumerate(POSITIVE_STATE)
}
GRAD = sample((4, 3), seed=20)
SETTINGS = {
    **{"lr": 0.25, "alpha": 0.375, "momentum": 0.625, "rho": 0.875, "epsilon": 0.125},
    **{"beta": 0.75, "beta1": 0.75, "beta2": 0.875, "beta1_power": 0.5, "beta2_power": 0.625},
    **{"l1": 0.5, "l2": 0.25, "l2_shrinkage": 0.125, "lr_power": -0.75},
    **{"logbase": 1.5, "sign_decay": 0.5},
}
FLAGS = {"use_nesterov": True, "update_slots": False}
METHODS = [
    "AdaMax",
    "Momentum",
    "KerasMomentum",
    "AdamWithAmsgrad",
    "PowerSign",
    "AddSign",
    "CenteredRMSProp",
    "Adagrad",
    "AdagradV2",
    "AdagradDA",
    "RMSProp",
    "ProximalAdagrad",
    "Ftrl",
    "FtrlV2",
    "Adam",
    "Adadelta",
]
SPARSE_METHODS = [
    "Adagrad",
    "AdagradV2",
    "ProximalAdagrad",
    "Ftrl",
    "FtrlV2",
    "RMSProp",
    "Adadelta",
]
# Each operator, and TensorFlow's.
OPTIMIZERS = {
    **{f"Apply{name}{twin}": f"Apply{name}" for name in METHODS for twin in ("", "D")},
    **{f"SparseApply{n}{twin}": f"SparseApply{n}" for n in SPARSE_METHODS for twin in ("", "D")},
    **{name: name for name in ("ApplyGradientDescent", "ApplyProximalGradientDescent")},
    "ApplyAdamWithAmsgradV2": "ApplyAdamWithAmsgrad",
}


class Step:
    """The arguments of one step of an optimiser."""

    def __init__(self, op, dtype=f32, flags=False):
        self.op, self.parameters = op, inspect.signature(getattr(es, op)).parameters
        gradients = {name: GRAD.astype(dtype) for name in ("grad", "delta")}
        others = {"indices": ints([2, 0, 2, 2], i32), "global_step": ints(3)}
        self.state = self.taken({name: x.astype(dtype) for name, x in STATE.items()})
        self.operands = self.taken(gradients | others)
        self.settings = self.taken({name: floats(x, dtype) for name, x in SETTINGS.items()})
        self.flags = self.taken(FLAGS) if flags else {}
        has_all = op.endswith(("D", "AmsgradV2")) or op.startswith("Sparse")
        self.outputs = len(self.state) if has_all else 1

    def taken(self, named):
        return {name: named[name] for name in self.parameters if name in named}

    def arguments(self, **changed):
        settings = {
            name: float(x) if self.parameters[name].annotation == "float" else x
            for name, x in self.settings.items()
        }
        return self.state | self.operands | settings | self.flags | changed

    def next_state(self):
        names = self.state | self.operands | self.settings | self.flags
        lines = [f"{name} = tf.Variable({name})" for name in self.state]
        passed = ", ".join(f"{name}={name}{'.handle' * (name in self.state)}" for name in names)
        lines.append(f"tf.raw_ops.Resource{OPTIMIZERS[self.op]}({passed})")
        lines.append(", ".join(f"{name}.value()" for name in self.state))
        found = tensorflow("\n".join(lines), **names)
        return found if isinstance(found, list) else [found]


@cases(*OPTIMIZERS)
def test_steps(op):
    steps = [Step(op), Step(op, f64, flags=True)]
    for step in steps:
        yield case(**step.arguments()).gives(*step.next_state()[: step.outputs])
    step = steps[0]
    halves = (x.astype(f16) for x in step.next_state()[: step.outputs])
    yield case(**Step(op, f16).arguments()).gives(*halves)
    gradient = "grad" if "grad" in step.operands else "delta"
    named = dict.fromkeys([*step.state, *[gradient] * op.startswith("Apply")], "f32[n,3]")
    yield case(**step.arguments(**named)).infers(*["f32[n,3]"] * step.outputs)
    yield case(**step.arguments(**{gradient: GRAD[:, 1:]})).fails("shape-mismatch", f"`{gradient}`")
    yield case(**step.arguments(var=GRAD.astype(i32))).fails("type-mismatch", "`var`")
    if op.startswith("Sparse"):
        nothing = {"grad": GRAD[:0], "indices": ints([], i32)}
        yield case(**step.arguments(**nothing)).gives(*step.state.values())
        beyond = step.arguments(indices=ints([0, 1, 2, 4], i32))
        yield case(**beyond).fails_to_run("index-out-of-range")


@cases("FusedMulApplyMomentum", "FusedMulApplyKerasMomentum", "FusedMulApplyMomentumExtern")
def test_steps_with_a_scaled_gradient(op):
    has_copy = op.endswith("Extern")
    for flags in (False, True):
        step = Step(op.removeprefix("FusedMul").removesuffix("Extern"), flags=flags)
        arguments = step.arguments(**{"var_copy": np.zeros((4, 3), f16)} if has_copy else {})
        arguments |= {"x1": arguments.pop("grad") * 4, "x2": floats([0.25])}
        var, accum = step.next_state()
        yield case(**arguments).gives(var, *[var.astype(f16)] * has_copy, accum)
    named = arguments | dict.fromkeys(["var", "accum", "x1"], "f32[n,3]")
    yield case(**named).infers("f32[n,3]", *["f16[n,3]"] * has_copy, "f32[n,3]")
    yield case(**arguments | {"x2": GRAD}).fails("shape-mismatch", "`x2`")


SGD_SETTINGS = [
    (0.5, {"dampening": 0.25, "weight_decay": 0.125}),
    (0.5, {"nesterov": True}),
    (0.0, {"dampening": 0.25}),
]


def sgd_steps(momentum, attributes):
    """PyTorch's parameters after one step and after two, and then its first momentum."""
    code = """
        optimizer = torch.optim.SGD([x], 0.25, momentum, **dict(attributes))
        x.grad = grad
        optimizer.step()
        first = x.clone(), optimizer.state[x].get("momentum_buffer", x * 0).clone()
        optimizer.step()
        first[0], x, first[1]
    """
    return torch(
        code, x=STATE["var"], grad=GRAD, momentum=momentum, attributes=[*attributes.items()]
    )


@cases("SGD")
def test_sgd(op):
    x, lr, ones = STATE["var"], floats([0.25]), np.ones_like(GRAD)
    for momentum, attributes in SGD_SETTINGS:
        first, second, accum = sgd_steps(momentum, attributes)
        yield case(x, GRAD, lr, ones, floats(momentum), ones, **attributes).gives(first)
        yield case(first, GRAD, lr, accum, floats(momentum), ones * 0, **attributes).gives(second)
    yield case(*["f16[n]", "f16[n]", 0.25, "f16[n]", 0.5, "f16[n]"]).infers("f16[n]")
    yield case(x, GRAD, lr, ones, lr, ones[0]).fails("shape-mismatch", "`stat`")


@pytest.mark.parametrize("optimize", [False, True])
@pytest.mark.parametrize(("momentum", "attributes"), SGD_SETTINGS)
def test_sgd_remembers_its_first_step(momentum, attributes, optimize):
    builder, ones = GraphBuilder(), np.ones_like(GRAD)
    start = {"x": STATE["var"], "accum": ones, "stat": ones}
    x, accum, stat = (builder.create_variable(0, name, value=x) for name, x in start.items())
    y = es.SGD(x, GRAD, 0.25, accum, momentum, stat, **attributes)
    compiled = ge.compile(builder.build_and_reset([y]), optimize=optimize)
    for expected in sgd_steps(momentum, attributes)[:2]:
        assert not difference(compiled()[0], expected)


@pytest.mark.parametrize("optimize", [False, True])
@pytest.mark.parametrize("holder", ["variable", "RefData"])
@pytest.mark.parametrize("op", OPTIMIZERS)
def test_all_the_state_is_overwritten(op, holder, optimize):
    step, builder = Step(op), GraphBuilder()
    places = {
        name: builder.create_variable(index, name, value=x)
        if holder == "variable"
        else builder.create_input(index, type_str=InputType.REF_DATA, shape=["n", 3])
        for index, (name, x) in enumerate(step.state.items())
    }
    getattr(es, op)(**step.arguments(**places))
    graph = builder.build_and_reset([builder.create_scalar_float(0)])
    compiled = ge.compile(graph, optimize=optimize)
    for _ in range(2):
        if holder == "variable":
            compiled()
            found = compiled.get_variables()
            # They then have memory of their own, which the next run writes in place.
            compiled.set_variables(step.state)
        else:
            found = {name: x.copy() for name, x in step.state.items()}
            compiled(*found.values())
        for name, expected in zip(step.state, step.next_state(), strict=True):
            assert not difference(found[name], expected), name
