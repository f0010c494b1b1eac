// Unspecified training.

/**
 * Batch norm by stored statistics. It does not run here: what is published of it does not settle
 * whether the statistics arrive raw or already folded.
 */
REG_OP(BNInferenceD)
    .INPUT(x, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .INPUT(mean, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .INPUT(variance, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .OPTIONAL_INPUT(scale, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .OPTIONAL_INPUT(b, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .ATTR(momentum, Float, 0.9)
    .ATTR(epsilon, Float, 1e-05)
    .ATTR(use_global_stats, Bool, true)
    .ATTR(mode, Int, 1)
    .OP_END_FACTORY_REG(BNInferenceD)

/**
 * Adds, normalises each row and quantises. It does not run here: what is published of it does not
 * settle whether `scales` multiplies or divides.
 */
REG_OP(QuantizeAddLayerNorm)
    .INPUT(x1, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .INPUT(x2, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .INPUT(gamma, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .INPUT(beta, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .INPUT(bias, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .INPUT(scales, TensorType({DT_FLOAT, DT_BF16}))
    .OPTIONAL_INPUT(zero_points, TensorType({DT_FLOAT, DT_BF16}))
    .OUTPUT(y, TensorType({DT_INT8}))
    .OUTPUT(x, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .REQUIRED_ATTR(dtype, Int)
    .ATTR(axis, Int, -1)
    .ATTR(epsilon, Float, 1e-05)
    .ATTR(additional_output, Bool, false)
    .OP_END_FACTORY_REG(QuantizeAddLayerNorm)

/**
 * Adds, normalises each row and quantises in two ways. It does not run here: what is published of
 * it does not settle whether the scales multiply or divide.
 */
REG_OP(DuaQuantizeAddLayerNorm)
    .INPUT(x1, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT}))
    .INPUT(x2, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT}))
    .INPUT(gamma, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT}))
    .INPUT(beta, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT}))
    .INPUT(bias, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT}))
    .INPUT(scales1, TensorType({DT_BF16, DT_FLOAT}))
    .INPUT(scales2, TensorType({DT_BF16, DT_FLOAT}))
    .OPTIONAL_INPUT(zero_points1, TensorType({DT_INT8, DT_UINT8, DT_BF16, DT_INT32}))
    .OPTIONAL_INPUT(zero_points2, TensorType({DT_INT8, DT_UINT8, DT_BF16, DT_INT32}))
    .OUTPUT(y1, TensorType({DT_INT8, DT_UINT8, DT_INT32}))
    .OUTPUT(y2, TensorType({DT_INT8, DT_UINT8, DT_INT32}))
    .OUTPUT(x, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT}))
    .REQUIRED_ATTR(dtype, Int)
    .ATTR(axis, Int, -1)
    .ATTR(epsilon, Float, 1e-05)
    .ATTR(additional_output, Bool, false)
    .OP_END_FACTORY_REG(DuaQuantizeAddLayerNorm)

/**
 * `AddLayerNorm`, then one or two quantisations to int8. It does not run here: what is published of
 * it does not settle how either mode uses its scales.
 */
REG_OP(AddLayerNormQuant)
    .INPUT(x1, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT}))
    .INPUT(x2, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT}))
    .INPUT(gamma, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT}))
    .INPUT(beta, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT}))
    .OPTIONAL_INPUT(bias, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT}))
    .OPTIONAL_INPUT(scales1, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT}))
    .OPTIONAL_INPUT(scales2, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT}))
    .OPTIONAL_INPUT(zero_points1, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT}))
    .OPTIONAL_INPUT(zero_points2, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT}))
    .OUTPUT(y1, TensorType({DT_INT8}))
    .OUTPUT(y2, TensorType({DT_INT8}))
    .OUTPUT(x, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT}))
    .OUTPUT(out_scales1, TensorType({DT_FLOAT}))
    .OUTPUT(out_scales2, TensorType({DT_FLOAT}))
    .ATTR(quant_mode, String, "dynamic")
    .ATTR(epsilon, Float, 1e-05)
    .ATTR(additional_output, Bool, false)
    .OP_END_FACTORY_REG(AddLayerNormQuant)

