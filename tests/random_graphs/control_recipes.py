"""Recipes for variables, subgraphs and branches."""

import numpy as np

from operators.arrays import NUMBERS, boolean, i32

from .generator import MOST_DEPTH
from .interpreter import Value
from .recipes import by_coordinates, recipe


def _variable(g):
    if g.depth:
        raise ValueError("variables stay in the outer graph")
    known = [ref for ref in g.pool if ref in g.interpreter.bound]
    if known and g.chance(0.8):
        return g.rng.choice(known)
    like = g.pick(NUMBERS)
    return g.add("Variable", g.sample(g.shape(like), g.dtype(like)), ordered=False)


@recipe("Assign AssignAdd AssignSub", 2.5)
def write(g, op):
    for _ in range(g.between(1, 2)):
        variable = _variable(g)
        g.add(op, variable, g.shaped(g.shape(variable), g.dtype(variable)))


@recipe("ScatterUpdate ScatterAdd ScatterNdUpdate Scatter", 1)
def write_part(g, op):
    variable = _variable(g)
    shape, dtype = list(g.shape(variable)), g.dtype(variable)
    if op == "ScatterNdUpdate":
        by_coordinates(g, op, variable)
    elif op == "Scatter":
        axis = g.between(1, len(shape) - 1)
        extent, shape[axis] = shape[axis], g.between(0, shape[axis])
        offsets = g.indices(shape[:1], extent - shape[axis] + 1)
        g.add(op, variable, offsets, g.shaped(shape, dtype), "update", axis=axis)
    else:
        count = g.size()
        g.add(op, variable, g.indices([count], shape[0]), g.shaped([count, *shape[1:]], dtype))


def _carried(g):
    if g.depth == MOST_DEPTH:
        raise ValueError("nested deeply enough")
    return [g.pick() for _ in range(g.between(1, 2))]


def _results_like(body, parameters):
    """Grows `body`, and gives for each parameter the latest value of the same type and shape."""
    body.grow(body.between(0, 3))

    def kind(ref):
        return body.dtype(ref), body.shape(ref)

    return [next(ref for ref in body.pool[::-1] if kind(ref) == kind(p)) for p in parameters]


def _branch(g, inputs):
    body = g.subgraph(inputs)
    return body.program(_results_like(body, body.parameters))


@recipe("If If Case PartitionedCall", 1.5)
def call(g, op):
    inputs = _carried(g)
    if op == "If":
        g.add(op, g.shaped((), boolean), inputs, len(inputs), *(_branch(g, inputs) for _ in "ab"))
    elif op == "Case":
        branches = [_branch(g, inputs) for _ in range(g.between(1, 3))]
        g.add(op, g.fresh((), i32, -1, 3), inputs, len(inputs), branches)
    else:
        g.add(op, inputs, len(inputs), _branch(g, inputs))


@recipe("For", 0.5)
def counted_loop(g, op):
    carried = _carried(g)
    body = g.subgraph([Value(np.array(0, i32)), *carried])
    program = body.program(_results_like(body, body.parameters[1:]))
    g.add(op, g.between(-1, 1), g.between(0, 3), g.one_of(1, 2, -1), carried, len(carried), program)


@recipe("While", 0.5)
def tested_loop(g, op):
    carried = [g.fresh((), i32, 0, 3), *_carried(g)]
    test, body = g.subgraph(carried), g.subgraph(carried)
    going = test.add("Less", test.parameters[0], test.const(np.int32(3)))
    results = _results_like(body, body.parameters[1:])
    counter = body.add("Add", body.parameters[0], body.const(np.int32(1)))
    g.add(op, carried, len(carried), test.program([going]), body.program([counter, *results]))


@recipe("Switch", 0.7)
def switch_and_merge(g, op):
    x, predicate = g.pick(NUMBERS), g.shaped((), boolean)
    outside, sides = list(g.pool), []
    for side in g.add(op, x, predicate, ordered=False):
        for _ in range(g.between(0, 2)):
            name, *other = g.one_of(("Neg",), ("Identity",), ("Add", x), ("Mul", side))
            side = g.add(name, side, *other, ordered=False)
        sides.append(side)
    # A value inside the region may be dead, so nothing else can use it.
    g.pool = outside
    g.add("Merge", sides[:: g.one_of(1, -1)], ordered=False)
