// Random numbers. They are not those of any other implementation.

/**
 * Uniform numbers in [0, 1). Each run draws afresh. The series of runs repeats for the same
 * seeds, unless both are 0.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(RandomUniform)
    .INPUT(shape, TensorType({DT_INT32, DT_INT64}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT, DT_DOUBLE}))
    .REQUIRED_ATTR(dtype, Type)
    .ATTR(seed, Int, 0)
    .ATTR(seed2, Int, 0)
    .OP_END_FACTORY_REG(RandomUniform)

/**
 * Uniform integers from `min` up to but not including `max`, seeded as RandomUniform is.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(RandomUniformInt)
    .INPUT(shape, TensorType({DT_INT32, DT_INT64}))
    .INPUT(min, TensorType({DT_INT32, DT_INT64}))
    .INPUT(max, TensorType({DT_INT32, DT_INT64}))
    .OUTPUT(y, TensorType({DT_INT32, DT_INT64}))
    .ATTR(seed, Int, 0)
    .ATTR(seed2, Int, 0)
    .OP_END_FACTORY_REG(RandomUniformInt)

/**
 * Normal numbers of mean 0 and deviation 1, seeded as RandomUniform is.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(RandomStandardNormal)
    .INPUT(shape, TensorType({DT_INT32, DT_INT64}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT, DT_DOUBLE}))
    .REQUIRED_ATTR(dtype, Type)
    .ATTR(seed, Int, 0)
    .ATTR(seed2, Int, 0)
    .OP_END_FACTORY_REG(RandomStandardNormal)

/**
 * Standard normal numbers limited to two deviations from the mean, seeded as RandomUniform is.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(TruncatedNormal)
    .INPUT(shape, TensorType({DT_INT32, DT_INT64}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT, DT_DOUBLE}))
    .ATTR(seed, Int, 0)
    .ATTR(seed2, Int, 0)
    .ATTR(dtype, Type, DT_FLOAT)
    .OP_END_FACTORY_REG(TruncatedNormal)

/**
 * `x` in a random order along axis 0, seeded as RandomUniform is.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(RandomShuffle)
    .INPUT(x, TensorType({DT_INT64, DT_INT32, DT_UINT16, DT_INT16, DT_UINT8, DT_INT8, DT_FLOAT16, DT_FLOAT, DT_DOUBLE, DT_COMPLEX64, DT_COMPLEX128, DT_BOOL, DT_STRING, DT_RESOURCE}))
    .OUTPUT(y, TensorType({DT_INT64, DT_INT32, DT_UINT16, DT_INT16, DT_UINT8, DT_INT8, DT_FLOAT16, DT_FLOAT, DT_DOUBLE, DT_COMPLEX64, DT_COMPLEX128, DT_BOOL, DT_STRING, DT_RESOURCE}))
    .ATTR(seed, Int, 0)
    .ATTR(seed2, Int, 0)
    .OP_END_FACTORY_REG(RandomShuffle)

/**
 * Draws `num_samples` classes for each row of unnormalised log-probabilities, seeded as
 * RandomUniform is.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(Multinomial)
    .INPUT(logits, TensorType({DT_FLOAT16, DT_FLOAT, DT_DOUBLE}))
    .INPUT(num_samples, TensorType({DT_INT32}))
    .OUTPUT(y, TensorType({DT_INT32, DT_INT64}))
    .ATTR(dtype, Type, DT_INT64)
    .ATTR(seed, Int, 0)
    .ATTR(seed2, Int, 0)
    .OP_END_FACTORY_REG(Multinomial)

/**
 * A bit for each element of `shape`, set with probability `prob`, lowest bit first and padded
 * to a multiple of 128 bits. It is seeded as RandomUniform is.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(DropOutGenMask)
    .INPUT(shape, TensorType({DT_INT32, DT_INT64}))
    .INPUT(prob, TensorType({DT_FLOAT16, DT_FLOAT}))
    .OUTPUT(y, TensorType({DT_UINT8}))
    .ATTR(seed, Int, 0)
    .ATTR(seed2, Int, 0)
    .OP_END_FACTORY_REG(DropOutGenMask)

/**
 * `x / keep_prob` where the element's bit in `mask` is set (lowest bit first), and 0 elsewhere.
 * Checked against PyTorch's results for torchair's graphs.
 */
