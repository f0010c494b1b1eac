import math

import numpy as np

from .arrays import bf16, boolean, f16, f32, i8, i32, ints, sample
from .counterparts import torch
from .harness import case, cases, const, in_place
from .test_quantization import by_rows, saturated

TOKENS, EXPERTS, WIDTH = 5, 4, 6
X = sample((TOKENS, WIDTH))
CHOSEN = ints([[2, 0], [3, 2], [0, 3], [2, 3], [0, 2]], i32)
ROW_IDX = np.arange(10, dtype=i32).reshape(2, TOKENS).T.copy()


def softmax(x):
    return np.exp(x) / np.exp(x).sum(-1, keepdims=True)


@cases("MoeGatingTopKSoftmax")
def test_gating_by_softmax(op):
    y, experts = torch("y, i = torch.topk(x.softmax(-1), k); y, i.int()", x=X, k=2)
    yield case(X, k=2).gives(y, experts, ROW_IDX)
    finished = np.array([[0, 1, 0, 0, 1]], boolean)
    yield case(X[None].astype(bf16), finished, k=2).gives(
        y[None].astype(bf16), np.where(finished[..., None], WIDTH, experts), ROW_IDX[None]
    )
    ties = np.array([[1, 3, 3, 1]], f32)
    yield case(ties, k=3).gives(softmax(ties)[:, [1, 2, 0]], ints([[1, 2, 0]], i32), None)
    yield case("f16[n,8]", k=3).infers("f16[n,3]", "i32[n,3]", "i32[n,3]")
    yield case(X, k=7).fails("shape-mismatch", "`k`")
    yield case(X, k=2, renorm=1).fails("unsupported", "renorm")


@cases("MoeGatingTopK")
def test_gating_within_groups(op):
    code = """
        from types import SimpleNamespace
        from transformers.models.deepseek_v3.modeling_deepseek_v3 import DeepseekV3TopkRouter
        router = SimpleNamespace(
            top_k=k, num_experts=len(bias), hidden_dim=len(bias), weight=torch.eye(len(bias)),
            num_group=groups, topk_group=kept, norm_topk_prob=True, routed_scaling_factor=factor,
            e_score_correction_bias=bias,
        )
        _, y, chosen = DeepseekV3TopkRouter.forward(router, x)
        order = (x.sigmoid() + bias).gather(1, chosen).argsort(descending=True)
        y.gather(1, order), chosen.gather(1, order).int(), x.sigmoid()
    """
    x, bias = sample((TOKENS, 12)), sample((12,)) / 4
    groups = {"k_group": 2, "group_count": 4, "group_select_mode": 1}
    yield case(x, bias, k=3, norm_type=1, routed_scaling_factor=2.5, **groups).gives(
        *torch(code, x=x, bias=bias, k=3, groups=4, kept=2, factor=2.5)
    )
    shares = softmax(x)
    best = shares.argmax(1)[:, None] // 4 == np.arange(12) // 4
    chosen = np.argsort(-shares * best, 1)[:, :2].astype(i32)
    y = np.take_along_axis(shares, chosen, 1)
    yield case(x, k=2, group_count=3).gives(y, chosen, shares)
    yield case(x, k=2, group_count=3, renorm=1).gives(y / y.sum(1, keepdims=True), chosen, shares)
    yield case("f16[n,8]", k=3).infers("f16[n,3]", "i32[n,3]", "f32[n,8]")
    yield case(x, k=5, group_count=3).fails("shape-mismatch", "`k`")
    yield case(x, k=1, group_count=5).fails("shape-mismatch", "group_count")


ORDER = np.argsort(CHOSEN.ravel(), stable=True).astype(i32)
SORTED = CHOSEN.ravel()[ORDER]


def places(order, count=10):
    found = np.full(count, -1, i32)
    found[order] = range(len(order))
    return found


