"""Times work that is just off the tuned path, on one thread, as a Markdown table.

Each row runs in a process of its own, at its stated size and then at ten times that. Linux only.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np

from .. import memory, report
from ..engines import OURS, disagreement
from ..timing import Settings, race
from . import algorithms, compiling, state

ROWS = algorithms.ROWS | state.ROWS | compiling.ROWS
TOLERANCE = 1e-3
# The least that the peer's figure over ours may be.
TARGET = 1 / 1.5
MOST_SECONDS = 60
MOST_BYTES = 12 << 30
HEADER = (
    "| work | ge-rs | peer | peer / ge-rs | noise | ge-rs at ten times the size"
    " | memory of the first call |\n|---|--:|---|--:|--:|--:|--:|"
)


def measure(name: str, scale: int, rounds: int) -> dict[str, Any]:
    contest = ROWS[name](scale)
    outputs, held, peaks = {}, {}, {}
    for engine, call in contest.calls.items():
        memory.forget_peak()
        before = memory.resident_bytes()
        outputs[engine] = [np.asarray(output) for output in call()]
        held[engine] = max(memory.resident_bytes() - before, 0)
        peaks[engine] = max(memory.peak_bytes() - before, 0)
    ours = outputs.pop(OURS)
    for expected in [contest.oracle()] if contest.oracle else outputs.values():
        if fault := disagreement(ours, expected, TOLERANCE):
            raise ValueError(fault)
    record = {"work": contest.work, "peak": peaks[OURS]}
    if contest.is_memory:
        return record | {"unit": "B", "figures": held, "noise": None}
    calls = contest.calls if scale == 1 else {OURS: contest.calls[OURS]}
    result = race(contest.work, calls, Settings(threads=1, rounds=rounds))
    return record | {"unit": "s", "figures": result.figures, "noise": result.noise}


def measure_apart(name: str, rounds: int) -> tuple[list[dict[str, Any]], str]:
    """The record of each size that was finished, and why the next was not."""
    command = [sys.executable, "-m", "benchmarks.cliffs", "--json", f"--rounds={rounds}", name]
    try:
        done = subprocess.run(
            command,
            cwd=Path(__file__).parents[2],
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
            capture_output=True,
            timeout=MOST_SECONDS,
        )
        output, fault = done.stdout, done.stderr.decode() or f"exit status {done.returncode}"
    except subprocess.TimeoutExpired as late:
        output, fault = late.stdout or b"", f"over {MOST_SECONDS} s"
    return [json.loads(line) for line in output.splitlines()], f"failed: {report.failure(fault)}"


def line(name: str, records: list[dict[str, Any]], fault: str) -> str:
    if not records:
        return report.table_row(name, fault)
    first, unit = records[0], records[0]["unit"]
    ours = first["figures"].pop(OURS)
    peer, ratio, larger = "", "", fault
    for engine, figure in first["figures"].items():
        peer = f"{engine} {report.amount(figure, unit)}"
        if unit == "s":
            ratio = f"**{figure / ours:.2f}**{', missed' if figure / ours < TARGET else ''}"
    for record in records[1:]:
        figure = record["figures"][OURS]
        larger = report.amount(figure, unit)
        if unit == "s":
            larger += f", {report.amount(figure / ours, 'x')}"
    noise = "" if first["noise"] is None else f"{first['noise']:.0%}"
    peak = report.amount(first["peak"], "B")
    return report.table_row(
        first["work"], report.amount(ours, unit), peer, ratio, noise, larger, peak
    )


def print_records(names: list[str], rounds: int) -> None:
    resource.setrlimit(resource.RLIMIT_AS, (MOST_BYTES, MOST_BYTES))
    try:
        for name in names:
            print(json.dumps(measure(name, 1, rounds)), flush=True)
            print(json.dumps(measure(name, 10, min(rounds, 3))), flush=True)
    except Exception as error:
        sys.exit(report.failure(error))


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.cliffs", description=__doc__)
    parser.add_argument("rows", nargs="*", help=f"any of: {', '.join(ROWS)} (default: all)")
    parser.add_argument("--rounds", type=int, default=10)
    parser.add_argument("--json", action="store_true", help="print records, from this process")
    options = parser.parse_args()
    if unknown := [name for name in options.rows if name not in ROWS]:
        parser.error(f"no row is called {unknown[0]!r}: choose from {', '.join(ROWS)}")
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")
    names = options.rows or list(ROWS)
    if options.json:
        print_records(names, options.rounds)
        return

    print(f"{report.processor()}, one thread; {options.rounds} rounds.\n\n{HEADER}", flush=True)
    is_whole = True
    for name in names:
        records, fault = measure_apart(name, options.rounds)
        print(line(name, records, fault), flush=True)
        is_whole &= len(records) == 2
    sys.exit(0 if is_whole else "not every row ran and agreed")


if __name__ == "__main__":
    main()
