"""The work that is measured. A row is a function that yields results, listed in `ROWS`."""

import json
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from . import feeds, graphs
from .all_reduce import all_reduce
from .building import building
from .engines import ENGINES, ORACLE, OURS, Call, Feeds, disagreement
from .sharing import sharing
from .timing import Result, Settings, race

Row = Callable[[Settings], Iterator[Result]]

ROOT = Path(__file__).parent.parent
GEMM_SHAPES = [
    "1x768x3072",
    "16x384x1536",
    "3136x64x256",
    "64x64x64",
    "256x256x256",
    "1024x1024x1024",
    "255x257x129",
    "1000x37x1001",
]


def check_agreement(work: str, calls: dict[str, Call], tolerance: float) -> None:
    expected = calls[ORACLE]()
    for name, call in calls.items():
        if fault := disagreement(call(), expected, tolerance):
            sys.exit(f"{work}, {name}: {fault}")


def in_turn(calls: Sequence[Call]) -> Call:
    return lambda: [call()[0] for call in calls][-1:]


def model(
    work: str,
    path: Callable[[], Path],
    inputs: Callable[[], list[Feeds]],
    target: float,
    flops: float | None = None,
    tolerance: float = 1e-4,
) -> Row:
    """A model's time for one call, as a mean if there are several sets of feeds."""

    def row(settings: Settings) -> Iterator[Result]:
        calls, sets = {}, inputs()
        for name, load in ENGINES.items():
            each = list(map(load(path(), settings.threads), sets))
            calls[name] = each[0] if len(each) == 1 else in_turn(each)
        check_agreement(work, calls, tolerance)
        yield race(work, calls, settings, target, flops, per=len(sets))

    return row


def minilm(batch: int, length: int) -> Row:
    flops = 2 * 6 * batch * length * (12 * 384 * 384 + 2 * length * 384)
    work = f"MiniLM, {batch} x {length} tokens"
    return model(work, graphs.minilm, lambda: [feeds.tokens(batch, length)], 1.2, flops)


def decoding_feeds() -> list[Feeds]:
    names = [f"{kind}{i}" for i in range(graphs.DECODER_LAYERS) for kind in ("keys", "values")]
    caches = feeds.normal(**dict.fromkeys(names, (1, 12, graphs.CACHED_TOKENS, 64)))
    return [{"token": np.array([464]), "position": np.array([graphs.CACHED_TOKENS]), **caches}]


def first_result(settings: Settings) -> Iterator[Result]:
    data, inputs = graphs.minilm().read_bytes(), feeds.tokens(1, 16)

    def start(name: str) -> object:
        return ENGINES[name](data, settings.threads)(inputs)()

    calls = {name: partial(start, name) for name in ENGINES}
    yield race("MiniLM, from its bytes to the first result", calls, settings, 2)


def peak_memory(engine: str, path: Path, inputs: str, settings: Settings, calls: int) -> list[int]:
    arguments = map(str, [engine, path, inputs, settings.threads, calls])
    command = [sys.executable, "-m", "benchmarks.memory", *arguments]
    return [int(word) for word in subprocess.check_output(command, cwd=ROOT).split()]


def memory(settings: Settings) -> Iterator[Result]:
    models = [("MiniLM", graphs.minilm(), "tokens"), ("ResNet-50", graphs.resnet50(), "image")]
    for work, path, inputs in models:
        peaks = {name: float(peak_memory(name, path, inputs, settings, 10)[0]) for name in ENGINES}
        yield Result(f"peak memory, {work}", peaks, 1, unit="B")


def memory_growth(settings: Settings) -> Iterator[Result]:
    early, late = peak_memory(OURS, graphs.minilm(), "short", settings, 10_000)
    yield Result("peak memory's growth over 10,000 MiniLM calls", {OURS: late - early}, unit="B")


def run_gemm_benchmark(settings: Settings, shapes: Sequence[str]) -> list[dict[str, Any]]:
    """The instruction set and its FMA peak, then a record for each shape."""
    manifest = Path(__file__).parent / "gemm" / "Cargo.toml"
    command = ["cargo", "run", "--quiet", "--release", "--manifest-path", str(manifest), "--"]
    output = subprocess.check_output(
        [*command, str(settings.threads), str(settings.rounds), *shapes]
    )
    return [json.loads(line) for line in output.splitlines()]


def gemm(settings: Settings) -> Iterator[Result]:
    for record in run_gemm_benchmark(settings, GEMM_SHAPES)[1:]:
        m, k, n = record["shape"]
        times = {OURS: record["ours"], "rten-gemm": record["rten-gemm"]}
        yield Result(f"GEMM alone, {m} x {k} x {n}", times, flops=2 * m * k * n)


ROWS: dict[str, Row] = {
    "minilm-16": minilm(1, 16),
    "minilm-128": minilm(1, 128),
    "minilm-8x128": minilm(8, 128),
    "lengths": model(
        "MiniLM, a new length on every call",
        graphs.minilm,
        lambda: [feeds.tokens(1, length) for length in (23, 9, 71, 14, 40, 5, 33, 18)],
        1,
    ),
    # Rounding an activation the other way changes it by 1 in 255, and the layers amplify that.
    "int8": model(
        "MiniLM in int8, 1 x 128 tokens",
        graphs.minilm_int8,
        lambda: [feeds.tokens(1, 128)],
        1,
        tolerance=0.1,
    ),
    "resnet50": model("ResNet-50", graphs.resnet50, lambda: [feeds.image()], 1.15, 8.18e9),
    "mobilenet": model("MobileNetV2", graphs.mobilenet_v2, lambda: [feeds.image()], 1, 0.602e9),
    "decode": model(
        "distilgpt2, one step after 256 tokens", graphs.distilgpt2_step, decoding_feeds, 1
    ),
    "matmul": model(
        "MatMul, 1024 x 1024 x 1024",
        graphs.matmul,
        lambda: [feeds.normal(x=(1024, 1024))],
        0.97,
        2 * 1024**3,
    ),
    "elementwise": model(
        "eight elementwise steps on 2 x 16 MB",
        graphs.elementwise,
        lambda: [feeds.normal(x=(2048, 2048), y=(2048, 2048))],
        1.5,
    ),
    "dense": model("four 64 x 64 dense layers", graphs.dense, lambda: [feeds.normal(x=(1, 64))], 3),
    "add": model("one Add of four elements", graphs.add, lambda: [feeds.normal(x=(4,), y=(4,))], 3),
    "first-result": first_result,
    "building": building,
    "all-reduce": all_reduce,
    "memory": memory,
    "memory-growth": memory_growth,
    "sharing": sharing,
    "gemm": gemm,
}
