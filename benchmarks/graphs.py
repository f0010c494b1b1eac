"""The ONNX graphs: from their publisher or from `onnx.helper`, never from ge-rs's own export."""

from collections.abc import Callable, Mapping, Sequence
from functools import wraps
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from huggingface_hub import hf_hub_download
from numpy.typing import ArrayLike, NDArray
from onnx import TensorProto, helper, numpy_helper
from safetensors.numpy import load_file

CACHE = Path(__file__).parent.parent / "target" / "benchmarks"
CACHED_TOKENS = 256
DECODER_LAYERS = 6


class Writer:
    """Gathers nodes. An operand is a value's name, or an array that becomes an initializer."""

    def __init__(self, prefix: str = "") -> None:
        # It keeps the names of a subgraph apart from its owner's.
        self.prefix = prefix
        self.nodes: list[onnx.NodeProto] = []
        self.inputs: list[onnx.ValueInfoProto] = []
        self.initializers: list[TensorProto] = []
        self.random = np.random.default_rng(0)

    def input(self, name: str, shape: Sequence[int | str], kind: int = TensorProto.FLOAT) -> str:
        self.inputs.append(helper.make_tensor_value_info(name, kind, shape))
        return name

    def constant(self, value: ArrayLike) -> str:
        array = np.asarray(value)
        return self.exact(array.astype(np.float32 if array.dtype.kind == "f" else np.int64))

    def exact(self, array: NDArray[Any]) -> str:
        """A constant that keeps its type."""
        name = f"{self.prefix}w{len(self.initializers)}"
        self.initializers.append(numpy_helper.from_array(array, name))
        return name

    def weights(self, *shape: int, fan_in: float = 1) -> str:
        return self.constant(self.random.standard_normal(shape, np.float32) / np.sqrt(fan_in))

    def several(self, op: str, count: int, *operands: ArrayLike, **attributes: Any) -> list[str]:
        names = [x if isinstance(x, str) else self.constant(x) for x in operands]
        outputs = [f"{self.prefix}{op}{len(self.nodes)}_{i}" for i in range(count)]
        self.nodes.append(helper.make_node(op, names, outputs, outputs[0], **attributes))
        return outputs

    def __call__(self, op: str, *operands: ArrayLike, **attributes: Any) -> str:
        return self.several(op, 1, *operands, **attributes)[0]

    def model(self, outputs: Mapping[str, Sequence[int]]) -> onnx.ModelProto:
        results = [
            helper.make_tensor_value_info(n, TensorProto.FLOAT, s) for n, s in outputs.items()
        ]
        graph = helper.make_graph(self.nodes, "benchmark", self.inputs, results, self.initializers)
        return helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])


def _kept(name: str, write: Callable[[Path], object]) -> Path:
    """A model's file, written again whenever this module is newer."""
    path = CACHE / f"{name}.onnx"
    if not path.exists() or path.stat().st_mtime < Path(__file__).stat().st_mtime:
        CACHE.mkdir(parents=True, exist_ok=True)
        write(path.with_suffix(".partial"))
        path.with_suffix(".partial").replace(path)
    return path


def graph(build: Callable[[Writer], Mapping[str, Sequence[int]]]) -> Callable[[], Path]:
    """Turns a function that returns its outputs' shapes into one that returns the model's file."""

    def write(path: Path) -> None:
        writer = Writer()
        path.write_bytes(writer.model(build(writer)).SerializeToString())

    return wraps(build)(lambda: _kept(build.__name__, write))


