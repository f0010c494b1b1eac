"""The random operators, on operands that leave a single possible outcome."""

import math

import numpy as np

from ..arrays import f64, u8


def _require_certainty(certain):
    if not certain:
        raise ValueError("the outcome is left to chance")


def RandomUniformInt(shape, min, max):
    _require_certainty(max == min + 1)
    return np.full(shape, min)


def RandomShuffle(x):
    _require_certainty(np.all(x == x[:1]))
    return x


def Multinomial(logits, num_samples):
    _require_certainty(np.all((logits > logits.max(1, keepdims=True) - 200).sum(1) == 1))
    return logits.argmax(1)[:, None].repeat(num_samples, 1)


def DropOutGenMask(shape, prob):
    _require_certainty(prob in (0, 1) and math.prod(shape) % 128 == 0)
    return np.full(math.prod(shape) // 8, 255 * prob, u8)


def DropOutDoMask(x, mask, keep_prob):
    kept = np.unpackbits(mask, bitorder="little")[: x.size].reshape(x.shape)
    return np.where(kept, x.astype(f64) / keep_prob.astype(f64), 0).astype(x.dtype)
