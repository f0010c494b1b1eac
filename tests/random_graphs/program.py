"""A graph as plain data, which can be built with `ge`, printed, interpreted and shrunk."""

import inspect
from contextlib import nullcontext
from dataclasses import dataclass, field

import numpy as np

from ge.es import GraphBuilder, TensorHolder, control_dependency_scope
from ge.es import all as es
from ge.graph import Format
from operators.arrays import GE_TYPE, NUMPY_TYPE, describe
from operators.harness import inferred_shape, signature

# Each graph runs twice in one session, with other feeds and other values of its named sizes.
RUNS = 2


@dataclass(frozen=True)
class Ref:
    number: int

    def __repr__(self):
        return f"v{self.number}"


@dataclass(frozen=True)
class Input:
    dtype: np.dtype
    shape: tuple | None
    feeds: tuple = ()  # One a run. A subgraph's inputs have none.

    def __repr__(self):
        return ", ".join([signature(self.dtype, self.shape), *map(describe, self.feeds)])


@dataclass(frozen=True, eq=False)
class Step:
    """One node. `Data` takes an `Input`, and `Const` and `Variable` take an array."""

    op: str
    arguments: tuple
    keywords: dict = field(default_factory=dict)
    results: tuple = ()
    after: tuple = ()

    def operands(self):
        return list(leaves([*self.arguments, *self.keywords.values()], Ref))

    def __str__(self):
        def text(value):
            return describe(value) if isinstance(value, np.ndarray) else repr(value)

        keywords = [f"{name}={text(value)}" for name, value in self.keywords.items()]
        call = f"{self.op}({', '.join([*map(text, self.arguments), *keywords])})"
        after = f" after {list(self.after)}" if self.after else ""
        return f"{', '.join(map(repr, self.results))} = {call}{after}"


@dataclass(frozen=True)
class Program:
    steps: tuple
    outputs: tuple

    def inputs(self):
        return [step.arguments[0] for step in self.steps if step.op == "Data"]

    def feeds(self, run):
        return [declared.feeds[run] for declared in self.inputs()]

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


# The layouts of the operators that have a channel axis and no `data_format` that they read.
USUAL_LAYOUTS = {
    "NCHW": ("PRelu", "BN", "LRN", "GroupNorm", "Adaptive", "Global", "MaxPoolWith", "GridSample"),
    "NHWC": ("ResizeBilinear", "ResizeNearest", "AscendDequant", "AscendRequant"),
}


def labelled(step, arguments):
    """The arguments, with an image and its filter labelled as the model of the step reads them."""
    parameters = inspect.signature(getattr(es, step.op)).parameters
    layout = next((k for k, stems in USUAL_LAYOUTS.items() if step.op.startswith(stems)), None)
    if layout is None and "data_format" in parameters:
        given = dict(zip(parameters, step.arguments, strict=False)) | step.keywords
        layout = given.get("data_format", parameters["data_format"].default)
    if layout is None:
        return arguments
    is_first = layout.startswith("NC") and step.op != "DepthwiseConv2D"
    filters = layout if is_first else "DHWCN" if "3D" in step.op else "HWCN"
    layouts = {"x": layout, "out_backprop": layout, "filter": filters}
    return [
        es.Identity(x).set_format(Format[f"FORMAT_{layouts[name]}"])
        if name in layouts and isinstance(x, TensorHolder)
        else x
        for name, x in zip(parameters, arguments, strict=False)
    ]


def build(program, name="random"):
    """The graph, and the inferred type and shape of each output."""
    builder, holders, inputs = GraphBuilder(name), {}, 0

    def lift(value):
        value = substitute(value, Program, lambda body: build(body, "body")[0])
        return substitute(value, Ref, holders.get)

    for step in program.steps:
        first = next(iter(step.arguments), None)
        after = [holders[ref] for ref in step.after]
        with control_dependency_scope(after) if after else nullcontext():
            if step.op == "Data":
                shape = None if first.shape is None else list(first.shape)
                result = builder.create_input(inputs, data_type=GE_TYPE[first.dtype], shape=shape)
                inputs += 1
            elif step.op == "Const":
                result = builder.create_const(first)
            elif step.op == "Variable":
                result = builder.create_variable(0, repr(step.results[0]), value=first)
            else:
                keywords = {key: lift(value) for key, value in step.keywords.items()}
                arguments = labelled(step, [*map(lift, step.arguments)])
                result = getattr(es, step.op)(*arguments, **keywords, owner_builder=builder)
        results = [result] if isinstance(result, TensorHolder) else result
        holders.update(zip(step.results, results, strict=True))
    outputs = [holders[ref] for ref in program.outputs]
    # An input without a shape reports [], but takes any.
    unshaped = [
        s.results[0] for s in program.steps if s.op == "Data" and s.arguments[0].shape is None
    ]
    inferred = [
        (NUMPY_TYPE.get(y.data_type), None if ref in unshaped else inferred_shape(y))
        for ref, y in zip(program.outputs, outputs, strict=True)
    ]
    return builder.build_and_reset(outputs), inferred
