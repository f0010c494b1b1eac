"""`gradients`: what it adds to a graph, and that the numbers are right."""

import numpy as np
import pytest

import ge
from ge.error import GeError
from ge.es import GraphBuilder, custom_kernel, custom_op, gradients, name_scope
from ge.es import all as es
from ge.graph import DataType, Format
from operators.arrays import GE_TYPE, f64, sample
from operators.counterparts import torch
from operators.differences import faults_of, weighted_gradients
from support import f32, graph_of, lists, run, this_line

ONE_TO_ONE = ".INPUT(x, TensorType::ALL()).OUTPUT(y, TensorType::ALL())"


ALL = slice(None)


def prototype(name, ports=ONE_TO_ONE):
    return f"REG_OP({name}){ports}.OP_END_FACTORY_REG({name})"


def declare(builder, feeds, shapes=None):
    shapes = shapes or [list(feed.shape) for feed in feeds]
    return [
        builder.create_input(index, data_type=GE_TYPE[feed.dtype], shape=shape)
        for index, (feed, shape) in enumerate(zip(feeds, shapes, strict=True))
    ]


def slopes(function, *feeds, shapes=None):
    """The gradients of `function` by its float inputs."""
    builder = GraphBuilder()
    inputs = declare(builder, feeds, shapes)
    xs = [x for x, feed in zip(inputs, feeds, strict=True) if feed.dtype.kind == "f"]
    return run(builder.build_and_reset(gradients(function(*inputs), xs)), *feeds)


def check(function, *feeds, shapes=None, order=1, may_be_open=False):
    """Holds the derivatives of that order to finite differences, on both evaluators."""
    places = [place for place, feed in enumerate(feeds) if feed.dtype == f64]

    def built(finish):
        builder = GraphBuilder()
        inputs = declare(builder, feeds, shapes)
        ys, xs = function(*inputs), [inputs[place] for place in places]
        ys = ys if isinstance(ys, list) else [ys]
        for _ in range(order - 1):
            ys = gradients([y * y for y in ys], xs)
        return builder.build_and_reset(finish(builder, ys, xs))

    forward = built(lambda builder, ys, xs: ys)
    backward = built(lambda builder, ys, xs: weighted_gradients(builder, ys, xs, len(feeds)))
    backward.check()
    for optimize in (False, True):
        random = np.random.default_rng(0)
        for fault in faults_of(forward, backward, list(feeds), places, random, optimize):
            assert fault is None or (may_be_open and fault is False), fault
    return backward


def doubles(*shapes):
    return [sample(shape, f64, seed=seed) for seed, shape in enumerate(shapes)]


def cut(x, *keys):
    """`x[keys]`, for numbers and slices."""
    spans = [key if isinstance(key, slice) else slice(key, key + 1) for key in keys]

    def mask(flags):
        return sum(flag << axis for axis, flag in enumerate(flags))

    return es.StridedSlice(
        x,
        [span.start or 0 for span in spans],
        [span.stop or 0 for span in spans],
        [span.step or 1 for span in spans],
        begin_mask=mask(span.start is None for span in spans),
        end_mask=mask(span.stop is None for span in spans),
        shrink_axis_mask=mask(isinstance(key, int) for key in keys),
    )


def image(x):
    return es.Unsqueeze(x, axes=[0, 1])


def types(graph):
    return {node.type for node in graph.get_all_nodes()}


def test_each_y_is_summed_and_weighted():
    builder = GraphBuilder()
    x, weight = (builder.create_input(index, shape=[2]) for index in range(2))
    ys = [x * x, x * 10, es.ReduceSum(x, [0]) * 100]
    found = [*gradients(ys, x), *gradients(ys, [x], [weight, np.float32([1, 0]), None])]
    found += gradients(ys[0], [x, x], 0.5)
    results = run(builder.build_and_reset(found), f32([1, 2]), f32([3, 4]))
    assert lists(results) == [[112, 114], [116, 116], [1, 2], [1, 2]]


