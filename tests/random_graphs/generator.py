"""Grows a program step by step, keeping each step that NumPy can compute stably."""

import math
import random
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from operators.arrays import ALL_TYPES, FLOATS, UNSIGNED, boolean, f32, i32, i64

from .interpreter import UNSUITABLE, WRITES, Interpreter, Value
from .program import RUNS, Input, Program, Ref, Step

SIZES = [0, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 4, 4, 4, 5, 6, 8, 17, 33]
# One graph in twelve is large enough to cross the edges of tiles, and to be shared among threads.
LARGE_SIZES = [1, 2, 2, 3, 7, 16, 24, 48, 64, 65, 130, 300]
MOST_DEPTH = 2


class Generator:
    """What recipes draw on. `parent` and `parameters` are given for a subgraph."""

    def __init__(self, seed, recipes, parent=None, parameters=()):
        self.rng, self.recipes = random.Random(seed), recipes
        self.data = np.random.default_rng(self.rng.getrandbits(32))
        self.depth = parent.depth + 1 if parent else 0
        self.interpreter, self.steps, self.pool, self.count = Interpreter({}), [], [], 0
        # Outputs that no other step may read.
        self.kept = []
        # A few types and sizes recur within a graph, so that its values fit together.
        self.types = parent.types if parent else [f32, f32, *self.rng.choices(ALL_TYPES, k=2)]
        self.sizes = parent.sizes if parent else LARGE_SIZES if self.chance(1 / 12) else SIZES
        self.named = {name: self.rng.choices(self.sizes, k=RUNS) for name in "abc"}
        # An input without a shape cannot be exported, so most graphs have none.
        self.unshaped = 0.5 * self.chance(0.12)
        self.parameters = [
            self._append(Step("Data", (Input(value.array.dtype, None),)), [value])[0]
            for value in parameters
        ]

    def chance(self, probability):
        return self.rng.random() < probability

    def between(self, low, high):
        return self.rng.randint(low, high)

    def one_of(self, *options):
        return self.rng.choice(options)

    def size(self):
        return self.rng.choice([*self.sizes[::2], *(sizes[0] for sizes in self.named.values())])

    def array(self, ref):
        return self.interpreter.read(ref).array

    def shape(self, ref):
        return self.array(ref).shape

    def dtype(self, ref):
        return self.array(ref).dtype

    def axis(self, ref, extra=0):
        rank = self.array(ref).ndim + extra
        return self.between(-rank, rank - 1)

    def axes(self, ref):
        rank = self.array(ref).ndim
        chosen = self.rng.sample(range(rank), self.between(min(rank, self.chance(0.9)), rank))
        return [axis - rank * self.chance(0.3) for axis in chosen]

    @contextmanager
    def large(self):
        """Lifts the limit on elements to that of a large graph."""
        sizes, self.sizes = self.sizes, LARGE_SIZES
        try:
            yield
        finally:
            self.sizes = sizes

    def _limit(self, count, dtype):
        if count > (40_000 if self.sizes is LARGE_SIZES and dtype in FLOATS else 2000):
            raise ValueError("too large")

    def _append(self, step, results):
        refs = tuple(Ref(self.count + i) for i in range(len(results)))
        self.count += len(refs)
        step = replace(step, results=refs)
        self.interpreter.store(step, results)
        self.steps.append(step)
        self.pool.extend(ref for ref, value in zip(refs, results, strict=True) if value)
        return refs

    def add(self, op, *arguments, ordered=True, **keywords):
        """Adds a node, and gives its result, or a tuple of them."""
        notes = {name: keywords.pop(name, None) for name in ("declares", "inherits", "known")}
        after = ()
        if ordered and self.pool and self.chance(0.06):
            after = (self.rng.choice(self.pool),)
        if op not in WRITES and self.chance(0.1):
            arguments = tuple(map(self._perhaps_copied, arguments))
        step = Step(op, arguments, keywords, after=after, **notes)
        results = self.interpreter.results_of(step)
        for value in filter(None, results):
            self._limit(value.array.size // 2, value.array.dtype)
        refs = self._append(step, results)
        return refs[0] if len(refs) == 1 else refs

    def _perhaps_copied(self, argument):
        """An `Identity` must change nothing."""
        if not isinstance(argument, Ref) or self.chance(0.5):
            return argument
        pool = list(self.pool)
        copy = self._append(Step("Identity", (argument,)), [self.interpreter.read(argument)])[0]
        self.pool = pool
        return copy

    def keep(self, ref):
        """Makes a value of the outer graph an output, which nothing else reads."""
        if self.depth:
            raise ValueError("a subgraph's outputs are fixed")
        self.pool.remove(ref)
        self.kept.append(ref)

    def sample(self, shape, dtype, low=None, high=None):
        """Mostly even, but also constant, sparse or, where no range is given, wide-ranging."""
        array, texture = self._even(shape, dtype, low, high), self.rng.random()
        if texture < 0.05 and array.size:
            return np.full(shape, array.flat[0])
        if texture < 0.15 and (low is None or low <= 0 <= high):
            return np.where(self.data.random(shape) < 0.2, array, np.zeros((), dtype))
        if texture < 0.22 and low is None and dtype in FLOATS:
            return np.asarray(array * 2.0 ** self.data.integers(-6, 5, shape)).astype(dtype)
        return array

    def filter(self, shape):
        """Often with all the digits of float32, as trained weights have."""
        if self.chance(0.4):
            return self.const(self.sample(shape, f32) / 8)
        return self.const(self.data.normal(0, 0.125, shape).astype(f32))

    def _even(self, shape, dtype, low, high):
        if dtype in FLOATS:
            low, high = (-2 if low is None else low), (2 if high is None else high)
            return np.asarray(self.data.integers(low * 8, high * 8 + 1, shape) / 8).astype(dtype)
        if low is None:
            low, high = (0, 1) if dtype == boolean else (0 if dtype in UNSIGNED else -6, 6)
        if 0 in shape:
            return np.zeros(shape, dtype)
        return np.asarray(self.data.integers(low, high + 1, shape)).astype(dtype)

    def const(self, array):
        ref = self.add("Const", np.asarray(array), ordered=False)
        self.pool.pop()
        return ref

    def fresh(self, shape, dtype, low=None, high=None, constant=0.4, *, alter=None, declares=None):
        """A new constant, or an input whose sizes may be named, unknown or left out."""

        def sample(shape):
            array = self.sample(tuple(shape), dtype, low, high)
            return alter(array) if alter else array

        self._limit(math.prod(shape), dtype)
        if self.depth or self.chance(constant):
            return self.add("Const", sample(shape), declares=declares)
        names = {sizes[0]: name for name, sizes in self.named.items()}
        declared = [names.get(size, size) for size in shape]
        shapes = [[self.named.get(n, [n] * RUNS)[run] for n in declared] for run in range(RUNS)]
        self._limit(max(map(math.prod, shapes)) // 4, dtype)
        feeds = tuple(map(sample, shapes))
        declared = tuple(-1 if self.chance(0.05) else size for size in declared)
        return self.input(
            Input(dtype, None if self.chance(self.unshaped) else declared, feeds), declares
        )

    def input(self, declared, declares=None):
        if self.depth:
            raise ValueError("a subgraph's inputs are fixed")
        step = Step("Data", (declared,), declares=declares)
        return self._append(step, [Value(declared.feeds[0])])[0]

    def setting(self, values):
        """Axes or sizes: usually written in the call, and sometimes fed."""
        if self.depth or (self.chance(0.9) and np.size(values)):
            return values if np.size(values) else self.const(np.array(values, i64))
        array = np.array(values, self.one_of(i32, i64) if np.all(np.abs(values) < 99) else i64)
        return self.input(Input(array.dtype, array.shape, (array,) * RUNS))

    def _existing(self, suits):
        found = [ref for ref in self.pool if suits(self.array(ref))]
        if not found:
            return None
        return found[-1] if self.chance(0.6) else self.rng.choice(found)

    def pick(self, types=ALL_TYPES, ranks=range(5)):
        """A recent value if one suits, and otherwise a new one."""
        found = self._existing(lambda x: x.dtype in types and x.ndim in ranks)
        if found and self.chance(0.95):
            return found
        dtype = self.rng.choice([t for t in self.types if t in types] or types)
        shape = tuple(self.size() for _ in range(self.rng.choice(ranks)))
        return self.fresh(shape, dtype, constant=0.15)

    def shaped(self, shape, dtype, constant=0.4):
        found = self._existing(lambda x: (x.shape, x.dtype) == (tuple(shape), dtype))
        if found and self.chance(0.5):
            return found
        return self.fresh(tuple(shape), dtype, constant=constant)

    def broadcasting(self, ref, dtype=None):
        """A value that broadcasts with `ref`."""
        shape, dtype = self.shape(ref), self.dtype(ref) if dtype is None else dtype

        def suits(x):
            pairs = zip(x.shape[::-1], shape[::-1], strict=False)
            return x.dtype == dtype and all(a == b or 1 in (a, b) for a, b in pairs)

        found = [other for other in self.pool if suits(self.array(other))]
        if found and self.chance(0.55):
            return self.rng.choice(found)
        tail = shape[self.between(0, len(shape)) :]
        return self.fresh(tuple(1 if self.chance(0.2) else size for size in tail), dtype)

    def indices(self, shape, extent, negative=False):
        return self.fresh(tuple(shape), self.one_of(i32, i64), -extent * negative, extent - 1)

    def subgraph(self, parameters):
        values = [p if isinstance(p, Value) else self.interpreter.read(p) for p in parameters]
        return Generator(self.rng.getrandbits(64), self.recipes, self, values)

    def grow(self, count):
        """Applies `count` recipes. One that NumPy refuses leaves nothing behind."""
        recipes, weights = self.recipes
        for _ in range(count * 4):
            steps, pool, kept = len(self.steps), list(self.pool), len(self.kept)
            variables = dict(self.interpreter.variables)
            try:
                self.rng.choices(recipes, weights)[0](self)
                count -= 1
            except UNSUITABLE:
                del self.steps[steps:], self.kept[kept:]
                self.pool, self.interpreter.variables = pool, variables
            if count == 0:
                break

    def program(self, outputs):
        return Program(tuple(self.steps), tuple(outputs))


def generate(seed, recipes):
    """The program for `seed`, its named sizes in each run, and the interpreter of its first run."""
    g = Generator(seed, recipes)
    while not g.pool:
        g.grow(g.between(2, 12))
    used = {ref for step in g.steps for ref in step.operands()}
    outputs = [ref for ref in g.pool if g.chance(0.06 if ref in used else 0.85)] or g.pool[-1:]
    # What a variable holds when it is itself an output is not specified.
    outputs = [g.add("Identity", y) if y in g.interpreter.bound else y for y in outputs]
    outputs += g.kept + outputs[:1] * g.chance(0.05)
    sizes = [{name: values[run] for name, values in g.named.items()} for run in range(RUNS)]
    return g.program(outputs), sizes, g.interpreter
