import numpy as np

from .arrays import f16, f32, i32, i64, sample
from .harness import case, cases
from .peer import onnx_runtime


@cases("MseLoss")
def test_mse_loss(op):
    a, b = sample((3, 4)), sample((3, 4), seed=1)
    squares = (a - b) ** 2
    yield case(a, b).gives(squares.mean())
    yield case(a, b, "sum").gives(squares.sum())
    yield case(a, b, "none").gives(squares)
    yield case(np.full(999, 20, f16), np.zeros(999, f16)).gives(np.float16(400))
    yield case("f32[n,4]", "f32[n,4]").infers("f32[]")
    yield case(a, b, "median").fails("unsupported", "median")
    yield case(a, b.T).fails("shape-mismatch")


@cases("NLLLoss")
def test_nll_loss(op):
    weight = sample((4,), low=0.5)
    for shape in [(5, 4), (2, 4, 3, 2)]:
        x, target = sample(shape), sample((shape[0], *shape[2:]), i64, 0, 4)
        target.flat[0] = -100
        for reduction in ("none", "sum", "mean"):
            modes = {"reduction": reduction, "ignore_index": -100}
            y = onnx_runtime("NegativeLogLikelihoodLoss", x, target, weight, **modes)
            yield case(x, target, weight, reduction).gives(y, weight[target[target >= 0]].sum())
    x = np.array([[-np.inf, 2], [3, 4]], f32)
    yield case(x, np.array([7, 1], i32), ignore_index=7).gives(np.float32(-4), np.float32(1))
    yield case(x[1], np.int64(0)).gives(np.float32(-3), np.float32(1))
    yield case(x, np.array([0, 2])).fails_to_run("index-out-of-range")
    yield case(x, np.array([0, 1, 1])).fails("shape-mismatch", "`target`")


@cases("SoftmaxCrossEntropyWithLogits")
def test_softmax_cross_entropy_with_logits(op):
    x, labels = sample((3, 4)) * 100, sample((3, 4), low=0, high=1)
    logs = onnx_runtime("LogSoftmax", x)
    yield case(x, labels).gives(-(labels * logs).sum(1), np.exp(logs) - labels)
    yield case("f32[n,4]", "f32[n,4]").infers("f32[n]", "f32[n,4]")
    yield case(x, labels.T).fails("shape-mismatch")
