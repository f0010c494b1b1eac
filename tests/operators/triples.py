"""Sparse tensors for cases, and calls of TensorFlow's operators on them."""

import numpy as np

from .arrays import boolean, f32, ints, sample


def sparse(shape, dtype=f32, seed=0, low=None, high=None):
    """The indices, values and shape of a tensor in which about half the places have entries."""
    indices = np.argwhere(sample(shape, boolean, seed=seed))
    return indices, sample((len(indices),), dtype, low, high, seed), ints(shape)


def shuffled(triple):
    order = np.argsort(sample((len(triple[1]),), seed=1))
    return triple[0][order], triple[1][order], triple[2]


def raw_op(op, ports, *arguments, **attrs):
    """The text and the names of a call of `tf.raw_ops`. `ports` names the arguments."""
    names = dict(zip(ports.split(), arguments, strict=True)) | attrs
    return f"tf.raw_ops.{op}({', '.join(f'{name}={name}' for name in names)})", names


def as_list(results):
    return results if isinstance(results, list) else [results]
