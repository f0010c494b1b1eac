// Operators of this project's own, for the parts of ONNX that no GE operator covers.
// GE does not know them. Each follows the ONNX operator that it is named after.

/**
 * Convolution of `[n, c, ...]` with `[out, c / group, ...]` over any number of spatial axes.
 * `pads` lists all the befores and then all the afters, unless `auto_pad` is VALID, SAME_UPPER or
 * SAME_LOWER. 8-bit integers give int32, with the zero points (of `filter`, one or one an output
 * channel) subtracted first.
 * Checked against ONNX Runtime.
 */
REG_OP(OnnxConv)
    .INPUT(x, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE, DT_INT8, DT_UINT8}))
    .INPUT(filter, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE, DT_INT8, DT_UINT8}))
    .OPTIONAL_INPUT(bias, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE, DT_INT32}))
    .OPTIONAL_INPUT(x_zero_point, TensorType({DT_INT8, DT_UINT8}))
    .OPTIONAL_INPUT(filter_zero_point, TensorType({DT_INT8, DT_UINT8}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE, DT_INT32}))
    .ATTR(strides, ListInt, {})
    .ATTR(pads, ListInt, {})
    .ATTR(dilations, ListInt, {})
    .ATTR(auto_pad, String, "NOTSET")
    .ATTR(group, Int, 1)
    .ATTR(kernel_shape, ListInt, {})
    .OP_END_FACTORY_REG(OnnxConv)

/**
 * The transpose of OnnxConv, with a filter of `[c, out / group, ...]`. `output_shape`, if given,
 * decides the padding.
 * Checked against ONNX Runtime.
 */
REG_OP(OnnxConvTranspose)
    .INPUT(x, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE}))
    .INPUT(filter, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE}))
    .OPTIONAL_INPUT(bias, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE}))
    .ATTR(strides, ListInt, {})
    .ATTR(pads, ListInt, {})
    .ATTR(dilations, ListInt, {})
    .ATTR(auto_pad, String, "NOTSET")
    .ATTR(group, Int, 1)
    .ATTR(kernel_shape, ListInt, {})
    .ATTR(output_padding, ListInt, {})
    .ATTR(output_shape, ListInt, {})
    .OP_END_FACTORY_REG(OnnxConvTranspose)

/**
 * The maximum of each window of `[n, c, ...]`, padded as in OnnxConv. With `ceil_mode`, a last
 * partial window counts unless it starts in the padding.
 * Checked against ONNX Runtime.
 */
REG_OP(OnnxMaxPool)
    .INPUT(x, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE, DT_INT8, DT_UINT8}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE, DT_INT8, DT_UINT8}))
    .REQUIRED_ATTR(kernel_shape, ListInt)
    .ATTR(strides, ListInt, {})
    .ATTR(pads, ListInt, {})
    .ATTR(dilations, ListInt, {})
    .ATTR(auto_pad, String, "NOTSET")
    .ATTR(ceil_mode, Bool, false)
    .OP_END_FACTORY_REG(OnnxMaxPool)

/**
 * OnnxMaxPool, and the position of each first maximum in the flattened `x`. With `storage_order`
 * 1, the spatial axes are counted in column-major order.
 * Checked against ONNX Runtime.
 */
REG_OP(OnnxMaxPoolWithIndices)
    .INPUT(x, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE, DT_INT8, DT_UINT8}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE, DT_INT8, DT_UINT8}))
    .OUTPUT(indices, TensorType({DT_INT64}))
    .REQUIRED_ATTR(kernel_shape, ListInt)
    .ATTR(strides, ListInt, {})
    .ATTR(pads, ListInt, {})
    .ATTR(dilations, ListInt, {})
    .ATTR(auto_pad, String, "NOTSET")
    .ATTR(ceil_mode, Bool, false)
    .ATTR(storage_order, Int, 0)
    .OP_END_FACTORY_REG(OnnxMaxPoolWithIndices)

/**
 * The mean of each window of OnnxMaxPool. `count_include_pad` counts the padding, but not what
 * `ceil_mode` adds to it.
 * Checked against ONNX Runtime.
 */
REG_OP(OnnxAveragePool)
    .INPUT(x, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE}))
    .REQUIRED_ATTR(kernel_shape, ListInt)
    .ATTR(strides, ListInt, {})
    .ATTR(pads, ListInt, {})
    .ATTR(dilations, ListInt, {})
    .ATTR(auto_pad, String, "NOTSET")
    .ATTR(ceil_mode, Bool, false)
    .ATTR(count_include_pad, Bool, false)
    .OP_END_FACTORY_REG(OnnxAveragePool)

