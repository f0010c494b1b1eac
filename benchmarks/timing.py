"""The method: contestants take turns in short bursts, and each one's best burst median counts."""

import statistics
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from .engines import OURS

BURST_SECONDS = 0.1
# Long enough for one engine's spinning threads to park before the next engine starts.
PAUSE_SECONDS = 0.2
# Calls are timed in groups at least this long, so that reading the clock does not count.
SAMPLE_SECONDS = 2e-4


@dataclass(frozen=True)
class Settings:
    threads: int
    rounds: int


@dataclass
class Result:
    """One line of the table: a figure for each contestant, of which less is better."""

    work: str
    figures: dict[str, float]
    target: float | None = None
    unit: str = "s"
    flops: float | None = None
    # How far a peer's best of the odd rounds lies from its best of the even ones.
    noise: float | None = None
    peers: dict[str, float] = field(init=False)

    def __post_init__(self) -> None:
        self.peers = {name: figure for name, figure in self.figures.items() if name != OURS}

    @property
    def ratio(self) -> float | None:
        """The best peer's figure over ours."""
        return min(self.peers.values()) / self.figures[OURS] if self.peers else None


def _burst(call: Callable[[], object]) -> float:
    samples: list[float] = []
    repeats, start = 1, time.perf_counter()
    while True:
        before = time.perf_counter()
        for _ in range(repeats):
            call()
        after = time.perf_counter()
        samples.append((after - before) / repeats)
        if after - before < SAMPLE_SECONDS:
            repeats *= 2
        # Three samples give a median, unless the calls are very long.
        if after - start > BURST_SECONDS * (1 if len(samples) >= 3 else 3):
            return statistics.median_low(samples)


def race(
    work: str,
    calls: Mapping[str, Callable[[], object]],
    settings: Settings,
    target: float | None = None,
    flops: float | None = None,
    per: int = 1,
) -> Result:
    """Times the calls, each of which does the work `per` times."""
    bursts: dict[str, list[float]] = {name: [] for name in calls}
    for _ in range(settings.rounds):
        for name, call in calls.items():
            if settings.threads > 1:
                time.sleep(PAUSE_SECONDS)
            bursts[name].append(_burst(call) / per)
    result = Result(work, {name: min(times) for name, times in bursts.items()}, target, flops=flops)
    if settings.rounds > 1 and result.peers:
        times = bursts[min(result.peers, key=result.peers.__getitem__)]
        result.noise = max(min(times[::2]), min(times[1::2])) / min(times) - 1
    return result
