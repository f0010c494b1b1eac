"""How to draw the operands and attributes of each element-wise, shape and indexing operator."""

import functools
import math

import numpy as np

from operators.arrays import (
    ALL_TYPES,
    FLOATS,
    GE_TYPE,
    INTEGERS,
    NUMBERS,
    boolean,
    i32,
    i64,
    types_of,
)

RECIPES, WEIGHTS = [], []
BOOLS = (boolean,)
FAR = 2**63 - 1


def recipe(ops, weight=1.0):
    """Registers `function(g, op)` for each of `ops`, which share the `weight`."""

    def register(function):
        for op in ops.split():
            RECIPES.append(functools.partial(function, op=op))
            WEIGHTS.append(weight / len(ops.split()))
        return function

    return register


def given(g, op, values):
    """A list of integers, as an attribute for a `D` twin and otherwise as a tensor."""
    return values if op.endswith("D") else g.setting(values)


def _unary(ops, types, weight):
    recipe(ops, weight)(lambda g, op: g.add(op, g.pick(types)))


def _broadcasting(ops, types, weight, others=1):
    @recipe(ops, weight)
    def add(g, op):
        x = g.pick(types)
        operands = [x, *(g.broadcasting(x) for _ in range(others))]
        g.rng.shuffle(operands)
        g.add(op, *operands)


_unary("Neg Abs Sign Square Trunc Round Relu Relu6", NUMBERS, 4)
_unary("Sqrt Rsqrt Reciprocal Exp Log Erf Tanh Sigmoid Gelu Swish", FLOATS, 4)
_unary(
    """Expm1 Log1p Floor Ceil Rint Sin Cos Tan Asin Acos Atan Sinh Cosh Asinh Acosh Atanh Elu Selu
    CeluV2 Shrink ThresholdedRelu LogSigmoid HardSigmoid Softplus Softsign HardSwish Mish FastGelu
    IsNan IsInf IsPosInf IsNegInf IsFinite""",
    FLOATS,
    4,
)
_unary("ZerosLike OnesLike Identity TensorMove StopGradient Size Rank Shape", ALL_TYPES, 2)
_unary("Where NonZero", ALL_TYPES, 0.5)
_unary("LogicalNot", BOOLS, 0.3)
_unary("Invert", INTEGERS, 0.2)
_broadcasting("Add Sub Mul Div Maximum Minimum", NUMBERS, 12)
_broadcasting(
    "AddV2 RealDiv TruncateDiv FloorDiv DivNoNan Mod TruncateMod FloorMod Pow SquaredDifference",
    NUMBERS,
    3,
)
_broadcasting("Equal NotEqual Less LessEqual Greater GreaterEqual", ALL_TYPES, 2.5)
_broadcasting("LogicalAnd LogicalOr", BOOLS, 0.6)
_broadcasting("BitwiseAnd BitwiseOr BitwiseXor LeftShift RightShift", INTEGERS, 1)
_broadcasting("AxpyV2 ClipByValue ClipByValueV2", NUMBERS, 1, others=2)
_broadcasting("Lerp", FLOATS, 0.3, others=2)
_broadcasting("Addcmul Addcdiv", NUMBERS, 0.4, others=3)


@recipe("Add Sub Mul Div Pow Maximum", 4)
def with_a_special_number(g, op):
    x = g.pick(NUMBERS)
    number = g.one_of(0, 1, 1, 2, 3, *([-1, 0.5, -0.5] if g.dtype(x) in FLOATS else []))
    operands = [x, g.const(np.full((1,) * g.between(0, 2), number, g.dtype(x)))]
    g.add(op, *operands[:: g.one_of(1, 1, -1)])


@recipe("Add Mul Less", 0.7)
def of_mixed_types(g, op):
    x = g.pick(ALL_TYPES[:8])
    g.add(op, x, g.broadcasting(x, g.one_of(*ALL_TYPES[:9], boolean)))