/**
 * The `p`-norm of each window of OnnxMaxPool.
 * Checked against ONNX Runtime.
 */
REG_OP(OnnxLpPool)
    .INPUT(x, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE}))
    .REQUIRED_ATTR(kernel_shape, ListInt)
    .ATTR(strides, ListInt, {})
    .ATTR(pads, ListInt, {})
    .ATTR(dilations, ListInt, {})
    .ATTR(auto_pad, String, "NOTSET")
    .ATTR(ceil_mode, Bool, false)
    .ATTR(p, Int, 2)
    .OP_END_FACTORY_REG(OnnxLpPool)

/**
 * `round(x / scale) + zero_point`, with ties to even, saturated to the type of `zero_point`, or
 * else `output_dtype`. There is one scale, one for each position on `axis`, or one for each
 * `block_size` positions. The division is in `precision`, and by default in the type of `scale`. A
 * small float is not rounded to a whole number, and saturates unless told not to.
 * Checked against ONNX Runtime.
 */
REG_OP(OnnxQuantizeLinear)
    .INPUT(x, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE, DT_INT32}))
    .INPUT(scale, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE}))
    .OPTIONAL_INPUT(zero_point, TensorType({DT_INT8, DT_UINT8, DT_INT16, DT_UINT16, DT_INT32}))
    .OUTPUT(y, TensorType({DT_INT8, DT_UINT8, DT_INT16, DT_UINT16, DT_INT32}))
    .ATTR(axis, Int, 1)
    .ATTR(block_size, Int, 0)
    .ATTR(output_dtype, Type, DT_UINT8)
    .ATTR(precision, Type, DT_UNDEFINED)
    .ATTR(saturate, Bool, true)
    .OP_END_FACTORY_REG(OnnxQuantizeLinear)

/**
 * `(x - zero_point) * scale`, laid out as in OnnxQuantizeLinear. The result has the type of
 * `scale`, unless `output_dtype` is set.
 * Checked against ONNX Runtime.
 */
REG_OP(OnnxDequantizeLinear)
    .INPUT(x, TensorType({DT_INT8, DT_UINT8, DT_INT16, DT_UINT16, DT_INT32}))
    .INPUT(scale, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE}))
    .OPTIONAL_INPUT(zero_point, TensorType({DT_INT8, DT_UINT8, DT_INT16, DT_UINT16, DT_INT32}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE}))
    .ATTR(axis, Int, 1)
    .ATTR(block_size, Int, 0)
    .ATTR(output_dtype, Type, DT_UNDEFINED)
    .OP_END_FACTORY_REG(OnnxDequantizeLinear)

/**
 * Quantises `x` to uint8 with the scale and zero point that span its values and 0.
 * Checked against ONNX Runtime.
 */
REG_OP(OnnxDynamicQuantizeLinear)
    .INPUT(x, TensorType({DT_FLOAT}))
    .OUTPUT(y, TensorType({DT_UINT8}))
    .OUTPUT(scale, TensorType({DT_FLOAT}))
    .OUTPUT(zero_point, TensorType({DT_UINT8}))
    .OP_END_FACTORY_REG(OnnxDynamicQuantizeLinear)

/**
 * `(a - a_zero_point) @ (b - b_zero_point)` in int32, as `numpy.matmul`. A vector of zero points
 * has one for each row of `a`, or each column of `b`.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(OnnxMatMulInteger)
    .INPUT(a, TensorType({DT_INT8, DT_UINT8}))
    .INPUT(b, TensorType({DT_INT8, DT_UINT8}))
    .OPTIONAL_INPUT(a_zero_point, TensorType({DT_INT8, DT_UINT8}))
    .OPTIONAL_INPUT(b_zero_point, TensorType({DT_INT8, DT_UINT8}))
    .OUTPUT(y, TensorType({DT_INT32}))
    .OP_END_FACTORY_REG(OnnxMatMulInteger)

/**
 * GatherNd with negative coordinates, where `x` and `indices` share their first `batch_dims` axes.
 * Checked against ONNX Runtime.
 */
