"""`check(device=True)`, `for_device()`, and the commands' `--device`."""

import json
import re
import runpy
import sys
import tarfile
import warnings
from contextlib import contextmanager

import ml_dtypes
import numpy as np
import pytest

import ge
from files.graphs import command
from ge.error import GeError
from ge.es import (
    GraphBuilder,
    InputType,
    control_dependency_scope,
    custom_kernel,
    custom_op,
    load_prototypes,
)
from ge.es import all as es
from ge.graph import DataType, Format
from support import ROOT, SHARED, f32, graph_of, lists, needs_recordings, succeed, this_line

HALF = DataType.DT_FLOAT16
TYPES = {
    "bool": DataType.DT_BOOL,
    "int8": DataType.DT_INT8,
    "uint8": DataType.DT_UINT8,
    "uint16": DataType.DT_UINT16,
    "int32": DataType.DT_INT32,
    "int64": DataType.DT_INT64,
    "float16": HALF,
    "bfloat16": DataType.DT_BF16,
    "float32": DataType.DT_FLOAT,
    "float64": DataType.DT_DOUBLE,
}


@contextmanager
def warnings_that(action):
    with warnings.catch_warnings():
        warnings.simplefilter(action)
        yield


def reports(graph):
    """What the device check holds against a graph, and the plain one does not."""

    def errors(device):
        try:
            with warnings_that("ignore"):
                graph.check(device=device)
        except GeError as error:
            return [text for text in str(error).split("\n\n") if text.startswith("error")]
        return []

    plain = set(errors(False))
    return [text for text in errors(True) if text not in plain]


def kinds(graph):
    return [node.type for node in graph.get_all_nodes()]


def mended(graph, *feeds):
    """The converted graph, which must pass, and give exactly the results of the original."""
    assert reports(graph)
    with warnings_that("error"):
        converted = graph.for_device()
    converted.check(device=True)
    ours, theirs = ([feed.copy() for feed in feeds] for _ in range(2))
    before, after = ge.compile(graph)(*ours), ge.compile(converted)(*theirs)
    for old, new in zip([*before, *ours], [*after, *theirs], strict=True):
        np.testing.assert_array_equal(new, old, strict=True)
    return converted


def typed(function, *types, shape=(2, 2)):
    """The graph of a function on inputs of these types, and feeds for it."""
    b = GraphBuilder()
    inputs = [b.create_input(i, shape=shape, data_type=TYPES[t]) for i, t in enumerate(types)]
    values = np.array([[3, 0], [100, 7]])
    feeds = [values.astype(getattr(ml_dtypes, name, name)) for name in types]
    return b.build_and_reset([function(*inputs)]), *feeds


def prototype(name, ports=".INPUT(x, TensorType::ALL()).OUTPUT(y, TensorType::ALL())"):
    return f"REG_OP({name}){ports}.OP_END_FACTORY_REG({name})"


def test_a_report_has_the_line_and_the_mend():
    b = GraphBuilder()
    x, y = b.create_input(0, shape=[2], data_type=HALF), b.create_input(1, shape=[2])
    graph, line = b.build_and_reset([x + y]), this_line()
    graph.check()
    (report,) = reports(graph)
    assert "`x1` is float16 and `x2` is float32" in report
    assert f"test_device.py:{line}" in report and "cast `x1` to float32" in report


@pytest.mark.parametrize("shape", [(2, 2), None])
@pytest.mark.parametrize(
    "function, types",
    [
        (es.Add, ["float16", "float32"]),
        (es.Sub, ["int64", "float16"]),
        (es.RealDiv, ["bfloat16", "float16"]),
        (es.Less, ["int32", "float32"]),
        (es.Maximum, ["uint8", "int8"]),
        (es.MatMul, ["float32", "float16"]),
        (lambda x, y: es.ConcatV2([x, y], 0), ["int32", "int64"]),
        (lambda c, x, y: es.SelectV2(c, x, y), ["bool", "float16", "float32"]),
        (es.Add, ["uint16", "uint16"]),
        (es.Sub, ["bool", "int8"]),
        (es.MatMul, ["int8", "int8"]),
        (es.Tril, ["bool"]),
        (lambda x: es.TopKV2(x, np.int64(1)).values, ["float32"]),
    ],
)
def test_casts_keep_the_results(function, types, shape):
    graph, *feeds = typed(function, *types, shape=shape)
    assert "Cast" in kinds(mended(graph, *feeds))


