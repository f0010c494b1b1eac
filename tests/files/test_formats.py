"""What is written is what other readers expect, and what others wrote is read."""

import re
import resource
import signal
import struct
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
from google.protobuf import text_format

import ge
from ge.error import GeError
from ge.es import all as es
from ge.graph import DumpFormat, Graph
from support import ROOT, environment, f32, graph_of, lists, names

from . import graphs
from .graphs import WEIGHTS, X
from .schema import ModelDef

REAL = ROOT.parent / "shared" / "real-dumps"
BEFORE, AFTER = (
    "hpa_ge_proto_00001_BeforeSummaryHandle.txt",
    "hpa_ge_proto_00008_after_infershape.txt",
)
VIEW = "hpa_ge_onnx_00001_graph_0_BeforeSummaryHandle.pbtxt"
needs_real_dumps = pytest.mark.skipif(not REAL.is_dir(), reason=f"{REAL} is absent")
RUNS = {
    "dense": ([X], graphs.dense_result(X)),
    "counter": ([f32([1])], [22]),
    "branching": ([np.array(False), f32([2, -3])], [4, 9]),
    "awkward": ([f32([1, 2])], [np.inf, np.nan]),
}


def decoded(graph, folder):
    graph.save_to_air(folder / "saved.air")
    return ModelDef.FromString((folder / "saved.air").read_bytes())


def ops(graph):
    return {op.name: op for op in graph.op}


def test_googles_library_reads_an_air_file(tmp_path):
    (graph,) = decoded(graphs.dense(), tmp_path).graph
    x, w, product = (ops(graph)[name] for name in ("x", "w", "product"))
    assert (graph.name, graph.input, graph.output) == ("dense", ["x:0"], ["y:0"])
    assert (x.type, x.input, x.attr["index"].WhichOneof("value")) == ("Data", [""], "i")
    assert (x.output_desc[0].dtype, x.output_desc[0].shape.dim) == (1, [-1, 3])
    assert w.attr["value"].t.data == WEIGHTS.tobytes()
    assert product.input == ["x:0", "w:0", "", ""]
    assert product.output_desc[0].shape.dim == [-1, 2]
    assert (product.input_desc[2].dtype, product.input_desc[2].layout) == (0, "FORMAT_RESERVED")
    assert product.attr["_input_name_key"].list.s == [b"bias", b"offset_w", b"x1", b"x2"]
    assert product.attr["_input_name_value"].list.i == [2, 3, 0, 1]
    assert product.attr["_opt_input"].list.s == [b"bias", b"offset_w"]
    doubled = ops(decoded(graphs.counter(), tmp_path).graph[0])["doubled"]
    assert doubled.input == ["total:0", "total:0", "update:-1"]


def test_subgraphs_follow_the_main_graph_and_name_their_owners_slots(tmp_path):
    main, *subgraphs = decoded(graphs.branching(), tmp_path).graph
    assert ops(main)["choice"].subgraph_name == names(subgraphs) == ["negate", "square"]
    data, _, sink = subgraphs[0].op
    assert (data.type, data.attr["_parent_node_index"].i) == ("Data", 1)
    assert sink.type == "NetOutput" and "_parent_node_index" in sink.input_desc[0].attr


@pytest.mark.parametrize("name", RUNS)
def test_the_text_dumps_parse_with_googles_library(name, tmp_path):
    graph = getattr(graphs, name)()
    text = text_format.Parse(graph.dump_to_stream(DumpFormat.kTxt), ModelDef())
    assert str(text) == str(decoded(graph, tmp_path))
    view = text_format.Parse(graph.dump_to_stream(DumpFormat.kOnnx), onnx.ModelProto())
    assert (view.ir_version, view.producer_name) == (6, "GE")
    shown = [(node.name, node.op_type, node.input) for node in view.graph.node]
    expected = [(op.name, f"ge:{op.type}", op.input) for op in text.graph[0].op]
    assert shown == expected + [(part.name, "subgraph", []) for part in text.graph[1:]]


@pytest.mark.parametrize("name", RUNS)
def test_a_loaded_graph_reads_and_runs_as_the_original(name, tmp_path):
    graph, (feeds, expected) = getattr(graphs, name)(), RUNS[name]
    graph.save_to_air(tmp_path / "0")
    for form in (DumpFormat.kTxt, DumpFormat.kOnnx):
        text = graph.dump_to_stream(form)
        (tmp_path / f"{form.name}").write_text(text, "utf-8")
        (tmp_path / f"{form.name} on Windows").write_text(text, "utf-8-sig", newline="\r\n")
    for path in tmp_path.iterdir():
        loaded = ge.load(path)
        assert str(loaded) == str(graph)
        np.testing.assert_array_equal(ge.compile(loaded)(*feeds)[0], expected)


