"""Times whole training steps beside eager PyTorch and `torch.compile`, as a Markdown table."""

import argparse
import math
import os
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

from .. import report
from ..engines import OURS
from ..timing import Settings, race
from .tasks import TASKS
from .worker import COMPILED, EAGER

ROOT = Path(__file__).parents[2]
TARGET = 1.2
# So many losses must agree with eager PyTorch's, to this share of them.
CHECKED_STEPS, TOLERANCE = 3, 1e-3
HEADER = (
    f"| step | {OURS} | {EAGER} | {COMPILED} | eager / ge-rs | noise | memory: ge-rs | eager |\n"
    "|---|--:|--:|--:|--:|--:|--:|--:|"
)


class Worker:
    """One engine, which trains in a process of its own until `stack` closes."""

    def __init__(self, stack: ExitStack, engine: str, task: str, threads: int) -> None:
        python, self.engine = sys.executable, engine
        if engine != OURS:
            script = ROOT / "scripts" / "torch-python.sh"
            python = subprocess.check_output(["bash", script], text=True).strip()
        process = subprocess.Popen(
            [python, "-m", "benchmarks.training.worker", engine, task, str(threads)],
            cwd=ROOT,
            env=os.environ | {"OMP_NUM_THREADS": str(threads)},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        self.process = stack.enter_context(process)

    def __call__(self, request: str = "step") -> float:
        assert self.process.stdin and self.process.stdout
        print(request, file=self.process.stdin, flush=True)
        if not (answer := self.process.stdout.readline()):
            raise RuntimeError(f"{self.engine} has stopped")
        return float(answer)


def require_agreement(workers: dict[str, Worker]) -> None:
    for number in range(CHECKED_STEPS):
        losses = {engine: step() for engine, step in workers.items()}
        if not all(math.isclose(x, losses[EAGER], rel_tol=TOLERANCE) for x in losses.values()):
            raise RuntimeError(f"the losses of step {number} differ: {losses}")


def measure(task: str, engines: list[str], settings: Settings) -> str:
    with ExitStack() as stack:
        workers = {engine: Worker(stack, engine, task, settings.threads) for engine in engines}
        require_agreement(workers)
        result = race(TASKS[task].title, workers, settings)
        peaks = [workers[engine]("memory") for engine in (OURS, EAGER)]
    times = result.figures
    ratio = times[EAGER] / times[OURS]
    return report.table_row(
        result.work,
        *(report.amount(times[e], "s") if e in times else "" for e in (OURS, EAGER, COMPILED)),
        f"**{ratio:.2f}**{', missed' if ratio < TARGET else ''}",
        "" if result.noise is None else f"{result.noise:.0%}",
        *(report.amount(peak, "B") for peak in peaks),
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.training", description=__doc__)
    parser.add_argument("tasks", nargs="*", metavar="TASK", help=f"of {', '.join(TASKS)}")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=10)
    parser.add_argument("--no-compile", action="store_true", help=f"leave out {COMPILED}")
    arguments = parser.parse_args()
    if unknown := set(arguments.tasks) - set(TASKS):
        parser.error(f"there is no task {', '.join(sorted(unknown))}")
    engines = [OURS, EAGER] if arguments.no_compile else [OURS, EAGER, COMPILED]
    print(f"{report.processor()}, {arguments.threads} threads; {arguments.rounds} rounds.\n")
    print(HEADER)
    for task in arguments.tasks or TASKS:
        print(measure(task, engines, Settings(arguments.threads, arguments.rounds)), flush=True)


if __name__ == "__main__":
    main()
