"""What exporters really write, and GE's operators for it, compared with ONNX Runtime."""

import subprocess
import sys

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import TensorProto, helper

import ge
import ge.debug
import ge.onnx
from ge.error import GeError
from test_onnx_import import assert_matches_onnx_runtime, floats, load, model, refusal, returning


def onnx_runtime(proto, feeds):
    return onnxruntime.InferenceSession(proto.SerializeToString()).run(None, feeds)


@pytest.fixture(params=["imported", "saved"])
def imported(request, tmp_path):
    """Loads a model, at once or through a .air file."""

    def through_air(proto):
        load(proto).save_to_air(str(tmp_path / "m.air"))
        return ge.load(tmp_path / "m.air")

    return load if request.param == "imported" else through_air


@pytest.mark.parametrize("name", ["sequence", "-1", "*", "?"])
def test_axes_of_one_name_may_differ(imported, name):
    proto = model("""g (float[b, s] x, float[b, s] y) => (float[] z, float[] p) {
        z = Concat<axis = 1>(x, y)  t = Transpose(x)  p = MatMul(t, y) }""")
    for value in proto.graph.input:
        value.type.tensor_type.shape.dim[1].dim_param = name
    compiled = ge.compile(imported(proto))
    for lengths in [(3, 3), (3, 5), (1, 4), (2, 2)]:
        feeds = {key: floats(2, n) for key, n in zip("xy", lengths, strict=True)}
        for got, expected in zip(compiled.run(feeds), onnx_runtime(proto, feeds), strict=True):
            np.testing.assert_allclose(got, expected, rtol=1e-5, strict=True)


def test_axes_of_one_name_that_can_never_agree():
    text = """g (float[s] past, float[1] new, float[s] mask) => (float[] y) {
        all = Concat<axis = 0>(past, new)  a = Unsqueeze<axes = [0]>(all)  y = MatMul(a, mask) }"""
    assert_matches_onnx_runtime(model(text, 11), [floats(3), floats(1), floats(4)])


DEFAULTS = """g (float[n, 2] x, float[2, m] w, int64[2] shape, float unused) => (float[] y)
    <float[2, 2] w = {1, 2, 3, 4}, int64[2] shape = {-1, 1}, float unused = {0}> {
    p = MatMul(x, w)
    yes = Constant<value = bool {1}>()
    y = If(yes) <then_branch = t () => (float[] a) { a = Reshape(p, shape) },
                 else_branch = e () => (float[] b) { b = Identity(w) }>
}"""


def test_an_input_with_an_initializer_is_a_constant_until_it_is_fed(imported):
    proto, x = model(DEFAULTS), floats(3, 2)
    graph = imported(proto)
    assert {node.name: node.type for node in graph.get_direct_nodes()}["w"] == "Const"
    compiled = ge.compile(graph)
    assert compiled.input_names == ["x"]
    wider, rows = {"w": floats(2, 4)}, {"shape": np.array([0, -1])}
    for more in [{}, wider, rows, wider | rows, {"unused": floats()}, {"w": -floats(2, 4)}, {}]:
        (expected,) = onnx_runtime(proto, {"x": x, **more})
        for (got,) in (compiled(x, **more), compiled.run({**more, "x": x})):
            np.testing.assert_allclose(got, expected, rtol=1e-5, strict=True)
    with pytest.raises(GeError, match="must have shape"):
        compiled(x, w=floats(3, 2))
    with pytest.raises(GeError, match="not fed"):
        compiled(**wider)
    with pytest.raises(GeError, match='no input "p"'):
        compiled(x, p=x)


def test_the_command_and_the_debugger_override_an_initializer(tmp_path):
    proto, feeds = model(DEFAULTS), {"x": floats(3, 2), "w": floats(2, 4)}
    (expected,) = onnx_runtime(proto, feeds)
    (tmp_path / "m.onnx").write_bytes(proto.SerializeToString())
    np.savez(tmp_path / "feeds.npz", **feeds)
    words = ["run", "m.onnx", "--input", "feeds.npz", "--output", "out.npz"]
    subprocess.run([sys.executable, "-m", "ge", *words], cwd=tmp_path, check=True)
    np.testing.assert_allclose(*np.load(tmp_path / "out.npz").values(), expected, rtol=1e-5)
    (rounded,) = ge.debug.rehearse_float16(ge.load(tmp_path / "m.onnx"), feeds).outputs
    np.testing.assert_allclose(rounded, expected, atol=0.02)


