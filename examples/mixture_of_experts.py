"""A decoder layer as a language-model server runs it: paged attention, then a mixture of experts.

    python examples/mixture_of_experts.py

One compiled graph takes the new tokens of any number of requests, end to end, be they whole prompts
or single tokens. Their keys and values go to pages of a cache, which the graph keeps in variables.
"""

from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

import ge
from ge.es import GraphBuilder, TensorHolder
from ge.es.all import (
    FFN,
    AddRmsNorm,
    FusedInferAttentionScore,
    MoeFinalizeRoutingV2,
    MoeGatingTopK,
    MoeInitRoutingV3,
    Reshape,
    RmsNorm,
    ScatterPaKvCache,
)
from ge.graph import DataType, Graph

Array = NDArray[np.float32]
Weights = dict[str, Array]

HEADS, KEY_HEADS, DEPTH = 4, 2, 16
WIDTH = HEADS * DEPTH
EXPERTS, EXPERTS_A_TOKEN, EXPERT_WIDTH = 8, 2, 96
PAGES, PAGE_SIZE = 32, 4


def random_weights() -> Weights:
    shapes = {
        "query": (WIDTH, WIDTH),
        "key": (WIDTH, KEY_HEADS * DEPTH),
        "value": (WIDTH, KEY_HEADS * DEPTH),
        "output": (WIDTH, WIDTH),
        "router": (WIDTH, EXPERTS),
        "up": (EXPERTS, WIDTH, 2 * EXPERT_WIDTH),
        "down": (EXPERTS, EXPERT_WIDTH, WIDTH),
    }
    random = np.random.default_rng(0)
    return {
        name: random.standard_normal(shape, np.float32) / shape[-2] ** 0.5
        for name, shape in shapes.items()
    }


def paged_attention(builder: GraphBuilder, x: TensorHolder, weights: Weights) -> TensorHolder:
    def integers(index: int, name: str, *shape: str) -> TensorHolder:
        return builder.create_input(index, name=name, data_type=DataType.DT_INT64, shape=[*shape])

    slots = integers(1, "slots", "tokens")  # Where each new token goes in the cache.
    ends = integers(2, "ends", "requests")  # Where each request's new tokens end in `x`.
    lengths = integers(3, "lengths", "requests")  # How many tokens each has in all.
    pages = integers(4, "pages", "requests", "longest")  # The pages that hold them.

    query = Reshape(x @ weights["query"], [-1, HEADS, DEPTH])
    key = Reshape(x @ weights["key"], [-1, KEY_HEADS, DEPTH])
    value = Reshape(x @ weights["value"], [-1, KEY_HEADS, DEPTH])

    # PA_NZ writes pages with their heads first, which is how the attention reads them.
    empty = np.zeros((PAGES, KEY_HEADS, PAGE_SIZE, DEPTH), np.float32)
    keys = builder.create_variable(0, "keys", value=empty)
    values = builder.create_variable(1, "values", value=empty)
    keys, values = ScatterPaKvCache(key, keys, slots, value, values, cache_mode="PA_NZ")

    attended, _ = FusedInferAttentionScore(
        query,
        [keys],
        [values],
        actual_seq_lengths=ends,
        actual_seq_lengths_kv=lengths,
        block_table=pages,
        block_size=PAGE_SIZE,
        num_heads=HEADS,
        num_key_value_heads=KEY_HEADS,
        scale=DEPTH**-0.5,
        input_layout="TND",
        sparse_mode=3,  # Causal, with a request's last query facing its last key.
    )
    return Reshape(attended, [-1, WIDTH]) @ weights["output"]


def experts(x: TensorHolder, residual: TensorHolder, weights: Weights) -> TensorHolder:
    """Each token's rows are sorted by expert, pass through that expert alone, and are added up."""
    shares, chosen, _ = MoeGatingTopK(x @ weights["router"], k=EXPERTS_A_TOKEN, renorm=1)
    rows, places, totals, _ = MoeInitRoutingV3(
        x, chosen, expert_num=EXPERTS, expert_tokens_num_flag=True
    )
    rows = FFN(
        rows, weights["up"], weights["down"], totals, activation="swiglu", tokens_index_flag=True
    )
    return MoeFinalizeRoutingV2(rows, places, residual, scales=shares, drop_pad_mode=2)


