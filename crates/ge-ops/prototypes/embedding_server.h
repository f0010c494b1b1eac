// Embedding server.

/** Sets up how keys are shared among servers. It does not run here: it needs a parameter server. */
REG_OP(InitPartitionMap)
    .INPUT(ps_num, TensorType({DT_INT32}))
    .INPUT(ps_ids, TensorType({DT_INT32}))
    .ATTR(partition_num, Int, 65537)
    .OP_END_FACTORY_REG(InitPartitionMap)

/** Drops how keys are shared among servers. It does not run here: it needs a parameter server. */
REG_OP(UninitPartitionMap)
    .OP_END_FACTORY_REG(UninitPartitionMap)

/**
 * Makes a table of embeddings on the servers. It does not run here: it needs a parameter server.
 */
REG_OP(InitEmbeddingHashmap)
    .INPUT(table_id, TensorType({DT_INT32}))
    .ATTR(bucket_size, Int, 0)
    .REQUIRED_ATTR(value_total_len, Int)
    .REQUIRED_ATTR(embedding_dim, Int)
    .ATTR(dtype, Type, DT_FLOAT)
    .ATTR(initializer_mode, String, "")
    .ATTR(constant_value, Float, 0.0)
    .ATTR(min, Float, -2.0)
    .ATTR(max, Float, 2.0)
    .ATTR(mu, Float, 0.0)
    .ATTR(sigma, Float, 1.0)
    .ATTR(seed, Int, 0)
    .ATTR(seed2, Int, 0)
    .ATTR(filter_mode, String, "no_filter")
    .ATTR(optimizer_mode, String, "")
    .ATTR(optimizer_params, ListFloat, {})
    .OP_END_FACTORY_REG(InitEmbeddingHashmap)

/** Frees a table of embeddings. It does not run here: it needs a parameter server. */
REG_OP(UninitEmbeddingHashmap)
    .INPUT(table_id, TensorType({DT_INT32}))
    .OP_END_FACTORY_REG(UninitEmbeddingHashmap)

/** The handle of a numbered table. It does not run here: it needs a parameter server. */
REG_OP(TableToResource)
    .INPUT(table_id, TensorType({DT_INT32}))
    .OUTPUT(table_handle, TensorType({DT_RESOURCE}))
    .OP_END_FACTORY_REG(TableToResource)

/** The embeddings of keys. It does not run here: it needs a parameter server. */
REG_OP(EmbeddingTableFind)
    .INPUT(table_id, TensorType({DT_INT32}))
    .INPUT(keys, TensorType({DT_INT64}))
    .OUTPUT(values, TensorType({DT_FLOAT}))
    .REQUIRED_ATTR(embedding_dim, Int)
    .ATTR(default_value, Float, -1.0)
    .OP_END_FACTORY_REG(EmbeddingTableFind)

/**
 * The embeddings of keys, making those that are new. It does not run here: it needs a parameter
 * server.
 */
REG_OP(EmbeddingTableFindAndInit)
    .INPUT(table_id, TensorType({DT_INT32}))
    .INPUT(keys, TensorType({DT_INT64}))
    .OUTPUT(values, TensorType({DT_FLOAT}))
    .REQUIRED_ATTR(embedding_dim, Int)
    .REQUIRED_ATTR(value_total_len, Int)
    .ATTR(initializer_mode, String, "random_uniform")
    .ATTR(constant_value, Float, 0.0)
    .ATTR(min, Float, -2.0)
    .ATTR(max, Float, 2.0)
    .ATTR(mu, Float, 0.0)
    .ATTR(sigma, Float, 1.0)
    .ATTR(seed, Int, 0)
    .ATTR(seed2, Int, 0)
    .ATTR(filter_mode, String, "no_filter")
    .ATTR(filter_freq, Int, 0)
    .ATTR(default_key_or_value, Bool, false)
    .ATTR(default_key, Int, 0)
    .ATTR(default_value, Float, 0.0)
    .ATTR(optimizer_mode, String, "")
    .ATTR(optimizer_params, ListFloat, {})
    .OP_END_FACTORY_REG(EmbeddingTableFindAndInit)

/**
 * The embeddings of keys that are already distinct. It does not run here: it needs a parameter
 * server.
 */
