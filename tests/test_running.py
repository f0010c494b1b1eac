"""`ge.compile` and `Session`: feeds, results and their refusals."""

import sys

import ml_dtypes
import numpy as np
import pytest

import ge
from ge.error import GeError
from ge.es import GraphBuilder
from ge.es import all as es
from ge.ge_global import GeApi
from ge.graph import DataType, Format, Tensor
from ge.session import Session
from support import f32, graph_of, i32, lists, run, succeed


@pytest.fixture
def difference():
    """`x - y`, with the inputs made in the opposite order to their indices."""
    b = GraphBuilder("difference")
    y, x = b.create_input(1, name="y", shape=["n"]), b.create_input(0, name="x", shape=["n", 2])
    return b.build_and_reset([es.Sub(x, es.Unsqueeze(y, [1]), node_name="out")])


X, Y, DIFFERENCE = f32([[5, 6], [7, 8]]), f32([1, 2]), [[[4, 5], [5, 6]]]


def test_inputs_go_by_index_or_by_name(difference):
    compiled = ge.compile(difference, threads=1)
    assert (compiled.input_names, compiled.output_names) == (["x", "y"], ["out:0"])
    calls = [compiled(X, Y), compiled(X, y=Y), compiled(y=Y, x=X), compiled.run({"y": Y, "x": X})]
    assert [lists(results) for results in calls] == [DIFFERENCE] * 4
    assert lists(compiled([[5, 6], [7, 8]], Tensor([1, 2]))) == DIFFERENCE


def test_any_tensor_can_be_fetched(difference):
    assert lists(ge.compile(difference, outputs=["Unsqueeze_0:0", "y"])(X, Y)) == [
        [[1], [2]],
        [1, 2],
    ]
    with pytest.raises(ValueError, match='no tensor "z:0"'):
        ge.compile(difference, outputs=["z:0"])


@pytest.mark.parametrize(
    "feed, error, message",
    [
        (lambda f: f(X), GeError, "2 inputs"),
        (lambda f: f(X, Y, Y), GeError, "2 inputs"),
        (lambda f: f(y=Y), GeError, r'not fed: \["x"\]'),
        (lambda f: f(X, z=Y), GeError, 'no input "z"'),
        (lambda f: f(X, Y, x=X), GeError, '"x" is fed twice'),
        (lambda f: f.run([X, Y]), TypeError, "dict"),
        (lambda f: f(X.astype(np.float64), Y), GeError, r'(?s)float64.*"x"|"x".*float64'),
        (lambda f: f(X, Y.view(np.int32)), GeError, "int32"),
        (lambda f: f(X, np.array(["a", "b"])), TypeError, 'input "y"'),
        (lambda f: f(X, None), TypeError, 'input "y"'),
        (lambda f: f(X, [[1], [2, 3]]), ValueError, 'input "y"'),
        (lambda f: f(X[:, :1], Y), GeError, r"\[2, 1\]"),
        (lambda f: f(X[0], Y), GeError, r"\[n, 2\]"),
        (lambda f: f(X, Y[:1]), GeError, r"\bn\b"),
    ],
)
def test_a_wrong_feed_raises_and_the_graph_stays_usable(difference, feed, error, message):
    compiled = ge.compile(difference)
    for _ in range(2):
        with pytest.raises(error, match=message):
            feed(compiled)
        assert lists(compiled(X, Y)) == DIFFERENCE


def test_an_explicit_scalar_shape_takes_one_number():
    graph = graph_of(es.Neg, 1, shape=[])
    assert lists(run(graph, f32([1]))) == [-1]
    for feed in ([], [1, 2], [[1]]):
        with pytest.raises(GeError, match="bad-feed"):
            ge.compile(graph)(f32(feed))


def test_numbers_are_converted_only_without_loss():
    negate = ge.compile(graph_of(es.Neg, 1, data_type=np.int8))
    assert lists(negate(np.int64(3)) + negate([True, 2.0])) == [-3, [-1, -2]]
    with pytest.raises(ValueError, match="128 is out of range"):
        negate(128)
    with pytest.raises(TypeError, match="only integers"):
        negate(0.5)


def read_only(array):
    array = array.copy()
    array.flags.writeable = False
    return array


def unaligned(array):
    return np.frombuffer(b"\0" + array.tobytes(), array.dtype, offset=1).reshape(array.shape)


@pytest.mark.parametrize(
    "lay_out",
    [
        np.transpose,
        lambda a: a[::2, 1:],
        lambda a: a[::-1],
        lambda a: a[:0],
        lambda a: np.broadcast_to(a[0], a.shape),
        lambda a: a.astype(">f4"),
        read_only,
        unaligned,
    ],
)
def test_any_layout_gives_what_its_contiguous_copy_gives(lay_out):
    x = lay_out(np.arange(20, dtype=np.float32).reshape(4, 5))
    np.testing.assert_array_equal(run(graph_of(lambda x: x * 2, 1), x)[0], x * 2)


