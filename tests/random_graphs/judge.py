"""Runs a program in every way there is, and compares each with NumPy."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import onnxruntime
from onnxruntime.capi import onnxruntime_pybind11_state as ort_errors

import ge
import ge.onnx
from ge.error import GeError
from operators.arrays import FLOATS, TOLERANCE, bf16, difference
from operators.harness import contradiction

from .interpreter import UNSUITABLE, WRITES, Interpreter, Value
from .program import RUNS, build

ORT_ERRORS = (
    ort_errors.Fail,
    ort_errors.InvalidArgument,
    ort_errors.InvalidGraph,
    ort_errors.RuntimeException,
)


@dataclass
class Fault(Exception):
    stage: str
    detail: str

    def __str__(self):
        return f"{self.stage}: {self.detail}"


def expectations(program, first=None):
    """The outputs of each run that NumPy can vouch for. `first` has already made the first run."""
    variables, runs = {}, []
    if first:
        variables, runs = first.variables, [[first.read(ref) for ref in program.outputs]]
    try:
        for run in range(len(runs), RUNS):
            feeds = [Value(feed) for feed in program.feeds(run)]
            runs.append(Interpreter(variables).run(program, feeds))
    except UNSUITABLE:
        pass
    return runs


def _compare(stage, results, expected):
    if len(results) != len(expected):
        raise Fault(stage, f"{len(results)} outputs for {len(expected)}")
    for port, (found, value) in enumerate(zip(results, expected, strict=True)):
        slack = 0
        if value.array.dtype in FLOATS and value.shadows:
            slack = TOLERANCE[value.array.dtype] / 4
        if fault := difference(np.asarray(found), value.array, slack, slack + 6 * value.spread):
            raise Fault(stage, f"output {port}: {fault}")


class Judge:
    def __init__(self, folder, onnx=True):
        self.folder, self.onnx, self.tally = folder, onnx, Counter()

    def fault(self, program, sizes, first=None):
        """The first disagreement, or None."""
        try:
            self._examine(program, sizes, expectations(program, first))
        except Fault as fault:
            return fault
        return None

    def _examine(self, program, sizes, runs):
        stage = "build"
        try:
            graph, inferred = build(program)
            stage = "check"
            graph.check()
            stage = "reference"
            runs = self._run_reference(graph, program, runs)
            for run, expected in enumerate(runs):
                for (dtype, shape), value in zip(inferred, expected, strict=True):
                    if fault := contradiction(dtype, shape, value.array, sizes[run]):
                        raise Fault("inference", fault)
            stage = "optimised"
            self._run(stage, ge.compile(graph), program, runs)
            stage = "saved and loaded"
            graph.save_to_air(str(self.folder / "graph.air"))
            self._run(stage, ge.compile(ge.load(self.folder / "graph.air")), program, runs)
            stage = "export"
            if self.onnx:
                self.tally[f"ONNX Runtime: {self._run_export(graph, program, runs)}"] += 1
        except (GeError, TypeError, ValueError) as error:
            raise Fault(stage, f"{type(error).__name__}: {error}") from error
        self.tally[f"runs compared: {len(runs)}"] += 1

    def _run_reference(self, graph, program, runs):
        """The runs that hold. Other sizes may break a rule that NumPy does not enforce."""
        compiled = ge.compile(graph, optimize=False)
        for run, expected in enumerate(runs):
            try:
                results = compiled(*program.feeds(run))
            except GeError as error:
                if run == 0 or "error[internal]" in str(error):
                    raise
                return runs[:run]
            _compare("reference", results, expected)
        return runs

    def _run(self, stage, compiled, program, runs):
        for run, expected in enumerate(runs):
            _compare(stage, compiled(*program.feeds(run)), expected)

    def _run_export(self, graph, program, runs):
        """Says what came of it."""
        arrays = [*program.feeds(0), *(value.array for value in runs[0])]
        if program.operators() & WRITES.keys():
            return "skipped, the graph writes a variable"
        if any(array.dtype == bf16 for array in arrays):
            return "skipped, it takes no bfloat16 arrays"
        names, path = ge.compile(graph).input_names, str(self.folder / "graph.onnx")
        try:
            ge.onnx.export(graph, path)
        except GeError as error:
            if "error[unsupported]" not in str(error):
                raise
            return "skipped, the export was refused"
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 4
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        try:
            session = onnxruntime.InferenceSession(path, options)
            for run, expected in enumerate(runs):
                feeds = dict(zip(names, program.feeds(run), strict=True))
                _compare("ONNX Runtime", session.run(None, feeds), expected)
        except ort_errors.NotImplemented:
            return "skipped, it lacks a kernel"
        except ORT_ERRORS as error:
            if "Only N can be zero" in str(error):
                return "skipped, it pools no empty image"
            raise Fault("ONNX Runtime", str(error)) from error
        return "agreed"
