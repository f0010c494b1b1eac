import numpy as np
import pytest

import ge
from ge.error import GeError
from ge.es import GraphBuilder
from ge.es import all as es
from ge.graph import DataType

from .arrays import (
    FLOATS,
    GE_TYPE,
    boolean,
    f16,
    f32,
    f64,
    floats,
    i32,
    i64,
    ints,
    sample,
    u8,
    u32,
    u64,
)
from .counterparts import tensorflow
from .harness import case, cases, const
from .laws import SHAPE, each_follows, follows, has_shares, is_shuffled

SMALL, SEED, PHILOX = ints([7, 3]), ints([-3, 2**40]), ints(1, i32)
# The counter's low half overflows within a few blocks.
KEY, COUNTER = ints([2**63 + 5], u64), ints([2**64 - 2, 9], u64)
UNSET, NO_OFFSET = ints(-1), ints(0)


def source_of(op):
    """The seeding arguments of an operator, by TensorFlow's names."""
    return {"key": KEY, "counter": COUNTER, "alg": PHILOX} if op.endswith("V2") else {"seed": SEED}


def by_name(op, names):
    return f"tf.raw_ops.{op}({', '.join(f'{name}={name}' for name in names)})"


@cases("StatelessRandomGetAlg")
def test_get_alg(op):
    yield case().gives(tensorflow("tf.raw_ops.StatelessRandomGetAlg()"))
    yield case().infers("i32[]")


@cases("StatelessRandomGetKeyCounter", "StatelessRandomGetKeyCounterAlg")
def test_get_key_counter(op):
    for seed in (SEED, ints([-1, 7], i32)):
        yield case(seed).gives(*tensorflow(by_name(op, ["seed"]), seed=seed))
    yield case("i64[n]").infers("u64[1]", "u64[2]", *["i32[]"] * op.endswith("Alg"))
    yield case(ints([1, 2, 3])).fails("shape-mismatch", "`seed`")


@cases("StatelessRandomUniformV2", "StatelessRandomNormalV2", "StatelessTruncatedNormalV2")
def test_floats(op):
    exact = {"rtol": 0, "atol": 0} if "Uniform" in op else {}
    for dtype in FLOATS:
        names = {"shape": SMALL, **source_of(op), "dtype": dtype.name}
        y = tensorflow(by_name(op, names), **names)
        yield case(const(SMALL), KEY, COUNTER, PHILOX, GE_TYPE[dtype]).gives(y, **exact)
    yield case([0, 3], KEY, COUNTER, ints(3, i32)).gives(np.zeros((0, 3), f32))
    yield case([2, 3], "u64[n]", "u64[2]", "i32[]").infers("f32[2,3]")
    yield case([2], KEY, COUNTER, const(ints(2, i32))).fails("unsupported", "`alg`")
    yield case([2], KEY, KEY, PHILOX).fails("shape-mismatch", "`counter`")


@cases("StatelessRandomUniformInt", "StatelessRandomUniformIntV2")
def test_bounded_integers(op):
    source = source_of(op)
    for dtype, least, limit in [
        (i32, -5, 12),
        (i32, -(2**31), 2**31 - 1),
        (i64, -(2**62), 2**63 - 1),
    ]:
        bounds = {"minval": ints(least, dtype), "maxval": ints(limit, dtype)}
        names = {"shape": SMALL, **source, **bounds}
        yield case(const(SMALL), **source, **bounds).gives(tensorflow(by_name(op, names), **names))
    yield case([2], **source, minval="i32[n]", maxval="i32[]").infers("i32[2]")
    yield case([2], **source, minval=ints(1), maxval=ints(1)).fails_to_run("bad-value", "`minval`")


@cases("StatelessRandomUniformFullInt", "StatelessRandomUniformFullIntV2")
def test_any_integers(op):
    source = source_of(op)
    for dtype in (i32, i64, u32, u64):
        names = {"shape": SMALL, **source, "dtype": dtype.name}
        y = tensorflow(by_name(op, names), **names)
        yield case(const(SMALL), **source, dtype=GE_TYPE[dtype]).gives(y)
    yield case([2], **source).infers("i32[2]")
    yield case([2], **source, dtype=DataType.DT_FLOAT).fails("bad-attribute", "`dtype`")


@cases("StatelessMultinomial")
def test_multinomial(op):
    for dtype, output in [(f32, i64), (f64, i32)]:
        logits = sample((4, 6), dtype)
        logits[1, 2:] = -np.inf
        names = {"logits": logits, "num_samples": 5, "seed": SEED, "output_dtype": output.name}
        yield case(logits, 5, SEED, GE_TYPE[output]).gives(tensorflow(by_name(op, names), **names))
    yield case("f16[n,4]", 3, SEED).infers("i64[n,3]")
    yield case(logits, -1, SEED).fails("bad-value", "`num_samples`")


