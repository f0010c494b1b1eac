"""torchair's files, as it leaves them, and its recorded graphs against PyTorch's results."""

import runpy
import tarfile
from pathlib import Path

import numpy as np
import pytest

import ge
from ge.error import GeError
from support import SHARED, f32, lists, needs_recordings, run

MISSED = Path(__file__).with_name("torchair_missed_cases.txt")


def node(name, op, inputs=(), **attributes):
    """A node in torchair's `.pbtxt`. The attributes `i_x` and `o_y` are ports."""
    lines = [f'name: "{name}"', f'op: "{op}"', *(f'input: "{source}"' for source in inputs)]
    for key, text in attributes.items():
        key = f"[{key[0]}]{key[2:]}" if key[:2] in ("i_", "o_") else key
        lines.append(f'attr {{ key: "{key}" value {{ s: {text!r} }} }}')
    return "node {\n  " + "\n  ".join(lines) + "\n}\n"


def weight(name, path):
    shape = "list { i: 2 val_type: VT_LIST_INT }"
    return node(name, "FileConstant", file_path=f's: "{path}"', shape=shape, dtype="dt: 0", o_y="")


def difference_of(first, second):
    ports = {"i_x2": 'name: "x2"', "i_x1": 'name: "x1"', "o_y": 'name: "y"'}
    slots = {
        "_input_name_key": 'list { s: "x1" s: "x2" }',
        "_input_name_value": "list { i: 0 i: 1 }",
    }
    sub = node("sub", "Sub", ["a:0", "b:0"], **ports, **slots)
    return first + second + sub + node("out", "NetOutput", ["sub:0"], i_input0="")


DATA = node("a", "Data", index="i: 0", o_y='name: "y" dtype: DT_FLOAT shape { dim: 2 }')


@pytest.mark.parametrize("path", ["w", "export_file/w", "/elsewhere/export_file/w", "../w"])
@pytest.mark.parametrize("start, newline", [("", "\n"), ("\ufeff", "\r\n")])
def test_a_weight_is_found_beside_the_model(path, start, newline, tmp_path):
    (folder := tmp_path / "moved").mkdir()
    f32([1, 2]).tofile(folder / "w")
    f32([100, 100]).tofile(tmp_path / "w")
    text = start + difference_of(DATA, weight("b", path))
    (folder / "dynamo.pbtxt").write_text(text, encoding="utf-8", newline=newline)
    assert lists(run(ge.load(folder / "dynamo.pbtxt"), f32([10, 20]))) == [[9, 18]]


@pytest.mark.parametrize("paths", [("../w", "../w"), ("first/v", "second/v")])
def test_no_other_file_stands_in_for_a_weight(paths, tmp_path):
    (folder := tmp_path / "moved").mkdir()
    f32([1, 2]).tofile(folder / "v")
    f32([1, 2]).tofile(tmp_path / "w")
    (folder / "dynamo.pbtxt").write_text(difference_of(*map(weight, "ab", paths)))
    with pytest.raises(GeError, match="missing-weights"):
        ge.compile(ge.load(folder / "dynamo.pbtxt"))()


@pytest.mark.parametrize(
    "text, message",
    [
        (
            'node { name: "a" op: "Const" attr { key: "dtype" value { type: DT_FLOAT } } }',
            "TensorFlow",
        ),
        (node("a", "Data", index="i: {"), 'node 0, "a": in its attribute "index"'),
        (DATA[:-3], "line"),
    ],
)
def test_a_bad_pbtxt_is_refused_with_the_cause(text, message, tmp_path):
    (tmp_path / "dynamo.pbtxt").write_text(text)
    with pytest.raises(GeError, match=message):
        ge.load(tmp_path / "dynamo.pbtxt")


@pytest.fixture(scope="module")
def checker():
    return runpy.run_path(str(SHARED / "client-graphs/check.py"))


@needs_recordings
def test_every_dump_runs_as_its_air_file_does(checker, tmp_path):
    with tarfile.open(SHARED / "client-graphs/models.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    dumps = [*tmp_path.glob("*/*.pbtxt"), *tmp_path.glob("*/dump.txt")]
    assert len(dumps) >= 16
    for dump in dumps:
        dump.replace(dump.with_name("graph.air"))
        checker["check"](dump.parent)


@needs_recordings
@pytest.mark.parametrize("archive", ["models", "operators"])
def test_recorded_graphs_give_what_pytorch_did(archive, checker):
    with np.errstate(all="ignore"):
        outcomes = checker["outcomes"](SHARED / f"client-graphs/{archive}.tar.xz")
    lines = [line for line in MISSED.read_text().splitlines() if not line.startswith("#")]
    listed = dict(line.split()[:2] for line in lines if line and line.split()[0] in outcomes)
    assert {name: kind for name, kind in outcomes.items() if kind != "right"} == listed
