import numpy as np

from ..arrays import f64


def in_float64(function):
    """Computes in float64, and gives every result the type of the first operand."""

    def apply(*operands, **attributes):
        wide = [x.astype(f64) if isinstance(x, np.ndarray) else x for x in operands]
        result = function(*wide, **attributes)
        results = result if isinstance(result, tuple) else [result]
        return [np.asarray(y).astype(operands[0].dtype) for y in results]

    return apply


def mean(x, axes):
    """Keeps the axes. Of nothing it is NaN, with no warning."""
    axes = tuple(np.atleast_1d(axes))
    return x.sum(axes, keepdims=True) / np.prod([x.shape[axis] for axis in axes], dtype=f64)


def per_channel(values, like):
    return np.reshape(values, (-1, *[1] * (like.ndim - 2)))
