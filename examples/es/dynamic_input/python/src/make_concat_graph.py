"""A dynamic input is a list. The attribute `N` that counts it can be left out."""

import numpy as np

import ge
from ge.es import GraphBuilder
from ge.es.all import AddN, ConcatV2

builder = GraphBuilder("dynamic_input")
parts = builder.create_inputs(3)
graph = builder.build_and_reset([ConcatV2(parts, 0), AddN(parts, N=3)])

arrays = [np.full((1, 2), value, np.float32) for value in (1, 2, 3)]
joined, total = ge.compile(graph)(*arrays)
np.testing.assert_array_equal(joined, np.concatenate(arrays))
np.testing.assert_array_equal(total, sum(arrays))
print(graph)
