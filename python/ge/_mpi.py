"""The collectives on MPI, and what keeps a job from hanging when its ranks disagree or leave.

No rank enters a blocking MPI call until every rank of the group has announced the same one.
While it waits for that, it also listens for farewells: a rank that exits tells the others how
many calls it made, so they know whether it will ever come.
"""

import atexit
import ctypes
import functools
import hashlib
import os
import platform
import sys
import time
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Sequence
from types import TracebackType
from typing import Any

import numpy as np
from mpi4py import MPI
from numpy.typing import NDArray

from ge.error import GeError
from ge.graph._dtypes import numpy_type

Array = NDArray[Any]

_REDUCTIONS = {
    "sum": (MPI.SUM, np.add),
    "prod": (MPI.PROD, np.multiply),
    "max": (MPI.MAX, np.maximum),
    "min": (MPI.MIN, np.minimum),
}
# A waiting rank stays alert for this long, and then naps so that others can have its core.
_ALERT_SECONDS = 0.005
_NAP_SECONDS = 0.0005
_LABEL, _DATA = 0, 1


def _raw(array: Array) -> Array:
    """The bytes of a contiguous array, which is all that data movement needs."""
    return array.reshape(-1).view(np.uint8)


def _describe(array: Array) -> str:
    return f"{array.dtype}{list(array.shape)}"


@functools.cache
def _reducer(reduction: str, dtype: np.dtype[Any]) -> tuple[MPI.Op, MPI.Datatype]:
    """MPI's own reduction, unless it may lack the type or would drop a NaN."""
    native, ufunc = _REDUCTIONS[reduction]
    if dtype.kind in "iu" or (dtype.itemsize > 2 and reduction in ("sum", "prod")):
        return native, MPI.Datatype.fromcode(dtype.char)

    def combine(source: Any, target: Any, _: MPI.Datatype) -> None:
        total = np.frombuffer(target, dtype)
        with np.errstate(all="ignore"):
            ufunc(np.frombuffer(source, dtype), total, out=total)

    return MPI.Op.Create(combine, commute=True), MPI.Datatype.fromcode(f"u{dtype.itemsize}")


def _keep_freed_memory() -> None:
    """Stops glibc from unmapping a result's pages, and MPI's scratch, after every collective.

    Faulting them in again can take longer than the collective does.
    """
    trim_threshold, mmap_threshold = -1, -3
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(mmap_threshold, 32 << 20)
        libc.mallopt(trim_threshold, 256 << 20)


class Job:
    """This process's place among all the ranks."""

    def __init__(self, world: str) -> None:
        self._farewells = MPI.COMM_WORLD.Dup()
        self.rank, self.size = self._farewells.rank, self._farewells.size
        self._calls: Counter[Hashable] = Counter()
        self._calls_of_departed: dict[int, Counter[Hashable]] = {}
        self._process = os.getpid()
        self._world = Group(self, world, MPI.COMM_WORLD.Dup(), range(self.size))
        # None for a group that this rank is not in.
        self._groups: dict[str, Group | None] = {world: self._world}
        self._abort_on_uncaught_exceptions()
        atexit.register(self._leave)
        _keep_freed_memory()

    def create_group(self, name: str, members: list[int]) -> None:
        self._groups[name] = self._world.subgroup(name, members)

    def group(self, name: str) -> "Group":
        if os.getpid() != self._process:
            raise GeError(f"a process forked from rank {self.rank} is not a rank itself")
        if name not in self._groups:
            raise GeError(f"there is no group {name!r}: see ge.distributed.create_group")
        if group := self._groups[name]:
            return group
        raise GeError(f"rank {self.rank} is not in the group {name!r}")

    @staticmethod
    def view(memory: object, data_type: int, shape: list[int]) -> Array:
        """One of the engine's buffers as an array, without a copy."""
        return np.asarray(memory).view(numpy_type(data_type)).reshape(shape)

    def ranks_on_these_cores(self) -> int:
        """How many ranks may run on the processors that this one may, itself included."""
        affinity = getattr(os, "sched_getaffinity", lambda _: range(os.cpu_count() or 1))
        mine = set(affinity(0))
        machine = self._farewells.Split_type(MPI.COMM_TYPE_SHARED)
        rivals = sum(not mine.isdisjoint(theirs) for theirs in machine.allgather(mine))
        machine.Free()
        return rivals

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

        _poll(is_done_unless_deserted)

    def _hear_farewells(self) -> None:
        while message := self._farewells.improbe():
            peer, calls = message.recv()
            self._calls_of_departed[peer] = calls

    def _leave(self) -> None:
        if os.getpid() != self._process or MPI.Is_finalized():
            return
        others = [peer for peer in range(self.size) if peer != self.rank]
        sent = [self._farewells.isend((self.rank, self._calls), peer) for peer in others]

        def all_have_left() -> bool:
            self._hear_farewells()
            return MPI.Request.Testall(sent) and len(self._calls_of_departed) == len(others)

        _poll(all_have_left)

    def _abort_on_uncaught_exceptions(self) -> None:
        report = sys.excepthook

        def abort(
            kind: type[BaseException], error: BaseException, trace: TracebackType | None
        ) -> None:
            try:
                cause = f"raised {kind.__name__}"
                if kind is KeyboardInterrupt:
                    cause = "was interrupted, by Ctrl-C or because another rank was killed"
                # First, as a launcher that interrupts a rank kills it soon after.
                sys.stderr.write(f"ge: rank {self.rank} {cause}; ending the job\n")
                report(kind, error, trace)
                sys.stdout.flush()
                sys.stderr.flush()
                # The launcher drops output that it has not yet forwarded.
                time.sleep(0.1)
            finally:
                if os.getpid() == self._process and not MPI.Is_finalized():
                    MPI.COMM_WORLD.Abort(1)

        sys.excepthook = abort


