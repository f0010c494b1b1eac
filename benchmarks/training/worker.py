"""`python -m benchmarks.training.worker ENGINE TASK THREADS` answers each line that it reads with a
number: the loss of one more step, or for "memory" how far its peak has grown since its imports."""

import sys
from collections.abc import Callable
from functools import partial

from .. import memory
from ..engines import OURS
from .tasks import TASKS, Step, Task

EAGER, COMPILED = "eager PyTorch", "torch.compile"


def trainer_of(engine: str) -> Callable[[Task, int], Step]:
    if engine == OURS:
        from . import ours

        return ours.trainer
    from . import pytorch

    return partial(pytorch.trainer, compiles=engine == COMPILED)


def main(engine: str, task: str, threads: str) -> None:
    trainer = trainer_of(engine)
    memory.forget_peak()
    before = memory.resident_bytes()
    step = trainer(TASKS[task], int(threads))
    for request in sys.stdin:
        print(memory.peak_bytes() - before if request == "memory\n" else step(), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