@recipe("Atan2", 0.2)
def off_the_branch_cut(g, op):
    x = g.pick(FLOATS)
    g.add(op, x, g.fresh(g.shape(x)[1:], g.dtype(x), 0.5, 2))


@recipe("Adds Muls Axpy LeakyRelu Power NanToNum", 2)
def with_float_attributes(g, op):
    x, number = g.pick(NUMBERS if op in ("Adds", "Muls", "Axpy") else FLOATS), g.between(-6, 6) / 2
    if op == "Axpy":
        g.add(op, x, g.broadcasting(x), number)
    else:
        names = {"Power": "power", "LeakyRelu": "negative_slope", "NanToNum": "nan posinf neginf"}
        g.add(op, x, **dict.fromkeys(names.get(op, "value").split(), number))


@recipe("AddN", 0.4)
def sum_of_several(g, op):
    x = g.pick(NUMBERS)
    g.add(op, [x, *(g.broadcasting(x) for _ in range(g.between(0, 3)))])


@recipe("BiasAdd PRelu", 0.8)
def per_channel(g, op):
    x = g.pick(FLOATS, range(2, 5))
    first = op == "PRelu" or g.chance(0.5)
    vector = g.shaped([g.shape(x)[1 if first else -1]], g.dtype(x))
    g.add(op, x, vector, **({} if op == "PRelu" else {"data_format": "NCHW" if first else "NHWC"}))


@recipe("Cast Cast Cast Cast CastLike", 3)
def conversion(g, op):
    target = int(GE_TYPE[g.one_of(*g.types, *ALL_TYPES)]) if op == "Cast" else g.pick()
    g.add(op, g.pick(), target)


@recipe("Bitcast", 0.3)
def reinterpretation(g, op):
    x, dtype = g.pick(INTEGERS), g.one_of(*INTEGERS)
    ratio = dtype.itemsize // g.dtype(x).itemsize
    if ratio > 1:
        x = g.shaped((g.size(), ratio), g.dtype(x))
    g.add(op, x, GE_TYPE[dtype])


@recipe("Select SelectV2 SelectV2 MaskedFill", 2)
def selection(g, op):
    x = g.pick()
    if op == "Select":
        condition = g.shaped(g.shape(x)[: g.one_of(0, 1, None)], boolean)
        g.add(op, condition, x, g.shaped(g.shape(x), g.dtype(x)))
    else:
        operands = [g.broadcasting(x, boolean), x]
        g.add(op, *operands[:: 1 if op == "SelectV2" else -1], g.broadcasting(x))


@recipe("GLU SwiGlu GeGluV2", 0.8)
def gated(g, op):
    x = g.pick(FLOATS, range(1, 5))
    g.add(op, x, dim=g.axis(x))


@recipe("SoftmaxV2 SoftmaxV2 LogSoftmaxV2", 1.5)
def softmax(g, op):
    x = g.pick(FLOATS, range(1, 5))
    g.add(op, x, axes=g.one_of([-1], g.axes(x)))


@recipe("ShapeN IdentityN", 0.3)
def of_several(g, op):
    g.add(op, [g.pick() for _ in range(g.between(1, 3))])


@recipe("Reshape", 3)
def reshape(g, op):
    x = g.pick()
    left, sizes = g.array(x).size, []
    for _ in range(g.between(0, 3)):
        sizes.append(g.one_of(*(n for n in range(1, 9) if left % n == 0)))
        left //= sizes[-1]
    sizes.insert(g.between(0, len(sizes)), g.one_of(-1, -1, left))
    g.add(op, x, g.setting(sizes))


