import numpy as np

from .arrays import f16, f32, floats, i32, i64, ints, sample
from .counterparts import tensorflow, torch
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


X, Y = sample((4, 3)), sample((4, 3), seed=1)
P, Q = sample((4, 3), low=0.05, high=0.95), sample((4, 3), low=0, high=1, seed=1)
COUNTS, SIGNS, WEIGHTS = np.rint(Q * 5), np.sign(Y), floats([0.5, 1, 2])
REDUCTIONS = ("mean", "sum", "none")
# Each operator's function in PyTorch, and operands with the attributes and arguments to match.
POINTWISE = {
    "LpLoss": ("l1_loss", [(X, Y, {"p": 1}, "")]),
    "SmoothL1LossV2": (
        "smooth_l1_loss",
        [(X, Y, {"sigma": 1.5}, "beta=1.5"), (X, X * SIGNS, {"sigma": 0.0}, "beta=0.0")],
    ),
    "BinaryCrossEntropy": (
        "binary_cross_entropy",
        [(P, Q, {}, ""), (np.rint(P), np.rint(Q), {"weight": WEIGHTS}, "weight=w")],
    ),
    "SigmoidCrossEntropyWithLogitsV2": (
        "binary_cross_entropy_with_logits",
        [
            (X, Q, {"pos_weight": WEIGHTS}, "pos_weight=w"),
            (X * 90, Q, {"weight": WEIGHTS}, "weight=w"),
        ],
    ),
    "PoissonNllLoss": (
        "poisson_nll_loss",
        [
            (X, COUNTS, {"full": True}, "full=True"),
            (P, COUNTS, {"log_input": False, "eps": 0.5}, "log_input=False, eps=0.5"),
        ],
    ),
    "KLDivV2": ("kl_div", [(X, COUNTS, {}, ""), (X, Y, {"log_target": True}, "log_target=True")]),
    "KLDiv": ("kl_div", [(X, Q, {}, "")]),
}


@cases(*POINTWISE)
def test_pointwise_losses(op):
    function, trials = POINTWISE[op]
    for x, y, options, arguments in trials:
        for reduction in REDUCTIONS + ("batchmean",) * op.startswith("KLDiv"):
            code = f"F.{function}(x, y, reduction=reduction, {arguments})"
            expected = torch(code, x=x, y=y, w=WEIGHTS, reduction=reduction)
            yield case(x, y, **options, reduction=reduction).gives(expected)
    yield case("f16[n,3]", "f16[n,3]", **options, reduction="none").infers("f16[n,3]")
    yield case(x, y, **options, reduction="median").fails("unsupported", "median")
    yield case(x, y.T, **options, reduction="sum").fails("shape-mismatch")
    if op == "LpLoss":
        yield case(x, y, 2).fails("unsupported", "`p=2`")


@cases("SmoothL1Loss")
def test_smooth_l1_loss(op):
    yield case(X, Y, 1.5).gives(
        torch("F.smooth_l1_loss(x, y, reduction='none', beta=1.5)", x=X, y=Y)
    )
    yield case("f16[n,3]", "f16[n,3]").infers("f16[n,3]")
    yield case(X, Y, -1.0).fails("bad-attribute", "`sigma`")


@cases("SigmoidCrossEntropyWithLogits")
def test_sigmoid_cross_entropy(op):
    for x, y in [(X, Q), (floats([-200, -30, 0, 30, 200] * 2), floats([0, 1]).repeat(5))]:
        expected = tensorflow("tf.nn.sigmoid_cross_entropy_with_logits(y, x)", x=x, y=y)
        yield case(x, y).gives(expected)
    yield case("f16[n,3]", "f16[n,3]").infers("f16[n,3]")
    yield case(X, Q.T).fails("shape-mismatch")


@cases("SoftMarginLoss")
def test_soft_margin_loss(op):
    code = "torch.atleast_1d(F.soft_margin_loss(x, y, reduction=reduction))"
    for reduction in REDUCTIONS:
        yield case(X, SIGNS, reduction).gives(torch(code, x=X, y=SIGNS, reduction=reduction))
    yield case(floats([-200]), floats([1])).gives(floats([200]))
    yield case("f16[n,3]", "f16[n,3]").infers("f16[1]")
    yield case(X, SIGNS, "median").fails("unsupported", "median")


@cases("CosineEmbeddingLoss")
def test_cosine_embedding_loss(op):
    target = ints([1, -1, -1, 1], i32)
    code = "F.cosine_embedding_loss(a, b, target, -0.25, reduction=reduction)"
    for reduction in REDUCTIONS:
        expected = torch(code, a=X, b=Y, target=target, reduction=reduction)
        yield case(X, Y, target, -0.25, reduction).gives(expected)
    yield case("f16[n,3]", "f16[n,3]", "i32[n]", reduction="none").infers("f32[n]")
    yield case(X, Y, target[1:]).fails("shape-mismatch", "`target`")


@cases("MultilabelMarginLoss")
def test_multilabel_margin_loss(op):
    target = ints([[2, 0, -1], [1, -1, 2], [-1, 0, 0], [1, 1, -1]], i32)
    code = """
        y, marks = torch.ops.aten.multilabel_margin_loss_forward(x, target.long(), mode)
        y, marks.int()
    """
    for x, listed in [(X, target), (X[0], target[0])]:
        for reduction, mode in zip(REDUCTIONS, (1, 2, 0), strict=True):
            yield case(x, listed, reduction).gives(*torch(code, x=x, target=listed, mode=mode))
    yield case("f16[n,3]", "i32[n,3]", "none").infers("f16[n]", "i32[n,3]")
    yield case(X, target + 1).fails_to_run("index-out-of-range", "`target`")
    yield case(X, target[0]).fails("shape-mismatch", "`target`")


@cases("SoftmaxCrossEntropyLoss")
def test_softmax_cross_entropy_loss(op):
    x, labels = sample((4, 3, 2)), sample((4, 2), i64, 0, 3)
    code = "F.cross_entropy(x, labels, w, ignore_index=ignored, reduction=how), x.log_softmax(1)"
    for how, w, ignored in [("mean", WEIGHTS, 1), ("sum", None, -100), ("none", None, 0)]:
        expected = torch(code, x=x, labels=labels, w=w, ignored=ignored, how=how)
        yield case(x, labels, w, ignored, how).gives(*expected)
    yield case("f16[n,3]", "i32[n]").infers("f16[]", "f16[n,3]")
    yield case(x, labels + 3).fails_to_run("index-out-of-range")
    yield case(x, labels.T).fails("shape-mismatch", "`labels`")


@cases("SparseSoftmaxCrossEntropyWithLogits")
def test_sparse_softmax_cross_entropy(op):
    labels, code = ints([2, 0, 1, 2], i32), f"tf.raw_ops.{op}(features=x, labels=labels)"
    for x in (X, X * 100, X.astype(f16)):
        yield case(x, labels).gives(*tensorflow(code, x=x, labels=labels))
    yield case("f16[n,3]", "i64[n]").infers("f16[n]", "f16[n,3]")
    yield case(X, labels - 1).fails_to_run("index-out-of-range")
    yield case(X, labels[1:]).fails("shape-mismatch", "`labels`")


@cases("L2Loss")
def test_l2_loss(op):
    for x in (sample((4, 3)), floats([])):
        yield case(x).gives(tensorflow("tf.raw_ops.L2Loss(t=x)", x=x))
    yield case(floats([320], f16)).gives(floats(51200, f16))
    yield case("f32[n,3]").infers("f32[]")
    yield case("i32[3]").fails("type-mismatch", "`x`")
