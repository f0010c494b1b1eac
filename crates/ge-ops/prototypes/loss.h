// Losses.

/**
 * The squared differences, with a `reduction` of none, sum or mean.
 * Checked against PyTorch's results for torchair's graphs.
 */
REG_OP(MseLoss)
    .INPUT(predict, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .INPUT(label, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .ATTR(reduction, String, "mean")
    .OP_END_FACTORY_REG(MseLoss)

/**
 * `-x[i, target[i]] * weight[target[i]]`, with the classes on axis 1 (or 0 for a vector), and 0
 * where the target is `ignore_index`. `reduction` is none, sum, or mean, which divides by
 * `total_weight`.
 * Checked against ONNX Runtime and PyTorch's results for torchair's graphs.
 */
REG_OP(NLLLoss)
    .INPUT(x, TensorType({DT_FLOAT, DT_BF16}))
    .INPUT(target, TensorType({DT_INT32, DT_INT64}))
    .OPTIONAL_INPUT(weight, TensorType({DT_FLOAT, DT_BF16}))
    .OUTPUT(y, TensorType({DT_FLOAT, DT_BF16}))
    .OUTPUT(total_weight, TensorType({DT_FLOAT, DT_BF16}))
    .ATTR(reduction, String, "mean")
    .ATTR(ignore_index, Int, -100)
    .OP_END_FACTORY_REG(NLLLoss)

/**
 * The cross entropy between `labels` and the softmax of `features` over the last axis, and its
 * gradient `softmax - labels`.
 * Checked against ONNX Runtime.
 */
REG_OP(SoftmaxCrossEntropyWithLogits)
    .INPUT(features, TensorType({DT_DOUBLE, DT_FLOAT16, DT_FLOAT}))
    .INPUT(labels, TensorType({DT_DOUBLE, DT_FLOAT16, DT_FLOAT}))
    .OUTPUT(loss, TensorType({DT_DOUBLE, DT_FLOAT16, DT_FLOAT}))
    .OUTPUT(backprop, TensorType({DT_DOUBLE, DT_FLOAT16, DT_FLOAT}))
    .OP_END_FACTORY_REG(SoftmaxCrossEntropyWithLogits)

/**
 * `abs(predict - label)`. `p` must be 1. `reduction` is "none", or "sum" or "mean", which give a
 * scalar.
 * Checked against PyTorch.
 */
REG_OP(LpLoss)
    .INPUT(predict, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .INPUT(label, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .REQUIRED_ATTR(p, Int)
    .ATTR(reduction, String, "mean")
    .OP_END_FACTORY_REG(LpLoss)

/**
 * With `d = abs(predict - label)`: `0.5 * d * d / sigma` where `d < sigma`, and elsewhere `d - 0.5
 * * sigma`.
 * Checked against PyTorch.
 */
REG_OP(SmoothL1Loss)
    .INPUT(predict, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .INPUT(label, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .OUTPUT(loss, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .ATTR(sigma, Float, 1.0)
    .OP_END_FACTORY_REG(SmoothL1Loss)

/**
 * `SmoothL1Loss`, reduced. `reduction` is "none", or "sum" or "mean", which give a scalar.
 * Checked against PyTorch.
 */
REG_OP(SmoothL1LossV2)
    .INPUT(predict, TensorType({DT_FLOAT, DT_FLOAT16, DT_BF16}))
    .INPUT(label, TensorType({DT_FLOAT, DT_FLOAT16, DT_BF16}))
    .OUTPUT(loss, TensorType({DT_FLOAT, DT_FLOAT16, DT_BF16}))
    .ATTR(sigma, Float, 1.0)
    .ATTR(reduction, String, "mean")
    .OP_END_FACTORY_REG(SmoothL1LossV2)

/**
 * `-weight * (y * log(x) + (1 - y) * log(1 - x))` of probabilities `x`. Each logarithm counts as at
 * least -100. `reduction` is "none", or "sum" or "mean", which give a scalar.
 * Checked against PyTorch.
 */
REG_OP(BinaryCrossEntropy)
    .INPUT(x, TensorType({DT_FLOAT, DT_FLOAT16, DT_BF16}))
    .INPUT(y, TensorType({DT_FLOAT, DT_FLOAT16, DT_BF16}))
    .OPTIONAL_INPUT(weight, TensorType({DT_FLOAT, DT_FLOAT16, DT_BF16}))
    .OUTPUT(output, TensorType({DT_FLOAT, DT_FLOAT16, DT_BF16}))
    .ATTR(reduction, String, "mean")
    .OP_END_FACTORY_REG(BinaryCrossEntropy)

/**
 * The binary cross entropy of `sigmoid(predict)` and `target`, for each element. It is accurate for
 * logits of any size.
 * Checked against TensorFlow.
 */
REG_OP(SigmoidCrossEntropyWithLogits)
    .INPUT(predict, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .INPUT(target, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .OUTPUT(loss, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .OP_END_FACTORY_REG(SigmoidCrossEntropyWithLogits)

/**
 * `SigmoidCrossEntropyWithLogits`, where `pos_weight` multiplies the term of the positive class,
 * and `weight` the whole. Both broadcast. `reduction` is "none", or "sum" or "mean", which give a
 * scalar.
 * Checked against PyTorch.
 */
REG_OP(SigmoidCrossEntropyWithLogitsV2)
    .INPUT(predict, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .INPUT(target, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .OPTIONAL_INPUT(weight, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .OPTIONAL_INPUT(pos_weight, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .OUTPUT(loss, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .ATTR(reduction, String, "mean")
    .OP_END_FACTORY_REG(SigmoidCrossEntropyWithLogitsV2)

/**
 * `log(1 + exp(-input_y * input_x))`. `reduction` is "none", or "sum" or "mean", which give the
 * shape `[1]`.
 * Checked against PyTorch.
 */
REG_OP(SoftMarginLoss)
    .INPUT(input_x, TensorType({DT_FLOAT, DT_FLOAT16, DT_BF16}))
    .INPUT(input_y, TensorType({DT_FLOAT, DT_FLOAT16, DT_BF16}))
    .OUTPUT(output_z, TensorType({DT_FLOAT, DT_FLOAT16, DT_BF16}))
    .ATTR(reduction, String, "mean")
    .OP_END_FACTORY_REG(SoftMarginLoss)

/**
 * `exp(x) - target * x` or, without `log_input`, `x - target * log(x + eps)`. `full` adds
 * Stirling's estimate of `log(target!)` where `target > 1`. `reduction` is "none", or "sum" or
 * "mean", which give a scalar.
 * Checked against PyTorch.
 */
REG_OP(PoissonNllLoss)
    .INPUT(input_x, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(target, TensorType({DT_FLOAT16, DT_FLOAT}))
    .OUTPUT(loss, TensorType({DT_FLOAT16, DT_FLOAT}))
    .ATTR(log_input, Bool, true)
    .ATTR(full, Bool, false)
    .ATTR(eps, Float, 1e-08)
    .ATTR(reduction, String, "mean")
    .OP_END_FACTORY_REG(PoissonNllLoss)

/**
 * `KLDivV2` of targets that are probabilities.
 * Checked against PyTorch.
 */
REG_OP(KLDiv)
    .INPUT(x, TensorType({DT_FLOAT16, DT_FLOAT, DT_DOUBLE, DT_BF16}))
    .INPUT(target, TensorType({DT_FLOAT16, DT_FLOAT, DT_DOUBLE, DT_BF16}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT, DT_DOUBLE, DT_BF16}))
    .REQUIRED_ATTR(reduction, String)
    .OP_END_FACTORY_REG(KLDiv)

/**
 * `target * (log(target) - x)` of log-probabilities `x`, and 0 where `target` is. With
 * `log_target`, the targets are logarithms too. `reduction` is "none", "sum", "mean", or
 * "batchmean", which divides the sum by the length of axis 0.
 * Checked against PyTorch.
 */
REG_OP(KLDivV2)
    .INPUT(x, TensorType({DT_BF16, DT_FLOAT16, DT_FLOAT}))
    .INPUT(target, TensorType({DT_BF16, DT_FLOAT16, DT_FLOAT}))
    .OUTPUT(y, TensorType({DT_BF16, DT_FLOAT16, DT_FLOAT}))
    .ATTR(reduction, String, "mean")
    .ATTR(log_target, Bool, false)
    .OP_END_FACTORY_REG(KLDivV2)

/**
 * With the cosine `c` of `x1` and `x2` along axis 1: `1 - c` where `target` is 1, and `max(0, c -
 * margin)` where it is -1. The result is float32. `reduction` is "none", or "sum" or "mean", which
 * give a scalar.
 * Checked against PyTorch.
 */
REG_OP(CosineEmbeddingLoss)
    .INPUT(x1, TensorType({DT_INT8, DT_UINT8, DT_INT16, DT_INT32, DT_INT64, DT_FLOAT16, DT_FLOAT,
        DT_DOUBLE}))
    .INPUT(x2, TensorType({DT_INT8, DT_UINT8, DT_INT16, DT_INT32, DT_INT64, DT_FLOAT16, DT_FLOAT,
        DT_DOUBLE}))
    .INPUT(target, TensorType({DT_INT8, DT_UINT8, DT_INT16, DT_INT32, DT_INT64, DT_FLOAT16,
        DT_FLOAT, DT_DOUBLE}))
    .OUTPUT(y, TensorType({DT_FLOAT}))
    .ATTR(margin, Float, 0.0)
    .ATTR(reduction, String, "mean")
    .OP_END_FACTORY_REG(CosineEmbeddingLoss)

/**
 * For each row of `x`, the sum of `max(0, 1 - x[j] + x[i])` over listed classes `j` and other
 * classes `i`, divided by the number of classes. A row of `target` lists classes until its first
 * -1, and `is_target` marks those with 1. `reduction` is "none", or "sum" or "mean", which give a
 * scalar.
 * Checked against PyTorch.
 */
REG_OP(MultilabelMarginLoss)
    .INPUT(x, TensorType({DT_FLOAT, DT_FLOAT16}))
    .INPUT(target, TensorType({DT_INT32}))
    .OUTPUT(y, TensorType({DT_FLOAT, DT_FLOAT16}))
    .OUTPUT(is_target, TensorType({DT_INT32}))
    .ATTR(reduction, String, "mean")
    .OP_END_FACTORY_REG(MultilabelMarginLoss)

/**
 * `log_prop` is the log-softmax of `scores` over axis 1, and `loss` is its `NLLLoss`. Mind that
 * `ignore_index` is 0 by default, so that class 0 does not count.
 * Checked against PyTorch.
 */
REG_OP(SoftmaxCrossEntropyLoss)
    .INPUT(scores, TensorType({DT_DOUBLE, DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .INPUT(labels, TensorType({DT_INT32, DT_INT64}))
    .OPTIONAL_INPUT(weights, TensorType({DT_DOUBLE, DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .OUTPUT(loss, TensorType({DT_DOUBLE, DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .OUTPUT(log_prop, TensorType({DT_DOUBLE, DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .ATTR(ignore_index, Int, 0)
    .ATTR(reduction, String, "mean")
    .OP_END_FACTORY_REG(SoftmaxCrossEntropyLoss)

/**
 * For each row of `features`, the cross entropy of its softmax and the class in `labels`; and the
 * derivative of that by `features`. A class out of range fails the run.
 * Checked against TensorFlow.
 */
REG_OP(SparseSoftmaxCrossEntropyWithLogits)
    .INPUT(features, TensorType({DT_DOUBLE, DT_FLOAT16, DT_FLOAT}))
    .INPUT(labels, TensorType({DT_INT32, DT_INT64}))
    .OUTPUT(loss, TensorType({DT_DOUBLE, DT_FLOAT16, DT_FLOAT}))
    .OUTPUT(backprop, TensorType({DT_DOUBLE, DT_FLOAT16, DT_FLOAT}))
    .OP_END_FACTORY_REG(SparseSoftmaxCrossEntropyWithLogits)

/**
 * Half the sum of the squares of `x`, as a scalar.
 * Checked against TensorFlow.
 */
REG_OP(L2Loss)
    .INPUT(x, TensorType({FloatingDataType, DT_BF16}))
    .OUTPUT(y, TensorType({FloatingDataType, DT_BF16}))
    .OP_END_FACTORY_REG(L2Loss)
