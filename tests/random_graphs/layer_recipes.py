"""Recipes for the less common layers, and for the random operators."""

import numpy as np

from operators.arrays import FLOATS, f32, i8, i32, u8

from .network_recipes import WIDE, image, number, weight
from .recipes import recipe

LAYOUT = {2: "NCHW", 3: "NCDHW"}


def _volume(g, axes):
    if axes == 2:
        return image(g)
    return g.fresh((g.between(1, 2), g.size() or 1, *_each(g, axes, 3, 5)), f32)


def _each(g, count, low, high):
    return [g.between(low, high) for _ in range(count)]


def _spatial_axes(g, op):
    return g.between(1, 3) if op.startswith("Onnx") else 3 if "3D" in op else 2


@recipe("Conv3D OnnxConv", 0.5)
def convolution(g, op):
    axes = _spatial_axes(g, op)
    x, features = _volume(g, axes), g.between(1, 5)
    operands = x, weight(g, x, features, g.shape(x)[1], *_each(g, axes, 1, 3))
    strides, pads = _each(g, axes, 1, 2), _each(g, 2 * axes, 0, 1)
    options = {"strides": strides}
    if op == "Conv3D":
        options = {"strides": [1, 1, *strides], "dilations": [1] * 5, "groups": 1}
        options["data_format"] = "NCDHW"
    g.add(op, *operands, weight(g, x, features), pads=pads, **options)


@recipe(
    """Deconvolution OnnxConvTranspose Conv2DTranspose Conv2DTransposeD Conv3DTranspose
    Conv2DBackpropInput Conv2DBackpropInputD""",
    1.2,
)
def transposed_convolution(g, op):
    axes = _spatial_axes(g, op)
    x, features, window = _volume(g, axes), g.between(1, 3), _each(g, axes, 2, 3)
    filter = weight(g, x, g.shape(x)[1], features, *window)
    strides, pads = _each(g, axes, 1, 2), _each(g, 2 * axes, 0, 1)
    if op in ("Deconvolution", "OnnxConvTranspose"):
        g.add(op, x, filter, weight(g, x, features), strides=strides, pads=pads)
        return
    operands, size = (x, filter), [0] * (axes + 2)
    if "Backprop" in op:
        extents = (np.array(g.shape(x)[2:]) - 1) * strides + window - pads[::2] - pads[1::2]
        operands, size = (filter, x), [g.shape(x)[0], features, *extents.tolist()]
    options = {"strides": [1, 1, *strides], "pads": pads, "data_format": LAYOUT[axes]}
    if op.endswith("D"):
        g.add(op, *operands, input_size=size, **options)
    else:
        g.add(op, size, *operands, **options)


@recipe("MaxPool AvgPool MaxPool3D AvgPool3D OnnxMaxPool OnnxAveragePool", 1.2)
def pooling(g, op):
    axes = _spatial_axes(g, op)
    x, window, strides = _volume(g, axes), _each(g, axes, 2, 3), _each(g, axes, 1, 2)
    pads = _each(g, 2 * axes, 0, 1)
    if op.startswith("Onnx"):
        g.add(op, x, kernel_shape=window, strides=strides, pads=pads)
        return
    options = {"padding": g.one_of("SAME", "VALID")}
    if op == "AvgPool3D":
        options = {"pads": pads, "count_include_pad": g.chance(0.5)}
    g.add(
        op, x, ksize=[1, 1, *window], strides=[1, 1, *strides], data_format=LAYOUT[axes], **options
    )


@recipe("GlobalAveragePool AdaptiveAvgPool2d", 0.4)
def whole_image_pooling(g, op):
    g.add(op, image(g), **({"output_size": _each(g, 2, 1, 4)} if "Adaptive" in op else {}))


@recipe("ResizeBilinearV2 ResizeBilinearV2D Resize GridSample", 0.7)
def interpolation(g, op):
    x, size = g.pick((f32,), [4]), _each(g, 2, 1, 7)
    if 0 in g.shape(x):
        raise ValueError("an empty image cannot be sampled")
    if op == "GridSample":
        g.add(op, x, g.fresh((g.shape(x)[0], *size, 2), f32))
    elif op == "Resize":
        g.add(op, x, sizes=[*g.shape(x)[:2], *size], mode="linear")
    else:
        g.add(op, x, size=size, half_pixel_centers=g.chance(0.5))


@recipe("BatchNorm InstanceNorm GroupNorm GroupNormV2 BNTrainingReduce LRN", 1.1)
def channel_norm(g, op):
    x = g.pick((f32,), [4])
    channels = g.shape(x)[1]
    if op == "LRN":
        if 0 in g.shape(x)[1:]:
            raise ValueError("a known fault, which test_shrunk_cases.py keeps")
        g.add(op, x, depth_radius=g.between(0, 3), alpha=0.25, beta=0.75)
        return
    if op == "BNTrainingReduce":
        g.add(op, x)
        return
    operands = [x, weight(g, x, channels), weight(g, x, channels)]
    options = {"data_format": "NCHW", "epsilon": 0.125}
    if op == "BatchNorm":
        operands += [weight(g, x, channels), g.const(g.sample((channels,), f32, 0.5, 2))]
        options["is_training"] = False
    elif op != "InstanceNorm":
        options = {"num_groups": g.one_of(1, channels or 1, 2 - channels % 2), "eps": 0.125}
    g.add(op, *operands, **options)


@recipe("LayerNormV4 AddRmsNorm", 0.4)
def row_norm(g, op):
    x = g.pick((f32,), range(1, 5))
    width = g.shape(x)[-1]
    if op == "AddRmsNorm":
        g.add(op, x, g.shaped(g.shape(x), f32), weight(g, x, width), epsilon=0.125)
    else:
        g.add(op, x, [width], weight(g, x, width), weight(g, x, width), epsilon=0.125)


