"""Operators that measure, reshape, repeat, join and cut tensors."""

import math

import numpy as np

from ..arrays import FLOATS, NUMPY_TYPE, f64, i32


def listed(values):
    return np.ravel(values).astype(int).tolist()


def single(value):
    return np.asarray(value).item()


def Shape(x, dtype=3):
    return np.array(x.shape, NUMPY_TYPE[dtype])


def ShapeN(x, dtype=3):
    return [Shape(member, dtype) for member in x]


def Size(x, dtype=3):
    return np.array(x.size, NUMPY_TYPE[dtype])


def Rank(x):
    return np.array(x.ndim, i32)


def Reshape(x, shape, axis=0, num_axes=-1):
    start = axis if axis >= 0 else axis + x.ndim + 1
    end = x.ndim if num_axes == -1 else start + num_axes
    sizes = [x.shape[start + i] if n == 0 and x.size else n for i, n in enumerate(listed(shape))]
    return x.reshape([*x.shape[:start], *sizes, *x.shape[end:]])


def Flatten(x, axis=1):
    return x.reshape(math.prod(x.shape[:axis]), math.prod(x.shape[axis:]))


def FlattenV2(x, axis=1, end_axis=-1):
    shape = x.shape or (1,)
    start, end = axis % len(shape), end_axis % len(shape) + 1
    return x.reshape(*shape[:start], math.prod(shape[start:end]), *shape[end:])


def Squeeze(x, axis=()):
    return np.squeeze(x, tuple(listed(axis)) or None)


def Unsqueeze(x, axes=()):
    return np.expand_dims(x, listed(axes))


def Transpose(x, perm):
    return x.transpose(listed(perm))


def Permute(x, order=(0,)):
    return np.moveaxis(x, order, range(len(order)))


def BroadcastTo(x, shape):
    return np.broadcast_to(x, listed(shape))


def Expand(x, shape):
    wanted = [1 if size == -1 else size for size in listed(shape)]
    return np.broadcast_to(x, np.broadcast_shapes(x.shape, wanted))


def Tile(x, multiples):
    return np.tile(x, listed(multiples))


def Fill(dims, value):
    return np.full(listed(dims), value.reshape(()), value.dtype)


def FillD(value, dims):
    return Fill(dims, value)


def Range(start, limit, delta):
    dtype = start.dtype
    if dtype in FLOATS:
        start, limit, delta = (single(x.astype(f64)) for x in (start, limit, delta))
        return (start + delta * np.arange(max(math.ceil((limit - start) / delta), 0))).astype(dtype)
    start, limit, delta = map(single, (start, limit, delta))
    count = -((start - limit) // delta)
    return np.array([start + i * delta for i in range(count)], dtype)


def AsStrided(x, size, stride, storage_offset):
    steps = np.array(listed(stride), int).reshape(-1, *[1] * len(listed(size)))
    return x.ravel()[single(storage_offset) + (np.indices(listed(size)) * steps).sum(0)]


def ConcatV2(x, concat_dim):
    return np.concatenate(x, single(concat_dim))


def Concat(concat_dim, x):
    return ConcatV2(x, concat_dim)


def Pack(x, axis=0):
    return np.stack(x, axis)


def Unpack(x, num, axis=0):
    return [np.take(x, i, axis) for i in range(num)]


def Split(split_dim, x, num_split):
    return np.split(x, num_split, single(split_dim))


def SplitD(x, split_dim, num_split):
    return Split(split_dim, x, num_split)


def SplitV(x, size_splits, split_dim, num_split):
    axis, sizes = single(split_dim), listed(size_splits)
    sizes = [x.shape[axis] - sum(sizes) - 1 if size == -1 else size for size in sizes]
    return np.split(x, np.cumsum(sizes[: num_split - 1], dtype=int), axis)


def SpaceToDepth(x, block_size, data_format="NHWC"):
    if data_format == "NCHW":
        return SpaceToDepth(x.transpose(0, 2, 3, 1), block_size).transpose(0, 3, 1, 2)
    cells = np.ndindex(block_size, block_size)
    return np.concatenate([x[:, i::block_size, j::block_size] for i, j in cells], 3)


def DepthToSpace(x, block_size, mode="DCR", data_format="NHWC"):
    if data_format == "NCHW":
        return DepthToSpace(x.transpose(0, 2, 3, 1), block_size, mode).transpose(0, 3, 1, 2)
    (n, h, w, c), area = x.shape, block_size**2
    y = np.empty((n, h * block_size, w * block_size, c // area), x.dtype)
    for k, (i, j) in enumerate(np.ndindex(block_size, block_size)):
        cell = np.split(x, area, 3)[k] if mode == "DCR" else x[..., k::area]
        y[:, i::block_size, j::block_size] = cell
    return y


def SqueezeV3(x, axes=()):
    return Squeeze(x, axes)


UnsqueezeV3 = ExpandDims = Unsqueeze
TransposeD, BroadcastToD, ExpandD, TileD = Transpose, BroadcastTo, Expand, Tile
ConcatV2D = ConcatD = ConcatV2
SplitVD = SplitV
