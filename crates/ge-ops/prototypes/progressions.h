// Progressions.

/**
 * `num` evenly spaced numbers from `start` to `stop`, both included; a single one is `start`. They
 * are computed in float64. Integer ends, which torchair sends, give float32.
 * Checked against TensorFlow and PyTorch's results for torchair's graphs.
 */
REG_OP(LinSpace)
    .INPUT(start, TensorType({DT_FLOAT, DT_DOUBLE}))
    .INPUT(stop, TensorType({DT_FLOAT, DT_DOUBLE}))
    .INPUT(num, TensorType::IndexNumberType())
    .OUTPUT(output, TensorType({DT_FLOAT, DT_DOUBLE}))
    .OP_END_FACTORY_REG(LinSpace)

/**
 * `LinSpace` at the steps `assist`, which normally counts from 0 to `num` - 1.
 * Checked against TensorFlow.
 */
REG_OP(LinSpaceD)
    .INPUT(assist, TensorType({DT_FLOAT}))
    .INPUT(start, TensorType({DT_FLOAT}))
    .INPUT(stop, TensorType({DT_FLOAT}))
    .INPUT(num, TensorType::IndexNumberType())
    .OUTPUT(output, TensorType({DT_FLOAT}))
    .OP_END_FACTORY_REG(LinSpaceD)

/**
 * `base` to the power of `steps` evenly spaced numbers from `start` to `end`. The result has the
 * shape and the type of `assist`, whose data are not read; `dtype` has no effect.
 * Checked against PyTorch.
 */
REG_OP(LogSpaceD)
    .INPUT(assist, TensorType({DT_FLOAT, DT_FLOAT16}))
    .OUTPUT(y, TensorType({DT_FLOAT, DT_FLOAT16}))
    .REQUIRED_ATTR(start, Float)
    .REQUIRED_ATTR(end, Float)
    .ATTR(steps, Int, 100)
    .ATTR(base, Float, 10.0)
    .ATTR(dtype, Int, 1)
    .OP_END_FACTORY_REG(LogSpaceD)

/**
 * `x * delta + start`, in the type of `x`. That is `Range` if `x` counts from 0, with as many
 * elements as `limit` allows; `limit` itself is not read.
 * Checked against TensorFlow.
 */
REG_OP(RangeD)
    .INPUT(x, TensorType({DT_FLOAT, DT_INT32}))
    .OUTPUT(y, TensorType({DT_FLOAT, DT_INT32}))
    .REQUIRED_ATTR(start, Float)
    .REQUIRED_ATTR(limit, Float)
    .REQUIRED_ATTR(delta, Float)
    .OP_END_FACTORY_REG(RangeD)

/**
 * A float32 matrix `[time_step, batch_size]` whose first row is 0 and whose others are 1.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(ContinuationIndicator)
    .OUTPUT(y, TensorType({DT_FLOAT}))
    .REQUIRED_ATTR(time_step, Int)
    .REQUIRED_ATTR(batch_size, Int)
    .OP_END_FACTORY_REG(ContinuationIndicator)
