"""Each case must agree with every reference that runs it, but for the listed disagreements."""

import pytest

from .recipes import RECIPES
from .references import judge

QUICK = range(12)
FULL = range(12, 200)


@pytest.mark.parametrize(
    "seeds",
    [pytest.param(QUICK, id="quick"), pytest.param(FULL, id="full", marks=pytest.mark.full)],
)
@pytest.mark.parametrize("op", sorted(RECIPES))
def test_an_operator_agrees_with_the_references(op, seeds):
    verdicts = [faults for seed in seeds if (faults := judge(op, seed)) is not None]
    assert verdicts, "no reference runs any of its cases"
    assert not any(verdicts), "\n".join(fault for faults in verdicts for fault in faults)
