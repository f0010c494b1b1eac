"""Trains a small transformer with AdamW, until it can sort a row of digits.

pip install tqdm
python examples/sorting_transformer.py
"""

import numpy as np
from tqdm import tqdm
from training import Model, cross_entropy, curve, falling_rates

import ge
from ge.es import TensorHolder
from ge.es.all import ArgMaxV2, GatherV2, Gelu, LayerNormV4, PromptFlashAttention, Split
from ge.graph import DataType, Graph
from ge.session import Session

LENGTH, DIGITS = 6, 10
LAYERS, HEADS, WIDTH = 2, 4, 32
STEPS, BATCH = 500, 32


def normalize(model: Model, name: str, x: TensorHolder) -> TensorHolder:
    gain = model.weight(f"{name}/gain", np.ones(WIDTH))
    return LayerNormV4(x, [WIDTH], gain, model.weight(f"{name}/shift", np.zeros(WIDTH))).y


def attend(model: Model, name: str, x: TensorHolder) -> TensorHolder:
    query, key, value = Split(2, model.dense(f"{name}/in", normalize(model, name, x), 3 * WIDTH), 3)
    mixed = PromptFlashAttention(
        query, key, value, num_heads=HEADS, scale_value=(WIDTH / HEADS) ** -0.5, next_tokens=LENGTH
    )
    return model.dense(f"{name}/out", mixed, WIDTH)


def think(model: Model, name: str, x: TensorHolder) -> TensorHolder:
    hidden = Gelu(model.dense(f"{name}/in", normalize(model, name, x), 2 * WIDTH))
    return model.dense(f"{name}/out", hidden, WIDTH)


def rows(model: Model, index: int, name: str) -> TensorHolder:
    return model.create_input(
        index, name=name, shape=["batch", LENGTH], data_type=DataType.DT_INT64
    )


def transformer(model: Model) -> TensorHolder:
    """For each place of the sorted row, a score for each digit."""
    x = GatherV2(model.random_weight("digits", (DIGITS, WIDTH), 1), rows(model, 0, "shuffled"), 0)
    x = x + model.random_weight("places", (LENGTH, WIDTH), 1)
    for layer in range(LAYERS):
        x = x + attend(model, f"attend_{layer}", x)
        x = x + think(model, f"think_{layer}", x)
    return model.dense("head", normalize(model, "head", x), DIGITS)


def training_step() -> Graph:
    model = Model("train")
    loss = cross_entropy(transformer(model), rows(model, 1, "sorted"))
    model.minimize(loss, rate=model.create_input(2, name="rate", shape=[]))
    return model.build_and_reset([loss])


def sorter() -> Graph:
    model = Model("sort")
    return model.build_and_reset([ArgMaxV2(transformer(model), 2)])


def main() -> None:
    session = Session()
    step, sort = (ge.compile(graph, session=session) for graph in (training_step(), sorter()))

    random, losses = np.random.default_rng(0), []
    for rate in (progress := tqdm(falling_rates(0.01, STEPS), desc="training")):
        shuffled = random.integers(DIGITS, size=(BATCH, LENGTH))
        (loss,) = step(shuffled, np.sort(shuffled), rate)
        losses.append(loss.item())
        progress.set_postfix_str(f"loss {loss:.3f}", refresh=False)
    print(curve(losses))

    shuffled = random.integers(DIGITS, size=(1000, LENGTH))
    (answers,) = sort(shuffled)
    for row, answer in zip(shuffled[:3], answers[:3], strict=True):
        print(row, "->", answer)
    print(f"accuracy {np.mean(answers == np.sort(shuffled)):.1%} on {len(shuffled)} new rows")


if __name__ == "__main__":
    main()
