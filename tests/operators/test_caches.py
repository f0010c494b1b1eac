import numpy as np
import pytest

import ge
from ge.error import GeError
from ge.es import GraphBuilder, InputType, control_dependency_scope
from ge.es import all as es
from ge.graph import DataType

from .arrays import bf16, f16, f32, i8, i32, ints, sample, u8
from .harness import COVERED, case, cases, in_place
from .test_quantization import by_rows, saturated

KEY, VALUE = sample((4, 2, 4)), sample((4, 2, 6))
KEYS, VALUES = sample((3, 2, 2, 4)), sample((3, 2, 2, 6))


def written(cache, slots, tokens):
    rows = cache.reshape(-1, *tokens.shape[1:]).copy()
    rows[slots[slots >= 0]] = tokens[slots >= 0]
    return rows.reshape(cache.shape)


def chunked(cache):
    """`[blocks, rows, heads, depth]` as `[blocks, chunks, rows, 2]`."""
    return cache.reshape(*cache.shape[:2], -1, 2).swapaxes(1, 2).copy()


@cases("ScatterPaKvCache")
def test_scatter_pa_kv_cache(op):
    for slots in map(ints, ([5, 0, 2, 3], [0, -1, 4, -7], [-1] * 4)):
        after = written(KEYS, slots, KEY), written(VALUES, slots, VALUE)
        yield case(KEY, in_place(KEYS), slots, VALUE, VALUES).gives(*after)
        yield case(
            KEY, chunked(KEYS), slots.astype(i32), VALUE, chunked(VALUES), cache_mode="PA_NZ"
        ).gives(*map(chunked, after))
    yield case(KEY[:0], KEYS, slots[:0], VALUE[:0], VALUES).gives(KEYS, VALUES)
    tokens, cache = "i8[t,2,4]", "i8[n,16,2,4]"
    yield case(tokens, cache, "i32[t]", tokens, cache).infers(cache, cache)
    yield case(KEY, KEYS, slots + 7, VALUE, VALUES).fails_to_run("index-out-of-range")
    yield case(KEY, VALUES, slots, VALUE, VALUES).fails("shape-mismatch", "`key_cache`")
    yield case(KEY.astype(f16), KEYS, slots, VALUE, VALUES).fails("type-mismatch", "`key`")
    yield case(KEY, KEYS, slots, VALUE, VALUES, slots).fails("unsupported", "compress_lens")
    yield case(KEY, KEYS, slots, VALUE, VALUES, scatter_mode="Rope").fails(
        "unsupported", "scatter_mode"
    )


@pytest.mark.parametrize("optimize", [False, True])
def test_both_caches_change_in_place_or_neither(optimize):
    builder = GraphBuilder()
    keys, values = (builder.create_input(i, type_str=InputType.REF_DATA) for i in (0, 1))
    slots = builder.create_input(2, data_type=DataType.DT_INT64)
    es.ScatterPaKvCache(KEY, keys, slots, VALUE, values)
    write, caches = (
        ge.compile(builder.build_and_reset(), optimize=optimize),
        [KEYS.copy(), VALUES.copy()],
    )
    with pytest.raises(GeError, match="index 6 is out of range"):
        write(*caches, ints([1, 2, 6, 0]))
    slots = ints([4, -1, 3, 5])
    write(*caches, slots)
    np.testing.assert_array_equal(caches[0], written(KEYS, slots, KEY))
    np.testing.assert_array_equal(caches[1], written(VALUES, slots, VALUE))


@cases("KvRmsNormRopeCache")
def test_kv_rms_norm_rope_cache(op):
    kv, gamma, angles = sample((2, 1, 3, 9)), sample((5,)), sample((2, 1, 3, 2))
    latent = kv[..., :5] / np.sqrt((kv[..., :5] ** 2).mean(-1, keepdims=True) + 0.25) * gamma
    turned = (kv[..., 5::2] + 1j * kv[..., 6::2]) * np.exp(1j * angles)
    rope = np.concatenate([turned.real, turned.imag], -1).astype(f32)
    given = kv, gamma, np.tile(np.cos(angles), 2), np.tile(np.sin(angles), 2)
    for mode, index, shape, slots in [
        ("Norm", [[3, 0, 1], [1, 2, 0]], (2, 1, 4), [3, 0, 1, 5, 6, 4]),
        ("PA", [7, 0, 1, 4, 2, 5], (4, 2, 1), [7, 0, 1, 4, 2, 5]),
        ("PA_BLK_BNSD", [4, 2, 0, 6], (4, 2, 1), [4, 5, 2, 0, 1, 6]),
    ]:
        ropes, latents = sample((*shape, 4)), sample((*shape, 5))
        pairs = (ropes, rope), (latents, latent)
        after = [written(cache, ints(slots), new.reshape(6, -1)) for cache, new in pairs]
        attrs = {"epsilon": 0.25, "cache_mode": mode, "is_output_kv": True}
        yield case(*given, ints(index), in_place(ropes), latents, **attrs).gives(
            *after, rope, latent
        )
    table, caches = "f16[b,1,s,4]", ["f16[b,1,n,4]", "f16[b,1,n,5]"]
    yield case("f16[b,1,s,9]", "f16[5]", table, table, "i64[b,s]", *caches).infers(
        *caches, table, "f16[b,1,s,5]"
    )
    given = *given, ints(index)
    yield case(*given[:4], -given[4], ropes, latents, **attrs).fails_to_run("index-out-of-range")
    yield case(*given, ropes, latents, cache_mode="PA_NZ").fails("unsupported", "PA_NZ")
    yield case(*given, ropes.astype(i8), latents, **attrs).fails("unsupported", "`k_cache`")


