"""BatchNorm with its optional inputs, `mean` and `variance`, first left out and then given."""

import numpy as np
from es_normalization import BatchNorm  # run_sample.sh generates it; ge.es.all has it too.

from ge.es import GraphBuilder
from ge.ge_global import GeApi
from ge.graph import DumpFormat, Graph, Tensor
from ge.session import Session

SHAPE = [2, 4, 4, 3]  # NHWC
SCALE, OFFSET, EPSILON = [1.0, 2.0, 0.5], [0.0, -1.0, 3.0], 1e-4


def make_graph(*, with_statistics: bool) -> Graph:
    builder = GraphBuilder("inference" if with_statistics else "training")
    x = builder.create_input(0, name="x", shape=SHAPE)
    scale, offset = builder.create_const_float(SCALE), builder.create_const_float(OFFSET)
    if with_statistics:
        mean = builder.create_input(1, name="mean", shape=[3])
        variance = builder.create_input(2, name="variance", shape=[3])
        result = BatchNorm(x, scale, offset, mean, variance, is_training=False)
    else:
        result = BatchNorm(x, scale, offset)
    builder.set_graph_output(result.y, 0)
    return builder.build_and_reset()


def main() -> None:
    x = np.random.default_rng(0).normal(size=SHAPE).astype(np.float32)
    given = [np.array([0.1, 0.2, 0.3], np.float32), np.array([1, 4, 9], np.float32)]

    GeApi.ge_initialize({"ge.graphRunMode": "0"})
    session = Session()
    for graph_id, statistics in enumerate([[], given]):
        graph = make_graph(with_statistics=bool(statistics))
        print("wrote", graph.dump_to_file(DumpFormat.kOnnx))
        session.add_graph(graph_id, graph)
        [y] = session.run_graph(graph_id, [Tensor(array) for array in [x, *statistics]])

        mean, variance = statistics or [x.mean(axis=(0, 1, 2)), x.var(axis=(0, 1, 2))]
        expected = (x - mean) / np.sqrt(variance + EPSILON) * SCALE + OFFSET
        np.testing.assert_allclose(y.numpy(), expected, rtol=1e-5, atol=1e-5)
        print(f"{graph.name}: y{y.shape} matches NumPy")
    GeApi.ge_finalize()


if __name__ == "__main__":
    main()