@cases("StatelessRandomGammaV2")
def test_gamma(op):
    yield case(const(ints([8000, 2])), SEED, floats([0.5, 7])).satisfies(
        each_follows(["gamma(0.5)", "gamma(7)"], f32)
    )
    yield case([5, 2], SEED, "f16[n]").infers("f16[5,2]")
    yield case([5, 2], SEED, floats([1, 2, 3])).fails("shape-mismatch", "`alpha`")


@cases("StatelessRandomPoisson")
def test_poisson(op):
    laws = each_follows(["poisson(2)", "poisson(70)"], i32)
    yield case(const(ints([8000, 2])), SEED, floats([2, 70]), DataType.DT_INT32).satisfies(laws)
    yield case([5, 2], SEED, "f32[n]", DataType.DT_DOUBLE).infers("f64[5,2]")
    yield case([2], SEED, floats(-1), DataType.DT_INT32).fails_to_run("bad-value", "rate")


@cases("StatelessRandomBinomial")
def test_binomial(op):
    pairs = [(1, 0.5), (12, 0.3), (30, 0.9), (20, 0.5), (400, 0.7), (10**9, 1e-9), (10**9, 0.25)]
    counts, probs = floats(pairs, f64).T
    laws = each_follows([f"binom{pair}" for pair in pairs], i64)
    yield case(const(ints([8000, len(pairs)])), SEED, counts, probs, DataType.DT_INT64).satisfies(
        laws
    )
    yield case([2, 2], SEED, floats([[0], [9]]), floats([0, 1])).gives(ints([[0, 0], [0, 9]], i32))
    yield case([5, 2], SEED, "f32[n]", "f32[]").infers("i32[5,2]")
    yield case([2], SEED, floats(3), floats(1.5)).fails_to_run("bad-value", "`probs`")
    yield case([2], SEED, floats(2.5), floats(1)).fails_to_run("bad-value", "`counts`")


@cases("StatelessParameterizedTruncatedNormal")
def test_truncated_normal(op):
    laws = each_follows(["truncnorm(-1, 1, 0, 2)", "truncnorm(-3, -1, 4, 2)"], f32)
    yield case(const(ints([8000, 2])), SEED, *map(floats, [[0, 4], 2, -2, [2]])).satisfies(laws)
    yield case([5, 2], SEED, *["f64[n]"] * 4).infers("f64[5,2]")
    yield case([2], SEED, *map(floats, [0, 1, 2, 1])).fails_to_run("bad-value", "`min`")


@cases("StatelessSampleDistortedBoundingBox")
def test_distorted_box(op):
    size, boxes, seen = ints([40, 60, 3], i32), floats([[[0.25, 0.25, 0.5, 0.5]]]), {}
    for seed in (1, 2):

        def covers_the_object_and_follows_the_seed(begin, lengths, edges, seed=seed):
            window = (*begin[:2], *(begin + lengths)[:2])
            assert max(window[0] - 10, window[1] - 15, 20 - window[2], 30 - window[3]) <= 0
            assert 0.2 <= lengths[0] * lengths[1] / 2400 <= 0.6
            np.testing.assert_allclose(edges.ravel() * [40, 60, 40, 60], window, atol=1e-4)
            assert seen.setdefault(seed, window) == window != seen.get(3 - seed)

        arguments = size, boxes, floats(1), ints([seed, 0])
        check = covers_the_object_and_follows_the_seed
        yield case(*arguments, area_range=[0.2, 0.6]).satisfies(check)
    yield case("i64[3]", "f32[1,n,4]", "f32[]", "i32[2]").infers("i64[3]", "i64[3]", "f32[1,1,4]")
    yield case(size, boxes, floats(1), ints([1])).fails("shape-mismatch", "`seed`")


@cases("StatelessDropOutGenMask")
def test_mask(op):
    def keeps_four_fifths(mask):
        assert mask.shape == (1008,) and 0.77 < np.unpackbits(mask[:1000]).mean() < 0.83

    yield case(SHAPE, floats(0.8, f16), ints(7), ints(0), ints([0, 12])).satisfies(
        keeps_four_fifths
    )
    yield case([129], floats(1), ints(7, i32), ints(0, i32)).gives(np.full(32, 255, u8))
    yield case([3], "f32[]", "i64[]", "i64[]", "i64[n]").infers("u8[16]")
    yield case([3], floats(1), ints([1, 2]), ints(0)).fails("shape-mismatch", "`seed`")