def test_xs_may_be_constants_variables_and_tensors_between():
    builder = GraphBuilder()
    x, unused = builder.create_input(0, shape=[2]), builder.create_input(1, shape=["n", 2])
    c, w = builder.create_const(f32([2, 3])), builder.create_variable(0, "w", value=f32([5, 7]))
    same = es.Identity(x)
    between = same * (c * c)
    found = gradients(between * w + x, [x, same, c, between, w, unused])
    results = run(builder.build_and_reset(found), f32([1, 2]), np.ones((1, 2), np.float32))
    assert lists(results) == [[21, 64], [20, 63], [20, 84], [5, 7], [4, 18], [[0, 0]]]


def test_a_second_derivative_may_be_by_a_constant():
    builder = GraphBuilder()
    x, c = builder.create_input(0, shape=[1, 2]), builder.create_const(f32([[1, 2], [3, 4]]))
    (by_x,) = gradients(x @ (c * c), x)
    results = run(builder.build_and_reset(gradients(by_x, c)), f32([[1, 1]]))
    assert lists(results) == [[[2, 4], [6, 8]]]


def test_nothing_flows_through_stop_gradient_in_either_order():
    def first(x):
        return gradients(x * x * es.StopGradient(x), x)

    assert lists(slopes(lambda x: x * es.StopGradient(x), f32([3]))) == [[3]]
    assert lists(slopes(first, f32([3]))) == [[6]]


@pytest.mark.parametrize(
    "lengths", [[(4, 3), (4, 3)], [(4, 1), (1, 3)], [(1, 3), (4, 3)], [(1, 1), (0, 3)]]
)
@pytest.mark.parametrize("shapes", [[[-1, -1]] * 2, [["a", "b"], ["c", "d"]], [None, None]])
def test_sizes_that_only_a_run_knows_may_broadcast(lengths, shapes):
    check(lambda a, b: es.Sin(a * b) + a, *doubles(*lengths), shapes=shapes)


@pytest.mark.parametrize("lengths", [[(4, 3), (3, 2)], [(2, 4, 3), (3,)], [(3,), (2, 3, 2)]])
def test_common_operators_need_no_rank(lengths):
    def loss(x, w):
        return es.ReduceMean(es.Square(es.SoftmaxV2(es.Reshape(es.Relu(x @ w), [2, -1]))), [0])

    check(loss, *doubles(*lengths), shapes=[None, None])


def test_operators_that_move_elements_need_no_rank():
    def function(x):
        halves = es.SplitD(
            es.Pad(es.Transpose(x, [1, 0]), [[1, 0], [0, 1]]), split_dim=0, num_split=2
        )
        return [es.LogSoftmaxV2(es.GatherV2(halves[1], [1, 1, 0], 0)), es.Tile(x, [2, 1])]

    check(function, *doubles((2, 3)), shapes=[None])


def test_other_operators_ask_for_a_rank():
    x = GraphBuilder().create_input(0)
    with pytest.raises(GeError, match=r"Cumsum has no derivative: .* give the graph's inputs a"):
        gradients(es.Cumsum(x, 0), x)


def test_gradients_keep_the_names_of_sizes():
    builder = GraphBuilder()
    x, w = builder.create_input(0, shape=["batch", 3]), builder.create_input(1, shape=[3, 2])
    found = gradients(es.ReduceMean(es.Tanh(x @ w), [0, 1]), [x, w])
    assert [list(gradient.shape) for gradient in found] == [["batch", 3], [3, 2]]


def small_cnn(x, filters, gain, bias, layout="NCHW"):
    window = [1, 1, 2, 2] if layout == "NCHW" else [1, 2, 2, 1]
    x = es.Conv2D(x, filters, strides=[1] * 4, pads=[1] * 4, data_format=layout)
    x = es.Relu(es.BatchNorm(x, gain, bias, data_format=layout).y)
    return es.MaxPoolV3(x, ksize=window, strides=window, data_format=layout)


