// Random numbers that are pure functions of their inputs.

/**
 * The number of the generator, which is 1, for Philox.
 * Checked against TensorFlow.
 */
REG_OP(StatelessRandomGetAlg)
    .OUTPUT(alg, TensorType({DT_INT32}))
    .OP_END_FACTORY_REG(StatelessRandomGetAlg)

/**
 * The `key` and `counter` that TensorFlow makes of the two integers in `seed`.
 * Checked against TensorFlow.
 */
REG_OP(StatelessRandomGetKeyCounter)
    .INPUT(seed, TensorType({DT_INT32, DT_INT64}))
    .OUTPUT(key, TensorType({DT_UINT64}))
    .OUTPUT(counter, TensorType({DT_UINT64}))
    .OP_END_FACTORY_REG(StatelessRandomGetKeyCounter)

/**
 * `StatelessRandomGetKeyCounter`, and the number of the generator, 1.
 * Checked against TensorFlow.
 */
REG_OP(StatelessRandomGetKeyCounterAlg)
    .INPUT(seed, TensorType({DT_INT32, DT_INT64}))
    .OUTPUT(key, TensorType({DT_UINT64}))
    .OUTPUT(counter, TensorType({DT_UINT64}))
    .OUTPUT(alg, TensorType({DT_INT32}))
    .OP_END_FACTORY_REG(StatelessRandomGetKeyCounterAlg)

/**
 * TensorFlow's uniform numbers in [0, 1) for a `key` of one integer and a `counter` of two. `alg`
 * is 1 or 3, which both mean Philox; Threefry is refused.
 * Checked against TensorFlow.
 */
REG_OP(StatelessRandomUniformV2)
    .INPUT(shape, TensorType({DT_INT32, DT_INT64}))
    .INPUT(key, TensorType({DT_UINT64}))
    .INPUT(counter, TensorType({DT_UINT64}))
    .INPUT(alg, TensorType({DT_INT32}))
    .OUTPUT(y, TensorType({DT_FLOAT, DT_BF16, DT_FLOAT16, DT_DOUBLE}))
    .ATTR(dtype, Type, DT_FLOAT)
    .OP_END_FACTORY_REG(StatelessRandomUniformV2)

/**
 * TensorFlow's standard normal numbers, keyed as `StatelessRandomUniformV2` is.
 * Checked against TensorFlow.
 */
REG_OP(StatelessRandomNormalV2)
    .INPUT(shape, TensorType({DT_INT32, DT_INT64}))
    .INPUT(key, TensorType({DT_UINT64}))
    .INPUT(counter, TensorType({DT_UINT64}))
    .INPUT(alg, TensorType({DT_INT32}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE}))
    .ATTR(dtype, Type, DT_FLOAT)
    .OP_END_FACTORY_REG(StatelessRandomNormalV2)

/**
 * TensorFlow's standard normal numbers within two deviations, keyed as `StatelessRandomUniformV2`
 * is.
 * Checked against TensorFlow.
 */
REG_OP(StatelessTruncatedNormalV2)
    .INPUT(shape, TensorType({DT_INT32, DT_INT64}))
    .INPUT(key, TensorType({DT_UINT64}))
    .INPUT(counter, TensorType({DT_UINT64}))
    .INPUT(alg, TensorType({DT_INT32}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE}))
    .ATTR(dtype, Type, DT_FLOAT)
    .OP_END_FACTORY_REG(StatelessTruncatedNormalV2)

/**
 * TensorFlow's integers from `minval` up to but not including `maxval`, for the two integers in
 * `seed`.
 * Checked against TensorFlow.
 */
REG_OP(StatelessRandomUniformInt)
    .INPUT(shape, TensorType({DT_INT32, DT_INT64}))
    .INPUT(seed, TensorType({DT_INT32, DT_INT64}))
    .INPUT(minval, TensorType({DT_INT32, DT_INT64}))
    .INPUT(maxval, TensorType({DT_INT32, DT_INT64}))
    .OUTPUT(y, TensorType({DT_INT32, DT_INT64}))
    .OP_END_FACTORY_REG(StatelessRandomUniformInt)

