"""Recipes for network layers, and for the spelled-out forms that the optimiser recognises."""

import numpy as np

from operators.arrays import FLOATS, f32, f64, i8

from .recipes import recipe

WIDE = (f32, f64)


def number(g, x, value):
    return g.const(np.array(value, g.dtype(x)))


def weight(g, x, *shape):
    return g.shaped(shape, g.dtype(x), constant=0.75)


@recipe("MatMul MatMulV2 BatchMatMul BatchMatMulV2", 6)
def product(g, op):
    batched = op.startswith("Batch")
    x = g.pick(FLOATS, range(2, 5) if batched else [2])
    flags = g.chance(0.2), g.chance(0.3)
    names = ("adj_x1", "adj_x2") if batched else ("transpose_x1", "transpose_x2")
    # Several products of one operand invite the optimiser to merge them.
    for _ in range(g.one_of(1, 1, 1, 2, 3)):
        inner, columns = g.shape(x)[-1 - flags[0]], g.size()
        batch = g.shape(x)[g.between(0, 3) : -2]
        operands = [x, weight(g, x, *batch, *(inner, columns)[:: -1 if flags[1] else 1])]
        if op != "BatchMatMul" and g.chance(0.3):
            operands.append(weight(g, x, columns))
        epilogue(g, g.add(op, *operands, **dict(zip(names, flags, strict=True))), (columns,))


def epilogue(g, y, per_channel):
    if g.chance(0.4):
        y = g.add(g.one_of("Add", "Add", "Mul"), y, weight(g, y, *per_channel))
    if g.chance(0.2):
        y = g.add("Add", g.shaped(g.shape(y), g.dtype(y)), y)
    if g.chance(0.4):
        g.add(g.one_of("Relu", "Gelu", "Swish", "Relu6", "Tanh"), y)


@recipe("Einsum", 0.4)
def einsum(g, op):
    x = g.pick(FLOATS, [3])
    other = weight(g, x, g.shape(x)[2], g.shape(x)[0])
    g.add(op, [x, other], equation=f"ijk,ki->{g.one_of('j', 'ij', 'kj', 'jik', '')}")


def image(g):
    if g.chance(0.5):
        return g.pick(FLOATS, [4])
    side = g.one_of(8, 8, 20)
    return g.fresh((g.between(1, 2), g.size() or 1, *(g.between(3, side) for _ in "hw")), f32)


