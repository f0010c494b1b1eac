"""Products, convolutions and pools: what results may depend on, and how far they may stray."""

import itertools

import ml_dtypes
import numpy as np
import pytest
from onnx import helper, numpy_helper

import ge
import ge.onnx
from ge.es import GraphBuilder
from ge.es import all as es
from ge.graph import Tensor
from ge.session import Session
from support import f32, graph_of

both = pytest.mark.parametrize("optimize", [False, True], ids=["reference", "plan"])
EPSILON = np.finfo(np.float32).eps


def noise(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).standard_normal(shape, np.float32)


def one_node(kind, x, w=None, fed=False, **attributes):
    """The graph of an ONNX operator, whose second operand is a constant unless it is `fed`."""
    element = helper.np_dtype_to_tensor_dtype(x.dtype)
    inputs = [helper.make_tensor_value_info("x", element, ["n", x.shape[1], *"abc"[: x.ndim - 2]])]
    if fed:
        inputs.append(helper.make_tensor_value_info("w", element, w.shape))
    constants = [] if fed or w is None else [numpy_helper.from_array(w, "w")]
    node = helper.make_node(kind, ["x"] if w is None else ["x", "w"], ["y"], **attributes)
    result = helper.make_tensor_value_info("y", element, None)
    model = helper.make_model(helper.make_graph([node], "one", inputs, [result], constants))
    return ge.onnx.load(model.SerializeToString())


def convolved(x, w, optimize=True, fed=False, kind="Conv", **attributes):
    compiled = ge.compile(one_node(kind, x, w, fed, **attributes), optimize=optimize)
    return compiled(*([x, w] if fed else [x]))[0]


def tap_slices(kernel, windows, image, strides, dilations, pads):
    """Each tap, the windows in which it falls on the image, and where."""
    for tap in np.ndindex(*kernel):
        falls = [
            np.arange(count) * stride + at * dilation - pad
            for at, count, stride, dilation, pad in zip(
                tap, windows, strides, dilations, pads, strict=True
            )
        ]
        inside = [
            np.flatnonzero((at >= 0) & (at < side)) for at, side in zip(falls, image, strict=True)
        ]
        yield (
            tap,
            np.ix_(*inside),
            np.ix_(*[at[own] for at, own in zip(falls, inside, strict=True)]),
        )


def definition(x, w, kind="Conv", group=1, strides=None, dilations=None, pads=None):
    """The convolution or its transpose in float64, one tap at a time."""
    x, w, axes = x.astype(np.float64), w.astype(np.float64), x.ndim - 2
    strides, dilations = np.array(strides or [1] * axes), np.array(dilations or [1] * axes)
    before, after = np.reshape(pads or [0] * 2 * axes, (2, axes))
    reach, sides = (np.array(w.shape[2:]) - 1) * dilations + 1, np.array(x.shape[2:])
    x, w = x.reshape(len(x), group, -1, *sides), w.reshape(group, -1, *w.shape[1:])
    with np.errstate(invalid="ignore"):
        if kind == "Conv":
            result = (sides + before + after - reach) // strides + 1
            y = np.zeros((len(x), group, w.shape[1], *result))
            for tap, own, at in tap_slices(w.shape[3:], result, sides, strides, dilations, before):
                y[(..., *own)] += np.einsum("ngc...,goc->ngo...", x[(..., *at)], w[(..., *tap)])
        else:
            result = (sides - 1) * strides + reach - before - after
            y = np.zeros((len(x), group, w.shape[2], *result))
            for tap, own, at in tap_slices(w.shape[3:], sides, result, strides, dilations, before):
                y[(..., *at)] += np.einsum("ngc...,gco->ngo...", x[(..., *own)], w[(..., *tap)])
    return y.reshape(len(x), -1, *result)


