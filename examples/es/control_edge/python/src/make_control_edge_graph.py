"""Control edges order the reads and writes of a variable, where no data edge does."""

import numpy as np
from es_state import AssignAdd, Identity  # run_sample.sh generates it; ge.es.all has them too.

from ge.es import GraphBuilder, control_dependency_scope
from ge.ge_global import GeApi
from ge.graph import DumpFormat, Graph, Tensor
from ge.session import Session


def make_graph() -> Graph:
    builder = GraphBuilder("control_edge")
    step = builder.create_input(0, name="step", shape=[3])
    total = builder.create_variable(0, "total", value=[0.0, 0.0, 0.0])
    update = AssignAdd(total, step)

    # One edge: this read is made after the write, but the write must wait for it.
    before = Identity(total, node_name="before")
    builder.add_control_dependency(dst_tensor=update, src_tensors=[before])

    # A scope: every node made inside it waits for the write.
    with control_dependency_scope([update]):
        after = Identity(total, node_name="after")
    return builder.build_and_reset([before, after])


def main() -> None:
    graph = make_graph()
    print("wrote", graph.dump_to_file(DumpFormat.kOnnx))

    GeApi.ge_initialize({"ge.graphRunMode": "0"})
    session = Session()
    session.add_graph(0, graph)
    step = np.array([1, 2, 3], np.float32)
    for run in range(3):
        before, after = session.run_graph(0, [Tensor(step)])
        np.testing.assert_array_equal([before.data, after.data], [step * run, step * (run + 1)])
        print(f"run {run}: {before.data} -> {after.data}")
    GeApi.ge_finalize()


if __name__ == "__main__":
    main()
