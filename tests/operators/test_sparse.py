import numpy as np

from ge.graph import DataType

from .arrays import bf16, boolean, f16, f32, f64, floats, i32, i64, ints, sample, u8
from .counterparts import tensorflow
from .harness import case, cases, const
from .triples import as_list, raw_op, shuffled, sparse

X, Y = sparse((4, 3, 5)), sparse((4, 3, 5), seed=1)
MATRIX, EMPTY = sparse((6, 5)), (np.zeros((0, 3), i64), floats([]), ints([4, 3, 5]))
NAMED = "i64[n,3]", "f32[n]", "i64[3]"
SOME = "i64[?,3]", "f32[?]", "i64[3]"
A_B = "a_indices a_values a_shape b_indices b_values b_shape"


def expected(op, ports, *arguments, **attrs):
    code, names = raw_op(op, ports, *arguments, **attrs)
    return as_list(tensorflow(code, **names))


def alike(op, ports, *arguments, static=False, **attrs):
    """A case of an operator that has TensorFlow's inputs and attributes."""
    return case(*arguments, **attrs).gives(*expected(op, ports, *arguments, **attrs), static=static)


@cases("SparseToDense")
def test_to_dense(op):
    ports = "sparse_indices output_shape sparse_values default_value"
    for dtype in (f32, i64, boolean):
        indices, values, shape = sparse((4, 3, 5), dtype)
        yield alike(op, ports, indices, shape, values, np.ones((), dtype), static=True)
    yield alike(
        op, ports, ints([3, 1, 3]), ints([5]), floats([1, 2, 3]), floats(9), validate_indices=False
    )
    yield alike(op, ports, ints([1, 3], i32), ints([5], i32), floats(7), floats(0))
    yield alike(op, ports, ints(2), ints([3]), floats(7), floats(0))
    yield alike(op, ports, EMPTY[0], EMPTY[2], EMPTY[1], floats(2))
    yield case("i64[n,2]", [4, 5], "f16[n]", "f16[]").infers("f16[4,5]")
    yield case(ints([3, 1]), [5], floats(1), floats(0)).fails_to_run("bad-value", "`indices`")
    yield case(ints([5]), [5], floats(1), floats(0)).fails_to_run("index-out-of-range")
    yield case(X[0], [4, 3], X[1], floats(0)).fails("shape-mismatch", "`indices`")


@cases("SparseReorder")
def test_reorder(op):
    huge = ints([[2**61, 0], [5, 2**61], [5, 1]]), floats([1, 2, 3]), ints([2**62, 2**62])
    for x in (shuffled(X), shuffled(sparse((9,), u8)), EMPTY):
        yield alike(op, "input_indices input_values input_shape", *x, static=True)
    yield case(*huge).gives(huge[0][::-1], huge[1][::-1])
    yield case(*NAMED).infers("i64[n,3]", "f32[n]")
    yield case(X[0], X[1][1:], X[2]).fails("shape-mismatch", "`values`")
    yield case(X[0], X[1], X[2] - 1).fails_to_run("index-out-of-range", "`indices`")


@cases("SparseReshape")
def test_reshape(op):
    for shape in ([6, -1], [60], [2, 1, 10, 3]):
        yield alike(op, "input_indices input_shape new_shape", X[0], X[2], ints(shape), static=True)
    yield case("i64[n,3]", "i64[3]", "i64[2]").infers("i64[n,2]", "i64[2]")
    for shape in ([7, -1], [-1, -1], [0, -1], [59]):
        yield case(X[0], X[2], ints(shape)).fails_to_run("bad-value", "`new_shape`")


@cases("SparseSlice")
def test_slice(op):
    for start, size in [([1, 0, 2], [2, 3, 2]), ([3, 1, 0], [9, 9, 9]), ([7, 0, 0], [1, 1, 1])]:
        yield alike(op, "indices values shape start size", *X, ints(start), ints(size))
    yield case(*NAMED, "i64[3]", "i64[3]").infers(*SOME)
    yield case(*X, ints([0, 0]), X[2]).fails("shape-mismatch", "`start`")
    yield case(*X, -X[2], X[2]).fails_to_run("bad-value", "`start`")


@cases("SparseSliceGrad")
def test_slice_grad(op):
    start = ints([1, 0, 2])
    kept = X[0][(X[0] >= start).all(1) & (X[0][:, 0] < 3)] - start
    ports = "backprop_val_grad input_indices input_start output_indices"
    yield alike(op, ports, sample((len(kept),)), X[0], start, kept, static=True)
    yield case("f32[m]", "i64[n,3]", "i64[3]", "i64[m,3]").infers("f32[n]")
    yield case(floats([1]), X[0], start, kept).fails("shape-mismatch", "`backprop_val_grad`")


