"""For each operator, how to draw operands and attributes that are valid together."""

import math

import numpy as np
from onnx import helper, numpy_helper

from .case import TYPES, VERSIONS, is_float

RECIPES = {}
FLAG = (0, 1)


def recipe(names):
    def register(function):
        RECIPES.update({name: function for name in names.split() if name in VERSIONS})
        return function

    return register


DOMAINS = {"Acos": (-1, 1), "Asin": (-1, 1), "Atanh": (-0.875, 0.875), "Acosh": (1, 3)}
DOMAINS |= dict.fromkeys(["Log", "Sqrt", "Reciprocal"], (0.25, 3)) | {"Log1p": (-0.5, 3)}


@recipe("""Abs Acos Acosh Asin Asinh Atan Atanh BitwiseNot Ceil Celu Cos Cosh Elu Erf Exp Expm1
    Floor Gelu HardSigmoid HardSwish Identity LeakyRelu Log Log1p Mish Neg NonZero Not Reciprocal
    Relu Round Selu Shrink Sigmoid Sign Sin Sinh Size Softplus Softsign Sqrt Swish Tan Tanh
    ThresholdedRelu Dropout""")
def unary(c):
    c.data(0, c.shape(1 if c.op == "NonZero" else 0), *DOMAINS.get(c.op, (-3, 3)))
    c.maybe(alpha=(0.5, 2.0), beta=(0.25,), gamma=(1.5,), approximate=("tanh", "none"))
    c.maybe(lambd=(0.0, 1.5, 1.0), bias=(0.5, 1.0))


@recipe("IsInf IsNaN")
def unusual(c):
    c.put(0, c.numbers.choice([np.nan, np.inf, -np.inf, 1], c.shape()))
    c.maybe(detect_negative=FLAG, detect_positive=FLAG)


@recipe("""Add And BitShift BitwiseAnd BitwiseOr BitwiseXor Div Equal Greater GreaterOrEqual Less
    LessOrEqual Mod Mul Or Pow PRelu Sub Xor Where Max Mean Min Sum""")
def broadcasting(c):
    shape = c.shape()
    count = c.randint(1, 3) if c.schema.max_input > 3 else c.schema.min_input
    for k in range(count):
        is_whole = (c.op, k) == ("PRelu", 0) or (c.opset < 8 and c.schema.max_input > 3)
        is_positive = (c.op, k) in (("Pow", 0), ("Pow", 1), ("BitShift", 0), ("BitShift", 1))
        c.data(k, shape if is_whole else c.broadcastable(shape), 1 if is_positive else -3)
    if c.op in ("Div", "Mod"):
        c.inputs[1][c.inputs[1] == 0] = 2
    c.give(direction=c.choice(["LEFT", "RIGHT"]), fmod=int(is_float(c.dtype()) or c.chance()))


@recipe("Clip")
def clip(c):
    c.data(0, c.shape())
    if is_float(c.dtype()) and c.inputs[0].size and c.chance(0.3):
        c.inputs[0].flat[0] = c.choice([np.inf, -np.inf, np.nan])
    c.maybe(min=(0.0, 1.0, 2.0), max=(1.0, 2.0))


@recipe("Cast CastLike")
def cast(c):
    c.data(0, c.shape(), 0)
    if c.op == "CastLike":
        c.data(1, c.shape())
    else:
        c.give(to=helper.np_dtype_to_tensor_dtype(c.types["T2"]))


@recipe("""ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin ReduceProd
    ReduceSum ReduceSumSquare""")
def reduction(c):
    shape = c.shape(0, 3, empty=0 if c.op == "ReduceMean" or "Log" in c.op else 0.08)
    c.data(0, shape, *{"ReduceLogSum": (1, 3), "ReduceProd": (-1, 1)}.get(c.op, (-2, 2)))
    if shape:
        c.maybe(axes=[c.axes(len(shape), least="axes" in c.schema.attributes)])
    c.maybe(keepdims=FLAG, noop_with_empty_axes=FLAG)


