"""GE's operators that ONNX has too, and the project's own small ones, against ONNX's results."""

import numpy as np

from .arrays import GE_TYPE, boolean, f16, f32, i32, sample
from .harness import case, cases, const
from .test_onnx_operators import as_in_onnx, onnx_results

X = sample((2, 3, 4, 5))


@cases("EuclideanNorm", "ReduceLogSum", "ReduceLogSumExp")
def test_formulas_around_a_sum(op):
    name, x = "ReduceL2" if op == "EuclideanNorm" else op, np.abs(X) + 1
    for axes, keep in [([1], True), ([0, -1], False)]:
        expected = onnx_results(name, [x, np.array(axes)], keepdims=int(keep))
        yield case(x, const(np.array(axes)), keep).gives(*expected)
    yield case("f16[n,3]", [1]).infers("f16[n]")
    yield case(X, [4]).fails("bad-value", "`axes`")
    if op == "EuclideanNorm":
        yield case(np.array([300, 400], f16), [0]).gives(f16.type(500))
        yield case(np.array([3, 4], i32) * 2**24, [0]).gives(i32.type(5 * 2**24))
    if op == "ReduceLogSumExp":
        rows = np.array([[1000, 1000], [0, -30], [-np.inf, -np.inf], [np.inf, 0]], f32)
        yield case(rows, [1]).gives(np.logaddexp(*rows.T), atol=0)


@cases("HardMax")
def test_hard_max(op):
    ties = np.rint(X)
    for axis in (1, -1):
        yield case(ties, axis).gives(*onnx_results("Hardmax", [ties], axis=axis))


@cases("GlobalLpPool")
def test_global_lp_pool(op):
    yield case(X, 3.0).gives((np.abs(X) ** 3).sum((2, 3), keepdims=True) ** (1 / 3))
    yield case(X, 0.0).fails("bad-attribute", "`p`")


@cases("MVNV2")
def test_mean_variance_norm(op):
    for axes, over in [([0, 2, 3], (0, 2, 3)), ([], None)]:
        mean, spread = (f(X, over, keepdims=True) for f in (np.mean, np.std))
        yield case(X, 0.5, axes).gives((X - mean) / (spread + 0.5))


@cases("ReverseSequence")
def test_reverse_sequence(op):
    for time, lengths in [(0, np.array([2, 1, 2])), (1, np.array([3, 2]))]:
        axes = {"time_axis": time, "batch_axis": 1 - time}
        yield case(X, lengths, time, 1 - time).gives(*onnx_results(op, [X, lengths], **axes))
    yield case(X, np.array([4, 0]), 1).fails_to_run("index-out-of-range")
    yield case(X, np.array([1, 1]), 0).fails("bad-attribute", "must differ")


@cases("OnnxTensorScatter")
def test_tensor_scatter(op):
    updates, options = sample((2, 3, 2, 5), seed=1), {"opset": 24, "reference": True}
    yield as_in_onnx(op, X, updates, **options)
    yield as_in_onnx(op, X, updates, np.array([2, 1]), **options)
    yield as_in_onnx(op, X, updates, np.array([3, 1]), mode="circular", opset=24)
    yield case(X, updates, np.array([3, 1])).fails_to_run("index-out-of-range")


@cases("OnnxCenterCropPad")
def test_center_crop_pad(op):
    yield as_in_onnx(op, X, const(np.array([2, 6, 1, 2])), reference=True)
    yield as_in_onnx(op, X, const(np.array([8, 2])), axes=[-1, 1], reference=True)


@cases("OnnxTrilu")
def test_trilu(op):
    for upper in (False, True):
        yield as_in_onnx(op, X, np.array(-1), upper=upper)


@cases("OnnxEyeLike")
def test_eye_like(op):
    yield case(X[0, 0], 1).gives(np.eye(4, 5, 1, f32))
    yield case(X[0, 0], -2, GE_TYPE[boolean]).gives(np.eye(4, 5, -2, bool))
    yield case(X).fails("shape-mismatch", "rank 2")


@cases("OnnxGroupedMatMul")
def test_grouped_mat_mul(op):
    x, w, bias, groups = (
        X[0, 0],
        sample((3, 5, 2)),
        sample((3, 2)),
        np.array([[2, 0]] * 2 + [[1, 1]] * 2),
    )
    y = np.einsum("ik,ijkn->ijn", x, w[groups])
    yield case(x, w, groups, bias).gives(y + bias[groups])
    yield case(x, w.swapaxes(1, 2).copy(), groups, transB=True).gives(y)


@cases("OnnxDropout")
def test_dropout(op):
    def a_quarter_is_kept(y, mask):
        assert 0.2 < mask.mean() < 0.3
        np.testing.assert_array_equal(y, mask * f32.type(4), strict=True)

    ratio = np.array(0.75, f32)
    yield case(np.ones(4000, f32), np.array(True), ratio, seed=1).satisfies(a_quarter_is_kept)
    yield case(X, np.array(False), ratio).gives(X, np.ones(X.shape, bool))
