import itertools

import numpy as np

import ge
from ge.es import GraphBuilder
from ge.es.all import FractionalMaxPool

from .arrays import difference, f16, f32, i32, ints, sample
from .counterparts import tensorflow, torch
from .harness import case, cases, const, laid_out
from .peer import relaid

X = sample((2, 2, 7, 5))


def nhwc(x):
    return relaid(x, "NCHW", "NHWC")


@cases("AdaptiveAvgPool")
def test_adaptive_avg_pool(op):
    for x, size in [(X, [3, 2]), (X[0], [8]), (X[None], [1, 4, 3]), (X, [1, 1])]:
        y = torch(f"F.adaptive_avg_pool{len(size)}d(x, size)", x=x, size=size)
        yield case(x, const(ints(size))).gives(y)
    yield case("f16[n,3,h,w]", [4, 5]).infers("f16[n,3,4,5]")
    yield case(X, [1] * 4).fails("bad-value", "`output_size`")


@cases("AdaptiveMaxPool2d")
def test_adaptive_max_pool(op):
    ties = X.round()
    for x, size in [(X, [3, 2]), (ties[0], [9, 5]), (ties, [4, 3])]:
        y, argmax = torch("torch.ops.aten.adaptive_max_pool2d(x, size)", x=x, size=size)
        yield case(x, size).gives(y, argmax)
    yield case(laid_out(nhwc(ties).astype(f16), "NHWC"), size).gives(
        nhwc(y).astype(f16), nhwc(argmax)
    )
    yield case("f32[n,3,h,w]", [4, 5]).infers("f32[n,3,4,5]", "i64[n,3,4,5]")
    yield case(X[:, :, :0], [4, 5]).fails("shape-mismatch", "pixel")


@cases("FractionalAvgPool", "FractionalMaxPool")
def test_fractional_pools(op):
    def pooled(x, overlapping):
        def check(y, rows, columns):
            assert (rows[0], rows[-1], columns[0], columns[-1]) == (0, 11, 0, 9)
            assert set(np.diff(rows)) == {1, 2} and set(np.diff(columns)) == {2, 3}
            expected = np.zeros((2, 7, 4, 2))
            for i, j in np.ndindex(7, 4):
                cell = x[:, rows[i] : rows[i + 1] + overlapping]
                cell = cell[:, :, columns[j] : columns[j + 1] + overlapping].astype(float)
                expected[:, i, j] = cell.max((1, 2)) if "Max" in op else cell.mean((1, 2))
            fault = difference(y, expected.astype(x.dtype))
            assert not fault, fault

        return check

    ratios = [1.0, 1.44, 2.2, 1.0]
    for dtype, pseudo, overlapping in itertools.product([f32, i32], [False, True], [False, True]):
        x = sample((2, 11, 9, 2), dtype)
        yield case(x, ratios, pseudo, overlapping, seed=3).satisfies(pooled(x, overlapping))
    # Whole ratios leave nothing to chance.
    x, whole = sample((2, 6, 4, 2)), [1.0, 3.0, 2.0, 1.0]
    code = f"tf.raw_ops.{op}(value=x, pooling_ratio=whole, overlapping=True)"
    yield case(x, whole, overlapping=True).gives(*tensorflow(code, x=x, whole=whole))
    yield case("f32[n,11,9,2]", ratios).infers("f32[n,7,4,2]", "i64[8]", "i64[5]")
    yield case(x, [2.0, 1.0, 1.0, 1.0]).fails("bad-attribute", "`pooling_ratio`")
    yield case(x, [1.0, 7.0, 1.0, 1.0]).fails("shape-mismatch", "`pooling_ratio`")


def test_fractional_cells_change_from_run_to_run_unless_they_are_deterministic():
    def distinct_rows(**attributes):
        builder = GraphBuilder("fractional")
        x = builder.create_input(0, shape=[1, 5, 1, 1])
        rows = FractionalMaxPool(
            x, [1.0, 1.25, 1.0, 1.0], seed=1, **attributes
        ).row_pooling_sequence
        compiled = ge.compile(builder.build_and_reset([rows]))
        return len({tuple(compiled(sample((1, 5, 1, 1)))[0]) for _ in range(100)})

    assert distinct_rows() == distinct_rows(pseudo_random=True) == 4
    assert distinct_rows(deterministic=True) == 1


@cases("SPP")
def test_pyramid(op):
    x = sample((2, 2, 7, 8))
    for method, pool in enumerate(["F.max_pool2d", "F.avg_pool2d"]):
        levels = (
            f"[{pool}(x, k, k, p) for k, p in [((7, 8), 0), ((4, 4), (1, 0)), ((2, 2), (1, 0))]]"
        )
        y = torch(f"torch.cat([level.flatten(1) for level in {levels}], 1)", x=x)
        yield case(x, 3, method).gives(y)
    yield case("f16[n,3,8,8]", 2).infers("f16[n,15]")
    yield case(X, 3).fails("shape-mismatch", "4 bins")
