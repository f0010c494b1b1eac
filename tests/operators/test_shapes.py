import numpy as np

import ge
from ge.es import GraphBuilder
from ge.es import all as es
from ge.graph import DataType

from .arrays import ALL_TYPES, NUMBERS, counting, f32, floats, i8, i32, i64, ints, sample, types_of
from .counterparts import tensorflow, torch
from .harness import case, cases, const, in_place, modelled

X = counting((2, 3, 4))


def listing(op, values):
    """A list of integers, as an attribute for a `D` twin and otherwise as a tensor."""
    return values if op.endswith("D") else const(ints(values))


@cases("Shape", "Size", "Rank")
def test_measures(op):
    for shape in [(), (0, 2), (2, 3, 4)]:
        yield modelled(op, sample(shape))
    yield case("f32[n,3]").infers("i32[2]" if op == "Shape" else "i32[]")
    if op != "Rank":
        yield modelled(op, sample((2, 3), ALL_TYPES[-1]), dtype=int(DataType.DT_INT64))
        yield case("f32[2]", dtype=0).fails("bad-attribute", "`dtype`")


@cases("ShapeN")
def test_shape_n(op):
    yield modelled(op, [X, sample((), i8)])
    yield case(["f32[n,2]", "i8[3]"], dtype=9).infers("i64[2]", "i64[1]")


@cases("Shape")
def test_sizes_flow_through_shape_arithmetic(op):
    def flattened(shape):
        rows = es.Gather(shape, 0) * es.Gather(shape, 1)
        return es.Fill(es.ConcatV2([es.Unsqueeze(rows, [0]), es.Slice(shape, [2], [1])], 0), 1.0)

    yield case(X).then(flattened).gives(np.ones((6, 4), f32))
    yield case("f32[n,1,m]").then(flattened).infers("f32[n,m]")


@cases("Reshape")
def test_reshape(op):
    for dtype in ALL_TYPES:
        yield modelled(op, sample((2, 3), dtype), [3, 2])
    for shape in ([24], [-1], [4, -1], [0, -1], [0, 0, 2, 2], [1, 24, 1]):
        yield modelled(op, X, const(ints(shape)))
    yield modelled(op, X, [2, 6], axis=1)
    yield modelled(op, X, [1, 3], axis=1, num_axes=1)
    yield modelled(op, X, [1], axis=-1, num_axes=0)
    yield modelled(op, sample((1, 1)), const(ints([])))
    yield modelled(op, X, ints([6, 4], i32))
    yield case(sample((0, 3)), [3, 0]).gives(sample((3, 0)))
    yield case(sample((0, 3)), [-1, 3]).gives(sample((0, 3)))
    yield case("f32[n,6]", [-1, 2, 3]).infers("f32[n,2,3]")
    yield case("f32[*]", [2, 3]).infers("f32[2,3]")
    yield case(X, [5, 5]).fails("shape-mismatch")
    yield case(X, [5, -1]).fails("shape-mismatch")
    yield case(X, [-1, -1]).fails("bad-value", "-1")
    yield case(X, [-2, 12]).fails("bad-value", "-2")
    yield case(X, [2, 3, 4, 0]).fails("bad-value")
    yield case(sample((0, 3)), [-1, 0]).fails("bad-value")
    yield case(X, [2**62, 2**62]).fails("limit")
    yield case(X, [24], num_axes=4).fails("bad-attribute", "`num_axes`")


@cases("Flatten", "FlattenV2")
def test_flatten(op):
    for axis in (0, 1, 2, -1):
        yield modelled(op, X, axis=axis)
    yield modelled(op, sample((0, 3, 4)))
    yield modelled(op, sample(()), axis=0)
    yield case("f32[n,3,4]").infers("f32[n,12]")
    yield case(X, axis=4).fails("bad-value", "`axis`")
    if op == "FlattenV2":
        yield modelled(op, X, axis=0, end_axis=1)
        yield case(X, axis=2, end_axis=1).fails("bad-attribute", "`end_axis`")
    else:
        yield modelled(op, X, axis=3)


