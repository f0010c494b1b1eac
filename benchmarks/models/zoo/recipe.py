"""What a model's function returns."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from torch import Tensor, nn


@dataclass
class Recipe:
    module: nn.Module
    inputs: Mapping[str, Tensor]
    # Given the module and the inputs, it returns tensors.
    call: Callable[..., Any] = lambda module, *inputs: module(*inputs)
    dynamo: bool = False
    # The names of each input's free axes, for the TorchScript exporter.
    free_axes: Mapping[str, Mapping[int, str]] = field(default_factory=dict)


class Wrapper(nn.Module):
    """Gives a recipe's module a signature of tensors alone."""

    def __init__(self, recipe: Recipe) -> None:
        super().__init__()
        self.module, self.call = recipe.module, recipe.call

    def forward(self, *inputs: Tensor) -> Any:
        return self.call(self.module, *inputs)
