"""Seeded inputs."""

import numpy as np

from .engines import Feeds


def normal(**shapes: tuple[int, ...]) -> Feeds:
    random = np.random.default_rng(1)
    return {name: random.standard_normal(shape, np.float32) for name, shape in shapes.items()}


def image() -> Feeds:
    return normal(image=(1, 3, 224, 224))


def tokens(batch: int, length: int) -> Feeds:
    ids = np.random.default_rng(1).integers(1000, 30000, (batch, length))
    mask, kinds = np.ones_like(ids), np.zeros_like(ids)
    return {"input_ids": ids, "attention_mask": mask, "token_type_ids": kinds}
