// Fused norms.

/**
 * `x` is `x1 + x2 + bias`, and `y` its layer norm over the last axes, which `gamma` spans. `mean`
 * and `rstd` keep those axes with length 1, and are at least float32. `x` is given whatever
 * `additional_output` says.
 * Checked against PyTorch.
 */
REG_OP(AddLayerNorm)
    .INPUT(x1, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT}))
    .INPUT(x2, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT}))
    .INPUT(gamma, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT}))
    .INPUT(beta, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT}))
    .OPTIONAL_INPUT(bias, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT}))
    .OUTPUT(mean, TensorType({DT_FLOAT}))
    .OUTPUT(rstd, TensorType({DT_FLOAT}))
    .OUTPUT(x, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT}))
    .ATTR(epsilon, Float, 1e-05)
    .ATTR(additional_output, Bool, false)
    .OP_END_FACTORY_REG(AddLayerNorm)

/**
 * `AddLayerNorm` that overwrites `x1` with the norm, and `x2` with the sum.
 * Checked against PyTorch.
 */
REG_OP(InplaceAddLayerNorm)
    .INPUT(x1, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT}))
    .INPUT(x2, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT}))
    .INPUT(gamma, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT}))
    .INPUT(beta, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT}))
    .OPTIONAL_INPUT(bias, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT}))
    .OUTPUT(x1, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT}))
    .OUTPUT(mean, TensorType({DT_FLOAT}))
    .OUTPUT(rstd, TensorType({DT_FLOAT}))
    .OUTPUT(x2, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT}))
    .ATTR(epsilon, Float, 1e-05)
    .ATTR(additional_output, Bool, false)
    .OP_END_FACTORY_REG(InplaceAddLayerNorm)

/**
 * The layer norm of `alpha * x + gx` over the last axes, which `gamma` spans. `mean` and `rstd` are
 * as in `AddLayerNorm`.
 * Checked against PyTorch.
 */
REG_OP(DeepNorm)
    .INPUT(x, TensorType({DT_FLOAT, DT_FLOAT16, DT_BF16}))
    .INPUT(gx, TensorType({DT_FLOAT, DT_FLOAT16, DT_BF16}))
    .INPUT(beta, TensorType({DT_FLOAT, DT_FLOAT16, DT_BF16}))
    .INPUT(gamma, TensorType({DT_FLOAT, DT_FLOAT16, DT_BF16}))
    .OUTPUT(mean, TensorType({DT_FLOAT}))
    .OUTPUT(rstd, TensorType({DT_FLOAT}))
    .OUTPUT(y, TensorType({DT_FLOAT, DT_FLOAT16, DT_BF16}))
    .ATTR(alpha, Float, 0.3)
    .ATTR(epsilon, Float, 1e-06)
    .OP_END_FACTORY_REG(DeepNorm)

/**
 * `ln_res` is the layer norm of `x` over its last axis, and `y` is `ln_res * (1 + scale) + shift`,
 * where both broadcast to `x`. `mean` and `rstd` are as in `AddLayerNorm`.
 * Checked against PyTorch.
 */
REG_OP(AdaLayerNorm)
    .INPUT(x, "T1")
    .INPUT(scale, "T2")
    .INPUT(shift, "T2")
    .OUTPUT(y, "T1")
    .OUTPUT(ln_res, "T1")
    .OUTPUT(mean, "T3")
    .OUTPUT(rstd, "T3")
    .ATTR(epsilon, Float, 1e-05)
    .DATATYPE(T1, TensorType({DT_FLOAT, DT_FLOAT16, DT_BF16}))
    .DATATYPE(T2, TensorType({DT_FLOAT, DT_FLOAT16, DT_BF16}))
    .DATATYPE(T3, TensorType({DT_FLOAT}))
    .OP_END_FACTORY_REG(AdaLayerNorm)

/**
 * The layer norm of `x1` over the last axes, which `gamma` spans, given the sums over them of its
 * elements and of their squares.
 * Checked against PyTorch.
 */
REG_OP(LayerNormUpdate)
    .INPUT(x1, TensorType({DT_FLOAT16}))
    .INPUT(beta, TensorType({DT_FLOAT16}))
    .INPUT(gamma, TensorType({DT_FLOAT16}))
    .INPUT(sum, TensorType({DT_FLOAT}))
    .INPUT(square_sum, TensorType({DT_FLOAT}))
    .OUTPUT(y, TensorType({DT_FLOAT16}))
    .ATTR(epsilon, Float, 1e-05)
    .OP_END_FACTORY_REG(LayerNormUpdate)

/**
 * A group norm and then, with `activate_silu`, `y * sigmoid(y)`. `mean` and `rstd` are `[batch,
 * num_groups]`. The channels are on axis 1 unless a layout says otherwise.
 * Checked against PyTorch.
 */
REG_OP(GroupNormSilu)
    .INPUT(x, TensorType({DT_BF16, DT_FLOAT16, DT_FLOAT}))
    .OPTIONAL_INPUT(gamma, TensorType({DT_BF16, DT_FLOAT16, DT_FLOAT}))
    .OPTIONAL_INPUT(beta, TensorType({DT_BF16, DT_FLOAT16, DT_FLOAT}))
    .OUTPUT(y, TensorType({DT_BF16, DT_FLOAT16, DT_FLOAT}))
    .OUTPUT(mean, TensorType({DT_BF16, DT_FLOAT16, DT_FLOAT}))
    .OUTPUT(rstd, TensorType({DT_BF16, DT_FLOAT16, DT_FLOAT}))
    .REQUIRED_ATTR(num_groups, Int)
    .ATTR(eps, Float, 1e-05)
    .ATTR(activate_silu, Bool, true)
    .OP_END_FACTORY_REG(GroupNormSilu)

/**
 * A group norm and then `max(y, 0)`. The channels are on axis 1 unless a layout says otherwise.
 * Checked against PyTorch.
 */
REG_OP(GroupNormRelu)
    .INPUT(x, TensorType({DT_FLOAT, DT_FLOAT16}))
    .INPUT(gamma, TensorType({DT_FLOAT, DT_FLOAT16}))
    .INPUT(beta, TensorType({DT_FLOAT, DT_FLOAT16}))
    .OUTPUT(y, TensorType({DT_FLOAT, DT_FLOAT16}))
    .REQUIRED_ATTR(num_groups, Int)
    .ATTR(eps, Float, 1e-05)
    .OP_END_FACTORY_REG(GroupNormRelu)
