// Containers.

/**
 * Makes an empty list of tensors. It does not run here: it needs a tensor that stands for a list or
 * a map.
 */
REG_OP(EmptyTensorList)
    .INPUT(element_shape, TensorType({DT_INT32, DT_INT64}))
    .INPUT(max_num_elements, TensorType({DT_INT32}))
    .OUTPUT(handle, TensorType({DT_VARIANT}))
    .ATTR(element_dtype, Type, DT_INT32)
    .OP_END_FACTORY_REG(EmptyTensorList)

/**
 * Makes a list with room for a number of tensors. It does not run here: it needs a tensor that
 * stands for a list or a map.
 */
REG_OP(TensorListReserve)
    .INPUT(element_shape, TensorType({DT_INT32, DT_INT64}))
    .INPUT(num_elements, TensorType({DT_INT32}))
    .OUTPUT(handle, TensorType({DT_VARIANT}))
    .ATTR(element_dtype, Type, DT_INT32)
    .ATTR(shape_type, Type, DT_INT32)
    .OP_END_FACTORY_REG(TensorListReserve)

/**
 * Makes a list of a tensor's rows. It does not run here: it needs a tensor that stands for a list
 * or a map.
 */
REG_OP(TensorListFromTensor)
    .INPUT(tensor, TensorType({DT_FLOAT16, DT_FLOAT, DT_DOUBLE, DT_INT8, DT_INT16, DT_INT32,
        DT_INT64, DT_UINT8, DT_UINT16, DT_QINT8, DT_QUINT8, DT_QINT16, DT_QUINT16, DT_QINT32,
        DT_BOOL, DT_STRING, DT_COMPLEX64, DT_COMPLEX128}))
    .INPUT(element_shape, TensorType({DT_INT32, DT_INT64}))
    .OUTPUT(output_handle, TensorType({DT_VARIANT}))
    .ATTR(element_dtype, Type, DT_INT32)
    .OP_END_FACTORY_REG(TensorListFromTensor)

/**
 * Makes a list of runs of a tensor's rows. It does not run here: it needs a tensor that stands for
 * a list or a map.
 */
REG_OP(TensorListSplit)
    .INPUT(tensor, TensorType({DT_FLOAT16, DT_FLOAT, DT_DOUBLE, DT_INT8, DT_INT16, DT_INT32,
        DT_INT64, DT_UINT8, DT_UINT16, DT_QINT8, DT_QUINT8, DT_QINT16, DT_QUINT16, DT_QINT32,
        DT_BOOL, DT_STRING, DT_COMPLEX64, DT_COMPLEX128}))
    .INPUT(element_shape, TensorType({DT_INT32, DT_INT64}))
    .INPUT(lengths, TensorType({DT_INT64}))
    .OUTPUT(output_handle, TensorType({DT_VARIANT}))
    .ATTR(element_dtype, Type, DT_INT32)
    .OP_END_FACTORY_REG(TensorListSplit)

/**
 * Makes a list with a tensor's rows at given places. It does not run here: it needs a tensor that
 * stands for a list or a map.
 */
REG_OP(TensorListScatterV2)
    .INPUT(tensor, TensorType({DT_FLOAT16, DT_FLOAT, DT_DOUBLE, DT_INT8, DT_INT16, DT_INT32,
        DT_INT64, DT_UINT8, DT_UINT16, DT_QINT8, DT_QUINT8, DT_QINT16, DT_QUINT16, DT_QINT32,
        DT_BOOL, DT_STRING, DT_COMPLEX64, DT_COMPLEX128}))
    .INPUT(indices, TensorType({DT_INT32}))
    .INPUT(element_shape, TensorType({DT_INT32, DT_INT64}))
    .INPUT(num_elements, TensorType({DT_INT32}))
    .OUTPUT(output_handle, TensorType({DT_VARIANT}))
    .ATTR(element_dtype, Type, DT_INT32)
    .OP_END_FACTORY_REG(TensorListScatterV2)

/**
 * Puts a tensor's rows at given places in a list. It does not run here: it needs a tensor that
 * stands for a list or a map.
 */
REG_OP(TensorListScatterIntoExistingList)
    .INPUT(input_handle, TensorType({DT_VARIANT}))
    .INPUT(tensor, TensorType({DT_FLOAT16, DT_FLOAT, DT_DOUBLE, DT_INT8, DT_INT16, DT_INT32,
        DT_INT64, DT_UINT8, DT_UINT16, DT_QINT8, DT_QUINT8, DT_QINT16, DT_QUINT16, DT_QINT32,
        DT_BOOL, DT_STRING, DT_COMPLEX64, DT_COMPLEX128}))
    .INPUT(indices, TensorType({DT_INT32}))
    .OUTPUT(output_handle, TensorType({DT_VARIANT}))
    .ATTR(element_dtype, Type, DT_INT32)
    .OP_END_FACTORY_REG(TensorListScatterIntoExistingList)

