"""The modes of attention that later releases of GE add."""

import numpy as np
import pytest

from ge.error import GeError

from .arrays import f32, i8, i32, sample
from .grown import assert_gives, run
from .test_attention import BNSD, HEADS, K, Q, V, arranged, attend

OP = "FusedInferAttentionScore"
LENGTHS = np.array([5, 2])
TABLE = np.array([[5, 4, 3], [2, -1, -1]], i32)


def within_lengths(b, i, j):
    return j < LENGTHS[b]


def pages(x):
    """`[batch, heads, 5, ...]` as six pages of two positions, which `TABLE` finds."""
    x = np.concatenate([x, x[:, :, :1]], 2).reshape(2, x.shape[1], 3, 2, -1)
    return x.swapaxes(1, 2).reshape(6, -1, 2, x.shape[-1])[::-1].copy()


PAGED = {"actual_seq_lengths_kv": LENGTHS, "block_table": TABLE, "block_size": 2}


@pytest.mark.parametrize("layouts", ["BNSD_BSND", "BSH_NBSD", "BSND_NBSD", "BNSD_NBSD"])
def test_an_output_in_another_layout(layouts):
    given, wanted = layouts.split("_")
    q, k, v = (arranged(x, given) for x in (Q, K, V))
    assert_gives(arranged(attend()[0], wanted), OP, q, [k], [v], input_layout=layouts, **HEADS)


def packed(x, lengths):
    return np.concatenate([x[b, :, :n] for b, n in enumerate(lengths)], 1).swapaxes(0, 1)


def test_packed_sequences():
    counts = np.array([3, 1])
    y, lse = attend(sees=lambda b, i, j: j < LENGTHS[b] and j <= i + LENGTHS[b] - counts[b])
    q, y, lse = (packed(x, counts) for x in (Q, y, lse))
    k, v = packed(K, LENGTHS), packed(V, LENGTHS)
    given = {"actual_seq_lengths": counts.cumsum(), "sparse_mode": 3, **HEADS}
    totals = {"actual_seq_lengths_kv": LENGTHS.cumsum(), **given}
    assert_gives([y, lse], OP, q, [k], [v], input_layout="TND", softmax_lse_flag=True, **totals)
    assert_gives(y.swapaxes(0, 1), OP, q, [k], [v], input_layout="TND_NTD", **totals)
    assert_gives(y, OP, q, [pages(K)], [pages(V)], input_layout="TND", **PAGED, **given)
    with pytest.raises(GeError, match="must end at T"):
        run(OP, q, [k], [v], input_layout="TND", **totals | {"actual_seq_lengths": counts * 0 + 1})

    totals = {"actual_seq_qlen": counts.cumsum(), "actual_seq_kvlen": LENGTHS.cumsum()}
    attrs = {"head_num": 4, "input_layout": "TND", "sparse_mode": 3}
    for most, total, _, found in run("FlashAttentionScore", q, k, v, **totals, **attrs):
        np.testing.assert_allclose(found, y, atol=1e-5)
        np.testing.assert_allclose(most + np.log(total), lse.repeat(8, 2), atol=1e-5)


def test_pages_of_rank_four_and_five():
    y = attend(sees=within_lengths)[0]
    assert_gives(y, OP, Q, [pages(K)], [pages(V)], **PAGED, **BNSD)
    k, v = (pages(x).reshape(6, 2, 2, 2, 3).swapaxes(2, 3).copy() for x in (K, V))
    assert_gives(y, OP, Q, [k], [v], **PAGED, **BNSD)


def test_one_query_has_no_band_and_further_lengths_are_ignored():
    q, lengths = Q[:, :, :1].copy(), np.array([5, 2, 9])
    ignored = {"sparse_mode": 2, "actual_seq_lengths": np.array([0, 0])}
    y = attend(q, sees=within_lengths)[0]
    assert_gives(y, OP, q, [K], [V], actual_seq_lengths_kv=lengths, **ignored, **BNSD)


def test_rope_operands_a_prefix_and_a_sink():
    q, k = Q[..., :4].copy(), K[..., :4].copy()
    ropes = {"query_rope": Q[..., 4:].copy(), "key_rope": K[..., 4:].copy()}
    assert_gives(attend()[0], OP, q, [k], [V], **ropes, **BNSD)

    shared = sample((1, 2, 3, 6), seed=2), sample((1, 2, 3, 6), seed=3)
    k, v = (
        np.concatenate([p[:, :, :2].repeat(2, 0), x], 2)
        for p, x in zip(shared, (K, V), strict=True)
    )
    prefix = dict(zip(["key_shared_prefix", "value_shared_prefix"], shared, strict=True))
    prefix |= {"actual_shared_prefix_len": np.array([2]), "actual_seq_lengths_kv": LENGTHS}
    y = attend(Q, k, v, sees=lambda b, i, j: j < 2 + LENGTHS[b])[0]
    assert_gives(y, OP, Q, [K], [V], **prefix, **BNSD)

    sink, shift = sample((4,)), np.zeros((4, 1, 6))
    shift[:, 0, 5] = sink
    k, v = (np.pad(x, [(0, 0), (0, 0), (0, 1), (0, 0)]) for x in (K, V))
    assert_gives(attend(Q, k, v, shift=shift)[0], OP, Q, [K], [V], learnable_sink=sink, **BNSD)


