"""Programs written for GE's toolkit, against the folders that stand in for it."""

import re
import shutil
import subprocess
import sys

import numpy as np
import onnx
import pytest

import ge
from ge.error import GeError
from support import SHARED, needs_recordings

from .tools import MEMORY_CHECK, PROGRAMS, ROOT, STRICT, ge_command, run

CASES = PROGRAMS / "toolkit"
OLD_ABI = "-D_GLIBCXX_USE_CXX11_ABI=0"
SAMPLES = {"quantized_model": 2, "training": 3, "custom_operator": 1}
RELU = '<ir_version: 8, opset_import: ["": 17]> g (float[n] x) => (float[n] y) { y = Relu(x) }'


def run_cases(root, folder, compiler="c++", flags=("-std=c++11", OLD_ABI), tool=()):
    """Returns the log."""
    includes = [f"-I{root}/fwkacllib/include", f"-I{root}/opp/built-in/op_proto/inc"]
    libraries = [f"-L{root}/fwkacllib/lib64/stub", "-lgraph", "-lge_runner", "-lascendcl"]
    run(compiler, *STRICT, *flags, *includes, CASES / "main.cpp", "-o", folder / "main", *libraries)
    onnx.save(onnx.parser.parse_model(RELU), folder / "relu.onnx")
    script = 'source "$0/set_env.sh" && exec "$@"'
    return run("bash", "-c", script, root, *tool, "./main", cwd=folder, timeout=900).stderr


@pytest.fixture(scope="module")
def from_the_package(tmp_path_factory):
    root = tmp_path_factory.mktemp("wheel") / "a toolkit"
    ge_command("toolkit", root)
    return root.rename(root.with_name("moved"))


def test_every_rule_holds(from_the_package, tmp_path):
    log = run_cases(from_the_package, tmp_path)
    for words in ("`misspelt_input`", "`misspelt_output`", "which no device can load"):
        assert re.search(rf"(?m)^\[WARNING\].*{words}", log), words
    (y,) = ge.compile(ge.load(tmp_path / "difference.om.om"))([5, 7], [1, 2])
    np.testing.assert_array_equal(y, [4, 5])
    (tmp_path / "cut.om").write_bytes((tmp_path / "from_child.om").read_bytes()[:-9])
    with pytest.raises(GeError, match="damaged or cut short"):
        ge.load(tmp_path / "cut.om")


@pytest.mark.full
@pytest.mark.parametrize(
    "compiler, flags",
    [
        ("c++", ["-std=c++17", OLD_ABI]),
        ("c++", ["-std=c++11", "-fvisibility=hidden"]),
        ("clang++", ["-std=c++11", OLD_ABI]),
        ("clang++", ["-std=c++20"]),
    ],
)
def test_every_rule_holds_under_other_flags(compiler, flags, prefix, tmp_path):
    if not shutil.which(compiler):
        pytest.skip(f"{compiler} is not installed")
    assert "`misspelt_input`" in run_cases(prefix, tmp_path, compiler, flags)


@pytest.mark.full
def test_the_cases_use_memory_soundly(prefix, tmp_path):
    flags, tool = MEMORY_CHECK
    tool = tool and [*tool, f"--suppressions={CASES.with_name('forked_child.supp')}"]
    assert not re.search(r"(?m)^==\d+==", run_cases(prefix, tmp_path, "c++", flags, tool))


@needs_recordings
def test_the_cases_name_every_declaration():
    page = (SHARED / "reference/cpp-interface.md").read_text()
    code = re.sub(r'//.*|"[^"]*"', "", "".join(re.findall(r"(?s)```cpp(.*?)```", page)))
    declared = set(re.findall(r"\b(?:acl\w+|[A-Z]\w+)", code)) - {"STR", "VALUE", "OldOpts"}
    named = {word for path in CASES.iterdir() for word in re.findall(r"\w+", path.read_text())}
    assert len(declared) > 200 and declared <= named, sorted(declared - named)


