// Special.

/**
 * `1 - erf(x)`, which keeps its digits far into the tail.
 * Checked against TensorFlow and SciPy.
 */
REG_OP(Erfc)
    .INPUT(x, TensorType({FloatingDataType, DT_BF16}))
    .OUTPUT(y, TensorType({FloatingDataType, DT_BF16}))
    .OP_END_FACTORY_REG(Erfc)

/**
 * The inverse of the error function: infinite at -1 and 1, and NaN beyond them.
 * Checked against PyTorch and SciPy.
 */
REG_OP(Erfinv)
    .INPUT(input_x, TensorType({DT_FLOAT, DT_FLOAT16, DT_BF16}))
    .OUTPUT(output_y, TensorType({DT_FLOAT, DT_FLOAT16, DT_BF16}))
    .OP_END_FACTORY_REG(Erfinv)

/**
 * The quantile of the standard normal distribution at the probability `x`. It is NaN outside 0 to
 * 1.
 * Checked against TensorFlow and SciPy.
 */
REG_OP(Ndtri)
    .INPUT(x, TensorType({DT_BF16, DT_FLOAT16, DT_FLOAT, DT_DOUBLE}))
    .OUTPUT(y, TensorType({DT_BF16, DT_FLOAT16, DT_FLOAT, DT_DOUBLE}))
    .OP_END_FACTORY_REG(Ndtri)

/**
 * The logarithm of the absolute value of the gamma function. It is infinite at 0 and at the
 * negative integers.
 * Checked against TensorFlow and SciPy.
 */
REG_OP(Lgamma)
    .INPUT(x, TensorType({DT_FLOAT, DT_DOUBLE, DT_FLOAT16}))
    .OUTPUT(y, TensorType({DT_FLOAT, DT_DOUBLE, DT_FLOAT16}))
    .OP_END_FACTORY_REG(Lgamma)

/**
 * The derivative of Lgamma. It is NaN at 0 and at the negative integers.
 * Checked against TensorFlow and SciPy.
 */
REG_OP(Digamma)
    .INPUT(x, TensorType({DT_FLOAT, DT_DOUBLE, DT_FLOAT16}))
    .OUTPUT(y, TensorType({DT_FLOAT, DT_DOUBLE, DT_FLOAT16}))
    .OP_END_FACTORY_REG(Digamma)

/**
 * Hurwitz's zeta function: the sum of `(q + k) ** -x` over `k` from 0. It is NaN for `x` below 1,
 * and for a negative `q` unless `x` is whole. The operands broadcast.
 * Checked against TensorFlow and SciPy.
 */
REG_OP(Zeta)
    .INPUT(x, TensorType({DT_DOUBLE, DT_FLOAT}))
    .INPUT(q, TensorType({DT_DOUBLE, DT_FLOAT}))
    .OUTPUT(z, TensorType({DT_DOUBLE, DT_FLOAT}))
    .OP_END_FACTORY_REG(Zeta)

/**
 * The regularised lower incomplete gamma function `P(a, x)`. It is NaN unless `a > 0` and `x >= 0`.
 * The operands broadcast.
 * Checked against TensorFlow and SciPy.
 */
REG_OP(Igamma)
    .INPUT(a, TensorType({DT_FLOAT, DT_DOUBLE}))
    .INPUT(x, TensorType({DT_FLOAT, DT_DOUBLE}))
    .OUTPUT(z, TensorType({DT_FLOAT, DT_DOUBLE}))
    .OP_END_FACTORY_REG(Igamma)

/**
 * `1 - Igamma(a, x)`, which keeps its digits far into the tail.
 * Checked against TensorFlow and SciPy.
 */
REG_OP(Igammac)
    .INPUT(a, TensorType({DT_FLOAT, DT_DOUBLE}))
    .INPUT(x, TensorType({DT_FLOAT, DT_DOUBLE}))
    .OUTPUT(z, TensorType({DT_FLOAT, DT_DOUBLE}))
    .OP_END_FACTORY_REG(Igammac)

/**
 * The derivative of `Igamma(a, x)` with respect to `a`.
 * Checked against TensorFlow and SciPy.
 */
REG_OP(IgammaGradA)
    .INPUT(a, TensorType({DT_FLOAT, DT_DOUBLE}))
    .INPUT(x, TensorType({DT_FLOAT, DT_DOUBLE}))
    .OUTPUT(z, TensorType({DT_FLOAT, DT_DOUBLE}))
    .OP_END_FACTORY_REG(IgammaGradA)

/**
 * The regularised incomplete beta function. It is NaN unless `a` and `b` are positive and `x` is
 * from 0 to 1. The operands broadcast.
 * Checked against TensorFlow and SciPy.
 */
REG_OP(Betainc)
    .INPUT(a, TensorType({DT_DOUBLE, DT_FLOAT}))
    .INPUT(b, TensorType({DT_DOUBLE, DT_FLOAT}))
    .INPUT(x, TensorType({DT_DOUBLE, DT_FLOAT}))
    .OUTPUT(z, TensorType({DT_DOUBLE, DT_FLOAT}))
    .OP_END_FACTORY_REG(Betainc)

