// Device internals.

/**
 * Prepares images in the device's front end, as a configuration file says. It does not run here:
 * GE's compiler makes it for its own use.
 */
REG_OP(Aipp)
    .INPUT(images, TensorType({DT_UINT8}))
    .OPTIONAL_INPUT(params, TensorType({DT_UINT8}))
    .OUTPUT(features, TensorType({DT_FLOAT16, DT_UINT8}))
    .ATTR(aipp_config_path, String, "./aipp.cfg")
    .OP_END_FACTORY_REG(Aipp)

/**
 * Gives a tensor another descriptor. It does not run here: GE's compiler makes it for its own use.
 */
REG_OP(UpdateTensorDesc)
    .INPUT(x, TensorType({DT_BOOL, DT_FLOAT16, DT_FLOAT, DT_INT8, DT_INT32, DT_UINT32, DT_UINT8,
        DT_INT64, DT_UINT64, DT_INT16, DT_UINT16, DT_DOUBLE}))
    .OUTPUT(y, TensorType({DT_BOOL, DT_FLOAT16, DT_FLOAT, DT_INT8, DT_INT32, DT_UINT32, DT_UINT8,
        DT_INT64, DT_UINT64, DT_INT16, DT_UINT16, DT_DOUBLE}))
    .REQUIRED_ATTR(shape, ListInt)
    .OP_END_FACTORY_REG(UpdateTensorDesc)

/**
 * Marks where a value enters a partition of a graph. It does not run here: GE's compiler makes it
 * for its own use.
 */
REG_OP(PlaceHolder)
    .INPUT(x, TensorType::ALL())
    .OUTPUT(y, TensorType::ALL())
    .ATTR(peerIndex, Int, 0)
    .ATTR(parentId, String, "")
    .ATTR(parentOpType, String, "")
    .ATTR(anchorIndex, Int, 0)
    .OP_END_FACTORY_REG(PlaceHolder)

/**
 * Marks where a value leaves a partition of a graph. It does not run here: GE's compiler makes it
 * for its own use.
 */
REG_OP(End)
    .INPUT(x, TensorType::ALL())
    .OUTPUT(y, TensorType::ALL())
    .ATTR(peerIndex, Int, 0)
    .ATTR(parentOpType, String, "")
    .OP_END_FACTORY_REG(End)

/** The divisors for `AvgPool1DD`. It does not run here: GE's compiler makes it for its own use. */
REG_OP(AvgPool1DAvgMatrix)
    .INPUT(x, TensorType({DT_FLOAT, DT_FLOAT16, DT_INT8, DT_INT16, DT_UINT8, DT_INT32, DT_INT64,
        DT_DOUBLE}))
    .OUTPUT(y, TensorType({DT_FLOAT, DT_FLOAT16, DT_INT8, DT_INT16, DT_UINT8, DT_INT32, DT_INT64,
        DT_DOUBLE}))
    .REQUIRED_ATTR(ksize, Int)
    .REQUIRED_ATTR(strides, Int)
    .REQUIRED_ATTR(pads, ListInt)
    .ATTR(ceil_mode, Bool, false)
    .ATTR(count_include_pad, Bool, false)
    .OP_END_FACTORY_REG(AvgPool1DAvgMatrix)

/**
 * Plans how a kernel cuts its work. It does not run here: GE's compiler makes it for its own use.
 */
REG_OP(OpTiling)
    .DYNAMIC_INPUT(x, TensorType::ALL())
    .DYNAMIC_INPUT(output_shape, TensorType::ALL())
    .OUTPUT(tiling_data, TensorType({DT_UINT8}))
    .OUTPUT(tiling_key, TensorType({DT_UINT64}))
    .OUTPUT(block_dim, TensorType({DT_INT32}))
    .OUTPUT(tiling_cond, TensorType({DT_INT32}))
    .REQUIRED_ATTR(tiling_node, String)
    .REQUIRED_ATTR(op_type, String)
    .OP_END_FACTORY_REG(OpTiling)

/**
 * Works out a branch's condition from shapes. It does not run here: GE's compiler makes it for its
 * own use.
 */
REG_OP(ConditionCalc)
    .DYNAMIC_INPUT(x, TensorType::ALL())
    .OUTPUT(cond, TensorType({DT_INT32}))
    .REQUIRED_ATTR(cond_func, String)
    .REQUIRED_ATTR(x_dependency, ListInt)
    .OP_END_FACTORY_REG(ConditionCalc)

