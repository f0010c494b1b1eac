// Pooling with windows that differ in size.

/**
 * Averages the last one, two or three axes down to `output_size`, with the windows of
 * AdaptiveMaxPool2d. A last axis that the layout gives to the channels is passed over.
 * Checked against PyTorch.
 */
REG_OP(AdaptiveAvgPool)
    .INPUT(x, TensorType({DT_FLOAT, DT_FLOAT16}))
    .INPUT(output_size, TensorType({DT_INT64, DT_INT32}))
    .OUTPUT(y, TensorType({DT_FLOAT, DT_FLOAT16}))
    .OP_END_FACTORY_REG(AdaptiveAvgPool)

/**
 * The maxima that take an image to `output_size`. Window i of an axis goes from `floor(i * in /
 * out)` up to `ceil((i + 1) * in / out)`. The image is the last two axes, unless the format of `x`
 * is NHWC. `argmax` is the int64 `row * width + column` of each first maximum.
 * Checked against PyTorch.
 */
REG_OP(AdaptiveMaxPool2d)
    .INPUT(x, TensorType({DT_FLOAT16, DT_FLOAT, DT_DOUBLE}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT, DT_DOUBLE}))
    .OUTPUT(argmax, TensorType::IndexNumberType())
    .REQUIRED_ATTR(output_size, ListInt)
    .OP_END_FACTORY_REG(AdaptiveMaxPool2d)

/**
 * Shrinks each side of NHWC images by its `pooling_ratio`, averaging cells whose lengths are drawn
 * from the two nearest whole numbers; the sequences are the cells' edges. `pseudo_random` spreads
 * the longer cells evenly, and `overlapping` adds the pixel at a cell's far edge. With
 * `deterministic`, the seeds alone fix the cells of every run. Each image size compiles a variant.
 * Checked against TensorFlow.
 */
REG_OP(FractionalAvgPool)
    .INPUT(x, TensorType({DT_FLOAT, DT_DOUBLE, DT_INT32, DT_INT64}))
    .OUTPUT(y, TensorType({DT_FLOAT, DT_DOUBLE, DT_INT32, DT_INT64}))
    .OUTPUT(row_pooling_sequence, TensorType({DT_INT64}))
    .OUTPUT(col_pooling_sequence, TensorType({DT_INT64}))
    .ATTR(pooling_ratio, ListFloat, {})
    .ATTR(pseudo_random, Bool, false)
    .ATTR(overlapping, Bool, false)
    .ATTR(deterministic, Bool, false)
    .ATTR(seed, Int, 0)
    .ATTR(seed2, Int, 0)
    .OP_END_FACTORY_REG(FractionalAvgPool)

/**
 * As FractionalAvgPool, with the maximum of each cell.
 * Checked against TensorFlow.
 */
REG_OP(FractionalMaxPool)
    .INPUT(x, TensorType({DT_FLOAT, DT_DOUBLE, DT_INT32, DT_INT64}))
    .OUTPUT(y, TensorType({DT_FLOAT, DT_DOUBLE, DT_INT32, DT_INT64}))
    .OUTPUT(row_pooling_sequence, TensorType({DT_INT64}))
    .OUTPUT(col_pooling_sequence, TensorType({DT_INT64}))
    .ATTR(pooling_ratio, ListFloat, {})
    .ATTR(pseudo_random, Bool, false)
    .ATTR(overlapping, Bool, false)
    .ATTR(deterministic, Bool, false)
    .ATTR(seed, Int, 0)
    .ATTR(seed2, Int, 0)
    .OP_END_FACTORY_REG(FractionalMaxPool)

/**
 * Caffe's spatial pyramid, of NCHW data. Level i pools each channel into `2^i` bins a side, by the
 * maximum if `pool_method` is 0 and by the mean if it is 1. The levels are flattened and joined
 * into `[n, features]`. Each image size compiles a variant, and one that would leave a bin with
 * only padding is refused.
 * Checked against PyTorch.
 */
REG_OP(SPP)
    .INPUT(x, TensorType({DT_FLOAT, DT_FLOAT16}))
    .OUTPUT(y, TensorType({DT_FLOAT, DT_FLOAT16}))
    .REQUIRED_ATTR(pyramid_height, Int)
    .ATTR(pool_method, Int, 0)
    .OP_END_FACTORY_REG(SPP)
