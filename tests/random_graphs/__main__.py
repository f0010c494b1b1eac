"""Runs many random graphs, and prints each fault, the counts and the operators reached."""

import argparse
import faulthandler
import sys
import tempfile
import time
from pathlib import Path

from ge.es import all as es

from .campaign import Campaign

parser = argparse.ArgumentParser(prog="random_graphs", description=__doc__)
parser.add_argument("--first", type=int, default=0, help="the first seed")
parser.add_argument("--count", type=int, default=1000, help="how many graphs to try")
parser.add_argument("--seconds", type=float, default=float("inf"), help="stop after this long")
parser.add_argument("--faults", type=int, default=20, help="stop after this many faults")
parser.add_argument("--no-onnx", action="store_true", help="leave ONNX Runtime out")
options = parser.parse_args()

faulthandler.enable()
deadline, faults = time.monotonic() + options.seconds, 0
with tempfile.TemporaryDirectory() as folder:
    campaign = Campaign(Path(folder), onnx=not options.no_onnx)
    for seed in range(options.first, options.first + options.count):
        print(f"seed {seed}", end="\r", file=sys.stderr)
        if report := campaign.attempt(seed):
            faults += 1
            print(report, end="\n\n", flush=True)
        if faults == options.faults or time.monotonic() > deadline:
            break

print(f"{campaign.graphs} graphs, {faults} faults")
for outcome, count in sorted(campaign.judge.tally.items()):
    print(f"{count:8} {outcome}")
operators = {name for name in es.__all__ if not name.endswith("Output")}
print(f"reached {len(campaign.reached)} of {len(operators)} operators; not reached:")
print(*sorted(operators - campaign.reached.keys()))
raise SystemExit(bool(faults))
