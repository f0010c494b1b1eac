"""Builds a dense layer, checks it, dumps it, runs it and compares the result with NumPy."""

import numpy as np

import ge
from ge.es import GraphBuilder
from ge.es.all import Relu
from ge.graph import DumpFormat


def main() -> None:
    rng = np.random.default_rng(0)
    weights = rng.standard_normal((4, 3), dtype=np.float32)

    builder = GraphBuilder("dense")
    x = builder.create_input(0, name="x", shape=["batch", 4])
    y = Relu(x @ builder.create_const(weights) + 1.0)
    builder.set_graph_output(y, 0)
    graph = builder.build_and_reset()

    graph.check()
    print(graph)
    print("dumped to", graph.dump_to_file(DumpFormat.kOnnx, "dense"))

    dense = ge.compile(graph)
    for batch in (2, 1000):
        feed = rng.standard_normal((batch, 4), dtype=np.float32)
        (result,) = dense(feed)
        np.testing.assert_allclose(result, np.maximum(feed @ weights + 1, 0), atol=1e-5)
        print(f"a batch of {batch} gives shape {result.shape} and matches NumPy")


if __name__ == "__main__":
    main()
