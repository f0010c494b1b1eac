"""Whole jobs under `mpiexec`, on this machine alone."""

import importlib.util
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from ge import distributed

ROOT = Path(__file__).parents[1]
# This launcher of the `mpich` wheel forks its ranks, and these settings keep them to shared memory.
LAUNCHER = shutil.which(
    "mpiexec.gforker", path=f"{Path(sys.executable).parent}:{os.getenv('PATH')}"
)
LOCAL = {"UCX_TLS": "self,sm", "MPIR_CVAR_CH4_NETMOD": "ucx"}
# There may be more ranks than cores.
YIELDING = {"MPIR_CVAR_ENABLE_HEAVY_YIELD": "1", "OPENBLAS_NUM_THREADS": "1"}

needs_mpi = pytest.mark.skipif(
    not LAUNCHER or not importlib.util.find_spec("mpi4py"), reason="needs ge-rs[mpi] and mpich"
)

PRELUDE = """
import os, signal, sys, time
import numpy as np
import ge
from ge.distributed import WORLD, create_group, rank
from ge.es import GraphBuilder
from ge.es.all import HcomAllGather, HcomAllReduce, HcomAllToAll, HcomAllToAllV
from ge.es.all import HcomReceive, HcomSend
from ge.graph import DataType

def run(build, x=np.ones(4, np.float32)):
    builder = GraphBuilder()
    build(builder.create_input(0, data_type=ge.graph.Tensor(x).data_type))
    return ge.compile(builder.build_and_reset())(x)

def total(x):
    return HcomAllReduce(x, "sum", WORLD)

def send(x):
    HcomSend(x, WORLD, 0, 1 - rank())

def receive(x):
    HcomReceive(WORLD, 0, 1 - rank(), [4], DataType.DT_FLOAT, owner_builder=x.get_owner_builder())
"""


def segments():
    return set(Path("/dev/shm").glob("mpich_shm_*"))


