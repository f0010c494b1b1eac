"""Fits the line of linear_regression.py with each rank holding its own share of the samples.

mpiexec -n 4 python examples/data_parallel.py
"""

import numpy as np
from linear_regression import FEATURES, LEARNING_RATE, STEPS, samples

import ge
from ge import distributed
from ge.es import GraphBuilder, TensorHolder, gradients
from ge.es.all import ApplyGradientDescent, HcomAllReduce, ReduceSum, Square
from ge.graph import Graph


def over_all_ranks(part: TensorHolder) -> TensorHolder:
    return HcomAllReduce(part, reduction="sum", group=distributed.WORLD)


def training_step(all_samples: int) -> Graph:
    builder = GraphBuilder("data_parallel")
    x = builder.create_input(0, name="x", shape=["samples", FEATURES])
    y = builder.create_input(1, name="y", shape=["samples", 1])
    weights = builder.create_variable(0, "weights", value=np.zeros((FEATURES, 1), np.float32))
    bias = builder.create_variable(1, "bias", value=np.zeros(1, np.float32))

    own_loss = ReduceSum(Square(x @ weights + bias - y), [0, 1]) / all_samples
    # Every rank applies the same summed gradient, so their variables stay equal.
    variables = [weights, bias]
    for variable, gradient in zip(variables, gradients(own_loss, variables), strict=True):
        ApplyGradientDescent(variable, LEARNING_RATE, over_all_ranks(gradient))
    return builder.build_and_reset([over_all_ranks(own_loss)])


def main() -> None:
    rank, ranks = distributed.rank(), distributed.size()
    x, y = samples()
    step = ge.compile(training_step(len(x)))
    for _ in range(STEPS):
        (loss,) = step(x[rank::ranks], y[rank::ranks])

    if rank == 0:
        variables = step.get_variables()
        print(f"loss {loss:.6f}")
        print("weights", variables["weights"].ravel())
        print("bias", variables["bias"])


if __name__ == "__main__":
    main()
