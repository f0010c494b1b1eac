"""What ONNX's reference evaluator and ONNX Runtime make of a case, and how ours compares."""

import warnings

import numpy as np
import onnxruntime
from onnx.reference import ReferenceEvaluator

import ge
import ge.onnx

from .case import Case, is_float
from .disagreements import overruled
from .recipes import RECIPES


def runtime(model, feeds):
    options = onnxruntime.SessionOptions()
    options.log_severity_level, options.intra_op_num_threads = 4, 1
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(model.SerializeToString(), options).run(None, feeds)


def evaluator(model, feeds):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return ReferenceEvaluator(model).run(None, {name: x.copy() for name, x in feeds.items()})


def difference(case, results, expected):
    """How the results differ by more than the case's narrowest type explains, if they do."""
    names = {x.dtype.name for x in [*case.inputs.values(), *results]}
    tolerance = 4e-2 if "bfloat16" in names else 6e-3 if "float16" in names else 2e-5
    for k, (found, wanted) in enumerate(zip(results, map(np.asarray, expected), strict=True)):
        if (found.dtype, found.shape) != (wanted.dtype, wanted.shape):
            return f"output {k} is {found.dtype}{found.shape}, not {wanted.dtype}{wanted.shape}"
        a, b = found.astype(np.float64), wanted.astype(np.float64)
        slack = tolerance * is_float(found.dtype)
        close = np.isclose(a, b, slack, slack, equal_nan=True)
        if not close.all():
            return f"output {k} has {a[~close][:3]}, not {b[~close][:3]}"
    return None


def judge(op, seed):
    """The case's faults, or None if no reference runs it."""
    case = Case(op, seed)
    RECIPES[op](case)
    model, feeds = case.model()
    expected = {}
    for reference in (runtime, evaluator):
        if not overruled(case, reference.__name__):
            try:
                expected[reference.__name__] = reference(model, feeds)
            except Exception:  # Each has its own errors for the types and modes that it lacks.
                continue
    if not expected:
        return None
    for optimize in (False, True):
        try:
            results = ge.compile(ge.onnx.load(model.SerializeToString()), optimize=optimize).run(
                feeds
            )
        except ge.error.GeError as error:
            return [f"seed {seed}, {case}: {error}"]
        found = {name: difference(case, results, wanted) for name, wanted in expected.items()}
        if any(found.values()):
            return [f"seed {seed}, {case}, {optimize=}: {found}"]
    return []
