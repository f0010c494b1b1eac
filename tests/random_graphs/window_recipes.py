"""Recipes for convolution, pooling and resizing."""

from operators.arrays import FLOATS, f32, i8, u8
from operators.model import evaluate

from .network_recipes import batch_norm, epilogue, weight
from .recipes import recipe


def _image(g, rank=2, last=False):
    if g.chance(0.5):
        return g.pick(FLOATS, [rank + 2])
    side = g.one_of(8, 8, 20) if rank < 3 else 5
    sides, channels = [g.between(3, side) for _ in range(rank)], [g.size() or 1]
    return g.fresh((g.between(1, 2), *(sides + channels if last else channels + sides)), f32)


def _window(g, rank):
    """A kernel's sides, strides, dilations, and pads before and after each axis."""
    sides = g.one_of([1] * rank, [3] * rank, [g.between(1, 3) for _ in range(rank)])
    strides, dilations = ([g.one_of(*[1] * n, 2) for _ in range(rank)] for n in (2, 4))
    pads = g.one_of([0, 0] * rank, [1, 1] * rank, [g.between(0, 2) for _ in range(2 * rank)])
    return sides, strides, dilations, pads


def _grouping(g, channels):
    groups = g.one_of(1, 1, 1, channels or 1, 2 - channels % 2)
    return groups, groups * g.one_of(1, 1, 2, 3, 17, g.size() or 1)


def _attributes(strides, dilations, pads, last):
    def full(values):
        return [1, *values, 1] if last else [1, 1, *values]

    axes = "DHW"[-len(strides) :]
    layout = f"N{axes}C" if last else f"NC{axes}"
    lists = {"strides": full(strides), "dilations": full(dilations), "pads": pads}
    return {**lists, "data_format": layout}


def _filter(g, x, outer, inner, sides, last):
    return weight(g, x, *([*sides, inner, outer] if last else [outer, inner, *sides]))


