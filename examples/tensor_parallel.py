"""A transformer block whose attention heads and hidden units are shared out among the ranks.

Each half of the block widens with its own columns of one matrix and narrows with the same rows
of the next, so one all-reduce a half is all that the ranks exchange.

mpiexec -n 4 python examples/tensor_parallel.py
"""

import numpy as np
from numpy.typing import NDArray

import ge
from ge import distributed
from ge.es import GraphBuilder, TensorHolder
from ge.es.all import Gelu, HcomAllReduce, PromptFlashAttention, RmsNorm
from ge.graph import Graph

Array = NDArray[np.float32]

HEADS, DEPTH = 8, 32
WIDTH = HEADS * DEPTH
HIDDEN = 4 * WIDTH


def problem() -> tuple[Array, dict[str, Array]]:
    """A batch of sequences and the whole block's weights, the same on every rank."""
    random = np.random.default_rng(0)
    shapes = dict.fromkeys(["query", "key", "value", "out"], (WIDTH, WIDTH))
    shapes |= {"up": (WIDTH, HIDDEN), "down": (HIDDEN, WIDTH)}
    weights = {
        name: random.normal(0, shape[0] ** -0.5, shape).astype(np.float32)
        for name, shape in shapes.items()
    }
    return random.standard_normal((2, 16, WIDTH), np.float32), weights


def block(weights: dict[str, Array], rank: int, ranks: int) -> Graph:
    builder = GraphBuilder("transformer_block")

    def normalize(x: TensorHolder) -> TensorHolder:
        return RmsNorm(x, np.ones(WIDTH, np.float32)).y

    def widen(x: TensorHolder, name: str) -> TensorHolder:
        return x @ builder.create_const(np.hsplit(weights[name], ranks)[rank], name=name)

    def narrow(x: TensorHolder, name: str) -> TensorHolder:
        part = x @ builder.create_const(np.vsplit(weights[name], ranks)[rank], name=name)
        return HcomAllReduce(part, reduction="sum", group=distributed.WORLD)

    x = builder.create_input(0, name="x", shape=["batch", "tokens", WIDTH])
    normalized = normalize(x)
    query, key, value = (widen(normalized, name) for name in ("query", "key", "value"))
    mixed = PromptFlashAttention(
        query, key, value, num_heads=HEADS // ranks, scale_value=DEPTH**-0.5, sparse_mode=2
    )
    x = x + narrow(mixed, "out")
    x = x + narrow(Gelu(widen(normalize(x), "up")), "down")
    return builder.build_and_reset([x])


def main() -> None:
    rank, ranks = distributed.rank(), distributed.size()
    if HEADS % ranks:
        raise SystemExit(f"{HEADS} heads cannot be shared equally among {ranks} ranks")
    x, weights = problem()
    (y,) = ge.compile(block(weights, rank, ranks))(x)
    if rank == 0:
        print("last token", y[-1, -1, :4])


if __name__ == "__main__":
    main()
