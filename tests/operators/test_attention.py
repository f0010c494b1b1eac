import itertools

import numpy as np

from .arrays import boolean, f16, f32, f64, i8, i32, sample
from .counterparts import torch
from .harness import case, cases, const, in_place
from .peer import relaid

# Batch, heads, positions, depth. Two query heads share each key head.
Q, K, V = sample((2, 4, 3, 6)), sample((2, 2, 5, 6)), sample((2, 2, 5, 6), seed=1)
HEADS = {"num_heads": 4, "num_key_value_heads": 2}
BNSD = {**HEADS, "input_layout": "BNSD"}
MASK = np.array([[0, 1, 0, 0, 1], [1, 1, 1, 1, 1], [0, 0, 1, 0, 0]], boolean)


def attend(q=Q, k=K, v=V, scale=1.0, shift=0.0, sees=lambda b, i, j: True):
    """The result and the log-sum-exp, a query at a time. `sees` says if query i may use key j."""
    y, lse = np.zeros((*q.shape[:3], v.shape[3])), np.full((*q.shape[:3], 1), -np.inf)
    shift = np.broadcast_to(shift, (*q.shape[:3], k.shape[2]))
    for b, h, i in np.ndindex(q.shape[:3]):
        shared = h // (q.shape[1] // k.shape[1])
        if keys := [j for j in range(k.shape[2]) if sees(b, i, j)]:
            scores = scale * (k[b, shared, keys] @ q[b, h, i].astype(f64)) + shift[b, h, i, keys]
            lse[b, h, i] = np.logaddexp.reduce(scores)
            y[b, h, i] = np.exp(scores - lse[b, h, i]) @ v[b, shared, keys]
    return y.astype(q.dtype), lse.astype(f32)


def arranged(x, layout):
    if layout == "NSD":
        return x[0]
    if layout == "SH":
        return arranged(x, "BSH")[0]
    y = relaid(x, "BNSD", layout.replace("H", "ND"))
    return y.reshape(*y.shape[:2], y.shape[2] * y.shape[3]) if "H" in layout else y


@cases("PromptFlashAttention", "FusedInferAttentionScore")
def test_attention_over_a_prompt(op):
    def prompt(q=Q, k=K, v=V, scale=1.0, **keywords):
        if op == "PromptFlashAttention":
            return case(q, k, v, scale_value=scale, **BNSD | keywords)
        fused = case(q, [k], [v], scale=scale, **BNSD | keywords)
        return fused.then(lambda outputs: outputs.attention_out)

    def seeing(sees):
        return attend(sees=sees)[0]

    y = attend(scale=0.4)[0]
    for layout in ("BSH", "BSND", "BNSD", "NSD", "SH"):
        q, k, v, result = (arranged(x, layout) for x in (Q, K, V, y))
        yield prompt(q, k, v, 0.4, input_layout=layout).gives(result)
    yield prompt(Q[:, :2], num_heads=2, num_key_value_heads=0).gives(attend(Q[:, :2])[0])
    yield prompt(Q.astype(f16), K.astype(f16), V.astype(f16), 0.4).gives(y.astype(f16))
    yield prompt(Q, K[:, :, :0], V[:, :, :0]).gives(np.zeros_like(Q))
    yield prompt(Q[:, :, :0]).gives(Q[:, :, :0])
    shift = sample((1, 4, 3, 5))
    yield prompt(scale=0.4, pse_shift=shift).gives(attend(scale=0.4, shift=shift)[0])

    masked = seeing(lambda b, i, j: not MASK[i, j])
    yield prompt(atten_mask=MASK, sparse_mode=1).gives(masked)
    yield prompt(atten_mask=np.pad(MASK, (0, 2)).astype(f16), sparse_mode=1).gives(masked)
    each = np.stack([MASK, ~MASK])
    yield prompt(atten_mask=each, sparse_mode=1).gives(seeing(lambda b, i, j: not each[b, i, j]))
    band = {"pre_tokens": 1, "next_tokens": 1}
    yield prompt(atten_mask=MASK, **band).gives(
        seeing(lambda b, i, j: abs(i - j) <= 1 and not MASK[i, j])
    )
    yield prompt(sparse_mode=2).gives(seeing(lambda b, i, j: j <= i))
    yield prompt(sparse_mode=3).gives(seeing(lambda b, i, j: j <= i + 2))
    yield prompt(sparse_mode=4, **band).gives(seeing(lambda b, i, j: abs(i + 2 - j) <= 1))
    yield prompt(Q, K[:, :, :2], V[:, :, :2], sparse_mode=3).gives(seeing(lambda b, i, j: j < i))
    queries, keys = np.array([2, 3]), np.array([4, 2])
    yield prompt(actual_seq_lengths=queries, actual_seq_lengths_kv=keys, sparse_mode=3).gives(
        seeing(lambda b, i, j: i < queries[b] and j <= i + keys[b] - queries[b])
    )
    yield prompt(actual_seq_lengths_kv=np.array([6, 1])).fails_to_run("index-out-of-range")

    q, k = "f32[b,n,24]", "f32[b,m,12]"
    yield prompt(q, k, k, input_layout="BSH").infers(q)
    yield prompt(q, k, k, input_layout="DNT").fails("unsupported", "DNT")
    yield prompt(num_heads=3).fails("bad-attribute", "num_key_value_heads")
    yield prompt(num_heads=0).fails("bad-attribute", "num_heads")
    yield prompt(num_heads=2).fails("shape-mismatch", "heads")
    yield prompt(Q, K, V[:, :, :4]).fails("shape-mismatch", "`value`")
    yield prompt(atten_mask=MASK[:, :4]).fails("shape-mismatch", "`atten_mask`")
    yield prompt(sparse_mode=5).fails("unsupported", "sparse_mode")
    yield prompt(sparse_mode=1).fails("missing-input", "atten_mask")
    yield prompt(quant_scale1=np.ones(1, f32)).fails("unsupported", "quant_scale1")
    scales, offset = sample((4, 1, 6)) * 70, np.array([2.5], f32)
    yield prompt(quant_scale2=scales, quant_offset2=offset).gives(
        np.rint(attend()[0] * scales + offset).clip(-128, 127).astype(i8)
    )


