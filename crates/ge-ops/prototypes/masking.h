// Masking.

/**
 * The elements of `x` where `mask` is true, as a vector in row-major order. The two broadcast
 * against each other.
 * Checked against PyTorch.
 */
REG_OP(MaskedSelect)
    .INPUT(x, TensorType::BasicType())
    .INPUT(mask, TensorType({DT_BOOL}))
    .OUTPUT(y, TensorType::BasicType())
    .OP_END_FACTORY_REG(MaskedSelect)

/**
 * `x`, with the first elements of `updates` written in row-major order where `mask` is true. `mask`
 * broadcasts to `x`. Too few updates are an error.
 * Checked against PyTorch.
 */
REG_OP(MaskedScatter)
    .INPUT(x, TensorType({DT_FLOAT, DT_FLOAT16, DT_DOUBLE, DT_UINT8, DT_INT8, DT_INT16, DT_INT32,
        DT_INT64, DT_BOOL, DT_BF16}))
    .INPUT(mask, TensorType({DT_BOOL}))
    .INPUT(updates, TensorType({DT_FLOAT, DT_FLOAT16, DT_DOUBLE, DT_UINT8, DT_INT8, DT_INT16,
        DT_INT32, DT_INT64, DT_BOOL, DT_BF16}))
    .OUTPUT(y, TensorType({DT_FLOAT, DT_FLOAT16, DT_DOUBLE, DT_UINT8, DT_INT8, DT_INT16, DT_INT32,
        DT_INT64, DT_BOOL, DT_BF16}))
    .OP_END_FACTORY_REG(MaskedScatter)

/**
 * `x`, of rank 1 to 3, with `value[k]` from `start[k, n]` up to but not including `end[k, n]` along
 * `axis` of each sample `x[n]`. The last fill wins. A vector is one sample; otherwise `axis` 0 is
 * refused.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(MaskedFillRange)
    .INPUT(x, TensorType({DT_FLOAT16, DT_FLOAT, DT_INT8, DT_INT32}))
    .INPUT(start, TensorType({DT_INT32}))
    .INPUT(end, TensorType({DT_INT32}))
    .INPUT(value, TensorType({DT_FLOAT16, DT_FLOAT, DT_INT8, DT_INT32}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT, DT_INT8, DT_INT32}))
    .REQUIRED_ATTR(axis, Int)
    .OP_END_FACTORY_REG(MaskedFillRange)

/**
 * Whether each element exceeds `threshold`, packed eight to a byte along the last axis with the
 * first in the highest bit. That axis must fill whole bytes.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(CompareAndBitpack)
    .INPUT(x, TensorType({DT_FLOAT, DT_FLOAT16, DT_DOUBLE, DT_INT8, DT_INT16, DT_INT32, DT_INT64,
        DT_BOOL}))
    .INPUT(threshold, TensorType({DT_FLOAT, DT_FLOAT16, DT_DOUBLE, DT_INT8, DT_INT16, DT_INT32,
        DT_INT64, DT_BOOL}))
    .OUTPUT(y, TensorType({DT_UINT8}))
    .OP_END_FACTORY_REG(CompareAndBitpack)

/**
 * Keeps a random choice of at most `batch_size_per_images` labels, and sets the others to -1. Up to
 * `positive_fraction` of that number are labels of 1, and labels of 0 make up the rest.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(SubSample)
    .INPUT(labels, TensorType({DT_INT32}))
    .OUTPUT(y, TensorType({DT_INT32}))
    .REQUIRED_ATTR(batch_size_per_images, Int)
    .REQUIRED_ATTR(positive_fraction, Float)
    .OP_END_FACTORY_REG(SubSample)
