// Fused updates.

/**
 * Adam without its correction of bias, on the gradient `input0`, the moments `v = input1` and `m =
 * input2`, the parameter `input3` and the rate `input4`. It gives `v = mul2_x * v + mul3_x * input0
 * ^ 2`, `m = mul0_x * m + mul1_x * input0`, and `input3 - input4 * m / (sqrt(v) + add2_y)`.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(AdamApplyOne)
    .INPUT(input0, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .INPUT(input1, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .INPUT(input2, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .INPUT(input3, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .INPUT(input4, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .INPUT(mul0_x, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .INPUT(mul1_x, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .INPUT(mul2_x, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .INPUT(mul3_x, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .INPUT(add2_y, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .OUTPUT(output0, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .OUTPUT(output1, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .OUTPUT(output2, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .OP_END_FACTORY_REG(AdamApplyOne)

/**
 * `AdamApplyOne` that overwrites `input1`, `input2` and `input3`.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(AdamApplyOneAssign)
    .INPUT(input0, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(input1, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(input2, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(input3, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(input4, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(mul0_x, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(mul1_x, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(mul2_x, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(mul3_x, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(add2_y, TensorType({DT_FLOAT16, DT_FLOAT}))
    .OUTPUT(input1, TensorType({DT_FLOAT16, DT_FLOAT}))
    .OUTPUT(input2, TensorType({DT_FLOAT16, DT_FLOAT}))
    .OUTPUT(input3, TensorType({DT_FLOAT16, DT_FLOAT}))
    .OP_END_FACTORY_REG(AdamApplyOneAssign)

/**
 * `AdamApplyOne` that also takes `input4 * mul4_x * input3` from the parameter.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(AdamApplyOneWithDecay)
    .INPUT(input0, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .INPUT(input1, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .INPUT(input2, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .INPUT(input3, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .INPUT(input4, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .INPUT(mul0_x, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .INPUT(mul1_x, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .INPUT(mul2_x, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .INPUT(mul3_x, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .INPUT(mul4_x, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .INPUT(add2_y, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .OUTPUT(output0, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .OUTPUT(output1, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .OUTPUT(output2, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .OP_END_FACTORY_REG(AdamApplyOneWithDecay)

/**
 * `AdamApplyOneWithDecay` that overwrites `input1`, `input2` and `input3`.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(AdamApplyOneWithDecayAssign)
    .INPUT(input0, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(input1, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(input2, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(input3, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(input4, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(mul0_x, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(mul1_x, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(mul2_x, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(mul3_x, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(mul4_x, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(add2_y, TensorType({DT_FLOAT16, DT_FLOAT}))
    .OUTPUT(input1, TensorType({DT_FLOAT16, DT_FLOAT}))
    .OUTPUT(input2, TensorType({DT_FLOAT16, DT_FLOAT}))
    .OUTPUT(input3, TensorType({DT_FLOAT16, DT_FLOAT}))
    .OP_END_FACTORY_REG(AdamApplyOneWithDecayAssign)

/**
 * `y2 = mul0_x * input_mul0 + mul1_sub * input_mul1` and `y3 = mul2_x * input_mul2 + mul3_sub1 *
 * input_mul3`. With `m = y2 / input_realdiv0` and `v = y3 / input_realdiv1`, `y1 = m / sqrt(v +
 * add2_y) + mul4_x * input_mul4` and `y4 = m / (sqrt(v) + add2_y)`.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(LambNextMV)
    .INPUT(input_mul3, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(input_mul2, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(input_realdiv1, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(input_mul1, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(input_mul0, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(input_realdiv0, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(input_mul4, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(mul0_x, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(mul1_sub, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(mul2_x, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(mul3_sub1, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(mul4_x, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(add2_y, TensorType({DT_FLOAT16, DT_FLOAT}))
    .OUTPUT(y1, TensorType({DT_FLOAT16, DT_FLOAT}))
    .OUTPUT(y2, TensorType({DT_FLOAT16, DT_FLOAT}))
    .OUTPUT(y3, TensorType({DT_FLOAT16, DT_FLOAT}))
    .OUTPUT(y4, TensorType({DT_FLOAT16, DT_FLOAT}))
    .OP_END_FACTORY_REG(LambNextMV)

/**
 * `LambNextMV` that adds `mul4_x * input_mul4` to `y4` too.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(LambNextMVWithDecay)
    .INPUT(input_mul3, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(input_mul2, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(input_realdiv1, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(input_mul1, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(input_mul0, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(input_realdiv0, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(input_mul4, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(mul0_x, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(mul1_sub, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(mul2_x, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(mul3_sub1, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(mul4_x, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(add2_y, TensorType({DT_FLOAT16, DT_FLOAT}))
    .OUTPUT(y1, TensorType({DT_FLOAT16, DT_FLOAT}))
    .OUTPUT(y2, TensorType({DT_FLOAT16, DT_FLOAT}))
    .OUTPUT(y3, TensorType({DT_FLOAT16, DT_FLOAT}))
    .OUTPUT(y4, TensorType({DT_FLOAT16, DT_FLOAT}))
    .OP_END_FACTORY_REG(LambNextMVWithDecay)

/**
 * `y1 = mul2_x * input_mul2 + mul3_x * input_square ^ 2`, and `y2 = sqrt(y1 * truediv1_recip) +
 * add2_y`.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(LambNextRight)
    .INPUT(input_square, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(input_mul2, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(mul2_x, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(mul3_x, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(truediv1_recip, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(add2_y, TensorType({DT_FLOAT16, DT_FLOAT}))
    .OUTPUT(y1, TensorType({DT_FLOAT16, DT_FLOAT}))
    .OUTPUT(y2, TensorType({DT_FLOAT16, DT_FLOAT}))
    .OP_END_FACTORY_REG(LambNextRight)

/**
 * `input_sub - r * input_mul0 * input_mul1`. `r` is `input_greater_realdiv / input_realdiv` if that
 * numerator and `input_greater1` are above `greater_y`, and otherwise `select_e`. It is lowered to
 * `minimum_y` and then raised to `greater_y`.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(LambUpdateWithLr)
    .INPUT(input_greater1, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(input_greater_realdiv, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(input_realdiv, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(input_mul0, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(input_mul1, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(input_sub, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(greater_y, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(select_e, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(minimum_y, TensorType({DT_FLOAT16, DT_FLOAT}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT}))
    .OP_END_FACTORY_REG(LambUpdateWithLr)

/**
 * `x5 - r * x3 * x4`, where `r` is `x1 / x2` if both are above `greater_y`, and otherwise
 * `select_e`.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(LambUpdateWithLrV2)
    .INPUT(x1, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(x2, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(x3, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(x4, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(x5, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(greater_y, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(select_e, TensorType({DT_FLOAT16, DT_FLOAT}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT}))
    .OP_END_FACTORY_REG(LambUpdateWithLrV2)

/**
 * Overwrites the moments `inputv` and `inputm` as `AdamApplyOne` computes them. `output0` is Adam's
 * direction, with the bias after that many `steps` corrected, plus `do_use_weight *
 * weight_decay_rate * input3`.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(LambApplyOptimizerAssign)
    .INPUT(grad, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(inputv, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(inputm, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(input3, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(mul0_x, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(mul1_x, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(mul2_x, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(mul3_x, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(add2_y, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(steps, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(do_use_weight, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(weight_decay_rate, TensorType({DT_FLOAT16, DT_FLOAT}))
    .OUTPUT(output0, TensorType({DT_FLOAT16, DT_FLOAT}))
    .OUTPUT(inputv, TensorType({DT_FLOAT16, DT_FLOAT}))
    .OUTPUT(inputm, TensorType({DT_FLOAT16, DT_FLOAT}))
    .OP_END_FACTORY_REG(LambApplyOptimizerAssign)

/**
 * `input_param -= r * input2 * input3` in place, where `r` is `input0 / input1` if both are
 * positive, and otherwise 1.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(LambApplyWeightAssign)
    .INPUT(input0, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(input1, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(input2, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(input3, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(input_param, TensorType({DT_FLOAT16, DT_FLOAT}))
    .OUTPUT(input_param, TensorType({DT_FLOAT16, DT_FLOAT}))
    .OP_END_FACTORY_REG(LambApplyWeightAssign)

/**
 * The gradient as LARS scales it: `c * (g + weight_decay * w)`. With the norms `W` and `G` of all
 * of `w` and `g`, `c` is `hyperpara * W / (G + weight_decay * W + epsilon)`. With `use_clip`, `c`
 * is divided by `learning_rate` and is 1 at most.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(LarsV2)
    .INPUT(w, TensorType({DT_FLOAT}))
    .INPUT(g, TensorType({DT_FLOAT}))
    .INPUT(weight_decay, TensorType({DT_FLOAT}))
    .INPUT(learning_rate, TensorType({DT_FLOAT}))
    .OUTPUT(g_new, TensorType({DT_FLOAT}))
    .ATTR(hyperpara, Float, 0.001)
    .ATTR(epsilon, Float, 1e-05)
    .ATTR(use_clip, Bool, false)
    .OP_END_FACTORY_REG(LarsV2)

/**
 * `LarsV2`, given the squares of the two norms.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(LarsV2Update)
    .INPUT(w, TensorType({DT_FLOAT}))
    .INPUT(g, TensorType({DT_FLOAT}))
    .INPUT(w_square_sum, TensorType({DT_FLOAT}))
    .INPUT(g_square_sum, TensorType({DT_FLOAT}))
    .INPUT(weight_decay, TensorType({DT_FLOAT}))
    .INPUT(learning_rate, TensorType({DT_FLOAT}))
    .OUTPUT(g_new, TensorType({DT_FLOAT}))
    .ATTR(hyperpara, Float, 0.001)
    .ATTR(epsilon, Float, 1e-05)
    .ATTR(use_clip, Bool, false)
    .OP_END_FACTORY_REG(LarsV2Update)

/**
 * The divisor of a clip by norm: `sqrt(x)` where `x > greater_zeros` and elsewhere `x`, but at
 * least `maximum_ones`.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(ClipByNormNoDivSum)
    .INPUT(x, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(greater_zeros, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(select_ones, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(maximum_ones, TensorType({DT_FLOAT16, DT_FLOAT}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT}))
    .OP_END_FACTORY_REG(ClipByNormNoDivSum)

/**
 * `initial_learning_rate * decay_rate ^ (global_step / decay_steps)`, where `staircase` rounds the
 * exponent down. `global_step` must be given, and `var_handle` is not read.
 * Checked against TensorFlow.
 */
REG_OP(ExponentialDecayLR)
    .INPUT(var_handle, TensorType({DT_RESOURCE, DT_INT32}))
    .INPUT(initial_learning_rate, TensorType({DT_FLOAT, DT_FLOAT16}))
    .INPUT(decay_rate, TensorType({DT_FLOAT, DT_FLOAT16}))
    .INPUT(decay_steps, TensorType({DT_INT32, DT_INT64}))
    .OPTIONAL_INPUT(global_step, TensorType({DT_INT32, DT_INT64}))
    .OUTPUT(decayed_lr, TensorType({DT_FLOAT, DT_FLOAT16}))
    .ATTR(staircase, Bool, false)
    .OP_END_FACTORY_REG(ExponentialDecayLR)
