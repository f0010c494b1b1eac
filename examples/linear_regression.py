"""Fits a line by gradient descent, with the weights held in the graph's own variables.

python examples/linear_regression.py
"""

import numpy as np
from numpy.typing import NDArray

import ge
from ge.es import GraphBuilder, TensorHolder, control_dependency_scope
from ge.es.all import AssignSub, MatMul, ReduceMean, Square, Unsqueeze
from ge.graph import Graph

Array = NDArray[np.float32]

TRUE_WEIGHTS = np.array([[2.0], [-3.0], [0.5]], np.float32)
TRUE_BIAS = 4.0
FEATURES = len(TRUE_WEIGHTS)
LEARNING_RATE = 0.1
STEPS = 100


def samples(count: int = 256) -> tuple[Array, Array]:
    """Noisy points around the true line."""
    random = np.random.default_rng(0)
    x = random.standard_normal((count, FEATURES), np.float32)
    noise = random.standard_normal((count, 1), np.float32)
    return x, (x @ TRUE_WEIGHTS + TRUE_BIAS + 0.01 * noise).astype(np.float32)


def training_step() -> Graph:
    """Each run moves the variables one step downhill, and returns the loss after that step."""
    builder = GraphBuilder("linear_regression")
    x = builder.create_input(0, name="x", shape=["samples", FEATURES])
    y = builder.create_input(1, name="y", shape=["samples", 1])
    weights = builder.create_variable(0, "weights", value=np.zeros((FEATURES, 1), np.float32))
    bias = builder.create_variable(1, "bias", value=np.zeros(1, np.float32))

    def error() -> TensorHolder:
        return MatMul(x, weights, bias) - y

    def mean(values: TensorHolder) -> TensorHolder:
        return ReduceMean(values, [0])

    slope = 2.0 * error()
    updates = [
        AssignSub(weights, LEARNING_RATE * Unsqueeze(mean(x * slope), axes=[1])),
        AssignSub(bias, LEARNING_RATE * mean(slope)),
    ]
    # The control edges make this second look at the variables wait for both writes.
    with control_dependency_scope(updates):
        loss = mean(Square(error()))
    return builder.build_and_reset([loss])


def main() -> None:
    step = ge.compile(training_step())
    x, y = samples()
    for number in range(1, STEPS + 1):
        (loss,) = step(x, y)
        if number % 20 == 0:
            print(f"step {number:3}  loss {loss.item():.6f}")
    for name, value in step.get_variables().items():
        print(name, value.ravel().round(3))


if __name__ == "__main__":
    main()