/**
 * `StatelessRandomUniformInt`, keyed as `StatelessRandomUniformV2` is.
 * Checked against TensorFlow.
 */
REG_OP(StatelessRandomUniformIntV2)
    .INPUT(shape, TensorType({DT_INT32, DT_INT64}))
    .INPUT(key, TensorType({DT_UINT64}))
    .INPUT(counter, TensorType({DT_UINT64}))
    .INPUT(alg, TensorType({DT_INT32}))
    .INPUT(minval, TensorType({DT_INT32, DT_INT64, DT_UINT32, DT_UINT64}))
    .INPUT(maxval, TensorType({DT_INT32, DT_INT64, DT_UINT32, DT_UINT64}))
    .OUTPUT(y, TensorType({DT_INT32, DT_INT64, DT_UINT32, DT_UINT64}))
    .OP_END_FACTORY_REG(StatelessRandomUniformIntV2)

/**
 * TensorFlow's integers over the whole range of `dtype`, for the two integers in `seed`.
 * Checked against TensorFlow.
 */
REG_OP(StatelessRandomUniformFullInt)
    .INPUT(shape, TensorType({DT_INT32, DT_INT64}))
    .INPUT(seed, TensorType({DT_INT32, DT_INT64}))
    .OUTPUT(y, TensorType({DT_INT32, DT_INT64, DT_UINT32, DT_UINT64}))
    .ATTR(dtype, Type, DT_INT32)
    .OP_END_FACTORY_REG(StatelessRandomUniformFullInt)

/**
 * `StatelessRandomUniformFullInt`, keyed as `StatelessRandomUniformV2` is.
 * Checked against TensorFlow.
 */
REG_OP(StatelessRandomUniformFullIntV2)
    .INPUT(shape, TensorType({DT_INT32, DT_INT64}))
    .INPUT(key, TensorType({DT_UINT64}))
    .INPUT(counter, TensorType({DT_UINT64}))
    .INPUT(alg, TensorType({DT_INT32}))
    .OUTPUT(y, TensorType({DT_INT32, DT_INT64, DT_UINT32, DT_UINT64}))
    .ATTR(dtype, Type, DT_INT32)
    .OP_END_FACTORY_REG(StatelessRandomUniformFullIntV2)

/**
 * Draws `num_samples` classes for each row of unnormalised log-probabilities, as TensorFlow does on
 * one thread for the two integers in `seed`.
 * Checked against TensorFlow.
 */
REG_OP(StatelessMultinomial)
    .INPUT(logits, TensorType({DT_FLOAT16, DT_FLOAT, DT_DOUBLE}))
    .INPUT(num_samples, TensorType({DT_INT32}))
    .INPUT(seed, TensorType({DT_INT32, DT_INT64}))
    .OUTPUT(y, TensorType({DT_INT32, DT_INT64}))
    .ATTR(output_dtype, Type, DT_INT64)
    .OP_END_FACTORY_REG(StatelessMultinomial)

/**
 * Gamma numbers of scale 1, where `alpha` broadcasts to `shape`. They follow from the two integers
 * in `seed`, but are not TensorFlow's.
 * Checked against SciPy.
 */
REG_OP(StatelessRandomGammaV2)
    .INPUT(shape, TensorType({DT_INT32, DT_INT64}))
    .INPUT(seed, TensorType({DT_INT32, DT_INT64}))
    .INPUT(alpha, TensorType({DT_FLOAT, DT_FLOAT16, DT_DOUBLE}))
    .OUTPUT(y, TensorType({DT_FLOAT, DT_FLOAT16, DT_DOUBLE}))
    .OP_END_FACTORY_REG(StatelessRandomGammaV2)

/**
 * Normal numbers that lie from `min` to `max`, where all the parameters broadcast to `shape`. They
 * follow from the two integers in `seed`, but are not TensorFlow's.
 * Checked against SciPy.
 */
