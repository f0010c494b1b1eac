"""What an operator takes in place of a `TensorHolder`."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from ge.graph.tensor import Tensor

__all__ = ["TensorLike"]

TensorLike: TypeAlias = (
    bool | int | float | complex | Sequence[Any] | np.ndarray[Any, Any] | np.generic | Tensor
)
"""A number, a nested list of numbers, an array or a `Tensor`. Each becomes a constant."""