@recipe("Conv2D", 2)
def convolution(g, op):
    x = image(g)
    channels = g.shape(x)[1]
    groups = g.one_of(1, 1, 1, channels, 2 - channels % 2)
    features = groups * g.one_of(1, 1, 2, 3, 17, g.size() or 1)
    window = g.one_of((1, 1), (3, 3), (2, 3), (1, 2))
    operands = [x, weight(g, x, features, channels // groups, *window)]
    operands += [weight(g, x, features)] if g.chance(0.4) else []
    strides, dilations = ([1, 1, g.one_of(1, 1, 2), g.one_of(1, 1, 1, 2)] for _ in range(2))
    pads = g.one_of([0] * 4, [1] * 4, [g.between(0, 2) for _ in range(4)])
    options = {"strides": strides, "pads": pads, "dilations": dilations, "groups": groups}
    y = g.add(op, *operands, **options, data_format="NCHW")
    epilogue(g, batch_norm(g, "BNInfer", y) if g.chance(0.3) else y, (features, 1, 1))


@recipe("BNInfer", 0.4)
def batch_norm(g, op, x=None):
    x = x or g.pick(FLOATS, range(2, 5))
    channels = g.shape(x)[1]
    variance = g.const(g.sample((channels,), g.dtype(x), 0.5, 2))
    return g.add(op, x, *(weight(g, x, channels) for _ in range(3)), variance, epsilon=0.125)


@recipe("MaxPoolV3 AvgPoolV2", 1)
def pooling(g, op):
    x, window = image(g), [g.between(2, 3) for _ in range(2)]
    strides, pads = [g.between(1, 2) for _ in range(2)], [g.between(0, 1) for _ in range(4)]
    options = {"exclusive": g.chance(0.5)} if op == "AvgPoolV2" else {}
    g.add(op, x, ksize=[1, 1, *window], strides=[1, 1, *strides], pads=pads, **options)


@recipe("ResizeNearestNeighborV2 ResizeNearestNeighborV2D", 0.4)
def resize(g, op):
    x = image(g)
    if 0 in g.shape(x)[1:3]:
        raise ValueError("an empty axis cannot be resized")
    g.add(op, x, size=[g.one_of(1, 2, 4, 8), g.one_of(1, 2, 4)])


@recipe("TransData", 0.2)
def device_layout(g, op):
    g.add(op, g.pick(ranks=[4]), "NCHW", "NC1HWC0")


@recipe("LayerNorm LayerNormV3 RmsNorm", 1.4)
def normalization(g, op):
    x = g.pick(WIDE, range(1, 5))
    gamma, beta = (weight(g, x, g.shape(x)[-1]) for _ in range(2))
    if op == "RmsNorm":
        g.add(op, x, gamma, epsilon=0.125)
    else:
        g.add(op, x, gamma, beta, begin_norm_axis=-1, begin_params_axis=-1, epsilon=0.125)


@recipe("MseLoss", 0.3)
def loss(g, op):
    x = g.pick(FLOATS)
    g.add(op, x, g.shaped(g.shape(x), g.dtype(x)), reduction=g.one_of("none", "sum", "mean"))


@recipe("RotaryMul RotaryPositionEmbedding", 0.5)
def rotary(g, op):
    x = g.pick(FLOATS, range(2, 5))
    g.add(op, x, *(weight(g, x, *g.shape(x)[-2:]) for _ in range(2)))


@recipe("AscendQuant", 0.3)
def quantize(g, op):
    g.add(op, g.pick((f32,)), g.one_of(1.0, 4.0, 128.0), g.one_of(0.0, 3.0))


@recipe("AscendAntiQuant", 0.2)
def dequantize(g, op):
    g.add(op, g.pick((i8,)), 0.25, g.one_of(0.0, 3.0))


@recipe("HcomAllReduce", 0.1)
def collective(g, op):
    g.add(op, g.pick((f32,)), "sum", "hccl_world_group")


@recipe("PromptFlashAttention BatchMatMul BatchMatMul", 1.5)
def attention(g, op):
    query = g.pick((f32,), [4])
    (batch, heads, _, width), length = g.shape(query), g.size()
    key, value = (g.shaped((batch, heads, length, width), f32) for _ in range(2))
    if op == "PromptFlashAttention":
        options = {"input_layout": "BNSD", "sparse_mode": g.one_of(0, 2)}
        g.add(op, query, key, value, num_heads=heads, scale_value=0.25, **options)
        return
    scores = g.add(op, query, key, adj_x2=True)
    if g.chance(0.7):
        scores = g.add(g.one_of("Mul", "Div"), scores, number(g, scores, g.one_of(0.5, 2, -1)))
    if g.chance(0.4):
        scores = g.add("Add", scores, g.broadcasting(scores))
    elif g.chance(0.5):
        hidden = g.broadcasting(scores, np.dtype(bool))
        scores = g.add("MaskedFill", scores, hidden, number(g, scores, g.one_of(-1e4, -3)))
    g.add(op, g.add("SoftmaxV2", scores, axes=[g.one_of(-1, -1, -1, -2)]), value)


@recipe("ReduceMean", 1)
def spelled_out_norm(g, op):
    x = g.pick(FLOATS, range(1, 5))
    axes = g.one_of([-1], [-1], g.axes(x) or [0])
    if g.chance(0.6):
        x = g.add("Sub", x, g.add(op, x, axes, keep_dims=True))
    square = g.add(*g.one_of(("Mul", x, x), ("Square", x), ("Pow", x, number(g, x, 2))))
    variance = g.add(op, square, axes if g.chance(0.9) else [0], keep_dims=True)
    variance = g.add("Add", variance, number(g, x, 0.125))
    scale, root = g.one_of(("Div", "Sqrt"), ("Mul", "Rsqrt"), ("Mul", "Sqrt"))
    y = g.add(scale, x, g.add(root, variance))
    for affine in ("Mul", "Add")[: g.between(0, 2)]:
        y = g.add(affine, y, g.one_of(weight(g, y, g.shape(y)[-1]), g.broadcasting(y)))


@recipe("ReduceSum", 0.6)
def spelled_out_softmax(g, op):
    x = g.pick(FLOATS, range(1, 5))
    axes = g.one_of([-1], [g.axis(x)])
    largest = g.add("ReduceMax", x, axes, keep_dims=g.chance(0.9))
    powers = g.add("Exp", g.add("Sub", x, largest))
    g.add("Div", powers, g.add(op, powers, axes if g.chance(0.9) else [0], keep_dims=True))


@recipe("Erf", 0.5)
def spelled_out_gelu(g, op):
    x = g.pick(FLOATS)
    curve = g.add(op, g.add("Div", x, number(g, x, g.one_of(2**0.5, 2**0.5, 1.5))))
    factors = [x, g.add("Add", curve, number(g, x, 1)), number(g, x, g.one_of(0.5, 0.5, 1))]
    g.rng.shuffle(factors)
    g.add("Mul", g.add("Mul", *factors[:2]), factors[2])