@pytest.mark.parametrize("order", [1, 2])
def test_a_cnn_gets_the_gradient_operators_of_ge(order):
    shapes = [["n", 2, 4, 4], [3, 2, 3, 3], [3], [3]]
    graph = check(small_cnn, *doubles((2, 2, 4, 4), *shapes[1:]), shapes=shapes, order=order)
    wanted = {"Conv2DBackpropInput", "Conv2DBackpropFilter", "ReluGrad", "MaxPoolV3Grad"}
    assert wanted | {"BatchNormGradV3"} <= types(graph)


@pytest.mark.parametrize("first", [[2, 4, 4, 2], ["n", "h", "w", 2]])
def test_layouts_stay_as_they_were(first):
    def labelled(x, *weights):
        return small_cnn(x.set_format(Format.FORMAT_NHWC), *weights, layout="NHWC")

    def by_convention(x, filters, gain, bias):
        y = es.Conv2D(x, filters, strides=[1, 2, 2, 1], pads=[1] * 4)
        return es.AvgPool(y * gain + bias, ksize=[1, 2, 2, 1], strides=[1] * 4, padding="SAME")

    feeds = doubles((2, 4, 4, 2), (3, 3, 2, 3), (3,), (3,))
    for function in (labelled, by_convention):
        check(function, *feeds, shapes=[first, [3, 3, 2, 3], [3], [3]])


@pytest.mark.parametrize("suffix", ["air", "onnx"])
def test_a_training_graph_saves_and_loads(suffix, tmp_path):
    feeds = [x.astype(np.float32) for x in doubles((2, 2, 4, 4), (3, 2, 3, 3), (3,), (3,))]
    builder = GraphBuilder()
    inputs = declare(builder, feeds)
    graph = builder.build_and_reset(gradients(es.Square(small_cnn(*inputs)), inputs))
    graph.check()
    path = tmp_path / f"step.{suffix}"
    graph.save_to_air(path) if suffix == "air" else ge.onnx.export(graph, path)
    for found, wanted in zip(
        ge.compile(ge.load(path))(*feeds), ge.compile(graph)(*feeds), strict=True
    ):
        np.testing.assert_allclose(found, wanted, rtol=1e-4, atol=1e-4)


def test_nodes_carry_the_name_and_the_line_of_the_forward():
    builder = GraphBuilder()
    x = builder.create_input(0, name="x", shape=[2])
    y, line = es.Tanh(x, node_name="squash"), this_line()
    with name_scope("step"):
        gradients(y, x)
    graph = builder.build_and_reset()
    (node,) = [node for node in graph.get_all_nodes() if node.type == "TanhGrad"]
    assert node.name.startswith("step/gradients/squash/") and node.source.line == line
    assert len(ge.compile(graph).output_names) == 1


def test_gradients_read_variables_from_before_the_update():
    builder = GraphBuilder()
    a, b = (builder.create_variable(k, n, value=f32([v])) for k, (n, v) in enumerate(["a2", "b3"]))
    for variable, gradient in zip([a, b], gradients(a * b, [a, b]), strict=True):
        es.AssignSub(variable, gradient)
    step = ge.compile(builder.build_and_reset())
    step()
    assert lists(step.get_variables().values()) == [[-1], [1]]


def test_a_write_between_the_forward_and_the_call_is_not_seen():
    builder = GraphBuilder()
    x, w = builder.create_input(0, shape=[1]), builder.create_variable(0, "w", value=f32([3]))
    before = x * w * w
    es.Assign(w, [10.0])
    after = x * w * w
    graph = builder.build_and_reset([*gradients(before, [x, w]), *gradients(after, [x, w])])
    assert lists(run(graph, f32([2]))) == [[9], [12], [100], [40]]


@pytest.mark.parametrize("choice", [0, 1, 2])
@pytest.mark.parametrize("order", [1, 2])
def test_branches(choice, order):
    ways = [
        lambda a, b: es.Sin(a * b),
        lambda a, b: a,
        lambda a, b: cut(es.Exp(b), 0) * cut(a, slice(2)),
    ]
    branches = [graph_of(way, 2, f"way_{k}") for k, way in enumerate(ways)]

    def nested(index, a, b):
        return es.If(index, [a, b], 1, branches[0], branches[1])[0] * b

    def function(index, a, b):
        inner = es.If(
            index - 1, [index, a, b], 1, graph_of(nested, 3), graph_of(lambda i, a, b: b, 3)
        )
        return [*es.Case(index, [a, inner[0]], 1, branches), inner[0]]

    graph = check(function, np.array(choice, np.int32), *doubles((3,), (3,)), order=order)
    assert {"If", "Case"} <= types(graph)


