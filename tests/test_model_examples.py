"""The model examples against forward passes written in NumPy."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

import ge

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.fixture(autouse=True)
def importable_examples(monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLES)


def published(model):
    """A model's weights in float32, and its configuration."""
    from huggingface_hub import hf_hub_download
    from safetensors.numpy import load_file

    weights = load_file(hf_hub_download(model, "model.safetensors"))
    config = json.loads(Path(hf_hub_download(model, "config.json")).read_bytes())
    return {name: value.astype(np.float32) for name, value in weights.items()}, config


def relative_error(found, expected):
    return np.abs(found - expected).max() / np.abs(expected).max()


def printed_by(example, *arguments):
    command = [sys.executable, EXAMPLES / example, *arguments]
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


@pytest.mark.parametrize("optimize", [False, True])
def test_the_mixture_of_experts_matches_numpy_however_requests_are_batched(optimize):
    import mixture_of_experts as example

    weights, random = example.random_weights(), np.random.default_rng(0)
    sequences = {name: random.standard_normal((20, example.WIDTH), np.float32) for name in "abc"}
    server, outputs = example.Server(weights, optimize), {name: [] for name in sequences}
    while left := {
        n: x[len(outputs[n]) :] for n, x in sequences.items() if len(outputs[n]) < len(x)
    }:
        names = random.permutation(list(left))[: random.integers(1, 4)]
        for name, y in server.step(
            {name: left[name][: random.integers(1, 7)] for name in names}
        ).items():
            outputs[name].extend(y)
    for name, x in sequences.items():
        assert relative_error(np.array(outputs[name]), example.in_numpy(x, weights)) < 1e-5


@pytest.mark.parametrize("optimize", [False, True])
def test_linear_regression_takes_the_steps_of_gradient_descent(optimize):
    import linear_regression as example

    step = ge.compile(example.training_step(), optimize=optimize)
    x, y = example.samples()
    design = np.hstack([x, np.ones((len(x), 1))])
    line = np.zeros((design.shape[1], 1))
    for _ in range(example.STEPS):
        line -= example.LEARNING_RATE * 2 * design.T @ (design @ line - y) / len(x)
        (loss,) = step(x, y)
        np.testing.assert_allclose(loss, np.mean((design @ line - y) ** 2), rtol=1e-3)
    found = np.append(step.get_variables()["weights"], step.get_variables()["bias"])
    np.testing.assert_allclose(found, np.linalg.lstsq(design, y, rcond=None)[0].ravel(), atol=1e-4)