REG_OP(OnnxGatherND)
    .INPUT(x, TensorType::ALL())
    .INPUT(indices, TensorType({DT_INT32, DT_INT64}))
    .OUTPUT(y, TensorType::ALL())
    .ATTR(batch_dims, Int, 0)
    .OP_END_FACTORY_REG(OnnxGatherND)

/**
 * TensorScatterUpdate with a `reduction`: `none`, `add`, `mul`, `max` or `min`.
 * Checked against ONNX Runtime.
 */
REG_OP(OnnxScatterND)
    .INPUT(x, TensorType::ALL())
    .INPUT(indices, TensorType({DT_INT32, DT_INT64}))
    .INPUT(updates, TensorType::ALL())
    .OUTPUT(y, TensorType::ALL())
    .ATTR(reduction, String, "none")
    .OP_END_FACTORY_REG(OnnxScatterND)

/**
 * What Scatter would leave in `var`, which stays as it is. The offsets are 0 by default, and in
 * `mode` circular the positions wrap.
 * Checked against ONNX Runtime.
 */
REG_OP(OnnxTensorScatter)
    .INPUT(var, TensorType::ALL())
    .INPUT(updates, TensorType::ALL())
    .OPTIONAL_INPUT(indices, TensorType::IndexNumberType())
    .OUTPUT(y, TensorType::ALL())
    .ATTR(axis, Int, -2)
    .ATTR(mode, String, "linear")
    .OP_END_FACTORY_REG(OnnxTensorScatter)

/**
 * Crops `x`, or pads it with zeros, equally at both ends, until its `axes` (by default all)
 * have the lengths `shape`.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(OnnxCenterCropPad)
    .INPUT(x, TensorType::ALL())
    .INPUT(shape, TensorType::IndexNumberType())
    .OUTPUT(y, TensorType::ALL())
    .ATTR(axes, ListInt, {})
    .OP_END_FACTORY_REG(OnnxCenterCropPad)

/**
 * Triu, or without `upper` Tril, with the diagonal as a tensor.
 * Checked against ONNX Runtime.
 */
REG_OP(OnnxTrilu)
    .INPUT(x, TensorType::ALL())
    .INPUT(k, TensorType::IndexNumberType())
    .OUTPUT(y, TensorType::ALL())
    .ATTR(upper, Bool, true)
    .OP_END_FACTORY_REG(OnnxTrilu)

/**
 * Ones on diagonal `k` of a matrix with the shape of `x`, and by default its type.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(OnnxEyeLike)
    .INPUT(x, TensorType::ALL())
    .OUTPUT(y, TensorType::ALL())
    .ATTR(k, Int, 0)
    .ATTR(dtype, Type, DT_UNDEFINED)
    .OP_END_FACTORY_REG(OnnxEyeLike)

/**
 * `y[i, j] = x[i] @ weights[groups[i, j]] + bias[groups[i, j]]`. `transB` transposes each
 * matrix.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(OnnxGroupedMatMul)
    .INPUT(x, TensorType({DT_FLOAT16, DT_FLOAT, DT_DOUBLE, DT_BF16}))
    .INPUT(weights, TensorType({DT_FLOAT16, DT_FLOAT, DT_DOUBLE, DT_BF16}))
    .INPUT(groups, TensorType::IndexNumberType())
    .OPTIONAL_INPUT(bias, TensorType({DT_FLOAT16, DT_FLOAT, DT_DOUBLE, DT_BF16}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT, DT_DOUBLE, DT_BF16}))
    .ATTR(transB, Bool, false)
    .OP_END_FACTORY_REG(OnnxGroupedMatMul)

/**
 * In `training_mode`, zeroes each element with probability `ratio` (by default a half) and
 * divides the rest by `1 - ratio`. `mask` is true where one is kept. It is seeded as
 * RandomUniform is.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(OnnxDropout)
    .INPUT(x, TensorType({DT_FLOAT16, DT_FLOAT, DT_DOUBLE, DT_BF16}))
    .INPUT(training_mode, TensorType({DT_BOOL}))
    .OPTIONAL_INPUT(ratio, TensorType({DT_FLOAT16, DT_FLOAT, DT_DOUBLE, DT_BF16}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT, DT_DOUBLE, DT_BF16}))
    .OUTPUT(mask, TensorType({DT_BOOL}))
    .ATTR(seed, Int, 0)
    .ATTR(seed2, Int, 0)
    .OP_END_FACTORY_REG(OnnxDropout)

/**
 * Writes `x` into zeros at `indices`, which are positions in the flattened result. Its shape is
 * `output_shape`, or else the least that pools to the shape of `x`.
 * Checked against ONNX Runtime.
 */
