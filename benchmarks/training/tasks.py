"""The networks and their data. A network is written once, on layers that each engine supplies."""

import math
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
# A tensor of the engine at hand.
Tensor = Any
# Takes one step on the task's batch, and gives the loss before it.
Step = Callable[[], float]

MOMENTUM = 0.9
BETAS = (0.9, 0.999)
ADAM_EPSILON = 1e-8
NORM_EPSILON = 1e-5
NORM_MOMENTUM = 0.1


@dataclass(frozen=True)
class Parameter:
    """A variable's first value: `mean` plus noise, which its name seeds."""

    name: str
    shape: tuple[int, ...]
    mean: float = 0.0
    deviation: float = 0.0
    is_learnt: bool = True

    def value(self) -> Array:
        rng = np.random.default_rng(zlib.crc32(self.name.encode()))
        value = rng.standard_normal(self.shape, np.float32)
        value *= self.deviation
        value += self.mean
        return value


class Layers(Protocol):
    """PyTorch's layers, with its layouts."""

    def variable(self, parameter: Parameter) -> Tensor: ...
    def linear(self, x: Tensor, weight: Tensor, bias: Tensor) -> Tensor: ...
    def conv(self, x: Tensor, weight: Tensor, stride: int, pad: int) -> Tensor: ...
    def batch_norm(self, x: Tensor, *gain_bias_mean_variance: Tensor) -> Tensor: ...
    def layer_norm(self, x: Tensor, gain: Tensor, bias: Tensor) -> Tensor: ...
    def relu(self, x: Tensor) -> Tensor: ...
    def gelu(self, x: Tensor) -> Tensor: ...
    def max_pool(self, x: Tensor) -> Tensor: ...
    def mean_pool(self, x: Tensor) -> Tensor: ...
    def embed(self, table: Tensor, tokens: Tensor) -> Tensor: ...
    def reshape(self, x: Tensor, *shape: int) -> Tensor: ...
    def causal_attention(self, q: Tensor, k: Tensor, v: Tensor) -> Tensor:
        """Of `[batch, length, heads, depth]`."""


def dense(nn: Layers, name: str, x: Tensor, outputs: int) -> Tensor:
    inputs = x.shape[-1]
    weight = Parameter(f"{name}.weight", (outputs, inputs), deviation=1 / math.sqrt(inputs))
    return nn.linear(x, nn.variable(weight), nn.variable(Parameter(f"{name}.bias", (outputs,))))


def affine(nn: Layers, name: str, width: int) -> list[Tensor]:
    starts = {"gain": 1.0, "bias": 0.0}
    return [nn.variable(Parameter(f"{name}.{k}", (width,), start)) for k, start in starts.items()]


def mlp(nn: Layers, x: Tensor) -> Tensor:
    for layer in range(2):
        x = nn.relu(dense(nn, f"hidden{layer}", x, 1024))
    return dense(nn, "head", x, 10)


def normed_conv(nn: Layers, name: str, x: Tensor, width: int, side: int, stride: int) -> Tensor:
    shape = (width, x.shape[1], side, side)
    weight = Parameter(f"{name}.weight", shape, deviation=math.sqrt(2 / math.prod(shape[1:])))
    running = [
        nn.variable(Parameter(f"{name}.{k}", (width,), start, is_learnt=False))
        for k, start in {"mean": 0.0, "variance": 1.0}.items()
    ]
    x = nn.conv(x, nn.variable(weight), stride, side // 2)
    return nn.batch_norm(x, *affine(nn, name, width), *running)


def resnet18(nn: Layers, x: Tensor, *, shrinks: bool) -> Tensor:
    """With ImageNet's stem, which `shrinks` the images to a quarter, or with CIFAR's."""
    x = nn.relu(normed_conv(nn, "stem", x, 64, *((7, 2) if shrinks else (3, 1))))
    x = nn.max_pool(x) if shrinks else x
    for block, width in enumerate([64, 64, 128, 128, 256, 256, 512, 512]):
        stride = width // x.shape[1]
        y = nn.relu(normed_conv(nn, f"block{block}.first", x, width, 3, stride))
        y = normed_conv(nn, f"block{block}.second", y, width, 3, 1)
        if stride > 1:
            x = normed_conv(nn, f"block{block}.shortcut", x, width, 1, stride)
        x = nn.relu(x + y)
    return dense(nn, "head", nn.mean_pool(x), 10)


WORDS = 4096


def transformer(nn: Layers, tokens: Tensor, width: int = 256, heads: int = 4) -> Tensor:
    batch, length = tokens.shape
    words = nn.variable(Parameter("words", (WORDS, width), deviation=1.0))
    places = nn.variable(Parameter("places", (length, width), deviation=1.0))
    x = nn.reshape(nn.embed(words, tokens) + places, -1, width)
    for name in (f"layer{layer}" for layer in range(4)):
        y = nn.layer_norm(x, *affine(nn, f"{name}.before", width))
        sides = [dense(nn, f"{name}.{side}", y, width) for side in "qkv"]
        y = nn.causal_attention(*(nn.reshape(side, batch, length, heads, -1) for side in sides))
        x = x + dense(nn, f"{name}.join", nn.reshape(y, -1, width), width)
        y = nn.layer_norm(x, *affine(nn, f"{name}.between", width))
        y = nn.gelu(dense(nn, f"{name}.up", y, 4 * width))
        x = x + dense(nn, f"{name}.down", y, width)
    return dense(nn, "head", nn.layer_norm(x, *affine(nn, "last", width)), WORDS)


@dataclass(frozen=True)
class Task:
    """A network that gives a row of logits for each label, trained on their mean cross-entropy."""

    title: str
    network: Callable[[Layers, Tensor], Tensor]
    shape: tuple[int, ...]
    # Otherwise it is SGD with momentum.
    uses_adam: bool
    takes_tokens: bool = False
    rate: float = 1e-4

    def batch(self) -> tuple[Array, Array]:
        rng = np.random.default_rng(0)
        if self.takes_tokens:
            tokens = rng.integers(0, WORDS, self.shape)
            return tokens, np.roll(tokens, -1, 1).ravel()
        return rng.standard_normal(self.shape, np.float32), rng.integers(0, 10, self.shape[0])


IMAGES = (32, 3, 32, 32)
TASKS = {
    "mlp": Task("MLP of 784, 1024, 1024 and 10 on 128 rows, Adam", mlp, (128, 784), True),
    "resnet": Task("ResNet-18 on 32 images, SGD", partial(resnet18, shrinks=True), IMAGES, False),
    "cifar": Task("the same with CIFAR's stem", partial(resnet18, shrinks=False), IMAGES, False),
    "transformer": Task(
        "four layers of 256 on 8 x 128 tokens, Adam", transformer, (8, 128), True, True
    ),
}
