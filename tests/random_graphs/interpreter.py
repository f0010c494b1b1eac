"""Runs a program in NumPy, and measures how far rounding may move each value.

Beside a value that was rounded go a few shadows, into which noise of the size of a rounding error
is put at every step. Their spread is the tolerance. Where they disagree on an integer or a shape,
or spread widely, no implementation could be called wrong, and the run is `Unstable`.

A sum or a softmax of exact operands is held to more: each element has a bound of its own, from the
terms that it is made of.
"""

import functools
import itertools
from dataclasses import dataclass

import numpy as np

from operators.arrays import FLOATS, bf16, difference, f16, f32, f64, i32
from operators.model import MODEL, indexing, shapes

from .layouts import evaluate_in
from .program import Number, Ref, substitute

SHADOWS = 4
NOISE = {f64: 2.0**-49, f32: 2.0**-20, f16: 2.0**-10, bf16: 2.0**-7}
LARGEST, WIDEST_SPREAD, MOST_ELEMENTS = 3e4, 0.05, 100_000


def _names(text):
    return set(text.split())


# Operators that only move, pick or compare values.
_MOVING = {name for name in MODEL if name in vars(shapes) or name in vars(indexing)}
EXACT = (_MOVING - {name for name in _MOVING if "Scatter" in name}) | _names(
    """Identity IdentityN TensorMove StopGradient Neg Abs Sign Floor Ceil Trunc Round Rint
    Maximum Minimum Relu Relu6 ClipByValue ClipByValueV2 Select SelectV2 MaskedFill
    ZerosLike OnesLike ReduceMax ReduceMaxD ReduceMin ReduceMinD ArgMaxWithValue
    ArgMinWithValue Sort TopK TopKV2 MaxPoolV3 TransData ResizeNearestNeighborV2
    ResizeNearestNeighborV2D MaxPool MaxPool3D OnnxMaxPool MaxPoolWithArgmaxV1 RandomShuffle
    RandomUniform RandomStandardNormal TruncatedNormal
    HcomAllReduce HcomAllGather HcomAllToAll HcomBroadcast HcomReduceScatter"""
)
# Operators that do not round while their operands and results have few digits.
POLYNOMIAL = _MOVING | _names(
    """Add AddV2 AddN Adds Sub Mul Muls Axpy Square BiasAdd Cast CastLike ReduceSum ReduceSumD
    Cumsum CumsumD MatMul MatMulV2 BatchMatMul BatchMatMulV2 Conv2D"""
)
# Sums of products. Given the magnitudes of their operands, they give those of their terms.
SUMS = _names(
    """MatMul MatMulV2 BatchMatMul BatchMatMulV2 GEMM FullyConnection Conv2D Conv3D DepthwiseConv2D
    OnnxConv OnnxConvTranspose Conv2DTranspose Conv2DTransposeD Deconvolution ReduceSum ReduceSumD
    ReduceMean ReduceMeanD Cumsum CumsumD AvgPool AvgPoolV2 AvgPool3D GlobalAveragePool"""
)
# Operators whose result jumps where their last operand is zero.
JUMPS_AT_ZERO = _names(
    "Where NonZero Div RealDiv TruncateDiv FloorDiv DivNoNan Mod TruncateMod FloorMod"
)
# Operators that give the positions of the largest or the smallest values along an axis.
ARG_EXTREMES = _names("ArgMaxV2 ArgMaxD ArgMin ArgMinD ArgMaxWithValue ArgMinWithValue")
WRITES = {
    "Assign": None,
    "AssignAdd": "Add",
    "AssignSub": "Sub",
    "ScatterUpdate": "ScatterUpdate",
    "ScatterAdd": "ScatterAdd",
    "ScatterNdUpdate": "ScatterNdUpdate",
    "Scatter": "Scatter",
}


class Unstable(Exception):
    """Rounding alone could change the outcome."""


# What NumPy raises for operands that do not suit an operator.
UNSUITABLE = (ValueError, IndexError, OverflowError, ZeroDivisionError, Unstable)


@dataclass(frozen=True)
class Value:
    array: np.ndarray
    shadows: tuple = ()
    bounds: np.ndarray | None = None  # Of each element's rounding error.

    def version(self, shadow):
        return self.shadows[shadow] if self.shadows else self.array

    @functools.cached_property
    def spread(self):
        """The furthest that a shadow strays from any element."""
        if not self.shadows:
            return 0
        return _magnitude(np.array(self.shadows, f64) - self.array.astype(f64))


def _has_few_digits(array):
    grid, bound = (4, 8) if array.itemsize == 2 else (1024, 1024)
    wide = array.astype(f64)
    return np.all((wide * grid % 1 == 0) & (abs(wide) <= bound))


def _magnitude(array):
    return abs(array.astype(f64)).max(initial=0)


