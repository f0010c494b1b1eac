"""The ways of working that operators take only for long operands, or for particular values."""

import itertools

import numpy as np
import pytest

from .arrays import c64, f32, f64, floats, i32, ints, sample
from .harness import case, const
from .triples import sparse


def check(op, given, *expected, **tolerances):
    fault = given.only("named").gives(*expected, **tolerances).fault(op)
    assert not fault, fault[-400:]


@pytest.mark.parametrize("p", [2.0, 1.0, 3.0, np.inf])
@pytest.mark.parametrize(
    "batch, rows, others, length", [(40, 3, 5, 4), (1, 30, 20, 9), (2, 1, 1, 200)]
)
def test_cdist_gradient(p, batch, rows, others, length):
    a, b = sample((batch, rows, length)), sample((batch, others, length), seed=1)
    g, differences = sample((batch, rows, others)), a[:, :, None] - b[:, None]
    d = np.linalg.norm(differences, p, axis=-1, keepdims=True)
    slopes = abs(differences) == d if p == np.inf else (abs(differences) / d) ** (p - 1)
    expected = (g[..., None] * np.sign(differences) * slopes).sum(2)
    check("CdistGrad", case(g, a, b, d[..., 0], p), expected.astype(f32), atol=2e-5)


@pytest.mark.parametrize("order", [np.sort, np.asarray])
def test_expert_totals_of_many_tokens(order):
    experts = order(sample((70_000,), i32, -1, 8))
    expected = (experts[:, None] <= np.arange(6)).sum(0).astype(i32)
    check("MoeComputeExpertTokens", case(experts, 6), expected)


@pytest.mark.parametrize("steps", list(itertools.product([1, -1], repeat=2)))
def test_sparse_sum_gradient_in_any_order(steps):
    a, b, total = (sparse((6, 5, 4), seed=seed)[0] for seed in range(3))
    a, total = a[:: steps[0]], total[:: steps[1]]
    g, dense = sample((len(total),)), np.zeros((6, 5, 4), f32)
    dense[tuple(total.T)] = g
    check("SparseAddGrad", case(g, a, b, total), dense[tuple(a.T)], dense[tuple(b.T)])


def test_sparse_slice_gradient_of_repeated_and_of_reordered_entries():
    indices, start = ints([[2, 1], [0, 0], [2, 1], [1, 3]]), ints([1, 1])
    given = case(floats([1, 2, 3]), indices, start, ints([[1, 0], [1, 0], [0, 2]]))
    check("SparseSliceGrad", given, floats([1, 0, 2, 3]))
    given = case(floats([1, 2]), indices[1:], start, ints([[0, 2], [1, 0]]))
    check("SparseSliceGrad", given, floats([0, 2, 1]))


@pytest.mark.parametrize("exponent", [2, 3, -1, -2, 0.5])
def test_powers_with_a_shared_exponent(exponent):
    x = np.concatenate([floats([0, -0.0, np.inf, -np.inf, np.nan, 1e-20, 1e20]), sample((90,))])
    exponents = np.full(x.shape, exponent, f32)
    for last in (exponent, 1.5):
        exponents[-1] = last
        with np.errstate(all="ignore"):
            expected = np.power(x.astype(f64), exponents).astype(f32)
        check("Pow", case(x, exponents), expected, rtol=2e-7, atol=0)


@pytest.mark.parametrize("length", [1, 5, 32, 33])
def test_many_short_transforms(length):
    z, x = sample((700, 3, length), c64), sample((2100, 20))
    check("IFFT2D", case(z), np.fft.ifft2(z).astype(c64), atol=1e-5)
    spectra = np.fft.rfft(x.astype(f64), length).astype(c64)
    check("RFFT", case(x, const(ints([length], i32))), spectra, atol=1e-5)
