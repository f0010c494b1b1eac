"""Times models that PyTorch exported beside ONNX Runtime and OpenVINO, as Markdown tables."""

import argparse
import statistics
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import ge.debug
import ge.onnx

from .. import report
from ..engines import ENGINES, ORACLE, OURS, Call, Feeds, disagreement
from ..timing import Result, Settings, race
from . import ASIDE, TUNED, device
from .exports import CACHE, export_missing

TOLERANCE = 1e-3
MANY_TASKS = 16
HEADER = (
    f"| model | kind | {' | '.join(ENGINES)} | best peer / ge-rs | noise"
    f" | time in steps of {MANY_TASKS} or more tasks |\n"
    "|---|---|--:|--:|--:|--:|--:|--:|"
)


@dataclass
class Measured:
    result: Result
    # Why a peer was left out.
    absent: dict[str, str]
    shared_time: float | None


def agreeing(model: Path, feeds: Feeds, threads: int) -> tuple[dict[str, Call], dict[str, str]]:
    """The calls of the engines that give the expected outputs, and the faults of the others."""
    calls, faults = {ORACLE: ENGINES[ORACLE](model, threads)(feeds)}, {}
    expected = calls[ORACLE]()
    for name in [name for name in ENGINES if name != ORACLE]:
        try:
            call = ENGINES[name](model, threads)(feeds)
            fault = disagreement(call(), expected, TOLERANCE)
        except Exception as error:
            fault = report.failure(error)
        if fault:
            faults[name] = fault
        else:
            calls[name] = call
    return calls, faults


def shared_time(model: Path, feeds: Feeds) -> float:
    """The share of a whole run, on one thread, that many threads could split."""
    times = ge.debug.profile(ge.onnx.load(model), feeds, threads=1)
    return sum(row.seconds for row in times.rows if row.tasks >= MANY_TASKS) / times.seconds


def measure(folder: Path, settings: Settings) -> Measured:
    model, feeds = folder / "model.onnx", dict(np.load(folder / "feeds.npz"))
    calls, faults = agreeing(model, feeds, settings.threads)
    if OURS in faults:
        raise RuntimeError(faults[OURS])
    result = race(folder.name, calls, settings)
    return Measured(result, faults, shared_time(model, feeds) if folder.name in TUNED else None)


def line(kind: str, measured: Measured) -> str:
    result, share = measured.result, measured.shared_time
    times = [
        report.amount(result.figures[name], "s") if name in result.figures else "left out"
        for name in ENGINES
    ]
    noise = "" if result.noise is None else f"{result.noise:.0%}"
    shared = "" if share is None else f"{share:.0%}"
    return report.table_row(result.work, kind, *times, f"**{result.ratio:.2f}**", noise, shared)


def summary(rows: list[Measured]) -> str:
    ratios = {row.result.work: row.result.ratio or 0 for row in rows}
    worst = min(ratios, key=ratios.__getitem__)
    text = (
        "The geometric mean is"
        f" **{statistics.geometric_mean(ratios.values()):.2f}**,"
        f" and the worst is **{ratios[worst]:.2f}** ({worst})."
    )
    shares = [(r.shared_time, r.result.figures[OURS]) for r in rows if r.shared_time is not None]
    if shares:
        whole = sum(share * time for share, time in shares) / sum(time for _, time in shares)
        text += (
            f" Steps of {MANY_TASKS} or more tasks take {whole:.0%} of all their time,"
            f" and {statistics.mean(share for share, _ in shares):.0%} of a model's on average."
        )
    for row in rows:
        for peer, fault in row.absent.items():
            text += f"\n{peer} is left out of {row.result.work}: {fault}."
    return text


def table(title: str, kinds: Mapping[str, str], cache: Path, settings: Settings) -> bool:
    """Prints it, and says whether every model ran and agreed."""
    print(f"\n{title}\n\n{HEADER}", flush=True)
    rows = []
    for name, kind in kinds.items():
        try:
            rows.append(measure(cache / name, settings))
            print(line(kind, rows[-1]), flush=True)
        except Exception as error:
            print(report.table_row(name, kind, f"failed: {report.failure(error)}"), flush=True)
    if rows:
        print(f"\n{summary(rows)}")
    return len(rows) == len(kinds)


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.models", description=__doc__)
    everything = [*TUNED, *ASIDE]
    parser.add_argument("names", nargs="*", help=f"any of: {', '.join(everything)} (default: all)")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=10)
    parser.add_argument(
        "--cache",
        type=Path,
        default=CACHE,
        help="the folder of the exports; a model that it lacks is exported",
    )
    parser.add_argument(
        "--device", action="store_true", help="list what a device would not take, and time nothing"
    )
    options = parser.parse_args()
    if unknown := [name for name in options.names if name not in everything]:
        parser.error(f"no model is called {unknown[0]!r}: choose from {', '.join(everything)}")
    if min(options.threads, options.rounds) < 1:
        parser.error("--threads and --rounds must be at least 1")

    names, cache = options.names or everything, options.cache.resolve()
    export_missing(names, cache)
    if options.device:
        return device.table(names, cache)
    settings = Settings(options.threads, options.rounds)
    machine = f"{report.processor()}, {settings.threads} threads"
    print(f"{machine}. {report.peers()}; {settings.rounds} rounds.")
    is_whole = True
    for title, kinds in (("Models used in tuning:", TUNED), ("Models kept aside:", ASIDE)):
        if chosen := {name: kind for name, kind in kinds.items() if name in names}:
            is_whole &= table(title, chosen, cache, settings)
    sys.exit(0 if is_whole else "not every model ran and agreed")


if __name__ == "__main__":
    main()
