"""Past a limit, or out of memory, a run ends with an error and the process goes on."""

import sys

import numpy as np
import pytest

import ge
from ge.error import GeError
from ge.es import GraphBuilder
from ge.es.all import BroadcastTo, Fill, GatherV2, PartitionedCall, Reshape, Tile
from ge.graph import DataType
from support import f32, graph_of, i32, succeed

both_ways = pytest.mark.parametrize("optimize", [False, True])

UNDER_A_MEMORY_CAP = """
import resource, sys
import numpy as np
import ge
from ge.es import GraphBuilder
from ge.es.all import *

resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))
n = 100_000
def huge(x):
    return BroadcastTo(x, [n, n])

for work in [
    huge,
    lambda x: huge(x) + x,
    lambda x: Tile(x, [n * n]),
    lambda x: Pad(x, [[0, n * n]]),
    lambda x: Cumsum(huge(x), 0),
    lambda x: Sort(huge(x)).y1,
    lambda x: BroadcastTo(x, [n, 1]) @ BroadcastTo(x, [1, n]),
    lambda x: NonZero(huge(x)),
    lambda x: GatherV2(huge(x), Cast(BroadcastTo(x, [n]), dst_type=3), 0),
    lambda x: Cast(Range(0, n * n, 1, owner_builder=x.get_owner_builder()), dst_type=0) + x,
]:
    builder = GraphBuilder("huge")
    graph = builder.build_and_reset([work(builder.create_input(0))])
    try:
        ge.compile(graph, optimize=sys.argv[1] == "True")(np.ones(1, np.float32))
    except ge.error.GeError as error:
        print(str(error).splitlines()[0])
"""


@both_ways
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
def test_running_out_of_memory_is_an_error(optimize, tmp_path):
    lines = succeed([sys.executable, "-c", UNDER_A_MEMORY_CAP, str(optimize)], tmp_path, 60)
    assert [line.split(":")[0] for line in lines.splitlines()] == ["error[limit]"] * 10


@both_ways
@pytest.mark.parametrize(
    ("work", "words"),
    [
        (lambda x: Fill([2**21, 2**21], x), "limit of 1099511627776 elements"),
        (lambda x: BroadcastTo(x, [2**62, 2**62, 4]), "limit of 1099511627776 elements"),
        (lambda x: Tile(Tile(x, [2**32]), [2**32]), "limit of 1099511627776 elements"),
        (lambda x: Reshape(x, [1] * 33), "rank 33, and the limit is 32"),
        (lambda x: BroadcastTo(x, [2**18, 2**18]), "the limit for one tensor is 68719476736"),
    ],
)
def test_a_size_past_a_limit_is_refused(work, words, optimize):
    with pytest.raises(GeError, match=words):
        ge.compile(graph_of(work, 1), optimize=optimize)(f32([1]))


def test_subgraphs_nest_to_the_limit_and_no_deeper():
    def nested(depth):
        graph = graph_of(lambda x: x + 1.0, 1)
        for _ in range(depth):
            graph = graph_of(lambda x, inner=graph: PartitionedCall([x], 1, inner), 1)
        return ge.compile(graph)(f32([1]))

    assert nested(32)[0].tolist() == [2]
    with pytest.raises(GeError, match="limit of 32"):
        nested(33)


@both_ways
@pytest.mark.parametrize("index", [3, -1, 2**31 - 1])
def test_an_index_out_of_range_names_the_node(index, optimize):
    builder = GraphBuilder("lookup")
    indices = builder.create_input(0, data_type=DataType.DT_INT32)
    picked = GatherV2(f32([1, 2, 3]), indices, 0, node_name="pick")
    lookup = ge.compile(builder.build_and_reset([picked * 2.0]), optimize=optimize)
    with pytest.raises(GeError, match=rf'(?s)index {index} .*test_limits.py.*GatherV2 "pick"'):
        lookup(i32([0, index]))
    np.testing.assert_array_equal(lookup(i32([2]))[0], [6])
