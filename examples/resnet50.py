"""Names what is in a picture, with ResNet-50 built from its published weights.

pip install huggingface_hub safetensors pillow
python examples/resnet50.py cat.jpg
"""

import argparse
import json
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from PIL import Image, ImageOps
from safetensors.numpy import load_file

import ge
from ge.es import GraphBuilder, TensorHolder
from ge.es.all import BatchNorm, Conv2D, MatMul, MaxPoolV3, ReduceMean, Relu, SoftmaxV2
from ge.graph import Graph

MODEL = "microsoft/resnet-50"
BLOCKS_PER_STAGE = [3, 4, 6, 3]
SIDE = 224


def resnet50() -> Graph:
    """Maps a batch of NCHW pictures to the logits and the probabilities of 1,000 classes."""
    weights = load_file(hf_hub_download(MODEL, "model.safetensors"))
    builder = GraphBuilder("resnet50")

    def weight(name: str) -> TensorHolder:
        return builder.create_const(weights[name], name=name)

    def convolve(x: TensorHolder, layer: str, stride: int = 1) -> TensorHolder:
        kernel = f"{layer}.convolution.weight"
        pads = [weights[kernel].shape[-1] // 2] * 4
        strides = [1, 1, stride, stride]
        x = Conv2D(x, weight(kernel), strides=strides, pads=pads, data_format="NCHW")
        scale, offset, mean, variance = (
            weight(f"{layer}.normalization.{part}")
            for part in ("weight", "bias", "running_mean", "running_var")
        )
        return BatchNorm(
            x, scale, offset, mean, variance, epsilon=1e-5, data_format="NCHW", is_training=False
        ).y

    def bottleneck(x: TensorHolder, block: str, stride: int) -> TensorHolder:
        y = Relu(convolve(x, f"{block}.layer.0"))
        y = Relu(convolve(y, f"{block}.layer.1", stride))
        y = convolve(y, f"{block}.layer.2")
        if f"{block}.shortcut.convolution.weight" in weights:
            x = convolve(x, f"{block}.shortcut", stride)
        return Relu(x + y)

    x = builder.create_input(0, name="pixels", shape=["batch", 3, SIDE, SIDE])
    x = Relu(convolve(x, "resnet.embedder.embedder", stride=2))
    x = MaxPoolV3(x, ksize=[1, 1, 3, 3], strides=[1, 1, 2, 2], pads=[1, 1, 1, 1])
    for stage, blocks in enumerate(BLOCKS_PER_STAGE):
        for block in range(blocks):
            stride = 2 if stage > 0 and block == 0 else 1
            x = bottleneck(x, f"resnet.encoder.stages.{stage}.layers.{block}", stride)
    features = ReduceMean(x, [2, 3])
    logits = MatMul(
        features, weight("classifier.1.weight"), weight("classifier.1.bias"), transpose_x2=True
    )
    return builder.build_and_reset([logits, SoftmaxV2(logits)])


def pixels(path: Path) -> NDArray[np.float32]:
    """The middle of a picture, scaled as the model's training pictures were."""
    picture = ImageOps.exif_transpose(Image.open(path)).convert("RGB")
    picture = ImageOps.fit(picture, (SIDE, SIDE), Image.Resampling.BICUBIC, bleed=1 / 16)
    scaled = (np.asarray(picture) / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    return np.array([scaled.transpose(2, 0, 1)], np.float32)


def main() -> None:
    parser = argparse.ArgumentParser(description="Names what is in a picture.")
    parser.add_argument("picture", type=Path)
    batch = pixels(parser.parse_args().picture)

    _, (probabilities,) = ge.compile(resnet50())(batch)

    labels = json.loads(Path(hf_hub_download(MODEL, "config.json")).read_bytes())["id2label"]
    for label in np.argsort(-probabilities)[:5]:
        print(f"{probabilities[label]:6.1%}  {labels[str(label)]}")


if __name__ == "__main__":
    main()
