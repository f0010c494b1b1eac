import numpy as np

from .arrays import FLOATS, f16, f32, f64, sample
from .harness import case, cases, const, in_place, laid_out
from .peer import onnx_runtime, relaid

X = sample((2, 4, 3, 5))
SCALE, OFFSET, MEAN = (sample((4,), seed=seed) for seed in range(3))
VARIANCE = sample((4,), low=0.5)
ZERO = np.zeros(1, f32)


def nhwc(x):
    return relaid(x, "NCHW", "NHWC")


def batch_normalized(mean, variance, epsilon=1e-4):
    return onnx_runtime("BatchNormalization", X, SCALE, OFFSET, mean, variance, epsilon=epsilon)


def standardized(x, axes, epsilon):
    x = x.astype(f64)
    mean, variance = x.mean(axes, keepdims=True), x.var(axes, keepdims=True)
    rstd = 1 / np.sqrt(variance + epsilon)
    return (x - mean) * rstd, mean, variance, rstd


def floats(*arrays):
    return [array.astype(f32) for array in arrays]


@cases("BatchNorm")
def test_batch_norm(op):
    m, v, unbiased = X.mean((0, 2, 3)), X.var((0, 2, 3)), X.var((0, 2, 3), ddof=1)
    for layout, lay in [("NHWC", nhwc), ("NCHW", np.asarray)]:
        operands = lay(X), *map(const, (SCALE, OFFSET, MEAN, VARIANCE))
        trained = lay(batch_normalized(m, v))
        yield case(*operands[:3], data_format=layout).gives(trained, m, unbiased, m, v, ZERO)
        yield case(*operands, data_format=layout, exponential_avg_factor=0.25).gives(
            trained, 0.75 * MEAN + 0.25 * m, 0.75 * VARIANCE + 0.25 * unbiased, m, v, ZERO
        )
        yield case(*operands, data_format=layout, is_training=False, epsilon=0.1).gives(
            lay(batch_normalized(MEAN, VARIANCE, 0.1)), MEAN, VARIANCE, MEAN, VARIANCE, ZERO
        )
    yield case(X.astype(f16), SCALE, OFFSET, data_format="NCHW").gives(
        trained.astype(f16), m, unbiased, m, v, ZERO, atol=5e-3
    )
    one = X[:1, 0, :1, :4].reshape(1, 1, 1, 4)
    none = np.zeros(4, f32)
    yield case(one, SCALE, OFFSET).gives(OFFSET.reshape(one.shape), *[one.ravel(), none] * 2, ZERO)
    x, c = "f32[n,8,8,4]", "f32[4]"
    yield case(x, c, c).infers(x, c, c, c, c, "f32[1]")
    yield case(x, "f32[3]", c).fails("shape-mismatch", "`scale`")
    yield case(x, "i64[4]", c).fails("type-mismatch", "`scale`")
    yield case(x, c, c, variance=c, is_training=False).fails("missing-input", "`mean`")
    yield case(x, c, c, exponential_avg_factor=0.5).fails("missing-input", "`mean`")
    yield case(x, c, c, data_format="CHWN").fails("unsupported", "CHWN")


@cases("BNInfer")
def test_bn_infer(op):
    rest, y = (SCALE, OFFSET, MEAN, VARIANCE), batch_normalized(MEAN, VARIANCE)
    yield case(X, *rest, epsilon=1e-4).gives(y)
    yield case(X[:, :, 0, 0], *rest, epsilon=1e-4).gives(y[:, :, 0, 0])
    yield case(X[:0], *rest, epsilon=1e-4).gives(y[:0])
    yield case(laid_out(nhwc(X), "NHWC"), *rest, epsilon=1e-4).gives(nhwc(y))
    yield case(nhwc(X), *rest, epsilon=1e-4).fails("shape-mismatch", "channel")


@cases("BNTrainingReduce")
def test_bn_training_reduce(op):
    sums = X.sum((0, 2, 3)), (X * X).sum((0, 2, 3))
    yield case(X).gives(*sums)
    yield case(laid_out(nhwc(X), "NHWC")).gives(*sums)
    yield case("f16[n,4,h,w]").infers("f32[4]", "f32[4]")


@cases("BNTrainingUpdate")
def test_bn_training_update(op):
    m, v, unbiased = X.mean((0, 2, 3)), X.var((0, 2, 3)), X.var((0, 2, 3), ddof=1)
    operands = X, X.sum((0, 2, 3)), (X * X).sum((0, 2, 3)), SCALE, OFFSET
    moved = 0.9 * MEAN + 0.1 * m, 0.9 * VARIANCE + 0.1 * unbiased
    rates = {"factor": 0.1, "epsilon": 1e-4}
    yield case(*operands, MEAN, VARIANCE, **rates).gives(batch_normalized(m, v), *moved, m, v)
    written = case(*operands, in_place(MEAN), VARIANCE, **rates)
    yield written.then(lambda outputs: outputs.mean).gives(moved[0])


