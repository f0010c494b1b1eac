"""Importing ONNX: structure, old opsets, and bad files. ONNX Runtime gives the expected values."""

import random

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import TensorProto, helper, numpy_helper, parser

import ge
import ge.onnx
from ge.error import GeError
from ge.onnx import backend


def model(text, opset=18):
    return parser.parse_model(f'<ir_version: 10, opset_import: ["": {opset}, "my": 1]> {text}')


def load(proto):
    return ge.onnx.load(proto.SerializeToString())


def floats(*shape):
    return np.random.default_rng(len(shape)).standard_normal(shape).astype(np.float32)


def assert_matches_onnx_runtime(proto, *runs):
    """Each run is a list of feeds. All go through one compiled graph."""
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    peer = onnxruntime.InferenceSession(proto.SerializeToString(), options)
    graph = load(proto)
    graph.check()
    for optimize in (False, True):
        compiled = ge.compile(graph, optimize=optimize)
        for run in runs:
            feeds = dict(zip(compiled.input_names, map(np.asarray, run), strict=True))
            for got, expected in zip(compiled.run(feeds), peer.run(None, feeds), strict=True):
                np.testing.assert_allclose(got, expected, rtol=1e-4, atol=1e-5, strict=True)


def refusal(proto, code):
    with pytest.raises(GeError, match=rf"error\[{code}\]") as caught:
        load(proto)
    return str(caught.value)


DENSE = """g (float[batch, 2] x) => (float[batch, 2] y, float[batch, 2] z)
    <float[2, 2] w = {1, 2, 3, 4}> { p = MatMul(x, w) y = Relu(p) z = Identity(y) }"""


def test_a_model_becomes_ge_operators_and_keeps_its_names():
    graph = load(model(DENSE))
    types = {node.name: node.type for node in graph.get_all_nodes()}
    assert types == {"x": "Data", "w": "Const", "p": "BatchMatMulV2", "y": "Relu", "z": "Identity"}
    (product,) = ge.compile(graph, outputs=["p:0"])(x=np.ones((1, 2), np.float32))
    assert product.tolist() == [[4, 6]]


def test_a_model_loads_from_a_path_and_survives_being_saved_as_air(tmp_path):
    onnx.save(model(DENSE), tmp_path / "dense.onnx")
    ge.onnx.load(tmp_path / "dense.onnx").save_to_air(str(tmp_path / "dense.air"))
    for name in ("dense.onnx", "dense.air"):
        y, _ = ge.compile(ge.load(tmp_path / name))(np.array([[1, -1], [2, 1]], np.float32))
        assert y.tolist() == [[0, 0], [5, 8]]


def test_nodes_out_of_order_and_weights_among_the_inputs():
    proto = model(DENSE)
    nodes = list(proto.graph.node)[::-1]
    del proto.graph.node[:]
    proto.graph.node.extend(nodes)
    proto.graph.input.append(helper.make_tensor_value_info("w", TensorProto.FLOAT, [2, 2]))
    assert_matches_onnx_runtime(proto, [floats(3, 2)])


OLD_FORMS = {
    "softmax over the trailing axes": (11, "y = Softmax<axis = 1>(x)"),
    "softmax over the last axis": (11, "y = LogSoftmax<axis = 3>(x)"),
    "hardmax": (11, "y = Hardmax<axis = 2>(x)"),
    "clip": (7, "y = Clip<min = -0.5, max = 0.25>(x)"),
    "slice": (9, "y = Slice<starts = [1, -3], ends = [9, -1], axes = [1, 3]>(x)"),
    "pad": (10, "y = Pad<pads = [0, 0, 1, 2, 0, 0, 2, 0], value = 7.0>(x)"),
    "reduce": (11, "y = ReduceLogSumExp<axes = [0, -1], keepdims = 0>(x)"),
    "reduce everything": (11, "y = ReduceMean(x)"),
    "split": (11, "a, y = Split<axis = 3, split = [1, 4]>(x)"),
    "split evenly": (11, "a, y = Split<axis = 2>(x)"),
    "squeeze": (11, "a = Unsqueeze<axes = [0, 5]>(x) y = Squeeze<axes = [-1]>(a)"),
    "top k": (9, "y, i = TopK<k = 2, axis = 2>(x)"),
    "dropout": (7, "y = Dropout<ratio = 0.5>(x)"),
    "upsample": (7, 'y = Upsample<mode = "linear", scales = [1.0, 1.0, 2.0, 1.5]>(x)'),
    "resize": (10, "s = Constant<value = float[4] {1, 1, 2, 3}>() y = Resize(x, s)"),
    "shrink": (10, "s = Constant<value = float[4] {1, 1, 1.5, 0.6}>() y = Resize(x, s)"),
}