@needs_recordings
def test_the_error_codes_have_their_numbers(prefix, tmp_path):
    page = (SHARED / "reference/cpp-interface.md").read_text()
    lines = [line.split() for line in re.findall(r"(?m)^\d{6} .*", page)]
    codes = {word: int(first) + i for first, *words in lines for i, word in enumerate(words)}
    checks = [f'static_assert(ACL_ERROR_{word} == {code}, "");' for word, code in codes.items()]
    (tmp_path / "codes.cpp").write_text("\n".join(['#include "acl/acl.h"', *checks]))
    assert len(codes) == 53
    run("c++", "-fsyntax-only", f"-I{prefix}/acllib/include", tmp_path / "codes.cpp")


@pytest.mark.full
def test_each_header_stands_alone(prefix, tmp_path):
    folders = [prefix / "include" / name for name in ("graph", "ge", "parser", "acl")]
    headers = [path for folder in folders for path in folder.glob("*.h")]
    assert len({path.name for path in headers}) == len(headers)
    for header in headers:
        languages = [["-xc++", "-std=c++11"]] + [["-xc", "-std=c99"]] * (
            header.parent.name == "acl"
        )
        for language in languages:
            flags = [*language, *STRICT, "-fsyntax-only", f"-I{prefix}/include"]
            run("cc", *flags, "-", input=f'#include "{header}"\n')


@pytest.mark.parametrize("checked", [False, pytest.param(True, marks=pytest.mark.full)])
@pytest.mark.parametrize("sample", SAMPLES)
def test_a_sample_builds_with_make_and_matches_numpy(sample, checked, prefix, tmp_path):
    flags, tool = MEMORY_CHECK if checked else ([], [])
    settings = [f"OUT={tmp_path}", f"PYTHON={sys.executable}", f"RUNNER={' '.join(tool)}"]
    command = ["make", "-C", ROOT / "examples/cpp" / sample, "run", *settings]
    script, env = 'source "$0/set_env.sh" && exec "$@"', {"CXXFLAGS": " ".join(["-Werror", *flags])}
    printed = run("bash", "-c", script, prefix, *command, env=env).stdout
    assert printed.count("matches NumPy") == SAMPLES[sample]


def contents(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*"))


def test_both_ways_lay_out_the_same_and_may_be_repeated(from_the_package, prefix):
    ge_command("toolkit", from_the_package)
    assert contents(from_the_package) == contents(prefix)
    for path in [
        "atc/include/../lib64/libgraph.so",
        "compiler/lib64/libge_compiler.so",
        "lib64/libacl_dvpp_mpi.so",
        "opp/op_proto/built-in/libopsproto.so",
        "opp/op_proto/built-in/inc/all_ops.h",
    ]:
        assert (prefix / path).is_file()
    info = (prefix / "x86_64-linux/ascend_toolkit_install.info").read_text()
    assert re.search(r"(?m)^version=\d+\.\d+\.\d+\.", info)


@pytest.mark.parametrize(
    "path",
    [
        "lib64/libascendcl.so",
        "set_env.sh",
        "x86_64-linux/ascend_toolkit_install.info",
        "include/graph/graph.h",
        "atc/include/graph/graph.h",
        "ascend-toolkit/latest/anything",
    ],
)
def test_a_real_toolkit_is_left_alone(path, tmp_path):
    (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / path).write_text("theirs")
    before = contents(tmp_path)
    assert "real toolkit" in ge_command("toolkit", tmp_path, status=1).stderr
    refused = subprocess.run([ROOT / "crates/ge-capi/install.sh", tmp_path], capture_output=True)
    assert refused.returncode == 1 and contents(tmp_path) == before


def test_nothing_is_written_through_a_link(tmp_path):
    for name in ("root", "outside"):
        (tmp_path / name).mkdir()
    (tmp_path / "root/opp").symlink_to(tmp_path / "outside")
    assert "has a link at opp" in ge_command("toolkit", tmp_path / "root", status=1).stderr
    assert contents(tmp_path / "outside") == []
