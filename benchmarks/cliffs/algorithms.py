"""Operators whose cost depends on the algorithm, and types other than float32."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ge.es import all as es

from ..engines import OURS, Feeds
from ..feeds import normal
from ..graphs import Writer
from .contest import (
    Contest,
    Row,
    beside_onnx_runtime,
    compiled,
    declare,
    graph_of,
    model_of,
    seeded,
)


def _one_node(
    work: str, op: str, feeds: Feeds, *constants: Any, outputs: int = 1, **attributes: Any
) -> Contest:
    w = Writer()
    results = w.several(op, outputs, *declare(w, feeds), *constants, **attributes)
    return beside_onnx_runtime(work, model_of(w, results), feeds)


def _boxes(count: int, field: float, largest: float) -> NDArray[np.float32]:
    random = seeded()
    corners = random.uniform(0, field - largest, (count, 2))
    sides = random.uniform(largest / 4, largest, (count, 2))
    return np.hstack([corners, corners + sides]).astype(np.float32)


def suppression(scale: int) -> Contest:
    count, random = 8400 * scale, seeded()
    scores = random.random((1, 80, count), np.float32) / 5
    confident = random.choice(count, 150 * scale, replace=False)
    scores[0, random.integers(5, size=len(confident)), confident] += 0.5
    feeds = {"boxes": _boxes(count, 640, 200)[None], "scores": scores}
    work = "non-maximum suppression, 8,400 boxes x 80 classes, 150 over the threshold"
    return _one_node(work, "NonMaxSuppression", feeds, [100], [0.45], [0.25])


def roi_align(scale: int) -> Contest:
    regions = _boxes(200 * scale, 100, 12)
    regions[0] = 0, 0, 99, 99
    feeds = normal(x=(1, 64, 100, 100))
    feeds |= {"regions": regions, "images": np.zeros(len(regions), np.int64)}
    work = "RoiAlign, 200 regions, one of them large"
    return _one_node(work, "RoiAlign", feeds, output_height=7, output_width=7)


def dft(points: int, scale: int) -> Contest:
    feeds = normal(x=(1, points * scale, 2))
    contest = _one_node(f"DFT of {points:,} points", "DFT", feeds, axis=1)
    # ONNX Runtime is off by 1% and more at long lengths that are no power of two.
    contest.oracle = lambda: [np.fft.fft(feeds["x"].view(np.complex64), axis=1).view(np.float32)]
    return contest


def top_k(scale: int) -> Contest:
    return _one_node("top 50 of 152,000", "TopK", normal(x=(1, 152_000 * scale)), [50], outputs=2)


def _beside_numpy(
    work: str, ours: Callable[..., Any], theirs: Callable[..., Any], *feeds: NDArray[Any]
) -> Contest:
    calls = {OURS: compiled(graph_of(ours, *feeds), *feeds), "NumPy": lambda: [theirs(*feeds)]}
    return Contest(work, calls)


def integer_reduction(op: str, theirs: Callable[..., Any], scale: int) -> Contest:
    x = seeded().integers(1000, size=(1000 * scale, 1000), dtype=np.int32)
    ours = getattr(es, op)
    return _beside_numpy(f"{op} of 1,000 rows of 1,000 int32", lambda x: ours(x, 1), theirs, x)


def reduce_any(scale: int) -> Contest:
    x = seeded().random((1000 * scale, 1000)) < 1e-3
    work = "ReduceAny of 1,000 rows of 1,000"
    return _beside_numpy(work, lambda x: es.ReduceAny(x, 1), lambda x: x.any(1), x)


def float64_product(scale: int) -> Contest:
    a, b = seeded().random((512 * scale, 512)), seeded().random((512, 512))
    return _beside_numpy("float64 product, 512 x 512 x 512", es.MatMul, np.matmul, a, b)


def _arguments(scale: int) -> NDArray[np.float32]:
    return seeded().uniform(-0.9, 1.5, 1_000_000 * scale).astype(np.float32)


def onnx_function(op: str, scale: int) -> Contest:
    return _one_node(f"{op} of a million float32", op, {"x": _arguments(scale)})


def numpy_function(op: str, theirs: np.ufunc, scale: int) -> Contest:
    return _beside_numpy(f"{op} of a million float32", getattr(es, op), theirs, _arguments(scale))


ROWS: dict[str, Row] = {
    "nms": suppression,
    "roi-align": roi_align,
    "dft-4096": partial(dft, 4096),
    "dft-65536": partial(dft, 65_536),
    "top-k": top_k,
    "int-argmax": partial(integer_reduction, "ArgMaxV2", lambda x: x.argmax(1)),
    "int-max": partial(integer_reduction, "ReduceMax", lambda x: x.max(1)),
    "int-mean": partial(integer_reduction, "ReduceMean", lambda x: x.sum(1) // x.shape[1]),
    "any": reduce_any,
    "float64-product": float64_product,
    "tan": partial(onnx_function, "Tan"),
    "atan": partial(onnx_function, "Atan"),
    "log1p": partial(numpy_function, "Log1p", np.log1p),
    "expm1": partial(numpy_function, "Expm1", np.expm1),
}
