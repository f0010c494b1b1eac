"""Reductions, running totals and sorting."""

import functools
import math

import numpy as np

from ..arrays import FLOATS, NUMPY_TYPE, boolean, f64, i32
from .shapes import listed, single


def _widened(x):
    return x.astype(f64) if x.dtype in FLOATS else x


def _reduction(function, identity=None):
    def apply(x, axes, keep_dims=False):
        start = {} if identity is None else {"initial": identity(x.dtype)}
        y = function(_widened(x), tuple(listed(axes)), keepdims=keep_dims, **start)
        return np.asarray(y).astype(x.dtype)

    return apply


def _extremes(dtype):
    if dtype in FLOATS:
        return -np.inf, np.inf
    return (False, True) if dtype == boolean else (np.iinfo(dtype).min, np.iinfo(dtype).max)


ReduceSum = ReduceSumD = _reduction(np.sum)
ReduceProd = ReduceProdD = _reduction(np.prod)
ReduceMax = ReduceMaxD = _reduction(np.max, lambda dtype: _extremes(dtype)[0])
ReduceMin = ReduceMinD = _reduction(np.min, lambda dtype: _extremes(dtype)[1])
ReduceAll = ReduceAllD = _reduction(np.all)
ReduceAny = ReduceAnyD = _reduction(np.any)


def ReduceMean(x, axes, keep_dims=False, noop_with_empty_axes=True):
    axes = tuple(listed(axes) or ([] if noop_with_empty_axes else range(x.ndim)))
    total, count = _widened(x).sum(axes, keepdims=keep_dims), math.prod(x.shape[a] for a in axes)
    if x.dtype in FLOATS:
        return np.asarray(total / np.float64(count)).astype(x.dtype)
    divisor = total.dtype.type(max(count, 1))
    return np.asarray((total - np.fmod(total, divisor)) // divisor).astype(x.dtype)


ReduceMeanD = functools.partial(ReduceMean, noop_with_empty_axes=False)


def _position(find):
    return lambda x, dimension, dtype=9: np.asarray(
        find(_widened(x), single(dimension)), NUMPY_TYPE[dtype]
    )


def _position_and_value(find):
    def apply(x, dimension, keep_dims=False):
        at = find(_widened(x), dimension, keepdims=True)
        pair = at.astype(i32), np.take_along_axis(x, at, dimension)
        return [y if keep_dims else y.squeeze(dimension) for y in pair]

    return apply


ArgMaxV2 = ArgMaxD = _position(np.argmax)
ArgMin = ArgMinD = _position(np.argmin)
ArgMaxWithValue, ArgMinWithValue = map(_position_and_value, (np.argmax, np.argmin))


def _running(ufunc):
    def apply(x, axis, exclusive=False, reverse=False):
        rows = np.moveaxis(_widened(x), single(axis), -1)[..., :: -1 if reverse else 1]
        first = np.full((*rows.shape[:-1], 1), ufunc.identity, rows.dtype)
        totals = ufunc.accumulate(np.concatenate([first, rows], -1), -1, rows.dtype)
        totals = totals[..., :-1] if exclusive else totals[..., 1:]
        return np.moveaxis(totals[..., :: -1 if reverse else 1], -1, single(axis)).astype(x.dtype)

    return apply


Cumsum = CumsumD = _running(np.add)
Cumprod = CumprodD = _running(np.multiply)


def Sort(x, axis=-1, descending=False, stable=False):
    if descending:
        backward = np.argsort(np.flip(_widened(x), axis), axis, kind="stable")
        order = x.shape[axis] - 1 - np.flip(backward, axis)
    else:
        order = np.argsort(_widened(x), axis, kind="stable")
    return np.take_along_axis(x, order, axis), order.astype(i32)


def TopK(x, k, sorted=True, dim=-1, largest=True):
    return [np.take(y, np.arange(single(k)), dim) for y in Sort(x, dim, largest)]


TopKV2 = TopK