def test_every_tensor_is_found_by_its_name(imported):
    proto = model("""g (float[4] x) => (float[] y) {
        a, b = Split<num_outputs = 2>(x)  same = Identity(b)  fed = Identity(x)  kept = Dropout(a)
        axes = Constant<value_ints = [0]>()  y = Unsqueeze(kept, axes)
        k = Constant<value_ints = [1]>()  top, place = TopK(x, k) }""")
    proto.graph.node[-1].output[1] = "a:1"
    names, feeds = [name for node in proto.graph.node for name in node.output], {"x": floats(4)}
    results = ge.compile(imported(proto), outputs=names).run(feeds)
    del proto.graph.output[:]
    proto.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    for got, expected in zip(results, onnx_runtime(proto, feeds), strict=True):
        np.testing.assert_array_equal(got, expected, strict=True)


@pytest.mark.parametrize(("axis", "new_axis"), [(0, 0), (1, 0), (-1, 0), (0, 1), (2, 1), (-1, 1)])
def test_a_loop_appends_to_a_sequence(axis, new_axis):
    grow = "Add(v, x)" if new_axis else f"Concat<axis = {axis}>(v, x)"
    text = f"""g (int64 n, float[2, m, 3] x) => (float[] y, int64 count, float[] last)
        <bool yes = {{1}}, int64 back = {{-1}}> {{
        none = SequenceEmpty<dtype = 1>()
        all, end = Loop(n, yes, none, x) <body = b (int64 i, bool c, seq(float[]) s, float[] v)
            => (bool d, seq(float[]) t, float[] w) {{
            d = Cast<to = 9>(yes)  t = SequenceInsert(s, v)  w = {grow}
        }}>
        y = ConcatFromSequence<axis = {axis}, new_axis = {new_axis}>(all)
        count = SequenceLength(all)
        last = SequenceAt(all, back)
    }}"""
    assert_matches_onnx_runtime(model(text), [3, floats(2, 4, 3)], [1, floats(2, 1, 3)])


@pytest.mark.parametrize("split", ["int64[k] split", "int64 split"])
@pytest.mark.parametrize("axis", [0, 1, -1])
def test_a_split_by_computed_sizes_is_edited_and_joined(split, axis):
    text = f"""g (float[5, 5, 5] x, {split}, int64 i)
        => (float[] a, float[] b, float[] c, float[] d) {{
        parts = SplitToSequence<axis = {axis}>(x, split)
        a = ConcatFromSequence<axis = {axis}>(parts)
        b = SequenceAt(parts, i)
        fewer = SequenceErase(parts, i)
        more = SequenceInsert(fewer, x, i)
        c = ConcatFromSequence<axis = {axis}>(more)
        count = SequenceLength(parts)
        none = SequenceEmpty()
        each = Loop(count, "", none) <body = b (int64 j, bool go, seq(float[]) s)
            => (bool on, seq(float[]) t) {{
            on = Identity(go)  part = SequenceAt(parts, j)  soft = Softmax<axis = {axis}>(part)
            t = SequenceInsert(s, soft)
        }}>
        d = ConcatFromSequence<axis = {axis}>(each)
    }}"""
    splits = [[1, 3, 1], [4, 1]] if "[" in split else [2, 3]
    runs = [[floats(5, 5, 5), sizes, i] for sizes in splits for i in (1, -1)]
    assert_matches_onnx_runtime(model(text), *runs)


def test_branches_give_sequences():
    text = """g (bool c, float[n, 2] x, int64 i) => (float[] y, float[] z) {
        s = If(c) <then_branch = t () => (seq(float[]) a) {
                       a = SplitToSequence<axis = 1, keepdims = 0>(x) },
                   else_branch = e () => (seq(float[]) b) {
                       m = Neg(x)  b = SequenceConstruct(x, m) }>
        y = SequenceAt(s, i)
        z = ConcatFromSequence<axis = 0>(s)
    }"""
    assert_matches_onnx_runtime(model(text), [True, floats(3, 2), 1], [False, floats(3, 2), -2])


@pytest.mark.parametrize(("sizes", "i"), [([1, 2], 0), ([2, 2], 2), ([2, 2], -3), ([1, 3], 0)])
def test_bad_sizes_positions_and_shapes_in_a_sequence_fail_the_run(sizes, i):
    text = """g (float[4, 2] x, int64[k] sizes, int64 i) => (float[] y) {
        parts = SplitToSequence(x, sizes)  more = SequenceInsert(parts, x)
        fewer = SequenceErase(more)
        rest = SequenceErase(fewer, i)  one = SequenceAt(parts, i)  all = SequenceInsert(rest, one)
        y = ConcatFromSequence<axis = 1>(all) }"""
    with pytest.raises(GeError, match=r"assertion-failed|index-out-of-range"):
        ge.compile(load(model(text)))(floats(4, 2), sizes, i)