REG_OP(FakeRemoteLookupUniqued)
    .INPUT(table_id, TensorType({DT_INT32}))
    .INPUT(keys, TensorType({DT_INT64}))
    .INPUT(actual_keys_num, TensorType({DT_INT64}))
    .INPUT(unique_indices, TensorType({DT_INT32}))
    .OPTIONAL_INPUT(key_count, TensorType({DT_INT64}))
    .OUTPUT(values, TensorType({DT_FLOAT}))
    .REQUIRED_ATTR(embedding_dim, Int)
    .REQUIRED_ATTR(value_total_len, Int)
    .ATTR(initializer_mode, String, "random_uniform")
    .ATTR(constant_value, Float, 0.0)
    .ATTR(min, Float, -2.0)
    .ATTR(max, Float, 2.0)
    .ATTR(mu, Float, 0.0)
    .ATTR(sigma, Float, 1.0)
    .ATTR(seed, Int, 0)
    .ATTR(seed2, Int, 0)
    .ATTR(filter_mode, String, "no_filter")
    .ATTR(filter_freq, Int, 0)
    .ATTR(default_key_or_value, Bool, false)
    .ATTR(default_key, Int, 0)
    .ATTR(default_value, Float, 0.0)
    .ATTR(optimizer_mode, String, "")
    .ATTR(optimizer_params, ListFloat, {})
    .OP_END_FACTORY_REG(FakeRemoteLookupUniqued)

/**
 * Drops the embeddings that have long gone unused. It does not run here: it needs a parameter
 * server.
 */
REG_OP(EmbeddingTableEvict)
    .INPUT(var_handle, TensorType({DT_RESOURCE, DT_INT32}))
    .OPTIONAL_INPUT(global_step, TensorType({DT_INT32, DT_INT64}))
    .ATTR(steps_to_live, Int, 0)
    .OP_END_FACTORY_REG(EmbeddingTableEvict)

/** Reads tables of embeddings from files. It does not run here: it needs a parameter server. */
REG_OP(EmbeddingTableImport)
    .INPUT(file_path, TensorType({DT_STRING}))
    .INPUT(ps_id, TensorType({DT_INT32}))
    .INPUT(table_id, TensorType({DT_INT32}))
    .REQUIRED_ATTR(embedding_dim, ListInt)
    .REQUIRED_ATTR(value_total_len, ListInt)
    .ATTR(only_var_flag, Bool, false)
    .ATTR(file_type, String, "bin")
    .ATTR(table_name, ListString, {})
    .OP_END_FACTORY_REG(EmbeddingTableImport)

/** Writes tables of embeddings to files. It does not run here: it needs a parameter server. */
REG_OP(EmbeddingTableExport)
    .INPUT(file_path, TensorType({DT_STRING}))
    .INPUT(ps_id, TensorType({DT_INT32}))
    .INPUT(table_id, TensorType({DT_INT32}))
    .OPTIONAL_INPUT(global_step, TensorType({DT_INT32, DT_INT64}))
    .REQUIRED_ATTR(embedding_dim, ListInt)
    .REQUIRED_ATTR(value_total_len, ListInt)
    .ATTR(export_mode, String, "all")
    .ATTR(only_var_flag, Bool, false)
    .ATTR(file_type, String, "bin")
    .ATTR(table_name, ListString, {})
    .ATTR(filter_export_flag, Bool, false)
    .ATTR(steps_to_live_list, ListInt, {})
    .OP_END_FACTORY_REG(EmbeddingTableExport)

/**
 * Reads the optimisers' state for tables from files. It does not run here: it needs a parameter
 * server.
 */
REG_OP(EmbeddingComputeVarImport)
    .INPUT(file_path, TensorType({DT_STRING}))
    .INPUT(ps_id, TensorType({DT_INT32}))
    .INPUT(table_id, TensorType({DT_INT32}))
    .ATTR(table_name, ListString, {})
    .OP_END_FACTORY_REG(EmbeddingComputeVarImport)

/**
 * Writes the optimisers' state for tables to files. It does not run here: it needs a parameter
 * server.
 */
REG_OP(EmbeddingComputeVarExport)
    .INPUT(file_path, TensorType({DT_STRING}))
    .INPUT(ps_id, TensorType({DT_INT32}))
    .INPUT(table_id, TensorType({DT_INT32}))
    .ATTR(table_name, ListString, {})
    .OP_END_FACTORY_REG(EmbeddingComputeVarExport)