@pytest.mark.parametrize(("opset", "body"), OLD_FORMS.values(), ids=OLD_FORMS)
def test_old_opsets(opset, body):
    proto = model(f"g (float[n, 3, 4, 5] x) => (float[] y) {{ {body} }}", opset)
    assert_matches_onnx_runtime(proto, [floats(2, 3, 4, 5)], [floats(1, 3, 4, 5)])


def test_batch_norm_with_statistics_for_every_element():
    text = """g (float[n, 2, 3] x, float[2, 3] s, float[2, 3] b, float[2, 3] m, float[2, 3] v)
        => (float[] y) { y = BatchNormalization<spatial = 0>(x, s, b, m, v) }"""
    p = floats(2, 3)
    assert_matches_onnx_runtime(model(text, 7), [floats(4, 2, 3), p, p + 1, -p, p * p])


def test_suppression_on_many_boxes():
    text = """g (float[2, n, 4] boxes, float[2, 3, n] scores, int64[1] most) => (int64[] y)
        <float[1] overlap = {0.2}, float[1] least = {0.3}> {
        y = NonMaxSuppression(boxes, scores, most, overlap, least) }"""
    runs = [
        [floats(2, n, 4), floats(2, 3, n), [most]] for n, most in [(40, 5), (25, 2**62), (1, 0)]
    ]
    assert_matches_onnx_runtime(model(text), *runs)


@pytest.mark.parametrize("mode", ["avg", "max"])
def test_regions_of_any_size_and_over_the_edge(mode):
    text = f"""g (float[2, 3, 9, 7] x, float[n, 4] regions, int64[n] images) => (float[] y) {{
        y = RoiAlign<mode = "{mode}", output_height = 2, output_width = 3, spatial_scale = 0.5>
            (x, regions, images) }}"""
    regions = np.array([[1, 2, 13, 17], [-6, 3, 4, 25], [5, 5, 6, 7]], np.float32)
    assert_matches_onnx_runtime(model(text), [floats(2, 3, 9, 7), regions, [1, 0, 1]])


@pytest.mark.parametrize("attributes", ["sorted = 0", "axis = -1", "axis = 1, sorted = 0"])
def test_unique(attributes):
    text = f"""g (float[2, n, m] x) => (float[] y, int64[] first, int64[] where, int64[] counts) {{
        y, first, where, counts = Unique<{attributes}>(x) }}"""
    runs = [[np.sign(floats(2, n, m))] for n, m in [(30, 1), (2, 40), (1, 1)]]
    assert_matches_onnx_runtime(model(text), *runs)


def test_a_zero_in_reshape_copies_even_from_an_empty_tensor():
    text = "g (float[2, n, 4] x, int64[4] s) => (float[] y) { y = Reshape(x, s) }"
    runs = [[floats(2, n, 4), [0, 0, 2, 2]] for n in (3, 0)]
    assert_matches_onnx_runtime(model(text), *runs)


