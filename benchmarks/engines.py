"""Each engine behind one interface. An engine is imported only when it is used."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Feeds = dict[str, NDArray[Any]]
Call = Callable[[], Sequence[NDArray[Any]]]
# Given feeds, a loaded model returns the call to time, with no Python frame of ours inside it.
Loaded = Callable[[Feeds], Call]

OURS = "ge-rs"
ORACLE = "ONNX Runtime"


def ge_rs(model: Path | bytes, threads: int) -> Loaded:
    import ge
    import ge.onnx

    compiled = ge.compile(ge.onnx.load(model), threads=threads)
    return lambda feeds: partial(compiled, *(feeds[name] for name in compiled.input_names))


def onnx_runtime(model: Path | bytes, threads: int) -> Loaded:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    outputs = [output.name for output in session.get_outputs()]
    return lambda feeds: partial(session.run, outputs, feeds)


def open_vino(model: Path | bytes, threads: int) -> Loaded:
    import openvino

    core = openvino.Core()
    settings = {"INFERENCE_NUM_THREADS": threads, "INFERENCE_PRECISION_HINT": "f32"}
    request = core.compile_model(core.read_model(model), "CPU", settings).create_infer_request()
    # Its fastest form, which does less than the others do: the next call overwrites the results.
    return lambda feeds: partial(request.infer, feeds, share_inputs=True, share_outputs=True)


ENGINES = {OURS: ge_rs, ORACLE: onnx_runtime, "OpenVINO": open_vino}


def disagreement(
    outputs: Sequence[NDArray[Any]], expected: Sequence[NDArray[Any]], tolerance: float
) -> str | None:
    """Floats may be off by `tolerance` of their output's largest value; other types must match."""
    for index, wanted in enumerate(expected):
        found = outputs[index]
        if found.shape != wanted.shape:
            return f"output {index} has shape {found.shape}, not {wanted.shape}"
        if np.array_equal(found, wanted):
            continue
        if wanted.dtype.kind != "f":
            return f"output {index} differs in {np.count_nonzero(found != wanted)} places"
        error = np.abs(found - wanted).max() / np.abs(wanted).max()
        if not error <= tolerance:
            return f"output {index} is off by {error:.1e}"
    return None
