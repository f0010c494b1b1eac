"""Fills corpus/ with the built-in prototypes, and with ONNX's node tests in every format."""

import re
from pathlib import Path

from onnx.backend.test.case.node import collect_testcases

import ge
import ge.onnx
from ge.error import GeError
from ge.graph import DumpFormat

HERE = Path(__file__).parent
LARGEST_MODEL = 4096


def path(corpus: str, name: str) -> Path:
    folder = HERE / "corpus" / corpus
    folder.mkdir(parents=True, exist_ok=True)
    return folder / name


def main() -> None:
    for header in (HERE.parent / "crates/ge-ops/prototypes").glob("*.h"):
        for found in re.finditer(
            r"/\*\*.*?END_FACTORY_REG\((\w+)\)", header.read_text(), re.DOTALL
        ):
            path("prototypes", found[1]).write_text(found[0])
    for case in collect_testcases():
        model = case.model.SerializeToString()
        if len(model) > LARGEST_MODEL:
            continue
        path("onnx", case.name).write_bytes(model)
        try:
            graph = ge.onnx.load(model)
        except GeError:
            continue
        graph.save_to_air(str(path("air", case.name)))
        path("ge_proto", case.name).write_text(graph.dump_to_stream(DumpFormat.kTxt))
        path("ge_onnx", case.name).write_text(graph.dump_to_stream(DumpFormat.kOnnx))


if __name__ == "__main__":
    main()
