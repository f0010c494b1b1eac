"""Small graphs that between them use what a file can hold."""

import os
import subprocess
import sys
import tempfile
from contextlib import contextmanager

import numpy as np

from ge import _native
from ge.es import GraphBuilder, control_dependency_scope
from ge.es import all as es
from ge.graph import DataType
from support import environment, f32, graph_of

WEIGHTS = f32([[1, -2], [3, 4], [-5, 6]])
X = f32([[1, 2, 3], [0, -1, 1]])
AWKWARD_NAMES = ['say "hi"', "a:0", "two\nlines", "卷积"]


def dense():
    """relu(x @ WEIGHTS) + 1, with a named dimension and an absent optional input."""
    builder = GraphBuilder("dense")
    x = builder.create_input(0, name="x", shape=["batch", 3])
    product = es.MatMulV2(x, builder.create_const(WEIGHTS, name="w"), node_name="product")
    y = es.Add(es.Relu(product, node_name="act"), 1.0, node_name="y")
    return builder.build_and_reset([y])


def dense_result(x):
    return np.maximum(x @ WEIGHTS, 0) + 1


def counter():
    """Adds `step` to a variable that starts at 10, and only then reads it."""
    builder = GraphBuilder("counter")
    step = builder.create_input(0, name="step", shape=[1])
    total = builder.create_variable(0, "total", value=f32([10]))
    update = es.AssignAdd(total, step, node_name="update")
    with control_dependency_scope([update]):
        doubled = es.Add(total, total, node_name="doubled")
    return builder.build_and_reset([doubled])


def branching():
    """-x if `flag`, and otherwise x * x."""
    builder = GraphBuilder("branching")
    flag = builder.create_input(0, name="flag", data_type=DataType.DT_BOOL, shape=[])
    x = builder.create_input(1, name="x", shape=[2])
    sides = graph_of(lambda x: -x, 1, "negate"), graph_of(lambda x: x * x, 1, "square")
    return builder.build_and_reset(es.If(flag, [x], 1, *sides, node_name="choice"))


def awkward():
    """x + [inf, NaN], through nodes with awkward names."""
    builder = GraphBuilder('图 "1"')
    x = builder.create_input(0, name=AWKWARD_NAMES[0], shape=[2])
    odd = builder.create_const(f32([np.inf, np.nan]), name=AWKWARD_NAMES[1])
    total = es.Add(x, odd, node_name=AWKWARD_NAMES[2])
    graph = builder.build_and_reset([es.Identity(total, node_name=AWKWARD_NAMES[3])])
    graph.find_node_by_name(AWKWARD_NAMES[3]).set_attr("limits", [np.inf, -np.inf, np.nan])
    return graph


GE = [sys.executable, "-m", "ge"]


@contextmanager
def captured(descriptor):
    original = os.dup(descriptor)
    with tempfile.TemporaryFile("w+", encoding="utf-8") as file:
        os.dup2(file.fileno(), descriptor)
        try:
            yield file
        finally:
            os.dup2(original, descriptor)
            os.close(original)


def command(*words, status=0, **options):
    """Runs `ge`, which must end with `status`. Given `options`, it has a process of its own."""
    words = list(map(str, words))
    if options:
        options = {"env": environment(), "capture_output": True, "text": True} | options
        done = subprocess.run([*GE, *words], timeout=600, **options)
    else:
        with captured(1) as out, captured(2) as errors:
            ended = _native.command_line(["ge", *words])
            out.seek(0), errors.seek(0)
            done = subprocess.CompletedProcess(words, ended, out.read(), errors.read())
    assert done.returncode == status, done.stdout + done.stderr
    return done