def test_the_branch_that_is_not_taken_is_not_computed():
    def function(x, index):
        inside, outside = (
            graph_of(lambda x, i: es.Square(es.GatherV2(x, i, 0)), 2),
            graph_of(lambda x, i: cut(x, 0), 2),
        )
        return es.If(index < 2, [x, index], 1, inside, outside)

    assert lists(slopes(function, f32([3, 4]), np.array(1))) == [[0, 8]]
    assert lists(slopes(function, f32([3, 4]), np.array(7))) == [[1, 0]]


@pytest.mark.parametrize("passes", [0, 1, 3])
@pytest.mark.parametrize("order", [1, 2])
@pytest.mark.parametrize("kind", ["For", "While"])
def test_counted_loops(kind, passes, order):
    def advance(i, h, w, rows):
        bend = graph_of(es.Tanh, 1, "bend"), graph_of(lambda x: x * 0.5, 1, "halve")
        return [es.If(es.FloorMod(i, 2), [h @ w + es.GatherV2(rows, i, 0)], 1, *bend)[0], w, rows]

    def function(limit, *state):
        if kind == "For":
            return es.For(0, limit, 1, list(state), 3, graph_of(advance, 4, "body"))[0]
        condition = graph_of(lambda i, n, *state: i < n, 5, "condition")
        body = graph_of(lambda i, n, *state: [i + 1, n, *advance(i, *state)], 5, "body")
        return es.While([limit * 0, limit, *state], 5, condition, body)[2]

    feeds = np.array(passes, np.int32), *doubles((2, 3), (3, 3), (3, 3))
    check(function, *feeds, shapes=[[], ["batch", 3], [3, 3], [3, 3]], order=order)


def test_a_loop_may_slice_by_its_counter():
    def advance(i, total, rows):
        return [es.Sin(total) + es.Slice(rows, es.Pack([i * 2 + 1]), [2]) * total, rows]

    check(
        lambda *state: es.For(0, 3, 1, list(state), 2, graph_of(advance, 3))[0],
        *doubles((2,), (7,)),
    )


def test_a_variable_that_a_loop_reads_by_its_name():
    def advance(i, x):
        return x * i.get_owner_builder().create_variable(0, "w", value=f32([2]))

    for declares in (True, False):
        builder = GraphBuilder()
        xs = [builder.create_input(0, shape=[1])]
        xs += [builder.create_variable(0, "w", value=f32([2]))] if declares else []
        y = es.For(0, 3, 1, xs[:1], 1, graph_of(advance, 2))
        results = run(builder.build_and_reset(gradients(y, xs)), f32([5]))
        assert lists(results) == [[8], [60]][: len(xs)]


@pytest.mark.parametrize("order", [1, 2])
@pytest.mark.parametrize(("layer", "gates"), [(es.CommonLSTM, 4), (es.CommonGRU, 3)])
def test_recurrent_layers_take_any_length(layer, gates, order):
    def function(x, w, r):
        return layer(x, w, r, hidden_size=2, direction="bidirectional")[0]

    shapes = [["steps", "batch", 3], [2, 2 * gates, 3], [2, 2 * gates, 2]]
    check(function, *doubles((4, 2, 3), *shapes[1:]), shapes=shapes, order=order)


def test_connectionist_temporal_losses():
    targets, lengths = np.array([[1, 2], [2, 2]]), np.array([5, 4])

    def of_pytorch(x):
        return es.CTCLossV2(es.LogSoftmaxV2(x), targets, lengths, np.array([2, 2]))[0]

    def of_tensorflow(x):
        places = np.array([[0, 0], [0, 1], [1, 0]])
        return es.CTCLoss(x, places, np.int32([0, 1, 1]), lengths.astype(np.int32))[0]

    for function in (of_pytorch, of_tensorflow):
        check(function, *doubles((5, 2, 3)))


