"""Runs many random graphs, and prints each fault, the counts and the operators reached."""

import argparse
import faulthandler
import os
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from ge.es import all as es

from .campaign import Campaign


def try_seeds(options, job):
    """One process's share. It returns its counts of graphs, outcomes and operators."""
    faulthandler.enable()
    deadline, faults = time.monotonic() + options.seconds, 0
    # Each save waits for the disk, unless the folder is in memory.
    memory = "/dev/shm" if os.access("/dev/shm", os.W_OK) else None
    with tempfile.TemporaryDirectory(dir=memory) as folder:
        campaign = Campaign(Path(folder), onnx=not options.no_onnx)
        for seed in range(options.first + job, options.first + options.count, options.jobs):
            print(f"seed {seed}", end="\r", file=sys.stderr)
            if report := campaign.attempt(seed):
                faults += 1
                print(report, end="\n\n", flush=True)
            if faults == options.faults or time.monotonic() > deadline:
                break
    return Counter(graphs=campaign.graphs, faults=faults), campaign.judge.tally, campaign.reached


def main():
    parser = argparse.ArgumentParser(prog="random_graphs", description=__doc__)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=1000, help="how many graphs to try")
    parser.add_argument("--jobs", type=int, default=1, help="how many processes share them")
    parser.add_argument("--seconds", type=float, default=float("inf"), help="stop after this long")
    parser.add_argument("--faults", type=int, default=20, help="stop a job after this many faults")
    parser.add_argument("--no-onnx", action="store_true", help="leave ONNX Runtime out")
    options = parser.parse_args()

    with ProcessPoolExecutor(options.jobs) as pool:
        shares = pool.map(try_seeds, [options] * options.jobs, range(options.jobs))
        totals, tally, reached = (sum(counts, Counter()) for counts in zip(*shares, strict=True))
    print(f"{totals['graphs']} graphs, {totals['faults']} faults")
    for outcome, count in sorted(tally.items()):
        print(f"{count:8} {outcome}")
    operators = {name for name in es.__all__ if not name.endswith("Output")}
    print(f"reached {len(reached)} of {len(operators)} operators; not reached:")
    print(*sorted(operators - reached.keys()))
    return bool(totals["faults"])


if __name__ == "__main__":
    raise SystemExit(main())
