"""Run by every rank: each collective against NumPy."""

import ml_dtypes
import numpy as np

import ge
from ge import distributed
from ge.es import GraphBuilder
from ge.es import all as es
from ge.graph import DataType

TYPES = {
    np.float32: DataType.DT_FLOAT,
    np.float16: DataType.DT_FLOAT16,
    np.int32: DataType.DT_INT32,
    np.int64: DataType.DT_INT64,
    np.int8: DataType.DT_INT8,
    ml_dtypes.bfloat16: DataType.DT_BF16,
}
REDUCTIONS = {"sum": np.add, "prod": np.multiply, "max": np.maximum, "min": np.minimum}


def check(group, dtype, width, optimize):
    rank, size = distributed.rank(group), distributed.size(group)
    everyone = np.random.default_rng(0).integers(-3, 4, (size, 2 * size, width)).astype(dtype)
    if dtype == np.float32:
        everyone[size // 2, 0, :1] = np.nan
    builder = GraphBuilder()
    x = builder.create_input(0, data_type=TYPES[dtype], shape=["rows", "width"])
    pairs = []

    for name, ufunc in REDUCTIONS.items():
        total = ufunc.reduce(everyone, dtype=dtype)
        pairs.append((es.HcomAllReduce(x, reduction=name, group=group), total))
        block = es.HcomReduceScatter(x, reduction=name, group=group, rank_size=size)
        pairs.append((block, np.split(total, size)[rank]))
    pairs.append((es.HcomAllGather(x, rank_size=size, group=group), np.concatenate(everyone)))
    copies = es.HcomBroadcast([x, -x], root_rank=size - 1, group=group)
    pairs += zip(copies, [everyone[-1], -everyone[-1]], strict=True)
    mine = np.concatenate(np.split(everyone, size, axis=1)[rank])
    pairs.append((es.HcomAllToAll(x, group=group), mine))

    # Rank r sends its r + 1 rows from row j on to rank j, which leaves a row's gap before each run.
    ranks = np.arange(size)
    sent = np.full(size, rank + 1), ranks
    received = ranks + 1, np.cumsum(ranks + 1)
    runs = [np.pad(everyone[r, rank : rank + r + 1], [(1, 0), (0, 0)]).ravel() for r in ranks]
    uneven = es.HcomAllToAllV(x, *(rows * width for rows in (*sent, *received)), group=group)
    pairs.append((uneven, np.concatenate(runs)))

    # Every rank sends before any receives, and the tags are asked for in the other order.
    for tag, tensor in [(1, x), (2**40, -x)]:
        es.HcomSend(tensor, group=group, sr_tag=tag, dest_rank=(rank + 1) % size)
    source = {"group": group, "src_rank": (rank - 1) % size, "owner_builder": builder}
    for tag, sign in [(2**40, -1), (1, 1)]:
        y = es.HcomReceive(sr_tag=tag, shape=list(mine.shape), dtype=TYPES[dtype], **source)
        pairs.append((y, sign * everyone[rank - 1]))

    compiled = ge.compile(builder.build_and_reset([y for y, _ in pairs]), optimize=optimize)
    for found, (_, expected) in zip(compiled(everyone[rank]), pairs, strict=True):
        assert (found.dtype, found.shape) == (dtype, expected.shape)
        np.testing.assert_array_equal(found.astype(float), expected.astype(float))


def check_order_and_pruning():
    """The ranks want different results in different orders, and one has its data as a constant."""
    rank, size = distributed.rank(), distributed.size()
    builder = GraphBuilder()
    x = builder.create_input(0) if rank else builder.create_const(np.ones(2, np.float32))
    sums = [es.HcomAllReduce(x * n, "sum", distributed.WORLD) for n in (1.0, 2.0, 3.0, 3.0)]
    wanted = [3, 0] if rank % 2 else [1]
    compiled = ge.compile(builder.build_and_reset([sums[i] for i in wanted]))
    found = compiled(np.ones(2, np.float32)) if rank else compiled()
    assert [y.tolist() for y in found] == [[min(i + 1, 3) * size] * 2 for i in wanted]


for dtype in TYPES:
    check(distributed.WORLD, dtype, 3, True)
check(distributed.WORLD, np.float32, 3, False)
check(distributed.WORLD, np.int32, 0, True)
check(distributed.WORLD, np.float32, 20_000, True)
check_order_and_pruning()

everybody = range(distributed.size())
for name, members in [("down", everybody[::-2]), ("first", everybody[:1])]:
    distributed.create_group(name, members)
    if distributed.rank() in members:
        assert distributed.rank(name) == members.index(distributed.rank())
        check(name, np.float32, 3, True)
print(f"rank {distributed.rank()} of {distributed.size()} agrees")
