"""How the time and memory of each stage grow from 20,000 to 200,000 nodes.

Each graph goes through its stages in a process of its own, on a thread with a 1 MB stack, and its
result is compared with plain arithmetic.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

import ge
from ge.es import GraphBuilder, TensorHolder
from ge.es.all import Add, AddN, Maximum
from ge.graph import DumpFormat


def chain(x: TensorHolder, nodes: int) -> tuple[TensorHolder, int]:
    """Each form returns its output, and what that is when `x` is 1."""
    y = x
    for _ in range(nodes):
        y = Add(y, x)
    return y, nodes + 1


def wide(x: TensorHolder, nodes: int) -> tuple[TensorHolder, int]:
    steps = range(nodes // 2)
    return AddN([x + step for step in steps]), len(steps) + sum(steps)


def shared(x: TensorHolder, nodes: int) -> tuple[TensorHolder, int]:
    """Every value has two readers, so the number of paths is exponential."""
    y = x
    for _ in range(nodes // 2):
        y = Maximum(y, y + x)
    return y, nodes // 2 + 1


def control(x: TensorHolder, nodes: int) -> tuple[TensorHolder, int]:
    """A chain of control edges that each point at an older node."""
    first = last = x + x
    for _ in range(nodes):
        later = x + x
        x.get_owner_builder().add_control_dependency(last, [later])
        last = later
    return first, 2


FORMS: dict[str, Callable[[TensorHolder, int], tuple[TensorHolder, int]]] = {
    form.__name__: form for form in (chain, wide, shared, control)
}


def stages(form: str, nodes: int, file: Path) -> Iterator[str]:
    builder = GraphBuilder(form)
    y, expected = FORMS[form](builder.create_input(0, data_type=ge.graph.DataType.DT_INT64), nodes)
    graph = builder.build_and_reset([y])
    yield "build"
    graph.check()
    yield "check"
    os.environ["DUMP_GRAPH_PATH"] = str(file.parent)
    graph.dump_to_file(DumpFormat.kOnnx)
    yield "dump"
    graph.save_to_air(file)
    yield "save"
    loaded = ge.load(file)
    yield "load"
    compiled = ge.compile(loaded)
    np.testing.assert_array_equal(compiled([1, 1])[0], [expected] * 2)
    yield "run"
    del builder, y, graph, loaded, compiled
    yield "free"


def measure(form: str, nodes: int) -> dict[str, tuple[float, float]]:
    """For each stage its processor seconds, and the megabytes that the peak has risen by."""

    def peak() -> float:
        unit = 2**20 if sys.platform == "darwin" else 2**10
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / unit

    costs, floor = {}, peak()
    with tempfile.TemporaryDirectory() as folder:
        start = time.process_time()
        for stage in stages(form, nodes, Path(folder) / "graph.air"):
            costs[stage] = time.process_time() - start, peak() - floor
            start = time.process_time()
    return costs


def compare(form: str) -> None:
    small, large = (
        json.loads(subprocess.check_output([sys.executable, __file__, "--once", form, nodes]))
        for nodes in ("20000", "200000")
    )
    for stage, (seconds, megabytes) in large.items():
        times, sizes = seconds / small[stage][0], megabytes / max(small[stage][1], 1)
        print(
            f"{form:8} {stage:6} {seconds:7.3f} s  x{times:<5.1f} {megabytes:6.0f} MB  x{sizes:.1f}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--once", nargs=2, metavar=("FORM", "NODES"), help="measure one graph")
    once = parser.parse_args().once
    if once is None:
        for form in FORMS:
            compare(form)
        return
    threading.stack_size(2**20)
    with ThreadPoolExecutor(1) as thread:
        print(json.dumps(thread.submit(measure, once[0], int(once[1])).result()))


if __name__ == "__main__":
    main()
