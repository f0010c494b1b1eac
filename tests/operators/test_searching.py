import numpy as np

from ge.graph import DataType

from .arrays import NUMBERS, f32, floats, i32, i64, ints, sample
from .counterparts import tensorflow, torch
from .harness import case, cases

ROWS, VALUES = np.sort(sample((3, 6), i32)).astype(f32), sample((3, 8), i32).astype(f32)


@cases("LowerBound", "UpperBound")
def test_bounds(op):
    side = "left" if op == "LowerBound" else "right"
    y = tensorflow(f"tf.raw_ops.{op}(sorted_inputs=rows, values=x)", rows=ROWS, x=VALUES)
    yield case(ROWS, VALUES, DataType.DT_INT32).gives(y)
    pairs = [(np.sort(sample((9,), dtype, 0, 9)), sample((7,), dtype, 0, 9)) for dtype in NUMBERS]
    pairs += [(floats([1, np.inf, np.nan]), floats([np.nan, np.inf, 0])), (floats([]), floats([1]))]
    for row, values in pairs:
        y = np.searchsorted(row.astype(float), values.astype(float), side)
        yield case(row, values, DataType.DT_INT64).only("fixed").gives(y)
    row = ints([2**60, 2**60 + 1, 2**60 + 2])
    yield case(row, row[1:2], DataType.DT_INT64).gives(np.searchsorted(row, row[1:2], side))
    yield case("f32[n,m]", "f32[n,k]", DataType.DT_INT32).infers("i32[n,k]")
    yield case(ROWS, VALUES[:2], DataType.DT_INT32).fails("shape-mismatch", "`values`")


@cases("SearchSorted")
def test_search_sorted(op):
    code = "torch.searchsorted(rows, x, right=right, sorter=sorter)"
    mixed = sample((3, 6), i32).astype(f32)
    for rows, x, right, sorter in [
        (ROWS, VALUES, False, None),
        (ROWS[0], VALUES, True, None),
        (ROWS[0], floats(1), False, None),
        (mixed, VALUES, True, np.argsort(mixed)),
    ]:
        y = torch(code, rows=rows, x=x, right=right, sorter=sorter)
        yield case(rows, x, sorter, right=right).gives(y)
    yield case("f32[m]", "f32[n,k]", dtype=DataType.DT_INT32).infers("i32[n,k]")
    yield case(ROWS, VALUES[0]).fails("shape-mismatch", "`values`")
    yield case(ROWS, VALUES, np.argsort(mixed) + 1).fails_to_run("index-out-of-range", "6")


@cases("Bucketize")
def test_bucketize(op):
    edges = [-3.0, 0.0, 0.0, 2.5, 7.0]
    for x, right in [(VALUES, True), (VALUES.astype(i32), False), (floats([np.nan]), False)]:
        y = torch(
            "torch.bucketize(x, torch.tensor(edges), right=right)", x=x, edges=edges, right=right
        )
        yield case(x, edges, DataType.DT_INT64, right).gives(y)
    yield case(ints([2**24 + 1]), [2.0**24], right=False).gives(ints([1], i32))
    yield case("f32[n,3]", edges).infers("i32[n,3]")
    yield case(VALUES, [1.0, 0.0]).fails("bad-attribute", "`boundaries`")


@cases("BoostedTreesBucketize")
def test_boosted_trees_bucketize(op):
    values, edges = [VALUES[0], VALUES[1, :5]], [ROWS[0], ROWS[1, :2]]
    y = [np.searchsorted(e, v).clip(max=len(e) - 1) for v, e in zip(values, edges, strict=True)]
    yield case(values, edges, 2, num_features=2).gives(*(part.astype(i32) for part in y))
    yield case(["f32[n]"], ["f32[m]"], 1, num_features=1).infers("i32[n]")
    yield case(values[:1], [floats([])], 1, num_features=1).fails("shape-mismatch", "boundaries")


@cases("ListDiff")
def test_list_diff(op):
    for x, y in [
        (sample((20,), i64), sample((8,), i64)),
        (floats([np.nan, 0, 3, -0.0, 5]), floats([np.nan, 0])),
        (ints([0, 1]), ints([])),
    ]:
        yield case(x, y).gives(*tensorflow("tf.raw_ops.ListDiff(x=x, y=y)", x=x, y=y), static=False)
    yield case("f32[n]", "f32[m]", DataType.DT_INT64).infers("f32[?]", "i64[?]")
    yield case(ROWS, ROWS[0]).fails("shape-mismatch", "`x`")
