"""Makes freshly initialised weights behave like trained ones.

Left alone, their activations fade to denormals, which are slow, and their zeros and ones let an
engine drop or merge work that a trained model has.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torchvision.ops import FrozenBatchNorm2d

BATCH_NORMS = (nn.BatchNorm1d, nn.BatchNorm2d, nn.BatchNorm3d, FrozenBatchNorm2d)
LINEAR = (nn.Linear, nn.Conv1d, nn.Conv2d, nn.Conv3d, nn.ConvTranspose2d)


def _size(x: Tensor) -> float:
    return float(x.square().mean().sqrt())


def _vary(name: str, parameter: Tensor) -> None:
    """Replaces a parameter that holds one value throughout."""
    if parameter.min() != parameter.max():
        return
    if parameter.max() == 1:
        parameter.uniform_(0.7, 1.3)
    elif parameter.dim() == 1 and not name.endswith("bias"):
        # The gain of a residual branch, which training starts at or near zero.
        parameter.uniform_(0.1, 0.3)
    else:
        parameter.add_(0.05 * torch.randn_like(parameter))


def _take_statistics(norm: nn.Module, inputs: Sequence[Tensor]) -> None:
    channels = inputs[0].transpose(0, 1).flatten(1)
    if channels.shape[1] > 1:
        variance, mean = torch.var_mean(channels, dim=1)
        norm.running_mean.copy_(mean)
        # The floor keeps a quiet channel from amplifying rounding errors.
        norm.running_var.copy_(variance + 0.25 * channels.square().mean())


def _rescale(layer: nn.Module, inputs: Sequence[Tensor], output: Tensor) -> Tensor:
    if output.numel() and not 0.2 < _size(output) < 5:
        layer.weight.div_(_size(output))
    return layer.forward(*inputs)


def _check(layer: object, _: object, output: Tensor) -> None:
    if output.numel() and not 1e-2 < _size(output) < 1e2:
        raise ValueError(f"the activations of {layer} have a size of {_size(output):.1e}")


@torch.no_grad()
def settle(model: nn.Module, inputs: Sequence[Tensor]) -> None:
    """Fits the model's scales to `inputs`, and fails if it is degenerate all the same."""
    for name, parameter in model.named_parameters():
        _vary(name, parameter)
    layers = [layer for layer in model.modules() if isinstance(layer, LINEAR)]
    norms = [layer for layer in model.modules() if isinstance(layer, BATCH_NORMS)]
    hooks = [layer.register_forward_hook(_rescale) for layer in layers]
    hooks += [norm.register_forward_pre_hook(_take_statistics) for norm in norms]
    model(*inputs)
    for hook in hooks:
        hook.remove()

    hooks = [layer.register_forward_hook(_check) for layer in layers]
    outputs = model(*inputs)
    for hook in hooks:
        hook.remove()
    for output in [outputs] if isinstance(outputs, Tensor) else outputs:
        if not output.isfinite().all() or output.unique().numel() < 2:
            raise ValueError(f"an output is degenerate: {output}")
