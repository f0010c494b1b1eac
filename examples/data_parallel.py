"""Trains the line of linear_regression.py with each rank holding its own share of the samples.

mpiexec -n 4 python examples/data_parallel.py
"""

import numpy as np
from linear_regression import STEPS, samples, training_step

import ge
from ge import distributed
from ge.es import TensorHolder
from ge.es.all import HcomAllReduce


def main() -> None:
    rank, ranks = distributed.rank(), distributed.size()
    all_x, all_y = samples()
    x, y = all_x[rank::ranks], all_y[rank::ranks]

    def over_all_ranks(mean: TensorHolder) -> TensorHolder:
        share = len(x) / len(all_x)
        return HcomAllReduce(share * mean, reduction="sum", group=distributed.WORLD)

    # Every rank applies the same combined gradient, so their variables stay equal.
    step = ge.compile(training_step(over_all_ranks))
    for _ in range(STEPS):
        (loss,) = step(x, y)

    if rank == 0:
        variables = step.get_variables()
        print("loss", np.round(loss, 6))
        print("weights", variables["weights"].ravel())
        print("bias", variables["bias"])


if __name__ == "__main__":
    main()
