"""Keeps the rounding of the model well below that of what it judges."""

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
