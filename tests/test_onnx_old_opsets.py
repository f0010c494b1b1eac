"""Opsets below 7, which ONNX Runtime does not run. NumPy follows the standard's text."""

import numpy as np
import pytest
from onnx import helper

from ge.error import GeError
from ge.onnx import backend

X = np.random.default_rng(0).standard_normal((2, 3, 3, 3)).astype(np.float32)
V = np.array([0.5, 2, 3], np.float32)
C = V.reshape(3, 1, 1)


def results(op, opset, inputs, outputs=1, **attrs):
    names = [f"x{i}" for i in range(len(inputs))]
    node = helper.make_node(op, names, [f"y{i}" for i in range(outputs)], **attrs)
    types = [helper.np_dtype_to_tensor_dtype(x.dtype) for x in inputs]
    declared = [
        helper.make_tensor_value_info(*pair, None) for pair in zip(names, types, strict=True)
    ]
    returned = [helper.make_empty_tensor_value_info(name) for name in node.output]
    graph = helper.make_graph([node], "g", declared, returned)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)])
    return [backend.prepare(model, optimize=flag).run(inputs) for flag in (False, True)]


def normalized(mean, variance):
    return (X - mean) / np.sqrt(variance + np.float32(1e-5)) * C + C


BATCH = [f(X, (0, 2, 3), keepdims=True) for f in (np.mean, np.var)]
INFINITE = np.array([-np.inf, np.inf], np.float32)


@pytest.mark.parametrize(
    ("op", "opset", "inputs", "attrs", "expected"),
    [
        ("PRelu", 6, [X, V], {}, np.where(X > 0, X, X * C)),
        ("PRelu", 7, [X, V], {}, np.where(X > 0, X, X * V)),
        ("Add", 6, [X, V], {"broadcast": 1, "axis": 1}, X + C),
        ("Add", 6, [X, V], {"broadcast": 1}, X + V),
        ("Div", 1, [X, X[..., 0, 0]], {"broadcast": 1, "axis": 0}, X / X[..., :1, :1]),
        ("Less", 1, [X, V], {"broadcast": 1, "axis": 2}, V[:, None] > X),
        ("Xor", 1, [X > 0, V > 1], {"broadcast": 1, "axis": 1}, (X > 0) ^ (C > 1)),
        ("Relu", 1, [X], {"consumed_inputs": [0]}, np.maximum(X, 0)),
        ("Concat", 3, [X, X], {}, np.concatenate([X, X], 1)),
        ("Reshape", 4, [X], {"shape": [0, -1]}, X.reshape(2, -1)),
        ("Selu", 5, [X], {}, 1.0507 * np.where(X > 0, X, 1.6732 * np.expm1(X))),
        ("Clip", 6, [INFINITE], {"min": 0.0}, np.array([0, np.finfo("f").max], "f")),
        ("BatchNormalization", 6, [X, V, V, V, V], {"is_test": 1}, normalized(C, C)),
        ("BatchNormalization", 6, [X, V, V, V, V], {}, normalized(*BATCH)),
        ("Dropout", 6, [X], {"is_test": 1, "ratio": 0.5}, X),
    ],
)
def test_an_old_operator_has_its_old_meaning(op, opset, inputs, attrs, expected):
    for (found,) in results(op, opset, inputs, **attrs):
        np.testing.assert_allclose(found, expected, rtol=1e-5, atol=1e-6, strict=True)


def test_an_old_dropout_trains_unless_told_not_to():
    for y, mask in results("Dropout", 6, [np.ones(4000, np.float32)], outputs=2, ratio=0.75):
        assert 0.2 < mask.mean() < 0.3
        np.testing.assert_array_equal(y, 4 * mask, strict=True)


@pytest.mark.parametrize(
    ("op", "inputs", "attrs"),
    [
        ("Tile", [X, V, V], {}),
        ("Pad", [X], {"paddings": [0] * 8}),
        ("Cast", [X], {"to": "FLOAT"}),
        ("Upsample", [X], {"height_scale": 2.0, "width_scale": 2.0}),
    ],
)
def test_the_other_old_forms_are_refused(op, inputs, attrs):
    with pytest.raises(GeError, match="its form in opset 1 cannot be imported"):
        results(op, 1, inputs, **attrs)
