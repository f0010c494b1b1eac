"""Holds gradients to finite differences."""

import numpy as np

import ge
from ge.es import gradients

from .arrays import NUMPY_TYPE, f64

# Two steps whose differences must agree, and the tolerance. The wider pair serves formulas that
# round to float32 on the way.
STEPS = [((1e-6, 3e-6), 2e-6), ((1e-3, 4e-3), 4e-3)]


def is_float(dtype):
    return dtype is not None and dtype.kind not in "iub"


def noise(random, like):
    """Normal numbers in the shape of an array, complex if it is."""
    real = random.standard_normal(like.shape)
    return real + 1j * random.standard_normal(like.shape) if like.dtype.kind == "c" else real


def dot(a, b):
    return np.sum(np.real(np.conj(a) * b), dtype=f64)


def weighted_gradients(builder, ys, xs, first_index):
    """The gradients of `ys`, whose weights are further inputs."""
    weights = [
        builder.create_input(index, data_type=y.data_type, shape=list(y.shape))
        for index, y in enumerate(ys, first_index)
    ]
    return gradients(ys, xs, weights)


def float_tensors(tensors):
    """Those that are precise enough for differences."""
    types = [NUMPY_TYPE.get(tensor.data_type) for tensor in tensors]
    return [x for x, t in zip(tensors, types, strict=True) if is_float(t) and t.itemsize > 2]


def slope_fault(function, feeds, place, gradient, random):
    """How `gradient` differs from the slope of `function` in a random direction of one feed.

    It is None if they agree, and False if differences say nothing there, as at a kink.
    """
    x = feeds[place]
    direction = np.where(np.isfinite(x), noise(random, x) * (0.1 + abs(x)), 0)
    gradient = np.where(np.isfinite(x), gradient, 0)
    found, middle = dot(gradient, direction), function(feeds)
    scale = dot(abs(gradient), abs(direction)) + 1e-3 * (1 + abs(middle))

    def at(step):
        moved = np.asarray(x + step * direction, x.dtype)
        return function([*feeds[:place], moved, *feeds[place + 1 :]])

    verdict = False
    for steps, tolerance in STEPS:
        slopes = [(at(step) - at(-step)) / (2 * step) for step in steps]
        if abs(found - slopes[0]) <= tolerance * scale:
            return None
        bend = abs(at(steps[0]) + at(-steps[0]) - 2 * middle) / steps[0]
        if max(abs(slopes[0] - slopes[1]), bend / 100) <= tolerance * abs(slopes[0]) + 1e-9:
            verdict = verdict or f"the slope is {slopes[0]:.9g}, but the gradient gives {found:.9g}"
    return verdict


def faults_of(forward, backward, feeds, places, random, optimize=True):
    """For each of `places` among the feeds, the outcome of `slope_fault`.

    `backward` takes the feeds and a weight for each output of `forward`, and gives the gradients.
    """
    compute = ge.compile(forward, threads=1)
    weights = [np.asarray(noise(random, y), y.dtype) for y in compute(*feeds)]
    found = ge.compile(backward, threads=1, optimize=optimize)(*feeds, *weights)

    def total(feeds):
        results = compute(*feeds)
        if [y.shape for y in results] != [weight.shape for weight in weights]:
            return np.nan
        return sum(map(dot, weights, results))

    for place, gradient in zip(places, found, strict=True):
        wanted = feeds[place].dtype, feeds[place].shape
        if (gradient.dtype, gradient.shape) != wanted:
            yield f"the gradient is {gradient.dtype}{gradient.shape}, expected {wanted}"
        else:
            yield slope_fault(total, feeds, place, gradient, random)