def _refuse_overflow(factors):
    """A partial product may overflow in one order and not in another."""
    bits = np.log2(abs(factors.astype(f64)).clip(1)).sum()
    if bits > (100 if factors.dtype in FLOATS else 50):
        raise Unstable


def _rounds(op, operands, result, terms):
    """Whether exact operands may give an inexact result. `terms` are the magnitudes of a sum's."""
    if op in ("Div", "RealDiv") and result.itemsize > 2:
        dividend, divisor = (value.array.astype(f64) for value in operands)
        return not (_has_few_digits(result) and np.all(result * divisor == dividend))
    if terms is not None and result.itemsize > 2 and _magnitude(terms) > 2**13:
        return True
    return op not in POLYNOMIAL or not _has_few_digits(result)


def _beside(tensor, number):
    """A written number takes the tensor's type, unless that is a lesser kind."""
    dtype = tensor.dtype
    if isinstance(number, float) and dtype not in FLOATS:
        dtype = f32
    with np.errstate(over="ignore"):
        return Value(np.array(number, dtype))


def _refuse_near_zero(value):
    """Noise never lands on zero itself, so the shadows would all agree."""
    if value.shadows and np.any(abs(value.array.astype(f64)) <= value.spread):
        raise Unstable


def _refuse_near_ties(op, value, axis):
    """Shadows may move two elements alike, and so agree on an order that rounding decides."""
    if not value.shadows:
        return
    lines = np.moveaxis(value.array.astype(f64), axis, -1)
    gaps = np.diff(np.sort(lines))
    if op in ARG_EXTREMES:
        gaps = gaps[..., -1:] if "Max" in op else gaps[..., :1]
    if np.any(gaps <= value.spread):
        raise Unstable


