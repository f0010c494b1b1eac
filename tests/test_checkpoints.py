"""Variables in safetensors files, and the `Save` operator."""

import sys

import ml_dtypes
import numpy as np
import pytest
import safetensors
import safetensors.numpy

import ge
from ge.error import GeError
from ge.es import GraphBuilder
from ge.es import all as es
from ge.session import Session
from operators.arrays import ALL_TYPES, sample
from support import f32

VALUES = {f"layer/{dtype}": sample((3, 1), dtype) for dtype in ALL_TYPES}
VALUES |= {"scalar": f32(2), "empty": f32([[]])}


def session_of(values):
    b = GraphBuilder()
    held = [b.create_variable(i, name, value=x) for i, (name, x) in enumerate(values.items())]
    b.create_variable(len(held), "unset")
    session = Session()
    session.add_graph(0, b.build_and_reset(held))
    return session


def contents(arrays):
    return {name: (x.dtype, x.shape, x.tobytes()) for name, x in arrays.items()}


def test_every_type_comes_back_and_the_library_reads_the_file(tmp_path):
    path, resumed = tmp_path / "all", session_of({k: np.zeros_like(x) for k, x in VALUES.items()})
    session_of(VALUES).save_variables(path)
    resumed.load_variables(str(path))
    assert contents(resumed.get_variables()) == contents(VALUES)
    theirs = dict(safetensors.deserialize(path.read_bytes()))
    assert {name: bytes(x["data"]) for name, x in theirs.items()} == {
        name: x.tobytes() for name, x in VALUES.items()
    }
    assert theirs[f"layer/{np.dtype(ml_dtypes.bfloat16)}"]["dtype"] == "BF16"


def test_a_compiled_graph_goes_on_from_a_file_of_the_library(tmp_path):
    b = GraphBuilder()
    w, other = b.create_variable(0, "w", value=f32([0, 0])), b.create_variable(1, "n", value=7)
    compiled = ge.compile(b.build_and_reset([es.AssignAdd(w, 1.0), other]))
    safetensors.numpy.save_file({"w": f32([1, 2])}, tmp_path / "w", metadata={"format": "np"})
    compiled.load_variables(tmp_path / "w")
    (tmp_path / "w").unlink()
    assert [y.tolist() for y in compiled()] == [[2, 3], 7]
    compiled.save_variables(tmp_path / "w")
    assert safetensors.numpy.load_file(tmp_path / "w")["w"].tolist() == [2, 3]


@pytest.mark.parametrize(
    ("wrong", "text"),
    [
        ({"z": f32(1)}, 'has a variable "z"'),
        ({"b": f32([1, 2])}, 'variable "b" is declared'),
        ({"b": np.array(1)}, 'variable "b" is declared'),
    ],
)
def test_a_failed_load_changes_nothing(wrong, text, tmp_path):
    values = {"a": f32(1), "b": f32(2)}
    session = session_of(values)
    safetensors.numpy.save_file({"a": f32(5), **wrong}, tmp_path / "wrong")
    with pytest.raises((GeError, ValueError), match=text):
        session.load_variables(tmp_path / "wrong")
    assert contents(session.get_variables()) == contents(values)


def test_bad_files_and_a_session_without_graphs_are_refused(tmp_path):
    path, session = tmp_path / "weights", session_of({"a": f32([1, 2])})
    with pytest.raises(GeError, match="weights"):
        session.load_variables(path)
    session.save_variables(path)
    with pytest.raises(ValueError, match='has a variable "a"'):
        Session().load_variables(path)
    whole = path.read_bytes()
    for length in range(len(whole)):
        path.write_bytes(whole[:length])
        with pytest.raises(GeError, match="no safetensors file"):
            session.load_variables(path)


def test_a_failed_save_leaves_the_old_file(tmp_path):
    (tmp_path / "weights").write_bytes(b"old")
    with pytest.raises(GeError, match="__metadata__"):
        session_of({"__metadata__": f32(1)}).save_variables(tmp_path / "weights")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]


def checkpoint_graph():
    b = GraphBuilder()
    es.Save([b.create_variable(0, "w", value=f32([1, 2])), b.create_variable(1, "b", value=3)])
    return b.build_and_reset()


def test_save_returns_its_tensors_and_hands_copies_to_the_callback():
    session, seen = Session(), []

    def callback(graph_id, arrays):
        seen.append((graph_id, {name: x.tolist() for name, x in arrays.items()}))
        arrays["w"][:] = 0
        session.set_variables({"b": 4})

    session.add_graph(5, checkpoint_graph())
    assert [y.numpy().tolist() for y in session.run_graph(5, [])] == [[1, 2], 3]
    session.on_save(callback)
    session.run_graph(5, [])
    session.run_graph(5, [])
    assert seen == [(5, {"w": [1, 2], "b": 3}), (5, {"w": [1, 2], "b": 4})]


@pytest.mark.parametrize("optimize", [False, True])
def test_save_sees_its_own_moment_and_only_in_a_run_that_succeeds(optimize):
    b, session, seen = GraphBuilder(), Session(), []
    w, row = b.create_variable(0, "w", value=np.zeros(1000, np.float32)), b.create_input(0)
    es.Save([w, es.TopKV2(w, 1, node_name="top").indices])
    written = es.ScatterAdd(w, es.Cast(row, 3), f32([1]))
    compiled = ge.compile(b.build_and_reset([written]), optimize=optimize, session=session)
    session.on_save(lambda _, arrays: seen.append((arrays["w"].sum(), int(arrays["top:1"][0]))))
    compiled([7])
    with pytest.raises(GeError):
        compiled([1000])
    compiled([7])
    assert seen == [(0, 0), (1, 7)]


def test_a_failing_callback_is_reported_but_does_not_fail_the_run(monkeypatch):
    session, reports = Session(), []
    monkeypatch.setattr(sys, "unraisablehook", lambda report: reports.append(report.exc_type))
    session.add_graph(0, checkpoint_graph())
    session.on_save(lambda *_: 1 / 0)
    assert len(session.run_graph(0, [])) == 2 and reports == [ZeroDivisionError]
    session.on_save(lambda *_: sys.exit())
    with pytest.raises(SystemExit):
        session.run_graph(0, [])
    with pytest.raises(TypeError, match="callable"):
        session.on_save(None)
