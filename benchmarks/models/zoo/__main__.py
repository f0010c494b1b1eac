"""`python -m benchmarks.models.zoo FOLDER NAME...` writes each model's graph and feeds."""

import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
import torch

from . import images, sequences, sparse
from .recipe import Wrapper
from .weights import settle


def export(name: str, folder: Path) -> None:
    torch.manual_seed(0)
    recipe = (vars(images) | vars(sequences) | vars(sparse))[name.replace("-", "_")]()
    model, inputs = Wrapper(recipe).eval(), tuple(recipe.inputs.values())
    settle(model, inputs)
    options = {} if recipe.dynamo else {"opset_version": 17, "dynamic_axes": recipe.free_axes}
    with torch.no_grad():
        torch.onnx.export(
            model,
            inputs,
            folder / "model.onnx",
            input_names=list(recipe.inputs),
            dynamo=recipe.dynamo,
            external_data=False,
            verbose=False,
            **options,
        )
    np.savez(folder / "feeds.npz", **{name: x.numpy() for name, x in recipe.inputs.items()})


def main(cache: Path, names: list[str]) -> None:
    warnings.simplefilter("ignore")
    cache.mkdir(parents=True, exist_ok=True)
    for name in names:
        print(f"exporting {name}", file=sys.stderr)
        with tempfile.TemporaryDirectory(dir=cache) as scratch:
            partial = Path(scratch) / name
            partial.mkdir()
            export(name, partial)
            partial.rename(cache / name)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