@cases("SparseConcat")
def test_concat(op):
    for axis, parts in [(-2, [X, sparse((4, 1, 5)), EMPTY, Y]), (0, [X, Y]), (1, [MATRIX] * 2)]:
        yield alike(
            op, "indices values shapes", *map(list, zip(*parts, strict=True)), concat_dim=axis
        )
    yield case(["i64[n,3]"] * 2, ["f32[n]"] * 2, ["i64[3]"] * 2).infers(
        "i64[?,3]", "f32[?]", "i64[3]"
    )
    yield case([X[0]] * 2, [X[1]] * 2, [X[2], X[2] + 1]).fails_to_run("shape-mismatch", "`shapes`")
    yield case([X[0]], [X[1]], [X[2]], concat_dim=3).fails("bad-value", "`concat_dim`")


@cases("SparseSplit")
def test_split(op):
    for axis, parts in [(2, 3), (0, 4), (-2, 1)]:
        yield alike(op, "split_dim indices values shape", ints(axis), *X, num_split=parts)
    yield case("i64[]", *NAMED, num_split=2).infers(*np.repeat(SOME, 2))
    yield case(ints(1), *X, num_split=4).fails_to_run("bad-value", "`num_split`")


@cases("SparseFillEmptyRows")
def test_fill_empty_rows(op):
    gaps = MATRIX[0] * [2, 1], MATRIX[1], ints([13, 5])
    for x in (gaps, shuffled(gaps), X, EMPTY):
        yield alike(op, "indices values dense_shape default_value", *x, floats(-7))
    yield case(*NAMED, "f32[]").infers("i64[?,3]", "f32[?]", "bool[?]", "i64[n]")
    yield case(*X, ints(0)).fails("type-mismatch", "`default_value`")


@cases("SparseFillEmptyRowsGrad")
def test_fill_empty_rows_grad(op):
    for targets in (ints([0, 4, 2]), ints([])):
        yield alike(op, "reverse_index_map grad_values", targets, sample((6,)), static=True)
    yield case("i64[n]", "f32[m]").infers("f32[n]", "f32[]")
    yield case(ints([6]), sample((6,))).fails_to_run("index-out-of-range")


@cases("SparseAdd")
def test_add(op):
    for x, y, least in [(X, Y, 0), (X, Y, 1.5), (X, EMPTY, 9), (EMPTY, EMPTY, 0)]:
        yield alike(op, f"{A_B} thresh", *x, *y, floats(least))
    yield alike(op, f"{A_B} thresh", *sparse((9,), i32), *sparse((9,), i32, 1), ints(3, i32))
    yield case(*NAMED, *NAMED, "f32[]").infers(*SOME)
    yield case(*X, *Y[:2], Y[2] + 1, floats(0)).fails_to_run("shape-mismatch", "`x2_shape`")


@cases("SparseAddGrad")
def test_add_grad(op):
    kept = np.unique(np.vstack([X[0], Y[0]]), axis=0)[::2]
    ports = "backprop_val_grad a_indices b_indices sum_indices"
    yield alike(op, ports, sample((len(kept),)), X[0], Y[0], kept, static=True)
    yield case("f32[k]", "i64[n,3]", "i64[m,3]", "i64[k,3]").infers("f32[n]", "f32[m]")
    yield case(X[1], MATRIX[0], Y[0], X[0]).fails("shape-mismatch", "`sum_indices`")


@cases("SparseSparseMaximum", "SparseSparseMinimum")
def test_extremes(op):
    for dtype in (f32, i64, f16):
        yield alike(op, A_B, *sparse((5, 4), dtype), *sparse((5, 4), dtype, 1))
    yield case(*NAMED, *NAMED).infers(*SOME[:2])
    yield case(*X, *MATRIX).fails("shape-mismatch", "`x2_shape`")


@cases("SparseTensorDenseAdd")
def test_add_to_dense(op):
    ports, twice = "a_indices a_values a_shape b", (ints([[1], [1]]), ints([2, 3]), ints([2]))
    yield alike(op, ports, *shuffled(X), sample((4, 3, 5)), static=True)
    yield alike(op, ports, *twice, ints([10, 20]), static=True)
    yield case(*NAMED, "f32[a,b,5]").infers("f32[a,b,5]")
    yield case(*X, sample((4, 3, 6))).fails_to_run("shape-mismatch", "`x1_shape`")


