import numpy as np

from ge.graph import DataType

from .arrays import (
    ALL_TYPES,
    NUMBERS,
    bf16,
    boolean,
    counting,
    f16,
    f32,
    floats,
    i32,
    ints,
    sample,
    u8,
)
from .counterparts import tensorflow, torch
from .harness import case, cases, const, in_place, modelled
from .test_shapes import X, listing

FAR = 2**63 - 1


@cases("Slice", "SliceD")
def test_slice(op):
    for dtype in ALL_TYPES:
        yield modelled(op, sample((3, 4), dtype), [1, 1], [2, 2])
    for offsets, size in [([0, 1, 2], [-1, 2, -1]), ([2, 0, 0], [0, 3, 4]), ([0, 0, 0], [2, 3, 4])]:
        yield modelled(op, X, listing(op, offsets), listing(op, size))
    yield case("f32[n,8]", [0, 2], [-1, 3]).infers("f32[n,3]")
    yield case(X, [0, 2, 0], [1, 2, 1]).fails("bad-value")
    yield case(X, [0, -1, 0], [1, 1, 1]).fails("bad-value")
    yield case(X, [0, FAR, 0], [1, FAR, 1]).fails("bad-value")
    yield case(X, [0, 0], [1, 1]).fails("shape-mismatch")


@cases("StridedSlice", "StridedSliceD", "StridedSliceV2")
def test_strided_slice(op):
    def entries(begin, end, strides):
        return {"begin": listing(op, begin), "end": end, "strides": strides}

    row = counting((5,))
    for begin in (-FAR - 1, -7, -5, -1, 0, 2, 5, FAR):
        for end, step in [(FAR, 1), (-1, 2), (3, FAR), (-FAR - 1, -1), (1, -2), (-5, -FAR - 1)]:
            yield case(row, **entries([begin], [end], [step])).gives(row[begin:end:step])
    three = entries([1, 2, 1], [2, 0, 3], [1, -1, 1])
    yield case(X, **three).gives(X[1:2, 2:0:-1, 1:3])
    yield case(X, **three, begin_mask=5, end_mask=2).gives(X[:2, 2::-1, :3])
    yield case(X, **three, shrink_axis_mask=5).gives(X[1, 2:0:-1, 1])
    yield case(X, **three, new_axis_mask=2, shrink_axis_mask=2).gives(X[1:2, None, 1:3])
    yield case(X, **three, ellipsis_mask=1, new_axis_mask=3).gives(X[..., None, 1:3])
    yield case(X, **entries([-1], [0], [1]), shrink_axis_mask=1).gives(X[-1])
    yield case(X[:0], **entries([0], [0], [-1]), begin_mask=1, end_mask=1).gives(X[:0])
    yield case("f32[n,8]", **entries([0, 1], [FAR, -1], [1, 2])).infers("f32[n,3]")
    yield case("f32[n,m]", **entries([0, 0], [0, 0], [1, -1]), begin_mask=3, end_mask=3).infers(
        "f32[n,m]"
    )
    yield case(X, **entries([0], [1], [0])).fails("bad-value", "`strides`")
    yield case(X, **entries([2], [3], [1]), shrink_axis_mask=1).fails("index-out-of-range")
    yield case(X, **entries([0] * 4, [1] * 4, [1] * 4)).fails("shape-mismatch")
    yield case(X, **entries([0, 0], [1], [1])).fails("shape-mismatch")
    yield case(X, **three, ellipsis_mask=3).fails("bad-attribute", "`ellipsis_mask`")


@cases("StridedSliceV2", "StridedSliceV3")
def test_slices_along_axes(op):
    yield case(X, [1], [2]).gives(X[1:2])
    yield case(X, 1, 3, -1).gives(X[..., 1:3])
    yield case(X, [3, 0], [0, 1], [2, 0], [-2, 1]).gives(X[:1, :, 3:0:-2])
    yield case(X, ints([1], i32), ints([9], i32), ints([1], i32)).gives(X[:, 1:])
    yield case(X, ints([1], i32), [FAR]).gives(X[1:])
    yield case(X, [0, 0], [1, 1], [1, -2]).fails("bad-value", "`axes`")
    if op == "StridedSliceV2":
        yield case(X, [1], [2], [2], shrink_axis_mask=1).gives(X[..., 1])
        yield case(X, [1], [2], [2], new_axis_mask=1).fails("bad-attribute", "`axes`")


