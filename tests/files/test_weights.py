"""Weights in files of their own, and all else that a file could lose or harm."""

import os
import pickle
import shutil
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest

import ge
from ge.error import GeError
from ge.es import all as es
from ge.graph import DataType, DumpFormat
from support import f32, graph_of, lists, run, succeed

from . import graphs
from .schema import ModelDef

RELEASE = Path(__file__).parent / "release-0.1"


def adding_file(path, **attrs):
    def build(x):
        owner = x.get_owner_builder()
        kind = DataType.DT_FLOAT
        return x + es.FileConstant(str(path), shape=[2], dtype=kind, owner_builder=owner, **attrs)

    return graph_of(build, 1)


def air_model(folder):
    f32([1, 2]).tofile(folder / "w.bin")
    adding_file(folder / "w.bin").save_to_air(folder / "model")


def onnx_model(folder):
    x, y = (onnx.helper.make_tensor_value_info(name, 1, [2]) for name in "xy")
    weights = [onnx.numpy_helper.from_array(f32([1, 2]), "w")]
    graph = onnx.helper.make_graph(
        [onnx.helper.make_node("Add", "xw", "y")], "g", [x], [y], weights
    )
    place = {"save_as_external_data": True, "location": "w.bin", "size_threshold": 0}
    onnx.save(onnx.helper.make_model(graph), folder / "model", **place)


@pytest.mark.parametrize(
    ("save", "load"), [(air_model, ge.load), (onnx_model, ge.load), (onnx_model, ge.onnx.load)]
)
def test_a_loaded_graph_does_not_depend_on_its_files(save, load, tmp_path):
    save(tmp_path)
    graph = load(tmp_path / "model")
    for contents in (f32([7, 8]).tobytes(), b""):
        (tmp_path / "w.bin").write_bytes(contents)
        assert lists(run(graph, f32([10, 20]))) == [[11, 22]]


@pytest.mark.skipif(sys.platform != "linux", reason="reads the process's own list of mappings")
@pytest.mark.parametrize("save", [air_model, onnx_model])
@pytest.mark.parametrize("mmap", [False, True])
def test_weights_are_mapped_only_on_request(save, mmap, tmp_path):
    save(tmp_path)
    graph = ge.load(tmp_path / "model", mmap=mmap)
    assert (str(tmp_path / "w.bin") in Path("/proc/self/maps").read_text()) == mmap
    assert lists(run(graph, f32([10, 20]))) == [[11, 22]]


@pytest.mark.parametrize("mmap", [False, True])
@pytest.mark.parametrize("ending", ["air", "onnx"])
def test_the_weight_folders_of_the_first_release_still_open(ending, mmap):
    graph = ge.load(RELEASE / f"weighted.{ending}", mmap=mmap)
    assert lists(run(graph, np.ones(256, np.float32))) == [list(range(3, 259))]


def test_replacing_a_model_of_the_first_release_spares_a_copy_of_it(tmp_path):
    shutil.copytree(RELEASE / "weighted.air.weights", tmp_path / "weighted.air.weights")
    for name in ("weighted.air", "backup"):
        shutil.copyfile(RELEASE / "weighted.air", tmp_path / name)
    graphs.dense().save_to_air(tmp_path / "weighted.air")
    assert run(ge.load(tmp_path / "backup"), np.ones(256, np.float32))[0][0] == 3
    os.replace(tmp_path / "backup", tmp_path / "weighted.air")
    graphs.dense().save_to_air(tmp_path / "weighted.air")
    assert os.listdir(tmp_path) == ["weighted.air"]


