// Complex.

/**
 * `real + 1j * imag`, of float32 or float64 parts that broadcast. The parts decide the width of the
 * result; a `Tout` other than the default must be the number of that type.
 * Checked against TensorFlow and PyTorch's results for torchair's graphs.
 */
REG_OP(Complex)
    .INPUT(real, "T")
    .INPUT(imag, "T")
    .OUTPUT(out, "Tout")
    .ATTR(Tout, Int, 16)
    .DATATYPE(T, TensorType({DT_FLOAT16, DT_FLOAT, DT_DOUBLE}))
    .DATATYPE(Tout, TensorType({DT_COMPLEX32, DT_COMPLEX64, DT_COMPLEX128}))
    .OP_END_FACTORY_REG(Complex)

/**
 * The real part, in the width of `input`. A float passes through. A `Tout` other than the default
 * must be the number of the result's type.
 * Checked against TensorFlow and PyTorch's results for torchair's graphs.
 */
REG_OP(Real)
    .INPUT(input, "TSrc")
    .OUTPUT(output, "Tout")
    .ATTR(Tout, Int, 0)
    .DATATYPE(TSrc, TensorType({DT_FLOAT16, DT_FLOAT, DT_COMPLEX32, DT_COMPLEX64, DT_COMPLEX128}))
    .DATATYPE(Tout, TensorType({DT_FLOAT16, DT_FLOAT, DT_DOUBLE}))
    .OP_END_FACTORY_REG(Real)

/**
 * The imaginary part, in the width of `input`, which is 0 for a float. A `Tout` other than the
 * default must be the result's type.
 * Checked against TensorFlow and PyTorch's results for torchair's graphs.
 */
REG_OP(Imag)
    .INPUT(input, TensorType({DT_COMPLEX64, DT_COMPLEX128}))
    .OUTPUT(output, TensorType({DT_FLOAT, DT_DOUBLE}))
    .ATTR(Tout, Type, DT_FLOAT)
    .OP_END_FACTORY_REG(Imag)

/**
 * The distance from 0, in the width of `x`, with no overflow on the way. A `Tout` other than the
 * default must be the result's type.
 * Checked against TensorFlow.
 */
REG_OP(ComplexAbs)
    .INPUT(x, TensorType({DT_COMPLEX32, DT_COMPLEX64, DT_COMPLEX128}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT, DT_DOUBLE}))
    .ATTR(Tout, Type, DT_FLOAT)
    .OP_END_FACTORY_REG(ComplexAbs)

/**
 * `atan2(imag, real)`, from -pi to pi, in the width of `input`. A `Tout` other than the default
 * must be the result's type.
 * Checked against TensorFlow.
 */
REG_OP(Angle)
    .INPUT(input, TensorType({DT_COMPLEX64, DT_COMPLEX128}))
    .OUTPUT(output, TensorType({DT_FLOAT, DT_DOUBLE}))
    .ATTR(Tout, Type, DT_FLOAT)
    .OP_END_FACTORY_REG(Angle)

/**
 * As Angle, for any type. A real number gives pi if it is negative, and otherwise 0. Integers and
 * bools give float32.
 * Checked against PyTorch.
 */
REG_OP(AngleV2)
    .INPUT(x, TensorType({DT_FLOAT16, DT_FLOAT, DT_COMPLEX64, DT_BOOL, DT_UINT8, DT_INT8, DT_INT16,
        DT_INT32, DT_INT64}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT}))
    .OP_END_FACTORY_REG(AngleV2)

/**
 * The complex conjugate. A real tensor passes through.
 * Checked against TensorFlow.
 */
REG_OP(Conj)
    .INPUT(input, TensorType({DT_COMPLEX64, DT_COMPLEX128}))
    .OUTPUT(output, TensorType({DT_COMPLEX64, DT_COMPLEX128}))
    .OP_END_FACTORY_REG(Conj)

/**
 * The conjugate of Transpose's result: axis `i` of `y` is axis `perm[i]` of `x`.
 * Checked against TensorFlow.
 */
REG_OP(ConjugateTranspose)
    .INPUT(x, TensorType::BasicType())
    .INPUT(perm, TensorType::IndexNumberType())
    .OUTPUT(y, TensorType::BasicType())
    .OP_END_FACTORY_REG(ConjugateTranspose)
