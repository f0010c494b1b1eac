// Segments.

/**
 * Adds each slice of `x` to the one of `num_segments` rows that its entry of `segment_ids` names.
 * The shape of `x` starts with that of `segment_ids`. A negative id drops its slice, and one past
 * the last row is an error. The attributes are hints, which change nothing.
 * Checked against TensorFlow.
 */
REG_OP(UnsortedSegmentSum)
    .INPUT(x, TensorType::NumberType())
    .INPUT(segment_ids, TensorType::IndexNumberType())
    .INPUT(num_segments, TensorType::IndexNumberType())
    .OUTPUT(y, TensorType::NumberType())
    .ATTR(is_preprocessed, Bool, false)
    .ATTR(check_ids, Bool, false)
    .OP_END_FACTORY_REG(UnsortedSegmentSum)

/**
 * `UnsortedSegmentSum` with the number of segments as an attribute.
 * Checked against TensorFlow.
 */
REG_OP(UnsortedSegmentSumD)
    .INPUT(x, TensorType({DT_FLOAT, DT_FLOAT16, DT_INT32, DT_INT8, DT_UINT8}))
    .INPUT(segment_ids, TensorType({DT_INT32}))
    .OUTPUT(y, TensorType({DT_FLOAT, DT_FLOAT16, DT_INT32, DT_INT8, DT_UINT8}))
    .REQUIRED_ATTR(num_segments, Int)
    .OP_END_FACTORY_REG(UnsortedSegmentSumD)

/**
 * As `UnsortedSegmentSum`, multiplying. An empty segment is 1.
 * Checked against TensorFlow.
 */
REG_OP(UnsortedSegmentProd)
    .INPUT(x, TensorType::NumberType())
    .INPUT(segment_ids, TensorType::IndexNumberType())
    .INPUT(num_segments, TensorType::IndexNumberType())
    .OUTPUT(y, TensorType::NumberType())
    .OP_END_FACTORY_REG(UnsortedSegmentProd)

/**
 * `UnsortedSegmentProd` with the number of segments as an attribute.
 * Checked against TensorFlow.
 */
REG_OP(UnsortedSegmentProdD)
    .INPUT(x, TensorType({DT_FLOAT, DT_FLOAT16, DT_INT32, DT_INT16}))
    .INPUT(segment_ids, TensorType({DT_INT32}))
    .OUTPUT(y, TensorType({DT_FLOAT, DT_FLOAT16, DT_INT32, DT_INT16}))
    .REQUIRED_ATTR(num_segments, Int)
    .OP_END_FACTORY_REG(UnsortedSegmentProdD)

/**
 * As `UnsortedSegmentSum`, keeping the greatest. An empty segment has the type's least finite
 * value.
 * Checked against TensorFlow.
 */
REG_OP(UnsortedSegmentMax)
    .INPUT(x, TensorType::RealNumberType())
    .INPUT(segment_ids, TensorType::IndexNumberType())
    .INPUT(num_segments, TensorType::IndexNumberType())
    .OUTPUT(y, TensorType::RealNumberType())
    .OP_END_FACTORY_REG(UnsortedSegmentMax)

/**
 * `UnsortedSegmentMax` with the number of segments as an attribute.
 * Checked against TensorFlow.
 */
REG_OP(UnsortedSegmentMaxD)
    .INPUT(x, TensorType({DT_FLOAT, DT_FLOAT16, DT_INT32, DT_INT16}))
    .INPUT(segment_ids, TensorType({DT_INT32}))
    .OUTPUT(y, TensorType({DT_FLOAT, DT_FLOAT16, DT_INT32, DT_INT16}))
    .REQUIRED_ATTR(num_segments, Int)
    .OP_END_FACTORY_REG(UnsortedSegmentMaxD)

/**
 * As `UnsortedSegmentSum`, keeping the least. An empty segment has the type's greatest finite
 * value.
 * Checked against TensorFlow.
 */
REG_OP(UnsortedSegmentMin)
    .INPUT(x, TensorType::RealNumberType())
    .INPUT(segment_ids, TensorType::IndexNumberType())
    .INPUT(num_segments, TensorType::IndexNumberType())
    .OUTPUT(y, TensorType::RealNumberType())
    .OP_END_FACTORY_REG(UnsortedSegmentMin)

