"""Recipes for recurrent, quantised, random and collective operators."""

import numpy as np

from operators.arrays import FLOATS, GE_TYPE, NUMBERS, f32, i8, i32, i64, u8

from .network_recipes import WIDE, epilogue, weight
from .recipes import recipe


@recipe("CommonLSTM CommonGRU OnnxRNN", 0.5)
def recurrent(g, op):
    x, hidden = g.pick(WIDE, [3]), g.between(1, 4)
    steps, batch, width = g.shape(x)
    if steps * batch > 40:
        raise ValueError("too slow in NumPy")
    direction = g.one_of("forward", "reverse", "bidirectional")
    ways = 1 + (direction == "bidirectional")
    gates = {"CommonLSTM": 4, "CommonGRU": 3, "OnnxRNN": 1}[op] * hidden
    weights = [weight(g, x, ways, *rest) for rest in [(gates, width), (gates, hidden), [2 * gates]]]
    lengths = g.fresh((batch,), i32, 1, steps)
    states = g.between(0, 1 + (op == "CommonLSTM"))
    initial = [g.shaped((ways, batch, hidden), g.dtype(x)) for _ in range(states)]
    g.add(op, x, *weights, lengths, *initial, direction=direction, hidden_size=hidden)


@recipe("AscendQuant", 0.3)
def quantize(g, op):
    g.add(op, g.pick((f32,)), g.one_of(1.0, 4.0, 128.0), g.one_of(0.0, 3.0))


@recipe("AscendAntiQuant", 0.2)
def dequantize(g, op):
    g.add(op, g.pick((i8,)), 0.25, g.one_of(0.0, 3.0))


def _scales(g, *shape):
    """Powers of two, so that nothing rounds before it is meant to."""
    return np.asarray(2.0 ** g.data.integers(-4, 1, shape), f32)


@recipe("AscendDequant AscendRequant", 0.3)
def rescale(g, op):
    x = g.pick((i32,), range(1, 4))
    packed = _scales(g, g.one_of(1, g.shape(x)[-1] or 1))
    scales = packed.view(np.uint32).astype(np.uint64) if op == "AscendRequant" else packed
    g.add(op, x, g.const(scales), relu_flag=g.chance(0.5))


@recipe("Quantize OnnxQuantizeLinear OnnxDequantizeLinear", 0.5)
def linear_quantization(g, op):
    x = g.pick((i8, u8) if "Dequantize" in op else (f32,))
    dtype = g.dtype(x) if "Dequantize" in op else g.one_of(i8, u8)
    shape = (1,) * (op == "Quantize")
    options = {"dtype": "torch.qint8" if dtype == i8 else "torch.quint8"} if shape else {}
    g.add(op, x, g.const(_scales(g, *shape)), g.shaped(shape, dtype), **options)


@recipe("OnnxMatMulInteger OnnxMatMulInteger QuantBatchMatmulV3", 0.8)
def product_of_bytes(g, op):
    def extremes(shape, dtype, constant):
        return g.fresh(shape, dtype, np.iinfo(dtype).min, np.iinfo(dtype).max, constant)

    *rows, depth, columns = (g.size() for _ in range(g.between(3, 4)))
    left, right = (g.one_of(i8, u8) if op.startswith("Onnx") else i8 for _ in "ab")
    a, b = extremes((*rows, depth), left, 0.1), extremes((depth, columns), right, 0.8)
    scales = g.const(_scales(g, g.one_of(1, columns or 1)) / 256)
    if op == "QuantBatchMatmulV3":
        g.add(op, a, b, scales, bias=g.shaped((columns,), i32), dtype=1)
        return
    y = g.add(op, a, b, extremes((), left, 0.5), extremes(g.one_of((), (columns,)), right, 0.8))
    if g.chance(0.7):
        epilogue(g, g.add("Mul", g.add("Cast", y, int(GE_TYPE[f32])), scales), (columns,))


def _draw(g, op, *arguments, **attributes):
    """A random value, which only its recipe may read."""
    drawn = g.add(op, *arguments, **attributes, seed=g.between(0, 2))
    g.pool.remove(drawn)
    return drawn


@recipe("RandomUniform RandomStandardNormal TruncatedNormal RandomUniformInt", 0.4)
def within_its_range(g, op):
    shape = g.const(np.array(g.shape(g.pick()), i64))
    if op == "RandomUniformInt":
        dtype, (low, high) = g.one_of(i32, i64), (-1, 4)
        drawn = _draw(g, op, shape, *(g.const(np.array(n, dtype)) for n in (low, high)))
    else:
        dtype = g.one_of(*FLOATS)
        low, high = {"RandomUniform": (0, 1), "TruncatedNormal": (-2, 2.25)}.get(op, (-9, 9))
        drawn = _draw(g, op, shape, dtype=GE_TYPE[dtype])
    comparison, bound = g.one_of(("GreaterEqual", low), ("Less", high))
    g.add(comparison, drawn, g.const(np.array(bound, dtype)))


@recipe("RandomShuffle", 0.15)
def shuffled_and_sorted(g, op):
    ordered, positions = g.add("Sort", _draw(g, op, g.pick(NUMBERS, [1])), 0)
    g.pool.remove(positions)
    g.add("Identity", ordered)


@recipe("Multinomial", 0.1)
def all_but_certain_choice(g, op):
    classes = g.between(1, 5)
    logits = np.eye(classes, dtype=f32)[g.data.integers(0, classes, g.size())] * 200
    g.add(op, g.const(logits), g.between(0, 4), seed=g.between(0, 2))


@recipe("DropOutGenMask DropOutDoMask", 0.2)
def dropout(g, op):
    x = g.pick(FLOATS)
    if op == "DropOutGenMask":
        shape, certain = g.const(np.array(g.shape(x), i64)), np.array(g.between(0, 1), g.dtype(x))
        mask = g.add(op, shape, g.const(certain), seed=g.between(0, 2))
    else:
        mask = g.fresh((-(-g.array(x).size // 128) * 16,), u8, 0, 255)
    g.add("DropOutDoMask", x, mask, g.const(np.array(0.5, g.dtype(x))))


@recipe("HcomAllReduce HcomAllGather HcomAllToAll HcomBroadcast HcomReduceScatter", 0.3)
def collective_of_one_rank(g, op):
    x, options = g.pick((f32, i32), range(1, 5)), {"group": "hccl_world_group"}
    options |= {"reduction": "sum"} if "Reduce" in op else {}
    options |= {"rank_size": 1} if op in ("HcomAllGather", "HcomReduceScatter") else {}
    options |= {"root_rank": 0} if op == "HcomBroadcast" else {}
    g.add(op, [x] if op == "HcomBroadcast" else x, **options)