def test_branches_read_from_every_enclosing_graph():
    text = """g (bool[1] a, bool b, float[n] x, float[n] y) => (float[] z) <float k = {3}> {
        z = If(a) <
            then_branch = t () => (float[] r) {
                s = Mul(x, k)
                r = If(b) <then_branch = tt () => (float[] u) { u = Add(s, y) },
                           else_branch = te () => (float[] v) { v = Concat<axis = 0>(x, s) }>
            },
            else_branch = e () => (float[] q) { q = Sub(y, k) }>
    }"""
    runs = [[[a], b, floats(2), floats(2) + 1] for a in (True, False) for b in (True, False)]
    assert_matches_onnx_runtime(model(text), *runs)


def test_a_loop_stops_at_its_count_or_its_condition_and_stacks_its_results():
    text = """g (int64 most, bool start, float[2] x) => (float[] last, int64[] steps, float[] all)
        <float bound = {20}> {
        last, steps, all = Loop(most, start, x) <body = b (int64 i, bool c, float[] v)
            => (bool more, float[] grown, int64 step, float[2] seen) {
            grown = Concat<axis = 0>(v, x)
            total = ReduceL1<keepdims = 0>(grown)
            more = Less(total, bound)
            step = Identity(i)
            seen = Mul(x, total)
        }>
    }"""
    x = np.array([1, -2], np.float32)
    assert_matches_onnx_runtime(
        model(text), [3, True, x], [99, True, x], [0, True, x], [5, False, x]
    )


def test_scan_follows_its_axes_and_directions():
    text = """g (float[2] start, float[2, n] x) => (float[] sum, float[] sums) {
        sum, sums = Scan(start, x) <num_scan_inputs = 1, scan_input_axes = [1],
            scan_input_directions = [1], scan_output_axes = [-1], scan_output_directions = [1],
            body = b (float[2] s, float[2] v) => (float[2] t, float[2] u) {
                t = Add(s, v)
                u = Mul(t, start)
            }>
    }"""
    assert_matches_onnx_runtime(model(text), [floats(2), floats(2, 5)], [floats(2), floats(2, 1)])


def test_sequences_inside_a_graph():
    text = """g (float[n, 2] x, int64 i) => (float[] a, float[] b, float[] c, int64 count)
        <int64 zero = {0}, int64 two = {2}> {
        rows = SplitToSequence<keepdims = 0>(x)
        a = SequenceAt(rows, i)
        pairs = SplitToSequence(x, two)
        b = SequenceAt(pairs, i)
        count = SequenceLength(pairs)
        minus = Neg(x)
        s1 = SequenceConstruct(x, x)
        s2 = SequenceInsert(s1, minus, zero)
        s3 = SequenceErase(s2)
        c = ConcatFromSequence<axis = 1, new_axis = 1>(s3)
    }"""
    assert_matches_onnx_runtime(model(text), [floats(5, 2), -1], [floats(4, 2), 1])


FUNCTION = '<domain: "my", opset_import: ["": 18, "my": 1]>'


def test_functions_nest_and_take_attributes_and_optional_inputs():
    text = f"""g (float[n] x) => (float[n] y) <float top = {{0.5}}> {{
            a = my.Outer<slope = 0.25>(x)
            y = my.Inner(a, top)
        }}
        {FUNCTION} Outer <slope> (x) => (y) {{ y = my.Inner<alpha: float = @slope>(x) }}
        {FUNCTION} Inner <alpha: float = 3.0> (x, high) => (y) {{
            a = LeakyRelu<alpha: float = @alpha>(x)
            y = Clip(a, "", high)
        }}"""
    compiled = ge.compile(load(model(text)), outputs=["a", "y"])
    a, y = compiled(np.array([-4, 0.25, 2], np.float32))
    assert (a.tolist(), y.tolist()) == ([-1, 0.25, 2], [-3, 0.25, 0.5])


def test_functions_that_never_end_or_explode_are_refused():
    graph = "g (float x) => (float y) { y = my.F0(x) }"
    endless = f"{graph} {FUNCTION} F0 (x) => (y) {{ y = my.F0(x) }}"
    assert "calls itself" in refusal(model(endless), "parse")
    doubling = [
        f"{FUNCTION} F{i} (x) => (y) {{ a = my.F{i + 1}(x) y = my.F{i + 1}(a) }}" for i in range(30)
    ]
    leaf = f"{FUNCTION} F30 (x) => (y) {{ y = Neg(x) }}"
    assert "nodes" in refusal(model(" ".join([graph, *doubling, leaf])), "limit")