def test_a_tensor_that_is_cast_back_keeps_its_name():
    graph, feed = typed(lambda x: es.Add(x, x * x * x, node_name="y"), "uint16")
    (y,) = ge.compile(mended(graph, feed), outputs=["y:0"])(feed)
    np.testing.assert_array_equal(y, feed + feed**3, strict=True)


@pytest.mark.parametrize(
    "function, types",
    [
        (es.Mul, ["float16", "float32"]),
        (es.Add, ["float16", "float16"]),
        (lambda x: x * 2 + 1, ["float16"]),
        (lambda x, gamma: es.RmsNorm(x, gamma).y, ["float16", "float32"]),
        (lambda x, i: es.GatherV2(x, i, 0), ["float16", "int32"]),
        (lambda x, y: es.IdentityN([x, y], 2)[0], ["float16", "int32"]),
    ],
)
def test_what_ge_takes_passes(function, types):
    graph, *_ = typed(function, *types)
    graph.check(device=True)
    assert kinds(graph.for_device()) == kinds(graph)


@pytest.mark.parametrize(
    "function, types, message",
    [
        (lambda x, g: es.RmsNorm(x, g).y, ["float64"] * 2, "`x` is float64, but on a device Rms"),
        (es.MatMul, ["int64"] * 2, "`x1` is int64"),
        (lambda x, k: es.TopKV2(x, es.ReduceMin(k, [0, 1])).values, ["float32", "int64"], "`k`"),
    ],
)
def test_precision_is_never_given_up(function, types, message):
    graph, *_ = typed(function, *types)
    with pytest.warns(UserWarning, match=f"(?s){message}.*no cast mends this"):
        assert "Cast" not in kinds(graph.for_device())


def test_the_maximum_of_no_bools_stays_false():
    graph, _ = typed(lambda x: es.ReduceMax(x, [0]), "bool", shape=["n"])
    assert lists(ge.compile(mended(graph, np.zeros(0, bool)))(np.zeros(0, bool))) == [False]


@pytest.mark.parametrize(
    "function, name",
    [
        (lambda x: es.Adds(x, value=0.5), "bool"),
        (lambda x: es.UnsortedSegmentMaxD(x, np.int32([0, 0]), num_segments=2), "int8"),
    ],
)
def test_an_operator_whose_result_depends_on_the_type_is_left(function, name):
    with pytest.warns(UserWarning, match="no cast mends this"):
        assert "Cast" not in kinds(typed(function, name)[0].for_device())


def test_a_type_that_ge_lacks_is_reported():
    graph = graph_of(lambda x: es.Cast(x, dst_type=DataType.DT_UINT4), 1, shape=[2])
    (report,) = reports(graph)
    assert "uint4, a type that GE does not have" in report


def test_subgraphs_are_checked_in_their_owners_types():
    then = graph_of(lambda x, y: x + y, 2, "then")
    otherwise = graph_of(lambda x, y: es.Cast(x - 1.5, dst_type=DataType.DT_FLOAT), 2, "else")
    graph, _, *feeds = typed(
        lambda c, x, y: es.If(es.ReduceAll(c, [0, 1]), [x, y], 1, then, otherwise)[0],
        *["bool", "float16", "float32"],
    )
    promoted, number = reports(graph)
    assert "Add does not promote" in promoted and "a number is stored as float32" in number
    for condition in (True, False):
        mended(graph, np.full((2, 2), condition), *feeds)


def convolution(data=None, kernel=None, then=lambda y: y):
    b = GraphBuilder()
    x = b.create_input(0, shape=[1, 4, 4, 4])
    weights = b.create_const(np.arange(16, dtype=np.float32).reshape(1, 1, 4, 4))
    for tensor, layout in [(x, data), (weights, kernel)]:
        if layout is not None:
            tensor.set_format(layout)
    return b.build_and_reset([then(es.Conv2D(x, weights, strides=[1] * 4, pads=[0] * 4))])


IMAGE = np.arange(64, dtype=np.float32).reshape(1, 4, 4, 4)


def test_an_assumed_layout_is_reported_and_declared():
    (report,) = reports(convolution())
    assert "NHWC for `x`, and HWCN for `filter`" in report
    mended(convolution(), IMAGE)
    (report,) = reports(convolution(Format.FORMAT_NHWC))
    assert "assumed: HWCN for `filter`" in report
    assert not reports(convolution(Format.FORMAT_NHWC, Format.FORMAT_HWCN))


