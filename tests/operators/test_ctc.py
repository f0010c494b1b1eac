import numpy as np

from .arrays import f32, f64, i32, ints, sample
from .counterparts import tensorflow, torch
from .harness import case, cases
from .triples import raw_op

LENGTHS = ints([6, 4, 5, 1], i32)


def labels(*rows):
    indices = [(row, place) for row, own in enumerate(rows) for place in range(len(own))]
    return ints(indices), ints([label for row in rows for label in row], i32)


def alike(op, ports, *arguments, static=True, **attrs):
    """TensorFlow adds probabilities in float32, even for float64 inputs."""
    code, names = raw_op(op, ports, *arguments, **attrs)
    return case(*arguments, **attrs).gives(
        *tensorflow(code, **names), rtol=2e-5, atol=2e-5, static=static
    )


@cases("CTCLoss")
def test_loss_of_logits(op):
    ports, x = "inputs labels_indices labels_values sequence_length", sample((6, 4, 4))
    usual, long = (
        labels([0, 1, 1, 2], [2, 2], [1], [0]),
        labels([0], [0, 1, 0, 1, 0], [1, 1, 1, 1], [0]),
    )
    yield alike(op, ports, x, *usual, LENGTHS)
    yield alike(op, ports, sample((6, 4, 4), f64) * 30, *usual, LENGTHS, ctc_merge_repeated=False)
    yield alike(op, ports, x, *usual, LENGTHS, preprocess_collapse_repeated=True)
    yield alike(op, ports, x, *long, LENGTHS, ignore_longer_outputs_than_inputs=True)
    yield alike(op, ports, x, *labels([0, 3, 3], [0], [1, 9], [2]), LENGTHS)
    # TensorFlow refuses a sample without labels, which is all blanks.
    blanks = -log_probs(f32)[:, :, -1].sum(0)
    yield case(log_probs(f32), usual[0][:0], usual[1][:0], LENGTHS * 0 + 6).gives(blanks, None)
    yield case("f32[t,n,c]", "i64[k,2]", "i32[k]", "i32[n]").infers("f32[n]", "f32[t,n,c]")
    yield case(x, *long, LENGTHS).fails_to_run("bad-value", "sample 1 has 5 labels")
    yield case(x, *labels([3, 0]), LENGTHS).fails_to_run("index-out-of-range", "`labels_values`")
    yield case(x, *usual, LENGTHS + 1).fails_to_run("bad-value", "`sequence_length`")


def log_probs(dtype):
    x = sample((6, 4, 4), f64)
    return (x - np.log(np.exp(x).sum(2, keepdims=True))).astype(dtype)


PADDED, COUNTS, STEPS = (
    ints([[1, 3, 3], [3, 1, 1], [1, 1, 1], [1, 1, 1]]),
    ints([3, 2, 0, 3]),
    ints([6, 4, 5, 4]),
)
JOINED = np.concatenate([row[:count] for row, count in zip(PADDED, COUNTS, strict=True)])
# The last sample is too short for its repeats.
BATCHES = [(f32, PADDED, 0, False), (f64, JOINED.astype(i32), 2, True)]
FORWARD = """
steps, counts = steps.tolist(), counts.tolist()
loss, alpha = torch.ops.aten._ctc_loss(x, targets, steps, counts, blank, zeroes)
"""


