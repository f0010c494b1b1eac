import numpy as np
import pytest

import ge
from ge.es import GraphBuilder
from ge.es import all as es
from ge.graph import DataType

from .arrays import f32, i64, ints
from .counterparts import tensorflow
from .harness import case, cases
from .laws import has_shares

CLASSES = np.arange(6).reshape(3, 2)
LEARNERS = ["LearnedUnigramCandidateSampler", "ThreadUnsafeUnigramCandidateSampler"]
UNIGRAMS = {"unigrams": [1.0, 16.0, 4.0, 9.0, 25.0], "distortion": 0.5, "num_reserved_ids": 1}


@cases(
    "UniformCandidateSampler",
    "LogUniformCandidateSampler",
    "FixedUnigramCandidateSampler",
    *LEARNERS,
)
def test_samplers(op):
    own = {"num_true": 2, "range_max": 6, "seed": 3} | (UNIGRAMS if "Fixed" in op else {})
    code = f"tf.raw_ops.{op}(true_classes=x, num_sampled=8000, unique=False, **{own})[1]"
    counts = tensorflow(code, x=CLASSES)
    chances = counts.ravel().astype(float) / 8000

    def has_those_counts(sampled, of_true, of_sampled):
        has_shares(chances, i64)(sampled)
        np.testing.assert_allclose(of_true, counts, rtol=1e-5, strict=True)
        np.testing.assert_allclose(of_sampled, counts.ravel()[sampled], rtol=1e-5, strict=True)

    def counts_the_draws_that_it_took(sampled, of_true, of_sampled):
        formulas = [4 * chances] + [1 - (1 - chances) ** tries for tries in range(5, 200)]
        assert len(set(sampled)) == 4 and chances[sampled].all()
        assert any(np.allclose(of_true.ravel(), formula, rtol=1e-5) for formula in formulas)
        assert (of_sampled == of_true.ravel()[sampled]).all()

    yield case(CLASSES, num_sampled=8000, unique=False, **own).satisfies(has_those_counts)
    yield case(CLASSES, num_sampled=4, unique=True, **own).satisfies(counts_the_draws_that_it_took)
    own |= {"num_sampled": 4, "unique": True}
    yield case("i64[n,2]", **own).infers("i64[4]", "f32[n,2]", "f32[4]")
    yield case(CLASSES, **own | {"num_sampled": 7}).fails("bad-attribute", "`num_sampled`")
    yield case(CLASSES.T, **own).fails("shape-mismatch", "`num_true`")
    yield case(CLASSES + 1, **own).fails_to_run("index-out-of-range", "`true_classes` has 6")
    if "Fixed" in op:
        yield case(CLASSES, **own | {"num_sampled": 6}).fails("bad-attribute", "6 positive weights")
        yield case(CLASSES, **own | {"range_max": 9}).fails("bad-attribute", "`range_max`")
        yield case(CLASSES, **own, vocab_file="words").fails("unsupported", "vocab_file")
        yield case(CLASSES, **own, num_shards=2).fails("unsupported", "num_shards")


@pytest.mark.parametrize("op", LEARNERS)
def test_a_learner_counts_the_true_classes_of_earlier_runs(op):
    b = GraphBuilder()
    x = b.create_input(0, data_type=DataType.DT_INT64)
    graph = b.build_and_reset(list(getattr(es, op)(x, 1, 8000, False, 5)))
    compiled, every_class = ge.compile(graph), np.arange(5)[:, None]
    compiled(ints([[4], [4], [1]]))
    compiled(ints([[4]]))
    sampled, counts, _ = compiled(every_class)
    has_shares(np.array([1, 2, 1, 1, 4]) / 9, i64)(sampled)
    np.testing.assert_allclose(counts.ravel(), np.array([1, 2, 1, 1, 4]) * 8000 / 9, rtol=1e-6)
    assert (ge.compile(graph)(every_class)[1] == f32.type(1600)).all()


@cases("AllCandidateSampler")
def test_all_candidates(op):
    code = "tf.raw_ops.AllCandidateSampler(true_classes=x, num_true=2, num_sampled=7, unique=True)"
    yield case(CLASSES, 2, 7, True).gives(*tensorflow(code, x=CLASSES))
    yield case("i64[n,2]", 2, 7, False).infers("i64[7]", "f32[n,2]", "f32[7]")
    yield case(CLASSES, 2, 0, True).fails("bad-attribute", "`num_sampled`")


@cases("ComputeAccidentalHits")
def test_accidental_hits(op):
    x = ints([[1, 2], [0, 4], [3, 3]])
    for sampled in (ints([3, 9, 1, 2]), ints([4, 4]), ints([7])):
        code = "tf.raw_ops.ComputeAccidentalHits(true_classes=x, sampled_candidates=s, num_true=2)"
        yield case(x, sampled, 2).gives(*tensorflow(code, x=x, s=sampled), static=False)
    yield case("i64[n,2]", "i64[m]", 2).infers("i32[?]", "i64[?]", "f32[?]")
    yield case(x, x, 2).fails("shape-mismatch", "`sampled_candidates`")
