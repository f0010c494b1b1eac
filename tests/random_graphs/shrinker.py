"""Makes a failing program as small as it can be while it still fails at the same stage."""

from dataclasses import replace

from .interpreter import UNSUITABLE, WRITES, Interpreter, Value
from .judge import expectations
from .program import RUNS, Input, Program, Step


def _without(program, index):
    """Drops a step and all that depends on it. What they read becomes an output."""
    gone, steps, loose = set(), [], []
    for i, step in enumerate(program.steps):
        if i == index or gone.intersection(step.operands()):
            gone.update(step.results)
            loose += step.operands()
        else:
            steps.append(replace(step, after=tuple(set(step.after) - gone)))
    kept = [ref for ref in program.outputs if ref not in gone]
    yield Program(tuple(steps), tuple(kept))
    for ref in dict.fromkeys(loose):
        if ref not in gone:
            yield Program(tuple(steps), (*kept, ref))


def _fed_instead(program):
    """Replaces each step in turn by inputs that hold its results."""
    if any(step.inherits for step in program.steps):
        return  # The inputs would lack the label.
    variables, runs = {}, []
    for run in range(RUNS):
        interpreter = Interpreter(variables)
        try:
            interpreter.run(program, [Value(feed) for feed in program.feeds(run)])
        except UNSUITABLE:
            interpreter = runs[0]
        runs.append(interpreter)
    for i, step in enumerate(program.steps):
        values = [[run.values[ref] for run in runs] for ref in step.results]
        if step.op in ("Data", "Const", "Variable") or not all(map(all, values)):
            continue
        inputs = []
        for ref, (first, second) in zip(step.results, values, strict=True):
            feeds = first.array, second.array
            shape = first.array.shape if feeds[0].shape == feeds[1].shape else None
            inputs.append(Step("Data", (Input(feeds[0].dtype, shape, feeds),), results=(ref,)))
        yield replace(program, steps=(*program.steps[:i], *inputs, *program.steps[i + 1 :]))


def _smaller(program):
    for i in range(len(program.outputs)):
        yield replace(program, outputs=program.outputs[:i] + program.outputs[i + 1 :])
    for i in reversed(range(len(program.steps))):
        yield from _without(program, i)
    yield from _fed_instead(program)
    if any(step.after for step in program.steps):
        yield replace(program, steps=tuple(replace(step, after=()) for step in program.steps))


def shrink(program, fault, fault_of):
    """The smaller program and its fault. `fault_of` gives the fault of any program, or None."""

    def refused(fault):
        return fault.stage, "Error" in fault.detail

    while True:
        for candidate in _smaller(program):
            if not candidate.outputs or not _is_valid(candidate):
                continue
            found = fault_of(candidate)
            if found and refused(found) == refused(fault):
                program, fault = candidate, found
                break
        else:
            return program, fault


def _is_valid(program):
    try:
        runs = expectations(program)
    except (KeyError, AttributeError):  # A variable was replaced, or a dead value was read.
        return False
    wires = {
        step.results[0]
        for step in program.steps
        if step.op == "Data" and step.arguments[0].failing is not None
    }
    is_needed = {*program.outputs}.issuperset
    for step in program.steps:
        if wires.intersection(step.operands()) and (step.op in WRITES or is_needed(step.results)):
            wires = set()
    if wires:
        return False  # Nothing would fail.
    regions = [sum(step.op == op for step in program.steps) for op in ("Switch", "Merge")]
    return bool(runs) and regions[0] == regions[1] and all(all(run.outputs) for run in runs)
