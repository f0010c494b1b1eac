"""The gradients of every operator's cases, in float64, against finite differences."""

import collections
import functools
import re
import zlib
from dataclasses import replace

import numpy as np
import pytest

import ge
from ge.error import GeError
from ge.es import gradients
from support import ROOT

from .counterparts import rows_with_calls
from .differences import faults_of, float_tensors, is_float, noise, weighted_gradients
from .harness import Operand, Trial

ROWS_AN_OPERATOR = 8
# Their derivatives are by design not those of their values.
PASS_THROUGH = re.compile(r"StopGradient|FakeQuant.*|CIoU.*")


def prepared(case, random, frees_constants):
    """The case in double precision, moved a little off its ties."""

    def prepare(operand):
        if isinstance(operand, list):
            return [prepare(member) for member in operand]
        if not isinstance(operand, Operand) or not is_float(operand.dtype):
            return operand
        x = operand.array.astype(complex if operand.dtype.kind == "c" else float)
        is_fixed = operand.constant and not frees_constants
        x = x if is_fixed else np.asarray(x + 0.01 * noise(random, x) * (0.1 + abs(x).clip(0, 1)))
        return replace(operand, dtype=x.dtype, array=x, constant=is_fixed, in_place=False)

    keywords = {name: prepare(value) for name, value in case.keywords.items()}
    return replace(case, arguments=prepare(case.arguments), keywords=keywords)


def float_places(trial):
    return [place for place, operand in enumerate(trial.inputs) if is_float(operand.dtype)]


def differentiable(op, case, mode, order):
    """A trial, its float inputs, and its float outputs or, at the second order, gradients."""
    trial = Trial(op, case, mode)
    xs, ys = [trial.holders[place] for place in float_places(trial)], float_tensors(trial.outputs)
    if order == 2 and xs and ys:
        ys = gradients([y * y for y in ys], xs)
    return trial, xs, ys


def faults_in(op, case, mode, order, random):
    try:
        trial, xs, ys = differentiable(op, case, mode, order)
        feeds = trial.feeds()
        forward = trial.builder.build_and_reset(ys)
        compiled = ge.compile(forward, threads=1)
        first, second = compiled(*feeds), compiled(*feeds)
    except GeError:
        if order == 2:
            raise
        return []
    is_steady = all(map(np.array_equal, first, second))
    if not (xs and ys and is_steady and all(np.all(abs(y) < 1e12) for y in first)):
        return []
    trial, xs, ys = differentiable(op, case, mode, order)
    found = weighted_gradients(trial.builder, ys, xs, len(feeds))
    backward = trial.builder.build_and_reset(found)
    added = [node.type for node in backward.get_all_nodes() if node.name.startswith("gradients/")]
    assert not [kind for kind in added if kind.startswith("Onnx")], added
    optimize = mode != "fixed" or order == 2 or random.random() < 0.5
    return list(faults_of(forward, backward, feeds, float_places(trial), random, optimize))


@functools.cache
def chosen_cases():
    """Of each operator, cases with data that differ in more than their types."""
    chosen = collections.defaultdict(dict)
    for op, row, _ in rows_with_calls():
        operands = list(row.case.operands())
        gives = "satisfies" in row.attempt.__qualname__ and "fixed" in row.modes
        if gives and any(is_float(x.dtype) and x.array.size for x in operands):
            others = [x for x in row.case.arguments if not isinstance(x, Operand)]
            settings = {k: v for k, v in row.case.keywords.items() if not isinstance(v, Operand)}
            chosen[op].setdefault(repr(([x.shape for x in operands], others, settings)), row)
    return {
        op: list(rows.values()) for op, rows in chosen.items() if not PASS_THROUGH.fullmatch(op)
    }


def is_small(case):
    return sum(operand.array.size for operand in case.operands()) <= 2000


def outcome(op, row, mode, order):
    """What `faults_in` says, or the refusal."""
    refusal = None
    for frees_constants in (True, False):
        random = np.random.default_rng(zlib.crc32(op.encode()))
        case = prepared(row.case, random, frees_constants)
        try:
            if order == 2 and not faults_in(op, case, mode, 1, random):
                continue
            if faults := faults_in(op, case, mode, order, random):
                return faults
        except (GeError, TypeError, ValueError) as error:
            if "has no derivative" not in str(error) and "not known before a run" not in str(error):
                return [str(error)]
            refusal = error
    return refusal or []


@functools.cache
def listed_without_derivative():
    page = (ROOT / "docs/training.md").read_text(encoding="utf-8")
    names = re.findall(r"`([A-Z*][\w*]*)`", page.split("## Operators without a derivative")[1])
    return re.compile("|".join(names).replace("*", ".*"))


@pytest.mark.parametrize("share", [0.04, pytest.param(1, marks=pytest.mark.full)])
@pytest.mark.parametrize(("mode", "order"), [("fixed", 1), ("named", 1), ("fixed", 2)])
def test_gradients_agree_with_finite_differences(mode, order, share):
    random, faults, verdicts = np.random.default_rng(order), [], collections.Counter()
    most = ROWS_AN_OPERATOR if (mode, order) == ("fixed", 1) else 2
    for op, rows in chosen_cases().items():
        rows = [row for row in rows if mode in row.modes and (order == 1 or is_small(row.case))]
        for row in (rows[k] for k in random.permutation(len(rows))[:most]):
            if random.random() > share:
                continue
            with np.errstate(all="ignore"):
                found = outcome(op, row, mode, order)
            if isinstance(found, GeError):
                verdicts["refused"] += 1
                # An operator may need its sizes, and so may its gradient's gradient.
                if (mode, order) == ("fixed", 1) and not listed_without_derivative().fullmatch(op):
                    faults.append(f"{op}{row.case}\n  is not in docs/training.md: {found}")
                continue
            verdicts.update("wrong" if x else "right" if x is None else "open" for x in found)
            faults += [f"{op}{row.case}\n  {fault}" for fault in found if fault][:1]
    if faults:
        pytest.fail("\n".join([f"{dict(verdicts)}", *faults]), pytrace=False)
    assert verdicts["open"] + verdicts["refused"] <= verdicts["right"] / 2 + 5, verdicts
