"""Tests that span every table."""

import importlib
import inspect
import random
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import ge
from ge.error import GeError
from ge.es import all as es

from .arrays import ALL_TYPES, COMPLEX, FLOATS, sample
from .counterparts import rows_with_calls
from .harness import COVERED, MODES, TABLES, Operand, Trial

HERE = Path(__file__).parent
# Small, or so large that no tensor of that size is within the limits.
ODD_INTEGERS = [0, 0, 1, -1, -1, 2, -2, 3, 7, 33, 2**41, -(2**41), 2**62, 2**63 - 1, -(2**63)]

for module in HERE.glob("test_*.py"):
    importlib.import_module(f".{module.stem}", __package__)


def running_operators():
    """Each with its entry in the manual."""
    headers = (HERE.parents[1] / "crates/ge-ops/prototypes").glob("*.h")
    declared = {op for h in headers for op in re.findall(r"^REG_OP\((\w+)", h.read_text(), re.M)}
    entries = {op: " ".join(getattr(es, op).__doc__.split()) for op in declared}
    return {op: entry for op, entry in entries.items() if "does not run here:" not in entry}


def test_every_built_in_operator_has_cases():
    running = running_operators().keys()
    assert len(running) >= 1180
    assert running == COVERED, sorted(running ^ COVERED)


def test_the_manual_says_what_each_operator_is_checked_against():
    entries = running_operators()
    evidence = re.compile("Checked against .*|rests on its description alone")
    assert not [op for op, entry in entries.items() if not evidence.search(entry)]
    for op, _, calls in rows_with_calls():
        assert all(call.library in evidence.search(entries[op])[0].lower() for call in calls), op


def spoiled(argument, rng):
    if isinstance(argument, Operand):
        shape, dtype = list(argument.shape), argument.dtype
        place = rng.randint(0, len(shape))
        shape[place : place + rng.randint(0, 1)] = rng.choice([[], [0], [1], [2], [3]])
        array = rng.choice(
            [sample(tuple(shape), dtype), sample(argument.shape, rng.choice(ALL_TYPES + COMPLEX))]
            + [np.full(argument.shape, rng.choice(ODD_INTEGERS))] * (dtype not in FLOATS)
        )
        return replace(argument, dtype=array.dtype, shape=array.shape, array=array)
    if isinstance(argument, list | tuple):
        members, place = list(argument), rng.randrange(max(len(argument), 1))
        member = members[place] if members else 1
        members[place : place + 1] = rng.choice([[], [member] * 2, *[[spoiled(member, rng)]] * 3])
        return members
    choices = {bool: [False, True], float: [0.0, -1.0, 3e38, np.inf, np.nan], str: ["", "SAME"]}
    return rng.choice(choices.get(type(argument), ODD_INTEGERS))


def outcome(op, case, mode):
    """A fault, if the case ends in anything but a refusal or like results both ways."""
    try:
        trial = Trial(op, case, mode)
        trial.inferred()
        graph = trial.graph()
    except (TypeError, ValueError, OverflowError, IndexError, GeError) as error:
        return str(error) if "error[internal]" in str(error) else None
    results = []
    for optimize in (False, True):
        try:
            results.append(ge.compile(graph, optimize=optimize)(*trial.feeds()))
        except GeError as error:
            if "error[internal]" in str(error):
                return str(error)
    if len(results) == 1:
        return "only one of the reference evaluator and the optimised plan refuses it"
    kinds = [[(y.dtype, y.shape) for y in result] for result in results]
    return f"the results differ: {kinds}" if kinds[:1] != kinds[1:] else None


@pytest.mark.parametrize("tries", [12, pytest.param(60, marks=pytest.mark.full)])
def test_spoiled_arguments_are_run_or_refused(tries):
    faults = []
    for op, table in TABLES:
        rng = random.Random(f"{op} {table.__name__}")
        with np.errstate(all="ignore"):
            cases = [row.case for row in table(op) if row.case.has_data()]
        signature = inspect.signature(getattr(es, op))
        for case in rng.choices(cases, k=tries * bool(cases)):
            bound = signature.bind(*case.arguments, **case.keywords)
            bound.apply_defaults()
            keywords = {name: value for name, value in bound.arguments.items() if value is not None}
            if not keywords:
                continue
            name, mode = rng.choice(list(keywords)), rng.choice(MODES)
            case = replace(
                case, arguments=[], keywords=keywords | {name: spoiled(keywords[name], rng)}
            )
            if fault := outcome(op, case.then(lambda result: result), mode):
                faults.append(f"{op}{case}\n  [{mode}] {fault}")
    if faults:
        pytest.fail("\n".join(faults), pytrace=False)