@recipe(
    "ArgMax ArgMin Softmax LogSoftmax Hardmax LpNormalization Flatten CumSum CumProd LogCumSumExp"
)
def along_an_axis(c):
    shape = c.shape(1, empty=0)
    c.data(0, shape, -2, 2)
    if len(shape) < 2 or c.chance(0.7) or c.op.startswith("Cum"):
        c.give(axis=c.axis(len(shape)))
    c.maybe(keepdims=FLAG, select_last_index=FLAG, exclusive=FLAG, reverse=FLAG, p=(1, 2))


@recipe("TopK")
def top_k(c):
    shape = c.shape(1, empty=0)
    axis = c.axis(len(shape))
    c.data(0, shape)
    k, c.outputs = c.randint(1, shape[axis]), 2
    c.give(axis=axis, k=k, K=[k])
    c.maybe(largest=FLAG)


@recipe("Unique")
def unique(c):
    shape, c.outputs = c.shape(1, 3, empty=0), c.randint(1, 4)
    c.put(0, c.numbers.integers(0, 2, shape))
    c.maybe(axis=[c.axis(len(shape))], sorted=FLAG)


@recipe("Reshape")
def reshape(c):
    shape = c.shape(empty=0.4)
    c.data(0, shape)
    wanted = c.sample(shape, len(shape)) + [1] * c.randint(0, 1)
    if 0 in shape and c.chance():
        wanted = [*c.shape(0, 2, empty=0.3), 0, *c.shape(0, 2)]
    if c.has("allowzero") and c.chance(0.7):
        c.give(allowzero=1)
    else:
        wanted = list(shape) if 0 in shape else wanted
        wanted = [0 if shape[k : k + 1] == [n] and c.chance() else n for k, n in enumerate(wanted)]
    if wanted and 0 not in shape and c.chance():
        wanted[c.randrange(len(wanted))] = -1
    c.give(shape=wanted)


@recipe("Slice")
def slices(c):
    shape = c.shape(1)
    c.data(0, shape)
    is_listed = c.chance(0.7)
    axes = c.axes(len(shape)) if is_listed else range(c.randint(1, len(shape)))
    bounds = [*range(-6, 7), -(2**31), 2**31 - 2]
    c.give(starts=[c.choice(bounds) for _ in axes], ends=[c.choice(bounds) for _ in axes])
    if is_listed:
        c.give(axes=axes)
    if c.chance(0.8):
        c.give(steps=[c.choice([1, 2, -1, -1, -2, -7]) for _ in axes])


@recipe("Squeeze Unsqueeze Transpose Shape Tile Expand")
def rearranging(c):
    shape = c.shape(1)
    rank = len(shape)
    c.data(0, shape)
    if c.op == "Unsqueeze":
        c.give(axes=c.sample(range(rank + 2), 2) if c.chance() else [c.axis(rank + 1)])
    elif 1 in shape:
        c.maybe(axes=[[shape.index(1) - rank * (c.opset >= 11 and c.chance())]])
    c.maybe(perm=[c.sample(range(rank), rank)], start=range(-5, 6), end=range(-5, 6))
    c.give(repeats=[c.randint(0, 2) for _ in shape])
    c.give(shape=[2] + [c.choice([1, n]) if n != 1 else 3 for n in shape])


@recipe("Concat Split")
def parts(c):
    shape = c.shape(1)
    axis, lengths = c.axis(len(shape)), [c.randint(0, 3) for _ in range(c.randint(1, 3))]
    c.give(axis=axis)
    if c.op == "Concat":
        for k, shape[axis] in enumerate(lengths):
            c.data(k, shape)
        return
    c.outputs = len(lengths)
    if c.chance():
        shape[axis] = sum(lengths)
        c.give(split=lengths)
    else:
        shape[axis] = 3 * len(lengths) - (c.has("num_outputs") and c.chance())
        c.give(num_outputs=len(lengths))
    c.data(0, shape)


@recipe("Pad")
def pad(c):
    shape = [n + 2 for n in c.shape(1, 3, empty=0)]
    c.data(0, shape)
    axes = c.axes(len(shape)) if c.has("axes") and c.chance() else None
    c.give(pads=[c.randint(0, 2) for _ in range(2 * len(axes or shape))])
    if axes:
        c.give(axes=axes)
    c.maybe(mode=["constant", "reflect", "edge"] + ["wrap"] * (c.opset >= 19))
    c.maybe(value=[1.0], constant_value=[1])