def assert_within_own_terms(found, x, w, units=32, **attributes):
    """Each error is a few roundings of the magnitudes of that output's own terms."""
    expected, scale = definition(x, w, **attributes), definition(abs(x), abs(w), **attributes)
    finite = np.isfinite(expected)
    np.testing.assert_array_equal(found[~finite], expected[~finite])
    assert np.all(abs(found[finite] - expected[finite]) <= units * EPSILON * scale[finite])


def with_pixel(x, value):
    x = x.copy()
    x[0, :, 5, 6] = value
    return x


IMAGES = {
    "even": lambda x: x,
    "sparse mask": lambda x: x * (noise(*x.shape[2:]) > 1.5),
    "one huge pixel": lambda x: with_pixel(x, -1e9),
    "one large pixel": lambda x: with_pixel(x, 500),
    "infinity": lambda x: with_pixel(x, [np.inf] + [0] * 31),
    "nan": lambda x: with_pixel(x, np.nan),
    "near overflow": lambda x: abs(x) * 1e36,
    "wide range": lambda x: x * 10 ** (3 * noise(*x.shape[2:])),
    "a loud channel": lambda x: np.concatenate([x[:, :1] + 1e6, with_pixel(x, 1e5)[:, 1:]], 1),
}
FILTERS = {
    "even": lambda w: w,
    "one tap": lambda w: w * f32([[0, 0, 1], [0, 0, 0], [0, 0, 0]]),
    "one tap in one output": lambda w: np.concatenate([w[:1] * np.eye(3, k=2, dtype="f"), w[1:]]),
    "widely differing taps": lambda w: w * f32([1e-6, 1, 1e-6]),
    "deaf to a channel": lambda w: np.concatenate([w[:, :1] * 0, w[:, 1:]], 1),
}


@pytest.mark.parametrize("side", [11, 22])
@pytest.mark.parametrize("taps", FILTERS)
def test_an_output_depends_on_its_own_window_alone(side, taps):
    w = FILTERS[taps](noise(40, 32, 3, 3) / 17)
    graph = one_node("Conv", noise(1, 32, 1, 1), w, pads=[1] * 4)
    for optimize, image in [(False, "sparse mask"), *[(True, image) for image in IMAGES]]:
        x = IMAGES[image](noise(1, 32, side, side + 1))
        assert_within_own_terms(ge.compile(graph, optimize=optimize)(x)[0], x, w, pads=[1] * 4)


@both
def test_a_convolution_of_whole_numbers_is_exact(optimize):
    x, w = np.round(3 * noise(1, 32, 20, 20)), np.round(3 * noise(32, 32, 3, 3))
    np.testing.assert_array_equal(convolved(x, w, optimize), definition(x, w))


def test_no_result_depends_on_an_earlier_call():
    images = [noise(1, 32, side, side) for side in (4, 12, 30)]
    graph = one_node("Conv", images[0], noise(32, 32, 3, 3))
    alone = [ge.compile(graph)(x)[0] for x in images]
    for order in itertools.permutations(range(3)):
        compiled = ge.compile(graph)
        for index in order:
            np.testing.assert_array_equal(compiled(images[index])[0], alone[index])


