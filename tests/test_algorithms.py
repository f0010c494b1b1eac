"""Top-k, transforms, resampling, sampling and selection, at sizes that reach every path."""

import itertools

import numpy as np
import onnx
import pytest

import ge
import ge.debug
import ge.onnx
from ge.es import GraphBuilder
from ge.es import all as es
from operators.arrays import ALL_TYPES, FLOATS, GE_TYPE, f32, f64, floats, ints, sample
from operators.peer import onnx_runtime
from operators.test_export import run_exported


def graph_for(function, *arrays):
    builder = GraphBuilder("algorithm")
    inputs = [
        builder.create_input(i, data_type=GE_TYPE[x.dtype], shape=list(x.shape))
        for i, x in enumerate(arrays)
    ]
    results = function(*inputs)
    return builder.build_and_reset(list(results) if isinstance(results, tuple) else [results])


def check(function, arrays, *expected, tolerance=0):
    graph = graph_for(function, *arrays)
    for optimize in (False, True):
        results = ge.compile(graph, optimize=optimize)(*arrays)
        for found, wanted in zip(results, expected, strict=True):
            if wanted is not None:
                assert found.shape == wanted.shape
                np.testing.assert_allclose(found, wanted, tolerance, tolerance)


def check_layouts(function, arrays, *expected, tolerance=0):
    """With the first array's channels first in memory, and then last."""
    check(function, arrays, *expected, tolerance=tolerance)
    x = np.moveaxis(arrays[0], 1, -1).copy()
    arrays, back = [x, *arrays[1:]], [0, x.ndim - 1, *range(1, x.ndim - 1)]
    check(
        lambda x, *rest: function(es.Transpose(x, back), *rest),
        arrays,
        *expected,
        tolerance=tolerance,
    )


@pytest.mark.parametrize("largest", [False, True])
def test_top_k_is_the_start_of_a_stable_sort(largest):
    sizes = [((70001,), 50), ((3, 1000), 1), ((3, 1000), 41), ((200, 30), 3), ((2, 500), 499)]
    rows = [(sample(shape, dtype), k) for shape, k in sizes for dtype in ALL_TYPES]
    rows += [(sample((2, 17_000), dtype), 9000) for dtype in (f32, np.int64, np.float16)]
    rising = np.arange(5000, dtype=f32)
    odd = np.resize(floats([np.nan, 0, -np.inf, -0.0, np.inf, -np.nan, 1]), 700)
    for x, k in [*rows, (rising, 20), (-rising, 20), (odd, 9), (odd, 650)]:
        ranks = np.unique(x.astype(f64), return_inverse=True)[1].reshape(x.shape)
        order = np.argsort(-ranks if largest else ranks, kind="stable")[..., :k]
        check(lambda x, k=k: es.TopKV2(x, k, largest=largest).indices, [x], order)


@pytest.mark.parametrize("largest", [False, True])
def test_an_exported_top_k_ranks_nan_last(largest, tmp_path):
    x = floats([np.inf, np.nan, 1, -np.inf, np.nan, np.inf, 0])
    order = [1, 4, 0, 5, 2, 6, 3] if largest else [3, 6, 2, 0, 5, 1, 4]
    for k in range(1, 8):
        graph = graph_for(lambda x, k=k: es.TopKV2(x, k, largest=largest).indices, x)
        assert run_exported(graph, [x], tmp_path / "top.onnx")[0].tolist() == order[:k]


