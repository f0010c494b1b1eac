"""Cases of about a million elements, for operators whose own cannot be repeated to that size.

Repetition would break what they require (ordered indices, statistics that fit the data), or their
size is an attribute. Each function gives the case and its counterpart's call.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from operators.arrays import f32, i32, ints, sample
from operators.counterparts import Call
from operators.harness import Case, case, const
from operators.triples import raw_op, sparse

Pair = tuple[Case, Call]
LARGE_CASES: dict[str, Callable[[str], Pair]] = {}
A_B = "a_indices a_values a_shape b_indices b_values b_shape"
IMAGES, VOLUMES = (16, 64, 64, 16), (4, 8, 32, 32, 32)


def large(*ops: str) -> Callable[[Callable[[str], Pair]], None]:
    return lambda make: LARGE_CASES.update(dict.fromkeys(ops, make))


def raw(op: str, ports: str, *arguments: Any, **attrs: Any) -> Call:
    return Call("tensorflow", *raw_op(op, ports, *arguments, **attrs))


def alike(op: str, ports: str, *arguments: Any, **attrs: Any) -> Pair:
    return case(*arguments, **attrs), raw(op, ports, *arguments, **attrs)


def aten(code: str, **names: Any) -> Call:
    return Call("torch", f"torch.ops.aten.{code}", names)


def two_sparse() -> list[tuple[np.ndarray, ...]]:
    return [sparse((100, 80, 80), seed=seed) for seed in (0, 1)]


@large("SparseAdd")
def sparse_sum(op: str) -> Pair:
    a, b = two_sparse()
    return alike(op, f"{A_B} thresh", *a, *b, np.array(0, f32))


@large("SparseSparseMaximum", "SparseSparseMinimum")
def sparse_extremes(op: str) -> Pair:
    a, b = two_sparse()
    return alike(op, A_B, *a, *b)


@large("SparseAddGrad")
def sparse_sum_gradient(op: str) -> Pair:
    (a, *_), (b, *_) = two_sparse()
    both = np.unique(np.vstack([a, b]), axis=0)
    ports = "backprop_val_grad a_indices b_indices sum_indices"
    return alike(op, ports, sample((len(both),)), a, b, both)


@large("SparseSliceGrad")
def sparse_slice_gradient(op: str) -> Pair:
    indices, start = sparse((104, 80, 80))[0], ints([10, 0, 20])
    kept = indices[(indices >= start).all(1)] - start
    ports = "backprop_val_grad input_indices input_start output_indices"
    return alike(op, ports, sample((len(kept),)), indices, start, kept)


@large("EditDistance")
def edit_distance(op: str) -> Pair:
    guess, truth = (sparse((25_000, 40), i32, seed, 0, 9) for seed in (0, 1))
    ports = A_B.replace("a_", "hypothesis_").replace("b_", "truth_")
    return alike(op, ports, *guess, *truth)


@large("SetSize")
def set_size(op: str) -> Pair:
    return alike(op, "set_indices set_values set_shape", *sparse((25_000, 40), i32))


@large("SparseToSparseSetOperation")
def set_operation(op: str) -> Pair:
    a, b = (sparse((25_000, 40), i32, seed) for seed in (0, 1))
    ports = A_B.replace("a_", "set1_").replace("b_", "set2_")
    return alike(op, ports, *a, *b, set_operation="union")


@large("RaggedBincount", "RaggedBinCount")
def ragged_counts(_: str) -> Pair:
    splits, values = np.arange(10_001) * 100, sample((1_000_000,), i32, 0, 50)
    size, weights = np.array(50, i32), sample(values.shape)
    return alike("RaggedBincount", "splits values size weights", splits, values, size, weights)


@large("RaggedGather")
def ragged_gather(op: str) -> Pair:
    given = [np.arange(10_001) * 100], sample((1_000_000,)), sample((10_000,), i32, 0, 10_000)
    ports = "params_nested_splits params_dense_values indices"
    call = raw(op, ports, *given, OUTPUT_RAGGED_RANK=1)
    return case(*given, 1, Tsplits=9, OUTPUT_RAGGED_RANK=1), call


@large("SegmentSum", "SegmentMax")
def segments(op: str) -> Pair:
    ids = np.sort(sample((62_500,), i32, 0, 5000))
    return alike(op, "data segment_ids", sample((62_500, 16)), ids)


@large("InvertPermutation")
def inverse_permutation(op: str) -> Pair:
    return alike(op, "x", np.argsort(sample((1_000_000,))).astype(i32))


@large("DynamicStitch", "ParallelDynamicStitch")
def stitch(op: str) -> Pair:
    indices = np.split(np.argsort(sample((125_000,))).astype(i32), 2)
    return alike(op, "indices data", indices, [sample((62_500, 8), seed=k) for k in (0, 1)])


@large("NonMaxSuppressionWithOverlaps")
def suppression(op: str) -> Pair:
    limits = np.array(1000, i32), np.array(0.999, f32), np.array(-9, f32)
    ports = "overlaps scores max_output_size overlap_threshold score_threshold"
    overlaps = sample((1000, 1000), f32, 0, 1)
    return alike(op, ports, np.minimum(overlaps, overlaps.T), sample((1000,)), *limits)


@large("MoeComputeExpertTokens")
def expert_totals(_: str) -> Pair:
    x = np.sort(sample((1_000_000,), i32, 0, 64))
    code = "torch.searchsorted(x, torch.arange(64), right=True, out_int32=True)"
    return case(x, 64), Call("torch", code, {"x": x})


@large("LayerNormGrad")
def layer_norm_gradient(_: str) -> Pair:
    g, x, w = sample((2000, 500)), sample((2000, 500), seed=1), sample((500,))
    mean, variance = x.mean(1, keepdims=True), x.var(1, keepdims=True)
    code = "native_layer_norm_backward(g, x, w.shape, mean, rstd, w, w, [True] * 3)"
    return case(g, x, variance, mean, w), aten(code, g=g, x=x, mean=mean, rstd=variance**-0.5, w=w)


@large("BNTrainingUpdateV3")
def batch_norm_from_sums(_: str) -> Pair:
    x, w, b = sample((16, 16, 64, 64)), sample((16,)), sample((16,), seed=1)
    sums = [(x**power).sum((0, 2, 3)) for power in (1, 2)]
    code = "F.batch_norm(x, None, None, w, b, True, eps=0.01)"
    return case(x, *sums, w, b, 0.01), Call("torch", code, {"x": x, "w": w, "b": b})


@large("AvgPoolGrad")
def mean_pool_gradient(op: str) -> Pair:
    shape, g = ints(IMAGES, i32), sample((16, 32, 32, 16))
    attrs = {"ksize": [1, 3, 3, 1], "strides": [1, 2, 2, 1], "padding": "SAME"}
    return case(const(shape), g, **attrs), raw(op, "orig_input_shape grad", shape, g, **attrs)


@large("AdaptiveAvgPool2dGrad")
def adaptive_pool_gradient(_: str) -> Pair:
    x, g = sample((16, 16, 64, 64)), sample((16, 16, 7, 7))
    return case(g, list(x.shape)), aten("_adaptive_avg_pool2d_backward(g, x)", g=g, x=x)


@large("FractionalAvgPoolGrad")
def fractional_pool_gradient(op: str) -> Pair:
    edges = np.linspace(0, 64, 41).astype(np.int64)
    ports = "orig_input_tensor_shape out_backprop row_pooling_sequence col_pooling_sequence"
    return alike(op, ports, ints(IMAGES), sample((16, 40, 40, 16)), edges, edges)


@large("UpsampleNearest1dGrad", "UpsampleNearest3dGrad", "UpsampleTrilinear3dGrad")
def upsampling_gradient(op: str) -> Pair:
    g = sample((16, 16, 4096) if "1d" in op else VOLUMES)
    new = list(g.shape[2:])
    old = [*g.shape[:2], *(length // 2 for length in new)]
    name = op.removeprefix("Upsample").removesuffix("Grad").lower()
    code = f"upsample_{name}_backward(g, {new}, {old}{', False' * ('linear' in name)})"
    return case(g, old, new), aten(code, g=g)


@large("CropAndResizeGradImage")
def crops_gradient(op: str) -> Pair:
    given = sample((320, 14, 14, 16)), sample((320, 4), f32, 0, 1), sample((320,), i32, 0, 16)
    shape = ints(IMAGES, i32)
    call = raw(op, "grads boxes box_ind image_size", *given, shape, T="float32")
    return case(*given, const(shape), T=0), call


@large("ImageProjectiveTransform", "ImageProjectiveTransformV2")
def projection(_: str) -> Pair:
    matrix = np.array([[0.9, 0.2, 1, -0.1, 1.1, 2, 0.001, 0]], f32)
    given = sample((8, 200, 200, 3)), matrix, ints([200, 200], i32)
    ports = "images transforms output_shape"
    return alike("ImageProjectiveTransformV2", ports, *given, interpolation="BILINEAR")


@large("StridedSliceGrad")
def slice_gradient(op: str) -> Pair:
    bounds = [ints(row, i32) for row in ([1000, 1000], [0, 1], [1000, 1000], [1, 2])]
    return alike(op, "shape begin end strides dy", *bounds, sample((1000, 500)))


@large("PadV3Grad")
def padding_gradient(_: str) -> Pair:
    g, x = sample((16, 16, 64, 64)), sample((16, 16, 60, 60))
    pads = const(ints([0, 0, 0, 0, 2, 2, 2, 2], i32))
    return case(g, pads), aten("reflection_pad2d_backward(g, x, [2] * 4)", g=g, x=x)


@large("StatelessRandomUniformV2", "StatelessRandomNormalV2", "StatelessTruncatedNormalV2")
def stateless_random(op: str) -> Pair:
    state = np.array([7], np.uint64), np.array([1, 2], np.uint64), np.array(1, i32)
    return alike(op, "shape key counter alg", ints([1000, 1000], i32), *state)


@large("AffineGrid")
def affine_grid(_: str) -> Pair:
    theta, size = sample((8, 2, 3)), [8, 3, 250, 250]
    call = aten(f"affine_grid_generator(theta, {size}, False)", theta=theta)
    return case(theta, const(ints(size, i32))), call


@large("GIoU", "DIoU", "CIoU")
def overlaps(op: str) -> Pair:
    a, b = (sample((2, 2, 1000), f32, 1, 9, seed).cumsum(0).reshape(4, -1) for seed in (0, 1))
    name = {"GIoU": "generalized", "DIoU": "distance", "CIoU": "complete"}[op]
    code = f"torchvision.ops.{name}_box_iou(b.T, a.T)"
    return case(a, b), Call("torch", code, {"a": a, "b": b})


@large("GIoUGrad", "DIoUGrad")
def overlap_gradients(op: str) -> Pair:
    a, b = (sample((2, 2, 250_000), f32, 1, 9, seed).cumsum(0).reshape(4, -1) for seed in (0, 1))
    name, g = {"G": "generalized", "D": "distance"}[op[0]], sample((250_000,))
    loss = f"torchvision.ops.{name}_box_iou_loss(a.requires_grad_().T, b.requires_grad_().T)"
    code = f"torch.autograd.grad(1 - {loss}, [a, b], g)"
    return case(g, a, b, trans=False, is_cross=False), Call("torch", code, {"a": a, "b": b, "g": g})


@large("Conv3DBackpropInput")
def volume_convolution_gradient(_: str) -> Pair:
    w, g = sample((8, 8, 3, 3, 3)), sample(VOLUMES)
    code = f"torch.nn.grad.conv3d_input({VOLUMES}, w, g, padding=1)"
    attrs = {"strides": [1] * 5, "pads": [1] * 6, "data_format": "NCDHW"}
    return case(const(ints(VOLUMES, i32)), w, g, **attrs), Call("torch", code, {"w": w, "g": g})


@large("DepthwiseConv2DBackpropInput")
def depthwise_gradient(_: str) -> Pair:
    shape, w, g = ints(IMAGES, i32), sample((3, 3, 16, 1)), sample((16, 32, 32, 16))
    op, ports = "DepthwiseConv2dNativeBackpropInput", "input_sizes filter out_backprop"
    call = raw(op, ports, shape, w, g, strides=[1, 2, 2, 1], padding="SAME")
    return case(const(shape), w, g, strides=[1, 2, 2, 1], pads=[0, 1, 0, 1]), call


@large("AvgPoolV2Grad")
def padded_pool_gradient(_: str) -> Pair:
    x, g = sample((16, 16, 64, 64)), sample((16, 16, 32, 32))
    attrs = {"ksize": [1, 1, 3, 3], "strides": [1, 1, 2, 2], "pads": [1] * 4, "exclusive": True}
    call = aten("avg_pool2d_backward(g, x, [3], [2], [1], False, False, None)", g=g, x=x)
    return case(const(ints(x.shape, i32)), g, **attrs), call


@large("AvgPool3DGrad")
def volume_pool_gradient(_: str) -> Pair:
    x, g, window = sample(VOLUMES), sample((4, 8, 16, 16, 16)), [1, 1, 2, 2, 2]
    attrs = {"ksize": window, "strides": window, "pads": [0] * 6, "data_format": "NCDHW"}
    call = aten("avg_pool3d_backward(g, x, [2], [2], [0], False, True, None)", g=g, x=x)
    return case(const(ints(VOLUMES, i32)), g, **attrs), call


@large("ResizeGrad")
def resize_gradient(_: str) -> Pair:
    g, old = sample((16, 16, 64, 64)), [16, 16, 32, 32]
    attrs = {"mode": "cubic", "coordinate_transformation_mode": "align_corners"}
    call = aten(f"upsample_bicubic2d_backward(g, [64, 64], {old}, True)", g=g)
    return case(g, None, None, const(ints(old)), **attrs), call


@large("CTCBeamSearchDecoder")
def beam_search(op: str) -> Pair:
    x, lengths = sample((200, 250, 20)), np.full(250, 200, i32)
    return alike(op, "inputs sequence_length", x, lengths, beam_width=4, top_paths=1)


@large("RaggedCountSparseOutput")
def sparse_ragged_counts(op: str) -> Pair:
    given = np.arange(10_001) * 100, sample((1_000_000,), i32, 0, 50), sample((0,))
    return alike(op, "splits values weights", *given, binary_output=False)


@large("RaggedTensorToTensor")
def ragged_to_dense(op: str) -> Pair:
    splits = np.cumsum([0, *sample((10_000,), i32, 50, 100)])
    given = np.array(-1), sample((splits[-1],)), np.array(0, f32), [splits]
    ports = "shape values default_value row_partition_tensors row_partition_types"
    return case(*given, 1, ["ROW_SPLITS"]), raw(op, ports, *given, ["ROW_SPLITS"])


@large("DenseToSparseSetOperation")
def dense_set_operation(op: str) -> Pair:
    given = sample((25_000, 40), i32), *sparse((25_000, 40), i32)
    return alike(op, "set1 set2_indices set2_values set2_shape", *given, set_operation="a-b")


@large("SparseCross")
def crosses(op: str) -> Pair:
    parts = zip(*(sparse((10_000, 10), np.int64, seed) for seed in (0, 1)), strict=True)
    given, ports = [*map(list, parts), []], "indices values shapes dense_inputs"
    attrs = {"hashed_output": True, "hash_key": 7, "num_buckets": 0}
    call = raw(op, ports, *given, out_type="int64", internal_type="int64", **attrs)
    return case(*given, out_type=9, internal_type=9, **attrs), call


@large("ExtractGlimpse", "ExtractGlimpseV2")
def glimpses(op: str) -> Pair:
    x, size, offsets = sample(IMAGES), ints([60, 60], i32), sample((16, 2), f32, 0, 0.1)
    attrs = {"uniform_noise": False, "noise": "zero"}
    call = raw(op, "input size offsets", x, size, offsets, **attrs)
    return case(x, const(size), offsets, **attrs), call


@large("DiagPart")
def diagonal(op: str) -> Pair:
    return alike(op, "input", sample((1000, 1000)))


@large("LinSpace")
def even_steps(op: str) -> Pair:
    return alike(op, "start stop num", np.array(0, f32), np.array(9, f32), np.array(10**6, i32))


@large("StatelessRandomUniformInt", "StatelessRandomUniformIntV2")
def stateless_integers(op: str) -> Pair:
    state = np.array([7], np.uint64), np.array([1, 2], np.uint64), np.array(1, i32)
    ports, state = ("key counter alg", state) if "V2" in op else ("seed", [ints([1, 2])])
    bounds = np.array(-5, i32), np.array(12, i32)
    return alike(op, f"shape {ports} minval maxval", ints([1000, 1000]), *state, *bounds)
