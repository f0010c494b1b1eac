"""`custom_op` and `custom_kernel`."""

import pickle
import sys
import traceback

import numpy as np
import pytest

import ge
from ge.error import GeError
from ge.es import GraphBuilder, InputType, custom_kernel, custom_op, parse_prototypes
from ge.es import all as es
from ge.graph import DataType, TensorDesc
from support import f32, graph_of, lists, run, succeed, this_line


def prototype(name, clauses=".INPUT(x, ANY).OUTPUT(y, ANY)"):
    clauses = clauses.replace("ANY", "TensorType::ALL()")
    return f"REG_OP({name}){clauses}.OP_END_FACTORY_REG({name})"


@custom_op(
    prototype(
        "Affine", ".INPUT(x, ANY).OPTIONAL_INPUT(bias, ANY).OUTPUT(y, ANY).ATTR(lambda, Float, 2)"
    )
)
def Affine(x, bias, lambda_):
    """Scales and shifts."""
    return x * lambda_ if bias is None else x * lambda_ + bias


@custom_kernel(
    prototype("Distinct", ".INPUT(x, ANY).OUTPUT(values, ANY).OUTPUT(counts, ANY)"),
    infer=lambda x: (x.set_shape([-1]), TensorDesc([-1], data_type=DataType.DT_INT64)),
)
def Distinct(x):
    return np.unique(x, return_counts=True)


def test_a_composition_is_inferred_and_runs():
    b = GraphBuilder()
    x = b.create_input(0, shape=["n", 2])
    plain, shifted = Affine(x), Affine(x, [10, 20], lambda_=3)
    assert (shifted.shape, shifted.data_type) == (["n", 2], DataType.DT_FLOAT)
    graph = b.build_and_reset([plain, shifted])
    assert (graph.find_node_by_name(plain.name).type, Affine.__doc__) == (
        "Affine",
        "Scales and shifts.",
    )
    assert lists(run(graph, f32([[1, 2]]))) == [[[2, 4]], [[13, 26]]]


def test_a_composition_with_dynamic_ports_control_flow_and_another_composition():
    @custom_op(prototype("Fan", ".DYNAMIC_INPUT(x, ANY).DYNAMIC_OUTPUT(y, ANY)"))
    def Fan(x, y_num, owner_builder):
        [total] = es.PartitionedCall([es.AddN(x)], f=graph_of(Affine, 1))
        return [total + owner_builder.create_scalar_float(step) for step in range(y_num)]

    assert lists(run(graph_of(lambda x, y: Fan([x, y], 3), 2), 1.0, 2.0)) == [6, 7, 8]


@pytest.mark.parametrize("shape", [None, [1, -1], [1, "n"]])
def test_a_composition_that_computes_with_an_open_size_gets_that_of_each_run(shape):
    @custom_op(prototype("Width"))
    def Width(x):
        return x * x.shape[1]

    compiled = ge.compile(graph_of(Width, 1, shape=shape))
    assert lists(compiled([[1, 1, 1]]) + compiled([[1, 1]])) == [[[3, 3, 3]], [[2, 2]]]


def test_a_fault_in_a_body_points_at_its_line():
    line = this_line() + 4

    @custom_op(prototype("Misfit"))
    def Misfit(x):
        return x + f32([1, 2, 3])

    with pytest.raises(GeError, match=rf"(?s)shape-mismatch.*operators.py:{line}, Add"):
        graph_of(Misfit, 1, shape=[2]).check()


@pytest.mark.parametrize("operand", [0, 1.0], ids=["plain", "asking for a type"])
def test_endless_composition_is_refused(operand):
    @custom_op(prototype("Endless"))
    def Endless(x):
        return Endless(x) + operand if operand else Endless(x)

    with pytest.raises(GeError, match="limit"):
        graph_of(Endless, 1, shape=[]).check()


def test_a_body_cannot_use_an_outer_tensor():
    b = GraphBuilder()
    outer = b.create_input(0, shape=[])

    @custom_op(prototype("Leak"))
    def Leak(x):
        return x + outer * 2.0

    with pytest.raises(GeError, match="pass it as an input"):
        _ = Leak(outer).shape