def resnet_logits(x, weights, config):
    def windows(x, side, stride, fill=0):
        padded = np.pad(x, [(0, 0)] * 2 + [(side // 2, side // 2)] * 2, constant_values=fill)
        return sliding_window_view(padded, (side, side), (2, 3))[:, :, ::stride, ::stride]

    def layer(x, name, stride=1):
        kernel = weights[f"{name}.convolution.weight"]
        x = np.tensordot(windows(x, kernel.shape[-1], stride), kernel, ([1, 4, 5], [1, 2, 3]))
        norm = f"{name}.normalization"
        x = (x - weights[f"{norm}.running_mean"]) / np.sqrt(weights[f"{norm}.running_var"] + 1e-5)
        return (x * weights[f"{norm}.weight"] + weights[f"{norm}.bias"]).transpose(0, 3, 1, 2)

    x = windows(layer(x, "resnet.embedder.embedder", 2).clip(0), 3, 2, -np.inf).max((4, 5))
    for stage, depth in enumerate(config["depths"]):
        for block in range(depth):
            name = f"resnet.encoder.stages.{stage}.layers.{block}"
            stride = 2 if stage and not block else 1
            y = layer(layer(x, f"{name}.layer.0").clip(0), f"{name}.layer.1", stride).clip(0)
            skipped = x if block else layer(x, f"{name}.shortcut", stride)
            x = (skipped + layer(y, f"{name}.layer.2")).clip(0)
    return x.mean((2, 3)) @ weights["classifier.1.weight"].T + weights["classifier.1.bias"]


@pytest.mark.full
def test_resnet50_gives_the_logits_and_the_label_of_numpy(tmp_path):
    import resnet50
    from PIL import Image

    picture = tmp_path / "picture.png"
    Image.effect_mandelbrot((320, 240), (-2, -1.2, 1, 1.2), 100).save(picture)
    noise = np.random.default_rng(0).standard_normal((1, 3, 224, 224), np.float32)
    batch = np.concatenate([resnet50.pixels(picture), noise])
    weights, config = published(resnet50.MODEL)
    expected = resnet_logits(batch, weights, config)

    logits, _ = ge.compile(resnet50.resnet50())(batch)

    assert relative_error(logits, expected) < 1e-3
    first_line = printed_by("resnet50.py", picture).splitlines()[0]
    assert first_line.endswith(config["id2label"][str(expected[0].argmax())])


def llama_logits(tokens, weights, config, embeddings=None):
    """The logits after every token, with no cache."""
    heads, key_heads = config["num_attention_heads"], config["num_key_value_heads"]
    count, depth = len(tokens), config["hidden_size"] // heads
    turns = np.exp(
        1j * np.arange(count)[:, None] / config["rope_theta"] ** (np.arange(0, depth, 2) / depth)
    )

    def normalize(x, name):
        scale = np.sqrt(np.mean(x * x, -1, keepdims=True) + config["rms_norm_eps"])
        return x / scale * weights[f"{name}.weight"]

    def linear(x, name):
        return x.astype(np.float32) @ weights[f"{name}.weight"].T

    def split(x):
        x = x.reshape(count, -1, depth).transpose(1, 0, 2)
        return x if len(x) == heads else x.repeat(heads // key_heads, 0)

    def rotate(x):
        turned = (x[..., : depth // 2] + 1j * x[..., depth // 2 :]) * turns
        return np.concatenate([turned.real, turned.imag], -1)

    x = (weights["model.embed_tokens.weight"] if embeddings is None else embeddings)[tokens]
    for number in range(config["num_hidden_layers"]):
        layer = f"model.layers.{number}"
        h = normalize(x, f"{layer}.input_layernorm")
        q, k, v = (split(linear(h, f"{layer}.self_attn.{letter}_proj")) for letter in "qkv")
        scores = np.where(np.tri(count), rotate(q) @ rotate(k).swapaxes(1, 2), -np.inf) / depth**0.5
        shares = np.exp(scores - scores.max(-1, keepdims=True))
        mixed = (shares / shares.sum(-1, keepdims=True)) @ v
        x = x + linear(mixed.transpose(1, 0, 2).reshape(count, -1), f"{layer}.self_attn.o_proj")
        h = normalize(x, f"{layer}.post_attention_layernorm")
        gate = linear(h, f"{layer}.mlp.gate_proj").astype(np.float64)
        gated = gate / (1 + np.exp(-gate)) * linear(h, f"{layer}.mlp.up_proj")
        x = x + linear(gated, f"{layer}.mlp.down_proj")
    return linear(normalize(x, "model.norm"), "model.embed_tokens")


@pytest.mark.full
def test_smollm2_gives_the_logits_and_the_32_greedy_tokens_of_numpy():
    import smollm2
    from huggingface_hub import hf_hub_download
    from tokenizers import Tokenizer

    question = "Why is the sky blue?"
    tokenizer = Tokenizer.from_file(hf_hub_download(smollm2.MODEL, "tokenizer.json")).compile()
    prompt = list(tokenizer.encode(smollm2.CHAT.format(question)).ids)

    answer = list(smollm2.generate(prompt, 32))

    # Each token is the likeliest after those before it, which is what greedy means.
    tokens = prompt + answer
    expected = llama_logits(tokens, *published(smollm2.MODEL))
    assert len(answer) == 32
    assert answer == expected[len(prompt) - 1 : -1].argmax(-1).tolist()

    model = ge.compile(smollm2.smollm2(capacity=len(tokens)))
    for start, end in [(0, 20), (20, 21), (21, 22), (22, len(tokens))]:
        (logits,) = model(tokens[start:end], np.arange(start, end))
        assert relative_error(logits[0], expected[end - 1]) < 1e-3
    del model
    assert printed_by("smollm2.py", question, "--tokens=32") == tokenizer.decode(answer) + "\n"


@pytest.mark.full
@pytest.mark.parametrize("bits", [8, 4])
def test_quantized_smollm2_agrees_with_numpy_on_the_same_weights(bits):
    import smollm2

    weights, config = published(smollm2.MODEL)
    embeddings = weights["model.embed_tokens.weight"]
    for name, weight in weights.items():
        if weight.ndim == 2:
            steps, scales = smollm2.quantize(weight, bits)
            blocks = steps.astype(np.float32).reshape(*scales.shape, -1)
            weights[name] = (blocks * scales[..., np.newaxis]).reshape(weight.shape)
    tokens = list(range(100, 2500, 100))
    expected = llama_logits(tokens, weights, config, embeddings)

    model = ge.compile(smollm2.smollm2(len(tokens), bits))
    for start, end in [(0, 20), (20, 21), (21, 24)]:
        (logits,) = model(tokens[start:end], np.arange(start, end))
        assert relative_error(logits[0], expected[end - 1]) < 1e-3
    del model
    assert "sky" in printed_by("smollm2.py", f"--bits={bits}", "--tokens=16")