def test_a_composed_operator_needs_nothing():
    @custom_op(prototype("Bump"))
    def Bump(x):
        return es.SoftmaxV2(es.Exp(-x * x)) * x

    graph = check(Bump, *doubles((2, 3)), order=2)
    assert sum(node.type == "Bump" for node in graph.get_all_nodes()) == 1


def test_a_kernel_may_be_given_a_gradient():
    ports = f".INPUT(w, TensorType::ALL()){ONE_TO_ONE}.ATTR(rate, Float, 1.0)"

    def gradient(dy, y, w, x, rate):
        return dy * es.Exp(x * rate), dy * y * rate

    @custom_kernel(prototype("Grow", ports), infer=lambda w, x: x, gradient=gradient)
    def Grow(w, x, rate):
        return w * np.exp(x * rate)

    @custom_op(prototype("GrowTwice"))
    def GrowTwice(x):
        return es.Sin(Grow(x, Grow(x, x, rate=0.5), rate=0.25))

    def in_branch(x):
        return es.If(cut(x, 0) < 9.0, [x], 1, graph_of(GrowTwice, 1), graph_of(lambda x: x, 1))

    for function in (lambda x: Grow(x * 2, x, rate=0.5), GrowTwice, in_branch):
        check(function, *doubles((3,)), order=2)


@pytest.mark.parametrize(
    ("gradient", "text"),
    [
        (None, "Opaque has no derivative: give its kernel a `gradient`"),
        (
            lambda dy, y, x: cut(dy, slice(1)),
            r"returned float32\[1\] for an input that is float32\[2\]",
        ),
        (lambda dy, y, x: (dy, dy), "a gradient or None for each of 1 inputs"),
        (lambda dy, y, x: 1 / 0, "the gradient of Opaque failed: ZeroDivisionError"),
    ],
)
def test_a_refusal_names_the_line_and_leaves_the_graph_as_it_was(gradient, text):
    opaque = custom_kernel(prototype("Opaque"), infer=lambda x: x, gradient=gradient)(np.sort)
    builder = GraphBuilder()
    x, w = (builder.create_input(index, shape=[2]) for index in range(2))
    hidden, line = opaque(x, node_name="hidden"), this_line()
    y = es.Sin(hidden * w)
    with pytest.raises(GeError, match=text) as refusal:
        gradients(y, [x, w], 2.0)
    assert f'test_gradients.py:{line}, Opaque "hidden"' in str(refusal.value)
    # Off the path it does no harm.
    other = GraphBuilder()
    assert gradients(
        opaque(other.create_input(0, shape=[2])) * (v := other.create_const(f32([1]))), v
    )
    assert len(builder.build_and_reset([y]).get_all_nodes()) == 5


def test_a_loop_that_data_ends_is_refused():
    x = GraphBuilder().create_input(0, shape=[])
    y = es.While([x], 1, graph_of(lambda x: x < 9.0, 1), graph_of(lambda x: x * x, 1))
    with pytest.raises(GeError, match="While has no derivative: only a loop that counts"):
        gradients(y, x)


def test_bad_arguments():
    builder = GraphBuilder()
    x = builder.create_input(0, name="x", shape=[2])
    count = builder.create_input(1, name="count", shape=[2], data_type=DataType.DT_INT32)
    for arguments, error, text in [
        (([], x), ValueError, "at least one"),
        ((x, [1.0]), TypeError, "each of `xs`"),
        ((x, GraphBuilder().create_input(0)), ValueError, "another builder"),
        ((x, x, [1, 2]), ValueError, "got 2, expected 1"),
        ((x, x, np.ones(3)), GeError, r"\[3\] does not broadcast to \[2\]"),
        ((x, count), GeError, "`xs` must be floats"),
        ((count, x), GeError, "`ys` must be floats"),
        ((x + f32([1, 2, 3]), x), GeError, "do not broadcast"),
    ]:
        with pytest.raises(error, match=text):
            gradients(*arguments)
    assert gradients(x, []) == []


