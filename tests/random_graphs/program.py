"""A graph as plain data, which can be built with `ge`, printed, interpreted and shrunk."""

from contextlib import nullcontext
from dataclasses import dataclass, field

import numpy as np

from ge.es import GraphBuilder, InputType, control_dependency_scope
from ge.es import all as es
from ge.graph import Format
from operators.arrays import GE_TYPE, NUMPY_TYPE, describe
from operators.harness import inferred_shape, signature, tensors_of

from .layouts import labelled

# Each graph runs twice in one session, with other feeds and other values of its named sizes.
RUNS = 2


@dataclass(frozen=True)
class Ref:
    number: int

    def __repr__(self):
        return f"v{self.number}"


@dataclass(frozen=True)
class Number:
    """Written as it is in the call, so that it takes the type of the tensor beside it."""

    value: int | float

    def __repr__(self):
        return repr(self.value)


@dataclass(frozen=True)
class Input:
    dtype: np.dtype
    shape: tuple | None
    feeds: tuple = ()  # One a run. A subgraph's inputs have none.
    is_written: bool = False  # Whether it is a `RefData`.
    failing: np.ndarray | None = None  # A feed that makes the first run fail part-way.

    def __repr__(self):
        notes = ["written in place"] * self.is_written
        notes += [] if self.failing is None else [f"failing with {describe(self.failing)}"]
        return ", ".join([signature(self.dtype, self.shape), *map(describe, self.feeds), *notes])


@dataclass(frozen=True, eq=False)
class Step:
    """One node. `Data` takes an `Input`, and `Const` and `Variable` take an array."""

    op: str
    arguments: tuple
    keywords: dict = field(default_factory=dict)
    results: tuple = ()
    after: tuple = ()
    declares: str | None = None  # The layout that its result is labelled with.
    inherits: str | None = (
        None  # The layout that reaches it from upstream, and that it is not told.
    )
    known: tuple | None = None  # Its operands' arrays and its results, where there is no model.

    def operands(self):
        return list(leaves([*self.arguments, *self.keywords.values()], Ref))

    def __str__(self):
        def text(value):
            return describe(value) if isinstance(value, np.ndarray) else repr(value)

        keywords = [f"{name}={text(value)}" for name, value in self.keywords.items()]
        call = f"{self.op}({', '.join([*map(text, self.arguments), *keywords])})"
        after = f" after {list(self.after)}" if self.after else ""
        layouts = [f" {key} {getattr(self, key)}" for key in ("declares", "inherits")]
        layouts = "".join(text for text in layouts if "None" not in text)
        return f"{', '.join(map(repr, self.results))} = {call}{after}{layouts}"


@dataclass(frozen=True)
class Program:
    steps: tuple
    outputs: tuple

    def inputs(self):
        return [step.arguments[0] for step in self.steps if step.op == "Data"]

    def feeds(self, run):
        return [declared.feeds[run].copy() for declared in self.inputs()]

    def failing_feeds(self):
        """None unless the first run can be made to fail."""
        if all(declared.failing is None for declared in self.inputs()):
            return None
        pairs = zip(self.inputs(), self.feeds(0), strict=True)
        return [feed if declared.failing is None else declared.failing for declared, feed in pairs]

    def operators(self):
        bodies = leaves([list(step.arguments) for step in self.steps], Program)
        return {step.op for step in self.steps}.union(*(body.operators() for body in bodies))

    def __repr__(self):
        lines = "\n".join([*map(str, self.steps), f"return {list(self.outputs)}"])
        return "{\n    " + lines.replace("\n", "\n    ") + "\n}"


def leaves(value, kind):
    if isinstance(value, kind):
        yield value
    elif isinstance(value, list):
        for member in value:
            yield from leaves(member, kind)


def substitute(value, kind, replacement):
    """`value`, with `replacement(leaf)` for each leaf of type `kind`."""
    if isinstance(value, list):
        return [substitute(member, kind, replacement) for member in value]
    return replacement(value) if isinstance(value, kind) else value


def _create_input(builder, index, declared):
    if not declared.feeds:
        return builder.create_input(index)
    kind = InputType.REF_DATA if declared.is_written else InputType.DATA
    shape = None if declared.shape is None else list(declared.shape)
    return builder.create_input(
        index, type_str=kind, data_type=GE_TYPE[declared.dtype], shape=shape
    )


def _build(program, name):
    """The builder, and the tensor of each output."""
    builder, holders, inputs = GraphBuilder(name), {}, 0

    def subgraph(body):
        inner, outputs = _build(body, "body")
        return inner.build_and_reset(outputs)

    def lift(value):
        value = substitute(substitute(value, Program, subgraph), Number, lambda n: n.value)
        return substitute(value, Ref, holders.get)

    for step in program.steps:
        first = next(iter(step.arguments), None)
        after = [holders[ref] for ref in step.after]
        with control_dependency_scope(after) if after else nullcontext():
            if step.op == "Data":
                result = _create_input(builder, inputs, first)
                inputs += 1
            elif step.op == "Const":
                result = builder.create_const(first)
            elif step.op == "Variable":
                result = builder.create_variable(0, repr(step.results[0]), value=first)
            else:
                keywords = {key: lift(value) for key, value in step.keywords.items()}
                arguments = [*map(lift, step.arguments)]
                if step.inherits:
                    keywords.pop("data_format", None)
                elif not step.known:
                    arguments = labelled(step, arguments)
                result = getattr(es, step.op)(*arguments, **keywords, owner_builder=builder)
        if step.declares:
            result.set_format(Format[f"FORMAT_{step.declares}"])
        if step.op != "Assert":
            holders.update(zip(step.results, tensors_of(result), strict=True))
    return builder, [holders[ref] for ref in program.outputs]


def build(program):
    """The graph, and the inferred type and shape of each output."""
    builder, outputs = _build(program, "random")
    # An input without a shape reports [], but takes any.
    unshaped = [
        s.results[0] for s in program.steps if s.op == "Data" and s.arguments[0].shape is None
    ]
    inferred = [
        (NUMPY_TYPE.get(y.data_type), None if ref in unshaped else inferred_shape(y))
        for ref, y in zip(program.outputs, outputs, strict=True)
    ]
    return builder.build_and_reset(outputs), inferred
