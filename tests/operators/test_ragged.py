import numpy as np

from .arrays import GE_TYPE, boolean, f32, f64, floats, i32, i64, ints, sample
from .counterparts import tensorflow
from .harness import case, cases, const
from .triples import raw_op

OUTER, INNER = ints([0, 2, 2, 5]), ints([0, 3, 3, 4, 6, 7])


def expected(op, ports, *arguments, **attrs):
    code, names = raw_op(op, ports, *arguments, **attrs)
    return tensorflow(code, **names)


@cases("RaggedRange")
def test_range(op):
    for bounds, dtype, split_type in [
        (([2, 5, 8, 9], [3, 5, 12, 1], 1), i32, i64),
        ((7, [0, 9, -2], [-3, -1, -4]), i64, i32),
        (([0, 1.5], 3, [0.7, 0.25]), f32, i64),
        ((1, 0, -0.3), f64, i32),
        (([], [], 1), i32, i64),
    ]:
        arguments = [np.array(bound, dtype) for bound in bounds]
        y = expected(op, "starts limits deltas", *arguments, Tsplits=split_type.name)
        yield case(*arguments, GE_TYPE[split_type]).gives(*y, static=False)
    ends = ints(-(2**63)), ints(2**63 - 1), ints(2**63 - 1)
    yield case(*ends, GE_TYPE[i64]).gives(
        ints([0, 3]), ints([-(2**63), -1, 2**63 - 2]), static=False
    )
    yield case("f32[4]", "f32[n]", "f32[]", GE_TYPE[i32]).infers("i32[5]", "f32[?]")
    yield case(ints(0), ints(3), ints(0), GE_TYPE[i64]).fails_to_run("bad-value", "`deltas`")
    yield case(floats(0), floats(np.inf), floats(1), GE_TYPE[i64]).fails_to_run("limit")


@cases("RaggedGather")
def test_gather(op):
    ports, values = "params_nested_splits params_dense_values indices", sample((7, 2), i32)
    for splits, indices in [
        ([INNER], ints([4, 0, 1, 0])),
        ([OUTER.astype(i32), INNER.astype(i32)], ints([[2, 0, 1], [2, 2, 0]], i32)),
        ([INNER], ints([])),
    ]:
        rank, split_type = len(splits) + indices.ndim - 1, GE_TYPE[splits[0].dtype]
        y = expected(op, ports, splits, values, indices, OUTPUT_RAGGED_RANK=rank)
        ranks = {"PARAMS_RAGGED_RANK": len(splits), "OUTPUT_RAGGED_RANK": rank}
        yield case(splits, values, indices, rank, Tsplits=split_type, **ranks).gives(
            *y, static=False
        )
    yield case(["i64[n]"], "i32[m,k]", "i32[3]", 1, Tsplits=GE_TYPE[i64]).infers(
        "i64[?]", "i32[?,k]"
    )
    yield case([INNER], values, ints([5]), 1, Tsplits=GE_TYPE[i64]).fails_to_run(
        "index-out-of-range", "`indices`"
    )
    yield case([OUTER], values, ints([0]), 1, Tsplits=GE_TYPE[i64]).fails_to_run(
        "bad-value", "covers 5 items"
    )
    yield case([OUTER, INNER], values, ints([0]), 2, Tsplits=GE_TYPE[i64]).fails(
        "bad-attribute", "PARAMS_RAGGED_RANK"
    )


@cases("RaggedTensorToSparse")
def test_to_sparse(op):
    for splits, values in [
        ([INNER], sample((7,))),
        ([OUTER, INNER], sample((7, 2, 2), boolean)),
        ([ints([0, 0])], floats([])),
    ]:
        y = expected(op, "rt_nested_splits rt_dense_values", splits, values)
        yield case(splits, values, len(splits)).gives(*y)
    yield case(["i64[m]"], "f32[n]").infers("i64[n,2]", "f32[n]", "i64[2]")
    yield case([ints([0, 4, 2, 7])], sample((7,))).fails_to_run("bad-value", "2 follows 4")
    yield case([INNER[1:]], sample((7,))).fails_to_run("bad-value", "start with 0")


@cases("RaggedTensorToTensor")
def test_to_tensor(op):
    by_splits, by_ids = ["ROW_SPLITS"] * 2, ["FIRST_DIM_SIZE", "VALUE_ROWIDS", "VALUE_ROWIDS"]
    ids = [ints(4), ints([0, 0, 2, 2, 2]), ints([0, 0, 0, 2, 3, 3, 4])]
    for shape, values, default, partitions, types in [
        (-1, sample((7,)), floats(9), [INNER], by_splits[:1]),
        ([2, -1, 2], sample((7,), i64), ints(9), [OUTER, INNER], by_splits),
        ([5, 2, 4, 2], sample((7, 2)), floats([8, 9]), [OUTER, INNER], by_splits),
        ([-1, -1, 2, -1], sample((7, 2)), floats(9), ids, by_ids),
    ]:
        arguments = ints(shape), values, default, partitions
        y = expected(
            op,
            "shape values default_value row_partition_tensors",
            *arguments,
            row_partition_types=types,
        )
        yield case(*arguments, len(types), types).gives(y, static=-1 not in np.ravel(shape))
    yield case([-1, 3, -1], "f32[n,k]", "f32[]", ["i64[m]"], 1, ["ROW_SPLITS"]).infers("f32[?,3,k]")
    arguments = const(ints(-1)), values, default
    yield case(*arguments, [INNER], 1, ["ROW_LENGTHS"]).fails(
        "bad-attribute", "`row_partition_types`"
    )
    yield case(*arguments, [ints(2), *ids[1:]], 3, by_ids).fails_to_run(
        "index-out-of-range", "has 2"
    )
