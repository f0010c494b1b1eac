from .arrays import f16, i32, sample
from .counterparts import torch
from .harness import case, cases, in_place, laid_out

X, Y = sample((2, 3, 4)), sample((2, 3, 4), seed=1)
GAMMA, BETA, BIAS = (sample((4,), seed=seed) for seed in range(3))
NORM = "y, mean, rstd = torch.ops.aten.native_layer_norm(s, g.shape, g, b, 0.25)"
HALVES = ["f16[n,4]", "f16[n,4]", "f16[4]", "f16[4]"]


@cases("AddLayerNorm", "InplaceAddLayerNorm")
def test_add_layer_norm(op):
    code = f"s = x1 + x2 if c is None else x1 + x2 + c\n{NORM}\ny, mean, rstd, s"
    for g, b, bias in [(GAMMA, BETA, BIAS), (X[0], Y[0], None)]:
        expected = torch(code, x1=X, x2=Y, g=g, b=b, c=bias)
        yield case(X, Y, g, b, bias, 0.25, True).gives(*expected)
    if op == "InplaceAddLayerNorm":
        yield case(in_place(X), Y, g, b, None, 0.25).gives(*expected)
    yield case(*HALVES).infers("f16[n,4]", "f32[n,1]", "f32[n,1]", "f16[n,4]")
    yield case(X, Y, GAMMA[1:], BETA).fails("shape-mismatch", "`gamma`")


@cases("DeepNorm")
def test_deep_norm(op):
    expected = torch(f"s = 1.5 * x + gx\n{NORM}\nmean, rstd, y", x=X, gx=Y, g=GAMMA, b=BETA)
    yield case(X, Y, BETA, GAMMA, 1.5, 0.25).gives(*expected)
    yield case(*HALVES).infers("f32[n,1]", "f32[n,1]", "f16[n,4]")
    yield case(X, Y, BETA[1:], GAMMA).fails("shape-mismatch", "`beta`")


@cases("AdaLayerNorm")
def test_ada_layer_norm(op):
    scale, shift = sample((2, 1, 4)), sample((2, 1, 4), seed=1)
    code = """
        y, mean, rstd = torch.ops.aten.native_layer_norm(x, x.shape[-1:], None, None, 0.25)
        y * (1 + scale) + shift, y, mean, rstd
    """
    yield case(X, scale, shift, 0.25).gives(*torch(code, x=X, scale=scale, shift=shift))
    yield case(*HALVES[1:]).infers("f16[n,4]", "f16[n,4]", "f32[n,1]", "f32[n,1]")
    yield case(X, scale, shift.T).fails("shape-mismatch", "`shift`")


@cases("LayerNormUpdate")
def test_layer_norm_update(op):
    sums, squares = X.sum(-1, keepdims=True), (X * X).sum(-1)
    expected = torch("F.layer_norm(x, g.shape, g, b, 0.25)", x=X, g=GAMMA, b=BETA)
    yield case(X, BETA, GAMMA, sums, squares, 0.25).gives(expected)
    yield case(*HALVES[1:], "f32[n,1]", "f32[n,1]").infers("f16[n,4]")
    yield case(X, BETA, GAMMA, sums, squares[0]).fails("shape-mismatch", "`square_sum`")


IMAGES = sample((2, 4, 3, 2))


@cases("GroupNormSilu")
def test_group_norm_silu(op):
    code = """
        sizes = len(x), x.shape[1], x[0, 0].numel()
        y, mean, rstd = torch.ops.aten.native_group_norm(x, g, b, *sizes, 2, 0.25)
        F.silu(y) if silu else y, mean, rstd
    """
    for g, b, silu in [(GAMMA, BETA, True), (None, None, False)]:
        expected = torch(code, x=IMAGES, g=g, b=b, silu=silu)
        yield case(IMAGES, g, b, num_groups=2, eps=0.25, activate_silu=silu).gives(*expected)
    yield case("f16[n,4,3]", num_groups=2).infers("f16[n,4,3]", "f16[n,2]", "f16[n,2]")
    yield case(IMAGES, num_groups=3).fails("shape-mismatch", "`num_groups`")


@cases("GroupNormRelu")
def test_group_norm_relu(op):
    expected = torch("F.relu(F.group_norm(x, 2, g, b, 0.25))", x=IMAGES, g=GAMMA, b=BETA)
    yield case(IMAGES, GAMMA, BETA, 2, 0.25).gives(expected)
    last = laid_out(IMAGES.transpose(0, 2, 3, 1).astype(f16), "NHWC")
    yield case(last, GAMMA, BETA, 2, 0.25).gives(expected.transpose(0, 2, 3, 1).astype(f16))
    yield case("f16[n,4,3]", *HALVES[2:], 2).infers("f16[n,4,3]")
    yield case(IMAGES.astype(i32), GAMMA, BETA, 2).fails("type-mismatch", "`x`")
