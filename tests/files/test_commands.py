"""`ge run`, `check`, `show`, `convert` and `diff`."""

import json
import os
import pty
import subprocess
from functools import reduce
from itertools import pairwise

import numpy as np
import pytest

import ge
from ge.es import all as es
from ge.es import parse_prototypes
from support import environment, f32, graph_of, lists, names

from . import graphs
from .graphs import X, command


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    graphs.dense().save_to_air("dense.air")


def as_json(*words, **options):
    return json.loads(command(*words, "--json", **options).stdout)


@pytest.mark.parametrize(
    "stored", [X, np.asfortranarray(X), X.astype(">f4")], ids=["C", "F", "big"]
)
def test_run_feeds_and_saves_numpy_files(stored):
    np.save("a=b.npy", stored)
    done = command("run", "dense.air", "--input", "x=a=b.npy", "--output", "out.npz")
    assert done.stdout == "y:0 float32[2, 2] 1 25 1 3\n"
    np.testing.assert_array_equal(np.load("out.npz")["y:0"], graphs.dense_result(X), strict=True)


def test_random_inputs_follow_the_seed_and_can_be_fetched():
    words = ["run", "dense.air", "--dim", "batch=4", "--fetch", "x", "--fetch", "y:0"]
    first, again, other = (as_json(*words, "--seed", seed) for seed in (1, 1, 2))
    assert first == again != other
    x, y = (np.reshape(output["values"], output["shape"]) for output in first["outputs"])
    assert x.shape == (4, 3) and first["random_inputs"] == ["x"]
    np.testing.assert_allclose(y, graphs.dense_result(x), rtol=1e-6)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("run dense.air --input z=x.npy", 'a name from ["x"]'),
        ("run dense.air --input x=dense.air", "dense.air: not a .npy file"),
        ("run dense.air --input x=wide.npy", "float64"),
        ("run dense.air --input x=wide.npy --shape x=2,3", "an input that wide.npy feeds"),
        ("run dense.air --dim batch=many", '"many" is not a length'),
        ("run dense.air --dim batch=1000000000000000", "past the limit"),
        ("run dense.air --fetch ghost", 'no tensor "ghost"'),
        ("show absent.air", "cannot read absent.air"),
        ("show dense.air --from y --to product", "no path leads"),
        ("convert dense.air out.bin", "out.bin names no format"),
    ],
)
def test_a_mistake_is_named(words, message):
    np.save("wide.npy", X.astype(np.float64))
    assert message in command(*words.split(), status=1).stderr


def test_check_lists_problems_and_operators_that_cannot_run():
    assert command("check", "dense.air").stdout == "dense.air: ok, 6 nodes\n"
    foreign = parse_prototypes(
        "REG_OP(Mystery).INPUT(x, TensorType::ALL()).OUTPUT(y, TensorType::ALL())"
        ".OP_END_FACTORY_REG(Mystery)"
    )
    graph_of(lambda x: [foreign.Mystery(x), x + f32([1, 2, 3])], 1, shape=[2]).save_to_air(
        "bad.air"
    )
    text = command("check", "bad.air", status=1).stdout
    assert "test_commands.py" in text and "cannot run here:\n  Mystery (1 node)" in text
    report = as_json("check", "bad.air", status=1)
    assert [problem["code"] for problem in report["problems"]] == ["unsupported", "shape-mismatch"]
    assert (report["ok"], report["cannot_run"]) == (False, {"Mystery": 1})


def test_show_prints_the_readable_text_or_a_summary():
    assert command("show", "dense.air").stdout.strip() == str(graphs.dense()).strip()
    summary = as_json("show", "dense.air", "--summary")
    assert summary["inputs"] == [{"name": "x", "type": "float32", "shape": ["batch", 3]}]
    assert (summary["nodes"], summary["data_edges"], summary["parameter_bytes"]) == (6, 5, 7 * 4)
    assert summary["operators"]["MatMulV2"] == {"nodes": 1, "flops": 2 * 3 * 2}
    assert "with each varying length as 1" in command("show", "dense.air", "--summary").stdout


def test_conversions_in_a_ring_keep_the_result():
    ring = ["dense.air", "a.txt", "b.pbtxt", "c.onnx", "d.air"]
    for source, target in pairwise(ring):
        command("convert", source, target)
        assert lists(ge.compile(ge.load(target))(X)) == [graphs.dense_result(X).tolist()]
    assert command("diff", "dense.air", "b.pbtxt", "--exit-code").stdout == "no differences\n"


def test_a_cut_takes_its_constants_and_makes_inputs_of_the_rest():
    def residual(x):
        skip = es.Exp(x, node_name="skip")
        start = es.Neg(skip, node_name="start")
        return es.Relu(es.Add(start * 2.0, skip, node_name="end"))

    graph_of(residual, 1, shape=["n"]).save_to_air("residual.air")
    command("convert", "residual.air", "part.air", "--from", "start", "--to", "end")
    part = ge.compile(ge.load("part.air"))
    assert part.input_names == ["start", "skip"]
    assert lists(part(f32([1, 2]), f32([10, 20]))) == [[12, 24]]
    shown = command("show", "residual.air", "--to", "start").stdout
    assert "Exp" in shown and "Add" not in shown and shown.endswith("return %start\n")
    graphs.branching().save_to_air("branching.air")
    command("convert", "branching.air", "part.air", "--from", "x")
    assert names(ge.load("part.air").get_all_subgraphs()) == ["negate", "square"]


