// The NPU's blocked layouts.

/**
 * Repacks a tensor between two plain layouts, or between a plain one and NC1HWC0, NDC1HWC0,
 * FRACTAL_NZ, FRACTAL_Z or FRACTAL_Z_3D, in blocks of 16 padded with zeros. The innermost block is
 * 32 for one-byte types, and 8 for four-byte types where the packed tensor or its descriptor ends
 * in 8. Unpacking takes the extents from the output descriptor. Without one it keeps the padding,
 * which the two filter layouts cannot do. Groups and subformats are refused.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(TransData)
    .INPUT(src, TensorType::BasicType())
    .OUTPUT(dst, TensorType::BasicType())
    .REQUIRED_ATTR(src_format, String)
    .REQUIRED_ATTR(dst_format, String)
    .ATTR(src_subformat, Int, 0)
    .ATTR(dst_subformat, Int, 0)
    .ATTR(groups, Int, 1)
    .OP_END_FACTORY_REG(TransData)