@cases("Squeeze", "SqueezeV3")
def test_squeeze(op):
    x = counting((1, 3, 1, 2))
    yield modelled(op, x)
    yield modelled(op, x, [0])
    yield modelled(op, x, [-2, 0])
    yield case(floats(3), [-1]).gives(floats(3))
    yield case("f32[n,1,3]", [1]).infers("f32[n,3]")
    yield case("f32[n,1,3]").infers("f32[*]")
    yield case(x, [1]).fails("shape-mismatch")
    yield case(x, [4]).fails("bad-value")


@cases("Unsqueeze", "UnsqueezeV3", "ExpandDims")
def test_unsqueeze(op):
    for axes in ([0], [3], [-1], [-4]) + (() if op == "ExpandDims" else ([4, 0], [-1, 1])):
        yield modelled(op, X, axes)
    yield modelled(op, sample(()), [0])
    yield case("f32[n,3]", [1]).infers("f32[n,1,3]")
    yield case(X, [4]).fails("bad-value")


@cases("Transpose", "TransposeD", "Permute")
def test_transpose(op):
    given = list if op == "Permute" else lambda order: listing(op, order)
    for dtype in types_of(op, ALL_TYPES):
        yield modelled(op, sample((19, 18), dtype), given([1, 0]))
    for order in ([0, 1, 2], [2, 0, 1], [1, 0, -1]):
        yield modelled(op, X, given(order))
    yield modelled(op, sample((0, 2)), given([1, 0]))
    yield case(floats(3), given([0])).gives(floats(3))
    yield case("f32[n,3,m]", [2, 0, 1]).infers("f32[m,n,3]")
    yield case(X, [0, 0, 1]).fails("bad-value")
    yield modelled(op, X, [2]) if op == "Permute" else case(X, [1, 0]).fails("shape-mismatch")


@cases("BroadcastTo", "BroadcastToD", "Expand", "ExpandD")
def test_broadcast(op):
    for dtype in ALL_TYPES:
        yield modelled(op, sample((3, 1), dtype), listing(op, [2, 3, 4]))
    yield modelled(op, sample((1,)), listing(op, [2, 0]))
    yield case("f32[3,1]", [2, 3, 4]).infers("f32[2,3,4]")
    yield case(X, [2, 2, 4]).fails("shape-mismatch")
    yield case(X, [-3, 3, 4]).fails("bad-value")
    if op.startswith("Expand"):
        yield modelled(op, sample((3, 1)), listing(op, [2, -1, 4]))
        yield modelled(op, X, listing(op, [1, 4]))
        yield case("f32[n,1]", [1, 4]).infers("f32[n,4]")
    else:
        yield case(X[0, :, :1], listing(op, [2, -1, 4])).gives(np.tile(X[0, :, :1], (2, 1, 4)))
        yield case("f32[n,1]", [-1, 4]).infers("f32[n,4]")
        yield case(X, [-1, 2, 3, 4]).fails("bad-value", "-1")
        yield case(X, [3, 4]).fails("shape-mismatch")
        yield case(X, [2, 1, 4]).fails("shape-mismatch")


@cases("Tile", "TileD")
def test_tile(op):
    for dtype in ALL_TYPES:
        yield modelled(op, sample((2, 3), dtype), listing(op, [2, 2]))
    for multiples in ([1, 1, 1], [2], [2, 1, 3, 1], [1, 0, 2]):
        yield modelled(op, X, listing(op, multiples))
    yield modelled(op, sample((1,) * 20), listing(op, [2] + [1] * 19))
    yield case("f32[n,3]", [1, 2]).infers("f32[n,6]")
    yield case(X, [1, -1, 1]).fails("bad-value")