@cases("SparseDenseCwiseAdd", "SparseDenseCwiseMul", "SparseDenseCwiseDiv")
def test_with_dense(op):
    for shape, dtype in [((4, 3, 5), f32), ((3, 1), f64), ((4, 1, 5), i32), ((1,), f32)]:
        x, dense = sparse((4, 3, 5), dtype), sample(shape, dtype, 1, 4)
        yield alike(op, "sp_indices sp_values sp_shape dense", *x, dense, static=True)
    yield case(*NAMED, "f32[m]").infers("f32[n]")
    yield case(*X, sample((4,))).fails_to_run("shape-mismatch", "`x2`")


@cases("SparseSoftmax")
def test_softmax(op):
    for x in (X, shuffled(sparse((3, 6), f64)), (X[0], X[1] * 100 - 500, X[2])):
        yield alike(op, "sp_indices sp_values sp_shape", *x, static=True)
    yield case(*NAMED).infers("f32[n]")
    yield case(*sparse((5,))).fails("shape-mismatch", "`indices`")


@cases("SparseReduceSum", "SparseReduceMax", "SparseReduceSumSparse", "SparseReduceMaxSparse")
def test_reductions(op):
    ports, is_dense = (
        "input_indices input_values input_shape reduction_axes",
        not op.endswith("Sparse"),
    )
    for x, axes, keeps in [
        (shuffled(X), [1], False),
        (sparse((4, 3, 5), i32), [-1, 0], True),
        (X, [0, 1, 2], False),
        (X, [], False),
        (EMPTY, [0], True),
    ]:
        yield alike(op, ports, *x, ints(axes, i32), keep_dims=keeps, static=is_dense)
    shapes = ["f32[4,5]"] if is_dense else ["i64[?,2]", "f32[?]", "i64[2]"]
    yield case(*NAMED[:2], const(X[2]), [1]).infers(*shapes)
    yield case(*X, [3]).fails("bad-value", "`reduction_axes`")


@cases("SparseTensorDenseMatMul")
def test_matmul(op):
    for dtype, adjoint_a, adjoint_b in [
        (f32, False, False),
        (f64, True, False),
        (i32, False, True),
        (f16, True, True),
    ]:
        a, b = shuffled(sparse((6, 5), dtype)), sample((6 if adjoint_a else 5, 3), dtype)
        flags = {"adjoint_a": adjoint_a, "adjoint_b": adjoint_b}
        yield alike(
            op, "a_indices a_values a_shape b", *a, b.T if adjoint_b else b, static=True, **flags
        )
    yield case("i64[n,2]", "f32[n]", const(ints([6, 5])), "f32[5,m]").infers("f32[6,m]")
    yield case(*MATRIX, sample((6, 3))).fails_to_run("shape-mismatch", "`x2`")


ROWS, SEGMENTS = ints([4, 0, 4, 2, 1], i32), ints([1, 1, 1, 3, 4], i32)


@cases("SparseSegmentSum", "SparseSegmentMean")
def test_segments(op):
    for x in (sample((5, 2, 3)), sample((5,), f64), sample((5, 2), bf16)):
        yield alike(op, "data indices segment_ids", x, ROWS, SEGMENTS, static=True)
    yield alike(op, "data indices segment_ids", x, ROWS[:0], SEGMENTS[:0])
    yield case("f32[n,m]", "i32[k]", const(SEGMENTS)).infers("f32[5,m]")
    yield case(x, ROWS, SEGMENTS[::-1]).fails_to_run("bad-value", "`segment_ids`")
    yield case(x, ROWS + 1, SEGMENTS).fails_to_run("index-out-of-range", "`indices` has 5")


@cases("SparseSegmentSumGrad", "SparseSegmentMeanGrad")
def test_segment_gradients(op):
    for x in (sample((5, 2, 3)), sample((6,), f64)):
        yield alike(
            op, "grad indices segment_ids output_dim0", x, ROWS, SEGMENTS, ints(7, i32), static=True
        )
    yield case("f32[n,m]", "i32[k]", "i32[k]", 7).infers("f32[7,m]")
    yield case(x, ROWS, SEGMENTS, 4).fails_to_run("index-out-of-range", "`indices` has 4")


def weightings(values):
    return [(floats([]), False), (sample(values.shape, i64), False), (ints([], i32), True)]


