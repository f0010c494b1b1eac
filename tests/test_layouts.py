"""A layout spreads through the operators that keep their axes, and decides where channels are."""

import numpy as np
import pytest

import ge
from ge.error import GeError
from ge.es import GraphBuilder, custom_op
from ge.es import all as es
from ge.graph import DataType, DumpFormat, Format

NCHW, NHWC, HWCN = Format.FORMAT_NCHW, Format.FORMAT_NHWC, Format.FORMAT_HWCN
X = np.random.default_rng(0).standard_normal((2, 4, 4, 4)).astype(np.float32)
W = np.random.default_rng(1).standard_normal((4, 4, 1, 1)).astype(np.float32)
V = np.array([0.5, 1, 2, 3], np.float32)
ONES, NO_PADS = [1] * 4, [0] * 4


def image(builder, layout=Format.FORMAT_ND, index=0):
    return builder.create_input(index, shape=list(X.shape), format=layout)


def assert_gives(graph, feeds, *expected):
    graph.check()
    for optimize in (False, True):
        for got, wanted in zip(ge.compile(graph, optimize=optimize)(*feeds), expected, strict=True):
            np.testing.assert_allclose(got, wanted, rtol=1e-4, atol=1e-5, strict=True)


def doubled(x, rows):
    return x.repeat(2, rows).repeat(2, rows + 1)


def resize(x):
    return es.ResizeNearestNeighborV2(x, [8, 8])


def conv(x, **attrs):
    return es.Conv2D(x, W, strides=ONES, pads=NO_PADS, **attrs)


def lrn(x):
    squares = np.pad(x * x, [(0, 0), (1, 1), (0, 0), (0, 0)])
    return x / np.sqrt(1 + squares[:, :-2] + squares[:, 1:-1] + squares[:, 2:])


def standardized(x, axes):
    return (x - x.mean(axes, keepdims=True)) / np.sqrt(
        x.var(axes, keepdims=True) + np.float32(1e-4)
    )


def subgraph(name, build, count=1):
    builder = GraphBuilder(name)
    return builder.build_and_reset([build(*builder.create_inputs(count))])


def through_variable(x):
    variable = x.get_owner_builder().create_variable(0, "v", value=np.zeros_like(X))
    return es.Assign(variable, x)


def never(x):
    return es.Less(es.Size(x), 0)


KEEPERS = {
    "nothing": lambda x: x,
    "identity": es.Identity,
    "identities": lambda x: es.IdentityN([x])[0],
    "number": lambda x: x * 1.0,
    "broadcast": lambda x: es.Add(np.zeros((4, 1, 1), np.float32), x),
    "cast": lambda x: es.Cast(es.Cast(x, DataType.DT_DOUBLE), DataType.DT_FLOAT),
    "split": lambda x: es.ConcatV2(es.Split(1, x, 2), 1),
    "pad": lambda x: es.Slice(es.Pad(x, [[0, 1]] * 4), [0] * 4, list(X.shape)),
    "mean": lambda x: es.ReduceMean(es.Tile(x, ONES), np.zeros(0, np.int32), keep_dims=True),
    "collective": lambda x: es.HcomAllReduce(x, "sum", "hccl_world_group"),
    "variable": through_variable,
    "switch": lambda x: es.Merge(list(es.Switch(x, np.array(True)))).y,
    "if": lambda x: es.If(1, [x], 1, subgraph("a", es.Identity), subgraph("b", es.Neg))[0],
    "while": lambda x: es.While([x], 1, subgraph("c", never), subgraph("d", es.Neg))[0],
    "for": lambda x: es.For(0, 2, 1, [x], 1, subgraph("e", lambda _, x: -x, 2))[0],
}


@pytest.mark.parametrize("keeper", KEEPERS)
def test_a_label_spreads_forward(keeper):
    builder = GraphBuilder("g")
    y = resize(KEEPERS[keeper](image(builder, NCHW)))
    assert list(y.shape) == [2, 4, 8, 8]
    assert_gives(builder.build_and_reset([y]), [X], doubled(X, 2))


@pytest.mark.parametrize("keeper", KEEPERS)
def test_a_label_spreads_back_to_a_sibling_and_outdates_its_shape(keeper):
    builder = GraphBuilder("g")
    x = image(builder)
    y = resize(x)
    assert list(y.shape) == [2, 8, 8, 4]
    labelled = es.Identity(KEEPERS[keeper](x)).set_format(NCHW)
    assert list(y.shape) == [2, 4, 8, 8]
    labelled.set_format(Format.FORMAT_ND)
    assert list(y.shape) == [2, 8, 8, 4]
    labelled.set_format(NCHW)
    assert_gives(builder.build_and_reset([y]), [X], doubled(X, 2))


