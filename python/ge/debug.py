"""Finding where a result goes wrong, and where the time goes.

Each function takes a graph and its inputs, as a list by position or a dict by name, and runs it in
a session of its own. Print a result to read it. To fetch an intermediate tensor, name it in
`ge.compile(graph, outputs=[...])`.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from numpy.typing import NDArray

from ge import _native
from ge.graph import Graph
from ge.graph.node import Source

__all__ = [
    "NodeInfo",
    "Nonfinite",
    "Profile",
    "ProfileRow",
    "Rehearsal",
    "RehearsalRow",
    "first_nonfinite",
    "profile",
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
    """What rounding to float16 does to one tensor."""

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
    """A run in float16, beside one in the graph's own types."""

    rows: list[RehearsalRow]
    """The largest growth first."""
    outputs: list[NDArray[Any]]
    """The graph's outputs in the rounded run."""
    output_errors: list[float]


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
    rows, outputs, errors, text = _native.rehearse_float16(graph, inputs, variables)
    ranked = [RehearsalRow(_node(row[0]), *row[1:]) for row in rows]
    return Rehearsal(text, ranked, outputs, errors)


def profile(graph: Graph, inputs: _Inputs, *, threads: int | None = None) -> Profile:
    """Times the optimised graph step by step: the median of five runs, after two that prepare."""
    rows, lines, total, trace, text = _native.profile(graph, inputs, threads)
    steps = [ProfileRow(row[0], [_node(node) for node in row[1]], *row[2:]) for row in rows]
    return Profile(text, steps, {Source(*line): time for line, time in lines}, total, trace)