@cases("Fill", "FillD")
def test_fill(op):
    def operands(dims, value):
        return (value, dims) if op == "FillD" else (const(ints(dims)), value)

    for dtype in ALL_TYPES:
        yield modelled(op, *operands([2, 3], sample((), dtype)))
    for dims in ([], [0, 2], [3]):
        yield modelled(op, *operands(dims, floats([1.5])))
    yield case(*operands([2, -1], floats(1))).fails("bad-value")
    yield case(*operands([2], floats([1, 2]))).fails("shape-mismatch", "`value`")
    yield case(*operands([2**30, 2**30], floats(1))).fails("limit")


@cases("Range")
def test_range(op):
    for dtype in NUMBERS:
        yield modelled(op, *np.array([1, 10, 4]).astype(dtype))
    for bounds in ([5, -3, -2], [3, 3, 1], [0, 5, -1], [0, 1, 7], [2**60, 2**60 + 3, 1]):
        yield modelled(op, *map(const, ints(bounds)))
    for bounds in ([-(2**63), 2**63 - 1, 2**62], [2**62 + 5, -(2**62) - 5, -(2**62)]):
        yield case(*map(const, ints(bounds, i64))).gives(ints(list(range(*bounds)), i64))
    yield modelled(op, *ints([-100, 100, 50], i8))
    yield modelled(op, *floats([1, -1, -0.375]))
    yield modelled(op, ints([0], i64), ints([3], i64), ints([1], i64))
    yield case(*map(const, ints([0, 3, 0]))).fails("bad-value", "`delta`")
    yield case(*map(const, floats([0, np.nan, 1]))).fails("bad-value")
    yield case(*map(const, floats([0, 1e30, 1]))).fails("limit")


@cases("AsStrided")
def test_as_strided(op):
    for size, stride, offset in [([2, 3], [3, 1], 0), ([3, 3], [1, 1], 2), ([2, 2], [0, -2], 5)]:
        yield modelled(op, X, size, stride, offset)
    yield modelled(op, X, [0, 2], [100, 100], 0)
    yield case(X, [2, 3], [3, 1], 19).fails_to_run("index-out-of-range")
    yield case("f32[n]", [2, 2], [1, 1], 0).infers("f32[2,2]")
    yield case(X, [2, 3], [1], 0).fails("shape-mismatch")
    yield case(X, [2], [24], 0).fails_to_run("index-out-of-range")


@cases("ConcatV2", "ConcatV2D", "Concat", "ConcatD")
def test_concat(op):
    def operands(x, axis):
        return (axis, x) if op == "Concat" else (x, axis)

    for dtype in ALL_TYPES:
        yield modelled(op, *operands([sample((2, n), dtype) for n in (3, 0, 1)], -1))
    yield modelled(op, *operands([X, -X], 0))
    yield modelled(op, *operands([X], 1))
    if not op.endswith("D"):
        yield case(*operands([X, -X], const(ints([1])))).gives(np.concatenate([X, -X], 1))
    yield case(*operands([floats([]), X, floats([]), -X], -2)).gives(np.concatenate([X, -X], 1))
    yield case(*operands([floats([]), floats([])], 1)).gives(floats([]))
    yield case(*operands([ints(2, i32), ints([2**40, 3]), ints(4)], 0)).gives(
        ints([2, 2**40, 3, 4])
    )
    yield case(*operands([floats([1]), X], 0)).fails("shape-mismatch")
    yield case(*operands(["f32[n,2]", "f32[n,3]"], 1)).infers("f32[n,5]")
    yield case(*operands(["f32[*]", "f32[n,3]"], 1)).infers("f32[*]")
    yield case(*operands([X, X[:1]], 1)).fails("shape-mismatch")
    yield case(*operands([X, X[0]], 1)).fails("shape-mismatch")
    yield case(*operands([X, X], 3)).fails("bad-value", "`concat_dim`")
    yield case(*operands(["f32[2]", "i32[2]"], 0)).fails("type-mismatch")


