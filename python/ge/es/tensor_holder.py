"""A tensor of a graph that is being built."""

from ge._native import TensorHolder

__all__ = ["TensorHolder"]