@cases("IncreFlashAttention", "FusedInferAttentionScore")
def test_attention_over_a_cache(op):
    def step(q, k, v, lengths=None, **keywords):
        if op == "IncreFlashAttention":
            return case(q, k, v, actual_seq_lengths=lengths, **HEADS | keywords)
        fused = case(q, k, v, actual_seq_lengths_kv=lengths, **HEADS | keywords)
        return fused.then(lambda outputs: outputs.attention_out)

    q, lengths = Q[:, :, :1], np.array([5, 2])
    y = attend(q, sees=lambda b, i, j: j < lengths[b])[0]
    yield step(q, [K], [V], **BNSD).gives(attend(q)[0])
    yield step(q, [K], [V], lengths, **BNSD).gives(y)
    yield step(q, [K], [V], atten_mask=np.arange(5) >= lengths[:, None], **BNSD).gives(y)
    yield step(q, [K[:1], K[1:, :, :2]], [V[:1], V[1:, :, :2]], **BNSD).gives(y)

    # What lies past a cache's length may be anything.
    k, v = (np.pad(arranged(x, "BSH"), [(0, 0), (0, 1), (0, 0)]) for x in (K, V))
    for x, b in itertools.product((k, v), range(2)):
        x[b, lengths[b] :] = np.nan
    q, y = arranged(q, "BSH"), arranged(y, "BSH")
    yield step(q, [k], [v], lengths).gives(y)
    k, v = (x.reshape(6, 2, 12)[::-1] for x in (k, v))
    table = np.array([[5, 4, 3], [2, -1, -1]], i32)
    yield step(q, [k], [v], lengths, block_table=table, block_size=2).gives(y)
    yield step(q, [k], [v], lengths, block_table=table + 1, block_size=2).fails_to_run(
        "index-out-of-range"
    )
    yield step(q, [k], [v], lengths, block_table=table, block_size=3).fails(
        "shape-mismatch", "block_size"
    )
    q, after = Q[:, :, :1], np.array([1])
    y = attend(q, sees=lambda b, i, j: 4 - (lengths[b] - 1) <= j < 4)[0]
    yield step(q, [K], [V], lengths - 1, kv_padding_size=after, **BNSD).gives(y)
    yield step(q, [K], [V], kv_padding_size=after, **BNSD).fails("missing-input", "lengths")
    k, scales = sample(K.shape, i8), sample((2, 2, 1, 6)) / 8
    y = attend(q, k * scales[0], k * scales[1])[0]
    yield step(q, [k], [k], antiquant_scale=scales, **BNSD).gives(y)
    yield step(q, [K], [V], antiquant_offset=scales, **BNSD).fails(
        "unsupported", "antiquant_offset"
    )
    if op == "IncreFlashAttention":
        yield step(Q, [K], [V], **BNSD).fails("shape-mismatch", "one query")
    else:
        yield case(Q, [K], [V], **BNSD, softmax_lse_flag=True).gives(*attend())