# The image, the filter and the attributes.
CONVOLUTIONS = [
    ((1, 24, 9, 9), (20, 24, 3, 3), {"dilations": [7, 7], "pads": [7] * 4}),
    ((1, 3, 12, 13), (19, 3, 9, 9), {"pads": [4] * 4}),
    ((2, 9, 10, 11), (3, 9, 9, 9), {"pads": [4] * 4}),
    ((1, 20, 9, 19), (20, 1, 7, 7), {"pads": [3] * 4, "group": 20}),
    ((1, 16, 9, 21), (16, 1, 5, 13), {"pads": [2, 6, 1, 0], "group": 16, "strides": [1, 2]}),
    ((1, 16, 5, 6), (16, 1, 3, 3), {"pads": [1] * 4, "group": 16}),
    ((2, 12, 6, 7), (24, 4, 3, 3), {"pads": [1] * 4, "group": 3}),
    ((2, 32, 6, 7), (32, 4, 3, 3), {"pads": [1] * 4, "group": 8}),
    ((1, 6, 5, 7), (12, 1, 3, 2), {"pads": [1] * 4, "group": 6}),
    ((1, 5, 300), (18, 5, 7), {"pads": [9, 2], "strides": [3], "dilations": [2]}),
    ((1, 1, 40, 50), (1, 1, 5, 5), {"pads": [2] * 4}),
    ((1, 4, 4, 5, 6), (9, 4, 3, 3, 3), {"pads": [1] * 6}),
    ((1, 70, 3, 3), (33, 70, 1, 1), {}),
    ((1, 32, 30, 30), (32, 32, 3, 3), {}),
    ((2, 17, 3, 14, 15), (18, 17, 3, 3, 3), {"pads": [1] * 6}),
    ((1, 16, 5, 18, 18), (16, 16, 2, 3, 3), {"pads": [3, 0, 1, 0, 1, 0], "strides": [2, 1, 1]}),
    ((1, 24, 7, 19), (32, 6, 3, 5), {"pads": [1, 2] * 2, "group": 4, "strides": [1, 2]}),
    ((1, 8, 30), (16, 1, 4), {"pads": [3, 0], "group": 8}),
    ((1, 10, 5, 6), (10, 17, 4, 4), {"kind": "ConvTranspose", "strides": [2, 2], "pads": [1] * 4}),
    (
        (2, 16, 4, 3),
        (16, 3, 2, 3),
        {"kind": "ConvTranspose", "strides": [3, 2], "dilations": [1, 2]},
    ),
    ((1, 9, 4, 5), (9, 1, 4, 4), {"kind": "ConvTranspose", "strides": [2, 2], "group": 9}),
    (
        (1, 6, 20),
        (6, 5, 7),
        {"kind": "ConvTranspose", "strides": [4], "dilations": [6], "group": 2},
    ),
    ((1, 8, 3, 3, 2), (8, 8, 3, 1, 2), {"kind": "ConvTranspose", "pads": [1, 0, 0, 1, 0, 1]}),
]


@pytest.mark.parametrize(("image", "taps", "attributes"), CONVOLUTIONS)
def test_convolutions_of_every_form_and_float_type(image, taps, attributes):
    x, w = noise(*image), noise(*taps)
    for fed in (False, True):
        assert_within_own_terms(convolved(x, w, fed=fed, **attributes), x, w, **attributes)
        for dtype, error in [(np.float64, 1e-12), (np.float16, 2e-3), (ml_dtypes.bfloat16, 1e-2)]:
            narrow = x.astype(dtype), w.astype(dtype)
            found = convolved(*narrow, fed=fed, **attributes).astype(np.float64)
            np.testing.assert_allclose(found, definition(*narrow, **attributes), error, error / 10)


@both
@pytest.mark.parametrize(("image", "taps", "attributes"), CONVOLUTIONS)
def test_an_infinite_weight_does_not_meet_the_padding(image, taps, attributes, optimize):
    x, w = noise(*image), noise(*taps)
    w.flat[0] = np.inf
    assert_within_own_terms(convolved(x, w, optimize, **attributes), x, w, **attributes)


def computed(function, *feeds, optimize):
    graph = graph_of(function, len(feeds), data_type=Tensor(feeds[0]).data_type)
    return ge.compile(graph, optimize=optimize)(*feeds)[0]


def pointwise(x, w):
    """`x @ w`, as a convolution."""
    y = es.Conv2D(es.Reshape(x, [1, 1, -1, len(w)]), w[None, None], strides=[1] * 4, pads=[0] * 4)
    return es.Reshape(y, [-1, w.shape[1]])