/**
 * `UnsortedSegmentMin` with the number of segments as an attribute.
 * Checked against TensorFlow.
 */
REG_OP(UnsortedSegmentMinD)
    .INPUT(x, TensorType({DT_FLOAT, DT_FLOAT16, DT_INT32, DT_INT16}))
    .INPUT(segment_ids, TensorType({DT_INT32}))
    .OUTPUT(y, TensorType({DT_FLOAT, DT_FLOAT16, DT_INT32, DT_INT16}))
    .REQUIRED_ATTR(num_segments, Int)
    .OP_END_FACTORY_REG(UnsortedSegmentMinD)

/**
 * Sums the slices along axis 0 that share an entry of `segment_ids`, which must ascend from 0 or
 * more. The result ends at the last id, and a row without a slice is 0.
 * Checked against TensorFlow.
 */
REG_OP(SegmentSum)
    .INPUT(x, TensorType::NumberType())
    .INPUT(segment_ids, TensorType::IndexNumberType())
    .OUTPUT(y, TensorType::NumberType())
    .OP_END_FACTORY_REG(SegmentSum)

/**
 * As `SegmentSum`, keeping the greatest. A row without a slice is 0.
 * Checked against TensorFlow.
 */
REG_OP(SegmentMax)
    .INPUT(x, TensorType::RealNumberType())
    .INPUT(segment_ids, TensorType::IndexNumberType())
    .OUTPUT(y, TensorType::RealNumberType())
    .OP_END_FACTORY_REG(SegmentMax)

/**
 * `SegmentMax` with the ids as an attribute.
 * Checked against TensorFlow.
 */
REG_OP(SegmentMaxD)
    .INPUT(x, TensorType({DT_FLOAT16, DT_FLOAT, DT_INT32}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT, DT_INT32}))
    .REQUIRED_ATTR(segment_ids, ListInt)
    .OP_END_FACTORY_REG(SegmentMaxD)

/**
 * The `sum`, `mean` or `max` of each bag of rows of `weight`. A bag is the run of `indices` from
 * one of the ascending `offsets` to the next or, without those, a row of a matrix of indices. With
 * `include_last_offset` the last offset only ends a bag. An index equal to `padding_idx` does not
 * count, an empty bag is 0, and `per_sample_weights` scales the rows of a sum. The other outputs
 * have the type of `indices`: each index's bag, each bag's size, and the row that gave each
 * maximum, or a 0 for each bag in the other modes. `sparse` and `scale_grad_by_freq` concern only
 * the gradient.
 * Checked against PyTorch.
 */
REG_OP(EmbeddingBag)
    .INPUT(weight, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(indices, TensorType({DT_INT32, DT_INT64}))
    .OPTIONAL_INPUT(offsets, TensorType({DT_INT32, DT_INT64}))
    .OPTIONAL_INPUT(per_sample_weights, TensorType({DT_FLOAT16, DT_FLOAT}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT}))
    .OUTPUT(offset2bag, TensorType({DT_INT32, DT_INT64}))
    .OUTPUT(bag_size, TensorType({DT_INT32, DT_INT64}))
    .OUTPUT(max_indices, TensorType({DT_INT32, DT_INT64}))
    .ATTR(mode, String, "mean")
    .ATTR(scale_grad_by_freq, Bool, false)
    .ATTR(sparse, Bool, false)
    .ATTR(include_last_offset, Bool, false)
    .ATTR(padding_idx, Int, -1)
    .OP_END_FACTORY_REG(EmbeddingBag)

/**
 * Adds, in place, to each row r of the matrix `x` the rows of `src` from `indices[r, 0]` up to but
 * not including `indices[r, 1]`. A pair that does not ascend adds nothing.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(AddRowRanges)
    .INPUT(x, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(src, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(indices, TensorType({DT_INT32}))
    .OUTPUT(x, TensorType({DT_FLOAT16, DT_FLOAT}))
    .OP_END_FACTORY_REG(AddRowRanges)