def test_a_kernel_with_sizes_that_depend_on_data():
    b = GraphBuilder()
    found = Distinct(b.create_input(0, shape=["n"]))
    assert (found.counts.shape, found.counts.data_type) == ([-1], DataType.DT_INT64)
    compiled = ge.compile(b.build_and_reset([found.values * 2, found.counts]))
    assert lists(compiled(f32([3, 1, 3]))) == [[2, 6], [1, 2]]
    assert lists(compiled(f32([4, 4, 4]))) == [[8], [3]]


def test_a_kernel_is_never_folded_or_merged_and_cannot_harm_its_inputs():
    calls = []

    @custom_kernel(prototype("Count"), infer=lambda x: x)
    def Count(x):
        calls.append(x)
        x += len(calls)
        return x

    b = GraphBuilder()
    zero = b.create_scalar_float(0)
    compiled = ge.compile(b.build_and_reset([Count(zero), Count(zero), zero]))
    assert [lists(compiled()), lists(compiled())] == [[1, 2, 0], [3, 4, 0]]


@pytest.mark.parametrize(
    "kernel, message",
    [
        (lambda x: x[:1], r"Wrong returned float32\[1\] for `y`, .* says float32\[2\]"),
        (lambda x: x.astype(np.float64), r"Wrong returned float64\[2\] for `y`"),
        (lambda x: (x, x), "Wrong returned 2 results, expected 1"),
        (lambda x: None, "Wrong returned 0 results"),
        (lambda x: "text", "kernel of Wrong failed"),
    ],
)
def test_a_wrong_result_is_caught_by_name(kernel, message):
    Wrong = custom_kernel(prototype("Wrong"), infer=lambda x: x)(kernel)
    with pytest.raises(GeError, match=message):
        ge.compile(graph_of(Wrong, 1, shape=["n"]))(f32([1, 2]))


def test_an_exception_arrives_with_its_traceback_and_node():
    @custom_kernel(prototype("Picky"), infer=lambda x: x)
    def Picky(x):
        if x < 0:
            raise LookupError("below zero")
        return x

    compiled = ge.compile(graph_of(lambda x: Picky(x, node_name="picky"), 1))
    with pytest.raises(GeError, match=r'(?s)LookupError: below zero.*Picky "picky"') as raised:
        compiled(-1.0)
    assert isinstance(raised.value.__cause__, LookupError)
    assert traceback.extract_tb(raised.value.__cause__.__traceback__)[-1].name == "Picky"
    assert lists(compiled(1.0)) == [1]


def test_an_interrupt_in_a_kernel_stays_an_interrupt():
    @custom_kernel(prototype("Stop"), infer=lambda x: x)
    def Stop(x):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        ge.compile(graph_of(Stop, 1))(1.0)


def test_a_graph_keeps_its_definition_and_a_loaded_one_takes_the_latest(tmp_path):
    old = graph_of(custom_op(prototype("Step"))(lambda x: x + 1), 1)
    old.save_to_air(tmp_path / "old.air")
    declared = parse_prototypes(prototype("Step")).Step
    new = graph_of(custom_op(declared)(lambda x: x + 2), 1)
    loaded = ge.load(tmp_path / "old.air")
    assert lists(run(old, 0.0) + run(new, 0.0) + run(loaded, 0.0)) == [1, 2, 2]


def test_the_types_of_the_prototype_are_enforced():
    text = prototype("Floating", ".INPUT(x, TensorType({DT_FLOAT})).OUTPUT(y, ANY)")
    with pytest.raises(GeError, match=r"`x` must be .*: got int32"):
        graph_of(custom_op(text)(lambda x: -x), 1, data_type=np.int32).check()


@pytest.mark.parametrize(
    "text, message",
    [
        (prototype("Variable"), "structure"),
        (prototype("A") + prototype("B"), "one prototype, got 2"),
        (prototype("Owner", ".GRAPH(body)"), "subgraph"),
    ],
)
def test_prototypes_that_cannot_be_custom(text, message):
    with pytest.raises(ValueError, match=message):
        custom_op(text)(lambda x: x)


