/**
 * Converts `x` to the type whose `DataType` number is `dst_type`. Floats round toward zero and
 * saturate in an integer type, with NaN as 0; integers wrap; anything but zero is true. A complex
 * number becomes a real one by losing its imaginary part.
 * Checked against PyTorch's results for torchair's graphs.
 */
REG_OP(Cast)
    .INPUT(x, TensorType({DT_BOOL, DT_FLOAT16, DT_FLOAT, DT_INT8, DT_INT32, DT_UINT32, DT_UINT8,
        DT_INT64, DT_UINT64, DT_INT16, DT_UINT16, DT_DOUBLE, DT_COMPLEX64, DT_COMPLEX128, DT_QINT8,
        DT_QUINT8, DT_QINT16, DT_QUINT16, DT_QINT32, DT_BF16, DT_UINT1}))
    .OUTPUT(y, TensorType({DT_BOOL, DT_FLOAT16, DT_FLOAT, DT_INT8, DT_INT32, DT_UINT32, DT_UINT8,
        DT_INT64, DT_UINT64, DT_INT16, DT_UINT16, DT_DOUBLE, DT_COMPLEX64, DT_COMPLEX128, DT_QINT8,
        DT_QUINT8, DT_QINT16, DT_QUINT16, DT_QINT32, DT_BF16, DT_COMPLEX32}))
    .REQUIRED_ATTR(dst_type, Int)
    .OP_END_FACTORY_REG(Cast)

/**
 * Converts `x` to the type of `target`, as `Cast`.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(CastLike)
    .INPUT(x, TensorType({TensorType::BasicType(), DT_BOOL, DT_STRING}))
    .INPUT(target, TensorType({TensorType::BasicType(), DT_BOOL, DT_STRING}))
    .OUTPUT(y, TensorType({TensorType::BasicType(), DT_BOOL, DT_STRING}))
    .OP_END_FACTORY_REG(CastLike)

/**
 * Reads the bytes of `x` as `type`. A narrower type adds a last axis, and a wider one consumes
 * it. With a file's `keep_dim`, the last axis is rescaled instead.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(Bitcast)
    .INPUT(x, TensorType({DT_BOOL, DT_FLOAT16, DT_FLOAT, DT_INT8, DT_INT32, DT_UINT32, DT_UINT8,
        DT_INT64, DT_UINT64, DT_INT16, DT_UINT16, DT_DOUBLE, DT_COMPLEX64, DT_COMPLEX128, DT_QINT8,
        DT_QUINT8, DT_QINT16, DT_QUINT16, DT_QINT32}))
    .OUTPUT(y, TensorType({DT_BOOL, DT_FLOAT16, DT_FLOAT, DT_INT8, DT_INT32, DT_UINT32, DT_UINT8,
        DT_INT64, DT_UINT64, DT_INT16, DT_UINT16, DT_DOUBLE, DT_COMPLEX64, DT_COMPLEX128, DT_QINT8,
        DT_QUINT8, DT_QINT16, DT_QUINT16, DT_QINT32}))
    .REQUIRED_ATTR(type, Type)
    .OP_END_FACTORY_REG(Bitcast)

/**
 * Zeros, in the shape and type of `x`.
 * Checked against PyTorch's results for torchair's graphs.
 */
REG_OP(ZerosLike)
    .INPUT(x, TensorType({TensorType::BasicType(), DT_VARIANT}))
    .OUTPUT(y, TensorType({TensorType::BasicType(), DT_VARIANT}))
    .OP_END_FACTORY_REG(ZerosLike)

/**
 * Ones, in the shape and type of `x`.
 * Checked against PyTorch's results for torchair's graphs.
 */