REG_OP(OnnxMaxUnpool)
    .INPUT(x, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE}))
    .INPUT(indices, TensorType({DT_INT64}))
    .OPTIONAL_INPUT(output_shape, TensorType({DT_INT64}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE}))
    .REQUIRED_ATTR(kernel_shape, ListInt)
    .ATTR(strides, ListInt, {})
    .ATTR(pads, ListInt, {})
    .OP_END_FACTORY_REG(OnnxMaxUnpool)

/**
 * Sums sliding blocks, the columns of `[n, channels * block cells, blocks]`, back into images.
 * Checked against ONNX Runtime.
 */
REG_OP(OnnxCol2Im)
    .INPUT(x, TensorType::ALL())
    .INPUT(image_shape, TensorType({DT_INT64}))
    .INPUT(block_shape, TensorType({DT_INT64}))
    .OUTPUT(y, TensorType::ALL())
    .ATTR(strides, ListInt, {})
    .ATTR(pads, ListInt, {})
    .ATTR(dilations, ListInt, {})
    .OP_END_FACTORY_REG(OnnxCol2Im)

/**
 * Filters each channel of `[n, c, length]` with its row of `[c, 1, taps]`, looking only back, into
 * `past_state` or zeros. `present_state` is the next call's. `activation` is none or silu.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(OnnxCausalConvWithState)
    .INPUT(x, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE}))
    .INPUT(filter, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE}))
    .OPTIONAL_INPUT(bias, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE}))
    .OPTIONAL_INPUT(past_state, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE}))
    .OUTPUT(present_state, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE}))
    .ATTR(dilation, Int, 1)
    .ATTR(activation, String, "none")
    .OP_END_FACTORY_REG(OnnxCausalConvWithState)

/**
 * Scaled dot-product attention over `[batch, heads, length, width]`, or `[batch, length, heads *
 * width]` with the head counts given. `attn_mask` is added to the scores, or is true where a key
 * is seen. A query that sees no key gives zeros. A `scale` of 0 means `1 / sqrt(width)`. The last
 * output is the scores: scaled (mode 0), capped (1), masked (2) or normalised (3).
 * It rests on its description alone, which its tests write out.
 */
REG_OP(OnnxAttention)
    .INPUT(query, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE}))
    .INPUT(key, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE}))
    .INPUT(value, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE}))
    .OPTIONAL_INPUT(attn_mask, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE, DT_BOOL}))
    .OPTIONAL_INPUT(past_key, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE}))
    .OPTIONAL_INPUT(past_value, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE}))
    .OPTIONAL_INPUT(nonpad_kv_seqlen, TensorType({DT_INT64}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE}))
    .OUTPUT(present_key, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE}))
    .OUTPUT(present_value, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE}))
    .OUTPUT(qk_matmul_output, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE}))
    .ATTR(is_causal, Bool, false)
    .ATTR(scale, Float, 0.0)
    .ATTR(softcap, Float, 0.0)
    .ATTR(q_num_heads, Int, 0)
    .ATTR(kv_num_heads, Int, 0)
    .ATTR(left_window_size, Int, -1)
    .ATTR(right_window_size, Int, -1)
    .ATTR(softmax_precision, Type, DT_UNDEFINED)
    .ATTR(qk_matmul_output_mode, Int, 0)
    .OP_END_FACTORY_REG(OnnxAttention)

/**
 * Rotates pairs among the first `rotary_embedding_dim` elements (0 for all) of each head of `x`,
 * laid out as in OnnxAttention. The tables have one row a position, which `position_ids` picks if
 * given. A pair is two neighbours if `interleaved`, and otherwise one element of each half.
 * Checked against ONNX Runtime.
 */
REG_OP(OnnxRotaryEmbedding)
    .INPUT(x, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE}))
    .INPUT(cos_cache, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE}))
    .INPUT(sin_cache, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE}))
    .OPTIONAL_INPUT(position_ids, TensorType({DT_INT64}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE}))
    .ATTR(num_heads, Int, 0)
    .ATTR(rotary_embedding_dim, Int, 0)
    .ATTR(interleaved, Bool, false)
    .OP_END_FACTORY_REG(OnnxRotaryEmbedding)

