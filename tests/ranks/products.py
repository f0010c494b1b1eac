"""Run by every rank: the collectives with uneven shares, and the fused ones, against NumPy."""

import numpy as np
import pytest

import ge
from ge import distributed
from ge.error import GeError
from ge.es import GraphBuilder
from ge.es import all as es


def check(build, expected, optimize):
    """`build` takes a function that feeds an array, and returns tensors."""
    builder, feeds = GraphBuilder(), []

    def fed(x):
        feeds.append(np.asarray(x))
        return builder.create_input(len(feeds) - 1, data_type=ge.graph.Tensor(feeds[-1]).data_type)

    results = ge.compile(builder.build_and_reset(build(fed)), optimize=optimize)(*feeds)
    for found, wanted in zip(results, expected, strict=True):
        assert found.shape == wanted.shape, (found.shape, wanted.shape)
        np.testing.assert_allclose(found, wanted, rtol=1e-5, atol=1e-5)


def check_uneven_shares(group, optimize):
    rank, size = distributed.rank(group), distributed.size(group)
    random, counts = np.random.default_rng(0), (np.arange(size) + 2) % 3
    x, matrix = (
        random.standard_normal((size, 2 * size, 3), np.float32),
        random.integers(0, 4, (size, size)),
    )
    starts = matrix.cumsum(1) - matrix
    received = [x[r].ravel()[starts[r, rank] :][: matrix[r, rank]] for r in range(size)]

    def build(fed):
        mine, own = fed(x[rank]), counts[rank]
        mine = es.DistributeBarrier(mine, group=group, world_size=size)
        return [
            es.HcomAllGatherV(mine, fed(own), fed(counts), group=group),
            es.HcomReduceScatterV(
                fed(x[rank, : counts.sum()]), own, counts, reduction="max", group=group
            ),
            es.HcomAllToAllVC(mine, fed(matrix), rank, group),
            es.HcomReduce(mine, size - 1, "sum", group) * float(rank == size - 1),
        ]

    gathered = np.concatenate([rows[:count] for rows, count in zip(x, counts, strict=True)])
    block = np.split(x.max(0), counts.cumsum())[rank]
    check(
        build, [gathered, block, np.concatenate(received), x.sum(0) * (rank == size - 1)], optimize
    )
    if size > 1:
        with pytest.raises(GeError, match="its own number as `rank`"):
            check(lambda fed: [es.HcomAllToAllVC(fed(x[rank]), matrix * 0, 0, group)], [], optimize)
        with pytest.raises(GeError, match="must divide axis 0"):
            check(
                lambda fed: [es.MatmulReduceScatter(fed(x[0, 1:]), x[0].T, group=group)],
                [],
                optimize,
            )


def check_horovod(optimize):
    rank, size = distributed.rank(), distributed.size()
    x = np.random.default_rng(0).standard_normal((size, 2, 3), np.float32)

    def build(fed):
        mine = fed(x[rank])
        reductions = [es.HorovodAllreduce(mine, number) for number in (1, 3, 4, 5)]
        return [*reductions, es.HorovodAllgather(mine, size), es.HorovodBroadcast(mine, size - 1)]

    check(build, [x.sum(0), x.min(0), x.max(0), x.prod(0), np.concatenate(x), x[-1]], optimize)


def check_products(group, optimize):
    rank, size = distributed.rank(group), distributed.size(group)
    random, rows = np.random.default_rng(0), 2 * size
    a, b, bias, by_row, residual = (
        random.standard_normal((size, *shape), np.float32)
        for shape in [(rows, 5), (5, 3), (1, 3), (rows, 1), (rows, 3)]
    )
    p, q = (a * 9).astype(np.int8), (b * 9).astype(np.int8)
    total, scaled = (a @ b + bias).sum(0), (p.astype(np.int32) @ q * by_row * bias / 64).sum(0)

    def build(fed):
        x1, x2, own_bias = fed(a[rank]), fed(b[rank]), fed(bias[rank])
        bytes_and_scales = fed(p[rank]), fed(q[rank]), None, fed(by_row[rank] / 64), own_bias
        gamma, cut = bias[0, 0], np.array([1, rows])
        return [
            *es.AllGatherMatmul(x1, x2, own_bias, group=group),
            es.AllGatherMatmulV2(*bytes_and_scales, group=group, rank_size=size).y,
            es.MatmulReduceScatter(x1, x2, own_bias, group=group),
            es.MatmulReduceScatterV2(*bytes_and_scales, group=group, rank_size=size, y_dtype=0).y,
            es.MatmulAllReduce(x1, x2, own_bias, fed(residual[rank]), group=group),
            *es.InplaceMatmulAllReduceAddRmsNorm(
                x1, x2, own_bias, fed(residual[0]), gamma, group=group
            ),
            *es.GroupedMatMulAllReduce([x1], [x2, -x2], [], fed(cut), 2, group=group),
        ]

    joined, stream, plain = np.concatenate(a), total + residual[0], (a @ b).sum(0)
    expected = [
        joined @ b[rank] + bias[rank],
        joined,
        np.concatenate(p).astype(np.int32) @ q[rank] * np.concatenate(by_row) * bias[rank] / 64,
        np.split(total, size)[rank],
        np.split(scaled, size)[rank],
        total + residual.sum(0),
        stream,
        stream * bias[0, 0] / np.sqrt((stream * stream).mean(1, keepdims=True) + 1e-6),
        plain[:1],
        -plain[1:],
    ]
    check(build, expected, optimize)


members = range(distributed.size())[::-2]
distributed.create_group("down", members)
for optimize in (False, True):
    check_horovod(optimize)
    for group in [distributed.WORLD] + ["down"] * (distributed.rank() in members):
        check_uneven_shares(group, optimize)
        check_products(group, optimize)
print(f"rank {distributed.rank()} of {distributed.size()} agrees")
