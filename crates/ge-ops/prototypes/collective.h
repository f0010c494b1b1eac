// Collectives over the ranks of `group`. `fusion` and `fusion_id` change no result.

/**
 * The sum, prod, max or min of `x` over the ranks of `group`.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(HcomAllReduce)
    .INPUT(x, TensorType({DT_FLOAT, DT_INT32, DT_INT8, DT_INT16, DT_FLOAT16, DT_INT64}))
    .OUTPUT(y, TensorType({DT_FLOAT, DT_INT32, DT_INT8, DT_INT16, DT_FLOAT16, DT_INT64}))
    .REQUIRED_ATTR(reduction, String)
    .REQUIRED_ATTR(group, String)
    .ATTR(fusion, Int, 1)
    .ATTR(fusion_id, Int, -1)
    .OP_END_FACTORY_REG(HcomAllReduce)

/**
 * The `x` of all `rank_size` ranks, joined along axis 0 in rank order.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(HcomAllGather)
    .INPUT(x, TensorType({DT_FLOAT, DT_INT32, DT_INT8, DT_INT16, DT_FLOAT16, DT_INT64, DT_UINT64, DT_UINT8, DT_UINT16, DT_UINT32, DT_DOUBLE}))
    .OUTPUT(y, TensorType({DT_FLOAT, DT_INT32, DT_INT8, DT_INT16, DT_FLOAT16, DT_INT64, DT_UINT64, DT_UINT8, DT_UINT16, DT_UINT32, DT_DOUBLE}))
    .REQUIRED_ATTR(rank_size, Int)
    .REQUIRED_ATTR(group, String)
    .ATTR(fusion, Int, 0)
    .ATTR(fusion_id, Int, -1)
    .OP_END_FACTORY_REG(HcomAllGather)

/**
 * Reduces `x` over the ranks and cuts it into `rank_size` equal blocks along axis 0. Rank r
 * keeps block r.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(HcomReduceScatter)
    .INPUT(x, TensorType({DT_FLOAT, DT_INT32, DT_INT8, DT_INT16, DT_FLOAT16, DT_INT64}))
    .OUTPUT(y, TensorType({DT_FLOAT, DT_INT32, DT_INT8, DT_INT16, DT_FLOAT16, DT_INT64}))
    .REQUIRED_ATTR(reduction, String)
    .ATTR(fusion, Int, 0)
    .ATTR(fusion_id, Int, -1)
    .REQUIRED_ATTR(group, String)
    .REQUIRED_ATTR(rank_size, Int)
    .OP_END_FACTORY_REG(HcomReduceScatter)

/**
 * Gives every rank the tensors of `root_rank`.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(HcomBroadcast)
    .DYNAMIC_INPUT(x, TensorType({DT_FLOAT, DT_INT32, DT_INT8, DT_INT16, DT_FLOAT16, DT_INT64, DT_UINT64, DT_UINT8, DT_UINT16, DT_UINT32, DT_DOUBLE}))
    .DYNAMIC_OUTPUT(y, TensorType({DT_FLOAT, DT_INT32, DT_INT8, DT_INT16, DT_FLOAT16, DT_INT64, DT_UINT64, DT_UINT8, DT_UINT16, DT_UINT32, DT_DOUBLE}))
    .REQUIRED_ATTR(root_rank, Int)
    .REQUIRED_ATTR(group, String)
    .ATTR(fusion, Int, 0)
    .ATTR(fusion_id, Int, -1)
    .OP_END_FACTORY_REG(HcomBroadcast)

/**
 * Cuts the elements of `x` into one equal block a rank and sends block j to rank j. The result
 * has the shape of `x`.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(HcomAllToAll)
    .INPUT(x, TensorType({DT_FLOAT, DT_INT32, DT_INT8, DT_INT16, DT_FLOAT16, DT_INT64, DT_UINT64, DT_UINT8, DT_UINT16, DT_UINT32, DT_DOUBLE}))
    .OUTPUT(y, TensorType({DT_FLOAT, DT_INT32, DT_INT8, DT_INT16, DT_FLOAT16, DT_INT64, DT_UINT64, DT_UINT8, DT_UINT16, DT_UINT32, DT_DOUBLE}))
    .REQUIRED_ATTR(group, String)
    .OP_END_FACTORY_REG(HcomAllToAll)

/**
 * Sends each rank its own run of the flattened `send_data`. Counts and displacements are in
 * elements, one a rank. The result is a vector that ends with the last run received, with zeros
 * in any gaps.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(HcomAllToAllV)
    .INPUT(send_data, TensorType({DT_FLOAT, DT_INT32, DT_INT8, DT_INT16, DT_FLOAT16, DT_INT64, DT_UINT64, DT_UINT8, DT_UINT16, DT_UINT32, DT_DOUBLE}))
    .INPUT(send_counts, TensorType({DT_INT64}))
    .INPUT(send_displacements, TensorType({DT_INT64}))
    .INPUT(recv_counts, TensorType({DT_INT64}))
    .INPUT(recv_displacements, TensorType({DT_INT64}))
    .OUTPUT(recv_data, TensorType({DT_FLOAT, DT_INT32, DT_INT8, DT_INT16, DT_FLOAT16, DT_INT64, DT_UINT64, DT_UINT8, DT_UINT16, DT_UINT32, DT_DOUBLE}))
    .REQUIRED_ATTR(group, String)
    .OP_END_FACTORY_REG(HcomAllToAllV)

/**
 * Sends `x` to the HcomReceive with the same `sr_tag` on `dest_rank`.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(HcomSend)
    .INPUT(x, TensorType({DT_FLOAT, DT_INT32, DT_INT8, DT_INT16, DT_FLOAT16, DT_INT64, DT_UINT64, DT_UINT8, DT_UINT16, DT_UINT32, DT_DOUBLE}))
    .REQUIRED_ATTR(group, String)
    .REQUIRED_ATTR(sr_tag, Int)
    .REQUIRED_ATTR(dest_rank, Int)
    .OP_END_FACTORY_REG(HcomSend)

/**
 * Receives a tensor of `shape` and `dtype` from the HcomSend with the same `sr_tag` on
 * `src_rank`.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(HcomReceive)
    .OUTPUT(y, TensorType({DT_FLOAT, DT_INT32, DT_INT8, DT_INT16, DT_FLOAT16, DT_INT64, DT_UINT64, DT_UINT8, DT_UINT16, DT_UINT32, DT_DOUBLE}))
    .REQUIRED_ATTR(group, String)
    .REQUIRED_ATTR(sr_tag, Int)
    .REQUIRED_ATTR(src_rank, Int)
    .REQUIRED_ATTR(shape, ListInt)
    .REQUIRED_ATTR(dtype, Type)
    .OP_END_FACTORY_REG(HcomReceive)

/**
 * Gives `root_rank` the sum, prod, max or min of `x` over the ranks of `group`. What the other
 * ranks get is unspecified.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(HcomReduce)
    .INPUT(x, TensorType({DT_FLOAT, DT_INT32, DT_INT8, DT_INT16, DT_FLOAT16, DT_INT64}))
    .OUTPUT(y, TensorType({DT_FLOAT, DT_INT32, DT_INT8, DT_INT16, DT_FLOAT16, DT_INT64}))
    .REQUIRED_ATTR(root_rank, Int)
    .REQUIRED_ATTR(reduction, String)
    .REQUIRED_ATTR(group, String)
    .ATTR(fusion, Int, 0)
    .ATTR(fusion_id, Int, -1)
    .OP_END_FACTORY_REG(HcomReduce)

/**
 * Joins the first `send_count` rows of each rank's `x` in rank order. `recv_counts` lists every
 * rank's number of rows. `recv_displacements` must be absent or empty.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(HcomAllGatherV)
    .INPUT(x, TensorType({DT_FLOAT, DT_INT32, DT_INT8, DT_INT16, DT_FLOAT16, DT_BF16, DT_INT64,
        DT_UINT64, DT_UINT8, DT_UINT16, DT_UINT32, DT_DOUBLE}))
    .INPUT(send_count, TensorType({DT_INT64}))
    .INPUT(recv_counts, TensorType({DT_INT64}))
    .OPTIONAL_INPUT(recv_displacements, TensorType({DT_INT64}))
    .OUTPUT(y, TensorType({DT_FLOAT, DT_INT32, DT_INT8, DT_INT16, DT_FLOAT16, DT_BF16, DT_INT64,
        DT_UINT64, DT_UINT8, DT_UINT16, DT_UINT32, DT_DOUBLE}))
    .REQUIRED_ATTR(group, String)
    .OP_END_FACTORY_REG(HcomAllGatherV)

/**
 * Reduces `x` over the ranks and cuts it into blocks of `send_counts` rows. Rank r keeps block r,
 * of `recv_count` rows. `send_displacements` must be absent or empty.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(HcomReduceScatterV)
    .INPUT(x, TensorType({DT_FLOAT, DT_FLOAT16, DT_INT32, DT_INT16, DT_INT8}))
    .INPUT(recv_count, TensorType({DT_INT64}))
    .INPUT(send_counts, TensorType({DT_INT64}))
    .OPTIONAL_INPUT(send_displacements, TensorType({DT_INT64}))
    .OUTPUT(y, TensorType({DT_FLOAT, DT_FLOAT16, DT_INT32, DT_INT16, DT_INT8}))
    .REQUIRED_ATTR(reduction, String)
    .REQUIRED_ATTR(group, String)
    .OP_END_FACTORY_REG(HcomReduceScatterV)

/**
 * Rank i sends rank j the next `send_count_matrix[i][j]` elements of its flattened `send_data`. The
 * result is a vector of what arrives, in rank order. `rank` must be the rank's own number.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(HcomAllToAllVC)
    .INPUT(send_data, TensorType({DT_FLOAT, DT_INT32, DT_INT8, DT_INT16, DT_FLOAT16, DT_INT64,
        DT_UINT64, DT_UINT8, DT_UINT16, DT_UINT32, DT_DOUBLE}))
    .INPUT(send_count_matrix, TensorType({DT_INT64}))
    .OUTPUT(recv_data, TensorType({DT_FLOAT, DT_INT32, DT_INT8, DT_INT16, DT_FLOAT16, DT_INT64,
        DT_UINT64, DT_UINT8, DT_UINT16, DT_UINT32, DT_DOUBLE}))
    .REQUIRED_ATTR(rank, Int)
    .REQUIRED_ATTR(group, String)
    .ATTR(fusion, Int, 0)
    .ATTR(fusion_id, Int, -1)
    .OP_END_FACTORY_REG(HcomAllToAllVC)

/**
 * HcomAllReduce over all ranks. `reduce_op` 1 is the sum, 3 the minimum, 4 the maximum and 5 the
 * product; the average and Adasum are refused.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(HorovodAllreduce)
    .INPUT(x, TensorType({DT_INT32, DT_INT64, DT_FLOAT16, DT_FLOAT}))
    .OUTPUT(y, TensorType({DT_INT32, DT_INT64, DT_FLOAT16, DT_FLOAT}))
    .REQUIRED_ATTR(reduce_op, Int)
    .OP_END_FACTORY_REG(HorovodAllreduce)

/**
 * HcomAllGather over all ranks, of which there are `rank_size`.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(HorovodAllgather)
    .INPUT(x, TensorType({DT_UINT8, DT_INT8, DT_UINT16, DT_INT16, DT_INT32, DT_INT64, DT_FLOAT16,
        DT_FLOAT, DT_BOOL}))
    .OUTPUT(y, TensorType({DT_UINT8, DT_INT8, DT_UINT16, DT_INT16, DT_INT32, DT_INT64, DT_FLOAT16,
        DT_FLOAT, DT_BOOL}))
    .REQUIRED_ATTR(rank_size, Int)
    .OP_END_FACTORY_REG(HorovodAllgather)

/**
 * Gives all ranks the `x` of `root_rank`.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(HorovodBroadcast)
    .INPUT(x, TensorType({DT_UINT8, DT_INT8, DT_UINT16, DT_INT16, DT_INT32, DT_INT64, DT_FLOAT16,
        DT_FLOAT, DT_BOOL}))
    .OUTPUT(y, TensorType({DT_UINT8, DT_INT8, DT_UINT16, DT_INT16, DT_INT32, DT_INT64, DT_FLOAT16,
        DT_FLOAT, DT_BOOL}))
    .REQUIRED_ATTR(root_rank, Int)
    .OP_END_FACTORY_REG(HorovodBroadcast)

/**
 * Waits for the `world_size` ranks of `group`, and passes `x_ref` on. `time_out` is not read: the
 * limit is that of every collective. `elastic_info` is refused.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(DistributeBarrier)
    .INPUT(x_ref, TensorType({DT_BF16, DT_FLOAT16, DT_FLOAT, DT_BOOL, DT_INT8, DT_INT16, DT_INT32,
        DT_INT64, DT_UINT8, DT_UINT16, DT_UINT32, DT_UINT64}))
    .OPTIONAL_INPUT(time_out, TensorType({DT_INT32}))
    .OPTIONAL_INPUT(elastic_info, TensorType({DT_INT32}))
    .OUTPUT(x_ref, TensorType({DT_BF16, DT_FLOAT16, DT_FLOAT, DT_BOOL, DT_INT8, DT_INT16, DT_INT32,
        DT_INT64, DT_UINT8, DT_UINT16, DT_UINT32, DT_UINT64}))
    .REQUIRED_ATTR(group, String)
    .REQUIRED_ATTR(world_size, Int)
    .OP_END_FACTORY_REG(DistributeBarrier)