/**
 * The focal loss of sigmoid scores. It does not run here: what is published of it does not settle
 * whether `target` holds classes or one-hot rows.
 */
REG_OP(SigmoidFocalLoss)
    .INPUT(pred, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(target, TensorType({DT_INT32}))
    .OPTIONAL_INPUT(weight, TensorType({DT_FLOAT16, DT_FLOAT}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT}))
    .ATTR(gamma, Float, 2.0)
    .ATTR(alpha, Float, 0.25)
    .ATTR(reduction, String, "mean")
    .OP_END_FACTORY_REG(SigmoidFocalLoss)

/**
 * The focal loss of softmax scores. It does not run here: what is published of it does not settle
 * whether `target` holds classes or one-hot rows.
 */
REG_OP(SoftmaxFocalLoss)
    .INPUT(pred, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(target, TensorType({DT_INT32}))
    .OPTIONAL_INPUT(weight, TensorType({DT_FLOAT16, DT_FLOAT}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT}))
    .ATTR(gamma, Float, 2.0)
    .ATTR(alpha, Float, 0.25)
    .ATTR(reduction, String, "mean")
    .OP_END_FACTORY_REG(SoftmaxFocalLoss)

/**
 * The gradient of `SigmoidFocalLoss`. It does not run here: what is published of it does not settle
 * whether `target` holds classes or one-hot rows.
 */
REG_OP(SigmoidFocalLossGrad)
    .INPUT(pred, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(target, TensorType({DT_INT32}))
    .INPUT(dout, TensorType({DT_FLOAT16, DT_FLOAT}))
    .OPTIONAL_INPUT(weight, TensorType({DT_FLOAT16, DT_FLOAT}))
    .OUTPUT(grad, TensorType({DT_FLOAT16, DT_FLOAT}))
    .ATTR(alpha, Float, 0.25)
    .ATTR(gamma, Float, 2.0)
    .ATTR(reduction, String, "mean")
    .OP_END_FACTORY_REG(SigmoidFocalLossGrad)

/**
 * The gradient of `SoftmaxFocalLoss`. It does not run here: what is published of it does not settle
 * whether `target` holds classes or one-hot rows.
 */
REG_OP(SoftmaxFocalLossGrad)
    .INPUT(pred, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(target, TensorType({DT_INT32}))
    .INPUT(dout, TensorType({DT_FLOAT16, DT_FLOAT}))
    .OPTIONAL_INPUT(weight, TensorType({DT_FLOAT16, DT_FLOAT}))
    .OUTPUT(grad, TensorType({DT_FLOAT16, DT_FLOAT}))
    .ATTR(alpha, Float, 0.25)
    .ATTR(gamma, Float, 2.0)
    .ATTR(reduction, String, "mean")
    .OP_END_FACTORY_REG(SoftmaxFocalLossGrad)

/**
 * Limits the norm of each slice along an axis. It does not run here: what is published of it does
 * not settle whether it gives the scaled tensor or only the factors.
 */
REG_OP(Renorm)
    .INPUT(x, TensorType::BasicType())
    .OUTPUT(y, TensorType::BasicType())
    .REQUIRED_ATTR(p, Float)
    .REQUIRED_ATTR(dim, Int)
    .REQUIRED_ATTR(maxnorm, Float)
    .OP_END_FACTORY_REG(Renorm)

/**
 * The loss of a recurrent transducer, and its gradient. It does not run here: what is published of
 * it does not settle whether the gradient is by logits or by probabilities.
 */
REG_OP(RNNTLoss)
    .INPUT(acts, TensorType({DT_FLOAT}))
    .INPUT(labels, TensorType({DT_INT32}))
    .INPUT(input_lengths, TensorType({DT_INT32}))
    .INPUT(label_lengths, TensorType({DT_INT32}))
    .OUTPUT(costs, TensorType({DT_FLOAT}))
    .OUTPUT(grads, TensorType({DT_FLOAT}))
    .ATTR(blank_label, Int, 0)
    .OP_END_FACTORY_REG(RNNTLoss)

/**
 * Instance norm with running statistics. It does not run here: what is published of it does not
 * settle what `batch_variance` holds, and how the statistics move.
 */
REG_OP(InstanceNormV2)
    .INPUT(x, TensorType({DT_FLOAT16, DT_FLOAT}))
    .OPTIONAL_INPUT(gamma, TensorType({DT_FLOAT}))
    .OPTIONAL_INPUT(beta, TensorType({DT_FLOAT}))
    .OPTIONAL_INPUT(mean, TensorType({DT_FLOAT}))
    .OPTIONAL_INPUT(variance, TensorType({DT_FLOAT}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT}))
    .OUTPUT(batch_mean, TensorType({DT_FLOAT}))
    .OUTPUT(batch_variance, TensorType({DT_FLOAT}))
    .ATTR(is_training, Bool, true)
    .ATTR(momentum, Float, 0.1)
    .ATTR(epsilon, Float, 1e-05)
    .OP_END_FACTORY_REG(InstanceNormV2)

/**
 * Instance norm with a deviation made beforehand. It does not run here: what is published of it
 * does not settle whether `variance_sqrt` is the deviation or its inverse.
 */
REG_OP(INInferV2D)
    .INPUT(x, TensorType({DT_FLOAT16, DT_FLOAT}))
    .OPTIONAL_INPUT(gamma, TensorType({DT_FLOAT}))
    .OPTIONAL_INPUT(beta, TensorType({DT_FLOAT}))
    .OPTIONAL_INPUT(mean, TensorType({DT_FLOAT}))
    .OPTIONAL_INPUT(variance, TensorType({DT_FLOAT}))
    .OPTIONAL_INPUT(variance_sqrt, TensorType({DT_FLOAT}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT}))
    .OUTPUT(batch_mean, TensorType({DT_FLOAT}))
    .OUTPUT(batch_variance, TensorType({DT_FLOAT}))
    .OP_END_FACTORY_REG(INInferV2D)

