// Quantisation.

/**
 * `round(x * scale + offset)`, saturated to `dst_type`. `sqrt_mode` multiplies by `scale`
 * twice. `round_mode` is Round (ties to even), Floor, Ceil or Trunc.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(AscendQuant)
    .INPUT(x, TensorType({DT_FLOAT16, DT_FLOAT}))
    .OUTPUT(y, TensorType({DT_INT8, DT_INT4}))
    .REQUIRED_ATTR(scale, Float)
    .REQUIRED_ATTR(offset, Float)
    .ATTR(sqrt_mode, Bool, false)
    .ATTR(round_mode, String, "Round")
    .ATTR(dst_type, Int, 2)
    .OP_END_FACTORY_REG(AscendQuant)

/**
 * `(x + offset) * scale` as `dtype`. `sqrt_mode` multiplies by `scale` twice.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(AscendAntiQuant)
    .INPUT(x, TensorType({DT_INT8}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT}))
    .REQUIRED_ATTR(scale, Float)
    .REQUIRED_ATTR(offset, Float)
    .ATTR(dtype, Int, 0)
    .ATTR(sqrt_mode, Bool, false)
    .OP_END_FACTORY_REG(AscendAntiQuant)

/**
 * `x * deq_scale` as `dtype`, with one scale or one a channel: on axis 1 if the format of `x`
 * is NCHW, and otherwise last. A uint64 scale holds a float32 in its low half. `sqrt_mode`
 * multiplies twice, and `relu_flag` drops negatives.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(AscendDequant)
    .INPUT(x, TensorType({DT_INT32}))
    .INPUT(deq_scale, TensorType({DT_FLOAT16, DT_UINT64}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT}))
    .ATTR(sqrt_mode, Bool, false)
    .ATTR(relu_flag, Bool, false)
    .ATTR(dtype, Int, 0)
    .OP_END_FACTORY_REG(AscendDequant)

/**
 * As AscendDequant, then rounded and saturated to int8.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(AscendRequant)
    .INPUT(x, TensorType({DT_INT32}))
    .INPUT(req_scale, TensorType({DT_UINT64}))
    .OUTPUT(y, TensorType({DT_INT8}))
    .ATTR(relu_flag, Bool, false)
    .OP_END_FACTORY_REG(AscendRequant)

/**
 * `round(x / scales) + zero_points`, saturated to `dtype` (torch.qint8, torch.quint8 or
 * torch.qint32), with one scale or one for each position on `axis`.
 * Checked against ONNX Runtime.
 */