def _poll(is_done: Callable[[], object]) -> None:
    alert_until = time.monotonic() + _ALERT_SECONDS
    while not is_done():
        if time.monotonic() > alert_until:
            time.sleep(_NAP_SECONDS)
        elif sys.platform != "win32":
            os.sched_yield()


class Group:
    """The ranks that one `group` attribute names.

    The engine calls each transfer with views of its own buffers: `x` to send and `y` to fill.
    """

    def __init__(self, job: Job, name: str, comm: MPI.Intracomm, members: Sequence[int]) -> None:
        self._job, self._name, self._comm, self._members = job, name, comm, members
        self.rank, self.size = comm.rank, comm.size
        self._early: defaultdict[tuple[int, int], deque[tuple[str, Array]]] = defaultdict(deque)
        self._awaited: tuple[tuple[int, int], str, Array] | None = None

    def subgroup(self, name: str, members: Sequence[int]) -> "Group | None":
        """Every rank calls this, and those in `members` get the group."""
        self.agree(f"create_group({name!r}, {list(members)})")
        if self.rank not in members:
            self._comm.Split(MPI.UNDEFINED)
            return None
        comm = self._comm.Split(0, members.index(self.rank))
        assert isinstance(comm, MPI.Intracomm)
        return Group(self._job, name, comm, members)

    def agree(self, call: str) -> None:
        """Returns once every rank has come to the same `call`, and raises on all if they differ."""
        mine = hashlib.blake2b(call.encode(), digest_size=8).digest()
        everyone = bytearray(len(mine) * self.size)
        request = self._comm.Iallgather(mine, everyone)
        self._job.wait(request.Test, self._members, self._name, self._job.count(self._name))
        if everyone != mine * self.size:
            first_with: dict[str, int] = {}
            for rank, theirs in enumerate(self._comm.allgather(call)):
                first_with.setdefault(theirs, rank)
            calls = "; ".join(f"rank {rank} has {text}" for text, rank in first_with.items())
            raise GeError(f"the ranks of group {self._name!r} disagree: {calls}")

    def all_reduce(self, x: Array, y: Array, reduction: str) -> None:
        op, datatype = _reducer(reduction, x.dtype)
        self._comm.Allreduce([_raw(x), datatype], [_raw(y), datatype], op)

    def reduce_scatter(self, x: Array, y: Array, reduction: str) -> None:
        op, datatype = _reducer(reduction, x.dtype)
        self._comm.Reduce_scatter_block([_raw(x), datatype], [_raw(y), datatype], op)

    def all_gather(self, x: Array, y: Array) -> None:
        self._comm.Allgather(_raw(x), _raw(y))

    def broadcast(self, x: Array, y: Array, root: int) -> bool:
        """True on the root, whose result is `x` itself, so that `y` stays unfilled."""
        self._comm.Bcast(_raw(x if self.rank == root else y), root)
        return self.rank == root

    def all_to_all(self, x: Array, y: Array) -> None:
        self._comm.Alltoall(_raw(x), _raw(y))

    def all_to_all_v(self, x: Array, y: Array, runs: list[list[int]]) -> None:
        """`runs` is the counts and displacements to send, then those to receive."""
        sent, received = tuple(runs[:2]), tuple(runs[2:])
        counts = self._comm.allgather((sent[0], received[0]))
        for source, (offered, _) in enumerate(counts):
            for target, (_, expected) in enumerate(counts):
                if offered[target] != expected[source]:
                    raise GeError(
                        f"rank {source} sends {offered[target]} elements to rank {target}, "
                        f"which expects {expected[source]}"
                    )
        if sum(received[0]) < y.size:
            y.fill(0)
        datatype = MPI.Datatype.fromcode(f"u{x.itemsize}")
        self._comm.Alltoallv([_raw(x), sent, datatype], [_raw(y), received, datatype])

    def send(self, x: Array, target: int, tag: int) -> None:
        requests = [
            self._comm.isend((self.rank, tag, _describe(x), x.nbytes), target, _LABEL),
            self._comm.Isend(_raw(x), target, _DATA),
        ]
        calls = self._job.count((self._name, "send", target, tag))
        receives = (self._name, "receive", self.rank, tag)
        self._job.wait(
            lambda: MPI.Request.Testall(requests), [self._members[target]], receives, calls
        )

    def receive(self, y: Array, source: int, tag: int) -> None:
        early = self._early[source, tag]
        calls = self._job.count((self._name, "receive", source, tag))
        sends = (self._name, "send", self.rank, tag)
        if source == self.rank:
            self.accept_early_tensors()
            if not early:
                raise GeError(f"rank {source} has sent itself nothing with the tag {tag}")
        self._awaited = (source, tag), _describe(y), _raw(y)
        try:
            self._job.wait(lambda: early, [self._members[source]], sends, calls)
        finally:
            self._awaited = None
        description, data = early.popleft()
        if description != _describe(y):
            raise GeError(f"rank {source} sent {description}, and {_describe(y)} is expected")
        if not np.may_share_memory(data, y):
            _raw(y)[:] = data

    def accept_early_tensors(self) -> None:
        """Takes in what others are sending, so that ranks which all send first cannot deadlock.

        The tensor that `receive` is waiting for goes straight to its place.
        """
        while message := self._comm.improbe(tag=_LABEL):
            source, tag, description, size = message.recv()
            early = self._early[source, tag]
            if self._awaited and not early and self._awaited[:2] == ((source, tag), description):
                data = self._awaited[2]
            else:
                data = np.empty(size, np.uint8)
            self._comm.Recv(data, source, _DATA)
            early.append((description, data))