class Interpreter:
    """The values of one graph in one run. A dead value is None."""

    def __init__(self, variables):
        self.values, self.variables, self.bound = {}, variables, set()

    @functools.cached_property
    def rng(self):
        return np.random.default_rng(0)

    def read(self, ref):
        return self.variables[ref] if ref in self.bound else self.values[ref]

    def run(self, program, inputs):
        inputs = iter(inputs)
        for step in program.steps:
            results = [next(inputs)] if step.op == "Data" else self.results_of(step)
            self.store(step, results)
        return [self.read(ref) for ref in program.outputs]

    def store(self, step, results):
        if step.op == "Data" and step.arguments[0].is_written:
            self.variables[step.results[0]] = results[0]
            self.bound.add(step.results[0])
        elif step.op == "Variable":
            self.variables.setdefault(step.results[0], results[0])
            self.bound.add(step.results[0])
        elif step.op in WRITES:
            self.variables[step.arguments[0]] = results[0]
        self.values.update(zip(step.results, results, strict=True))

    def results_of(self, step):
        if step.op in ("Const", "Variable"):
            return [Value(step.arguments[0])]
        arguments = substitute(list(step.arguments), Ref, self.read)
        operands = [self.read(ref) for ref in step.operands()]
        if step.op != "Merge" and any(value is None for value in operands):
            return [None] * max(len(step.results), 1)
        if step.known:
            arrays, results = step.known
            pairs = zip(operands, arrays, strict=True)
            if any(value.shadows or difference(value.array, array, 0, 0) for value, array in pairs):
                raise Unstable
            return list(results)
        if any(isinstance(argument, Number) for argument in step.arguments):
            arguments = substitute(arguments, Number, lambda n: _beside(operands[0].array, n.value))
            operands = [value for value in arguments if isinstance(value, Value)]
        if control := getattr(self, f"_{step.op}", None):
            return control(*arguments)
        keywords = {key: substitute(value, Ref, self.read) for key, value in step.keywords.items()}
        op = WRITES.get(step.op, step.op)
        return self._compute(op, step.inherits, arguments, keywords, operands)

    def _compute(self, op, layout, arguments, keywords, operands):
        def apply(to_array):
            named = {key: substitute(tree, Value, to_array) for key, tree in keywords.items()}
            return evaluate_in(layout, op, *substitute(arguments, Value, to_array), **named)

        def magnitudes(value):
            if value.array.dtype not in FLOATS:
                return value.array
            sizes = abs(value.array.astype(f64))
            if op in ("Conv2D", "OnnxConv") and value is arguments[1] and sizes.ndim == 4:
                # What is promised is a bound by the pixels of an output's window, whichever tap
                # each meets.
                taps = (0, 1) if keywords.get("data_format") == "NHWC" else (2, 3)
                return np.broadcast_to(sizes.max(taps, keepdims=True), sizes.shape)
            return sizes

        if op.startswith("ReduceProd"):
            _refuse_overflow(operands[0].array)
        if op in JUMPS_AT_ZERO:
            _refuse_near_zero(operands[-1])
        elif op in ("TopK", "TopKV2"):
            _refuse_near_ties(op, operands[0], keywords.get("dim", -1))
        elif op in ARG_EXTREMES or op == "Sort":
            axis = substitute(arguments[1], Value, lambda value: value.array)
            _refuse_near_ties(op, operands[0], np.asarray(axis).item())
        elif op in ("Equal", "NotEqual") and any(value.shadows for value in operands):
            a, b = operands
            if np.any(abs(a.array.astype(f64) - b.array.astype(f64)) <= a.spread + b.spread):
                raise Unstable
        arrays, shadowed = apply(lambda value: value.array), any(v.shadows for v in operands)
        shadows = [arrays] * SHADOWS
        if shadowed:
            shadows = [apply(lambda value, k=k: value.version(k)) for k in range(SHADOWS)]
        if op.startswith("Cast") and arrays[0].dtype == bool:
            _refuse_near_zero(operands[0])
        is_sum = op in SUMS and not shadowed and arrays[0].dtype in FLOATS
        terms = apply(magnitudes)[0] if is_sum else None
        results = []
        for array, versions in zip(arrays, zip(*shadows, strict=True), strict=True):
            if array.size > MOST_ELEMENTS or any(v.shape != array.shape for v in versions):
                raise Unstable
            if array.dtype in FLOATS:
                results.append(self._rounded(op, operands, array, versions, terms))
            elif not shadowed or all(np.array_equal(v, array) for v in versions):
                results.append(Value(array))
            else:
                raise Unstable
        return results

    def _rounded(self, op, operands, array, versions, terms):
        shadowed, is_wide = any(value.shadows for value in operands), array.itemsize > 2
        magnitude, bounds = _magnitude(array), None
        if not magnitude <= (LARGEST if terms is None or not is_wide else 1e30):
            raise Unstable
        if op not in EXACT and (shadowed or _rounds(op, operands, array, terms)):
            floats = (value.array for value in operands if value.array.dtype in FLOATS)
            scale = max(map(_magnitude, floats), default=0)
            floor = max(min(scale, 8), 0.25)
            if terms is not None:
                bounds, floor = terms, np.maximum(terms, floor)
            elif op == "SoftmaxV2" and is_wide and not shadowed:
                bounds = floor = array.astype(f64) * (1 + scale) + np.finfo(f32).tiny / NOISE[f32]
            versions = self._noisy(versions, floor)
        elif not shadowed or all(np.array_equal(v, array) for v in versions):
            versions = ()
        value = Value(array, versions, None if bounds is None else NOISE[array.dtype] * bounds)
        if not value.spread <= WIDEST_SPREAD * (1 + magnitude):
            raise Unstable
        return value

    def _noisy(self, versions, floor):
        """The first shadow always errs upward and the second downward; the others at random."""
        wide, dtype = np.array(versions, f64), versions[0].dtype
        signs = np.sign(self.rng.random(wide.shape) - 0.5)
        signs[0], signs[1] = 1, -1
        with np.errstate(all="ignore"):
            noise = signs * NOISE[dtype] * np.maximum(abs(wide), floor)
            return tuple(map(np.asarray, (wide + noise).astype(dtype)))

    def _call(self, body, inputs):
        inner = Interpreter(self.variables)
        inner.rng = self.rng
        return inner.run(body, inputs)

    def _Assign(self, variable, value):
        if variable.array.shape != value.array.shape:
            raise ValueError("a variable keeps its shape")
        return [value]

    def _Assert(self, condition, _data):
        if not condition.array:
            raise ValueError("it fails")
        return []

    def _If(self, condition, inputs, _count, then, otherwise):
        return self._call(then if condition.array else otherwise, inputs)

    def _Case(self, index, inputs, _count, branches):
        chosen = index.array.item()
        return self._call(branches[chosen if 0 <= chosen < len(branches) else -1], inputs)

    def _PartitionedCall(self, inputs, _count, body):
        return self._call(body, inputs)

    def _While(self, carried, _count, condition, body):
        while self._call(condition, carried)[0].array:
            carried = self._call(body, carried)
        return carried

    def _For(self, start, limit, delta, carried, _count, body):
        start, limit = (n.array.item() if isinstance(n, Value) else n for n in (start, limit))
        for i in itertools.takewhile(lambda i: i * abs(delta) < abs(limit - start), range(99)):
            carried = self._call(body, [Value(np.array(start + i * delta, i32)), *carried])
        return carried

    def _Switch(self, data, predicate):
        return [None, data] if predicate.array else [data, None]

    def _Merge(self, inputs):
        (position,) = (i for i, value in enumerate(inputs) if value is not None)
        return [inputs[position], Value(np.array(position, i32))]