def job(ranks, *arguments, **settings):
    """One rank needs no launcher."""
    launch = [LAUNCHER, "-n", str(ranks)] if ranks > 1 else []
    before = segments()
    with subprocess.Popen(
        [*launch, sys.executable, *arguments],
        env=os.environ | LOCAL | YIELDING | settings,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as process:
        try:
            output, _ = process.communicate(timeout=180)
        finally:
            process.terminate()
    if process.returncode:
        # An aborted job leaves its segment, and the next launcher with its process id trips on it.
        for segment in segments() - before:
            segment.unlink(missing_ok=True)
    return process.returncode, output


def output_of(ranks, *arguments, **settings):
    status, output = job(ranks, *arguments, **settings)
    assert status == 0, output
    return output


def numbers_in(text):
    """Ranks interleave a line and its end, so each prints a space with its number."""
    return [float(number) for number in re.findall(r"-?\d+\.\d*(?:e-?\d+)?", text)]


RANKS = [1, pytest.param(2, marks=needs_mpi), pytest.param(4, marks=needs_mpi)]


@pytest.mark.parametrize("ranks", RANKS)
@pytest.mark.parametrize("program", ["collectives.py", "products.py"])
def test_every_collective_agrees_with_numpy(program, ranks):
    output = output_of(ranks, ROOT / "tests/ranks" / program)
    assert all(f"rank {rank} of {ranks} agrees" in output for rank in range(ranks))


@needs_mpi
@pytest.mark.parametrize("example", ["tensor_parallel.py", "data_parallel.py"])
def test_an_example_matches_its_one_process_result(example):
    alone = numbers_in(output_of(1, ROOT / "examples" / example))
    assert len(alone) >= 4
    for ranks in (2, 4):
        shared = numbers_in(output_of(ranks, ROOT / "examples" / example))
        np.testing.assert_allclose(shared, alone, atol=1e-5)


FAULTS = {
    "rank_size": (
        "run(lambda x: HcomAllGather(x, 4, WORLD))",
        "`rank_size` is 4, but the group .hccl_world_group. has a size of 2",
    ),
    "shapes": (
        "run(total, np.ones((2 + rank(), 3 - rank()), np.float32))",
        r"rank 0 has .*float32\[2, 3\].*rank 1 has .*float32\[3, 2\]",
    ),
    "types": ("run(total, np.ones(4, 'fi'[rank()]))", "float32.*int32"),
    "operators": (
        "run(total if rank() else lambda x: HcomAllToAll(x, WORLD))",
        "rank 0 has all-to-all.*rank 1 has all-reduce",
    ),
    "counts": (
        "run(lambda x: HcomAllToAllV(x, [1, 1], [0, 1], [1 + rank(), 1], [0, 2], WORLD))",
        "rank 0 sends 1 elements to rank 1, which expects 2",
    ),
    "received": (
        "run(send if rank() else receive, np.ones(5, np.float32))",
        r"rank 1 sent float32\[5\], and float32\[4\] is expected",
    ),
    "groups": ("create_group('one', [rank()])", "disagree"),
    "outsider": (
        "create_group('one', [0]); run(lambda x: HcomAllReduce(x, 'sum', 'one'))",
        "rank 1 is not in the group 'one'",
    ),
    "raises": ("1 / rank(); run(total)", "rank 0 raised ZeroDivisionError"),
    "exits": ("rank() or sys.exit(); run(total)", "rank 0 exited while rank 1 was waiting"),
    "exits at once": ("os.environ['PMI_RANK'] == '0' and sys.exit(); run(total)", "rank 0 exited"),
    "raises at once": ("1 / int(os.environ['PMI_RANK']); run(total)", "rank 0 raised ZeroDiv"),
    "exits later": ("run(total); rank() or sys.exit(3); run(total)", "rank 0 exited"),
    "sender exits": ("rank() or sys.exit(); run(receive)", "rank 0 exited"),
    "receiver exits": ("rank() or sys.exit(); run(send, np.ones(1 << 20, 'f'))", "rank 0 exited"),
    "killed": (
        "run(total); rank() or (time.sleep(0.5), os.kill(os.getpid(), signal.SIGKILL)); run(total)",
        "another rank was killed",
    ),
}


@needs_mpi
@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_ends_the_job_with_its_cause(fault):
    program, message = FAULTS[fault]
    status, output = job(2, "-c", PRELUDE + program)
    assert status != 0
    assert re.search(message, output), output


@needs_mpi
def test_ranks_go_on_after_a_refused_run():
    program = """
try:
    run(total, np.ones(1 + rank(), np.float32))
except ge.error.GeError:
    print(f'{run(total)[0].sum()} ')
"""
    assert numbers_in(output_of(2, "-c", PRELUDE + program)) == [8, 8]


@needs_mpi
def test_a_launch_without_the_extra_says_what_to_install():
    status, output = job(2, "-c", "import sys; sys.modules['mpi4py'] = None; import ge")
    assert status != 0
    assert "ge-rs[mpi]" in output


@needs_mpi
def test_a_process_that_a_rank_starts_is_not_a_rank():
    child = "import ge.distributed as d; print(f'{d.size():.1f} ')"
    program = f"import ge, subprocess, sys; subprocess.run([sys.executable, '-c', {child!r}])"
    assert numbers_in(output_of(2, "-c", program)) == [1, 1]


@needs_mpi
@pytest.mark.skipif(not hasattr(os, "sched_getaffinity"), reason="needs processor affinity")
def test_ranks_share_the_cores():
    program = "import ge; print(f'{ge._native.default_threads():.1f} ')"
    (alone,) = numbers_in(output_of(1, "-c", program))
    assert numbers_in(output_of(2, "-c", program)) == [max(1, alone // 2)] * 2


@pytest.mark.parametrize(
    ("name", "members"), [("empty", []), ("twice", [0, 0]), ("past", [1]), (distributed.WORLD, [0])]
)
def test_a_bad_group_is_refused(name, members):
    with pytest.raises(ValueError, match=name):
        distributed.create_group(name, members)


@needs_mpi
@pytest.mark.parametrize("first", ["from mpi4py import MPI", ""])
def test_one_rank_of_an_mpi4py_program_may_use_ge_alone(first):
    program = f"""
import os
{first}
if os.environ["PMI_RANK"] == "0":
    import ge
from mpi4py import MPI
if MPI.COMM_WORLD.rank == 0:
    assert (ge.distributed.rank(), ge.distributed.size()) == (0, 2)
print(f"{{MPI.COMM_WORLD.allreduce(1.5)}} ")
"""
    assert numbers_in(output_of(2, "-c", program)) == [3, 3]


@needs_mpi
def test_after_joining_two_ranks_of_an_mpi4py_program_can_talk_without_the_third():
    program = """
from mpi4py import MPI
ge.distributed.join()
if rank() < 2:
    run([send, receive][rank()])
MPI.COMM_WORLD.Barrier()
print(f'{run(total)[0][0]} ')
"""
    assert numbers_in(output_of(3, "-c", PRELUDE + program)) == [3, 3, 3]


@pytest.mark.parametrize(
    "settings",
    [
        {"PMIX_RANK": "0"},
        {"MV2_COMM_WORLD_SIZE": "2"},
        {"RANK_SIZE": "8"},
        {"WORLD_SIZE": "2", "RANK": "1"},
        {"SLURM_STEP_NUM_TASKS": "2"},
    ],
)
def test_a_rank_that_cannot_join_its_job_raises_at_the_first_collective(settings):
    program = "print(run(lambda x: x + x)[0][0]); run(total)"
    status, output = job(1, "-c", PRELUDE + program, **settings)
    assert status != 0 and "2.0" in output
    assert re.search(r"(?s)one of several ranks.*HcomAllReduce", output), output


@needs_mpi
def test_a_launcher_that_gives_only_a_rank_is_joined():
    # MPI itself needs the size, so it is hidden only while `ge` looks.
    program = (
        "import os; size = os.environ.pop('PMI_SIZE'); import ge; os.environ['PMI_SIZE'] = size"
    )
    program += PRELUDE + "print(f'{run(total)[0][0]} ')"
    assert numbers_in(output_of(2, "-c", program)) == [2, 2]


@needs_mpi
def test_long_messages_travel_in_pieces():
    program = f"""
import runpy, ge._mpi.group
ge._mpi.group._PIECE = 4096
runpy.run_path({str(ROOT / "tests/ranks/collectives.py")!r})
"""
    assert output_of(2, "-c", program).count("of 2 agrees") == 2


@needs_mpi
@pytest.mark.parametrize(
    ("waiting", "node"),
    [
        ("run(receive)", "HcomReceive"),
        ("run(lambda x: HcomAllReduce(x, 'sum', ['both', WORLD][rank()]))", "HcomAllReduce"),
    ],
)
def test_ranks_that_wait_for_each_other_time_out(waiting, node):
    program = f"create_group('both', [0, 1]); os.environ['HCCL_EXEC_TIMEOUT'] = '1'; {waiting}"
    status, output = job(2, "-c", PRELUDE + program)
    assert status != 0
    assert re.search(f'(?s)timed out after 1 seconds.*{node} "{node}_', output), output