@pytest.mark.parametrize(
    ("mode", "shape", "stored"),
    [
        (0, (1, 1, 1, 1), (1,)),
        (0, (1, 2, 1, 6), (1, 12)),
        (1, (2, 1, 5, 1), (1, 2, 5)),
        (2, (1, 2, 1, 1), (2,)),
        (3, (2, 2, 5, 1), (2, 2, 5)),
        (4, (2, 1, 5, 1), (6, 2)),
        (5, (2, 2, 5, 1), (6, 2, 2)),
    ],
)
def test_integer_caches(mode, shape, stored):
    k, v = sample(K.shape, i8), sample(K.shape, i8, seed=1)
    scales = [sample(shape, seed=seed) / 64 for seed in (0, 1)]
    offset = sample(shape, seed=2)
    floats = ((k + offset) * scales[0]).astype(f32), (v * scales[1]).astype(f32)
    y = attend(Q, *floats, sees=within_lengths)[0]
    kept = pages if mode >= 4 else np.asarray
    given = (PAGED if mode >= 4 else {"actual_seq_lengths_kv": LENGTHS}) | BNSD
    key_scale, value_scale, offset = (kept(x).reshape(stored) for x in (*scales, offset))
    apart = {
        "key_antiquant_mode": mode,
        "value_antiquant_mode": mode,
        "key_antiquant_offset": offset,
    }
    apart |= {"key_antiquant_scale": key_scale, "value_antiquant_scale": value_scale}
    assert_gives(y, OP, Q, [kept(k)], [kept(v)], **apart, **given)
    if mode < 2:
        stacked = {"antiquant_scale": np.stack([key_scale, value_scale]), "antiquant_mode": mode}
        stacked["antiquant_offset"] = np.stack([offset, offset * 0])
        assert_gives(y, OP, Q, [k], [v], **stacked, **given)


@pytest.mark.parametrize(
    "given", [{"pse_type": 2}, {"out_dtype": 1}, {"dequant_scale_query": np.ones(1, f32)}]
)
def test_the_rest_is_refused_by_name(given):
    with pytest.raises(GeError, match=rf"unsupported.*`{next(iter(given))}"):
        run(OP, Q, [K], [V], **given, **BNSD)


def test_left_padding():
    queries, keys = np.array([2, 1]), np.array([4, 2])

    def is_valid(b, i, j):
        return 3 - queries[b] <= i and 4 - keys[b] <= j < 4

    given = {"actual_seq_lengths": queries, "actual_seq_lengths_kv": keys, **BNSD}
    given |= {"query_padding_size": np.array([-5]), "kv_padding_size": np.array([1])}
    assert_gives(attend(sees=is_valid)[0], OP, Q, [K], [V], **given)
    y = attend(sees=lambda b, i, j: is_valid(b, i, j) and j - 4 <= i - 3)[0]
    assert_gives(y, OP, Q, [K], [V], sparse_mode=3, **given)
    with pytest.raises(GeError, match="add up to more positions"):
        run(OP, Q, [K], [V], **given | {"kv_padding_size": np.array([2])})
    with pytest.raises(GeError, match=r"unsupported.*`kv_padding_size`"):
        run(OP, Q, [pages(K)], [pages(V)], **given | PAGED)


def test_one_query_ignores_the_triangle_and_the_band_whatever_their_form():
    q, k = Q[:, :, :1].copy(), K[..., :4].copy()
    y, triangle = attend(q)[0], np.triu(np.ones((1, 1, 8, 8), bool), 1)
    assert_gives(y, OP, q, [K], [V], atten_mask=triangle, sparse_mode=3, **BNSD)
    ropes = {"query_rope": q[..., 4:].copy(), "key_rope": K[..., 4:].copy()}
    assert_gives(y, OP, q[..., :4].copy(), [k], [V], sparse_mode=4, pre_tokens=1, **ropes, **BNSD)


def test_a_shift_that_is_scaled_too():
    shift = sample((1, 4, 3, 5))
    y = attend(scale=0.5, shift=shift / 2)[0]
    assert_gives(y, OP, Q, [K], [V], shift, scale=0.5, pse_type=1, **BNSD)


def test_a_prefix_of_packed_sequences():
    counts, prefix = np.array([3, 2]), np.array([4, 2])
    y = attend(sees=lambda b, i, j: j < prefix[b] or j <= i + LENGTHS[b] - counts[b] < LENGTHS[b])[
        0
    ]
    totals = {"actual_seq_qlen": counts.cumsum(), "actual_seq_kvlen": LENGTHS.cumsum()}
    attrs = {"prefix": prefix, "head_num": 4, "input_layout": "TND", "sparse_mode": 6}
    given = packed(Q, counts), packed(K, LENGTHS), packed(V, LENGTHS)
    for *_, found in run("FlashAttentionScore", *given, **totals, **attrs):
        np.testing.assert_allclose(found, packed(y, counts), atol=1e-5)