@cases("Pack")
def test_pack(op):
    for axis in (0, 1, 3, -1):
        yield modelled(op, [X, -X, X + 1], axis=axis)
    for dtype in ALL_TYPES:
        yield modelled(op, list(sample((2,), dtype)))
    yield case([ints(2, i32), ints(2**40)]).gives(ints([2, 2**40]))
    yield case([]).gives(ints([]))
    yield case(["f32[n]", "f32[n]"], axis=1).infers("f32[n,2]")
    yield case([X, X[:1]]).fails("shape-mismatch")
    yield case([X], axis=4).fails("bad-value", "`axis`")


@cases("Unpack")
def test_unpack(op):
    for axis in (0, 1, -1):
        yield modelled(op, X, num=X.shape[axis], axis=axis)
    yield case("f32[2,n]", num=2).infers("f32[n]", "f32[n]")
    yield case(X, num=3).fails("shape-mismatch", "`num`")


@cases("Split", "SplitD")
def test_split(op):
    def operands(x, axis, parts):
        if op == "Split":
            return (axis, x), {"num_split": parts}
        return (x,), {"split_dim": axis, "num_split": parts}

    for row in [(X, 1, 3), (X, -1, 2), (X, 0, 1), (sample((0, 2), i8), 0, 3)]:
        arguments, keywords = operands(*row)
        yield modelled(op, *arguments, **keywords)
    arguments, keywords = operands("f32[n,6]", 1, 2)
    yield case(*arguments, **keywords).infers("f32[n,3]", "f32[n,3]")
    arguments, keywords = operands(X, 1, 2)
    yield case(*arguments, **keywords).fails("shape-mismatch", "`num_split`")


@cases("SplitV", "SplitVD")
def test_split_v(op):
    def parts(sizes, axis=2):
        return {"size_splits": listing(op, sizes), "split_dim": axis, "num_split": len(sizes)}

    for sizes in ([1, 3], [-1, 1], [0, 4, 0], [2, -1, 2], [4]):
        yield modelled(op, X, **parts(sizes))
    yield case("f32[n,6]", **parts([-1, 2], 1)).infers("f32[n,4]", "f32[n,2]")
    yield case(X, **parts([1, 2])).fails("shape-mismatch")
    yield case(X, **parts([5, -1])).fails("shape-mismatch")
    yield case(X, **parts([-1, -1])).fails("bad-value")
    yield case(X, **parts([-2, 6])).fails("bad-value")


@cases("SpaceToDepth", "DepthToSpace")
def test_blocks(op):
    modes = [{}] if op == "SpaceToDepth" else [{"mode": "DCR"}, {"mode": "CRD"}]
    for mode in modes:
        yield modelled(op, counting((2, 4, 6, 8)), 2, **mode)
        yield modelled(op, counting((1, 8, 4, 6), i32), 2, data_format="NCHW", **mode)
    yield case("f32[n,2,2,4]", 2).infers("f32[n,1,1,16]" if len(modes) == 1 else "f32[n,4,4,1]")
    yield case(counting((1, 3, 3, 3)), 2).fails("shape-mismatch", "`block_size`")
    yield case(counting((1, 2, 2, 4)), 0).fails("bad-attribute", "`block_size`")
    yield case(X, 1).fails("shape-mismatch")


@cases("SqueezeV2")
def test_squeeze_v2(op):
    x = counting((3, 1, 2, 1))
    for axes in ([], [-1]):
        yield case(x, axes).gives(tensorflow("tf.raw_ops.Squeeze(input=x, axis=a)", x=x, a=axes))
    yield case("f32[n,1]", [1]).infers("f32[n]")
    yield case(x, [0]).fails("shape-mismatch")


@cases("UnsqueezeV2")
def test_unsqueeze_v2(op):
    yield case(X, [-1, 1]).gives(np.expand_dims(X, (-1, 1)))
    yield case("f32[n]", [0]).infers("f32[1,n]")
    yield case(X, [4]).fails("bad-value", "`axis`")