REG_OP(Quantize)
    .INPUT(x, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .INPUT(scales, TensorType({DT_FLOAT, DT_BF16}))
    .OPTIONAL_INPUT(zero_points, TensorType({DT_INT8, DT_UINT8, DT_INT32, DT_BF16}))
    .OUTPUT(y, TensorType({DT_INT8, DT_UINT8, DT_INT32}))
    .REQUIRED_ATTR(dtype, String)
    .ATTR(axis, Int, 1)
    .OP_END_FACTORY_REG(Quantize)

/**
 * Quantises each row of `x * smooth_scales` to int8, with `scale` its largest magnitude over 127.
 * With `group_index`, which holds running totals of rows, `smooth_scales` has a row a group.
 * `dst_type` 29 gives int4, with 7 in place of 127.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(DynamicQuant)
    .INPUT(x, TensorType({DT_FLOAT16, DT_BF16}))
    .OPTIONAL_INPUT(smooth_scales, TensorType({DT_FLOAT16, DT_BF16}))
    .OUTPUT(y, TensorType({DT_INT8}))
    .OUTPUT(scale, TensorType({DT_FLOAT}))
    .OP_END_FACTORY_REG(DynamicQuant)

/**
 * `(x1 @ x2 + bias) * scale * pertoken_scale + offset` as `dtype`, summed in int32. A float `bias`
 * is added after scaling. A 64-bit `scale` holds a float32 in its low half.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(QuantBatchMatmulV3)
    .INPUT(x1, TensorType({DT_INT8}))
    .INPUT(x2, TensorType({DT_INT8}))
    .INPUT(scale, TensorType({DT_UINT64, DT_FLOAT, DT_INT64, DT_BF16}))
    .OPTIONAL_INPUT(offset, TensorType({DT_FLOAT}))
    .OPTIONAL_INPUT(bias, TensorType({DT_INT32, DT_BF16}))
    .OPTIONAL_INPUT(pertoken_scale, TensorType({DT_FLOAT}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_INT8, DT_BF16}))
    .REQUIRED_ATTR(dtype, Int)
    .ATTR(transpose_x1, Bool, false)
    .ATTR(transpose_x2, Bool, false)
    .OP_END_FACTORY_REG(QuantBatchMatmulV3)

/**
 * With `is_symmetrical`, DynamicQuant and an `offset` of zeros. Otherwise `y = round(x / scale +
 * offset)` sends each smoothed row's least element to -128 and its greatest to 127; a constant row
 * has its magnitude over 255 as its scale. A `dst_type` other than int8, and a `quant_mode` other
 * than pertoken, are refused.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(DynamicQuantV2)
    .INPUT(x, TensorType({DT_FLOAT16, DT_BF16}))
    .OPTIONAL_INPUT(smooth_scales, TensorType({DT_FLOAT16, DT_BF16}))
    .OPTIONAL_INPUT(group_index, TensorType({DT_INT32}))
    .OUTPUT(y, TensorType({DT_INT8, DT_INT4}))
    .OUTPUT(scale, TensorType({DT_FLOAT}))
    .OUTPUT(offset, TensorType({DT_FLOAT}))
    .ATTR(dst_type, Int, 2)
    .ATTR(is_symmetrical, Bool, false)
    .ATTR(quant_mode, String, "pertoken")
    .ATTR(dst_type_max, Float, 0.0)
    .OP_END_FACTORY_REG(DynamicQuantV2)

/**
 * AscendQuant with `scale` and `offset` as tensors, of one value or of one for each position on
 * `axis`, by default the last. 8-bit-float results are refused.
 * Checked against PyTorch.
 */
REG_OP(AscendQuantV2)
    .INPUT(x, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .INPUT(scale, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .OPTIONAL_INPUT(offset, TensorType({DT_FLOAT16, DT_FLOAT, DT_BF16}))
    .OUTPUT(y, TensorType({DT_INT8, DT_INT4}))
    .ATTR(sqrt_mode, Bool, false)
    .ATTR(round_mode, String, "round")
    .ATTR(dst_type, Int, 2)
    .OP_END_FACTORY_REG(AscendQuantV2)

/**
 * `(x + offset) * scale` as `dst_type`, with one value or one for each position on the last axis.
 * `sqrt_mode` multiplies by `scale` twice.
 * Checked against PyTorch.
 */
REG_OP(AscendAntiQuantV2)
    .INPUT(x, TensorType({DT_INT8, DT_INT4}))
    .INPUT(scale, TensorType({DT_FLOAT, DT_BF16}))
    .OPTIONAL_INPUT(offset, TensorType({DT_FLOAT, DT_BF16}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_BF16}))
    .ATTR(dst_type, Int, 1)
    .ATTR(sqrt_mode, Bool, false)
    .OP_END_FACTORY_REG(AscendAntiQuantV2)

/**
 * Spreads the whole range of the integer type of `x` from `min_range` to `max_range`, in float32.
 * `mode` MIN_FIRST first moves that range to hold zero exactly, and SCALED only multiplies. `x`
 * must have a plain integer type: the `DT_QINT` and `DT_QUINT` types are refused.
 * Checked against TensorFlow.
 */
REG_OP(Dequantize)
    .INPUT(x, TensorType({DT_QINT8, DT_QUINT8, DT_QINT32, DT_QINT16, DT_QUINT16}))
    .INPUT(min_range, TensorType({DT_FLOAT}))
    .INPUT(max_range, TensorType({DT_FLOAT}))
    .OUTPUT(y, TensorType({DT_FLOAT}))
    .ATTR(mode, String, "MIN_COMBINED")
    .OP_END_FACTORY_REG(Dequantize)

/**
 * QuantBatchMatmulV3 of int8 operands, with `x2_scale`, `x1_scale` and `x2_offset` for its `scale`,
 * `pertoken_scale` and `offset`. 8-bit floats, scales by block, int32 results, `y_scale`,
 * `x1_offset`, `y_offset` and `x2_table` are refused.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(QuantBatchMatmulV4)
    .INPUT(x1, TensorType({DT_FLOAT8_E4M3FN}))
    .INPUT(x2, TensorType({DT_FLOAT4_E2M1}))
    .OPTIONAL_INPUT(bias, TensorType({DT_BF16}))
    .OPTIONAL_INPUT(x1_scale, TensorType({DT_BF16}))
    .OPTIONAL_INPUT(x2_scale, TensorType({DT_BF16}))
    .OPTIONAL_INPUT(y_scale, TensorType({DT_UINT64}))
    .OPTIONAL_INPUT(x1_offset, TensorType({DT_BF16}))
    .OPTIONAL_INPUT(x2_offset, TensorType({DT_BF16}))
    .OPTIONAL_INPUT(y_offset, TensorType({DT_BF16}))
    .OPTIONAL_INPUT(x2_table, TensorType({DT_INT8}))
    .OUTPUT(y, TensorType({DT_BF16}))
    .REQUIRED_ATTR(dtype, Int)
    .ATTR(compute_type, Int, -1)
    .ATTR(transpose_x1, Bool, false)
    .ATTR(transpose_x2, Bool, false)
    .ATTR(group_size, Int, -1)
    .OP_END_FACTORY_REG(QuantBatchMatmulV4)

/**
 * The sum over a batch of int8 matrix products, each times `x1_scale` (`[batch, rows]`) and
 * `x2_scale` (one a column), as `dtype`. `dims` must be `[0]`, and the other optional inputs are
 * refused.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(QuantMatmulReduceSum)
    .INPUT(x1, TensorType({DT_INT8}))
    .INPUT(x2, TensorType({DT_INT8}))
    .INPUT(dims, TensorType({DT_INT64}))
    .OPTIONAL_INPUT(bias, TensorType({DT_BF16}))
    .OPTIONAL_INPUT(x1_scale, TensorType({DT_FLOAT}))
    .OPTIONAL_INPUT(x2_scale, TensorType({DT_BF16}))
    .OPTIONAL_INPUT(y_scale, TensorType({DT_UINT64}))
    .OPTIONAL_INPUT(x1_offset, TensorType({DT_BF16}))
    .OPTIONAL_INPUT(x2_offset, TensorType({DT_BF16}))
    .OPTIONAL_INPUT(y_offset, TensorType({DT_BF16}))
    .OPTIONAL_INPUT(x2_table, TensorType({DT_INT8}))
    .OUTPUT(y, TensorType({DT_BF16}))
    .REQUIRED_ATTR(dtype, Int)
    .ATTR(compute_type, Int, -1)
    .ATTR(transpose_x1, Bool, false)
    .ATTR(transpose_x2, Bool, false)
    .ATTR(group_size, Int, -1)
    .ATTR(keep_dims, Bool, false)
    .OP_END_FACTORY_REG(QuantMatmulReduceSum)

/**
 * `x @ ((weight + antiquant_offset) * antiquant_scale) + bias` with an int8 `weight`, in the type
 * of `x`. The scale and the offset have one value, one a column or, with `antiquant_group_size`, a
 * row for each run of that many rows of the weight, and are then transposed as it is. With
 * `quant_scale` the result is `round(y * quant_scale + quant_offset)` in int8. An optional input of
 * shape `[0]` is absent.
 * Checked against PyTorch.
 */
REG_OP(WeightQuantBatchMatmulV2)
    .INPUT(x, TensorType({DT_FLOAT16, DT_BF16}))
    .INPUT(weight, TensorType({DT_INT8, DT_INT4}))
    .INPUT(antiquant_scale, TensorType({DT_FLOAT16, DT_BF16}))
    .OPTIONAL_INPUT(antiquant_offset, TensorType({DT_FLOAT16, DT_BF16}))
    .OPTIONAL_INPUT(quant_scale, TensorType({DT_FLOAT, DT_UINT64}))
    .OPTIONAL_INPUT(quant_offset, TensorType({DT_FLOAT}))
    .OPTIONAL_INPUT(bias, TensorType({DT_FLOAT16, DT_FLOAT}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_BF16, DT_INT8}))
    .ATTR(transpose_x, Bool, false)
    .ATTR(transpose_weight, Bool, false)
    .ATTR(antiquant_group_size, Int, 0)
    .OP_END_FACTORY_REG(WeightQuantBatchMatmulV2)

/**
 * `x * scale` as the nearest 8-bit float of `dst_type`, and the largest magnitude in `x`. What is
 * too large saturates, which GE leaves unsaid. hifloat8 is refused.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(QuantMax)
    .INPUT(x, TensorType({DT_FLOAT, DT_FLOAT16, DT_BF16}))
    .INPUT(scale, TensorType({DT_FLOAT}))
    .OUTPUT(y, TensorType({DT_HIFLOAT8, DT_FLOAT8_E5M2, DT_FLOAT8_E4M3FN}))
    .OUTPUT(amax, TensorType({DT_FLOAT, DT_FLOAT16, DT_BF16}))
    .ATTR(round_mode, String, "rint")
    .ATTR(dst_type, Int, 35)
    .OP_END_FACTORY_REG(QuantMax)

/**
 * Multiplies each block of 32 values along `axis` by its power of two, which `mxscale` holds as
 * DynamicMxQuant lays them out. float4 e1m2 is refused.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(AntiMxQuant)
    .INPUT(x, TensorType({DT_FLOAT4_E2M1, DT_FLOAT4_E1M2, DT_FLOAT8_E5M2, DT_FLOAT8_E4M3FN}))
    .INPUT(mxscale, TensorType({DT_FLOAT8_E8M0}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT}))
    .ATTR(axis, Int, -1)
    .ATTR(dst_type, Int, 27)
    .OP_END_FACTORY_REG(AntiMxQuant)

/**
 * DynamicMxQuant in blocks of 32, along the last axis and then along the one before it.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(DynamicMxQuantWithDualAxis)
    .INPUT(x, TensorType({DT_FLOAT16, DT_BF16}))
    .OUTPUT(y1, TensorType({DT_FLOAT4_E2M1, DT_FLOAT4_E1M2, DT_FLOAT8_E4M3FN, DT_FLOAT8_E5M2}))
    .OUTPUT(mxscale1, TensorType({DT_FLOAT8_E8M0}))
    .OUTPUT(y2, TensorType({DT_FLOAT4_E2M1, DT_FLOAT4_E1M2, DT_FLOAT8_E4M3FN, DT_FLOAT8_E5M2}))
    .OUTPUT(mxscale2, TensorType({DT_FLOAT8_E8M0}))
    .ATTR(round_mode, String, "rint")
    .ATTR(dst_type, Int, 40)
    .ATTR(scale_alg, Int, 0)
    .ATTR(dst_type_max, Float, 0.0)
    .OP_END_FACTORY_REG(DynamicMxQuantWithDualAxis)

/**
 * Divides each block of `blocksize` values along `axis` by a power of two, the one that brings its
 * largest magnitude to the top exponent of `dst_type`, and rounds to that type with saturation. In
 * `mxscale`, `axis` counts pairs of blocks and a new last axis picks the member; a missing one has
 * the byte 0. float4 e1m2, and any other `round_mode`, `scale_alg` or `dst_type_max` are refused.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(DynamicMxQuant)
    .INPUT(x, TensorType({DT_FLOAT16, DT_BF16}))
    .OUTPUT(y, TensorType({DT_FLOAT4_E2M1, DT_FLOAT4_E1M2, DT_FLOAT8_E4M3FN, DT_FLOAT8_E5M2}))
    .OUTPUT(mxscale, TensorType({DT_FLOAT8_E8M0}))
    .ATTR(axis, Int, -1)
    .ATTR(round_mode, String, "rint")
    .ATTR(dst_type, Int, 40)
    .ATTR(blocksize, Int, 32)
    .ATTR(scale_alg, Int, 0)
    .ATTR(dst_type_max, Float, 0.0)
    .OP_END_FACTORY_REG(DynamicMxQuant)
