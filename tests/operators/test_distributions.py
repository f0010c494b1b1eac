import numpy as np
import pytest

import ge
from ge.es import GraphBuilder
from ge.es import all as es
from ge.graph import DataType

from .arrays import (
    FLOATS,
    GE_TYPE,
    bf16,
    f16,
    f32,
    f64,
    floats,
    i8,
    i32,
    i64,
    ints,
    sample,
    u8,
    u64,
)
from .counterparts import tensorflow
from .harness import case, cases, const
from .laws import SHAPE, each_follows, follows, has_shares, is_shuffled


def like(dtype):
    return np.zeros((100, 80), dtype)


@cases("Uniform")
def test_uniform(op):
    def stays_below_the_end(y):
        assert (y == 1).all()

    for dtype in FLOATS:
        yield case(like(dtype), -2.0, 3.0).satisfies(follows("uniform(-2, 5)", dtype))
    yield case(like(bf16), 1.0, 1 + 2**-7).satisfies(stays_below_the_end)
    yield case("f16[n,3]").infers("f16[n,3]")
    yield case(like(f32), 2.0, 1.0).fails("bad-attribute", "`to`")


@cases("Normal")
def test_normal(op):
    for dtype in (f32, f64, f16):
        mean, deviation = np.full((8000, 1), 3, dtype), floats([0.5, 4], dtype)
        yield case(mean, deviation).satisfies(each_follows(["norm(3, 0.5)", "norm(3, 4)"], dtype))
    yield case(floats([1, 2]), floats(0)).gives(floats([1, 2]))
    yield case("f32[n,1]", "f32[3]").infers("f32[n,3]")
    yield case(floats([1, 2]), floats(-1)).fails_to_run("bad-value", "`std`")


@cases("Exponential")
def test_exponential(op):
    for dtype in FLOATS:
        yield case(like(dtype), 4.0, seed=1).satisfies(follows("expon(scale=0.25)", dtype))
    yield case("f16[n,3]").infers("f16[n,3]")
    yield case(like(f32), 0.0).fails("bad-attribute", "`lambda`")


@cases("Geometric")
def test_geometric(op):
    for p, dtype in [(0.25, f16), (1e-3, f32)]:
        yield case(like(dtype), p, seed=1).satisfies(follows(f"geom({p})", dtype))
    yield case(floats([5, 5]), 1.0).gives(floats([1, 1]))
    yield case("f32[n]", 0.5).infers("f32[n]")
    yield case(like(f32), 0.0).fails("bad-attribute", "`p`")


@cases("Poisson")
def test_poisson(op):
    for rate, dtype in [(3, f16), (500, f32)]:
        yield case(like(dtype) + rate, seed=1).satisfies(follows(f"poisson({rate})", dtype))
    yield case(floats([0, 0])).gives(floats([0, 0]))
    yield case("f32[n,2]").infers("f32[n,2]")
    yield case(floats([1, -1])).fails_to_run("bad-value", "got -1")


@cases("RandomPoisson")
def test_random_poisson(op):
    rates = [0.1, 9.9, 10, 47.5, 1e9]
    laws = each_follows([f"poisson({rate})" for rate in rates], i64)
    yield case(SHAPE, floats(rates, f64), seed=1, seed2=2).satisfies(laws)
    yield case(SHAPE, ints(4, i32), DataType.DT_FLOAT16).satisfies(follows("poisson(4)", f16))
    yield case([2], "f32[n]").infers("i64[2,n]")
    yield case([2], floats(np.nan)).fails_to_run("bad-value", "rate")


@cases("RandomGamma")
def test_random_gamma(op):
    alphas = [0.1, 0.9, 1, 2.5, 1e4]
    for dtype in (f32, f64):
        laws = each_follows([f"gamma({alpha})" for alpha in alphas], dtype)
        yield case(SHAPE, floats(alphas, dtype), seed=1).satisfies(laws)
    yield case([1], floats([-1, np.nan, np.inf])).gives(floats([[np.nan, np.nan, np.inf]]))
    yield case([2], "f16[n]").infers("f16[2,n]")
    yield case([-2], floats(1)).fails("bad-value", "`shape`")


