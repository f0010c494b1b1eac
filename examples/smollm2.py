"""Streams an answer from SmolLM2, a small chat model, built from its published weights.

One graph reads both the prompt and each later token. The keys and values of earlier tokens stay
in variables, which each run extends in place. The weights stay in their published bfloat16, or
are quantised to 8 or 4 bits; the activations are float32.

pip install huggingface_hub safetensors 'tokenizers>=1'
python examples/smollm2.py "Why is the sky blue?" [--bits 8]
"""

import argparse
from collections.abc import Iterator
from typing import Any

import ml_dtypes
import numpy as np
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from safetensors.numpy import load_file
from tokenizers import Tokenizer

import ge
from ge.es import GraphBuilder, TensorHolder
from ge.es.all import (
    Cast,
    FusedInferAttentionScore,
    Gather,
    MatMul,
    Reshape,
    RmsNorm,
    RotaryMul,
    Scatter,
    Swish,
    WeightQuantBatchMatmulV2,
)
from ge.graph import DataType, Graph

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
LAYERS, HEADS, KEY_HEADS, DEPTH = 30, 9, 3, 64
ROTARY_BASE = 100_000
END_OF_TURN = 2
CHAT = (
    "<|im_start|>system\nYou are a helpful AI assistant.<|im_end|>\n"
    "<|im_start|>user\n{}<|im_end|>\n<|im_start|>assistant\n"
)


def quantize(weight: NDArray[Any], bits: int) -> tuple[NDArray[Any], NDArray[np.float32]]:
    """Integers, and a scale for each row in 8 bits, or for each 32 of a row in 4."""
    blocks = weight.astype(np.float32).reshape(
        len(weight), -1, 32 if bits == 4 else weight.shape[1]
    )
    half = 2 ** (bits - 1)
    # The largest of a block becomes the lowest integer, since the range is one longer on that side.
    peaks = np.take_along_axis(blocks, np.abs(blocks).argmax(-1, keepdims=True), -1)
    scales = np.where(peaks == 0, 1, peaks / -half)
    steps = np.rint(blocks / scales).clip(-half, half - 1).astype(np.int8).reshape(weight.shape)
    return steps.astype(ml_dtypes.int4 if bits == 4 else np.int8), scales[..., 0]


def smollm2(capacity: int, bits: int = 16) -> Graph:
    """Maps the next tokens, and their positions, to the logits of the token that follows them."""
    weights = load_file(hf_hub_download(MODEL, "model.safetensors"))
    builder = GraphBuilder("smollm2")
    tokens = builder.create_input(0, name="tokens", data_type=DataType.DT_INT64, shape=["new"])
    positions = builder.create_input(
        1, name="positions", data_type=DataType.DT_INT64, shape=["new"]
    )
    start, end = Gather(positions, [0]), last_row(positions) + 1

    angles = np.outer(np.arange(capacity), ROTARY_BASE ** -(np.arange(0, DEPTH, 2) / DEPTH))
    angles = np.tile(angles, 2)[:, np.newaxis]
    cos = Gather(builder.create_const(np.cos(angles).astype(np.float32)), positions)
    sin = Gather(builder.create_const(np.sin(angles).astype(np.float32)), positions)

    def weight(name: str) -> TensorHolder:
        stored = weights[f"model.{name}.weight"]
        if bits == 32:
            return builder.create_const(stored.astype(np.float32), name=name)
        return Cast(builder.create_const(stored, name=name), DataType.DT_FLOAT)

    def linear(x: TensorHolder, name: str) -> TensorHolder:
        if bits >= 16:
            return MatMul(
                x, embeddings if name == "embed_tokens" else weight(name), transpose_x2=True
            )
        steps, scales = quantize(weights[f"model.{name}.weight"], bits)
        group = steps.shape[1] // scales.shape[1]
        return WeightQuantBatchMatmulV2(
            x, steps, scales, transpose_weight=True, antiquant_group_size=group
        )

    def normalize(x: TensorHolder, name: str) -> TensorHolder:
        return RmsNorm(x, weight(name), epsilon=1e-5).y

    def remember(new: TensorHolder, index: int, name: str) -> TensorHolder:
        empty = np.zeros((1, capacity, KEY_HEADS, DEPTH), np.float32)
        cache = builder.create_variable(index, name, value=empty)
        return Scatter(cache, start, new, reduce="update", axis=1)

    def attend(x: TensorHolder, layer: int) -> TensorHolder:
        name = f"layers.{layer}.self_attn"
        query, key, value = (
            Reshape(linear(x, f"{name}.{letter}_proj"), [1, -1, heads, DEPTH])
            for letter, heads in zip("qkv", (HEADS, KEY_HEADS, KEY_HEADS), strict=True)
        )
        mixed = FusedInferAttentionScore(
            RotaryMul(query, cos, sin),
            [remember(RotaryMul(key, cos, sin), 2 * layer, f"{name}.keys")],
            [remember(value, 2 * layer + 1, f"{name}.values")],
            actual_seq_lengths_kv=end,
            num_heads=HEADS,
            num_key_value_heads=KEY_HEADS,
            scale=DEPTH**-0.5,
            input_layout="BSND",
            sparse_mode=3,  # Causal, with the last query facing the last key.
        ).attention_out
        return linear(Reshape(mixed, [-1, HEADS * DEPTH]), f"{name}.o_proj")

    def feed_forward(x: TensorHolder, name: str) -> TensorHolder:
        gated = Swish(linear(x, f"{name}.gate_proj")) * linear(x, f"{name}.up_proj")
        return linear(gated, f"{name}.down_proj")

    embeddings = weight("embed_tokens")
    x = Gather(embeddings, tokens)
    for layer in range(LAYERS):
        name = f"layers.{layer}"
        x = x + attend(normalize(x, f"{name}.input_layernorm"), layer)
        x = x + feed_forward(normalize(x, f"{name}.post_attention_layernorm"), f"{name}.mlp")
    return builder.build_and_reset([linear(normalize(last_row(x), "norm"), "embed_tokens")])


def last_row(x: TensorHolder) -> TensorHolder:
    return Gather(x, [-1], negative_index_support=True)


def generate(prompt: list[int], most: int, bits: int = 16) -> Iterator[int]:
    """The likeliest next token, over and over."""
    model = ge.compile(smollm2(capacity=len(prompt) + most, bits=bits))
    tokens, seen = prompt, 0
    for _ in range(most):
        (logits,) = model(tokens, np.arange(seen, seen + len(tokens)))
        seen += len(tokens)
        tokens = [int(logits.argmax())]
        if tokens == [END_OF_TURN]:
            return
        yield tokens[0]


def main() -> None:
    parser = argparse.ArgumentParser(description="Answers a question.")
    parser.add_argument("question", nargs="?", default="Why is the sky blue?")
    parser.add_argument("--tokens", type=int, default=200, help="the longest answer")
    parser.add_argument("--bits", type=int, choices=(32, 16, 8, 4), default=16, help="of a weight")
    arguments = parser.parse_args()

    tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json")).compile()
    prompt = tokenizer.encode(CHAT.format(arguments.question)).ids
    text = tokenizer.decode_stream()
    for token in generate(list(prompt), arguments.tokens, arguments.bits):
        print(text.step(token) or "", end="", flush=True)
    print()


if __name__ == "__main__":
    main()