def test_one_error_lists_every_unknown_operator():
    text = """g (bool c, float x) => (float y) {
        a = my.Warp(x)
        b = Frobnicate(a)
        y = If(c) <then_branch = t () => (float u) { u = my.Warp(b) },
                   else_branch = e () => (float v) { v = Relu(b) }>
    }"""
    assert "Frobnicate (1 node), my.Warp (2 nodes)" in refusal(model(text), "unsupported")


BAD_NODES = [
    ("y = Relu<gain = 2>(x)", "unsupported", '"gain" is not known'),
    ("y = Relu(x, x)", "parse", "2 inputs, and takes 1"),
    ("y = Add(x)", "missing-input", "input 1 is missing"),
    ("y = Relu(nowhere)", "parse", '"nowhere"'),
    ("y = Relu(x) y = Neg(x)", "parse", "defined twice"),
    ("a = Relu(y) y = Neg(a)", "cycle", "computed from itself"),
    ("y, z = Relu(x)", "unsupported", 'no output "z"'),
    ("y = Concat(x, x)", "bad-attribute", "`axis` is missing"),
    ('y = Elu<alpha = "big">(x)', "bad-attribute", "`alpha` must be a float"),
    ('y = Gelu<approximate = "fast">(x)', "unsupported", '"fast"'),
    ("y = Cast<to = 8>(x)", "unsupported", "STRING"),
    ("y = SequenceConstruct(x)", "unsupported", "sequence"),
]


@pytest.mark.parametrize(("body", "code", "cause"), BAD_NODES)
def test_a_bad_node_is_refused_with_its_cause(body, code, cause):
    assert cause in refusal(model(f"g (float[2] x) => (float[] y) {{ {body} }}", 20), code)


def test_an_opset_from_the_future_is_refused():
    assert "opset 99" in refusal(model(DENSE, 99), "unsupported")


def returning(**weights):
    graph = helper.make_graph([], "g", [], [onnx.ValueInfoProto(name="w")], **weights)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)])


@pytest.mark.parametrize(
    "name", ["FLOAT16", "BFLOAT16", "DOUBLE", "INT8", "UINT16", "INT32", "UINT32", "UINT64", "BOOL"]
)
def test_listed_elements(name):
    number = TensorProto.DataType.Value(name)
    values = np.array([0, 1, -3]).astype(helper.tensor_dtype_to_np_dtype(number))
    proto = returning(initializer=[helper.make_tensor("w", number, [3], values)])
    np.testing.assert_array_equal(ge.compile(load(proto))()[0], values, strict=True)


def test_a_listed_element_that_its_type_cannot_hold_is_refused():
    weight = TensorProto(name="w", data_type=TensorProto.UINT8, dims=[1], int32_data=[256])
    with pytest.raises(GeError, match="a uint8 tensor lists the number 256"):
        load(returning(initializer=[weight]))


@pytest.mark.parametrize("indices", [[1, 5], [[0, 1], [1, 2]]])
def test_sparse_weights(indices):
    def sparse(shape):
        values = numpy_helper.from_array(np.array([7, 9], np.float32), "w")
        tensor = helper.make_sparse_tensor(
            values, numpy_helper.from_array(np.array(indices)), shape
        )
        return returning(sparse_initializer=[tensor])

    assert ge.compile(load(sparse([2, 3])))()[0].tolist() == [[0, 7, 0], [0, 0, 9]]
    assert "outside" in refusal(sparse([2, 2]), "parse")
    assert "sparse" in refusal(sparse([2**16, 2**16]), "limit")


def save_external(path, **entries):
    tensor = TensorProto(name="w", data_type=TensorProto.UINT8, dims=[2], data_location=1)
    for key, value in entries.items():
        tensor.external_data.add(key=key, value=str(value))
    path.write_bytes(returning(initializer=[tensor]).SerializeToString())
    return path