VAR, OFFSETS, UPDATES = sample((2, 2, 5, 3), i8), ints([3, 1], i32), sample((2, 2, 2, 3))


def from_offsets(var, updates):
    var = var.copy()
    var[0, :, 3:5], var[1, :, 1:3] = updates
    return var


@cases("QuantUpdateScatter")
def test_quant_update_scatter(op):
    scales, zeros = np.array([0.01, 0.5, 0.125], f32), ints([1, -20, 3], i32)
    attrs = {"reduce": "update", "axis": -2, "quant_axis": -1}
    after = from_offsets(VAR, saturated(np.rint(UPDATES / scales + zeros)))
    yield case(in_place(VAR), OFFSETS, UPDATES, scales[None, None, None], zeros, **attrs).gives(
        after
    )
    by_head = np.array([3, 20], f32)
    yield case(
        VAR, OFFSETS, UPDATES, by_head, reduce="update", axis=2, reciprocal_scale=True
    ).gives(from_offsets(VAR, np.rint(UPDATES * by_head[:, None, None])))
    yield case("i8[b,2,n,3]", "i32[b]", "f16[b,2,1,3]", scales, **attrs).infers("i8[b,2,n,3]")
    yield case(VAR, OFFSETS + 1, UPDATES, scales, **attrs).fails_to_run("index-out-of-range")
    yield case(VAR, OFFSETS, UPDATES, scales, **attrs | {"reduce": "add"}).fails(
        "unsupported", "add"
    )


@cases("DynamicQuantUpdateScatter")
def test_dynamic_quant_update_scatter(op):
    old, smoothing, attrs = sample((2, 2, 5, 1)), sample((3,)), {"reduce": "update", "axis": -2}
    y, scales = by_rows(UPDATES * smoothing)
    yield case(in_place(VAR), old, OFFSETS, UPDATES, smoothing, **attrs).gives(
        from_offsets(VAR, y), from_offsets(old, scales[..., None])
    )
    caches = ["i8[b,n,3]", "f32[b,n,1]"]
    yield case(*caches, "i32[b]", "f16[b,1,3]", **attrs).infers(*caches)
    yield case(VAR, old, OFFSETS, UPDATES, reduce="update", axis=3).fails("bad-attribute", "`axis`")
    yield case(VAR, old[:1], OFFSETS, UPDATES, **attrs).fails("shape-mismatch", "`var_scale`")


@cases("ScatterList")
def test_scatter_list(op):
    var, updates = VAR.astype(bf16), UPDATES.astype(bf16)
    after = from_offsets(var, updates)
    yield case([in_place(var[0]), var[1]], OFFSETS, updates).gives(*after)
    yield case(list(var), ints([99, 1]), updates, ints([0, 1], u8), axis=2).gives(var[0], after[1])
    yield case(["f32[2,n,3]", "f32[2,m,3]"], OFFSETS, UPDATES).infers("f32[2,n,3]", "f32[2,m,3]")
    yield case([var[0]], OFFSETS, updates).fails("shape-mismatch", "`updates`")
    yield case(list(var), OFFSETS, updates, reduce="add").fails("unsupported", "reduce")


COVERED.add("Cmo")


def test_a_prefetch_passes_on_control_edges():
    builder = GraphBuilder()
    x, total = builder.create_input(0), builder.create_variable(0, "total", value=np.ones(2, f32))
    with control_dependency_scope([es.AssignAdd(total, x)]):
        hint = es.Cmo(x, max_size=64)
    with control_dependency_scope([hint]):
        y = total * 2.0
    assert ge.compile(builder.build_and_reset([y]))(np.ones(2, f32))[0].tolist() == [4, 4]
