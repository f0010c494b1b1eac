import numpy as np

from ge.graph import DataType

from .arrays import ALL_TYPES, NUMBERS, boolean, counting, floats, i32, ints, sample, u8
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
