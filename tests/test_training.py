"""Whole training runs, against PyTorch's, and the tools that study one."""

import sys

import numpy as np
import pytest

import ge
from ge.es import GraphBuilder, gradients
from ge.es import all as es
from ge.graph import DataType
from operators.arrays import i64, sample
from operators.counterparts import torch
from support import ROOT, f32, succeed, this_line

STEPS, RATE = 20, 0.003
IN_PYTORCH = """
weights = [w.requires_grad_() for w in weights]
optimizer, losses = torch.optim.Adam(weights, rate), []
for _ in range(steps):
    loss = F.cross_entropy(model(x, *weights).flatten(0, -2), labels)
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    losses.append(loss.detach())
torch.stack(losses)
"""


def losses_of(model, x, labels, weights, optimize):
    """Those of PyTorch's Adam, which adds its epsilon after correcting the bias."""
    builder = GraphBuilder()
    data_type = DataType.DT_INT64 if x.dtype == i64 else DataType.DT_FLOAT
    fed = builder.create_input(0, shape=["batch", *x.shape[1:]], data_type=data_type)
    variables = [builder.create_variable(k, f"w{k}", value=w) for k, w in enumerate(weights)]
    logits = model(fed, *variables)
    shares = es.LogSoftmaxV2(es.Reshape(logits, [-1, logits.shape[-1]]))
    loss = es.NLLLoss(shares, labels).y
    count = es.AssignAdd(builder.create_variable(0, "count", value=f32(0)), 1.0)
    powers = es.Pow(0.9, count), es.Pow(0.999, count)
    epsilon = 1e-8 * es.Sqrt(1.0 - powers[1])
    for k, (w, gradient) in enumerate(zip(variables, gradients(loss, variables), strict=True)):
        m, v = (builder.create_variable(k, f"{n}{k}", value=0 * weights[k]) for n in "mv")
        es.ApplyAdam(w, m, v, *powers, RATE, 0.9, 0.999, epsilon, gradient)
    step = ge.compile(builder.build_and_reset([loss]), optimize=optimize)
    return [step(x)[0] for _ in range(STEPS)]


def weights_of(*shapes):
    return [sample(shape, low=-0.4, high=0.4, seed=k) for k, shape in enumerate(shapes)]


def cnn(x, first, gain, bias, second, head):
    x = es.Conv2D(x, first, strides=[1] * 4, pads=[1] * 4, data_format="NCHW")
    x = es.Relu(es.BatchNorm(x, gain + 1.0, bias, epsilon=1e-5).y)
    x = es.MaxPoolV3(x, ksize=[1, 1, 2, 2], strides=[1, 1, 2, 2])
    x = es.Relu(es.Conv2D(x, second, strides=[1, 1, 2, 2], pads=[1] * 4))
    return es.ReduceMean(x, [2, 3]) @ head


CNN = """
def model(x, first, gain, bias, second, head):
    x = F.batch_norm(F.conv2d(x, first, padding=1), None, None, gain + 1, bias, training=True)
    x = F.conv2d(F.max_pool2d(x.relu(), 2), second, stride=2, padding=1)
    return x.relu().mean((2, 3)) @ head
"""


def transformer(tokens, table, places, gain, bias, qkv, out, up, down):
    def norm(x):
        return es.LayerNormV4(x, [16], gain + 1.0, bias).y

    x = es.GatherV2(table, tokens, 0) + places
    q, k, v = es.Split(2, norm(x) @ qkv, 3)
    x = x + es.PromptFlashAttention(q, k, v, num_heads=4, scale_value=0.5, sparse_mode=2) @ out
    x = x + es.Gelu(norm(x) @ up) @ down
    return es.BatchMatMulV2(norm(x), table, adj_x2=True)


TRANSFORMER = """
def model(tokens, table, places, gain, bias, qkv, out, up, down):
    x = table[tokens] + places
    norm = lambda x: F.layer_norm(x, [16], gain + 1, bias)
    q, k, v = (norm(x) @ qkv).unflatten(2, (3, 4, 4)).permute(2, 0, 3, 1, 4)
    x = x + F.scaled_dot_product_attention(q, k, v, is_causal=True).transpose(1, 2).flatten(2) @ out
    x = x + F.gelu(norm(x) @ up) @ down
    return norm(x) @ table.T
"""


@pytest.mark.parametrize("optimize", [False, True])
@pytest.mark.parametrize("model", [cnn, transformer])
def test_twenty_steps_of_adam_match_pytorch(model, optimize):
    if model is cnn:
        code, x, labels = CNN, sample((8, 3, 8, 8)), sample((8,), i64, 0, 5)
        weights = weights_of((8, 3, 3, 3), (8,), (8,), (16, 8, 3, 3), (16, 5))
    else:
        code, x, labels = TRANSFORMER, sample((4, 6), i64, 0, 11), sample((24,), i64, 0, 11)
        weights = weights_of(
            (11, 16), (6, 16), (16,), (16,), (16, 48), (16, 16), (16, 32), (32, 16)
        )
    wanted = torch(code + IN_PYTORCH, x=x, labels=labels, weights=weights, steps=STEPS, rate=RATE)
    assert wanted[-1] < 0.9 * wanted[0]
    np.testing.assert_allclose(losses_of(model, x, labels, weights, optimize), wanted, atol=1e-4)


def descent(loss_of, start):
    builder = GraphBuilder()
    w = builder.create_variable(0, "w", value=f32(start))
    loss = loss_of(w, builder.create_input(0, name="x", shape=[2]))
    es.ApplyGradientDescent(w, 0.5, gradients(loss, w)[0])
    return builder.build_and_reset([loss])


def test_the_nan_search_names_the_forward_line():
    graph, line = descent(lambda w, x: es.Sqrt(w * x, node_name="root"), [1, 1]), this_line()
    feed = [f32([1, 4])]
    assert ge.debug.first_nonfinite(graph, feed) is None
    found = ge.debug.first_nonfinite(graph, feed, variables={"w": f32([1, 0])})
    assert (found.node.source.line, found.index, found.value) == (line, (1,), np.inf)
    assert 'in the gradient of Sqrt "root"' in str(found)
    with pytest.raises(ValueError, match="missing"):
        ge.debug.first_nonfinite(graph, feed, variables={"missing": f32([1, 0])})


def test_the_rehearsal_names_the_forward_line():
    graph, line = descent(lambda w, x: es.Reciprocal(w * x, node_name="turn"), [1, 1]), this_line()
    feed = [f32([1, 1])]
    assert ge.debug.rehearse_float16(graph, feed).rows[0].growth < 1e-3
    worst = ge.debug.rehearse_float16(graph, feed, variables={"w": f32([1, 1e-3])}).rows[0]
    assert (worst.growth, worst.node.source.line) == (np.inf, line)
    assert worst.node.name.startswith("gradients/turn/")


def test_the_digits_example_learns(tmp_path):
    printed = succeed([sys.executable, ROOT / "examples/digits.py"], tmp_path)
    assert float(printed.split("accuracy")[-1].split("%")[0]) > 97


def test_the_transformer_example_learns(tmp_path):
    printed = succeed([sys.executable, ROOT / "examples/sorting_transformer.py"], tmp_path)
    assert float(printed.split("accuracy")[-1].split("%")[0]) > 90
