"""A prototype's attributes are arguments. Your own go on by a scope, or one at a time."""

import numpy as np

import ge
from ge.es import GraphBuilder, attr_scope, name_scope
from ge.es.all import LeakyRelu

builder = GraphBuilder("attributes_and_scopes")
builder.set_graph_attr_string("author", "sample")
x = builder.create_input(0, name="x", shape=[2])
for layer in range(2):
    with name_scope(f"layer{layer}"), attr_scope({"stage": layer}):
        x = LeakyRelu(x, negative_slope=0.5, node_name="activation")
builder.set_node_attr_bool(x, "is_last", True)
builder.set_tensor_attr_string(x, "unit", "volts")
graph = builder.build_and_reset([x])

_, first, last = graph.get_all_nodes()
assert (first.name, first.get_attr("stage")) == ("layer0/activation", 0)
assert (last.get_attr("is_last"), last.get_output_attr("unit", 0)) == (True, "volts")
np.testing.assert_array_equal(ge.compile(graph)([-8, 8])[0], [-2, 8])
print(graph)
