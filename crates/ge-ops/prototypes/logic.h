/**
 * `x1 == x2`, broadcast as in NumPy.
 * Checked against PyTorch's results for torchair's graphs.
 */
REG_OP(Equal)
    .INPUT(x1, TensorType({DT_FLOAT, DT_BF16, DT_FLOAT16, DT_INT32, DT_INT8, DT_UINT8, DT_DOUBLE,
        DT_INT16, DT_INT64, DT_COMPLEX64, DT_COMPLEX128, DT_QUINT8, DT_QINT8, DT_QINT32, DT_STRING,
        DT_BOOL}))
    .INPUT(x2, TensorType({DT_FLOAT, DT_BF16, DT_FLOAT16, DT_INT32, DT_INT8, DT_UINT8, DT_DOUBLE,
        DT_INT16, DT_INT64, DT_COMPLEX64, DT_COMPLEX128, DT_QUINT8, DT_QINT8, DT_QINT32, DT_STRING,
        DT_BOOL}))
    .OUTPUT(y, TensorType({DT_BOOL}))
    .OP_END_FACTORY_REG(Equal)

/**
 * `x1 != x2`, broadcast as in NumPy.
 * Checked against PyTorch's results for torchair's graphs.
 */
REG_OP(NotEqual)
    .INPUT(x1, TensorType::RealNumberType())
    .INPUT(x2, TensorType::RealNumberType())
    .OUTPUT(y, TensorType({DT_BOOL}))
    .OP_END_FACTORY_REG(NotEqual)

/**
 * `x1 < x2`, broadcast as in NumPy.
 * Checked against PyTorch's results for torchair's graphs.
 */
REG_OP(Less)
    .INPUT(x1, TensorType::RealNumberType())
    .INPUT(x2, TensorType::RealNumberType())
    .OUTPUT(y, TensorType({DT_BOOL}))
    .OP_END_FACTORY_REG(Less)

/**
 * `x1 <= x2`, broadcast as in NumPy.
 * Checked against PyTorch's results for torchair's graphs.
 */
REG_OP(LessEqual)
    .INPUT(x1, TensorType::RealNumberType())
    .INPUT(x2, TensorType::RealNumberType())
    .OUTPUT(y, TensorType({DT_BOOL}))
    .OP_END_FACTORY_REG(LessEqual)

/**
 * `x1 > x2`, broadcast as in NumPy.
 * Checked against PyTorch's results for torchair's graphs.
 */
REG_OP(Greater)
    .INPUT(x1, TensorType::RealNumberType())
    .INPUT(x2, TensorType::RealNumberType())
    .OUTPUT(y, TensorType({DT_BOOL}))
    .OP_END_FACTORY_REG(Greater)

/**
 * `x1 >= x2`, broadcast as in NumPy.
 * Checked against PyTorch's results for torchair's graphs.
 */
REG_OP(GreaterEqual)
    .INPUT(x1, TensorType::RealNumberType())
    .INPUT(x2, TensorType::RealNumberType())
    .OUTPUT(y, TensorType({DT_BOOL}))
    .OP_END_FACTORY_REG(GreaterEqual)

/**
 * True where `x` is NaN.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(IsNan)
    .INPUT(x, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE}))
    .OUTPUT(y, TensorType({DT_BOOL}))
    .OP_END_FACTORY_REG(IsNan)

/**
 * True where `x` is an infinity of either sign.
 * Checked against PyTorch's results for torchair's graphs.
 */
REG_OP(IsInf)
    .INPUT(x, TensorType({DT_FLOAT16, DT_FLOAT, DT_DOUBLE, DT_BF16}))
    .OUTPUT(y, TensorType({DT_BOOL}))
    .OP_END_FACTORY_REG(IsInf)

/**
 * True where `x` is positive infinity.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(IsPosInf)
    .INPUT(x, TensorType({DT_FLOAT16, DT_FLOAT, DT_DOUBLE, DT_BF16}))
    .OUTPUT(y, TensorType({DT_BOOL}))
    .OP_END_FACTORY_REG(IsPosInf)

/**
 * True where `x` is negative infinity.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(IsNegInf)
    .INPUT(x, TensorType({DT_FLOAT16, DT_FLOAT, DT_DOUBLE, DT_BF16}))
    .OUTPUT(y, TensorType({DT_BOOL}))
    .OP_END_FACTORY_REG(IsNegInf)

/**
 * True where `x` is neither an infinity nor NaN.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(IsFinite)
    .INPUT(x, TensorType({DT_BF16, DT_FLOAT16, DT_FLOAT, DT_DOUBLE}))
    .OUTPUT(y, TensorType({DT_BOOL}))
    .OP_END_FACTORY_REG(IsFinite)

/**
 * True where both `x1` and `x2` are.
 * Checked against PyTorch's results for torchair's graphs.
 */