@cases("ReverseV2", "ReverseV2D")
def test_reverse(op):
    for axes in ([0], [-1, 1], []):
        yield modelled(op, X, listing(op, axes))
    yield modelled(op, sample((0, 3), boolean), [0, 1])
    yield case("f32[n,3]", [0]).infers("f32[n,3]")
    yield case(X, [3]).fails("bad-value", "`axis`")


@cases("Gather", "GatherV2", "GatherV2D")
def test_gather(op):
    first = () if op == "Gather" else (0,)
    for dtype in ALL_TYPES:
        yield modelled(op, sample((4, 3), dtype), ints([[3, 0], [0, 1]]), *first)
    for indices in (ints(1, i32), ints([]), const(ints([1])), const(ints(0))):
        yield modelled(op, X, indices, *first)
    yield case("f32[9,8]", "i64[n,m]", *first).infers("f32[n,m,8]")
    yield case("f16[*]", "i64[n]", *first).infers("f16[*]")
    for index in (2, -1, FAR):
        yield case(X, ints([0, index]), *first).fails_to_run("index-out-of-range", str(index))
    yield case(X[:0], ints([0]), *first).fails_to_run("index-out-of-range")
    yield case("f32[3]", "f32[1]", *first).fails("type-mismatch", "`indices`")
    if op != "Gather":
        yield modelled(op, X, ints([[2, 0]]), -1)
        yield case(X, ints([0]), 3).fails("bad-value", "`axis`")


@cases("Gather", "GatherV2")
def test_gather_options(op):
    for axis in [()] if op == "Gather" else [(1,), (const(ints([2])),)]:
        yield modelled(op, X, ints([[2, 0], [1, 1]]), *axis, batch_dims=1)
        yield modelled(op, X, ints([2, 0]), *axis, batch_dims=1)
        yield modelled(op, X, ints([[2, 0], [1, 1]]), *axis, batch_dims=-1)
        yield modelled(op, X, ints([-1, -2]), *axis, negative_index_support=True)
        yield case(X, ints([[0]]), *axis, batch_dims=1).fails("shape-mismatch")
        yield case(X, ints([0, 0]), *axis, batch_dims=2).fails("bad-attribute", "`batch_dims`")


@cases("GatherElements")
def test_gather_elements(op):
    for dtype in ALL_TYPES:
        yield modelled(op, sample((3, 2), dtype), ints([[2, 0], [-1, 1]]))
    yield modelled(op, X, sample((1, 2, 7), i32, 0, 4), dim=-1)
    yield case(X, ints([[], []])).gives(floats([[], []]))
    yield case("f32[n,5]", "i64[n,2]", dim=1).infers("f32[n,2]")
    yield case(X, ints([0])).fails("shape-mismatch")
    yield case(X, np.zeros((1, 4, 1), int)).fails("shape-mismatch")
    yield case(X, ints([[[2]]])).fails_to_run("index-out-of-range")


@cases("GatherNd")
def test_gather_nd(op):
    for indices in ([[1], [0]], [[[1, 2]], [[0, 0]]], [1, 2, 3], [[], []], np.zeros((0, 2))):
        yield modelled(op, X, ints(indices))
    yield modelled(op, X, ints([[-1, -3]], i32), negative_index_support=True)
    yield case("f32[n,5,6]", "i64[m,2]").infers("f32[m,6]")
    yield case(X, ints([[0, 3]])).fails_to_run("index-out-of-range", "3")
    yield case(X, ints([[1, -1]])).fails_to_run("index-out-of-range", "-1")
    yield case(X, ints([0, 0, 0, 0])).fails("shape-mismatch")


