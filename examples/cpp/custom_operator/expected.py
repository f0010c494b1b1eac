"""Writes the operands of main.cpp, and their sum."""

import numpy as np

a, b = np.random.default_rng(0).normal(size=(2, 6, 4)).astype(np.float32)
a.tofile("a.bin")
b.tofile("b.bin")
(a + b).tofile("sum.bin")
