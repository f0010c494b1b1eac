// Fused layers.

/**
 * AddRmsNorm in place: `x1` gets the normalised sum, and `x2` the sum. They must agree in type and
 * shape.
 * Checked against PyTorch.
 */
REG_OP(InplaceAddRmsNorm)
    .INPUT(x1, TensorType({DT_FLOAT, DT_FLOAT16, DT_BF16}))
    .INPUT(x2, TensorType({DT_FLOAT, DT_FLOAT16, DT_BF16}))
    .INPUT(gamma, TensorType({DT_FLOAT, DT_FLOAT16, DT_BF16}))
    .OUTPUT(x1, TensorType({DT_FLOAT, DT_FLOAT16, DT_BF16}))
    .OUTPUT(rstd, TensorType({DT_FLOAT}))
    .OUTPUT(x2, TensorType({DT_FLOAT, DT_FLOAT16, DT_BF16}))
    .ATTR(epsilon, Float, 1e-06)
    .OP_END_FACTORY_REG(InplaceAddRmsNorm)

/**
 * AddRmsNorm, with the normalised sum twice: `y1` in float32, and `y2` in the type of the inputs.
 * Checked against PyTorch.
 */
REG_OP(AddRmsNormCast)
    .INPUT(x1, TensorType({DT_FLOAT16, DT_BF16}))
    .INPUT(x2, TensorType({DT_FLOAT16, DT_BF16}))
    .INPUT(gamma, TensorType({DT_FLOAT16, DT_BF16}))
    .OUTPUT(y1, TensorType({DT_FLOAT}))
    .OUTPUT(y2, TensorType({DT_FLOAT16, DT_BF16}))
    .OUTPUT(rstd, TensorType({DT_FLOAT}))
    .OUTPUT(x, TensorType({DT_FLOAT16, DT_BF16}))
    .ATTR(epsilon, Float, 1e-06)
    .OP_END_FACTORY_REG(AddRmsNormCast)

/**
 * AddRmsNorm, with its result as `round(y / scales + zero_points)` in int8, once for each pair of
 * those inputs. Without `scales2`, `y2` is zeros. An `axis` other than -1 is refused.
 * Checked against PyTorch.
 */
