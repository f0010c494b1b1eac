"""Runs a program in every way there is, and compares each with NumPy."""

import os
import shutil
from collections import Counter
from dataclasses import dataclass
from unittest import mock

import numpy as np
import onnxruntime
from onnxruntime.capi import onnxruntime_pybind11_state as ort_errors

import ge
import ge.onnx
from ge.error import GeError
from operators.arrays import TOLERANCE, bf16, describe, difference, f16
from operators.harness import contradiction

from .interpreter import UNSUITABLE, WRITES, Interpreter, Value
from .precision_recipes import TINY_EPSILON
from .program import RUNS, build

ORT_ERRORS = (
    ort_errors.Fail,
    ort_errors.InvalidArgument,
    ort_errors.InvalidGraph,
    ort_errors.RuntimeException,
)
# How it refuses some valid models.
ORT_LIMITS = {
    "Only N can be zero": "it pools no empty image",
    "Size of X.shape[axis:] must be at least 1": "it normalises no empty row",
    "Missing Input: Cast": "it removes a pair of casts that a subgraph reads",
}


@dataclass
class Fault(Exception):
    stage: str
    detail: str

    def __str__(self):
        return f"{self.stage}: {self.detail}"


@dataclass
class Outcome:
    """What NumPy gives for one run."""

    outputs: list
    # For each variable and `RefData` of the graph, what it holds in turn. Only the first run's
    # begins with its initial value.
    histories: dict

    @classmethod
    def of(cls, program, interpreter):
        histories = {}
        for step in program.steps:
            place = step.arguments[0] if step.op in WRITES else next(iter(step.results), None)
            if place in interpreter.bound:
                histories.setdefault(place, []).append(interpreter.values[step.results[0]])
        for place, history in histories.items():
            history.append(interpreter.read(place))
        return cls([interpreter.read(ref) for ref in program.outputs], histories)


def expectations(program, first=None):
    """The outcome of each run that NumPy can vouch for. `first` has already made the first run."""
    variables, runs = (first.variables, [Outcome.of(program, first)]) if first else ({}, [])
    try:
        for run in range(len(runs), RUNS):
            interpreter = Interpreter(variables)
            interpreter.run(program, [Value(feed) for feed in program.feeds(run)])
            runs.append(Outcome.of(program, interpreter))
    except UNSUITABLE:
        pass
    return runs


def _difference(found, value):
    if value.bounds is not None:
        # The least step of float16 is more than a small result's share of rounding.
        return difference(
            np.asarray(found),
            value.array,
            0,
            6 * value.bounds + 2.0**-24 * (value.array.dtype == f16),
        )
    slack = TOLERANCE[value.array.dtype] / 4 if value.shadows else 0
    return difference(np.asarray(found), value.array, slack, slack + 6 * value.spread)


def _compare(stage, results, expected):
    if len(results) != len(expected):
        raise Fault(stage, f"{len(results)} outputs for {len(expected)}")
    for port, (found, value) in enumerate(zip(results, expected, strict=True)):
        if fault := _difference(found, value):
            raise Fault(stage, f"output {port}: {fault}")


def _state(compiled, program, feeds):
    """What each variable and `RefData` holds, by its name in the program."""
    inputs = [repr(step.results[0]) for step in program.steps if step.op == "Data"]
    return dict(zip(inputs, feeds, strict=True)) | compiled.get_variables()


def _call(stage, compiled, program, run, expected):
    feeds = program.feeds(run)
    _compare(stage, compiled(*feeds), expected.outputs)
    state = _state(compiled, program, feeds) if expected.histories else {}
    for place, history in expected.histories.items():
        if fault := _difference(state[repr(place)], history[-1]):
            raise Fault(stage, f"{place} after the run: {fault}")