@recipe("L2Normalize SwiGlu OnnxLogCumSumExp", 0.6)
def along_an_axis(g, op):
    x = g.pick(WIDE, range(1, 5))
    axis = g.axis(x)
    options = {"L2Normalize": {"axis": [axis], "eps": 0.125}, "SwiGlu": {"dim": axis}}
    g.add(op, x, **options.get(op, {"axis": axis}))


@recipe("GEMM FullyConnection", 0.4)
def dense(g, op):
    x, columns = g.pick(FLOATS, [2]), g.size() or 1
    inner, bias = g.shape(x)[1], weight(g, x, columns)
    if op == "GEMM":
        g.add(op, x, weight(g, x, inner, columns), bias, number(g, x, 0.5), number(g, x, -2))
    else:
        g.add(op, x, weight(g, x, columns, inner), bias, num_output=columns)


@recipe("OnnxDet", 0.15)
def determinant(g, op):
    g.add(op, g.shaped((g.size(), *[g.between(1, 3)] * 2), f32))


@recipe("NLLLoss SoftmaxCrossEntropyWithLogits", 0.4)
def classification_loss(g, op):
    x = g.pick(WIDE, [2])
    rows, classes = g.shape(x)
    if op == "NLLLoss":
        weights = g.const(g.sample((classes,), g.dtype(x), 0.5, 2))
        target = g.const(g.sample((rows,), i32, 0, classes - 1))
        g.add(op, x, target, weights, reduction=g.one_of("none", "sum", "mean"))
    else:
        g.add(op, x, g.shaped((rows, classes), g.dtype(x)))


@recipe("IncreFlashAttention", 0.2)
def decoding_attention(g, op):
    batch, shared, repeats = _each(g, 3, 1, 2)
    length, width = g.size() or 1, g.size() or 1
    query = g.shaped((batch, shared * repeats, 1, width), f32)
    key, value = ([g.shaped((batch, shared, length, width), f32)] for _ in range(2))
    heads = {"num_heads": shared * repeats, "num_key_value_heads": shared}
    g.add(op, query, key, value, **heads, scale_value=0.25, input_layout="BNSD")


@recipe("OnnxRNN CommonGRU CommonLSTM", 0.6)
def recurrent(g, op):
    x, hidden = g.pick((f32,), [3]), g.between(1, 4)
    if g.shape(x)[0] > 8:
        raise ValueError("too many steps to unroll quickly")
    direction = g.one_of("forward", "reverse", "bidirectional")
    lanes = 1 + (direction == "bidirectional")
    rows = hidden * {"OnnxRNN": 1, "CommonGRU": 3, "CommonLSTM": 4}[op]
    w, r = (weight(g, x, lanes, rows, columns) for columns in (g.shape(x)[2], hidden))
    g.add(op, x, w, r, weight(g, x, lanes, 2 * rows), hidden_size=hidden, direction=direction)


@recipe("Quantize OnnxQuantizeLinear OnnxDequantizeLinear", 0.6)
def linear_quantization(g, op):
    dtype = g.one_of(i8, u8)
    x = g.pick((dtype if "Dequantize" in op else f32,), range(2, 5))
    scale = g.const(np.array([g.one_of(2**-7, 0.25, 1)], f32))
    options = {"dtype": "torch.qint8" if dtype == i8 else "torch.quint8"}
    g.add(op, x, scale, g.const(g.sample((1,), dtype)), **(options if op == "Quantize" else {}))


@recipe("AscendDequant AscendRequant", 0.4)
def rescaled_sums(g, op):
    x = g.pick((i32,), range(1, 5))
    scales = g.const(g.sample((g.one_of(1, g.shape(x)[-1]),), f32))
    g.add(op, x, scales, relu_flag=g.chance(0.5))


@recipe("HcomAllGather HcomReduceScatter HcomAllToAll HcomBroadcast", 0.5)
def single_rank_collective(g, op):
    x = g.pick((f32,), range(1, 5))
    options = {
        "HcomAllGather": {"rank_size": 1},
        "HcomReduceScatter": {"rank_size": 1, "reduction": "sum"},
        "HcomBroadcast": {"root_rank": 0},
    }
    g.add(op, [x] if op == "HcomBroadcast" else x, group="hccl_world_group", **options.get(op, {}))


@recipe("RandomUniformInt RandomShuffle Multinomial", 0.45)
def certain_draw(g, op):
    rows, columns = g.size(), g.between(1, 5)
    if op == "RandomUniformInt":
        low = g.between(-5, 5)
        g.add(op, [rows, columns], *(g.const(np.array(n, i32)) for n in (low, low + 1)))
    elif op == "RandomShuffle":
        g.add(op, g.const(np.tile(g.sample((columns,), f32), (rows, 1))))
    else:
        logits = 300 * np.eye(columns, dtype=f32)[g.data.integers(columns, size=rows)]
        g.add(op, g.const(logits), g.between(1, 4))


@recipe("DropOutGenMask DropOutDoMask", 0.4)
def dropout(g, op):
    x = g.pick(FLOATS)
    bits = -(-g.array(x).size // 128) * 128
    if op == "DropOutGenMask":
        mask = g.add(op, [bits], g.const(np.array(g.one_of(0, 1, 1), f32)))
    else:
        mask = g.const(g.sample((bits // 8,), u8, 0, 255))
    g.add("DropOutDoMask", x, mask, number(g, x, g.one_of(0.5, 1)))
