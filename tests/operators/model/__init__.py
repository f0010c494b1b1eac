"""The operators written in NumPy, with the parameters of their functions in `ge.es.all`.

Nothing here calls `ge`, so it is an outside opinion for the tables and for the random graphs.
"""

import numpy as np

from . import (
    draws,
    elementwise,
    images,
    indexing,
    networks,
    normalization,
    quantization,
    recurrent,
    reductions,
    shapes,
    windows,
)

FAMILIES = (
    draws,
    elementwise,
    images,
    indexing,
    networks,
    normalization,
    quantization,
    recurrent,
    reductions,
    shapes,
    windows,
)
MODEL = {
    name: function
    for family in FAMILIES
    for name, function in vars(family).items()
    if name[0].isupper() and callable(function)
}


def evaluate(op, *arguments, **attributes):
    """The outputs of `op`, as a list of arrays."""
    with np.errstate(all="ignore"):
        result = MODEL[op](*arguments, **attributes)
    return [np.asarray(y) for y in (result if isinstance(result, list | tuple) else [result])]
