// What later releases of GE, and its parsers, add to operators that are built in. Python's
// functions take these by keyword, and a node from a file or from a restated prototype may have them.
// An input that the operator has already gains the types listed here.

REG_OP(ApplyRotaryPosEmb)
    .ATTR(rotary_mode, String, "half")
    .OP_END_FACTORY_REG(ApplyRotaryPosEmb)

REG_OP(RotaryPositionEmbedding)
    .OPTIONAL_INPUT(rotate, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT}))
    .OP_END_FACTORY_REG(RotaryPositionEmbedding)

REG_OP(Bitcast)
    .ATTR(keep_dim, Bool, false)
    .OP_END_FACTORY_REG(Bitcast)

REG_OP(Reshape)
    .ATTR(allowzero, Int, 1)
    .OP_END_FACTORY_REG(Reshape)

REG_OP(LinSpace)
    .INPUT(start, TensorType({DT_INT32, DT_INT64}))
    .INPUT(stop, TensorType({DT_INT32, DT_INT64}))
    .OP_END_FACTORY_REG(LinSpace)

REG_OP(DynamicQuant)
    .OPTIONAL_INPUT(group_index, TensorType({DT_INT32}))
    .ATTR(dst_type, Int, 2)
    .OP_END_FACTORY_REG(DynamicQuant)

REG_OP(GroupedMatmul)
    .OPTIONAL_INPUT(per_token_scale, TensorType({DT_FLOAT}))
    .ATTR(group_list_type, Int, 0)
    .ATTR(act_type, Int, 0)
    .ATTR(tuning_config, ListInt, {0})
    .OP_END_FACTORY_REG(GroupedMatmul)

REG_OP(AscendQuantV2)
    .ATTR(axis, Int, -1)
    .OP_END_FACTORY_REG(AscendQuantV2)

REG_OP(WeightQuantBatchMatmulV2)
    .ATTR(dtype, Int, -1)
    .ATTR(inner_precise, Int, 0)
    .OP_END_FACTORY_REG(WeightQuantBatchMatmulV2)

REG_OP(QuantBatchMatmulV4)
    .OPTIONAL_INPUT(bias, TensorType({DT_INT32}))
    .OPTIONAL_INPUT(x2_scale, TensorType({DT_UINT64, DT_INT64}))
    .OP_END_FACTORY_REG(QuantBatchMatmulV4)

REG_OP(AllGatherMatmulV2)
    .INPUT(x1, TensorType({DT_INT8}))
    .INPUT(x2, TensorType({DT_INT8}))
    .OP_END_FACTORY_REG(AllGatherMatmulV2)

REG_OP(MatmulReduceScatterV2)
    .INPUT(x1, TensorType({DT_INT8}))
    .INPUT(x2, TensorType({DT_INT8}))
    .OP_END_FACTORY_REG(MatmulReduceScatterV2)

REG_OP(MoeGatingTopKSoftmax)
    .ATTR(renorm, Int, 0)
    .ATTR(output_softmax, Bool, false)
    .OP_END_FACTORY_REG(MoeGatingTopKSoftmax)

REG_OP(FusedInferAttentionScore)
    .OPTIONAL_INPUT(key_antiquant_scale, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT}))
    .OPTIONAL_INPUT(key_antiquant_offset, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT}))
    .OPTIONAL_INPUT(value_antiquant_scale, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT}))
    .OPTIONAL_INPUT(value_antiquant_offset, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT}))
    .OPTIONAL_INPUT(key_shared_prefix, TensorType({DT_INT8, DT_FLOAT16, DT_BF16}))
    .OPTIONAL_INPUT(value_shared_prefix, TensorType({DT_INT8, DT_FLOAT16, DT_BF16}))
    .OPTIONAL_INPUT(actual_shared_prefix_len, TensorType({DT_INT64}))
    .OPTIONAL_INPUT(query_rope, TensorType({DT_INT8, DT_FLOAT16, DT_BF16}))
    .OPTIONAL_INPUT(key_rope, TensorType({DT_INT8, DT_FLOAT16, DT_BF16}))
    .OPTIONAL_INPUT(key_rope_antiquant_scale, TensorType({DT_INT8, DT_FLOAT16, DT_BF16}))
    .OPTIONAL_INPUT(dequant_scale_query, TensorType({DT_FLOAT}))
    .OPTIONAL_INPUT(learnable_sink, TensorType({DT_BF16}))
    .OPTIONAL_INPUT(q_start_idx, TensorType({DT_INT64}))
    .OPTIONAL_INPUT(kv_start_idx, TensorType({DT_INT64}))
    .ATTR(key_antiquant_mode, Int, 0)
    .ATTR(value_antiquant_mode, Int, 0)
    .ATTR(query_quant_mode, Int, 0)
    .ATTR(pse_type, Int, 0)
    .ATTR(out_dtype, Int, 0)
    .OP_END_FACTORY_REG(FusedInferAttentionScore)

REG_OP(Conv2D)
    .ATTR(padding, String, "")
    .ATTR(auto_pad, String, "NOTSET")
    .OP_END_FACTORY_REG(Conv2D)

REG_OP(Conv3D)
    .ATTR(padding, String, "")
    .ATTR(auto_pad, String, "NOTSET")
    .OP_END_FACTORY_REG(Conv3D)

