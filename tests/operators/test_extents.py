import itertools

import numpy as np

from .arrays import i8, i32, ints, sample
from .counterparts import tensorflow
from .harness import case, cases, const

X = sample((2, 3, 4))


@cases("GetShape")
def test_get_shape(op):
    yield case([X]).gives(tensorflow("tf.raw_ops.Shape(input=x)", x=X))
    yield case([X, sample((5,), i8)]).gives(ints([2, 3, 4, 5], i32))
    yield case(["f32[n,3]"]).infers("i32[2]")


@cases("GatherShapes")
def test_gather_shapes(op):
    yield case([X, sample((5,), i8)], [[1, 0], [0, -1], [0, 1]], 9).gives(ints([5, 4, 3]))
    yield case(["f32[n,3]"], [[0, 0]]).infers("i32[1]")
    yield case([X], [[1, 0]]).fails("bad-attribute", "`axes`")
    yield case([X], [[0, 3]]).fails("bad-value", "axis 3")


@cases("BroadcastArgs", "BroadcastGradientArgs")
def test_broadcast_args(op):
    for pair in [([2, 1, 1], [1, 4]), ([1, 3], [1, 3]), ([], [0, 2]), ([1], [1, 1])]:
        a, b = (ints(shape, i32) for shape in pair)
        y = tensorflow(f"tf.raw_ops.{op}(s0=a, s1=b)", a=a, b=b)
        yield case(const(a), const(b)).gives(*(y if isinstance(y, list) else [y]))
    if op == "BroadcastArgs":
        yield case("i64[2]", "i64[3]").infers("i64[3]")
    yield case(const(ints([2])), const(ints([3]))).fails("shape-mismatch", "broadcast")
    yield case(const(ints([-2])), const(ints([1]))).fails("bad-value", "`x1`")


@cases("ConcatOffset", "ConcatOffsetD")
def test_concat_offset(op):
    shapes = [ints([2, length, 7], i32) for length in (2, 3, 5)]
    y = tensorflow("tf.raw_ops.ConcatOffset(concat_dim=-2, shape=shapes)", shapes=shapes)
    yield case(x=[*map(const, shapes)], concat_dim=-2, y_num=3).gives(*y)
    yield case(x=["i32[2]"] * 2, concat_dim=0, y_num=2).infers("i32[2]", "i32[2]")
    yield case(x=[*map(const, shapes)], concat_dim=0, y_num=3).fails("shape-mismatch", "`x`")


@cases("DataFormatDimMap")
def test_dim_map(op):
    code = "tf.raw_ops.DataFormatDimMap(x=x, src_format=source, dst_format=target)"
    for source, target in [("NHWC", "NCHW"), ("NCDHW", "DHWCN")]:
        x = np.arange(-len(source), len(source), dtype=i32)
        yield case(x, source, target).gives(tensorflow(code, x=x, source=source, target=target))
    yield case("i64[n]").infers("i64[n]")
    yield case(x, "NHWC", "NCHH").fails("bad-attribute", "NCHH")
    yield case(ints([4])).fails_to_run("index-out-of-range")


@cases("DataFormatVecPermute")
def test_permute_vector(op):
    code = "tf.raw_ops.DataFormatVecPermute(x=x, src_format=source, dst_format=target)"
    for shape, source, target in [
        ((4,), "NHWC", "NCHW"),
        ((5, 2), "NCDHW", "DHWCN"),
        ((2,), "NHWC", "NCWH"),
    ]:
        x = sample(shape, i32, 0, 99)
        yield case(x, source, target).gives(tensorflow(code, x=x, source=source, target=target))
    yield case("i64[4,2]").infers("i64[4,2]")
    yield case(ints([1, 2, 3])).fails("shape-mismatch", "`x`")


@cases("UnravelIndex")
def test_unravel_index(op):
    dims = ints([3, 4, 5])
    for indices in (sample((9,), i32, 0, 60).astype(int), ints(59)):
        y = tensorflow("tf.raw_ops.UnravelIndex(indices=at, dims=dims)", at=indices, dims=dims)
        yield case(indices, const(dims)).gives(y)
    yield case("i32[n]", "i32[3]").infers("i32[3,n]")
    yield case(ints([60]), dims).fails_to_run("index-out-of-range", "60")


@cases("CaseCondition")
def test_case_condition(op):
    numbers = [5, 5, 5, 0, 1, 3, 0, 2, 4]
    for (i, j), number in zip(itertools.product([1, 2, 3], repeat=2), numbers, strict=True):
        yield case(ints([i, j, 2])).only("fixed").gives(ints(number, i32))
    yield case("i64[n]").infers("i32[]")
    yield case(ints([1, 2, 3]), "QR").fails("unsupported", "QR")
