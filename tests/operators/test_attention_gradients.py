import numpy as np

from .arrays import f16, f32, sample
from .counterparts import torch
from .harness import case, cases, const
from .test_attention import MASK, K, Q, V, arranged
from .test_attention_modes import packed

DY, SHIFT = sample(Q.shape, seed=2), sample((1, 4, 3, 5))
ROWS, COLUMNS = np.arange(3)[:, None], np.arange(5)
NO_SHIFT = np.zeros(0, f32)

ATTENTION = """
    leaves = [x.requires_grad_() for x in (q, k, v, shift)]
    bias = (shift * shift_scale).masked_fill(~sees, -torch.inf)
    y = F.scaled_dot_product_attention(q, k, v, bias, scale=0.5, enable_gqa=True)
    torch.autograd.grad(y, leaves, dy)
"""


def gradients(sees=COLUMNS >= 0, shift=SHIFT * 0, shift_scale=1.0):
    return torch(ATTENTION, q=Q, k=K, v=V, dy=DY, sees=sees, shift=shift, shift_scale=shift_scale)


@cases("FlashAttentionScoreGrad")
def test_flash_attention_score_grad(op):
    def gradient(given=(Q, K, V, DY), **keywords):
        return case(
            *given, **{"scale_value": 0.5, "head_num": 4, "input_layout": "BNSD"} | keywords
        )

    *causal, _ = gradients(COLUMNS <= ROWS)
    for layout in ("BNSD", "BSH", "SBH", "BSND"):
        given = [arranged(x, layout) for x in (Q, K, V, DY)]
        yield gradient(given, input_layout=layout, sparse_mode=2).gives(
            *(arranged(x, layout) for x in causal), NO_SHIFT
        )
    halves = [x.astype(f16) for x in (Q, K, V, DY, *causal, NO_SHIFT)]
    yield gradient(halves[:4], sparse_mode=2).gives(*halves[4:], atol=1e-2)
    for pse_type, shift_scale in [(0, 1.0), (1, 0.5)]:
        expected = gradients(shift=SHIFT, shift_scale=shift_scale)
        yield gradient(pse_shift=SHIFT, pse_type=pse_type).gives(*expected)
    # The mask hides every key from the second query.
    starts = {"q_start_idx": np.array(0), "kv_start_idx": np.array(0)}
    yield gradient(atten_mask=MASK, **starts).gives(*gradients(~MASK)[:3], NO_SHIFT)
    prefix = np.array([4, 0])
    sees = (COLUMNS <= ROWS + 2) | (prefix[:, None, None, None] > COLUMNS)
    yield gradient(prefix=prefix, sparse_mode=5).gives(*gradients(sees)[:3], NO_SHIFT)

    queries, keys = np.array([3, 1]), np.array([5, 2])
    sees = (queries[:, None, None, None] > ROWS) & (keys[:, None, None, None] > COLUMNS)
    lengths = [queries, keys, keys, queries]
    given, expected = (map(packed, xs, lengths) for xs in [(Q, K, V, DY), gradients(sees)[:3]])
    totals = {"actual_seq_qlen": const(queries.cumsum()), "actual_seq_kvlen": const(keys.cumsum())}
    yield gradient(given, input_layout="TND", **totals).gives(*expected, NO_SHIFT)

    q, k = "f32[b,4,n,6]", "f32[b,2,m,6]"
    yield gradient([q, k, k, q]).infers(q, k, k, "f32[0]")
    yield gradient([Q, K, V, K]).fails("shape-mismatch", "`dy`")
    yield gradient(keep_prob=0.5).fails("unsupported", "keep_prob")


def turn(x, run):
    pairs = x.reshape(*x.shape[:-1], -1, 2, run)
    return np.stack([-pairs[..., 1, :], pairs[..., 0, :]], -2).reshape(x.shape)


@cases("RotaryMulGrad", "RotaryPositionEmbeddingGrad")
def test_rotary_gradients(op):
    def gradient(dy, cos, sin, x, **attrs):
        if op == "RotaryMulGrad":
            return case(dy if x is None else x, cos, sin, dy, need_backward=x is not None)
        return case(dy, cos, sin, x, **attrs)

    x, dy = sample((2, 3, 8)), sample((2, 3, 8), seed=1)
    cos, sin = sample((1, 3, 8)), sample((1, 3, 8), seed=1)
    for mode, run in enumerate([4] if op == "RotaryMulGrad" else [4, 1, 2]):
        dx = dy * cos - turn(dy * sin, run)
        of_tables = [(dy * factor).sum(0, keepdims=True) for factor in (x, turn(x, run))]
        yield gradient(dy, cos, sin, x, mode=mode).gives(dx, *of_tables)
        yield gradient(dy, cos, sin, None, mode=mode).gives(dx, cos * 0, sin * 0)
    data, table = "f16[b,n,8]", "f16[1,n,8]"
    yield gradient(data, table, table, data).infers(data, table, table)
    yield gradient(dy, cos, sin, x[1:]).fails("shape-mismatch", "`x`")
