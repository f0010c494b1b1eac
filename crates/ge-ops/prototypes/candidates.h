// Candidates.

/**
 * Draws `num_sampled` classes below `range_max` with equal chances, distinct ones if `unique`. It
 * also gives how often each true and each sampled class is expected among them. It is seeded as
 * RandomUniform is.
 * Checked against TensorFlow.
 */
REG_OP(UniformCandidateSampler)
    .INPUT(true_classes, TensorType({DT_INT64}))
    .OUTPUT(sampled_candidates, TensorType({DT_INT64}))
    .OUTPUT(true_expected_count, TensorType({DT_FLOAT}))
    .OUTPUT(sampled_expected_count, TensorType({DT_FLOAT}))
    .REQUIRED_ATTR(num_true, Int)
    .REQUIRED_ATTR(num_sampled, Int)
    .REQUIRED_ATTR(unique, Bool)
    .REQUIRED_ATTR(range_max, Int)
    .ATTR(seed, Int, 0)
    .ATTR(seed2, Int, 0)
    .OP_END_FACTORY_REG(UniformCandidateSampler)

/**
 * As `UniformCandidateSampler`, where class `k` has the chance `log((k + 2) / (k + 1)) /
 * log(range_max + 1)`.
 * Checked against TensorFlow.
 */
REG_OP(LogUniformCandidateSampler)
    .INPUT(true_classes, TensorType({DT_INT64}))
    .OUTPUT(sampled_candidates, TensorType({DT_INT64}))
    .OUTPUT(true_expected_count, TensorType({DT_FLOAT}))
    .OUTPUT(sampled_expected_count, TensorType({DT_FLOAT}))
    .REQUIRED_ATTR(num_true, Int)
    .REQUIRED_ATTR(num_sampled, Int)
    .REQUIRED_ATTR(unique, Bool)
    .REQUIRED_ATTR(range_max, Int)
    .ATTR(seed, Int, 0)
    .ATTR(seed2, Int, 0)
    .OP_END_FACTORY_REG(LogUniformCandidateSampler)

/**
 * As `UniformCandidateSampler`, with `unigrams` to the power of `distortion` as the weights of the
 * classes after the first `num_reserved_ids`, which are never drawn. `vocab_file` and shards are
 * refused.
 * Checked against TensorFlow.
 */
REG_OP(FixedUnigramCandidateSampler)
    .INPUT(true_classes, TensorType({DT_INT64}))
    .OUTPUT(sampled_candidates, TensorType({DT_INT64}))
    .OUTPUT(true_expected_count, TensorType({DT_FLOAT}))
    .OUTPUT(sampled_expected_count, TensorType({DT_FLOAT}))
    .ATTR(num_true, Int, 0)
    .ATTR(num_sampled, Int, 0)
    .ATTR(unique, Bool, false)
    .ATTR(range_max, Int, 0)
    .ATTR(vocab_file, String, "")
    .ATTR(distortion, Float, 1.0)
    .ATTR(num_reserved_ids, Int, 0)
    .ATTR(num_shards, Int, 1)
    .ATTR(shard, Int, 0)
    .REQUIRED_ATTR(unigrams, ListFloat)
    .ATTR(seed, Int, 0)
    .ATTR(seed2, Int, 0)
    .OP_END_FACTORY_REG(FixedUnigramCandidateSampler)

/**
 * As `UniformCandidateSampler`, where a class weighs one more than the times that it was among
 * `true_classes` in this compiled graph's earlier runs. Those counts are no variable, so no
 * checkpoint has them.
 * Checked against TensorFlow.
 */
REG_OP(LearnedUnigramCandidateSampler)
    .INPUT(true_classes, TensorType({DT_INT64}))
    .OUTPUT(sampled_candidates, TensorType({DT_INT64}))
    .OUTPUT(true_expected_count, TensorType({DT_FLOAT}))
    .OUTPUT(sampled_expected_count, TensorType({DT_FLOAT}))
    .REQUIRED_ATTR(num_true, Int)
    .REQUIRED_ATTR(num_sampled, Int)
    .REQUIRED_ATTR(unique, Bool)
    .REQUIRED_ATTR(range_max, Int)
    .ATTR(seed, Int, 0)
    .ATTR(seed2, Int, 0)
    .OP_END_FACTORY_REG(LearnedUnigramCandidateSampler)

/**
 * The same as `LearnedUnigramCandidateSampler`.
 * Checked against TensorFlow.
 */
REG_OP(ThreadUnsafeUnigramCandidateSampler)
    .INPUT(true_classes, TensorType({DT_INT64}))
    .OUTPUT(sampled_candidates, TensorType({DT_INT64}))
    .OUTPUT(true_expected_count, TensorType({DT_FLOAT}))
    .OUTPUT(sampled_expected_count, TensorType({DT_FLOAT}))
    .REQUIRED_ATTR(num_true, Int)
    .REQUIRED_ATTR(num_sampled, Int)
    .REQUIRED_ATTR(unique, Bool)
    .REQUIRED_ATTR(range_max, Int)
    .ATTR(seed, Int, 0)
    .ATTR(seed2, Int, 0)
    .OP_END_FACTORY_REG(ThreadUnsafeUnigramCandidateSampler)

/**
 * The classes below `num_sampled`, with expected counts of 1.
 * Checked against TensorFlow.
 */
REG_OP(AllCandidateSampler)
    .INPUT(true_classes, TensorType({DT_INT64}))
    .OUTPUT(sampled_candidates, TensorType({DT_INT64}))
    .OUTPUT(true_expected_count, TensorType({DT_FLOAT}))
    .OUTPUT(sampled_expected_count, TensorType({DT_FLOAT}))
    .REQUIRED_ATTR(num_true, Int)
    .REQUIRED_ATTR(num_sampled, Int)
    .REQUIRED_ATTR(unique, Bool)
    .ATTR(seed, Int, 0)
    .ATTR(seed2, Int, 0)
    .OP_END_FACTORY_REG(AllCandidateSampler)

/**
 * For each element of `true_classes` that is in `sampled_candidates`: its row, its last position
 * there, and the most negative float32.
 * Checked against TensorFlow.
 */
REG_OP(ComputeAccidentalHits)
    .INPUT(true_classes, TensorType({DT_INT64}))
    .INPUT(sampled_candidates, TensorType({DT_INT64}))
    .OUTPUT(indices, TensorType({DT_INT32}))
    .OUTPUT(ids, TensorType({DT_INT64}))
    .OUTPUT(weights, TensorType({DT_FLOAT}))
    .REQUIRED_ATTR(num_true, Int)
    .ATTR(seed, Int, 0)
    .ATTR(seed2, Int, 0)
    .OP_END_FACTORY_REG(ComputeAccidentalHits)