REG_OP(OnesLike)
    .INPUT(x, TensorType({DT_FLOAT16, DT_FLOAT, DT_DOUBLE, DT_INT8, DT_UINT8, DT_INT16, DT_UINT16,
        DT_INT32, DT_INT64, DT_COMPLEX128, DT_BOOL, DT_BF16}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT, DT_DOUBLE, DT_INT8, DT_UINT8, DT_INT16, DT_UINT16,
        DT_INT32, DT_INT64, DT_COMPLEX128, DT_BOOL, DT_BF16}))
    .OP_END_FACTORY_REG(OnesLike)

/**
 * `-x`.
 * Checked against PyTorch's results for torchair's graphs.
 */
REG_OP(Neg)
    .INPUT(x, TensorType({DT_BF16, DT_FLOAT16, DT_FLOAT, DT_DOUBLE, DT_INT32, DT_INT64,
        DT_COMPLEX64, DT_COMPLEX128}))
    .OUTPUT(y, TensorType({DT_BF16, DT_FLOAT16, DT_FLOAT, DT_DOUBLE, DT_INT32, DT_INT64,
        DT_COMPLEX64, DT_COMPLEX128}))
    .OP_END_FACTORY_REG(Neg)

/**
 * The absolute value of `x`. That of a complex number is a float.
 * Checked against PyTorch's results for torchair's graphs.
 */
REG_OP(Abs)
    .INPUT(x, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE, DT_INT8, DT_INT16, DT_INT32,
        DT_INT64}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE, DT_INT8, DT_INT16, DT_INT32,
        DT_INT64}))
    .OP_END_FACTORY_REG(Abs)

/**
 * -1, 0 or 1 by the sign of `x`; NaN stays NaN.
 * Checked against PyTorch's results for torchair's graphs.
 */
REG_OP(Sign)
    .INPUT(x, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE, DT_INT32, DT_INT64,
        DT_COMPLEX64, DT_COMPLEX128}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE, DT_INT32, DT_INT64,
        DT_COMPLEX64, DT_COMPLEX128}))
    .OP_END_FACTORY_REG(Sign)

/**
 * `x * x`.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(Square)
    .INPUT(x, TensorType({DT_DOUBLE, DT_FLOAT16, DT_FLOAT, DT_BF16, DT_INT32, DT_INT64,
        DT_COMPLEX64, DT_COMPLEX128}))
    .OUTPUT(y, TensorType({DT_DOUBLE, DT_FLOAT16, DT_FLOAT, DT_BF16, DT_INT32, DT_INT64,
        DT_COMPLEX64, DT_COMPLEX128}))
    .OP_END_FACTORY_REG(Square)

/**
 * `1 / x`. Integers and bools give float32.
 * Checked against PyTorch's results for torchair's graphs.
 */
REG_OP(Reciprocal)
    .INPUT(x, TensorType({DT_FLOAT, DT_DOUBLE, DT_INT32, DT_INT64, DT_FLOAT16, DT_COMPLEX64,
        DT_COMPLEX128, DT_BF16}))
    .OUTPUT(y, TensorType({DT_FLOAT, DT_DOUBLE, DT_INT32, DT_INT64, DT_FLOAT16, DT_COMPLEX64,
        DT_COMPLEX128, DT_BF16}))
    .OP_END_FACTORY_REG(Reciprocal)

/**
 * The square root of `x`.
 * Checked against PyTorch's results for torchair's graphs.
 */
REG_OP(Sqrt)
    .INPUT(x, TensorType({DT_BF16, DT_FLOAT, DT_FLOAT16, DT_DOUBLE, DT_COMPLEX64, DT_COMPLEX128}))
    .OUTPUT(y, TensorType({DT_BF16, DT_FLOAT, DT_FLOAT16, DT_DOUBLE, DT_COMPLEX64, DT_COMPLEX128}))
    .OP_END_FACTORY_REG(Sqrt)

/**
 * `1 / sqrt(x)`.
 * Checked against PyTorch's results for torchair's graphs.
 */
