"""Turns `REG_OP` headers into modules of operator functions."""

import os
import warnings
from types import ModuleType

from ge import _native


def _module(name: str, source: str, problems: list[str]) -> ModuleType:
    for problem in problems:
        warnings.warn(problem, stacklevel=3)
    module = ModuleType(name)
    exec(compile(source, f"<{name}>", "exec"), vars(module))
    return module


def load_prototypes(*paths: str | os.PathLike[str]) -> ModuleType:
    """Returns a module with one function for each prototype in these headers or folders.

    A faulty prototype is left out, with a warning that gives the file, line and column. If none is
    left, one `GeError` lists every fault.
    """
    if not paths:
        raise TypeError("load_prototypes() needs at least one header or folder")
    return _module("prototypes", *_native.source_of_headers([os.fspath(path) for path in paths]))


def parse_prototypes(text: str) -> ModuleType:
    """As `load_prototypes`, for the text of a header."""
    return _module("prototypes", *_native.source_of_text(text))