@cases("IndexByTensor")
def test_index_by_tensor(op):
    rows, columns = ints([[1], [0], [-1]]), ints([2, 0])
    yield case(X, [rows]).gives(X[rows])
    yield case(X, [rows, columns]).gives(X[rows, columns])
    yield case(X, [rows, columns], [0, 1, 1]).gives(X[:, rows, columns])
    yield case(X, [rows, columns], [1, 0, 1]).gives(X[rows, :, columns])
    yield case("f32[n,5,6]", ["i64[m]"], [0, 1]).infers("f32[n,m,6]")
    yield case(X, [columns]).fails_to_run("index-out-of-range")
    yield case(X, [rows], [1, 1]).fails("bad-attribute", "`indices_mask`")
    yield case(X, [rows] * 4).fails("shape-mismatch")


@cases("OneHot", "OneHotD")
def test_one_hot(op):
    def values(on, off, depth=3):
        return {"depth": depth, "on_value": on, "off_value": off}

    x = ints([[0, 2], [-1, 3]])
    for dtype in ALL_TYPES:
        yield modelled(op, x, **values(np.ones((), dtype), np.zeros((1,), dtype)))
    for axis in (0, 1, 2):
        yield modelled(op, x, **values(floats(5), floats(-1)), axis=axis)
    yield modelled(op, ints([255, 1], u8), **values(floats(1), floats(0), 300))
    yield case("i64[n]", **values(1.0, 0.0)).infers("f32[n,3]")
    yield case(x, **values(1.0, 0.0, -1)).fails("bad-value", "`depth`")


@cases("Where", "NonZero")
def test_non_zero(op):
    for dtype in ALL_TYPES:
        yield modelled(op, ints([[0, 1, 1], [1, 0, 0]]).astype(dtype), static=False)
    for x in (floats([0, np.nan, -0.0]), floats([0, 0]), floats(3), floats(0), sample((2, 0, 2))):
        yield modelled(op, x, static=False)
    yield case("f32[n,3]").infers("i64[?,2]")
    if op == "NonZero":
        yield modelled(op, X, transpose=True, dtype=DataType.DT_INT32, static=False)


@cases("Tril", "Triu")
def test_triangles(op):
    for dtype in ALL_TYPES:
        yield modelled(op, sample((3, 3), dtype))
    for diagonal in (1, -1, 9, -9):
        yield modelled(op, X + 1, diagonal)
    yield modelled(op, np.full((2, 2), np.nan))
    yield case(X, FAR).gives(X if op == "Tril" else 0 * X)
    yield case("f32[n,m]").infers("f32[n,m]")
    yield case(sample((3,))).fails("shape-mismatch")


@cases("ScatterElements")
def test_scatter_elements(op):
    indices = ints([[1, 1, -1], [0, 2, 0]])
    for reduction in ("none", "add", "mul", "max", "min"):
        for dtype in NUMBERS:
            data, updates = sample((3, 4), dtype), sample((2, 3), dtype)
            yield modelled(op, data, indices, updates, axis=1, reduction=reduction)
    yield modelled(op, sample((3, 3), boolean), indices, sample((2, 3), boolean))
    yield modelled(op, sample((3, 3)), indices, sample((3, 4)))
    yield case(X, ints([[], []]), floats([[], []])).gives(X)
    yield case("f32[n,4]", "i64[n,2]", "f32[n,2]", axis=1).infers("f32[n,4]")
    yield case(sample((2, 3)), indices, sample((2, 3))).fails_to_run("index-out-of-range")
    yield case(sample((3, 3)), indices, sample((1, 3))).fails("shape-mismatch")
    yield case("f32[3]", "i64[1]", "f32[1]", reduction="mean").fails("unsupported", "mean")