KINKS = f32([-7, -6, -3, -1, -0.5, 0, 0.5, 1, 3, 6, 7])


@pytest.mark.parametrize(
    ("function", "counterpart"),
    [
        (es.Relu, "F.relu(x)"),
        (es.Relu6, "F.relu6(x)"),
        (es.Softplus, "F.softplus(x)"),
        (es.LogSigmoid, "F.logsigmoid(x)"),
        (es.Elu, "F.elu(x)"),
        (es.Selu, "F.selu(x)"),
        (es.HardSwish, "F.hardswish(x)"),
        (es.HardSigmoid, "F.hardsigmoid(x)"),
        (es.Softsign, "F.softsign(x)"),
        (es.Mish, "F.mish(x)"),
        (es.Abs, "x.abs()"),
        (lambda x: es.LeakyRelu(x, negative_slope=0.1), "F.leaky_relu(x, 0.1)"),
        (lambda x: es.Shrink(x, lambd=0.5, bias=0.5), "F.softshrink(x, 0.5)"),
        (lambda x: es.ClipByValue(x, -1.0, 3.0), "x.clamp(-1, 3)"),
        (lambda x: es.Maximum(x, -x) + es.Minimum(x, 1.0), "x.maximum(-x) + x.minimum(x**0)"),
        (lambda x: es.ReduceMax(es.Abs(x), [0]), "x.abs().amax()"),
        (lambda x: es.ArgMaxWithValue(es.Abs(x), dimension=0).values, "x.abs().max(0).values"),
        (lambda x: es.ReduceProd(x, [0]), "x.prod()"),
        (lambda x: es.Cumprod(x * (x - 1), 0), "(x * (x - 1)).cumprod(0)"),
        (lambda x: es.Pow(x, 0.0) + es.Pow(x * x, x * x), "x**0 + (x * x) ** (x * x)"),
        (lambda x: es.EuclideanNorm(cut(x, slice(5, 6)), [0]), "torch.linalg.vector_norm(x[5:6])"),
        (
            lambda x: es.MaxPoolV3(
                es.Reshape(es.Abs(x), [1, 1, 1, -1]), ksize=[1, 1, 1, 11], strides=[1] * 4
            ),
            "F.max_pool1d(x.abs()[None], 11)",
        ),
    ],
)
def test_kinks_and_ties_are_pytorchs(function, counterpart):
    x = KINKS.astype(f64)
    wanted = torch(f"x.requires_grad_(); torch.autograd.grad(({counterpart}).sum(), x)", x=x)
    np.testing.assert_allclose(slopes(function, x)[0], wanted, rtol=1e-6, atol=1e-12)


@pytest.mark.parametrize(
    "name",
    [
        "Relu",
        "Elu",
        "Selu",
        "CeluV2",
        "Softplus",
        "LogSigmoid",
        "Sigmoid",
        "Tanh",
        "Softsign",
        "Swish",
        "Mish",
        "Gelu",
        "FastGelu",
        "HardSwish",
        "Erf",
        "Atan",
        "Asinh",
        "SoftmaxV2",
        "LogSoftmaxV2",
    ],
)
def test_far_from_zero_the_slopes_are_finite(name):
    x = f32([-1e30, -1e10, -200, -100, 100, 200, 1e10, 1e30])
    assert np.isfinite(slopes(getattr(es, name), x)[0]).all()
    assert np.isfinite(slopes(lambda x: gradients(getattr(es, name)(x), x), x[1:-1])[0]).all()


def test_the_side_of_a_select_that_is_not_taken_gives_no_nan():
    def function(x):
        return es.SelectV2(x > 0.0, es.Sqrt(x) + es.Log(x), x * 2)

    assert lists(slopes(function, f32([-1, 0, 4]))) == [[2, 2, 0.5]]