def test_declaring_one_layout_leaves_its_neighbours_as_they_were():
    def side_by_side(x):
        return es.AdaptiveAvgPool2d(x, output_size=[2, 2]), es.SpaceToDepth(x + 1, block_size=2)

    def in_turn(x):
        return es.ResizeNearestNeighborV2(es.AdaptiveAvgPool2d(x, output_size=[2, 2]), [2, 2])

    mended(graph_of(side_by_side, 1, shape=IMAGE.shape), IMAGE)
    mended(graph_of(in_turn, 1, shape=IMAGE.shape), IMAGE)


def test_a_default_data_format_that_a_label_overrules_is_set():
    def pool(x):
        return es.MaxPool(x, [1, 1, 2, 2], [1, 1, 2, 2], "VALID", node_name="pool")

    graph = graph_of(pool, 1, shape=IMAGE.shape, format=Format.FORMAT_NCHW)
    assert 'pass `data_format="NCHW"`' in reports(graph)[0]
    assert mended(graph, IMAGE).find_node_by_name("pool").get_attr("data_format") == "NCHW"


def producers(graph, name):
    return [node.name for node in graph.find_node_by_name(name).get_in_control_nodes()]


def test_unordered_accesses_get_edges_in_creation_order():
    b = GraphBuilder()
    v = b.create_variable(0, "v", value=f32([1, 2]))
    before = es.Neg(v, node_name="before")
    es.AssignAdd(v, f32([10, 10]), node_name="write")
    graph = b.build_and_reset([es.Abs(v, node_name="after"), before])
    first, second = reports(graph)
    assert 'this write of variable "v" after the read by Neg "before"' in first
    assert 'this read of variable "v" after the write by AssignAdd "write"' in second
    converted = mended(graph)
    assert [producers(converted, name) for name in ("write", "after")] == [["before"], ["write"]]
    assert lists(ge.compile(converted)()) == [[11, 12], [-1, -2]]


def test_accesses_that_edges_order_pass():
    b = GraphBuilder()
    v = b.create_variable(0, "v", value=f32([1, 2]))
    written = es.Assign(v, v * 2 + v)
    with control_dependency_scope([written]):
        b.build_and_reset([es.Neg(v), es.Abs(v)]).check(device=True)


def test_every_one_of_many_accesses_is_ordered():
    b = GraphBuilder()
    v, reads = b.create_input(0, shape=[2], type_str=InputType.REF_DATA), []
    for _ in range(70):
        reads.append(es.Neg(v))
        es.AssignAdd(v, f32([1, 1]))
    graph = b.build_and_reset(reads)
    assert len(reports(graph)) == 139
    mended(graph, f32([0, 5]))


def test_the_result_of_a_write_is_copied_before_the_next():
    b = GraphBuilder()
    v = b.create_variable(0, "v", value=f32([1]))
    first = es.AssignAdd(v, f32([1]))
    graph = b.build_and_reset([first - es.AssignAdd(first, f32([5]))])
    assert "TensorMove" in reports(graph)[0]
    assert lists(ge.compile(mended(graph))()) == [[-5]]


def test_a_cast_reads_a_variable_when_its_reader_did():
    b = GraphBuilder()
    v = b.create_variable(0, "v", value=np.float16([1]))
    doubled = es.Cast(es.Assign(v, v * 2), dst_type=DataType.DT_FLOAT)
    total = v + doubled
    es.Assign(v, np.float16([100]))
    assert lists(ge.compile(mended(b.build_and_reset([total])))()) == [[4]]


def test_a_write_in_a_subgraph_is_its_owners():
    inner = GraphBuilder("inner")
    write = es.AssignAdd(inner.create_variable(0, "v", value=f32([1])), inner.create_input(0))
    b = GraphBuilder()
    v = b.create_variable(0, "v", value=f32([1]))
    es.PartitionedCall([b.create_const(f32([2]))], 1, inner.build_and_reset([write]))
    graph = b.build_and_reset([es.Neg(v)])
    assert "after the write by PartitionedCall" in reports(graph)[0]
    assert lists(ge.compile(mended(graph))()) == [[-3]]


