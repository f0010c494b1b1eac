"""Other libraries' tensors, such as PyTorch's, as arrays over the same memory."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from ge import _native

if TYPE_CHECKING:
    from numpy.typing import NDArray

_HOST_DEVICES = (1, 3)  # Ordinary memory, and pinned.
_ML_DTYPES_NAMES = {4: "bfloat16", 10: "float8_e4m3fn", 12: "float8_e5m2", 14: "float8_e8m0fnu"}


class _Relabelled:
    """Offers a tensor to NumPy, as unsigned integers if it has a type that NumPy lacks."""

    def __init__(self, tensor: Any) -> None:
        self._tensor = tensor
        self.code: int | None = None

    def __dlpack__(self, **options: Any) -> Any:
        capsule = self._tensor.__dlpack__(**options)
        self.code = _native.relabel_dlpack(capsule, list(_ML_DTYPES_NAMES))
        return capsule

    def __dlpack_device__(self) -> Any:
        return self._tensor.__dlpack_device__()


def as_array(value: Any) -> NDArray[Any]:
    """`value` by DLPack if it offers that, and otherwise as NumPy reads it."""
    if isinstance(value, np.ndarray) or not hasattr(value, "__dlpack__"):
        return np.asarray(value)
    try:
        return _from_dlpack(value)
    except (BufferError, RuntimeError, TypeError, ValueError) as error:
        if hasattr(value, "__array__"):
            return np.asarray(value)
        raise TypeError(f"this {type(value).__name__} cannot be read: {error}") from error


def _from_dlpack(tensor: Any) -> NDArray[Any]:
    if tensor.__dlpack_device__()[0] not in _HOST_DEVICES:
        raise BufferError("it is on a device, so copy it to the CPU first")
    # PyTorch exports neither a tensor that tracks gradients nor a sign that it has yet to apply.
    for settle in ("detach", "resolve_conj", "resolve_neg"):
        if hasattr(tensor, settle):
            tensor = getattr(tensor, settle)()
    offer = _Relabelled(tensor)
    array: NDArray[Any] = np.from_dlpack(offer)
    if offer.code is None:
        return array
    import ml_dtypes  # Few programs need it, and it is slow to import.

    dtype: np.dtype[Any] = np.dtype(getattr(ml_dtypes, _ML_DTYPES_NAMES[offer.code]))
    return array.view(dtype)