REG_OP(Rsqrt)
    .INPUT(x, TensorType::UnaryDataType())
    .OUTPUT(y, TensorType::UnaryDataType())
    .OP_END_FACTORY_REG(Rsqrt)

/**
 * `(scale * x + shift) ** power`.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(Power)
    .INPUT(x, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .ATTR(power, Float, 1.0)
    .ATTR(scale, Float, 1.0)
    .ATTR(shift, Float, 0.0)
    .OP_END_FACTORY_REG(Power)

/**
 * `base ** (scale * x + shift)`, where a `base` of -1 means e. Any other must be positive.
 * Checked against PyTorch's results for torchair's graphs.
 */
REG_OP(Exp)
    .INPUT(x, TensorType::UnaryDataType())
    .OUTPUT(y, TensorType::UnaryDataType())
    .ATTR(base, Float, -1.0)
    .ATTR(scale, Float, 1.0)
    .ATTR(shift, Float, 0.0)
    .OP_END_FACTORY_REG(Exp)

/**
 * `exp(x) - 1`, accurate near zero.
 * Checked against PyTorch's results for torchair's graphs.
 */
REG_OP(Expm1)
    .INPUT(x, TensorType::UnaryDataType())
    .OUTPUT(y, TensorType::UnaryDataType())
    .OP_END_FACTORY_REG(Expm1)

/**
 * The logarithm of `scale * x + shift` in `base`, where -1 means e. Any other must be positive.
 * Integers give float32.
 * Checked against PyTorch's results for torchair's graphs.
 */
REG_OP(Log)
    .INPUT(x, TensorType({DT_UINT8, DT_INT8, DT_INT16, DT_INT32, DT_INT64, DT_FLOAT, DT_DOUBLE,
        DT_FLOAT16, DT_BF16, DT_BOOL, DT_COMPLEX64, DT_COMPLEX128}))
    .OUTPUT(y, TensorType::UnaryDataType())
    .ATTR(base, Float, -1.0)
    .ATTR(scale, Float, 1.0)
    .ATTR(shift, Float, 0.0)
    .OP_END_FACTORY_REG(Log)

/**
 * `log(1 + x)`, accurate near zero.
 * Checked against PyTorch's results for torchair's graphs.
 */
REG_OP(Log1p)
    .INPUT(x, TensorType::UnaryDataType())
    .OUTPUT(y, TensorType::UnaryDataType())
    .OP_END_FACTORY_REG(Log1p)

/**
 * The error function of `x`.
 * Checked against PyTorch's results for torchair's graphs.
 */
REG_OP(Erf)
    .INPUT(x, TensorType({TensorType::FloatingDataType(), DT_BF16}))
    .OUTPUT(y, TensorType({TensorType::FloatingDataType(), DT_BF16}))
    .OP_END_FACTORY_REG(Erf)

/**
 * Rounds `x` down.
 * Checked against PyTorch's results for torchair's graphs.
 */
REG_OP(Floor)
    .INPUT(x, TensorType({TensorType::FloatingDataType(), DT_BF16}))
    .OUTPUT(y, TensorType({TensorType::FloatingDataType(), DT_BF16}))
    .OP_END_FACTORY_REG(Floor)

/**
 * Rounds `x` up.
 * Checked against PyTorch's results for torchair's graphs.
 */
REG_OP(Ceil)
    .INPUT(x, TensorType({TensorType::FloatingDataType(), DT_BF16}))
    .OUTPUT(y, TensorType({TensorType::FloatingDataType(), DT_BF16}))
    .OP_END_FACTORY_REG(Ceil)

/**
 * Rounds `input_x` toward zero.
 * Checked against PyTorch's results for torchair's graphs.
 */
REG_OP(Trunc)
    .INPUT(input_x, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_INT8, DT_INT32, DT_UINT8}))
    .OUTPUT(output_y, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_INT8, DT_INT32, DT_UINT8}))
    .OP_END_FACTORY_REG(Trunc)