@cases("TensorScatterUpdate", "TensorScatterAdd", "ScatterNdUpdate")
def test_scatter_at_coordinates(op):
    target = in_place if op == "ScatterNdUpdate" else np.asarray
    for dtype in NUMBERS:
        yield modelled(
            op, target(sample((3, 2), dtype)), ints([[2], [0], [2]]), sample((3, 2), dtype)
        )
    yield modelled(op, target(X), ints([[[1, -1]], [[0, 0]]], i32), sample((2, 1, 4)))
    yield modelled(op, target(X), ints([1, 2, 3]), sample(()))
    yield modelled(op, target(X), np.zeros((0, 1), int), sample((0, 3, 4)))
    yield modelled(op, X, ints([[0, 0]]), sample((1, 4)))
    yield case("f32[n,4]", "i64[m,1]", "f32[m,4]").infers("f32[n,4]")
    yield case(X, ints([[0, 3]]), sample((1, 4))).fails_to_run("index-out-of-range")
    yield case(X, ints([[0, 0]]), sample((1, 3))).fails("shape-mismatch", "`updates`")
    yield case("f32[3]", "i64[1,1]", "i32[1]").fails("type-mismatch")


@cases("ScatterNd", "ScatterNdD")
def test_scatter_nd(op):
    indices = ints([[1], [3], [1]])
    yield case(indices, floats([1, 2, 4]), listing(op, [5])).gives(floats([0, 5, 0, 2, 0]))
    for dtype in NUMBERS:
        yield modelled(op, indices, sample((3, 2), dtype), [4, 2])
    yield case("i64[n,1]", "f32[n]", [5]).infers("f32[5]")
    yield case(indices, floats([1, 2, 4]), [3]).fails_to_run("index-out-of-range")


@cases("ScatterUpdate", "ScatterAdd")
def test_scatter_rows(op):
    for dtype in NUMBERS:
        yield modelled(op, in_place(sample((4, 2), dtype)), ints([3, 0, 3]), sample((3, 2), dtype))
    yield modelled(op, in_place(X), ints(1, i32), sample((3, 4)))
    yield modelled(op, in_place(sample((5,))), ints([[0, 1], [4, 1]]), sample((2, 2)))
    yield case(X, ints([-1]), sample((1, 3, 4))).fails_to_run("index-out-of-range")
    yield case(X, ints([0]), sample((2, 3, 4))).fails("shape-mismatch", "`updates`")


@cases("Scatter")
def test_scatter_into_a_cache(op):
    for dtype in ALL_TYPES:
        cache, new = sample((2, 2, 5, 3), dtype), sample((2, 2, 2, 3), dtype)
        yield modelled(op, in_place(cache), ints([3, 0]), new, "update", axis=-2)
    yield modelled(op, in_place(X), ints([0, 2], i32), sample((2, 1, 4)), "update", axis=1)
    new = sample((2, 2, 4))
    yield case(X, ints([0, 2]), new, "update", axis=1).fails_to_run("index-out-of-range")
    yield case(X, ints([0]), new, "update", axis=1).fails("shape-mismatch", "`indices`")
    yield case(X, ints([0, 0]), new, "add", axis=1).fails("unsupported", "add")
    yield case(X, ints([0, 0]), new, "update").fails("bad-attribute", "`axis`")


@cases("Pad", "PadD", "PadV2", "PadV2D", "PadV3", "PadV3D")
def test_constant_padding(op):
    def amounts(pairs, dtype=X.dtype):
        fill = 7 if op == "PadV3D" else np.full((), 7).astype(dtype)
        pairs = np.ravel(pairs) if op == "PadV3" else pairs
        return {"paddings": listing(op, pairs)} | ({"constant_values": fill} if "V" in op else {})

    for dtype in ALL_TYPES:
        yield modelled(op, sample((2, 3), dtype), **amounts([[1, 0], [2, 1]], dtype))
    yield modelled(op, X, **amounts([[0, 0], [-1, 2], [1, -3]]))
    yield modelled(op, sample((0, 2)), **amounts([[1, 1], [0, 0]]))
    yield case("f32[n,3]", **amounts([[0, 0], [1, 2]])).infers("f32[n,6]")
    yield case(X, **amounts([[1, 1]])).fails("shape-mismatch", "`paddings`")
    yield case(X, **amounts([[-2, -1], [0, 0], [0, 0]])).fails("bad-value")
    yield case(X, **amounts([[FAR, FAR], [0, 0], [0, 0]])).fails("limit")


