"""A decoding step of the SmolLM2 example at each width, beside the bandwidth of memory."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
from examples import smollm2

import ge

from .. import report
from ..timing import Settings, race

WEIGHTS, PROMPT = 134_479_872, 32
# With one float32 scale for each 32 weights in 4 bits.
BYTES_A_WEIGHT = {32: 4, 16: 2, 8: 1, 4: 0.625}
HEADER = (
    "| bits | a step | times float32 | weights read | share of the bandwidth |\n"
    "|--:|--:|--:|--:|--:|"
)


def table(settings: Settings) -> None:
    calls = {}
    for bits in BYTES_A_WEIGHT:
        model = ge.compile(smollm2.smollm2(2 * PROMPT, bits), threads=settings.threads)
        model(np.arange(PROMPT), np.arange(PROMPT))
        calls[str(bits)] = partial(model, np.array([7]), np.array([PROMPT]))
    # NumPy's maximum waits on memory alone, and releases the interpreter's lock.
    parts = np.array_split(np.ones(WEIGHTS, np.int32), settings.threads)
    with ThreadPoolExecutor(settings.threads) as pool:
        calls["memory"] = lambda: list(pool.map(np.max, parts))
        times = race("SmolLM2", calls, settings).figures
    bandwidth = 4 * WEIGHTS / times["memory"]
    print(f"\nSmolLM2, where NumPy reads memory at {bandwidth / 1e9:.0f} GB/s:\n\n{HEADER}")
    for bits, size in BYTES_A_WEIGHT.items():
        time = times[str(bits)]
        rate = size * WEIGHTS / time
        cells = f"**{times['32'] / time:.2f}**", f"{rate / 1e9:.0f} GB/s", f"{rate / bandwidth:.0%}"
        print(report.table_row(str(bits), report.amount(time, "s"), *cells))