@cases("StatelessBernoulli")
def test_bernoulli(op):
    yield case(SHAPE, floats(0.3), ints(5), ints(8)).satisfies(follows("bernoulli(0.3)", f32))
    yield case([2], floats([0, 1], f16), UNSET, NO_OFFSET, GE_TYPE[boolean]).gives(
        np.array([False, True])
    )
    yield case([2, 3], "f32[n]", "i64[]", "i64[]").infers("f32[2,3]")
    yield case([2], floats(np.nan), UNSET, NO_OFFSET).fails_to_run("bad-value", "`prob`")
    yield case([2], floats([0, 1, 1]), UNSET, NO_OFFSET).fails("shape-mismatch", "`prob`")


@cases("StatelessBernoulliV2")
def test_bernoulli_v2(op):
    x, laws = np.tile(floats([0.1, 0.75], f64), (8000, 1)), ["bernoulli(0.1)", "bernoulli(0.75)"]
    yield case(x, UNSET, NO_OFFSET).satisfies(each_follows(laws, f64))
    yield case(x, ints(5), ints(8), DataType.DT_UINT8).satisfies(each_follows(laws, u8))
    yield case("f16[n,2]", "i64[]", "i64[]").infers("f16[n,2]")
    yield case(floats([1.5]), UNSET, NO_OFFSET).fails_to_run("bad-value", "`x`")


@cases("StatelessRandperm")
def test_randperm(op):
    yield case(const(ints(60)), ints(5), ints(8), 1, DataType.DT_INT32).satisfies(
        is_shuffled(60, i32)
    )
    yield case(const(ints([60])), UNSET, NO_OFFSET).satisfies(is_shuffled(60, i64))
    yield case(4, "i64[]", "i64[]").infers("i64[4]")
    yield case(-1, UNSET, NO_OFFSET).fails("bad-value", "`n`")


@cases("MultinomialWithReplacement")
def test_weighted_classes(op):
    weights = floats([[1, 0, 6, 3], [0, 0, 10, 0]])

    def draws_in_turn(y):
        second = [
            0.6 * 1 / 4 + 0.3 * 1 / 7,
            0,
            0.1 * 6 / 9 + 0.3 * 6 / 7,
            0.1 * 3 / 9 + 0.6 * 3 / 4,
        ]
        has_shares([weights[0] / 10, second], i64)(y.T)
        assert (y[:, 0] != y[:, 1]).all()

    yield case(weights, ints(5), ints(8), 8000, True).satisfies(has_shares(weights / 10, i64))
    yield case(np.tile(weights[0], (8000, 1)), ints(5), ints(8), 2).satisfies(draws_in_turn)
    yield case(floats([0, 2], f16), UNSET, NO_OFFSET, 1).gives(ints([1]))
    yield case("f32[n,9]", "i64[]", "i64[]", 3).infers("i64[n,3]")
    yield case(weights, UNSET, NO_OFFSET, 5).fails("shape-mismatch", "`x`")
    yield case(weights, UNSET, NO_OFFSET, 2).fails_to_run("bad-value", "2 positive weights")
    yield case(weights - 1, UNSET, NO_OFFSET, 1).fails_to_run("bad-value", "at least 0")


def seeded_graph(function):
    b = GraphBuilder()
    seed, offset = (b.create_input(i, data_type=DataType.DT_INT64, shape=[]) for i in range(2))
    return b.build_and_reset([function(seed, offset, es.Pack([seed, offset]))])


@pytest.mark.parametrize(
    ("draw", "may_be_fresh"),
    [
        (lambda seed, offset, _: es.StatelessBernoulli([99], 0.5, seed, offset), True),
        (lambda seed, offset, _: es.StatelessRandperm(99, seed, offset), True),
        (lambda seed, offset, _: es.StatelessDropOutGenMask([99], 0.5, seed, 0, offset), False),
        (lambda seed, offset, both: es.StatelessRandomGammaV2([99], both, 2.0), False),
    ],
)
def test_only_the_seeds_decide_the_numbers(draw, may_be_fresh):
    seeds = [(1, 2), (2, 1), (1, 3), (0, 0), (-1, 0)]
    first, second = (
        [tuple(ge.compile(seeded_graph(draw), optimize=optimize)(*pair)[0]) for pair in seeds]
        for optimize in (False, True)
    )
    assert len(set(first)) == len(seeds) and first[:-1] == second[:-1]
    assert (first[-1] != second[-1]) == may_be_fresh


def test_an_export_does_not_drop_a_seed(tmp_path):
    graph = seeded_graph(lambda seed, offset, _: es.StatelessBernoulli([9], 0.5, seed, offset))
    with pytest.raises(GeError, match="seed is a tensor"):
        ge.onnx.export(graph, tmp_path / "seeded.onnx")