# Each is exact in float32 when computed one operation at a time.
ARITHMETIC = {
    "a division": (lambda y: y / 41, 41, 1),
    "a bias and a division": (lambda y: (y + 40) / 41, 1, 1),
    "a rounded product": (lambda y: y * 0.1 - 1, 10, 1),
    "a scale that would overflow the weights": (lambda y: y * 2.0**100, 2.0**-100, 2.0**100),
    "a scale under which they would vanish": (lambda y: y * 2.0**-100, 2.0**100, 2.0**-100),
    "two scales that overflow together": (lambda y: y * 2.0**100 * 2.0**100, 2.0**-100, 1),
    "an infinite scale": (lambda y: (y + 1) * np.inf, -3, 1),
    "a division by zero": (lambda y: y / 0, 2, 1),
    "a mean that cancels": (lambda y: (y - 1e7) * 0.3 + 0.001, 1e7, 1),
}


@both
@pytest.mark.parametrize("case", ARITHMETIC)
@pytest.mark.parametrize("depth", [3, 1100])
def test_what_follows_a_product_rounds_as_it_does_alone(case, depth, optimize):
    follow, value, weight = ARITHMETIC[case]
    x, w = np.zeros((7, depth), np.float32), np.zeros((depth, 19), np.float32)
    x[:, [0, -1]], w[[0, -1]] = value / 2, weight
    with np.errstate(all="ignore"):
        expected = follow(x @ w)
    for product in (lambda x: x @ w, lambda x: pointwise(x, w)):
        found = computed(lambda x, product=product: follow(product(x)), x, optimize=optimize)
        np.testing.assert_array_equal(found, expected)


@both
def test_a_residual_meets_the_whole_sum(optimize):
    x, w = np.zeros((8, 2000), np.float32), np.ones((2000, 16), np.float32)
    x[:, 0], x[:, -1] = 2**30, -(2**30)
    found = computed(lambda x, r: x @ w + es.Abs(r), x, np.ones((8, 16), "f"), optimize=optimize)
    np.testing.assert_array_equal(found, 1)


def assert_sums_to(found, count):
    """Equal terms round the same way each time, which is the worst case."""
    np.testing.assert_allclose(found, count * np.float64(np.float32(0.1)), rtol=6e-6)


@pytest.mark.parametrize(
    ("rows", "depth", "cols"), [(1, 20_000_000, 1), (1, 400_000, 16), (20, 400_000, 9)]
)
def test_long_products_are_accurate(rows, depth, cols):
    x, w = np.full((rows, depth), 0.1, np.float32), np.ones((depth, cols), np.float32)
    assert_sums_to(computed(lambda x: x @ w, x, optimize=True), depth)
    assert_sums_to(computed(lambda x, w: x @ w, x, w, optimize=True), depth)
    turned = np.ascontiguousarray(w.T)
    assert_sums_to(
        computed(lambda x, w: x @ es.Transpose(w, [1, 0]), x, turned, optimize=True), depth
    )


@pytest.mark.parametrize(
    ("image", "taps", "group"),
    [
        ((1, 1, 1000, 1000), (1, 1, 1000, 1000), 1),
        ((1, 2, 500_000), (2, 1, 499_999), 2),
        ((1, 40, 100, 101), (8, 40, 100, 100), 1),
    ],
)
def test_long_convolutions_are_accurate(image, taps, group):
    found = convolved(np.full(image, 0.1, np.float32), np.ones(taps, np.float32), group=group)
    assert_sums_to(found, np.prod(taps[1:]))


@pytest.mark.parametrize("image", [(1, 1, 3000, 3000), (1, 9, 500, 500), (1, 1, 2_000_000)])
def test_large_average_pools_are_accurate(image):
    x = np.full(image, 0.1, np.float32)
    assert_sums_to(ge.compile(one_node("AveragePool", x, kernel_shape=image[2:]))(x)[0], 1)


