"""Slicing, gathering, scattering and padding."""

import numpy as np

from ..arrays import NUMPY_TYPE
from .elementwise import Add as _add
from .elementwise import Maximum as _maximum
from .elementwise import Minimum as _minimum
from .elementwise import Mul as _mul
from .shapes import listed, single

_COMBINE = {"none": lambda _, new: new, "add": _add, "mul": _mul, "max": _maximum, "min": _minimum}


def Slice(x, offsets, size):
    bounds = zip(listed(offsets), listed(size), strict=True)
    return x[tuple(slice(start, None if n < 0 else start + n) for start, n in bounds)]


def _entries(begin, end, strides, **masks):
    for i, (start, stop, step) in enumerate(zip(*map(listed, (begin, end, strides)), strict=True)):
        on = {name.removesuffix("_mask") for name, mask in masks.items() if mask >> i & 1}
        if "ellipsis" in on:
            yield ...
        elif "new_axis" in on:
            yield None
        elif "shrink_axis" in on:
            yield start
        else:
            yield slice(None if "begin" in on else start, None if "end" in on else stop, step)


def StridedSlice(x, begin, end, strides, **masks):
    return x[tuple(_entries(begin, end, strides, **masks))]


def StridedSliceV2(x, begin, end, axes=None, strides=None, **masks):
    strides = [1] * np.size(begin) if strides is None else strides
    if axes is None:
        return StridedSlice(x, begin, end, strides, **masks)
    index = [slice(None)] * x.ndim
    for axis, entry in zip(listed(axes), _entries(begin, end, strides, **masks), strict=True):
        index[axis] = entry
    return x[tuple(index)]


def ReverseV2(x, axis):
    return np.flip(x, listed(axis))


def GatherV2(x, indices, axis, batch_dims=0, negative_index_support=False):
    axis, shared = single(axis) % x.ndim, batch_dims + indices.ndim * (batch_dims < 0)
    y = np.empty(x.shape[:axis] + indices.shape[shared:] + x.shape[axis + 1 :], x.dtype)
    for batch in np.ndindex(x.shape[:shared] if y.size else 0):
        y[batch] = np.take(x[batch], indices[batch], axis - shared)
    return y


def Gather(x, indices, batch_dims=0, negative_index_support=False):
    return GatherV2(x, indices, batch_dims + indices.ndim * (batch_dims < 0), batch_dims)


def _along(indices, axis):
    coordinates = list(np.indices(indices.shape))
    coordinates[axis] = indices
    return tuple(coordinates)


def GatherElements(x, index, dim=0):
    return x[_along(index, dim)]


def GatherNd(x, indices, negative_index_support=False):
    y = np.empty(indices.shape[:-1] + x.shape[indices.shape[-1] :], x.dtype)
    for at in np.ndindex(indices.shape[:-1]):
        y[at] = x[tuple(indices[at])]
    return y


def IndexByTensor(x, indices, indices_mask=()):
    rest = iter(indices)
    return x[tuple(next(rest) if on else slice(None) for on in indices_mask or [1] * len(indices))]


def OneHot(x, depth, on_value, off_value, axis=-1):
    hits = x.astype(np.int64)[..., None] == np.arange(single(depth))
    return np.moveaxis(np.where(hits, on_value.reshape(()), off_value.reshape(())), -1, axis)


def OneHotD(x, on_value, off_value, depth, axis=-1):
    return OneHot(x, depth, on_value, off_value, axis)


def NonZero(x, transpose=False, dtype=9):
    coordinates = np.argwhere(x != 0).astype(NUMPY_TYPE[dtype])
    return coordinates.T if transpose else coordinates


def Tril(x, diagonal=0):
    return np.tril(x, diagonal)


def Triu(x, diagonal=0):
    return np.triu(x, diagonal)


def ScatterElements(data, indices, updates, axis=0, reduction="none"):
    y, targets = data.copy(), _along(indices, axis)
    for at in np.ndindex(indices.shape):
        target = tuple(coordinate[at] for coordinate in targets)
        y[target] = _COMBINE[reduction](y[target], updates[at])
    return y


def _scatter_slices(x, indices, updates, reduction):
    y = x.copy()
    for at in np.ndindex(indices.shape[:-1]):
        target = (*indices[at], ...)
        y[target] = _COMBINE[reduction](y[target], updates[at])
    return y


def TensorScatterUpdate(x, indices, updates):
    return _scatter_slices(x, indices, updates, "none")


def TensorScatterAdd(x, indices, updates):
    return _scatter_slices(x, indices, updates, "add")


def ScatterNd(indices, x, shape):
    return TensorScatterAdd(np.zeros(listed(shape), x.dtype), indices, x)


def ScatterUpdate(var, indices, updates):
    return TensorScatterUpdate(var, indices[..., None], updates)


def ScatterAdd(var, indices, updates):
    return TensorScatterAdd(var, indices[..., None], updates)


def Scatter(var, indices, updates, reduce, axis=0):
    y, length = var.copy(), updates.shape[axis]
    for b, offset in enumerate(indices.tolist()):
        np.moveaxis(y, axis, 1)[b, offset : offset + length] = np.moveaxis(updates, axis, 1)[b]
    return y


def _pad(x, pairs, mode, **fill):
    pairs = np.array(listed(pairs), int).reshape(x.ndim, 2)
    padded = np.pad(x, np.maximum(pairs, 0), mode, **fill) if x.ndim else x
    crops = zip(np.maximum(-pairs, 0), padded.shape, strict=True)
    return padded[tuple(slice(before, size - after) for (before, after), size in crops)]


def PadV2(x, paddings, constant_values=0):
    return _pad(x, paddings, "constant", constant_values=np.reshape(constant_values, ()))


def PadV2D(x, constant_values, paddings):
    return PadV2(x, paddings, constant_values)


def PadV3(x, paddings, constant_values=0, mode="constant", paddings_contiguous=True):
    pairs = paddings if paddings_contiguous else np.reshape(paddings, (2, -1)).T
    if mode == "constant":
        return PadV2(x, pairs, constant_values)
    return _pad(x, pairs, "wrap" if mode == "circular" else mode)


def MirrorPad(x, paddings, mode):
    return _pad(x, paddings, mode.lower())


SliceD, StridedSliceD, StridedSliceV3 = Slice, StridedSlice, StridedSliceV2
ReverseV2D, GatherV2D, Where = ReverseV2, GatherV2, NonZero
ScatterNdD, ScatterNdUpdate = ScatterNd, TensorScatterUpdate
Pad = PadD = PadV2
PadV3D = PadV3
