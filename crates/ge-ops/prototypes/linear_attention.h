// Linear attention.

/**
 * The gated delta rule over sequences that lie end to end, with the lengths `actual_seq_lengths`.
 * Each value head has a state `[value depth, key depth]`, and neighbours share a key head. For each
 * token, `S *= exp(g)`, then `S += beta * outer(value - S @ key, key)`, and `out` is `scale_value *
 * S @ query`. Absent inputs stand for one sequence, a `beta` of 1, and zeros for `g` and
 * `initial_state`.
 * Checked against PyTorch.
 */
REG_OP(ChunkGatedDeltaRule)
    .INPUT(query, TensorType::ALL())
    .INPUT(key, TensorType::ALL())
    .INPUT(value, TensorType::ALL())
    .OPTIONAL_INPUT(beta, TensorType::ALL())
    .OPTIONAL_INPUT(initial_state, TensorType::ALL())
    .OPTIONAL_INPUT(actual_seq_lengths, TensorType::ALL())
    .OPTIONAL_INPUT(g, TensorType::ALL())
    .OUTPUT(out, TensorType::ALL())
    .OUTPUT(final_state, TensorType::ALL())
    .REQUIRED_ATTR(scale_value, Float)
    .OP_END_FACTORY_REG(ChunkGatedDeltaRule)

/**
 * ChunkGatedDeltaRule on a pool of states, in place. The state after each token goes to that
 * token's slot in `ssm_state_indices`. A sequence starts from what was in the slot of its token
 * number `num_accepted_tokens`, counted from 1, or of its first. `gk` is refused.
 * Checked against PyTorch.
 */
REG_OP(RecurrentGatedDeltaRule)
    .INPUT(query, "T1")
    .INPUT(key, "T1")
    .INPUT(value, "T1")
    .INPUT(beta, "T1")
    .INPUT(state, "T1")
    .INPUT(actual_seq_lengths, "T2")
    .INPUT(ssm_state_indices, "T2")
    .OPTIONAL_INPUT(g, "T3")
    .OPTIONAL_INPUT(gk, "T3")
    .OPTIONAL_INPUT(num_accepted_tokens, "T2")
    .OUTPUT(out, "T1")
    .OUTPUT(state, "T1")
    .ATTR(scale_value, Float, 1.0)
    .DATATYPE(T1, TensorType({DT_BF16}))
    .DATATYPE(T2, TensorType({DT_INT32}))
    .DATATYPE(T3, TensorType({DT_FLOAT}))
    .OP_END_FACTORY_REG(RecurrentGatedDeltaRule)

/**
 * Convolves each channel of `input`, `[length, batch, channels]`, with its column of `weight`,
 * whose last tap meets the current position. There are zeros before the start, and at most 64 taps.
 * The output is zero where `mask`, `[batch, length]`, is false.
 * Checked against PyTorch.
 */
REG_OP(MaskedCausalConv1d)
    .INPUT(input, TensorType({DT_BF16, DT_FLOAT16}))
    .INPUT(weight, TensorType({DT_BF16, DT_FLOAT16}))
    .OPTIONAL_INPUT(mask, TensorType({DT_BOOL}))
    .OUTPUT(output, TensorType({DT_BF16, DT_FLOAT16}))
    .OP_END_FACTORY_REG(MaskedCausalConv1d)
