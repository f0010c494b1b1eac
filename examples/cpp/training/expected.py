"""Writes the data and first weights of main.cpp, and trains the same network in NumPy."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

rng = np.random.default_rng(0)
images, labels = rng.normal(size=(8, 6, 6, 1)), np.eye(3)[rng.integers(0, 3, 8)]
weights = {"filter": rng.normal(0, 0.3, (3, 3, 1, 4)), "dense": rng.normal(0, 0.1, (64, 3))}


def write(name: str, array: np.ndarray) -> None:
    np.asarray(array, np.float32).tofile(f"{name}.bin")


for name, array in {"images": images, "labels": labels, **weights}.items():
    write(name, array)

windows = sliding_window_view(images, (3, 3), (1, 2))
velocities = dict.fromkeys(weights, 0.0)
for _ in range(20):
    features = np.maximum(np.einsum("nhwcij,ijco->nhwo", windows, weights["filter"]), 0)
    rows = features.reshape(8, 64)
    shares = np.exp(rows @ weights["dense"])
    shares /= shares.sum(1, keepdims=True)
    losses, errors = -(labels * np.log(shares)).sum(1), shares - labels
    back = (errors @ weights["dense"].T).reshape(features.shape) * (features > 0)
    gradients = {"filter": np.einsum("nhwcij,nhwo->ijco", windows, back), "dense": rows.T @ errors}
    for name, gradient in gradients.items():
        velocities[name] = 0.9 * velocities[name] + gradient
        weights[name] = weights[name] - 0.005 * velocities[name]

write("last_losses", losses)
for name, array in weights.items():
    write(f"trained_{name}", array)