@recipe("Conv2D Conv2D Conv2D Conv2D Conv3D DepthwiseConv2D", 2.4)
def convolution(g, op):
    rank, last = 2 + ("3D" in op), op.startswith("Depthwise") or g.chance(0.3)
    x, (sides, *window) = _image(g, rank, last), _window(g, rank)
    channels = g.shape(x)[-1 if last else 1]
    groups, features = _grouping(g, channels)
    if op.startswith("Depthwise"):
        multiplier = g.between(1, 2)
        w, options = weight(g, x, *sides, channels, multiplier), {}
        features = channels * multiplier
    else:
        w, options = _filter(g, x, features, channels // groups, sides, last), {"groups": groups}
    bias = [weight(g, x, features)] if g.chance(0.4) else []
    y = g.add(op, x, w, *bias, **_attributes(*window, last), **options)
    y = batch_norm(g, "BNInfer", y) if g.chance(0.3) and not last else y
    epilogue(g, y, [features] + [1] * rank * (not last))


@recipe("Conv2D", 0.3)
def convolution_with_a_kernel_of_its_own(g, op):
    """Whole vectors of channels under a 3 x 3 window: depthwise, or dense."""
    channels, depthwise = g.one_of(32, 48), g.chance(0.5)
    shape = (1, channels, *(g.between(3, 12) if depthwise else g.between(9, 20) for _ in "hw"))
    with g.large():
        x = g.fresh(shape, f32, -1, 1, constant=0)
        w = g.filter((channels, 1 if depthwise else channels, 3, 3))
        strides = [g.between(1, 1 + depthwise)] * 2
        window = _attributes(strides, [1, 1], [g.between(0, 1) for _ in range(4)], last=False)
        y = g.add(op, x, w, **window, groups=channels if depthwise else 1)
        epilogue(g, y, (channels, 1, 1))


@recipe(
    """Conv2DTranspose Conv2DTransposeD Conv2DBackpropInput Conv2DBackpropInputD Conv3DTranspose
    Deconvolution""",
    0.8,
)
def transposed_convolution(g, op):
    rank, last = 2 + ("3D" in op), op != "Deconvolution" and g.chance(0.3)
    x, (sides, *window) = _image(g, rank, last), _window(g, rank)
    channels = g.shape(x)[-1 if last else 1]
    groups, features = _grouping(g, channels)
    w = _filter(g, x, channels, features // groups, sides, last)
    options = {**_attributes(*window, last), "groups": groups}
    if op == "Deconvolution":
        g.add(op, x, w, weight(g, x, features), **options | {"strides": window[0]})
        return
    operands, size = [x, w], [0] * (rank + 2)
    if "Backprop" in op:
        arrays = map(g.array, operands)
        size = list(evaluate("Conv2DTransposeD", *arrays, input_size=size, **options)[0].shape)
        operands.reverse()
    if op.endswith("D"):
        g.add(op, *operands, input_size=size, **options)
    else:
        g.add(op, size, *operands, **options)


@recipe("OnnxConv OnnxConv OnnxConvTranspose", 0.8)
def onnx_convolution(g, op):
    rank = g.between(1, 3)
    x, (sides, strides, dilations, pads) = _image(g, rank), _window(g, rank)
    channels = g.shape(x)[1]
    groups, features = _grouping(g, channels)
    options = {"strides": strides, "dilations": dilations, "pads": pads, "group": groups}
    outer, inner = (features, channels) if op == "OnnxConv" else (channels, features)
    shape = (outer, inner // groups, *sides)
    if op == "OnnxConv" and g.chance(0.4):
        x = g.fresh(g.shape(x), g.one_of(i8, u8), 0, 127)
        w = g.fresh(shape, g.dtype(x), 0, 127, constant=0.8)
        zeros = {f"{name}_zero_point": g.shaped((), g.dtype(x)) for name in ("x", "filter")}
        g.add(op, x, w, **zeros, **options)
    else:
        g.add(op, x, weight(g, x, *shape), weight(g, x, features), **options)


def _pooling_window(g, rank):
    sides = [g.between(2, 3) for _ in range(rank)]
    return sides, [g.between(1, 2) for _ in sides], [g.between(0, 1) for _ in sides * 2]


@recipe("MaxPoolV3 MaxPoolV3 AvgPoolV2 AvgPoolV2 MaxPool3D AvgPool3D", 1)
def pooling(g, op):
    rank = 2 + ("3D" in op)
    sides, strides, pads = _pooling_window(g, rank)
    options = {
        "AvgPoolV2": {"exclusive": g.chance(0.5)},
        "MaxPool3D": {"padding": "CALCULATED", "data_format": "NCDHW"},
        "AvgPool3D": {"count_include_pad": g.chance(0.5), "data_format": "NCDHW"},
    }.get(op, {})
    g.add(op, _image(g, rank), ksize=[1, 1, *sides], strides=[1, 1, *strides], pads=pads, **options)


@recipe("MaxPool AvgPool Pooling MaxPoolWithArgmaxV1", 0.6)
def pooling_of_other_frameworks(g, op):
    x, (sides, strides, pads) = _image(g, last=op.endswith("Pool")), _pooling_window(g, 2)
    if op == "Pooling":
        g.add(op, x, mode=g.between(0, 1), window=sides, stride=strides, pad=pads, ceil_mode=1)
    else:
        padding = g.one_of("SAME", "VALID") if op.endswith("Pool") else [1, *pads[:2], 1]
        g.add(op, x, [1, *sides, 1], [1, *strides, 1], padding)


@recipe("OnnxMaxPool OnnxAveragePool OnnxLpPool", 0.4)
def onnx_pooling(g, op):
    rank = g.between(1, 3)
    g.add(op, _image(g, rank), *_pooling_window(g, rank))


@recipe("AdaptiveAvgPool2d GlobalAveragePool", 0.3)
def pooling_to_a_size(g, op):
    g.add(op, _image(g), *[[g.between(1, 4), g.between(1, 4)]] * (op == "AdaptiveAvgPool2d"))


@recipe("ResizeNearestNeighborV2 ResizeNearestNeighborV2D ResizeBilinearV2 ResizeBilinearV2D", 0.6)
def resize(g, op):
    x = _image(g, last=True)
    if 0 in g.shape(x)[1:3]:
        raise ValueError("an empty axis cannot be resized")
    if "Nearest" in op:
        g.add(op, x, size=[g.one_of(1, 2, 4, 8), g.one_of(1, 2, 4)])
    else:
        x = x if g.dtype(x) == f32 else g.fresh(g.shape(x), f32)
        g.add(op, x, size=[g.between(1, 9), g.between(1, 5)], half_pixel_centers=g.chance(0.5))


@recipe("Resize", 0.2)
def onnx_resize(g, op):
    x = g.pick(FLOATS, range(1, 5))
    g.add(op, x, sizes=[g.one_of(n or 1, g.between(1, 6)) for n in g.shape(x)], mode="linear")


@recipe("GridSample", 0.2)
def sample_at_a_grid(g, op):
    x = _image(g)
    grid = g.shaped((g.shape(x)[0], g.between(1, 3), g.between(1, 3), 2), g.dtype(x))
    g.add(op, x, grid, padding_mode=g.one_of("zeros", "border"), align_corners=g.chance(0.5))
