import math

import numpy as np
import pytest

import ge
from ge.es import GraphBuilder
from ge.es.all import RandomUniform
from ge.graph import DataType

from .arrays import FLOATS, GE_TYPE, boolean, counting, f32, i32, i64, sample, u8
from .counterparts import torch
from .harness import case, cases, const

SHAPE = const(np.array([100, 80]))


def normal(x):
    return (1 + np.vectorize(math.erf)(x / math.sqrt(2))) / 2


def follows(cdf, dtype, below=np.inf):
    """Kolmogorov's test, at a distance that 8,000 true draws exceed once in a million times."""

    def check(y):
        assert (y.dtype, y.shape) == (dtype, (100, 80))
        values = np.sort(y.astype(float).ravel())
        assert np.abs(values).max() < below
        assert np.abs(cdf(values) - np.linspace(0, 1, y.size)).max() < 0.03

    return check


@cases("RandomUniform", "RandomStandardNormal", "TruncatedNormal")
def test_distributions(op):
    cdf, below = {
        "RandomUniform": (lambda x: x, 1),
        "RandomStandardNormal": (normal, 7),
        "TruncatedNormal": (lambda x: (normal(x) - normal(-2)) / (normal(2) - normal(-2)), 2.001),
    }[op]
    for dtype in FLOATS:
        yield case(SHAPE, dtype=GE_TYPE[dtype], seed=1).satisfies(follows(cdf, dtype, below))
    yield case([0, 3], dtype=DataType.DT_FLOAT).gives(np.zeros((0, 3), f32))
    yield case([-2], dtype=DataType.DT_FLOAT).fails("bad-value")
    yield case([2], dtype=DataType.DT_INT32).fails("bad-attribute", "dtype")


@cases("RandomUniformInt")
def test_random_uniform_int(op):
    def is_even_over_the_range(y):
        values, counts = np.unique(y, return_counts=True)
        assert y.dtype == i32 and values.tolist() == [-2, -1, 0, 1] and counts.min() > 1800

    def spans_the_type(y):
        follows(lambda x: x / 2.0**64 + 0.5, i64)(y)
        assert 0.45 < (y % 2).mean() < 0.55

    yield case(SHAPE, np.int32(-2), np.int32(2), seed=1).satisfies(is_even_over_the_range)
    yield case(SHAPE, np.int64(-(2**63)), np.int64(2**63 - 1), seed=1).satisfies(spans_the_type)
    yield case(SHAPE, np.int32(2), np.int32(2)).fails_to_run("bad-value", "`min`")


@cases("RandomShuffle")
def test_random_shuffle(op):
    x = counting((50, 2), i32)

    def has_the_rows_in_another_order(y):
        assert sorted(y.tolist()) == x.tolist() != y.tolist()

    yield case(x, seed=1).satisfies(has_the_rows_in_another_order)
    yield case(np.float32(3)).gives(np.float32(3))


@cases("Multinomial")
def test_multinomial(op):
    shares = np.array([[0.1, 0, 0.6, 0.3], [0, 0, 1, 0]], f32)

    def has_those_shares(y):
        found = np.array([np.bincount(row, minlength=4) for row in y]) / 4000
        assert y.dtype == i64 and np.abs(found - shares).max() < 0.04
        assert not found[shares == 0].any()

    yield case(np.log(shares) + 500, const(np.int32(4000)), seed=1).satisfies(has_those_shares)
    yield case("f32[n,9]", 3, DataType.DT_INT32).infers("i32[n,3]")
    yield case("f32[2,0]", 3).fails("shape-mismatch")


@cases("DropOutGenMask")
def test_drop_out_gen_mask(op):
    def keeps_four_fifths(mask):
        assert mask.shape == (1008,) and 0.77 < np.unpackbits(mask[:1000]).mean() < 0.83

    yield case(SHAPE, np.float32(0.8), seed=1).satisfies(keeps_four_fifths)
    yield case([3], np.float32(0)).gives(np.zeros(16, u8))
    yield case([129], np.float32(1)).gives(np.full(32, 255, u8))


@cases("DropOutDoMask")
def test_drop_out_do_mask(op):
    x, mask = sample((3, 7)), sample((16,), u8, 0, 256)
    kept = np.unpackbits(mask, bitorder="little")[:21].reshape(3, 7)
    yield case(x, mask, np.float32(0.5)).gives(2 * x * kept)
    yield case(x, mask * 0, np.float32(0)).gives(np.zeros_like(x))
    yield case(x, mask[:2], np.float32(0.5)).fails("shape-mismatch", "`mask`")


@cases("DropOutGenMaskV3", "DropOutGenMaskV4")
def test_masks_of_bytes(op):
    dtype, shape = (u8, (8064,)) if op.endswith("3") else (boolean, (100, 80))

    def keeps_four_fifths(mask):
        assert (mask.dtype, mask.shape, mask.max()) == (dtype, shape, 1)
        assert 0.77 < mask.mean() < 0.83

    yield case(SHAPE, np.float16(0.8), seed=1, seed2=2).satisfies(keeps_four_fifths)
    yield case(SHAPE, np.float32(1)).gives(np.ones(shape, dtype))
    yield case(SHAPE, np.float32(0)).gives(np.zeros(shape, dtype))
    yield case(SHAPE, "f32[n]").infers("u8[8064]" if op.endswith("3") else "bool[100,80]")
    yield case(SHAPE, sample((2,))).fails("shape-mismatch", "`prob`")
    if op.endswith("4"):
        yield case(SHAPE, np.float32(1), dtype=DataType.DT_UINT1).fails("unsupported", "`dtype`")


@cases("DropOutDoMaskV3", "DropOutDoMaskV3D")
def test_applying_a_mask_of_bytes(op):
    keep = 0.75 if op.endswith("D") else np.float32(0.75)
    for dtype, mask_type in zip(FLOATS, [u8, boolean] * 2, strict=True):
        x, mask = sample((16, 8), dtype)[:, :1], sample((128,), boolean).astype(mask_type)
        code = "torch.where(mask[: x.numel()].view_as(x) != 0, x / 0.75, 0)"
        yield case(x, mask, keep).gives(torch(code, x=x, mask=mask))
    yield case("f16[n,3]", "u8[m]", keep).infers("f16[n,3]")
    yield case(x, mask[:2], keep).fails("shape-mismatch", "`mask`")


@cases("Dropout")
def test_dropout_does_nothing(op):
    yield case(sample((2, 3)), dropout_ratio=0.9).gives(sample((2, 3)))
    yield case("f32[n,3]").infers("f32[n,3]")
    yield case(sample((2,), i32)).fails("type-mismatch", "`x`")


@pytest.mark.parametrize("optimize", [False, True])
def test_each_run_draws_afresh_and_a_seed_repeats_the_series(optimize):
    def series(optimize, **seeds):
        builder = GraphBuilder()
        draw = RandomUniform([9], DataType.DT_FLOAT, **seeds, owner_builder=builder)
        compiled = ge.compile(builder.build_and_reset([draw]), optimize=optimize)
        return [compiled()[0].tolist() for _ in range(2)]

    first, second = series(optimize, seed=7)
    assert first != second
    assert series(True, seed=7) == [first, second]
    assert series(optimize, seed=7, seed2=1)[0] != first
    assert series(optimize) != series(optimize)