@pytest.mark.parametrize(
    "define",
    [
        lambda: custom_op(prototype("Softsign"))(lambda x: es.Softsign(x) + 1),
        lambda: custom_op(es.Softsign)(lambda x: es.Softsign(x) + 1),
        lambda: custom_kernel(prototype("Softsign"), infer=lambda x: x)(lambda x: x / 4 + 1),
    ],
)
def test_a_definition_wins_over_a_built_in_for_the_nodes_that_it_builds(define, tmp_path):
    mine = define()
    graph = graph_of(lambda x: [mine(x), es.Softsign(x)], 1)
    graph.save_to_air(tmp_path / "both.air")
    ge.load(tmp_path / "both.air").save_to_air(tmp_path / "both.air")
    for each in (graph, ge.load(tmp_path / "both.air"), pickle.loads(pickle.dumps(graph))):
        assert lists(run(each, 3.0)) == [1.75, 0.75]
    # Without the definition, the built-in does not stand in for it.
    with pytest.raises(AssertionError, match="Softsign cannot run here"):
        succeed([sys.executable, "-m", "ge", "run", "both.air"], tmp_path)


def test_a_node_that_only_has_a_newer_built_ins_name_takes_the_definition(tmp_path):
    named = parse_prototypes(prototype("Inv")).Inv
    graph = graph_of(lambda x: [named(x), es.Inv(x)], 1)
    graph.save_to_air(tmp_path / "both.air")
    ge.load(tmp_path / "both.air").save_to_air(tmp_path / "both.air")
    assert lists(run(graph, 4.0)) == [0.25, 0.25]
    script = """
import ge, ge.es.all
ge.es.custom_op(ge.es.all.Inv)(lambda x: -x)
print(*ge.compile(ge.load("both.air"))(4.0))
"""
    assert succeed([sys.executable, "-c", script], tmp_path) == "-4.0 0.25\n"


def test_a_built_in_that_does_not_run_says_why_and_can_be_given_a_meaning(tmp_path):
    graph = graph_of(es.FastGeluV2, 1)
    graph.save_to_air(tmp_path / "unsettled.air")
    with pytest.raises(
        GeError, match=r"cannot run here: .*parabola's constants.*`ge.es.custom_op`"
    ):
        graph.check()
    custom_op(es.FastGeluV2)(lambda x: x + 1)
    assert lists(run(ge.load(tmp_path / "unsettled.air"), 4.0)) == [5.0]


WRITER = ".INPUT(var, ANY).INPUT(velocity, ANY).INPUT(grad, ANY).OUTPUT(y, ANY)"


@custom_op(prototype("Coast", WRITER))
def Coast(var, velocity, grad):
    es.Assign(velocity, velocity * 0.5 + grad)
    es.AssignSub(var, velocity)
    return grad * 2


@custom_op(prototype("CoastTwice", WRITER))
def CoastTwice(var, velocity, grad):
    return Coast(var, velocity, Coast(var, velocity, grad) / 2)


@custom_op(prototype("CoastAcrossACut", WRITER))
def CoastAcrossACut(var, velocity, grad):
    es.ApplyMomentum(var, velocity, 1.0, grad, 0.5)
    return Coast(var, velocity, Distinct(grad).values)


@pytest.mark.parametrize("optimize", [False, True])
@pytest.mark.parametrize(("op", "steps"), [(Coast, 1), (CoastTwice, 2), (CoastAcrossACut, 2)])
def test_a_composition_writes_its_inputs(op, steps, optimize):
    b = GraphBuilder()
    var = b.create_variable(0, "var", value=f32([8]))
    op(var, b.create_input(0, type_str=InputType.REF_DATA), b.create_input(1))
    compiled = ge.compile(b.build_and_reset([es.Identity(var)]), optimize=optimize)
    velocity = f32([0])
    seen = [(compiled(velocity, f32([2]))[0].item(), velocity.item()) for _ in range(2)]
    assert seen == [(6, 2), (3, 3), (-0.5, 3.5), (-4.25, 3.75)][steps - 1 :: steps][:2]
    assert compiled.get_variables()["var"] == seen[-1][0]


def test_a_composition_assigns_only_to_what_assign_itself_could():
    feeds = [f32([8]), f32([0]), f32([2])]
    assert lists(run(graph_of(Coast, 3), *feeds) + feeds) == [[4], [8], [0], [2]]
    with pytest.raises(GeError, match="`velocity` must be a variable or a RefData: got a Neg"):
        graph_of(lambda var, velocity, grad: Coast(var, -velocity, grad), 3).check()
