import numpy as np

from .arrays import ALL_TYPES, f16, floats, sample
from .counterparts import tensorflow
from .harness import case, cases

X = sample((4, 3))


@cases("Snapshot", "GuaranteeConst", "PreventGradient", "ReadVariableOp")
def test_plain_copies(op):
    name = "Identity" if op == "ReadVariableOp" else op
    yield case(X).gives(tensorflow(f"tf.raw_ops.{name}(input=x)", x=X))
    for dtype in ALL_TYPES:
        yield case(X.astype(dtype)).only("fixed").gives(X.astype(dtype))
    yield case("f32[n,3]").infers("f32[n,3]")
    if op == "ReadVariableOp":
        yield case(X, dtype=0).gives(X)
        yield case(X, dtype=1).fails("type-mismatch", "`dtype`")


@cases("Copy")
def test_copy(op):
    yield case(X, 3, N=3).gives(X, X, X)
    yield case("f32[n]", 2, N=2).infers("f32[n]", "f32[n]")


@cases("EnsureShape", "PlaceholderWithDefault")
def test_stated_shapes(op):
    yield case(X, [-1, 3]).gives(tensorflow(f"tf.raw_ops.{op}(input=x, shape=[None, 3])", x=X))
    yield case(X, [-2]).gives(X)
    yield case("f32[n,m]", [-1, 3]).infers("f32[n,3]")
    yield case(X, [4, 2]).fails("shape-mismatch", "`shape`")
    yield case(X, [-1, -1, -1]).fails("shape-mismatch", "`shape`")
    yield case(X, []).fails("shape-mismatch") if op == "EnsureShape" else case(X, []).gives(X)


@cases("CheckNumerics")
def test_check_numerics(op):
    y = tensorflow("tf.raw_ops.CheckNumerics(tensor=x, message='logits')", x=X)
    yield case(X, "logits").gives(y)
    yield case("f32[n]", "logits").infers("f32[n]")
    for x in (floats([1, np.nan]), floats([-np.inf], f16)):
        yield case(x, "logits").fails_to_run("assertion-failed", "logits: ")
