import numpy as np

from .arrays import c64, f16, f32, floats, i32, ints, sample
from .counterparts import tensorflow, torch
from .harness import case, cases, in_place

UNSORTED = [f"UnsortedSegment{how}" for how in ("Sum", "Prod", "Max", "Min")]


@cases(*UNSORTED, *(f"{name}D" for name in UNSORTED))
def test_unsorted_segments(op):
    code = f"tf.raw_ops.{op.removesuffix('D')}(data=x, segment_ids=ids, num_segments=5)"
    for x, ids in [
        (sample((6, 4)), ints([3, 0, -1, 3, 1, 0], i32)),
        (sample((2, 3, 2), i32), ints([[1, 1, 4], [-5, 0, 1]])),
        (sample((4,), f16), ints([2, 2, 0, 2])),
        (sample((0, 2)), ints([])),
    ]:
        yield case(x, ids, 5).gives(tensorflow(code, x=x, ids=ids))
    x, ids = sample((3,), c64), ints([1, 4, 1])
    if "Sum" in op:
        yield case(x, ids, 5).gives(tensorflow(code, x=x, ids=ids))
    elif "Prod" not in op:
        yield case(x, ids, 5).fails("type-mismatch")
    yield case(floats([1]), ints([-1]), 0).gives(floats([]))
    yield case("f32[n,m]", "i32[n]", 5).infers("f32[5,m]")
    yield case(sample((2,)), ints([0, 5]), 5).fails_to_run("index-out-of-range", "5")
    yield case(sample((2,)), ints([0]), 5).fails("shape-mismatch", "`segment_ids`")
    yield case(sample((1,)), ints([0]), -1).fails("bad-value", "`num_segments`")


@cases("SegmentSum", "SegmentMax", "SegmentMaxD")
def test_sorted_segments(op):
    def given(ids):
        return ids.tolist() if op.endswith("D") else ids

    code = f"tf.raw_ops.{op.removesuffix('D')}(data=x, segment_ids=ids)"
    ids = ints([1, 1, 3, 4, 4], i32)
    for x, at in [
        (sample((5, 3), high=0), ids),
        (sample((5,), i32), ids),
        (sample((0, 2)), ids[:0]),
    ]:
        yield case(x, given(at)).gives(tensorflow(code, x=x, ids=at))
    yield case("f32[5,n]", ids.tolist()).infers("f32[5,n]")
    yield case(sample((2,)), given(ints([1, 0]))).fails_to_run("bad-value", "ascending")
    yield case(sample((2,)), given(ints([-1, 0]))).fails_to_run("index-out-of-range", "-1")
    yield case(sample((2,)), given(ids)).fails("shape-mismatch", "`segment_ids`")


@cases("EmbeddingBag")
def test_embedding_bag(op):
    code = """F.embedding_bag(indices, weight, offsets, mode=mode, per_sample_weights=scales,
        include_last_offset=last, padding_idx=padding)"""
    weight, indices = sample((6, 4)), ints([1, 5, 2, 2, 0, 2, 4])

    def bags(mode, offsets, indices=indices, scales=None, last=False, padding=None):
        names = {"mode": mode, "scales": scales, "last": last, "padding": padding}
        y = torch(code, weight=weight, indices=indices, offsets=offsets, **names)
        attributes = {"include_last_offset": last, "padding_idx": padding or -1}
        return (
            case(weight, indices, offsets, scales, mode, **attributes).then(lambda y: y.y).gives(y)
        )

    for mode in ("sum", "mean", "max"):
        yield bags(mode, None, sample((4, 3), i32, 0, 6))
        yield bags(mode, ints([0, 2, 2, 4, 7]))
        yield bags(mode, ints([0, 2, 4, 7]), last=True, padding=2)
    yield bags("sum", ints([0, 3]), scales=sample((7,)))
    yield bags("mean", ints([0, 0]), ints([]))
    offsets = ints([0, 2, 4])
    code = "torch.ops.aten._embedding_bag(weight, indices, offsets, False, 2)"
    expected = torch(code, weight=weight, indices=indices, offsets=offsets)
    yield case(weight, indices, offsets, mode="max").gives(*expected)
    ones = np.ones((1, 2), f16)
    long = case(ones, np.zeros((1, 3000), i32), mode="mean").then(lambda y: y.y)
    yield long.only("fixed").gives(ones)
    yield case("f32[9,d]", "i32[n]", "i32[b]").infers("f32[b,d]", "i32[n]", "i32[b]", "i32[b]")
    yield case(weight, indices + 1, offsets).fails_to_run("index-out-of-range", "6")
    yield case(weight, indices, ints([0, 8])).fails_to_run("index-out-of-range", "8")
    yield case(weight, indices, ints([0, 3, 2])).fails_to_run("bad-value", "`offsets`")
    yield case(weight, indices, offsets, sample((7,))).fails("bad-attribute", "`mode`")
    yield case(weight, indices, offsets, padding_idx=6).fails("bad-attribute", "`padding_idx`")


@cases("AddRowRanges")
def test_add_row_ranges(op):
    x, src = sample((4, 3)), sample((6, 3))
    src[5] = np.inf
    ranges = ints([[1, 4], [-1, -1], [3, 2], [0, 5]], i32)
    y = x + [src[first:end].sum(0) for first, end in ranges]
    yield case(in_place(x), src, ranges).gives(y.astype(f32))
    yield case("f32[n,3]", "f32[m,3]", "i32[n,2]").infers("f32[n,3]")
    yield case(x, src[:4], ranges).fails_to_run("index-out-of-range", "5")
    yield case(x, src, ranges[:2]).fails("shape-mismatch", "`indices`")