/**
 * Rounds `x` to `decimals` decimal places, with ties to even.
 * Checked against PyTorch's results for torchair's graphs.
 */
REG_OP(Round)
    .INPUT(x, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_INT32, DT_INT64, DT_DOUBLE,
        DT_COMPLEX64, DT_COMPLEX128}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_INT32, DT_INT64, DT_DOUBLE,
        DT_COMPLEX64, DT_COMPLEX128}))
    .ATTR(decimals, Int, 0)
    .OP_END_FACTORY_REG(Round)

/**
 * Rounds `x` to a whole number, with ties to even.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(Rint)
    .INPUT(x, TensorType({DT_FLOAT16, DT_FLOAT, DT_DOUBLE, DT_BF16}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT, DT_DOUBLE, DT_BF16}))
    .OP_END_FACTORY_REG(Rint)

/**
 * Replaces NaN and the two infinities by the given numbers.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(NanToNum)
    .INPUT(x, TensorType({DT_BF16, DT_FLOAT16, DT_FLOAT}))
    .OUTPUT(y, TensorType({DT_BF16, DT_FLOAT16, DT_FLOAT}))
    .REQUIRED_ATTR(nan, Float)
    .REQUIRED_ATTR(posinf, Float)
    .REQUIRED_ATTR(neginf, Float)
    .OP_END_FACTORY_REG(NanToNum)

/**
 * The sine of `x`, which is in radians.
 * Checked against PyTorch's results for torchair's graphs.
 */
REG_OP(Sin)
    .INPUT(x, TensorType::UnaryDataType())
    .OUTPUT(y, TensorType::UnaryDataType())
    .OP_END_FACTORY_REG(Sin)

/**
 * The cosine of `x`, which is in radians.
 * Checked against PyTorch's results for torchair's graphs.
 */
REG_OP(Cos)
    .INPUT(x, TensorType::UnaryDataType())
    .OUTPUT(y, TensorType::UnaryDataType())
    .OP_END_FACTORY_REG(Cos)

/**
 * The tangent of `x`, which is in radians. Integers give float32.
 * Checked against PyTorch's results for torchair's graphs.
 */
REG_OP(Tan)
    .INPUT(x, TensorType({DT_FLOAT, DT_BF16, DT_FLOAT16, DT_DOUBLE, DT_COMPLEX64, DT_COMPLEX128,
        DT_INT32, DT_INT64}))
    .OUTPUT(y, TensorType({DT_FLOAT, DT_BF16, DT_FLOAT16, DT_DOUBLE, DT_COMPLEX64, DT_COMPLEX128,
        DT_INT32, DT_INT64}))
    .OP_END_FACTORY_REG(Tan)

/**
 * The inverse sine of `x`. Integers give float32.
 * Checked against PyTorch's results for torchair's graphs.
 */
REG_OP(Asin)
    .INPUT(x, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16, DT_DOUBLE, DT_INT32, DT_INT64,
        DT_COMPLEX64, DT_COMPLEX128}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16, DT_DOUBLE, DT_INT32, DT_INT64,
        DT_COMPLEX64, DT_COMPLEX128}))
    .OP_END_FACTORY_REG(Asin)

/**
 * The inverse cosine of `x`. Integers give float32.
 * Checked against PyTorch's results for torchair's graphs.
 */
REG_OP(Acos)
    .INPUT(x, TensorType({DT_BF16, DT_FLOAT16, DT_FLOAT, DT_DOUBLE, DT_INT32, DT_INT64,
        DT_COMPLEX64, DT_COMPLEX128}))
    .OUTPUT(y, TensorType({DT_BF16, DT_FLOAT16, DT_FLOAT, DT_DOUBLE, DT_INT32, DT_INT64,
        DT_COMPLEX64, DT_COMPLEX128}))
    .OP_END_FACTORY_REG(Acos)

/**
 * The inverse tangent of `x`.
 * Checked against PyTorch's results for torchair's graphs.
 */
