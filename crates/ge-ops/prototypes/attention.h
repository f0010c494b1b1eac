// Attention and rotary embedding.

/**
 * `softmax(scale_value * Q K^T + pse_shift) V` in the layout BSH, BSND, BNSD, NSD or SH. A true
 * `atten_mask` hides a key. `sparse_mode` 0 applies a mask within the band from `pre_tokens` back
 * to `next_tokens` ahead, and without a mask hides nothing; 1 is the mask alone; 2 and 3 are causal
 * from the top left and the bottom right; 4 is the band from the bottom right. Modes 2 to 4 do not
 * read the mask. A query that sees no key, or lies past its length, gives zeros. With
 * `quant_scale2`, of one value or one a channel, the result is `round(y * quant_scale2 +
 * quant_offset2)` in int8. Integer queries, and the other quantisation inputs, are refused.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(PromptFlashAttention)
    .INPUT(query, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16, DT_INT8}))
    .INPUT(key, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16, DT_INT8}))
    .INPUT(value, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16, DT_INT8}))
    .OPTIONAL_INPUT(pse_shift, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .OPTIONAL_INPUT(atten_mask, TensorType({DT_FLOAT16, DT_BOOL, DT_INT8, DT_UINT8}))
    .OPTIONAL_INPUT(actual_seq_lengths, TensorType({DT_INT64}))
    .OPTIONAL_INPUT(actual_seq_lengths_kv, TensorType({DT_INT64}))
    .OPTIONAL_INPUT(deq_scale1, TensorType({DT_UINT64, DT_FLOAT}))
    .OPTIONAL_INPUT(quant_scale1, TensorType({DT_FLOAT}))
    .OPTIONAL_INPUT(deq_scale2, TensorType({DT_UINT64, DT_FLOAT}))
    .OPTIONAL_INPUT(quant_scale2, TensorType({DT_FLOAT, DT_BF16}))
    .OPTIONAL_INPUT(quant_offset2, TensorType({DT_FLOAT, DT_BF16}))
    .OUTPUT(attention_out, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16, DT_INT8}))
    .REQUIRED_ATTR(num_heads, Int)
    .ATTR(scale_value, Float, 1.0)
    .ATTR(pre_tokens, Int, 214748647)
    .ATTR(next_tokens, Int, 0)
    .ATTR(input_layout, String, "BSH")
    .ATTR(num_key_value_heads, Int, 0)
    .ATTR(sparse_mode, Int, 0)
    .ATTR(inner_precise, Int, 1)
    .OP_END_FACTORY_REG(PromptFlashAttention)

/**
 * Attention of one query position over a cache, of which `actual_seq_lengths` keys are valid: the
 * first ones, or those that end `kv_padding_size` before its end. `key` and `value` hold one
 * tensor, or one a batch entry. With `block_table` they are pages, `[pages, block_size, heads *
 * depth]`. A true `atten_mask` hides a key. An integer cache stands for `(cache + antiquant_offset)
 * * antiquant_scale`, which stack the key's and the value's. The result is quantised as in
 * PromptFlashAttention. Integer queries are refused.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(IncreFlashAttention)
    .INPUT(query, TensorType({DT_FLOAT16, DT_BF16, DT_INT8}))
    .DYNAMIC_INPUT(key, TensorType({DT_FLOAT16, DT_BF16, DT_INT8}))
    .DYNAMIC_INPUT(value, TensorType({DT_FLOAT16, DT_BF16, DT_INT8}))
    .OPTIONAL_INPUT(pse_shift, TensorType({DT_FLOAT16, DT_BF16}))
    .OPTIONAL_INPUT(atten_mask, TensorType({DT_FLOAT16, DT_BOOL, DT_INT8, DT_UINT8}))
    .OPTIONAL_INPUT(actual_seq_lengths, TensorType({DT_INT64}))
    .OPTIONAL_INPUT(dequant_scale1, TensorType({DT_UINT64, DT_FLOAT}))
    .OPTIONAL_INPUT(quant_scale1, TensorType({DT_FLOAT}))
    .OPTIONAL_INPUT(dequant_scale2, TensorType({DT_UINT64, DT_FLOAT}))
    .OPTIONAL_INPUT(quant_scale2, TensorType({DT_FLOAT, DT_BF16}))
    .OPTIONAL_INPUT(quant_offset2, TensorType({DT_FLOAT, DT_BF16}))
    .OPTIONAL_INPUT(antiquant_scale, TensorType({DT_FLOAT16, DT_BF16}))
    .OPTIONAL_INPUT(antiquant_offset, TensorType({DT_FLOAT16, DT_BF16}))
    .OPTIONAL_INPUT(block_table, TensorType({DT_INT32}))
    .OPTIONAL_INPUT(kv_padding_size, TensorType({DT_INT64}))
    .OUTPUT(attention_out, TensorType({DT_FLOAT16, DT_BF16, DT_INT8}))
    .REQUIRED_ATTR(num_heads, Int)
    .ATTR(scale_value, Float, 1.0)
    .ATTR(input_layout, String, "BSH")
    .ATTR(num_key_value_heads, Int, 1)
    .ATTR(block_size, Int, 0)
    .ATTR(inner_precise, Int, 1)
    .OP_END_FACTORY_REG(IncreFlashAttention)

/**
 * PromptFlashAttention with the caches of IncreFlashAttention. A layout `A_B` gives the output in
 * B. In TND and NTD the sequences lie end to end, and the lengths are running totals. Pages may
 * also be `[pages, heads, block_size, depth]`, or of rank 5. `query_padding_size` places the valid
 * queries as `kv_padding_size` does the keys. With one query position there is no band.
 * `query_rope` and `key_rope` add their product to the scores, a shared prefix goes before every
 * entry's keys, and `learnable_sink` joins each softmax's denominator. The key and the value may
 * have scales of their own, by channel, token, head or page. `softmax_lse` is the float32
 * log-sum-exp of the scores, `[batch, heads, queries, 1]`, if `softmax_lse_flag` is set, and
 * otherwise a single zero. Integer queries and `sparse_mode` 9 are refused.
 * Checked against PyTorch's results for torchair's graphs.
 */