@cases("PadV3")
def test_padding_modes(op):
    for mode in ("constant", "reflect", "edge", "circular"):
        for paddings in ([0, 0, 2, 1, 0, 3], [1, 1, 7, 0, -1, 2]):
            yield modelled(op, X, const(ints(paddings)), mode=mode)
        yield modelled(op, X[:1], [2, 1, 2, 0, 0, 1], mode=mode, paddings_contiguous=False)
    yield case(floats([1, 2]), [0, 0, 0, 1], mode="edge").gives(floats([1, 2, 2]))
    yield case(floats([1, 2]), [1, 0, 0, 1]).fails("shape-mismatch", "`paddings`")
    yield case("f32[n,4]", [0, 0, 1, 1], mode="reflect").infers("f32[n,6]")
    yield case(X[:0], [1, 0, 0, 0, 0, 0], mode="edge").fails("bad-value", "empty")
    yield case(X, [0] * 6, mode="mean").fails("unsupported", "mean")


@cases("MirrorPad")
def test_mirror_pad(op):
    yield case(floats([1, 2, 3]), [[2, 1]], "REFLECT").gives(floats([3, 2, 1, 2, 3, 2]))
    yield case(floats([1, 2, 3]), [[2, 1]], "SYMMETRIC").gives(floats([2, 1, 1, 2, 3, 3]))
    for mode in ("REFLECT", "SYMMETRIC"):
        yield modelled(op, X, const(ints([[1, 1], [0, 2], [3, 0]])), mode)
    yield case(X, [[0, 0]] * 3, "EDGE").fails("unsupported", "EDGE")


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


@cases("UniqueWithCounts")
def test_unique_and_counts(op):
    x = sample((30,), i32).astype(f32)
    expected = tensorflow("tf.raw_ops.UniqueWithCounts(x=x, out_idx=tf.int64)", x=x)
    yield case(x, DataType.DT_INT64).gives(*expected, static=False)
    yield case("f32[n]", DataType.DT_INT32).infers("f32[?]", "i32[n]", "i32[?]")
    yield case(x, DataType.DT_FLOAT).fails("bad-attribute", "`out_idx`")


@cases("UniqueExt2")
def test_unique_slices(op):
    for shape, listed in [((12, 2), [0]), ((2, 12), [-1]), ((12,), [])]:
        x, axis = sample(shape, i32, 0, 3), ints(listed)
        expected = tensorflow("tf.raw_ops.UniqueV2(x=x, axis=axis)", x=x, axis=axis)
        yield case(x, const(axis)).gives(*expected, static=False)
    yield case("f32[n,3]", [0], DataType.DT_INT64).infers("f32[?,3]", "i64[n]")
    yield case(X, const(ints([]))).fails("bad-value", "`axis`")


def narrowed(outputs):
    return [outputs[0], *(y.set_data_type(DataType.DT_INT32) for y in outputs[1:])]


@cases("UniqueWithCountsAndSorting")
def test_sorted_unique(op):
    for x in (sample((6, 4), i32).astype(f32), ints(3), floats([])):
        y, inverse, counts = torch("torch.unique(x, True, True, True)", x=x)
        yield case(x, True, True).gives(y, inverse, counts, static=False)
    yield case("f32[n,2]").infers("f32[?]", "i64[n,2]", "i64[?]")
    yield case("f32[n]").then(lambda y: narrowed(tuple(y))).infers("f32[?]", "i32[n]", "i32[?]")
    yield case(X).then(lambda y: y.y).gives(X.ravel(), static=False)


