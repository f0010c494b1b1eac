import numpy as np

from .arrays import counting, floats, i32, ints, sample
from .counterparts import tensorflow, torch
from .harness import case, cases, const, laid_out

X = counting((2, 3, 4))


@cases("Roll")
def test_roll(op):
    for x, shifts, dims in [
        (X, [5], []),
        (X, [1, -6], [1, -1]),
        (X, [1, 1], [2, 2]),
        (X[:0], [1], [0]),
        (floats(2), [3], []),
    ]:
        y = torch("torch.roll(x, shifts, dims)", x=x, shifts=shifts, dims=dims)
        yield case(x, shifts, dims).gives(y)
    yield case("f32[n,4]", [1, 2], [0, 1]).infers("f32[n,4]")
    yield case(X, [1, 2]).fails("shape-mismatch", "`shifts`")
    yield case(X, [1], [3]).fails("bad-value", "axis 3")


@cases("RollV2")
def test_roll_v2(op):
    for shift, axes in [(ints(-1), ints(2)), (ints([4, 1, 2**40]), ints([1, -1, 1]))]:
        y = tensorflow("tf.raw_ops.Roll(input=x, shift=s % 12, axis=a)", x=X, s=shift, a=axes)
        yield case(X, shift, const(axes)).gives(y)
    yield case("f32[n,4]", "i64[]", [0]).infers("f32[n,4]")
    yield case(X, [1, 2], [0]).fails("shape-mismatch", "`shift`")


@cases("RepeatInterleave")
def test_repeat_interleave(op):
    code = "torch.repeat_interleave(x, repeats, axis)"
    for x, repeats, axis in [
        (sample((5, 2)), ints([2, 0, 1, 3, 0]), 0),
        (X, ints([0, 2, 1], i32), -2),
        (X, ints(2), 1),
        (X, ints([3]), None),
        (X, ints([0, 0]), 0),
        (X[:0], ints([]), 0),
    ]:
        y = torch(code, x=x, repeats=repeats, axis=axis)
        yield case(x, repeats, 1000 if axis is None else axis).gives(y)
    yield case("f32[n,3]", 2, 1).infers("f32[n,6]")
    yield case("f32[n,3]", "i64[n]", 0).infers("f32[?,3]")
    yield case(X, ints([1, 2]), 1).fails("shape-mismatch", "`repeats`")
    yield case(X, ints([1, -2]), 0).fails_to_run("bad-value", "`repeats`")
    yield case(X, ints([2**62, 2**62]), 0).fails_to_run("limit")


@cases("Combinations")
def test_combinations(op):
    x = sample((5,))
    for r, again in [(1, False), (2, False), (3, True), (5, False), (6, False)]:
        y = torch("torch.combinations(x, r, again)", x=x, r=r, again=again)
        yield case(x, r, again).gives(y)
    yield case(x[:0], 2, True).gives(sample((0, 2)))
    yield case("f32[n]", 3).infers("f32[?,3]")
    yield case(x, 0).fails("bad-attribute", "`r`")
    yield case(sample((200,)), 100).fails_to_run("limit")


@cases("InvertPermutation")
def test_invert_permutation(op):
    x = ints([3, 0, 4, 1, 2], i32)
    yield case(x).gives(tensorflow("tf.raw_ops.InvertPermutation(x=x)", x=x))
    yield case("i64[n]").infers("i64[n]")
    yield case(ints([1, 1])).fails_to_run("bad-value", "twice")
    yield case(ints([1, 2])).fails_to_run("index-out-of-range", "2")


@cases("DynamicPartition")
def test_dynamic_partition(op):
    code = "tf.raw_ops.DynamicPartition(data=x, partitions=parts, num_partitions=4)"
    for x, parts in [(sample((8, 2)), sample((8,), i32, 0, 3)), (X, sample((2, 3), i32, 0, 4))]:
        y = tensorflow(code, x=x, parts=parts)
        yield case(x, parts, 4, num_partitions=4).gives(*y, static=False)
    yield case("f32[n,3]", "i32[n]", 2, num_partitions=2).infers("f32[?,3]", "f32[?,3]")
    yield case(X, ints([0, 2]), 2, num_partitions=2).fails_to_run("index-out-of-range", "2")
    yield case(X, ints([0, 0, 0]), 1).fails("shape-mismatch", "`partitions`")