/**
 * The grid for GridSample that moves images of `size` (`[n, c, ...]`) by the affine matrices
 * `theta`.
 * Checked against ONNX Runtime.
 */
REG_OP(OnnxAffineGrid)
    .INPUT(theta, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE}))
    .INPUT(size, TensorType({DT_INT64}))
    .OUTPUT(grid, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE}))
    .ATTR(align_corners, Bool, false)
    .OP_END_FACTORY_REG(OnnxAffineGrid)

/**
 * The determinant of each matrix in the last two axes.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(OnnxDet)
    .INPUT(x, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE}))
    .OP_END_FACTORY_REG(OnnxDet)

/**
 * `log(cumsum(exp(x)))` along `axis`, without overflow.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(OnnxLogCumSumExp)
    .INPUT(x, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE}))
    .ATTR(axis, Int, 0)
    .OP_END_FACTORY_REG(OnnxLogCumSumExp)

/**
 * The discrete Fourier transform along `axis`, cut or padded to `dft_length`. The last axis holds
 * the real part and, if there is one, the imaginary part. `onesided` keeps half of the spectrum of
 * a real signal, or inverts such a half. It is computed in float64, at any length up to 2^30.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(OnnxDFT)
    .INPUT(x, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE}))
    .INPUT(axis, TensorType({DT_INT32, DT_INT64}))
    .OPTIONAL_INPUT(dft_length, TensorType({DT_INT32, DT_INT64}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE}))
    .ATTR(inverse, Bool, false)
    .ATTR(onesided, Bool, false)
    .OP_END_FACTORY_REG(OnnxDFT)

/**
 * OnnxDFT of each frame of `[batch, samples, 1 or 2]`, times `window`, as `[batch, frames, bins, 2]`.
 * A real signal may lack the last axis. A frame is as long as the window, or else the signal.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(OnnxSTFT)
    .INPUT(signal, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE}))
    .INPUT(frame_step, TensorType({DT_INT32, DT_INT64}))
    .OPTIONAL_INPUT(window, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE}))
    .OPTIONAL_INPUT(frame_length, TensorType({DT_INT32, DT_INT64}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE}))
    .ATTR(onesided, Bool, true)
    .OP_END_FACTORY_REG(OnnxSTFT)

/**
 * The sum of `weights[k] * cos(k * angle)`, where the angle makes one turn in `size` steps, or one
 * fewer unless `periodic`. Hann's window has the weights 0.5 and -0.5.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(OnnxCosineWindow)
    .INPUT(size, TensorType({DT_INT32, DT_INT64}))
    .INPUT(weights, TensorType({DT_FLOAT, DT_DOUBLE}))
    .OUTPUT(y, TensorType::NumberType())
    .ATTR(periodic, Bool, true)
    .ATTR(output_datatype, Type, DT_FLOAT)
    .OP_END_FACTORY_REG(OnnxCosineWindow)

/**
 * `[dft_length / 2 + 1, num_mel_bins]`: triangles whose corners are equally spaced in mels, and then
 * rounded down to a bin.
 * Checked against ONNX Runtime.
 */
REG_OP(OnnxMelWeightMatrix)
    .INPUT(num_mel_bins, TensorType({DT_INT32, DT_INT64}))
    .INPUT(dft_length, TensorType({DT_INT32, DT_INT64}))
    .INPUT(sample_rate, TensorType({DT_INT32, DT_INT64}))
    .INPUT(lower_edge_hertz, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE}))
    .INPUT(upper_edge_hertz, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE}))
    .OUTPUT(y, TensorType::NumberType())
    .ATTR(output_datatype, Type, DT_FLOAT)
    .OP_END_FACTORY_REG(OnnxMelWeightMatrix)

/**
 * ROIAlign with each region's image in `batch_indices`. `half_pixel` takes half a pixel off the
 * scaled boxes, and `output_half_pixel` makes their sides at least one pixel. `mode` max takes the
 * largest of the four weighted pixels of any sample, as ONNX does.
 * Checked against ONNX Runtime.
 */
REG_OP(OnnxRoiAlign)
    .INPUT(x, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE}))
    .INPUT(rois, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE}))
    .INPUT(batch_indices, TensorType({DT_INT32, DT_INT64}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE}))
    .ATTR(coordinate_transformation_mode, String, "half_pixel")
    .ATTR(mode, String, "avg")
    .ATTR(output_height, Int, 1)
    .ATTR(output_width, Int, 1)
    .ATTR(sampling_ratio, Int, 0)
    .ATTR(spatial_scale, Float, 1.0)
    .OP_END_FACTORY_REG(OnnxRoiAlign)