@cases("UniqueConsecutive")
def test_unique_consecutive(op):
    runs = sample((12, 2), i32, 0, 2)
    for x, axis in [
        (runs, None),
        (runs, 0),
        (runs.T.copy(), -1),
        (floats([]), None),
        (ints(4), None),
    ]:
        expected = torch("torch.unique_consecutive(x, True, True, axis)", x=x, axis=axis)
        yield case(x, True, True, 1000 if axis is None else axis).gives(*expected, static=False)
    x = floats([np.nan, np.nan, 0, -0.0])
    yield case(x).gives(x[:3], ints([0, 1, 2, 2]), ints([1, 1, 2]), static=False)
    yield case("f32[n,2]", axis=0).infers("f32[?,2]", "i64[n]", "i64[?]")
    yield case(runs, axis=2).fails("bad-value", "`axis`")


@cases("ReverseV2", "GatherV2", "GatherElements", "ScatterElements")
def test_a_scalar_has_an_axis(op):
    x, new = floats(3), floats(5)
    for axis in (0, -1):
        yield {
            "ReverseV2": case(x, [axis]).gives(x),
            "GatherV2": case(x, ints([0]), axis).gives(x),
            "GatherElements": case(x, ints(0), axis).gives(x),
            "ScatterElements": case(x, ints(0), new, axis, "add").gives(x + new),
        }[op]


@cases("StridedSlice")
def test_bounds_as_rows_of_a_matrix(op):
    yield case(X, ints([[0, 1]]), ints([[1, 3]], i32), ints([[1, 1]])).gives(X[:1, 1:3])


@cases("SliceDV2")
def test_slice_with_fed_offsets(op):
    x, offsets = sample((4, 5)), ints([1, 2])
    y = tensorflow("tf.raw_ops.Slice(input=x, begin=at, size=size)", x=x, at=offsets, size=[-1, 2])
    yield case(x, offsets, [-1, 2]).gives(y)
    yield case("f32[n,5]", [0, 1], [-1, 2]).infers("f32[n,2]")
    yield case(x, [0, 4], [1, 2]).fails("bad-value", "`size`")


@cases("SliceWithAxes")
def test_slice_with_axes(op):
    yield case(X, ints([1, 1]), ints([2, -1]), [-1, 0]).gives(X[1:, :, 1:3])
    yield case("f32[n,5]", [1], [-1], [1]).infers("f32[n,4]")
    yield case(X, [0], [1], [0, 1]).fails("shape-mismatch", "`offsets`")


@cases("SliceLastDim")
def test_slice_last_axis(op):
    for start, end, stride in [(1, 3, 1), (-3, FAR, 2), (-1, 0, -2), (3, 1, 1)]:
        yield case(X, start, end, stride).gives(X[..., start:end:stride])
    yield case("f32[n,8]", 1, -1, 2).infers("f32[n,3]")
    yield case(X, 0, 1, 0).fails("bad-attribute", "`stride`")


@cases("Crop")
def test_crop(op):
    like = sample((9, 2, 2))
    yield case(X, like, 1, offsets=[0, 2]).gives(X[:, :2, 2:])
    yield case(X, like, -2, offsets=[1]).gives(X[:, 1:, 1:3])
    yield case("f32[n,3,8,8]", "f32[1,1,h,4]", offsets=[2]).infers("f32[n,3,h,4]")
    yield case(X, like, offsets=[3]).fails("bad-value", "`size`")


