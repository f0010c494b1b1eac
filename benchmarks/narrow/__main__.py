"""Times narrow models beside ONNX Runtime and OpenVINO, as Markdown tables."""

import argparse
import logging
import statistics
import subprocess
import sys
from pathlib import Path

import numpy as np

from .. import report
from ..engines import ENGINES, ORACLE, OURS, Call
from ..models.exports import CACHE, ROOT
from ..timing import Result, Settings, race
from . import decoding
from .models import MODELS, Narrowed, narrowed

# How much further from the float32 model than ONNX Runtime ours may be, unless both are this near.
MOST_FURTHER, NEAR = 1.25, 1e-2
HEADER = (
    f"| model | {' | '.join(ENGINES)} | best peer / ge-rs | noise"
    f" | distance: {' / '.join(ENGINES)} | file | resident | peak |\n"
    "|---|--:|--:|--:|--:|--:|--:|--:|--:|--:|"
)


def distance(call: Call, expected: np.ndarray) -> float:
    """Of the first output, as a share of the expected one's norm."""
    return float(np.linalg.norm(call()[0] - expected) / np.linalg.norm(expected))


def memory(model: Path) -> list[int]:
    command = [sys.executable, "-m", "benchmarks.narrow.resident", model, model.with_suffix(".npz")]
    return [model.stat().st_size, *map(int, subprocess.check_output(command, cwd=ROOT).split())]


def measure(name: str, model: Narrowed, settings: Settings) -> Result:
    """Prints the model's row."""
    expected = ENGINES[ORACLE](model.source, settings.threads)(model.feeds)()[0]
    calls, distances = {}, {}
    for engine, load in ENGINES.items():
        try:
            call = load(model.path, settings.threads)(model.feeds)
            distances[engine], calls[engine] = distance(call, expected), call
        except Exception:
            if engine in (OURS, ORACLE):
                raise
    if distances[OURS] > max(MOST_FURTHER * distances[ORACLE], NEAR):
        raise RuntimeError(f"the distances from float32 are {distances}")
    result = race(name, calls, settings)
    times = [report.amount(result.figures[e], "s") if e in calls else "refused" for e in ENGINES]
    ratio = f"**{result.ratio:.2f}**", "" if result.noise is None else f"{result.noise:.0%}"
    apart = " / ".join(f"{share:.2g}" for share in distances.values())
    sizes = (f"{size / 1e6:.0f} MB" for size in memory(model.path))
    print(report.table_row(name, *times, *ratio, apart, *sizes), flush=True)
    return result


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.narrow", description=__doc__)
    parser.add_argument("names", nargs="*", help=f"smollm2, or as in: {', '.join(MODELS)}")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=10)
    parser.add_argument("--cache", type=Path, default=CACHE, help="the folder of the models")
    options = parser.parse_args()
    if min(options.threads, options.rounds) < 1:
        parser.error("--threads and --rounds must be at least 1")
    logging.disable(logging.WARNING)

    names, settings = (
        options.names or [*MODELS, "smollm2"],
        Settings(options.threads, options.rounds),
    )
    models = {name: narrowed(name, options.cache.resolve()) for name in names if name != "smollm2"}
    print(f"{report.processor()}, {settings.threads} threads.", end=" ")
    print(f"{report.peers()}; {settings.rounds} rounds.")
    if models:
        print(f"\n{HEADER}")
        ratios = [measure(name, model, settings).ratio or 0 for name, model in models.items()]
        mean = statistics.geometric_mean(ratios)
        print(f"\nThe geometric mean is **{mean:.2f}**, and the worst is **{min(ratios):.2f}**.")
    if "smollm2" in names:
        decoding.table(settings)


if __name__ == "__main__":
    main()
