// Experts.

/**
 * The `k` largest of the softmax over the last axis of `x`, largest first and not renormalised, and
 * which experts they are. A token that is `finished` gets the number of experts in their place.
 * `row_idx[n, j]` is `j * tokens + n`. `renorm` and `output_softmax` are refused.
 * Checked against PyTorch.
 */
REG_OP(MoeGatingTopKSoftmax)
    .INPUT(x, TensorType({DT_FLOAT, DT_FLOAT16, DT_BF16}))
    .OPTIONAL_INPUT(finished, TensorType({DT_BOOL}))
    .OUTPUT(y, TensorType({DT_FLOAT, DT_FLOAT16, DT_BF16}))
    .OUTPUT(expert_idx, TensorType({DT_INT32}))
    .OUTPUT(row_idx, TensorType({DT_INT32}))
    .REQUIRED_ATTR(k, Int)
    .OP_END_FACTORY_REG(MoeGatingTopKSoftmax)

/**
 * Chooses `k` experts for each row of `x` by its softmax (`norm_type` 0) or sigmoid (1), which is
 * `out`, plus `bias`. It chooses only within the best `k_group` of `group_count` groups, rated by
 * their best expert or, with `group_select_mode` 1, their best two. `y` is `out` at those experts,
 * times `routed_scaling_factor`. For the sigmoid, or with `renorm` 1, it is first divided by its
 * sum plus `eps`.
 * Checked against PyTorch.
 */
REG_OP(MoeGatingTopK)
    .INPUT(x, TensorType({DT_FLOAT, DT_FLOAT16, DT_BF16}))
    .OPTIONAL_INPUT(bias, TensorType({DT_FLOAT, DT_FLOAT16, DT_BF16}))
    .OUTPUT(y, TensorType({DT_FLOAT, DT_FLOAT16, DT_BF16}))
    .OUTPUT(expert_idx, TensorType({DT_INT32}))
    .OUTPUT(out, TensorType({DT_FLOAT}))
    .REQUIRED_ATTR(k, Int)
    .ATTR(k_group, Int, 1)
    .ATTR(group_count, Int, 1)
    .ATTR(group_select_mode, Int, 0)
    .ATTR(renorm, Int, 0)
    .ATTR(norm_type, Int, 0)
    .ATTR(out_flag, Bool, false)
    .ATTR(routed_scaling_factor, Float, 1.0)
    .ATTR(eps, Float, 1e-20)
    .OP_END_FACTORY_REG(MoeGatingTopK)

/**
 * Sorts the pairs of a token and an expert by expert, stably, and copies each pair's row of `x`.
 * `row_idx` numbers the pairs as MoeGatingTopKSoftmax does, and `expanded_row_idx` gives each
 * number its place. `expanded_x` stops after as many rows as `active_num` tokens have pairs.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(MoeInitRouting)
    .INPUT(x, "T1")
    .INPUT(row_idx, "T2")
    .INPUT(expert_idx, "T2")
    .OUTPUT(expanded_x, "T1")
    .OUTPUT(expanded_row_idx, "T2")
    .OUTPUT(expanded_expert_idx, "T2")
    .REQUIRED_ATTR(active_num, Int)
    .DATATYPE(T1, TensorType({DT_FLOAT, DT_FLOAT16, DT_BF16}))
    .DATATYPE(T2, TensorType({DT_INT32}))
    .OP_END_FACTORY_REG(MoeInitRouting)

/**
 * As MoeInitRouting, with the pairs numbered token by token. Those outside `active_expert_range`,
 * or past a positive `active_num` rows, are dropped, and their rows at the end are unspecified.
 * `row_idx_type` 0 gives each pair's row and 1 each row's pair, or -1. The third output has each
 * active expert's running total, count, or number and count (`expert_tokens_num_type` 0, 1, 2).
 * `quant_mode` 1 quantises the rows as DynamicQuant does, smoothed by each expert's row of `scale`;
 * with -1, `scale` is one a token, and is sorted too. Other values of `quant_mode`, `offset`, and
 * `drop_pad_mode` 1 with its capacity are refused.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(MoeInitRoutingV3)
    .INPUT(x, TensorType({DT_INT8, DT_FLOAT16, DT_FLOAT, DT_BF16, DT_HIFLOAT8, DT_FLOAT8_E5M2,
        DT_FLOAT8_E4M3FN}))
    .INPUT(expert_idx, TensorType({DT_INT32}))
    .OPTIONAL_INPUT(scale, TensorType({DT_FLOAT, DT_FLOAT8_E8M0}))
    .OPTIONAL_INPUT(offset, TensorType({DT_FLOAT}))
    .OUTPUT(expanded_x, TensorType({DT_INT8, DT_FLOAT16, DT_FLOAT, DT_BF16, DT_FLOAT8_E5M2,
        DT_FLOAT8_E4M3FN, DT_HIFLOAT8}))
    .OUTPUT(expanded_row_idx, TensorType({DT_INT32}))
    .OUTPUT(expert_tokens_count_or_cumsum, TensorType({DT_INT64}))
    .OUTPUT(expanded_scale, TensorType({DT_FLOAT, DT_FLOAT8_E8M0}))
    .ATTR(active_num, Int, -1)
    .ATTR(expert_capacity, Int, -1)
    .ATTR(expert_num, Int, -1)
    .ATTR(drop_pad_mode, Int, 0)
    .ATTR(expert_tokens_num_type, Int, 0)
    .ATTR(expert_tokens_num_flag, Bool, false)
    .ATTR(quant_mode, Int, -1)
    .ATTR(active_expert_range, ListInt, {})
    .ATTR(row_idx_type, Int, 0)
    .OP_END_FACTORY_REG(MoeInitRoutingV3)

/**
 * For each of `num_experts` experts, how many entries of `sorted_experts` are at most its number:
 * the running totals that GroupedMatmul takes.
 * Checked against PyTorch.
 */