/**
 * Instance norm from the sums of `INTrainingReduceV2`. It does not run here: what is published of
 * it does not settle what its two further outputs hold.
 */
REG_OP(INTrainingUpdateV2)
    .INPUT(x, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(sum, TensorType({DT_FLOAT}))
    .INPUT(square_sum, TensorType({DT_FLOAT}))
    .OPTIONAL_INPUT(gamma, TensorType({DT_FLOAT}))
    .OPTIONAL_INPUT(beta, TensorType({DT_FLOAT}))
    .OPTIONAL_INPUT(mean, TensorType({DT_FLOAT}))
    .OPTIONAL_INPUT(variance, TensorType({DT_FLOAT}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT}))
    .OUTPUT(batch_mean, TensorType({DT_FLOAT}))
    .OUTPUT(batch_variance, TensorType({DT_FLOAT}))
    .ATTR(momentum, Float, 0.1)
    .ATTR(epsilon, Float, 1e-05)
    .OP_END_FACTORY_REG(INTrainingUpdateV2)

/**
 * Standardises speech features over each sample's valid length. It does not run here: what is
 * published of it does not settle which deviation it takes, and where `epsilon` goes.
 */
REG_OP(NormalizeBatch)
    .INPUT(input_x, TensorType({DT_FLOAT}))
    .INPUT(seq_len, TensorType({DT_INT32}))
    .OUTPUT(output_y, TensorType({DT_FLOAT}))
    .REQUIRED_ATTR(normalize_type, String)
    .ATTR(epsilon, Float, 1e-05)
    .OP_END_FACTORY_REG(NormalizeBatch)

/**
 * The first stage of a step of the CAME optimiser. It does not run here: what is published of it
 * does not settle its formula.
 */
REG_OP(ApplyCamePart1)
    .INPUT(grad, TensorType({DT_BF16, DT_FLOAT, DT_FLOAT16}))
    .INPUT(eps, TensorType({DT_FLOAT}))
    .OUTPUT(sum_grad_r, TensorType({DT_FLOAT}))
    .OUTPUT(sum_grad_c, TensorType({DT_FLOAT}))
    .OUTPUT(sum_grad_rc, TensorType({DT_FLOAT}))
    .OP_END_FACTORY_REG(ApplyCamePart1)

