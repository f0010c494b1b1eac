"""Checks that random numbers have one of SciPy's distributions."""

import numpy as np

from .counterparts import scipy
from .harness import const

SHAPE = const(np.array([100, 80]))
# 8,000 true draws are further than this from their distribution less than once in a million times.
DISTANCE = 0.03


def follows(law, dtype, shape=(100, 80)):
    """Kolmogorov's test at 19 quantiles, against a text such as "gamma(2)"."""
    points, shares, (least, most) = scipy(f"""
        law = scipy.stats.{law}
        x = law.ppf(np.arange(1, 20) / 20)
        x, law.cdf(x), np.array(law.support(), float)
    """)

    def check(y):
        assert (y.dtype, y.shape) == (dtype, shape), f"got {y.dtype}{y.shape}"
        values = np.sort(y.astype(float).ravel())
        assert least <= values[0] and values[-1] <= most, f"{law} gave {values[[0, -1]]}"
        found = np.searchsorted(values, points, side="right") / values.size
        assert np.abs(found - shares).max() < DISTANCE, f"{law} has {shares}, not {found}"

    return check


def each_follows(laws, dtype, axis=-1):
    """Each position of an axis holds 8,000 draws from its own law."""
    checks = [follows(law, dtype, (8000,)) for law in laws]

    def check(y):
        for one, draws in zip(checks, np.moveaxis(y, axis, 0), strict=True):
            one(draws.ravel())

    return check


def has_shares(shares, dtype):
    """Each row of 8,000 classes has those shares, and no class without one."""
    shares = np.atleast_2d(shares)

    def check(y):
        rows = np.atleast_2d(y)
        assert (y.dtype, rows.shape) == (dtype, (len(shares), 8000))
        found = np.array([np.bincount(row, minlength=shares.shape[1]) for row in rows]) / 8000
        assert np.abs(found - shares).max() < DISTANCE and not found[shares == 0].any()

    return check


def is_shuffled(length, dtype):
    def check(y):
        numbers = y.astype(int).tolist()
        assert y.dtype == dtype and sorted(numbers) == list(range(length)) != numbers

    return check
