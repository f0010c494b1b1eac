import numpy as np

from ge.graph import DataType

from .arrays import f16, f32, f64, floats, i32, i64, sample
from .counterparts import tensorflow, torch
from .harness import case, cases

X = sample((4, 7), i32, -3, 4).astype(f32)


@cases("Cummax", "Cummin")
def test_running_extremes(op):
    usual = i64 if op == "Cummax" else i32
    holes = floats([1, np.nan, 2, np.nan, 0])
    for x, axis in [(X, -1), (X.astype(i32), 0), (holes, 0), (floats(2), -1), (X[:0], 0)]:
        y, at = torch(f"torch.{op.lower()}(x, axis)", x=x, axis=axis)
        yield case(x, axis).gives(y, at.astype(usual))
    for dtype, name in [(DataType.DT_INT32, "i32"), (DataType.DT_INT64, "i64")]:
        described = case("f32[n,3]", 0).then(lambda y, t=dtype: [y.y, y.indices.set_data_type(t)])
        yield described.infers("f32[n,3]", f"{name}[n,3]")
    yield case(X, 2).fails("bad-value", "axis 2")


@cases("CumulativeLogsumexp", "CumulativeLogsumexpD")
def test_cumulative_logsumexp(op):
    code = "tf.raw_ops.CumulativeLogsumexp(x=x, axis=axis, exclusive=exclusive, reverse=reverse)"
    for x, axis, exclusive, reverse in [
        (X, -1, False, False),
        (X.astype(f64), 0, False, True),
        (X.astype(f16), 1, False, True),
        (floats([-1000, -1001, 0, 1000, 999]), 0, False, False),
        (X, 0, True, True),
    ]:
        y = tensorflow(code, x=x, axis=axis, exclusive=exclusive, reverse=reverse)
        yield case(x, axis, exclusive, reverse).gives(y)
    x = floats([-np.inf, -np.inf, 1, np.inf, np.inf, 0, np.nan, 2])
    yield case(x, 0).gives(np.logaddexp.accumulate(x))
    yield case("f32[n,3]", 0).infers("f32[n,3]")
    yield case(X, 2).fails("bad-value", "`axis`")


@cases("IsotonicRegression")
def test_isotonic_regression(op):
    code = "tf.raw_ops.IsotonicRegression(input=x, output_dtype=dtype)"
    yield case(X).gives(*tensorflow(code, x=X, dtype="float32"))
    x = sample((2, 2, 9), i64)
    yield case(x, DataType.DT_DOUBLE).gives(*tensorflow(code, x=x, dtype="float64"))
    yield case(X[:, :0]).gives(X[:, :0], np.zeros((4, 0), i32))
    yield case("f16[n,m]").infers("f32[n,m]", "i32[n,m]")
    yield case(X, DataType.DT_INT32).fails("bad-attribute", "`output_dtype`")