/**
 * Appends a tensor to a list. It does not run here: it needs a tensor that stands for a list or a
 * map.
 */
REG_OP(TensorListPushBack)
    .INPUT(input_handle, TensorType({DT_VARIANT}))
    .INPUT(tensor, TensorType({DT_FLOAT16, DT_FLOAT, DT_DOUBLE, DT_INT8, DT_INT16, DT_INT32,
        DT_INT64, DT_UINT8, DT_UINT16, DT_QINT8, DT_QUINT8, DT_QINT16, DT_QUINT16, DT_QINT32,
        DT_BOOL, DT_RESOURCE, DT_STRING, DT_COMPLEX64, DT_COMPLEX128}))
    .OUTPUT(output_handle, TensorType({DT_VARIANT}))
    .ATTR(element_dtype, Type, DT_INT32)
    .OP_END_FACTORY_REG(TensorListPushBack)

/**
 * Appends one row to each of several lists. It does not run here: it needs a tensor that stands for
 * a list or a map.
 */
REG_OP(TensorListPushBackBatch)
    .INPUT(input_handles, TensorType({DT_VARIANT}))
    .INPUT(tensor, TensorType({DT_FLOAT16, DT_FLOAT, DT_DOUBLE, DT_INT8, DT_INT16, DT_INT32,
        DT_INT64, DT_UINT8, DT_UINT16, DT_QINT8, DT_QUINT8, DT_QINT16, DT_QUINT16, DT_QINT32,
        DT_BOOL, DT_STRING, DT_COMPLEX64, DT_COMPLEX128}))
    .OUTPUT(output_handles, TensorType({DT_VARIANT}))
    .ATTR(element_dtype, Type, DT_INT32)
    .OP_END_FACTORY_REG(TensorListPushBackBatch)

/**
 * Takes the last tensor off a list. It does not run here: it needs a tensor that stands for a list
 * or a map.
 */
REG_OP(TensorListPopBack)
    .INPUT(input_handle, TensorType({DT_VARIANT}))
    .INPUT(element_shape, TensorType({DT_INT32}))
    .OUTPUT(output_handle, TensorType({DT_VARIANT}))
    .OUTPUT(tensor, TensorType({DT_FLOAT16, DT_FLOAT, DT_DOUBLE, DT_INT8, DT_INT16, DT_INT32,
        DT_INT64, DT_UINT8, DT_UINT16, DT_QINT8, DT_QUINT8, DT_QINT16, DT_QUINT16, DT_QINT32,
        DT_BOOL, DT_RESOURCE, DT_STRING, DT_COMPLEX64, DT_COMPLEX128}))
    .ATTR(element_dtype, Type, DT_INT32)
    .OP_END_FACTORY_REG(TensorListPopBack)

/**
 * The number of tensors in a list. It does not run here: it needs a tensor that stands for a list
 * or a map.
 */
REG_OP(TensorListLength)
    .INPUT(input_handle, TensorType({DT_VARIANT}))
    .OUTPUT(length, TensorType({DT_INT32}))
    .OP_END_FACTORY_REG(TensorListLength)

/**
 * The shape of a list's tensors. It does not run here: it needs a tensor that stands for a list or
 * a map.
 */
REG_OP(TensorListElementShape)
    .INPUT(input_handle, TensorType({DT_VARIANT}))
    .OUTPUT(element_shape, TensorType({DT_INT32, DT_INT64}))
    .ATTR(shape_type, Type, DT_INT32)
    .OP_END_FACTORY_REG(TensorListElementShape)

/**
 * One tensor of a list. It does not run here: it needs a tensor that stands for a list or a map.
 */
REG_OP(TensorListGetItem)
    .INPUT(input_handle, TensorType({DT_VARIANT}))
    .INPUT(index, TensorType({DT_INT32}))
    .INPUT(element_shape, TensorType({DT_INT32}))
    .OUTPUT(item, TensorType({DT_FLOAT16, DT_FLOAT, DT_DOUBLE, DT_INT8, DT_INT16, DT_INT32,
        DT_INT64, DT_UINT8, DT_UINT16, DT_QINT8, DT_QUINT8, DT_QINT16, DT_QUINT16, DT_QINT32,
        DT_BOOL, DT_STRING, DT_COMPLEX64, DT_COMPLEX128}))
    .ATTR(element_dtype, Type, DT_INT32)
    .OP_END_FACTORY_REG(TensorListGetItem)

