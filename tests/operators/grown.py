"""Runs operators with the inputs and attributes that later releases of GE add."""

import numpy as np

import ge
from ge.es import GraphBuilder
from ge.es import all as es

from .arrays import GE_TYPE, difference


def run(op, *arguments, **keywords):
    """The outputs on each evaluator, with every array fed."""
    builder, feeds = GraphBuilder(op), []

    def fed(x):
        if isinstance(x, list):
            return [fed(member) for member in x]
        if not isinstance(x, np.ndarray):
            return x
        feeds.append(x)
        return builder.create_input(len(feeds) - 1, data_type=GE_TYPE[x.dtype], shape=list(x.shape))

    getattr(es, op)(*fed(list(arguments)), **{name: fed(x) for name, x in keywords.items()})
    graph = builder.build_and_reset()
    graph.check()
    return [ge.compile(graph, optimize=optimize)(*feeds) for optimize in (False, True)]


def assert_gives(expected, op, *arguments, **keywords):
    """`expected` is the first output, or a list of the first few."""
    expected = expected if isinstance(expected, list) else [expected]
    for results in run(op, *arguments, **keywords):
        for found, wanted in zip(results[: len(expected)], expected, strict=True):
            fault = difference(found, wanted, None, None)
            assert not fault, fault