@pytest.mark.parametrize("place", ["elsewhere/w.bin", "model/w.bin", "model/deep/w.bin"])
@pytest.mark.parametrize("is_relative", [False, True])
def test_a_file_constant_that_saves_loads(place, is_relative, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for folder in ("elsewhere", "model/deep"):
        os.makedirs(folder)
    f32([1, 2]).tofile(place)
    graph = adding_file(place if is_relative else tmp_path / place)
    graph.save_to_air("model/m.air")
    for form in (DumpFormat.kTxt, DumpFormat.kOnnx):
        Path(f"model/m.{form.name}").write_text(graph.dump_to_stream(form))
    pickled = pickle.dumps(graph)
    shutil.rmtree("elsewhere")
    os.rename("model", "moved")
    for loaded in [pickle.loads(pickled), *map(ge.load, Path("moved").glob("m.*"))]:
        assert lists(run(loaded, f32([10, 20]))) == [[11, 22]]


def test_a_file_constant_that_cannot_load_does_not_save(tmp_path):
    with pytest.raises(GeError, match=r"(?s)cannot read.*absent\.bin.*FileConstant"):
        adding_file(tmp_path / "absent.bin").save_to_air(tmp_path / "m.air")
    assert not os.listdir(tmp_path)


def test_a_file_constant_with_only_an_id_keeps_it(tmp_path):
    adding_file("", file_id="table", node_name="w").save_to_air(tmp_path / "m.air")
    node = ge.load(tmp_path / "m.air").find_node_by_name("w")
    assert (node.type, node.get_attr("file_id")) == ("FileConstant", "table")


@pytest.mark.parametrize("optimize", [False, True])
def test_a_compiled_graph_reads_a_file_constant_once(optimize, tmp_path):
    f32([1, 2]).tofile(tmp_path / "w.bin")
    compiled = ge.compile(adding_file(tmp_path / "w.bin"), optimize=optimize)
    f32([7, 8]).tofile(tmp_path / "w.bin")
    assert lists(compiled(f32([0, 0])) + compiled(f32([[0], [1]]))) == [[1, 2], [[1, 2], [2, 3]]]


@pytest.mark.parametrize(
    "words",
    [
        "run model -o model",
        "run model -o ./sub/../model",
        "run model -o soft",
        "run soft -o hard",
        "run model -o w.bin",
        "run model --trace model",
        "run model -i input_0=x.npy -o x.npy",
        "run model -o new.npz --trace ./new.npz",
        "convert model model --format readable",
        "convert model soft --format air",
        "convert model w.bin --format onnx",
    ],
)
def test_the_command_overwrites_nothing_that_it_uses(words, tmp_path):
    air_model(tmp_path)
    np.save(tmp_path / "x.npy", f32([1, 2]))
    (tmp_path / "soft").symlink_to("model")
    (tmp_path / "hard").hardlink_to(tmp_path / "model")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    (tmp_path / "sub").mkdir()
    assert "would overwrite" in graphs.command(*words.split(), status=1, cwd=tmp_path).stderr
    assert {path: path.read_bytes() for path in tmp_path.iterdir() if path.is_file()} == before


def test_unknown_fields_of_descriptors_and_attributes_are_kept(tmp_path):
    graphs.dense().save_to_air(tmp_path / "m.air")
    model = ModelDef.FromString((tmp_path / "m.air").read_bytes())

    def parts(model):
        op = next(op for op in model.graph[0].op if op.name == "product")
        return [op.input_desc[0], op.output_desc[0], op.attr["new"], op.attr["new_list"].list]

    field = b"\x9a\x06\x03new"  # Number 99.
    for part in parts(model):
        part.MergeFromString(field)
    (tmp_path / "m.air").write_bytes(model.SerializeToString())
    ge.load(tmp_path / "m.air").save_to_air(tmp_path / "m.air")
    for part in parts(ModelDef.FromString((tmp_path / "m.air").read_bytes())):
        assert part.SerializeToString().endswith(field)


SHORT_OF_MEMORY = """
import os, pickle, resource
import numpy as np
import ge
from ge.es import GraphBuilder
from ge.graph import DumpFormat

SIZE = 40 << 20
builder = GraphBuilder()
graph = builder.build_and_reset([builder.create_const(np.full(SIZE, 65, np.uint8))])
graph.save_to_air("m.air")
with open("m.txt", "w") as file:
    file.write('graph { op { type: "Const" attr { value { s: "' + "A" * SIZE + '" } } } }')

def attempt(work, spare):
    with open("/proc/self/statm") as file:
        used = int(file.read().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (used + int(spare * SIZE), -1))
    try:
        work()
    except (ge.error.GeError, MemoryError) as error:
        return isinstance(error, MemoryError) or "out of memory" in str(error)
    finally:
        resource.setrlimit(resource.RLIMIT_AS, (-1, -1))

for work in [
    lambda: pickle.dumps(graph),
    lambda: graph.dump_to_stream(DumpFormat.kTxt),
    lambda: graph.dump_to_stream(DumpFormat.kOnnx),
    lambda: graph.save_to_air("m.air"),
    lambda: ge.onnx.export(graph, "m.onnx"),
    lambda: ge.load("m.air"),
]:
    print([attempt(work, spare) for spare in (0.5, 1.5, 2.5)])
print([attempt(lambda: ge.load("m.txt"), spare) for spare in (0.5, 1.5)])
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
def test_running_out_of_memory_in_a_file_or_a_pickle_is_an_error(tmp_path):
    lines = succeed([sys.executable, "-c", SHORT_OF_MEMORY], tmp_path).splitlines()
    assert len(lines) == 7
    assert all(line.startswith("[True") and "False" not in line for line in lines), lines
