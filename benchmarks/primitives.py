"""Every primitive in every type, contiguous and strided, at a million elements, beside NumPy.

Both run on one thread, and the least processor time of a few calls counts. No row may be more than
twice as slow as NumPy, or take more than three times the memory of its operands and its result.
"""

import argparse
import ctypes
import os
import platform
import re
import statistics
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

# Read when NumPy is imported.
os.environ |= dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")

import numpy as np
from primitive_cases import FAMILIES, Case

import ge
from ge.error import GeError

SHAPE = (1000, 1000)
MOST_TIME, MOST_MEMORY = 2.0, 3.0
# Each side is called until it has used this long, and again if the row seems to miss its target.
BURST_SECONDS = 0.006
RETRIES = 4
M_ARENA_MAX, PR_SET_THP_DISABLE = -8, 41


@dataclass(frozen=True)
class Row:
    name: str
    family: str
    ours: float
    numpy: float
    # The peak, over the size of the operands and the results. 0 if the system does not tell.
    memory: float
    is_right: bool

    @property
    def slowdown(self) -> float:
        return self.ours / self.numpy

    @property
    def passes(self) -> bool:
        return self.is_right and self.slowdown <= MOST_TIME and self.memory <= MOST_MEMORY

    def __str__(self) -> str:
        times = (
            f"{self.ours * 1e3:8.3f} ms  NumPy {self.numpy * 1e3:8.3f} ms  x{self.slowdown:<5.2f}"
        )
        return (
            f"{self.name:40}{times} memory x{self.memory:.2f}{'' if self.is_right else '  WRONG'}"
        )


def least_time(call: Callable[[], object]) -> float:
    times: list[float] = []
    while sum(times) < BURST_SECONDS and len(times) < 12:
        start = time.thread_time()
        call()
        times.append(time.thread_time() - start)
    return min(times)


def peak_growth(call: Callable[[], object]) -> int | None:
    """The bytes that a call adds to the resident peak. A new thread has no scratch from before."""
    if platform.libc_ver()[0] != "glibc":
        return None
    libc = ctypes.CDLL(None)
    # Only the first arena gives back all of its free memory.
    libc.mallopt(M_ARENA_MAX, 1)

    def peak() -> int:
        return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) << 10

    def measure() -> int:
        libc.malloc_trim(0)
        # Huge pages would round each buffer up by as much as a whole operand.
        libc.prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0)
        Path("/proc/self/clear_refs").write_text("5")
        before = peak()
        held = call()
        growth = peak() - before
        del held
        libc.prctl(PR_SET_THP_DISABLE, 0, 0, 0, 0)
        return growth

    with ThreadPoolExecutor(1) as thread:
        return thread.submit(measure).result()


def measure(case: Case, name: str, family: str, strided: bool) -> Row:
    feeds, views = case.feeds(strided), case.views(strided)
    compiled = ge.compile(case.graph(strided), threads=1)
    growth = peak_growth(lambda: compiled(*feeds))
    results = compiled(*feeds)
    operand_bytes, result_bytes = (sum(x.nbytes for x in group) for group in (views, results))
    result_bytes += case.inner_bytes
    memory = 0 if growth is None else (operand_bytes + growth) / (operand_bytes + result_bytes)
    is_right = case.is_right(results, strided)
    del results
    ours = numpy = float("inf")
    for _ in range(1 + RETRIES):
        ours = min(ours, least_time(lambda: compiled(*feeds)))
        numpy = min(numpy, least_time(lambda: case.numpy(*views)))
        if ours < 0.75 * MOST_TIME * numpy:
            break
    return Row(name, family, ours, numpy, memory, is_right)


def sweep(pattern: str, verbose: bool) -> tuple[list[Row], list[str]]:
    """The rows whose names match, and those whose operator does not take the type."""
    rows, refused = [], []
    for family in FAMILIES:
        for case in family(SHAPE):
            for strided in (False, True) if case.operands else (False,):
                name = case.name + (" strided" if strided else "")
                if not re.search(pattern, name):
                    continue
                try:
                    rows.append(measure(case, name, family.__name__, strided))
                except GeError as error:
                    if "type-mismatch" not in str(error):
                        raise
                    refused.append(name)
                    continue
                if verbose:
                    print(rows[-1], flush=True)
    return rows, refused


def report(rows: list[Row], refused: list[str], worst: int) -> None:
    print(f"\n{'':12}{'rows':>6}{'time / NumPy':>14}{'worst':>7}{'memory':>8}{'misses':>8}")
    for family in [*dict.fromkeys(row.family for row in rows), "all"]:
        group = [row for row in rows if family in (row.family, "all")]
        slowdowns = [row.slowdown for row in group]
        print(
            f"{family:12}{len(group):6}{statistics.geometric_mean(slowdowns):14.2f}"
            f"{max(slowdowns):7.2f}{max(row.memory for row in group):8.2f}"
            f"{sum(not row.passes for row in group):8}"
        )
    print("\nThe slowest:", *sorted(rows, key=lambda row: -row.slowdown)[:worst], sep="\n")
    print("\nThe largest:", *sorted(rows, key=lambda row: -row.memory)[: worst // 3], sep="\n")
    if wrong := [row for row in rows if not row.is_right]:
        print("\nNot as NumPy has it:", *wrong, sep="\n")
    if refused:
        print("\nThe operator does not take the type:", ", ".join(refused))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("filter", nargs="?", default="", help="a regular expression for the rows")
    parser.add_argument("--all", action="store_true", help="print every row")
    parser.add_argument("--worst", type=int, default=15, help="how many of the slowest to print")
    arguments = parser.parse_args()
    with np.errstate(all="ignore"):
        rows, refused = sweep(arguments.filter, arguments.all)
    if not rows:
        parser.error(f"no row matches {arguments.filter!r}")
    report(rows, refused, arguments.worst)
    sys.exit(0 if all(row.passes for row in rows) else 1)


if __name__ == "__main__":
    main()
