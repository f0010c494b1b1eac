// Diagonals.

/**
 * A tensor whose shape is that of `x` twice, with `x[i]` at `[i, i]` for each list of coordinates
 * i, and 0 elsewhere.
 * Checked against TensorFlow.
 */
REG_OP(Diag)
    .INPUT(x, TensorType({DT_FLOAT16, DT_FLOAT, DT_DOUBLE, DT_INT32, DT_INT64, DT_COMPLEX64,
        DT_COMPLEX128}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT, DT_DOUBLE, DT_INT32, DT_INT64, DT_COMPLEX64,
        DT_COMPLEX128}))
    .OP_END_FACTORY_REG(Diag)

/**
 * The same as `Diag`. `assist` is not read.
 * Checked against TensorFlow.
 */
REG_OP(DiagD)
    .INPUT(x, TensorType({DT_FLOAT16, DT_FLOAT, DT_INT32, DT_BF16}))
    .INPUT(assist, TensorType({DT_FLOAT16, DT_FLOAT, DT_INT32, DT_BF16}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT, DT_INT32, DT_BF16}))
    .OP_END_FACTORY_REG(DiagD)

/**
 * The inverse of `Diag`.
 * Checked against TensorFlow.
 */
REG_OP(DiagPart)
    .INPUT(x, TensorType({DT_FLOAT, DT_FLOAT16, DT_INT32, DT_INT64, DT_DOUBLE, DT_COMPLEX64,
        DT_COMPLEX128}))
    .OUTPUT(y, TensorType({DT_FLOAT, DT_FLOAT16, DT_INT32, DT_INT64, DT_DOUBLE, DT_COMPLEX64,
        DT_COMPLEX128}))
    .OP_END_FACTORY_REG(DiagPart)

/**
 * The same as `DiagPart`. `assist` is not read.
 * Checked against TensorFlow.
 */
REG_OP(DiagPartD)
    .INPUT(x, TensorType({DT_FLOAT, DT_FLOAT16, DT_INT32}))
    .INPUT(assist, TensorType({DT_FLOAT, DT_FLOAT16, DT_INT32}))
    .OUTPUT(y, TensorType({DT_FLOAT, DT_FLOAT16, DT_INT32}))
    .OP_END_FACTORY_REG(DiagPartD)

/**
 * `DiagFlat` of a vector, or that `diagonal` of a matrix.
 * Checked against PyTorch.
 */
REG_OP(DiagV2)
    .INPUT(x, TensorType({DT_INT8, DT_UINT8, DT_INT16, DT_UINT16, DT_INT32, DT_UINT32, DT_INT64,
        DT_UINT64, DT_FLOAT, DT_FLOAT16, DT_BF16, DT_DOUBLE, DT_BOOL, DT_COMPLEX32, DT_COMPLEX128,
        DT_COMPLEX64}))
    .OUTPUT(y, TensorType({DT_INT8, DT_UINT8, DT_INT16, DT_UINT16, DT_INT32, DT_UINT32, DT_INT64,
        DT_UINT64, DT_FLOAT, DT_FLOAT16, DT_BF16, DT_DOUBLE, DT_BOOL, DT_COMPLEX32, DT_COMPLEX128,
        DT_COMPLEX64}))
    .ATTR(diagonal, Int, 0)
    .OP_END_FACTORY_REG(DiagV2)

/**
 * The smallest square matrix that has the flattened `x` on that `diagonal`, and 0 elsewhere.
 * Positive diagonals are above the main one.
 * Checked against PyTorch.
 */
REG_OP(DiagFlat)
    .INPUT(x, "T")
    .OUTPUT(y, "T")
    .ATTR(diagonal, Int, 0)
    .DATATYPE(T, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE, DT_INT8, DT_INT16, DT_INT32,
        DT_INT64, DT_UINT8, DT_UINT16, DT_UINT32, DT_UINT64, DT_BOOL, DT_COMPLEX64}))
    .OP_END_FACTORY_REG(DiagFlat)

/**
 * For each vector along the last axis, the square matrix that has it as its diagonal, and 0
 * elsewhere.
 * Checked against TensorFlow.
 */
REG_OP(MatrixDiag)
    .INPUT(x, TensorType::BasicType())
    .OUTPUT(y, TensorType::BasicType())
    .OP_END_FACTORY_REG(MatrixDiag)

