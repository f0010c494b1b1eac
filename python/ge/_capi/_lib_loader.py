"""Finds the libraries behind the builder. Here they are modules, and always installed."""

import importlib
from types import ModuleType

__all__ = ["get_generated_lib", "is_generated_lib_available", "load_base_lib"]


def load_base_lib() -> ModuleType:
    """The extension module that holds the builder."""
    return importlib.import_module("ge._native")


def is_generated_lib_available() -> bool:
    """Whether the operator functions can be used."""
    return True


def get_generated_lib() -> ModuleType:
    """The module that holds the operator functions."""
    return importlib.import_module("ge.es.all")
