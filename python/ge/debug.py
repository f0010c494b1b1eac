"""Finding where a result goes wrong, and where the time goes.

Each function takes a graph and its inputs, as a list by position or a dict by name, and runs it in
a session of its own. Print a result to read it. To fetch an intermediate tensor, name it in
`ge.compile(graph, outputs=[...])`.
"""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from numpy.typing import NDArray

from ge import _native
from ge.graph import DataType, Graph
from ge.graph.node import Source

__all__ = [
    "Comparison",
    "ComparisonRow",
    "NodeInfo",
    "Nonfinite",
    "Profile",
    "ProfileRow",
    "Rehearsal",
    "RehearsalRow",
    "compare",
    "first_nonfinite",
    "profile",
    "record",
    "rehearse_bfloat16",
    "rehearse_float16",
]

_Inputs = Sequence[object] | Mapping[str, object]
_Variables = Mapping[str, object] | None


class NodeInfo(NamedTuple):
    """One of the user's nodes."""

    name: str
    type: str
    source: Source | None
    """The file and line that made it."""


def _node(site: tuple[str, str, tuple[str, int] | None]) -> NodeInfo:
    name, op_type, source = site
    return NodeInfo(name, op_type, Source(*source) if source else None)


@dataclass(frozen=True, eq=False, repr=False)
class _Report:
    _text: str

    def __repr__(self) -> str:
        return self._text


@dataclass(frozen=True, eq=False, repr=False)
class Nonfinite(_Report):
    """The first tensor of a run that holds a NaN or an infinity."""

    node: NodeInfo
    output: int
    index: tuple[int, ...]
    """The position of the first such element."""
    value: float
    count: int
    """How many such elements there are."""


class RehearsalRow(NamedTuple):
    """What rounding does to one tensor."""

    node: NodeInfo
    output: int
    error: float
    """Relative to the exact tensor's norm; infinite where only the rounded run overflows."""
    growth: float
    """How far `error` exceeds that of the node's worst operand."""
    largest: float
    """The largest magnitude in the exact tensor."""


@dataclass(frozen=True, eq=False, repr=False)
class Rehearsal(_Report):
    """A run in 16 bits, beside one in the graph's own types."""

    rows: list[RehearsalRow]
    """The largest growth first."""
    outputs: list[NDArray[Any]]
    """The graph's outputs in the rounded run."""
    output_errors: list[float]


class ComparisonRow(NamedTuple):
    """How one recorded tensor differs from the one computed here."""

    node: NodeInfo
    output: int
    error: float
    """Relative to the norm of our tensor, which is computed from the nearest recorded ones."""
    growth: float
    """What is left of `error` beyond rounding, and beyond what an earlier row has shown."""
    position: tuple[int, ...]
    """That of the element that differs most, which is `expected` here and `found` there."""
    expected: float
    found: float
    unrecorded: list[NodeInfo]
    """The nodes before it whose results were not recorded, and which may be to blame as well."""


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(_Report):
    """A run here, beside tensors that were recorded elsewhere."""

    rows: list[ComparisonRow]
    """The largest growth first."""
    unused: dict[str, str]
    """Why a recorded tensor was not compared, by its name."""


class ProfileRow(NamedTuple):
    """One step of the compiled graph, which may do the work of several nodes."""

    kernel: str
    nodes: list[NodeInfo]
    calls: int
    seconds: float
    tasks: int
    """How many tasks its largest job offers to the thread pool, given threads enough."""


@dataclass(frozen=True, eq=False, repr=False)
class Profile(_Report):
    """The times of one run."""

    rows: list[ProfileRow]
    """The slowest first."""
    lines: dict[Source, float]
    """Seconds by file and line. The nodes of a fused step share its time equally."""
    seconds: float
    """The whole run, with the time between steps."""
    chrome_trace: str
    """JSON that Perfetto and chrome://tracing open."""


def first_nonfinite(
    graph: Graph, inputs: _Inputs, *, nan_only: bool = False, variables: _Variables = None
) -> Nonfinite | None:
    """The first input or node that gives a NaN or an infinity, subgraphs included.

    Pass `nan_only` where infinities are meant, as in an attention mask. `variables` gives arrays to
    start from, such as a training run's `get_variables()`.
    """
    found = _native.first_nonfinite(graph, inputs, variables, nan_only)
    if found is None:
        return None
    node, output, index, value, count, text = found
    return Nonfinite(text, _node(node), output, tuple(index), value, count)


def rehearse_float16(graph: Graph, inputs: _Inputs, *, variables: _Variables = None) -> Rehearsal:
    """Ranks the nodes by the error that rounding to float16 adds at each.

    The graph runs as it is, and again with every floating input, weight and result rounded, as a
    device's `force_fp16` mode roughly would. `variables` is as for `first_nonfinite`.
    """
    return _rehearse(graph, inputs, variables, DataType.DT_FLOAT16)


def rehearse_bfloat16(graph: Graph, inputs: _Inputs, *, variables: _Variables = None) -> Rehearsal:
    """As `rehearse_float16`, in bfloat16."""
    return _rehearse(graph, inputs, variables, DataType.DT_BF16)


def _rehearse(
    graph: Graph, inputs: _Inputs, variables: _Variables, data_type: DataType
) -> Rehearsal:
    rows, outputs, errors, text = _native.rehearse(graph, inputs, variables, data_type)
    ranked = [RehearsalRow(_node(row[0]), *row[1:]) for row in rows]
    return Rehearsal(text, ranked, outputs, errors)


def compare(
    graph: Graph,
    inputs: _Inputs,
    tensors: str | os.PathLike[str] | Mapping[str, object],
    *,
    variables: _Variables = None,
) -> Comparison:
    """Ranks the nodes by where tensors from elsewhere first depart from a run here.

    `tensors` is a folder of `.npy` files, an `.npz` file or a mapping, named by node and output.
    Each replaces ours once it has been compared, so a fault is not blamed on the nodes after it.
    """
    rows, unused, text = _native.compare(graph, inputs, variables, tensors)
    ranked = [
        ComparisonRow(_node(row[0]), *row[1:4], tuple(row[4]), *row[5:7], list(map(_node, row[7])))
        for row in rows
    ]
    return Comparison(text, ranked, dict(unused))


def record(
    graph: Graph,
    inputs: _Inputs,
    folder: str | os.PathLike[str],
    *,
    data_type: DataType | None = None,
    variables: _Variables = None,
) -> None:
    """Saves the inputs and every node's results in a new or empty folder, as `compare` reads them.

    With a `data_type` of float16 or bfloat16, the run is the rounded one of a rehearsal.
    """
    _native.record(graph, inputs, variables, os.fspath(folder), data_type)


def profile(graph: Graph, inputs: _Inputs, *, threads: int | None = None) -> Profile:
    """Times the optimised graph step by step: the median of five runs, after two that prepare."""
    rows, lines, total, trace, text = _native.profile(graph, inputs, threads)
    steps = [ProfileRow(row[0], [_node(node) for node in row[1]], *row[2:]) for row in rows]
    return Profile(text, steps, {Source(*line): time for line, time in lines}, total, trace)
