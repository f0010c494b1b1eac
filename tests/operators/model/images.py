"""Resizing and sampling, in their nearest and linear modes."""

import numpy as np

from ..arrays import f32, f64
from .precision import in_float64


def ResizeNearestNeighborV2(x, size):
    for axis, length in enumerate(size, 1):
        x = x.take(np.arange(length) * x.shape[axis] // length, axis)
    return x


ResizeNearestNeighborV2D = ResizeNearestNeighborV2


def _tents(positions, length):
    """The weight of each of `length` pixels at each position."""
    return (1 - abs(positions[..., None] - np.arange(length))).clip(0)


def _interpolate(x, axis, length, centred):
    old = x.shape[axis]
    if not old:
        raise ValueError("an empty axis cannot be resized")
    positions = (np.arange(length) + centred / 2) * old / length - centred / 2
    return np.moveaxis(np.tensordot(_tents(positions.clip(0, old - 1), old), x, (1, axis)), 0, axis)


def ResizeBilinearV2(x, size, half_pixel_centers):
    y = x.astype(f64)
    for axis, length in enumerate(size, 1):
        y = _interpolate(y, axis, length, half_pixel_centers)
    return y.astype(f32)


ResizeBilinearV2D = ResizeBilinearV2


@in_float64
def Resize(x, sizes, mode):
    assert mode == "linear"
    for axis, length in enumerate(sizes):
        x = _interpolate(x, axis, length, centred=True)
    return x


@in_float64
def GridSample(x, grid, padding_mode, align_corners):
    if 0 in x.shape[2:] or len(x) != len(grid):
        raise ValueError("the image is empty, or the batches differ")

    def weights(coordinate, length):
        at = (coordinate + 1) / 2
        at = at * (length - 1) if align_corners else at * length - 0.5
        return _tents(at.clip(0, length - 1) if padding_mode == "border" else at, length)

    down, across = weights(grid[..., 1], x.shape[2]), weights(grid[..., 0], x.shape[3])
    return np.einsum("nchw,nijh,nijw->ncij", x, down, across)