@cases("RandomGammaGrad")
def test_random_gamma_grad(op):
    for dtype in (f32, f64):
        alpha = floats([0.01, 0.5, 1, 3, 3, 3, 200, 200], dtype)
        x = floats([1e-20, 0.1, 1, 0, 2.5, 60, 170, 230], dtype)
        y = tensorflow("tf.raw_ops.RandomGammaGrad(alpha=alpha, sample=x)", alpha=alpha, x=x)
        yield case(alpha, x).gives(y, rtol=1e-4 if dtype == f32 else 1e-9)
    yield case("f32[n,1]", "f32[3]").infers("f32[n,3]")
    yield case(ints([1]), floats([1])).fails("type-mismatch", "`alpha`")


@cases("ParameterizedTruncatedNormal")
def test_parameterized_truncated_normal(op):
    bounds = [(-1, 0.5), (-3, np.inf), (0, 1), (0.5, 4), (-31, -30), (8, 8.0625), (-np.inf, -2)]
    least, most = 1 + 2 * floats(bounds, f64).T
    laws = [f"truncnorm(float('{a}'), float('{b}'), 1, 2)" for a, b in bounds]
    arguments = const(ints([len(bounds), 8000])), floats(1, f64), floats([2], f64), least, most
    yield case(*arguments, seed=1).satisfies(each_follows(laws, f64, axis=0))
    yield case([3, 2], *["f16[n]"] * 4).infers("f16[3,2]")
    yield case([2], *map(floats, [0, 1, 1, 1])).fails_to_run("bad-value", "`min`")
    yield case([2], *map(floats, [0, 0, 0, 1])).fails_to_run("bad-value", "`stdevs`")
    yield case([2, 3], *map(floats, [[0, 0, 0], 1, 0, 1])).fails("shape-mismatch", "`means`")


@cases("NonDeterministicInts")
def test_non_deterministic_ints(op):
    for dtype, law in [(i32, "uniform(-2**31, 2**32)"), (i64, "uniform(-2.0**63, 2.0**64)")]:
        yield case(SHAPE, GE_TYPE[dtype]).satisfies(follows(law, dtype))
    yield case([2, 3], DataType.DT_INT32).infers("i32[2,3]")
    yield case([2], DataType.DT_FLOAT).fails("bad-attribute", "`dtype`")


DSA_LAWS = {
    "Uniform": "uniform(1, 1)",
    "Normal": "norm(1, 2)",
    "TruncatedNormal": "truncnorm(-2, 2, 1, 2)",
}


@cases(*(f"DSA{kind}Random{law}" for kind in ("", "Stateless") for law in DSA_LAWS))
def test_dsa(op):
    law, counter = DSA_LAWS[op.split("Random")[1]], [ints([0, 4], u64)] * ("Stateless" in op)
    for dtype, seed in [(f32, 0), (f16, 2**63)]:
        arguments = ints(seed, u64), floats(1, dtype), floats([2], dtype), *counter
        yield case(SHAPE, *arguments).satisfies(follows(law, dtype, (8000,)))
    if "Uniform" in op:
        integers = ints(1, u64), ints(-2, i32), ints(3, i32), *counter
        yield case(SHAPE, *integers).satisfies(follows("randint(-2, 3)", i32, (8000,)))
    yield case([2, 3], "u64[]", "bf16[n]", "bf16[]", *counter).infers("bf16[6]")
    yield case([2], ints(1, u64), floats(1), floats(-1), *counter).fails_to_run("bad-value")
    yield case([2], *arguments, random_algorithm="MT").fails("unsupported", "`random_algorithm`")