def layer(weights: Weights) -> Graph:
    builder, gain = GraphBuilder("mixture_of_experts"), np.ones(WIDTH, np.float32)
    x = builder.create_input(0, name="x", shape=["tokens", WIDTH])
    attended = paged_attention(builder, RmsNorm(x, gain).y, weights)
    normalized, _, residual = AddRmsNorm(x, attended, gain)
    return builder.build_and_reset([experts(normalized, residual, weights)])


@dataclass
class Request:
    length: int = 0
    pages: list[int] = field(default_factory=list)

    def grow(self, free_pages: list[int]) -> int:
        """Makes room for one more token, and returns its slot."""
        row = self.length % PAGE_SIZE
        if row == 0:
            self.pages.append(free_pages.pop())
        self.length += 1
        return self.pages[-1] * PAGE_SIZE + row


class Server:
    def __init__(self, weights: Weights, optimize: bool = True) -> None:
        self.layer = ge.compile(layer(weights), optimize=optimize)
        self.requests: defaultdict[str, Request] = defaultdict(Request)
        self.free_pages = list(range(PAGES))

    def step(self, tokens: dict[str, Array]) -> dict[str, Array]:
        """The layer's output for the new tokens of some requests."""
        batch = [self.requests[name] for name in tokens]
        slots = [self.requests[name].grow(self.free_pages) for name in tokens for _ in tokens[name]]
        ends = np.cumsum([len(new) for new in tokens.values()])
        lengths = [request.length for request in batch]
        longest = max(len(request.pages) for request in batch)
        pages = [request.pages + [-1] * (longest - len(request.pages)) for request in batch]
        (y,) = self.layer(np.concatenate([*tokens.values()]), slots, ends, lengths, pages)
        return dict(zip(tokens, np.split(y, ends[:-1]), strict=True))


def in_numpy(x: Array, weights: Weights) -> Array:
    """The layer on one whole sequence, with no cache, and with every token through every expert."""

    def normalized(x: Array) -> Array:
        return np.asarray(x / np.sqrt((x * x).mean(-1, keepdims=True) + 1e-6))

    def softmax(x: Array) -> Array:
        powers = np.exp(x - x.max(-1, keepdims=True))
        return np.asarray(powers / powers.sum(-1, keepdims=True))

    def by_head(name: str) -> Array:
        heads = (normalized(x) @ weights[name]).reshape(len(x), -1, DEPTH).swapaxes(0, 1)
        return heads.repeat(HEADS // len(heads), 0)

    scores = by_head("query") @ by_head("key").swapaxes(1, 2) * DEPTH**-0.5
    attended = softmax(np.where(np.tri(len(x)), scores, -np.inf)) @ by_head("value")
    x = x + attended.swapaxes(0, 1).reshape(x.shape) @ weights["output"]

    votes = normalized(x) @ weights["router"]
    is_chosen = votes >= np.sort(votes)[:, [-EXPERTS_A_TOKEN]]
    shares = softmax(np.where(is_chosen, votes, -np.inf))
    gate, rest = np.split(normalized(x) @ weights["up"], 2, -1)
    answers = (gate / (1 + np.exp(-gate)) * rest) @ weights["down"]
    return np.asarray(x + np.einsum("te,etw->tw", shares, answers))


def main() -> None:
    weights, random = random_weights(), np.random.default_rng(1)
    server, seen = Server(weights), defaultdict(list)
    # Requests come and go. Each brings a prompt, and then one token at a time.
    for counts in [{"a": 6}, {"a": 1, "b": 9}, {"a": 1, "b": 1, "c": 3}, {"a": 1, "c": 1}]:
        tokens = {
            name: random.standard_normal((n, WIDTH), np.float32) for name, n in counts.items()
        }
        for name, y in server.step(tokens).items():
            seen[name].append(tokens[name])
            expected = in_numpy(np.concatenate(seen[name]), weights)[-len(y) :]
            np.testing.assert_allclose(y, expected, atol=1e-4)
    for name, request in server.requests.items():
        print(f"request {name}: {request.length:2} tokens in pages {request.pages}")
    print("every output matches NumPy")


if __name__ == "__main__":
    main()
