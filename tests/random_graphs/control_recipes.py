"""Recipes for variables, subgraphs, branches, loops and runs that fail."""

import numpy as np

from operators.arrays import FLOATS, INTEGERS, NUMBERS, boolean, i32

from .generator import MOST_DEPTH
from .interpreter import Value
from .program import RUNS, Input, Number
from .recipes import by_coordinates, recipe


def _variable(g):
    if g.depth:
        raise ValueError("variables stay in the outer graph")
    known = [ref for ref in g.pool if ref in g.interpreter.bound]
    if known and g.chance(0.8):
        return g.rng.choice(known)
    like = g.pick(NUMBERS)
    values = tuple(g.sample(g.shape(like), g.dtype(like)) for _ in range(RUNS))
    if g.chance(0.3):
        return g.input(Input(g.dtype(like), g.shape(like), values, is_written=True))
    return g.add("Variable", values[0], ordered=False)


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


def _tripwire(g, passing, failing):
    """An input that nothing else reads, whose other feed makes the run fail."""
    ref = g.input(Input(passing.dtype, passing.shape, (passing,) * RUNS, failing=failing))
    g.pool.remove(ref)
    return ref


@recipe("Assert GatherV2 TensorScatterUpdate ScatterUpdate", 1.2)
def failure_among_writes(g, op):
    def some_writes():
        for _ in range(g.between(0, 2)):
            if g.chance(0.5):
                write(g, g.one_of("Assign", "AssignAdd"))
            else:
                write_part(g, g.one_of("ScatterUpdate", "ScatterAdd", "Scatter"))

    variable = _variable(g)
    some_writes()
    source = variable
    if g.chance(0.4):
        # A pure update, which must not be made in the variable's own memory.
        by_coordinates(g, "TensorScatterUpdate", variable)
        source = g.steps[-1].results[0]
        if g.chance(0.3):
            g.add("Assign", variable, source)
    if op == "Assert":
        g.add(op, _tripwire(g, np.array(True), np.array(False)), [source])
    else:
        shape, dtype = g.shape(variable), g.dtype(variable)
        if not g.array(variable).size:
            raise ValueError("nothing is looked up in an empty tensor")
        rows = np.array([shape[0] - 1, 0]), np.array([0, shape[0]])
        rows = _tripwire(g, *(row[:, None] if op.startswith("Tensor") else row for row in rows))
        other = 0 if op == "GatherV2" else g.shaped((2, *shape[1:]), dtype)
        y = g.add(op, variable if op == "ScatterUpdate" else source, rows, other)
        if op != "ScatterUpdate":
            g.keep(y)
    some_writes()


@recipe("Add Sub Mul Div Maximum Equal Less", 2)
def with_a_written_number(g, op, x=None):
    x = x or g.pick(NUMBERS)
    numbers = [1, 2, 3, 7, 0.5, 0.1 if g.dtype(x) in FLOATS else 2.0]
    if g.dtype(x) in INTEGERS and g.dtype(x).itemsize >= 4:
        numbers += [2**24 + 1] * 2
    g.add(op, *[x, Number(g.one_of(*numbers))][:: g.one_of(1, 1, -1)])


def _require_depth(g):
    if g.depth == MOST_DEPTH:
        raise ValueError("nested deeply enough")


def _carried(g):
    _require_depth(g)
    return [g.pick() for _ in range(g.between(1, 2))]


def _results_like(body, parameters):
    """Grows `body`, and gives for each parameter the latest value of the same type and shape."""
    body.grow(body.between(0, 3))
    for parameter in parameters:
        if body.dtype(parameter) in NUMBERS and body.chance(0.3):
            with_a_written_number(body, body.one_of("Add", "Div", "Mul"), parameter)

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


@recipe("For For While", 0.8)
def loop_that_writes_rows(g, op):
    """Pass i makes a new state from the last and from row i of a table, and writes it to row i."""
    _require_depth(g)
    state, count = g.pick(NUMBERS, range(3)), g.between(1, 6)
    shape, dtype = (count, *g.shape(state)), g.dtype(state)
    carried = [g.shaped(shape, dtype), g.shaped(shape, dtype), state]
    body = g.subgraph([Value(np.array(0, i32)), *carried])
    i, rows, table, state = body.parameters
    if g.chance(0.7):
        # Reading the rows that are being written ties a pass to the earlier ones.
        source, at = g.one_of(table, table, rows), i if g.chance(0.7) else body.const(np.int32(0))
        state = body.add("Add", state, body.add("GatherV2", source, at, 0))
    (state,) = _results_like(body, [state])
    at = body.add("Sub", Number(count - 1), i) if g.chance(0.25) else i
    write = g.one_of("TensorScatterUpdate", "TensorScatterUpdate", "TensorScatterAdd")
    place, row = body.add("Reshape", at, [1, 1]), body.add("ExpandDims", state, [0])
    results = [body.add(write, rows, place, row), table, state]
    if op == "For":
        limit = g.fresh((), i32, 0, count) if g.chance(0.6) else g.const(np.int32(count))
        g.add(op, g.const(np.int32(0)), limit, 1, carried, 3, body.program(results))
        return
    carried.insert(0, g.fresh((), i32, 0, 1))
    test = g.subgraph(carried)
    going = test.add("Less", test.parameters[0], Number(count))
    results.insert(0, body.add("Add", i, Number(1)))
    g.add(op, carried, 4, test.program([going]), body.program(results))


@recipe("While", 0.5)
def tested_loop(g, op):
    carried = [g.fresh((), i32, 0, 3), *_carried(g)]
    test, body = g.subgraph(carried), g.subgraph(carried)
    going = test.add("Less", test.parameters[0], g.one_of(Number(3), test.const(np.int32(3))))
    results = _results_like(body, body.parameters[1:])
    counter = body.add("Add", body.parameters[0], g.one_of(Number(1), body.const(np.int32(1))))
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
