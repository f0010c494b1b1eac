"""What the training examples share: a model's weights, AdamW, and a loss curve."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from ge.es import GraphBuilder, TensorHolder, gradients
from ge.es.all import ApplyAdam, AssignAdd, AssignSub, LogSoftmaxV2, NLLLoss, Pow, Reshape


class Model(GraphBuilder):
    """A builder that remembers its weights. Graphs in one session share them, by their names."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.weights: list[TensorHolder] = []
        self._random = np.random.default_rng(0)

    def state(self, name: str, value: ArrayLike) -> TensorHolder:
        """A variable that no gradient trains."""
        return self.create_variable(0, name, value=np.asarray(value, np.float32))

    def weight(self, name: str, value: ArrayLike) -> TensorHolder:
        self.weights.append(self.state(name, value))
        return self.weights[-1]

    def random_weight(self, name: str, shape: Sequence[int], fan_in: int) -> TensorHolder:
        return self.weight(name, self._random.normal(0, fan_in**-0.5, shape))

    def dense(self, name: str, x: TensorHolder, width: int) -> TensorHolder:
        depth = int(x.shape[-1])
        matrix = self.random_weight(f"{name}/matrix", (depth, width), depth)
        return x @ matrix + self.weight(f"{name}/bias", np.zeros(width))

    def minimize(self, loss: TensorHolder, rate: TensorHolder, decay: float = 0.01) -> None:
        """Makes each run of the graph take one step of AdamW."""
        beta1, beta2, epsilon = 0.9, 0.999, 1e-8
        steps = AssignAdd(self.state("steps", 0), 1.0)
        powers = Pow(beta1, steps), Pow(beta2, steps)
        slopes = gradients(loss, self.weights)
        for k, (w, gradient) in enumerate(zip(self.weights, slopes, strict=True)):
            mean, spread = (self.state(f"{moment}_{k}", np.zeros(w.shape)) for moment in "mv")
            decayed = AssignSub(w, rate * decay * w)
            ApplyAdam(decayed, mean, spread, *powers, rate, beta1, beta2, epsilon, gradient)


def cross_entropy(logits: TensorHolder, labels: TensorHolder) -> TensorHolder:
    rows = Reshape(logits, [-1, logits.shape[-1]])
    return NLLLoss(LogSoftmaxV2(rows), Reshape(labels, [-1])).y


def falling_rates(peak: float, steps: int) -> list[float]:
    """A learning rate for each step: a short climb, and then a straight line down to zero."""
    return np.interp(np.arange(steps), [-1, steps // 10, steps], [0, peak, 0]).tolist()


def curve(losses: Sequence[float], width: int = 60, height: int = 8) -> str:
    """The losses as a chart of text, on a logarithmic scale."""
    levels = np.log([part.mean() for part in np.array_split(np.array(losses), width)])
    low, high = levels.min(), levels.max()
    eighths = np.rint(1 + (levels - low) / (high - low) * (8 * height - 1)).astype(int)
    labels = {height - 1: f"{np.exp(high):.3f}", 0: f"{np.exp(low):.3f}"}
    return "\n".join(
        f"{labels.get(row, ''):>6} │"
        + "".join(" ▁▂▃▄▅▆▇█"[n] for n in (eighths - 8 * row).clip(0, 8))
        for row in reversed(range(height))
    )