REG_OP(MoeComputeExpertTokens)
    .INPUT(sorted_experts, "T")
    .OUTPUT(total_rows_before_expert, "T")
    .REQUIRED_ATTR(num_experts, Int)
    .DATATYPE(T, TensorType({DT_INT32}))
    .OP_END_FACTORY_REG(MoeComputeExpertTokens)

/**
 * Adds up each token's rows of `expanded_x`, each plus its expert's row of `bias` and times its
 * entry of `scales`, and adds `x1` and `x2`. `expanded_row_idx` is that of MoeInitRouting.
 * `expanded_expert_idx` is each token's choice of experts, unsorted.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(MoeFinalizeRouting)
    .INPUT(expanded_x, TensorType({DT_FLOAT, DT_FLOAT16, DT_BF16}))
    .INPUT(x1, TensorType({DT_FLOAT, DT_FLOAT16, DT_BF16}))
    .OPTIONAL_INPUT(x2, TensorType({DT_FLOAT, DT_FLOAT16, DT_BF16}))
    .INPUT(bias, TensorType({DT_FLOAT, DT_FLOAT16, DT_BF16}))
    .INPUT(scales, TensorType({DT_FLOAT, DT_FLOAT16, DT_BF16}))
    .INPUT(expanded_row_idx, TensorType({DT_INT32}))
    .INPUT(expanded_expert_idx, TensorType({DT_INT32}))
    .OUTPUT(y, TensorType({DT_FLOAT, DT_FLOAT16, DT_BF16}))
    .OP_END_FACTORY_REG(MoeFinalizeRouting)

/**
 * MoeFinalizeRouting with optional terms. Without `scales` each token has one row. With
 * `drop_pad_mode` 2, `expanded_row_idx` is that of MoeInitRoutingV3, and -1 adds nothing. Modes 1
 * and 3 are refused.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(MoeFinalizeRoutingV2)
    .INPUT(expanded_x, TensorType({DT_FLOAT, DT_FLOAT16, DT_BF16}))
    .INPUT(expanded_row_idx, TensorType({DT_INT32}))
    .OPTIONAL_INPUT(x1, TensorType({DT_FLOAT, DT_FLOAT16, DT_BF16}))
    .OPTIONAL_INPUT(x2, TensorType({DT_FLOAT, DT_FLOAT16, DT_BF16}))
    .OPTIONAL_INPUT(bias, TensorType({DT_FLOAT, DT_FLOAT16, DT_BF16}))
    .OPTIONAL_INPUT(scales, TensorType({DT_FLOAT, DT_FLOAT16, DT_BF16}))
    .OPTIONAL_INPUT(expert_idx, TensorType({DT_INT32}))
    .OUTPUT(y, TensorType({DT_FLOAT, DT_FLOAT16, DT_BF16}))
    .ATTR(drop_pad_mode, Int, 0)
    .OP_END_FACTORY_REG(MoeFinalizeRoutingV2)

/**
 * `activation(x @ weight1 + bias1) @ weight2 + bias2`, with relu, gelu, fastgelu or silu; reglu,
 * geglu and swiglu activate the first half of the columns and multiply it by the second.
 * `expert_tokens` cuts the rows into runs, by counts or, with `tokens_index_flag`, running totals,
 * and every other operand then has an entry for each expert. Int8 weights are read as `(weight +
 * antiquant_offset) * antiquant_scale`. With an int8 `x`, each stage's sums are multiplied by its
 * `deq_scale`, `round(h * scale + offset)` passes between them, and the result is float16, or
 * bfloat16 for `output_dtype` 1.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(FFN)
    .INPUT(x, TensorType({DT_INT8, DT_FLOAT16, DT_BF16}))
    .INPUT(weight1, TensorType({DT_INT8, DT_FLOAT16, DT_BF16, DT_INT4}))
    .INPUT(weight2, TensorType({DT_INT8, DT_FLOAT16, DT_BF16, DT_INT4}))
    .OPTIONAL_INPUT(expert_tokens, TensorType({DT_INT64}))
    .OPTIONAL_INPUT(bias1, TensorType({DT_INT32, DT_FLOAT16, DT_FLOAT}))
    .OPTIONAL_INPUT(bias2, TensorType({DT_INT32, DT_FLOAT16, DT_FLOAT}))
    .OPTIONAL_INPUT(scale, TensorType({DT_FLOAT}))
    .OPTIONAL_INPUT(offset, TensorType({DT_FLOAT}))
    .OPTIONAL_INPUT(deq_scale1, TensorType({DT_UINT64, DT_BF16, DT_INT64, DT_FLOAT}))
    .OPTIONAL_INPUT(deq_scale2, TensorType({DT_UINT64, DT_BF16, DT_INT64, DT_FLOAT}))
    .OPTIONAL_INPUT(antiquant_scale1, TensorType({DT_FLOAT16, DT_BF16}))
    .OPTIONAL_INPUT(antiquant_scale2, TensorType({DT_FLOAT16, DT_BF16}))
    .OPTIONAL_INPUT(antiquant_offset1, TensorType({DT_FLOAT16, DT_BF16}))
    .OPTIONAL_INPUT(antiquant_offset2, TensorType({DT_FLOAT16, DT_BF16}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_BF16}))
    .REQUIRED_ATTR(activation, String)
    .ATTR(inner_precise, Int, 0)
    .ATTR(output_dtype, Int, -1)
    .ATTR(tokens_index_flag, Bool, false)
    .OP_END_FACTORY_REG(FFN)

/**
 * GroupedMatmul of int8 operands with `scale` and `pertoken_scale`, whose row i, times `logit[i]`,
 * is added to row `row_index[i]` of `output_bs` rows in float32. Those from `shared_input_offset`
 * on also get `shared_input * shared_input_weight`. Rows past the groups add nothing. `output_bs`
 * must be given. 4-bit weights, 8-bit floats, `bias` and `offset` are refused.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(GroupedMatmulFinalizeRouting)
    .INPUT(x, TensorType({DT_INT8, DT_FLOAT8_E5M2, DT_FLOAT8_E4M3FN, DT_FLOAT4_E2M1, DT_HIFLOAT8}))
    .INPUT(w, TensorType({DT_INT8, DT_INT4, DT_FLOAT8_E5M2, DT_FLOAT8_E4M3FN, DT_FLOAT4_E2M1,
        DT_HIFLOAT8}))
    .OPTIONAL_INPUT(scale, TensorType({DT_FLOAT, DT_INT64, DT_FLOAT8_E8M0, DT_BF16}))
    .OPTIONAL_INPUT(bias, TensorType({DT_FLOAT, DT_BF16}))
    .OPTIONAL_INPUT(pertoken_scale, TensorType({DT_FLOAT, DT_FLOAT8_E8M0}))
    .OPTIONAL_INPUT(group_list, TensorType({DT_INT64}))
    .OPTIONAL_INPUT(shared_input, TensorType({DT_BF16}))
    .OPTIONAL_INPUT(logit, TensorType({DT_FLOAT}))
    .OPTIONAL_INPUT(row_index, TensorType({DT_INT64, DT_INT32}))
    .OPTIONAL_INPUT(offset, TensorType({DT_FLOAT}))
    .OUTPUT(y, TensorType({DT_FLOAT}))
    .ATTR(dtype, Int, 0)
    .ATTR(shared_input_weight, Float, 1.0)
    .ATTR(shared_input_offset, Int, 0)
    .ATTR(transpose_x, Bool, false)
    .ATTR(transpose_w, Bool, false)
    .ATTR(output_bs, Int, 0)
    .ATTR(group_list_type, Int, 1)
    .ATTR(tuning_config, ListInt, {})
    .OP_END_FACTORY_REG(GroupedMatmulFinalizeRouting)

/**
 * Adds `scale * B @ A @ x[i]` to row i of `y`, in place, in the `y_slice_size` columns from
 * `y_offset` (-1 is all). A and B are `weightA` and `weightB` at `[indices[i], layer_idx]`, and A
 * may be absent. A negative index leaves its row as it is.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(AddLora)
    .INPUT(y, TensorType({DT_FLOAT16}))
    .INPUT(x, TensorType({DT_FLOAT16}))
    .INPUT(weightB, TensorType({DT_FLOAT16}))
    .INPUT(indices, TensorType({DT_INT32}))
    .OPTIONAL_INPUT(weightA, TensorType({DT_FLOAT16}))
    .OUTPUT(y, TensorType({DT_FLOAT16}))
    .ATTR(layer_idx, Int, 0)
    .ATTR(scale, Float, 0.001)
    .ATTR(y_offset, Int, 0)
    .ATTR(y_slice_size, Int, -1)
    .OP_END_FACTORY_REG(AddLora)
