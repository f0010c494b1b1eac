"""Times operators beside their counterparts in TensorFlow, PyTorch and SciPy, on one thread.

Each is a case from the operator's tests. The leading axis of its operands is repeated, for both
sides alike, until the largest operand or result has a million elements. Operators
for which that does not work have a case in `large_cases.py`.
"""

import argparse
import re
import statistics
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

import ge
from ge.error import GeError

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from operators.arrays import difference
from operators.counterparts import Call, recorded, rows_with_calls
from operators.harness import Case, Operand, Row, Trial

from .large_cases import LARGE_CASES

ELEMENTS, MOST_RATIO = 1_000_000, 5
# Work that grows faster than its operands stops short of the million at this time.
MOST_SECONDS = 0.25


@dataclass
class Race:
    op: str
    library: str
    elements: int
    ours: float
    theirs: float
    fault: str | None

    def __str__(self) -> str:
        times = f"{self.ours * 1e3:.2f} ms | {self.library} {self.theirs * 1e3:.2f} ms"
        ratio = f"{self.ours / self.theirs:.2f}"
        return f"| {self.op} | {self.elements:,} | {times} | {ratio} | {self.fault or ''} |"


def repeated(value: Any, growing: list[np.ndarray], times: int) -> Any:
    if isinstance(value, dict):
        return {name: repeated(member, growing, times) for name, member in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(repeated(member, growing, times) for member in value)
    if isinstance(value, Operand):
        array = repeated(value.array, growing, times)
        return replace(value, array=array, shape=array.shape)
    if isinstance(value, np.ndarray) and any(
        np.array_equal(value, x, x.dtype.kind == "f") for x in growing
    ):
        return np.tile(value, (times,) + (1,) * (value.ndim - 1))
    return value


def ways_to_grow(row: Row) -> Iterator[list[np.ndarray]]:
    """Sets of operands that may share a leading axis, the likeliest first."""
    arrays = [x.array for x in row.case.operands() if x.array.ndim and x.array.size]
    if not arrays:
        return
    largest = max(arrays, key=np.size)
    for first in [largest] + arrays[:1] * (arrays[0] is not largest):
        alike = [x for x in arrays if len(x) == len(first)]
        ranked = [x for x in alike if x.ndim == first.ndim]
        yield from {len(group): group for group in (alike, ranked, [first])}.values()


def grown(case: Case, growing: list[np.ndarray], times: int) -> Case:
    arguments, keywords = repeated([case.arguments, case.keywords], growing, times)
    return replace(case, arguments=arguments, keywords=keywords)


def our_time(op: str, case: Case) -> tuple[list[Any], float]:
    trial = Trial(op, case, "fixed")
    compiled, least = ge.compile(trial.graph(), threads=1), float("inf")
    for _ in range(3):
        feeds, start = trial.feeds(), time.perf_counter()
        results = compiled(*feeds)
        least = min(least, time.perf_counter() - start)
    return results, least


def race(op: str, row: Row, call: Call, growing: list[np.ndarray]) -> Race | None:
    """None if the two sides do not grow alike."""
    times, before = 2, sum(y.size for y in recorded(call))
    is_whole = len(row.expected) == len(recorded(call)) and not any(
        wanted is None or difference(y, np.asarray(wanted))
        for y, wanted in zip(recorded(call), row.expected, strict=True)
    )
    while True:
        found, ours = our_time(op, grown(row.case, growing, times))
        wanted, theirs = replace(call, names=repeated(call.names, growing, times)).timed(2)
        if found[0].size != wanted[0].size and (is_whole or sum(y.size for y in wanted) == before):
            return None
        elements = max(*(y.size for y in found), *(x.size * times for x in growing))
        # In steps, since a result or a time may grow with the square of the operands.
        room = ELEMENTS / elements
        step = min(room, 12)
        if room < 1.2 or max(ours, theirs) > MOST_SECONDS:
            break
        times = max(int(times * min(step, 4 * MOST_SECONDS / max(ours, theirs))), times + 1)
    fault = first_difference(found, wanted) if is_whole else None
    return Race(op, call.library, elements, ours, theirs, fault)


def first_difference(found: list[Any], wanted: list[Any]) -> str | None:
    faults = (difference(y, z, 1e-2, 1e-2) for y, z in zip(found, wanted, strict=False))
    return next(filter(None, faults), None)


def large_race(op: str) -> Race:
    case, call = LARGE_CASES[op](op)
    (found, ours), (wanted, theirs) = our_time(op, case), call.timed(2)
    elements = max(*(y.size for y in found), *(x.array.size for x in case.operands()))
    return Race(op, call.library, elements, ours, theirs, first_difference(found, wanted))


def first_race(op: str, rows: list[tuple[Row, Call]]) -> Race | None:
    if op in LARGE_CASES:
        return large_race(op)
    for row, call in rows[:4]:
        for growing in ways_to_grow(row):
            if replace(call, names=repeated(call.names, growing, 2)).identity() == call.identity():
                continue
            try:
                if result := race(op, row, call, growing):
                    return result
            except (GeError, RuntimeError, ValueError):
                continue
    return None


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.operators", description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="a regular expression of names")
    pattern, tables = parser.parse_args().pattern, {}
    for op, row, calls in rows_with_calls():
        if calls and row.expected and row.case.has_data() and re.search(pattern, op):
            tables.setdefault(op, []).append((row, calls[-1]))
    print("| operator | elements | ge-rs | counterpart | ours / theirs | difference |")
    print("|---|--:|--:|--:|--:|---|")
    races = {}
    for op, rows in tables.items():
        if result := first_race(op, rows):
            races[op] = result.ours / result.theirs
            print(result, flush=True)
    slow = [f"{op} ({ratio:.1f})" for op, ratio in races.items() if ratio > MOST_RATIO]
    mean = statistics.geometric_mean(races.values() or [1])
    print(f"\n{len(races)} operators take {mean:.2f} of their counterparts' time (geometric mean).")
    print(f"More than {MOST_RATIO} times as slow: {', '.join(slow) or 'none'}.")
    print(f"Cases that do not grow: {', '.join(op for op in tables if op not in races) or 'none'}.")


if __name__ == "__main__":
    main()