@cases("FlashAttentionScore")
def test_flash_attention_score(op):
    def check(y, lse, layout="BNSD"):
        def compare(most, total, nothing, found):
            assert most.shape == total.shape == (2, 4, 3, 8) and nothing.size == 0
            np.testing.assert_allclose(most + np.log(total), lse.repeat(8, 3), atol=1e-5)
            np.testing.assert_allclose(found, arranged(y, layout), atol=1e-5)

        return compare

    for layout in ("BSH", "SBH", "BSND", "BNSD"):
        causal = case(
            *(arranged(x, layout) for x in (Q, K, V)),
            head_num=4,
            input_layout=layout,
            sparse_mode=2,
        )
        yield causal.satisfies(check(*attend(sees=lambda b, i, j: j <= i), layout))
    shift, plain = sample((2, 4, 3, 5)), {"head_num": 4, "input_layout": "BNSD"}
    for pse_type, added in [(0, shift), (1, shift / 2)]:
        shifted = case(Q, K, V, shift, scale_value=0.5, pse_type=pse_type, **plain)
        yield shifted.satisfies(check(*attend(scale=0.5, shift=added)))
    prefix, starts = np.array([4, 0]), {"q_start_idx": np.array(0), "kv_start_idx": np.array(0)}
    yield case(Q, K, V, prefix=prefix, sparse_mode=5, **starts, **plain).satisfies(
        check(*attend(sees=lambda b, i, j: j <= i + 2 or j < prefix[b]))
    )
    yield case(Q, K, V, sparse_mode=5, **plain).fails("missing-input", "prefix")
    yield case(Q, K, V, sparse_mode=7, **plain).fails("unsupported", "sparse_mode")
    yield case(Q, K, V, keep_prob=0.9, **plain).fails("unsupported", "keep_prob")
    yield case(Q, K, V, prefix=np.array([1, 1]), **plain).fails("unsupported", "prefix")


ANGLES = sample((3, 3))
TURNS = np.exp(1j * ANGLES)
COS, SIN = np.tile(np.cos(ANGLES), 2), np.tile(np.sin(ANGLES), 2)


def halves_turned(x):
    turned = (x[..., :3] + 1j * x[..., 3:]) * TURNS
    return np.concatenate([turned.real, turned.imag], -1).astype(f32)


@cases("RotaryMul", "RotaryPositionEmbedding")
def test_rotary_embedding(op):
    yield case(Q, const(COS), const(SIN)).gives(halves_turned(Q))
    yield case("f32[b,n,8]", "f32[n,8]", "f32[n,8]").infers("f32[b,n,8]")
    yield case("f32[2,7]", "f32[7]", "f32[7]").fails("shape-mismatch", "even")
    if op == "RotaryPositionEmbedding":
        pairs_turned = (Q.view(np.complex64) * TURNS.astype(np.complex64)).view(f32)
        cos, sin = np.cos(ANGLES).repeat(2, 1), np.sin(ANGLES).repeat(2, 1)
        yield case(Q, cos, sin, mode=1).gives(pairs_turned)
        yield case(Q, cos, sin, mode=4).fails("unsupported", "mode")


@cases("ApplyRotaryPosEmb")
def test_apply_rotary_pos_emb(op):
    q, k = Q, K[:, :, :3]
    turned = [arranged(halves_turned(x), "BSND") for x in (q, k)]
    q, k, cos, sin = arranged(q, "BSND"), arranged(k, "BSND"), COS[:, None], SIN[:, None]
    yield case(in_place(q), k, cos, sin).gives(*turned)
    yield case(q, k, cos, sin, layout=5).fails("unsupported", "layout")


@cases("InterleaveRope")
def test_interleave_rope(op):
    code = """
        from transformers.models.deepseek_v3 import modeling_deepseek_v3 as model
        model.apply_rotary_pos_emb_interleave(x, x[:, :0], cos[:, 0], sin[:, 0])[0]
    """
    cos, sin = (np.tile(table, (2, 1, 1, 1)) for table in (COS, SIN))
    yield case(Q, cos, sin).gives(torch(code, x=Q, cos=cos, sin=sin))
    yield case("f16[b,4,n,6]", "f16[b,1,n,6]", "f16[b,1,n,6]").infers("f16[b,4,n,6]")
    yield case(Q, cos[..., :4], sin).fails("shape-mismatch", "`cos`")


@cases("AttentionUpdate")
def test_attention_update(op):
    def rows(sees):
        y, lse = attend(sees=sees)
        return y.reshape(24, 6), lse.ravel()

    # The last query sees nothing, and the first nothing of the second part.
    whole = rows(lambda b, i, j: i < 2 and j < 2 + 2 * i)
    ys, lses = zip(
        rows(lambda b, i, j: i < 2 and j < 2),
        rows(lambda b, i, j: i == 1 and 2 <= j < 4),
        strict=True,
    )
    yield case(list(lses), list(ys), 1, 2).gives(*whole)
    yield case([lse + 500 for lse in lses], list(ys), 0, 2).gives(whole[0], None, atol=2e-4)
    yield case(["f32[n]"] * 3, ["f16[n,8]"] * 3, 1, 3).infers("f16[n,8]", "f32[n]")
    yield case(list(lses), list(ys), 1, 3).fails("shape-mismatch", "`sp`")
    yield case([lses[0][1:]], [ys[0]], 1, 1).fails("shape-mismatch", "`go`")
