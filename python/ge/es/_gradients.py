"""Gradients as ordinary nodes."""

from collections.abc import Sequence

from ge import _native
from ge.es.tensor_holder import TensorHolder

_Tensors = TensorHolder | Sequence[TensorHolder]


def gradients(ys: _Tensors, xs: _Tensors, grad_ys: object = None) -> list[TensorHolder]:
    """Adds the operators that compute the gradient of `ys` by each of `xs`, and returns those.

    `ys` and `xs` are each a tensor or a list. Each `y` is summed, weighted by its entry in
    `grad_ys`: a tensor, an array or a number that broadcasts to it, or `None` for ones. `xs` may be
    inputs, variables, constants or any tensors between, and one that `ys` do not depend on gets
    zeros. At kinks and ties the derivatives are PyTorch's.

    An operator without a derivative on the way is refused, and the graph then stays as it was.
    """
    if grad_ys is not None and not isinstance(grad_ys, list | tuple):
        grad_ys = [grad_ys]
    return _native.gradients(_listed(ys), _listed(xs), grad_ys)


def _listed(tensors: _Tensors) -> Sequence[TensorHolder]:
    return [tensors] if isinstance(tensors, TensorHolder) else tensors