def minilm() -> Path:
    return Path(hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"))


def minilm_int8() -> Path:
    from onnxruntime.quantization import quantize_dynamic

    return _kept("minilm_int8", lambda path: quantize_dynamic(onnx.load(minilm()), path))


@graph
def matmul(op: Writer) -> dict[str, list[int]]:
    size = [1024, 1024]
    return {op("MatMul", op.input("x", size), op.weights(*size, fan_in=1024)): size}


@graph
def elementwise(op: Writer) -> dict[str, list[int]]:
    size = [2048, 2048]
    x, y = op.input("x", size), op.input("y", size)
    t = op("Relu", op("Sub", op("Mul", op("Add", x, y), x), 0.25))
    return {op("Add", op("Mul", op("Sigmoid", op("Mul", t, 0.5)), y), x): size}


@graph
def dense(op: Writer) -> dict[str, list[int]]:
    x = op.input("x", [1, 64])
    for _ in range(4):
        x = op("Relu", op("Add", op("MatMul", x, op.weights(64, 64, fan_in=32)), op.weights(64)))
    return {x: [1, 64]}


@graph
def add(op: Writer) -> dict[str, list[int]]:
    return {op("Add", op.input("x", [4]), op.input("y", [4])): [4]}


def _classify(op: Writer, x: str, weights: ArrayLike, bias: ArrayLike) -> dict[str, list[int]]:
    features = op("Flatten", op("GlobalAveragePool", x))
    return {op("Gemm", features, weights, bias, transB=1): [1, 1000]}


@graph
def resnet50(op: Writer) -> dict[str, list[int]]:
    tensors = load_file(hf_hub_download("microsoft/resnet-50", "model.safetensors"))

    def layer(x: str, name: str, stride: int = 1) -> str:
        weights = tensors[f"{name}.convolution.weight"]
        side = weights.shape[-1]
        x = op(
            "Conv", x, weights, kernel_shape=[side] * 2, strides=[stride] * 2, pads=[side // 2] * 4
        )
        parts = ("weight", "bias", "running_mean", "running_var")
        return op("BatchNormalization", x, *(tensors[f"{name}.normalization.{p}"] for p in parts))

    x = op("Relu", layer(op.input("image", [1, 3, 224, 224]), "resnet.embedder.embedder", 2))
    x = op("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    for stage, blocks in enumerate([3, 4, 6, 3]):
        for block in range(blocks):
            name = f"resnet.encoder.stages.{stage}.layers.{block}"
            stride = 2 if stage and not block else 1
            y = op("Relu", layer(x, f"{name}.layer.0"))
            y = layer(op("Relu", layer(y, f"{name}.layer.1", stride)), f"{name}.layer.2")
            x = op("Relu", op("Add", y, x if block else layer(x, f"{name}.shortcut", stride)))
    return _classify(op, x, tensors["classifier.1.weight"], tensors["classifier.1.bias"])


@graph
def mobilenet_v2(op: Writer) -> dict[str, list[int]]:
    def layer(
        x: str, inputs: int, outputs: int, side: int = 1, stride: int = 1, groups: int = 1
    ) -> str:
        depth = inputs // groups
        weights = op.weights(outputs, depth, side, side, fan_in=depth * side * side / 1.5)
        window = {"kernel_shape": [side] * 2, "strides": [stride] * 2, "pads": [side // 2] * 4}
        return op("Conv", x, weights, op.weights(outputs, fan_in=100), group=groups, **window)

    def relu6(x: str) -> str:
        return op("Clip", x, 0.0, 6.0)

    x, channels = relu6(layer(op.input("image", [1, 3, 224, 224]), 3, 32, 3, 2)), 32
    # Expansion, output channels, repeats and first stride.
    stages = [(1, 16, 1, 1), (6, 24, 2, 2), (6, 32, 3, 2), (6, 64, 4, 2), (6, 96, 3, 1)]
    for expansion, outputs, repeats, stride in [*stages, (6, 160, 3, 2), (6, 320, 1, 1)]:
        for repeat in range(repeats):
            hidden = channels * expansion
            y = relu6(layer(x, channels, hidden)) if expansion > 1 else x
            y = relu6(layer(y, hidden, hidden, 3, 1 if repeat else stride, groups=hidden))
            y = layer(y, hidden, outputs)
            x, channels = op("Add", x, y) if repeat else y, outputs
    x = relu6(layer(x, channels, 1280))
    return _classify(op, x, op.weights(1000, 1280, fan_in=1280), op.weights(1000))


@graph
def distilgpt2_step(op: Writer) -> dict[str, list[int]]:
    tensors = load_file(hf_hub_download("distilbert/distilgpt2", "model.safetensors"))

    def apply(kind: str, x: str, name: str) -> str:
        return op(kind, x, *(tensors[f"transformer.{name}.{part}"] for part in ("weight", "bias")))

    def gelu(x: str) -> str:
        inner = op("Mul", op("Add", x, op("Mul", op("Pow", x, 3.0), 0.044715)), np.sqrt(2 / np.pi))
        return op("Mul", op("Mul", x, 0.5), op("Add", op("Tanh", inner), 1.0))

    words = op.constant(tensors["transformer.wte.weight"])
    token, position = (op.input(name, [1], TensorProto.INT64) for name in ("token", "position"))
    x = op(
        "Add", op("Gather", words, token), op("Gather", tensors["transformer.wpe.weight"], position)
    )
    caches = {}
    for index in range(DECODER_LAYERS):
        name = f"h.{index}"
        merged = apply(
            "Gemm", apply("LayerNormalization", x, f"{name}.ln_1"), f"{name}.attn.c_attn"
        )
        q, *new = (
            op("Transpose", op("Reshape", part, [1, 1, 12, 64]), perm=[0, 2, 1, 3])
            for part in op.several("Split", 3, merged, [768] * 3, axis=1)
        )
        k, v = (
            op("Concat", op.input(f"{kind}{index}", [1, 12, CACHED_TOKENS, 64]), part, axis=2)
            for kind, part in zip(("keys", "values"), new, strict=True)
        )
        caches |= {cache: [1, 12, CACHED_TOKENS + 1, 64] for cache in (k, v)}
        scores = op("Div", op("MatMul", q, op("Transpose", k, perm=[0, 1, 3, 2])), 8.0)
        mixed = op("Transpose", op("MatMul", op("Softmax", scores), v), perm=[0, 2, 1, 3])
        x = op("Add", apply("Gemm", op("Reshape", mixed, [1, 768]), f"{name}.attn.c_proj"), x)
        hidden = apply("Gemm", apply("LayerNormalization", x, f"{name}.ln_2"), f"{name}.mlp.c_fc")
        x = op("Add", x, apply("Gemm", gelu(hidden), f"{name}.mlp.c_proj"))
    logits = op("MatMul", apply("LayerNormalization", x, "ln_f"), op("Transpose", words))
    return {logits: [1, 50257], **caches}
