"""Every case that has a result, exported to ONNX and run in ONNX Runtime."""

import importlib
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest

import ge
from ge._native import Operator
from ge.error import GeError

from .harness import TABLES, Trial

for module in Path(__file__).parent.glob("test_*.py"):
    importlib.import_module(f".{module.stem}", __package__)

# Where ONNX Runtime's own kernels mishandle minus infinity: its power of 0.5 takes a shortcut, and
# its MaxPool starts from the least finite number.
RUNTIMES_FAULTS = {"Pow": "f32[] 0.5)", "MaxPoolWithArgmaxV1": "[[[[-inf]]]]"}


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
        model = onnx.load(path).graph
        types = {end.type.tensor_type.elem_type for end in [*model.input, *model.output]}
        if onnx.TensorProto.DOUBLE in types:
            raise Untried(str(error)) from error
        raise
    ends = session.get_inputs() + session.get_outputs()
    if any("bfloat16" in end.type for end in ends):
        raise Untried("ONNX Runtime takes no bfloat16 arrays")
    feeds = {end.name: np.array(x, order="C") for end, x in zip(ends, arrays, strict=False)}
    try:
        return session.run(None, feeds)
    except onnxruntime.capi.onnxruntime_pybind11_state.Fail as error:
        if "Only N can be zero" in str(error):
            raise Untried("ONNX Runtime pools no empty image") from error
        raise


@pytest.mark.parametrize("stride", [10, pytest.param(1, marks=pytest.mark.full)])
@pytest.mark.parametrize("mode", ["fixed", "named"])
def test_exported_cases_give_their_results(mode, stride, monkeypatch, tmp_path):
    def run(trial, graph, optimize):
        if not optimize:
            arrays = [operand.array for operand in trial.inputs]
            trial.results = run_exported(graph, arrays, tmp_path / "case.onnx")
        return trial.results

    monkeypatch.setattr(Trial, "run", run)
    with np.errstate(all="ignore"):
        rows = [(op, row) for op, table in TABLES for row in table(op) if mode in row.modes]
    rows = [(op, row) for op, row in rows if "satisfies" in row.attempt.__qualname__][::stride]
    faults, untried = [], []
    for op, row in rows:
        try:
            if op not in RUNTIMES_FAULTS or RUNTIMES_FAULTS[op] not in str(row.case):
                row.attempt(op, mode)
        except Untried as reason:
            untried.append((op, str(reason)))
        except Exception as error:
            faults.append(f"{op}{row.case}\n  {error}")
    if faults:
        pytest.fail("\n".join(faults), pytrace=False)
    # Many later operators are procedures, or update their inputs, and ONNX can say neither.
    for are_later, share in [(False, 0.2), (True, 0.45)]:
        left_out = [entry for entry in untried if Operator.yields_to_users(entry[0]) == are_later]
        tried = sum(Operator.yields_to_users(op) == are_later for op, _ in rows)
        assert len(left_out) <= share * tried, left_out