REG_OP(Atan)
    .INPUT(x, TensorType::UnaryDataType())
    .OUTPUT(y, TensorType::UnaryDataType())
    .OP_END_FACTORY_REG(Atan)

/**
 * The hyperbolic sine of `x`.
 * Checked against PyTorch's results for torchair's graphs.
 */
REG_OP(Sinh)
    .INPUT(x, TensorType::UnaryDataType())
    .OUTPUT(y, TensorType::UnaryDataType())
    .OP_END_FACTORY_REG(Sinh)

/**
 * The hyperbolic cosine of `x`.
 * Checked against PyTorch's results for torchair's graphs.
 */
REG_OP(Cosh)
    .INPUT(x, TensorType::UnaryDataType())
    .OUTPUT(y, TensorType::UnaryDataType())
    .OP_END_FACTORY_REG(Cosh)

/**
 * The inverse hyperbolic sine of `x`.
 * Checked against PyTorch's results for torchair's graphs.
 */
REG_OP(Asinh)
    .INPUT(x, TensorType::UnaryDataType())
    .OUTPUT(y, TensorType::UnaryDataType())
    .OP_END_FACTORY_REG(Asinh)

/**
 * The inverse hyperbolic cosine of `x`.
 * Checked against PyTorch's results for torchair's graphs.
 */
REG_OP(Acosh)
    .INPUT(x, TensorType::UnaryDataType())
    .OUTPUT(y, TensorType::UnaryDataType())
    .OP_END_FACTORY_REG(Acosh)

/**
 * The inverse hyperbolic tangent of `x`.
 * Checked against PyTorch's results for torchair's graphs.
 */
REG_OP(Atanh)
    .INPUT(x, TensorType::UnaryDataType())
    .OUTPUT(y, TensorType::UnaryDataType())
    .OP_END_FACTORY_REG(Atanh)

/**
 * `1 / x`, in the type of `x`. An integer quotient rounds toward zero.
 * Checked against TensorFlow.
 */
REG_OP(Inv)
    .INPUT(x, TensorType({DT_FLOAT16, DT_FLOAT, DT_DOUBLE, DT_INT32, DT_INT64, DT_COMPLEX64,
        DT_COMPLEX128, DT_BF16}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT, DT_INT32, DT_BF16}))
    .OP_END_FACTORY_REG(Inv)

/**
 * A tensor like `x` that holds `value` everywhere.
 * Checked against PyTorch.
 */
REG_OP(Fills)
    .INPUT(x, TensorType({BasicType, DT_BOOL}))
    .OUTPUT(y, TensorType({BasicType, DT_BOOL}))
    .REQUIRED_ATTR(value, Float)
    .OP_END_FACTORY_REG(Fills)

/**
 * `x / pixel`, computed in float32 and given as float16.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(AdaCast)
    .INPUT(x, "T1")
    .OUTPUT(y, "T2")
    .ATTR(pixel, Int, 65535)
    .DATATYPE(T1, TensorType({DT_UINT16}))
    .DATATYPE(T2, TensorType({DT_FLOAT16}))
    .OP_END_FACTORY_REG(AdaCast)

/**
 * A copy of `x`.
 * Checked against TensorFlow.
 */
REG_OP(TensorRedirect)
    .INPUT(x, TensorType({DT_FLOAT16, DT_FLOAT, DT_INT8, DT_INT32, DT_UINT8, DT_INT64, DT_INT16,
        DT_UINT16, DT_UINT64, DT_UINT32, DT_BF16}))
    .OUTPUT(output_x, TensorType({DT_FLOAT16, DT_FLOAT, DT_INT8, DT_INT32, DT_UINT8, DT_INT64,
        DT_INT16, DT_UINT16, DT_UINT64, DT_UINT32, DT_BF16}))
    .OP_END_FACTORY_REG(TensorRedirect)