def test_a_dsa_seed_of_zero_draws_afresh_and_any_other_repeats():
    b = GraphBuilder()
    seed = b.create_input(0, data_type=DataType.DT_UINT64)
    compiled = ge.compile(b.build_and_reset([es.DSARandomNormal([9], seed, 0.0, 1.0)]))
    draws = [tuple(compiled(seed)[0]) for seed in (0, 0, 1, 2, 1)]
    assert len(set(draws)) == 4 and draws[2] == draws[4]


@cases("Randperm")
def test_randperm(op):
    for n, dtype in [(50, i64), (256, u8), (2049, f16)]:
        yield case(n, dtype=GE_TYPE[dtype]).satisfies(is_shuffled(n, dtype))
    yield case(0).gives(ints([]))
    yield case(5, layout=1).infers("i64[5]")
    yield case(129, dtype=GE_TYPE[i8]).fails("bad-value", "`n`")
    yield case(-1).fails("bad-value", "`n`")


@pytest.mark.parametrize("optimize", [False, True])
def test_all_permutations_are_equally_likely(optimize):
    b = GraphBuilder()
    compiled = ge.compile(b.build_and_reset([es.Randperm(3, owner_builder=b)]), optimize=optimize)
    _, counts = np.unique([compiled()[0] for _ in range(1200)], axis=0, return_counts=True)
    assert len(counts) == 6 and counts.min() > 125 and counts.max() < 280


@cases("MultinomialFuss")
def test_multinomial_fuss(op):
    shares = floats([[0.1, 0, 0.6, 0.3], [0, 0, 1, 0]])
    for number, dtype in [(6, i32), (7, i64)]:
        yield case(np.log(shares), number, 8000, seed=0.5).satisfies(has_shares(shares, dtype))
    yield case("f32[n,9]", sample_size=3).infers("i32[n,3]")
    yield case(shares, dtype=3).fails("unsupported", "`dtype=3`")


@cases("MultinomialAliasSetup")
def test_alias_setup(op):
    for probs in (floats([0.5, 0, 0.125, 0.375]), floats([1]), sample((40,), f64, 0, 1) ** 4):

        def keeps_each_chance(j, q, probs=probs):
            assert q.dtype == probs.dtype and (q >= 0).all() and (q <= 1).all()
            chances = (q + np.bincount(j, 1 - q, len(j))) / len(j)
            np.testing.assert_allclose(chances, probs / probs.sum(), atol=1e-7)

        yield case(probs).satisfies(keeps_each_chance)
    yield case("f32[n]").infers("i64[n]", "f32[n]")
    yield case(floats([2, -1])).fails_to_run("bad-value", "`probs`")


@cases("MultinomialAliasDraw")
def test_alias_draw(op):
    q, j = floats([1, 0, 0.5, 1]), ints([0, 0, 3, 3])
    yield case(q, j, 8000, seed=1).satisfies(has_shares([0.5, 0, 0.125, 0.375], i64))
    yield case("f32[n]", "i64[n]", 3).infers("i64[3]")
    yield case(q, j[:2], 3).fails("shape-mismatch", "`j`")
    yield case(q, j + 1, 3).fails_to_run("index-out-of-range")


@cases("RandomChoiceWithMask")
def test_random_choice_with_mask(op):
    x = sample((8, 9), bool)
    trues = np.argwhere(x).tolist()
    for count in (0, 12, 80):

        def picks_distinct_trues(y, mask, count=count):
            count = count or len(trues)
            taken = min(count, len(trues))
            picks = y[:taken].tolist()
            assert (y.dtype, y.shape) == (i32, (count, 2)) and not y[taken:].any()
            assert mask.tolist() == [True] * taken + [False] * (count - taken)
            assert sorted(picks) == [true for true in trues if true in picks] != picks

        yield case(x, count, seed=1).satisfies(picks_distinct_trues, static=count > 0)
    yield case(np.zeros(3, bool), 2).gives(np.zeros((2, 1), i32), np.zeros(2, bool))
    yield case("bool[n,m]", 5).infers("i32[5,2]", "bool[5]")
    yield case(x, -1).fails("bad-attribute", "`count`")