/**
 * Attention over `[batch, steps, heads * width]` through a float32 state `[batch, heads, key width,
 * value width]`. Each step adds its key times its value. The gated rules first multiply the state by
 * `exp(decay)`, and the delta rules add `beta` times what the state gets wrong of the value. A `scale`
 * of 0 means `1 / sqrt(key width)`. `states` has every step's state if `output_states`, or else none.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(OnnxLinearAttention)
    .INPUT(query, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE}))
    .INPUT(key, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE}))
    .INPUT(value, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE}))
    .OPTIONAL_INPUT(past_state, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE}))
    .OPTIONAL_INPUT(decay, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE}))
    .OPTIONAL_INPUT(beta, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE}))
    .OUTPUT(present_state, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE}))
    .OUTPUT(states, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE}))
    .REQUIRED_ATTR(q_num_heads, Int)
    .REQUIRED_ATTR(kv_num_heads, Int)
    .ATTR(v_num_heads, Int, 0)
    .ATTR(update_rule, String, "gated_delta")
    .ATTR(scale, Float, 0.0)
    .ATTR(output_states, Bool, false)
    .OP_END_FACTORY_REG(OnnxLinearAttention)

/**
 * Runs `body` at most `limit` times, and only while `cond` is true. The body takes the pass's
 * number, `cond`, `carried` and `whole`. It gives the next `cond`, the next `carried`, and then items.
 * The outputs are the last `carried`, and then each item stacked along a new first axis. `empty`
 * are the stacks of no passes, which are needed only if data decides the items' shapes.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(OnnxLoop)
    .INPUT(limit, TensorType({DT_INT64}))
    .INPUT(cond, TensorType({DT_BOOL}))
    .DYNAMIC_INPUT(carried, TensorType::ALL())
    .DYNAMIC_INPUT(whole, TensorType::ALL())
    .DYNAMIC_INPUT(empty, TensorType::ALL())
    .DYNAMIC_OUTPUT(output, TensorType::ALL())
    .GRAPH(body)
    .OP_END_FACTORY_REG(OnnxLoop)

/**
 * A plain recurrent layer, with the operands of CommonGRU and one gate, which is a tanh by
 * default.
 * Checked against ONNX Runtime.
 */
REG_OP(OnnxRNN)
    .INPUT(x, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE}))
    .INPUT(w, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE}))
    .INPUT(r, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE}))
    .OPTIONAL_INPUT(b, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE}))
    .OPTIONAL_INPUT(sequence_lens, TensorType({DT_INT32}))
    .OPTIONAL_INPUT(initial_h, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE}))
    .OUTPUT(y_h, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE}))
    .ATTR(activation_alpha, ListFloat, {})
    .ATTR(activation_beta, ListFloat, {})
    .ATTR(activations, ListString, {})
    .ATTR(clip, Float, -1.0)
    .ATTR(direction, String, "forward")
    .REQUIRED_ATTR(hidden_size, Int)
    .OP_END_FACTORY_REG(OnnxRNN)

/**
 * Resize, where the lists may cover only `axes`. `antialias` widens the filter when shrinking.
 * `keep_aspect_ratio_policy` is stretch, or not_larger or not_smaller for one scale that fits
 * `sizes`.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(OnnxResize)
    .INPUT(x, TensorType::ALL())
    .OPTIONAL_INPUT(roi, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_DOUBLE}))
    .OPTIONAL_INPUT(scales, TensorType({DT_FLOAT}))
    .OPTIONAL_INPUT(sizes, TensorType({DT_INT32, DT_INT64}))
    .OUTPUT(y, TensorType::ALL())
    .ATTR(coordinate_transformation_mode, String, "half_pixel")
    .ATTR(cubic_coeff_a, Float, -0.75)
    .ATTR(exclude_outside, Int, 0)
    .ATTR(extrapolation_value, Float, 0.0)
    .ATTR(mode, String, "nearest")
    .ATTR(nearest_mode, String, "round_prefer_floor")
    .ATTR(antialias, Bool, false)
    .ATTR(axes, ListInt, {})
    .ATTR(keep_aspect_ratio_policy, String, "stretch")
    .OP_END_FACTORY_REG(OnnxResize)
