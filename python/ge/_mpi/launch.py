"""Telling whether this process is one of several ranks, and joining the others once it must.

Starting MPI and making a communicator both wait for every rank, so neither happens on import.
"""

import atexit
import contextlib
import faulthandler
import importlib.util
import math
import os
import sys
import time
from types import TracebackType
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ge import _native
from ge.error import GeError
from ge.graph._dtypes import numpy_type

if TYPE_CHECKING:
    from mpi4py import MPI

    from ge._mpi.group import Group
    from ge._mpi.job import Job

WORLD = "hccl_world_group"

_MPI_SIZES = ("OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "MV2_COMM_WORLD_SIZE")
# Of launchers that may or may not offer MPI: Slurm's, Ascend's and PyTorch's.
_OTHER_SIZES = ("SLURM_STEP_NUM_TASKS", "RANK_SIZE", "WORLD_SIZE")
_RANKS = ("PMIX_RANK", "PMI_RANK", "PMI_ID", "PALS_RANKID", "ALPS_APP_PE")
# Where MPI finds its launcher.
_CONTACTS = ("PMIX_NAMESPACE", "PMI_FD", "PMI_PORT", "PALS_RANKID", "ALPS_APP_PE")
_LOCAL_SIZES = ("OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS", "MV2_COMM_WORLD_LOCAL_SIZE")
# A process that a rank starts inherits the launcher's variables, but is not a rank itself.
_CLAIMED = "_GE_RS_JOINED_MPI"
_INSTALL = "run `pip install 'ge-rs[mpi]'`, or install mpi4py for the system's MPI"


def patience() -> float:
    """How many seconds a rank waits for others."""
    text = os.environ.get("HCCL_EXEC_TIMEOUT", "").strip() or "1800"
    with contextlib.suppress(ValueError):
        if float(text) >= 0:
            return float(text) or math.inf
    raise GeError(f"HCCL_EXEC_TIMEOUT must be a number of seconds, or 0 for no limit: got {text!r}")


def processors(process: int = 0) -> set[int]:
    """Those that a process may run on."""
    affinity = getattr(os, "sched_getaffinity", lambda _: range(os.cpu_count() or 1))
    return set(affinity(process))


def _numbers(names: tuple[str, ...]) -> dict[str, int]:
    texts = {name: os.environ.get(name, "").strip() for name in names}
    return {name: int(text) for name, text in texts.items() if text.isdecimal()}


def _started_mpi() -> Any:
    """`mpi4py.MPI`, if it is in use already."""
    mpi = sys.modules.get("mpi4py.MPI")
    return mpi if mpi and mpi.Is_initialized() and not mpi.Is_finalized() else None


def detect() -> "Launch | None":
    """None for a process that is alone."""
    if _CLAIMED in os.environ:
        return None
    if (mpi := _started_mpi()) and mpi.COMM_WORLD.size > 1:
        return Launch("mpi4py", mpi.COMM_WORLD.size, offers_mpi=True)
    sizes, has_contact = _numbers(_MPI_SIZES + _OTHER_SIZES), any(map(os.getenv, _CONTACTS))
    if "RANK" not in os.environ:
        sizes.pop("WORLD_SIZE", None)
    for name, size in sizes.items():
        if size > 1:
            if name in _MPI_SIZES[:2] and not importlib.util.find_spec("mpi4py"):
                raise GeError(f"this is one of {size} ranks, but MPI cannot be loaded: {_INSTALL}")
            return Launch(f"{name}={size}", size, offers_mpi=has_contact or name in _MPI_SIZES)
    for name, rank in ({} if sizes else _numbers(_RANKS)).items():
        return Launch(f"{name}={rank}", None, offers_mpi=has_contact)
    return None


class Launch:
    """A job of several ranks, as the environment shows it. The engine's collectives come here."""

    def __init__(self, evidence: str, size: int | None, *, offers_mpi: bool) -> None:
        self._evidence, self._size, self._offers_mpi = evidence, size, offers_mpi
        self._process = os.getpid()
        self._job: Job | None = None
        self._has_started_mpi = False
        if offers_mpi:
            os.environ[_CLAIMED] = "1"
            self._abort_on_uncaught_exceptions()
            atexit.register(self._leave)
        _native.join_job(self, self._guess_ranks_on_these_cores() if offers_mpi else 1)

    def place(self, group: str) -> tuple[int, int]:
        """This process's rank in a group, and the group's size."""
        if group == WORLD and not self._job and self._is_guest():
            # The program may be asking on this rank alone.
            return self._world().rank, self._world().size
        return self.group(group).rank, self.group(group).size

    def group(self, name: str) -> "Group":
        return self.join().group(name)

    @staticmethod
    def view(memory: object, data_type: int, shape: list[int]) -> NDArray[Any]:
        """One of the engine's buffers as an array, without a copy."""
        return np.asarray(memory).view(numpy_type(data_type)).reshape(shape)

    def join(self) -> "Job":
        """The first call waits for every rank to make it."""
        if os.getpid() != self._process:
            raise GeError("a process forked from a rank is not a rank itself")
        if not self._job:
            world = self._world()
            from ge._mpi.job import Job

            self._job = Job(world)
        self._job.connect()
        return self._job

    def _is_guest(self) -> bool:
        """Whether the program uses MPI itself, so that other ranks may never import `ge`."""
        return "mpi4py.MPI" in sys.modules and not self._has_started_mpi

    def _world(self) -> "MPI.Intracomm":
        several = f"{self._evidence} says that this process is one of several ranks"
        alone = "to run it alone, unset that variable"
        if not (self._offers_mpi or _started_mpi()):
            raise GeError(f"{several}, but no MPI launcher started it: use mpiexec; {alone}")
        if "mpi4py.MPI" not in sys.modules:
            self._start_mpi()
        if not (mpi := _started_mpi()):
            raise GeError(
                f"{several}, but the program has not initialised MPI, or has finalised it"
            )
        world: MPI.Intracomm = mpi.COMM_WORLD
        if world.size == 1 or self._size not in (None, world.size):
            raise GeError(
                f"{several}, but MPI counts {world.size}: "
                f"use the mpiexec of the MPI library that mpi4py loads; {alone}"
            )
        return world

    def _start_mpi(self) -> None:
        # It waits for the others in a call that nothing can interrupt.
        faulthandler.dump_traceback_later(min(patience(), 1e9), exit=True, file=2)
        try:
            importlib.import_module("mpi4py.MPI")
        except (ImportError, RuntimeError) as error:
            message = f"this is one of several ranks, but MPI cannot be loaded: {_INSTALL}"
            raise GeError(message) from error
        finally:
            faulthandler.cancel_dump_traceback_later()
        self._has_started_mpi = True

    def _guess_ranks_on_these_cores(self) -> int:
        """Until they can be counted, the ranks here are taken to share the launcher's cores."""
        local = next(iter(_numbers(_LOCAL_SIZES).values()), self._size or 1)
        try:
            return math.ceil(local * len(processors()) / len(processors(os.getppid())))
        except OSError:
            return local

    def _leave(self) -> None:
        """Tells the ranks that may be waiting for this one."""
        if self._job or not self._is_guest():
            with contextlib.suppress(GeError):
                if os.getpid() == self._process:
                    (self._job or self.join()).leave()

    def _abort_on_uncaught_exceptions(self) -> None:
        report = sys.excepthook

        def abort(
            kind: type[BaseException], error: BaseException, trace: TracebackType | None
        ) -> None:
            if os.getpid() != self._process:
                report(kind, error, trace)
                return
            try:
                cause = f"raised {kind.__name__}"
                if kind is KeyboardInterrupt:
                    cause = "was interrupted, by Ctrl-C or because another rank was killed"
                ranks = _numbers(("OMPI_COMM_WORLD_RANK", "MV2_COMM_WORLD_RANK", *_RANKS))
                mpi = _started_mpi()
                rank = mpi.COMM_WORLD.rank if mpi else next(iter(ranks.values()), "?")
                # First, as a launcher that interrupts a rank kills it soon after.
                sys.stderr.write(f"ge: rank {rank} {cause}; ending the job\n")
                report(kind, error, trace)
                sys.stdout.flush()
                sys.stderr.flush()
                # The launcher drops output that it has not yet forwarded.
                time.sleep(0.1)
            finally:
                with contextlib.suppress(GeError):
                    self._world().Abort(1)

        sys.excepthook = abort
