"""GE's questions about its generated operator library, which here is always built in."""

import importlib
from types import ModuleType


def is_generated_lib_available() -> bool:
    """Whether the operator functions can be used."""
    return True


def get_generated_lib() -> ModuleType:
    """The module that holds the operator functions."""
    return importlib.import_module("ge.es.all")
