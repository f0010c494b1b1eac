import numpy as np

from .arrays import bf16, boolean, f32, i32, ints, sample
from .counterparts import torch
from .harness import case, cases, const, in_place

# Five tokens. Two value heads share each key head.
Q, K, V = sample((5, 2, 3)), sample((5, 2, 3), seed=1) / 3, sample((5, 4, 2))
BETA, G = sample((5, 4), f32, 0, 1), sample((5, 4), f32, -1, 0)
STATES, LENGTHS = sample((7, 4, 2, 3)), ints([2, 0, 3], i32)

DELTA_RULE = """
    from transformers.models.qwen3_next.modeling_qwen3_next import torch_recurrent_gated_delta_rule
    shared = [x.repeat_interleave(v.shape[1] // x.shape[1], 1) for x in (q, k)]
    tokens = [x[None] for x in (*shared, v, g, beta)]
    y, last = torch_recurrent_gated_delta_rule(*tokens, state.mT, output_final_state=True)
    y[0] * scale * q.shape[2] ** 0.5, last.mT
"""


def delta_rule(start, end, state):
    """The outputs of some of the tokens, and the state after them."""
    tokens = {"q": Q, "k": K, "v": V, "beta": BETA, "g": G}
    own = {name: x[start:end] for name, x in tokens.items()}
    return torch(DELTA_RULE, **own, state=state[None], scale=0.5)


@cases("ChunkGatedDeltaRule")
def test_chunk_gated_delta_rule(op):
    yield case(Q, K, V, BETA, STATES[:1], g=G, scale_value=0.5).gives(*delta_rule(0, 5, STATES[0]))
    (y0, last0), (y2, last2) = delta_rule(0, 2, STATES[0]), delta_rule(2, 5, STATES[2])
    y, last = np.concatenate([y0, y2]), np.concatenate([last0, STATES[1:2], last2])
    yield case(Q, K, V, BETA, STATES[:3], LENGTHS, G, scale_value=0.5).gives(y, last)
    halves = [x.astype(bf16) for x in (Q, K, V, BETA)]
    yield case(*halves, STATES[:3], LENGTHS, G, scale_value=0.5).gives(
        y.astype(bf16), last, atol=0.05
    )
    state = V[0, :, :, None] * K[0].repeat(2, 0)[:, None]
    y = np.einsum("hvk,hk->hv", state, Q[0].repeat(2, 0))
    yield case(Q[:1], K[:1], V[:1], scale_value=1.0).gives(y[None], state[None])
    yield case(
        "f32[t,2,3]", "f32[t,2,3]", "f32[t,4,2]", None, None, "i32[3]", scale_value=1.0
    ).infers("f32[t,4,2]", "f32[3,4,2,3]")
    yield case(Q, K, V, None, None, const(LENGTHS[:2]), scale_value=1.0).fails(
        "shape-mismatch", "add up"
    )
    yield case(Q, K, V[:, :3], scale_value=1.0).fails("shape-mismatch", "heads")


@cases("RecurrentGatedDeltaRule")
def test_recurrent_gated_delta_rule(op):
    def rule(lengths=LENGTHS, **keywords):
        return case(Q, K, V, BETA, STATES, lengths, slots, G, scale_value=0.5, **keywords)

    slots = ints([6, 1, 0, 4, 3], i32)
    for accepted, sources in [(None, [6, 0]), (ints([2, 0, 3], i32), [1, 3])]:
        y, pool = np.zeros_like(V), STATES.copy()
        for token, slot in enumerate(slots):
            start, source = (0, sources[0]) if token < 2 else (2, sources[1])
            y[start : token + 1], pool[slot] = delta_rule(start, token + 1, STATES[source])
        yield rule(num_accepted_tokens=accepted).gives(y, pool)
    yield (
        case(Q, K, V, BETA, in_place(STATES), LENGTHS, slots, G, None, accepted)
        .then(lambda outputs: outputs.state)
        .gives(pool)
    )
    tokens = "f32[t,2,3]", "f32[t,2,3]", "f32[t,4,2]", "f32[t,4]"
    yield case(*tokens, "f32[n,4,2,3]", "i32[b]", "i32[t]").infers("f32[t,4,2]", "f32[n,4,2,3]")
    yield rule(LENGTHS // 2).fails_to_run("bad-value", "add up")
    yield rule(num_accepted_tokens=accepted + 1).fails_to_run("bad-value", "num_accepted_tokens")
    yield rule(gk=G).fails("unsupported", "gk")


@cases("MaskedCausalConv1d")
def test_masked_causal_conv(op):
    code = """
        padded = F.pad(x.permute(1, 2, 0), (len(w) - 1, 0))
        F.conv1d(padded, w.T[:, None], groups=w.shape[1]).permute(2, 0, 1).contiguous()
    """
    x, weight, mask = sample((5, 2, 4)), sample((3, 4)), sample((2, 5), boolean)
    y = torch(code, x=x, w=weight)
    yield case(x, weight).gives(y)
    yield case(x.astype(bf16), weight.astype(bf16), mask).gives(
        (y * mask.T[..., None]).astype(bf16)
    )
    yield case(x[:1], weight).gives(y[:1])
    yield case("f16[s,b,4]", "f16[3,4]").infers("f16[s,b,4]")
    yield case(x, weight, mask.T).fails("shape-mismatch", "`mask`")
