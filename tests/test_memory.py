"""The memory that runs take and keep, and what happens when there is none."""

import sys

import pytest

from support import succeed

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")

PRELUDE = """
import resource, sys
import numpy as np
import ge
from ge.es import GraphBuilder, InputType
from ge.es import all as es
from ge.graph import DataType

MB = 1 << 20

def mapped():
    return int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()

def allowed(more, work):
    '''What `work` gives with `more` bytes to spare, or None if it runs out of memory.'''
    _, hard = resource.getrlimit(resource.RLIMIT_AS)
    resource.setrlimit(resource.RLIMIT_AS, (mapped() + more, hard))
    try:
        return work()
    except MemoryError:
        return None
    except ge.error.GeError as error:
        assert "out of memory" in str(error), error
    finally:
        resource.setrlimit(resource.RLIMIT_AS, (hard, hard))

def graph_of(function, count):
    b = GraphBuilder()
    return b.build_and_reset(function(*[b.create_input(i) for i in range(count)]))
"""


@pytest.fixture
def script(tmp_path):
    def run(text, *arguments):
        command = [sys.executable, "-c", PRELUDE + text, *map(str, arguments)]
        # With one heap, what is mapped is what is used.
        return succeed(command, tmp_path, 280, MALLOC_ARENA_MAX="1").split()

    return run


def test_scratch_that_does_not_fit_is_an_error(script):
    text = """
def attend(q, k):
    return [es.SoftmaxV2(q @ es.Transpose(k, [1, 0]), axes=[-1]) @ k]

compiled = ge.compile(graph_of(attend, 2), threads=2)
q, k = np.ones((64, 2), np.float32), np.ones((1 << 21, 2), np.float32)
compiled(q, k[:4096])
results = [allowed(more * MB, lambda: compiled(q, k)) for more in (1, 16, 32, 2048)]
print(results[0], *[np.allclose(result[0], 1, rtol=1e-2) for result in results if result][-1:])
"""
    assert script(text) == ["None", "True"]


MANY_PARTS = """
count, optimize, kind = int(sys.argv[1]), sys.argv[2] == "True", sys.argv[3]

def parts(x):
    if kind == "split":
        return es.Split(0, x, count, num_split=count)
    for _ in range(count // 4):
        x = es.Cumsum(x, 1)
    return [x]

def until_it_fits(work):
    failures = 0
    while not (result := allowed(int(MB * 1.3**failures), work)):
        failures += 1
    return failures > 0, result

# The first graph loads the prototypes, a part of starting up whose size is fixed.
graph_of(lambda x: es.Split(0, x, 1, num_split=1), 1)
graph = until_it_fits(lambda: graph_of(parts, 1))[1] if kind == "split" else graph_of(parts, 1)
x = np.ones((count if kind == "split" else 1, 1, 1), np.float32)
failed, result = until_it_fits(lambda: ge.compile(graph, optimize=optimize, threads=1)(x))
print(failed, result[-1].item())
"""


@pytest.mark.parametrize("optimize", [False, True])
@pytest.mark.parametrize(
    ("kind", "count"),
    [("split", 2**14), ("chain", 2**15), pytest.param("split", 2**20, marks=pytest.mark.full)],
)
def test_a_large_graph_fails_cleanly_under_every_cap(script, kind, count, optimize):
    assert script(MANY_PARTS, count, optimize, kind) == ["True", "1.0"]


def test_a_token_is_written_into_the_callers_own_cache(script):
    text = """
b = GraphBuilder()
cache = b.create_input(0, type_str=InputType.REF_DATA)
at, token = b.create_input(1, data_type=DataType.DT_INT32), b.create_input(2)
written = es.Scatter(cache, at, token, reduce="update", axis=2)
compiled = ge.compile(b.build_and_reset([es.GatherV2(written, at, 2)]), threads=1)
cache, token = np.zeros((1, 32, 4096, 128), np.float32), np.ones((1, 32, 1, 128), np.float32)
for position in range(3):
    assert allowed(8 * MB, lambda: compiled(cache, [position], token))
print(cache[0, 5, :4, 7].sum(), cache.sum())
"""
    assert script(text) == ["3.0", str(3.0 * 32 * 128)]


@pytest.mark.parametrize("mode", ["Norm", "PA_NZ"])
def test_tokens_are_written_into_the_callers_own_pages(script, mode):
    text = f"""
b = GraphBuilder()
keys, values = (b.create_input(i, type_str=InputType.REF_DATA) for i in (0, 1))
slots, tokens = b.create_input(2, data_type=DataType.DT_INT32), np.ones((2, 16, 128), np.float32)
es.ScatterPaKvCache(tokens, keys, slots, tokens, values, cache_mode="{mode}")
compiled = ge.compile(b.build_and_reset([slots]), threads=1)
caches = [np.zeros((256, 16, 16, 128), np.float32) for _ in range(2)]
for slot in range(3):
    assert allowed(8 * MB, lambda: compiled(*caches, [slot * 99, -1]))
print(*(cache.sum() for cache in caches))
"""
    assert script(text) == [str(3.0 * 16 * 128)] * 2