@recipe("CenterCropPad")
def center_crop_pad(c):
    shape = c.shape(1, empty=0)
    c.data(0, shape)
    c.maybe(axes=[c.axes(len(shape))])
    c.give(shape=[c.randint(1, 7) for _ in c.attributes.get("axes", shape)])


@recipe("Gather GatherElements ScatterElements Scatter Compress")
def by_index(c):
    shape = c.shape(1, 3, empty=0)
    axis = c.axis(len(shape))
    c.data(0, shape)
    c.give(axis=axis)
    if c.op == "Compress":
        return c.data(1, [c.randint(1, shape[axis])])
    if c.op == "Gather":
        return c.data(1, c.shape(0, 2), -shape[axis] * (c.opset >= 11), shape[axis] - 1)
    places = np.argsort(c.numbers.random(shape), axis)
    c.put(1, places - shape[axis] * c.numbers.integers(0, 1 + (c.opset >= 11), shape))
    if c.op != "GatherElements":
        scattered(c, shape)


def scattered(c, shape):
    c.data(2, shape)
    if c.dtype().kind != "b":
        c.maybe(reduction=["none", "add", "mul"] + ["max", "min"] * (c.opset >= 18))


@recipe("GatherND ScatterND")
def by_coordinates(c):
    shape = c.shape(1, empty=0)
    shared = c.randrange(len(shape)) if c.has("batch_dims") else 0
    indexed = shape[shared : c.randint(shared + 1, len(shape))]
    count = c.randint(1, math.prod(indexed))
    places = np.stack(np.unravel_index(c.sample(range(math.prod(indexed)), count), indexed), -1)
    c.data(0, shape)
    c.put(
        1,
        np.broadcast_to(
            places - np.multiply(indexed, c.chance()), shape[:shared] + list(places.shape)
        ),
    )
    c.give(batch_dims=shared)
    if c.op == "ScatterND":
        scattered(c, [count, *shape[len(indexed) :]])


@recipe("OneHot")
def one_hot(c):
    shape = c.shape(1, 3, empty=0)
    c.put(0, c.numbers.integers(-3 * (c.opset >= 11 and c.dtype().kind != "u"), 3, shape))
    c.give(depth=3, values=[0, 1])
    c.maybe(axis=[c.axis(len(shape) + 1)])


@recipe("Trilu EyeLike Det")
def matrices(c):
    shape = c.shape(2, 2 if c.op == "EyeLike" else 3, empty=0)
    if c.op == "Det":
        shape[-2:] = [2, 2]
    c.data(0, shape)
    c.maybe(k=range(-3, 4), upper=FLAG, dtype=[1, 7])


@recipe("ConstantOfShape")
def constant_of_shape(c):
    c.put(0, c.shape())
    c.maybe(value=[numpy_helper.from_array(np.ones(1, c.types["T2"]))])


@recipe("Range")
def progression(c):
    c.give(start=c.randint(-5, 5), limit=c.randint(-5, 5), delta=c.choice([1, 2, -1, -3]))


@recipe("ReverseSequence")
def reverse_sequence(c):
    shape, time = c.shape(2, empty=0), c.randint(0, 1)
    c.data(0, shape)
    c.data(1, [shape[1 - time]], 1, shape[time])
    c.give(time_axis=time, batch_axis=1 - time)


@recipe("DepthToSpace SpaceToDepth")
def blocks(c):
    c.data(0, [c.randint(1, 2), 4 * c.randint(1, 2), 2, 4])
    c.give(blocksize=2)
    c.maybe(mode=["DCR", "CRD"])


@recipe("MatMul Gemm Einsum")
def product(c):
    rows, depth, columns = c.shape(3, 3)
    a, b = [rows, depth], [depth, columns]
    if c.op == "Gemm":
        c.maybe(transA=FLAG, transB=FLAG, alpha=[2.0], beta=[0.0, 2.0])
        a, b = (x[:: -1 if c.attributes.get(f"trans{n}") else 1] for x, n in [(a, "A"), (b, "B")])
        if c.opset < 11 or c.chance():
            c.data(2, c.broadcastable([rows, columns]))
    elif c.op == "MatMul":
        batch = c.shape(0, 2)
        a, b = (c.broadcastable(batch) + x if c.chance(0.8) else [depth] for x in (a, b))
    c.give(equation=c.choice(["ij,jk", "ij,jk->ki", "...j, jk -> ...", "ij,jk->j"]))
    c.data(0, a)
    c.data(1, b)


