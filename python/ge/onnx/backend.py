"""ONNX's standard backend interface. It needs the `onnx` package.

The module itself serves as a backend, as does its class `Backend`.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper
from onnx.backend import base

import ge
import ge.onnx
from ge.error import GeError

__all__ = [
    "Backend",
    "BackendRep",
    "is_compatible",
    "prepare",
    "run_model",
    "run_node",
    "supports_device",
]


def _array(feed: Any) -> Any:
    return numpy_helper.to_array(feed) if isinstance(feed, onnx.TensorProto) else feed


class BackendRep(base.BackendRep):
    """A compiled model."""

    def __init__(self, compiled: ge.CompiledGraph, output_names: Sequence[str]) -> None:
        self._compiled = compiled
        self._results = base.namedtupledict("Outputs", output_names)

    def run(self, inputs: Any, **kwargs: Any) -> tuple[Any, ...]:
        """Runs on a list of arrays, a dict of them, or one. Results go by position or by name."""
        if isinstance(inputs, Mapping):
            arrays = self._compiled.run({name: _array(feed) for name, feed in inputs.items()})
        else:
            feeds = inputs if isinstance(inputs, Sequence) else [inputs]
            arrays = self._compiled(*map(_array, feeds))
        return self._results(*arrays)


class Backend(base.Backend):
    """Runs models on the CPU."""

    @classmethod
    def supports_device(cls, device: str) -> bool:
        return device.partition(":")[0] == "CPU"

    @classmethod
    def is_compatible(cls, model: onnx.ModelProto, device: str = "CPU", **kwargs: Any) -> bool:
        """Whether the model can be imported."""
        try:
            ge.onnx.load(model.SerializeToString())
        except GeError:
            return False
        return cls.supports_device(device)

    @classmethod
    def prepare(cls, model: onnx.ModelProto, device: str = "CPU", **kwargs: Any) -> BackendRep:
        """Imports and compiles a model. `threads` and `optimize` are passed to `ge.compile`."""
        if not cls.supports_device(device):
            raise ValueError(f"the device must be 'CPU', got {device!r}")
        options = {name: kwargs[name] for name in ("threads", "optimize") if name in kwargs}
        compiled = ge.compile(ge.onnx.load(model.SerializeToString()), **options)
        return BackendRep(compiled, [output.name for output in model.graph.output])

    @classmethod
    def run_node(
        cls,
        node: onnx.NodeProto,
        inputs: Any,
        device: str = "CPU",
        outputs_info: Sequence[tuple[np.dtype[Any], tuple[int, ...]]] | None = None,
        **kwargs: Any,
    ) -> tuple[Any, ...]:
        """Runs one node, in the opset `opset_version` or else the newest."""
        names = [name for name in node.input if name]
        given = inputs if isinstance(inputs, Mapping) else dict(zip(names, inputs, strict=True))
        feeds = {name: np.asarray(_array(feed)) for name, feed in given.items()}
        declared = [
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(x.dtype), x.shape)
            for name, x in feeds.items()
        ]
        outputs = [onnx.ValueInfoProto(name=name) for name in node.output if name]
        version = kwargs.pop("opset_version", onnx.defs.onnx_opset_version())
        model = helper.make_model(
            helper.make_graph([node], node.op_type, declared, outputs),
            opset_imports=[helper.make_opsetid("", version)],
        )
        return cls.prepare(model, device, **kwargs).run(feeds)


is_compatible = Backend.is_compatible
prepare = Backend.prepare
run_model = Backend.run_model
run_node = Backend.run_node
supports_device = Backend.supports_device