class Judge:
    def __init__(self, folder, onnx=True):
        self.folder, self.onnx, self.tally = folder, onnx, Counter()

    def fault(self, program, sizes, first=None, dumps=True):
        """The first disagreement, or None."""
        try:
            self._examine(program, sizes, expectations(program, first), dumps)
        except Fault as fault:
            return fault
        return None

    def _examine(self, program, sizes, runs, dumps):
        stage = "build"
        try:
            graph, inferred = build(program)
            stage = "check"
            graph.check()
            stage = "reference"
            runs = self._run_reference(graph, program, runs)
            for run, expected in enumerate(runs):
                for (dtype, shape), value in zip(inferred, expected.outputs, strict=True):
                    if fault := contradiction(dtype, shape, value.array, sizes[run]):
                        raise Fault("inference", fault)
            stage = "optimised"
            compiled = ge.compile(graph)
            self._run(stage, compiled, program, runs)
            stage = "saved and loaded"
            graph.save_to_air(self.folder / "graph.air")
            self._run(stage, ge.compile(ge.load(self.folder / "graph.air")), program, runs)
            stage = "failed run"
            if program.failing_feeds():
                self._run_to_failure(stage, graph, program, runs[0])
            stage = "dumped"
            if dumps:
                self._run_dumps(stage, graph, program, runs[:1])
            stage = "export"
            if self.onnx:
                outcome = self._run_export(graph, compiled.input_names, program, runs)
                self.tally[f"ONNX Runtime: {outcome}"] += 1
        except (GeError, TypeError, ValueError) as error:
            raise Fault(stage, f"{type(error).__name__}: {error}") from error
        self.tally[f"runs compared: {len(runs)}"] += 1

    def _run_reference(self, graph, program, runs):
        """The runs that hold. Other sizes may break a rule that NumPy does not enforce."""
        compiled = ge.compile(graph, optimize=False)
        for run, expected in enumerate(runs):
            try:
                _call("reference", compiled, program, run, expected)
            except GeError as error:
                if run == 0 or "error[internal]" in str(error):
                    raise
                return runs[:run]
        return runs

    def _run(self, stage, compiled, program, runs):
        for run, expected in enumerate(runs):
            _call(stage, compiled, program, run, expected)

    def _run_to_failure(self, stage, graph, program, expected):
        """Both evaluators must leave each place at the same point of its history."""
        states = []
        for optimize in (False, True):
            compiled, feeds = ge.compile(graph, optimize=optimize), program.failing_feeds()
            try:
                compiled(*feeds)
            except GeError as error:
                if "error[internal]" in str(error):
                    raise
                states.append(_state(compiled, program, feeds))
            else:
                raise Fault(stage, f"it did not fail with optimize={optimize}")
        for place, history in expected.histories.items():
            plain, tuned = (state[repr(place)] for state in states)
            if all(_difference(plain, value) or _difference(tuned, value) for value in history):
                raise Fault(stage, f"{place} holds {describe(tuned)}, not {describe(plain)}")
        self.tally["failed runs compared"] += 1

    def _run_dumps(self, stage, graph, program, runs):
        """Each stage is dumped in both forms, which all load. The first stage's also run."""
        folder = self.folder / "dumps"
        shutil.rmtree(folder, ignore_errors=True)
        with mock.patch.dict(os.environ, DUMP_GE_GRAPH="1", DUMP_GRAPH_PATH=str(folder)):
            self._run(stage, ge.compile(graph), program, runs)
        for form in ("proto", "onnx"):
            begun, built = (sorted(folder.glob(f"ge_{form}_*{s}.*")) for s in ("Begin", "Build"))
            if len(begun) != 1 or not built:
                raise Fault(stage, f"ge_{form} has {len(begun)} and {len(built)} of the stages")
            self._run(stage, ge.compile(ge.load(begun[0])), program, runs)
            if not all(ge.load(path).get_all_nodes() for path in built[-1:]):
                raise Fault(stage, f"the last compiled ge_{form} dump is empty")
        self.tally["dumps compared"] += 1

    def _run_export(self, graph, names, program, runs):
        """Says what came of it."""
        arrays = [*program.feeds(0), *(value.array for value in runs[0].outputs)]
        if program.operators() & WRITES.keys():
            return "skipped, the graph writes a variable"
        if any(array.dtype == bf16 for array in arrays):
            return "skipped, it takes no bfloat16 arrays"
        if any(step.keywords.get("epsilon") == TINY_EPSILON for step in program.steps):
            return "skipped, its norms lose a small variance"
        path = str(self.folder / "graph.onnx")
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
                _compare("ONNX Runtime", session.run(None, feeds), expected.outputs)
        except ort_errors.NotImplemented:
            return "skipped, it lacks a kernel"
        except ORT_ERRORS as error:
            for words, reason in ORT_LIMITS.items():
                if words in str(error):
                    return f"skipped, {reason}"
            raise Fault("ONNX Runtime", str(error)) from error
        return "agreed"