@cases("StridedSliceAssign", "StridedSliceAssignD")
def test_strided_slice_assign(op):
    code = """tf.raw_ops.TensorStridedSliceUpdate(
        input=x, begin=begin, end=end, strides=strides, value=value, **dict(masks))"""
    for shape, begin, end, strides, masks in [
        ((2, 2, 2), [0, 2, 1], [0, 0, 9], [1, -1, 2], {"begin_mask": 1, "end_mask": 1}),
        (
            (3, 1),
            [1, 0, 0, -1],
            [2, 0, 0, 0],
            [1] * 4,
            {"shrink_axis_mask": 9, "ellipsis_mask": 2, "new_axis_mask": 4},
        ),
        ((0, 3, 4), [1], [1], [1], {}),
        ((2, 3, 4), [0], [2], [1], {}),
    ]:
        value, bounds = sample(shape), {"begin": begin, "end": end, "strides": strides}
        y = tensorflow(code, x=X, value=value, masks=list(masks.items()), **bounds)
        yield case(in_place(X), input_value=value, **bounds, **masks).gives(y)
    bounds = {"begin": [0], "end": [1], "strides": [1]}
    yield case("f32[4,n]", input_value="f32[1,n]", **bounds).infers("f32[4,n]")
    yield case(X, input_value=X, **bounds).fails("shape-mismatch", "`input_value`")


@cases("SliceWrite")
def test_slice_write(op):
    value, y = sample((1, 2, 2)), X.copy()
    y[1:, :2, 1:3] = value
    yield case(in_place(X), ints([1, 0, 1]), value).gives(y)
    yield case("f32[n,4]", "i32[2]", "f32[1,4]").infers("f32[n,4]")
    yield case(X, [0, 2, 0], value).fails("bad-value", "`value`")
    yield case(X, [0, 0, 0], value.astype(f16)).fails("type-mismatch", "`value`")


@cases("AscendPadding")
def test_ascend_padding(op):
    yield case(X[..., :1], 3).gives(np.pad(X[..., :1], [(0, 0), (0, 0), (0, 2)]))
    yield case("f32[n,1]").infers("f32[n,8]")
    yield case(X).fails("shape-mismatch", "`x`")


@cases("GatherD")
def test_gather_d(op):
    x, index = sample((4, 5)), sample((4, 3), low=0, high=5).astype(int)
    y = torch("torch.gather(x, 1, index)", x=x, index=index)
    yield case(x, const(ints(1)), index).gives(y)
    yield case(x, const(ints([-1])), index, dim_attr=-1).gives(y)
    yield case("f32[n,5]", 1, "i64[n,2]").infers("f32[n,2]")
    yield case(x, 0, index, dim_attr=1).fails("bad-attribute", "`dim`")


@cases("ScatterElementsV2", "ScatterAddWithAxis")
def test_scatter_elements_in_place(op):
    x, index, updates = sample((4, 5)), ints([[1, 4], [0, 3], [2, 2], [4, 0]]), sample((4, 2))
    names = {"x": x, "index": index, "updates": updates}
    added = {"reduction": "add"} if op == "ScatterElementsV2" else {}
    y = torch("x.scatter_add_(1, index, updates)", **names)
    yield case(in_place(x), index, updates, axis=-1, **added).gives(y)
    if added:
        y = torch("x.scatter_(1, index, updates, reduce='multiply')", **names)
        yield case(in_place(x), index, updates, axis=1, reduction="mul").gives(y)
    flags = [x > 1, index, updates > 0]
    y = torch("x.scatter_add_(1, i, u)", **dict(zip("xiu", flags, strict=True)))
    yield case(*flags, axis=1, **added).gives(y)
    yield case("f32[n,4]", "i64[n,2]", "f32[n,2]", axis=1).infers("f32[n,4]")
    yield case(x, index, updates, axis=0).fails_to_run("index-out-of-range", "4")


@cases(
    *(f"TensorScatter{how}" for how in ("Sub", "Max", "Min")),
    *(f"ScatterNd{how}" for how in ("Add", "Sub", "Max", "Min")),
    "ScatterNonAliasingAdd",
)
def test_combining_at_coordinates(op):
    target = in_place if op.startswith("ScatterNd") else np.asarray
    code = f"tf.raw_ops.TensorScatter{op[-3:]}(tensor=x, indices=at, updates=updates)"
    if op == "ScatterNonAliasingAdd":
        code = "tf.raw_ops.ScatterNdNonAliasingAdd(input=x, indices=at, updates=updates)"
    for dtype, at, shape in [(f32, [[2], [0], [2]], (3, 4)), (i32, [[1, 3], [0, 0], [1, 3]], (3,))]:
        x, at, updates = sample((3, 4), dtype), ints(at), sample(shape, dtype, seed=1)
        yield case(target(x), at, updates).gives(tensorflow(code, x=x, at=at, updates=updates))
    yield case("f32[n,4]", "i64[m,1]", "f32[m,4]").infers("f32[n,4]")
    yield case(X, ints([[0, 3]]), sample((1, 4))).fails_to_run("index-out-of-range")
    yield case(X, ints([[0, 0]]), sample((1, 3))).fails("shape-mismatch", "`updates`")


