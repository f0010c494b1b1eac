/**
 * `max(x, 0)`; NaN stays NaN.
 * Checked against PyTorch's results for torchair's graphs.
 */
REG_OP(Relu)
    .INPUT(x, TensorType({DT_FLOAT, DT_FLOAT16, DT_DOUBLE, DT_INT8, DT_INT32, DT_INT16, DT_INT64,
        DT_UINT8, DT_UINT16, DT_QINT8, DT_BF16}))
    .OUTPUT(y, TensorType({DT_FLOAT, DT_FLOAT16, DT_DOUBLE, DT_INT8, DT_INT32, DT_INT16, DT_INT64,
        DT_UINT8, DT_UINT16, DT_QINT8, DT_BF16}))
    .OP_END_FACTORY_REG(Relu)

/**
 * `min(max(x, 0), 6)`.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(Relu6)
    .INPUT(x, TensorType::RealNumberType())
    .OUTPUT(y, TensorType::RealNumberType())
    .OP_END_FACTORY_REG(Relu6)

/**
 * `x` above zero, otherwise `negative_slope * x`. Note that the slope defaults to 0.
 * Checked against PyTorch's results for torchair's graphs.
 */
REG_OP(LeakyRelu)
    .INPUT(x, TensorType({DT_FLOAT, DT_FLOAT16, DT_DOUBLE, DT_BF16}))
    .OUTPUT(y, TensorType({DT_FLOAT, DT_FLOAT16, DT_DOUBLE, DT_BF16}))
    .ATTR(negative_slope, Float, 0.0)
    .OP_END_FACTORY_REG(LeakyRelu)

/**
 * `x` above zero, otherwise `weight * x`. `weight` is one value, a vector over the channels
 * (axis 1, unless the layout of `x` puts them last), or a tensor of higher rank that broadcasts
 * to `x`.
 * Checked against PyTorch's results for torchair's graphs.
 */
REG_OP(PRelu)
    .INPUT(x, TensorType({DT_FLOAT, DT_FLOAT16, DT_BF16}))
    .INPUT(weight, TensorType({DT_FLOAT, DT_FLOAT16, DT_BF16}))
    .OUTPUT(y, TensorType({DT_FLOAT, DT_FLOAT16, DT_BF16}))
    .OP_END_FACTORY_REG(PRelu)

/**
 * `x` above `alpha`, otherwise 0.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(ThresholdedRelu)
    .INPUT(x, TensorType({DT_FLOAT16, DT_FLOAT}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT}))
    .ATTR(alpha, Float, 1.0)
    .OP_END_FACTORY_REG(ThresholdedRelu)

/**
 * `scale * x` above zero, otherwise `scale * alpha * (exp(input_scale * x) - 1)`.
 * Checked against PyTorch's results for torchair's graphs.
 */
REG_OP(Elu)
    .INPUT(x, TensorType({TensorType::FloatingDataType(), DT_BF16}))
    .OUTPUT(y, TensorType({TensorType::FloatingDataType(), DT_BF16}))
    .ATTR(alpha, Float, 1.0)
    .ATTR(scale, Float, 1.0)
    .ATTR(input_scale, Float, 1.0)
    .OP_END_FACTORY_REG(Elu)

/**
 * `Elu` with the self-normalising constants: `alpha` 1.67326 and `scale` 1.05070.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(Selu)
    .INPUT(x, TensorType({DT_FLOAT16, DT_FLOAT, DT_DOUBLE, DT_INT8, DT_INT32, DT_BF16}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT, DT_DOUBLE, DT_INT8, DT_INT32, DT_BF16}))
    .OP_END_FACTORY_REG(Selu)

/**
 * `x` above zero, otherwise `alpha * (exp(x / alpha) - 1)`.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(CeluV2)
    .INPUT(x, TensorType({DT_FLOAT, DT_FLOAT16, DT_BF16}))
    .OUTPUT(y, TensorType({DT_FLOAT, DT_FLOAT16, DT_BF16}))
    .ATTR(alpha, Float, 1.0)
    .OP_END_FACTORY_REG(CeluV2)

/**
 * `input_x - bias` above `lambd`, `input_x + bias` below `-lambd`, and 0 between.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(Shrink)
    .INPUT(input_x, TensorType({DT_FLOAT16, DT_FLOAT}))
    .OUTPUT(output_y, TensorType({DT_FLOAT16, DT_FLOAT}))
    .ATTR(lambd, Float, 0.5)
    .ATTR(bias, Float, 0.0)
    .OP_END_FACTORY_REG(Shrink)

/**
 * `1 / (1 + exp(-x))`.
 * Checked against PyTorch's results for torchair's graphs.
 */
