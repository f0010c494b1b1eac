"""A training step as one graph: the forward pass, its gradients and the optimiser's operators."""

import itertools
import math

import numpy as np

import ge
from ge.es import GraphBuilder, gradients
from ge.es import all as es
from ge.graph import DataType, Graph

from . import tasks
from .tasks import Parameter, Step, Task, Tensor


class GraphLayers:
    def __init__(self) -> None:
        self.builder = GraphBuilder("training_step")
        self.variables: dict[Parameter, Tensor] = {}

    def variable(self, parameter: Parameter) -> Tensor:
        self.variables[parameter] = self.builder.create_variable(
            len(self.variables),
            parameter.name,
            shape=list(parameter.shape),
            data_type=DataType.DT_FLOAT,
        )
        return self.variables[parameter]

    def linear(self, x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        return es.MatMulV2(x, weight, bias, transpose_x2=True)

    def conv(self, x: Tensor, weight: Tensor, stride: int, pad: int) -> Tensor:
        return es.Conv2D(
            x, weight, strides=[1, 1, stride, stride], pads=[pad] * 4, data_format="NCHW"
        )

    def batch_norm(self, x: Tensor, *gain_bias_mean_variance: Tensor) -> Tensor:
        gain, bias, mean, variance = gain_bias_mean_variance
        return es.BatchNormV3(
            x, gain, bias, mean, variance, tasks.NORM_EPSILON, tasks.NORM_MOMENTUM
        ).y

    def layer_norm(self, x: Tensor, gain: Tensor, bias: Tensor) -> Tensor:
        return es.LayerNormV3(x, gain, bias, -1, -1, tasks.NORM_EPSILON).y

    def relu(self, x: Tensor) -> Tensor:
        return es.Relu(x)

    def gelu(self, x: Tensor) -> Tensor:
        return es.Gelu(x)

    def max_pool(self, x: Tensor) -> Tensor:
        return es.MaxPoolV3(x, [1, 1, 3, 3], [1, 1, 2, 2], pads=[1] * 4)

    def mean_pool(self, x: Tensor) -> Tensor:
        return es.ReduceMean(x, [2, 3])

    def embed(self, table: Tensor, tokens: Tensor) -> Tensor:
        return es.GatherV2(table, tokens, 0)

    def reshape(self, x: Tensor, *shape: int) -> Tensor:
        return es.Reshape(x, list(shape))

    def causal_attention(self, q: Tensor, k: Tensor, v: Tensor) -> Tensor:
        _, length, _, depth = q.shape
        q, k, v = (es.Transpose(side, [0, 2, 1, 3]) for side in (q, k, v))
        mask = self.builder.create_const(np.triu(np.full((length, length), -np.inf, np.float32), 1))
        weights = es.SoftmaxV2(es.BatchMatMul(q, k, adj_x2=True) * (1 / math.sqrt(depth)) + mask)
        return es.Transpose(weights @ v, [0, 2, 1, 3])


def step_graph(task: Task) -> tuple[Graph, list[Parameter]]:
    """A graph of the data, the labels and the number of the step; and its variables."""
    nn, (data, classes) = GraphLayers(), task.batch()
    data_type = DataType.DT_INT64 if task.takes_tokens else DataType.DT_FLOAT
    x = nn.builder.create_input(0, data_type=data_type, shape=list(data.shape))
    labels = nn.builder.create_input(1, data_type=DataType.DT_INT64, shape=list(classes.shape))
    number = nn.builder.create_input(2, data_type=DataType.DT_FLOAT, shape=[])
    loss = es.NLLLoss(es.LogSoftmaxV2(task.network(nn, x)), labels).y

    learnt = {p: variable for p, variable in nn.variables.items() if p.is_learnt}
    slopes = gradients([loss], list(learnt.values()))
    first, second = tasks.BETAS
    powers = [es.Pow(beta, number) for beta in tasks.BETAS]
    for (parameter, variable), slope in zip(learnt.items(), slopes, strict=True):

        def state(name: str, like: Parameter = parameter) -> Tensor:
            return nn.variable(Parameter(f"{like.name}.{name}", like.shape))

        if task.uses_adam:
            constants = task.rate, first, second, tasks.ADAM_EPSILON
            es.ApplyAdam(variable, state("m"), state("v"), *powers, *constants, slope)
        else:
            es.ApplyMomentum(variable, state("velocity"), task.rate, slope, tasks.MOMENTUM)
    return nn.builder.build_and_reset([loss]), list(nn.variables)


def trainer(task: Task, threads: int) -> Step:
    graph, parameters = step_graph(task)
    compiled, batch, numbers = ge.compile(graph, threads=threads), task.batch(), itertools.count(1)
    for parameter in parameters:
        compiled.set_variables({parameter.name: parameter.value()})
    return lambda: float(compiled(*batch, np.float32(next(numbers)))[0])
