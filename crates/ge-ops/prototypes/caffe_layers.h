// Caffe's layers.

/**
 * `log(1 + exp(x))`, which does not overflow.
 * Checked against PyTorch.
 */
REG_OP(BNLL)
    .INPUT(x, TensorType::FloatingDataType())
    .OUTPUT(y, TensorType::FloatingDataType())
    .OP_END_FACTORY_REG(BNLL)

/**
 * 1 where `x > threshold` and elsewhere 0, in the type of `x`.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(Threshold)
    .INPUT(x, TensorType({DT_FLOAT, DT_FLOAT16, DT_BF16}))
    .OUTPUT(y, TensorType({DT_FLOAT, DT_FLOAT16, DT_BF16}))
    .ATTR(threshold, Float, 0.0)
    .OP_END_FACTORY_REG(Threshold)

/**
 * `x + bias`, where the axes of `bias` are those of `x` from `axis` on. With `bias_from_blob` there
 * are `num_axes` of them, where -1 stands for all the rest; otherwise the rank of `bias` counts
 * them.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(Bias)
    .INPUT(x, TensorType({DT_FLOAT, DT_FLOAT16, DT_BF16}))
    .INPUT(bias, TensorType({DT_FLOAT, DT_FLOAT16, DT_BF16}))
    .OUTPUT(y, TensorType({DT_FLOAT, DT_FLOAT16, DT_BF16}))
    .ATTR(axis, Int, 1)
    .ATTR(num_axes, Int, 1)
    .ATTR(bias_from_blob, Bool, true)
    .OP_END_FACTORY_REG(Bias)

/**
 * `x * scale + bias`, where both line up with `x` as in `Bias`.
 * Checked against PyTorch.
 */
REG_OP(Scale)
    .INPUT(x, TensorType({DT_FLOAT, DT_FLOAT16, DT_BF16}))
    .INPUT(scale, TensorType({DT_FLOAT, DT_FLOAT16, DT_BF16}))
    .OPTIONAL_INPUT(bias, TensorType({DT_FLOAT, DT_FLOAT16, DT_BF16}))
    .OUTPUT(y, TensorType({DT_FLOAT, DT_FLOAT16, DT_BF16}))
    .ATTR(axis, Int, 1)
    .ATTR(num_axes, Int, 1)
    .ATTR(scale_from_blob, Bool, true)
    .OP_END_FACTORY_REG(Scale)

/**
 * Of tensors of one shape: with `mode` 0 their product, with 1 their sum, each times its entry of
 * `coeff` if there are any, and with 2 their maximum.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(Eltwise)
    .DYNAMIC_INPUT(x, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .REQUIRED_ATTR(N, Int)
    .ATTR(mode, Int, 1)
    .ATTR(coeff, ListFloat, {})
    .OP_END_FACTORY_REG(Eltwise)

/**
 * `coeff` times a reduction of all axes from `axis` on, which are dropped. `operation` 1 is the
 * sum, 2 the sum of magnitudes, 3 the sum of squares and 4 the mean.
 * Checked against PyTorch.
 */
REG_OP(Reduction)
    .INPUT(x, TensorType({DT_FLOAT16, DT_FLOAT}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT}))
    .ATTR(operation, Int, 1)
    .ATTR(axis, Int, 0)
    .ATTR(coeff, Float, 1.0)
    .OP_END_FACTORY_REG(Reduction)

/**
 * The int32 positions of the `topk` greatest elements along `axis`, greatest first, and those
 * elements whatever `out_max_val` says. `axis` must be given.
 * Checked against PyTorch.
 */
REG_OP(ArgMaxWithK)
    .INPUT(x, TensorType({DT_FLOAT, DT_FLOAT16}))
    .OUTPUT(indices, TensorType({DT_INT32, DT_FLOAT, DT_FLOAT16}))
    .OUTPUT(values, TensorType({DT_FLOAT, DT_FLOAT16}))
    .ATTR(axis, Int, 10000)
    .ATTR(out_max_val, Bool, false)
    .ATTR(topk, Int, 1)
    .OP_END_FACTORY_REG(ArgMaxWithK)

/**
 * Each channel of each image less its mean or, with `across_channels`, each whole image. With
 * `normalize_variance`, that is divided by the sum of its standard deviation and `eps`.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(MVN)
    .INPUT(x, TensorType({DT_FLOAT, DT_FLOAT16}))
    .OUTPUT(y, TensorType({DT_FLOAT, DT_FLOAT16}))
    .ATTR(normalize_variance, Bool, true)
    .ATTR(across_channels, Bool, false)
    .ATTR(eps, Float, 1e-09)
    .OP_END_FACTORY_REG(MVN)

/**
 * `x2 * x1 / sqrt(sum(x1 * x1) + eps)` of floats, where the sum is over each whole image or,
 * without `across_spatial`, over the channels. `x2` has one element or, without `channel_shared`,
 * one for each channel.
 * Checked against PyTorch.
 */
REG_OP(Normalize)
    .INPUT(x1, TensorType({DT_FLOAT16, DT_FLOAT, DT_INT8}))
    .INPUT(x2, TensorType({DT_FLOAT16, DT_FLOAT, DT_INT8}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT, DT_INT8}))
    .ATTR(across_spatial, Bool, true)
    .ATTR(channel_shared, Bool, true)
    .ATTR(eps, Float, 1e-10)
    .OP_END_FACTORY_REG(Normalize)
