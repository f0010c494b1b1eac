"""How an engine shares the machine: with a second copy of itself, and while it is idle."""

import multiprocessing
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from threading import Barrier

from . import feeds, graphs
from .engines import ENGINES, OURS
from .timing import Result, Settings

SPAN_SECONDS = 0.5
TRIES = 3


def _measure(engine: str, path: Path, threads: int, turn: int, barrier: Barrier) -> list[float]:
    """A call's time alone and beside the other process, then an idle second's CPU time."""
    call = ENGINES[engine](path, threads)(feeds.tokens(1, 128))
    call()

    def span(active: bool) -> float:
        barrier.wait()
        time.sleep(0.2)
        calls, start = 0, time.perf_counter()
        while active and time.perf_counter() - start < SPAN_SECONDS:
            call()
            calls += 1
        return (time.perf_counter() - start) / max(calls, 1)

    alone, together = zip(*((span(turn == 0), span(True)) for _ in range(TRIES)), strict=True)
    time.sleep(0.2)
    before = time.process_time()
    time.sleep(1)
    return [sorted(alone)[TRIES // 2], sorted(together)[TRIES // 2], time.process_time() - before]


def sharing(settings: Settings) -> Iterator[Result]:
    context = multiprocessing.get_context("spawn")
    slowdown, idle = {}, {}
    with context.Manager() as manager:
        for engine in ENGINES:
            barrier, model = manager.Barrier(2, timeout=120), graphs.minilm()
            with ProcessPoolExecutor(2, context) as pair:
                jobs = [
                    pair.submit(_measure, engine, model, settings.threads, turn, barrier)
                    for turn in (0, 1)
                ]
                (alone, first, idle[engine]), (_, second, _) = (job.result() for job in jobs)
            slowdown[engine] = 2 / (1 / first + 1 / second) / alone
    yield Result("slowdown of two MiniLM processes at once", slowdown, unit="x")
    yield Result("CPU time of an idle second", {OURS: idle[OURS]})
