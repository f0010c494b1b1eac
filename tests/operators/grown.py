"""Operators as later releases of GE declare them, which is how files hold them."""

import functools
import re
from pathlib import Path

import numpy as np

import ge
from ge.es import GraphBuilder, parse_prototypes

from .arrays import GE_TYPE, difference

CRATE = Path(__file__).parents[2] / "crates/ge-ops"


@functools.cache
def _function(op):
    texts = [path.read_text() for path in (*CRATE.glob("prototypes/*.h"), CRATE / "additions.h")]
    parts = re.findall(rf"^REG_OP\({op}\)(.*?)\.OP_END", "\n".join(texts), re.M | re.S)
    return getattr(parse_prototypes(f"REG_OP({op}){''.join(parts)}.OP_END_FACTORY_REG({op})"), op)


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

    _function(op)(*fed(list(arguments)), **{name: fed(x) for name, x in keywords.items()})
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
