"""Tables of cases for an operator: its results, its inferred shapes and its refusals.

    @cases("BiasAdd")
    def test_bias_add(op):
        x, bias = sample((2, 3)), sample((3,))
        yield case(x, bias).gives(x + bias)
        yield case("f32[n,8]", "f32[8]").infers("f32[n,8]")
        yield case("f32[n,8]", "f32[3]", data_format="NHWC").fails("shape-mismatch", "`bias`")

A case holds the arguments of the operator's function in `ge.es.all`. An array becomes a graph
input, and so does a text such as "f32[n,?,8]" or "f32[*]" (`?` is an unknown size and `*` an
unknown rank). A list of those is a dynamic input. Anything else is passed as it is.

A case with data runs in each of `MODES`, on the reference evaluator and on the optimised plan.
"""

import os
import re
from dataclasses import dataclass, field, replace

import numpy as np
import pytest

import ge
from ge.error import GeError
from ge.es import GraphBuilder, InputType, TensorHolder
from ge.es import all as es
from ge.graph import Format

from .arrays import GE_TYPE, NUMPY_TYPE, SHORT_NAME, describe, difference
from .model import evaluate

# How arrays enter the graph: as inputs with fixed, named or no sizes, or as constants.
MODES = ("fixed", "named", "unshaped", "constant")
COVERED = set()
# What the sweeps over all operators try. A regular expression in `OPS` narrows them.
TABLES = []

_TYPE_NAMED = {name: dtype for dtype, name in SHORT_NAME.items()}
_SIGNATURE = re.compile(rf"({'|'.join(_TYPE_NAMED)})\[(.*)\]")


@dataclass(frozen=True)
class Operand:
    dtype: np.dtype
    shape: tuple | None
    array: np.ndarray | None = None
    constant: bool = False
    in_place: bool = False
    format: str = "ND"

    def __repr__(self):
        return signature(self.dtype, self.shape) if self.array is None else describe(self.array)


def const(array):
    """A constant, such as a weight or a list of axes. Only the `unshaped` mode feeds it."""
    return replace(_operand(array), constant=True)


def laid_out(operand, layout):
    """An operand whose descriptor has the format `layout`, such as "NCHW"."""
    return replace(_operand(operand), format=layout)


def in_place(array):
    """A `RefData` input, whose feed must come to equal the first result."""
    return replace(_operand(array), in_place=True)


def _operand(argument):
    if isinstance(argument, np.ndarray | np.generic):
        return Operand(argument.dtype, argument.shape, np.asarray(argument))
    if isinstance(argument, str) and (match := _SIGNATURE.fullmatch(argument)):
        sizes = [size.replace("?", "-1") for size in match[2].split(",") if size]
        shape = tuple(int(size) if size.lstrip("-").isdigit() else size for size in sizes)
        return Operand(_TYPE_NAMED[match[1]], None if match[2] == "*" else shape)
    if isinstance(argument, list):
        return [_operand(member) for member in argument]
    return argument


def signature(dtype, shape):
    sizes = ["*"] if shape is None else ["?" if size == -1 else str(size) for size in shape]
    return f"{SHORT_NAME.get(dtype, dtype)}[{','.join(sizes)}]".replace(" ", "")


def inferred_shape(tensor):
    """A tensor's shape, or None if its rank is unknown."""
    shape = list(tensor.shape)
    return None if shape == [-2] else shape


def contradiction(dtype, shape, array, sizes):
    """How an inferred type and shape contradict the real `array`, given the named `sizes`."""
    fits = shape is None or (
        len(shape) == array.ndim
        and all(
            sizes.get(size, real) == real if isinstance(size, str) else size in (-1, real)
            for size, real in zip(shape, array.shape, strict=True)
        )
    )
    if fits and dtype == array.dtype:
        return None
    return f"inferred {signature(dtype, shape)} for {signature(array.dtype, array.shape)}"


