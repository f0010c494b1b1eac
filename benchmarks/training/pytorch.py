"""The same step in PyTorch, with its fused optimisers."""

import torch
import torch._dynamo  # An optimiser imports it anyway, which is no part of training's memory.
from torch.nn import functional

from . import tasks
from .tasks import Parameter, Step, Task, Tensor


class TorchLayers:
    linear = staticmethod(functional.linear)
    relu = staticmethod(torch.relu_)
    gelu = staticmethod(functional.gelu)

    def __init__(self) -> None:
        self.variables: dict[str, Tensor] = {}

    def variable(self, parameter: Parameter) -> Tensor:
        if parameter.name not in self.variables:
            value = torch.from_numpy(parameter.value()).clone()
            self.variables[parameter.name] = value.requires_grad_(parameter.is_learnt)
        return self.variables[parameter.name]

    def conv(self, x: Tensor, weight: Tensor, stride: int, pad: int) -> Tensor:
        return functional.conv2d(x, weight, None, stride, pad)

    def batch_norm(self, x: Tensor, *gain_bias_mean_variance: Tensor) -> Tensor:
        gain, bias, mean, variance = gain_bias_mean_variance
        return functional.batch_norm(
            x, mean, variance, gain, bias, True, tasks.NORM_MOMENTUM, tasks.NORM_EPSILON
        )

    def layer_norm(self, x: Tensor, gain: Tensor, bias: Tensor) -> Tensor:
        return functional.layer_norm(x, gain.shape, gain, bias, tasks.NORM_EPSILON)

    def max_pool(self, x: Tensor) -> Tensor:
        return functional.max_pool2d(x, 3, 2, 1)

    def mean_pool(self, x: Tensor) -> Tensor:
        return x.mean((2, 3))

    def embed(self, table: Tensor, tokens: Tensor) -> Tensor:
        return functional.embedding(tokens, table)

    def reshape(self, x: Tensor, *shape: int) -> Tensor:
        return x.reshape(shape)

    def causal_attention(self, q: Tensor, k: Tensor, v: Tensor) -> Tensor:
        q, k, v = (side.transpose(1, 2) for side in (q, k, v))
        return functional.scaled_dot_product_attention(q, k, v, is_causal=True).transpose(1, 2)


def trainer(task: Task, threads: int, *, compiles: bool = False) -> Step:
    torch.set_num_threads(threads)
    nn, (data, labels) = TorchLayers(), map(torch.from_numpy, task.batch())

    def forward() -> Tensor:
        return functional.cross_entropy(task.network(nn, data), labels)

    with torch.no_grad():
        forward()  # This makes the variables.
    learnt = [variable for variable in nn.variables.values() if variable.requires_grad]
    optimizer = (
        torch.optim.Adam(learnt, task.rate, tasks.BETAS, tasks.ADAM_EPSILON, fused=True)
        if task.uses_adam
        else torch.optim.SGD(learnt, task.rate, tasks.MOMENTUM, fused=True)
    )
    loss_of_batch = torch.compile(forward, fullgraph=True) if compiles else forward

    def step() -> float:
        optimizer.zero_grad()
        loss = loss_of_batch()
        loss.backward()
        optimizer.step()
        return float(loss.detach())

    return step
