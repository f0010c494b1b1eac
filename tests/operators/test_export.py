"""Every case that has a result, exported to ONNX and run in ONNX Runtime."""

import importlib
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest

import ge
from ge.error import GeError

from .harness import TABLES, Trial

for module in Path(__file__).parent.glob("test_*.py"):
    importlib.import_module(f".{module.stem}", __package__)


class Untried(Exception):
    """Export refuses the case, or ONNX Runtime has no kernel for its type."""


def run_exported(graph, arrays, path):
    try:
        ge.onnx.export(graph, path)
    except GeError as error:
        if "cannot export to ONNX" in str(error):
            raise Untried(str(error)) from error
        raise
    onnx.checker.check_model(path, full_check=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    try:
        session = onnxruntime.InferenceSession(path, options)
    except onnxruntime.capi.onnxruntime_pybind11_state.NotImplemented as error:
        if any(array.dtype == np.float64 for array in arrays):
            raise Untried(str(error)) from error
        raise
    ends = session.get_inputs() + session.get_outputs()
    if any("bfloat16" in end.type for end in ends):
        raise Untried("ONNX Runtime takes no bfloat16 arrays")
    return session.run(None, {end.name: np.array(x, order="C") for end, x in zip(ends, arrays, strict=False)})


@pytest.mark.full
@pytest.mark.parametrize("mode", ["fixed", "named"])
def test_exported_cases_give_their_results(mode, monkeypatch, tmp_path):
    def run(trial, graph, optimize):
        if not optimize:
            arrays = [operand.array for operand in trial.inputs]
            trial.results = run_exported(graph, arrays, tmp_path / "case.onnx")
        return trial.results

    monkeypatch.setattr(Trial, "run", run)
    faults, passed, untried = [], [], []
    for op, table in TABLES:
        with np.errstate(all="ignore"):
            rows = [row for row in table(op) if "satisfies" in row.attempt.__qualname__]
        for row in (row for row in rows if mode in row.modes):
            try:
                row.attempt(op, mode)
                passed.append(op)
            except Untried as reason:
                untried.append(f"{op}: {reason}")
            except Exception as error:
                faults.append(f"{op}{row.case}\n  {error}")
    Path(f"/tmp/f_export_{mode}.txt").write_text("\n\n".join(faults) + "\n=====\n" + "\n".join(u.split("\n")[0] for u in untried) + f"\n{len(passed)} passed")
    assert not faults, len(faults)
