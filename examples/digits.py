"""Trains a small convolutional network to read scikit-learn's handwritten digits.

pip install scikit-learn tqdm
python examples/digits.py
"""

import numpy as np
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split
from tqdm import tqdm
from training import Model, cross_entropy, curve, falling_rates

import ge
from ge.es import TensorHolder
from ge.es.all import ArgMaxV2, Assign, BatchNorm, Conv2D, Flatten, MaxPoolV3, Relu
from ge.graph import DataType, Format, Graph
from ge.session import Session

STEPS, BATCH = 400, 32


def block(model: Model, name: str, x: TensorHolder, channels: int, trains: bool) -> TensorHolder:
    """A convolution, a batch norm and a pool, which halves each side."""
    depth = int(x.shape[1])
    filters = model.random_weight(f"{name}/filters", (channels, depth, 3, 3), 9 * depth)
    gain = model.weight(f"{name}/gain", np.ones(channels))
    bias = model.weight(f"{name}/bias", np.zeros(channels))
    mean = model.state(f"{name}/mean", np.zeros(channels))
    variance = model.state(f"{name}/variance", np.ones(channels))

    x = Conv2D(x, filters, strides=[1, 1, 1, 1], pads=[1, 1, 1, 1])
    norm = BatchNorm(x, gain, bias, mean, variance, is_training=trains, exponential_avg_factor=0.1)
    if trains:
        Assign(mean, norm.batch_mean)
        Assign(variance, norm.batch_variance)
    return MaxPoolV3(Relu(norm.y), ksize=[1, 1, 2, 2], strides=[1, 1, 2, 2])


def network(model: Model, trains: bool) -> TensorHolder:
    x = model.create_input(0, name="images", shape=["batch", 1, 8, 8], format=Format.FORMAT_NCHW)
    x = block(model, "first", x, 16, trains)
    x = block(model, "second", x, 32, trains)
    return model.dense("head", Flatten(x), 10)


def training_step() -> Graph:
    model = Model("train")
    logits = network(model, trains=True)
    labels = model.create_input(1, name="labels", shape=["batch"], data_type=DataType.DT_INT64)
    loss = cross_entropy(logits, labels)
    model.minimize(loss, rate=model.create_input(2, name="rate", shape=[]))
    return model.build_and_reset([loss])


def reader() -> Graph:
    model = Model("read")
    return model.build_and_reset([ArgMaxV2(network(model, trains=False), 1)])


def main() -> None:
    digits = load_digits()
    images = digits.images[:, None].astype(np.float32) / 16
    seen, unseen = train_test_split(np.arange(len(images)), test_size=0.25, random_state=0)

    # In one session, the graph that reads uses the weights that the other has trained.
    session = Session()
    step, read = (ge.compile(graph, session=session) for graph in (training_step(), reader()))

    random, losses = np.random.default_rng(0), []
    for rate in (progress := tqdm(falling_rates(0.01, STEPS), desc="training")):
        batch = random.choice(seen, BATCH, replace=False)
        (loss,) = step(images[batch], digits.target[batch], rate)
        losses.append(loss.item())
        progress.set_postfix_str(f"loss {loss:.3f}", refresh=False)
    print(curve(losses))

    (answers,) = read(images[unseen])
    print(
        f"accuracy {np.mean(answers == digits.target[unseen]):.1%} on {len(unseen)} unseen digits"
    )


if __name__ == "__main__":
    main()