/**
 * The modified Bessel function of the first kind and of order 0, times `exp(-abs(x))`.
 * Checked against TensorFlow and SciPy.
 */
REG_OP(BesselI0e)
    .INPUT(x, TensorType({FloatingDataType, DT_BF16}))
    .OUTPUT(y, TensorType({FloatingDataType, DT_BF16}))
    .OP_END_FACTORY_REG(BesselI0e)

/**
 * The modified Bessel function of the first kind and of order 1, times `exp(-abs(x))`.
 * Checked against TensorFlow and SciPy.
 */
REG_OP(BesselI1e)
    .INPUT(x, TensorType({FloatingDataType, DT_BF16}))
    .OUTPUT(y, TensorType({FloatingDataType, DT_BF16}))
    .OP_END_FACTORY_REG(BesselI1e)

/**
 * Dawson's function: `exp(-x ** 2)` times the integral of `exp(t ** 2)` from 0 to `x`.
 * Checked against TensorFlow and SciPy.
 */
REG_OP(Dawsn)
    .INPUT(x, TensorType({DT_BF16, DT_FLOAT16, DT_FLOAT, DT_DOUBLE}))
    .OUTPUT(y, TensorType({DT_BF16, DT_FLOAT16, DT_FLOAT, DT_DOUBLE}))
    .OP_END_FACTORY_REG(Dawsn)

/**
 * The exponential integral `Ei(x)`. It is NaN for a negative `x`.
 * Checked against TensorFlow and SciPy.
 */
REG_OP(Expint)
    .INPUT(x, TensorType({DT_BF16, DT_FLOAT16, DT_FLOAT, DT_DOUBLE}))
    .OUTPUT(y, TensorType({DT_BF16, DT_FLOAT16, DT_FLOAT, DT_DOUBLE}))
    .OP_END_FACTORY_REG(Expint)

/**
 * The integral of `log(t) / (1 - t)` from 1 to `x`, which is the dilogarithm of `1 - x`. It is NaN
 * for a negative `x`.
 * Checked against TensorFlow and SciPy.
 */
REG_OP(Spence)
    .INPUT(x, TensorType({DT_BF16, DT_FLOAT16, DT_FLOAT, DT_DOUBLE}))
    .OUTPUT(y, TensorType({DT_BF16, DT_FLOAT16, DT_FLOAT, DT_DOUBLE}))
    .OP_END_FACTORY_REG(Spence)

/**
 * The integral of `cos(pi * t ** 2 / 2)` from 0 to `x`.
 * Checked against TensorFlow and SciPy.
 */
REG_OP(FresnelCos)
    .INPUT(x, TensorType({DT_BF16, DT_FLOAT16, DT_FLOAT, DT_DOUBLE}))
    .OUTPUT(y, TensorType({DT_BF16, DT_FLOAT16, DT_FLOAT, DT_DOUBLE}))
    .OP_END_FACTORY_REG(FresnelCos)

/**
 * The integral of `sin(pi * t ** 2 / 2)` from 0 to `x`.
 * Checked against TensorFlow and SciPy.
 */
REG_OP(FresnelSin)
    .INPUT(x, TensorType({DT_BF16, DT_FLOAT16, DT_FLOAT, DT_DOUBLE}))
    .OUTPUT(y, TensorType({DT_BF16, DT_FLOAT16, DT_FLOAT, DT_DOUBLE}))
    .OP_END_FACTORY_REG(FresnelSin)

/**
 * The float beside `x1` in the direction of `x2`, or `x2` if they are equal. The operands
 * broadcast.
 * Checked against TensorFlow.
 */
REG_OP(NextAfter)
    .INPUT(x1, TensorType({DT_FLOAT, DT_DOUBLE}))
    .INPUT(x2, TensorType({DT_FLOAT, DT_DOUBLE}))
    .OUTPUT(output, TensorType({DT_FLOAT, DT_DOUBLE}))
    .OP_END_FACTORY_REG(NextAfter)

/**
 * How many bits of each integer are set, as uint8. A negative one counts in two's complement.
 * Checked against TensorFlow.
 */
REG_OP(PopulationCount)
    .INPUT(x, TensorType::IntegerDataType())
    .OUTPUT(y, TensorType({DT_UINT8}))
    .OP_END_FACTORY_REG(PopulationCount)

/**
 * The greatest common divisor of two integers, whatever their signs. That of two zeros is 0. The
 * operands broadcast.
 * Checked against PyTorch.
 */
REG_OP(Gcd)
    .INPUT(x1, "T")
    .INPUT(x2, "T")
    .OUTPUT(y, "T")
    .DATATYPE(T, TensorType({DT_INT16, DT_INT32, DT_INT64}))
    .OP_END_FACTORY_REG(Gcd)