REG_OP(StatelessParameterizedTruncatedNormal)
    .INPUT(shape, TensorType({DT_INT32, DT_INT64}))
    .INPUT(seed, TensorType({DT_INT32, DT_INT64}))
    .INPUT(means, TensorType({DT_FLOAT16, DT_FLOAT, DT_DOUBLE}))
    .INPUT(stdevs, TensorType({DT_FLOAT16, DT_FLOAT, DT_DOUBLE}))
    .INPUT(min, TensorType({DT_FLOAT16, DT_FLOAT, DT_DOUBLE}))
    .INPUT(max, TensorType({DT_FLOAT16, DT_FLOAT, DT_DOUBLE}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT, DT_DOUBLE}))
    .OP_END_FACTORY_REG(StatelessParameterizedTruncatedNormal)

/**
 * Poisson counts, where the rates `lam`, from 0 to 1e12, broadcast to `shape`. They follow from the
 * two integers in `seed`, but are not TensorFlow's.
 * Checked against SciPy.
 */
REG_OP(StatelessRandomPoisson)
    .INPUT(shape, TensorType({DT_INT32, DT_INT64}))
    .INPUT(seed, TensorType({DT_INT32, DT_INT64}))
    .INPUT(lam, TensorType({DT_FLOAT, DT_FLOAT16, DT_DOUBLE, DT_INT32, DT_INT64}))
    .OUTPUT(y, TensorType({DT_FLOAT, DT_FLOAT16, DT_DOUBLE, DT_INT32, DT_INT64}))
    .REQUIRED_ATTR(dtype, Type)
    .OP_END_FACTORY_REG(StatelessRandomPoisson)

/**
 * The successes in `counts` trials, at most 1e12, of probability `probs`, which both broadcast to
 * `shape`. They follow from the two integers in `seed`, but are not TensorFlow's.
 * Checked against SciPy.
 */
REG_OP(StatelessRandomBinomial)
    .INPUT(shape, TensorType({DT_INT32, DT_INT64}))
    .INPUT(seed, TensorType({DT_INT32, DT_INT64}))
    .INPUT(counts, TensorType({DT_FLOAT16, DT_FLOAT, DT_DOUBLE, DT_INT32, DT_INT64}))
    .INPUT(probs, TensorType({DT_FLOAT16, DT_FLOAT, DT_DOUBLE, DT_INT32, DT_INT64}))
    .OUTPUT(y, TensorType({DT_INT32, DT_INT64, DT_FLOAT16, DT_FLOAT, DT_DOUBLE}))
    .ATTR(dtype, Type, DT_INT32)
    .OP_END_FACTORY_REG(StatelessRandomBinomial)

/**
 * `DropOutGenMask` as a pure function of `seed`, `seed1` and `offset`. Its bits are not a device's.
 * Checked against PyTorch's results for torchair's graphs.
 */
