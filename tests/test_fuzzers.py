"""The fuzzers build, and their seeds are files that the readers take."""

import subprocess
import sys

import pytest

import ge
from support import ROOT, succeed

READERS = ["prototypes", "air", "ge_proto", "ge_onnx", "torchair", "onnx"]


@pytest.mark.full
def test_every_reader_survives_its_corpus():
    lines = succeed(["bash", "fuzz/run.sh", "all", "0"], ROOT, timeout=3600).splitlines()
    assert [line.split(": ")[:2] for line in lines] == [[reader, "passed"] for reader in READERS]


@pytest.mark.full
def test_the_seeds_in_torchairs_forms_hold_the_nodes_of_their_graphs(tmp_path):
    succeed([sys.executable, ROOT / "fuzz/seed.py", tmp_path], tmp_path)

    def nodes(path):
        return [(node.name, node.type) for node in ge.load(path).get_all_nodes()]

    seeds = list(tmp_path.glob("torchair/*"))
    assert {seed.suffix for seed in seeds} == {".txt", ".pbtxt"}
    for seed in seeds:
        assert nodes(seed) == nodes(tmp_path / "air" / seed.stem), seed.name


@pytest.mark.parametrize("words", [["pbtxt"], ["air", "soon"]])
def test_a_wrong_argument_is_refused_before_any_build(words):
    done = subprocess.run(["bash", ROOT / "fuzz/run.sh", *words], capture_output=True, text=True)
    assert done.returncode == 2 and " ".join(READERS) in done.stderr