@cases("MoeInitRouting")
def test_init_routing(op):
    links = places(ROW_IDX.ravel()[ORDER])
    yield case(X, ROW_IDX, CHOSEN, 99).gives(X[ORDER // 2], links, SORTED)
    yield case(X, ROW_IDX, CHOSEN, 2).gives(X[ORDER[:4] // 2], links, SORTED)
    yield case(X[:0], ROW_IDX[:0], CHOSEN[:0], 2).gives(X[:0], links[:0], SORTED[:0])
    yield case("f16[4,h]", "i32[4,2]", "i32[4,2]", 3).infers("f16[6,h]", "i32[8]", "i32[8]")
    yield case(X, ROW_IDX + 1, CHOSEN, 5).fails_to_run("index-out-of-range")
    yield case(X, ROW_IDX, CHOSEN[1:], 5).fails("shape-mismatch", "`expert_idx`")


@cases("MoeInitRoutingV3")
def test_init_routing_v3(op):
    def routed(x=X, scale=None, **attrs):
        given = {"expert_num": EXPERTS, "expert_tokens_num_flag": True}
        return case(x, CHOSEN, scale, **given | attrs)

    def starting_with(*expected):
        def check(*results):
            assert [len(results[port]) for port in (0, 3)] == [10, 10]
            for found, wanted in zip(results, expected, strict=True):
                assert wanted is None or found.dtype == wanted.dtype
                if wanted is not None:
                    np.testing.assert_allclose(found[: len(wanted)], wanted, rtol=1e-6)

        return check

    rows, scale = X[ORDER // 2], sample((TOKENS,))
    yield routed().gives(rows, places(ORDER), ints([3, 3, 7, 10]), None)
    yield routed(scale=scale, row_idx_type=1, expert_tokens_num_type=1).gives(
        rows, ORDER, ints([3, 0, 4, 3]), scale[ORDER // 2]
    )
    kept = ORDER[3:7]
    yield routed(active_expert_range=[1, 3], expert_tokens_num_type=2).satisfies(
        starting_with(X[kept // 2], places(kept), ints([[2, 4], [0, 0], [0, 0], [0, 0]]), None)
    )
    yield routed(active_num=4, row_idx_type=1).satisfies(
        starting_with(rows[:4], np.where(np.arange(10) < 4, ORDER, -1), ints([3, 3, 4, 4]), None)
    )
    smoothing = sample((2, WIDTH))
    y, scales = by_rows(rows[3:] * smoothing[SORTED[3:] - 2])
    yield routed(scale=smoothing, quant_mode=1, active_expert_range=[2, 4]).satisfies(
        starting_with(y, places(ORDER[3:]), ints([4, 7]), scales)
    )
    yield case("f16[3,h]", "i32[3,2]", expert_num=4).infers(
        "f16[6,h]", "i32[6]", "i64[4]", "f32[6]"
    )
    yield routed(drop_pad_mode=1).fails("unsupported", "drop_pad_mode")
    yield routed(quant_mode=0).fails("unsupported", "quant_mode")
    yield routed(active_expert_range=[2, 5]).fails("bad-attribute", "active_expert_range")
    yield routed(expert_num=-1).fails("bad-attribute", "expert_num")


@cases("MoeComputeExpertTokens")
def test_compute_expert_tokens(op):
    for count in (6, 3):
        code = "torch.searchsorted(x, torch.arange(count), right=True, out_int32=True)"
        yield case(SORTED, count).gives(torch(code, x=SORTED, count=count))
    yield case("i32[n]", 4).infers("i32[4]")
    yield case(SORTED, 0).fails("bad-attribute", "num_experts")


@cases("MoeFinalizeRouting", "MoeFinalizeRoutingV2")
def test_finalize_routing(op):
    expanded, scales, bias = sample((10, WIDTH)), sample((TOKENS, 2)), sample((EXPERTS, WIDTH))
    links, skip = places(ROW_IDX.ravel()[ORDER]), sample(X.shape, seed=1)

    def combined(expanded=expanded, links=links, x1=X, scales=scales, chosen=CHOSEN, **keywords):
        port = "expert_idx" if op.endswith("V2") else "expanded_expert_idx"
        given = {"x1": x1, "x2": None, "bias": bias, "scales": scales, port: chosen}
        return case(expanded_x=expanded, expanded_row_idx=links, **given | keywords)

    terms = (expanded[links[ROW_IDX]] + bias[CHOSEN]) * scales[..., None]
    yield combined(x2=skip).gives(X + skip + terms.sum(1))
    yield combined(expanded.astype(f16)).gives((X + terms.sum(1)).astype(f16))
    yield combined("f32[m,6]", "i32[m]", "f32[n,6]", "f32[n,2]", "i32[n,2]").infers("f32[n,6]")
    yield combined(links=links - 1).fails_to_run("index-out-of-range")
    yield combined(links=links[1:]).fails("shape-mismatch", "`expanded_row_idx`")
    if op.endswith("V2"):
        yield case(expanded, links).gives(expanded[links])
        # A row that no pair has may hold anything.
        some, spoilt = places(ORDER[3:]), np.vstack([expanded[3:], expanded[:3] * np.nan])
        kept = (terms * (CHOSEN > 0)[..., None]).sum(1)
        yield combined(spoilt, some, drop_pad_mode=2).gives(X + kept)
        yield combined(drop_pad_mode=1).fails("unsupported", "drop_pad_mode")


def gelu(x):
    return x / 2 * (1 + np.vectorize(math.erf)(x / 2**0.5)).astype(f32)


ACTIVATIONS = {
    "relu": lambda x: np.maximum(x, 0),
    "gelu": gelu,
    "fastgelu": lambda x: x / (1 + np.exp(-1.702 * x)),
    "silu": lambda x: x / (1 + np.exp(-x)),
}
COUNTS, OWNERS = ints([2, 0, 3]), [0, 0, 2, 2, 2]


def by_expert(x, weights):
    return np.einsum("rk,rkn->rn", x, weights[OWNERS])


@cases("FFN")
def test_ffn(op):
    w1, w2, b1, b2 = (
        sample((3, WIDTH, 4)),
        sample((3, 4, WIDTH)),
        sample((3, 4)),
        sample((3, WIDTH)),
    )
    for name, activation in ACTIVATIONS.items():
        y = activation(X @ w1[0] + b1[0]) @ w2[0] + b2[0]
        yield case(X[None], w1[0], w2[0], None, b1[0], b2[0], activation=name).gives(y[None])
    for name, plain in {"reglu": "relu", "geglu": "gelu", "swiglu": "silu"}.items():
        gate, rest = np.split(by_expert(X, w1) + b1[OWNERS], 2, 1)
        y = by_expert(ACTIVATIONS[plain](gate) * rest, w2[:, :2])
        yield case(X, w1, w2[:, :2].copy(), COUNTS, b1, activation=name).gives(y)

    q1, q2, totals = sample(w1.shape, i8), sample(w2.shape, i8), COUNTS.cumsum()
    hidden = np.maximum(by_expert(X.astype(f16), (q1 + b1[:, None]) * b1[:, None]), 0)
    scales = {"antiquant_scale1": b1, "antiquant_offset1": b1, "antiquant_scale2": b2}
    yield case(
        X.astype(f16), q1, q2, totals, **scales, activation="relu", tokens_index_flag=True
    ).gives(by_expert(hidden, q2 * b2[:, None]).astype(f16))
    x, whole, between = sample(X.shape, i8), sample((3, 4), i32), sample((3,))
    hidden = np.maximum((by_expert(x.astype(i32), q1) + whole[OWNERS]) * b1[OWNERS], 0)
    hidden = saturated(np.rint((hidden + 1) * between[OWNERS, None]))
    y = by_expert(hidden.astype(i32), q2) * b2[OWNERS]
    packed = b1.view(np.uint32).astype(np.uint64)
    scales = {"scale": between, "offset": between, "deq_scale1": packed, "deq_scale2": b2}
    yield case(x, q1, q2, COUNTS, whole, **scales, activation="relu", output_dtype=1).gives(
        y.astype(bf16)
    )

    yield case("f32[b,n,6]", w1[0], w2[0], activation="relu").infers("f32[b,n,6]")
    yield case("f32[n,6]", w1, w2, "i64[3]", activation="relu").infers("f32[n,6]")
    yield case(X, w1[0], w2[0], activation="mish").fails("unsupported", "mish")
    yield case(X, w1, w2, const(COUNTS[::2]), activation="relu").fails(
        "shape-mismatch", "`weight1`"
    )
    yield case(X, w1, w2, COUNTS // 2, activation="relu").fails_to_run("shape-mismatch", "cover")
    yield case(x, q1[0], q2[0], activation="relu").fails("missing-input", "`scale`")


@cases("GroupedMatmulFinalizeRouting")
def test_grouped_matmul_finalize_routing(op):
    x, w, scale = sample((6, 4), i8), sample((3, 4, 2), i8), sample((3, 2))
    by_row, logit, shared = sample((6,)), sample((6,), seed=1), sample((2, 2), bf16)
    targets, y = ints([3, 0, 3, 1, 0, 99]), np.zeros((4, 2), f32)
    rows = by_expert(x[:5].astype(i32), w) * scale[OWNERS] * (by_row * logit)[:5, None]
    np.add.at(y, targets[:5], rows)
    given = {"pertoken_scale": by_row, "logit": logit, "row_index": targets, "output_bs": 4}
    yield case(x, w, scale, group_list=COUNTS, **given).gives(y.copy())
    y[1:3] += 0.5 * shared.astype(f32)
    given |= {"shared_input": shared, "shared_input_weight": 0.5, "shared_input_offset": 1}
    totals = {"group_list": COUNTS.cumsum(), "group_list_type": 0}
    yield case(
        x, w.swapaxes(1, 2).copy(), scale[:, None], transpose_w=True, **totals, **given
    ).gives(y)
    yield case("i8[m,4]", w, group_list="i64[3]", row_index="i64[m]", output_bs=7).infers(
        "f32[7,2]"
    )
    yield case(x, w, scale, scale, **totals, **given).fails("unsupported", "`bias`")
    yield case(x, w, **totals, row_index=targets).fails("bad-attribute", "output_bs")


@cases("AddLora")
def test_add_lora(op):
    y, down, up = sample((TOKENS, 7)), sample((3, 2, 2, WIDTH)), sample((3, 2, 4, 2))
    indices, expected = ints([2, 0, -1, 2, 0], i32), y.copy()
    for row in (0, 1, 3, 4):
        expected[row, 1:5] += 0.5 * up[indices[row], 1] @ down[indices[row], 1] @ X[row]
    attrs = {"layer_idx": 1, "scale": 0.5, "y_offset": 1, "y_slice_size": 4}
    yield case(in_place(y), X, up, indices, down, **attrs).gives(expected)
    halves = [x.astype(f16) for x in (y[:, :4], X[:, :2], up)]
    change = np.einsum("bor,br->bo", halves[2][indices % 3, 0].astype(f32), halves[1])
    yield case(*halves, indices % 3, scale=2.0).gives((halves[0] + 2 * change).astype(f16))
    yield case("f32[n,7]", "f32[n,6]", up, "i32[n]", down, **attrs).infers("f32[n,7]")
    yield case(y, X, up, indices + 1, down, **attrs).fails_to_run("index-out-of-range")
    yield case(y, X, up, indices, down, layer_idx=2).fails("bad-attribute", "layer_idx")
    yield case(y, X, up, const(indices), down).fails("shape-mismatch", "y_slice_size")
