import time

import numpy as np
import pytest

import ge
from ge.error import GeError
from ge.es import GraphBuilder, InputType, control_dependency_scope
from ge.es import all as es
from ge.graph import DataType, Tensor

from .arrays import ALL_TYPES, GE_TYPE, NUMBERS, floats, i32, ints, sample
from .counterparts import tensorflow
from .harness import COVERED, case, cases, const, in_place
from .model import evaluate

COVERED.update(["Data", "RefData", "AippData", "FileConstant", "Variable", "NoOp", "Assert"])
COVERED.update(["Save", "Print", "DestroyTemporaryVariable", "ControlTrigger"])
both_ways = pytest.mark.parametrize("optimize", [False, True])


@cases("Identity", "StopGradient", "TensorMove")
def test_copies(op):
    for dtype in ALL_TYPES:
        yield case(sample((2, 3), dtype)).gives(sample((2, 3), dtype))
    yield case("f16[n,3]").infers("f16[n,3]")
    yield case("f16[*]").infers("f16[*]")


@cases("IdentityN")
def test_identity_n(op):
    yield case([floats([1, 2]), ints(3)]).gives(floats([1, 2]), ints(3))
    yield case(["f32[n]", "i8[2,m]"]).infers("f32[n]", "i8[2,m]")


@cases("Const", "Constant")
def test_constants(op):
    for dtype in ALL_TYPES:
        yield case(Tensor(sample((2, 3), dtype))).gives(sample((2, 3), dtype))
    yield case().fails("missing-weights")


@cases("Empty")
def test_empty(op):
    yield case(const(ints([2, 3], i32))).gives(np.zeros((2, 3), i32))
    for dtype in ALL_TYPES:
        yield case([2], int(GE_TYPE[dtype])).gives(np.zeros(2, dtype))
    yield case([2, 3], 0).infers("f32[2,3]")


@cases("Assign", "AssignAdd", "AssignSub")
def test_writes(op):
    for dtype in NUMBERS:
        old, new = sample((2, 3), dtype), sample((2, 3), dtype, seed=1)
        written = [new] if op == "Assign" else evaluate(op.removeprefix("Assign"), old, new)
        yield case(in_place(old), new).gives(*written)
    yield case(in_place(floats([1, 2])), floats([1, 2, 3])).fails("shape-mismatch")


@both_ways
@pytest.mark.parametrize("kind", list(InputType))
def test_only_ref_data_has_its_feed_written(kind, optimize):
    builder = GraphBuilder("inputs")
    x = builder.create_input(0, type_str=kind, shape=[2])
    graph, feed = builder.build_and_reset([es.ScatterAdd(x, [1], [5.0])]), floats([1, 2])
    assert ge.compile(graph, optimize=optimize)(feed)[0].tolist() == [1, 7]
    assert feed.tolist() == ([1, 7] if kind == InputType.REF_DATA else [1, 2])


@both_ways
def test_a_file_constant_reads_exactly_its_file(tmp_path, optimize):
    def run(shape):
        builder = GraphBuilder("file")
        y = es.FileConstant(str(path), shape=shape, dtype=DataType.DT_FLOAT, owner_builder=builder)
        return ge.compile(builder.build_and_reset([y]), optimize=optimize)()[0]

    path = tmp_path / "weights.bin"
    floats([1, 2, 3, 4]).tofile(path)
    assert run([2, 2]).tolist() == [[1, 2], [3, 4]]
    with pytest.raises(GeError, match="16"):
        run([5])


@both_ways
def test_a_variable_lasts_and_no_op_orders_its_read(optimize):
    builder = GraphBuilder("counter")
    total = builder.create_variable(0, "total", value=floats(10))
    with control_dependency_scope([es.AssignAdd(total, 1.0)]):
        done = es.NoOp(owner_builder=builder)
    with control_dependency_scope([done]):
        read = es.Identity(total)
    compiled = ge.compile(builder.build_and_reset([read]), optimize=optimize)
    assert [compiled()[0].item() for _ in range(3)] == [11, 12, 13]


@both_ways
def test_assert_stops_a_run_that_does_not_use_it(optimize):
    builder = GraphBuilder("guarded")
    x = builder.create_input(0, shape=[])
    es.Assert(x > 0.0, [x], node_name="positive")
    compiled = ge.compile(builder.build_and_reset([-x]), optimize=optimize)
    assert compiled(floats(2))[0] == -2
    with pytest.raises(GeError, match=r'(?s)assertion-failed.*"positive"'):
        compiled(floats(-2))


