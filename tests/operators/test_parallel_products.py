"""The fused collectives on one rank. tests/test_distributed.py runs them on several."""

import numpy as np

from .arrays import bf16, f16, f32, i8, i32, ints, sample
from .harness import case, cases, in_place
from .test_collective import WORLD

A, B, BIAS = sample((4, 6)), sample((6, 3)), sample((3,))
BYTES = sample((4, 6), i8), sample((6, 3), i8)
SUMS = BYTES[0].astype(i32) @ BYTES[1]
ROW_SCALES, SCALES = sample((4, 1)), sample((1, 3))
FLIPPED = {"is_trans_a": True, "is_trans_b": True}
NO_AMAX = np.zeros(0, f32)


@cases("AllGatherMatmul", "AllGatherMatmulV2")
def test_all_gather_matmul(op):
    rest = [NO_AMAX] * op.endswith("V2")
    yield case(A.T.copy(), B.T.copy(), BIAS, **WORLD, **FLIPPED, rank_size=1).gives(
        A @ B + BIAS, A, *rest
    )
    yield case(A, B, **WORLD, is_gather_out=False).gives(A @ B, NO_AMAX, *rest, static=False)
    yield case("f16[2,k]", "f16[k,n]", **WORLD, rank_size=4).infers(
        "f16[8,n]", "f16[8,k]", *["f32[0]"] * len(rest)
    )
    yield case(A, B, **WORLD, rank_size=2).fails_to_run("collective", "rank_size")
    yield case(A, B, **WORLD, gather_index=1).fails("unsupported", "gather_index")
    if rest:
        y = (SUMS * ROW_SCALES * SCALES).astype(f16)
        scaled = case(*BYTES, None, ROW_SCALES, SCALES, **WORLD, rank_size=1, y_dtype=1)
        yield scaled.gives(y, BYTES[0], NO_AMAX)
        yield case(A, B, **WORLD, is_amax_out=True).fails("unsupported", "is_amax_out")


@cases("MatmulReduceScatter", "MatmulReduceScatterV2")
def test_matmul_reduce_scatter(op):
    rest = [NO_AMAX] * op.endswith("V2")
    bias = BIAS * 0 if rest else BIAS
    yield case(A.T.copy(), B.T.copy(), bias, **WORLD, **FLIPPED).gives(
        A @ B + bias, *rest, static=False
    )
    yield case("f16[8,k]", "f16[k,n]", **WORLD, rank_size=4).infers(
        "f16[2,n]", *["f32[0]"] * len(rest)
    )
    yield case(A, B, **WORLD, rank_size=3).fails("shape-mismatch", "rank_size")
    yield case(A, B, **WORLD, reduce_op="mean").fails("unsupported", "mean")
    if rest:
        scaled = case(*BYTES, None, ROW_SCALES, SCALES, **WORLD, rank_size=1, y_dtype=27)
        yield scaled.gives((SUMS * ROW_SCALES * SCALES).astype(bf16), NO_AMAX)
        yield case(A, B, BIAS, **WORLD).fails_to_run("unsupported", "`bias`")


@cases("MatmulAllReduce")
def test_matmul_all_reduce(op):
    addend, whole, runs = sample((4, 3)), sample((3,), i32), sample((2, 3))
    yield case(A[None], B.T.copy(), BIAS, addend, **WORLD, is_trans_b=True).gives(
        (A @ B + BIAS + addend)[None]
    )
    weight = (BYTES[1] + runs.repeat(4, 0)[:6]) * runs.repeat(4, 0)[:6]
    yield case(A, BYTES[1], None, None, runs, runs, **WORLD, antiquant_group_size=4).gives(
        A @ weight
    )
    packed, scale = BIAS.view(np.uint32).astype(np.uint64), BIAS.astype(bf16)
    yield case(*BYTES, whole, addend, dequant_scale=packed, **WORLD).gives(
        ((SUMS + whole) * BIAS + addend).astype(f16)
    )
    yield case(*BYTES, dequant_scale=scale, **WORLD).gives((SUMS * scale.astype(f32)).astype(bf16))
    yield case("f16[b,n,6]", "f16[6,3]", **WORLD).infers("f16[b,n,3]")
    yield case(*BYTES, **WORLD).fails("missing-input", "dequant_scale")
    yield case(A, B, dequant_scale=BIAS, **WORLD).fails("type-mismatch", "`x1`")


@cases("InplaceMatmulAllReduceAddRmsNorm")
def test_matmul_all_reduce_add_rms_norm(op):
    residual, gamma = sample((2, 2, 3)), sample((3,), seed=1)
    y = residual + (A @ B + BIAS).reshape(2, 2, 3)
    norm = y * gamma / np.sqrt((y * y).mean(-1, keepdims=True) + 0.5)
    yield case(A, B, BIAS, in_place(residual), gamma, **WORLD, epsilon=0.5).gives(y, norm)
    yield case("f32[b,n,6]", B, None, "f32[b,n,3]", gamma, **WORLD).infers(*["f32[b,n,3]"] * 2)
    yield case(A, B, None, residual[:1], gamma, **WORLD).fails("shape-mismatch", "`residual`")


@cases("GroupedMatMulAllReduce")
def test_grouped_matmul_all_reduce(op):
    each = A[:1] @ B + BIAS, A[1:] @ -B - BIAS
    given = [B, -B], [BIAS, -BIAS]
    yield case([A[:1], A[1:]], *given, y_num=2, **WORLD).gives(*each)
    yield case([A], *given, ints([1, 4]), y_num=1, splitItem=3, **WORLD).gives(np.vstack(each))
    yield case(["f16[n,6]"], ["f16[6,3]"], [], y_num=1, **WORLD).infers("f16[n,3]")
    yield case([A], [B], [], y_num=1, reduceOp="max", **WORLD).fails("unsupported", "reduceOp")
