"""The transfers within one group of ranks."""

import functools
import hashlib
from collections import defaultdict, deque
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from mpi4py import MPI
from numpy.typing import NDArray

from ge.error import GeError

if TYPE_CHECKING:
    from ge._mpi.job import Job

Array = NDArray[Any]

_REDUCTIONS = {
    "sum": (MPI.SUM, np.add),
    "prod": (MPI.PROD, np.multiply),
    "max": (MPI.MAX, np.maximum),
    "min": (MPI.MIN, np.minimum),
}
_LABEL, _DATA, _BLOCK = 0, 1, 2
# Before MPI 4 a count is a 32-bit integer, so longer buffers travel in pieces of this many bytes.
_PIECE = 1 << 30


def _raw(array: Array) -> Array:
    """The bytes of a contiguous array, which is all that data movement needs."""
    return array.reshape(-1).view(np.uint8)


def _pieces(array: Array) -> list[Array]:
    raw = _raw(array)
    return [raw[start : start + _PIECE] for start in range(0, raw.size, _PIECE)]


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


class Group:
    """The ranks that one `group` attribute names.

    The engine calls each transfer with views of its own buffers: `x` to send and `y` to fill.
    """

    def __init__(self, job: "Job", name: str, comm: MPI.Intracomm, members: Sequence[int]) -> None:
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
        self._job.require_in_step()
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
        for part, total in zip(_pieces(x), _pieces(y), strict=True):
            self._comm.Allreduce([part, datatype], [total, datatype], op)

    def reduce_scatter(self, x: Array, y: Array, reduction: str) -> None:
        op, datatype = _reducer(reduction, x.dtype)
        if x.nbytes <= _PIECE:
            return self._comm.Reduce_scatter_block([_raw(x), datatype], [_raw(y), datatype], op)
        for root, block in enumerate(self._blocks(x)):
            for part, total in zip(_pieces(block), _pieces(y), strict=True):
                self._comm.Reduce([part, datatype], [total, datatype], op, root)

    def all_gather(self, x: Array, y: Array) -> None:
        if y.nbytes <= _PIECE:
            return self._comm.Allgather(_raw(x), _raw(y))
        self._exchange([x] * self.size, self._blocks(y))

    def broadcast(self, x: Array, y: Array, root: int) -> bool:
        """True on the root, whose result is `x` itself, so that `y` stays unfilled."""
        for piece in _pieces(x if self.rank == root else y):
            self._comm.Bcast(piece, root)
        return self.rank == root

    def all_to_all(self, x: Array, y: Array) -> None:
        if x.nbytes <= _PIECE:
            return self._comm.Alltoall(_raw(x), _raw(y))
        self._exchange(self._blocks(x), self._blocks(y))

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
        x, y = x.reshape(-1), y.reshape(-1)
        self._exchange(
            [x[start : start + count] for count, start in zip(*sent, strict=True)],
            [y[start : start + count] for count, start in zip(*received, strict=True)],
        )

    def _blocks(self, array: Array) -> list[Array]:
        return np.split(_raw(array), self.size)

    def _exchange(self, sent: Iterable[Array], received: Iterable[Array]) -> None:
        """Sends one block to each rank, and receives one from each."""
        requests = [
            start(piece, peer, _BLOCK)
            for start, blocks in ((self._comm.Irecv, received), (self._comm.Isend, sent))
            for peer, block in enumerate(blocks)
            for piece in _pieces(block)
        ]
        MPI.Request.Waitall(requests)

    def send(self, x: Array, target: int, tag: int) -> None:
        self._job.require_in_step()
        requests = [
            self._comm.isend((self.rank, tag, _describe(x), x.nbytes), target, _LABEL),
            *(self._comm.Isend(piece, target, _DATA) for piece in _pieces(x)),
        ]
        calls = self._job.count((self._name, "send", target, tag))
        receives = (self._name, "receive", self.rank, tag)
        self._job.wait(
            lambda: MPI.Request.Testall(requests), [self._members[target]], receives, calls
        )

    def receive(self, y: Array, source: int, tag: int) -> None:
        self._job.require_in_step()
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
            for piece in _pieces(data):
                self._comm.Recv(piece, source, _DATA)
            early.append((description, data))