@cases("DynamicStitch", "ParallelDynamicStitch")
def test_dynamic_stitch(op):
    indices = [ints(4, i32), ints([[1, 3], [0, 2]], i32), ints([5], i32)]
    x = [sample((*at.shape, 2)) for at in indices]
    yield case(indices, x).gives(
        tensorflow(f"tf.raw_ops.{op}(indices=at, data=x)", at=indices, x=x)
    )
    twice = [ints([2, 0], i32), ints([2], i32)]
    yield case(twice, [floats([1, 2]), floats([3])]).gives(floats([2, 0, 3]))
    yield case([ints([], i32)], [floats([])]).gives(floats([]))
    yield case(["i32[n]"], ["f32[n,3]"]).infers("f32[?,3]")
    yield case(twice, [X, X]).fails("shape-mismatch", "`indices`")
    yield case([ints([0, -1])], [X]).fails_to_run("index-out-of-range", "-1")


def amounts(op, pairs):
    return np.ravel(pairs).tolist() if op.endswith(("DD", "hD", "eD")) else const(ints(pairs))


@cases("SpaceToBatchND", "SpaceToBatchNDD", "BatchToSpaceND", "BatchToSpaceNDD")
def test_blocks_of_any_rank(op):
    name, margins = op[:14], "paddings" if op.startswith("Space") else "crops"
    code = f"tf.raw_ops.{name}(input=x, block_shape=blocks, {margins}=pairs)"
    for shape, blocks, pairs in [((6, 3, 2, 2), [2, 3], [[0, 1], [1, 0]]), ((2, 4), [2], [[1, 1]])]:
        x = counting(shape)
        y = tensorflow(code, x=x, blocks=blocks, pairs=pairs)
        yield case(x, blocks, amounts(op, pairs)).gives(y)
    inferred = "f32[?,2,n]" if margins == "paddings" else "f32[?,8,n]"
    yield case("f32[b,4,n]", [2], amounts(op, [[0, 0]])).infers(inferred)
    yield case(X, [5], amounts(op, [[0, 0]])).fails("shape-mismatch", "block")
    yield case(X, [0], amounts(op, [[0, 0]])).fails("shape-mismatch", "`block_shape`")
    yield case(X, [1], amounts(op, [[0, -1]])).fails("bad-value", f"`{margins}`")


@cases("SpaceToBatch", "SpaceToBatchD", "BatchToSpace", "BatchToSpaceD")
def test_square_blocks(op):
    margins = "paddings" if op.startswith("Space") else "crops"
    x, pairs = counting((4, 3, 2, 2)), [[0, 1], [2, 0]]
    given = {"block_size": 2, margins: amounts(op, pairs)}
    code = f"tf.raw_ops.{op[:12]}(input=x, {margins}=pairs, block_size=2)"
    y = tensorflow(code, x=x, pairs=pairs)
    yield case(x, **given).gives(y)
    yield case(laid_out(np.moveaxis(x, 3, 1), "NCHW"), **given).gives(np.moveaxis(y, 3, 1))
    inferred = "f32[16,2,2,c]" if margins == "paddings" else "f32[1,5,2,c]"
    yield case("f32[4,3,2,c]", **given).infers(inferred)
    yield case(X, **given).fails("shape-mismatch", "`x`")


@cases("ShuffleChannel")
def test_shuffle_channel(op):
    x = counting((2, 6, 1, 2))
    y = torch("F.channel_shuffle(x, 3)", x=x)
    yield case(x, 3).gives(y)
    yield case(laid_out(np.moveaxis(x, 1, 3), "NHWC"), 3).gives(np.moveaxis(y, 1, 3))
    yield case("f32[n,6,h,w]", 2).infers("f32[n,6,h,w]")
    yield case(x, 4).fails("shape-mismatch", "`group`")