def window(c, count):
    """Gives a window's attributes. Returns its kernel, and an image that it fits."""
    kernel = [c.randint(1, 3) for _ in range(count)]
    c.maybe(strides=[[c.randint(1, 3) for _ in kernel]])
    if c.has("auto_pad") and c.chance(0.4):
        c.give(auto_pad=c.choice(["SAME_UPPER", "SAME_LOWER", "VALID"]))
    else:
        c.maybe(pads=[[c.randrange(n) for n in kernel * 2]], ceil_mode=FLAG)
        c.maybe(dilations=[[c.randint(1, 2) for _ in kernel]])
    return kernel, [c.randint(5, 7) for _ in kernel]


@recipe("Conv ConvTranspose")
def convolution(c):
    (kernel, image), groups = window(c, c.randint(1, 3)), c.randint(1, 2)
    ins, outs = c.randint(1, 2), c.randint(1, 2)
    c.data(0, [c.randint(1, 2), groups * ins, *image], -1, 1)
    c.data(1, [*([groups * outs, ins] if c.op == "Conv" else [groups * ins, outs]), *kernel], -1, 1)
    c.give(group=groups)
    c.maybe(kernel_shape=[kernel], B=[c.values([groups * outs])])
    strides = c.attributes.get("strides", [1] * len(kernel))
    c.maybe(output_padding=[[c.randrange(n) for n in strides]])
    if c.chance(0.2) and "pads" not in c.attributes:
        sides = zip(image, strides, kernel, strict=True)
        c.give(output_shape=[(n - 1) * stride + k - c.randint(0, 1) for n, stride, k in sides])


