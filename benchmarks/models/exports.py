"""The folder in which PyTorch's exports are kept."""

import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
CACHE = ROOT / "target" / "benchmarks" / "models"


def export_missing(names: list[str], cache: Path) -> None:
    if missing := [name for name in names if not (cache / name).exists()]:
        python = subprocess.check_output(["bash", ROOT / "scripts" / "torch-python.sh"], text=True)
        command = [python.strip(), "-m", "benchmarks.models.zoo", str(cache), *missing]
        subprocess.run(command, cwd=ROOT, stdout=sys.stderr, check=True)
