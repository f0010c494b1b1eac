"""`ge.debug.compare`, on the tensors of a float16 device that NumPy plays."""

import json

import ml_dtypes
import numpy as np
import pytest

import ge
from files.graphs import command
from ge.error import GeError
from ge.es import GraphBuilder
from ge.es import all as es
from ge.graph import DataType
from support import f32, graph_of

RNG = np.random.default_rng(0)
X = f32(RNG.normal(size=(8, 32)))
WEIGHTS = f32(RNG.normal(size=(3, 32, 32)) / 6)
STEPS = ["product", "act", "sum", "mean", "centred", "drift"]
NAMES = [f"block{k}/{step}" for k in range(3) for step in STEPS]


def network(step, x):
    """`step(name, ours, numpy's, operands...)` gives each tensor. A drift is all rounding."""
    for k, w in enumerate(WEIGHTS):
        product = step(f"block{k}/product", es.MatMul, np.matmul, x, w)
        act = step(f"block{k}/act", es.Tanh, np.tanh, product)
        total = step(f"block{k}/sum", es.Add, np.add, act, x)
        means = (
            lambda x, **name: es.ReduceMean(x, [1], keep_dims=True, **name),
            lambda x: x.mean(1, keepdims=True),
        )
        mean = step(f"block{k}/mean", *means, total)
        x = step(f"block{k}/centred", es.Sub, np.subtract, total, mean)
        step(f"block{k}/drift", *means, x)


def model():
    builder = GraphBuilder("model")
    x = builder.create_input(0, name="x", shape=["batch", 32])
    network(lambda name, function, _, *operands: function(*operands, node_name=name), x)
    return builder.build_and_reset()


def device(faulty=None, dtype=np.float16):
    tensors = {}

    def step(name, _, function, *operands):
        y = function(*[f32(operand.astype(dtype)) for operand in operands])
        tensors[name] = (y * 1.1 if name == faulty else y).astype(dtype)
        return tensors[name]

    network(step, X)
    return tensors


def first(comparison):
    return comparison.rows[0].node.name


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16])
@pytest.mark.parametrize("faulty", [name for name in NAMES if "drift" not in name])
def test_a_planted_fault_is_ranked_first(faulty, dtype):
    tensors = device(faulty, dtype)
    whole = ge.debug.compare(model(), [X], tensors)
    assert (first(whole), whole.unused, len(whole.rows)) == (faulty, {}, len(NAMES))
    assert whole.rows[0].error == pytest.approx(0.1, abs=0.01)
    assert whole.rows[1].growth < 0.01
    for start in range(3):
        some = {name: tensors[name] for name in [faulty, *NAMES[start::3]]}
        assert first(ge.debug.compare(model(), [X], some)) == faulty


@pytest.mark.parametrize("factor", [0, 1.05, np.nan])
def test_one_spoiled_file_does_not_accuse_its_readers(factor):
    graph = graph_of(lambda x: es.Pow(es.Abs(x, node_name="a"), 4.0, node_name="b"), 1)
    tensors = {"a": np.float16(abs(X) * factor), "b": np.float16(X**4)}
    culprit, reader = ge.debug.compare(graph, [X], tensors).rows
    assert culprit.node.name == "a" and reader.growth < 1e-3


def test_an_unrecorded_fault_is_among_the_suspects_of_the_next_tensor():
    tensors = {k: v for k, v in device("block1/act").items() if k.endswith("centred")}
    comparison = ge.debug.compare(model(), {"x": X}, tensors)
    assert first(comparison) == "block1/centred"
    suspects = {node.name for node in comparison.rows[0].unrecorded}
    assert suspects == {f"block1/{step}" for step in STEPS[:4]}
    assert "also suspect" in str(comparison)


@pytest.mark.parametrize("wrong", [5.0, np.nan, np.inf])
def test_one_wrong_element_of_many_is_found(wrong):
    x = f32(RNG.normal(size=(300, 300)))
    graph = graph_of(lambda x: es.Tanh(es.Neg(x, node_name="a"), node_name="b"), 1)
    a = -x
    a[17, 2] = wrong
    row = ge.debug.compare(graph, [x], {"a": a, "b": np.tanh(a)}).rows[0]
    assert (row.node.name, row.position, row.expected) == ("a", (17, 2), -x[17, 2])


def test_an_overflow_is_a_fault_and_a_mask_is_none():
    graph = graph_of(lambda x: es.Mul(x, 1e3, node_name="y"), 1)
    for x, y, growth in [(100, np.inf, np.inf), (-1e6, -np.inf, 0)]:
        tensors = {"y": np.float16([y, 1e3])}
        assert ge.debug.compare(graph, [f32([x, 1])], tensors).rows[0].growth == growth


