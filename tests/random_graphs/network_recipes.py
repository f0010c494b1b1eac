"""Recipes for network layers, and for the spelled-out forms that the optimiser recognises."""

import numpy as np

from operators.arrays import FLOATS, f32, f64

from .recipes import recipe

WIDE = (f32, f64)


def _number(g, x, value):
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


@recipe("BNInfer", 0.4)
def batch_norm(g, op, x=None):
    x = x or g.pick(FLOATS, range(2, 5))
    channels = g.shape(x)[1]
    variance = g.const(g.sample((channels,), g.dtype(x), 0.5, 2))
    return g.add(op, x, *(weight(g, x, channels) for _ in range(3)), variance, epsilon=0.125)


@recipe("TransData", 0.2)
def device_layout(g, op):
    g.add(op, g.pick(ranks=[4]), "NCHW", "NC1HWC0")


@recipe("GEMM FullyConnection", 0.4)
def affine(g, op):
    x, columns = g.pick(FLOATS, [2] if op == "GEMM" else range(2, 5)), g.size() or 1
    depth, bias = int(np.prod(g.shape(x)[1:])), weight(g, x, columns)
    if op == "GEMM":
        g.add(op, x, weight(g, x, depth, columns), bias, *(weight(g, x) for _ in "ab"))
    else:
        g.add(op, x, weight(g, x, columns, depth), bias, num_output=columns)


@recipe("OnnxDet", 0.1)
def determinant(g, op):
    side = g.between(1, 3)
    g.add(op, g.shaped((g.size(), side, side), g.one_of(*WIDE)))


@recipe("LayerNorm LayerNormV3 LayerNormV4 RmsNorm AddRmsNorm", 1.5)
def row_norm(g, op):
    x = g.pick(WIDE, range(1, 5))
    gamma, beta = (weight(g, x, g.shape(x)[-1]) for _ in range(2))
    if op.endswith("RmsNorm"):
        added = [g.shaped(g.shape(x), g.dtype(x))] if op == "AddRmsNorm" else []
        g.add(op, x, *added, gamma, epsilon=0.125)
    elif op == "LayerNormV4":
        g.add(op, x, [g.shape(x)[-1]], gamma, beta, epsilon=0.125)
    else:
        g.add(op, x, gamma, beta, begin_norm_axis=-1, begin_params_axis=-1, epsilon=0.125)


@recipe("BatchNorm BNTrainingReduce InstanceNorm GroupNorm GroupNormV2 LRN", 0.8)
def channel_norm(g, op):
    x = g.pick((f32,), [4])
    channels = g.shape(x)[1]
    if op == "BNTrainingReduce":
        g.add(op, x)
    elif op == "LRN":
        g.add(op, x, depth_radius=g.between(0, 2), alpha=0.25, beta=g.one_of(0.5, 0.75))
    else:
        options = {"data_format": "NCHW", "epsilon": 0.125}
        if op.startswith("Group"):
            options = {"num_groups": g.one_of(1, channels or 1, 2 - channels % 2), "eps": 0.125}
        g.add(op, x, weight(g, x, channels), weight(g, x, channels), **options)


@recipe("L2Normalize", 0.2)
def unit_length(g, op):
    x = g.pick(FLOATS)
    g.add(op, x, axis=g.axes(x), eps=0.125)


@recipe("MseLoss SoftmaxCrossEntropyWithLogits NLLLoss", 0.6)
def loss(g, op):
    reduction = {} if op.startswith("Softmax") else {"reduction": g.one_of("none", "sum", "mean")}
    x = g.pick(FLOATS) if op == "MseLoss" else g.pick((f32,), [2])
    if op == "NLLLoss":
        rows, classes = g.shape(x)
        targets = g.indices((rows,), classes), g.fresh((classes,), f32, 0.5, 2)
    else:
        targets = [g.shaped(g.shape(x), g.dtype(x))]
    g.add(op, x, *targets, **reduction)


@recipe("RotaryMul RotaryPositionEmbedding", 0.5)
def rotary(g, op):
    x = g.pick(FLOATS, range(2, 5))
    mode = {} if op == "RotaryMul" else {"mode": g.between(0, 1)}
    g.add(op, x, *(weight(g, x, *g.shape(x)[-2:]) for _ in range(2)), **mode)


@recipe("IncreFlashAttention", 0.2)
def attention_over_a_cache(g, op):
    batch, shared, width, length = g.between(1, 2), g.between(1, 2), g.size() or 1, g.size()
    heads = shared * g.between(1, 3)
    query = g.shaped((batch, heads, 1, width), f32)
    key, value = ([g.shaped((batch, shared, length, width), f32)] for _ in range(2))
    options = {"num_heads": heads, "num_key_value_heads": shared, "input_layout": "BNSD"}
    g.add(op, query, key, value, scale_value=0.25, **options)


@recipe("PromptFlashAttention FusedInferAttentionScore BatchMatMul BatchMatMul BatchMatMul", 1.7)
def attention(g, op):
    query = g.pick((f32,), [4])
    (batch, heads, _, width), length = g.shape(query), g.size()
    key, value = (g.shaped((batch, heads, length, width), f32) for _ in range(2))
    options = {"num_heads": heads, "input_layout": "BNSD", "sparse_mode": g.one_of(0, 2)}
    if op == "PromptFlashAttention":
        g.add(op, query, key, value, scale_value=0.25, **options)
        return
    if op == "FusedInferAttentionScore":
        g.add(op, query, [key], [value], scale=0.25, **options)
        return
    scores = g.add(op, query, key, adj_x2=True)
    if g.chance(0.7):
        scores = g.add(g.one_of("Mul", "Div"), scores, _number(g, scores, g.one_of(0.5, 2, -1)))
    if g.chance(0.4):
        scores = g.add("Add", scores, g.broadcasting(scores))
    elif g.chance(0.5):
        hidden = g.broadcasting(scores, np.dtype(bool))
        scores = g.add("MaskedFill", scores, hidden, _number(g, scores, g.one_of(-1e4, -3)))
    g.add(op, g.add("SoftmaxV2", scores, axes=[g.one_of(-1, -1, -1, -2)]), value)


@recipe("ReduceMean", 1)
def spelled_out_norm(g, op):
    x = g.pick(FLOATS, range(1, 5))
    axes = g.one_of([-1], [-1], g.axes(x) or [0])
    if g.chance(0.6):
        x = g.add("Sub", x, g.add(op, x, axes, keep_dims=True))
    square = g.add(*g.one_of(("Mul", x, x), ("Square", x), ("Pow", x, _number(g, x, 2))))
    variance = g.add(op, square, axes if g.chance(0.9) else [0], keep_dims=True)
    variance = g.add("Add", variance, _number(g, x, 0.125))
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
    curve = g.add(op, g.add("Div", x, _number(g, x, g.one_of(2**0.5, 2**0.5, 1.5))))
    factors = [x, g.add("Add", curve, _number(g, x, 1)), _number(g, x, g.one_of(0.5, 0.5, 1))]
    g.rng.shuffle(factors)
    g.add("Mul", g.add("Mul", *factors[:2]), factors[2])