def test_diff_names_each_change():
    graph = graphs.dense()
    act, product, y = map(graph.find_node_by_name, ["act", "product", "y"])
    graph.remove_node(act)
    graph.add_data_edge(product, 0, y, 0)
    graph.find_node_by_name("w").set_attr("note", "edited")
    graph.save_to_air("edited.air")
    assert command(
        "diff", "dense.air", "edited.air", "--exit-code", status=1
    ).stdout.splitlines() == [
        "nodes: 1 removed (1 Relu), 0 added, 2 changed",
        "- %act = Relu",
        "~ %w",
        '    attribute note: none -> "edited"',
        "~ %y",
        "    input 0: %act -> %product",
    ]
    assert as_json("diff", "edited.air", "dense.air")["graphs"][0]["added"] == [
        {"name": "act", "type": "Relu"}
    ]


def test_diff_keeps_details_behind_a_flag():
    graph = graphs.dense()
    graph.find_node_by_name("act").set_attr("_stream", 1)
    graph.find_node_by_name("w").set_output_attr("offset", 0, 64)
    graph.save_to_air("edited.air")
    assert command("diff", "dense.air", "edited.air", "--exit-code", status=1).stdout == (
        "nodes: 0 removed, 0 added, 0 changed\n"
        "descriptors and private attributes: 2 changes, which --all lists\n"
    )
    assert "_stream: none -> 1" in command("diff", "dense.air", "edited.air", "--all").stdout
    for length in (2, 3):
        graph_of(es.Relu, 1, shape=[length]).save_to_air(f"{length}.air")
    assert "float32[2] ND -> float32[3] ND" in command("diff", "2.air", "3.air").stdout


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_run_takes_an_archive_of_feeds(save):
    graph_of(lambda a, b: a - b, 2).save_to_air("sub.air")
    a, b = f32([5, 7]), f32([1, 2])
    save("named.npz", input_1=b, input_0=a)
    save("ordered.npz", a, b)
    save("half.npz", input_0=a)
    np.save("b.npy", b)
    for feeds in [
        "named.npz",
        "ordered.npz",
        "half.npz -i input_1=b.npy",
        "half.npz -i input_1=named.npz",
    ]:
        assert command("run", "sub.air", "-i", *feeds.split()).stdout.endswith("float32[2] 4 5\n")
    for words, message in [
        ("dense.air -i named.npz", 'has an array "input_1", but the inputs are ["x"]'),
        ("sub.air -i named.npz -i half.npz", "a second time"),
        ("sub.air -i named.npz -o named.npz", "would overwrite"),
    ]:
        assert message in command("run", *words.split(), status=1).stderr


def test_colour_is_only_for_a_terminal():
    graphs.counter().save_to_air("counter.air")
    words = ["diff", "dense.air", "counter.air"]
    assert "\x1b" not in command(*words).stdout
    reader, terminal = pty.openpty()
    settings = {k: v for k, v in environment(TERM="xterm").items() if k != "NO_COLOR"}
    subprocess.run([*graphs.GE, *words], stdout=terminal, env=settings, check=True)
    assert b"\x1b[31m- %x" in os.read(reader, 4096)


def test_a_closed_pipe_ends_the_command_quietly():
    graph_of(lambda x: reduce(lambda y, _: y + x, range(5000), x), 1).save_to_air("long.air")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*graphs.GE, "show", "long.air"], env=environment(), **pipes) as show:
        show.stdout.readline()
        show.stdout.close()
        assert (show.stderr.read(), show.wait()) == (b"", 0)


def test_the_debugging_flags():
    def faulty(x):
        return es.Log(es.Mul(x + 1.0, 1e5, node_name="large") - 3e5, node_name="log")

    graph_of(faulty, 1, shape=[4]).save_to_air("faulty.air")
    found = as_json("run", "faulty.air", "--first-nonfinite", status=1)["first_nonfinite"]
    assert (found["node"]["name"], found["node"]["file"], found["value"]) == (
        "log",
        __file__,
        "NaN",
    )
    assert "no node gives NaN" in command("run", "dense.air", "--first-nan").stdout
    rows = as_json("run", "faulty.air", "--rehearse-float16")["float16"]["rows"]
    assert (rows[0]["node"]["type"], rows[0]["growth"]) == ("Const", "inf")
    assert "product" in command("run", "dense.air", "--profile", "--trace", "trace.json").stdout
    with open("trace.json") as trace:
        assert any("product" in event["args"]["nodes"] for event in json.load(trace)["traceEvents"])
