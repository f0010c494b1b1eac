// Histograms.

/**
 * Counts the elements in `bins` equal intervals from `min` to `max`, both included, and drops the
 * others. If those two are equal, the data's own extremes serve, which must be finite, and which
 * move apart by 1 each if they too are equal. The counts are int32, unless the output's descriptor
 * has another type.
 * Checked against PyTorch.
 */
REG_OP(Histogram)
    .INPUT(x, TensorType({DT_FLOAT16, DT_FLOAT, DT_INT64, DT_INT32, DT_INT16, DT_INT8, DT_UINT8}))
    .OUTPUT(y, TensorType({DT_FLOAT, DT_INT64, DT_INT32, DT_INT16, DT_INT8, DT_UINT8}))
    .ATTR(bins, Int, 100)
    .ATTR(min, Float, 0.0)
    .ATTR(max, Float, 0.0)
    .OP_END_FACTORY_REG(Histogram)

/**
 * Counts the elements in `nbins` equal intervals from `range[0]` to `range[1]`. Those outside count
 * in the nearest, and a NaN is an error. `dtype` is the `DataType` number of int32 or int64.
 * Checked against TensorFlow.
 */
REG_OP(HistogramFixedWidth)
    .INPUT(x, TensorType({DT_FLOAT16, DT_FLOAT, DT_INT32, DT_INT64}))
    .INPUT(range, TensorType({DT_FLOAT16, DT_FLOAT, DT_INT32, DT_INT64}))
    .INPUT(nbins, TensorType({DT_INT32}))
    .OUTPUT(y, TensorType({DT_INT32}))
    .ATTR(dtype, Int, 3)
    .OP_END_FACTORY_REG(HistogramFixedWidth)

/**
 * `HistogramFixedWidth` with the number of bins as an attribute.
 * Checked against TensorFlow.
 */
REG_OP(HistogramFixedWidthD)
    .INPUT(x, TensorType({DT_FLOAT16, DT_FLOAT, DT_INT32, DT_INT64}))
    .INPUT(range, TensorType({DT_FLOAT16, DT_FLOAT, DT_INT32, DT_INT64}))
    .OUTPUT(y, TensorType({DT_INT32}))
    .REQUIRED_ATTR(nbins, Int)
    .ATTR(dtype, Int, 3)
    .OP_END_FACTORY_REG(HistogramFixedWidthD)

/**
 * For each number below `size`, the sum of the `weights` at which `array` holds it. Empty weights
 * count 1 each. A greater number is dropped, and a negative one is an error.
 * Checked against TensorFlow.
 */
REG_OP(Bincount)
    .INPUT(array, TensorType({DT_INT32}))
    .INPUT(size, TensorType({DT_INT32}))
    .INPUT(weights, TensorType({DT_FLOAT, DT_INT32, DT_INT64, DT_DOUBLE}))
    .OUTPUT(bins, TensorType({DT_FLOAT, DT_INT32, DT_INT64, DT_DOUBLE}))
    .OP_END_FACTORY_REG(Bincount)

/**
 * `Bincount` of a vector, or of each row of a matrix. With `binary_output`, a bin is 1 if its
 * number appears at all.
 * Checked against TensorFlow.
 */
REG_OP(DenseBincount)
    .INPUT(input, TensorType({DT_INT32, DT_INT64}))
    .INPUT(size, TensorType({DT_INT32, DT_INT64}))
    .INPUT(weights, TensorType({DT_INT32, DT_INT64, DT_FLOAT, DT_DOUBLE}))
    .OUTPUT(output, TensorType({DT_INT32, DT_INT64, DT_FLOAT, DT_DOUBLE}))
    .ATTR(binary_output, Bool, false)
    .OP_END_FACTORY_REG(DenseBincount)

/**
 * A square matrix that sums `weights`, or else counts, at each row in `labels` and column in
 * `predictions`. `dtype` is a name such as `float32`. A class outside `num_classes` is an error.
 * Checked against TensorFlow.
 */
REG_OP(ConfusionMatrix)
    .INPUT(labels, TensorType({DT_FLOAT, DT_INT32, DT_FLOAT16, DT_INT8, DT_UINT8}))
    .INPUT(predictions, TensorType({DT_FLOAT, DT_INT32, DT_FLOAT16, DT_INT8, DT_UINT8}))
    .OPTIONAL_INPUT(weights, TensorType({DT_FLOAT, DT_INT32, DT_FLOAT16, DT_INT8, DT_UINT8}))
    .OUTPUT(y, TensorType({DT_FLOAT, DT_INT32, DT_FLOAT16, DT_INT8, DT_UINT8}))
    .REQUIRED_ATTR(num_classes, Int)
    .REQUIRED_ATTR(dtype, String)
    .OP_END_FACTORY_REG(ConfusionMatrix)

/**
 * Counts the n-grams of `pool_int64s` in a vector, or in each row of a matrix, as ONNX's operator
 * does. `mode` is `TF` for the counts, `IDF` for each column's weight where it has any, or `TFIDF`
 * for counts times weights. `pool_strings` is refused.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(TfIdfVectorizer)
    .INPUT(input, TensorType({DT_INT32, DT_INT64, DT_STRING}))
    .OUTPUT(output, TensorType({DT_FLOAT}))
    .REQUIRED_ATTR(max_gram_length, Int)
    .REQUIRED_ATTR(max_skip_count, Int)
    .REQUIRED_ATTR(min_gram_length, Int)
    .REQUIRED_ATTR(mode, String)
    .REQUIRED_ATTR(ngram_counts, ListInt)
    .REQUIRED_ATTR(ngram_indexes, ListInt)
    .ATTR(pool_int64s, ListInt, {})
    .ATTR(pool_strings, ListString, {})
    .ATTR(weights, ListFloat, {})
    .OP_END_FACTORY_REG(TfIdfVectorizer)