SIDEWAYS = {"strides": [1] * 4, "pads": [0, 0, 1, 1], "data_format": "NCHW"}
# Each takes `[n, 4]` tensors, of which the second may be `[1, 4]`, and gives `[n, 4]`.
RECIPES = [
    lambda a, b: a * b,
    lambda a, b: a - b,
    lambda a, b: a / (b * b + 1.0),
    lambda a, b: es.Maximum(a, b + 0.1),
    lambda a, b: es.Atan2(a, b * b + 1.0),
    lambda a, b: es.SelectV2(a > 0.1, es.Log(a), b),
    lambda a, b: es.Pow(a * a + 0.5, es.Tanh(b)),
    lambda a, b: es.Gelu(a) + es.Sigmoid(b),
    lambda a, b: es.Elu(a) * es.Softplus(b),
    lambda a, b: es.Relu(a + 0.1) + es.Erf(b),
    lambda a, b: es.SoftmaxV2(a, axes=[0]) + es.LogSoftmaxV2(b),
    lambda a, b: (
        es.LayerNorm(
            a, cut(b, 0), cut(b, -1), begin_norm_axis=1, begin_params_axis=1, epsilon=0.1
        ).y
    ),
    lambda a, b: es.RmsNorm(a, cut(b, 0), epsilon=0.1).y,
    lambda a, b: es.BatchNorm(a, cut(b, 0), cut(b, -1), epsilon=0.1).y,
    lambda a, b: a @ es.Tanh(es.MatMul(b, b, transpose_x1=True)),
    lambda a, b: es.Einsum([a, b, b], equation="ni,mi,mj->nj") * 0.1,
    lambda a, b: a + es.ReduceMean(b, [0]) * es.ReduceMax(a, [1], keep_dims=True),
    lambda a, b: es.Cumsum(a, 0, reverse=True) + es.ReduceProd(es.Cos(b), [0, 1]),
    lambda a, b: es.Cumprod(es.Sin(a), 1, exclusive=True),
    lambda a, b: es.ConcatV2(es.Split(1, a, 2)[::-1], 1),
    lambda a, b: es.ConcatV2([cut(a, ALL, np.s_[::-2]), cut(a, *np.s_[::-1, 1:3])], 1),
    lambda a, b: es.GatherV2(a, [3, 0, 0, 2], 1),
    lambda a, b: es.Sort(a + f32([0, 0.1, 0.2, 0.3]))[0],
    lambda a, b: cut(es.MirrorPad(a, [[0, 0], [1, 1]], mode="REFLECT"), ALL, np.s_[2:]),
    lambda a, b: es.Reshape(es.Transpose(es.Reshape(a, [-1, 2, 2]), [0, 2, 1]), [-1, 4]),
    lambda a, b: cut(es.Conv2D(image(a), image(cut(b, slice(1), slice(3))), **SIDEWAYS), 0, 0),
    lambda a, b: cut(
        es.AvgPoolV2(image(a), ksize=[1, 1, 3, 3], strides=[1] * 4, pads=[1] * 4), 0, 0
    ),
    lambda a, b: es.If(cut(b, 0, 0) > 0.0, [a], 1, graph_of(es.Sin, 1), graph_of(es.Atan, 1))[0],
    lambda a, b: es.For(0, 2, 1, [a], 1, graph_of(lambda i, x: es.Sin(x) + x, 2))[0],
]


@pytest.mark.parametrize(
    "seed", [*range(12), *(pytest.param(seed, marks=pytest.mark.full) for seed in range(12, 400))]
)
def test_random_graphs(seed):
    def function(a, b, row):
        random, grown = np.random.default_rng(seed), [a, b]
        for recipe in random.choice(RECIPES, 8):
            others = [row, *grown]
            first, second = grown[-random.integers(1, 3)], others[random.integers(len(others))]
            grown.append(recipe(first, second))
        return grown[-2:]

    batch = [3, "n", -1][seed % 3]
    feeds = [sample((rows, 4), f64, seed=3 * seed + k) for k, rows in enumerate((3, 3, 1))]
    shapes = [[batch, 4], [batch, 4], [1, 4]]
    check(function, *feeds, shapes=shapes, order=1 + (seed % 4 == 3), may_be_open=True)
