// Activation gradients.

/**
 * `gradients` where `features` is positive, and 0 elsewhere. `features` may be Relu's input or its
 * output.
 * Checked against TensorFlow and PyTorch's results for torchair's graphs.
 */
REG_OP(ReluGrad)
    .INPUT(gradients, TensorType::RealNumberType())
    .INPUT(features, TensorType::RealNumberType())
    .OUTPUT(backprops, TensorType::RealNumberType())
    .OP_END_FACTORY_REG(ReluGrad)

/**
 * `gradients` where `features` is above 0 and below 6, and 0 elsewhere.
 * Checked against TensorFlow.
 */
REG_OP(Relu6Grad)
    .INPUT(gradients, TensorType::RealNumberType())
    .INPUT(features, TensorType::RealNumberType())
    .OUTPUT(backprops, TensorType::RealNumberType())
    .OP_END_FACTORY_REG(Relu6Grad)

/**
 * 0 where `features` is at most `threshold`, and `gradients` elsewhere.
 * Checked against PyTorch.
 */
REG_OP(ThresholdGradV2D)
    .INPUT(gradients, TensorType({DT_INT32, DT_FLOAT16, DT_BF16}))
    .INPUT(features, TensorType({DT_INT32, DT_FLOAT16, DT_BF16}))
    .OUTPUT(backprops, TensorType({DT_INT32, DT_FLOAT16, DT_BF16}))
    .REQUIRED_ATTR(threshold, Float)
    .OP_END_FACTORY_REG(ThresholdGradV2D)

/**
 * `grad` where `result`, the forward's input or output, lies strictly between `min_val` and
 * `max_val`, and 0 elsewhere.
 * Checked against PyTorch.
 */
REG_OP(HardtanhGrad)
    .INPUT(result, TensorType({DT_BF16, DT_FLOAT16, DT_FLOAT}))
    .INPUT(grad, TensorType({DT_BF16, DT_FLOAT16, DT_FLOAT}))
    .OUTPUT(y, TensorType({DT_BF16, DT_FLOAT16, DT_FLOAT}))
    .ATTR(min_val, Float, -1.0)
    .ATTR(max_val, Float, 1.0)
    .OP_END_FACTORY_REG(HardtanhGrad)

/**
 * 0 where the magnitude of the forward's input `features` is at most `lambd`, and `gradients`
 * elsewhere.
 * Checked against PyTorch.
 */