@cases("TemporaryVariable")
def test_temporary_variable(op):
    yield case([2, 3], DataType.DT_INT32, "scratch").gives(np.zeros((2, 3), i32))
    yield case([4], DataType.DT_FLOAT16).infers("f16[4]")
    yield case([-1], DataType.DT_FLOAT).fails("bad-value", "`shape`")


@both_ways
def test_a_temporary_gathers_writes_across_segments_and_starts_afresh(optimize):
    b = GraphBuilder()
    x = b.create_input(0, shape=[3])
    total = es.Assign(es.TemporaryVariable([3], DataType.DT_FLOAT, owner_builder=b), x)
    distinct = es.Cast(es.Size(es.Unique(x).y), DataType.DT_FLOAT)
    writes = [es.AssignAdd(total, x), es.AssignAdd(total, distinct), es.AssignSub(total, 1.0)]
    with control_dependency_scope(writes):
        nonzero = es.Cast(es.Size(es.NonZero(x)), DataType.DT_FLOAT)
    with control_dependency_scope([nonzero]):
        y = es.DestroyTemporaryVariable(total)
    compiled = ge.compile(b.build_and_reset([y]), optimize=optimize)
    assert [compiled(floats([1, 1, 5]))[0].tolist() for _ in range(2)] == [[3, 3, 11]] * 2
    assert compiled.get_variables() == {}


def test_only_a_temporary_can_be_destroyed():
    b = GraphBuilder()
    with pytest.raises(GeError, match="must be a TemporaryVariable"):
        b.build_and_reset([es.DestroyTemporaryVariable(b.create_input(0))]).check()


@cases("IsVariableInitialized", "VarIsInitializedOp")
def test_any_other_tensor_is_initialized(op):
    yield case(floats([1, 2])).gives(np.True_)
    yield case("f32[n]").infers("bool[]")


@both_ways
@pytest.mark.parametrize("op", ["IsVariableInitialized", "VarIsInitializedOp"])
def test_a_variable_is_initialized_by_its_first_write(op, optimize):
    b = GraphBuilder()
    v = b.create_variable(0, "v")
    before, _, after = getattr(es, op)(v), es.Assign(v, floats([1])), getattr(es, op)(v)
    compiled = ge.compile(b.build_and_reset([before, after]), optimize=optimize)
    assert [list(map(bool, compiled())) for _ in range(2)] == [[False, True], [True, True]]


@cases("CountUpTo")
def test_count_up_to(op):
    yield case(ints(2, i32), 3).only("fixed", "unshaped").gives(ints(2, i32))
    yield case("i64[]", 3).infers("i64[]")
    yield case(ints([2]), 3).fails("shape-mismatch", "`ref`")
    yield case(ints(2, i32), 2**31).fails("bad-attribute", "`limit`")


@both_ways
def test_a_counter_gives_its_old_value_and_stops_at_its_limit(optimize):
    b = GraphBuilder()
    old = es.CountUpTo(b.create_variable(0, "n", value=5), 7)
    compiled = ge.compile(b.build_and_reset([old]), optimize=optimize)
    assert [compiled()[0] for _ in range(2)] == [5, 6]
    with pytest.raises(GeError, match="has reached `limit`, 7"):
        compiled()
    assert compiled.get_variables() == {"n": 7}


@cases("Timestamp")
def test_timestamp(op):
    start = time.time()

    def is_now(y):
        assert (y.dtype, y.shape) == (np.float64, ()) and start <= y <= time.time()

    yield case().satisfies(is_now)
    yield case().infers("f64[]")


@cases("PrintV3")
def test_print_v3(op):
    x = sample((2, 3))
    yield case(x, [x], first_n=0).gives(tensorflow("tf.raw_ops.Print(input=x, data=[x])", x=x))
    yield case("f32[n]", ["i8[m]"]).infers("f32[n]")
    yield case(x, [x], summarize=-2).fails("bad-attribute", "`summarize`")


@both_ways
def test_printing_happens_unread_and_counts_runs_of_any_size(optimize, capfd):
    b = GraphBuilder()
    x = b.create_input(0)
    es.PrintV3(x, [x, ints(7)], message="seen:", first_n=2, summarize=2)
    es.Print([x > 1.0], node_name="flags")
    compiled = ge.compile(b.build_and_reset([-x]), optimize=optimize)
    for feed in ([0.1, 2, 3], [[4]], 5):
        compiled(floats(feed))
    assert capfd.readouterr().err.splitlines() == [
        "seen: float32[3] 0.1 2.0 ... int64[] 7",
        "flags: bool[3] 0 1 1",
        "seen: float32[1, 1] 4.0 int64[] 7",
        "flags: bool[1, 1] 1",
        "flags: bool[] 1",
    ]