@recipe("DeformConv")
def deformable(c):
    (kernel, image), groups, offset_groups = window(c, 2), c.randint(1, 2), c.randint(1, 2)
    strides, dilations = (np.array(c.attributes.get(name, 1)) for name in ("strides", "dilations"))
    padded = image + np.reshape(c.attributes.get("pads", [0] * 4), (2, 2)).sum(0)
    lengths = (padded - (np.array(kernel) - 1) * dilations - 1) // strides + 1
    taps = offset_groups * math.prod(kernel)
    c.data(0, [2, 2, *image], -1, 1)
    c.data(1, [2, 2 // groups, *kernel], -1, 1)
    c.data(2, [2, 2 * taps, *lengths], -2, 2)
    c.give(group=groups, offset_group=offset_groups)
    c.maybe(kernel_shape=[kernel], B=[c.values([2])], mask=[c.values([2, taps, *lengths], 0, 1)])


@recipe("AveragePool MaxPool LpPool GlobalAveragePool GlobalMaxPool GlobalLpPool")
def pool(c):
    kernel, image = window(c, c.randint(1, 3))
    c.data(0, [c.randint(1, 2), 2, *image])
    c.give(kernel_shape=kernel)
    c.maybe(count_include_pad=FLAG, p=(1, 2, 3), storage_order=FLAG)
    c.outputs = c.randint(1, c.schema.max_output)


@recipe("Resize")
def resize(c):
    shape = [c.randint(1, 2), 2, c.randint(2, 5), c.randint(2, 5)]
    c.data(0, shape)
    scales = [1, 1, c.choice([0.5, 1, 2, 3]), c.choice([0.5, 1.5, 2])]
    if c.opset >= 11:
        mappings = ["half_pixel", "pytorch_half_pixel", "align_corners", "asymmetric"]
        mappings += ["tf_half_pixel_for_nn"] * 3 * (c.opset < 13)
        c.maybe(
            coordinate_transformation_mode=mappings + ["half_pixel_symmetric"] * (c.opset >= 19)
        )
        c.maybe(nearest_mode=["floor", "ceil", "round_prefer_ceil"])
    if is_float(c.dtype()):
        c.maybe(mode=["linear"] + ["cubic"] * (c.opset >= 11))
    if c.attributes.get("mode") == "cubic":
        c.maybe(cubic_coeff_a=[-0.5], exclude_outside=FLAG)
    if "mode" in c.attributes:
        c.maybe(antialias=FLAG)
    c.maybe(axes=[[2, 3], [3, 2], [-1]])
    axes = c.attributes.get("axes", range(4))
    if c.opset in (11, 12):
        c.give(roi=[], scales=[])
    if c.opset < 11 or c.chance():
        c.give(scales=[scales[k] for k in axes])
    else:
        c.give(sizes=[int(shape[k] * scales[k]) for k in axes])


@recipe("GridSample")
def grid_sample(c):
    c.data(0, [2, 2, 3, 4])
    c.data(1, [2, 2, 3, 2], -1.25, 1.25)
    modes = ["linear", "cubic"] if c.opset >= 20 else ["bilinear", "bicubic"]
    if is_float(c.dtype()):
        c.maybe(mode=[*modes, "nearest"])
    else:
        c.give(mode="nearest")
    c.maybe(padding_mode=["zeros", "border", "reflection"], align_corners=FLAG)


@recipe("AffineGrid")
def affine_grid(c):
    count = c.randint(2, 3)
    c.data(0, [2, count, count + 1])
    c.give(size=[2, 1] + [c.randint(2, 4) for _ in range(count)])
    c.maybe(align_corners=FLAG)


@recipe("RoiAlign")
def roi_align(c):
    c.data(0, [2, 2, 6, 5])
    corners = c.values([3, 2], -1, 4)
    c.give(rois=np.hstack([corners, corners + c.values([3, 2], 0.25, 4)]), batch_indices=[1, 0, 1])
    c.maybe(output_height=[2], output_width=[3], sampling_ratio=[0, 2], spatial_scale=[0.5])
    c.maybe(mode=["avg", "max"], coordinate_transformation_mode=["half_pixel", "output_half_pixel"])


@recipe("NonMaxSuppression")
def suppression(c):
    c.data(0, [2, 5, 4], 0.125, 3)
    c.put(1, c.numbers.permutation(20).reshape(2, 2, 5) / 20)
    c.maybe(max_output_boxes_per_class=[[2], [2**40]], center_point_box=FLAG)
    c.maybe(iou_threshold=[[0.31]], score_threshold=[[0.42]])


@recipe("BatchNormalization")
def batch_norm(c):
    shape = [n + 1 for n in c.shape(1, 5, empty=0)]
    c.data(0, shape)
    for k in range(1, 5):
        c.data(k, shape[1:2] or [1], 0.5, 2)
    c.maybe(epsilon=[0.125], momentum=[0.5], training_mode=FLAG)
    c.outputs = 3 if c.attributes.get("training_mode") else 1


@recipe("InstanceNormalization GroupNormalization LRN MeanVarianceNormalization")
def image_norm(c):
    spatial = 2 if c.op in ("LRN", "MeanVarianceNormalization") else c.randint(1, 3)
    c.data(0, [2, 4] + [c.randint(3, 4) for _ in range(spatial)])
    for k in range(1, c.schema.min_input):
        c.data(k, [4])
    c.give(num_groups=2, size=c.choice([1, 3, 5]))
    c.maybe(epsilon=[0.125], alpha=[0.5], beta=[0.5], axes=[[2, 3], [0, 1]])
    if c.op == "LRN":
        c.maybe(bias=[2.0])


@recipe("LayerNormalization RMSNormalization")
def layer_norm(c):
    shape = [n + 1 for n in c.shape(1, empty=0)]
    c.data(0, shape)
    c.maybe(axis=[c.axis(len(shape))])
    normalized = shape[c.attributes.get("axis", -1) :]
    c.data(1, c.broadcastable(normalized) if c.chance(0.3) else normalized)
    c.give(epsilon=0.125)
    c.maybe(B=[c.values(normalized)])
    c.outputs = c.randint(1, c.schema.max_output)


@recipe("NegativeLogLikelihoodLoss SoftmaxCrossEntropyLoss")
def loss(c):
    rest = c.shape(0, 2, empty=0)
    c.data(0, [3, 4, *rest])
    c.data(1, [3, *rest], 0, 3)
    c.inputs[1].flat[0] = 0
    if c.chance():
        c.data(2, [4], 0.5, 2)
    c.maybe(reduction=["none", "sum", "mean"], ignore_index=[1, -1])
    c.outputs = c.randint(1, c.schema.max_output)


@recipe("RNN GRU LSTM")
def recurrent(c):
    gates, usual = {
        "RNN": (1, ["Relu"]),
        "GRU": (3, ["Sigmoid", "Softsign"]),
        "LSTM": (4, ["Sigmoid", "Tanh", "Softsign"]),
    }[c.op]
    c.maybe(
        direction=["forward", "reverse", "bidirectional"], layout=FLAG, linear_before_reset=FLAG
    )
    ways, steps, batch, hidden = 1 + (c.attributes.get("direction") == "bidirectional"), 3, 2, 4
    order = -1 if c.attributes.get("layout") else 1
    c.data(0, [*[steps, batch][::order], 3], -1, 1)
    c.data(1, [ways, gates * hidden, 3], -0.5, 0.5)
    c.data(2, [ways, gates * hidden, hidden], -0.5, 0.5)
    c.give(hidden_size=hidden)
    states = [c.values([*[ways, batch][::order], hidden], -1, 1) for _ in range(2)]
    c.maybe(B=[c.values([ways, 2 * gates * hidden], -1, 1)], initial_h=states, initial_c=states)
    c.maybe(P=[c.values([ways, 3 * hidden], -1, 1)])
    # Only ONNX Runtime reads these, and it has only float32 with the steps first.
    if c.dtype() == np.float32 and order == 1:
        c.maybe(sequence_lens=[[3, 1], [2, 0]], clip=[0.5], input_forget=FLAG)
        c.maybe(activations=[usual * ways] + [["Tanh", "Tanh"]] * (c.op == "RNN"))
    c.outputs = c.randint(1, c.schema.max_output)


@recipe("Attention")
def attention(c):
    batch, key_heads, queries, new = (c.randint(1, 3) for _ in range(4))
    heads, is_flat, past = key_heads * c.randint(1, 2), c.chance(), c.choice([0, 0, 2])
    c.types["T2"] = c.types["T1"]
    for k, (count, length, width) in enumerate(
        [(heads, queries, 4), (key_heads, new, 4), (key_heads, new, 2)]
    ):
        c.data(
            k, [batch, length, count * width] if is_flat else [batch, count, length, width], -1, 1
        )
    if is_flat:
        c.give(q_num_heads=heads, kv_num_heads=key_heads)
    if past:
        c.data(4, [batch, key_heads, past, 4], -1, 1)
        c.data(5, [batch, key_heads, past, 2], -1, 1)
        c.outputs = c.randint(3, 4)
    else:
        c.maybe(nonpad_kv_seqlen=[[c.randint(1, new) for _ in range(batch)]])
    if c.chance():
        c.types["U"] = c.choice([c.dtype(), TYPES["tensor(bool)"]])
        c.data(3, [*c.broadcastable([batch, heads]), queries, past + new])
    c.maybe(is_causal=FLAG, scale=[0.25], softcap=[0.0, 2.0], qk_matmul_output_mode=range(4))
    c.maybe(left_window_size=[1], right_window_size=[-1, 0])


@recipe("RotaryEmbedding")
def rotary_embedding(c):
    if c.chance():
        c.data(0, [2, 3, 16])
        c.give(num_heads=2)
    else:
        c.data(0, [2, 2, 3, 8])
    c.maybe(interleaved=FLAG, rotary_embedding_dim=[4, 8], position_ids=[[[0, 4, 1], [2, 2, 3]]])
    pairs = c.attributes.get("rotary_embedding_dim", 8) // 2
    for k in (1, 2):
        c.data(k, [5, pairs] if 3 in c.inputs else [2, 3, pairs], -1, 1)


@recipe("HannWindow HammingWindow BlackmanWindow")
def cosine_window(c):
    c.give(size=c.randint(2, 9))
    c.maybe(periodic=FLAG, output_datatype=[1, 11])


@recipe("DFT")
def fourier(c):
    c.data(0, [2, 3, 4, c.randint(1, 2)], -1, 1)
    c.give(axis=c.randint(1, 2))
    c.maybe(dft_length=[2, 5], **{"onesided" if c.inputs[0].shape[-1] == 1 else "inverse": FLAG})


@recipe("Col2Im")
def columns_to_image(c):
    c.data(0, [2, 8, 6])
    c.give(image_shape=[3, 4], block_shape=[2, 2])
