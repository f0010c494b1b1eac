"""The Python samples under examples/es, each of which checks its own numbers."""

import shutil
import subprocess
import sys

import onnx
import pytest
from google.protobuf import text_format

from support import ROOT, environment, succeed

SAMPLES = ROOT / "examples" / "es"
SHORT = [
    script
    for script in sorted(SAMPLES.glob("*/python/src/*.py"))
    if not (script.parent.parent / "run_sample.sh").exists()
]


@pytest.fixture
def copied(tmp_path):
    """The samples, with no repository around them."""
    return shutil.copytree(SAMPLES, tmp_path / "copy" / "examples" / "es")


def command(name, target="sample_and_run_python", samples=SAMPLES):
    return ["bash", samples / name / "python" / "run_sample.sh", "-t", target]


@pytest.mark.parametrize(
    "name, wording, op_type",
    [
        ("optional_input", "has been generated", "ge:BatchNorm"),
        ("control_edge", "generated", "ge:AssignAdd"),
    ],
)
def test_a_sample_dumps_runs_and_reports_success(name, wording, op_type, copied, tmp_path):
    assert succeed(command(name, samples=copied), tmp_path).splitlines()[-1] == (
        f"[Success] sample executed successfully, pbtxt dump {wording} in current directory. "
        "This file starts with ge_onnx_ and can be opened in netron for display"
    )
    dump = min(tmp_path.glob("ge_onnx_*.pbtxt"))
    model = text_format.Parse(dump.read_text(), onnx.ModelProto())
    assert op_type in [node.op_type for node in model.graph.node]


@pytest.mark.parametrize(
    "target, settings",
    [("other", {}), ("sample_and_run_python", {"DUMP_GRAPH_PATH": "file/dumps"})],
)
def test_a_sample_that_fails_does_not_report_success(target, settings, tmp_path):
    (tmp_path / "file").touch()
    done = subprocess.run(
        command("control_edge", target),
        cwd=tmp_path,
        env=environment(**settings),
        capture_output=True,
    )
    assert done.returncode != 0 and b"[Success]" not in done.stdout


@pytest.mark.parametrize("script", SHORT, ids=lambda script: script.parents[2].name)
def test_a_short_sample(script, tmp_path):
    assert succeed([sys.executable, script], tmp_path).startswith("graph ")


@pytest.mark.full
def test_a_copied_cpp_sample_takes_its_library_from_the_package(copied, tmp_path):
    script = copied / "control_edge" / "cpp" / "run_sample.sh"
    assert "[Success]" in succeed(["bash", script, "-t", "sample_and_run"], tmp_path)