REG_OP(DropOutDoMask)
    .INPUT(x, TensorType({DT_FLOAT, DT_FLOAT16, DT_BF16}))
    .INPUT(mask, TensorType({DT_UINT8, DT_UINT1}))
    .INPUT(keep_prob, TensorType({DT_FLOAT, DT_FLOAT16, DT_BF16}))
    .OUTPUT(y, TensorType({DT_FLOAT, DT_FLOAT16, DT_BF16}))
    .OP_END_FACTORY_REG(DropOutDoMask)

/**
 * Returns `x`, whatever the attributes: GE removes this node from a graph.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(Dropout)
    .INPUT(x, TensorType({DT_FLOAT}))
    .OUTPUT(y, TensorType({DT_FLOAT}))
    .ATTR(dropout_ratio, Float, 0.5)
    .ATTR(scale_train, Bool, true)
    .ATTR(alpha, Float, 1.0)
    .ATTR(beta, Float, 0.0)
    .OP_END_FACTORY_REG(Dropout)

/**
 * A byte for each element of `shape`, 1 with probability `prob` and otherwise 0, padded to a
 * multiple of 128. It is seeded as RandomUniform is.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(DropOutGenMaskV3)
    .INPUT(shape, TensorType({DT_INT32, DT_INT64}))
    .INPUT(prob, TensorType({DT_FLOAT16, DT_FLOAT}))
    .OUTPUT(y, TensorType({DT_UINT8}))
    .ATTR(seed, Int, 0)
    .ATTR(seed2, Int, 0)
    .OP_END_FACTORY_REG(DropOutGenMaskV3)

/**
 * A bool tensor of the given `shape`, true with probability `prob`, seeded as RandomUniform is. A
 * `dtype` of one bit is refused.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(DropOutGenMaskV4)
    .INPUT(shape, TensorType({DT_INT32, DT_INT64}))
    .INPUT(prob, TensorType({DT_FLOAT16, DT_FLOAT}))
    .OUTPUT(y, TensorType({DT_BOOL, DT_UINT1}))
    .ATTR(seed, Int, 0)
    .ATTR(seed2, Int, 0)
    .ATTR(dtype, Type, DT_BOOL)
    .OP_END_FACTORY_REG(DropOutGenMaskV4)

/**
 * `x / keep_prob` where the element's byte in `mask` is not 0, and 0 elsewhere. `mask` may be
 * longer than `x`.
 * Checked against PyTorch.
 */
REG_OP(DropOutDoMaskV3)
    .INPUT(x, TensorType({DT_FLOAT, DT_FLOAT16}))
    .INPUT(mask, TensorType({DT_UINT8, DT_BOOL}))
    .INPUT(keep_prob, TensorType({DT_FLOAT, DT_FLOAT16}))
    .OUTPUT(y, TensorType({DT_FLOAT, DT_FLOAT16}))
    .OP_END_FACTORY_REG(DropOutDoMaskV3)

/**
 * `DropOutDoMaskV3` with `keep_prob` as an attribute.
 * Checked against PyTorch.
 */
REG_OP(DropOutDoMaskV3D)
    .INPUT(x, TensorType({DT_FLOAT, DT_FLOAT16}))
    .INPUT(mask, TensorType({DT_UINT8, DT_BOOL}))
    .OUTPUT(y, TensorType({DT_FLOAT, DT_FLOAT16}))
    .REQUIRED_ATTR(keep_prob, Float)
    .OP_END_FACTORY_REG(DropOutDoMaskV3D)
