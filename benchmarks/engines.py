"""Each engine behind one interface. An engine is imported only when it is used."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

Feeds = dict[str, NDArray[Any]]
Call = Callable[[], Sequence[NDArray[Any]]]
# Given feeds, a loaded model returns the call to time, with no Python frame of ours inside it.
Loaded = Callable[[Feeds], Call]

OURS = "ge-rs"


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


ENGINES = {OURS: ge_rs, "ONNX Runtime": onnx_runtime, "OpenVINO": open_vino}
