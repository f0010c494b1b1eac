import numpy as np

from .arrays import counting, f16, f32, f64, floats, i32, ints
from .counterparts import tensorflow, torch
from .harness import case, cases, const


@cases("LinSpace", "LinSpaceD")
def test_lin_space(op):
    def operands(start, stop, num):
        assist = [counting((max(num, 0),), start.dtype)] if op == "LinSpaceD" else []
        return *assist, start, stop, const(ints(num, i32))

    for dtype, num in [(f32, 7), (f64, 4), (f32, 1)]:
        start, stop = floats(2.5, dtype), floats(-0.1, dtype)
        y = tensorflow("tf.raw_ops.LinSpace(start=a, stop=b, num=n)", a=start, b=stop, n=num)
        yield case(*operands(start, stop, num)).gives(y)
    yield case(*operands(floats([1e30]), floats([1]), 2)).gives(floats([1e30, 1]))
    yield case(*operands(floats(0), floats(1), 0)).gives(floats([]))
    yield case(*operands(floats(0), floats(1), -1)).fails("bad-value", "`num`")
    if op == "LinSpace":
        yield case(ints(1), ints(2), 3).gives(floats([1, 1.5, 2]))
        yield case("f32[]", "f32[]", 5).infers("f32[5]")


@cases("LogSpaceD")
def test_log_space(op):
    y = torch("torch.logspace(-1.5, 3, 6, base=2.5)")
    yield case(counting((6,)), -1.5, 3.0, 6, 2.5).gives(y)
    yield case(counting((1,), f16), 2.0, 3.0, 1).gives(floats([100], f16))
    yield case("f32[n]", 0.0, 1.0).infers("f32[100]")
    yield case(counting((6,)), 0.0, 1.0).fails("shape-mismatch", "`assist`")


@cases("RangeD")
def test_range_d(op):
    y = tensorflow("tf.range(1.5, -1.0, -0.5)")
    yield case(counting((5,)), 1.5, -1.0, -0.5).gives(y)
    yield case(counting((3,), i32), 2.0, 9.0, 3.0).gives(ints([2, 5, 8], i32))
    yield case("f32[n]", 0.0, 1.0, 0.5).infers("f32[n]")
    yield case("bool[2]", 0.0, 2.0, 1.0).fails("type-mismatch", "`x`")


@cases("ContinuationIndicator")
def test_continuation_indicator(op):
    yield case(3, 2).gives(floats([[0, 0], [1, 1], [1, 1]]))
    yield case(0, 2).gives(np.zeros((0, 2), f32))
    yield case(3, -2).fails("bad-attribute", "`batch_size`")
