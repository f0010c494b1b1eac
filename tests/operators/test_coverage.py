import importlib
import re
from pathlib import Path

from .harness import COVERED

HERE = Path(__file__).parent


def test_every_built_in_operator_has_cases():
    for module in HERE.glob("test_*.py"):
        importlib.import_module(f".{module.stem}", __package__)
    headers = (HERE.parents[1] / "crates/ge-ops/prototypes").glob("*.h")
    declared = {op for h in headers for op in re.findall(r"^REG_OP\((\w+)", h.read_text(), re.M)}
    assert declared and sorted(declared - COVERED) == []