@pytest.fixture
def folder(tmp_path):
    """A model's folder with a file of weights in it, and another beside it."""
    (tmp_path / "model" / "data").mkdir(parents=True)
    (tmp_path / "model" / "data" / "w.bin").write_bytes(bytes([1, 2, 3]))
    (tmp_path / "other.bin").write_bytes(bytes([4, 5, 6]))
    (tmp_path / "model" / "link.bin").symlink_to(tmp_path / "other.bin")
    return tmp_path / "model"


def test_external_data(folder):
    path = save_external(folder / "m.onnx", location="data/w.bin", offset=1)
    assert ge.compile(ge.onnx.load(path))()[0].tolist() == [2, 3]
    with pytest.raises(GeError, match="load the model by its path"):
        ge.onnx.load(path.read_bytes())


def test_external_data_in_a_cache_of_links(folder):
    (folder / "m.onnx").symlink_to(save_external(folder.parent / "blob", location="link.bin"))
    assert ge.compile(ge.load(folder / "m.onnx"))()[0].tolist() == [4, 5]


@pytest.mark.parametrize(
    ("entries", "cause"),
    [
        ({"location": "../other.bin"}, "outside the model's folder"),
        ({"location": "{parent}/other.bin"}, "outside the model's folder"),
        ({"location": "link.bin"}, "outside the model's folder"),
        ({"location": "data"}, "not a regular file"),
        ({"location": "gone.bin"}, "gone.bin"),
        ({"location": "data/w.bin", "offset": "2"}, "has 3"),
        ({"location": "data/w.bin", "offset": "-1"}, "offset"),
        ({"location": "data/w.bin", "length": "3"}, "needs 2 bytes"),
    ],
)
def test_bad_external_data(folder, entries, cause):
    entries = {key: value.format(parent=folder.parent) for key, value in entries.items()}
    with pytest.raises(GeError, match=cause):
        ge.onnx.load(save_external(folder / "m.onnx", **entries))


def test_a_damaged_file_is_refused_or_runs():
    whole = model(DENSE).SerializeToString()
    rng = random.Random(0)
    damaged = [whole[:length] for length in range(len(whole))]
    for _ in range(1500):
        at = rng.randrange(len(whole))
        damaged.append(whole[:at] + rng.randbytes(1) + whole[at + 1 :])
    refused = 0
    for data in damaged:
        try:
            ge.compile(ge.onnx.load(data))(floats(1, 2))
        except (GeError, TypeError, ValueError) as error:
            assert "error[internal]" not in str(error)
            refused += 1
    assert len(whole) // 2 < refused < len(damaged)


def test_the_backend_interface():
    x = floats(3, 2)
    assert backend.supports_device("CPU") and not backend.supports_device("CUDA:1")
    assert backend.is_compatible(model(DENSE)) and not backend.is_compatible(model(DENSE, 99))
    expected = np.maximum(x @ [[1, 2], [3, 4]], 0)
    for feeds in (x, [x], {"x": x}):
        np.testing.assert_allclose(backend.run_model(model(DENSE), feeds)["z"], expected, 1e-5)
    node = helper.make_node("Clip", ["x", "", "top"], ["y"])
    np.testing.assert_array_equal(backend.run_node(node, [x, np.float32(0)])[0], np.minimum(x, 0))
    with pytest.raises(ValueError, match="CUDA"):
        backend.prepare(model(DENSE), "CUDA")


@pytest.mark.parametrize("optimize", [False, True])
def test_a_softmax_after_a_cast_to_float16_is_rounded_once(optimize):
    text = "g (float[n] x) => (float16[n] y) { half = Cast<to = 10>(x) y = Softmax(half) }"
    (y,) = ge.compile(load(model(text)), optimize=optimize)(np.zeros(70_000, np.float32))
    np.testing.assert_array_equal(y, np.full(70_000, 1 / 70_000, np.float16), strict=True)
