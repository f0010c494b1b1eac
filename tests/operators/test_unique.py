import numpy as np

from .arrays import ALL_TYPES, bf16, f32, floats, i32, ints, sample
from .harness import case, cases, const


def distinct(x, axis, ascending):
    """The slices, their first positions, their counts and the inverse."""
    plain = x.astype(f32) if x.dtype == bf16 else x
    _, firsts, inverse, counts = np.unique(plain, True, True, True, axis)
    order = np.arange(len(firsts)) if ascending else np.argsort(firsts)
    return x.take(firsts[order], axis), firsts[order], counts[order], np.argsort(order)[inverse]


@cases("Unique")
def test_unique(op):
    x = sample((40,), i32)
    y, *_, inverse = distinct(x, 0, False)
    yield case(x).gives(y, inverse.astype(i32), static=False)
    yield case("f32[n]").infers("f32[?]", "i32[n]")
    yield case(x.reshape(4, 10)).fails("shape-mismatch", "`x`")


@cases("UniqueWithCountsExt2")
def test_unique_with_counts(op):
    first = const(ints([0]))
    for dtype in ALL_TYPES:
        x = sample((30,), i32).astype(dtype)
        yield case(x, first, sorted=True).only("named").gives(*distinct(x, 0, True))
    x = sample((2, 20, 2), i32, -1, 1).astype(f32)
    for axis in (1, -1):
        for ascending in (False, True):
            yield case(x, const(ints([axis])), sorted=ascending).gives(
                *distinct(x, axis, ascending), static=False
            )
    yield case(floats([]), const(ints([]))).gives(floats([]), *[ints([])] * 3, static=False)
    yield case(x, const(ints([0, 1]))).fails("bad-value", "`axis`")