REG_OP(LogicalAnd)
    .INPUT(x1, TensorType({DT_BOOL}))
    .INPUT(x2, TensorType({DT_BOOL}))
    .OUTPUT(y, TensorType({DT_BOOL}))
    .OP_END_FACTORY_REG(LogicalAnd)

/**
 * True where `x1` or `x2` is.
 * Checked against PyTorch's results for torchair's graphs.
 */
REG_OP(LogicalOr)
    .INPUT(x1, TensorType({DT_BOOL}))
    .INPUT(x2, TensorType({DT_BOOL}))
    .OUTPUT(y, TensorType({DT_BOOL}))
    .OP_END_FACTORY_REG(LogicalOr)

/**
 * True where `x` is false.
 * Checked against PyTorch's results for torchair's graphs.
 */
REG_OP(LogicalNot)
    .INPUT(x, TensorType({DT_BOOL}))
    .OUTPUT(y, TensorType({DT_BOOL}))
    .OP_END_FACTORY_REG(LogicalNot)

/**
 * `x1 & x2`, on integers or bools.
 * Checked against PyTorch's results for torchair's graphs.
 */
REG_OP(BitwiseAnd)
    .INPUT(x1, TensorType::IntegerDataType())
    .INPUT(x2, TensorType::IntegerDataType())
    .OUTPUT(y, TensorType::IntegerDataType())
    .OP_END_FACTORY_REG(BitwiseAnd)

/**
 * `x1 | x2`, on integers or bools.
 * Checked against PyTorch's results for torchair's graphs.
 */
REG_OP(BitwiseOr)
    .INPUT(x1, TensorType::IntegerDataType())
    .INPUT(x2, TensorType::IntegerDataType())
    .OUTPUT(y, TensorType::IntegerDataType())
    .OP_END_FACTORY_REG(BitwiseOr)

/**
 * `x1 ^ x2`, on integers or bools.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(BitwiseXor)
    .INPUT(x1, TensorType::IntegerDataType())
    .INPUT(x2, TensorType::IntegerDataType())
    .OUTPUT(y, TensorType::IntegerDataType())
    .OP_END_FACTORY_REG(BitwiseXor)

/**
 * `~x`, on integers or bools.
 * Checked against PyTorch's results for torchair's graphs.
 */
REG_OP(Invert)
    .INPUT(x, TensorType::IntegerDataType())
    .OUTPUT(y, TensorType::IntegerDataType())
    .OP_END_FACTORY_REG(Invert)

/**
 * `x << y`. A count that is negative, or not below the width of the type, shifts every bit out.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(LeftShift)
    .INPUT(x, TensorType({DT_INT8, DT_INT16, DT_INT32, DT_INT64, DT_UINT8, DT_UINT16, DT_UINT32,
        DT_UINT64}))
    .INPUT(y, TensorType({DT_INT8, DT_INT16, DT_INT32, DT_INT64, DT_UINT8, DT_UINT16, DT_UINT32,
        DT_UINT64}))
    .OUTPUT(z, TensorType({DT_INT8, DT_INT16, DT_INT32, DT_INT64, DT_UINT8, DT_UINT16, DT_UINT32,
        DT_UINT64}))
    .OP_END_FACTORY_REG(LeftShift)

/**
 * `x >> y`, keeping the sign. A count that is negative, or not below the width of the type, shifts
 * every bit out.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(RightShift)
    .INPUT(x, TensorType({DT_INT8, DT_INT16, DT_INT32, DT_INT64, DT_UINT8, DT_UINT16, DT_UINT32,
        DT_UINT64}))
    .INPUT(y, TensorType({DT_INT8, DT_INT16, DT_INT32, DT_INT64, DT_UINT8, DT_UINT16, DT_UINT32,
        DT_UINT64}))
    .OUTPUT(z, TensorType({DT_INT8, DT_INT16, DT_INT32, DT_INT64, DT_UINT8, DT_UINT16, DT_UINT32,
        DT_UINT64}))
    .OP_END_FACTORY_REG(RightShift)

/**
 * `x1` where `condition` is true, otherwise `x2`. The two have one shape; `condition` has that
 * shape too, or is a scalar, or a vector over axis 0.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(Select)
    .INPUT(condition, TensorType({DT_BOOL}))
    .INPUT(x1, TensorType({TensorType::BasicType(), DT_BOOL, DT_STRING}))
    .INPUT(x2, TensorType({TensorType::BasicType(), DT_BOOL, DT_STRING}))
    .OUTPUT(y, TensorType({TensorType::BasicType(), DT_BOOL, DT_STRING}))
    .OP_END_FACTORY_REG(Select)

/**
 * `then` where `condition` is true, otherwise `else`; all three broadcast as in NumPy.
 * Checked against PyTorch's results for torchair's graphs.
 */
