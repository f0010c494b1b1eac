"""Fills a folder with built-in prototypes, and with ONNX's node tests in every format."""

import itertools
import re
import sys
import textwrap
from collections.abc import Iterator
from pathlib import Path

from onnx.backend.test.case.node import collect_testcases

import ge
import ge.onnx
from ge.error import GeError
from ge.graph import DumpFormat

PROTOTYPES = Path(__file__).parent.parent / "crates/ge-ops/prototypes"
LARGEST_MODEL = 4096
LARGEST_SEED = 32768
WRITTEN_BY_TORCHAIR = 'attr {\n  key: "_executor_type"\n  value {\n    i: 0\n  }\n}\n'


def blocks(text: str, field: str) -> list[str]:
    """The bodies of a message's own `field`s, in text as a dump indents it."""
    return list(map(textwrap.dedent, re.findall(rf"(?ms)^{field} \{{\n(.*?)^\}}", text)))


def strings(text: str, field: str) -> list[str]:
    return re.findall(rf'(?m)^{field}: "(.*)"$', text)


def dressed(op: str) -> str:
    """A node of torchair's `.pbtxt`, whose attributes and ports are strings that hold IR text."""
    entries = [(strings(attr, "key")[0], blocks(attr, "value")[0]) for attr in blocks(op, "attr")]
    for side, field in (("[i]", "input_desc"), ("[o]", "output_desc")):
        entries += [(side + "".join(strings(port, "name")), port) for port in blocks(op, field)]
    lines = [f'name: "{strings(op, "name")[0]}"', f'op: "{strings(op, "type")[0]}"']
    lines += [f'input: "{source}"' for source in strings(op, "input")]
    lines += [f'attr {{ key: "{key}" value {{ s: {text!r} }} }}' for key, text in entries]
    return "node {\n  " + "\n  ".join(lines) + "\n}\n"


def small_models() -> Iterator[tuple[str, bytes]]:
    """One for each choice of operators and attributes, since each run first replays them all."""
    seen = set()
    for case in collect_testcases():
        nodes = case.model.graph.node
        kind = tuple((node.op_type, *(each.name for each in node.attribute)) for node in nodes)
        if kind not in seen and case.model.ByteSize() <= LARGEST_MODEL:
            seen.add(kind)
            yield case.name, case.model.SerializeToString()


def main(corpus: Path) -> None:
    def path(reader: str, name: str) -> Path:
        (corpus / reader).mkdir(parents=True, exist_ok=True)
        return corpus / reader / name

    def keep(reader: str, name: str, text: str) -> None:
        if len(text) <= LARGEST_SEED:
            path(reader, name).write_text(text)

    for header in PROTOTYPES.glob("*.h"):
        every = re.finditer(r"(?s)/\*\*.*?END_FACTORY_REG\((\w+)\)", header.read_text())
        # Neighbours are much alike.
        for found in itertools.islice(every, 0, None, 8):
            keep("prototypes", found[1], found[0])
    for name, model in small_models():
        path("onnx", name).write_bytes(model)
        try:
            graph = ge.onnx.load(model)
        except GeError:
            continue
        dump = graph.dump_to_stream(DumpFormat.kTxt)
        if len(dump) > LARGEST_SEED:
            continue
        graph.save_to_air(str(path("air", name)))
        keep("ge_proto", name, dump)
        keep("ge_onnx", name, graph.dump_to_stream(DumpFormat.kOnnx))
        # torchair has no form for subgraphs.
        bare, *subgraphs = blocks(dump, "graph")
        if not subgraphs:
            keep("torchair", f"{name}.txt", bare + WRITTEN_BY_TORCHAIR)
            keep("torchair", f"{name}.pbtxt", "".join(map(dressed, blocks(bare, "op"))))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