def test_no_edge_starts_at_a_node_that_may_be_skipped():
    b = GraphBuilder()
    v = b.create_variable(0, "v", value=f32([1]))
    sides = es.Switch(f32([5]), b.create_input(0, shape=[], data_type=DataType.DT_BOOL))
    es.Assign(v, sides.output_true), es.Assign(v, -sides.output_false)
    graph = b.build_and_reset([es.Neg(v)])
    assert [report.count("this read") for report in reports(graph)] == [1, 1]
    with pytest.warns(UserWarning, match="may be skipped"):
        converted = ge.compile(graph.for_device())
    assert [lists(converted(side)) for side in (True, False)] == [[[-5]], [[5]]]


@custom_op(prototype("DeviceHalve"))
def Halve(x):
    return x / 2


@custom_op(
    prototype(
        "DeviceBlend",
        ".INPUT(a, TensorType::ALL()).INPUT(b, TensorType::ALL()).ATTR(by, Float, 1)"
        ".OUTPUT(y, TensorType::ALL()).OUTPUT(z, TensorType::ALL())",
    )
)
def Blend(a, b, by):
    return Halve(a) + b * by, a


def blended():
    def blend(a, b):
        y, z = Blend(a, b, by=3, node_name="blend")
        return Halve(y) - z

    return typed(blend, "float16", "float32")


def test_compositions_are_inlined_at_every_depth():
    graph, *feeds = blended()
    assert "GE has no operator DeviceBlend: it is composed" in reports(graph)[0]
    assert not {"DeviceBlend", "DeviceHalve"} & set(kinds(mended(graph, *feeds)))


def test_an_inlined_write_keeps_its_place():
    @custom_op(prototype("DeviceBump"))
    def Bump(x):
        old = es.Neg(x)
        es.AssignAdd(x, f32([1]))
        return old

    b = GraphBuilder()
    v = b.create_variable(0, "v", value=f32([1]))
    graph = b.build_and_reset([Bump(v), es.Abs(v), Bump(v), es.Abs(v)])
    assert lists(ge.compile(mended(graph))()) == [[-1], [2], [-2], [3]]


def test_a_composition_with_a_subgraph_is_inlined_in_a_subgraph():
    @custom_op(prototype("DeviceCall"))
    def Call(x):
        return es.PartitionedCall([x], 1, graph_of(Halve, 1, "called"))[0]

    outer = graph_of(lambda x: Call(Call(x)), 1, "called")
    mended(*typed(lambda x: es.PartitionedCall([x], 1, outer)[0], "float16"))


def test_a_saved_composition_is_inlined_without_its_definition(tmp_path):
    graph, a, b = blended()
    graph.save_to_air(tmp_path / "in.air")
    convert = [sys.executable, "-m", "ge", "convert", "--device", "in.air", "out.air"]
    assert "inlined 3 composed operators" in succeed(convert, tmp_path)
    converted = ge.load(tmp_path / "out.air")
    converted.check(device=True)
    assert lists(ge.compile(converted)(a, b)) == [((a / 2 + b * 3) / 2 - a).tolist()]


def test_a_saved_body_is_not_used_for_an_edited_node(tmp_path):
    blended()[0].save_to_air(tmp_path / "in.air")
    program = """import ge
graph = ge.load("in.air")
graph.find_node_by_name("blend").set_attr("by", 4.0)
print(graph.for_device().find_node_by_name("blend").type)"""
    assert succeed([sys.executable, "-c", program], tmp_path) == "DeviceBlend\n"


def test_operators_that_ge_lacks_are_reported():
    kernel = custom_kernel(prototype("DeviceSort"), infer=lambda x: x)(np.sort)
    first, second = reports(graph_of(lambda x: es.OnnxDet(kernel(x)), 1, shape=[2, 2]))
    assert "GE has no operator DeviceSort" in first and "GE has no operator OnnxDet" in second


def test_a_node_that_has_no_outputs_is_reported(tmp_path):
    (tmp_path / "dynamo.pbtxt").write_text("""node { name: "x" op: "Data"
        attr { key: "[o]y" value { s: 'dtype: DT_FLOAT shape { dim: [1, 2, 4, 2] }' } } }
        node { name: "y" op: "GridSample" input: "x:0" input: "x:0" }""")
    with pytest.raises(GeError, match="a layout had to be assumed"):
        ge.load(tmp_path / "dynamo.pbtxt").check(device=True)


