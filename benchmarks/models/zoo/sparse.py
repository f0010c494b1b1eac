"""Models that gather and scatter: recommendation and graph networks."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from .recipe import Recipe

NODES, EDGES = 5000, 40_000


def _perceptron(*widths: int) -> nn.Sequential:
    pairs = [(nn.Linear(inputs, outputs), nn.ReLU()) for inputs, outputs in pairwise(widths)]
    return nn.Sequential(*[layer for pair in pairs for layer in pair][:-1])


def dlrm() -> Recipe:
    """Bags of 20 rows from each of 12 tables, and the products of all pairs of them."""
    tables, rows, batch = 12, 20_000, 256
    first, second = torch.tril_indices(tables + 1, tables + 1, -1)

    def rank(model: nn.ModuleList, dense: Tensor, ids: Tensor) -> Tensor:
        bottom, top, *embeddings = model
        x = bottom(dense).relu()
        bags = [table(ids[index]).mean(1) for index, table in enumerate(embeddings)]
        features = torch.stack([x, *bags], 1)
        products = (features @ features.transpose(1, 2))[:, first, second]
        return top(torch.cat([x, products], 1)).sigmoid()

    layers = [_perceptron(13, 512, 256, 64), _perceptron(64 + len(first), 512, 256, 1)]
    model = nn.ModuleList(layers + [nn.Embedding(rows, 64) for _ in range(tables)])
    inputs = {"dense": torch.randn(batch, 13), "ids": torch.randint(rows, (tables, batch, 20))}
    return Recipe(model, inputs, rank)


def _graph() -> dict[str, Tensor]:
    return {"features": torch.randn(NODES, 128), "edges": torch.randint(NODES, (2, EDGES))}


def _sum_at(targets: Tensor, messages: Tensor) -> Tensor:
    """Adds up each node's messages, in the form that PyTorch Geometric uses."""
    places = targets.view(-1, *[1] * (messages.dim() - 1)).expand_as(messages)
    return messages.new_zeros(NODES, *messages.shape[1:]).scatter_add(0, places, messages)


def gcn() -> Recipe:
    def classify(layers: nn.ModuleList, x: Tensor, edges: Tensor) -> Tensor:
        sources, targets = edges[0], edges[1]
        scales = (1 + _sum_at(targets, torch.ones(EDGES))).rsqrt()
        weights = (scales[sources] * scales[targets])[:, None]
        for layer in layers:
            x = layer(x if layer is layers[0] else x.relu())
            x = _sum_at(targets, x[sources] * weights) + x * scales.square()[:, None]
        return x.log_softmax(-1)

    layers = nn.ModuleList(nn.Linear(*widths) for widths in pairwise((128, 64, 64, 16)))
    return Recipe(layers, _graph(), classify)


def gat() -> Recipe:
    heads, width = 4, 16

    def classify(layers: nn.ModuleList, x: Tensor, edges: Tensor) -> Tensor:
        sources, targets = edges[0], edges[1]
        for project, attend in layers:
            x = project(x).view(NODES, heads, width)
            sent, received = attend(x).unbind(-1)
            scores = functional.leaky_relu(sent[sources] + received[targets], 0.2).exp()
            weights = scores / _sum_at(targets, scores)[targets]
            x = functional.elu(_sum_at(targets, x[sources] * weights[..., None]).flatten(1))
        return x

    layers = nn.ModuleList(
        nn.ModuleList([nn.Linear(inputs, heads * width), nn.Linear(width, 2)])
        for inputs in (128, heads * width)
    )
    return Recipe(layers, _graph(), classify)
