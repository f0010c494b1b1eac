"""The results as a Markdown table and a chart, and their place in the manual."""

import math
import platform
import re
from collections.abc import Sequence
from html import escape
from importlib.metadata import version
from pathlib import Path

from .engines import OURS
from .timing import Result

PAGE = Path(__file__).parent.parent / "docs" / "performance.md"
HEADER = (
    "| work | ge-rs | peers | best peer / ge-rs | target | share of peak | noise |\n"
    "|---|--:|---|--:|--:|--:|--:|"
)


def processor() -> str:
    info = Path("/proc/cpuinfo")
    names = re.findall(r"model name\s*: (.*)", info.read_text()) if info.exists() else []
    return names[0] if names else platform.machine()


def peers() -> str:
    return f"ONNX Runtime {version('onnxruntime')}, OpenVINO {version('openvino')}"


def table_row(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"


def failure(error: Exception | str) -> str:
    """The start of a message, fit for a table's cell."""
    return " ".join(str(error).replace("|", " ").split())[:100] or type(error).__name__


def amount(value: float, unit: str) -> str:
    if unit == "x":
        return f"{value:.1f} times"
    if unit == "B":
        return f"{value / 1e6:.{0 if value > 1e7 else 1}f} MB"
    scale, name = (
        (1, "s") if value >= 0.9995 else (1e3, "ms") if value >= 0.9995e-3 else (1e6, "µs")
    )
    return f"{value * scale:.3g} {name}"


def missed(result: Result) -> bool:
    return result.ratio is not None and result.ratio < (result.target or 1)


def line(result: Result, gigaflops: float | None) -> str:
    ours = result.figures[OURS]
    cells = [
        result.work,
        amount(ours, result.unit),
        ", ".join(f"{name} {amount(value, result.unit)}" for name, value in result.peers.items()),
        f"**{result.ratio:.2f}**" if result.ratio else "",
        f"{result.target:.3g}{', missed' if missed(result) else ''}" if result.target else "",
        f"{result.flops / ours / gigaflops / 1e9:.0%}" if result.flops and gigaflops else "",
        "" if result.noise is None else f"{result.noise:.0%}",
    ]
    return table_row(*cells)


def chart(results: Sequence[Result]) -> str:
    """A bar for each result with a target, on a logarithmic scale."""
    bars = [
        (result, result.ratio, result.target)
        for result in results
        if result.ratio and result.target
    ]
    ticks, height = [0.5, 1, 2, 4, 8, 16], 24 * len(bars) + 70

    def x(ratio: float) -> int:
        return round(400 + 84 * math.log2(min(max(ratio, ticks[0]), ticks[-1])))

    def text(left: int, top: int, words: str, anchor: str) -> str:
        return f'<text x="{left}" y="{top}" text-anchor="{anchor}">{escape(words)}</text>'

    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 800 {height}" width="800"'
        ' font-family="sans-serif" font-size="13">',
        '<rect width="100%" height="100%" fill="white"/>',
        text(400, 22, "The best peer's figure over ge-rs's. A black mark is the target.", "middle"),
    ]
    for tick in ticks:
        parts.append(f'<path d="M{x(tick)} 36V{height - 28}" stroke="#ddd"/>')
        parts.append(text(x(tick), height - 12, f"{tick:g}", "middle"))
    for index, (result, ratio, target) in enumerate(bars):
        y, colour = 52 + 24 * index, "#d9822b" if missed(result) else "#2b7bba"
        parts += [
            text(305, y + 4, result.work, "end"),
            f'<path d="M{x(1)} {y}H{x(ratio)}" stroke="{colour}" stroke-width="14"/>',
            f'<path d="M{x(target)} {y - 10}v20" stroke="black" stroke-width="2"/>',
            text(x(max(ratio, target, 1)) + 6, y + 4, f"{ratio:.2f}", "start"),
        ]
    return "\n".join([*parts, "</svg>\n"])


def write_page(table: str, results: Sequence[Result]) -> None:
    marked = re.compile(r"(?<=<!-- results -->\n).*(?=<!-- end of results -->)", re.DOTALL)
    page = marked.sub(lambda _: f"{table}\n", PAGE.read_text(encoding="utf-8"))
    PAGE.write_text(page, encoding="utf-8")
    PAGE.with_suffix(".svg").write_text(chart(results), encoding="utf-8")
