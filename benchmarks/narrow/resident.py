"""`python -m benchmarks.narrow.resident MODEL FEEDS` prints, on Linux, how many more bytes are
resident once the model has been loaded and run, and how many more were at the peak."""

import sys
from pathlib import Path

import numpy as np

import ge.onnx  # noqa: F401 (It counts as part of the interpreter.)

from ..engines import ge_rs
from ..memory import forget_peak, peak_bytes, resident_bytes


def main(model: str, feeds: str) -> None:
    inputs = dict(np.load(feeds))
    forget_peak()
    before, call = resident_bytes(), ge_rs(Path(model), 2)(inputs)
    for _ in range(3):
        call()
    print(resident_bytes() - before, peak_bytes() - before)


if __name__ == "__main__":
    main(*sys.argv[1:])
