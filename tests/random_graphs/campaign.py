"""Tries a range of seeds, and keeps count of what they reached."""

from collections import Counter

# These modules register their recipes.
from . import control_recipes, kernel_recipes, layer_recipes, network_recipes  # noqa: F401
from .generator import generate
from .judge import Judge
from .recipes import RECIPES, WEIGHTS
from .shrinker import shrink


class Campaign:
    def __init__(self, folder, onnx=True):
        self.judge, self.shrinking_judge = Judge(folder, onnx), Judge(folder, onnx)
        self.reached, self.graphs = Counter(), 0

    def attempt(self, seed):
        """The report of a fault with its shrunk program, or None."""
        program, sizes, first = generate(seed, (RECIPES, WEIGHTS))
        self.reached.update(program.operators())
        self.graphs += 1
        if fault := self.judge.fault(program, sizes, first):
            program, fault = shrink(program, fault, lambda p: self.shrinking_judge.fault(p, sizes))
            return f"seed {seed}, {fault}\nsizes {sizes}\n{program}"
        return None
