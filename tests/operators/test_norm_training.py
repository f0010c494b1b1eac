import numpy as np

from .arrays import f32, floats, i32, ints, sample
from .counterparts import tensorflow, torch
from .harness import case, cases, laid_out

X, VOLUMES = sample((3, 4, 2, 3)) + 1, sample((3, 4, 2, 2, 3)) + 1
W, B, MEAN, VARIANCE = *(sample((4,), seed=seed) for seed in range(3)), sample((4,), low=0.5)
VECTOR = "f32[4]"


def last(x):
    return np.ascontiguousarray(np.moveaxis(x, 1, -1))


def sums(x, axes, **keywords):
    return x.sum(axes, **keywords), (x * x).sum(axes, **keywords)


def fused(version, x, training=True, factor=1.0):
    code = f"""tf.raw_ops.FusedBatchNorm{version}(x=x, scale=w, offset=b, mean=m, variance=v,
        epsilon=0.01, is_training=training, exponential_avg_factor=factor,
        data_format="NHWC" if len(x.shape) == 4 else "NDHWC")[: 5 if training else 3]"""
    return tensorflow(code, x=x, w=W, b=B, m=MEAN, v=VARIANCE, training=training, factor=factor)


@cases("FusedBatchNormV2", "BatchNormExt2", "BatchNorm3D")
def test_fused_batch_norm(op):
    x, version, layout = (last(VOLUMES), "V3", "NDHWC") if "3D" in op else (last(X), "V2", "NHWC")
    how = {"epsilon": 0.01, "data_format": layout}
    yield case(x, W, B, **how).gives(*fused(version, x))
    # Outside training, TensorFlow leaves its reserve outputs unwritten.
    frozen = *fused(version, x, False), MEAN, VARIANCE
    yield case(x, W, B, MEAN, VARIANCE, is_training=False, **how).gives(*frozen)
    if op == "FusedBatchNormV2":
        blending = case(x, W, B, MEAN, VARIANCE, exponential_avg_factor=0.25, **how)
        yield blending.gives(*fused(version, x, factor=0.25))
    image = "f16[n,4,2,2,4]" if "3D" in op else "f16[n,2,2,4]"
    yield case(image, VECTOR, VECTOR).infers(image, *[VECTOR] * 4)
    yield case(x, W[1:], B, **how).fails("shape-mismatch", "scale`")


def functional(x, training=True):
    """The result, the saved mean and reciprocal deviation, and the running statistics."""
    code = "torch.ops.aten._native_batch_norm_legit_functional(x, w, b, m, v, training, 0.25, 0.01)"
    return torch(code, x=x, w=W, b=B, m=MEAN, v=VARIANCE, training=training)


@cases("BatchNormV3")
def test_native_batch_norm(op):
    for x in (X, VOLUMES, sample((5, 4))):
        y, mean, rstd, *running = functional(x)
        yield case(x, W, B, MEAN, VARIANCE, 0.01, 0.25).gives(y, *running, mean, rstd)
    y, *_ = functional(X, False)
    yield case(X, W, B, MEAN, VARIANCE, 0.01, 0.25, False).gives(
        y, MEAN, VARIANCE, MEAN, 1 / np.sqrt(VARIANCE + 0.01)
    )
    yield case("f16[n,4]", *[VECTOR] * 4).infers("f16[n,4]", *[VECTOR] * 4)
    yield case(X, W, B, MEAN[1:], VARIANCE).fails("shape-mismatch", "`running_mean`")


@cases("BNInference")
def test_caffes_batch_norm(op):
    y = torch("F.batch_norm(x, m / 2, v / 2, w, b, eps=0.01)", x=X, m=MEAN, v=VARIANCE, w=W, b=B)
    yield case(X, MEAN, VARIANCE, floats([2]), W, B, 0.01).gives(y)
    yield case(X, MEAN, VARIANCE, floats(0), epsilon=0.25).gives(X * 2)
    yield case("f16[n,4,2]", VECTOR, VECTOR, "f32[1]").infers("f16[n,4,2]")
    yield case(X, MEAN, VARIANCE, W).fails("shape-mismatch", "`momentum`")
    yield case(X, MEAN, VARIANCE, W[0], use_global_stats=False).fails("unsupported", "use_global")


@cases("BN3DTrainingReduce")
def test_batch_sums(op):
    expected = torch("[torch.sum(t, (0, 2, 3, 4)) for t in (x, x * x)]", x=VOLUMES)
    yield case(VOLUMES).gives(*expected)
    yield case(laid_out(last(VOLUMES), "NDHWC")).gives(*expected)
    yield case("f16[n,4,2,2,2]").infers(VECTOR, VECTOR)
    yield case(X).fails("shape-mismatch", "`x`")


@cases("BN3DTrainingUpdate")
def test_batch_update(op):
    given, axes = (*sums(VOLUMES, (0, 2, 3, 4)), W, B, MEAN, VARIANCE, 0.25, 0.01), (0, 2, 3, 4)
    code = "F.batch_norm(x, m, v, w, b, True, 0.25, 0.01), m, v"
    expected = torch(code, x=VOLUMES, m=MEAN, v=VARIANCE, w=W, b=B)
    yield case(VOLUMES, *given).gives(*expected, VOLUMES.mean(axes), VOLUMES.var(axes))
    yield case("f16[n,4,2,2,2]", *[VECTOR] * 6, 0.1, 0.1).infers("f16[n,4,2,2,2]", *[VECTOR] * 4)
    yield case(X, *given).fails("shape-mismatch", "`x`")


