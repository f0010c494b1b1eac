// Extents.

/**
 * The extents of the tensors of `x`, end to end, as int32.
 * Checked against TensorFlow.
 */
REG_OP(GetShape)
    .DYNAMIC_INPUT(x, TensorType({DT_DOUBLE, DT_FLOAT, DT_FLOAT16, DT_INT8, DT_UINT8, DT_INT16,
        DT_UINT16, DT_INT32, DT_UINT32, DT_INT64, DT_UINT64, DT_BOOL}))
    .OUTPUT(y, TensorType({DT_INT32}))
    .OP_END_FACTORY_REG(GetShape)

/**
 * One extent for each pair in `axes`, which gives the number of a tensor of `x` and one of its
 * axes. `dtype` is the `DataType` number of int32 or int64.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(GatherShapes)
    .DYNAMIC_INPUT(x, TensorType::ALL())
    .OUTPUT(shape, TensorType({DT_INT32, DT_INT64}))
    .REQUIRED_ATTR(axes, ListListInt)
    .ATTR(dtype, Int, 3)
    .OP_END_FACTORY_REG(GatherShapes)

/**
 * The shape to which the shapes `x1` and `x2` broadcast.
 * Checked against TensorFlow.
 */
REG_OP(BroadcastArgs)
    .INPUT(x1, TensorType({DT_INT32, DT_INT64}))
    .INPUT(x2, TensorType({DT_INT32, DT_INT64}))
    .OUTPUT(y, TensorType({DT_INT32, DT_INT64}))
    .OP_END_FACTORY_REG(BroadcastArgs)

/**
 * For each of the shapes `x1` and `x2`, the axes of their broadcast that it lacks or has at extent
 * 1, over which its gradient is summed. Equal shapes give no axes.
 * Checked against TensorFlow.
 */
REG_OP(BroadcastGradientArgs)
    .INPUT(x1, TensorType({DT_INT32, DT_INT64}))
    .INPUT(x2, TensorType({DT_INT32, DT_INT64}))
    .OUTPUT(y1, TensorType({DT_INT32, DT_INT64}))
    .OUTPUT(y2, TensorType({DT_INT32, DT_INT64}))
    .OP_END_FACTORY_REG(BroadcastGradientArgs)

/**
 * For each of the shapes `x`, the coordinates at which a tensor of that shape starts when they are
 * joined along `concat_dim`.
 * Checked against TensorFlow.
 */
REG_OP(ConcatOffset)
    .INPUT(concat_dim, TensorType({DT_INT32}))
    .DYNAMIC_INPUT(x, TensorType({DT_INT32}))
    .DYNAMIC_OUTPUT(y, TensorType({DT_INT32}))
    .REQUIRED_ATTR(N, Int)
    .OP_END_FACTORY_REG(ConcatOffset)

/**
 * `ConcatOffset` with the axis as an attribute.
 * Checked against TensorFlow.
 */
REG_OP(ConcatOffsetD)
    .DYNAMIC_INPUT(x, TensorType({DT_INT32}))
    .DYNAMIC_OUTPUT(y, TensorType({DT_INT32}))
    .REQUIRED_ATTR(concat_dim, Int)
    .REQUIRED_ATTR(N, Int)
    .OP_END_FACTORY_REG(ConcatOffsetD)

/**
 * For each axis of `src_format` in `x`, the axis of `dst_format` that has the same letter. A
 * negative axis counts from the end.
 * Checked against TensorFlow.
 */
REG_OP(DataFormatDimMap)
    .INPUT(x, TensorType::IndexNumberType())
    .OUTPUT(y, TensorType::IndexNumberType())
    .ATTR(src_format, String, "NHWC")
    .ATTR(dst_format, String, "NCHW")
    .OP_END_FACTORY_REG(DataFormatDimMap)

/**
 * Reorders a vector, or the rows of a matrix of two columns, from one entry for each letter of
 * `src_format` to the order of `dst_format`. It may hold the spatial axes alone.
 * Checked against TensorFlow.
 */
REG_OP(DataFormatVecPermute)
    .INPUT(x, TensorType({DT_INT32, DT_INT64}))
    .OUTPUT(y, TensorType({DT_INT32, DT_INT64}))
    .ATTR(src_format, String, "NHWC")
    .ATTR(dst_format, String, "NCHW")
    .OP_END_FACTORY_REG(DataFormatVecPermute)

/**
 * The coordinates of each row-major position `indices` in a tensor of shape `dims`, with one row
 * for each axis. A position outside that tensor is an error.
 * Checked against TensorFlow.
 */
REG_OP(UnravelIndex)
    .INPUT(indices, TensorType({DT_INT32, DT_INT64}))
    .INPUT(dims, TensorType({DT_INT32, DT_INT64}))
    .OUTPUT(y, TensorType({DT_INT32, DT_INT64}))
    .OP_END_FACTORY_REG(UnravelIndex)

/**
 * For `x` = (i, j, k), the case of a blocked LU factorisation, as a scalar: 0 if i >= k and j < k,
 * 1 if i = j = k, 2 if i > k = j, 3 if i = k < j, 4 if both pass k, and otherwise 5. `algorithm`
 * must be `LU`.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(CaseCondition)
    .INPUT(x, TensorType({DT_INT32, DT_INT64, DT_UINT64}))
    .OUTPUT(y, TensorType({DT_INT32}))
    .ATTR(algorithm, String, "LU")
    .OP_END_FACTORY_REG(CaseCondition)