/** Numbers feature ids densely. It does not run here: it needs a parameter server. */
REG_OP(EmbeddingFeatureMapping)
    .INPUT(feature_id, TensorType({DT_INT64}))
    .OUTPUT(offset_id, TensorType({DT_INT32}))
    .OP_END_FACTORY_REG(EmbeddingFeatureMapping)

/**
 * Numbers feature ids densely, in a named table. It does not run here: it needs a parameter server.
 */
REG_OP(EmbeddingFeatureMappingV2)
    .INPUT(table_name, TensorType({DT_STRING}))
    .INPUT(feature_id, TensorType({DT_INT64}))
    .OUTPUT(offset_id, TensorType({DT_INT32}))
    .REQUIRED_ATTR(table_total_size, ListInt)
    .REQUIRED_ATTR(table_acutal_size, ListInt)
    .OP_END_FACTORY_REG(EmbeddingFeatureMappingV2)

/** The number of ids in mappings. It does not run here: it needs a parameter server. */
REG_OP(EmbeddingFeatureMappingTableSize)
    .INPUT(table_name, TensorType({DT_STRING}))
    .OUTPUT(feature_size, TensorType({DT_INT64}))
    .OP_END_FACTORY_REG(EmbeddingFeatureMappingTableSize)

/** The ids and numbers that mappings hold. It does not run here: it needs a parameter server. */
REG_OP(EmbeddingFeatureMappingFind)
    .INPUT(table_name, TensorType({DT_STRING}))
    .INPUT(feature_size, TensorType({DT_INT64}))
    .OUTPUT(feature_id, TensorType({DT_INT64}))
    .OUTPUT(offset_id, TensorType({DT_INT32}))
    .OP_END_FACTORY_REG(EmbeddingFeatureMappingFind)

/** Adds ids and their numbers to mappings. It does not run here: it needs a parameter server. */
REG_OP(EmbeddingFeatureMappingInsert)
    .INPUT(table_name, TensorType({DT_STRING}))
    .INPUT(feature_id, TensorType({DT_INT64}))
    .INPUT(offset_id, TensorType({DT_INT32}))
    .OP_END_FACTORY_REG(EmbeddingFeatureMappingInsert)

/** The number of ids in saved mappings. It does not run here: it needs a parameter server. */
REG_OP(EmbeddingFeatureMappingFileSize)
    .INPUT(file_path, TensorType({DT_STRING}))
    .INPUT(table_name, TensorType({DT_STRING}))
    .OUTPUT(feature_size, TensorType({DT_INT64}))
    .REQUIRED_ATTR(embedding_dim, Int)
    .ATTR(only_offset_flag, Bool, true)
    .OP_END_FACTORY_REG(EmbeddingFeatureMappingFileSize)

/** Reads mappings of ids from files. It does not run here: it needs a parameter server. */
REG_OP(EmbeddingFeatureMappingImport)
    .INPUT(file_path, TensorType({DT_STRING}))
    .INPUT(table_name, TensorType({DT_STRING}))
    .INPUT(feature_size, TensorType({DT_INT64}))
    .OUTPUT(feature_id, TensorType({DT_INT64}))
    .OUTPUT(offset_id, TensorType({DT_INT32}))
    .OUTPUT(values, TensorType({DT_FLOAT}))
    .REQUIRED_ATTR(embedding_dim, Int)
    .ATTR(only_offset_flag, Bool, true)
    .OP_END_FACTORY_REG(EmbeddingFeatureMappingImport)

/** Writes mappings of ids to files. It does not run here: it needs a parameter server. */
REG_OP(EmbeddingFeatureMappingExport)
    .INPUT(file_path, TensorType({DT_STRING}))
    .INPUT(table_name, TensorType({DT_STRING}))
    .INPUT(feature_id, TensorType({DT_INT64}))
    .INPUT(offset_id, TensorType({DT_INT32}))
    .OPTIONAL_INPUT(values, TensorType({DT_FLOAT}))
    .OP_END_FACTORY_REG(EmbeddingFeatureMappingExport)

