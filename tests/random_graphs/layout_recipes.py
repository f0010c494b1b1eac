"""Recipes in which a layout is declared once, and must reach the operators that read it."""

import numpy as np

from operators.arrays import GE_TYPE, f32, f64

from .recipes import recipe


def _pass_on(g, x, layout):
    """Steps that keep the axes, and so the label."""
    pads = [[0, 0] if axis in "NC" else [g.between(0, 1), 1] for axis in layout]
    way = g.one_of("Identity", "Relu", "Mul", "Cast", "Pad", "Concat", "Reduce", "If")
    if way == "Mul":
        return g.add(way, *[x, g.const(np.float32(0.5))][:: g.one_of(1, -1)])
    if way == "Cast":
        return g.add(way, g.add(way, x, int(GE_TYPE[f64])), int(GE_TYPE[f32]))
    if way == "Pad":
        return g.add(way, x, pads)
    if way == "Concat":
        return g.add("ConcatV2", [x, g.add("Neg", x)], g.between(1, 3))
    if way == "Reduce":
        return g.add("ReduceMax", x, [layout.index("W")], keep_dims=True)
    if way == "If":
        bodies = [g.subgraph([x]) for _ in "ab"]
        branches = [b.program([b.add(g.one_of("Abs", "Neg"), *b.parameters)]) for b in bodies]
        return g.add(way, g.fresh((), np.dtype(bool)), [x], 1, *branches)
    return g.add(way, x)


def _read(g, op, x, layout):
    channels = g.shape(x)[layout.index("C")]

    def vector(low=None, high=None):
        return g.const(g.sample((channels,), f32, low, high))

    def spatial(value):
        return [1 if axis in "NC" else value for axis in layout]

    operands, options = [], {}
    if op == "Conv2D":
        lengths = {"N": g.between(1, 5), "C": channels, "H": g.between(1, 2), "W": 1}
        shape = [lengths[axis] for axis in (layout if layout == "NCHW" else "HWCN")]
        operands = [g.const(g.sample(shape, f32))]
        window = {
            "strides": spatial(g.between(1, 2)),
            "dilations": spatial(1),
            "pads": [1, 0, 0, 1],
        }
        options = {**window, "data_format": layout}
    elif op == "BiasAdd":
        operands, options = [vector()], {"data_format": layout}
    elif op == "BNInfer":
        operands, options = [vector(), vector(), vector(), vector(0.5, 2)], {"epsilon": 0.125}
    elif op == "GroupNorm":
        operands, options = [vector(), vector()], {"num_groups": 2 - channels % 2, "eps": 0.125}
    elif op == "PRelu":
        operands = [vector()]
    elif op == "LRN":
        options = {"depth_radius": 1, "alpha": 0.25}
    elif op == "ResizeNearestNeighborV2":
        options = {"size": [g.one_of(1, 2, 8), 4]}
    elif op == "ResizeBilinearV2":
        options = {"size": [g.between(1, 6), 3], "half_pixel_centers": True}
    elif op == "AdaptiveAvgPool2d":
        operands = [[g.between(1, 3), 2]]
    y = g.add(op, x, *operands, **options, inherits=layout)
    return y[0] if op == "GroupNorm" else y


READERS = """Conv2D BiasAdd BNInfer GroupNorm PRelu LRN ResizeNearestNeighborV2 ResizeBilinearV2
    AdaptiveAvgPool2d GlobalAveragePool"""


@recipe(READERS, 2.5)
def labelled_once(g, op):
    layout = g.one_of("NCHW", "NHWC")
    if g.chance(0.3):
        x = g.add("Identity", g.pick((f32,), [4]), declares=layout)
    else:
        shape = [g.between(1, 2 if axis == "N" else 5) for axis in layout]
        x = g.fresh(tuple(shape), f32, constant=0.1, declares=layout)
    if not g.array(x).size:
        raise ValueError("the image is empty")
    for reader in [op, *g.rng.choices(READERS.split(), k=g.between(0, 2))]:
        for _ in range(g.between(0, 2)):
            x = _pass_on(g, x, layout)
        x = _read(g, reader, x, layout)
