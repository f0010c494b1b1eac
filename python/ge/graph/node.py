"""One operator in a graph."""

from typing import NamedTuple

from ge._native import Node

__all__ = ["Node", "Source"]


class Source(NamedTuple):
    """The line of a program that made a node."""

    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"