/** An Adam step on the embeddings of keys. It does not run here: it needs a parameter server. */
REG_OP(EmbeddingApplyAdam)
    .INPUT(var_handle, TensorType({DT_RESOURCE, DT_INT32}))
    .INPUT(beta1_power, TensorType({DT_FLOAT, DT_FLOAT16}))
    .INPUT(beta2_power, TensorType({DT_FLOAT, DT_FLOAT16}))
    .INPUT(lr, TensorType({DT_FLOAT, DT_FLOAT16}))
    .INPUT(beta1, TensorType({DT_FLOAT, DT_FLOAT16}))
    .INPUT(beta2, TensorType({DT_FLOAT, DT_FLOAT16}))
    .INPUT(epsilon, TensorType({DT_FLOAT, DT_FLOAT16}))
    .INPUT(grad, TensorType({DT_FLOAT, DT_FLOAT16}))
    .INPUT(keys, TensorType({DT_INT64}))
    .INPUT(global_step, TensorType({DT_INT32, DT_INT64}))
    .OUTPUT(var_handle, TensorType({DT_RESOURCE, DT_INT32}))
    .REQUIRED_ATTR(embedding_dim, Int)
    .ATTR(mask_zero, Bool, false)
    .ATTR(padding_key, Int, 0)
    .ATTR(padding_key_mask, Bool, true)
    .OP_END_FACTORY_REG(EmbeddingApplyAdam)

/** An AdamW step on the embeddings of keys. It does not run here: it needs a parameter server. */
REG_OP(EmbeddingApplyAdamW)
    .INPUT(var_handle, TensorType({DT_RESOURCE, DT_INT32}))
    .INPUT(beta1_power, TensorType({DT_FLOAT, DT_FLOAT16}))
    .INPUT(beta2_power, TensorType({DT_FLOAT, DT_FLOAT16}))
    .INPUT(lr, TensorType({DT_FLOAT, DT_FLOAT16}))
    .INPUT(weight_decay, TensorType({DT_FLOAT, DT_FLOAT16}))
    .INPUT(beta1, TensorType({DT_FLOAT, DT_FLOAT16}))
    .INPUT(beta2, TensorType({DT_FLOAT, DT_FLOAT16}))
    .INPUT(epsilon, TensorType({DT_FLOAT, DT_FLOAT16}))
    .INPUT(grad, TensorType({DT_FLOAT, DT_FLOAT16}))
    .INPUT(keys, TensorType({DT_INT64}))
    .OPTIONAL_INPUT(max_grad_norm, TensorType({DT_FLOAT, DT_FLOAT16}))
    .OPTIONAL_INPUT(global_step, TensorType({DT_INT32, DT_INT64}))
    .OUTPUT(var_handle, TensorType({DT_RESOURCE, DT_INT32}))
    .REQUIRED_ATTR(embedding_dim, Int)
    .ATTR(amsgrad, Bool, false)
    .ATTR(maximize, Bool, false)
    .ATTR(mask_zero, Bool, false)
    .ATTR(padding_key, Int, 0)
    .ATTR(padding_key_mask, Bool, true)
    .OP_END_FACTORY_REG(EmbeddingApplyAdamW)

/** An AdaGrad step on the embeddings of keys. It does not run here: it needs a parameter server. */
REG_OP(EmbeddingApplyAdaGrad)
    .INPUT(var_handle, TensorType({DT_RESOURCE, DT_INT32}))
    .INPUT(lr, TensorType({DT_FLOAT, DT_FLOAT16}))
    .INPUT(grad, TensorType({DT_FLOAT, DT_FLOAT16}))
    .INPUT(keys, TensorType({DT_INT64}))
    .INPUT(global_step, TensorType({DT_INT32, DT_INT64}))
    .OUTPUT(var_handle, TensorType({DT_RESOURCE, DT_INT32}))
    .REQUIRED_ATTR(embedding_dim, Int)
    .ATTR(mask_zero, Bool, false)
    .ATTR(padding_key, Int, 0)
    .ATTR(padding_key_mask, Bool, true)
    .OP_END_FACTORY_REG(EmbeddingApplyAdaGrad)

/**
 * A plain gradient step on the embeddings of keys. It does not run here: it needs a parameter
 * server.
 */