def halves():
    return graph_of(lambda x: es.Split(0, x, num_split=2, node_name="/net.0/split"), 1)


@pytest.mark.parametrize(
    "name",
    [
        "net.0/split:1",
        "_net.0_split.1",
        "net_0_split_1",
        "net.0-Split_output_1",
        "%2Fnet.0%2Fsplit.output.1",
        "Split._net_0_split.12.3.1700000000123456.output.1",
        "_net_0_split.1.1700000000123456",
    ],
)
def test_names_as_tools_spell_them(name, tmp_path):
    path = tmp_path / f"{name}.npy"
    path.parent.mkdir(exist_ok=True)
    np.save(path, X[4:])
    (row,) = ge.debug.compare(halves(), [X], tmp_path).rows
    assert (row.output, row.error) == (1, 0)


def test_types_and_shapes_as_tools_store_them(tmp_path):
    def function(x):
        return [es.Neg(x, node_name="n"), es.Less(x, 0.0, node_name="l"), es.Abs(x, node_name="a")]

    x = X.astype(ml_dtypes.bfloat16)
    np.save(tmp_path / "n.npy", -x)
    np.save(tmp_path / "l.npy", np.int8(x < 0).ravel())
    np.save(tmp_path / "a.npy", abs(x).view(np.uint16)[None])
    rows = ge.debug.compare(graph_of(function, 1), [f32(x)], tmp_path).rows
    assert [row.error for row in rows] == [0, 0, 0]


def test_what_is_not_compared_is_named(tmp_path):
    tensors = device() | {"ghost": X, "block0/act": X.T, "block0/sum:0": X}
    comparison = ge.debug.compare(model(), [X], tensors)
    assert set(comparison.unused) == {"ghost", "block0/act", "block0/sum"}
    assert "it is float32[32, 8], and the node gives float32[8, 32]" in str(comparison)
    with pytest.raises(ValueError, match="ghost"):
        ge.debug.compare(model(), [X], {"ghost": X})
    with pytest.raises(ValueError, match=r"no \.npy"):
        ge.debug.compare(model(), [X], tmp_path)


def test_a_subgraph_s_node_is_not_taken_for_its_namesake():
    inner = graph_of(lambda x: es.Neg(x, node_name="y"), 1, "inner")
    graph = graph_of(lambda x: es.Neg(es.PartitionedCall([x], f=inner)[0], node_name="y"), 1)
    assert ge.debug.compare(graph, [X], {"y": X}).rows[0].error == 0


@pytest.mark.parametrize(
    "data_type, dtype", [(DataType.DT_FLOAT16, np.float16), (DataType.DT_BF16, ml_dtypes.bfloat16)]
)
def test_a_recording_is_the_device_s_run(data_type, dtype, tmp_path):
    ge.debug.record(model(), [X], tmp_path, data_type=data_type)
    recorded = np.load(tmp_path / "block0%2Fact.output.0.npy").view(dtype)
    np.testing.assert_allclose(f32(recorded), f32(device(dtype=dtype)["block0/act"]), atol=2**-8)
    comparison = ge.debug.compare(model(), [X], tmp_path)
    assert str(comparison) == "19 of 19 recorded tensors were compared, and they agree"
    with pytest.raises(GeError, match="not empty"):
        ge.debug.record(model(), [X], tmp_path)


def test_the_command_records_and_compares(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model().save_to_air("model.air")
    command("run", "model.air", "--dim", "batch=5", "--rehearse-float16", "--record", "device")
    np.save("device/block1%2Fact.output.0.npy", np.zeros((5, 32), np.float16))
    np.save("device/stray.npy", X)
    report = json.loads(command("run", "model.air", "--compare", "device", "--json").stdout)
    assert report["random_inputs"] == []
    assert report["comparison"]["rows"][0]["node"]["name"] == "block1/act"
    assert 'not used: "stray.npy"' in command("run", "model.air", "--compare", "device").stdout


def test_a_bfloat16_rehearsal_keeps_the_range_and_loses_digits():
    x = f32([1.2345, 20.0])
    rehearsal = ge.debug.rehearse_bfloat16(graph_of(es.Exp, 1), [x])
    expected = np.exp(f32(x.astype(ml_dtypes.bfloat16))).astype(ml_dtypes.bfloat16)
    np.testing.assert_array_equal(rehearsal.outputs[0], f32(expected), strict=True)
    assert "in bfloat16" in str(rehearsal)