def test_a_header_is_its_owners_word(tmp_path):
    ports = ".INPUT(x, TensorType({DT_FLOAT})).OUTPUT(y, TensorType({DT_FLOAT}))"
    (tmp_path / "mine.h").write_text(prototype("DeviceOwn", ports) + prototype("DeviceBare", ports))
    mine = load_prototypes(tmp_path / "mine.h")
    graph, _ = typed(custom_op(mine.DeviceOwn)(lambda x: x + 1), "float32")
    graph.check(device=True)
    assert "DeviceOwn" in kinds(graph.for_device())
    assert not reports(typed(mine.DeviceBare, "float32")[0])
    assert "DeviceBare takes float32" in reports(typed(mine.DeviceBare, "float16")[0])[0]


def test_a_wrong_graph_is_not_converted():
    with pytest.raises(GeError, match="shape-mismatch"):
        graph_of(lambda x: x + f32([1, 2, 3]), 1, shape=[2]).for_device()


def test_the_commands(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    graph, *feeds = typed(lambda x, y: es.RmsNorm(x + y, y).y, "float16", "float64")
    graph.save_to_air("in.air")
    command("check", "in.air")
    assert "note: prototypes do not say" in command("check", "--device", "in.air", status=1).stdout
    found = json.loads(command("check", "--device", "--json", "in.air", status=1).stdout)
    assert (len(found["problems"]), found["ok"], found["cannot_run"]) == (2, False, {})
    done = command("convert", "--device", "in.air", "out.air", status=1)
    assert "added 1 cast" in done.stdout and "RmsNorm takes" in done.stdout
    assert "1 problem could not be mended" in done.stderr
    assert lists(ge.compile(ge.load("out.air"))(*feeds)) == lists(ge.compile(graph)(*feeds))


@needs_recordings
def test_only_the_onnx_family_is_missing_from_ge():
    files = (SHARED / "reference").glob("*operators.jsonl")
    known = {json.loads(line)["type"] for file in files for line in file.read_text().splitlines()}
    for header in (ROOT / "crates/ge-ops/prototypes").glob("*.h"):
        names = set(re.findall(r"^REG_OP\((\w+)\)", header.read_text(), re.MULTILINE))
        assert names - known == (names if header.stem == "onnx" else set()), header.name


@needs_recordings
def test_the_dumps_that_ge_wrote_get_no_report():
    dumps = list((SHARED / "real-dumps").glob("*_ge_*"))
    assert len(dumps) == 4 and not any(reports(ge.load(dump)) for dump in dumps)


# Each report on torchair's graphs, under its explanation.
EXPLAINED = [
    # These were recorded in float32 on a CPU, and the prototypes list only narrower types.
    "`query` is float32, but on a device (Flash|FusedInfer|IncreFlash)Attention(Score)? takes",
    "`x` is float32, but on a device Conv2DTranspose takes float16 or int8 or bfloat16",
    # torchair writes Python's integers as int64, whatever the port lists.
    "`input_size` is int64, but on a device Conv2DBackpropInput takes int32",
    "`k` is int64, but on a device TopKV2 takes int32",
    "`normalized_shape` is int64, but on a device LayerNormV4 takes int32",
    "`scalar` is int64, but on a device ForeachNorm takes",
    # Masks reach ports of `BasicType`, which has no bool.
    "`x` is bool, but on a device (IndexByTensor|Tril) takes a numeric type",
    # torchair mixes an int32 size with an int64 one, and neither prototype promotes.
    r"`x\d` is int(32|64) and `x\d` is int(32|64), but on a device (Pack|Sub) does not promote",
    # The padding of integer labels is written as a float.
    "`x` is int64 and `constant_values` is float32, but on a device PadV3 does not promote",
    # torchair labels the images of other operators, but not those of GridSampler2D.
    "a layout had to be assumed: NCHW for `x`\n  GridSampler2D",
]


@needs_recordings
def test_each_report_on_a_clients_graphs_is_explained_and_mending_keeps_the_results(tmp_path):
    with tarfile.open(SHARED / "client-graphs/models.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    check = runpy.run_path(str(SHARED / "client-graphs/check.py"))["check"]
    used = set()
    for path in sorted(tmp_path.glob("*/graph.air")):
        graph = ge.load(path)
        found = reports(graph)
        for report in found:
            reasons = [reason for reason in EXPLAINED if re.search(reason, report)]
            assert reasons, f"{path.parent.name}: {report}"
            used.update(reasons)
        if found:
            with warnings_that("ignore"):
                graph.for_device().save_to_air(path)
            assert all("no cast mends" in report for report in reports(ge.load(path)))
            check(path.parent)
    assert used == set(EXPLAINED)
