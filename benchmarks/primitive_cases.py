"""Every primitive in every type, as an operator and as the NumPy that does the same."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

import ml_dtypes
import numpy as np
import scipy.special
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from ge.es import GraphBuilder, TensorHolder
from ge.es import all as es
from ge.graph import DataType, Graph

Array = NDArray[Any]
Type = np.dtype[Any]

FLOATS = [np.dtype(t) for t in (np.float32, np.float64, np.float16, ml_dtypes.bfloat16)]
INTEGERS = [np.dtype(f"{sign}int{bits}") for sign in ("", "u") for bits in (8, 16, 32, 64)]
BOOL, INT64 = np.dtype(bool), np.dtype(np.int64)
NUMBERS = FLOATS + INTEGERS
TYPES = [*NUMBERS, BOOL]
_GE_NAMES = {"float32": "FLOAT", "float64": "DOUBLE", "bfloat16": "BF16"}
GE_TYPE = {t: DataType["DT_" + _GE_NAMES.get(t.name, t.name.upper())] for t in TYPES}
# Of the size of the largest expected value.
TOLERANCE = dict(zip(FLOATS, (2e-6, 1e-13, 2e-3, 2e-2), strict=True))


@dataclass(frozen=True)
class Operand:
    """Seeded numbers from `low` up to `high`. Of bools, about `high` in a hundred are true."""

    dtype: Type
    shape: tuple[int, ...]
    low: float = -50
    high: float = 50


@dataclass(frozen=True)
class Case:
    name: str
    operands: Sequence[Operand]
    ours: Callable[..., Any]
    numpy: Callable[..., Any]
    # NumPy rounds after each addition, so its float64 result is the one to expect.
    sums: bool = False
    # The result of the primitive, where the operator makes its own results from that.
    inner_bytes: int = 0
    agrees: Callable[[Array], bool] | None = None

    def feeds(self, strided: bool) -> list[Array]:
        """A strided operand is every other element of its last axis."""
        return [_draw(operand, 1 + strided, seed) for seed, operand in enumerate(self.operands)]

    def graph(self, strided: bool) -> Graph:
        builder = GraphBuilder("primitive")
        operands = []
        for number, feed in enumerate(self.feeds(strided)):
            x = builder.create_input(number, data_type=GE_TYPE[feed.dtype], shape=feed.shape)
            steps = [1] * (feed.ndim - 1) + [2]
            operands.append(
                es.StridedSlice(x, [0] * feed.ndim, feed.shape, steps) if strided else x
            )
        results = self.ours(*operands or [builder])
        return builder.build_and_reset(
            [results] if isinstance(results, TensorHolder) else [*results]
        )

    def views(self, strided: bool) -> list[Array]:
        return [feed[..., :: 1 + strided] for feed in self.feeds(strided)]

    def is_right(self, results: Sequence[Array], strided: bool) -> bool:
        if self.agrees is not None:
            return self.agrees(results[0])
        views = self.views(strided)
        widen = self.sums and views[0].dtype in FLOATS
        expected = self.numpy(
            *[v.astype(float) if widen and v.dtype in FLOATS else v for v in views]
        )
        expected = expected if isinstance(expected, tuple) else (expected,)
        pairs = zip(results, map(np.asarray, expected), strict=True)
        return all(_is_close(found, wanted, widen) for found, wanted in pairs)


@lru_cache(16)
def _noise(shape: tuple[int, ...], seed: int) -> Array:
    return np.random.default_rng(seed).random(shape)


@lru_cache(32)
def _draw(operand: Operand, stretch: int, seed: int) -> Array:
    noise = _noise((*operand.shape[:-1], operand.shape[-1] * stretch), seed)
    if operand.dtype == BOOL:
        return noise < operand.high / 100
    low = max(operand.low, 0) if operand.dtype.kind == "u" else operand.low
    values = noise * (operand.high - low) + low
    return (values if operand.dtype in FLOATS else np.floor(values)).astype(operand.dtype)


def _is_close(found: Array, wanted: Array, is_wider: bool) -> bool:
    if found.shape != wanted.shape or not (is_wider or found.dtype == wanted.dtype):
        return False
    wanted = wanted.astype(found.dtype, copy=False)
    if found.tobytes() == wanted.tobytes():
        return True
    if found.dtype not in FLOATS:
        return False
    tolerance, found, wanted = TOLERANCE[found.dtype], found.astype(float), wanted.astype(float)
    scale = np.abs(wanted).max() if is_wider else np.abs(wanted)
    return bool(((found == wanted) | (np.abs(found - wanted) <= tolerance * scale)).all())


def _truncating_divide(a: Array, b: Array) -> Array:
    return a // b if a.dtype.kind == "u" else (a - np.fmod(a, b)) // b


def _floored_quotient(a: Array, b: Array) -> Array:
    wide = np.promote_types(a.dtype, np.float32)
    return np.floor(np.divide(a, b, dtype=wide)).astype(a.dtype, copy=False)


def maps(shape: tuple[int, int]) -> Iterator[Case]:
    def each(
        op: str, numpy: Callable[..., Any], types: list[Type], *ranges: tuple[float, float]
    ) -> Iterator[Case]:
        for t in types:
            operands = [Operand(t, shape, *limits) for limits in ranges]
            yield Case(f"{op} {t}", operands, getattr(es, op), numpy)

    wide, unit, small, positive = (-50, 50), (-0.99, 0.99), (-8, 8), (1, 50)
    for op, numpy in {"Neg": np.negative, "Abs": np.abs, "Sign": np.sign}.items():
        yield from each(op, numpy, NUMBERS, wide)
    for limits, functions in [
        (
            wide,
            {"Floor": np.floor, "Ceil": np.ceil, "Rint": np.rint, "Trunc": np.trunc, "Sin": np.sin},
        ),
        (wide, {"Cos": np.cos, "Tan": np.tan, "Atan": np.arctan, "Asinh": np.arcsinh}),
        (
            small,
            {"Exp": np.exp, "Expm1": np.expm1, "Sinh": np.sinh, "Cosh": np.cosh, "Tanh": np.tanh},
        ),
        (small, {"Erf": lambda x: scipy.special.erf(x).astype(x.dtype, copy=False)}),
        (small, {"Sigmoid": lambda x: np.reciprocal(np.exp(-x) + x.dtype.type(1))}),
        (positive, {"Sqrt": np.sqrt, "Log": np.log, "Log1p": np.log1p, "Acosh": np.arccosh}),
        (unit, {"Asin": np.arcsin, "Acos": np.arccos, "Atanh": np.arctanh}),
    ]:
        for op, numpy in functions.items():
            yield from each(op, numpy, FLOATS, limits)
    for types, functions in [
        (NUMBERS, {"Add": np.add, "Sub": np.subtract, "Mul": np.multiply}),
        (NUMBERS, {"Maximum": np.maximum, "Minimum": np.minimum}),
        (NUMBERS, {"Less": np.less, "LessEqual": np.less_equal}),
        (TYPES, {"Equal": np.equal, "NotEqual": np.not_equal}),
        (INTEGERS, {"BitwiseAnd": np.bitwise_and, "BitwiseOr": np.bitwise_or}),
        (INTEGERS, {"BitwiseXor": np.bitwise_xor}),
        ([BOOL], {"LogicalAnd": np.logical_and, "LogicalOr": np.logical_or}),
        (FLOATS, {"Atan2": np.arctan2}),
    ]:
        for op, numpy in functions.items():
            yield from each(op, numpy, types, wide, wide)
    for types, functions in [
        (FLOATS, {"Div": np.divide, "FloorDiv": _floored_quotient}),
        (INTEGERS, {"TruncateDiv": _truncating_divide, "FloorDiv": np.floor_divide}),
        (NUMBERS, {"Mod": np.fmod, "FloorMod": np.mod}),
    ]:
        for op, numpy in functions.items():
            yield from each(op, numpy, types, wide, (1, 9))
    yield from each("Invert", np.invert, INTEGERS, wide)
    yield from each("LogicalNot", np.logical_not, [BOOL], wide)
    yield from each("Pow", np.power, NUMBERS, (1, 9), (0, 5))
    yield from each("LeftShift", np.left_shift, INTEGERS, wide, (0, 8))
    yield from each("RightShift", np.right_shift, INTEGERS, wide, (0, 8))
    for t in TYPES:
        x = Operand(t, shape)
        yield Case(f"Select {t}", [Operand(BOOL, shape), x, x], es.SelectV2, np.where)
        for target in (other for other in TYPES if other != t):
            ours, numpy = partial(es.Cast, dst_type=GE_TYPE[target]), partial(_cast, target)
            yield Case(f"Cast {t} to {target}", [Operand(t, shape, 0)], ours, numpy)


def _cast(target: Type, x: Array) -> Array:
    return x.astype(target)


def _along(function: Callable[..., Any], axis: int | None, x: Array) -> Any:
    return function(x, axis, x.dtype)


def _mean(axis: int | None, x: Array) -> Any:
    return np.mean(x, axis).astype(x.dtype)


def _sort(axis: int, x: Array) -> tuple[Array, Array]:
    order = np.argsort(x, axis, kind="stable")
    return np.take_along_axis(x, order, axis), order.astype(np.int32)


def along_axes(shape: tuple[int, int]) -> Iterator[Case]:
    forms = {"all": ((shape[0] * shape[1],), 0), "rows": (shape, 1), "columns": (shape, 0)}
    for (form, (sizes, axis)), t in ((form, t) for form in forms.items() for t in TYPES):
        x = Operand(t, sizes)
        # Products that neither vanish nor overflow; bools that NumPy must read to the end.
        factors = Operand(t, sizes, 0.9999, 1.0001) if t in FLOATS else Operand(t, sizes, 1, 4)
        terms = Operand(t, sizes, -0.01, 0.02) if t in FLOATS else x
        none, every = Operand(t, sizes, high=0), Operand(t, sizes, high=100)
        rows: list[tuple[str, Operand, Callable[..., Any], bool]]
        if t == BOOL:
            rows = [
                ("ReduceAny", none, partial(np.any, axis=axis), False),
                ("ReduceAll", every, partial(np.all, axis=axis), False),
                ("ArgMaxV2", none, partial(np.argmax, axis=axis), False),
            ]
        else:
            rows = [
                ("ReduceSum", terms, partial(_along, np.sum, axis), True),
                ("ReduceProd", factors, partial(_along, np.prod, axis), True),
                ("ReduceMean", terms, partial(_mean, axis), True),
                ("ReduceMax", x, partial(np.max, axis=axis), False),
                ("ReduceMin", x, partial(np.min, axis=axis), False),
                ("ArgMaxV2", x, partial(np.argmax, axis=axis), False),
                ("ArgMin", x, partial(np.argmin, axis=axis), False),
                ("Cumsum", terms, partial(_along, np.cumsum, axis), True),
                ("Cumprod", factors, partial(_along, np.cumprod, axis), True),
                ("Sort", x, partial(_sort, axis), False),
            ]
        for op, operand, numpy, sums in rows:
            positions = INT64.itemsize * shape[0] * shape[1] if op == "Sort" else 0
            ours = partial(_with_axis, op, axis)
            yield Case(f"{op} {t} {form}", [operand], ours, numpy, sums, positions)


def _with_axis(op: str, axis: int, x: TensorHolder) -> Any:
    return getattr(es, op)(x, [axis] if op.startswith("Reduce") else axis)


def _scatter(how: np.ufunc | None, data: Array, indices: Array, updates: Array) -> Array:
    result = data.copy()
    if how is None:
        result[indices] = updates
    else:
        how.at(result, indices, updates)
    return result


def _by_rows(op: Callable[..., Any], x: Any, indices: Any, updates: Any) -> Any:
    return op(x, es.Unsqueeze(indices, axes=[1]), updates)


def indexing(shape: tuple[int, int]) -> Iterator[Case]:
    (rows, columns), count = shape, shape[0] * shape[1]
    for t in TYPES:
        x, flat = Operand(t, shape), Operand(t, (count,))
        of_rows, of_flat = Operand(INT64, (rows,), 0, rows), Operand(INT64, (count,), 0, count)
        for form, axis, operands in [
            ("elements", 0, [flat, of_flat]),
            ("rows", 0, [x, of_rows]),
            ("columns", 1, [x, Operand(INT64, (columns,), 0, columns)]),
        ]:
            ours, numpy = partial(es.GatherV2, axis=axis), partial(np.take, axis=axis)
            yield Case(f"Gather {t} {form}", operands, ours, numpy)
        ours, numpy = partial(es.GatherElements, dim=1), partial(np.take_along_axis, axis=1)
        yield Case(f"GatherElements {t}", [x, Operand(INT64, shape, 0, columns)], ours, numpy)
        ways = {
            "none": None,
            "add": np.add,
            "mul": np.multiply,
            "max": np.maximum,
            "min": np.minimum,
        }
        for name, how in ways.items() if t != BOOL else [("none", None)]:
            factors = Operand(t, (count,), 0, 2)
            ours = partial(es.ScatterElements, reduction=name)
            operands = [flat, of_flat, factors]
            yield Case(f"Scatter {t} {name}", operands, ours, partial(_scatter, how), sums=True)
        for name, op in {"none": es.TensorScatterUpdate, "add": es.TensorScatterAdd}.items():
            if t != BOOL or name == "none":
                ours, numpy = partial(_by_rows, op), partial(_scatter, ways[name])
                yield Case(f"Scatter {t} {name} rows", [x, of_rows, x], ours, numpy, sums=True)
        sparse = Operand(t, shape, 0, 2) if t in INTEGERS else x
        yield Case(f"NonZero {t}", [sparse], es.Where, np.argwhere)
    for t in INTEGERS:
        operands = [Operand(FLOATS[0], (100,)), Operand(t, (count,), 0, 100)]
        yield Case(f"Index {t}", operands, partial(es.GatherV2, axis=0), np.take)


def _concat(axis: int, *parts: TensorHolder) -> TensorHolder:
    return es.ConcatV2([*parts], axis)


def _concatenate(axis: int, *parts: Array) -> Array:
    return np.concatenate(parts, axis)


def _reinterpret(target: Type, x: Array) -> Array:
    result = x.copy().view(target)
    return result.reshape(*x.shape, -1) if target.itemsize < x.itemsize else result


def _uniform(shape: tuple[int, int], t: Type, builder: GraphBuilder) -> TensorHolder:
    return es.RandomUniform(builder.create_vector_int64(shape), GE_TYPE[t], seed=1)


def _random(shape: tuple[int, int], t: Type) -> Array:
    return (
        np.random.default_rng(1)
        .random(shape, np.promote_types(t, np.float32))
        .astype(t, copy=False)
    )


def _is_uniform(y: Array) -> bool:
    y = y.astype(float)
    return bool(y.min() >= 0 and y.max() < 1 and abs(y.mean() - 0.5) < 0.005 + 2 / y.size**0.5)


def movement(shape: tuple[int, int]) -> Iterator[Case]:
    pads, count = [[1, 2], [3, 4]], shape[0] * shape[1]
    for t in TYPES:
        x, row = Operand(t, shape), Operand(t, shape[1:])
        yield Case(f"Transpose {t}", [x], lambda x: es.Transpose(x, [1, 0]), lambda x: x.T.copy())
        yield Case(f"Reverse {t}", [x], lambda x: es.ReverseV2(x, [1]), lambda x: x[:, ::-1].copy())
        ours, numpy = lambda x: es.BroadcastTo(x, shape), lambda x: np.broadcast_to(x, shape).copy()
        yield Case(f"Broadcast {t}", [row], ours, numpy)
        yield Case(f"Pad {t}", [x], lambda x: es.Pad(x, pads), lambda x: np.pad(x, pads))
        for axis, form in enumerate(["rows", "columns"]):
            yield Case(
                f"Concat {t} {form}", [x, x], partial(_concat, axis), partial(_concatenate, axis)
            )
        byte = np.dtype(np.uint8)
        yield Case(
            f"Bitcast {t}",
            [x],
            partial(es.Bitcast, type=GE_TYPE[byte]),
            partial(_reinterpret, byte),
        )
    for t in FLOATS:
        ours, numpy = partial(_uniform, shape, t), partial(_random, shape, t)
        yield Case(f"Random {t}", [], ours, numpy, agrees=_is_uniform)
    limit = Operand(INT64, (1,), count, count + 1)
    yield Case("Iota int64", [limit], lambda n: es.Range(0, n, 1), lambda n: np.arange(n[0]))


def _convolve(x: Array, weights: Array) -> Array:
    windows = sliding_window_view(x, weights.shape[:2], (1, 2))
    return np.tensordot(windows, weights, [(4, 5, 3), (0, 1, 2)])


def _max_pool(x: Array) -> Array:
    rows = np.maximum(x[:, :-1:2], x[:, 1::2])
    return np.maximum(rows[:, :, :-1:2], rows[:, :, 1::2])


def products(shape: tuple[int, int]) -> Iterator[Case]:
    """Shallow ones, since NumPy has no fast loop for most types."""
    rows, columns = shape
    image = (1, rows // 4 + 3, columns // 4 + 3, 16)
    for t in NUMBERS:
        a, b = Operand(t, (rows, 16), -2, 3), Operand(t, (16, columns), -2, 3)
        # Products of bytes are int32.
        multiply = partial(np.matmul, dtype=np.int32) if t.itemsize == 1 else np.matmul
        yield Case(f"MatMul {t}", [a, b], es.MatMul, multiply, sums=True)
        pool = partial(es.MaxPool, ksize=[1, 2, 2, 1], strides=[1, 2, 2, 1], padding="VALID")
        yield Case(f"Pool {t}", [Operand(t, image)], pool, _max_pool)
    for t in FLOATS:
        conv = partial(es.Conv2D, strides=[1] * 4, pads=[0] * 4)
        operands = [
            Operand(t, image, -1, 1),
            Operand(t, (3, 3, 16, 4 if t.itemsize == 2 else 16), -1, 1),
        ]
        yield Case(f"Conv {t}", operands, conv, _convolve, sums=True)


FAMILIES = (maps, along_axes, indexing, movement, products)
