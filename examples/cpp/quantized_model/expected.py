"""Writes the weights and images of main.cpp, and the probabilities that it should find."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

rng = np.random.default_rng(0)
images = rng.uniform(-1, 1, (4, 3, 8, 8)).astype(np.float32)
filters = rng.integers(-127, 128, (5, 3, 3, 3), np.int8)
bias = rng.integers(-2000, 2000, 5, np.int32)
scales = rng.uniform(1e-4, 3e-4, 5).astype(np.float32)

levels = np.rint(images * 64).astype(np.int64)
windows = sliding_window_view(np.pad(levels, [(0, 0), (0, 0), (1, 1), (1, 1)]), (3, 3), (2, 3))
sums = np.einsum("nchwij,ocij->nhwo", windows, filters) + bias
shares = np.exp(np.maximum(sums * scales, 0).mean((1, 2)))
probabilities = (shares / shares.sum(1, keepdims=True)).astype(np.float32)

images.tofile("images.bin")
filters.tofile("filters.bin")
bias.tofile("bias.bin")
# A device takes each scale as the low half of 64 bits.
scales.view(np.uint32).astype(np.uint64).tofile("scales.bin")
for batch in (1, 4):
    probabilities[:batch].tofile(f"batch_of_{batch}.bin")
