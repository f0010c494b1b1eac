"""What the device check says of the models, as imported and after `for_device()`."""

import json
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

HEADER = "| model | reports as imported | left by `ge convert --device` |\n|---|--:|---|"


def command(*words: str | Path) -> str:
    """The output of `ge`, whose status is 1 also when it has something to report."""
    done = subprocess.run([sys.executable, "-m", "ge", *words], capture_output=True, text=True)
    if done.returncode != 0 and not done.stdout:
        raise RuntimeError(done.stderr)
    return done.stdout


def reports(path: Path) -> list[str]:
    problems = json.loads(command("check", "--device", "--json", path))["problems"]
    return [problem["message"] for problem in problems if problem["severity"] == "error"]


def row(folder: Path) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        imported, converted = Path(scratch, "imported.air"), Path(scratch, "converted.air")
        command("convert", folder / "model.onnx", imported)
        found, left = reports(imported), Counter[str]()
        if found:
            command("convert", "--device", imported, converted)
            left.update(reports(converted))
    lacks = "<br>".join(f"{message} ({count})" for message, count in left.most_common())
    return f"| {folder.name} | {len(found)} | {lacks or 'nothing'} |"


def table(names: list[str], cache: Path) -> None:
    print(HEADER)
    for name in names:
        print(row(cache / name), flush=True)