def tensors_of(result):
    """What an operator's function returned, as a flat list."""
    members = [result] if isinstance(result, TensorHolder) else result
    return [t for m in members for t in (m if isinstance(m, list) else [m])]


class Trial:
    """One case, built into a graph in one mode."""

    def __init__(self, op, row, mode):
        self.builder, self.mode = GraphBuilder(op), mode
        self.inputs, self.holders, self.sizes = [], [], {}
        arguments = [self._holder(argument) for argument in row.arguments]
        keywords = {name: self._holder(value) for name, value in row.keywords.items()}
        result = getattr(es, op)(*arguments, **keywords, owner_builder=self.builder)
        result = row.finish(result)
        self.outputs = tensors_of(result)

    def _holder(self, operand):
        if isinstance(operand, list):
            return [self._holder(member) for member in operand]
        if not isinstance(operand, Operand):
            return operand
        layout = Format[f"FORMAT_{operand.format}"]
        constant = self.mode == "constant" or (operand.constant and self.mode != "unshaped")
        if constant and operand.array is not None and not operand.in_place:
            return self.builder.create_const(operand.array).set_format(layout)
        index, shape = len(self.inputs), operand.shape
        if self.mode == "named":
            shape = [f"n{index}_{axis}" for axis in range(len(shape))]
            self.sizes.update(zip(shape, operand.shape, strict=True))
        self.inputs.append(operand)
        holder = self.builder.create_input(
            index,
            type_str=InputType.REF_DATA if operand.in_place else InputType.DATA,
            data_type=GE_TYPE[operand.dtype],
            format=layout,
            shape=None if shape is None or self.mode == "unshaped" else list(shape),
        )
        self.holders.append(holder)
        return holder

    def inferred(self):
        return [(NUMPY_TYPE.get(t.data_type), inferred_shape(t)) for t in self.outputs]

    def graph(self):
        return self.builder.build_and_reset(self.outputs)

    def feeds(self):
        return [operand.array.copy() for operand in self.inputs]

    def run(self, graph, optimize):
        feeds = self.feeds()
        results = ge.compile(graph, optimize=optimize)(*feeds)
        for operand, feed in zip(self.inputs, feeds, strict=True):
            after = results[0] if operand.in_place else operand.array
            assert feed.tobytes() == after.tobytes(), f"the feed {operand} became {describe(feed)}"
        return results


def unchanged(result):
    return result


