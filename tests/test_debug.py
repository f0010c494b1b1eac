"""`ge.debug`, and the picture of a graph."""

import json
from functools import reduce
from xml.etree import ElementTree

import numpy as np
import pytest

import ge
from files import graphs
from ge.debug import first_nonfinite, profile, rehearse_float16
from ge.error import GeError
from ge.es import all as es
from support import f32, graph_of, this_line

X = np.linspace(1, 2, 4096, dtype=np.float32).reshape(64, 64)


def fused(planted, name):
    """A chain that runs as one step, with `planted` in its middle. Also gives that node's line."""
    build = lambda x: es.Tanh(planted(x * 8.0 + 1.0, node_name=name) * 0.5)  # noqa: E731
    line = this_line() - 1
    graph = graph_of(build, 1, shape=[64, 64])
    (step,) = profile(graph, [X]).rows
    assert name in [node.name for node in step.nodes]
    return graph, line


def test_the_nan_search_names_a_node_inside_a_fused_region():
    graph, line = fused(es.Log, "planted")
    assert first_nonfinite(graph, [X]) is None
    x = X.copy()
    x[3, 5] = x[60, 0] = -2
    found = first_nonfinite(graph, {"input_0": x})
    assert found.node == ("planted", "Log", (__file__, line))
    assert (found.index, found.count) == ((3, 5), 2) and np.isnan(found.value)
    assert f"test_debug.py:{line}" in str(found) and "-15.0 to 17.0" in str(found)


def test_the_search_covers_inputs_subgraphs_and_meant_infinities():
    assert first_nonfinite(graphs.dense(), [graphs.X * np.nan]).node.name == "x"
    found = first_nonfinite(graphs.branching(), [False, f32([1, 1e30])])
    assert (found.node.type, found.index, found.value) == ("Mul", (1,), np.inf)
    masked = graph_of(lambda x: es.Sqrt(es.Exp(x + f32([0, -np.inf])) - 0.5), 1)
    assert first_nonfinite(masked, [f32([0, 0])]).node.type == "Add"
    assert first_nonfinite(masked, [f32([0, 0])], nan_only=True).node.type == "Sqrt"


def test_the_rehearsal_names_the_node_that_passes_65504():
    graph, line = fused(es.Exp, "planted")
    rehearsal = rehearse_float16(graph, [X])
    first = rehearsal.rows[0]
    assert (first.node, first.growth) == (("planted", "Exp", (__file__, line)), np.inf)
    assert first.largest == pytest.approx(np.exp(17), rel=1e-5)
    assert all(row.growth < 1e-2 for row in rehearsal.rows[1:])
    assert f"test_debug.py:{line}" in str(rehearsal).splitlines()[2]


def test_the_rehearsal_matches_numpy_and_finds_a_cancellation():
    graph = graph_of(lambda x: es.Sub(x + 1000.0, 1001.0, node_name="cancels") * 3.0, 1)
    rehearsal = rehearse_float16(graph, [X])
    exact, rounded = ((x + 1000 - 1001) * 3 for x in (X, X.astype(np.float16)))
    np.testing.assert_array_equal(rehearsal.outputs[0], rounded)
    error = np.linalg.norm(rounded - exact) / np.linalg.norm(exact)
    assert rehearsal.output_errors == [pytest.approx(error, rel=1e-4)]
    assert rehearsal.rows[0].node.name == "cancels"


def test_a_profile_accounts_for_nodes_and_lines():
    times = profile(graphs.dense(), {"x": np.ones((500, 3), np.float32)}, threads=1)
    nodes = {node.name: node.source for row in times.rows for node in row.nodes}
    assert set(nodes) == {"product", "act", "y"} and set(times.lines) == set(nodes.values())
    stepped = sum(row.seconds for row in times.rows)
    assert (
        sum(times.lines.values()) == pytest.approx(stepped, abs=1e-8)
        and 0 < stepped <= times.seconds
    )
    events = json.loads(times.chrome_trace)["traceEvents"]
    assert sum(event["dur"] for event in events) == pytest.approx(stepped * 1e6)
    assert "graphs.py" in str(times)


def test_a_profile_counts_tasks_whatever_the_threads():
    def tasks(rows, threads):
        times = profile(graphs.dense(), [np.ones((rows, 3), np.float32)], threads=threads)
        return {row.kernel: row.tasks for row in times.rows}

    assert set(tasks(2, threads=2).values()) == {1}
    large = tasks(500_000, threads=1)
    assert min(large.values()) >= 16 and large == tasks(500_000, threads=3)


def test_any_tensor_can_be_fetched_by_name():
    (product,) = ge.compile(graphs.dense(), outputs=["product:0"])(graphs.X)
    np.testing.assert_array_equal(product, graphs.X @ graphs.WEIGHTS)


@pytest.mark.parametrize("study", [first_nonfinite, profile, rehearse_float16])
def test_wrong_inputs_are_refused(study):
    with pytest.raises(GeError, match="bad-feed"):
        study(graphs.dense(), [])
    with pytest.raises(TypeError, match="a list or a dict"):
        study(graphs.dense(), graphs.X)


def test_a_small_graph_draws_itself():
    def drawn(graph, kind):
        return ElementTree.fromstring(graph._repr_svg_()).findall(f"*[@class='{kind}']")

    assert [len(drawn(graphs.counter(), kind)) for kind in ("node", "data", "control")] == [4, 4, 1]
    marked = graph_of(lambda x: es.Neg(x, node_name="<b>&'\x00"), 1, shape=["n"])
    labels = [text.text for text in drawn(marked, "node")[1].findall("{*}text")]
    assert labels == ["Neg", "<b>&' ", "float32[n]"]
    assert graph_of(lambda x: reduce(lambda y, _: -y, range(200), x), 1)._repr_svg_() is None
