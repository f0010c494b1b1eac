"""Tries a range of seeds, and keeps count of what they reached."""

from collections import Counter
from functools import partial

from . import (  # noqa: F401 (they register recipes)
    case_recipes,
    control_recipes,
    layout_recipes,
    precision_recipes,
    special_recipes,
    window_recipes,
)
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
        if fault := self.judge.fault(program, sizes, first, dumps=seed % 4 == 0):
            judge = partial(self.shrinking_judge.fault, sizes=sizes, dumps=fault.stage == "dumped")
            program, fault = shrink(program, fault, judge)
            return f"seed {seed}, {fault}\nsizes {sizes}\n{program}"
        return None
