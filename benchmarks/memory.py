"""`python -m benchmarks.memory ENGINE MODEL FEEDS THREADS CALLS` prints, on Linux, the process's
peak resident bytes after ten calls and after all of them."""

import re
import sys
from pathlib import Path

from . import feeds
from .engines import ENGINES

FEEDS = {
    "image": lambda: [feeds.image()],
    "tokens": lambda: [feeds.tokens(1, 128)],
    "short": lambda: [feeds.tokens(1, length) for length in range(1, 11)],
}


def _status(field: str) -> int:
    return 1024 * int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0])


def resident_bytes() -> int:
    return _status("VmRSS")


def peak_bytes() -> int:
    # `getrusage` would report the parent's peak, which a child inherits.
    return _status("VmHWM")


def forget_peak() -> None:
    Path("/proc/self/clear_refs").write_text("5")


def main(engine: str, model: str, inputs: str, threads: str, count: str) -> None:
    loaded = ENGINES[engine](Path(model), int(threads))
    calls = [loaded(one) for one in FEEDS[inputs]()]
    for index in range(int(count)):
        calls[index % len(calls)]()
        if index == 9:
            print(peak_bytes())
    print(peak_bytes())


if __name__ == "__main__":
    main(*sys.argv[1:])