/**
 * Replaces one tensor of a list. It does not run here: it needs a tensor that stands for a list or
 * a map.
 */
REG_OP(TensorListSetItem)
    .INPUT(input_handle, TensorType({DT_VARIANT}))
    .INPUT(index, TensorType({DT_INT32}))
    .INPUT(item, TensorType({DT_FLOAT16, DT_FLOAT, DT_DOUBLE, DT_INT8, DT_INT16, DT_INT32, DT_INT64,
        DT_UINT8, DT_UINT16, DT_QINT8, DT_QUINT8, DT_QINT16, DT_QUINT16, DT_QINT32, DT_BOOL,
        DT_RESOURCE, DT_STRING, DT_COMPLEX64, DT_COMPLEX128}))
    .OUTPUT(output_handle, TensorType({DT_VARIANT}))
    .ATTR(element_dtype, Type, DT_INT32)
    .OP_END_FACTORY_REG(TensorListSetItem)

/**
 * Stacks a list's tensors. It does not run here: it needs a tensor that stands for a list or a map.
 */
REG_OP(TensorListStack)
    .INPUT(input_handle, TensorType({DT_VARIANT}))
    .INPUT(element_shape, TensorType({DT_INT32}))
    .OUTPUT(tensor, TensorType({DT_FLOAT16, DT_FLOAT, DT_DOUBLE, DT_INT8, DT_INT16, DT_INT32,
        DT_INT64, DT_UINT8, DT_UINT16, DT_QINT8, DT_QUINT8, DT_QINT16, DT_QUINT16, DT_QINT32,
        DT_BOOL, DT_STRING, DT_COMPLEX64, DT_COMPLEX128}))
    .ATTR(element_dtype, Type, DT_INT32)
    .ATTR(num_elements, Int, -1)
    .OP_END_FACTORY_REG(TensorListStack)

/**
 * Stacks chosen tensors of a list. It does not run here: it needs a tensor that stands for a list
 * or a map.
 */
REG_OP(TensorListGather)
    .INPUT(input_handle, TensorType({DT_VARIANT}))
    .INPUT(indices, TensorType({DT_INT32}))
    .INPUT(element_shape, TensorType({DT_INT32}))
    .OUTPUT(values, TensorType({DT_FLOAT16, DT_FLOAT, DT_DOUBLE, DT_INT8, DT_INT16, DT_INT32,
        DT_INT64, DT_UINT8, DT_UINT16, DT_QINT8, DT_QUINT8, DT_QINT16, DT_QUINT16, DT_QINT32,
        DT_BOOL, DT_STRING, DT_COMPLEX64, DT_COMPLEX128}))
    .ATTR(element_dtype, Type, DT_INT32)
    .OP_END_FACTORY_REG(TensorListGather)

/**
 * Joins a list's tensors along their first axis. It does not run here: it needs a tensor that
 * stands for a list or a map.
 */
REG_OP(TensorListConcatV2)
    .INPUT(input_handle, TensorType({DT_VARIANT}))
    .INPUT(element_shape, TensorType({DT_INT32, DT_INT64}))
    .INPUT(leading_dims, TensorType({DT_INT64}))
    .OUTPUT(tensor, TensorType({DT_FLOAT16, DT_FLOAT, DT_DOUBLE, DT_INT8, DT_INT16, DT_INT32,
        DT_INT64, DT_UINT8, DT_UINT16, DT_QINT8, DT_QUINT8, DT_QINT16, DT_QUINT16, DT_QINT32,
        DT_BOOL, DT_STRING, DT_COMPLEX64, DT_COMPLEX128}))
    .OUTPUT(lengths, TensorType({DT_INT64}))
    .ATTR(element_dtype, Type, DT_INT32)
    .OP_END_FACTORY_REG(TensorListConcatV2)

/**
 * Joins lists, pair by pair. It does not run here: it needs a tensor that stands for a list or a
 * map.
 */
REG_OP(TensorListConcatLists)
    .INPUT(input_a, TensorType({DT_VARIANT}))
    .INPUT(input_b, TensorType({DT_VARIANT}))
    .OUTPUT(output, TensorType({DT_VARIANT}))
    .ATTR(element_dtype, Type, DT_INT32)
    .OP_END_FACTORY_REG(TensorListConcatLists)

