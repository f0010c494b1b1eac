"""GE's names for what lies under `ge.es`. They are classes and modules here, not `ctypes` objects.

The `_handle` of a `GraphBuilder` is an `EsCGraphBuilder`, and that of a tensor an
`EsCTensorHolder`.
"""

from ge import _native
from ge._capi._lib_loader import get_generated_lib, is_generated_lib_available, load_base_lib

__all__ = [
    "EsCGraph",
    "EsCGraphBuilder",
    "EsCTensorHolder",
    "esb_generated_lib",
    "esb_lib",
    "get_generated_lib",
    "is_generated_lib_available",
]

EsCGraph = _native.Graph
EsCGraphBuilder = _native.Builder
EsCTensorHolder = _native.TensorHolder

esb_lib = load_base_lib()
esb_generated_lib = get_generated_lib()
