import numpy as np
import scipy.stats

from .arrays import boolean, f16, floats, i8, i32, ints, sample
from .counterparts import torch
from .harness import case, cases

X = sample((4, 5))


@cases("MaskedSelect")
def test_masked_select(op):
    for x, shape in [(X, (4, 5)), (X, (5,)), (X[0], (3, 1)), (floats(2), ())]:
        mask = sample(shape, boolean)
        y = torch("torch.masked_select(x, mask)", x=x, mask=mask)
        yield case(x, mask).gives(y, static=False)
    yield case("f32[n,3]", "bool[3]").infers("f32[?]")
    yield case(X, sample((4,), boolean)).fails("shape-mismatch")
    yield case(X, X).fails("type-mismatch", "`mask`")


@cases("MaskedScatter")
def test_masked_scatter(op):
    updates = sample((4, 6))
    for mask in (X > 0, X[0] > 0, X > 9):
        y = torch("torch.masked_scatter(x, mask, updates)", x=X, mask=mask, updates=updates)
        yield case(X, mask, updates).gives(y)
    yield case("f32[n,3]", "bool[3]", "f32[m]").infers("f32[n,3]")
    yield case(X, X < 9, updates[0]).fails_to_run("shape-mismatch", "`updates`")
    yield case(X[0], X > 0, updates).fails("shape-mismatch", "`mask`")


@cases("MaskedFillRange")
def test_masked_fill_range(op):
    start, end = ints([[0, 1], [1, 3]], i32), ints([[2, 9], [3, 1]], i32)
    value, x = floats([7, 8]), sample((2, 4, 5))
    for axis in (1, -1):
        y = x.copy()
        for k, n in np.ndindex(start.shape):
            np.moveaxis(y, axis, 1)[n, start[k, n] : end[k, n]] = value[k]
        yield case(x, start, end, value, axis).gives(y)
    yield case(floats([1, 2, 3, 4]), start[:, :1], end[:, :1], value, 0).gives(floats([7, 8, 8, 4]))
    yield case(x, start[:0], end[:0], value[:0], 1).gives(x)
    yield case("f32[n,m]", "i32[k,n]", "i32[k,n]", "f32[k]", 1).infers("f32[n,m]")
    yield case(x, start, end, value, 0).fails("unsupported", "`axis`")
    yield case(x, start[:1], end, value, 1).fails("shape-mismatch", "`start`")


@cases("CompareAndBitpack")
def test_compare_and_bitpack(op):
    for x in (sample((3, 16)), sample((8,), f16), sample((2, 1, 24), i8), sample((0, 8))):
        yield case(x, np.ones((), x.dtype)).gives(np.packbits(x > 1, -1))
    yield case("f32[n,16]", 0.0).infers("u8[n,2]")
    yield case(X, 0.0).fails("shape-mismatch", "`x`")


@cases("SubSample")
def test_sub_sample(op):
    def keeps(labels, positives, negatives):
        def check(y):
            assert np.all((y == labels) | (y == -1))
            assert [np.sum(y == 1), np.sum(y == 0)] == [positives, negatives]

        return check

    labels = ints([1, 0, 0, -1, 0] * 8, i32)
    yield case(labels, 10, 0.7).satisfies(keeps(labels, 7, 3))
    yield case(labels, 20, 0.5).satisfies(keeps(labels, 8, 12))
    yield case(labels, 99, 0.05).satisfies(keeps(labels, 4, 24))

    def is_even(y):
        assert scipy.stats.kstest(np.flatnonzero(y == 0) / y.size, "uniform").pvalue > 1e-9

    yield case(np.zeros(4000, i32), 1000, 0.5).only("fixed").satisfies(is_even)
    yield case("i32[n]", 4, 0.5).infers("i32[n]")
    yield case(labels, 4, 1.5).fails("bad-attribute", "`positive_fraction`")