REG_OP(FusedInferAttentionScore)
    .INPUT(query, TensorType({DT_INT8, DT_FLOAT16, DT_BF16}))
    .DYNAMIC_INPUT(key, TensorType({DT_INT8, DT_FLOAT16, DT_BF16}))
    .DYNAMIC_INPUT(value, TensorType({DT_INT8, DT_FLOAT16, DT_BF16}))
    .OPTIONAL_INPUT(pse_shift, TensorType({DT_FLOAT16, DT_BF16}))
    .OPTIONAL_INPUT(atten_mask, TensorType({DT_FLOAT16, DT_BOOL, DT_UINT8, DT_INT8}))
    .OPTIONAL_INPUT(actual_seq_lengths, TensorType({DT_INT64}))
    .OPTIONAL_INPUT(actual_seq_lengths_kv, TensorType({DT_INT64}))
    .OPTIONAL_INPUT(dequant_scale1, TensorType({DT_UINT64}))
    .OPTIONAL_INPUT(quant_scale1, TensorType({DT_FLOAT}))
    .OPTIONAL_INPUT(dequant_scale2, TensorType({DT_UINT64}))
    .OPTIONAL_INPUT(quant_scale2, TensorType({DT_FLOAT, DT_BF16}))
    .OPTIONAL_INPUT(quant_offset2, TensorType({DT_FLOAT, DT_BF16}))
    .OPTIONAL_INPUT(antiquant_scale, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT}))
    .OPTIONAL_INPUT(antiquant_offset, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT}))
    .OPTIONAL_INPUT(block_table, TensorType({DT_INT32}))
    .OPTIONAL_INPUT(query_padding_size, TensorType({DT_INT64}))
    .OPTIONAL_INPUT(kv_padding_size, TensorType({DT_INT64}))
    .OUTPUT(attention_out, TensorType({DT_FLOAT16, DT_FLOAT, DT_INT8, DT_BF16}))
    .OUTPUT(softmax_lse, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .REQUIRED_ATTR(num_heads, Int)
    .ATTR(scale, Float, 1.0)
    .ATTR(pre_tokens, Int, 2147483647)
    .ATTR(next_tokens, Int, 2147483647)
    .ATTR(input_layout, String, "BSH")
    .ATTR(num_key_value_heads, Int, 0)
    .ATTR(sparse_mode, Int, 0)
    .ATTR(inner_precise, Int, 1)
    .ATTR(block_size, Int, 0)
    .ATTR(antiquant_mode, Int, 0)
    .ATTR(softmax_lse_flag, Bool, false)
    .OP_END_FACTORY_REG(FusedInferAttentionScore)

/**
 * The training form of PromptFlashAttention, in the layout BSH, SBH, BSND, BNSD or TND (whose
 * sequences end at `actual_seq_qlen` and `actual_seq_kvlen`), with the key heads counted from the
 * shapes. `sparse_mode` 5 and 6 are mode 3, except that every query sees its sequence's first
 * `prefix` keys. With `pse_type` 1 `real_shift` is added before scaling, and with 0 after; in
 * neither do the start indices matter. `softmax_max` and `softmax_sum` repeat each row's value 8
 * times, and `softmax_out` is empty. Dropout, `padding_mask`, `pse_type` 2 and 3, and `sparse_mode`
 * 7 and 8 are refused.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(FlashAttentionScore)
    .INPUT(query, TensorType({DT_FLOAT16, DT_BF16}))
    .INPUT(key, TensorType({DT_FLOAT16, DT_BF16}))
    .INPUT(value, TensorType({DT_FLOAT16, DT_BF16}))
    .OPTIONAL_INPUT(real_shift, TensorType({DT_FLOAT16, DT_BF16}))
    .OPTIONAL_INPUT(drop_mask, TensorType({DT_UINT8}))
    .OPTIONAL_INPUT(padding_mask, TensorType({DT_FLOAT16, DT_BF16}))
    .OPTIONAL_INPUT(atten_mask, TensorType({DT_BOOL, DT_UINT8}))
    .OPTIONAL_INPUT(prefix, TensorType({DT_INT64}))
    .OPTIONAL_INPUT(actual_seq_qlen, TensorType({DT_INT64}))
    .OPTIONAL_INPUT(actual_seq_kvlen, TensorType({DT_INT64}))
    .OPTIONAL_INPUT(q_start_idx, TensorType({DT_INT64}))
    .OPTIONAL_INPUT(kv_start_idx, TensorType({DT_INT64}))
    .OUTPUT(softmax_max, TensorType({DT_FLOAT}))
    .OUTPUT(softmax_sum, TensorType({DT_FLOAT}))
    .OUTPUT(softmax_out, TensorType({DT_FLOAT16, DT_BF16}))
    .OUTPUT(attention_out, TensorType({DT_FLOAT16, DT_BF16}))
    .ATTR(scale_value, Float, 1.0)
    .ATTR(keep_prob, Float, 1.0)
    .ATTR(pre_tockens, Int, 2147483647)
    .ATTR(next_tockens, Int, 2147483647)
    .REQUIRED_ATTR(head_num, Int)
    .REQUIRED_ATTR(input_layout, String)
    .ATTR(inner_precise, Int, 0)
    .ATTR(sparse_mode, Int, 0)
    .ATTR(pse_type, Int, 1)
    .OP_END_FACTORY_REG(FlashAttentionScore)

/**
 * `x * r1 + concat(-b, a) * r2`, where a and b are the halves of the last axis of `x`, `r1` the
 * cosines and `r2` the sines.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(RotaryMul)
    .INPUT(x, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .INPUT(r1, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .INPUT(r2, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .OP_END_FACTORY_REG(RotaryMul)

/**
 * RotaryMul in `mode` 0. Mode 1 rotates pairs of neighbours, 2 the halves of each half, and 3 is
 * InterleaveRope. The input `rotate` replaces the mode's turn by `x @ rotate`.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(RotaryPositionEmbedding)
    .INPUT(x, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .INPUT(cos, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .INPUT(sin, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .ATTR(mode, Int, 0)
    .OP_END_FACTORY_REG(RotaryPositionEmbedding)

/**
 * RotaryMul of `query` and of `key`, in place. `cos` and `sin` broadcast in any `layout`; if they
 * are narrower, only the start of each row is rotated. `rotary_mode` is half, interleave or
 * quarter.
 * Checked against PyTorch's results for torchair's graphs.
 */
REG_OP(ApplyRotaryPosEmb)
    .INPUT(query, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .INPUT(key, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .INPUT(cos, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .INPUT(sin, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .OUTPUT(query, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .OUTPUT(key, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .ATTR(layout, Int, 1)
    .OP_END_FACTORY_REG(ApplyRotaryPosEmb)

/**
 * Merges `sp` attentions of the same queries over different keys, from their results `go` and their
 * log-sum-exps `lse`, which lack the last axis. `lse_m` is the log-sum-exp over all the keys, for
 * either `update_type`. A part whose `lse` is minus infinity adds nothing.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(AttentionUpdate)
    .DYNAMIC_INPUT(lse, TensorType({DT_FLOAT}))
    .DYNAMIC_INPUT(go, TensorType({DT_FLOAT, DT_FLOAT16, DT_BF16}))
    .OUTPUT(output, TensorType({DT_FLOAT, DT_FLOAT16, DT_BF16}))
    .OUTPUT(lse_m, TensorType({DT_FLOAT}))
    .REQUIRED_ATTR(update_type, Int)
    .REQUIRED_ATTR(sp, Int)
    .OP_END_FACTORY_REG(AttentionUpdate)

/**
 * Moves the even elements of each row to its first half and the odd ones to its second, and then
 * applies RotaryMul. The result keeps that order.
 * Checked against PyTorch.
 */
REG_OP(InterleaveRope)
    .INPUT(x, TensorType({DT_FLOAT16}))
    .INPUT(cos, TensorType({DT_FLOAT16}))
    .INPUT(sin, TensorType({DT_FLOAT16}))
    .OUTPUT(y, TensorType({DT_FLOAT16}))
    .OP_END_FACTORY_REG(InterleaveRope)

/**
 * The gradients of FlashAttentionScore's `query`, `key`, `value` and shift, given that of its
 * result, with the same modes and refusals. `dpse` is empty without `pse_shift`. The softmax is
 * computed again, so the saved outputs of the forward pass are not read.
 * Checked against PyTorch.
 */
REG_OP(FlashAttentionScoreGrad)
    .INPUT(query, TensorType({DT_FLOAT16, DT_BF16}))
    .INPUT(key, TensorType({DT_FLOAT16, DT_BF16}))
    .INPUT(value, TensorType({DT_FLOAT16, DT_BF16}))
    .INPUT(dy, TensorType({DT_FLOAT16, DT_BF16}))
    .OPTIONAL_INPUT(pse_shift, TensorType({DT_FLOAT16, DT_BF16}))
    .OPTIONAL_INPUT(drop_mask, TensorType({DT_UINT8}))
    .OPTIONAL_INPUT(padding_mask, TensorType({DT_FLOAT16, DT_BF16}))
    .OPTIONAL_INPUT(atten_mask, TensorType({DT_BOOL, DT_UINT8}))
    .OPTIONAL_INPUT(softmax_max, TensorType({DT_FLOAT}))
    .OPTIONAL_INPUT(softmax_sum, TensorType({DT_FLOAT}))
    .OPTIONAL_INPUT(softmax_in, TensorType({DT_FLOAT16, DT_BF16}))
    .OPTIONAL_INPUT(attention_in, TensorType({DT_FLOAT16, DT_BF16}))
    .OPTIONAL_INPUT(prefix, TensorType({DT_INT64}))
    .OPTIONAL_INPUT(actual_seq_qlen, TensorType({DT_INT64}))
    .OPTIONAL_INPUT(actual_seq_kvlen, TensorType({DT_INT64}))
    .OPTIONAL_INPUT(q_start_idx, TensorType({DT_INT64}))
    .OPTIONAL_INPUT(kv_start_idx, TensorType({DT_INT64}))
    .OUTPUT(dq, TensorType({DT_FLOAT16, DT_BF16}))
    .OUTPUT(dk, TensorType({DT_FLOAT16, DT_BF16}))
    .OUTPUT(dv, TensorType({DT_FLOAT16, DT_BF16}))
    .OUTPUT(dpse, TensorType({DT_FLOAT16, DT_BF16}))
    .ATTR(scale_value, Float, 1.0)
    .ATTR(keep_prob, Float, 1.0)
    .ATTR(pre_tockens, Int, 65536)
    .ATTR(next_tockens, Int, 65536)
    .REQUIRED_ATTR(head_num, Int)
    .REQUIRED_ATTR(input_layout, String)
    .ATTR(inner_precise, Int, 0)
    .ATTR(sparse_mode, Int, 0)
    .ATTR(pse_type, Int, 1)
    .OP_END_FACTORY_REG(FlashAttentionScoreGrad)

/**
 * The gradients of RotaryMul's three inputs, each in its input's shape. Without `need_backward`,
 * those of `r1` and `r2` are zeros.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(RotaryMulGrad)
    .INPUT(x, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .INPUT(r1, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .INPUT(r2, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .INPUT(dy, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .OUTPUT(dx, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .OUTPUT(dr1, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .OUTPUT(dr2, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .ATTR(need_backward, Bool, true)
    .OP_END_FACTORY_REG(RotaryMulGrad)

/**
 * The gradients of RotaryPositionEmbedding's three inputs, in any of its modes. Without `x`, those
 * of `cos` and `sin` are zeros.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(RotaryPositionEmbeddingGrad)
    .INPUT(dy, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .INPUT(cos, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .INPUT(sin, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .OPTIONAL_INPUT(x, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .OUTPUT(dx, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .OUTPUT(dcos, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .OUTPUT(dsin, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .ATTR(mode, Int, 0)
    .OP_END_FACTORY_REG(RotaryPositionEmbeddingGrad)
