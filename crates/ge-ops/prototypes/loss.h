// Losses.

/** The squared differences, with a `reduction` of none, sum or mean. */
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
 */
REG_OP(SoftmaxCrossEntropyWithLogits)
    .INPUT(features, TensorType({DT_DOUBLE, DT_FLOAT16, DT_FLOAT}))
    .INPUT(labels, TensorType({DT_DOUBLE, DT_FLOAT16, DT_FLOAT}))
    .OUTPUT(loss, TensorType({DT_DOUBLE, DT_FLOAT16, DT_FLOAT}))
    .OUTPUT(backprop, TensorType({DT_DOUBLE, DT_FLOAT16, DT_FLOAT}))
    .OP_END_FACTORY_REG(SoftmaxCrossEntropyWithLogits)