@recipe("Reshape BroadcastTo Fill Range", 2)
def by_computed_sizes(g, op):
    x = g.pick(ranks=range(1, 5))
    shape = g.add("Shape", x, dtype=g.one_of(3, 9))
    if op == "Reshape":
        rest = g.const(np.array([-1], g.dtype(shape)))
        front = g.add("Slice", shape, [0], [g.between(0, len(g.shape(x)))])
        g.add(op, x, g.add("ConcatV2", [front, rest], 0))
    elif op == "BroadcastTo":
        g.add(op, g.shaped(g.shape(x)[g.between(0, 4) :], g.one_of(*g.types)), shape)
    elif op == "Fill":
        g.add(op, shape, g.shaped((), g.one_of(*g.types)))
    else:
        extent = g.add("Gather", shape, g.const(np.int64(g.between(0, len(g.shape(x)) - 1))))
        start, delta = (g.const(np.array(g.between(n, 2), g.dtype(shape))) for n in (0, 1))
        g.add(op, start, extent, delta)


@recipe("Flatten FlattenV2", 0.6)
def flatten(g, op):
    x = g.pick(ranks=range(1, 5))
    g.add(op, x, axis=g.axis(x))


@recipe("Squeeze SqueezeV3", 1)
def squeeze(g, op):
    x = g.pick()
    axes = [axis for axis, size in enumerate(g.shape(x)) if size == 1 and g.chance(0.7)]
    g.add(op, x, axes if op == "Squeeze" else g.const(np.array(axes, i64)))


@recipe("Unsqueeze UnsqueezeV3 ExpandDims", 1.2)
def unsqueeze(g, op):
    x = g.pick(ranks=range(4))
    g.add(op, x, [g.axis(x, extra=1)])


@recipe("Transpose Transpose TransposeD Permute", 4)
def transpose(g, op):
    x = g.pick(types_of(op, ALL_TYPES), range(1, 6))
    order = g.rng.sample(range(len(g.shape(x))), len(g.shape(x)))
    g.add(op, x, order if op == "Permute" else given(g, op, order))


@recipe("BroadcastTo BroadcastToD Expand ExpandD", 1.5)
def broadcast(g, op):
    x = g.pick(ranks=range(4))
    shape = [g.size() if size == 1 else size for size in (1,) * g.between(0, 1) + g.shape(x)]
    g.add(op, x, given(g, op, shape))


@recipe("Tile TileD", 0.8)
def tile(g, op):
    x = g.pick()
    g.add(op, x, given(g, op, [g.one_of(1, 1, 1, 2, 2, 3, 0) for _ in g.shape(x)]))


@recipe("FillD", 0.2)
def fill(g, op):
    g.add(op, g.pick(ranks=[0]), [g.size() for _ in range(g.between(0, 3))])


@recipe("AsStrided", 0.3)
def as_strided(g, op):
    size, stride = ([g.between(0, 3) for _ in range(2)] for _ in range(2))
    g.add(op, g.pick(), size, stride, g.between(0, 2))


@recipe("ConcatV2 ConcatV2D Concat ConcatD Pack", 3)
def join(g, op):
    x = g.pick(ranks=range(op != "Pack", 4 + (op != "Pack")))
    axis, members = g.axis(x, extra=op == "Pack"), [x]
    for _ in range(g.between(0, 3)):
        shape = list(g.shape(x))
        if op != "Pack" and g.chance(0.5):
            shape[axis] = g.size()
        members.append(g.shaped(shape, g.dtype(x)))
    g.rng.shuffle(members)
    g.add(op, *[members, axis][:: -1 if op == "Concat" else 1])


@recipe("Split SplitD SplitV SplitVD Unpack", 2)
def cut(g, op):
    x = g.pick(ranks=range(1, 5))
    axis = g.axis(x)
    extent = g.shape(x)[axis]
    if op == "Unpack":
        g.add(op, x, num=g.one_of(*{extent} & {1, 2, 3, 4}), axis=axis)
    elif op.startswith("SplitV"):
        sizes = [g.between(0, extent), -1][:: g.one_of(1, -1)]
        g.add(op, x=x, size_splits=given(g, op, sizes), split_dim=axis, num_split=2)
    else:
        g.add(op, x=x, split_dim=axis, num_split=g.between(1, 3))


