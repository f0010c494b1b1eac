// Caches.

/**
 * Writes each token's `key` and `value`, `[tokens, heads, depth]`, in place to its slot, which is
 * `block * block_size + row`. A negative slot skips the token. The caches are `[blocks, block_size,
 * heads, depth]` in `cache_mode` Norm, and `[blocks, chunks, block_size, chunk]` in PA_NZ, which
 * cuts each flattened token into chunks. Compression, `scatter_mode`, `strides` and `offsets` are
 * refused.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(ScatterPaKvCache)
    .INPUT(key, TensorType::ALL())
    .INPUT(key_cache, TensorType::ALL())
    .INPUT(slot_mapping, TensorType::IndexNumberType())
    .INPUT(value, TensorType::ALL())
    .INPUT(value_cache, TensorType::ALL())
    .OPTIONAL_INPUT(compress_lens, TensorType::IndexNumberType())
    .OPTIONAL_INPUT(compress_seq_offset, TensorType::IndexNumberType())
    .OPTIONAL_INPUT(seq_lens, TensorType::IndexNumberType())
    .OUTPUT(key_cache, TensorType::ALL())
    .OUTPUT(value_cache, TensorType::ALL())
    .ATTR(cache_mode, String, "Norm")
    .ATTR(scatter_mode, String, "None")
    .ATTR(strides, ListInt, {1, 1})
    .ATTR(offsets, ListInt, {0, 0})
    .OP_END_FACTORY_REG(ScatterPaKvCache)

/**
 * Cuts the rows of `kv`, `[batch, 1, length, width]`, after the length of `gamma`. RmsNorm of the
 * first part is `c_kv`, InterleaveRope of the rest is `k_rope`, and they are written in place to
 * `ckv_cache` and `k_cache`. In `cache_mode` Norm those are `[batch, 1, positions, width]`, and
 * `index` holds positions. In PA and PA_BNSD they are `[blocks, block_size, 1, width]`, and it
 * holds each token's slot; in PA_BLK_BNSD, the first slot of each run of `block_size` tokens. The
 * NZ modes, `v`, int8 caches and negative indices are refused.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(KvRmsNormRopeCache)
    .INPUT(kv, TensorType({DT_FLOAT, DT_FLOAT16, DT_BF16}))
    .INPUT(gamma, TensorType({DT_FLOAT, DT_FLOAT16, DT_BF16}))
    .INPUT(cos, TensorType({DT_FLOAT, DT_FLOAT16, DT_BF16}))
    .INPUT(sin, TensorType({DT_FLOAT, DT_FLOAT16, DT_BF16}))
    .INPUT(index, TensorType({DT_INT64}))
    .INPUT(k_cache, TensorType({DT_FLOAT, DT_FLOAT16, DT_BF16, DT_INT8}))
    .INPUT(ckv_cache, TensorType({DT_FLOAT, DT_FLOAT16, DT_BF16, DT_INT8}))
    .OPTIONAL_INPUT(k_rope_scale, TensorType({DT_FLOAT}))
    .OPTIONAL_INPUT(c_kv_scale, TensorType({DT_FLOAT}))
    .OPTIONAL_INPUT(k_rope_offset, TensorType({DT_FLOAT}))
    .OPTIONAL_INPUT(c_kv_offset, TensorType({DT_FLOAT}))
    .OPTIONAL_INPUT(v, TensorType({DT_FLOAT, DT_FLOAT16, DT_BF16}))
    .OUTPUT(k_cache, TensorType({DT_FLOAT, DT_FLOAT16, DT_BF16, DT_INT8}))
    .OUTPUT(ckv_cache, TensorType({DT_FLOAT, DT_FLOAT16, DT_BF16, DT_INT8}))
    .OUTPUT(k_rope, TensorType({DT_FLOAT, DT_FLOAT16, DT_BF16}))
    .OUTPUT(c_kv, TensorType({DT_FLOAT, DT_FLOAT16, DT_BF16}))
    .ATTR(epsilon, Float, 1e-05)
    .ATTR(cache_mode, String, "Norm")
    .ATTR(is_output_kv, Bool, false)
    .OP_END_FACTORY_REG(KvRmsNormRopeCache)

/**
 * Scatter of `round(updates / quant_scales + quant_zero_points)` into an int8 `var`.
 * `reciprocal_scale` multiplies instead. The scales and zero points have one value, or one for each
 * position on `quant_axis`.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(QuantUpdateScatter)
    .INPUT(var, TensorType({DT_INT8}))
    .INPUT(indices, TensorType({DT_INT32}))
    .INPUT(updates, TensorType({DT_BF16, DT_FLOAT16}))
    .INPUT(quant_scales, TensorType({DT_BF16, DT_FLOAT}))
    .OPTIONAL_INPUT(quant_zero_points, TensorType({DT_BF16, DT_INT32}))
    .OUTPUT(var, TensorType({DT_INT8}))
    .REQUIRED_ATTR(reduce, String)
    .ATTR(axis, Int, 0)
    .ATTR(quant_axis, Int, 1)
    .ATTR(reciprocal_scale, Bool, false)
    .OP_END_FACTORY_REG(QuantUpdateScatter)

/**
 * DynamicQuant of `updates`, and then Scatter of the bytes into `var` and of the scales into
 * `var_scale`, which has the shape of `var` with a last axis of 1. `axis` can be neither the first
 * nor the last.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(DynamicQuantUpdateScatter)
    .INPUT(var, TensorType({DT_INT8}))
    .INPUT(var_scale, TensorType({DT_FLOAT}))
    .INPUT(indices, TensorType::IndexNumberType())
    .INPUT(updates, TensorType({DT_BF16, DT_FLOAT16}))
    .OPTIONAL_INPUT(smooth_scales, TensorType({DT_BF16, DT_FLOAT16}))
    .OUTPUT(var, TensorType({DT_INT8}))
    .OUTPUT(var_scale, TensorType({DT_FLOAT}))
    .REQUIRED_ATTR(reduce, String)
    .ATTR(axis, Int, 0)
    .OP_END_FACTORY_REG(DynamicQuantUpdateScatter)

/**
 * Scatter, with a tensor of `var` for each batch entry. `axis` counts among the axes of `updates`.
 * An entry whose `mask` is 0 stays as it is.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(ScatterList)
    .DYNAMIC_INPUT(var, "T")
    .INPUT(indice, TensorType::IndexNumberType())
    .INPUT(updates, "T")
    .OPTIONAL_INPUT(mask, TensorType({DT_UINT8}))
    .DYNAMIC_OUTPUT(var, "T")
    .ATTR(reduce, String, "update")
    .ATTR(axis, Int, -2)
    .DATATYPE(T, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_INT8, DT_INT16, DT_INT32, DT_INT64,
        DT_UINT8, DT_UINT16, DT_UINT32, DT_UINT64}))
    .OP_END_FACTORY_REG(ScatterList)

/**
 * Asks a device to fetch `src` into its cache. Here it does nothing, but it passes on control
 * edges.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(Cmo)
    .INPUT(src, TensorType::NumberType())
    .REQUIRED_ATTR(max_size, Int)
    .ATTR(type, Int, 6)
    .ATTR(offset, Int, 0)
    .OP_END_FACTORY_REG(Cmo)
