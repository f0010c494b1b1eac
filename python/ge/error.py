"""The exception that `ge` raises."""

__all__ = ["GeError"]


class GeError(RuntimeError):
    """A graph cannot be built, checked, read, written or run.

    A bad argument raises `TypeError` or `ValueError` instead.
    """