@cases("ScatterSub", "ScatterMul", "ScatterDiv", "ScatterMax", "ScatterMin")
def test_combining_rows(op):
    code = f"""
        variable = tf.Variable(x)
        tf.raw_ops.Resource{op}(resource=variable.handle, indices=at, updates=updates)
        variable.value()
    """
    at = ints([3, 0, 3, 1], i32)
    for x, updates in [
        (sample((4, 3)), sample((4, 3), low=0.5)),
        (sample((4, 3), i32, -99, 99), sample((4, 3), i32, -4, 0)),
        (sample((4,)), floats(1.5)),
    ]:
        yield case(in_place(x), at, updates).gives(tensorflow(code, x=x, at=at, updates=updates))
    if op == "ScatterDiv":
        yield case(floats([1e30]), ints([0, 0]), floats([1e25, 1e25])).gives(
            floats([1e-20]), atol=0
        )
    yield case("f32[n,4]", "i64[m]", "f32[m,4]").infers("f32[n,4]")
    yield case(X, ints([2]), sample((1, 3, 4))).fails_to_run("index-out-of-range")
    yield case(X, ints([0]), sample((2, 3, 4))).fails("shape-mismatch", "`updates`")


@cases(*(f"Inplace{how}{twin}" for how in ("Update", "Add", "Sub") for twin in ("", "D")))
def test_rows_of_a_copy(op):
    def given(at):
        return at.tolist() if op.endswith("D") else at

    x, at, v = sample((4, 3)), ints([3, 0, 1], i32), sample((3, 3))
    y = tensorflow(f"tf.raw_ops.{op.removesuffix('D')}(x=x, i=at, v=v)", x=x, at=at, v=v)
    yield case(x, indices=given(at), v=v).gives(y)
    yield case("f32[n,3]", indices=given(at), v="f32[3,3]").infers("f32[n,3]")
    yield case(x, indices=given(at), v=x).fails("shape-mismatch", "`v`")
    yield case(x, indices=given(at + 1), v=v).fails_to_run("index-out-of-range", "4")


@cases("IndexAdd", "InplaceIndexAdd")
def test_index_add(op):
    target = np.asarray if op == "IndexAdd" else in_place
    code, at = "torch.index_add(x, axis, at, updates, alpha=alpha)", ints([2, 0, 2])
    for dtype, axis, shape in [(f32, 0, (3, 4)), (i32, -1, (3, 3)), (boolean, 0, (3, 4))]:
        x, updates = sample((3, 4), dtype), sample(shape, dtype, seed=1)
        y = torch(code, x=x, axis=axis, at=at, updates=updates, alpha=1)
        yield case(target(x), at, updates, axis=axis).gives(y)
    if op == "InplaceIndexAdd":
        x, updates = sample((3, 4)), sample((3, 4), seed=1)
        y = torch(code, x=x, axis=0, at=at, updates=updates, alpha=-2.5)
        yield case(target(x), at, updates, floats(-2.5), axis=0).gives(y)
    yield case(target(floats(1)), ints([0]), floats(2), axis=-1).gives(floats(3))
    yield case("f32[n,4]", "i64[m]", "f32[n,m]", axis=1).infers("f32[n,4]")
    yield case(X, at, sample((3, 3, 4)), axis=0).fails_to_run("index-out-of-range", "2")
    yield case(X, at, X, axis=0).fails("shape-mismatch", "`updates`")
