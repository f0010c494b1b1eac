"""Streams an answer from SmolLM2, a small chat model, built from its published weights.

One graph reads both the prompt and each later token. The keys and values of earlier tokens stay
in variables, which each run extends in place.

pip install huggingface_hub safetensors 'tokenizers>=1'
python examples/smollm2.py "Why is the sky blue?"
"""

import argparse
from collections.abc import Iterator

import ml_dtypes  # noqa: F401 (It teaches NumPy the bfloat16 of the weights.)
import numpy as np
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file
from tokenizers import Tokenizer

import ge
from ge.es import GraphBuilder, TensorHolder
from ge.es.all import (
    FusedInferAttentionScore,
    Gather,
    MatMul,
    Reshape,
    RmsNorm,
    RotaryMul,
    Scatter,
    Swish,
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


def smollm2(capacity: int) -> Graph:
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
        return builder.create_const(weights[f"model.{name}.weight"].astype(np.float32), name=name)

    def linear(x: TensorHolder, name: str) -> TensorHolder:
        return MatMul(x, weight(name), transpose_x2=True)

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
    logits = MatMul(normalize(last_row(x), "norm"), embeddings, transpose_x2=True)
    return builder.build_and_reset([logits])


def last_row(x: TensorHolder) -> TensorHolder:
    return Gather(x, [-1], negative_index_support=True)


def generate(prompt: list[int], most: int) -> Iterator[int]:
    """The likeliest next token, over and over."""
    model = ge.compile(smollm2(capacity=len(prompt) + most))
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
    arguments = parser.parse_args()

    tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json")).compile()
    prompt = tokenizer.encode(CHAT.format(arguments.question)).ids
    text = tokenizer.decode_stream()
    for token in generate(list(prompt), arguments.tokens):
        print(text.step(token) or "", end="", flush=True)
    print()


if __name__ == "__main__":
    main()