REG_OP(Sigmoid)
    .INPUT(x, TensorType::UnaryDataType())
    .OUTPUT(y, TensorType::UnaryDataType())
    .OP_END_FACTORY_REG(Sigmoid)

/**
 * `log(sigmoid(x))`, without overflow.
 * Checked against PyTorch's results for torchair's graphs.
 */
REG_OP(LogSigmoid)
    .INPUT(x, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .OP_END_FACTORY_REG(LogSigmoid)

/**
 * `alpha * input_x + beta`, limited to the range 0 to 1. Integers give float32.
 * Checked against PyTorch's results for torchair's graphs.
 */
REG_OP(HardSigmoid)
    .INPUT(input_x, TensorType({DT_FLOAT, DT_FLOAT16, DT_INT32, DT_BF16}))
    .OUTPUT(output_y, TensorType({DT_FLOAT, DT_FLOAT16, DT_BF16}))
    .ATTR(alpha, Float, 0.16666666)
    .ATTR(beta, Float, 0.5)
    .OP_END_FACTORY_REG(HardSigmoid)

/**
 * The hyperbolic tangent of `x`.
 * Checked against PyTorch's results for torchair's graphs.
 */
REG_OP(Tanh)
    .INPUT(x, TensorType::UnaryDataType())
    .OUTPUT(y, TensorType::UnaryDataType())
    .OP_END_FACTORY_REG(Tanh)

/**
 * `log(1 + exp(x))`, without overflow.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(Softplus)
    .INPUT(x, TensorType({TensorType::FloatingDataType(), DT_BF16}))
    .OUTPUT(y, TensorType({TensorType::FloatingDataType(), DT_BF16}))
    .OP_END_FACTORY_REG(Softplus)

/**
 * `x / (1 + |x|)`.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(Softsign)
    .INPUT(x, TensorType({TensorType::FloatingDataType(), DT_BF16}))
    .OUTPUT(y, TensorType({TensorType::FloatingDataType(), DT_BF16}))
    .OP_END_FACTORY_REG(Softsign)

/**
 * `x * sigmoid(scale * x)`, which is SiLU.
 * Checked against PyTorch's results for torchair's graphs.
 */
REG_OP(Swish)
    .INPUT(x, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .ATTR(scale, Float, 1.0)
    .OP_END_FACTORY_REG(Swish)

/**
 * `x * relu6(x + 3) / 6`.
 * Checked against PyTorch's results for torchair's graphs.
 */
REG_OP(HardSwish)
    .INPUT(x, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .OP_END_FACTORY_REG(HardSwish)

/**
 * `x * tanh(softplus(x))`.
 * Checked against PyTorch's results for torchair's graphs.
 */
REG_OP(Mish)
    .INPUT(x, TensorType({DT_FLOAT, DT_FLOAT16, DT_BF16}))
    .OUTPUT(y, TensorType({DT_FLOAT, DT_FLOAT16, DT_BF16}))
    .OP_END_FACTORY_REG(Mish)

/**
 * `x * Phi(x)`, in the exact form that uses the error function.
 * Checked against PyTorch's results for torchair's graphs.
 */
REG_OP(Gelu)
    .INPUT(x, TensorType({DT_BF16, DT_FLOAT16, DT_FLOAT}))
    .OUTPUT(y, TensorType({DT_BF16, DT_FLOAT16, DT_FLOAT}))
    .OP_END_FACTORY_REG(Gelu)

/**
 * Gelu if `approximate` is none, and its tanh form if that is tanh.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(GeluV2)
    .INPUT(x, TensorType::ALL())
    .OUTPUT(y, TensorType::ALL())
    .ATTR(approximate, String, "none")
    .OP_END_FACTORY_REG(GeluV2)

/**
 * `x * sigmoid(1.702 * x)`.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(FastGelu)
    .INPUT(x, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .OP_END_FACTORY_REG(FastGelu)

/**
 * Halves `x` along `dim` into a and b, and gives `a * sigmoid(b)`.
 * Checked against PyTorch's results for torchair's graphs.
 */
REG_OP(GLU)
    .INPUT(x, TensorType::FloatingDataType())
    .OUTPUT(y, TensorType::FloatingDataType())
    .ATTR(dim, Int, -1)
    .OP_END_FACTORY_REG(GLU)

/**
 * Halves `x` along `dim` into a and b, and gives `silu(a) * b`.
 * Checked against PyTorch's results for torchair's graphs.
 */
REG_OP(SwiGlu)
    .INPUT(x, "T")
    .OUTPUT(y, "T")
    .ATTR(dim, Int, -1)
    .DATATYPE(T, TensorType({DT_BF16, DT_FLOAT16, DT_FLOAT}))
    .OP_END_FACTORY_REG(SwiGlu)

/**
 * Halves `x` along `dim` into a and b, and gives `a * gelu(b)`, or `gelu(a) * b` with
 * `activate_left`, and then the activated half. `approximate` is 1 for the tanh form and 0 for the
 * exact one.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(GeGluV2)
    .INPUT(x, "T")
    .OUTPUT(y, "T")
    .OUTPUT(gelu, "T")
    .ATTR(dim, Int, -1)
    .ATTR(approximate, Int, 1)
    .ATTR(activate_left, Bool, false)
    .DATATYPE(T, TensorType({DT_BF16, DT_FLOAT16, DT_FLOAT}))
    .OP_END_FACTORY_REG(GeGluV2)

/**
 * `exp(x)` divided by its sum over `axes`, taken together. With `half_to_float`, a 16-bit `x` gives
 * float32.
 * Checked against PyTorch's results for torchair's graphs.
 */
REG_OP(SoftmaxV2)
    .INPUT(x, TensorType({DT_DOUBLE, DT_FLOAT16, DT_BF16, DT_FLOAT}))
    .OUTPUT(y, TensorType({DT_DOUBLE, DT_FLOAT16, DT_BF16, DT_FLOAT}))
    .ATTR(axes, ListInt, {-1})
    .ATTR(half_to_float, Bool, false)
    .OP_END_FACTORY_REG(SoftmaxV2)

/**
 * The logarithm of the softmax of `logits` over `axes`, taken together.
 * Checked against PyTorch's results for torchair's graphs.
 */
REG_OP(LogSoftmaxV2)
    .INPUT(logits, TensorType({DT_DOUBLE, DT_FLOAT16, DT_BF16, DT_FLOAT}))
    .OUTPUT(logsoftmax, TensorType({DT_DOUBLE, DT_FLOAT16, DT_BF16, DT_FLOAT}))
    .ATTR(axes, ListInt, {-1})
    .OP_END_FACTORY_REG(LogSoftmaxV2)

/**
 * `x` held between 0 and `6 * scale`.
 * Checked against PyTorch.
 */
REG_OP(Relu6D)
    .INPUT(x, TensorType::RealNumberType())
    .OUTPUT(y, TensorType::RealNumberType())
    .ATTR(scale, Float, 1.0)
    .OP_END_FACTORY_REG(Relu6D)

/**
 * `x`, but `value` wherever `x <= threshold`. Both have one element, and `value` is 0 if absent.
 * Checked against PyTorch.
 */
REG_OP(ThresholdV2)
    .INPUT(x, TensorType({DT_FLOAT16, DT_FLOAT, DT_INT8, DT_INT32, DT_UINT8, DT_INT64, DT_BF16}))
    .INPUT(threshold, TensorType({DT_FLOAT16, DT_FLOAT, DT_INT8, DT_INT32, DT_UINT8, DT_INT64,
        DT_BF16}))
    .OPTIONAL_INPUT(value, TensorType({DT_FLOAT16, DT_FLOAT, DT_INT8, DT_INT32, DT_UINT8, DT_INT64,
        DT_BF16}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT, DT_INT8, DT_INT32, DT_UINT8, DT_INT64, DT_BF16}))
    .OP_END_FACTORY_REG(ThresholdV2)

/**
 * `ThresholdV2` with attributes for `threshold` and `value`.
 * Checked against PyTorch.
 */
REG_OP(ThresholdV2D)
    .INPUT(x, TensorType::RealNumberType())
    .OUTPUT(y, TensorType::RealNumberType())
    .REQUIRED_ATTR(threshold, Float)
    .REQUIRED_ATTR(value, Float)
    .OP_END_FACTORY_REG(ThresholdV2D)

/**
 * `alpha3 * x` above 0, and elsewhere `alpha1 * (exp(x / alpha2) - 1)`.
 * Checked against PyTorch.
 */
REG_OP(Celu)
    .INPUT(x, TensorType({DT_FLOAT, DT_FLOAT16}))
    .OUTPUT(y, TensorType({DT_FLOAT, DT_FLOAT16}))
    .ATTR(alpha1, Float, 1.0)
    .ATTR(alpha2, Float, 1.0)
    .ATTR(alpha3, Float, 1.0)
    .OP_END_FACTORY_REG(Celu)

/**
 * `x`, but 0 wherever `abs(x) <= lambd`.
 * Checked against PyTorch.
 */
REG_OP(HardShrink)
    .INPUT(input_x, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .OUTPUT(output_y, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .ATTR(lambd, Float, 0.5)
    .OP_END_FACTORY_REG(HardShrink)

/**
 * `x` moved toward 0 by `lambd`, and no further.
 * Checked against PyTorch.
 */
REG_OP(SoftShrink)
    .INPUT(input_x, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .OUTPUT(output_y, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .ATTR(lambd, Float, 0.5)
    .OP_END_FACTORY_REG(SoftShrink)

/**
 * `log(1 + exp(beta * x)) / beta`, or `x` itself wherever `beta * x > threshold`.
 * Checked against PyTorch.
 */
REG_OP(SoftplusV2)
    .INPUT(x, TensorType({DT_FLOAT, DT_FLOAT16, DT_BF16}))
    .OUTPUT(y, TensorType({DT_FLOAT, DT_FLOAT16, DT_BF16}))
    .ATTR(beta, Float, 1.0)
    .ATTR(threshold, Float, 20.0)
    .OP_END_FACTORY_REG(SoftplusV2)

/**
 * `y1` is the softmax of `x` over `axes`, and `y2` is `DropOutDoMaskV3D` of that.
 * Checked against PyTorch.
 */
REG_OP(SoftmaxV2WithDropOutDoMaskV3D)
    .INPUT(x, TensorType({DT_FLOAT16}))
    .INPUT(mask, TensorType({DT_UINT8}))
    .OUTPUT(y1, TensorType({DT_FLOAT16}))
    .OUTPUT(y2, TensorType({DT_FLOAT16}))
    .REQUIRED_ATTR(keep_prob, Float)
    .ATTR(axes, ListInt, {-1})
    .OP_END_FACTORY_REG(SoftmaxV2WithDropOutDoMaskV3D)

/**
 * `y1` is the softmax of `x1 + alpha * x2` over `axis`, and `y2` is `DropOutDoMaskV3D` of that.
 * Checked against PyTorch.
 */
REG_OP(AxpyWithSoftmaxAndDropOutDoMask)
    .INPUT(x1, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(x2, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(mask, TensorType({DT_UINT8}))
    .OUTPUT(y1, TensorType({DT_FLOAT16, DT_FLOAT}))
    .OUTPUT(y2, TensorType({DT_FLOAT16, DT_FLOAT}))
    .REQUIRED_ATTR(alpha, Float)
    .REQUIRED_ATTR(input_keep_prob, Float)
    .ATTR(axis, ListInt, {-1})
    .OP_END_FACTORY_REG(AxpyWithSoftmaxAndDropOutDoMask)