REG_OP(EmbeddingApplySgd)
    .INPUT(var_handle, TensorType({DT_RESOURCE, DT_INT32}))
    .INPUT(lr, TensorType({DT_FLOAT, DT_FLOAT16}))
    .INPUT(grad, TensorType({DT_FLOAT, DT_FLOAT16}))
    .INPUT(keys, TensorType({DT_INT64}))
    .OUTPUT(var_handle, TensorType({DT_RESOURCE, DT_INT32}))
    .REQUIRED_ATTR(embedding_dim, Int)
    .ATTR(mask_zero, Bool, false)
    .ATTR(padding_key, Int, 0)
    .ATTR(padding_key_mask, Bool, true)
    .OP_END_FACTORY_REG(EmbeddingApplySgd)

/** An RMSProp step on the embeddings of keys. It does not run here: it needs a parameter server. */
REG_OP(EmbeddingApplyRmsprop)
    .INPUT(var_handle, TensorType({DT_RESOURCE, DT_INT32}))
    .INPUT(lr, TensorType::NumberType())
    .INPUT(rho, TensorType::NumberType())
    .INPUT(momentum, TensorType::NumberType())
    .INPUT(epsilon, TensorType::NumberType())
    .INPUT(grad, TensorType::NumberType())
    .INPUT(keys, TensorType({DT_INT64}))
    .OUTPUT(var_handle, TensorType({DT_RESOURCE, DT_INT32}))
    .REQUIRED_ATTR(embedding_dim, Int)
    .ATTR(mask_zero, Bool, false)
    .ATTR(padding_key, Int, 0)
    .ATTR(padding_key_mask, Bool, true)
    .OP_END_FACTORY_REG(EmbeddingApplyRmsprop)

/** An FTRL step on the embeddings of keys. It does not run here: it needs a parameter server. */
REG_OP(EmbeddingApplyFtrl)
    .INPUT(var_handle, TensorType({DT_RESOURCE, DT_INT32}))
    .INPUT(lr, TensorType({DT_FLOAT, DT_FLOAT16}))
    .INPUT(lr_power, TensorType({DT_FLOAT, DT_FLOAT16}))
    .INPUT(lambda1, TensorType({DT_FLOAT, DT_FLOAT16}))
    .INPUT(lambda2, TensorType({DT_FLOAT, DT_FLOAT16}))
    .INPUT(grad, TensorType({DT_FLOAT, DT_FLOAT16}))
    .INPUT(keys, TensorType({DT_INT64}))
    .OUTPUT(var_handle, TensorType({DT_RESOURCE, DT_INT32}))
    .REQUIRED_ATTR(embedding_dim, Int)
    .ATTR(mask_zero, Bool, false)
    .ATTR(padding_key, Int, 0)
    .ATTR(padding_key_mask, Bool, true)
    .OP_END_FACTORY_REG(EmbeddingApplyFtrl)

/**
 * The server and address of each embedding's row. It does not run here: it needs a parameter
 * server.
 */
REG_OP(EmbeddingRankId)
    .INPUT(addr_table, TensorType({DT_UINT64}))
    .INPUT(index, TensorType({DT_INT64, DT_INT32, DT_UINT64}))
    .OUTPUT(rank_id, TensorType({DT_UINT64}))
    .ATTR(row_memory, Int, 320)
    .ATTR(mode, String, "mod")
    .OP_END_FACTORY_REG(EmbeddingRankId)

/**
 * Sorts out the rows of embeddings that one server holds. It does not run here: it needs a
 * parameter server.
 */
REG_OP(EmbeddingLocalIndex)
    .INPUT(addr_table, TensorType({DT_UINT64}))
    .INPUT(index, TensorType({DT_INT64, DT_INT32, DT_UINT32, DT_UINT64}))
    .OUTPUT(local_idx, TensorType({DT_INT64, DT_INT32, DT_UINT32, DT_UINT64}))
    .OUTPUT(nums, TensorType({DT_INT64, DT_INT32, DT_UINT32, DT_UINT64}))
    .OUTPUT(recover_idx, TensorType({DT_INT64, DT_INT32, DT_UINT32, DT_UINT64}))
    .ATTR(row_memory, Int, 320)
    .ATTR(mode, String, "mod")
    .OP_END_FACTORY_REG(EmbeddingLocalIndex)
