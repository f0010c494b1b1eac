"""Recipes whose data defeat any method that is accurate only on average."""

import numpy as np

from operators.arrays import f32

from .program import Number
from .recipes import recipe

TINY_EPSILON = 1e-12


def _with_an_outlier(g):
    def alter(array):
        if array.size:
            array.flat[g.between(0, array.size - 1)] = g.one_of(-1e9, 2.0**20, 3e12)
        return array

    return alter


@recipe("Conv2D Conv2D MatMul AvgPoolV2 Cumsum", 0.8)
def one_huge_element(g, op):
    """It may disturb only the results that it is a term of."""
    channels = g.one_of(3, 16, 32, 48)
    shape = (1, channels, g.between(4, 16), g.between(4, 16))
    with g.large():
        shape = shape[1:3] if op in ("MatMul", "Cumsum") else shape
        x = g.fresh(shape, f32, constant=0, alter=_with_an_outlier(g))
        g.pool.remove(x)
        window = {"strides": [1] * 4, "pads": [g.between(0, 1)] * 4}
        if op == "Conv2D":
            w = g.filter((channels, channels, 3, 3))
            y = g.add(op, x, w, **window, dilations=[1] * 4, data_format="NCHW")
        elif op == "MatMul":
            y = g.add(op, x, g.const(g.sample((shape[1], g.size()), f32)))
        elif op == "AvgPoolV2":
            y = g.add(op, x, ksize=[1, 1, 3, 3], **window, exclusive=True)
        else:
            y = g.add(op, x, g.between(0, 1), exclusive=g.chance(0.5), reverse=g.chance(0.5))
        g.keep(y)


@recipe("LayerNorm", 0.3)
def norm_of_constant_rows(g, op):
    length, level = g.one_of(3, 17, 100, 768), g.one_of(123.456, 0.1, -1e4 / 3)

    def level_rows(array):
        return np.broadcast_to(array[:, :1] * f32.type(level), array.shape).copy()

    x = g.fresh((g.between(1, 2), length), f32, constant=0, alter=level_rows)
    g.pool.remove(x)
    gamma, beta = (g.const(g.sample((length,), f32)) for _ in "ab")
    axes = {"begin_norm_axis": -1, "begin_params_axis": -1}
    for y in g.add(op, x, gamma, beta, **axes, epsilon=TINY_EPSILON):
        g.keep(y)


@recipe("SoftmaxV2", 0.4)
def softmax_of_distant_scores(g, op):
    x = g.fresh((g.size(), g.size()), f32, -38, 38)
    shares = g.add(op, x, axes=[g.between(0, 1)])
    if g.chance(0.6):
        g.add("Log", shares)


@recipe("Floor", 0.4)
def whole_quotient(g, op):
    """A quotient that is whole must not come out just below that."""
    divisor, depth = g.one_of(3, 7, 41, 49, 55), g.size() or 1
    x = g.fresh((g.size(), depth), f32, alter=np.rint)
    w = g.const(np.rint(g.sample((depth, g.size()), f32, -2, 2)) * divisor)
    g.add(op, g.add("Div", g.add("MatMul", x, w), Number(divisor)))
