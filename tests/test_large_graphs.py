"""Nothing recurses on the size of a graph: every stage works on a thread with a 1 MB stack."""

import sys

import pytest

from support import ROOT, succeed


@pytest.mark.parametrize("nodes", [5_000, pytest.param(200_000, marks=pytest.mark.full)])
@pytest.mark.parametrize("form", ["chain", "wide", "shared", "control"])
def test_every_stage_on_a_small_stack(form, nodes, tmp_path):
    command = [sys.executable, ROOT / "benchmarks" / "scaling.py", "--once", form, str(nodes)]
    assert "free" in succeed(command, tmp_path, timeout=1800)