C = V.reshape(4, 1, 1)
POOLED = X.reshape(2, 4, 2, 2, 2, 2)
READERS = {
    "BiasAdd": (lambda x, _: es.BiasAdd(x, V), X + C),
    "PRelu": (lambda x, _: es.PRelu(x, V), np.where(X > 0, X, X * C)),
    "LRN": (lambda x, _: es.LRN(x, depth_radius=1), lrn(X)),
    "BatchNorm": (lambda x, _: es.BatchNorm(x, V, V).y, standardized(X, (0, 2, 3)) * C + C),
    "BNInfer": (lambda x, _: es.BNInfer(x, V, V, V, V, 0.0), (X - C) * np.sqrt(C) + C),
    "InstanceNorm": (
        lambda x, _: es.InstanceNorm(x, V, V, epsilon=1e-4).y,
        standardized(X, (2, 3)) * C + C,
    ),
    "GroupNorm": (lambda x, _: es.GroupNorm(x, V, V, 4).y, standardized(X, (2, 3)) * C + C),
    "MaxPool": (lambda x, k: es.MaxPool(x, k, k, "VALID"), POOLED.max((3, 5))),
    "AvgPoolV2": (lambda x, k: es.AvgPoolV2(x, k, k), POOLED.mean((3, 5))),
    "Pooling": (lambda x, _: es.Pooling(x, window=[2, 2], stride=[2, 2]), POOLED.max((3, 5))),
    "MaxPoolWithArgmaxV1": (
        lambda x, _: es.MaxPoolWithArgmaxV1(x, [1, 2, 2, 1], [1, 2, 2, 1], NO_PADS).y,
        POOLED.max((3, 5)),
    ),
    "OnnxMaxPool": (lambda x, _: es.OnnxMaxPool(x, [2, 2], [2, 2]), POOLED.max((3, 5))),
    "AdaptiveAvgPool2d": (lambda x, _: es.AdaptiveAvgPool2d(x, [2, 2]), POOLED.mean((3, 5))),
    "GlobalAveragePool": (lambda x, _: es.GlobalAveragePool(x), X.mean((2, 3), keepdims=True)),
    "SpaceToDepth": (
        lambda x, _: es.SpaceToDepth(x, 2),
        POOLED.transpose(0, 3, 5, 1, 2, 4).reshape(2, 16, 2, 2),
    ),
    "Resize": (lambda x, _: resize(x), doubled(X, 2)),
    "Conv2D": (
        lambda x, _: es.Conv2D(
            x,
            es.Identity(x.get_owner_builder().create_const(W).set_format(NCHW)),
            strides=ONES,
            pads=NO_PADS,
        ),
        np.einsum("nchw,oc->nohw", X, W[..., 0, 0]),
    ),
}


@pytest.mark.parametrize("layout", [NCHW, NHWC])
@pytest.mark.parametrize("reader", READERS)
def test_every_operator_with_a_channel_axis_obeys_a_label(reader, layout):
    build, expected = READERS[reader]
    order = (0, 1, 2, 3) if layout == NCHW else (0, 2, 3, 1)
    builder = GraphBuilder("g")
    y = build(es.Identity(image(builder, layout)), [(1, 1, 2, 2)[axis] for axis in order])
    assert_gives(builder.build_and_reset([y]), [X.transpose(order)], expected.transpose(order))


def test_data_format_is_a_label_too():
    builder = GraphBuilder("g")
    first = resize(es.BiasAdd(conv(image(builder), data_format="NCHW"), V))
    pooled = es.MaxPool(image(builder, index=1), ONES, ONES, "VALID", "NHWC")
    graph = builder.build_and_reset([first, es.LRN(pooled, depth_radius=1)])
    convolved = np.einsum("nchw,oc->nohw", X, W[..., 0, 0])
    last = lrn(X.transpose(0, 3, 1, 2)).transpose(0, 2, 3, 1)
    assert_gives(graph, [X, X], doubled(convolved + C, 2), last)


@pytest.mark.parametrize(
    "changer",
    [
        lambda x: es.Transpose(x, [0, 1, 2, 3]),
        lambda x: es.Reshape(x, list(X.shape)),
        lambda x: es.Identity(x).set_format(NHWC),
    ],
)
def test_a_label_stops_where_axes_change_or_at_another(changer):
    builder = GraphBuilder("g")
    y = resize(changer(image(builder, NCHW)))
    assert_gives(builder.build_and_reset([y]), [X], doubled(X, 1))


def test_a_label_does_not_pass_through_a_tensor_of_lower_rank():
    builder = GraphBuilder("g")
    first, plain = image(builder, NCHW), image(builder, index=1)
    small = es.BiasAdd(builder.create_input(2), V)
    vector = builder.create_const(V).set_format(NCHW)
    graph = builder.build_and_reset([first + small, resize(plain + small + vector)])
    assert_gives(graph, [X, X, X[0]], X + (X[0] + V), doubled(X + (X[0] + V) + V, 1))