@dataclass
class Case:
    arguments: list
    keywords: dict
    modes: tuple = MODES
    finish: object = field(default=unchanged)

    def __str__(self):
        keywords = (f"{name}={value!r}" for name, value in self.keywords.items())
        return f"({', '.join([*map(repr, self.arguments), *keywords])})"

    def only(self, *modes):
        """Runs in just these of `MODES`."""
        return replace(self, modes=modes)

    def then(self, finish):
        """Checks `finish(result)`: some of the outputs, say, or one with its descriptor set."""
        return replace(self, finish=finish)

    def gives(self, *expected, rtol=None, atol=None, static=True):
        """One array an output, in its exact type and shape; None leaves an output unchecked.

        When every operand is a constant the whole shape must be inferred, unless not `static`.
        """

        def compare(*results):
            assert len(results) == len(expected), f"got {len(results)} outputs"
            for port, (found, wanted) in enumerate(zip(results, expected, strict=True)):
                fault = wanted is not None and difference(found, np.asarray(wanted), rtol, atol)
                assert not fault, f"output {port}: {fault}"

        row = self.satisfies(compare, static=static)
        return replace(row, expected=expected, tolerance=max(rtol or 0, atol or 0))

    def satisfies(self, check, *, static=True):
        """`check(*results)` asserts what must hold, where no exact result is known."""

        def attempt(op, mode):
            trial = Trial(op, self, mode)
            inferred, graph = trial.inferred(), trial.graph()
            graph.check()
            for optimize in (False, True):
                try:
                    results = trial.run(graph, optimize)
                    check(*results)
                except (AssertionError, GeError) as error:
                    raise AssertionError(f"optimize={optimize}: {error}") from error
            for (dtype, shape), result in zip(inferred, results, strict=True):
                fault = contradiction(dtype, shape, result, trial.sizes)
                assert not fault, fault
                if static and mode == "constant":
                    assert shape == list(result.shape), f"inferred only {signature(dtype, shape)}"

        return Row(self, self.modes, attempt)

    def infers(self, *expected):
        """One text an output, such as "f32[n,8]"."""

        def attempt(op, mode):
            trial = Trial(op, self, mode)
            found = tuple(signature(*output) for output in trial.inferred())
            assert found == expected, f"inferred {found}, expected {expected}"
            trial.graph().check()

        return Row(self, ("fixed",), attempt)

    def fails(self, code, text=""):
        """`check()` refuses the node with `code`, and so does a run if the case has data."""

        def attempt(op, mode):
            trial = Trial(op, self, mode)
            graph = trial.graph()
            if mode == "fixed":
                _expect_refusal(graph.check, op, code, text)
            if all(operand.array is not None for operand in trial.inputs):
                _expect_refused_runs(trial, graph, op, code, text)

        modes = [mode for mode in ("fixed", "unshaped") if mode in self.modes]
        return Row(self, modes if self.has_data() else ("fixed",), attempt)

    def fails_to_run(self, code, text=""):
        """A fault that only the data shows, such as an index out of range."""

        def attempt(op, mode):
            trial = Trial(op, self, mode)
            _expect_refused_runs(trial, trial.graph(), op, code, text)

        return Row(self, self.modes, attempt)

    def has_data(self):
        return all(operand.array is not None for operand in self.operands())

    def operands(self):
        for argument in (*self.arguments, *self.keywords.values()):
            members = argument if isinstance(argument, list) else [argument]
            yield from (member for member in members if isinstance(member, Operand))


def _expect_refusal(action, op, code, text):
    try:
        action()
    except GeError as error:
        for part in (f"error[{code}]", text, f'{op} "'):
            assert part in str(error), f"{part!r} is missing from: {error}"
    else:
        raise AssertionError(f"was not refused with {code}")


def _expect_refused_runs(trial, graph, op, code, text):
    for optimize in (False, True):
        _expect_refusal(lambda optimize=optimize: trial.run(graph, optimize), op, code, text)


@dataclass
class Row:
    case: Case
    modes: tuple
    attempt: object
    expected: tuple = ()
    tolerance: float = 0

    def fault(self, op):
        for mode in self.modes:
            try:
                self.attempt(op, mode)
            except (AssertionError, GeError, TypeError, ValueError) as error:
                return f"{op}{self.case}\n  [{mode}] {type(error).__name__}: {error}"
        return None


def case(*arguments, **keywords):
    operands = {name: _operand(value) for name, value in keywords.items()}
    return Case([_operand(argument) for argument in arguments], operands)


def modelled(op, *arguments, static=True, **keywords):
    """A case that must give what the NumPy model of `op` gives."""

    def data(argument):
        return argument.array if isinstance(argument, Operand) else argument

    expected = evaluate(op, *map(data, arguments), **{k: data(v) for k, v in keywords.items()})
    return case(*arguments, **keywords).gives(*expected, static=static)


def cases(*ops):
    """Makes a test for each of `ops` from the rows of `table(op)`. It reports all that fail."""
    COVERED.update(ops)

    def decorate(table):
        TABLES.extend((op, table) for op in ops if re.search(os.environ.get("OPS", ""), op))

        @pytest.mark.parametrize("op", ops)
        def test(op):
            with np.errstate(all="ignore"):
                rows = list(table(op))
            assert rows and all(isinstance(row, Row) for row in rows), "a case checks nothing"
            if faults := [fault for row in rows if (fault := row.fault(op))]:
                report = "\n".join([f"{len(faults)} of {len(rows)} rows fail:", *faults])
                pytest.fail(report, pytrace=False)

        return test

    return decorate
