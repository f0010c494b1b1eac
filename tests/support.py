"""What the tests of the Python interface share."""

import inspect
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import ge
from ge.es import GraphBuilder

ROOT = Path(__file__).resolve().parent.parent
SHARED = next((p / "shared" for p in ROOT.parents if (p / "shared/real-dumps").is_dir()), None)
needs_recordings = pytest.mark.skipif(SHARED is None, reason="no recorded graphs are at hand")


def f32(values):
    return np.array(values, np.float32)


def i32(values):
    return np.array(values, np.int32)


def graph_of(function, count, name="graph", **declared):
    """The graph of `function` applied to `count` new inputs."""
    builder = GraphBuilder(name)
    results = function(*[builder.create_input(index, **declared) for index in range(count)])
    return builder.build_and_reset(results if isinstance(results, list | tuple) else [results])


def run(graph, *feeds):
    """The outputs, which the reference evaluator and the optimised plan must agree on."""
    reference = ge.compile(graph, optimize=False)(*feeds)
    for plain, tuned in zip(reference, ge.compile(graph)(*feeds), strict=True):
        np.testing.assert_allclose(tuned, plain, rtol=1e-5, atol=1e-6, strict=True)
    return reference


def lists(arrays):
    return [array.tolist() for array in arrays]


def names(nodes):
    return [node.name for node in nodes]


def this_line():
    return inspect.currentframe().f_back.f_lineno


def environment(**settings):
    """For a child process in any folder, which then finds this interpreter and this `ge`."""
    return os.environ | {
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
        "PYTHONPATH": str(Path(ge.__file__).resolve().parent.parent),
        **settings,
    }


def succeed(command, folder, timeout=600, **settings):
    """The standard output of a command that must succeed."""
    done = subprocess.run(
        command,
        cwd=folder,
        env=environment(**settings),
        capture_output=True,
        text=True,
        timeout=timeout,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