/**
 * The second stage of a step of the CAME optimiser. It does not run here: what is published of it
 * does not settle its formula.
 */
REG_OP(ApplyCamePart2)
    .INPUT(grad, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .INPUT(sum_grad_r, TensorType({DT_FLOAT}))
    .INPUT(sum_grad_c, TensorType({DT_FLOAT}))
    .INPUT(sum_grad_rc, TensorType({DT_FLOAT}))
    .INPUT(r, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .INPUT(c, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .INPUT(beta2, TensorType({DT_FLOAT}))
    .OPTIONAL_INPUT(sum_r, TensorType({DT_FLOAT}))
    .OPTIONAL_INPUT(global_shape, TensorType({DT_INT64}))
    .OUTPUT(r, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .OUTPUT(c, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .OUTPUT(u, TensorType({DT_FLOAT}))
    .OUTPUT(sum_square_u, TensorType({DT_FLOAT}))
    .OP_END_FACTORY_REG(ApplyCamePart2)

/**
 * The third stage of a step of the CAME optimiser. It does not run here: what is published of it
 * does not settle its formula.
 */
REG_OP(ApplyCamePart3)
    .INPUT(u, TensorType({DT_FLOAT}))
    .INPUT(m, TensorType({DT_BF16, DT_FLOAT16, DT_FLOAT}))
    .INPUT(eps, TensorType({DT_FLOAT}))
    .INPUT(beta1, TensorType({DT_FLOAT}))
    .INPUT(clip_threshold, TensorType({DT_FLOAT}))
    .INPUT(sum_square_u, TensorType({DT_FLOAT}))
    .OPTIONAL_INPUT(global_shape, TensorType({DT_INT64}))
    .OUTPUT(m, TensorType({DT_BF16, DT_FLOAT16, DT_FLOAT}))
    .OUTPUT(sum_u_r, TensorType({DT_FLOAT}))
    .OUTPUT(sum_u_c, TensorType({DT_FLOAT}))
    .OUTPUT(sum_u_rc, TensorType({DT_FLOAT}))
    .ATTR(use_first_moment, Bool, false)
    .OP_END_FACTORY_REG(ApplyCamePart3)

/**
 * The last stage of a step of the CAME optimiser. It does not run here: what is published of it
 * does not settle its formula.
 */
REG_OP(ApplyCamePart4)
    .INPUT(param, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .INPUT(m, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .INPUT(r, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .INPUT(c, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .INPUT(weight_decay, TensorType({DT_FLOAT}))
    .INPUT(lr, TensorType({DT_FLOAT}))
    .INPUT(beta3, TensorType({DT_FLOAT}))
    .OPTIONAL_INPUT(sum_r, TensorType({DT_FLOAT}))
    .INPUT(sum_u_r, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .INPUT(sum_u_c, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .INPUT(sum_u_rc, TensorType({DT_FLOAT}))
    .OPTIONAL_INPUT(global_shape, TensorType({DT_INT64}))
    .OUTPUT(param, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .OUTPUT(r, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .OUTPUT(c, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .OP_END_FACTORY_REG(ApplyCamePart4)

/**
 * An Adam step with weight decay and clipping. It does not run here: what is published of it does
 * not settle how it clips, and how `step_size` enters.
 */
REG_OP(ApplyAdamV2)
    .INPUT(var, TensorType({DT_FLOAT, DT_FLOAT16}))
    .INPUT(m, TensorType({DT_FLOAT, DT_FLOAT16}))
    .INPUT(v, TensorType({DT_FLOAT, DT_FLOAT16}))
    .INPUT(lr, TensorType({DT_FLOAT, DT_FLOAT16}))
    .INPUT(beta1, TensorType({DT_FLOAT, DT_FLOAT16}))
    .INPUT(beta2, TensorType({DT_FLOAT, DT_FLOAT16}))
    .INPUT(epsilon, TensorType({DT_FLOAT, DT_FLOAT16}))
    .INPUT(grad, TensorType({DT_FLOAT, DT_FLOAT16}))
    .OPTIONAL_INPUT(max_grad_norm, TensorType({DT_FLOAT, DT_FLOAT16}))
    .INPUT(global_grad_norm, TensorType({DT_FLOAT, DT_FLOAT16}))
    .INPUT(weight_decay, TensorType({DT_FLOAT, DT_FLOAT16}))
    .OPTIONAL_INPUT(step_size, TensorType({DT_FLOAT, DT_FLOAT16}))
    .OUTPUT(var, TensorType({DT_FLOAT, DT_FLOAT16}))
    .OUTPUT(m, TensorType({DT_FLOAT, DT_FLOAT16}))
    .OUTPUT(v, TensorType({DT_FLOAT, DT_FLOAT16}))
    .ATTR(adam_mode, String, "adam")
    .OP_END_FACTORY_REG(ApplyAdamV2)

/**
 * GELU with a clipped parabola in place of erf. It does not run here: what is published of it does
 * not settle the parabola's constants.
 */
REG_OP(FastGeluV2)
    .INPUT(x, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .OP_END_FACTORY_REG(FastGeluV2)

/**
 * `Relu`, with a mask of the elements that pass. It does not run here: what is published of it does
 * not settle the shape and bit order of `mask`.
 */
REG_OP(ReluV2)
    .INPUT(x, TensorType({DT_FLOAT, DT_FLOAT16, DT_DOUBLE, DT_INT8, DT_INT32, DT_INT16, DT_INT64,
        DT_UINT8, DT_UINT16, DT_QINT8}))
    .OUTPUT(y, TensorType({DT_FLOAT, DT_FLOAT16, DT_DOUBLE, DT_INT8, DT_INT32, DT_INT16, DT_INT64,
        DT_UINT8, DT_UINT16, DT_QINT8}))
    .OUTPUT(mask, TensorType({DT_UINT8, DT_UINT1}))
    .OP_END_FACTORY_REG(ReluV2)

/**
 * The gradient of `ReluV2`, from its mask. It does not run here: what is published of it does not
 * settle the shape and bit order of `mask`.
 */
REG_OP(ReluGradV2)
    .INPUT(gradients, TensorType::RealNumberType())
    .INPUT(mask, TensorType({DT_UINT8, DT_UINT1}))
    .OUTPUT(backprops, TensorType::RealNumberType())
    .OP_END_FACTORY_REG(ReluGradV2)

/**
 * Two statistics over axes. It does not run here: what is published of it does not settle whether
 * they are moments or sums.
 */
REG_OP(ReduceMeanVariance)
    .INPUT(x, TensorType({DT_FLOAT16, DT_FLOAT}))
    .OUTPUT(mean, TensorType({DT_FLOAT16, DT_FLOAT}))
    .OUTPUT(variance, TensorType({DT_FLOAT16, DT_FLOAT}))
    .ATTR(axes, ListInt, {})
    .ATTR(keep_dims, Bool, true)
    .OP_END_FACTORY_REG(ReduceMeanVariance)

/**
 * `FusedMulAddN` together with `L2Loss`. It does not run here: what is published of it does not
 * settle which output is which.
 */
REG_OP(FusedMulAddNL2loss)
    .INPUT(x1, TensorType::NumberType())
    .INPUT(x2, TensorType::NumberType())
    .INPUT(x3, TensorType::NumberType())
    .OUTPUT(y1, TensorType::NumberType())
    .OUTPUT(y2, TensorType::NumberType())
    .OP_END_FACTORY_REG(FusedMulAddNL2loss)

/**
 * Watches a gradient's size for signs of a hardware fault. It does not run here: what is published
 * of it does not settle how its history moves, and its result codes.
 */
REG_OP(SilentCheck)
    .INPUT(val, TensorType({DT_FLOAT, DT_FLOAT16, DT_BF16}))
    .INPUT(input_grad, TensorType({DT_FLOAT, DT_FLOAT16, DT_BF16}))
    .INPUT(pre_val, TensorType({DT_FLOAT}))
    .INPUT(min_val, TensorType({DT_FLOAT}))
    .INPUT(max_val, TensorType({DT_FLOAT}))
    .INPUT(val_counter, TensorType({DT_INT32}))
    .OUTPUT(input_grad, TensorType({DT_FLOAT, DT_FLOAT16, DT_BF16}))
    .OUTPUT(pre_val, TensorType({DT_FLOAT}))
    .OUTPUT(min_val, TensorType({DT_FLOAT}))
    .OUTPUT(max_val, TensorType({DT_FLOAT}))
    .OUTPUT(result, TensorType({DT_INT32}))
    .ATTR(c_min_steps, Int, 7)
    .ATTR(c_thresh_l1, Float, 1000000.0)
    .ATTR(c_coeff_l1, Float, 100000.0)
    .ATTR(c_thresh_l2, Float, 10000.0)
    .ATTR(c_coeff_l2, Float, 5000.0)
    .OP_END_FACTORY_REG(SilentCheck)

/**
 * Searches for the scale and offset that quantise activations best. It does not run here: what is
 * published of it does not settle the error that it minimises.
 */
REG_OP(IFMR)
    .INPUT(data, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(data_min, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(data_max, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(cumsum, TensorType({DT_INT32}))
    .OUTPUT(scale, TensorType({DT_FLOAT}))
    .OUTPUT(offset, TensorType({DT_FLOAT}))
    .REQUIRED_ATTR(min_percentile, Float)
    .REQUIRED_ATTR(max_percentile, Float)
    .REQUIRED_ATTR(search_range, ListFloat)
    .REQUIRED_ATTR(search_step, Float)
    .REQUIRED_ATTR(with_offset, Bool)
    .ATTR(quant_bits, Int, 8)
    .OP_END_FACTORY_REG(IFMR)

/**
 * Rounds weights to a quantised grid. It does not run here: what is published of it does not settle
 * the grid.
 */
REG_OP(WtsARQ)
    .INPUT(w, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(w_min, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(w_max, TensorType({DT_FLOAT16, DT_FLOAT}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT}))
    .ATTR(num_bits, Int, 8)
    .ATTR(offset_flag, Bool, false)
    .OP_END_FACTORY_REG(WtsARQ)

/**
 * Rounds activations to a grid between learned bounds. It does not run here: what is published of
 * it does not settle the grid, and whether the masks include the bounds.
 */
REG_OP(ActsULQ)
    .INPUT(x, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(clamp_min, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(clamp_max, TensorType({DT_FLOAT16, DT_FLOAT}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT}))
    .OUTPUT(clamp_min_mask, TensorType({DT_BOOL, DT_FLOAT16, DT_FLOAT}))
    .OUTPUT(clamp_max_mask, TensorType({DT_BOOL, DT_FLOAT16, DT_FLOAT}))
    .OUTPUT(x_clamped_loss, TensorType({DT_FLOAT16, DT_FLOAT}))
    .ATTR(fixed_min, Bool, false)
    .ATTR(num_bits, Int, 8)
    .OP_END_FACTORY_REG(ActsULQ)

/**
 * The gradient of `ActsULQ` by its upper bound. It does not run here: what is published of it does
 * not settle its formula.
 */
REG_OP(ActULQClampMaxGrad)
    .INPUT(y_grad, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(clamp_max_mask, TensorType({DT_BOOL, DT_FLOAT16, DT_FLOAT}))
    .INPUT(x_clamped_loss, TensorType({DT_FLOAT16, DT_FLOAT}))
    .OUTPUT(clamp_max_grad, TensorType({DT_FLOAT16, DT_FLOAT}))
    .OP_END_FACTORY_REG(ActULQClampMaxGrad)

/**
 * The gradient of `ActsULQ` by its lower bound. It does not run here: what is published of it does
 * not settle its formula.
 */
REG_OP(ActULQClampMinGrad)
    .INPUT(y_grad, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(clamp_min_mask, TensorType({DT_BOOL, DT_FLOAT16, DT_FLOAT}))
    .INPUT(x_clamped_loss, TensorType({DT_FLOAT16, DT_FLOAT}))
    .OUTPUT(clamp_min_grad, TensorType({DT_FLOAT16, DT_FLOAT}))
    .OP_END_FACTORY_REG(ActULQClampMinGrad)

/**
 * The sum of powers that begins `LpNorm`. It does not run here: what is published of it does not
 * settle how the work is shared with `LpNormUpdate`.
 */
REG_OP(LpNormReduce)
    .INPUT(x, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .ATTR(p, Int, 2)
    .ATTR(axes, ListInt, {})
    .ATTR(keepdim, Bool, false)
    .ATTR(epsilon, Float, 1e-12)
    .OP_END_FACTORY_REG(LpNormReduce)

/**
 * The sum of powers that begins `LpNormV2`. It does not run here: what is published of it does not
 * settle how the work is shared with `LpNormUpdateV2`.
 */
REG_OP(LpNormReduceV2)
    .INPUT(x, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .ATTR(p, Float, 2.0)
    .ATTR(axes, ListInt, {})
    .ATTR(keepdim, Bool, false)
    .ATTR(epsilon, Float, 1e-12)
    .OP_END_FACTORY_REG(LpNormReduceV2)

/**
 * The root that ends `LpNorm`. It does not run here: what is published of it does not settle how
 * the work is shared with `LpNormReduce`.
 */
REG_OP(LpNormUpdate)
    .INPUT(x, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .ATTR(p, Int, 2)
    .ATTR(epsilon, Float, 1e-12)
    .OP_END_FACTORY_REG(LpNormUpdate)

/**
 * The root that ends `LpNormV2`. It does not run here: what is published of it does not settle how
 * the work is shared with `LpNormReduceV2`.
 */
REG_OP(LpNormUpdateV2)
    .INPUT(x, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .ATTR(p, Float, 2.0)
    .ATTR(epsilon, Float, 1e-12)
    .OP_END_FACTORY_REG(LpNormUpdateV2)

/**
 * Dropout that advances a seed in place. It does not run here: what is published of it does not
 * settle whether it rescales, and the seed's form.
 */
REG_OP(DropoutV2)
    .INPUT(x, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(seed, TensorType({DT_FLOAT}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT}))
    .OUTPUT(mask, TensorType({DT_FLOAT}))
    .OUTPUT(seed, TensorType({DT_FLOAT}))
    .REQUIRED_ATTR(p, Float)
    .OP_END_FACTORY_REG(DropoutV2)

/**
 * A random mask of bits for dropout. It does not run here: what is published of it does not settle
 * whether `dropout` is the chance of a 0 or of a 1.
 */
REG_OP(DSAGenBitMask)
    .INPUT(count, TensorType({DT_INT64}))
    .INPUT(seed, TensorType({DT_UINT64}))
    .INPUT(dropout, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .OUTPUT(out, TensorType({DT_UINT1, DT_UINT8}))
    .ATTR(random_algorithm, String, "Philox")
    .ATTR(output_dtype, String, "uint8")
    .OP_END_FACTORY_REG(DSAGenBitMask)

/**
 * A mask of bits for dropout, fixed by a seed and an offset. It does not run here: what is
 * published of it does not settle whether `dropout` is the chance of a 0 or of a 1.
 */
REG_OP(DSAStatelessGenBitMask)
    .INPUT(count, TensorType({DT_INT64}))
    .INPUT(seed, TensorType({DT_UINT64}))
    .INPUT(dropout, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .INPUT(offset, TensorType({DT_UINT64}))
    .OUTPUT(out, TensorType({DT_UINT1, DT_UINT8}))
    .ATTR(random_algorithm, String, "Philox")
    .ATTR(output_dtype, String, "uint8")
    .OP_END_FACTORY_REG(DSAStatelessGenBitMask)

/**
 * Advances a generator's state in place. It does not run here: what is published of it does not
 * settle the step, and which state it returns.
 */
REG_OP(RngReadAndSkipV2)
    .INPUT(value, TensorType({DT_INT64}))
    .INPUT(algorithm, TensorType({DT_INT32}))
    .INPUT(delta, TensorType({DT_UINT64}))
    .OUTPUT(value, TensorType({DT_INT64}))
    .OP_END_FACTORY_REG(RngReadAndSkipV2)
