"""The operators without a NumPy model join a graph through the cases of their own tables.

A case's operands are computed, by steps that change no value, so that they reach the operator as
views, or fused with their producers. Its results are known, and later steps may read them.
"""

import functools

import numpy as np

from ge.graph import Graph, Tensor
from operators.arrays import ALL_TYPES, FLOATS, TOLERANCE, f64
from operators.counterparts import rows_with_calls
from operators.harness import MODES, Operand, unchanged
from operators.model import MODEL

from .interpreter import LARGEST, SHADOWS, WRITES, Value
from .program import RUNS, Input, leaves, substitute
from .recipes import recipe

# Their results depend on other nodes.
APART = ("NPUGetFloatStatus", "NPUGetFloatStatusV2")


def _is_tame(array):
    return array.dtype in ALL_TYPES and bool(np.all(abs(array.astype(f64)) <= LARGEST))


def _can_join(row):
    case, operands = row.case, list(row.case.operands())
    arguments = [*case.arguments, *case.keywords.values()]
    return (
        row.expected
        and row.modes == MODES
        and case.finish is unchanged
        and case.has_data()
        and not any(leaves(arguments, Graph | Tensor))
        and all(y is not None and _is_tame(np.asarray(y)) for y in row.expected)
        and all(_is_tame(x.array) and x.format == "ND" and not x.in_place for x in operands)
    )


@functools.cache
def joining_rows():
    rows = {}
    for op, row, _ in rows_with_calls():
        if op not in MODEL and op not in WRITES and op not in APART and _can_join(row):
            rows.setdefault(op, []).append(row)
    return rows


def _source(g, array):
    if g.depth or g.chance(0.3):
        return g.add("Const", np.array(array))
    shape = tuple(-1 if g.chance(0.2) else size for size in array.shape)
    return g.input(Input(array.dtype, shape, (np.array(array),) * RUNS))


def _computed(g, operand):
    array, way = operand.array, g.between(0, 5)
    if operand.constant or not array.ndim or not array.size:
        return g.const(array) if operand.constant else _source(g, array)
    axis = g.between(0, array.ndim - 1)
    if way == 0:
        return g.add("TransposeD", _source(g, array.T), list(range(array.ndim))[::-1])
    if way == 1:
        return g.add("ReverseV2", _source(g, np.flip(array, axis)), [axis])
    if way == 2:
        padded = _source(g, np.pad(array.view(f"u{array.itemsize}"), 1, "edge").view(array.dtype))
        return g.add("Slice", padded, [1] * array.ndim, list(array.shape))
    if way == 3 and array.dtype in FLOATS:
        return g.add("Neg", _source(g, -array))
    return _source(g, array)


def _within(array, tolerance):
    if array.dtype not in FLOATS:
        return Value(array)
    error = max(tolerance, TOLERANCE[array.dtype]) * (1 + abs(array.astype(f64))) / 2
    signs = [1, -1] * (SHADOWS // 2)
    return Value(
        array, tuple(np.asarray(array + sign * error).astype(array.dtype) for sign in signs)
    )


def _hide_images(g, first):
    """Takes those from `first` on out of the pool, and gives them.

    A layout that a later step declared on one would spread to the case, and change its results.
    """
    images = [ref for ref in g.pool[first:] if g.array(ref).ndim > 2]
    g.pool = [ref for ref in g.pool if ref not in images]
    return images


@recipe("case", 12)
def replayed_case(g, op):
    op = g.rng.choice(list(joining_rows()))
    row, arrays, first = g.rng.choice(joining_rows()[op]), [], len(g.pool)

    def lift(value):
        arrays.extend(operand.array for operand in leaves(value, Operand))
        return substitute(value, Operand, functools.partial(_computed, g))

    arguments = [*map(lift, row.case.arguments)]
    keywords = {name: lift(value) for name, value in row.case.keywords.items()}
    results = [_within(np.asarray(y), row.tolerance) for y in row.expected]
    _hide_images(g, first)
    g.add(op, *arguments, **keywords, known=(arrays, results))
    for image in _hide_images(g, first):
        # No layout passes through a vector.
        g.add("Reshape", g.add("Reshape", image, [-1]), list(g.shape(image)))
