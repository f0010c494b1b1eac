import numpy as np
import onnx
from onnx.reference import ReferenceEvaluator

from ge.graph import DataType

from .arrays import f16, f32, floats, i32, i64, ints, sample
from .counterparts import tensorflow, torch
from .harness import case, cases, const

X = sample((8, 5))


@cases("Histogram")
def test_histogram(op):
    edges = floats([-1, 0, 0.5, 1, 1.5, np.nan, np.inf])
    for x, low, high in [
        (X, -1.0, 1.5),
        (X, 0.0, 0.0),
        (edges, -1.0, 1.0),
        (floats([3, 3]), 0.0, 0.0),
    ]:
        y = torch("torch.histc(x, 4, low, high)", x=x, low=low, high=high)
        yield case(x, 4, low, high).gives(y.astype(i32))
    yield case(x, 4).then(lambda y: y.set_data_type(DataType.DT_FLOAT)).gives(y)
    yield case(ints([1, 2, 2, 5]), 2).gives(ints([3, 1], i32))
    yield case(floats([]), 2).gives(ints([0, 0], i32))
    yield case("f32[n]").infers("i32[100]")
    yield case(X, 4, 1.0, 0.0).fails("bad-attribute", "`min`")
    yield case(edges, 4).fails_to_run("bad-value", "finite")


@cases("HistogramFixedWidth", "HistogramFixedWidthD")
def test_fixed_width(op):
    code = "tf.raw_ops.HistogramFixedWidth(values=x, value_range=ends, nbins=5, dtype=tf.int64)"
    for x, ends in [(X, floats([-1, 1.5])), (sample((30,), i32), ints([-5, 5], i32))]:
        yield case(x, const(ends), 5, dtype=9).gives(tensorflow(code, x=x, ends=ends))
    yield case(floats([-np.inf, np.inf], f16), floats([0, 1], f16), 3).gives(ints([1, 0, 1], i32))
    yield case("f32[n]", "f32[2]", 5).infers("i32[5]")
    yield case(X, floats([0, 1]), 0).fails("shape-mismatch", "`nbins`")
    yield case(X, floats([1, 1]), 2).fails_to_run("bad-value", "`range`")
    yield case(floats([np.nan]), floats([0, 1]), 2).fails_to_run("bad-value", "NaN")


@cases("Bincount")
def test_bincount(op):
    values = sample((8, 5), i32, 0, 8)
    for weights in (X, ints([])):
        y = tensorflow("tf.raw_ops.Bincount(arr=x, size=6, weights=w)", x=values, w=weights)
        yield case(values, 6, weights).gives(y)
    yield case("i32[n]", 6, "f64[m]").infers("f64[6]")
    yield case(values, 6, X[:2]).fails("shape-mismatch", "`weights`")
    yield case(values - 1, 6, X).fails_to_run("bad-value", "`array`")


@cases("DenseBincount")
def test_dense_bincount(op):
    code = "tf.raw_ops.DenseBincount(input=x, size=6, weights=w, binary_output=binary)"
    values = sample((8, 5), i32, 0, 8)
    for x, weights, binary in [
        (values, X, False),
        (values[0], X[0], False),
        (values, floats([]), False),
        (values, ints([], i32), True),
    ]:
        yield case(x, 6, weights, binary).gives(tensorflow(code, x=x, w=weights, binary=binary))
    yield case("i64[n,m]", 6, "f32[n,m]").infers("f32[n,6]")
    yield case(values[None], 6, floats([])).fails("shape-mismatch", "`input`")
    yield case(values, -1, X).fails("bad-value", "`size`")


@cases("ConfusionMatrix")
def test_confusion_matrix(op):
    code = "tf.math.confusion_matrix(labels, guesses, 4, weights, dtype)"
    labels, guesses = sample((2, 20), i32, 0, 4)
    for weights, dtype in [(None, "int32"), (sample((20,)), "float32")]:
        y = tensorflow(code, labels=labels, guesses=guesses, weights=weights, dtype=dtype)
        yield case(labels, guesses, weights, num_classes=4, dtype=dtype).gives(y)
    yield case("f32[n]", "f32[n]", num_classes=3, dtype="float16").infers("f16[3,3]")
    yield case(labels, guesses, num_classes=4, dtype="long").fails("unsupported", "long")
    yield case(labels, guesses, num_classes=3, dtype="int8").fails_to_run("index-out-of-range", "3")


@cases("TfIdfVectorizer")
def test_tf_idf(op):
    pool = {
        "pool_int64s": [0, 2, 1, 2, 2, 2, 0, 1, 1, 0, 2],
        "ngram_counts": [0, 2, 8],
        "ngram_indexes": [5, 0, 3, 2, 1, 4],
    }

    def attributes(mode, least, most, skipped):
        lengths = {"min_gram_length": least, "max_gram_length": most, "max_skip_count": skipped}
        return pool | lengths | {"mode": mode, "weights": [0.5, 1.0, 1.5, 2.0, 2.5, 3.0]}

    rows = sample((3, 12), i64, 0, 3)
    for x, *options in [(rows, "TF", 1, 3, 2), (rows[0], "IDF", 2, 2, 0), (rows, "TFIDF", 2, 3, 1)]:
        node = onnx.helper.make_node(op, ["x"], ["y"], **attributes(*options))
        [y] = ReferenceEvaluator(node).run(None, {"x": x})
        yield case(x, **attributes(*options)).gives(y.astype(f32))
    plain = attributes("TF", 1, 2, 0)
    yield case("i32[n,m]", **plain).infers("f32[n,6]")
    yield case(rows, **plain, pool_strings=["a"]).fails("unsupported", "`pool_strings")
    yield case(rows, **plain | {"ngram_counts": [0, 2, 7]}).fails("bad-attribute", "`ngram_counts`")
