"""Threads, Ctrl-C and worker processes."""

import multiprocessing
import os
import pickle
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import ge
from ge.es import GraphBuilder, attr_scope, control_dependency_scope, custom_kernel, custom_op
from ge.es import all as es
from ge.session import Session
from support import f32, graph_of, lists, names

WEIGHTS = np.random.default_rng(0).integers(-3, 4, (256, 256)).astype(np.float32)


def in_eight_threads(work):
    together = threading.Barrier(8)

    def start(number):
        together.wait()
        return work(number)

    with ThreadPoolExecutor(8) as pool:
        return list(pool.map(start, range(8)))


def dense():
    return graph_of(lambda x: es.Relu(x @ WEIGHTS), 1, shape=["n", 256])


def agrees_with_numpy(compiled, rows):
    x = np.random.default_rng(rows).integers(-3, 4, (rows, 256)).astype(np.float32)
    return np.array_equal(compiled(x)[0], np.maximum(x @ WEIGHTS, 0))


def test_eight_threads_call_one_compiled_graph():
    compiled = ge.compile(dense())
    assert all(
        in_eight_threads(lambda i: all(agrees_with_numpy(compiled, i * 20 + k) for k in range(20)))
    )


def test_runs_that_write_a_variable_take_turns():
    b = GraphBuilder()
    count = ge.compile(b.build_and_reset([es.AssignAdd(b.create_variable(0, "n", value=0), 1)]))
    seen = in_eight_threads(lambda _: [count()[0] for _ in range(100)])
    assert sorted(np.ravel(seen)) == list(range(1, 801))


def test_eight_threads_build_under_their_own_scopes():
    def build(number):
        b = GraphBuilder()
        x = first = b.create_input(0)
        with attr_scope({"thread": number}), control_dependency_scope([first]):
            for _ in range(100):
                x = x + number
                time.sleep(0)
        graph = b.build_and_reset([x])
        marks = {
            (node.get_attr("thread"), *names(node.get_in_control_nodes()))
            for node in graph.get_all_nodes()[1:]
        }
        return marks, ge.compile(graph)(0.0)[0]

    assert in_eight_threads(build) == [({(i, "input_0")}, 100 * i) for i in range(8)]


def test_threads_share_a_builder_and_custom_operators():
    ports = ".INPUT(x, TensorType::ALL()).OUTPUT(y, TensorType::ALL())"

    @custom_kernel(f"REG_OP(Nap){ports}.OP_END_FACTORY_REG(Nap)", infer=lambda x: x)
    def Nap(x):
        time.sleep(0.001)
        return x

    @custom_op(f"REG_OP(Doze){ports}.OP_END_FACTORY_REG(Doze)")
    def Doze(x):
        time.sleep(0.001)
        return Nap(x)

    b = GraphBuilder()
    x = b.create_input(0, shape=[])
    compiled = ge.compile(b.build_and_reset(in_eight_threads(lambda i: Doze(x) + i)))
    expected = [list(range(i, i + 8)) for i in range(8)]
    assert in_eight_threads(lambda i: lists(compiled(i))) == expected


def test_ctrl_c_stops_an_endless_loop_and_leaves_the_session_usable():
    def count_down(n):
        es.AssignAdd(n.get_owner_builder().create_variable(0, "passes", value=0), 1)
        return n - 1

    cond, body = graph_of(es.Identity, 1), graph_of(count_down, 1)
    session = Session()
    session.add_graph(0, graph_of(lambda n: es.While([n], cond=cond, body=body), 1))
    session.run_graph(0, [1.0])
    # The timer's thread can only fire because the run releases the GIL.
    threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        session.run_graph(0, [np.inf])
    session.set_variables({"passes": 0})
    assert session.run_graph(0, [3.0])[0].data == 0
    assert session.get_variables() == {"passes": 3}


def test_a_graph_can_be_pickled():
    graph = graph_of(lambda x: es.PartitionedCall([x], f=graph_of(es.Neg, 1)), 1, shape=["n"])
    other = pickle.loads(pickle.dumps(graph))
    assert (str(other), lists(ge.compile(other)(f32([1, 2])))) == (str(graph), [[-1, -2]])


