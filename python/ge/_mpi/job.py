"""What keeps a job from hanging when its ranks disagree, leave or wait for each other.

No rank enters a blocking MPI call until every rank of the group has announced the same one.
While it waits for that, it also listens for farewells: a rank that exits tells the others how
many calls it made, so they know whether it will ever come.
"""

import ctypes
import os
import platform
import sys
import time
from collections import Counter
from collections.abc import Callable, Hashable, Sequence

from mpi4py import MPI

from ge import _native
from ge._mpi.group import Group
from ge._mpi.launch import WORLD, patience, processors
from ge.error import GeError

# A waiting rank stays alert for this long, and then naps so that others can have its core.
_ALERT_SECONDS = 0.005
_NAP_SECONDS = 0.0005
# After a timeout, the least that a rank which exits gives the others to do the same.
_GRACE_SECONDS = 10


def _keep_freed_memory() -> None:
    """Stops glibc from unmapping a result's pages, and MPI's scratch, after every collective.

    Faulting them in again can take longer than the collective does.
    """
    trim_threshold, mmap_threshold = -1, -3
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(mmap_threshold, 32 << 20)
        libc.mallopt(trim_threshold, 256 << 20)


def _poll(is_done: Callable[[], object], seconds: Callable[[], float] = patience) -> bool:
    """False if it was not done in time."""
    start = time.monotonic()
    while not is_done():
        waited = time.monotonic() - start
        if waited <= _ALERT_SECONDS:
            if sys.platform != "win32":
                os.sched_yield()
        elif waited > seconds():
            return False
        else:
            time.sleep(_NAP_SECONDS)
    return True


class Job:
    """This process's place among all the ranks."""

    def __init__(self, world: MPI.Intracomm) -> None:
        self.rank, self.size = world.rank, world.size
        self._farewells, self._connecting = world.Idup()
        self._calls: Counter[Hashable] = Counter()
        self._calls_of_departed: dict[int, Counter[Hashable]] = {}
        # None for a group that this rank is not in.
        self._groups: dict[str, Group | None] = {}
        # The wait that timed out. It holds requests, whose buffers MPI may yet use.
        self._abandoned: Callable[[], object] | None = None

    def connect(self) -> None:
        """Returns once every rank has joined."""
        if self._groups:
            return
        if not _poll(self._connecting.Test):
            raise self._timeout(
                "every rank to join the job, as each does at its first collective "
                "or in ge.distributed.join()"
            )
        self._groups[WORLD] = Group(self, WORLD, self._farewells.Dup(), range(self.size))
        _native.share_processors(self._ranks_on_these_cores())
        _keep_freed_memory()

    def create_group(self, name: str, members: list[int]) -> None:
        self._groups[name] = self.group(WORLD).subgroup(name, members)

    def group(self, name: str) -> Group:
        if name not in self._groups:
            raise GeError(f"there is no group {name!r}: see ge.distributed.create_group")
        if group := self._groups[name]:
            return group
        raise GeError(f"rank {self.rank} is not in the group {name!r}")

    def _ranks_on_these_cores(self) -> int:
        """How many ranks may run on the processors that this one may, itself included."""
        mine = processors()
        machine = self._farewells.Split_type(MPI.COMM_TYPE_SHARED)
        rivals = sum(not mine.isdisjoint(theirs) for theirs in machine.allgather(mine))
        machine.Free()
        return rivals

    def require_in_step(self) -> None:
        """A call that timed out is still open in MPI, where a later one would be taken for it."""
        if self._abandoned:
            raise GeError(f"rank {self.rank} is out of step since a collective timed out")

    def count(self, channel: Hashable) -> int:
        """Records one more call on `channel`, and returns how many that makes."""
        self._calls[channel] += 1
        return self._calls[channel]

    def wait(
        self, is_done: Callable[[], object], peers: Sequence[int], channel: Hashable, calls: int
    ) -> None:
        """Waits for something that needs each of `peers` to make `calls` calls on `channel`."""

        def is_done_unless_deserted() -> object:
            if done := is_done():
                return done
            for group in filter(None, self._groups.values()):
                group.accept_early_tensors()
            self._hear_farewells()
            for peer, made in self._calls_of_departed.items():
                if peer in peers and made[channel] < calls:
                    raise GeError(f"rank {peer} exited while rank {self.rank} was waiting for it")
            return False

        if not _poll(is_done_unless_deserted):
            self._abandoned = is_done
            others = [peer for peer in peers if peer != self.rank]
            raise self._timeout(f"rank {others[0]}" if len(others) == 1 else f"the ranks {others}")

    def _timeout(self, awaited: str) -> GeError:
        return GeError(
            f"rank {self.rank} timed out after {patience():g} seconds (HCCL_EXEC_TIMEOUT) "
            f"while waiting for {awaited}"
        )

    def _hear_farewells(self) -> None:
        while message := self._farewells.improbe():
            peer, calls = message.recv()
            self._calls_of_departed[peer] = calls

    def leave(self) -> None:
        if not self._groups or MPI.Is_finalized():
            return
        others = [peer for peer in range(self.size) if peer != self.rank]
        sent = [self._farewells.isend((self.rank, self._calls), peer) for peer in others]

        def all_have_left() -> bool:
            self._hear_farewells()
            return MPI.Request.Testall(sent) and len(self._calls_of_departed) == len(others)

        # Others may have much left to do, unless they are known to be stuck.
        seconds = max(patience(), _GRACE_SECONDS) if self._abandoned else float("inf")
        if not _poll(all_have_left, lambda: seconds):
            self._farewells.Abort(1)