@pytest.mark.parametrize("length", [1, 2, 3, 16, 97, 360, 1009, 4096])
def test_fourier_transforms_of_any_length(length):
    def parts(z):
        return np.stack([z.real, z.imag], axis=-1)

    for dtype, given in itertools.product([f32, f64], [length, length // 3, length + 2]):
        x = sample((3, max(given, 1), 2), dtype)
        z = x[..., 0].astype(f64) + 1j * x[..., 1]
        for signal, modes, y in [
            (x, {}, parts(np.fft.fft(z, length))),
            (x, {"inverse": True}, parts(np.fft.ifft(z, length))),
            (x[..., :1], {}, parts(np.fft.fft(z.real, length))),
            (x[..., :1], {"inverse": True}, parts(np.fft.ifft(z.real, length))),
            (x[..., :1], {"onesided": True}, parts(np.fft.rfft(z.real, length))),
            (x, {"onesided": True, "inverse": True}, np.fft.irfft(z, length)[..., None]),
        ]:
            tolerance = 2e-7 if dtype == f32 else 1e-11
            check(
                lambda x, m=modes: es.OnnxDFT(x, 1, length, **m), [signal], y, tolerance=tolerance
            )


@pytest.mark.parametrize("mode", ["nearest", "linear", "cubic"])
@pytest.mark.parametrize("channels", [1, 3, 4, 5, 19])
def test_resizing_in_both_layouts(mode, channels):
    x = sample((2, channels, 16, 32))
    sizes = [(32, 64), (37, 11), (5, 70), (4, 8), (16, 9), (40, 32)]
    for size, antialias in itertools.product(sizes, {0, int(mode != "nearest")}):
        lengths, modes = ints([2, channels, *size]), {"mode": mode, "antialias": antialias}
        y = onnx_runtime("Resize", x, None, None, lengths, **modes)
        check_layouts(
            lambda x, n=lengths, m=modes: es.OnnxResize(x, sizes=n, **m), [x], y, tolerance=3e-5
        )


def test_resizing_a_volume():
    x, lengths = sample((1, 9, 4, 5, 6)), ints([1, 9, 7, 3, 12])
    y = onnx_runtime("Resize", x, None, None, lengths, mode="linear")
    check_layouts(lambda x: es.Resize(x, sizes=lengths, mode="linear"), [x], y, tolerance=1e-5)


@pytest.mark.parametrize("layout", ["NCHW", "NHWC"])
def test_a_bilinear_resize_is_one_step_and_one_exported_node(layout, tmp_path):
    x, sizes = sample((1, 8, 8, 8)), [1, 8, 20, 20] if layout == "NCHW" else [1, 20, 20, 8]
    graph = graph_for(lambda x: es.Resize(x, sizes=sizes, mode="linear"), x)
    assert [row.kernel for row in ge.debug.profile(graph, [x]).rows] == ["resample"]
    ge.onnx.export(graph, tmp_path / "resize.onnx")
    nodes = onnx.load(tmp_path / "resize.onnx").graph.node
    assert [node.op_type for node in nodes] == ["Resize", "Identity"]


@pytest.mark.parametrize("channels", [1, 7, 44])
def test_sampling_in_both_layouts(channels):
    x, grid = sample((2, channels, 9, 11)), sample((2, 20, 30, 2), low=-1.3, high=1.3)
    y = onnx_runtime("GridSample", x, grid)
    check_layouts(es.GridSample, [x, grid], y, tolerance=1e-5)
    corners = np.sort(sample((40, 2, 2), low=-3, high=14), axis=1).reshape(40, 4)
    operands = [x, corners, sample((40,), np.int64, 0, 2)]
    for mode in ("avg", "max"):
        modes = {"mode": mode, "output_height": 4, "output_width": 3}
        y = onnx_runtime("RoiAlign", *operands, **modes)
        check_layouts(lambda *x, m=modes: es.OnnxRoiAlign(*x, **m), operands, y, tolerance=1e-5)


def test_a_point_outside_an_image_reads_none_of_it():
    x, grid = np.full((1, 1, 2, 2), np.inf, f32), floats([[[[3, 0], [np.nan, 0], [0, -np.inf]]]])
    check(es.GridSample, [x, grid], np.zeros((1, 1, 1, 3)))


def test_a_vast_region_takes_no_longer_than_the_image():
    boxes = floats([[0, 0, 2**20, 2**20], [0, 0, 1e30, 1e30], [0, 0, np.inf, np.nan]])
    # The samples on the image are at 0, 1, 2, 3 and 4 on each axis.
    y = np.array([25, 0, 0]).reshape(3, 1, 1, 1)
    operands = [np.full((1, 1, 4, 4), 2**40, f32), boxes, ints([0, 0, 0])]
    check(es.OnnxRoiAlign, operands, y, tolerance=1e-6)


@pytest.mark.parametrize("dtype", [*FLOATS[:3], np.int8, np.int64])
def test_the_positions_of_pooled_maxima(dtype):
    x = sample((2, 11, 9, 10), np.int8)
    window = {"kernel_shape": [3, 2], "strides": [2, 1], "pads": [1, 0, 2, 1], "dilations": [1, 3]}
    for order in (0, 1):
        y = onnx_runtime("MaxPool", x.astype(f32), outputs=2, storage_order=order, **window)
        check_layouts(
            lambda x, order=order: es.OnnxMaxPoolWithIndices(x, storage_order=order, **window),
            [x.astype(dtype)],
            *y,
        )


def test_suppression_among_many_boxes():
    corners, scores = sample((1, 1500, 2), low=0, high=200), sample((1, 3, 1500))
    boxes = np.concatenate([corners, corners + sample((1, 1500, 2), low=5, high=40)], axis=2)
    for most, least in [(2000, -3), (20, -3), (2000, 1.9)]:
        operands = [boxes, scores, ints([most]), floats([0.2]), floats([least])]
        check(es.NonMaxSuppressionV6, operands, onnx_runtime("NonMaxSuppression", *operands))


def test_a_box_whose_score_is_nan_is_never_kept():
    boxes = floats([[[0, 0, 1, 1], [2, 2, 3, 3], [4, 4, 5, 5]]])
    operands = [boxes, floats([[[-np.inf, np.nan, 1]]]), ints(3)]
    check(es.NonMaxSuppressionV6, operands, ints([[0, 0, 2], [0, 0, 0]]))


@pytest.mark.parametrize("shape", [(1, 400_000), (400_000, 1), (10_000, 70)])
def test_adaptive_pooling_of_long_windows(shape):
    x, size = np.full(shape, 0.1, f32), [2 if length > 70 else length for length in shape]
    check(lambda x: es.AdaptiveAvgPool2d(x, size), [x], np.full(size, 0.1), tolerance=1e-7)


def test_every_nan_is_distinct_and_the_two_zeros_are_not():
    x = floats([np.nan, 0, 1, -0.0, np.nan, 1])
    expected = floats([0, 1, np.nan, np.nan]), [1, 2, 0, 4], [2, 2, 1, 1], [2, 0, 1, 0, 3, 1]
    check(lambda x: es.UniqueWithCountsExt2(x, [0], sorted=True), [x], *map(np.array, expected))