@pytest.mark.parametrize("ending", ["air", "txt", "pbtxt"])
@pytest.mark.parametrize("name", RUNS)
def test_the_files_of_the_first_release_still_run(name, ending):
    feeds, expected = RUNS[name]
    graph = ge.load(Path(__file__).parent / "release-0.1" / f"{name}.{ending}")
    np.testing.assert_array_equal(ge.compile(graph)(*feeds)[0], expected)


def test_readable_text_has_a_line_for_each_node():
    assert re.sub(r"  # .*graphs\.py:\d+", "", str(graphs.counter())).splitlines() == [
        'graph "counter":',
        "  %step: float32[1] = Data() {index=0}",
        "  %total: float32[1] = Variable() {index=0, value=float32[1] 10}",
        "  %update: float32[1] = AssignAdd(ref=%total, value=%step) {use_locking=false}",
        "  %doubled: float32[1] = Add(x1=%total, x2=%total) after %update",
        "  return %doubled",
    ]


def edges(graph):
    """Each node's type and producers, as the file names them."""

    def producers(node):
        for k in range(node.get_inputs_size()):
            source, port = node.get_in_data_nodes_and_port_indexes(k)
            if source is not None:
                yield f"{source.name}:{port}"

    return {node.name: (node.type, list(producers(node))) for node in graph.get_all_nodes()}


def recorded(name):
    return text_format.Parse((REAL / name).read_text(), ModelDef())


@needs_real_dumps
@pytest.mark.parametrize(
    "name", [BEFORE, AFTER, VIEW, "unet_ge_proto_00002_AfterInsertEventNodes.txt"]
)
def test_a_real_dump_opens_whole_and_survives_a_trip_through_air(name, tmp_path):
    if name == VIEW:
        nodes = text_format.Parse((REAL / name).read_text(), onnx.ModelProto()).graph.node
        found = [(node.name, node.op_type.removeprefix("ge:"), node.input) for node in nodes]
    else:
        found = [(op.name, op.type, op.input) for op in recorded(name).graph[0].op]
    expected = {name: (kind, [edge for edge in inputs if edge]) for name, kind, inputs in found}
    graph, again = ge.load(REAL / name), Graph()
    graph.save_to_air(tmp_path / "trip.air")
    again.load_from_air(tmp_path / "trip.air")
    assert edges(graph) == edges(again) == expected
    assert again.dump_to_stream(DumpFormat.kTxt) == graph.dump_to_stream(DumpFormat.kTxt)


@needs_real_dumps
def test_a_compilers_state_is_carried_along(tmp_path):
    before, after = recorded(AFTER), decoded(ge.load(REAL / AFTER), tmp_path)
    assert dict(before.attr) == dict(after.attr)
    for old, new in zip(before.graph[0].op, after.graph[0].op, strict=True):
        assert (old.id, old.has_out_attr) == (new.id, new.has_out_attr)
        for desc in new.output_desc:
            desc.name = ""
        assert old.output_desc == new.output_desc
        assert all(new.attr[key] == old.attr[key] for key in old.attr if "_name_idx" not in key)


@needs_real_dumps
@pytest.mark.parametrize("name", [BEFORE, VIEW])
def test_inference_gives_the_shapes_that_ge_recorded(name):
    graph, after = ge.load(REAL / name), ops(recorded(AFTER).graph[0])
    nodes = [node for node in graph.get_all_nodes() if node.type != "NetOutput"]
    inferred = {node.name: list(node.get_output_desc(0).shape) for node in nodes}
    assert len(nodes) == 102
    assert inferred == {name: after[name].output_desc[0].shape.dim for name in inferred}
    with pytest.raises(GeError, match="missing-weights"):
        ge.compile(graph)(np.zeros((1, 3, 512, 512), np.float32))


def model_with_weight_file(folder, path, count=2, decoy=None):
    model = ModelDef()
    graph = model.graph.add(name="g", output=["w:0"])
    op = graph.op.add(name="w", type="FileConstant", output_desc=[{}])
    places = [(op.attr, path)] + (
        [(op.attr["_ge_rs_value_file"].func.attr, decoy)] if decoy else []
    )
    for attrs, place in places:
        attrs["file_path"].s, attrs["dtype"].dt = str(place).encode(), 0
        attrs["shape"].list.i.append(count)
    (folder / "model.air").write_bytes(model.SerializeToString())
    return folder / "model.air"


