// Quantisation.

/**
 * `round(x * scale + offset)`, saturated to `dst_type`. `sqrt_mode` multiplies by `scale`
 * twice. `round_mode` is Round (ties to even), Floor, Ceil or Trunc.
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

/** `(x + offset) * scale` as `dtype`. `sqrt_mode` multiplies by `scale` twice. */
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
 */
REG_OP(AscendDequant)
    .INPUT(x, TensorType({DT_INT32}))
    .INPUT(deq_scale, TensorType({DT_FLOAT16, DT_UINT64}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT}))
    .ATTR(sqrt_mode, Bool, false)
    .ATTR(relu_flag, Bool, false)
    .ATTR(dtype, Int, 0)
    .OP_END_FACTORY_REG(AscendDequant)

/** As AscendDequant, then rounded and saturated to int8. */
REG_OP(AscendRequant)
    .INPUT(x, TensorType({DT_INT32}))
    .INPUT(req_scale, TensorType({DT_UINT64}))
    .OUTPUT(y, TensorType({DT_INT8}))
    .ATTR(relu_flag, Bool, false)
    .OP_END_FACTORY_REG(AscendRequant)

/**
 * `round(x / scales) + zero_points`, saturated to `dtype` (torch.qint8, torch.quint8 or
 * torch.qint32), with one scale or one for each position on `axis`.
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
 * Quantises each row of `x * smooth_scales` to int8, with `scale` its largest magnitude over
 * 127. With a file's `group_index`, which holds running totals of rows, `smooth_scales` has a
 * row a group. A `dst_type` other than int8 is refused.
 */
REG_OP(DynamicQuant)
    .INPUT(x, TensorType({DT_FLOAT16, DT_BF16}))
    .OPTIONAL_INPUT(smooth_scales, TensorType({DT_FLOAT16, DT_BF16}))
    .OUTPUT(y, TensorType({DT_INT8}))
    .OUTPUT(scale, TensorType({DT_FLOAT}))
    .OP_END_FACTORY_REG(DynamicQuant)

/**
 * `(x1 @ x2 + bias) * scale * pertoken_scale + offset` as `dtype`, summed in int32. A float
 * `bias` is added after scaling. A 64-bit `scale` holds a float32 in its low half.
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