REG_OP(AddRmsNormQuant)
    .INPUT(x1, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .INPUT(x2, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .INPUT(gamma, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .INPUT(scales1, TensorType({DT_FLOAT, DT_BF16}))
    .OPTIONAL_INPUT(scales2, TensorType({DT_FLOAT, DT_BF16}))
    .OPTIONAL_INPUT(zero_points1, TensorType({DT_INT32, DT_BF16}))
    .OPTIONAL_INPUT(zero_points2, TensorType({DT_INT32, DT_BF16}))
    .OUTPUT(y1, TensorType({DT_INT8}))
    .OUTPUT(y2, TensorType({DT_INT8}))
    .OUTPUT(x, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .ATTR(axis, Int, -1)
    .ATTR(epsilon, Float, 1e-06)
    .OP_END_FACTORY_REG(AddRmsNormQuant)

/**
 * The softmax over the last axis of `x * scale`, with -10000 wherever `mask` is true.
 * `fixed_triu_mask` hides the columns after each row's own instead, and does not read `mask`. A
 * mask of packed bits is refused.
 * Checked against PyTorch.
 */
REG_OP(ScaledMaskedSoftmax)
    .INPUT(x, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .OPTIONAL_INPUT(mask, TensorType({DT_BOOL, DT_UINT1}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .ATTR(scale, Float, 1.0)
    .ATTR(fixed_triu_mask, Bool, false)
    .OP_END_FACTORY_REG(ScaledMaskedSoftmax)

/**
 * The softmax over the last axis of `scale_value * x + atten_mask + relative_pos_bias`, as in a
 * Swin Transformer. `x` is `[batch, windows, heads, rows, columns]`, perhaps with its first two
 * axes merged. The mask has a matrix for each window, and the bias one for each head.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(MaskedSoftmaxWithRelPosBias)
    .INPUT(x, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT}))
    .OPTIONAL_INPUT(atten_mask, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT}))
    .INPUT(relative_pos_bias, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT}))
    .ATTR(scale_value, Float, 1.0)
    .ATTR(inner_precision_mode, Int, 0)
    .OP_END_FACTORY_REG(MaskedSoftmaxWithRelPosBias)

/**
 * `a * sigmoid(alpha * a) * (b + bias)`, with a at most `limit` and b within it either way. They
 * are the halves of the axis `dim` or, if `interleaved`, the even and the odd elements from that
 * axis on. Rows past those that `group_index` counts are computed too.
 * Checked against PyTorch.
 */
REG_OP(ClippedSwiglu)
    .INPUT(x, TensorType({DT_BF16, DT_FLOAT16, DT_FLOAT}))
    .OPTIONAL_INPUT(group_index, TensorType({DT_INT64}))
    .OUTPUT(y, TensorType({DT_BF16, DT_FLOAT16, DT_FLOAT}))
    .ATTR(dim, Int, -1)
    .ATTR(alpha, Float, 1.702)
    .ATTR(limit, Float, 7.0)
    .ATTR(bias, Float, 1.0)
    .ATTR(interleaved, Bool, true)
    .OP_END_FACTORY_REG(ClippedSwiglu)

/**
 * Quantises `gelu(x) * input_scale + input_offset` to int8: as DynamicQuant does in `quant_mode`
 * dynamic, and by rounding in static, which needs `input_scale` and gives an `out_scale` of zeros.
 * `approximate` is none or tanh.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(GeluQuant)
    .INPUT(x, TensorType({DT_FLOAT, DT_FLOAT16, DT_BF16}))
    .OPTIONAL_INPUT(input_scale, TensorType({DT_FLOAT, DT_FLOAT16, DT_BF16}))
    .OPTIONAL_INPUT(input_offset, TensorType({DT_FLOAT, DT_FLOAT16, DT_BF16}))
    .OUTPUT(y, TensorType({DT_INT8}))
    .OUTPUT(out_scale, TensorType({DT_FLOAT}))
    .ATTR(approximate, String, "none")
    .ATTR(quant_mode, String, "dynamic")
    .OP_END_FACTORY_REG(GeluQuant)

/**
 * SiLU of the second half of each row (the first with `activate_left`) times the other half, then
 * DynamicQuant smoothed by `quant_scale`. An int32 `x` is first read as `(x + bias) * weight_scale
 * * activation_scale`, the last being one a row. `group_index` holds counts of rows, and
 * `weight_scale` and `quant_scale` then have a row a group. `quant_mode` must be set to dynamic.
 * `quant_offset`, a float `bias`, and other values of `swiglu_mode`, `activate_dim`, `round_mode`
 * and `dst_type` are refused.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(DequantSwigluQuant)
    .INPUT(x, TensorType({DT_FLOAT16, DT_BF16, DT_INT32}))
    .OPTIONAL_INPUT(weight_scale, TensorType({DT_FLOAT}))
    .OPTIONAL_INPUT(activation_scale, TensorType({DT_FLOAT}))
    .OPTIONAL_INPUT(bias, TensorType({DT_BF16, DT_FLOAT16, DT_INT32, DT_FLOAT}))
    .OPTIONAL_INPUT(quant_scale, TensorType({DT_FLOAT}))
    .OPTIONAL_INPUT(quant_offset, TensorType({DT_FLOAT}))
    .OPTIONAL_INPUT(group_index, TensorType({DT_INT32, DT_INT64}))
    .OUTPUT(y, TensorType({DT_INT8, DT_FLOAT8_E5M2, DT_FLOAT8_E4M3FN, DT_FLOAT4_E2M1,
        DT_FLOAT4_E1M2}))
    .OUTPUT(scale, TensorType({DT_FLOAT}))
    .ATTR(activate_left, Bool, false)
    .ATTR(quant_mode, String, "static")
    .ATTR(dst_type, Int, 2)
    .ATTR(round_mode, String, "rint")
    .ATTR(activate_dim, Int, -1)
    .ATTR(swiglu_mode, Int, 0)
    .ATTR(clamp_limit, Float, 7.0)
    .ATTR(glu_alpha, Float, 1.702)
    .ATTR(glu_bias, Float, 1.0)
    .OP_END_FACTORY_REG(DequantSwigluQuant)
