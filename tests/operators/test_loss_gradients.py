import numpy as np

from .arrays import f16, f32, i32, i64, sample
from .counterparts import torch
from .harness import case, cases

X, T, W = sample((3, 4)), sample((3, 4), low=0, high=1), sample((4,), low=0.5)
X[0, 0] = T[0, 0]
REDUCTIONS = {"none": sample((3, 4), seed=1), "mean": np.float32(1.5), "sum": np.float32(-2)}


def differentiated(loss, g, reduction, x=X, **names):
    code = f"x.requires_grad_(); torch.autograd.grad(F.{loss}, reduction=reduction), x, g)"
    return torch(code, x=x, t=T, g=g, reduction=reduction, **names)


def shapes(**attributes):
    yield case(*["f16[n,4]"] * 3, **attributes).infers("f16[n,4]")
    yield case(X, T, X.T).fails("shape-mismatch")


@cases("MseLossGrad", "SmoothL1LossGradV2", "SoftMarginLossGrad")
def test_reduced_errors(op):
    call, attributes = {
        "MseLossGrad": ("mse_loss_backward(g, x, t, mode)", {}),
        "SmoothL1LossGradV2": ("smooth_l1_loss_backward(g, x, t, mode, 0.5)", {"sigma": 0.5}),
        "SoftMarginLossGrad": ("soft_margin_loss_backward(g, x, t, mode)", {}),
    }[op]
    for mode, (reduction, g) in enumerate(REDUCTIONS.items()):
        y = torch(f"torch.ops.aten.{call}", g=g, x=X, t=T, mode=mode)
        yield case(X, T, g, reduction=reduction, **attributes).gives(y)
    yield case(X, T, g.reshape(1), reduction="sum", **attributes).gives(y)
    yield case(X[0], T, g).fails("shape-mismatch", "`label`")
    yield case(X, T, g, reduction="batchmean").fails("unsupported", "batchmean")
    yield from shapes()


@cases("MseLossGrad")
def test_a_mean_of_many_halves(op):
    x = np.full(70000, 100, f16)
    yield case(x, -x, np.float16(175)).gives(np.ones_like(x))


@cases("SmoothL1LossGrad")
def test_smooth_l1(op):
    g = REDUCTIONS["none"]
    y = torch("torch.ops.aten.smooth_l1_loss_backward(g, x, t, 0, 0.5)", g=g, x=X, t=T)
    yield case(X, T, g, 0.5).gives(y)
    yield case(X, T, g, 0.0).gives(np.sign(X - T) * g)
    yield case(X, T, g, -1.0).fails("bad-attribute", "`sigma`")
    yield from shapes()


@cases("L1LossGrad")
def test_l1(op):
    for reduction, g in REDUCTIONS.items():
        yield case(g, X, T, reduction).gives(differentiated("l1_loss(x, t", g, reduction))
    yield from shapes()


@cases("KlDivLossGrad")
def test_kl_div(op):
    for reduction, g in (REDUCTIONS | {"batchmean": np.float32(2)}).items():
        for log in (False, True):
            y = differentiated("kl_div(x, t, log_target=log", g, reduction, log=log)
            yield case(g, X, T, reduction, log).gives(y)
    yield from shapes()


@cases("BinaryCrossEntropyGrad")
def test_binary_cross_entropy(op):
    x = sample((3, 4), low=0, high=1, seed=1)
    x[0, :2] = 0, 1
    for mode, (reduction, g) in enumerate(REDUCTIONS.items()):
        code = "torch.ops.aten.binary_cross_entropy_backward(g, x, t, w, mode)"
        yield case(x, T, g, W, reduction).gives(torch(code, g=g, x=x, t=T, w=W, mode=mode))
    yield case(x, T, g, W[:3]).fails("shape-mismatch", "`weight`")
    yield from shapes()


@cases("SigmoidCrossEntropyWithLogitsGrad", "SigmoidCrossEntropyWithLogitsGradV2")
def test_cross_entropy_with_logits(op):
    loss, x = "binary_cross_entropy_with_logits(x, t", X * np.float32([1, 1, 1, 100])
    if op.endswith("V2"):
        p = W[::-1].copy()
        for reduction, g in REDUCTIONS.items():
            y = differentiated(f"{loss}, w, pos_weight=p", g, reduction, x, w=W, p=p)
            yield case(x, T, g, W, p, reduction).gives(y)
    else:
        g = REDUCTIONS["none"]
        yield case(x, T, g).gives(differentiated(loss, g, "none", x))
    yield from shapes()


@cases("NLLLossGrad")
def test_nll_loss(op):
    x, target, total = sample((5, 4)), sample((5,), i64, 0, 4), np.float32(3)
    for mode, reduction in enumerate(REDUCTIONS):
        g = sample((5,)) if reduction == "none" else np.float32(1.5)
        code = "torch.ops.aten.nll_loss_backward(g, x, target, w, mode, 2, total)"
        y = torch(code, g=g, x=x, target=target, w=W, mode=mode, total=total)
        yield case(x, g, target, W, total, reduction, 2).gives(y)
    one = np.float32(1)
    yield case(x[0], one, np.array([1], i32), W, one).gives(-W * np.array([0, 1, 0, 0], f32))
    yield case("f32[n,4]", "f32[]", "i64[n]", "f32[4]", "f32[]").infers("f32[n,4]")
    yield case(x, g, target + 4, W, total).fails_to_run("index-out-of-range")
    yield case(x, g, target[:3], W, total).fails("shape-mismatch", "`target`")