@cases("BNTrainingUpdateV2", "BNTrainingUpdateV3")
def test_batch_norm_from_sums(op):
    given, axes = (*sums(X, (0, 2, 3)), W, B, 0.01), (0, 2, 3)
    if op.endswith("V2"):
        y = torch("F.batch_norm(x, None, None, w, b, True, eps=0.01)", x=X, w=W, b=B)
        yield case(X, *given).gives(y, X.mean(axes), X.var(axes))
    else:
        x = last(X)
        yield case(laid_out(x, "NHWC"), *given).gives(*fused("V2", x))
    statistics = [VECTOR] * (2 if op.endswith("V2") else 4)
    yield case("f16[n,4,2,2]", *[VECTOR] * 4, 0.1).infers("f16[n,4,2,2]", *statistics)
    yield case(X, W[1:], *given[1:]).fails("shape-mismatch", "`sum`")


@cases("INInferV2")
def test_instance_norm(op):
    w, b = (np.broadcast_to(a.reshape(4, 1, 1), (3, 4, 1, 1)) for a in (W, B))
    moments = X.mean((2, 3), keepdims=True), X.var((2, 3), keepdims=True)
    y = torch("F.instance_norm(x, None, None, w, b, eps=0.01)", x=X, w=W, b=B)
    yield case(X, w, b, epsilon=0.01).gives(y, *moments)
    yield case(X, w, b, *moments, 0.01).gives(y, *moments)
    mean, variance = last(w), last(b * b)
    y = (last(X) - mean) / np.sqrt(variance + 0.01)
    yield case(laid_out(last(X), "NHWC"), None, None, mean, variance, 0.01).gives(y, mean, variance)
    yield case("f16[n,4,2,2]").infers("f16[n,4,2,2]", *["f32[n,4,1,1]"] * 2)
    yield case(X, mean=moments[0]).fails("missing-input", "`variance`")


@cases("INTrainingReduceV2")
def test_instance_sums(op):
    expected = torch("[torch.sum(t, (2, 3), keepdim=True) for t in (x, x * x)]", x=X)
    yield case(X).gives(*expected)
    yield case(laid_out(last(X), "NHWC")).gives(*map(last, expected))
    yield case("f16[n,4,2,2]").infers(*["f32[n,4,1,1]"] * 2)
    yield case(W).fails("shape-mismatch", "`x`")


@cases("GNTrainingReduce")
def test_group_sums(op):
    code = "[torch.sum(t.unflatten(1, (2, -1)), (2, 3, 4), keepdim=True) for t in (x, x * x)]"
    expected = torch(code, x=X)
    yield case(X).gives(*expected)
    yield case(laid_out(last(X), "NHWC")).gives(*[a.reshape(3, 1, 1, 2, 1) for a in expected])
    yield case("f16[n,6,2,2]", 3).infers(*["f32[n,3,1,1,1]"] * 2)
    yield case(X, 3).fails("shape-mismatch", "`num_groups`")


@cases("GNTrainingUpdate")
def test_group_norm_from_sums(op):
    groups, axes, w, b = X.reshape(3, 2, 2, 2, 3), (2, 3, 4), W[:2], B[:2]
    given = sums(groups, axes, keepdims=True)
    moments = groups.mean(axes, keepdims=True), groups.var(axes, keepdims=True)
    code = "F.group_norm(x, 2, w.repeat_interleave(2), b.repeat_interleave(2), 0.01)"
    yield case(X, *given, w, b, epsilon=0.01).gives(torch(code, x=X, w=w, b=b), *moments)
    cell = "f32[n,2,1,1,1]"
    yield case("f16[n,4,2,2]", cell, cell).infers("f16[n,4,2,2]", cell, cell)
    yield case(X, *given, W).fails("shape-mismatch", "`scale`")


@cases("SyncBNTrainingUpdate")
def test_running_mean(op):
    yield case(W, MEAN, 0.25).gives(torch("torch.lerp(old, new, 0.25)", old=MEAN, new=W))
    yield case("f32[c]", "f32[c]").infers("f32[c]")
    yield case(W[1:], MEAN).fails("shape-mismatch")


BATCH = sample((7, 4)) + 1
SHARES = np.split(BATCH, [2])


@cases("SyncBatchNormGatherStats")
def test_gathered_sums(op):
    totals = [np.stack(parts) for parts in zip(*(sums(share, 0) for share in SHARES), strict=True)]
    code = "torch.ops.aten.native_batch_norm(x, None, None, m, v, True, 0.25, 0.01)[1:], m, v"
    expected = torch(code, x=BATCH, m=MEAN, v=VARIANCE)
    yield case(*totals, ints([2, 5], i32), MEAN, VARIANCE, 0.25, 0.01).gives(*expected)
    yield case("f32[d,4]", "f32[d,4]", "i32[d]", VECTOR, VECTOR).infers(*[VECTOR] * 4)
    yield case(*totals, ints([7], i32), MEAN, VARIANCE).fails("shape-mismatch", "`sample_count`")


@cases("SyncBatchNormGatherStatsWithCounts")
def test_gathered_moments(op):
    means = np.stack([share.mean(0) for share in SHARES])
    rstds = np.stack([1 / np.sqrt(share.var(0) + 0.01) for share in SHARES])
    given = (means, rstds, floats([[2], [5]]), BATCH.mean(0), np.full(1, 7, f32))
    expected = 1 / np.sqrt(BATCH.var(0) + 0.01), 0.75 * VARIANCE + BATCH.var(0, ddof=1) / 4
    yield case(*given, VARIANCE, 0.25, 0.01).gives(*expected)
    yield case(*["f32[d,4]"] * 4, "f32[1]", VECTOR).infers(VECTOR, VECTOR)
    yield case(*given, VARIANCE[1:]).fails("shape-mismatch", "`running_var`")