/**
 * Multiplies each row of the matrices `assist` by their vector of `x`. With identity matrices that
 * is `MatrixDiag`.
 * Checked against TensorFlow.
 */
REG_OP(MatrixDiagD)
    .INPUT(x, TensorType::BasicType())
    .INPUT(assist, TensorType::BasicType())
    .OUTPUT(y, TensorType::BasicType())
    .OP_END_FACTORY_REG(MatrixDiagD)

/**
 * `MatrixDiagV3` with the alignment `LEFT_LEFT`.
 * Checked against TensorFlow.
 */
REG_OP(MatrixDiagV2)
    .INPUT(diagonal, TensorType::BasicType())
    .INPUT(k, TensorType({DT_INT32}))
    .INPUT(num_rows, TensorType({DT_INT32}))
    .INPUT(num_cols, TensorType({DT_INT32}))
    .INPUT(padding_value, TensorType::BasicType())
    .OUTPUT(output, TensorType::BasicType())
    .OP_END_FACTORY_REG(MatrixDiagV2)

/**
 * Matrices of `padding_value` with `x` on the diagonals `k`, packed as `MatrixDiagPartV3` gives
 * them. A negative `num_rows` or `num_cols` is the least that fits, and two of them give a square.
 * Checked against TensorFlow.
 */
REG_OP(MatrixDiagV3)
    .INPUT(x, TensorType({BasicType, DT_BOOL}))
    .INPUT(k, TensorType({DT_INT32}))
    .INPUT(num_rows, TensorType({DT_INT32}))
    .INPUT(num_cols, TensorType({DT_INT32}))
    .INPUT(padding_value, TensorType({BasicType, DT_BOOL}))
    .OUTPUT(y, TensorType({BasicType, DT_BOOL}))
    .ATTR(align, String, "RIGHT_LEFT")
    .OP_END_FACTORY_REG(MatrixDiagV3)

/**
 * The main diagonal of each matrix.
 * Checked against TensorFlow.
 */
REG_OP(MatrixDiagPart)
    .INPUT(x, TensorType::BasicType())
    .OUTPUT(y, TensorType::BasicType())
    .OP_END_FACTORY_REG(MatrixDiagPart)

/**
 * The sums of `x * assist` along the longer of the last two axes, or the last if they tie. With
 * identity matrices that is `MatrixDiagPart`.
 * Checked against TensorFlow.
 */
REG_OP(MatrixDiagPartD)
    .INPUT(x, TensorType::BasicType())
    .INPUT(assist, TensorType::BasicType())
    .OUTPUT(y, TensorType::BasicType())
    .OP_END_FACTORY_REG(MatrixDiagPartD)

/**
 * `MatrixDiagPartV3` with the alignment `LEFT_LEFT`.
 * Checked against TensorFlow.
 */
REG_OP(MatrixDiagPartV2)
    .INPUT(input, TensorType::BasicType())
    .INPUT(k, TensorType({DT_INT32}))
    .INPUT(padding_value, TensorType::BasicType())
    .OUTPUT(diagonal, TensorType::BasicType())
    .OP_END_FACTORY_REG(MatrixDiagPartV2)

/**
 * The diagonal `k` of each matrix or, for a pair, those from `k[1]` down to `k[0]` as rows. Short
 * ones are filled out with `padding_value`, and `align` says to which side of its row one goes:
 * first for those above the main diagonal, then for those below.
 * Checked against TensorFlow.
 */
REG_OP(MatrixDiagPartV3)
    .INPUT(x, TensorType::BasicType())
    .INPUT(k, TensorType({DT_INT32}))
    .INPUT(padding_value, TensorType::BasicType())
    .OUTPUT(y, TensorType::BasicType())
    .ATTR(align, String, "RIGHT_LEFT")
    .OP_END_FACTORY_REG(MatrixDiagPartV3)

/**
 * `x`, with the main diagonal of each matrix replaced.
 * Checked against TensorFlow.
 */
REG_OP(MatrixSetDiag)
    .INPUT(x, TensorType::BasicType())
    .INPUT(diagonal, TensorType::BasicType())
    .OUTPUT(y, TensorType::BasicType())
    .OP_END_FACTORY_REG(MatrixSetDiag)

/**
 * The same as `MatrixSetDiag`. `assist` is not read.
 * Checked against TensorFlow.
 */