@pytest.mark.parametrize(
    "dtype",
    ["f8", "f4", "f2", "i8", "i4", "i2", "u8", "u4", "u2"],
    ids=lambda code: np.dtype(code).name,
)
def test_products_of_every_type_and_layout(dtype):
    def whole(*shape):
        return (
            np.random.default_rng(shape)
            .integers(0, 3 if "f" in dtype else 999, shape)
            .astype(dtype)
        )

    sizes = [(1, 300, 1), (1, 300, 300), (2, 300, 290), (130, 40, 1), (17, 290, 270), (150, 33, 70)]
    for (rows, depth, cols), flips in itertools.product(sizes, np.ndindex(2, 2)):
        a, b = whole(rows, depth), whole(depth, cols)
        feeds = [
            np.ascontiguousarray(m.T) if flip else m for m, flip in zip((a, b), flips, strict=True)
        ]
        flags = {"transpose_x1": bool(flips[0]), "transpose_x2": bool(flips[1])}
        found = computed(lambda a, b, flags=flags: es.MatMul(a, b, **flags), *feeds, optimize=True)
        np.testing.assert_array_equal(found, a @ b, strict=True)
    a, b = whole(2, 1, 7, 5), whole(3, 5, 9)
    np.testing.assert_array_equal(computed(lambda a, b: a @ b, a, b, optimize=True), a @ b)


@both
@pytest.mark.parametrize("stride", [1, 2])
def test_a_depthwise_convolution_with_its_batch_norm(stride, optimize):
    x, w, (bias, mean, gain, shift) = noise(1, 16, 9, 8), noise(16, 1, 3, 3), noise(4, 16)

    def block(x):
        y = es.Conv2D(
            x, w.transpose(2, 3, 1, 0), strides=[1, stride, stride, 1], pads=[1] * 4, groups=16
        )
        return (y + bias - mean) * gain + shift

    y = definition(x, w, group=16, strides=[stride] * 2, pads=[1] * 4).transpose(0, 2, 3, 1)
    found = computed(block, x.transpose(0, 2, 3, 1), optimize=optimize)
    np.testing.assert_allclose(found, (y + bias - mean) * gain + shift, atol=1e-5)


WEIGHTED = {
    "product": lambda x, w: x @ w,
    "transposed": lambda x, w: es.MatMul(x, w, transpose_x2=True),
    "halves": lambda x, w: es.Sub(*[x @ half for half in es.Split(1, w, 2, num_split=2)]),
    "convolution": lambda x, w: es.Conv2D(
        es.Reshape(x, [1, 3, 4, 6]), es.Reshape(w, [2, 3, 6, 16]), strides=[1] * 4, pads=[1] * 4
    ),
}


@pytest.mark.parametrize("use", WEIGHTED)
@pytest.mark.parametrize("dtype", [np.float32, np.float16])
def test_packed_weights_follow_every_write(use, dtype):
    x, w = np.round(noise(3, 24)).astype(dtype), np.round(noise(24, 24)).astype(dtype)
    session = Session()

    def compiled(function):
        builder = GraphBuilder("graph")
        fed = builder.create_input(0, data_type=Tensor(x).data_type)
        result = function(fed, builder.create_variable(0, "w", value=w))
        return ge.compile(builder.build_and_reset([result]), session=session)

    reader = compiled(WEIGHTED[use])
    writer = compiled(lambda rows, w: es.ScatterAdd(w, [0, 7, 20], rows))
    fed = ge.compile(graph_of(WEIGHTED[use], 2, data_type=Tensor(x).data_type))
    same_memory = w.copy()
    for write in (
        lambda: None,
        lambda: writer(x),
        lambda: writer(x),
        lambda: session.set_variables({"w": -w}),
    ):
        write()
        same_memory[...] = session.get_variables()["w"]
        expected = computed(WEIGHTED[use], x, same_memory, optimize=False)
        for found in (reader(x), reader(x), fed(x, same_memory)):
            np.testing.assert_array_equal(found[0], expected)
