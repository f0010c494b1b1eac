"""The ranks of a program that `mpiexec` started, and the groups that collectives name.

Without a launcher there is one rank, and nothing more needs installing.
"""

import operator
from collections.abc import Iterable

from ge import _native
from ge._mpi import launch

__all__ = ["WORLD", "create_group", "join", "rank", "size"]

WORLD = launch.WORLD

_launch = launch.detect()
_names = {WORLD}


def _place(group: str) -> tuple[int, int]:
    if group not in _names:
        raise ValueError(f"there is no group {group!r}")
    return _launch.place(group) if _launch else (0, 1)


def join() -> None:
    """Waits until every rank has joined the job, as each otherwise does at its first collective.

    A program that uses `mpi4py` itself calls this on every rank if its first `Hcom` operator runs
    on only some of them.
    """
    if _launch:
        _launch.join()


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
    if _launch:
        _launch.join().create_group(name, members)
    else:
        _native.add_lone_group(name)
    _names.add(name)