@cases("CTCLossV2")
def test_loss_of_log_probabilities(op):
    # PyTorch leaves the rest of `alpha` unset.
    tidied = """
for i, (t, s) in enumerate(zip(steps, counts)):
    alpha[i, t:] = alpha[i, :, 2 * s + 1 :] = -np.inf
loss.nan_to_num(posinf=0) if zeroes else loss, alpha
"""
    for dtype, targets, blank, zeroes in BATCHES:
        x = log_probs(dtype)
        y = torch(
            FORWARD + tidied,
            x=x,
            targets=targets,
            steps=STEPS,
            counts=COUNTS,
            blank=blank,
            zeroes=zeroes,
        )
        yield case(x, targets, STEPS, COUNTS, blank, "none", zeroes).gives(
            *y, static=targets.ndim == 2
        )
    yield case("f32[t,n,c]", "i64[n,3]", "i64[n]", "i64[n]").infers("f32[n]", "f32[n,t,7]")
    yield case(x, PADDED, STEPS, COUNTS, blank=4).fails("bad-value", "`blank`")
    yield case(x, PADDED, STEPS, COUNTS + 1).fails_to_run("bad-value", "`target_lengths`")
    yield case(x, JOINED[1:], STEPS, COUNTS).fails_to_run("bad-value", "adds up to 8")
    yield case(x, PADDED + 1, STEPS, COUNTS).fails_to_run("index-out-of-range", "`targets`")


@cases("CTCLossV2Grad")
def test_gradient(op):
    backward = """
for i, (t, s) in enumerate(zip(steps, counts)):
    alpha[i, t:] = alpha[i, :, 2 * s + 1 :] = -np.inf
y = torch.ops.aten._ctc_loss_backward(g, x, targets, steps, counts, loss, alpha, blank, zeroes)
loss, alpha, y
"""
    for dtype, targets, blank, zeroes in BATCHES:
        g, x = sample((4,), dtype), log_probs(dtype)
        names = {
            "targets": targets,
            "steps": STEPS,
            "counts": COUNTS,
            "blank": blank,
            "zeroes": zeroes,
        }
        loss, alpha, y = torch(FORWARD + backward, g=g, x=x, **names)
        yield case(g, x, targets, STEPS, COUNTS, loss, alpha, blank, "none", zeroes).gives(y)
    zeroed = np.nan_to_num(loss, posinf=0)
    yield case(g, x, targets, STEPS, COUNTS, zeroed, alpha, blank, "sum", True).gives(y)
    yield case(
        "f32[n]", "f32[t,n,c]", "i64[n,3]", "i64[n]", "i64[n]", "f32[n]", "f32[n,t,7]"
    ).infers("f32[t,n,c]")
    yield case(g, x, targets, STEPS, COUNTS, loss, alpha[..., :5]).fails_to_run(
        "bad-value", "`log_alpha`"
    )


@cases("CTCGreedyDecoder")
def test_greedy_decoder(op):
    for dtype, merges in [(f32, False), (f64, True)]:
        x = sample((6, 4, 3), dtype)
        yield alike(op, "inputs sequence_length", x, LENGTHS, merge_repeated=merges, static=False)
    yield case("f32[t,n,c]", "i32[n]").infers("i64[?,2]", "i64[?]", "i64[2]", "f32[n,1]")
    yield case(x, -LENGTHS).fails_to_run("bad-value", "`sequence_length`")
    yield case(x, LENGTHS[1:]).fails("shape-mismatch", "`sequence_length`")


@cases("CTCBeamSearchDecoder")
def test_beam_search_decoder(op):
    lengths = ints([12, 7, 10], i32)
    for dtype, width, paths, merges in [
        (f32, 1, 1, True),
        (f32, 4, 3, False),
        (f64, 3, 3, True),
        (f64, 40, 2, False),
    ]:
        x, attrs = (
            sample((12, 3, 4), dtype, seed=width),
            {"beam_width": width, "top_paths": paths, "merge_repeated": merges},
        )
        yield alike(op, "inputs sequence_length", x, lengths, static=False, **attrs)
    yield case("f32[t,n,c]", "i32[n]", beam_width=2, top_paths=1).infers(
        "i64[?,2]", "i64[?]", "i64[2]", "f32[n,1]"
    )
    yield case(x, lengths, beam_width=2, top_paths=3).fails("bad-attribute", "`top_paths`")
    yield case(x, lengths * 0, beam_width=2, top_paths=2).fails_to_run("bad-value", "`top_paths`")
