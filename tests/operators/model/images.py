"""Resizing and sampling."""

import numpy as np

from ..arrays import f32
from .precision import in_float64


def ResizeNearestNeighborV2(x, size):
    for axis, length in enumerate(size, 1):
        x = x.take(np.arange(length) * x.shape[axis] // length, axis)
    return x


def _tent(positions, extent):
    """The share that each of `extent` cells has in each position, under linear interpolation."""
    return (1 - abs(positions[..., None] - np.arange(extent))).clip(0)


def _interpolate(x, first_axis, size, half_pixel):
    for axis, length in enumerate(size, first_axis):
        extent, shift = x.shape[axis], 0.5 * half_pixel
        if extent == 0:
            raise ValueError("an empty axis cannot be resized")
        positions = ((np.arange(length) + shift) * extent / length - shift).clip(0, extent - 1)
        x = np.moveaxis(np.tensordot(x, _tent(positions, extent), (axis, 1)), -1, axis)
    return x


def ResizeBilinearV2(x, size, half_pixel_centers):
    return _interpolate(x, 1, size, half_pixel_centers).astype(f32)


def Resize(x, sizes, mode):
    assert mode == "linear"
    return _interpolate(x, 0, sizes, True).astype(x.dtype)


@in_float64
def GridSample(x, grid):
    height, width = x.shape[2:]
    columns = _tent(((grid[..., 0] + 1) * width - 1) / 2, width)
    rows = _tent(((grid[..., 1] + 1) * height - 1) / 2, height)
    return np.einsum("nchw,nijh,nijw->ncij", x, rows, columns)


ResizeBilinearV2D, ResizeNearestNeighborV2D = ResizeBilinearV2, ResizeNearestNeighborV2