/**
 * Lengthens or cuts a list. It does not run here: it needs a tensor that stands for a list or a
 * map.
 */
REG_OP(TensorListResize)
    .INPUT(input_handle, TensorType({DT_VARIANT}))
    .INPUT(size, TensorType({DT_INT32}))
    .OUTPUT(output_handle, TensorType({DT_VARIANT}))
    .OP_END_FACTORY_REG(TensorListResize)

/**
 * Makes an empty sequence of tensors. It does not run here: it needs a tensor that stands for a
 * list or a map.
 */
REG_OP(SequenceEmpty)
    .OUTPUT(handle, TensorType({DT_RESOURCE}))
    .ATTR(dtype, Type, DT_FLOAT)
    .OP_END_FACTORY_REG(SequenceEmpty)

/**
 * Makes a sequence of its inputs. It does not run here: it needs a tensor that stands for a list or
 * a map.
 */
REG_OP(SequenceConstruct)
    .DYNAMIC_INPUT(inputs, TensorType({DT_UINT8, DT_UINT16, DT_UINT32, DT_UINT64, DT_INT8, DT_INT16,
        DT_INT32, DT_INT64, DT_FLOAT16, DT_FLOAT, DT_DOUBLE, DT_BOOL, DT_COMPLEX64, DT_COMPLEX128}))
    .OUTPUT(handle, TensorType({DT_RESOURCE}))
    .OP_END_FACTORY_REG(SequenceConstruct)

/**
 * Cuts a tensor into a sequence, along an axis. It does not run here: it needs a tensor that stands
 * for a list or a map.
 */
REG_OP(SplitToSequence)
    .INPUT(x, TensorType({DT_UINT8, DT_UINT16, DT_UINT32, DT_UINT64, DT_INT8, DT_INT16, DT_INT32,
        DT_INT64, DT_FLOAT16, DT_FLOAT, DT_DOUBLE, DT_BOOL, DT_COMPLEX64, DT_COMPLEX128}))
    .OPTIONAL_INPUT(split, TensorType({DT_INT32, DT_INT64}))
    .OUTPUT(handle, TensorType({DT_RESOURCE}))
    .ATTR(axis, Int, 0)
    .ATTR(keepdims, Bool, true)
    .OP_END_FACTORY_REG(SplitToSequence)

/**
 * Joins or stacks a sequence's tensors. It does not run here: it needs a tensor that stands for a
 * list or a map.
 */
REG_OP(ConcatFromSequence)
    .INPUT(handle, TensorType({DT_RESOURCE}))
    .OUTPUT(y, TensorType({DT_UINT8, DT_UINT16, DT_UINT32, DT_UINT64, DT_INT8, DT_INT16, DT_INT32,
        DT_INT64, DT_FLOAT16, DT_FLOAT, DT_DOUBLE, DT_BOOL, DT_COMPLEX64, DT_COMPLEX128}))
    .REQUIRED_ATTR(axis, Int)
    .ATTR(new_axis, Int, 0)
    .OP_END_FACTORY_REG(ConcatFromSequence)

/**
 * One tensor of a sequence. It does not run here: it needs a tensor that stands for a list or a
 * map.
 */
REG_OP(SequenceAt)
    .INPUT(handle, TensorType({DT_RESOURCE}))
    .INPUT(index, TensorType({DT_INT32, DT_INT64}))
    .OUTPUT(y, TensorType({DT_UINT8, DT_UINT16, DT_UINT32, DT_UINT64, DT_INT8, DT_INT16, DT_INT32,
        DT_INT64, DT_FLOAT16, DT_FLOAT, DT_DOUBLE, DT_BOOL, DT_COMPLEX64, DT_COMPLEX128}))
    .OP_END_FACTORY_REG(SequenceAt)

/**
 * Puts a tensor into a sequence. It does not run here: it needs a tensor that stands for a list or
 * a map.
 */
REG_OP(SequenceInsert)
    .INPUT(handle, TensorType({DT_RESOURCE}))
    .INPUT(value, TensorType({DT_UINT8, DT_UINT16, DT_UINT32, DT_UINT64, DT_INT8, DT_INT16,
        DT_INT32, DT_INT64, DT_FLOAT16, DT_FLOAT, DT_DOUBLE, DT_BOOL, DT_COMPLEX64, DT_COMPLEX128}))
    .OPTIONAL_INPUT(index, TensorType({DT_INT32, DT_INT64}))
    .OUTPUT(handle_y, TensorType({DT_RESOURCE}))
    .OP_END_FACTORY_REG(SequenceInsert)

