"""Published and exported models against ONNX Runtime."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
from huggingface_hub import hf_hub_download
from onnxruntime import quantization

import ge
import ge.onnx

from .support import Calibration, noise

HERE = Path(__file__).parent


def exported(name):
    done = subprocess.run(["bash", HERE / "export.sh", name], stdout=subprocess.PIPE, check=True)
    return Path(done.stdout.decode().strip())


def minilm():
    return hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")


def relative_error(got, expected):
    assert (got.shape, got.dtype) == (expected.shape, expected.dtype)
    return np.abs(got - expected).max() / np.abs(expected).max()


class Pair:
    """One model, in both engines."""

    def __init__(self, path):
        self.ours = ge.compile(ge.onnx.load(path))
        self.peer = onnxruntime.InferenceSession(path)

    def agree(self, feeds, tolerance=1e-4):
        results = self.ours.run(feeds)
        for got, expected in zip(results, self.peer.run(None, feeds), strict=True):
            assert relative_error(got, expected) < tolerance
        return results


def sentences(batch, length):
    rng = np.random.default_rng(length)
    mask = np.arange(length) < rng.integers(1, length + 1, (batch, 1))
    return {
        "input_ids": rng.integers(1000, 30000, (batch, length)) * mask,
        "attention_mask": mask.astype(np.int64),
        "token_type_ids": rng.integers(0, 2, (batch, length)),
    }


def test_minilm_at_any_batch_size_length_and_padding():
    pair = Pair(minilm())
    for batch, length in [(2, 9), (1, 1), (1, 128), (5, 33), (3, 1), (1, 512)]:
        pair.agree(sentences(batch, length))


def test_the_example_ranks_the_relevant_sentence_first():
    script = HERE.parents[1] / "examples" / "sentence_ranking" / "rank_sentences.py"
    texts = ["Where can I eat?", "The train is late.", "That restaurant serves good food."]
    printed = subprocess.check_output([sys.executable, script, *texts], text=True).splitlines()
    assert [line[8:] for line in printed[1:]] == [texts[2], texts[1]]


@pytest.mark.full
def test_dinov2():
    pair = Pair(exported("dinov2-small") / "model.onnx")
    for batch in (1, 2):
        pair.agree({"pixels": noise(batch, 3, 224, 224)})


@pytest.mark.full
def test_resnet():
    Pair(exported("resnet-50") / "model.onnx").agree({"pixels": noise(2, 3, 224, 224)})


@pytest.mark.full
def test_distilgpt2_decodes_from_an_empty_cache():
    pair = Pair(exported("distilgpt2") / "model.onnx")
    ids = np.array([[464, 3139, 286, 4881, 318], [7454, 2402, 257, 640, 11]])
    cache = [np.zeros((2, 12, 0, 64), np.float32)] * 12
    for _ in range(12):
        past, new = cache[0].shape[2], ids.shape[1]
        positions = np.tile(np.arange(past, past + new), (2, 1))
        feeds = [ids, np.ones((2, past + new), np.int64), positions, *cache]
        logits, *cache = pair.agree(dict(zip(pair.ours.input_names, feeds, strict=True)))
        ids = logits[:, -1:].argmax(axis=-1)


@pytest.mark.full
def test_whisper():
    folder = exported("whisper-tiny")
    (audio,) = Pair(folder / "encoder.onnx").agree({"mel": noise(1, 80, 3000) * 0.3}, 1e-3)
    decoder = Pair(folder / "decoder.onnx")
    ids = np.array([[50258, 50259, 50359, 50363]])
    for _ in range(4):
        (logits,) = decoder.agree({"ids": ids, "audio": audio})
        ids = np.hstack([ids, logits[:, -1:].argmax(axis=-1)])


def assert_as_close_as_the_peer(original, quantized, feeds):
    """A last-bit difference can move a value by a whole quantisation step, so the engines are only
    asked to be about as far from the float model as each other."""
    (exact,) = onnxruntime.InferenceSession(original).run(None, feeds)
    pair = Pair(quantized)
    (got,), (expected,) = pair.ours.run(feeds), pair.peer.run(None, feeds)
    assert np.linalg.norm(got - exact) < 1.25 * np.linalg.norm(expected - exact)


@pytest.mark.full
def test_dynamically_quantized_minilm(tmp_path):
    quantization.quantize_dynamic(minilm(), tmp_path / "q.onnx", reduce_range=True)
    assert_as_close_as_the_peer(minilm(), tmp_path / "q.onnx", sentences(3, 40))


@pytest.mark.full
@pytest.mark.parametrize("form", ["QDQ", "QOperator"])
def test_statically_quantized_resnet(form, tmp_path):
    original, feeds = exported("resnet-50") / "model.onnx", {"pixels": noise(1, 3, 224, 224)}
    quantization.quantize_static(
        original,
        tmp_path / "q.onnx",
        Calibration(feeds),
        quant_format=quantization.QuantFormat[form],
        activation_type=quantization.QuantType.QUInt8,
        per_channel=True,
        reduce_range=True,
    )
    assert_as_close_as_the_peer(original, tmp_path / "q.onnx", feeds)
