"""`python -m benchmarks.narrow.resident MODEL FEEDS` prints, on Linux, how many more bytes are
resident once the model has been loaded and run, and how many more were at the peak. The pages of
the package's own code count as part of the interpreter."""

import re
import sys
from pathlib import Path

import numpy as np

import ge.onnx  # noqa: F401 (So does this.)

from ..engines import ge_rs
from ..memory import forget_peak, peak_bytes, resident_bytes


def code_bytes() -> int:
    maps = Path("/proc/self/smaps").read_text()
    return 1024 * sum(map(int, re.findall(r"/ge/_native\S*\n(?:.*\n)*?Rss:\s*(\d+)", maps)))


def main(model: str, feeds: str) -> None:
    inputs = dict(np.load(feeds))
    forget_peak()
    before, call = resident_bytes() - code_bytes(), ge_rs(Path(model), 2)(inputs)
    for _ in range(3):
        call()
    before += code_bytes()
    print(resident_bytes() - before, peak_bytes() - before)


if __name__ == "__main__":
    main(*sys.argv[1:])
