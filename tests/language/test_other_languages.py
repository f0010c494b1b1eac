"""The Rust, C and C++ interfaces, built and run as a user would."""

import math
import re
import resource
import shlex
import shutil
import sys

import numpy as np
import pytest

import ge
from ge.es import GraphBuilder
from ge.es.all import ConcatV2, MatMul, Relu, Split
from ge.graph import DataType

from .tools import MEMORY_CHECK, PROGRAMS, ROOT, compile_program, ge_command, run, run_rust

X = np.array([[1, -2, 3], [0.5, 4, -1]], np.float32)
W = np.array([[1, 2], [-1, 0.5], [0.25, -3]], np.float32)
EXPECTED = np.maximum(X @ W + 1, 0).T[::-1].ravel().tolist()
TRAPS = PROGRAMS / "traps.h"
SAMPLES = sorted(ROOT.glob("examples/es/*/cpp/run_sample.sh"))


def numbers(text):
    return [float(word) for word in text.split()]


def test_python_gives_the_same_numbers():
    builder = GraphBuilder("same")
    halves = Split(1, Relu(MatMul(builder.create_input(0, shape=[2, 3]), W) + 1), 2)
    builder.set_graph_output(ConcatV2(halves[::-1], 0), 0)
    assert ge.compile(builder.build_and_reset())(X)[0].ravel().tolist() == EXPECTED


@pytest.mark.full
def test_rust_gives_the_same_numbers(tmp_path):
    assert numbers(run_rust((PROGRAMS / "same_graph.rs").read_text(), tmp_path)) == EXPECTED


@pytest.mark.parametrize("name", ["same_graph.c", "functions.cpp", "classes.cpp"])
def test_c_and_cpp_give_the_same_numbers(name, tmp_path, prefix):
    program = compile_program(PROGRAMS / name, tmp_path, prefix)
    assert numbers(run(program, cwd=tmp_path).stdout) == EXPECTED


@pytest.mark.parametrize("name", ["gradients.c", "gradients.cpp"])
def test_c_and_cpp_add_gradients(name, tmp_path, prefix):
    assert numbers(run(compile_program(PROGRAMS / name, tmp_path, prefix)).stdout) == [12, -4]


@pytest.mark.skipif(not shutil.which("pkg-config"), reason="pkg-config is not installed")
def test_pkg_config_gives_flags_that_build(tmp_path, prefix):
    search = {"PKG_CONFIG_PATH": str(prefix / "lib/pkgconfig")}
    flags = shlex.split(run("pkg-config", "--cflags", "--libs", "ge", env=search).stdout)
    run("cc", PROGRAMS / "same_graph.c", "-o", tmp_path / "program", *flags)
    assert numbers(run(tmp_path / "program", cwd=tmp_path).stdout) == EXPECTED


def test_c_refuses_misuse(tmp_path, prefix):
    assert run(compile_program(PROGRAMS / "misuse.c", tmp_path, prefix), cwd=tmp_path).stderr == ""


@pytest.mark.full
def test_classes_make_a_long_chain_on_a_small_stack(tmp_path, prefix):
    def small_stack():
        resource.setrlimit(resource.RLIMIT_STACK, (1 << 20, 1 << 20))

    program = compile_program(PROGRAMS / "classes.cpp", tmp_path, prefix)
    assert numbers(run(program, "200000", cwd=tmp_path, preexec_fn=small_stack).stdout) == EXPECTED


@pytest.mark.full
@pytest.mark.parametrize("name", ["same_graph.c", "misuse.c", "functions.cpp", "classes.cpp"])
def test_memory_is_used_soundly(name, tmp_path, prefix):
    flags, tool = MEMORY_CHECK
    program = compile_program(PROGRAMS / name, tmp_path, prefix, *flags)
    assert not re.search(r"(?m)^==\d+==", run(*tool, program, cwd=tmp_path).stderr)


def assert_traps_survived(folder):
    graph = ge.load(folder / "traps.air")
    nodes = {node.type: node for node in graph.get_all_nodes()}
    assert nodes["Quoted"].get_attr("text") == "\"); \\ */ ??/ \n\t{0} %s é'"
    assert nodes["Quoted"].get_attr("texts") == ['"', "\\"]
    expected = {
        "a_int": -(2**63),
        "a_float": -math.inf,
        "a_type": DataType.DT_BF16,
        "a_ascend": "a",
        "a_bytes": b"\0",
        "ints": [0],
        "floats": [0.25],
        "strings": ["c"],
        "bools": [True, False],
        "types": [DataType.DT_INT8],
        "rows": [[7], []],
    }
    assert {name: graph.find_node_by_name("every").get_attr(name) for name in expected} == expected
    assert nodes["Keywords"].get_attr("type") == DataType.DT_INT8
    assert nodes["Keywords"].get_outputs_size() == 5
    assert nodes["Keywords"].get_in_data_nodes_and_port_indexes(4)[0].name == "every"


def test_generated_c_keeps_names_and_text(tmp_path, prefix):
    ge_command("gen", TRAPS, "--lang", "c", "--out", tmp_path)
    run(compile_program(PROGRAMS / "traps.c", tmp_path, prefix), cwd=tmp_path)
    assert_traps_survived(tmp_path)


def test_generated_cpp_and_classes_keep_names_and_text(tmp_path, prefix):
    ge_command("gen", TRAPS, "--lang", "cpp", "--out", tmp_path)
    program = compile_program(PROGRAMS / "traps.cpp", tmp_path, prefix, "-std=gnu++17")
    for arguments in [], ["by classes"]:
        run(program, *arguments, cwd=tmp_path)
        assert_traps_survived(tmp_path)


@pytest.mark.full
def test_generated_rust_keeps_names_and_text(tmp_path):
    ge_command("gen", TRAPS, "--lang", "rust", "--out", tmp_path)
    assert "```" not in (tmp_path / "es_traps.rs").read_text()
    run_rust((PROGRAMS / "traps.rs").read_text(), tmp_path)
    assert_traps_survived(tmp_path)


@pytest.mark.full
@pytest.mark.parametrize("script", SAMPLES, ids=lambda script: script.parts[-3])
def test_cpp_sample_builds_with_cmake_and_runs(script, tmp_path, prefix):
    search = {"CMAKE_PREFIX_PATH": str(prefix)}
    done = run("bash", script, "-t", "sample_and_run", cwd=tmp_path, env=search)
    assert "[Success] sample executed successfully" in done.stdout
    assert list(tmp_path.glob("ge_onnx_*.pbtxt"))


@pytest.mark.full
def test_the_manual_s_programs_run(tmp_path, prefix):
    page = (ROOT / "docs/c-and-cpp.md").read_text()
    for name, text in re.findall(r'```\w+ title="(.+?)"\n(.*?)```', page, re.DOTALL):
        (tmp_path / name).write_text(text)
    for name, shown in ("functions.cpp", "0\n5\n"), ("classes.cpp", "LeakyRelu"), ("demo.c", "3\n"):
        assert shown in run(compile_program(tmp_path / name, tmp_path, prefix)).stdout


@pytest.mark.full
@pytest.mark.parametrize("script", SAMPLES, ids=lambda script: script.parts[-3])
def test_python_sample_runs_through_cmake(script, tmp_path):
    run("cmake", "-S", script.parents[1] / "python", "-B", tmp_path)
    command = ["cmake", "--build", tmp_path, "--target", "sample_and_run_python"]
    assert "[Success]" in run(*command, env={"PYTHON": sys.executable}).stdout
