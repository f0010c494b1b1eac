"""Scopes. Each thread and asyncio task has its own, they nest, and an exception unwinds them."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar

from ge._native import Scope, TensorHolder

_OPEN: ContextVar[Scope | None] = ContextVar("ge.es.scope", default=None)

open_scope = _OPEN.get


@contextmanager
def entered(scope: Scope | None) -> Iterator[None]:
    token = _OPEN.set(scope)
    try:
        yield
    finally:
        _OPEN.reset(token)


def _outer() -> Scope:
    return open_scope() or Scope()


@contextmanager
def attr_scope(attrs: Mapping[str, object]) -> Iterator[None]:
    """Gives `attrs` to every node made inside it, inputs and constants included.

    An inner scope wins on the same key. An attribute that the prototype declares is left alone.
    """
    with entered(_outer().with_attrs(attrs)):
        yield


@contextmanager
def control_dependency_scope(tensors: Iterable[TensorHolder]) -> Iterator[None]:
    """Makes every node made inside it wait for the nodes of `tensors`.

    Nodes of another builder are left alone, so a subgraph can be built inside it.
    """
    with entered(_outer().with_dependencies(tensors)):
        yield


@contextmanager
def name_scope(prefix: str) -> Iterator[None]:
    """Puts `prefix/` before the name of every node made inside it."""
    with entered(_outer().with_prefix(prefix)):
        yield
