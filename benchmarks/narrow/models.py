"""Float32 models, and what ONNX Runtime's own tools make of them."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
from onnxruntime import quantization
from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer
from onnxruntime.transformers.float16 import convert_float_to_float16

from .. import feeds, graphs
from ..engines import Feeds
from ..models.exports import export_missing

Narrowing = Callable[[onnx.ModelProto, Feeds, Path], object]


class _Calibration(quantization.CalibrationDataReader):
    def __init__(self, inputs: Feeds) -> None:
        self.remaining = iter([inputs])

    def get_next(self) -> Feeds | None:
        return next(self.remaining, None)


def float16(model: onnx.ModelProto, _: Feeds, path: Path) -> None:
    onnx.save(convert_float_to_float16(model, keep_io_types=True), path)


def static(form: str) -> Narrowing:
    """With unsigned activations and signed weights, which x86 processors run fastest."""

    def narrow(model: onnx.ModelProto, inputs: Feeds, path: Path) -> None:
        # It folds the batch norms, which would otherwise stay in float32.
        quantization.quant_pre_process(model, path, skip_symbolic_shape=True)
        quantization.quantize_static(
            onnx.load(path),
            path,
            _Calibration(inputs),
            quant_format=quantization.QuantFormat[form],
            activation_type=quantization.QuantType.QUInt8,
            per_channel=True,
        )

    return narrow


def dynamic(model: onnx.ModelProto, _: Feeds, path: Path) -> None:
    quantization.quantize_dynamic(model, path, op_types_to_quantize=["MatMul"])


def four_bits(model: onnx.ModelProto, _: Feeds, path: Path) -> None:
    quantizer = MatMulNBitsQuantizer(model, block_size=32, is_symmetric=True)
    quantizer.process()
    onnx.save(quantizer.model.model, path)


FORMS: dict[str, Narrowing] = {
    "float16": float16,
    "qdq": static("QDQ"),
    "qoperator": static("QOperator"),
    "dynamic": dynamic,
    "4-bit": four_bits,
}
# The others are exports of `benchmarks.models`.
WRITTEN = {
    "resnet-50": (graphs.resnet50, feeds.image),
    "mobilenet-v2": (graphs.mobilenet_v2, feeds.image),
    "minilm": (graphs.minilm, lambda: feeds.tokens(1, 128)),
}
MODELS = (
    "resnet-50:float16",
    "mobilenet-v2:float16",
    "minilm:float16",
    "qwen3-step:float16",
    "resnet-50:qdq",
    "mobilenet-v2:qdq",
    "resnet-50:qoperator",
    "minilm:dynamic",
    "qwen3-step:dynamic",
    "llama-prompt:4-bit",
    "qwen3-step:4-bit",
)


@dataclass
class Narrowed:
    source: Path
    path: Path
    feeds: Feeds


def narrowed(name: str, cache: Path) -> Narrowed:
    """The model called `source:form`, which is made unless the cache has it."""
    model, form = name.split(":")
    if model in WRITTEN:
        source, inputs = (make() for make in WRITTEN[model])
    else:
        export_missing([model], cache)
        source, inputs = cache / model / "model.onnx", dict(np.load(cache / model / "feeds.npz"))
    path = cache / "narrow" / f"{model}.{form}.onnx"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        FORMS[form](onnx.load(source), inputs, path.with_suffix(".partial"))
        path.with_suffix(".partial").replace(path)
    np.savez(path.with_suffix(".npz"), **inputs)
    return Narrowed(source, path, inputs)