def test_weight_files_are_read_only_from_the_models_folder(tmp_path):
    folder = tmp_path / "model"
    folder.mkdir()
    for path in (folder / "own.bin", tmp_path / "other.bin"):
        path.write_bytes(struct.pack("<2f", 1.5, -2))
    (folder / "link.bin").symlink_to(tmp_path / "other.bin")
    for path in ("own.bin", folder / "own.bin"):
        assert lists(ge.compile(ge.load(model_with_weight_file(folder, path)))()) == [[1.5, -2]]
    for path in ("../other.bin", tmp_path / "other.bin", "link.bin"):
        for decoy in (None, "own.bin"):
            with pytest.raises(GeError, match="outside the model's folder"):
                ge.load(model_with_weight_file(folder, path, decoy=decoy))
    with pytest.raises(GeError, match="needs 4000000000000 bytes, got 8"):
        ge.load(model_with_weight_file(folder, "own.bin", 10**12))


@pytest.mark.parametrize("reader", [0, 1])
def test_an_added_net_output_that_something_reads_is_refused(reader, tmp_path):
    model = decoded(graph_of(es.Relu, 1), tmp_path)
    *_, relu, sink = model.graph[0].op
    sink.output_desc.add()
    (relu, sink)[reader].input[0] = f"{sink.name}:0"
    (tmp_path / "odd.air").write_bytes(model.SerializeToString())
    with pytest.raises(GeError, match="is a NetOutput, yet has outputs"):
        ge.load(tmp_path / "odd.air")


@pytest.mark.parametrize("ending", ["air", "txt", "pbtxt", "onnx"])
def test_a_truncated_file_is_refused_with_its_name_and_a_position(ending, tmp_path):
    whole, cut = tmp_path / f"whole.{ending}", tmp_path / f"cut.{ending}"
    graphs.command("convert", Path(__file__).parent / "release-0.1/dense.air", whole)
    cut.write_bytes(whole.read_bytes()[: whole.stat().st_size // 2])
    with pytest.raises(
        GeError, match=rf"cut\.{ending}: .*(byte \d+|line \d+, column \d+): .*truncated"
    ):
        ge.load(cut)


def test_a_billion_constant_elements_stay_small_in_files(tmp_path):
    def huge(x):
        builder = x.get_owner_builder()
        filled = es.Fill([1000, 1000, 1000], 1.0, owner_builder=builder)
        return [filled + x, es.Tile(builder.create_const(f32([[1, 2]])), [25_000, 20_000])]

    graph_of(huge, 1, shape=[]).save_to_air(tmp_path / "huge.air")
    limit = {"preexec_fn": lambda: limit_memory(900 << 20), "cwd": tmp_path}
    graphs.command("check", "huge.air", **limit)
    for name in ("huge.onnx", "huge.txt", "huge.pbtxt"):
        graphs.command("convert", tmp_path / "huge.air", tmp_path / name)
    assert max(path.stat().st_size for path in tmp_path.iterdir()) < 50_000
    assert "cannot allocate" in graphs.command("run", "huge.air", status=1, **limit).stderr


def limit_memory(size):
    resource.setrlimit(resource.RLIMIT_AS, (size, size))


def test_a_full_disk_leaves_the_old_file_whole(tmp_path):
    graphs.dense().save_to_air(tmp_path / "in.air")
    (tmp_path / "out.txt").write_text("old")
    small_disk = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))  # noqa: E731
    done = graphs.command(
        "convert", "in.air", "out.txt", status=1, cwd=tmp_path, preexec_fn=small_disk
    )
    assert "cannot write out.txt" in done.stderr
    assert (tmp_path / "out.txt").read_text() == "old"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.air", "out.txt"]


KILLED_WHILE_SAVING = """
import resource, signal
import ge

graph = ge.load("in.air")
signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
graph.save_to_air("out.air")
"""


def test_a_killed_save_leaves_the_old_file_whole(tmp_path):
    graphs.dense().save_to_air(tmp_path / "in.air")
    (tmp_path / "out.air").write_text("old")
    command = [sys.executable, "-c", KILLED_WHILE_SAVING]
    assert subprocess.call(command, cwd=tmp_path, env=environment()) == -signal.SIGXFSZ
    assert (tmp_path / "out.air").read_text() == "old"


@pytest.mark.full
def test_weights_past_two_gibibytes_go_beside_the_model(tmp_path):

    def ends(index):
        builder = index.get_owner_builder()
        table = np.zeros(2**31 + 8, np.uint8)
        table[-1] = 7
        return es.Gather(builder.create_const(table), index)

    graph = graph_of(ends, 1, shape=[2], data_type=ge.graph.DataType.DT_INT64)
    graph.save_to_air(tmp_path / "big.air")
    assert [op.type for op in ModelDef.FromString((tmp_path / "big.air").read_bytes()).graph[0].op][
        1
    ] == "FileConstant"
    graph, index = ge.load(tmp_path / "big.air"), np.array([0, 2**31 + 7])
    assert lists(ge.compile(graph)(index)) == [[0, 7]]
