"""ONNX's own node tests: each passes, or is on the list of refusals or on that of misses."""

import warnings
from pathlib import Path

import onnx
import pytest
from onnx import numpy_helper
from onnx.backend.test.case.node import collect_testcases
from onnx.backend.test.runner import Runner

from ge.error import GeError
from ge.onnx import backend

REFUSED = Path(__file__).with_name("onnx_refused_cases.txt")
MISSED = Path(__file__).with_name("onnx_missed_cases.txt")
CASES = 2216
# Lower this as the list shrinks. ONNX Runtime 1.32 fails or refuses 598.
MOST_REFUSED = 114


@pytest.fixture(scope="module")
def cases():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        collected = collect_testcases(None)
    # These expect the numbers of NumPy's generator, which the standard does not ask for.
    random = ("test_bernoulli", "test_training_dropout")
    kept = [case for case in collected if not case.name.startswith(random)]
    assert len(kept) == CASES, f"the list of refusals is for onnx 1.24, not {onnx.__version__}"
    return kept


def entries(path):
    return [line for line in path.read_text().splitlines() if line and not line.startswith("#")]


def run_case(case, optimize, atol=None):
    model = backend.prepare(case.model, optimize=optimize)
    for inputs, outputs in case.data_sets:
        expected = [
            numpy_helper.to_array(x) if isinstance(x, onnx.TensorProto) else x for x in outputs
        ]
        Runner.assert_similar_outputs(expected, model.run(inputs), case.rtol, atol or case.atol)


@pytest.mark.parametrize("optimize", [False, True])
def test_every_case_passes_or_is_a_listed_refusal(cases, optimize):
    listed = set(entries(REFUSED))
    missed = {name: float(error) for name, error in map(str.split, entries(MISSED))}
    problems = []
    for case in cases:
        try:
            run_case(case, optimize, missed.get(case.name))
        except (GeError, AssertionError) as error:
            if case.name not in listed or "error[unsupported]" not in str(error):
                problems.append(f"{case.name}: {error}")
        else:
            if case.name in listed:
                problems.append(f"{case.name} passes: take it off {REFUSED.name}")
    assert not problems, "\n".join(problems)
    assert listed <= {case.name for case in cases}
    assert len(listed) <= MOST_REFUSED
    by_name = {case.name: case for case in cases}
    for name in missed:
        with pytest.raises(AssertionError, match="Not equal to tolerance"):
            run_case(by_name[name], optimize)