REG_OP(SelectV2)
    .INPUT(condition, TensorType({DT_BOOL}))
    .INPUT(then, TensorType::BasicType())
    .INPUT(else, TensorType::BasicType())
    .OUTPUT(result, TensorType::BasicType())
    .OP_END_FACTORY_REG(SelectV2)

/**
 * `x`, with `value` wherever `mask` is true; all three broadcast as in NumPy.
 * Checked against PyTorch's results for torchair's graphs.
 */
REG_OP(MaskedFill)
    .INPUT(x, TensorType({DT_FLOAT, DT_BF16, DT_FLOAT16, DT_INT8, DT_INT32, DT_INT64, DT_BOOL}))
    .INPUT(mask, TensorType({DT_BOOL}))
    .INPUT(value, TensorType({DT_FLOAT, DT_BF16, DT_FLOAT16, DT_INT8, DT_INT32, DT_INT64, DT_BOOL}))
    .OUTPUT(y, TensorType({DT_FLOAT, DT_BF16, DT_FLOAT16, DT_INT8, DT_INT32, DT_INT64, DT_BOOL}))
    .OP_END_FACTORY_REG(MaskedFill)

/**
 * Whether `abs(x1 - x2) <= tolerance`.
 * Checked against TensorFlow.
 */
REG_OP(ApproximateEqual)
    .INPUT(x1, TensorType::NumberType())
    .INPUT(x2, TensorType::NumberType())
    .OUTPUT(y, TensorType({DT_BOOL}))
    .ATTR(tolerance, Float, 1e-05)
    .OP_END_FACTORY_REG(ApproximateEqual)

/**
 * Whether `abs(x1 - x2) <= atol + rtol * abs(x2)`. An infinity is close only to itself, and NaN to
 * NaN only with `equal_nan`.
 * Checked against PyTorch.
 */
REG_OP(IsClose)
    .INPUT(x1, TensorType({BasicType, DT_BOOL, DT_BF16}))
    .INPUT(x2, TensorType({BasicType, DT_BOOL, DT_BF16}))
    .OUTPUT(y, TensorType({DT_BOOL}))
    .ATTR(rtol, Float, 1e-05)
    .ATTR(atol, Float, 1e-08)
    .ATTR(equal_nan, Bool, false)
    .OP_END_FACTORY_REG(IsClose)

/**
 * How many elements have `abs(x1 - x2) > atol + rtol * abs(x2)`, as a float32 scalar.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(DataCompare)
    .INPUT(x1, TensorType({DT_BF16, DT_FLOAT16, DT_FLOAT, DT_INT8, DT_UINT8, DT_INT32}))
    .INPUT(x2, TensorType({DT_BF16, DT_FLOAT16, DT_FLOAT, DT_INT8, DT_UINT8, DT_INT32}))
    .OUTPUT(num, TensorType({DT_FLOAT}))
    .ATTR(atol, Float, 1e-05)
    .ATTR(rtol, Float, 0.001)
    .OP_END_FACTORY_REG(DataCompare)

/**
 * A bool scalar: whether the tensors have one shape and equal elements. NaN equals nothing.
 * Checked against PyTorch.
 */
REG_OP(TensorEqual)
    .INPUT(input_x, TensorType({DT_FLOAT16, DT_FLOAT, DT_DOUBLE, DT_INT64, DT_INT32, DT_INT8,
        DT_UINT8, DT_BOOL, DT_BF16}))
    .INPUT(input_y, TensorType({DT_FLOAT16, DT_FLOAT, DT_DOUBLE, DT_INT64, DT_INT32, DT_INT8,
        DT_UINT8, DT_BOOL, DT_BF16}))
    .OUTPUT(output_z, TensorType({DT_BOOL}))
    .OP_END_FACTORY_REG(TensorEqual)

/**
 * A float16 mask `[num_step, batch, hidden_size]` that is 1 for the first `seq_length` steps of
 * each sequence, and then 0.
 * Checked against TensorFlow.
 */
REG_OP(RnnGenMask)
    .INPUT(seq_length, TensorType({DT_INT32}))
    .OUTPUT(seq_mask, TensorType({DT_FLOAT16}))
    .REQUIRED_ATTR(num_step, Int)
    .REQUIRED_ATTR(hidden_size, Int)
    .OP_END_FACTORY_REG(RnnGenMask)