@cases("SparseBincount")
def test_sparse_bincount(op):
    for x in (sparse((20,), i32, low=0), sparse((4, 9), i64, low=0)):
        for weights, is_binary in weightings(x[1]):
            arguments = *x, ints(6, x[1].dtype), weights
            yield alike(
                op,
                "indices values dense_shape size weights",
                *arguments,
                binary_output=is_binary,
                static=True,
            )
    yield case("i64[n,2]", "i32[n]", const(ints([4, 9])), 6, "f32[0]").infers("f32[4,6]")
    yield case(x[0], -x[1], x[2], 6, weights).fails_to_run("bad-value", "`values`")


SPLITS, RAGGED = ints([0, 4, 4, 5, 12]), sample((12,), i32, 0, 8)


@cases("RaggedBincount", "RaggedBinCount")
def test_ragged_bincount(op):
    for weights, is_binary in weightings(RAGGED):
        arguments = SPLITS, RAGGED, ints(6, i32), weights
        yield alike(
            "RaggedBincount",
            "splits values size weights",
            *arguments,
            binary_output=is_binary,
            static=True,
        )
    yield case("i64[5]", "i32[n]", 6, "f64[0]").infers("f64[4,6]")
    yield case(SPLITS[:-1], RAGGED, 6, weights).fails_to_run("bad-value", "`splits`")
    yield case(SPLITS, RAGGED, 6, floats([1])).fails("shape-mismatch", "`weights`")


@cases("DenseCountSparseOutput", "SparseCountSparseOutput", "RaggedCountSparseOutput")
def test_sparse_counts(op):
    ports, position, operands = {
        "Dense": ("values", 0, [(RAGGED,), (RAGGED.reshape(3, 4),)]),
        "Sparse": (
            "indices values dense_shape",
            1,
            [sparse((20,), i32, low=0), sparse((4, 9), i64, low=0)],
        ),
        "Ragged": ("splits values", 1, [(ints([0, 12]), RAGGED), (SPLITS, RAGGED)]),
    }[op.split("Count")[0]]
    for x in operands:
        limits = [{"minlength": 20}, {"maxlength": 5}, {"minlength": 2}]
        for (weights, is_binary), limit in zip(weightings(x[position]), limits, strict=True):
            yield alike(op, f"{ports} weights", *x, weights, binary_output=is_binary, **limit)
    yield alike(op, f"{ports} weights", *x, floats([]), binary_output=False, maxlength=0)
    yield case(*x, "f32[0]", binary_output=True).infers("i64[?,2]", "f32[?]", "i64[2]")
    yield case(*x, floats([1]), binary_output=False).fails("shape-mismatch", "`weights`")


@cases("SparseCross")
def test_cross(op):
    columns = [
        list(parts) for parts in zip(sparse((4, 3), i64), sparse((4, 4), i64, 1), strict=True)
    ]
    hashing = {"hashed_output": True, "hash_key": 956888297470}
    types = {"out_type": DataType.DT_INT64, "internal_type": DataType.DT_INT64}
    for arguments, buckets in [([*columns, [sample((4, 2), i64)]], 0), ([*columns, []], 100)]:
        attrs = hashing | {"num_buckets": buckets}
        theirs = attrs | dict.fromkeys(types, "int64")
        y = expected(op, "indices values shapes dense_inputs", *arguments, **theirs)
        yield case(*arguments, **attrs, **types).gives(*y, static=False)
    yield case([], [], [], ["i64[n,2]"], **hashing, **types).infers("i64[?,2]", "i64[?]", "i64[2]")
    yield case(*columns, [], **hashing | {"hashed_output": False}, **types).fails(
        "unsupported", "hashed_output"
    )
    yield case(*columns, [sample((5, 2), i64)], **hashing, **types).fails_to_run(
        "bad-value", "rows"
    )


@cases("EditDistance")
def test_edit_distance(op):
    ports = A_B.replace("a_", "hypothesis_").replace("b_", "truth_")
    for shapes, dtype in [
        ([(5, 9), (4, 8)], i32),
        ([(3, 4, 2), (3, 5, 2)], i64),
        ([(2, 6)] * 2, f32),
    ]:
        guess, truth = (sparse(shape, i32, seed, 0, 3) for seed, shape in enumerate(shapes))
        guess, truth = ((x[0], x[1].astype(dtype), x[2]) for x in (guess, truth))
        for normalize in (False, True):
            yield alike(op, ports, *guess, *truth, normalize=normalize, static=True)
    yield case(*[*NAMED[:2], const(X[2])] * 2).infers("f32[4,3]")
    yield case(*X, *MATRIX).fails("shape-mismatch", "`truth_shape`")