REG_OP(HardShrinkGrad)
    .INPUT(gradients, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .INPUT(features, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .OUTPUT(backprops, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .ATTR(lambd, Float, 0.5)
    .OP_END_FACTORY_REG(HardShrinkGrad)

/**
 * 0 where the magnitude of the forward's input `input_x` is at most `lambd`, and `input_grad`
 * elsewhere.
 * Checked against PyTorch.
 */
REG_OP(SoftShrinkGrad)
    .INPUT(input_grad, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(input_x, TensorType({DT_FLOAT16, DT_FLOAT}))
    .OUTPUT(output_y, TensorType({DT_FLOAT16, DT_FLOAT}))
    .ATTR(lambd, Float, 0.5)
    .OP_END_FACTORY_REG(SoftShrinkGrad)

/**
 * `gradients` where `features` is positive, and `negative_slope` times that elsewhere.
 * Checked against TensorFlow and PyTorch's results for torchair's graphs.
 */
REG_OP(LeakyReluGrad)
    .INPUT(gradients, TensorType({DT_FLOAT16, DT_FLOAT, DT_DOUBLE, DT_BF16}))
    .INPUT(features, TensorType({DT_FLOAT16, DT_FLOAT, DT_DOUBLE, DT_BF16}))
    .OUTPUT(backprops, TensorType({DT_FLOAT16, DT_FLOAT, DT_DOUBLE, DT_BF16}))
    .ATTR(negative_slope, Float, 0.0)
    .OP_END_FACTORY_REG(LeakyReluGrad)

/**
 * The gradients of PRelu by its input `features` and by its `weights`, each in that operand's
 * shape. `weights` is one value, one for each channel, or already shaped to broadcast.
 * Checked against PyTorch.
 */
REG_OP(PReluGrad)
    .INPUT(grads, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(features, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(weights, TensorType({DT_FLOAT16, DT_FLOAT}))
    .OUTPUT(dx, TensorType({DT_FLOAT16, DT_FLOAT}))
    .OUTPUT(da, TensorType({DT_FLOAT16, DT_FLOAT}))
    .OP_END_FACTORY_REG(PReluGrad)

/**
 * The gradient of an Elu whose `alpha` is 1, from its output `activations`.
 * Checked against TensorFlow.
 */
REG_OP(EluGrad)
    .INPUT(grads, TensorType({FloatingDataType, DT_BF16}))
    .INPUT(activations, TensorType({FloatingDataType, DT_BF16}))
    .OUTPUT(y, TensorType({FloatingDataType, DT_BF16}))
    .OP_END_FACTORY_REG(EluGrad)

/**
 * The gradient of Elu. `activations` is the forward's input or, with `is_result`, its output.
 * Checked against PyTorch.
 */
REG_OP(EluGradV2)
    .INPUT(grads, TensorType({DT_FLOAT, DT_FLOAT16, DT_BF16}))
    .INPUT(activations, TensorType({DT_FLOAT, DT_FLOAT16, DT_BF16}))
    .OUTPUT(y, TensorType({DT_FLOAT, DT_FLOAT16, DT_BF16}))
    .ATTR(alpha, Float, 1.0)
    .ATTR(scale, Float, 1.0)
    .ATTR(input_scale, Float, 1.0)
    .ATTR(is_result, Bool, false)
    .OP_END_FACTORY_REG(EluGradV2)

/**
 * The gradient of Selu, from its `outputs`. It takes floats only.
 * Checked against TensorFlow.
 */
REG_OP(SeluGrad)
    .INPUT(gradients, TensorType::RealNumberType())
    .INPUT(outputs, TensorType::RealNumberType())
    .OUTPUT(y, TensorType::RealNumberType())
    .OP_END_FACTORY_REG(SeluGrad)

/**
 * `dy * y * (1 - y)`, where `y` is Sigmoid's output. It takes real floats, on which `complex_conj`
 * changes nothing.
 * Checked against TensorFlow and PyTorch's results for torchair's graphs.
 */
REG_OP(SigmoidGrad)
    .INPUT(y, TensorType::UnaryDataType())
    .INPUT(dy, TensorType::UnaryDataType())
    .OUTPUT(z, TensorType::UnaryDataType())
    .ATTR(complex_conj, Bool, false)
    .OP_END_FACTORY_REG(SigmoidGrad)

/**
 * `dy * (1 - y * y)`, where `y` is Tanh's output. It takes real floats, on which `complex_conj`
 * changes nothing.
 * Checked against TensorFlow and PyTorch's results for torchair's graphs.
 */
REG_OP(TanhGrad)
    .INPUT(y, TensorType::UnaryDataType())
    .INPUT(dy, TensorType::UnaryDataType())
    .OUTPUT(z, TensorType::UnaryDataType())
    .ATTR(complex_conj, Bool, false)
    .OP_END_FACTORY_REG(TanhGrad)

/**
 * `grads * sigmoid(-features)`, where `features` is the forward's input.
 * Checked against PyTorch.
 */
REG_OP(LogSigmoidGrad)
    .INPUT(grads, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .INPUT(features, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .OUTPUT(backprops, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .OP_END_FACTORY_REG(LogSigmoidGrad)

/**
 * `grads * alpha` where `alpha * input_x + beta` lies strictly between 0 and 1, and 0 elsewhere.
 * Checked against PyTorch.
 */
REG_OP(HardSigmoidGrad)
    .INPUT(grads, TensorType({DT_FLOAT, DT_FLOAT16, DT_BF16}))
    .INPUT(input_x, TensorType({DT_FLOAT, DT_FLOAT16, DT_BF16}))
    .OUTPUT(y, TensorType({DT_FLOAT, DT_FLOAT16, DT_BF16}))
    .ATTR(alpha, Float, 0.16666666)
    .ATTR(beta, Float, 0.5)
    .OP_END_FACTORY_REG(HardSigmoidGrad)

/**
 * `gradients * sigmoid(features)`, where `features` is the forward's input.
 * Checked against TensorFlow.
 */
REG_OP(SoftplusGrad)
    .INPUT(gradients, TensorType({FloatingDataType, DT_BF16}))
    .INPUT(features, TensorType({FloatingDataType, DT_BF16}))
    .OUTPUT(backprops, TensorType({FloatingDataType, DT_BF16}))
    .OP_END_FACTORY_REG(SoftplusGrad)

/**
 * `input_gradients * sigmoid(beta * x)` for the forward's input x, or `input_gradients` alone where
 * `beta * x` is above `threshold`.
 * Checked against PyTorch.
 */
REG_OP(SoftplusV2Grad)
    .INPUT(input_gradients, TensorType({DT_FLOAT, DT_FLOAT16, DT_BF16}))
    .INPUT(input_features, TensorType({DT_FLOAT, DT_FLOAT16, DT_BF16}))
    .OUTPUT(output_backprops, TensorType({DT_FLOAT, DT_FLOAT16, DT_BF16}))
    .ATTR(beta, Float, 1.0)
    .ATTR(threshold, Float, 20.0)
    .OP_END_FACTORY_REG(SoftplusV2Grad)

/**
 * `gradients / (1 + abs(features))^2`, where `features` is the forward's input.
 * Checked against TensorFlow.
 */
REG_OP(SoftsignGrad)
    .INPUT(gradients, TensorType({FloatingDataType, DT_BF16}))
    .INPUT(features, TensorType({FloatingDataType, DT_BF16}))
    .OUTPUT(output, TensorType({FloatingDataType, DT_BF16}))
    .OP_END_FACTORY_REG(SoftsignGrad)

/**
 * The gradient of Swish at its input `x`. Its output `y` is not needed, and is not read.
 * Checked against PyTorch.
 */
REG_OP(SwishGrad)
    .INPUT(grad, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .INPUT(x, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .INPUT(y, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .OUTPUT(grad_x, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .ATTR(scale, Float, 1.0)
    .OP_END_FACTORY_REG(SwishGrad)

/**
 * The gradient of `x * sigmoid(x)` at `x`.
 * Checked against PyTorch.
 */
REG_OP(SiluGrad)
    .INPUT(dy, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .INPUT(x, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .OUTPUT(dx, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .OP_END_FACTORY_REG(SiluGrad)

/**
 * The gradient of HardSwish at its input `x`.
 * Checked against PyTorch.
 */
REG_OP(HardSwishGrad)
    .INPUT(grad, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .INPUT(x, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .OP_END_FACTORY_REG(HardSwishGrad)

/**
 * The gradient of Mish at its input `x`. `tanhx` is computed again, and is not read.
 * Checked against PyTorch.
 */
REG_OP(MishGrad)
    .INPUT(grad, TensorType({DT_FLOAT, DT_FLOAT16}))
    .INPUT(x, TensorType({DT_FLOAT, DT_FLOAT16}))
    .OPTIONAL_INPUT(tanhx, TensorType({DT_FLOAT, DT_FLOAT16}))
    .OUTPUT(x_grad, TensorType({DT_FLOAT, DT_FLOAT16}))
    .OP_END_FACTORY_REG(MishGrad)

/**
 * The gradient of the exact Gelu at its input `x`. `y` is not read.
 * Checked against PyTorch.
 */
REG_OP(GeluGrad)
    .INPUT(dy, TensorType({DT_BF16, DT_FLOAT16, DT_FLOAT}))
    .INPUT(x, TensorType({DT_BF16, DT_FLOAT16, DT_FLOAT}))
    .INPUT(y, TensorType({DT_BF16, DT_FLOAT16, DT_FLOAT}))
    .OUTPUT(z, TensorType({DT_BF16, DT_FLOAT16, DT_FLOAT}))
    .OP_END_FACTORY_REG(GeluGrad)

/**
 * The gradient of GeluV2 at its input `x`, in the form that `approximate` chooses: "none" or
 * "tanh".
 * Checked against PyTorch.
 */
REG_OP(GeluGradV2)
    .INPUT(dy, TensorType::ALL())
    .INPUT(x, TensorType::ALL())
    .OUTPUT(z, TensorType::ALL())
    .ATTR(approximate, String, "none")
    .OP_END_FACTORY_REG(GeluGradV2)

/**
 * The gradient of `x * sigmoid(1.702 * x)` at `x`.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(FastGeluGrad)
    .INPUT(dy, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .INPUT(x, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .OUTPUT(z, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .OP_END_FACTORY_REG(FastGeluGrad)

/**
 * The gradient of GLU by its input `x`. `y_grad` has half the length along `dim`.
 * Checked against PyTorch.
 */
REG_OP(GLUGrad)
    .INPUT(y_grad, TensorType::FloatingDataType())
    .INPUT(x, TensorType::FloatingDataType())
    .OUTPUT(x_grad, TensorType::FloatingDataType())
    .ATTR(dim, Int, -1)
    .OP_END_FACTORY_REG(GLUGrad)

/**
 * The gradient of SwiGlu by its input `x`. `y_grad` has half the length along `dim`.
 * Checked against PyTorch.
 */
REG_OP(SwiGluGrad)
    .INPUT(y_grad, "T")
    .INPUT(x, "T")
    .OUTPUT(x_grad, "T")
    .ATTR(dim, Int, -1)
    .DATATYPE(T, TensorType({DT_BF16, DT_FLOAT16, DT_FLOAT}))
    .OP_END_FACTORY_REG(SwiGluGrad)

/**
 * The gradient of GeGluV2's first output by its input `x`. `gelu` is computed again, and is not
 * read.
 * Checked against PyTorch.
 */
REG_OP(GeGluGradV2)
    .INPUT(dy, "T")
    .INPUT(x, "T")
    .INPUT(gelu, "T")
    .OUTPUT(dx, "T")
    .ATTR(dim, Int, -1)
    .ATTR(approximate, Int, 1)
    .ATTR(activate_left, Bool, false)
    .DATATYPE(T, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT}))
    .OP_END_FACTORY_REG(GeGluGradV2)

/**
 * `softmax * (grad_softmax - sum(grad_softmax * softmax))`, summing over `axes`, where `softmax` is
 * the forward's output. It takes floats only.
 * Checked against PyTorch.
 */
REG_OP(SoftmaxGrad)
    .INPUT(softmax, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_INT32, DT_INT8, DT_UINT8}))
    .INPUT(grad_softmax, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_INT32, DT_INT8, DT_UINT8}))
    .OUTPUT(grad_x, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_INT32, DT_INT8, DT_UINT8}))
    .ATTR(axes, ListInt, {-1})
    .OP_END_FACTORY_REG(SoftmaxGrad)

/**
 * `grad - exp(x) * sum(grad)`, summing over `axis`, where `x` is the forward's output.
 * Checked against PyTorch.
 */
REG_OP(LogSoftmaxGrad)
    .INPUT(grad, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .INPUT(x, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .ATTR(axis, ListInt, {-1})
    .OP_END_FACTORY_REG(LogSoftmaxGrad)

/**
 * `grad - sum(grad * x)`, summing over the last axis: SoftmaxGrad without its last product.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(ConfusionSoftmaxGrad)
    .INPUT(grad, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .INPUT(x, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .OP_END_FACTORY_REG(ConfusionSoftmaxGrad)

/**
 * SoftmaxGrad along one axis, of the forward's output `x1`, times `x2`. `keep_dims` must be true,
 * unless the axis is 0, where it makes no difference.
 * Checked against PyTorch.
 */
REG_OP(SoftmaxGradExt)
    .INPUT(grad, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .INPUT(x1, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .INPUT(x2, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .ATTR(axes, Int, 1)
    .ATTR(keep_dims, Bool, false)
    .OP_END_FACTORY_REG(SoftmaxGradExt)

/**
 * `scale` times SoftmaxGrad along the last axis, of the forward's output `y`. It is 0 where the
 * bool `mask` is true or, with `fixed_triu_mask`, above the diagonal instead.
 * Checked against PyTorch.
 */
REG_OP(ScaledMaskedSoftmaxGrad)
    .INPUT(y_grad, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .INPUT(y, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .OPTIONAL_INPUT(mask, TensorType({DT_BOOL, DT_UINT1}))
    .OUTPUT(x_grad, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .ATTR(scale, Float, 1.0)
    .ATTR(fixed_triu_mask, Bool, false)
    .OP_END_FACTORY_REG(ScaledMaskedSoftmaxGrad)

/**
 * The gradient of a dropout after a softmax of `alpha * x`. `mask` has a byte for each element, as
 * for DropOutDoMaskV3.
 * Checked against PyTorch.
 */
REG_OP(DropoutWithMulsAndSoftmaxGrad)
    .INPUT(y_grad, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(mask, TensorType({DT_UINT8}))
    .INPUT(softmax_output, TensorType({DT_FLOAT16, DT_FLOAT}))
    .OUTPUT(x_grad, TensorType({DT_FLOAT16, DT_FLOAT}))
    .REQUIRED_ATTR(input_keep_prob, Float)
    .REQUIRED_ATTR(alpha, Float)
    .ATTR(axes, ListInt, {-1})
    .OP_END_FACTORY_REG(DropoutWithMulsAndSoftmaxGrad)