@recipe("SpaceToDepth DepthToSpace", 0.4)
def blocks(g, op):
    layout = g.one_of("NHWC", "NCHW")
    factors = {"N": 1, "H": 2, "W": 2, "C": 4}
    x = g.shaped([factors[axis] * g.between(1, 2) for axis in layout], g.one_of(*g.types))
    mode = {"mode": g.one_of("DCR", "CRD")} if op == "DepthToSpace" else {}
    g.add(op, x, 2, data_format=layout, **mode)


@recipe("Slice SliceD", 1.5)
def block(g, op):
    x = g.pick(ranks=range(1, 5))
    offsets = [g.between(0, size // 2) for size in g.shape(x)]
    sizes = [g.one_of(-1, g.between(0, n - at)) for n, at in zip(g.shape(x), offsets, strict=True)]
    g.add(op, x, given(g, op, offsets), given(g, op, sizes))


@recipe("StridedSlice StridedSliceD StridedSliceV2 StridedSliceV3", 3)
def strided(g, op):
    x = g.pick(ranks=range(1, 5))
    axes = g.axes(x)
    strides = [g.one_of(1, 1, 1, 2, 3, -1, -2) for _ in axes]
    ranges = [
        (g.one_of(0, 0, 1, -2, -9), g.one_of(FAR, -1, 2, 4))[:: 1 if n > 0 else -1] for n in strides
    ]
    lists = {"begin": [r[0] for r in ranges], "end": [r[1] for r in ranges], "strides": strides}
    masks = {}
    if "V" in op:
        lists["axes"] = axes
    else:
        names = g.rng.sample(["begin", "end", "ellipsis", "new_axis", "shrink_axis"], 2)
        masks = {f"{name}_mask": 1 << g.between(0, 2) for name in names}
    g.add(op, x, **{name: given(g, op, values) for name, values in lists.items()}, **masks)


@recipe("ReverseV2 ReverseV2D", 0.6)
def reverse(g, op):
    x = g.pick()
    g.add(op, x, given(g, op, g.axes(x)))


@recipe("Gather GatherV2 GatherV2 GatherV2D", 2.5)
def gather(g, op):
    x = g.pick(ranks=range(1, 4))
    shared = g.between(0, len(g.shape(x)) - 1) * (op != "GatherV2D" and g.chance(0.3))
    axis = shared if op == "Gather" else g.between(shared, len(g.shape(x)) - 1)
    negative = op != "GatherV2D" and g.chance(0.3)
    shape = g.shape(x)[:shared] + tuple(g.size() for _ in range(g.between(0, 2)))
    indices = g.indices(shape, g.shape(x)[axis], negative)
    options = {"batch_dims": shared, "negative_index_support": negative}
    g.add(op, x, indices, *[axis][: op != "Gather"], **({} if op == "GatherV2D" else options))


@recipe("GatherElements ScatterElements", 1.4)
def by_elements(g, op):
    x = g.pick(NUMBERS, range(1, 5))
    axis = g.axis(x)
    shape = [max(size - g.chance(0.2), 0) for size in g.shape(x)]
    shape[axis] = g.size()
    indices = g.indices(shape, g.shape(x)[axis], negative=True)
    if op == "GatherElements":
        g.add(op, x, indices, dim=axis)
    else:
        reduction = g.one_of("none", "add", "mul", "max", "min")
        g.add(op, x, indices, g.shaped(shape, g.dtype(x)), axis=axis, reduction=reduction)


@recipe("GatherNd TensorScatterUpdate TensorScatterAdd ScatterNd ScatterNdD", 1.4)
def by_coordinates(g, op, x=None):
    x = x or g.pick(NUMBERS, range(1, 5))
    shape, count = g.shape(x), g.size()
    depth = g.between(1, len(shape))
    indices = g.indices((count, depth), min(shape[:depth]))
    if op == "GatherNd":
        g.add(op, x, indices)
        return
    updates = g.shaped((count, *shape[depth:]), g.dtype(x))
    from_zeros = op in ("ScatterNd", "ScatterNdD")
    g.add(op, *((indices, updates, list(shape)) if from_zeros else (x, indices, updates)))


@recipe("IndexByTensor", 0.5)
def advanced_indexing(g, op):
    x, count = g.pick(ranks=range(1, 5)), g.between(1, 3)
    mask = [int(g.chance(0.5)) for _ in g.shape(x)]
    mask[g.axis(x)] = 1
    extents = [size for size, on in zip(g.shape(x), mask, strict=True) if on]
    g.add(op, x, [g.fresh(g.one_of((count,), (2, 1)), i64, -n, n - 1) for n in extents], mask)


@recipe("OneHot OneHotD", 0.5)
def one_hot(g, op):
    x, dtype = g.pick((i32, i64), range(3)), g.one_of(*g.types)
    values = {name: g.shaped((), dtype) for name in ("on_value", "off_value")}
    g.add(op, x, depth=g.size(), **values, axis=g.axis(x, extra=1))


@recipe("Tril Triu", 0.6)
def triangle(g, op):
    g.add(op, g.pick(ranks=range(2, 5)), g.between(-2, 2))


@recipe("Pad PadD PadV2 PadV2D PadV3 PadV3 PadV3D MirrorPad", 2)
def pad(g, op):
    x = g.pick(ranks=range(1, 5))
    pairs = [[g.one_of(0, 0, 0, 1, 2, -min(size // 2, 1)) for _ in "ab"] for size in g.shape(x)]
    options = {}
    if op.startswith("PadV2"):
        options["constant_values"] = g.shaped((), g.dtype(x))
    elif op.startswith("PadV3"):
        options["mode"] = g.one_of("constant", "reflect", "edge", "circular")
    elif op == "MirrorPad":
        options["mode"] = g.one_of("REFLECT", "SYMMETRIC")
    paddings = np.ravel(pairs).tolist() if op == "PadV3" else pairs
    g.add(op, x, paddings=given(g, op, paddings), **options)


def _reduction(names, types, weight):
    @recipe(" ".join(f"Reduce{name} Reduce{name}D" for name in names.split()), weight)
    def add(g, op):
        x = g.pick(types_of(op, types))
        g.add(op, x, given(g, op, g.axes(x)), keep_dims=g.chance(0.5))


_reduction("Sum Sum Mean Max Min Prod", NUMBERS, 5)
_reduction("All Any", BOOLS, 0.5)


@recipe("ArgMaxV2 ArgMaxD ArgMin ArgMinD ArgMaxWithValue ArgMinWithValue Sort", 1.6)
def along_an_axis(g, op):
    x = g.pick(types_of(op, NUMBERS), range(1, 5))
    g.add(op, x, g.axis(x), **({"descending": g.chance(0.5)} if op == "Sort" else {}))


@recipe("Cumsum CumsumD Cumprod CumprodD", 1)
def running_total(g, op):
    x = g.pick(NUMBERS, range(1, 5))
    g.add(op, x, g.axis(x), exclusive=g.chance(0.5), reverse=g.chance(0.5))


@recipe("TopK TopKV2", 0.5)
def top_k(g, op):
    x = g.pick(NUMBERS, range(1, 5))
    axis = g.axis(x)
    k = g.between(0, math.ceil(g.shape(x)[axis] / 2))
    g.add(op, x, k, dim=axis, largest=g.chance(0.5))


@recipe("Acosh", 0.1)
def above_one(g, op):
    """Few values lie wholly in its domain by chance."""
    x = g.pick(FLOATS)
    g.add(op, g.add("Adds", g.add("Abs", x), 1.5))
