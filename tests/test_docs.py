"""Runs every code block of the README and of docs/, each page from top to bottom in a new folder.

- `python` blocks share one namespace a page, and `sh` blocks run under `bash -e`.
- A `text` block straight after one of those is its output, in which `...` matches anything.
- A block with `title="NAME"` after its language is written to that file instead.
- `rust` blocks are doctests of crate `ge`, and blocks in other languages only show something.
- `<!-- test: full -->` on the line before a block leaves it to `-m full`, and
  `<!-- test: skip REASON -->` is for what no test can run, such as an installation.
"""

import contextlib
import doctest
import io
import os
import re
import subprocess
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path

import pytest

from support import ROOT, succeed

PAGES = [*ROOT.glob("README.md"), *sorted(ROOT.glob("docs/**/*.md"))]
SHOWN_ONLY = {"text", "rust", "mermaid", "json", "toml"}
BLOCK = re.compile(
    r"(?:^ *<!-- test: (?P<mark>full|skip)\b.*-->\n\s*)?"
    r"^ *```(?P<language>\S*)(?: title=\"(?P<title>[^\"]+)\")? *\n(?P<code>(?s:.*?))^ *``` *$",
    re.MULTILINE,
)


@dataclass
class Block:
    line: int
    language: str
    code: str
    title: str | None
    mark: str | None
    output: str | None = None


def blocks_of(page):
    text, blocks, end = page.read_text(encoding="utf-8"), [], 0
    for found in BLOCK.finditer(text):
        code = textwrap.dedent(found["code"])
        adjacent = blocks and not text[end : found.start()].strip()
        if adjacent and found["language"] == "text" and not found["title"]:
            blocks[-1].output = code
        else:
            line = text.count("\n", 0, found.start("code"))
            blocks.append(Block(line, found["language"], code, found["title"], found["mark"]))
        end = found.end()
    return blocks


def execute(block, page, namespace):
    """Runs one block, and returns what it printed."""
    if block.title:
        Path(block.title).parent.mkdir(parents=True, exist_ok=True)
        Path(block.title).write_text(block.code, encoding="utf-8")
    elif block.language == "python":
        # A file of its own, with the page's line numbers, so that errors can quote it.
        script = Path(f"{page.stem}.py").resolve()
        script.write_text(page.read_text(encoding="utf-8"), encoding="utf-8")
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            exec(compile("\n" * block.line + block.code, str(script), "exec"), namespace)
        return printed.getvalue()
    elif block.language == "sh":
        command = ["bash", "-e", "-o", "pipefail", "-c", block.code]
        return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    return None


def run_page(page, full):
    namespace, checker = {"__name__": "__main__"}, doctest.OutputChecker()
    for block in blocks_of(page):
        if block.mark == "skip" or (block.mark == "full" and not full):
            continue
        printed = execute(block, page, namespace)
        if printed is not None and block.output is not None:
            flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
            assert checker.check_output(block.output, printed, flags), (
                f"{page.name}:{block.line} shows\n{block.output}\nbut printed\n{printed}"
            )


def runs():
    for page in PAGES:
        blocks = blocks_of(page)
        if any(block.language in ("python", "sh") and not block.mark for block in blocks):
            yield pytest.param(page, "ordinary", id=page.name)
        if any(block.mark == "full" for block in blocks):
            yield pytest.param(page, "full", id=f"{page.name}-full", marks=pytest.mark.full)


@pytest.mark.parametrize("page, extent", list(runs()))
def test_the_code_of_a_page_runs(page, extent, tmp_path):
    for name in ("benchmarks", "crates", "docs", "examples"):
        (tmp_path / name).symlink_to(ROOT / name)
    command = tmp_path / ".bin" / "ge"
    command.parent.mkdir()
    command.write_text(f'#!/bin/sh\nexec "{sys.executable}" -m ge "$@"\n')
    command.chmod(0o755)
    path = os.pathsep.join(
        [str(command.parent), str(Path(sys.executable).parent), os.environ["PATH"]]
    )
    succeed([sys.executable, __file__, page, extent], tmp_path, 3600, PATH=path, GE_ROOT=str(ROOT))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_no_block_escapes(page):
    blocks = [block for block in blocks_of(page) if not block.title and block.mark != "skip"]
    languages = {block.language for block in blocks}
    assert languages <= {"python", "sh", *SHOWN_ONLY}
    if "rust" in languages:
        assert page.name in (ROOT / "crates/ge/src/lib.rs").read_text(), "it is not a doctest"


if __name__ == "__main__":
    sys.path.append(os.getcwd())  # Last, or onnx.md would hide the package onnx.
    run_page(Path(sys.argv[1]), sys.argv[2] == "full")
