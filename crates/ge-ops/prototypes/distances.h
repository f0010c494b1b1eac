// Distances.

/**
 * `LpNormV2` with a whole `p`.
 * Checked against PyTorch.
 */
REG_OP(LpNorm)
    .INPUT(x, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .ATTR(p, Int, 2)
    .ATTR(axes, ListInt, {})
    .ATTR(keepdim, Bool, false)
    .ATTR(epsilon, Float, 1e-12)
    .OP_END_FACTORY_REG(LpNorm)

/**
 * `sum(abs(x) ^ p) ^ (1 / p)` over `axes`, or over all axes if that is empty, and at least
 * `epsilon`. A `p` of 0 counts what is not zero. From 2147483647 up, it gives the greatest
 * magnitude, and from -2147483647 down the least.
 * Checked against PyTorch.
 */
REG_OP(LpNormV2)
    .INPUT(x, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .ATTR(p, Float, 2.0)
    .ATTR(axes, ListInt, {})
    .ATTR(keepdim, Bool, false)
    .ATTR(epsilon, Float, 1e-12)
    .OP_END_FACTORY_REG(LpNormV2)

/**
 * The `p`-norm distance from each row of `x1`, `[.., P, M]`, to each row of `x2`, `[.., R, M]`, as
 * `[.., P, R]`. The leading axes broadcast. `p` is as in `LpNormV2`, and not negative.
 * Checked against PyTorch.
 */
REG_OP(Cdist)
    .INPUT(x1, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(x2, TensorType({DT_FLOAT16, DT_FLOAT}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT}))
    .ATTR(p, Float, 2.0)
    .OP_END_FACTORY_REG(Cdist)

/**
 * The `p`-norm distance between rows `i` and `j` of a matrix for each `i < j`, ordered by `i` and
 * then by `j`.
 * Checked against PyTorch.
 */
REG_OP(Pdist)
    .INPUT(x, TensorType({DT_FLOAT16, DT_FLOAT}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT}))
    .ATTR(p, Float, 2.0)
    .OP_END_FACTORY_REG(Pdist)

/**
 * The cosine of the angle between vectors along `dim`, which is dropped. Each norm counts as at
 * least `eps`. The operands broadcast.
 * Checked against PyTorch.
 */
REG_OP(CosineSimilarity)
    .INPUT(input_x1, TensorType({DT_FLOAT}))
    .INPUT(input_x2, TensorType({DT_FLOAT}))
    .OUTPUT(output_y, TensorType({DT_FLOAT}))
    .ATTR(dim, Int, 1)
    .ATTR(eps, Float, 1e-08)
    .OP_END_FACTORY_REG(CosineSimilarity)

/**
 * The inner product of two vectors, with the shape `[1]`.
 * Checked against PyTorch.
 */
REG_OP(Dot)
    .INPUT(input_x, TensorType({DT_FLOAT, DT_FLOAT16, DT_BF16, DT_UINT8, DT_INT8, DT_INT32}))
    .INPUT(input_y, TensorType({DT_FLOAT, DT_FLOAT16, DT_BF16, DT_UINT8, DT_INT8, DT_INT32}))
    .OUTPUT(output, TensorType({DT_FLOAT, DT_FLOAT16, DT_BF16, DT_UINT8, DT_INT8, DT_INT32}))
    .OP_END_FACTORY_REG(Dot)

/**
 * The cross product of vectors along `dim` or, by default, along the first axis of length 3. The
 * operands broadcast.
 * Checked against PyTorch.
 */
REG_OP(Cross)
    .INPUT(x1, TensorType({DT_FLOAT16, DT_FLOAT, DT_INT32, DT_INT8, DT_UINT8, DT_INT16, DT_DOUBLE,
        DT_INT64, DT_UINT16, DT_UINT32, DT_UINT64, DT_COMPLEX64, DT_COMPLEX128}))
    .INPUT(x2, TensorType({DT_FLOAT16, DT_FLOAT, DT_INT32, DT_INT8, DT_UINT8, DT_INT16, DT_DOUBLE,
        DT_INT64, DT_UINT16, DT_UINT32, DT_UINT64, DT_COMPLEX64, DT_COMPLEX128}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT, DT_INT32, DT_INT8, DT_UINT8, DT_INT16, DT_DOUBLE,
        DT_INT64, DT_UINT16, DT_UINT32, DT_UINT64, DT_COMPLEX64, DT_COMPLEX128}))
    .ATTR(dim, Int, -65530)
    .OP_END_FACTORY_REG(Cross)