/**
 * Makes the constant helper input of an operator. It does not run here: GE's compiler makes it for
 * its own use.
 */
REG_OP(AssistHelp)
    .DYNAMIC_INPUT(x, TensorType({DT_FLOAT, DT_FLOAT16, DT_INT8, DT_INT16, DT_UINT16, DT_UINT8,
        DT_INT32, DT_INT64, DT_UINT32, DT_UINT64, DT_BOOL, DT_DOUBLE}))
    .DYNAMIC_OUTPUT(y, TensorType({DT_FLOAT, DT_FLOAT16, DT_INT8, DT_INT16, DT_UINT16, DT_UINT8,
        DT_INT32, DT_INT64, DT_UINT32, DT_UINT64, DT_BOOL, DT_DOUBLE}))
    .REQUIRED_ATTR(func_name, String)
    .OP_END_FACTORY_REG(AssistHelp)

/**
 * Refreshes the device's cached copy of a tensor. It does not run here: GE's compiler makes it for
 * its own use.
 */
REG_OP(CacheUpdate)
    .INPUT(x, TensorType::BasicType())
    .OUTPUT(x, TensorType::BasicType())
    .OP_END_FACTORY_REG(CacheUpdate)

/**
 * Moves a tensor between the device's buffers. It does not run here: GE's compiler makes it for its
 * own use.
 */
REG_OP(InternalDataMove)
    .INPUT(x, TensorType::ALL())
    .OUTPUT(y, TensorType::ALL())
    .REQUIRED_ATTR(src_buf, String)
    .REQUIRED_ATTR(dst_buf, String)
    .OP_END_FACTORY_REG(InternalDataMove)

/**
 * The sizes that choose among a model's compiled shapes. It does not run here: GE's compiler makes
 * it for its own use.
 */
REG_OP(GetDynamicDims)
    .DYNAMIC_INPUT(input, TensorType({DT_INT32, DT_INT64}))
    .OUTPUT(dims, TensorType({DT_INT32, DT_INT64}))
    .REQUIRED_ATTR(shape_info, ListInt)
    .REQUIRED_ATTR(N, Int)
    .OP_END_FACTORY_REG(GetDynamicDims)

/**
 * The device's fused conversion and activation after a product. It does not run here: GE's compiler
 * makes it for its own use.
 */
REG_OP(FixPipe)
    .INPUT(x1, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_INT32}))
    .OPTIONAL_INPUT(x2, TensorType({DT_FLOAT16, DT_INT8, DT_INT4}))
    .OPTIONAL_INPUT(quant_scale_0, TensorType({DT_UINT64}))
    .OPTIONAL_INPUT(relu_weight_0, TensorType({DT_FLOAT}))
    .OPTIONAL_INPUT(clip_value_0, TensorType({DT_FLOAT16, DT_INT8, DT_INT4}))
    .OPTIONAL_INPUT(quant_scale_1, TensorType({DT_UINT64}))
    .OPTIONAL_INPUT(relu_weight_1, TensorType({DT_FLOAT}))
    .OPTIONAL_INPUT(clip_value_1, TensorType({DT_FLOAT16}))
    .OPTIONAL_INPUT(anti_quant_scale, TensorType({DT_FLOAT16}))
    .OPTIONAL_INPUT(anti_quant_offset, TensorType({DT_INT8, DT_INT4}))
    .OUTPUT(output, TensorType({DT_FLOAT16, DT_BF16, DT_FLOAT, DT_INT32, DT_INT8, DT_INT4}))
    .REQUIRED_ATTR(fusion_op_list, ListString)
    .REQUIRED_ATTR(unit_list, ListString)
    .ATTR(eltwise_mode, String, "")
    .OP_END_FACTORY_REG(FixPipe)

/**
 * `PriorBox`, with its grid and sizes made beforehand. It does not run here: GE's compiler makes it
 * for its own use.
 */
