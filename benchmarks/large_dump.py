"""`python -m benchmarks.large_dump` opens a 300 MB text dump here and with Google's protobuf.

One dump is mostly nodes, like GE's without weights, and one mostly weights. Each reader has a
fresh process. Google's parser takes minutes, so it reads the same kind at a thirtieth of the size.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import onnx
from google.protobuf import text_format

import ge
from ge.es import GraphBuilder
from ge.graph import DumpFormat

from .memory import peak_bytes

SIZE = 300_000_000
PEER_SHARE = 30


def dump(kind: str, size: int, form: DumpFormat) -> str:
    def text(count: int) -> str:
        builder, rng = GraphBuilder(kind), np.random.default_rng(0)
        y = x = builder.create_input(0, shape=[8, 16, 32, 64])
        for _ in range(count):
            y = y + (x if kind == "nodes" else rng.standard_normal((16, 32, 64), np.float32))
        return builder.build_and_reset([y]).dump_to_stream(form)

    return text(size * 100 // len(text(100)))


def read(reader: str, path: Path) -> None:
    before, start = peak_bytes(), time.perf_counter()
    if reader == "ge-rs":
        ge.load(path)
    else:
        text_format.Parse(path.read_text(), onnx.ModelProto())
    seconds, size = time.perf_counter() - start, path.stat().st_size
    memory = (peak_bytes() - before) / size
    print(f"{size / 1e6:.0f} MB | {seconds:.1f} s | {size / 1e6 / seconds:.0f} | {memory:.1f} |")


def main() -> None:
    print("| dump | reader | size | time | MB/s | memory / size |\n|---|---|--:|--:|--:|--:|")
    trials = [
        ("ge_proto", DumpFormat.kTxt, "ge-rs", SIZE),
        ("ge_onnx", DumpFormat.kOnnx, "ge-rs", SIZE),
        ("ge_onnx", DumpFormat.kOnnx, "text_format", SIZE // PEER_SHARE),
    ]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "dump.txt"
        for kind in ("nodes", "weights"):
            for name, form, reader, size in trials:
                path.write_text(dump(kind, size, form))
                print(f"| `{name}`, mostly {kind} | {reader} | ", end="", flush=True)
                subprocess.run([sys.executable, "-m", __spec__.name, reader, path], check=True)


if __name__ == "__main__":
    read(sys.argv[1], Path(sys.argv[2])) if sys.argv[1:] else main()
