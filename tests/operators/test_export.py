"""Every case that has a result, exported to ONNX and run in ONNX Runtime."""

import ctypes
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


def to_runtime(array):
    array = np.array(array, order="C")
    kind = onnx.helper.np_dtype_to_tensor_dtype(array.dtype)
    return onnxruntime.OrtValue.ortvalue_from_numpy_with_onnx_type(array, kind)


def from_runtime(value):
    """Through its bytes, since ONNX Runtime makes no bfloat16 arrays."""
    data = ctypes.string_at(value.data_ptr(), value.tensor_size_in_bytes())
    kind = onnx.helper.tensor_dtype_to_np_dtype(value.element_type())
    return np.frombuffer(data, kind).reshape(value.shape())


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
    feeds = {end.name: to_runtime(x) for end, x in zip(session.get_inputs(), arrays, strict=False)}
    try:
        return [from_runtime(y) for y in session.run_with_ort_values(None, feeds)]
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
