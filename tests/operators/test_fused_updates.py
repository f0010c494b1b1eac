import numpy as np

from .arrays import f16, floats, ints, sample
from .counterparts import tensorflow
from .harness import case, cases, in_place

GRAD, M, VAR = (sample((4, 3), seed=seed) for seed in range(3))
V = sample((4, 3), low=0.1)
LR, BETA1, BETA2, DECAY, EPSILON = map(floats, (0.25, 0.75, 0.875, 0.125, 0.5))
WEIGHTS = [BETA1, 1 - BETA1, BETA2, 1 - BETA2]
NEXT_M, NEXT_V = BETA1 * M + (1 - BETA1) * GRAD, BETA2 * V + (1 - BETA2) * GRAD**2


def checked(operands, *expected):
    """The results, their inferred shapes, and the refusal of a matrix that does not broadcast."""
    yield case(*operands).gives(*expected)
    named = ["f16[n,3]" if x.ndim == 2 else x.astype(f16) for x in map(np.asarray, operands)]
    yield case(*named).infers(*["f16[n,3]"] * len(expected))
    last = max(k for k, x in enumerate(operands) if x.ndim == 2)
    yield case(*operands[:last], operands[last].T, *operands[last + 1 :]).fails("shape-mismatch")


@cases(*(f"AdamApplyOne{decay}{way}" for decay in ("", "WithDecay") for way in ("", "Assign")))
def test_adam(op):
    decay = [DECAY] * ("Decay" in op)
    var = VAR - LR * (NEXT_M / (np.sqrt(NEXT_V) + EPSILON) + sum(decay) * VAR)
    rest = [M, VAR, LR, *WEIGHTS, *decay, EPSILON]
    yield from checked([GRAD, V, *rest], NEXT_V, NEXT_M, var)
    if op.endswith("Assign"):
        yield case(GRAD, in_place(V), *rest).gives(NEXT_V, NEXT_M, var)


@cases("LambNextMV", "LambNextMVWithDecay")
def test_lamb_moments(op):
    biases = floats(0.25), floats(0.5)
    m, v = NEXT_M / biases[0], NEXT_V / biases[1]
    inside = m / np.sqrt(v + EPSILON) + DECAY * VAR
    outside = m / (np.sqrt(v) + EPSILON) + DECAY * VAR * ("Decay" in op)
    operands = [GRAD**2, V, biases[1], GRAD, M, biases[0], VAR, *WEIGHTS, DECAY, EPSILON]
    yield from checked(operands, inside, NEXT_M, NEXT_V, outside)


@cases("LambNextRight")
def test_lamb_divisor(op):
    operands = [GRAD, V, *WEIGHTS[2:], floats(4), EPSILON]
    yield from checked(operands, NEXT_V, np.sqrt(NEXT_V * 4) + EPSILON)


@cases("LambUpdateWithLr")
def test_lamb_update(op):
    for norms, trust in [((1, 3, 2), 1.5), ((0, 3, 2), 1), ((1, 0, 2), 1), ((1, 30, 2), 10)]:
        operands = [*map(floats, norms), LR, GRAD, VAR, *map(floats, (0, 1, 10))]
        yield from checked(operands, VAR - trust * LR * GRAD)


@cases("LambUpdateWithLrV2", "LambApplyWeightAssign")
def test_lamb_update_by_trust(op):
    limits = [floats(0), floats(1)] * op.endswith("V2")
    for norms, trust in [((3, 2), 1.5), ((0, 2), 1), ((3, 0), 1)]:
        first, expected = [*map(floats, norms), LR, GRAD], VAR - trust * LR * GRAD
        yield from checked([*first, VAR, *limits], expected)
    if op.endswith("Assign"):
        yield case(*first, in_place(VAR)).gives(expected)


@cases("LambApplyOptimizerAssign")
def test_lamb_direction(op):
    adam = NEXT_M / (1 - BETA1**3) / (np.sqrt(NEXT_V / (1 - BETA2**3)) + EPSILON)
    for decays in (0, 1):
        operands = [GRAD, V, M, VAR, *WEIGHTS, EPSILON, floats(3), floats(decays), DECAY]
        yield from checked(operands, adam + decays * DECAY * VAR, NEXT_V, NEXT_M)


@cases("LarsV2", "LarsV2Update")
def test_lars(op):
    w, g = np.linalg.norm(VAR), np.linalg.norm(GRAD)
    operands = [VAR, GRAD, *[w * w, g * g] * op.endswith("Update"), DECAY, LR]
    for eta, clips in [(0.5, False), (0.125, True), (4.0, True)]:
        trust = eta * w / (g + DECAY * w + 0.5)
        trust = min(trust / LR, 1) if clips else trust
        yield case(*operands, eta, 0.5, clips).gives(trust * (GRAD + DECAY * VAR))
    yield case("f32[n,3]", "f32[n,3]", *operands[2:]).infers("f32[n,3]")
    yield case(VAR, GRAD[0], *operands[2:]).fails("shape-mismatch", "`g`")


@cases("ClipByNormNoDivSum")
def test_clip_divisor(op):
    zero, one = np.zeros_like(VAR), floats(1)
    yield from checked([VAR, zero, one, EPSILON], np.maximum(np.sqrt(np.maximum(VAR, 0)), 0.5))


@cases("ExponentialDecayLR")
def test_exponential_decay(op):
    handle, step, period = ints(0, np.int32), ints(25), ints(10)
    code = "tf.compat.v1.train.exponential_decay(lr, step, period, rate, staircase)()"
    for staircase in (False, True):
        expected = tensorflow(
            code, lr=LR, step=step, period=period, rate=BETA1, staircase=staircase
        )
        yield case(handle, LR, BETA1, period, step, staircase).gives(expected)
    yield case(handle, "f16[n]", "f16[]", period, step).infers("f16[n]")
    yield case(handle, LR, BETA1, period).fails("unsupported", "`global_step`")