@cases("LayerNorm", "LayerNormV3")
def test_layer_norm(op):
    def expected(x, axes, gamma, beta, epsilon):
        y, mean, variance, rstd = standardized(x, axes, epsilon)
        outputs = y * gamma.astype(f64) + beta.astype(f64), mean
        return [y.astype(x.dtype) for y in (*outputs, variance if op == "LayerNorm" else rstd)]

    for dtype in FLOATS:
        x, gamma, beta = sample((2, 3, 8), dtype), sample((8,), dtype), sample((8,), dtype, seed=1)
        yield case(x, const(gamma), const(beta), -1, -1, 0.5).gives(
            *expected(x, 2, gamma, beta, 0.5)
        )
    gamma, beta = sample((5,)), sample((5,), seed=1)
    yield case(X, gamma, beta, 2, 3, 0.5).gives(*expected(X, (2, 3), gamma, beta, 0.5))
    yield case(X, X, X).gives(*expected(X, None, X, X, 1e-7 if op == "LayerNorm" else 1e-5))
    far = X + 1000
    yield case(far, gamma, beta, 3, 3, 0.5).gives(*expected(far, 3, gamma, beta, 0.5), atol=1e-3)
    yield case(X[:0], gamma, beta, 3, 3, 0.5).gives(*expected(X[:0], 3, gamma, beta, 0.5))
    yield case("f32[n,8]", "f32[8]", "f32[8]", 1, 1).infers("f32[n,8]", "f32[n,1]", "f32[n,1]")
    yield case("f32[n,8]", "f32[7]", "f32[8]", 1, 1).fails("shape-mismatch", "`gamma`")
    yield case(X, gamma, beta, 4, 3).fails("bad-value", "begin_norm_axis")


@cases("LayerNormV4")
def test_layer_norm_v4(op):
    gamma, beta, shape = sample((3, 5)), sample((3, 5), seed=1), const(np.array([3, 5]))
    y, mean, rstd = onnx_runtime("LayerNormalization", X, gamma, beta, axis=2, outputs=3)
    yield case(X, shape, gamma, beta).gives(y, mean, rstd)
    yield case(X, shape, gamma).gives(y - beta, mean, rstd)
    yield case(X, shape).gives(standardized(X, (2, 3), 1e-5)[0].astype(f32), mean, rstd)
    yield case(X, [4, 5]).fails("shape-mismatch", "normalized_shape")
    yield case(X, [1] * 5).fails("shape-mismatch", "normalized_shape")


@cases("RmsNorm", "AddRmsNorm")
def test_rms_norm(op):
    for dtype, axes in [(f32, (3,)), (f32, (2, 3)), (f16, (3,))]:
        x, gamma = (X * 200).astype(dtype), sample(X.shape[axes[0] :], dtype)
        rstd = 1 / np.sqrt(np.mean(x.astype(f32) ** 2, axes, keepdims=True) + 1e-6)
        y = (x * rstd * gamma).astype(dtype)
        if op == "RmsNorm":
            yield case(x, const(gamma)).gives(y, rstd)
        else:
            yield case(x / 2, x / 2, const(gamma)).gives(y, rstd, x)
    xs = ["f32[n,8]"] * (1 if op == "RmsNorm" else 2)
    yield case(*xs, "f32[8]").infers("f32[n,8]", "f32[n,1]", *xs[1:])
    yield case(*xs, "f32[7]").fails("shape-mismatch", "`gamma`")
    yield case(*xs, "f32[1,1,8]").fails("shape-mismatch", "`gamma`")


@cases("GroupNorm", "GroupNormV2")
def test_group_norm(op):
    y, mean, variance, rstd = standardized(X.reshape(2, 2, -1), 2, 1e-4)
    y = y.reshape(X.shape) * SCALE[:, None, None] + OFFSET[:, None, None]
    y, *statistics = floats(y, mean[..., 0], (variance if op == "GroupNorm" else rstd)[..., 0])
    yield case(X, SCALE, OFFSET, 2).gives(y, *statistics)
    yield case(laid_out(nhwc(X), "NHWC"), SCALE, OFFSET, 2).gives(nhwc(y), *statistics)
    yield case("f32[n,4,w]", SCALE, OFFSET, 2).infers("f32[n,4,w]", "f32[n,2]", "f32[n,2]")
    yield case(X, SCALE, OFFSET, 3).fails("shape-mismatch", "num_groups")
    yield case(X, SCALE, OFFSET, 0).fails("bad-attribute", "num_groups")


@cases("InstanceNorm")
def test_instance_norm(op):
    y = onnx_runtime("InstanceNormalization", X, SCALE, OFFSET, epsilon=1e-6)
    outputs = [y, *floats(*standardized(X, (2, 3), 0)[1:3])]
    yield case(X, SCALE, OFFSET, "NCHW").gives(*outputs)
    yield case(nhwc(X), SCALE, OFFSET).gives(*map(nhwc, outputs))
    yield case(X, SCALE, OFFSET).fails("shape-mismatch", "`gamma`")


@cases("L2Normalize")
def test_l2_normalize(op):
    yield case(X, [1, -1]).gives(X / np.sqrt((X * X).sum((1, 3), keepdims=True)))
    yield case(X / 1000, [0]).gives(X / 10)
    yield case(X).gives(X / np.maximum(np.abs(X), 0.01))
    yield case(X, [4]).fails("bad-value", "axis")


@cases("LRN")
def test_lrn(op):
    y = onnx_runtime("LRN", X, size=3, alpha=0.75, beta=0.75, bias=2.0)
    attributes = {"depth_radius": 1, "bias": 2.0, "alpha": 0.25, "beta": 0.75}
    yield case(X, **attributes).gives(y)
    yield case(laid_out(nhwc(X), "NHWC"), **attributes).gives(nhwc(y))
    yield case(X).gives(X / np.sqrt(1 + (X * X).sum(1, keepdims=True)))
    for empty in (X[:0], X[:, :0], X[..., :0]):
        yield case(empty, **attributes).gives(empty)
    yield case(X, norm_region="WITHIN_CHANNEL").fails("unsupported", "WITHIN_CHANNEL")
    yield case(X, depth_radius=-1).fails("bad-attribute", "depth_radius")
