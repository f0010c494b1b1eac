import numpy as np

from .arrays import f16, f32, i32, i64, ints, sample
from .counterparts import tensorflow, torch
from .harness import case, cases, const


@cases("StridedSliceGrad", "StridedSliceGradD")
def test_strided_slice(op):
    def sliced(g, *lists, **masks):
        if op.endswith("D"):
            return case(g, *lists, **masks)
        return case(*[const(ints(entries)) for entries in lists], g, **masks)

    code = "tf.raw_ops.StridedSliceGrad(shape=s, begin=b, end=e, strides=k, dy=g, **%s)"
    for shape, lists, masks in [
        ((4, 3), ([4, 7], [0, 6], [4, 0], [1, -2]), {}),
        (
            (2, 1, 3),
            ([4, 5, 3], [1, 0, -2], [0, 0, 0], [2, 1, 1]),
            {"end_mask": 1, "new_axis_mask": 2, "shrink_axis_mask": 4},
        ),
    ]:
        for dtype in (f32, i64):
            g = sample(shape, dtype) + (2**60 if dtype == i64 else 0)
            expected = tensorflow(code % masks, **dict(zip("sbek", lists, strict=True)), g=g)
            yield sliced(g, *lists, **masks).gives(expected)
    yield sliced("f16[n,3]", [4, 7], [0, 6], [4, 0], [1, -2]).infers("f16[4,7]")
    yield sliced(g[0], *lists, **masks).fails("shape-mismatch", "`dy`")


@cases("PadV3Grad")
def test_pad(op):
    x, g, pads = sample((2, 2, 3, 4)), sample((2, 2, 6, 5)), ints([0, 0, 0, 0, 1, 2, 0, 1])
    for mode, name in [("reflect", "reflection"), ("edge", "replication")]:
        expected = torch(f"torch.ops.aten.{name}_pad2d_backward(g, x, (0, 1, 1, 2))", g=g, x=x)
        yield case(g, const(pads), mode).gives(expected)
    yield case(g[0], const(pads), "edge").gives(expected[0])
    apart = pads.reshape(4, 2).T.ravel()
    yield case(g.astype(f16), const(apart), "edge", False).gives(expected.astype(f16))
    yield case(ints([1, 2, 4, 8], i32), const(ints([1, 1])), "circular").gives(ints([10, 5], i32))
    yield case("f32[n,6]", const(ints([0, 0, 1, 2]))).infers("f32[n,3]")
    yield case(g, const(pads), "constant").fails("unsupported", "constant")
    yield case(g, const(pads * 3)).fails("bad-value", "`paddings`")


@cases("MirrorPadGrad")
def test_mirror_pad(op):
    pads = ints([[0, 0], [2, 1], [1, 1]], i32)
    for mode, dtype in [("REFLECT", f32), ("SYMMETRIC", f32), ("REFLECT", i32)]:
        g = sample((2, 6, 5), dtype)
        code = "tf.raw_ops.MirrorPadGrad(input=g, paddings=pads, mode=mode)"
        yield case(g, const(pads), mode).gives(tensorflow(code, g=g, pads=pads, mode=mode))
    yield case("f32[n,6,5]", const(pads), mode).infers("f32[n,3,3]")
    yield case(g, const(pads[:2]), mode).fails("shape-mismatch", "`paddings`")


@cases("RepeatInterleaveGrad")
def test_repeat_interleave(op):
    g = sample((6, 4))
    yield case(g, const(ints(2))).gives(g[:, ::2] + g[:, 1::2])
    yield case(g, const(ints([3], i32)), 0).gives(g.reshape(2, 3, 4).sum(1))
    runs = [run.sum(0) for run in np.split(g, [0, 2, 2, 5, 6])]
    yield case(g, ints([0, 2, 0, 3, 1, 0]), 0).gives(np.stack(runs))
    yield case("f32[n,6]", "i64[3]").infers("f32[n,3]")
    yield case(g, const(ints(3))).fails("shape-mismatch", "`repeats`")
    yield case(g, ints([1, 1])).fails_to_run("bad-value", "`repeats`")
    yield case(g, ints([3, 2, -1])).fails_to_run("index-out-of-range")


@cases("EmbeddingDenseGrad")
def test_embedding(op):
    g, indices = sample((4, 3, 2)), sample((4, 3), i64, 0, 5)
    for padding, scaled in [(-1, False), (2, True)]:
        code = "torch.ops.aten.embedding_dense_backward(g, indices, 6, padding, scaled)"
        expected = torch(code, g=g, indices=indices, padding=padding, scaled=scaled)
        yield case(g, indices, 6, padding, scaled).gives(expected)
    yield case("f16[n,3,2]", "i32[n,3]", 6).infers("f16[6,2]")
    yield case(g, indices, 2).fails_to_run("index-out-of-range")
    yield case(g, indices[1:], 6).fails("shape-mismatch", "`indices`")


@cases("ArgMaxGrad", "ArgMaxGradD")
def test_arg_max(op):
    x, indices, updates = sample((2, 4, 3)), sample((2, 3), i32, 0, 4), sample((2, 3))
    assist = [np.zeros(x.shape, i32)] * op.endswith("D")
    code = "torch.scatter(x, 1, indices.long().unsqueeze(1), updates.unsqueeze(1))"
    expected = torch(code, x=x, indices=indices, updates=updates)
    yield case(x, indices, updates, *assist, -2).gives(expected)
    yield case("f32[n,4]", "i32[n]", "f32[n]", *["i32[n,4]"] * len(assist), 1).infers("f32[n,4]")
    yield case(x, indices + 4, updates, *assist, 1).fails_to_run("index-out-of-range")
    yield case(x, indices, updates, *assist, 0).fails("shape-mismatch", "`indices`")