def test_the_working_memory_of_one_large_request_is_given_back(script):
    text = """
compiled = ge.compile(graph_of(lambda x: [es.ReduceSum(es.Cumsum(x + 1.0, 0), [0])], 1), threads=1)
small, large = np.zeros(8, np.float32), np.zeros(9 * MB, np.float32)
compiled(small)
before = mapped()
compiled(large)
kept = mapped() - before
for _ in range(200):
    compiled(small)
print(kept >= 16 * MB, mapped() - before < kept / 2)
"""
    assert script(text) == ["True", "True"]


LOOP = """
ROWS, WIDTH = 32, 1 << 19
typed = lambda x: es.Cast(x, dst_type=DataType.DT_INT32)

def fill(i, table):
    row = es.BroadcastTo(es.Cast(i, dst_type=0), [1, WIDTH])
    return es.TensorScatterUpdate(table, es.Reshape(typed(i), [1, 1]), row)

def loop(body, start, passes, table):
    cond = graph_of(lambda i, _: [es.Less(i, passes)], 2)
    step = graph_of(lambda i, table: [i + 1.0, body(i, table)], 2)
    return es.While([start, table], cond=cond, body=step)[1]

def nested(i, table):
    return loop(fill, i * 0.0, 4.0, fill(i, table))

def shift(i, table):
    # The row that is written is a view of the table.
    table = fill(i, table)
    at = es.Reshape(typed(i), [1])
    row = es.Slice(table, es.ConcatV2([at, np.zeros(1, np.int32)], 0), [1, WIDTH])
    return es.TensorScatterUpdate(table, es.Reshape(at, [1, 1]), row)

def whole(zero):
    table = es.BroadcastTo(zero, [ROWS, WIDTH])
    if sys.argv[1] == "late reader":
        cond = graph_of(lambda i, *_: [es.Less(i, float(ROWS))], 4)
        first = lambda table: es.Slice(table, [0, 0], [1, 2])
        step = lambda i, table, total, _: [
            i + 1.0, fill(i, table), total + es.Gather(table, typed(i)), first(table)
        ]
        state = [zero, table, zero, first(es.BroadcastTo(zero, [1, 2]))]
        table = es.While(state, cond=cond, body=graph_of(step, 4))[1]
    else:
        body = {"flat": fill, "nested": nested, "own row": shift}[sys.argv[1]]
        table = loop(body, zero, float(ROWS), table)
    return [es.Slice(table, [0, 0], [ROWS, 1])]

compiled = ge.compile(graph_of(whole, 1), threads=1)
# There is room for the table, but not for a second one.
print(allowed(96 * MB, lambda: compiled(0.0))[0].ravel().tolist() == list(range(ROWS)))
"""


@pytest.mark.parametrize("kind", ["flat", "nested", "own row", "late reader"])
def test_a_loop_writes_rows_of_what_it_carries_in_place(script, kind):
    assert script(LOOP, kind) == ["True"]


def test_a_loop_that_appends_copies_what_it_has_only_now_and_then(script):
    text = """
PASSES, WIDTH = 256, 1 << 14
cond = graph_of(lambda i, _: [es.Less(i, float(PASSES))], 2)
step = graph_of(lambda i, rows: [i + 1.0, es.ConcatV2([rows, es.BroadcastTo(i, [1, WIDTH])], 0)], 2)
compiled = ge.compile(graph_of(lambda *state: es.While(list(state), cond=cond, body=step), 2))
# Each large block is then new pages, and without huge ones their faults count the bytes written.
libc = __import__("ctypes").CDLL(None)
M_MMAP_THRESHOLD, PR_SET_THP_DISABLE = -3, 41
libc.mallopt(M_MMAP_THRESHOLD, 1 << 17), libc.prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0)
faults = lambda: resource.getrusage(resource.RUSAGE_SELF).ru_minflt
before = faults()
rows = compiled(0.0, np.zeros((0, WIDTH), np.float32))[1]
written = (faults() - before) * resource.getpagesize()
print((rows.T == np.arange(PASSES)).all(), written < 6 * rows.nbytes)
"""
    assert script(text) == ["True", "True"]


def test_the_sizes_of_thousands_of_fed_parts_take_little_memory(script):
    text = """
b = GraphBuilder()
x, sizes = b.create_input(0), b.create_input(1, data_type=DataType.DT_INT32)
split = ge.compile(b.build_and_reset(es.SplitV(x, sizes, 0, 2000, num_split=2000)), threads=1)
print(len(allowed(32 * MB, lambda: split(np.zeros(4000, np.float32), [2] * 2000))))
"""
    assert script(text) == ["2000"]
