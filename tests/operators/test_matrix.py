import numpy as np

from .arrays import FLOATS, bf16, f16, f32, f64, i8, i32, i64, sample, u8
from .counterparts import torch
from .harness import case, cases, const


def product(a, b):
    return (a.astype(f64) @ b.astype(f64)).astype(a.dtype)


@cases("MatMul", "MatMulV2")
def test_mat_mul(op):
    for dtype in (*FLOATS, i32, i64):
        a, b = sample((3, 4), dtype), sample((4, 5), dtype)
        yield case(a, b).gives(product(a, b))
    a, b, bias = sample((3, 4)), sample((4, 5)), sample((5,))
    yield case(a, const(b), const(bias)).gives(a @ b + bias)
    yield case(a.T, b, transpose_x1=True).gives(a @ b)
    yield case(a, const(b.T), transpose_x2=True).gives(a @ b)
    yield case(a.astype(f16), b.astype(f16), bias).gives((a @ b + bias).astype(f16), atol=0.02)
    yield case(sample((2, 0)), sample((0, 3))).gives(np.zeros((2, 3), f32))
    yield case(sample((0, 4)), b, bias).gives(np.zeros((0, 5), f32))
    for left, right in [(i8, i8), (u8, i8), (u8, u8)]:
        a, b = sample((3, 40), left, -128, 128), sample((40, 5), right, -128, 128)
        bias = sample((5,), i32)
        yield case(a, const(b), bias).gives(a.astype(i32) @ b.astype(i32) + bias)
    if op == "MatMulV2":
        yield case(a, b, offset_x=3).gives((a.astype(i32) - 3) @ b.astype(i32))
        yield case(a, b, offset_w=sample((5,), i8)).fails("unsupported", "offset_w")
        yield case("f32[2,3]", "f32[3,4]", offset_x=1).fails("unsupported", "offset_x")
    yield case("f32[n,8]", "f32[8,3]").infers("f32[n,3]")
    yield case("f32[*]", "f32[8,3]").infers("f32[*]")
    yield case("f32[n,8]", "f32[7,3]").fails("shape-mismatch", "8")
    yield case("f32[2,2,8]", "f32[8,3]").fails("shape-mismatch", "`x1`")
    yield case("f32[n,8]", "f32[8,3]", "f32[4]").fails("shape-mismatch", "`bias`")
    yield case("bool[2,2]", "bool[2,2]").fails("type-mismatch")


@cases("BatchMatMul", "BatchMatMulV2")
def test_batch_mat_mul(op):
    for left, right in [
        ((2, 3, 4), (2, 4, 5)),
        ((2, 1, 3, 4), (6, 4, 5)),
        ((3, 4), (2, 4, 5)),
        ((4,), (2, 4, 5)),
        ((2, 3, 4), (4,)),
        ((4,), (4,)),
        ((0, 3, 4), (4, 5)),
        ((2, 3, 0), (0, 5)),
    ]:
        a, b = sample(left), sample(right, seed=1)
        yield case(a, b).gives(a @ b)
    a, b = sample((2, 3, 4)), sample((2, 4, 5))
    yield case(a.swapaxes(1, 2), b.swapaxes(1, 2), adj_x1=True, adj_x2=True).gives(a @ b)
    yield case(a.astype(i64), b).gives(a.astype(i64).astype(f32) @ b)
    yield case(a.astype(bf16), b.astype(bf16)).gives(product(a.astype(bf16), b.astype(bf16)))
    if op == "BatchMatMulV2":
        yield case(a, b, sample((5,))).gives(a @ b + sample((5,)))
        yield case(a, b, sample((2, 1, 5))).gives(a @ b + sample((2, 1, 5)))
        yield case("f32[3,4]", "f32[4,5]", "f32[2,3,5]").fails("shape-mismatch", "`bias`")
    yield case("f32[b,n,8]", "f32[8,3]").infers("f32[b,n,3]")
    yield case("f32[2,3,4]", "f32[3,4,5]").fails("shape-mismatch")
    yield case("f32[]", "f32[3,4]").fails("shape-mismatch", "`x1`")


@cases("GEMM")
def test_gemm(op):
    a, b, c = sample((3, 4)), sample((4, 5)), sample((3, 5))
    alpha, beta = np.float32(2), np.array([0.5], f32)
    yield case(a, b, c, alpha, beta).gives(2 * a @ b + 0.5 * c)
    yield case(a.T, b.T, c[0], alpha, beta, transpose_a=True, transpose_b=True).gives(
        2 * a @ b + 0.5 * c[0]
    )
    a, b, c = sample((3, 4), i8, -99, 99), sample((4, 5), i8, -99, 99), sample((3, 5), i32)
    yield case(a, b, c, np.int32(2), np.int32(3)).gives(2 * a.astype(i32) @ b + 3 * c)
    yield case("f32[3,4]", "f32[4,5]", "f32[2]", "f32[]", "f32[]").fails("shape-mismatch", "`c`")
    yield case("f32[3,4]", "f32[4,5]", "f32[5]", "f32[2]", "f32[]").fails(
        "shape-mismatch", "`alpha`"
    )


@cases("FullyConnection")
def test_fully_connection(op):
    x, w, b = sample((2, 3, 4)), sample((5, 12)), sample((5,))
    flat = x.reshape(2, 12) @ w.T
    yield case(x, w, b, num_output=5).gives(flat + b)
    yield case(x, w.reshape(5, 3, 4), num_output=5).gives(flat)
    yield case(x, w.T, num_output=5, transpose=True).gives(flat)
    yield case(x, w[:, :4], num_output=5, axis=2).gives(x @ w[:, :4].T)
    yield case("f32[n,3,4]", "f32[5,12]", num_output=5).infers("f32[n,5]")
    yield case(x, w, num_output=6).fails("shape-mismatch", "num_output")


