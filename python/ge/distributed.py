"""The ranks of a program that `mpiexec` started, and the groups that collectives name.

Without a launcher there is one rank, and nothing more needs installing.
"""

import operator
import os
from collections.abc import Iterable
from typing import TYPE_CHECKING

from ge import _native
from ge.error import GeError

if TYPE_CHECKING:
    from ge._mpi import Job

__all__ = ["WORLD", "create_group", "rank", "size"]

WORLD = "hccl_world_group"

# A process that a rank starts inherits the launcher's variables, but is not a rank itself.
_JOINED = "_GE_RS_JOINED_MPI"


def _join_launched_job() -> "Job | None":
    """Runs as `ge` is imported, so that even a rank that fails at once ends the whole job."""
    variables = ["OMPI_COMM_WORLD_SIZE", "PMI_SIZE"]
    if "PMIX_RANK" in os.environ:
        variables.append("SLURM_STEP_NUM_TASKS")
    launched = next((os.environ[name] for name in variables if name in os.environ), "1")
    if not launched.isdecimal() or int(launched) < 2 or _JOINED in os.environ:
        return None
    try:
        from ge._mpi import Job
    except (ImportError, RuntimeError) as error:
        raise GeError(
            f"this is one of {launched} ranks, but MPI cannot be loaded: "
            "run `pip install 'ge-rs[mpi]'`, or install mpi4py for the system's MPI"
        ) from error
    job = Job(WORLD)
    if job.size != int(launched):
        raise GeError(
            f"{launched} ranks were started, but MPI counts {job.size}: "
            "use the mpiexec of the MPI library that mpi4py loads"
        )
    os.environ[_JOINED] = "1"
    _native.join_job(job, job.ranks_on_these_cores())
    return job


_job = _join_launched_job()
_names = {WORLD}


def _place(group: str) -> tuple[int, int]:
    if group not in _names:
        raise ValueError(f"there is no group {group!r}")
    return (_job.group(group).rank, _job.group(group).size) if _job else (0, 1)


def rank(group: str = WORLD) -> int:
    """This process's number within a group that it belongs to, counted from 0."""
    return _place(group)[0]


def size(group: str = WORLD) -> int:
    """The number of ranks in a group that this process belongs to."""
    return _place(group)[1]


def create_group(name: str, ranks: Iterable[int]) -> None:
    """Names some of the world's ranks, which are numbered within the group in the order given.

    Every rank must make the same call, whether it is a member or not.
    """
    members = [operator.index(member) for member in ranks]
    if name in _names:
        raise ValueError(f"the group {name!r} exists already")
    if not members or len(set(members) & set(range(size()))) != len(members):
        raise ValueError(
            f"the group {name!r} needs distinct ranks from 0 to {size() - 1}, got {members}"
        )
    if _job:
        _job.create_group(name, members)
    else:
        _native.add_lone_group(name)
    _names.add(name)