def work_in_a_process(graph):
    return agrees_with_numpy(ge.compile(graph), 200) and agrees_with_numpy(ge.compile(dense()), 3)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_worker_processes(method):
    assert work_in_a_process(dense()), "the parent's thread pool is now running"
    with multiprocessing.get_context(method).Pool(2) as pool:
        assert pool.map_async(work_in_a_process, [dense()] * 2).get(timeout=120) == [True, True]


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("optimize", [False, True])
@pytest.mark.parametrize("pause", [None, "kernel", "body"])
def test_a_child_forked_during_runs_has_whole_variables_and_can_run(pause, optimize):
    ports = ".INPUT(x, TensorType::ALL()).OUTPUT(y, TensorType::ALL())"

    def dawdle(x):
        time.sleep(0.002)
        return x

    b = GraphBuilder()
    x = b.create_input(0)
    count = es.AssignAdd(b.create_variable(0, "count", value=0.0), 1.0)
    rows = b.create_variable(1, "rows", value=np.zeros((64, 64), np.float32))
    first = es.ScatterUpdate(rows, [0], es.BroadcastTo(count, [1, 64]))
    busy = es.ReduceSum(es.Relu(x @ WEIGHTS[:64, :64]) @ first, [0, 1]) * 0.0
    if pause == "kernel":
        prototype = f"REG_OP(Dawdle){ports}.OP_END_FACTORY_REG(Dawdle)"
        busy = custom_kernel(prototype, infer=lambda x: x)(dawdle)(busy)
    elif pause == "body":
        # It looks at the size, so each new one calls Python again while the graph compiles.
        loiter = custom_op(f"REG_OP(Loiter){ports}.OP_END_FACTORY_REG(Loiter)")
        busy = busy + es.ReduceSum(loiter(lambda x: dawdle(x) * x.shape[0])(x), [0, 1]) * 0.0
    es.ScatterUpdate(rows, [1], es.BroadcastTo(count + busy, [1, 64]))
    compiled, stop = ge.compile(b.build_and_reset([count]), optimize=optimize), threading.Event()

    def run_on(seed):
        lengths = np.random.default_rng(seed)
        while not stop.is_set():
            compiled(np.ones((lengths.integers(1, 100), 64), np.float32))

    def is_sound():
        held = compiled.get_variables()
        after = compiled(np.ones((3, 64), np.float32))[0]
        return (held["rows"][:2] == held["count"]).all() and after == held["count"] + 1

    with ThreadPoolExecutor(2) as pool:
        runners = [pool.submit(run_on, seed) for seed in range(2)]
        try:
            for _ in range(12):
                time.sleep(0.005)
                if not (child := os.fork()):
                    try:
                        signal.signal(signal.SIGALRM, signal.SIG_DFL)
                        signal.alarm(60)
                        os._exit(0 if is_sound() else 1)
                    finally:
                        os._exit(2)
                assert os.waitpid(child, 0)[1] == 0
        finally:
            stop.set()
    assert [runner.result() for runner in runners] == [None, None]
    assert is_sound()


@pytest.mark.parametrize("optimize", [False, True])
@pytest.mark.parametrize("kind", ["steps", "counted loop"])
def test_ctrl_c_stops_a_graph_between_its_steps(kind, optimize):
    def square(x):
        return es.Tanh(x @ x)

    b = GraphBuilder()
    x = b.create_input(0)
    if kind == "steps":
        for _ in range(1000):
            x = square(x)
    else:
        (x,) = es.For(0, 10**9, 1, [x], body=graph_of(lambda _, x: square(x), 2))
    es.Assign(b.create_variable(0, "finished", value=0), 1)
    compiled = ge.compile(b.build_and_reset([x]), optimize=optimize)
    if kind == "steps":
        compiled(np.ones((2, 2), np.float32))
        compiled.set_variables({"finished": 0})
    # Left alone, either would take minutes.
    size = 2000 if optimize else 200
    threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        compiled(np.ones((size, size), np.float32))
    assert compiled.get_variables() == {"finished": 0}