REG_OP(PriorBoxD)
    .INPUT(x, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(img, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(data_h, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(data_w, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(box_height, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(box_width, TensorType({DT_FLOAT16, DT_FLOAT}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT}))
    .REQUIRED_ATTR(min_size, ListFloat)
    .REQUIRED_ATTR(max_size, ListFloat)
    .ATTR(img_h, Int, 0)
    .ATTR(img_w, Int, 0)
    .ATTR(step_h, Float, 0.0)
    .ATTR(step_w, Float, 0.0)
    .ATTR(flip, Bool, true)
    .ATTR(clip, Bool, false)
    .ATTR(offset, Float, 0.5)
    .ATTR(variance, ListFloat, {0.1})
    .OP_END_FACTORY_REG(PriorBoxD)

/**
 * Zeroes the memory that kernels add into. It does not run here: GE's compiler makes it for its own
 * use.
 */
REG_OP(AtomicAddrClean)
    .ATTR(automic_add_mem_size, ListInt, {})
    .OP_END_FACTORY_REG(AtomicAddrClean)

/**
 * Zeroes the memory that kernels add into, at sizes known only in a run. It does not run here: GE's
 * compiler makes it for its own use.
 */
REG_OP(DynamicAtomicAddrClean)
    .ATTR(automic_add_mem_size, ListInt, {})
    .OP_END_FACTORY_REG(DynamicAtomicAddrClean)

/** Reads part of a buffer. It does not run here: GE's compiler makes it for its own use. */
REG_OP(ReadSelect)
    .INPUT(x, TensorType::ALL())
    .OUTPUT(y, TensorType::ALL())
    .ATTR(stride_list, ListInt, {1, 1, 1, 1, 1})
    .OP_END_FACTORY_REG(ReadSelect)

/** Writes part of a buffer. It does not run here: GE's compiler makes it for its own use. */
REG_OP(WriteSelect)
    .INPUT(x, TensorType::ALL())
    .OUTPUT(y, TensorType::ALL())
    .OP_END_FACTORY_REG(WriteSelect)

/** Reads a buffer with a stride. It does not run here: GE's compiler makes it for its own use. */
REG_OP(StridedRead)
    .INPUT(x, TensorType::ALL())
    .OUTPUT(y, TensorType::ALL())
    .ATTR(axis, Int, 1)
    .ATTR(stride, Int, 1)
    .OP_END_FACTORY_REG(StridedRead)

/** Writes a buffer with a stride. It does not run here: GE's compiler makes it for its own use. */
REG_OP(StridedWrite)
    .INPUT(x, TensorType::ALL())
    .OUTPUT(y, TensorType::ALL())
    .ATTR(axis, Int, 1)
    .ATTR(stride, Int, 1)
    .OP_END_FACTORY_REG(StridedWrite)

/**
 * A split that only assigns addresses. It does not run here: GE's compiler makes it for its own
 * use.
 */
REG_OP(PhonySplit)
    .INPUT(x, TensorType({DT_INT8, DT_INT16, DT_INT32, DT_INT64, DT_UINT8, DT_BF16, DT_UINT16,
        DT_UINT32, DT_UINT64, DT_FLOAT, DT_FLOAT16, DT_BOOL}))
    .DYNAMIC_OUTPUT(y, TensorType({DT_INT8, DT_INT16, DT_INT32, DT_INT64, DT_UINT8, DT_BF16,
        DT_UINT16, DT_UINT32, DT_UINT64, DT_FLOAT, DT_FLOAT16, DT_BOOL}))
    .REQUIRED_ATTR(split_dim, ListInt)
    .REQUIRED_ATTR(num_split, ListInt)
    .ATTR(keep_output_offset, Bool, true)
    .OP_END_FACTORY_REG(PhonySplit)

/**
 * A concatenation that only assigns addresses. It does not run here: GE's compiler makes it for its
 * own use.
 */
REG_OP(PhonyConcat)
    .DYNAMIC_INPUT(x, TensorType({DT_INT8, DT_INT16, DT_INT32, DT_INT64, DT_UINT8, DT_BF16,
        DT_UINT16, DT_UINT32, DT_UINT64, DT_FLOAT, DT_FLOAT16, DT_BOOL}))
    .OUTPUT(y, TensorType({DT_INT8, DT_INT16, DT_INT32, DT_INT64, DT_UINT8, DT_BF16, DT_UINT16,
        DT_UINT32, DT_UINT64, DT_FLOAT, DT_FLOAT16, DT_BOOL}))
    .REQUIRED_ATTR(concat_dim, ListInt)
    .REQUIRED_ATTR(N, ListInt)
    .ATTR(keep_input_offset, Bool, true)
    .OP_END_FACTORY_REG(PhonyConcat)

/**
 * A constant that already lies at an address on the device. It does not run here: it works on a
 * device's memory addresses.
 */
REG_OP(ConstPlaceHolder)
    .OUTPUT(y, TensorType::ALL())
    .REQUIRED_ATTR(origin_shape, ListInt)
    .REQUIRED_ATTR(origin_format, Int)
    .REQUIRED_ATTR(storage_shape, ListInt)
    .REQUIRED_ATTR(storage_format, Int)
    .REQUIRED_ATTR(expand_dim_rules, String)
    .REQUIRED_ATTR(dtype, Type)
    .REQUIRED_ATTR(addr, Int)
    .REQUIRED_ATTR(size, Int)
    .ATTR(placement, Int, 1)
    .OP_END_FACTORY_REG(ConstPlaceHolder)

/** Reads memory of other ranks. It does not run here: it works on a device's memory addresses. */
REG_OP(HcomRemoteRead)
    .INPUT(remote, TensorType({DT_INT64, DT_UINT64}))
    .OUTPUT(local, TensorType::ALL())
    .REQUIRED_ATTR(dtype, Type)
    .OP_END_FACTORY_REG(HcomRemoteRead)

/**
 * Reads memory of other ranks into a variable. It does not run here: it works on a device's memory
 * addresses.
 */
REG_OP(HcomRemoteRefRead)
    .INPUT(remote, TensorType({DT_UINT64}))
    .INPUT(cache_var, TensorType({DT_UINT64}))
    .INPUT(local_offset, TensorType({DT_UINT64}))
    .OUTPUT(cache_var, TensorType({DT_UINT64}))
    .REQUIRED_ATTR(dtype, Type)
    .OP_END_FACTORY_REG(HcomRemoteRefRead)

/** Writes memory of other ranks. It does not run here: it works on a device's memory addresses. */
REG_OP(HcomRemoteWrite)
    .INPUT(remote, TensorType({DT_INT64, DT_UINT64}))
    .INPUT(local, TensorType::ALL())
    .OP_END_FACTORY_REG(HcomRemoteWrite)

/**
 * Writes chosen rows into memory of other ranks. It does not run here: it works on a device's
 * memory addresses.
 */
REG_OP(HcomRemoteScatterWrite)
    .INPUT(remote, TensorType({DT_INT64, DT_UINT64}))
    .INPUT(local, TensorType::ALL())
    .OPTIONAL_INPUT(local_offset, TensorType({DT_UINT64}))
    .OP_END_FACTORY_REG(HcomRemoteScatterWrite)

/**
 * Gathers data by address, and exchanges it among all ranks. It does not run here: it works on a
 * device's memory addresses.
 */
REG_OP(HcomGatherAllToAllV)
    .INPUT(addrinfo, TensorType({DT_UINT64}))
    .INPUT(addrinfo_count_per_rank, TensorType({DT_INT64}))
    .INPUT(recv_counts, TensorType({DT_INT64}))
    .INPUT(recv_displacements, TensorType({DT_INT64}))
    .OUTPUT(recv_data, TensorType({DT_FLOAT, DT_INT32, DT_INT8, DT_INT16, DT_FLOAT16, DT_INT64,
        DT_UINT64, DT_UINT8, DT_UINT16, DT_UINT32, DT_DOUBLE}))
    .OUTPUT(gathered, TensorType({DT_FLOAT, DT_INT32, DT_INT8, DT_INT16, DT_FLOAT16, DT_INT64,
        DT_UINT64, DT_UINT8, DT_UINT16, DT_UINT32, DT_DOUBLE}))
    .REQUIRED_ATTR(group, String)
    .REQUIRED_ATTR(dtype, Type)
    .REQUIRED_ATTR(addr_length, Int)
    .OP_END_FACTORY_REG(HcomGatherAllToAllV)

/**
 * The addresses of a matrix's blocks. It does not run here: it works on a device's memory
 * addresses.
 */
REG_OP(IndexToAddr)
    .INPUT(base_addr, TensorType({DT_INT64, DT_UINT64}))
    .INPUT(x, TensorType({DT_INT64, DT_UINT64}))
    .OUTPUT(addrs_table, TensorType({DT_INT64, DT_UINT64}))
    .REQUIRED_ATTR(ori_shape, ListInt)
    .REQUIRED_ATTR(block_size, ListInt)
    .ATTR(ori_storage_mode, String, "Matrix")
    .ATTR(block_storage_mode, String, "Matrix")
    .ATTR(rank_id, Int, 0)
    .ATTR(dtype, Type, DT_FLOAT)
    .OP_END_FACTORY_REG(IndexToAddr)

/**
 * Sends tokens from attention's workers to the experts' workers. It does not run here: it works on
 * a device's memory addresses.
 */
REG_OP(AttentionToFFN)
    .INPUT(x, TensorType({DT_FLOAT16, DT_BF16}))
    .INPUT(session_id, TensorType({DT_INT32}))
    .INPUT(micro_batch_id, TensorType({DT_INT32}))
    .INPUT(layer_id, TensorType({DT_INT32}))
    .INPUT(expert_ids, TensorType({DT_INT32}))
    .INPUT(expert_rank_table, TensorType({DT_INT32}))
    .OPTIONAL_INPUT(scales, TensorType({DT_FLOAT}))
    .OPTIONAL_INPUT(active_mask, TensorType({DT_BOOL}))
    .REQUIRED_ATTR(group, String)
    .REQUIRED_ATTR(world_size, Int)
    .REQUIRED_ATTR(ffn_token_info_table_shape, ListInt)
    .REQUIRED_ATTR(ffn_token_data_shape, ListInt)
    .REQUIRED_ATTR(attn_token_info_table_shape, ListInt)
    .REQUIRED_ATTR(moe_expert_num, Int)
    .ATTR(quant_mode, Int, 0)
    .ATTR(sync_flag, Int, 0)
    .ATTR(ffn_start_rank_id, Int, 0)
    .OP_END_FACTORY_REG(AttentionToFFN)

/**
 * Sends results from the experts' workers to attention's workers. It does not run here: it works on
 * a device's memory addresses.
 */
REG_OP(FFNToAttention)
    .INPUT(x, TensorType({DT_FLOAT16, DT_BF16}))
    .INPUT(session_ids, TensorType({DT_INT32}))
    .INPUT(micro_batch_ids, TensorType({DT_INT32}))
    .INPUT(token_ids, TensorType({DT_INT32}))
    .INPUT(expert_offsets, TensorType({DT_INT32}))
    .INPUT(actual_token_num, TensorType({DT_INT64}))
    .OPTIONAL_INPUT(attn_rank_table, TensorType({DT_INT32}))
    .REQUIRED_ATTR(group, String)
    .REQUIRED_ATTR(world_size, Int)
    .REQUIRED_ATTR(token_info_table_shape, ListInt)
    .REQUIRED_ATTR(token_data_shape, ListInt)
    .OP_END_FACTORY_REG(FFNToAttention)

/**
 * Sums the experts' results on attention's worker. It does not run here: it works on a device's
 * memory addresses.
 */
REG_OP(AttentionWorkerCombine)
    .INPUT(schedule_context, TensorType({DT_INT8}))
    .INPUT(expert_scales, TensorType({DT_FLOAT}))
    .INPUT(layer_id, TensorType({DT_INT32}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_BF16}))
    .OUTPUT(next_layer_id, TensorType({DT_INT32}))
    .ATTR(hidden_size, Int, 0)
    .ATTR(token_dtype, Int, 0)
    .OP_END_FACTORY_REG(AttentionWorkerCombine)

/**
 * Waits for the experts' results on attention's worker. It does not run here: it works on a
 * device's memory addresses.
 */
REG_OP(AttentionWorkerScheduler)
    .INPUT(schedule_context, TensorType({DT_INT8}))
    .OUTPUT(schedule_context, TensorType({DT_INT8}))
    .OP_END_FACTORY_REG(AttentionWorkerScheduler)

/**
 * Orders received tokens by expert. It does not run here: it works on a device's memory addresses.
 */
REG_OP(FfnWorkerBatching)
    .INPUT(schedule_context, TensorType({DT_INT8}))
    .OUTPUT(y, TensorType({DT_INT8, DT_FLOAT16, DT_BF16}))
    .OUTPUT(group_list, TensorType({DT_INT64}))
    .OUTPUT(session_ids, TensorType({DT_INT32}))
    .OUTPUT(micro_batch_ids, TensorType({DT_INT32}))
    .OUTPUT(token_ids, TensorType({DT_INT32}))
    .OUTPUT(expert_offsets, TensorType({DT_INT32}))
    .OUTPUT(dynamic_scale, TensorType({DT_FLOAT}))
    .OUTPUT(actual_token_num, TensorType({DT_INT64}))
    .REQUIRED_ATTR(expert_num, Int)
    .REQUIRED_ATTR(max_out_shape, ListInt)
    .ATTR(token_dtype, Int, 0)
    .ATTR(need_schedule, Int, 0)
    .ATTR(layer_num, Int, 0)
    .OP_END_FACTORY_REG(FfnWorkerBatching)

/**
 * Waits for tokens on an expert's worker. It does not run here: it works on a device's memory
 * addresses.
 */
REG_OP(FfnWorkerScheduler)
    .INPUT(schedule_context, TensorType({DT_INT8}))
    .OUTPUT(schedule_context, TensorType({DT_INT8}))
    .ATTR(sync_group_size, Int, 1)
    .ATTR(execute_mode, Int, 0)
    .OP_END_FACTORY_REG(FfnWorkerScheduler)

/**
 * Looks ids up in a cache on the device, and replaces the least recently used. It does not run
 * here: its data is in a form that is private to the device.
 */
REG_OP(LRUCacheV2)
    .INPUT(index_list, TensorType::BasicType())
    .INPUT(data, TensorType::BasicType())
    .INPUT(cache, TensorType::BasicType())
    .INPUT(tag, TensorType::BasicType())
    .INPUT(is_last_call, TensorType::BasicType())
    .OUTPUT(data, TensorType::BasicType())
    .OUTPUT(cache, TensorType::BasicType())
    .OUTPUT(tag, TensorType::BasicType())
    .OUTPUT(index_offset_list, TensorType::BasicType())
    .OUTPUT(not_in_cache_index_list, TensorType::BasicType())
    .OUTPUT(not_in_cache_number, TensorType::BasicType())
    .REQUIRED_ATTR(pre_route_count, Int)
    .OP_END_FACTORY_REG(LRUCacheV2)

/**
 * `MatMulV2` with a compressed weight. It does not run here: its data is in a form that is private
 * to the device.
 */
REG_OP(MatMulV2Compress)
    .INPUT(x1, TensorType({DT_INT8}))
    .INPUT(x2, TensorType({DT_INT8}))
    .INPUT(compress_index, TensorType({DT_INT8}))
    .OPTIONAL_INPUT(bias, TensorType({DT_INT32, DT_FLOAT16}))
    .OPTIONAL_INPUT(offset_w, TensorType({DT_INT8}))
    .OUTPUT(y, TensorType({DT_INT32, DT_FLOAT16}))
    .ATTR(transpose_x1, Bool, false)
    .ATTR(transpose_x2, Bool, false)
    .ATTR(offset_x, Int, 0)
    .ATTR(alg, String, "weight_unzip")
    .OP_END_FACTORY_REG(MatMulV2Compress)

/**
 * `FullyConnection` with a compressed weight. It does not run here: its data is in a form that is
 * private to the device.
 */
REG_OP(FullyConnectionCompress)
    .INPUT(x, TensorType({DT_UINT8, DT_INT8}))
    .INPUT(w, TensorType({DT_INT8}))
    .INPUT(comress_index, TensorType({DT_INT8}))
    .OPTIONAL_INPUT(b, TensorType({DT_INT32}))
    .OPTIONAL_INPUT(offset_w, TensorType({DT_INT8}))
    .OUTPUT(y, TensorType({DT_INT32}))
    .REQUIRED_ATTR(num_output, Int)
    .ATTR(transpose, Bool, false)
    .ATTR(axis, Int, 1)
    .ATTR(offset_x, Int, 0)
    .OP_END_FACTORY_REG(FullyConnectionCompress)

/**
 * `Conv2D` with a compressed filter. It does not run here: its data is in a form that is private to
 * the device.
 */
REG_OP(Conv2DCompress)
    .INPUT(x, TensorType({DT_INT8}))
    .INPUT(filter_compress, TensorType({DT_INT8}))
    .INPUT(compress_index, TensorType({DT_INT8}))
    .OPTIONAL_INPUT(bias, TensorType({DT_INT32}))
    .OPTIONAL_INPUT(offset_w, TensorType({DT_INT8}))
    .OUTPUT(y, TensorType({DT_INT32}))
    .REQUIRED_ATTR(strides, ListInt)
    .REQUIRED_ATTR(pads, ListInt)
    .ATTR(dilations, ListInt, {1, 1, 1, 1})
    .ATTR(groups, Int, 1)
    .ATTR(data_format, String, "NHWC")
    .ATTR(offset_x, Int, 0)
    .ATTR(alg, String, "weight_unzip")
    .OP_END_FACTORY_REG(Conv2DCompress)

/**
 * Compresses a convolution's weight. It does not run here: its data is in a form that is private to
 * the device.
 */
REG_OP(Compress)
    .INPUT(weight, TensorType({DT_INT8, DT_FLOAT16}))
    .OUTPUT(weight_compress, TensorType({DT_INT8, DT_FLOAT16}))
    .OUTPUT(compress_index, TensorType({DT_INT8}))
    .REQUIRED_ATTR(compress_parameters, ListInt)
    .OP_END_FACTORY_REG(Compress)

/**
 * Compresses a dense layer's weight. It does not run here: its data is in a form that is private to
 * the device.
 */
REG_OP(CompressFcOp)
    .INPUT(weight, TensorType({DT_INT8}))
    .OUTPUT(weight_compress, TensorType({DT_INT8}))
    .OUTPUT(compress_index, TensorType({DT_INT8}))
    .OUTPUT(compress_info, TensorType({DT_UINT32}))
    .REQUIRED_ATTR(compress_parameters, ListInt)
    .OP_END_FACTORY_REG(CompressFcOp)

/**
 * Suppresses overlaps among sorted, packed proposals. It does not run here: its data is in a form
 * that is private to the device.
 */
REG_OP(RpnProposalPostProcessing)
    .INPUT(sorted_proposal, TensorType({DT_FLOAT16}))
    .INPUT(proposal_num, TensorType({DT_UINT32}))
    .OUTPUT(sorted_box, TensorType({DT_FLOAT16}))
    .REQUIRED_ATTR(img_size, ListInt)
    .REQUIRED_ATTR(score_threshold, Float)
    .REQUIRED_ATTR(k, Int)
    .REQUIRED_ATTR(min_size, Float)
    .REQUIRED_ATTR(nms_threshold, Float)
    .REQUIRED_ATTR(post_nms_num, Int)
    .ATTR(box_filter, Bool, true)
    .ATTR(core_max_num, Int, 8)
    .OP_END_FACTORY_REG(RpnProposalPostProcessing)

/**
 * Sorts runs of data, as the first stage of a top-k. It does not run here: its data is in a form
 * that is private to the device.
 */
REG_OP(SegmentSort)
    .INPUT(input_data, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(input_index, TensorType({DT_FLOAT16, DT_INT32}))
    .OUTPUT(output_proposal, TensorType({DT_FLOAT16, DT_FLOAT}))
    .REQUIRED_ATTR(k_num, Int)
    .ATTR(largest, Bool, true)
    .OP_END_FACTORY_REG(SegmentSort)

/**
 * Merges sorted runs, as a middle stage of a top-k. It does not run here: its data is in a form
 * that is private to the device.
 */
REG_OP(MultiMerge)
    .INPUT(input_proposal, TensorType({DT_FLOAT16, DT_FLOAT}))
    .OUTPUT(output_proposal, TensorType({DT_FLOAT16, DT_FLOAT}))
    .OUTPUT(output_index, TensorType({DT_INT32}))
    .REQUIRED_ATTR(k_num, Int)
    .ATTR(include_index, Bool, false)
    .ATTR(largest, Bool, true)
    .OP_END_FACTORY_REG(MultiMerge)

/**
 * Merges the last sorted runs of a top-k. It does not run here: its data is in a form that is
 * private to the device.
 */
REG_OP(SingleMerge)
    .INPUT(input_proposal, TensorType({DT_FLOAT16}))
    .OUTPUT(output_data, TensorType({DT_FLOAT16}))
    .OUTPUT(output_index, TensorType({DT_INT32}))
    .REQUIRED_ATTR(k_num, Int)
    .ATTR(largest, Bool, true)
    .OP_END_FACTORY_REG(SingleMerge)

/**
 * Turns a pooling's mask of bits into positions. It does not run here: its data is in a form that
 * is private to the device.
 */
REG_OP(Mask2Argmax)
    .INPUT(x, TensorType::RealNumberType())
    .INPUT(mask, TensorType::IndexNumberType())
    .OUTPUT(argmax, TensorType::IndexNumberType())
    .REQUIRED_ATTR(ksize, ListInt)
    .REQUIRED_ATTR(strides, ListInt)
    .REQUIRED_ATTR(padding, String)
    .REQUIRED_ATTR(originshape, ListInt)
    .OP_END_FACTORY_REG(Mask2Argmax)

/**
 * Reorders a filter's output channels for position-sensitive pooling. It does not run here: its
 * data is in a form that is private to the device.
 */
REG_OP(SwapCo)
    .INPUT(x, TensorType({DT_FLOAT, DT_FLOAT16}))
    .OUTPUT(y, TensorType({DT_FLOAT, DT_FLOAT16}))
    .ATTR(output_dim, Int, 0)
    .ATTR(group_size, Int, 0)
    .OP_END_FACTORY_REG(SwapCo)

/**
 * Sparse attention over a packed, quantised cache. It does not run here: its data is in a form that
 * is private to the device.
 */
REG_OP(KvQuantSparseFlashAttention)
    .INPUT(query, TensorType::ALL())
    .INPUT(key, TensorType::ALL())
    .INPUT(value, TensorType::ALL())
    .INPUT(sparse_indices, TensorType::ALL())
    .OPTIONAL_INPUT(key_dequant_scale, TensorType::ALL())
    .OPTIONAL_INPUT(value_dequant_scale, TensorType::ALL())
    .OPTIONAL_INPUT(block_table, TensorType::ALL())
    .OPTIONAL_INPUT(actual_seq_lengths_query, TensorType::ALL())
    .OPTIONAL_INPUT(actual_seq_lengths_kv, TensorType::ALL())
    .OUTPUT(attention_out, TensorType::ALL())
    .REQUIRED_ATTR(scale_value, Float)
    .REQUIRED_ATTR(key_quant_mode, Int)
    .REQUIRED_ATTR(value_quant_mode, Int)
    .ATTR(sparse_block_size, Int, 1)
    .ATTR(layout_query, String, "BSND")
    .ATTR(layout_kv, String, "BSND")
    .ATTR(sparse_mode, Int, 3)
    .ATTR(pre_tokens, Int, 9223372036854775807)
    .ATTR(next_tokens, Int, 9223372036854775807)
    .ATTR(attention_mode, Int, 0)
    .ATTR(quant_scale_repo_mode, Int, 1)
    .ATTR(tile_size, Int, 128)
    .ATTR(rope_head_dim, Int, 64)
    .OP_END_FACTORY_REG(KvQuantSparseFlashAttention)

/**
 * Repacks the pixels of a camera's image. It does not run here: its data is in a form that is
 * private to the device.
 */
REG_OP(TransArgb)
    .INPUT(x, "T1")
    .OUTPUT(y, "T2")
    .DATATYPE(T1, TensorType({DT_FLOAT16}))
    .DATATYPE(T2, TensorType({DT_INT16}))
    .OP_END_FACTORY_REG(TransArgb)

/**
 * Packs a depthwise filter. It does not run here: its data is in a form that is private to the
 * device.
 */
REG_OP(DepthwiseWeight4DTo6D)
    .INPUT(x, TensorType({DT_FLOAT16, DT_FLOAT, DT_INT32, DT_UINT16}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT, DT_INT32, DT_UINT16}))
    .OP_END_FACTORY_REG(DepthwiseWeight4DTo6D)

/**
 * Unpacks a depthwise filter. It does not run here: its data is in a form that is private to the
 * device.
 */
REG_OP(DepthwiseWeight6DTo4D)
    .INPUT(x, TensorType({DT_FLOAT16, DT_FLOAT, DT_INT32, DT_UINT16}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT, DT_INT32, DT_UINT16}))
    .ATTR(channel_size, Int, 16)
    .OP_END_FACTORY_REG(DepthwiseWeight6DTo4D)

/**
 * Packs or unpacks a recurrent layer's weights. It does not run here: its data is in a form that is
 * private to the device.
 */
REG_OP(TransDataRNN)
    .INPUT(src, TensorType::BasicType())
    .OUTPUT(dst, TensorType::BasicType())
    .REQUIRED_ATTR(src_format, String)
    .REQUIRED_ATTR(dst_format, String)
    .REQUIRED_ATTR(input_size, Int)
    .REQUIRED_ATTR(hidden_size, Int)
    .OP_END_FACTORY_REG(TransDataRNN)
