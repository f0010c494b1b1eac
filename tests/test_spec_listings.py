"""Every Python listing of GE's pages runs as printed. The pages are not part of this repository."""

import pytest

from ge.error import GeError
from ge.graph import DataType, DumpFormat, Format
from support import ROOT, lists, names, run

SPEC = ROOT.parent / "shared" / "spec"

pytestmark = pytest.mark.skipif(not SPEC.is_dir(), reason="GE's pages are not in ../shared/spec")


def listing(page, first, last, **given):
    """Runs those lines of a page, and returns the variables that they leave."""
    lines = (SPEC / f"{page}.txt").read_text(encoding="utf-8").splitlines()
    assert lines[first - 1].startswith("from ge")
    exec(compile("\n".join(lines[first - 1 : last]), page, "exec"), given)
    return given


def waits_for(graph, tensor):
    return names(graph.find_node_by_name(tensor.name).get_in_control_nodes())


def test_builder_listing():
    graph = listing("es-python-module", 128, 143)["graph"]
    assert graph.name == "my_graph"
    assert graph.find_node_by_name("input").get_output_desc(0).shape == [1, 224, 224, 3]


def test_tensor_holder_listing():
    made = listing("es-python-module", 194, 209, DataType=DataType, Format=Format)
    assert lists(run(made["builder"].build_and_reset([made["result"]]))) == [[5, 7, 9]]


def test_attr_scope_listing():
    made = listing("es-python-module", 239, 247)
    [node] = made["builder"].build_and_reset().get_all_nodes()
    assert node.get_attr("custom_attr") == "value"


def test_control_scope_listing():
    made = listing("es-python-module", 257, 266)
    graph = made["builder"].build_and_reset()
    assert waits_for(graph, made["tensor2"]) == [made["tensor1"].name]


def test_reference_listing():
    made = listing("graph-builder-reference", 210, 250)
    graph, x = made["graph"], made["graph"].find_node_by_name("x")
    assert graph.get_attr("attr_key") == "attr_value"
    assert (x.get_output_attr("tensor_attr", 0), x.get_attr("node_attr")) == (100, True)
    assert waits_for(graph, x) == [made["const_float"].name]
    assert "my_var" in graph.dump_to_stream(DumpFormat.kOnnx)
    assert lists(run(graph, [1.0, 2.0], 0.0, 0.0)) == [[1, 2]]


@pytest.mark.parametrize("first, last, total", [(88, 110, 3), (114, 135, 4), (139, 173, 3)])
def test_control_edge_listings_give_their_sums(first, last, total):
    assert lists(run(listing("control-edge-sample", first, last)["graph"])) == [total]


def test_nested_scopes_listing_has_the_edges_that_its_comments_name():
    graph = listing("control-edge-sample", 139, 173)["graph"]
    assert [names(node.get_in_control_nodes()) for node in graph.get_all_nodes()] == [
        [],
        ["Const_0"],
        ["Const_0", "Const_1"],
        ["Const_0"],
        [],
    ]


def test_batch_norm_listing_builds_and_dumps_but_cannot_run():
    made = listing("optional-input-sample", 125, 152)
    graph = made["graph"]
    node = graph.find_node_by_name(made["batchNorm_tensor_holder"].y.name)
    assert node.get_in_data_nodes_and_port_indexes(3) == (None, -1)
    assert node.get_in_data_nodes_and_port_indexes(4)[0].name == "variance"
    assert (node.get_attr("epsilon"), node.get_attr("exponential_avg_factor")) == (0.0001, 1.0)
    assert 'op_type: "ge:BatchNorm"' in graph.dump_to_stream(DumpFormat.kOnnx)
    with pytest.raises(GeError, match=r"optional-input-sample:\d+, BatchNorm"):
        graph.check()
