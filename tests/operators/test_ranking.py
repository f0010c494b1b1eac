import numpy as np
import pytest

import ge

from .arrays import NUMBERS, c64, f16, f32, floats, i32, ints, sample
from .counterparts import tensorflow, torch
from .harness import Trial, case, cases, const, in_place

X = sample((4, 9))
UNREAD = const(sample((4,), f16))


@cases("SortV2")
def test_sort_v2(op):
    for axis, descending in [(-1, False), (0, True)]:
        y = torch("torch.sort(x, axis, descending).values", x=X, axis=axis, descending=descending)
        yield case(X, axis, descending).gives(y)
    yield case("f32[n,m]").infers("f32[n,m]")
    yield case(X, 2).fails("bad-value", "`axis`")


@cases("TopKD", "TopKV2D")
def test_assisted_top_k(op):
    for dim, largest in [(-1, True), (0, False)]:
        y, at = torch("torch.topk(x, 3, dim, largest)", x=X, dim=dim, largest=largest)
        yield case(X, assist_seq=UNREAD, k=3, dim=dim, largest=largest).gives(y, at.astype(i32))
    yield case("f32[n,9]", assist_seq=UNREAD, k=2).infers("f32[n,2]", "i32[n,2]")
    yield case(X, assist_seq=UNREAD, k=10).fails("bad-value", "`k`")


@cases("TopKPQDistanceV2")
def test_top_distances(op):
    extremes = X.reshape(4, 3, 3).min(-1)
    for order in ("ASC", "DES"):
        y, at = torch("torch.topk(x, 2, largest=largest)", x=X, largest=order == "DES")
        yield case(X, extremes, order, k=2, group_size=3).gives(y, at.astype(i32))
    yield case("f32[n,9]", "f32[n,3]", k=2, group_size=3).infers("f32[n,2]", "i32[n,2]")
    yield case(X, extremes, "UP", k=2, group_size=3).fails("unsupported", "UP")


@cases("NthElement")
def test_nth_element(op):
    for n, reverse in [(3, False), (0, True)]:
        y = tensorflow("tf.raw_ops.NthElement(input=x, n=n, reverse=r)", x=X, n=n, r=reverse)
        yield case(X, ints(n, i32), reverse).gives(y)
    for dtype in NUMBERS:
        x = sample((7,), i32, 0, 9)
        yield case(x.astype(dtype), 2).only("fixed").gives(np.sort(x)[2].astype(dtype))
    yield case(floats([np.nan, 2, 1]), 1).gives(floats(2))
    yield case(X[:0], 1).gives(floats([]))
    yield case("f32[n,9]", 1).infers("f32[n]")
    yield case(X.astype(c64), 1).fails("type-mismatch", "complex64")
    yield case(X, 9).fails("bad-value", "`n`")


@cases("InTopK", "InTopKD", "InTopKV2")
def test_in_top_k(op):
    code = "tf.raw_ops.InTopKV2(predictions=x, targets=targets, k=k)"
    for x, targets in [
        (sample((12, 5), i32, 0, 4).astype(f32), sample((12,), i32, 0, 5)),
        (floats([[np.nan, 0], [np.inf, 0], [1, 2], [1, 2]]), ints([0, 0, 2, -1], i32)),
    ]:
        yield case(x, targets, 2).gives(tensorflow(code, x=x, targets=targets, k=2))
    yield case("f32[n,m]", "i64[n]", 1).infers("bool[n]")
    yield case(X, ints([0]), 1).fails("shape-mismatch")


KEPT = [floats([1, 4, 6]), ints([10, 11, 12], i32), ints([0, 0, 1], i32)]
FOUND = [floats([5, 0, 9, 4]), ints([20, 21, 22, 23], i32), ints(7, i32)]


def merging(kept, found, order="asc"):
    return case(*map(in_place, kept), *found, order).then(lambda done: [])


@cases("InplaceTopKDistance")
def test_merging_distances_is_refused(op):
    yield merging(KEPT, FOUND, "up").fails("unsupported", "up")
    yield merging(KEPT, [FOUND[0], FOUND[1][:2], FOUND[2]]).fails("shape-mismatch", "`pq_index`")
    yield merging([*KEPT[:2], KEPT[2][:2]], FOUND).fails("shape-mismatch", "`topk_pq_ivf`")


@pytest.mark.parametrize("optimize", [False, True])
@pytest.mark.parametrize(("order", "sign"), [("asc", 1), ("desc", -1)])
def test_merging_distances(order, sign, optimize):
    trial = Trial("InplaceTopKDistance", merging(KEPT, FOUND, order), "named")
    feeds = trial.feeds()
    ge.compile(trial.graph(), optimize=optimize)(*feeds)
    pooled = [np.append(a, np.broadcast_to(b, 4)) for a, b in zip(KEPT, FOUND, strict=True)]
    best = np.argsort(sign * pooled[0], kind="stable")[:3]
    for feed, entries in zip(feeds[:3], pooled, strict=True):
        np.testing.assert_array_equal(feed, entries[best])