@cases("GroupedMatmul")
def test_grouped_matmul(op):
    def grouped(x, weight, bias=(), scale=(), antiquant=((), ()), outputs=1, **keywords):
        lists = map(list, (bias, scale, (), *antiquant))
        return case(x, weight, *lists, y_num=outputs, **keywords)

    x, w, b = sample((5, 4)), sample((3, 4, 2)), sample((3, 2))
    rows, ends = [x[:2], x[2:2], x[2:]], np.array([2, 2, 5])
    each = [part @ w[i] + b[i] for i, part in enumerate(rows)]
    yield grouped(rows, list(w), b, outputs=3).gives(*each)
    yield grouped(rows, list(w), b, split_item=2).gives(np.vstack(each))
    yield grouped([x], list(w), b, group_list=ends, split_item=1, outputs=3).gives(*each)
    yield grouped([x], [w], [b], group_list=ends, split_item=3, group_type=0).gives(np.vstack(each))
    yield grouped([x], [w[0].T], transpose_weight=True).gives(x @ w[0])
    q, scale, offset = sample((4, 2), i8), sample((2,)), sample((2,), seed=1)
    yield grouped([x], [q], antiquant=([scale], [offset])).gives(x @ ((q + offset) * scale))
    backwards = const(np.array([3, 2, 5]))
    yield grouped([x], [w], group_list=backwards, split_item=3).fails("bad-value", "group_list")
    counts = {"split_item": 3, "group_list_type": 1}
    yield grouped([x], [w], [b], group_list=np.array([2, 0, 1]), **counts).gives(
        np.vstack([each[0], each[2][:1], np.zeros((2, 2), f32)])
    )
    yield grouped([x], [w], [b], group_list=ends[None], split_item=3).gives(np.vstack(each))
    yield grouped([x], [w[:1]], group_list=np.array(5), split_item=3).gives(x @ w[0])
    yield grouped([x], [w], group_list=const(ends), **counts).fails("shape-mismatch", "group_list")
    runs, integers = sample((2, 2)), sample((5, 4), i8)
    yield grouped([x], [q], antiquant=([runs], [])).gives(x @ (q * runs.repeat(2, 0)))
    for dtype, wanted in [(2, i32), (-1, i8)]:
        y = np.rint(integers.astype(i32) @ q * scale * 4).clip(
            np.iinfo(wanted).min, np.iinfo(wanted).max
        )
        yield grouped([integers], [q], scale=[scale * 4], dtype=dtype).gives(y.astype(wanted))
    yield grouped(["f32[n,4]"], [w], group_list="i64[3]", **counts).infers("f32[n,2]")
    yield grouped([x], [w], split_item=3).fails("missing-input", "group_list")
    yield grouped([x], [w[0]], group_type=2).fails("unsupported", "group_type")
    yield grouped([x], [w[0]], scale=[np.ones(2, np.uint64)]).fails("type-mismatch", "`x`")


@cases("Einsum")
def test_einsum(op):
    for equation, *shapes in [
        ("ij,jk->ik", (2, 3), (3, 4)),
        ("ij,jk", (2, 3), (3, 4)),
        ("ba", (2, 3)),
        ("bhqd, bhkd -> bhqk", (2, 3, 4, 5), (2, 3, 6, 5)),
        ("i,i", (4,), (4,)),
        ("i,j->ji", (2,), (3,)),
        ("ij->", (2, 3)),
        ("ii", (3, 3)),
        ("...ii->...i", (2, 3, 3)),
        ("iji->j", (3, 2, 3)),
        ("...ij,...jk->...ik", (2, 1, 3, 4), (5, 4, 2)),
        ("ij,ij->ij", (2, 1), (2, 3)),
        ("ij,jk->k", (2, 1), (3, 4)),
        ("ab,bc,cD->Da", (2, 3), (3, 4), (4, 5)),
        (",i->i", (), (3,)),
        ("ij,jk->ik", (2, 0), (0, 4)),
    ]:
        xs = [sample(shape, seed=i) for i, shape in enumerate(shapes)]
        yield case(xs, equation).gives(np.einsum(equation, *xs))
    a, b = sample((2, 3), i32), sample((3, 4), i32)
    yield case([a, b], "ij,jk").gives(a @ b)
    yield case(["f32[n,8]", "f32[8,m]"], "ij,jk->ki").infers("f32[m,n]")
    yield case([a, a], "ij,jk").fails("shape-mismatch", "`j`")
    for equation in ["ij,jk", "i1", "ij->ii", "ij->k", "i..j", "......", "ij->i->j"]:
        yield case([a], equation).fails("bad-attribute", "equation")
    yield case([a], "ijk").fails("shape-mismatch")


@cases("TransposeBatchMatMul")
def test_transpose_batch_mat_mul(op):
    a, b, bias = sample((2, 3, 4)), sample((2, 4, 5)), sample((5,))
    y = torch("torch.bmm(a, b).transpose(0, 1).contiguous()", a=a, b=b)
    yield case(a, b, None, None, [0, 1, 2], [0, 1, 2], [1, 0, 2]).gives(y)
    yield case(a, b, bias).gives(y + bias)
    given = a.swapaxes(0, 1).copy(), b.swapaxes(1, 2).copy()
    yield case(*given, perm_x1=[1, 0, 2], perm_x2=[0, 2, 1], perm_y=[0, 1, 2]).gives(a @ b)
    yield case("f32[2,n,4]", b).infers("f32[n,2,5]")
    yield case(a, b, perm_y=[0, 0, 1]).fails("bad-value", "perm_y")
    yield case(a, b, batch_split_factor=2).fails("unsupported", "batch_split_factor")