REG_OP(MatrixSetDiagD)
    .INPUT(x, TensorType::BasicType())
    .INPUT(diagonal, TensorType::BasicType())
    .INPUT(assist, TensorType::BasicType())
    .OUTPUT(y, TensorType::BasicType())
    .OP_END_FACTORY_REG(MatrixSetDiagD)

/**
 * `MatrixSetDiagV3` with the alignment `LEFT_LEFT`.
 * Checked against TensorFlow.
 */
REG_OP(MatrixSetDiagV2)
    .INPUT(input, TensorType::BasicType())
    .INPUT(diagonal, TensorType::BasicType())
    .INPUT(k, TensorType({DT_INT32}))
    .OUTPUT(output, TensorType::BasicType())
    .OP_END_FACTORY_REG(MatrixSetDiagV2)

/**
 * `input`, with the diagonals `k` of each matrix replaced. `diagonal` is packed as
 * `MatrixDiagPartV3` gives it.
 * Checked against TensorFlow.
 */
REG_OP(MatrixSetDiagV3)
    .INPUT(input, TensorType::BasicType())
    .INPUT(diagonal, TensorType::BasicType())
    .INPUT(k, TensorType({DT_INT32}))
    .OUTPUT(output, TensorType::BasicType())
    .ATTR(align, String, "RIGHT_LEFT")
    .OP_END_FACTORY_REG(MatrixSetDiagV3)

/**
 * Keeps the main diagonal of each matrix, `num_lower` below it and `num_upper` above, and zeroes
 * the rest. A negative count keeps them all.
 * Checked against TensorFlow.
 */
REG_OP(MatrixBandPart)
    .INPUT(x, TensorType({DT_INT8, DT_UINT8, DT_INT16, DT_UINT16, DT_INT32, DT_INT64, DT_FLOAT16,
        DT_FLOAT, DT_DOUBLE, DT_BOOL, DT_COMPLEX64, DT_COMPLEX128}))
    .INPUT(num_lower, TensorType({DT_INT32, DT_INT64}))
    .INPUT(num_upper, TensorType({DT_INT32, DT_INT64}))
    .OUTPUT(y, TensorType({DT_INT8, DT_UINT8, DT_INT16, DT_UINT16, DT_INT32, DT_INT64, DT_FLOAT16,
        DT_FLOAT, DT_DOUBLE, DT_BOOL, DT_COMPLEX64, DT_COMPLEX128}))
    .OP_END_FACTORY_REG(MatrixBandPart)

/**
 * Identity matrices of shape `batch_shape + [num_rows, num_columns]`, square if `num_columns` is 0.
 * `dtype` is a `DataType` number.
 * Checked against TensorFlow.
 */
REG_OP(Eye)
    .OUTPUT(y, TensorType::BasicType())
    .REQUIRED_ATTR(num_rows, Int)
    .ATTR(num_columns, Int, 0)
    .ATTR(batch_shape, ListInt, {})
    .ATTR(dtype, Int, 0)
    .OP_END_FACTORY_REG(Eye)

/**
 * A copy of `x` with `fill_value` wherever all coordinates are equal. Above rank 2 the axes need
 * one extent. With `wrap`, the diagonal of a tall matrix starts again after a gap of one row.
 * Checked against PyTorch.
 */
REG_OP(FillDiagonal)
    .INPUT(x, TensorType({BasicType, DT_BOOL}))
    .OUTPUT(y, TensorType({BasicType, DT_BOOL}))
    .REQUIRED_ATTR(fill_value, Float)
    .ATTR(wrap, Bool, false)
    .OP_END_FACTORY_REG(FillDiagonal)

/**
 * The sum of a matrix's main diagonal. Bools and integers give int64, but for uint64.
 * Checked against PyTorch.
 */
REG_OP(Trace)
    .INPUT(x, TensorType({DT_COMPLEX128, DT_COMPLEX64, DT_DOUBLE, DT_FLOAT, DT_FLOAT16, DT_BOOL,
        DT_INT8, DT_UINT8, DT_INT16, DT_UINT16, DT_INT32, DT_UINT32, DT_INT64, DT_UINT64, DT_BF16}))
    .OUTPUT(y, TensorType({DT_COMPLEX128, DT_COMPLEX64, DT_DOUBLE, DT_FLOAT, DT_FLOAT16, DT_INT64,
        DT_UINT64, DT_BF16}))
    .OP_END_FACTORY_REG(Trace)
