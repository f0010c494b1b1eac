"""The `DUMP_*` and `ASCEND_*` variables."""

import re
import stat

import pytest

import ge
from ge.error import GeError
from ge.es import all as es
from ge.graph import DumpFormat
from ge.session import Session
from support import environment, f32, graph_of

from . import graphs


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("DUMP_GRAPH_PATH", str(tmp_path / "new" / "dumps"))
    return tmp_path / "new" / "dumps"


def run_in_session(graph, *feeds):
    session = Session()
    session.add_graph(7, graph)
    session.run_graph(7, list(feeds))


def dumped(folder):
    return {re.sub(r"_\d{8}_", "_N_", path.name): path for path in folder.glob("*")}


def stages(*names, kinds=("ge_proto_N_{}.txt", "ge_onnx_N_graph_7_{}.pbtxt")):
    return {kind.format(name) for name in names for kind in kinds}


@pytest.mark.parametrize(
    ("dump", "level", "expected"),
    [
        ("", "1", set()),
        ("1", "", stages("PreRunBegin", "PreRunAfterBuild")),
        ("2", "3", stages("Build")),
        ("4", "2", stages("PreRunBegin", "PreRunAfterBuild", kinds=["ge_proto_N_{}.txt"])),
        (
            "3",
            "1",
            stages(
                "PreRunAfterBuild",
                *(f"PreRunBegin{end}" for end in ("", "_sub_graph_0", "_sub_graph_1")),
            ),
        ),
    ],
)
def test_the_variables_choose_the_files(dump, level, expected, folder, monkeypatch):
    monkeypatch.setenv("DUMP_GE_GRAPH", dump)
    monkeypatch.setenv("DUMP_GRAPH_LEVEL", level)
    run_in_session(graphs.branching(), True, f32([1, 2]))
    assert set(dumped(folder)) == expected
    for path in folder.glob("*"):
        assert stat.S_IMODE(path.stat().st_mode) == 0o600
        assert ge.load(path).get_all_nodes()


@pytest.mark.parametrize("dump", "123")
def test_only_a_dump_with_weights_runs(dump, folder, monkeypatch):
    monkeypatch.setenv("DUMP_GE_GRAPH", dump)
    run_in_session(graphs.dense(), graphs.X)
    monkeypatch.delenv("DUMP_GE_GRAPH")
    text, view = (dumped(folder)[name] for name in sorted(stages("PreRunBegin"), reverse=True))
    assert ("attribute" in view.read_text()) == (dump != "3")
    for path in (text, view)[: 1 if dump == "3" else 2]:
        graph = ge.load(path)
        assert "%product: float32[batch, 2]" in str(graph)
        if dump == "1":
            assert (ge.compile(graph)(graphs.X)[0] == graphs.dense_result(graphs.X)).all()
        else:
            with pytest.raises(GeError, match="missing-weights"):
                ge.compile(graph)(graphs.X)


def test_the_compiled_dump_shows_what_was_folded_and_fused(folder, monkeypatch):
    def build(x):
        folded = es.Exp(x.get_owner_builder().create_const(f32([0, 0])), node_name="folded")
        return es.Tanh(es.Mul(x, folded + 1.0, node_name="first"), node_name="second")

    monkeypatch.setenv("DUMP_GE_GRAPH", "1")
    run_in_session(graph_of(build, 1, shape=[2]), f32([1, 2]))
    nodes = ge.load(dumped(folder)["ge_proto_N_PreRunAfterBuild.txt"]).get_all_nodes()
    (step,) = [node for node in nodes if node.type not in ("Data", "Const")]
    assert step.get_attr("_datadump_original_op_names") == ["first", "second"]


def test_no_name_steers_a_dump_out_of_its_folder(folder):
    graph = graph_of(lambda x: -x, 1, "/../../escape" * 50)
    for path in (graph.dump_to_file(), graph.dump_to_file(DumpFormat.kTxt, "/../../up\n")):
        assert path.parent == folder and path.is_file()
    assert re.fullmatch(
        r"ge_onnx_\d{5}_graph_0_mine\.pbtxt", graph.dump_to_file(DumpFormat.kOnnx, "mine").name
    )


LINE = r"\[INFO\] GE\(\d+,[^)]+\):\d{4}-\d\d-\d\d-\d\d:\d\d:\d\d\.\d{3}\.\d{3} \[\S+:\d+\]\d+ \w+:"


@pytest.mark.parametrize(
    ("level", "to_stdout", "stream"),
    [("1", "", 1), ("0", "1", 0), ("", "1", None), ("4", "", None)],
)
def test_log_lines_go_where_the_variables_say(level, to_stdout, stream, tmp_path):
    graphs.dense().save_to_air(tmp_path / "dense.air")
    settings = environment(
        ASCEND_GLOBAL_LOG_LEVEL=level, ASCEND_SLOG_PRINT_TO_STDOUT=to_stdout, DUMP_GE_GRAPH="2"
    )
    done = graphs.command("run", "dense.air", cwd=tmp_path, env=settings)
    logged = [bool(re.search(LINE + "dumped graph", text)) for text in (done.stdout, done.stderr)]
    assert logged == [stream == 0, stream == 1]


def test_a_dump_that_fails_is_logged_and_the_run_goes_on(tmp_path):
    graphs.dense().save_to_air(tmp_path / "dense.air")
    settings = environment(DUMP_GE_GRAPH="2", DUMP_GRAPH_PATH="dense.air/dumps")
    done = graphs.command("run", "dense.air", cwd=tmp_path, env=settings)
    assert "[ERROR]" in done.stderr and "cannot create dense.air/dumps" in done.stderr


def folding_away(x):
    return es.Exp(x.get_owner_builder().create_const(f32([0, 0])))


@pytest.mark.parametrize("optimize", [False, True])
@pytest.mark.parametrize(
    "build", [es.Relu, folding_away, lambda x: x, lambda x: es.Relu(es.Sigmoid(x) @ x) + 1.0]
)
def test_every_graph_has_both_stages(build, optimize, folder, monkeypatch, capfd):
    monkeypatch.setenv("DUMP_GE_GRAPH", "2")
    (result,) = ge.compile(graph_of(build, 1, shape=[2]), optimize=optimize)(f32([1, 2]))
    assert len(dumped(folder)) == 4 and not capfd.readouterr().err
    compiled = str(ge.load(dumped(folder)["ge_proto_N_PreRunAfterBuild.txt"]))
    assert f"float32{list(result.shape)}" in compiled and "return %" in compiled


def test_a_second_process_adds_to_the_dumps_of_the_first(tmp_path):
    graphs.dense().save_to_air(tmp_path / "dense.air")
    settings, seen = environment(DUMP_GE_GRAPH="2", DUMP_GRAPH_PATH="dumps"), set()
    for count in (4, 8):
        graphs.command("run", "dense.air", cwd=tmp_path, env=settings)
        files = {(path.name, path.stat().st_ino) for path in (tmp_path / "dumps").iterdir()}
        assert len(files) == count and seen < files
        seen = files