REG_OP(StatelessDropOutGenMask)
    .INPUT(shape, TensorType({DT_INT32, DT_INT64}))
    .INPUT(prob, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .INPUT(seed, TensorType({DT_INT32, DT_INT64}))
    .INPUT(seed1, TensorType({DT_INT32, DT_INT64}))
    .OPTIONAL_INPUT(offset, TensorType({DT_INT64}))
    .OUTPUT(y, TensorType({DT_UINT8}))
    .OP_END_FACTORY_REG(StatelessDropOutGenMask)

/**
 * 1 with probability `prob`, which broadcasts to `shape`, and otherwise 0. It is a pure function of
 * `seed` and `offset`, except that -1 and 0 give new numbers in every run. They are not PyTorch's.
 * Checked against SciPy.
 */
REG_OP(StatelessBernoulli)
    .INPUT(shape, TensorType({DT_INT32, DT_INT64}))
    .INPUT(prob, TensorType({DT_FLOAT16, DT_FLOAT, DT_DOUBLE, DT_BF16}))
    .INPUT(seed, TensorType({DT_INT64}))
    .INPUT(offset, TensorType({DT_INT64}))
    .OUTPUT(y, TensorType({DT_INT8, DT_UINT8, DT_INT16, DT_UINT16, DT_INT32, DT_UINT32, DT_INT64,
        DT_UINT64, DT_BOOL, DT_FLOAT16, DT_FLOAT, DT_DOUBLE, DT_BF16}))
    .ATTR(dtype, Type, DT_FLOAT)
    .OP_END_FACTORY_REG(StatelessBernoulli)

/**
 * 1 with the probabilities in `x`, and otherwise 0, in `dtype` or else the type of `x`. It is
 * seeded as `StatelessBernoulli` is.
 * Checked against SciPy.
 */
REG_OP(StatelessBernoulliV2)
    .INPUT(x, TensorType({DT_FLOAT16, DT_FLOAT, DT_DOUBLE}))
    .INPUT(seed, TensorType({DT_INT64}))
    .INPUT(offset, TensorType({DT_INT64}))
    .OUTPUT(y, TensorType({DT_INT8, DT_UINT8, DT_INT16, DT_UINT16, DT_INT32, DT_UINT32, DT_INT64,
        DT_UINT64, DT_BOOL, DT_FLOAT16, DT_FLOAT, DT_DOUBLE, DT_BF16}))
    .ATTR(dtype, Type, DT_UNDEFINED)
    .OP_END_FACTORY_REG(StatelessBernoulliV2)

/**
 * `Randperm`, seeded as `StatelessBernoulli` is.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(StatelessRandperm)
    .INPUT(n, TensorType({DT_INT64}))
    .INPUT(seed, TensorType({DT_INT64}))
    .INPUT(offset, TensorType({DT_INT64}))
    .OUTPUT(y, TensorType({DT_INT64, DT_INT32, DT_INT16, DT_UINT8, DT_INT8, DT_FLOAT16, DT_FLOAT,
        DT_DOUBLE, DT_BF16}))
    .ATTR(layout, Int, 0)
    .ATTR(dtype, Type, DT_INT64)
    .OP_END_FACTORY_REG(StatelessRandperm)

/**
 * Draws `numsamples` classes for each row of the weights `x`, seeded as `StatelessBernoulli` is.
 * Without `replacement` they are distinct, and each row needs that many positive weights.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(MultinomialWithReplacement)
    .INPUT(x, TensorType({DT_FLOAT16, DT_FLOAT, DT_DOUBLE, DT_BF16}))
    .INPUT(seed, TensorType({DT_INT64}))
    .INPUT(offset, TensorType({DT_INT64}))
    .OUTPUT(y, TensorType({DT_INT64}))
    .REQUIRED_ATTR(numsamples, Int)
    .ATTR(replacement, Bool, false)
    .OP_END_FACTORY_REG(MultinomialWithReplacement)

/**
 * `SampleDistortedBoundingBoxExt2` as a pure function of the two integers in `seed`. Its window is
 * not TensorFlow's.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(StatelessSampleDistortedBoundingBox)
    .INPUT(image_size, TensorType({DT_UINT8, DT_INT8, DT_INT16, DT_INT32, DT_INT64}))
    .INPUT(bounding_boxes, TensorType({DT_FLOAT}))
    .INPUT(min_object_covered, TensorType({DT_FLOAT}))
    .INPUT(seed, TensorType({DT_INT32, DT_INT64}))
    .OUTPUT(begin, TensorType({DT_UINT8, DT_INT8, DT_INT16, DT_INT32, DT_INT64}))
    .OUTPUT(size, TensorType({DT_UINT8, DT_INT8, DT_INT16, DT_INT32, DT_INT64}))
    .OUTPUT(bboxes, TensorType({DT_FLOAT}))
    .ATTR(aspect_ratio_range, ListFloat, {0.75, 1.33})
    .ATTR(area_range, ListFloat, {0.05, 1.0})
    .ATTR(max_attempts, Int, 100)
    .ATTR(use_image_if_no_bounding_boxes, Bool, false)
    .OP_END_FACTORY_REG(StatelessSampleDistortedBoundingBox)
