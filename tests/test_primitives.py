"""The steps of single primitives against NumPy: every type, accuracy and long sums."""

import runpy
from functools import partial

import ml_dtypes
import numpy as np
import pytest

import ge
from ge.error import GeError
from ge.es import GraphBuilder
from ge.es import all as es
from support import ROOT

SWEEP = runpy.run_path(str(ROOT / "benchmarks/primitive_cases.py"))


def apply(function, *feeds):
    b = GraphBuilder()
    inputs = [b.create_input(number, data_type=feed.dtype) for number, feed in enumerate(feeds)]
    return ge.compile(b.build_and_reset([function(*inputs)]))(*feeds)[0]


@pytest.mark.parametrize("optimize", [False, True], ids=["reference", "optimised"])
@pytest.mark.parametrize("family", SWEEP["FAMILIES"], ids=lambda family: family.__name__)
def test_the_benchmarks_cases_agree_with_numpy_at_an_odd_size(family, optimize):
    wrong = []
    for case in family((19, 71)):
        for strided in (False, True):
            results = ge.compile(case.graph(strided), optimize=optimize)(*case.feeds(strided))
            with np.errstate(all="ignore"):
                if not case.is_right(results, strided):
                    wrong.append((case.name, strided))
    assert not wrong


def everywhere(dtype, seed):
    """Numbers of every size, and more where the functions bend, cancel or overflow."""
    rng, info = np.random.default_rng(seed), np.finfo(dtype)
    near = 2.0 ** rng.uniform(-info.nmant, 0, 5000) * rng.choice([-1, 1], 5000)
    special = [0, 0.5, 1, 2, 3, np.inf, np.nan, info.max, info.tiny, info.smallest_subnormal]
    parts = [
        *(rng.uniform(0, top, 10_000) for top in (1, 4, 110, 760, 1e5)),
        2.0 ** rng.uniform(-30, 45, 10_000),
        np.pi / 2 * rng.integers(1, 50_000, 10_000),
        1 + near,
        np.repeat(special, 200),
    ]
    bits = np.frombuffer(rng.bytes(20_000 * info.bits // 8), dtype)
    x = np.concatenate([np.concatenate(parts).astype(dtype), bits])
    return rng.permutation(np.concatenate([x, -x]))


FUNCTIONS = {
    "Exp": np.exp,
    "Expm1": np.expm1,
    "Log": np.log,
    "Log1p": np.log1p,
    "Sin": np.sin,
    "Cos": np.cos,
    "Tan": np.tan,
    "Asin": np.arcsin,
    "Acos": np.arccos,
    "Atan": np.arctan,
    "Sinh": np.sinh,
    "Cosh": np.cosh,
    "Tanh": np.tanh,
    "Asinh": np.arcsinh,
    "Acosh": np.arccosh,
    "Atanh": np.arctanh,
    "Atan2": np.arctan2,
    "Pow": np.power,
    "Mod": np.fmod,
    "FloorMod": np.mod,
}


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("name", FUNCTIONS)
def test_functions_are_within_four_units_in_the_last_place(name, dtype):
    function, wide = FUNCTIONS[name], np.float64 if dtype == np.float32 else np.longdouble
    feeds = [everywhere(dtype, seed) for seed in range(function.nin)]
    found = apply(getattr(es, name), *feeds)
    with np.errstate(all="ignore"):
        exact = function(*[feed.astype(wide) for feed in feeds])
        rounded = exact.astype(dtype)
        ordinary = np.isfinite(rounded) & (np.abs(rounded) < np.finfo(dtype).max)
        units = np.abs(found - exact)[ordinary] / np.spacing(np.abs(rounded[ordinary]))
    np.testing.assert_array_equal(found[~ordinary], rounded[~ordinary])
    np.testing.assert_array_equal(np.signbit(found[ordinary]), np.signbit(rounded[ordinary]))
    assert units.max() <= (0.5 if "Mod" in name else 4)


def test_powers_that_a_float_can_hold_are_exact():
    base, exponent = (
        np.float32([[-10], [-3], [0.5], [2], [7], [10]]),
        np.arange(9, dtype=np.float32),
    )
    np.testing.assert_array_equal(apply(es.Pow, base, exponent), base.astype(float) ** exponent)


@pytest.mark.parametrize(
    ("dtype", "bits"),
    [(f"{sign}int{bits}", bits) for sign in ("", "u") for bits in (8, 16, 32)]
    + [(f"{sign}int64", bits) for sign in ("", "u") for bits in (50, 51, 62)],
)
def test_integer_division_is_exact_beside_a_multiple(dtype, bits):
    low = 0 if dtype[0] == "u" else -(2 ** (bits - 1))
    high, rng = low + 2**bits - 1, np.random.default_rng(0)
    b = rng.integers(low, high, 30_000) >> rng.integers(0, bits, 30_000)
    b[b == 0] = 1
    a = rng.integers(low, high, 30_000) // b * b + rng.integers(-1, 2, 30_000)
    a, b = a.clip(low + 1, high).astype(dtype), b.astype(dtype)
    for ours, numpy in [(es.FloorDiv, np.floor_divide), (es.FloorMod, np.mod), (es.Mod, np.fmod)]:
        np.testing.assert_array_equal(apply(ours, a, b), numpy(a, b), strict=True)


@pytest.mark.parametrize("bits", [3, 30, 50, 54, 62])
@pytest.mark.parametrize("whole", [np.int64, np.uint64])
@pytest.mark.parametrize("real", [np.float32, np.float64])
def test_casts_of_64_bit_integers_are_exact_at_every_size(real, whole, bits):
    rng, ge_type = np.random.default_rng(0), SWEEP["GE_TYPE"]
    x = rng.integers(0 if whole == np.uint64 else -(2**bits), 2**bits, 3001, whole)
    for source, target in [(x, real), ((x * 0.99).astype(real), whole)]:
        found = apply(partial(es.Cast, dst_type=ge_type[np.dtype(target)]), source)
        np.testing.assert_array_equal(found, source.astype(target), strict=True)


@pytest.mark.parametrize("shape", [(20_000_000, 1), (10_000_000, 2), (200_000, 100)])
@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.float16, ml_dtypes.bfloat16])
def test_long_sums_keep_their_small_terms(shape, dtype):
    x = np.full(shape, 0.001, dtype)
    term, epsilon = float(x[0, 0]), float(ml_dtypes.finfo(dtype).eps)
    # NumPy's own pairwise sum of these doubles is a few units off.
    allowed = epsilon * (8 if dtype == np.float64 else 1)
    for function, exact in [(es.ReduceSum, term * len(x)), (es.ReduceMean, term)]:
        found = apply(lambda x, function=function: function(x, [0]), x).astype(float)
        np.testing.assert_allclose(found, exact, rtol=allowed)
    running = apply(lambda x: es.Cumsum(x, 0), x)
    if dtype == np.float64:
        np.testing.assert_array_equal(running, np.cumsum(x, 0))
    else:
        exact = term * np.arange(1, len(x) + 1, 997)
        np.testing.assert_allclose(running[::997, -1].astype(float), exact, rtol=allowed)


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16])
def test_a_16_bit_scatter_rounds_its_sum_once(dtype):
    feeds = np.zeros((3, 40), dtype), np.ones((4096, 1), np.int64), np.ones((4096, 40), dtype)
    assert apply(es.TensorScatterAdd, *feeds)[:, 7].tolist() == [0, 4096, 0]


def test_a_bad_index_is_found_before_a_scatter_writes():
    b = GraphBuilder()
    table = b.create_variable(0, "table", value=np.zeros((100, 64), np.float32))
    rows = b.create_input(0, data_type=np.int64)
    compiled = ge.compile(b.build_and_reset([es.ScatterAdd(table, rows, b.create_input(1))]))
    with pytest.raises(GeError, match="index 100 is out of range"):
        compiled(np.append(np.arange(9000) % 100, 100), np.ones((9001, 64), np.float32))
    assert not compiled.get_variables()["table"].any()