REG_OP(DepthwiseConv2D)
    .ATTR(padding, String, "")
    .ATTR(auto_pad, String, "NOTSET")
    .OP_END_FACTORY_REG(DepthwiseConv2D)

REG_OP(Conv2DTranspose)
    .ATTR(padding, String, "")
    .ATTR(auto_pad, String, "NOTSET")
    .OP_END_FACTORY_REG(Conv2DTranspose)

REG_OP(Conv2DTransposeD)
    .ATTR(padding, String, "")
    .ATTR(auto_pad, String, "NOTSET")
    .OP_END_FACTORY_REG(Conv2DTransposeD)

REG_OP(Conv3DTranspose)
    .ATTR(padding, String, "")
    .ATTR(auto_pad, String, "NOTSET")
    .OP_END_FACTORY_REG(Conv3DTranspose)

REG_OP(Conv2DBackpropInput)
    .ATTR(padding, String, "")
    .ATTR(auto_pad, String, "NOTSET")
    .OP_END_FACTORY_REG(Conv2DBackpropInput)

REG_OP(Conv2DBackpropInputD)
    .ATTR(padding, String, "")
    .ATTR(auto_pad, String, "NOTSET")
    .OP_END_FACTORY_REG(Conv2DBackpropInputD)

REG_OP(Deconvolution)
    .ATTR(padding, String, "")
    .ATTR(auto_pad, String, "NOTSET")
    .OP_END_FACTORY_REG(Deconvolution)

REG_OP(AvgPool3D)
    .ATTR(padding, String, "")
    .ATTR(auto_pad, String, "NOTSET")
    .OP_END_FACTORY_REG(AvgPool3D)

REG_OP(AvgPool3DD)
    .ATTR(padding, String, "")
    .ATTR(auto_pad, String, "NOTSET")
    .OP_END_FACTORY_REG(AvgPool3DD)

REG_OP(Conv3DTransposeD)
    .ATTR(padding, String, "")
    .ATTR(auto_pad, String, "NOTSET")
    .OP_END_FACTORY_REG(Conv3DTransposeD)
REG_OP(Conv2DBackpropFilter)
    .ATTR(padding, String, "")
    .ATTR(auto_pad, String, "NOTSET")
    .OP_END_FACTORY_REG(Conv2DBackpropFilter)

REG_OP(Conv2DBackpropFilterD)
    .ATTR(padding, String, "")
    .ATTR(auto_pad, String, "NOTSET")
    .OP_END_FACTORY_REG(Conv2DBackpropFilterD)

REG_OP(Conv3DBackpropFilter)
    .ATTR(padding, String, "")
    .ATTR(auto_pad, String, "NOTSET")
    .OP_END_FACTORY_REG(Conv3DBackpropFilter)

REG_OP(Conv3DBackpropFilterD)
    .ATTR(padding, String, "")
    .ATTR(auto_pad, String, "NOTSET")
    .OP_END_FACTORY_REG(Conv3DBackpropFilterD)

REG_OP(Conv3DBackpropInput)
    .ATTR(padding, String, "")
    .ATTR(auto_pad, String, "NOTSET")
    .OP_END_FACTORY_REG(Conv3DBackpropInput)

REG_OP(Conv3DBackpropInputD)
    .ATTR(padding, String, "")
    .ATTR(auto_pad, String, "NOTSET")
    .OP_END_FACTORY_REG(Conv3DBackpropInputD)

REG_OP(DepthwiseConv2DBackpropFilter)
    .ATTR(padding, String, "")
    .ATTR(auto_pad, String, "NOTSET")
    .OP_END_FACTORY_REG(DepthwiseConv2DBackpropFilter)

REG_OP(DepthwiseConv2DBackpropFilterD)
    .ATTR(padding, String, "")
    .ATTR(auto_pad, String, "NOTSET")
    .OP_END_FACTORY_REG(DepthwiseConv2DBackpropFilterD)

REG_OP(DepthwiseConv2DBackpropInput)
    .ATTR(padding, String, "")
    .ATTR(auto_pad, String, "NOTSET")
    .OP_END_FACTORY_REG(DepthwiseConv2DBackpropInput)

REG_OP(DepthwiseConv2DBackpropInputD)
    .ATTR(padding, String, "")
    .ATTR(auto_pad, String, "NOTSET")
    .OP_END_FACTORY_REG(DepthwiseConv2DBackpropInputD)

REG_OP(AvgPool3DGrad)
    .ATTR(padding, String, "")
    .ATTR(auto_pad, String, "NOTSET")
    .OP_END_FACTORY_REG(AvgPool3DGrad)

REG_OP(AvgPool3DGradD)
    .ATTR(padding, String, "")
    .ATTR(auto_pad, String, "NOTSET")
    .OP_END_FACTORY_REG(AvgPool3DGradD)

REG_OP(AvgPoolV2Grad)
    .ATTR(divisor_override, Int, 0)
    .OP_END_FACTORY_REG(AvgPoolV2Grad)

REG_OP(AvgPoolV2GradD)
    .ATTR(divisor_override, Int, 0)
    .OP_END_FACTORY_REG(AvgPoolV2GradD)