@cases("TransShape")
def test_trans_shape(op):
    yield case(X, [-1, 6]).gives(X.reshape(-1, 6))
    yield case("f32[n,6]", [-1, 2, 3]).infers("f32[n,2,3]")
    yield case(X, [5]).fails("shape-mismatch")


@cases("ConfusionTranspose", "ConfusionTransposeD")
def test_confusion_transpose(op):
    def given(perm, shape, first):
        return {"perm": perm, "shape": listing(op, shape), "transpose_first": first}

    y = torch("torch.permute(x, (0, 2, 1)).reshape(-1, 6)", x=X)
    yield case(X, **given([0, 2, 1], [-1, 6], True)).gives(y)
    y = torch("torch.permute(x.reshape(-1, 6), (1, 0)).contiguous()", x=X)
    yield case(X, **given([1, 0], [-1, 6], False)).gives(y)
    yield case("f32[n,6]", **given([2, 0, 1], [-1, 2, 3], False)).infers("f32[3,n,2]")
    yield case(X, **given([1, 0], [4, 6], True)).fails("shape-mismatch", "`perm`")


@cases("TileWithAxis")
def test_tile_with_axis(op):
    for axis in (0, -2):
        yield case(X, axis, tiles=3).gives(np.concatenate([X] * 3, axis))
    yield case("f32[n,3]", tiles=2).infers("f32[n,6]")
    yield case(X, tiles=-1).fails("bad-attribute", "`tiles`")


@cases("FillV2", "FillV2D")
def test_fill_v2(op):
    filled = case(dims=listing(op, [2, 3]), value=2.5)
    yield filled.gives(np.full((2, 3), 2.5, f32))
    yield filled.then(lambda y: y.set_data_type(DataType.DT_INT64)).gives(np.full((2, 3), 2))
    yield case(dims=[4]).infers("f32[4]")
    yield case(dims=[-1]).fails("bad-value", "`dims`")


@cases("_ParallelConcatStart")
def test_parallel_concat_start(op):
    yield case(DataType.DT_INT8, [2, 3]).gives(np.zeros((2, 3), i8))
    yield case().infers("i32[]")
    yield case(shape=[-1]).fails("bad-value", "`shape`")


@cases("ParallelConcat")
def test_parallel_concat(op):
    yield case([X[:1], X[1:]], [2, 3, 4]).gives(X)
    yield case(["f32[1,n]", "f32[1,3]"], [2, 3]).infers("f32[2,3]")
    yield case([X], [2, 3, 4]).fails("shape-mismatch", "`values`")


@cases("ViewCopy")
def test_view_copy(op):
    code = "torch.as_strided_scatter(x, src.as_strided(*source), *target)"
    src = sample((3, 4))
    for target, source in [
        (([2, 3], [12, 2], 1), ([2, 3], [3, 1], 4)),
        (([3, 2], [1, 8], 2), ([3, 2], [0, 5], 1)),
        (([0], [1], 0), ([0], [1], 0)),
    ]:
        y = torch(code, x=X, src=src, target=target, source=source)
        yield case(in_place(X), *target, src, *source).gives(y)
    view = ([2], [1], 0)
    yield case("f32[n,4]", *view, "f32[2]", *view).infers("f32[n,4]")
    yield case(X, *view, src, [3], [1], 0).fails("shape-mismatch", "`src_size`")
    yield case(X, [2], [24], 0, src, *view).fails_to_run("index-out-of-range", "24")


def test_a_variable_may_be_both_the_source_and_the_target():
    start = counting((5000,))
    builder = GraphBuilder("shift")
    x = builder.create_variable(0, "x", value=start)
    graph = builder.build_and_reset([es.ViewCopy(x, [4999], [1], 1, x, [4999], [1], 0)])
    for optimize in (False, True):
        shift = ge.compile(graph, optimize=optimize)
        for count in (1, 2, 3):
            np.testing.assert_array_equal(shift()[0], np.maximum(start - count, 0))