/**
 * Takes a tensor out of a sequence. It does not run here: it needs a tensor that stands for a list
 * or a map.
 */
REG_OP(SequenceErase)
    .INPUT(handle, TensorType({DT_RESOURCE}))
    .OPTIONAL_INPUT(index, TensorType({DT_INT32, DT_INT64}))
    .OUTPUT(handle_y, TensorType({DT_RESOURCE}))
    .OP_END_FACTORY_REG(SequenceErase)

/**
 * The number of tensors in a sequence. It does not run here: it needs a tensor that stands for a
 * list or a map.
 */
REG_OP(SequenceLength)
    .INPUT(handle, TensorType({DT_RESOURCE}))
    .OUTPUT(length, TensorType({DT_INT64}))
    .OP_END_FACTORY_REG(SequenceLength)

/**
 * Makes an empty map of tensors. It does not run here: it needs a tensor that stands for a list or
 * a map.
 */
REG_OP(EmptyTensorMap)
    .OUTPUT(handle, TensorType({DT_VARIANT}))
    .OP_END_FACTORY_REG(EmptyTensorMap)

/**
 * Sets a key's value in a map. It does not run here: it needs a tensor that stands for a list or a
 * map.
 */
REG_OP(TensorMapInsert)
    .INPUT(input_handle, TensorType({DT_VARIANT}))
    .INPUT(key, TensorType({DT_INT32, DT_INT64, DT_STRING}))
    .INPUT(value, TensorType::BasicType())
    .OUTPUT(output_handle, TensorType({DT_VARIANT}))
    .OP_END_FACTORY_REG(TensorMapInsert)

/**
 * A key's value in a map. It does not run here: it needs a tensor that stands for a list or a map.
 */
REG_OP(TensorMapLookup)
    .INPUT(input_handle, TensorType({DT_VARIANT}))
    .INPUT(key, TensorType({DT_INT32, DT_INT64, DT_STRING}))
    .OUTPUT(value, TensorType::BasicType())
    .REQUIRED_ATTR(value_dtype, Type)
    .OP_END_FACTORY_REG(TensorMapLookup)

/**
 * Whether a map has a key. It does not run here: it needs a tensor that stands for a list or a map.
 */
REG_OP(TensorMapHasKey)
    .INPUT(input_handle, TensorType({DT_VARIANT}))
    .INPUT(key, TensorType({DT_INT32, DT_INT64, DT_STRING}))
    .OUTPUT(has_key, TensorType({DT_BOOL}))
    .OP_END_FACTORY_REG(TensorMapHasKey)

/**
 * Takes a key out of a map. It does not run here: it needs a tensor that stands for a list or a
 * map.
 */
REG_OP(TensorMapErase)
    .INPUT(input_handle, TensorType({DT_VARIANT}))
    .INPUT(key, TensorType({DT_INT32, DT_INT64, DT_STRING}))
    .OUTPUT(output_handle, TensorType({DT_VARIANT}))
    .OP_END_FACTORY_REG(TensorMapErase)

/**
 * The number of keys in a map. It does not run here: it needs a tensor that stands for a list or a
 * map.
 */
REG_OP(TensorMapSize)
    .INPUT(input_handle, TensorType({DT_VARIANT}))
    .OUTPUT(size, TensorType({DT_INT32}))
    .OP_END_FACTORY_REG(TensorMapSize)

/**
 * Stacks the keys of a map. It does not run here: it needs a tensor that stands for a list or a
 * map.
 */
REG_OP(TensorMapStackKeys)
    .INPUT(input_handle, TensorType({DT_VARIANT}))
    .OUTPUT(keys, TensorType({DT_INT32, DT_INT64, DT_STRING}))
    .REQUIRED_ATTR(key_dtype, Type)
    .OP_END_FACTORY_REG(TensorMapStackKeys)

/**
 * Unpacks ragged tensors that were boxed as variants. It does not run here: it needs a tensor that
 * stands for a list or a map.
 */
REG_OP(RaggedTensorFromVariant)
    .INPUT(encoded_ragged, TensorType({DT_VARIANT}))
    .DYNAMIC_OUTPUT(output_nested_splits, TensorType({DT_INT32, DT_INT64}))
    .OUTPUT(output_dense_values, TensorType::BasicType())
    .REQUIRED_ATTR(input_ragged_rank, Int)
    .REQUIRED_ATTR(output_ragged_rank, Int)
    .REQUIRED_ATTR(Tvalues, Type)
    .ATTR(Tsplits, Type, DT_INT64)
    .OP_END_FACTORY_REG(RaggedTensorFromVariant)
