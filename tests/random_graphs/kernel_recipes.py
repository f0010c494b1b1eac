"""Recipes shaped for the optimised plan's special kernels, which small graphs seldom reach."""

from operators.arrays import f32, i8, i32, u8

from .generator import LARGE_SIZES
from .network_recipes import epilogue, image, weight
from .recipes import recipe

SAME_SIZE = {"pads": [1] * 4, "dilations": [1] * 4, "data_format": "NCHW"}


@recipe("Conv2D", 2)
def wide_convolution(g, op):
    """Enough channels and tiles for Winograd. Only the large graphs have room for it."""
    if g.sizes is not LARGE_SIZES:
        raise ValueError("too large")
    channels, features = g.one_of(32, 40, 64), g.one_of(32, 33, 64)
    x = g.fresh((1, 1, g.between(8, 22), g.between(8, 22)), f32, constant=0)
    x = g.add("Mul", x, weight(g, x, channels, 1, 1))
    filter = g.const(g.sample((features, channels, 3, 3), f32) / 8)
    epilogue(g, g.add(op, x, filter, strides=[1] * 4, groups=1, **SAME_SIZE), (features, 1, 1))


@recipe("DepthwiseConv2D", 0.6)
def depthwise(g, op):
    x, side, step = image(g), g.one_of(3, 3, 5), g.between(1, 2)
    channels = g.shape(x)[1]
    filter = weight(g, x, side, side, channels, g.one_of(1, 1, 1, 2))
    y = g.add(op, x, filter, strides=[1, 1, step, step], **SAME_SIZE)
    epilogue(g, y, (g.shape(y)[1], 1, 1))


@recipe("Add", 0.4)
def long_chain(g, op):
    earlier = [g.pick((f32,))]
    for _ in range(g.between(6, 20)):
        y = earlier[-1]
        if g.chance(0.4):
            earlier.append(g.add(g.one_of("Tanh", "Sigmoid", "Neg", "Abs", "Relu"), y))
            continue
        operands = [y, g.rng.choice(earlier) if g.chance(0.6) else g.broadcasting(y)]
        g.rng.shuffle(operands)
        earlier.append(g.add(g.one_of(op, "Sub", "Mul", "Maximum", "Minimum"), *operands))


@recipe("OnnxMatMulInteger QuantBatchMatmulV3", 0.6)
def integer_product(g, op):
    rows, inner, columns = g.size(), g.one_of(g.size(), 32, 67), g.one_of(g.size(), 16, 29)
    dtype = g.one_of(i8, u8) if op == "OnnxMatMulInteger" else i8
    a = g.fresh((rows, inner), dtype, *((0, 255) if dtype == u8 else (-128, 127)), constant=0.1)
    # On AVX2, ONNX Runtime's sums of two products saturate unless the weights keep to 7 bits.
    b = g.fresh((inner, columns), i8, -64, 63, constant=0.8)
    if op == "OnnxMatMulInteger":
        g.add(op, a, b, *[g.fresh((), dtype), g.fresh((), i8)][: g.between(0, 2)])
    else:
        scale = g.const(g.sample((columns,), f32) / 1024)
        g.add(op, a, b, scale, bias=g.fresh((columns,), i32), dtype=1)
