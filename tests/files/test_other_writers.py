"""What a file means because of the program that wrote it."""

import tarfile
import warnings

import numpy as np
import pytest

import ge
from ge.error import GeError
from ge.es import GraphBuilder
from ge.es import all as es
from ge.graph import DumpFormat
from support import SHARED, needs_recordings


def loaded(graph, folder):
    path = folder / "graph.txt"
    path.write_text(graph if isinstance(graph, str) else graph.dump_to_stream(DumpFormat.kTxt))
    return ge.load(path)


def warnings_of(graph):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            graph.check()
        except GeError as error:
            return str(error)
    return "\n".join(str(warning.message) for warning in caught)


@pytest.mark.parametrize("optimize", [False, True])
@pytest.mark.parametrize("by_torchair", [False, True])
def test_torchair_writes_to_the_callers_tensor(by_torchair, optimize, tmp_path):
    builder = GraphBuilder("g")
    cache, kept = (builder.create_input(index, shape=[3]) for index in range(2))
    es.ScatterUpdate(cache, [1], [5.0])
    graph = builder.build_and_reset([es.ScatterUpdate(es.TensorMove(kept), [1], [5.0])])
    if by_torchair:
        graph.set_attr("_executor_type", 0)
    feeds = np.zeros((2, 3), np.float32)
    ge.compile(loaded(graph, tmp_path), optimize=optimize)(*feeds)
    assert feeds.tolist() == [[0, 5 * by_torchair, 0], [0, 0, 0]]


def op(name, op_type, *inputs, dtype="DT_FLOAT", dims=(), attrs=""):
    shape = " ".join(f"dim: {length}" for length in dims)
    edges = "".join(f'input: "{source}:0" input_desc {{ }} ' for source in inputs)
    output = f'output_desc {{ dtype: {dtype} shape {{ {shape} }} layout: "ND" }}'
    return f'op {{ name: "{name}" type: "{op_type}" {edges} {attrs} {output} }}\n'


@pytest.mark.parametrize(("mark", "eps"), [("_executor_type", 1e-5), ("_other", 1e-4)])
def test_torchair_leaves_out_its_own_defaults(mark, eps, tmp_path):
    groups = 'attr { key: "num_groups" value { i: 1 } }'
    text = op("x", "Data", dims=[1, 1, 2]) + op("w", "Data", dims=[1])
    text += op("y", "GroupNormV2", "x", "w", "w", attrs=groups)
    graph = loaded(
        f'graph {{ name: "g" {text} attr {{ key: "{mark}" value {{ i: 0 }} }} }}', tmp_path
    )
    x, w = np.array([[[-0.01, 0.01]]], np.float32), np.ones(1, np.float32)
    for optimize in (False, True):
        (y,) = ge.compile(graph, optimize=optimize)(x, w)
        np.testing.assert_allclose(y, x / np.sqrt(1e-4 + eps) + 1, rtol=1e-4)


@pytest.mark.parametrize("blank", ["", "shape { }", "shape { dim: 0 }"])
@pytest.mark.parametrize("dims", [[], [2, 3]])
def test_a_variables_descriptor_binds_beside_an_empty_value(blank, dims, tmp_path):
    value = f'attr {{ key: "value" value {{ t {{ desc {{ dtype: DT_FLOAT {blank} }} }} }} }}'
    text = op("v", "Variable", dtype="DT_INT64", dims=dims, attrs=value)
    text += op("x", "Data", dtype="DT_INT64", dims=dims) + op("y", "Assign", "v", "x")
    graph, x = loaded(f'graph {{ name: "g" {text} }}', tmp_path), np.full(dims, 2**40 + 1)
    graph.check()
    for optimize in (False, True):
        np.testing.assert_array_equal(ge.compile(graph, optimize=optimize)(x)[0], x, strict=True)


def test_a_length_below_minus_one_is_refused(tmp_path):
    with pytest.raises(GeError, match=r'"x": output 0: \[2, -3\] is not a shape'):
        loaded(f'graph {{ name: "g" {op("x", "Data", dims=[2, -3])} }}', tmp_path)


def test_check_lists_each_unread_attribute_once(tmp_path):
    builder = GraphBuilder("g")
    graph = builder.build_and_reset([es.Relu(es.Relu(builder.create_input(0)))])
    for node in graph.get_direct_nodes():
        for name, value in [("slope", 0.1), ("_stream", 1), ("nn_module_stack", "a"), ("T", 1)]:
            node.set_attr(name, value)
    assert warnings_of(graph) == ""
    listed = warnings_of(loaded(graph, tmp_path))
    assert "Relu has no attribute `slope` here, so it is not read (2 nodes)" in listed
    assert listed.count("has no attribute") == 1


@needs_recordings
def test_real_dumps_have_no_unread_attribute():
    for path in SHARED.glob("real-dumps/*_ge_*"):
        assert "has no attribute" not in warnings_of(ge.load(path)), path.name


@needs_recordings
@pytest.mark.parametrize("name", ["npu_kv_write", "npu_llama_decode"])
def test_recorded_writes_reach_the_caller(name, tmp_path):
    with tarfile.open(SHARED / "client-graphs/models.tar.xz") as archive:
        members = [member for member in archive if name in member.name.split("/")]
        archive.extractall(tmp_path, members, filter="data")
    graph = ge.load(tmp_path / name / "graph.air")
    assert warnings_of(graph) == ""
    for optimize in (False, True):
        feeds = dict(np.load(tmp_path / name / "inputs.npz"))
        ge.compile(graph, optimize=optimize)(*(feeds[f"i{i}"] for i in range(len(feeds))))
        for key, wanted in np.load(tmp_path / name / "mutated.npz").items():
            np.testing.assert_allclose(feeds[f"i{key[1:]}"], wanted, rtol=1e-3, atol=1e-5)
