"""Dumps that lack weights or attributes, or that have a slip in them."""

import re
from pathlib import Path

import numpy as np
import pytest

import ge
from ge.error import GeError
from ge.es import all as es
from ge.graph import DumpFormat
from support import SHARED, f32, graph_of, needs_recordings

from . import graphs
from .graphs import command


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def dumps(graph, level, monkeypatch, *feeds):
    """The ge_onnx and the ge_proto dump of the graph as submitted."""
    with monkeypatch.context() as patch:
        patch.setenv("DUMP_GE_GRAPH", level)
        ge.compile(graph)(*feeds)
    return sorted(Path().glob("ge_*PreRunBegin*"))


def rearranging(x):
    y = es.Transpose(es.Reshape(x @ f32(np.ones((3, 20))), [2, 4, 5]), [2, 0, 1])
    return es.ReduceMean(es.ConcatV2([y, es.Tile(y, [1, 2, 1])], 1), [0, 2])


def test_a_dump_without_weights_passes_with_one_note_and_runs_on_random_ones(monkeypatch):
    for path in dumps(graph_of(rearranging, 1, shape=[2, 3]), "2", monkeypatch, graphs.X):
        text = command("check", path).stdout
        assert text.count("warning") == 1 and "weights are missing at 6 nodes" in text
        assert command("run", path, status=1).stderr.count("error") == 1
        runs = [command("run", path, "--random-weights", "--seed", s).stdout for s in "001"]
        assert "float32[6]" in runs[0] and runs[0] == runs[1] != runs[2]
        with pytest.warns(UserWarning, match="missing-weights"):
            ge.load(path).check()


def test_a_dump_without_weights_still_fails_for_a_real_fault(monkeypatch):
    _, path = dumps(graphs.dense(), "2", monkeypatch, graphs.X)
    path.write_text(path.read_text().replace('"Relu"', '"Mystery"'))
    assert "has 1 problem" in command("check", path, status=1).stderr


def test_a_view_without_attributes_passes_with_one_note(monkeypatch):
    def function(x):
        for _ in range(3):
            x = es.MaxPool(x, ksize=[1, 2, 2, 1], strides=[1, 1, 1, 1], padding="SAME")
        return x + es.MaxPool(x, ksize=[1, 1, 1, 1], strides=[1, 1, 1, 1], padding="VALID")

    graph = graph_of(function, 1, shape=[1, 4, 4, 1])
    bare, _ = dumps(graph, "3", monkeypatch, f32(np.ones((1, 4, 4, 1))))
    # As GE writes it, with no strings and nothing of ours.
    text = graph.dump_to_stream(DumpFormat.kOnnx)
    text = re.sub(
        r'attribute \{\s*name: "(padding|data_format|_ge_rs_\w+)".*?\n    \}', "", text, flags=re.S
    )
    Path("late.pbtxt").write_text(re.sub(r"doc_string: .*", "", text))
    for path in (bare, "late.pbtxt"):
        text = command("check", path).stdout
        assert text.count("warning") == 1 and "lacks attributes" in text
        assert "lacks attributes" in command("run", path, status=1).stderr


@needs_recordings
def test_real_dumps_without_weights():
    paths = sorted((SHARED / "real-dumps").glob("hpa_*"))
    for path in paths:
        done = command("check", path)
        assert done.stdout.count("warning") == 1 and done.stderr == ""
    command("convert", paths[1], "part.air", "--to", "conv1_2")
    command("run", "part.air", "--random-weights", "--first-nonfinite")
    assert len(command("diff", *paths[1:]).stdout.splitlines()) == 2
    assert len(command("diff", *paths[1:], "--all").stdout.splitlines()) > 900


@pytest.mark.parametrize(
    "form, old, new",
    [
        (DumpFormat.kTxt, "op {", "ops {"),
        (DumpFormat.kTxt, "\nattr {", "\natrt {"),
        (DumpFormat.kOnnx, "node {", "nodes {"),
    ],
)
def test_a_misspelt_field_is_named(form, old, new):
    before, _, after = graphs.dense().dump_to_stream(form).rpartition(old)
    Path("slip.txt").write_text(before + new + after)
    wrong, right = new.split()[0], old.split()[0]
    with pytest.raises(GeError, match=rf"line \d+.* no field `{wrong}`: did you mean `{right}`"):
        ge.load("slip.txt")


def test_any_other_unknown_field_is_a_warning():
    Path("later.txt").write_text(graphs.dense().dump_to_stream(DumpFormat.kTxt) + "ops { a: 1 }")
    with pytest.warns(UserWarning, match="unknown fields are not read: `ops`$"):
        ge.load("later.txt")
    assert "`ops`" in command("show", "later.txt").stderr
