"""A dynamic output is a list, and several outputs are a named tuple."""

import numpy as np

import ge
from ge.es import GraphBuilder
from ge.es.all import Split, TopKV2

builder = GraphBuilder("dynamic_output")
x = builder.create_input(0, name="x", shape=["batch", 6])
left, right = Split(1, x, num_split=2)
best = TopKV2(left - right, 1)
graph = builder.build_and_reset([best.values, best.indices])

array = np.array([[1, 9, 3, 0, 2, 5]], np.float32)
values, indices = ge.compile(graph)(array)
gaps = array[:, :3] - array[:, 3:]
np.testing.assert_array_equal(values, gaps.max(1, keepdims=True))
np.testing.assert_array_equal(indices, gaps.argmax(1, keepdims=True))
print(graph)