def test_a_string_initializer_matters_only_if_it_is_read():
    proto = model("g (float[2] x) => (float[] y) { y = Neg(x) }")
    proto.graph.initializer.append(helper.make_tensor("labels", TensorProto.STRING, [1], [b"cat"]))
    assert_matches_onnx_runtime(proto, [floats(2)])
    proto.graph.node[0].input[0] = "labels"
    assert '"labels": the element type STRING' in refusal(proto, "unsupported")


@pytest.mark.parametrize("mmap", [False, True])
@pytest.mark.parametrize("values", [[], [7, 9]])
def test_external_data_of_length_0(tmp_path, values, mmap):
    tensor = TensorProto(name="w", data_type=TensorProto.UINT8, dims=[len(values)], data_location=1)
    tensor.external_data.add(key="location", value="w.bin")
    tensor.external_data.add(key="length", value="0")
    (tmp_path / "w.bin").write_bytes(bytes(values))
    (tmp_path / "m.onnx").write_bytes(returning(initializer=[tensor]).SerializeToString())
    assert ge.compile(ge.load(tmp_path / "m.onnx", mmap=mmap))()[0].tolist() == values


def test_reshape_with_allowzero_never_copies_a_length():
    proto = model(
        "g (float[n, 3] x, int64[2] s) => (float[] y) { y = Reshape<allowzero = 1>(x, s) }"
    )
    assert_matches_onnx_runtime(proto, *([floats(0, 3), s] for s in ([3, 0], [0, -1], [-1, 0])))
    with pytest.raises(GeError, match="shape-mismatch"):
        ge.compile(load(proto))(floats(2, 3), [0, 3])


LOOP = """last, y = Loop(count, "", x) <body = b (int64 i, bool c, float[] v)
    => (bool d, float[] u, float[] o) {{
    d = {}  u = Tanh(v)  o = Add(u, x) }}>"""
OWN_OPERATORS = {
    "a convolution of one axis": 'y = Conv<auto_pad = "SAME_LOWER", strides = [2]>(x, w)',
    "a transposed one": 'y = ConvTranspose<auto_pad = "SAME_UPPER", strides = [2]>(x, w)',
    "pools of one axis": """p, at = MaxPool<kernel_shape = [2], dilations = [2]>(x)
        q = AveragePool<kernel_shape = [2], auto_pad = "SAME_UPPER", strides = [2]>(p)
        y = LpPool<kernel_shape = [2]>(q)""",
    "three axes": """v = Unsqueeze(x, axes)  f = Unsqueeze(w, axes)  c = Conv(v, f)
        y = MaxPool<kernel_shape = [1, 1, 2]>(c)""",
    "attention": "v = Unsqueeze(x, one)  y = Attention<is_causal = 1, scale = 0.5>(v, v, v)",
    "capped attention": "v = Unsqueeze(x, one)  y = Attention<softcap = 2.0, scale = 0.5>(v, v, v)",
    "a resize of some axes": 'y = Resize<axes = [2], mode = "linear">(x, "", twice)',
    "a computed diagonal": "k = Size(w)  j = Sub(k, count)  y = Trilu<upper = 0>(x, j)",
    "a counted loop": LOOP.format("Identity(c)"),
    "a loop that data ends": LOOP.format("Less(i, two)"),
    "a scan": """start = ReduceMax<keepdims = 0>(x, one)
        last, y = Scan(start, x) <num_scan_inputs = 1, scan_input_axes = [1],
        body = b (float[] s, float[] v) => (float[] t, float[] u) { t = Add(s, v)  u = Neg(t) }>""",
}


@pytest.mark.parametrize("body", OWN_OPERATORS.values(), ids=OWN_OPERATORS)
def test_a_model_is_made_of_ges_own_operators(imported, body):
    text = f"""g (float[n, 2, m] x) => (float[] y) <float[2, 2, 2] w = {{1, 2, 3, 4, -1, 0, 2, 1}},
        int64[2] axes = {{2, 3}}, int64[1] one = {{1}}, int64 two = {{2}}, int64 count = {{7}},
        float[1] twice = {{2}}> {{ {body} }}"""
    proto = model(text, 23)
    assert not [node.type for node in imported(proto).get_all_nodes() if "Onnx" in node.type]
    assert_matches_onnx_runtime(proto, [floats(3, 2, 8)], [floats(1, 2, 7)])


def test_a_convolution_of_one_axis_fuses_with_its_activation():
    text = """g (float[1, 2, 64] x) => (float[] y) <float[1, 2, 2] w = {1, 2, 3, 4}> {
        c = Conv(x, w)  y = Relu(c) }"""
    rows = ge.debug.profile(load(model(text)), [floats(1, 2, 64)]).rows
    assert "conv+relu" in [row.kernel for row in rows]