def test_a_label_leaves_a_composed_operator_as_it_leaves_its_body():
    def composed(name, body):
        ports = ".INPUT(x, TensorType::ALL()).OUTPUT(y, TensorType::ALL())"
        return custom_op(f"REG_OP({name}){ports}.OP_END_FACTORY_REG({name})")(body)

    twice = composed("Doubled", lambda x: x * 2)
    nested = composed("Quadrupled", lambda x: twice(twice(x)))
    turned = composed("Turned", lambda x: es.Transpose(x, [0, 2, 3, 1]))
    same = np.eye(4, dtype=np.float32).reshape(4, 4, 1, 1)
    mixed = composed(
        "Mixed", lambda x: es.Conv2D(x, same, strides=ONES, pads=NO_PADS, data_format="NCHW")
    )
    builder = GraphBuilder("g")
    x, unlabelled = image(builder, NCHW), image(builder, index=1)
    results = [resize(y) for y in (twice(x), nested(x), turned(x), mixed(unlabelled))]
    expected = [
        doubled(2 * X, 2),
        doubled(4 * X, 2),
        doubled(X.transpose(0, 2, 3, 1), 1),
        doubled(X, 2),
    ]
    assert_gives(builder.build_and_reset(results), [X, X], *expected)


def test_a_label_enters_subgraphs_and_composed_operators():
    @custom_op(
        "REG_OP(Enlarged).INPUT(x, TensorType::ALL()).OUTPUT(y, TensorType::ALL())"
        ".OP_END_FACTORY_REG(Enlarged)"
    )
    def enlarged(x):
        return resize(x)

    builder = GraphBuilder("g")
    x = image(builder, NCHW)
    (called,) = es.PartitionedCall([x], 1, subgraph("f", resize))
    (looped,) = es.For(0, 1, 1, [x], 1, subgraph("body", lambda _, x: resize(x), 2))
    assert_gives(builder.build_and_reset([called, looped, enlarged(x)]), [X], *[doubled(X, 2)] * 3)


def test_contradictions_are_refused():
    builder = GraphBuilder("g")
    mixed = resize(image(builder, NCHW) + image(builder, NHWC, 1))
    denied = es.BiasAdd(es.Relu(image(builder, NHWC, 2)), V, data_format="NCHW")
    with pytest.raises(GeError) as caught:
        builder.build_and_reset([mixed, denied]).check()
    assert "the layouts NCHW and NHWC both reach the data" in str(caught.value)
    assert "`x` is labelled NHWC, but `data_format` is NCHW" in str(caught.value)


@pytest.mark.parametrize("dump", [None, DumpFormat.kTxt, DumpFormat.kOnnx])
def test_files_state_the_layouts_that_were_used(dump, tmp_path):
    builder = GraphBuilder("g")
    first = conv(image(builder), data_format="NCHW", node_name="first")
    filters = W.transpose(2, 3, 1, 0).copy()
    last = es.Conv2D(image(builder, index=1), filters, strides=ONES, pads=NO_PADS, node_name="last")
    graph, path = builder.build_and_reset([resize(first), last]), tmp_path / "g"
    if dump is None:
        graph.save_to_air(str(path))
    else:
        path.write_text(graph.dump_to_stream(dump))
    assert all(name in path.read_bytes() for name in (b"NCHW", b"NHWC", b"HWCN"))
    loaded = ge.load(path)
    for name, layouts in [("first", [NCHW] * 3), ("last", [NHWC, HWCN, NHWC])]:
        node = loaded.find_node_by_name(name)
        descs = [node.get_input_desc(0), node.get_input_desc(1), node.get_output_desc(0)]
        assert [desc.format for desc in descs] == layouts
    assert loaded.dump_to_stream(DumpFormat.kTxt) == graph.dump_to_stream(DumpFormat.kTxt)
    assert "float32[2, 4, 8, 8] NCHW" in str(loaded)


@pytest.mark.parametrize(
    "sums, axes, other",
    [
        (lambda x: es.BiasAddGrad(x, "NHWC"), (0, 1, 2), NCHW),
        (lambda x: es.BNTrainingReduce(x).sum, (0, 2, 3), NHWC),
    ],
)
def test_no_label_comes_back_through_sums_by_channel(sums, axes, other):
    builder = GraphBuilder("sums")
    graph = builder.build_and_reset([sums(image(builder)) + image(builder, other, 1)])
    np.testing.assert_allclose(ge.compile(graph)(X, X)[0], X.sum(axes) + X, atol=1e-5)