@pytest.mark.parametrize("dtype", [*"efdbhilqBHILQ?", ml_dtypes.bfloat16])
def test_every_type_passes_through(dtype):
    x = np.array([1, 0, 1]).astype(dtype)
    [y] = ge.compile(graph_of(es.Identity, 1, data_type=x.dtype))(x)
    assert y.dtype == x.dtype and y.tolist() == x.tolist()


@pytest.mark.parametrize("size", [3, 100_000])
def test_results_are_fresh_arrays_that_outlive_the_graph(size):
    x = np.ones(size, np.float32)

    def build(x):
        constant, doubled = x.get_owner_builder().create_const(np.ones(size, np.float32)), x + x
        return [x, constant, doubled, doubled, es.Reshape(doubled, [-1])]

    compiled = ge.compile(graph_of(build, 1))
    for result in compiled(x):
        result += 10
    results = compiled(x)
    del compiled
    for step, result in enumerate(results):
        result += step
    assert [set(array.tolist()) for array in [x, *results]] == [{1}, {1}, {2}, {4}, {5}, {6}]


def test_a_run_keeps_no_reference_to_its_feeds():
    x, compiled = f32([1]), ge.compile(graph_of(lambda x: [x, -x], 1))
    before = sys.getrefcount(x)
    compiled(x)
    assert sys.getrefcount(x) == before


def test_a_session_as_a_ge_program_uses_it(difference):
    assert GeApi.ge_initialize({"ge.exec.deviceId": "0", "ge.graphRunMode": "0"}) == 0
    session = Session({"ge.exec.precision_mode": "force_fp16"})
    assert session.add_graph(7, difference) == 0
    difference.remove_node(difference.find_node_by_name("out"))
    x = Tensor([5, 6, 7, 8], None, DataType.DT_FLOAT, Format.FORMAT_ND, [2, 2])
    [out] = session.run_graph(7, [x, Y])
    assert ([out.data], out.shape, out.data_type) == (DIFFERENCE, [2, 2], DataType.DT_FLOAT)
    assert session.remove_graph(7) == GeApi.ge_finalize() == 0


def test_misuse_leaves_a_session_usable(difference):
    session = Session()
    session.add_graph(0, difference)
    session.add_graph(1, graph_of(lambda x: x + f32([1, 2, 3]), 1, shape=[2]))
    for misuse, error, message in [
        (lambda: session.add_graph(0, difference), GeError, "already has a graph 0"),
        (lambda: session.add_graph(-1, difference), ValueError, "negative"),
        (lambda: session.add_graph(2**32, difference), ValueError, "uint32"),
        (lambda: session.add_graph(2, GraphBuilder()), TypeError, "Graph"),
        (lambda: session.run_graph(2, []), GeError, "no graph 2"),
        (lambda: session.remove_graph(2), GeError, "no graph 2"),
        (lambda: session.run_graph(0, X), TypeError, "list"),
        (lambda: session.run_graph(0, [X]), GeError, "bad-feed"),
        (lambda: session.run_graph(1, [Y]), GeError, "shape-mismatch"),
        (lambda: Session(["ge.jit_compile"]), TypeError, "dict"),
        (lambda: ge.compile(difference, threads=0), ValueError, "at least 1"),
        (lambda: ge.compile(difference, session=1), TypeError, "Session"),
    ]:
        with pytest.raises(error, match=message):
            misuse()
        assert lists(map(np.asarray, session.run_graph(0, [X, Y]))) == DIFFERENCE


def test_an_error_in_a_run_names_the_node():
    b = GraphBuilder()
    picked = es.Gather(f32([1, 2]), b.create_input(0, data_type=np.int32), node_name="pick")
    compiled = ge.compile(b.build_and_reset([picked]))
    with pytest.raises(
        GeError, match=r'(?s)index-out-of-range.*test_running.py:\d+, Gather "pick"'
    ):
        compiled(i32([2]))
    assert lists(compiled(i32([1]))) == [[2]]


def test_device_options_are_logged_at_info_level(tmp_path):
    program = [sys.executable, "-c", "from ge.session import *; Session({'ge.socVersion': 'A3'})"]
    settings = {"ASCEND_SLOG_PRINT_TO_STDOUT": "1"}
    assert "ge.socVersion=A3" in succeed(program, tmp_path, ASCEND_GLOBAL_LOG_LEVEL="1", **settings)
    assert succeed(program, tmp_path, ASCEND_GLOBAL_LOG_LEVEL="2", **settings) == ""
