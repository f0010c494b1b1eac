"""Each random operator gives one of its possible results. Only what all share may be compared."""

import numpy as np

from ..arrays import NUMPY_TYPE, i64, u8


def RandomUniform(shape, dtype, seed):
    return np.full(shape, 0.5, NUMPY_TYPE[dtype])


RandomStandardNormal = TruncatedNormal = RandomUniform


def RandomUniformInt(shape, min, max, seed):
    return np.full(shape, min)


def RandomShuffle(x, seed):
    return x


def Multinomial(logits, num_samples, seed):
    return logits.argmax(1)[:, None].repeat(num_samples, 1).astype(i64)


def DropOutGenMask(shape, prob, seed):
    return np.full(-(-np.prod(shape, dtype=int) // 128) * 16, 255 * (prob > 0), u8)


def DropOutDoMask(x, mask, keep_prob):
    kept = np.unpackbits(mask, bitorder="little")[: x.size].reshape(x.shape)
    return np.where(kept, x / keep_prob, 0).astype(x.dtype)
