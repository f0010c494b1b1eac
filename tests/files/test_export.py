"""ONNX export, judged by `onnx.checker` and ONNX Runtime. Each operator's is in tests/operators."""

import numpy as np
import onnx
import onnxruntime
import pytest

import ge
from ge.error import GeError
from ge.es import GraphBuilder, custom_kernel
from ge.es import all as es
from ge.graph import DataType
from support import ROOT, f32, graph_of, i32, lists

from . import graphs


@pytest.fixture
def exported(tmp_path):
    def export(graph):
        path = tmp_path / "model.onnx"
        ge.onnx.export(graph, path)
        onnx.checker.check_model(path, full_check=True)
        session = onnxruntime.InferenceSession(path)
        inputs = [value.name for value in session.get_inputs()]

        def run(*feeds):
            results = session.run(None, dict(zip(inputs, map(np.asarray, feeds), strict=True)))
            for ours, theirs in zip(ge.compile(ge.load(path))(*feeds), results, strict=True):
                np.testing.assert_allclose(ours, theirs, rtol=1e-5, strict=True)
            return lists(results)

        run.session = session
        return run

    return export


def typed(function, *declared, name="graph"):
    """The graph of `function`, whose inputs are each declared by a type and a shape."""
    builder = GraphBuilder(name)
    inputs = [
        builder.create_input(index, data_type=DataType[f"DT_{kind}"], shape=shape)
        for index, (kind, shape) in enumerate(declared)
    ]
    return builder.build_and_reset(function(*inputs))


def test_names_and_named_dimensions_are_kept(exported):
    run = exported(graphs.dense())
    ends = run.session.get_inputs() + run.session.get_outputs()
    assert [(end.name, end.shape) for end in ends] == [("x", ["batch", 3]), ("y", ["batch", 2])]
    for x in (graphs.X, graphs.X[:1]):
        assert run(x) == [graphs.dense_result(x).tolist()]


def test_an_output_may_repeat_or_be_an_input_or_a_variable(exported):
    def ends(x):
        y = -x
        return [y, y, x, x.get_owner_builder().create_variable(0, "v", value=f32([5]))]

    assert exported(graph_of(ends, 1, shape=[-1]))(f32([1])) == [[-1], [-1], [1], [5]]


def test_if_and_case(exported):
    run = exported(graphs.branching())
    assert [run(flag, f32([2, -3])) for flag in (True, False)] == [[[-2, 3]], [[4, 9]]]
    parts = [graph_of(lambda x, n=n: es.Tile(x, [n]), 1, f"times{n}") for n in (1, 2, 3)]
    run = exported(typed(lambda k, x: es.Case(k, [x], 1, parts), ("INT32", []), ("FLOAT", ["n"])))
    assert [run(i32(k), f32([7])) for k in (0, 1, 2, 9)] == [[[7] * n] for n in (1, 2, 3, 3)]


def test_a_while_loop_whose_tensor_grows(exported):
    short = graph_of(lambda x, limit: es.ReduceSum(x, [0]) < limit, 2, "short")
    grow = graph_of(lambda x, limit: [es.ConcatV2([x, x * 2.0], 0), limit], 2, "grow")
    graph = typed(lambda *x: es.While(list(x), 2, short, grow)[:1], ("FLOAT", [1]), ("FLOAT", []))
    run = exported(graph)
    assert [run(f32([1]), f32(limit)) for limit in (0, 5)] == [[[1]], [[1, 2, 2, 4]]]


def test_a_for_loop_counts_both_ways(exported):
    body = typed(lambda i, total: [total * 10 + i], ("INT32", []), ("INT32", []), name="digits")
    run = exported(typed(lambda *x: es.For(*x[:3], [x[3]], 1, body), *[("INT32", [])] * 4))
    ranges = {(1, 6, 2): 135, (9, 2, -3): 963, (5, 5, 1): 0, (5, 1, 1): 5678}
    assert {span: run(*map(i32, span), i32(0))[0] for span in ranges} == ranges


def test_the_side_of_a_switch_that_is_not_taken_does_not_run(exported):
    def guarded(index):
        outside, inside = es.Switch(index, index < 2)
        return [es.Merge([-outside, es.Gather(i32([10, 20]), inside)]).y]

    run = exported(typed(guarded, ("INT32", [])))
    assert [run(i32(index)) for index in (1, 50)] == [[20], [-50]]


@custom_kernel(
    "REG_OP(Opaque).INPUT(x, TensorType::ALL()).OUTPUT(y, TensorType::ALL())"
    ".OP_END_FACTORY_REG(Opaque)",
    infer=lambda x: x,
)
def opaque(x):
    return x


def asserting(x):
    es.Assert(x > 0.0, [x], node_name="guard")
    return x


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        (graphs.counter, 'writes in place(?s:.*)AssignAdd "update"'),
        (lambda: graph_of(asserting, 1, shape=[]), 'no Assert(?s:.*)"guard"'),
        (lambda: graph_of(opaque, 1, shape=[2]), 'computed by code(?s:.*)Opaque "'),
        (lambda: graph_of(es.Relu, 1), "give it a `shape`"),
        (lambda: graph_of(lambda x: x @ f32([[1]]), 1, shape=[2, 2]), "shape-mismatch"),
    ],
)
def test_what_onnx_cannot_say_is_refused_by_name(graph, message, tmp_path):
    with pytest.raises(GeError, match=message):
        ge.onnx.export(graph(), tmp_path / "model.onnx")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.full
@pytest.mark.parametrize("name", ["minilm", "resnet50"])
def test_real_models_survive_onnx_to_air_to_onnx(name, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(ROOT)
    from benchmarks import feeds
    from benchmarks import graphs as models

    original, air, again = getattr(models, name)(), tmp_path / "model.air", tmp_path / "model.onnx"
    graphs.command("convert", original, air)
    graphs.command("convert", air, again)
    onnx.checker.check_model(again, full_check=True)
    assert again.stat().st_size < 1.05 * original.stat().st_size
    engines = [ge.compile(ge.load(path)).run for path in (air, again)]
    peer, peer_again = (onnxruntime.InferenceSession(path) for path in (original, again))
    for feed in [feeds.tokens(1, 9), feeds.tokens(3, 20)] if name == "minilm" else [feeds.image()]:
        (expected,) = peer.run(None, feed)
        for (found,) in [peer_again.run(None, feed), *(run(feed) for run in engines)]:
            assert np.abs(found - expected).max() < 1e-4 * np.abs(expected).max()


@pytest.mark.parametrize("queries", [1, 3])
def test_attention_of_any_length_drops_its_band_for_a_decoding_step(exported, queries):
    def attend(q, k, v):
        options = {"num_heads": 1, "input_layout": "BNSD", "sparse_mode": 2}
        return [es.FusedInferAttentionScore(q, [k], [v], **options)[0]]

    run = exported(typed(attend, ("FLOAT", [1, 1, -1, 2]), *[("FLOAT", [1, 1, 3, 2])] * 2))
    v = f32([[[[3, 3], [9, 9], [0, 0]]]])
    (found,) = run(np.zeros((1, 1, queries, 2), np.float32), v, v)
    np.testing.assert_allclose(np.ravel(found)[::2], {1: [4], 3: [3, 6, 4]}[queries], rtol=1e-6)
