"""A 16 MB all-reduce on two ranks, inside a graph and as the plain mpi4py call."""

import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from .engines import OURS
from .timing import Result, Settings

ELEMENTS = 4 << 20
CALLS_PER_BURST = 7


def all_reduce(settings: Settings) -> Iterator[Result]:
    launcher = Path(sys.executable).with_name("mpiexec.gforker")
    command = [str(launcher), "-n", "2", sys.executable, "-m", __name__, str(settings.rounds)]
    shared_memory = os.environ | {"UCX_TLS": "self,sm", "MPIR_CVAR_CH4_NETMOD": "ucx"}
    printed = subprocess.check_output(command, env=shared_memory, cwd=Path(__file__).parents[1])
    yield Result("16 MB all-reduce on two ranks", json.loads(printed), 1 / 1.2)


def one_rank(rounds: int) -> None:
    """The ranks must make equally many calls, so a burst here is a count rather than a time."""
    from mpi4py import MPI

    import ge
    from ge.es import GraphBuilder
    from ge.es.all import HcomAllReduce

    world, builder = MPI.COMM_WORLD, GraphBuilder("all_reduce")
    HcomAllReduce(builder.create_input(0, shape=[ELEMENTS]), "sum", ge.distributed.WORLD)
    graph = ge.compile(builder.build_and_reset())
    x = np.random.default_rng(world.rank).random(ELEMENTS, np.float32)
    y = np.empty_like(x)
    world.Allreduce(x, y)
    np.testing.assert_array_equal(graph(x)[0], y)

    def timed(call: Callable[[], object]) -> float:
        world.Barrier()
        start = time.perf_counter()
        call()
        return time.perf_counter() - start

    calls: dict[str, Callable[[], object]] = {
        OURS: lambda: graph(x),
        "mpi4py": lambda: world.Allreduce(x, y),
    }
    best = dict.fromkeys(calls, float("inf"))
    for _ in range(rounds):
        for name, call in calls.items():
            burst = statistics.median(timed(call) for _ in range(CALLS_PER_BURST))
            best[name] = min(best[name], burst)
    if world.rank == 0:
        print(json.dumps(best))


if __name__ == "__main__":
    one_rank(int(sys.argv[1]))
