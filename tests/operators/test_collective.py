"""The collectives on the default single rank. tests/test_distributed.py runs them on several."""

import numpy as np
import pytest

import ge
from ge.error import GeError
from ge.es import GraphBuilder
from ge.es.all import HcomReceive, HcomSend
from ge.graph import DataType

from .arrays import f16, f32, i64, ints, sample
from .harness import COVERED, case, cases, const

WORLD = {"group": "hccl_world_group"}


@cases("HcomAllReduce", "HcomAllGather", "HcomReduceScatter", "HcomAllToAll")
def test_one_rank_gets_its_input_back(op):
    attributes = dict(WORLD)
    if "Reduce" in op:
        attributes["reduction"] = "max"
        yield case("f32[2]", **attributes | {"reduction": "mean"} | ranks(op, 1)).fails(
            "unsupported", "mean"
        )
    for x in (sample((2, 3), f16), sample((4,), i64), sample((0, 2))):
        yield case(x, **attributes, **ranks(op, 1)).gives(x)
    x = sample((4, 3))
    yield case(x, **attributes | {"group": "pair"}, **ranks(op, 1)).fails_to_run(
        "collective", "pair"
    )
    if ranks(op, 2):
        joined = "f32[8,n]" if op == "HcomAllGather" else "f32[2,n]"
        yield case("f32[4,n]", **attributes, rank_size=2).infers(joined)
        yield case(x, **attributes, rank_size=2).fails_to_run("collective", "rank_size")
        yield case(x, **attributes, rank_size=0).fails("bad-attribute", "rank_size")
        yield case("f32[]", **attributes, rank_size=1).fails("shape-mismatch")
    if op == "HcomReduceScatter":
        yield case(x, **attributes, rank_size=3).fails("shape-mismatch", "rank_size")


def ranks(op, count):
    return {"rank_size": count} if op in ("HcomAllGather", "HcomReduceScatter") else {}


@cases("HcomBroadcast")
def test_hcom_broadcast(op):
    xs = [sample((2, 3)), sample((), i64)]
    yield case(xs, root_rank=0, **WORLD).gives(*xs)
    yield case(xs, root_rank=1, **WORLD).fails_to_run("collective", "root_rank")


@cases("HcomAllToAllV")
def test_hcom_all_to_all_v(op):
    def runs(*numbers):
        return case(np.array([[1, 2], [3, 4]], f32), *np.array(numbers)[:, None], **WORLD)

    yield runs(2, 1, 2, 3).gives(np.array([0, 0, 0, 2, 3], f32), static=False)
    yield runs(2, 1, 3, 0).fails_to_run("collective", "expects 3")
    yield runs(2, 3, 2, 0).fails_to_run("collective", "send_data")
    yield runs(-1, 0, -1, 0).fails_to_run("collective", "send_counts")


@cases("HcomReceive")
def test_hcom_receive(op):
    receive = case(**WORLD, sr_tag=1, src_rank=0, shape=[2, 3], dtype=DataType.DT_INT64)
    yield receive.infers("i64[2,3]")
    yield receive.fails_to_run("collective", "nothing")


COVERED.add("HcomSend")


def test_what_a_rank_sends_itself_outlasts_the_feed():
    def sender(rank):
        builder = GraphBuilder()
        HcomSend(builder.create_input(0), **WORLD, sr_tag=7, dest_rank=rank)
        return ge.compile(builder.build_and_reset())

    builder, feed = GraphBuilder(), np.ones(2, f32)
    source = {"sr_tag": 7, "src_rank": 0, "owner_builder": builder}
    HcomReceive(**WORLD, **source, shape=[2], dtype=DataType.DT_FLOAT)
    assert sender(0)(feed) == []
    feed[:] = 0
    assert ge.compile(builder.build_and_reset())()[0].tolist() == [1, 1]
    with pytest.raises(GeError, match="`dest_rank` is 1"):
        sender(1)(feed)


ROWS = sample((4, 3))


@cases("HcomReduce")
def test_hcom_reduce(op):
    yield case(ROWS, 0, "min", **WORLD).gives(ROWS)
    yield case("f16[n,3]", 2, "sum", **WORLD).infers("f16[n,3]")
    yield case(ROWS, 1, "sum", **WORLD).fails_to_run("collective", "root_rank")


@cases("HcomAllGatherV")
def test_hcom_all_gather_v(op):
    yield case(ROWS, ints(3), ints([3]), ints([]), **WORLD).gives(ROWS[:3])
    yield case("f32[2,n]", const(ints(2)), const(ints([2, 0, 5])), **WORLD).infers("f32[7,n]")
    yield case(ROWS, ints(4), ints([4, 4]), **WORLD).fails_to_run("shape-mismatch", "recv_counts")
    yield case(ROWS, ints(4), ints([3]), **WORLD).fails_to_run("collective", "expects")
    yield case(ROWS, ints(4), ints([4]), ints([0]), **WORLD).fails(
        "unsupported", "recv_displacements"
    )


@cases("HcomReduceScatterV")
def test_hcom_reduce_scatter_v(op):
    attrs = {"reduction": "prod", **WORLD}
    yield case(ROWS, ints([4]), ints([4]), **attrs).gives(ROWS)
    yield case("f32[7,n]", const(ints(2)), const(ints([2, 0, 5])), **attrs).infers("f32[2,n]")
    yield case(ROWS, ints(3), ints([3]), **attrs).fails_to_run("shape-mismatch", "add up")


@cases("HcomAllToAllVC")
def test_hcom_all_to_all_vc(op):
    yield case(ROWS, ints([[5]]), 0, **WORLD).gives(ROWS.ravel()[:5])
    yield case("f32[n]", const(ints([[1, 2], [3, 4]])), 1, **WORLD).infers("f32[6]")
    yield case(ROWS, ints([[5]]), 1, **WORLD).fails("bad-value", "`rank`")
    yield case(ROWS, ints([[-1]]), 0, **WORLD).fails_to_run("bad-value", "send_count_matrix")


@cases("HorovodAllreduce", "HorovodAllgather", "HorovodBroadcast")
def test_horovod(op):
    number, result, refusal = {
        "HorovodAllreduce": (5, "f32[4,n]", ("unsupported", "reduce_op")),
        "HorovodAllgather": (1, "f32[4,n]", ("collective", "rank_size")),
        "HorovodBroadcast": (0, "f32[4,n]", ("collective", "root_rank")),
    }[op]
    yield case(ROWS, number).gives(ROWS)
    yield case("f32[4,n]", number).infers(result)
    yield case(ROWS, 2).fails_to_run(*refusal)


@cases("DistributeBarrier")
def test_distribute_barrier(op):
    yield case(ROWS, **WORLD, world_size=1).gives(ROWS)
    yield case("i8[n]", **WORLD, world_size=8).infers("i8[n]")
    yield case(ROWS, **WORLD, world_size=2).fails_to_run("collective", "world_size")
    yield case(ROWS, None, ints([1]), **WORLD, world_size=1).fails("unsupported", "elastic_info")
