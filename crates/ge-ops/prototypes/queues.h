// Queues.

/**
 * Makes a queue that gives elements in the order of their arrival. It does not run here: it needs a
 * queue that lives outside the graph.
 */
REG_OP(FIFOQueue)
    .OUTPUT(handle, TensorType({DT_RESOURCE}))
    .REQUIRED_ATTR(component_types, ListType)
    .ATTR(shapes, ListListInt, {})
    .ATTR(capacity, Int, -1)
    .ATTR(container, String, "")
    .ATTR(shared_name, String, "")
    .OP_END_FACTORY_REG(FIFOQueue)

/**
 * Makes a first-in, first-out queue that pads the members of a batch. It does not run here: it
 * needs a queue that lives outside the graph.
 */
REG_OP(PaddingFIFOQueue)
    .OUTPUT(handle, TensorType({DT_RESOURCE}))
    .REQUIRED_ATTR(component_types, ListType)
    .ATTR(shapes, ListListInt, {})
    .ATTR(capacity, Int, -1)
    .ATTR(container, String, "")
    .ATTR(shared_name, String, "")
    .OP_END_FACTORY_REG(PaddingFIFOQueue)

/**
 * Makes a queue that gives elements in a random order. It does not run here: it needs a queue that
 * lives outside the graph.
 */
REG_OP(RandomShuffleQueue)
    .OUTPUT(handle, TensorType({DT_RESOURCE}))
    .REQUIRED_ATTR(component_types, ListType)
    .ATTR(shapes, ListListInt, {})
    .ATTR(capacity, Int, -1)
    .ATTR(min_after_dequeue, Int, 0)
    .ATTR(seed, Int, 0)
    .ATTR(seed2, Int, 0)
    .ATTR(container, String, "")
    .ATTR(shared_name, String, "")
    .OP_END_FACTORY_REG(RandomShuffleQueue)

/**
 * Makes a queue ordered by each element's first component. It does not run here: it needs a queue
 * that lives outside the graph.
 */
REG_OP(PriorityQueue)
    .OUTPUT(handle, TensorType({DT_RESOURCE}))
    .ATTR(component_types, ListType, {})
    .ATTR(shapes, ListListInt, {})
    .ATTR(capacity, Int, -1)
    .ATTR(container, String, "")
    .ATTR(shared_name, String, "")
    .OP_END_FACTORY_REG(PriorityQueue)

/**
 * Gives the old form of a queue's handle. It does not run here: it needs a queue that lives outside
 * the graph.
 */
REG_OP(FakeQueue)
    .INPUT(resource, TensorType({DT_RESOURCE}))
    .OUTPUT(handle, TensorType({DT_STRING}))
    .OP_END_FACTORY_REG(FakeQueue)

/**
 * Whether a queue is closed. It does not run here: it needs a queue that lives outside the graph.
 */
REG_OP(QueueIsClosed)
    .INPUT(handle, TensorType({DT_RESOURCE}))
    .OUTPUT(is_closed, TensorType({DT_BOOL}))
    .OP_END_FACTORY_REG(QueueIsClosed)

/**
 * The number of elements in a queue. It does not run here: it needs a queue that lives outside the
 * graph.
 */
REG_OP(QueueSize)
    .INPUT(handle, TensorType({DT_RESOURCE}))
    .OUTPUT(size, TensorType({DT_INT32}))
    .OP_END_FACTORY_REG(QueueSize)

/**
 * Puts one element in a queue. It does not run here: it needs a queue that lives outside the graph.
 */
REG_OP(QueueEnqueue)
    .INPUT(handle, TensorType({DT_RESOURCE}))
    .DYNAMIC_INPUT(components, TensorType({DT_FLOAT, DT_FLOAT16, DT_INT8, DT_INT16, DT_UINT16,
        DT_UINT8, DT_INT32, DT_INT64, DT_UINT32, DT_UINT64, DT_BOOL, DT_DOUBLE, DT_RESOURCE,
        DT_STRING, DT_COMPLEX64, DT_COMPLEX128, DT_QINT16, DT_QUINT16, DT_QINT8, DT_QUINT8,
        DT_QINT32}))
    .ATTR(timeout_ms, Int, -1)
    .OP_END_FACTORY_REG(QueueEnqueue)

/**
 * Puts a batch of elements in a queue. It does not run here: it needs a queue that lives outside
 * the graph.
 */
REG_OP(QueueEnqueueMany)
    .INPUT(handle, TensorType({DT_RESOURCE}))
    .DYNAMIC_INPUT(components, TensorType({DT_FLOAT, DT_FLOAT16, DT_INT8, DT_INT16, DT_UINT16,
        DT_UINT8, DT_INT32, DT_INT64, DT_UINT32, DT_UINT64, DT_BOOL, DT_DOUBLE, DT_RESOURCE,
        DT_STRING, DT_COMPLEX64, DT_COMPLEX128, DT_QINT16, DT_QUINT16, DT_QINT8, DT_QUINT8,
        DT_QINT32}))
    .ATTR(timeout_ms, Int, -1)
    .OP_END_FACTORY_REG(QueueEnqueueMany)

/**
 * Takes one element from a queue. It does not run here: it needs a queue that lives outside the
 * graph.
 */
REG_OP(QueueDequeue)
    .INPUT(handle, TensorType({DT_RESOURCE}))
    .DYNAMIC_OUTPUT(components, TensorType({DT_FLOAT, DT_FLOAT16, DT_INT8, DT_INT16, DT_UINT16,
        DT_UINT8, DT_INT32, DT_INT64, DT_UINT32, DT_UINT64, DT_BOOL, DT_DOUBLE, DT_RESOURCE,
        DT_STRING, DT_COMPLEX64, DT_COMPLEX128, DT_QINT16, DT_QUINT16, DT_QINT8, DT_QUINT8,
        DT_QINT32}))
    .ATTR(timeout_ms, Int, -1)
    .REQUIRED_ATTR(component_types, ListType)
    .OP_END_FACTORY_REG(QueueDequeue)

/**
 * Takes `n` elements from a queue. It does not run here: it needs a queue that lives outside the
 * graph.
 */
REG_OP(QueueDequeueMany)
    .INPUT(handle, TensorType({DT_RESOURCE}))
    .INPUT(n, TensorType({DT_INT32}))
    .DYNAMIC_OUTPUT(components, TensorType({DT_FLOAT, DT_FLOAT16, DT_INT8, DT_INT16, DT_UINT16,
        DT_UINT8, DT_INT32, DT_INT64, DT_UINT32, DT_UINT64, DT_BOOL, DT_DOUBLE, DT_RESOURCE,
        DT_STRING, DT_COMPLEX64, DT_COMPLEX128, DT_QINT16, DT_QUINT16, DT_QINT8, DT_QUINT8,
        DT_QINT32}))
    .ATTR(timeout_ms, Int, -1)
    .REQUIRED_ATTR(component_types, ListType)
    .OP_END_FACTORY_REG(QueueDequeueMany)

/**
 * Takes at most `n` elements from a queue. It does not run here: it needs a queue that lives
 * outside the graph.
 */
REG_OP(QueueDequeueUpTo)
    .INPUT(handle, TensorType({DT_RESOURCE}))
    .INPUT(n, TensorType({DT_INT32}))
    .DYNAMIC_OUTPUT(components, TensorType({DT_FLOAT, DT_FLOAT16, DT_INT8, DT_INT16, DT_UINT16,
        DT_UINT8, DT_INT32, DT_INT64, DT_UINT32, DT_UINT64, DT_BOOL, DT_DOUBLE, DT_RESOURCE,
        DT_STRING, DT_COMPLEX64, DT_COMPLEX128, DT_QINT16, DT_QUINT16, DT_QINT8, DT_QUINT8,
        DT_QINT32}))
    .ATTR(timeout_ms, Int, -1)
    .REQUIRED_ATTR(component_types, ListType)
    .OP_END_FACTORY_REG(QueueDequeueUpTo)

/** Closes a queue. It does not run here: it needs a queue that lives outside the graph. */
REG_OP(QueueClose)
    .INPUT(handle, TensorType({DT_RESOURCE}))
    .ATTR(cancel_pending_enqueues, Bool, false)
    .OP_END_FACTORY_REG(QueueClose)

/**
 * A graph input that a queue feeds. It does not run here: it needs a queue that lives outside the
 * graph.
 */
REG_OP(QueueData)
    .OUTPUT(y, TensorType({DT_UINT8}))
    .ATTR(index, Int, 0)
    .ATTR(queue_name, String, "")
    .ATTR(output_types, ListType, {})
    .ATTR(output_shapes, ListListInt, {{}, {}})
    .OP_END_FACTORY_REG(QueueData)

/**
 * Sends tensors from the device to the host's channel. It does not run here: it needs a queue that
 * lives outside the graph.
 */
REG_OP(OutfeedEnqueueOp)
    .DYNAMIC_INPUT(x, TensorType({DT_FLOAT, DT_FLOAT16, DT_INT8, DT_INT16, DT_UINT16, DT_UINT8,
        DT_INT32, DT_INT64, DT_UINT32, DT_UINT64, DT_BOOL, DT_DOUBLE, DT_STRING}))
    .ATTR(channel_name, String, "")
    .OP_END_FACTORY_REG(OutfeedEnqueueOp)

/**
 * Sends named tensors from the device to the host's channel. It does not run here: it needs a queue
 * that lives outside the graph.
 */
REG_OP(OutfeedEnqueueOpV2)
    .DYNAMIC_INPUT(x, TensorType({DT_FLOAT, DT_FLOAT16, DT_INT8, DT_INT16, DT_UINT16, DT_UINT8,
        DT_INT32, DT_INT64, DT_UINT32, DT_UINT64, DT_BOOL, DT_DOUBLE, DT_STRING}))
    .INPUT(tensor_name, TensorType({DT_STRING}))
    .ATTR(channel_name, String, "")
    .OP_END_FACTORY_REG(OutfeedEnqueueOpV2)

/**
 * Unpacks the next element that a queue delivered. It does not run here: it needs a queue that
 * lives outside the graph.
 */
REG_OP(GetNextFromQueue)
    .INPUT(x, TensorType({DT_UINT8}))
    .DYNAMIC_OUTPUT(y, TensorType::ALL())
    .ATTR(output_types, ListType, {})
    .ATTR(output_shapes, ListListInt, {{}, {}})
    .OP_END_FACTORY_REG(GetNextFromQueue)

/**
 * Gathers inputs into batches on a queue. It does not run here: it needs a queue that lives outside
 * the graph.
 */
REG_OP(BatchEnqueue)
    .INPUT(x, TensorType({DT_FLOAT, DT_FLOAT16, DT_DOUBLE, DT_INT8, DT_INT32, DT_INT64, DT_UINT8,
        DT_UINT32, DT_UINT64}))
    .OPTIONAL_INPUT(queue_id, TensorType({DT_UINT32}))
    .OUTPUT(enqueue_count, TensorType({DT_INT32}))
    .ATTR(batch_size, Int, 8)
    .ATTR(queue_name, String, "")
    .ATTR(queue_depth, Int, 100)
    .ATTR(pad_mode, String, "REPLICATE")
    .OP_END_FACTORY_REG(BatchEnqueue)

/**
 * Takes a tensor from a numbered queue. It does not run here: it needs a queue that lives outside
 * the graph.
 */
REG_OP(Dequeue)
    .OPTIONAL_INPUT(queue_id, TensorType({DT_UINT32}))
    .OUTPUT(data, TensorType::RealNumberType())
    .REQUIRED_ATTR(output_type, Type)
    .REQUIRED_ATTR(output_shape, ListInt)
    .ATTR(queue_name, String, "")
    .OP_END_FACTORY_REG(Dequeue)

/**
 * Puts values in a staging area. It does not run here: it needs a queue that lives outside the
 * graph.
 */
REG_OP(Stage)
    .DYNAMIC_INPUT(values, TensorType({DT_FLOAT16, DT_FLOAT, DT_INT8, DT_INT16, DT_UINT16, DT_UINT8,
        DT_INT32, DT_INT64, DT_BOOL, DT_DOUBLE, DT_UINT32, DT_UINT64}))
    .ATTR(capacity, Int, 0)
    .ATTR(memory_limit, Int, 0)
    .ATTR(container, String, "")
    .ATTR(shared_name, String, "")
    .OP_END_FACTORY_REG(Stage)

/**
 * Takes the oldest values from a staging area. It does not run here: it needs a queue that lives
 * outside the graph.
 */
REG_OP(Unstage)
    .DYNAMIC_OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT, DT_INT8, DT_INT16, DT_UINT16, DT_UINT8,
        DT_INT32, DT_INT64, DT_BOOL, DT_DOUBLE, DT_UINT32, DT_UINT64}))
    .ATTR(capacity, Int, 0)
    .ATTR(memory_limit, Int, 0)
    .ATTR(container, String, "")
    .ATTR(shared_name, String, "")
    .REQUIRED_ATTR(dtypes, ListType)
    .OP_END_FACTORY_REG(Unstage)

/**
 * Reads an entry of a staging area, and leaves it there. It does not run here: it needs a queue
 * that lives outside the graph.
 */
REG_OP(StagePeek)
    .INPUT(index, TensorType({DT_INT32}))
    .DYNAMIC_OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT, DT_INT8, DT_INT16, DT_UINT16, DT_UINT8,
        DT_INT32, DT_INT64, DT_BOOL, DT_DOUBLE, DT_UINT32, DT_UINT64}))
    .ATTR(capacity, Int, 0)
    .ATTR(memory_limit, Int, 0)
    .ATTR(container, String, "")
    .ATTR(shared_name, String, "")
    .ATTR(dtypes, ListType, {})
    .OP_END_FACTORY_REG(StagePeek)

/**
 * The number of entries in a staging area. It does not run here: it needs a queue that lives
 * outside the graph.
 */
REG_OP(StageSize)
    .OUTPUT(size, TensorType({DT_INT32}))
    .ATTR(capacity, Int, 0)
    .ATTR(memory_limit, Int, 0)
    .ATTR(container, String, "")
    .ATTR(shared_name, String, "")
    .ATTR(dtypes, ListType, {})
    .OP_END_FACTORY_REG(StageSize)

/** Empties a staging area. It does not run here: it needs a queue that lives outside the graph. */
REG_OP(StageClear)
    .ATTR(capacity, Int, 0)
    .ATTR(memory_limit, Int, 0)
    .ATTR(container, String, "")
    .ATTR(shared_name, String, "")
    .ATTR(dtypes, ListType, {})
    .OP_END_FACTORY_REG(StageClear)

/**
 * Puts values in a staging map, under a key. It does not run here: it needs a queue that lives
 * outside the graph.
 */
REG_OP(MapStage)
    .INPUT(key, TensorType({DT_INT64}))
    .INPUT(indices, TensorType({DT_INT32}))
    .DYNAMIC_INPUT(values, TensorType({DT_FLOAT, DT_FLOAT16, DT_INT8, DT_INT16, DT_UINT16, DT_UINT8,
        DT_INT32, DT_INT64, DT_BOOL, DT_DOUBLE, DT_UINT32, DT_UINT64, DT_RESOURCE, DT_STRING,
        DT_COMPLEX64, DT_COMPLEX128, DT_QINT8, DT_QUINT8, DT_QINT16, DT_QUINT16, DT_QINT32}))
    .ATTR(capacity, Int, 0)
    .ATTR(memory_limit, Int, 0)
    .ATTR(dtypes, ListType, {})
    .ATTR(container, String, "")
    .ATTR(shared_name, String, "")
    .OP_END_FACTORY_REG(MapStage)

/**
 * Takes a key's values from a staging map. It does not run here: it needs a queue that lives
 * outside the graph.
 */
REG_OP(MapUnstage)
    .INPUT(key, TensorType({DT_INT64}))
    .INPUT(indices, TensorType({DT_INT32}))
    .DYNAMIC_OUTPUT(values, TensorType({DT_FLOAT, DT_FLOAT16, DT_INT8, DT_INT16, DT_UINT16,
        DT_UINT8, DT_INT32, DT_INT64, DT_BOOL, DT_DOUBLE, DT_UINT32, DT_UINT64, DT_RESOURCE,
        DT_STRING, DT_COMPLEX64, DT_COMPLEX128, DT_QINT8, DT_QUINT8, DT_QINT16, DT_QUINT16,
        DT_QINT32}))
    .ATTR(capacity, Int, 0)
    .ATTR(memory_limit, Int, 0)
    .ATTR(dtypes, ListType, {})
    .ATTR(container, String, "")
    .ATTR(shared_name, String, "")
    .OP_END_FACTORY_REG(MapUnstage)

/**
 * Takes any entry from a staging map. It does not run here: it needs a queue that lives outside the
 * graph.
 */
REG_OP(MapUnstageNoKey)
    .INPUT(indices, TensorType({DT_INT32}))
    .OUTPUT(key, TensorType({DT_INT64}))
    .DYNAMIC_OUTPUT(values, TensorType({DT_FLOAT, DT_FLOAT16, DT_INT8, DT_INT16, DT_UINT16,
        DT_UINT8, DT_INT32, DT_INT64, DT_BOOL, DT_DOUBLE, DT_UINT32, DT_UINT64, DT_RESOURCE,
        DT_STRING, DT_COMPLEX64, DT_COMPLEX128, DT_QINT8, DT_QUINT8, DT_QINT16, DT_QUINT16,
        DT_QINT32}))
    .ATTR(capacity, Int, 0)
    .ATTR(memory_limit, Int, 0)
    .ATTR(dtypes, ListType, {})
    .ATTR(container, String, "")
    .ATTR(shared_name, String, "")
    .OP_END_FACTORY_REG(MapUnstageNoKey)

/**
 * Reads a key's values in a staging map, and leaves them there. It does not run here: it needs a
 * queue that lives outside the graph.
 */
REG_OP(MapPeek)
    .INPUT(key, TensorType({DT_INT64}))
    .INPUT(indices, TensorType({DT_INT32}))
    .DYNAMIC_OUTPUT(values, TensorType({DT_FLOAT, DT_FLOAT16, DT_INT8, DT_INT16, DT_UINT16,
        DT_UINT8, DT_INT32, DT_INT64, DT_BOOL, DT_DOUBLE, DT_UINT32, DT_UINT64, DT_RESOURCE,
        DT_STRING, DT_COMPLEX64, DT_COMPLEX128, DT_QINT8, DT_QUINT8, DT_QINT16, DT_QUINT16,
        DT_QINT32}))
    .ATTR(capacity, Int, 0)
    .ATTR(memory_limit, Int, 0)
    .ATTR(dtypes, ListType, {})
    .ATTR(container, String, "")
    .ATTR(shared_name, String, "")
    .OP_END_FACTORY_REG(MapPeek)

/**
 * The number of entries in a staging map. It does not run here: it needs a queue that lives outside
 * the graph.
 */
REG_OP(MapSize)
    .OUTPUT(size, TensorType({DT_INT32}))
    .ATTR(capacity, Int, 0)
    .ATTR(memory_limit, Int, 0)
    .ATTR(dtypes, ListType, {})
    .ATTR(container, String, "")
    .ATTR(shared_name, String, "")
    .OP_END_FACTORY_REG(MapSize)

/**
 * The number of unfinished entries in a staging map. It does not run here: it needs a queue that
 * lives outside the graph.
 */
REG_OP(MapIncompleteSize)
    .OUTPUT(size, TensorType({DT_INT32}))
    .ATTR(capacity, Int, 0)
    .ATTR(memory_limit, Int, 0)
    .ATTR(dtypes, ListType, {})
    .ATTR(container, String, "")
    .ATTR(shared_name, String, "")
    .OP_END_FACTORY_REG(MapIncompleteSize)

/** Empties a staging map. It does not run here: it needs a queue that lives outside the graph. */
REG_OP(MapClear)
    .ATTR(capacity, Int, 0)
    .ATTR(memory_limit, Int, 0)
    .ATTR(dtypes, ListType, {})
    .ATTR(container, String, "")
    .ATTR(shared_name, String, "")
    .OP_END_FACTORY_REG(MapClear)

/**
 * Puts values in a sorted staging map, under a key. It does not run here: it needs a queue that
 * lives outside the graph.
 */
REG_OP(OrderedMapStage)
    .INPUT(key, TensorType({DT_INT64}))
    .INPUT(indices, TensorType({DT_INT32}))
    .DYNAMIC_INPUT(values, TensorType({DT_FLOAT, DT_FLOAT16, DT_INT8, DT_INT16, DT_UINT16, DT_UINT8,
        DT_INT32, DT_INT64, DT_BOOL, DT_DOUBLE, DT_UINT32, DT_UINT64, DT_RESOURCE, DT_STRING,
        DT_COMPLEX64, DT_COMPLEX128, DT_QINT8, DT_QUINT8, DT_QINT16, DT_QUINT16, DT_QINT32}))
    .ATTR(capacity, Int, 0)
    .ATTR(memory_limit, Int, 0)
    .ATTR(dtypes, ListType, {})
    .ATTR(container, String, "")
    .ATTR(shared_name, String, "")
    .OP_END_FACTORY_REG(OrderedMapStage)

/**
 * Takes a key's values from a sorted staging map. It does not run here: it needs a queue that lives
 * outside the graph.
 */
REG_OP(OrderedMapUnstage)
    .INPUT(key, TensorType({DT_INT64}))
    .INPUT(indices, TensorType({DT_INT32}))
    .DYNAMIC_OUTPUT(values, TensorType({DT_INT8, DT_UINT8, DT_INT16, DT_UINT16, DT_INT32, DT_INT64,
        DT_FLOAT, DT_FLOAT16, DT_DOUBLE, DT_BOOL, DT_UINT32, DT_UINT64}))
    .ATTR(capacity, Int, 0)
    .ATTR(memory_limit, Int, 0)
    .ATTR(dtypes, ListType, {})
    .ATTR(container, String, "")
    .ATTR(shared_name, String, "")
    .OP_END_FACTORY_REG(OrderedMapUnstage)

/**
 * Takes the entry with the least key from a sorted staging map. It does not run here: it needs a
 * queue that lives outside the graph.
 */
REG_OP(OrderedMapUnstageNoKey)
    .INPUT(indices, TensorType({DT_INT32}))
    .OUTPUT(key, TensorType({DT_INT64}))
    .DYNAMIC_OUTPUT(values, TensorType({DT_FLOAT, DT_FLOAT16, DT_INT8, DT_INT16, DT_UINT16,
        DT_UINT8, DT_INT32, DT_INT64, DT_BOOL, DT_DOUBLE, DT_UINT32, DT_UINT64, DT_RESOURCE,
        DT_STRING, DT_COMPLEX64, DT_COMPLEX128, DT_QINT8, DT_QUINT8, DT_QINT16, DT_QUINT16,
        DT_QINT32}))
    .ATTR(capacity, Int, 0)
    .ATTR(memory_limit, Int, 0)
    .ATTR(dtypes, ListType, {})
    .ATTR(container, String, "")
    .ATTR(shared_name, String, "")
    .OP_END_FACTORY_REG(OrderedMapUnstageNoKey)

/**
 * Reads a key's values in a sorted staging map, and leaves them there. It does not run here: it
 * needs a queue that lives outside the graph.
 */
REG_OP(OrderedMapPeek)
    .INPUT(key, TensorType({DT_INT64}))
    .INPUT(indices, TensorType({DT_INT32}))
    .DYNAMIC_OUTPUT(values, TensorType({DT_FLOAT, DT_FLOAT16, DT_INT8, DT_INT16, DT_UINT16,
        DT_UINT8, DT_INT32, DT_INT64, DT_BOOL, DT_DOUBLE, DT_UINT32, DT_UINT64, DT_RESOURCE,
        DT_STRING, DT_COMPLEX64, DT_COMPLEX128, DT_QINT8, DT_QUINT8, DT_QINT16, DT_QUINT16,
        DT_QINT32}))
    .ATTR(capacity, Int, 0)
    .ATTR(memory_limit, Int, 0)
    .ATTR(dtypes, ListType, {})
    .ATTR(container, String, "")
    .ATTR(shared_name, String, "")
    .OP_END_FACTORY_REG(OrderedMapPeek)

/**
 * The number of entries in a sorted staging map. It does not run here: it needs a queue that lives
 * outside the graph.
 */
REG_OP(OrderedMapSize)
    .OUTPUT(size, TensorType({DT_INT32}))
    .ATTR(capacity, Int, 0)
    .ATTR(memory_limit, Int, 0)
    .ATTR(dtypes, ListType, {})
    .ATTR(container, String, "")
    .ATTR(shared_name, String, "")
    .OP_END_FACTORY_REG(OrderedMapSize)

/**
 * The number of unfinished entries in a sorted staging map. It does not run here: it needs a queue
 * that lives outside the graph.
 */
REG_OP(OrderedMapIncompleteSize)
    .OUTPUT(size, TensorType({DT_INT32}))
    .ATTR(capacity, Int, 0)
    .ATTR(memory_limit, Int, 0)
    .ATTR(dtypes, ListType, {})
    .ATTR(container, String, "")
    .ATTR(shared_name, String, "")
    .OP_END_FACTORY_REG(OrderedMapIncompleteSize)

/**
 * Empties a sorted staging map. It does not run here: it needs a queue that lives outside the
 * graph.
 */
REG_OP(OrderedMapClear)
    .ATTR(capacity, Int, 0)
    .ATTR(memory_limit, Int, 0)
    .ATTR(dtypes, ListType, {})
    .ATTR(container, String, "")
    .ATTR(shared_name, String, "")
    .OP_END_FACTORY_REG(OrderedMapClear)

/**
 * Makes a barrier, which holds keyed tuples until they are complete. It does not run here: it needs
 * a queue that lives outside the graph.
 */
REG_OP(Barrier)
    .OUTPUT(handle, TensorType({DT_STRING_REF}))
    .REQUIRED_ATTR(component_types, ListType)
    .ATTR(shapes, ListListInt, {})
    .ATTR(capacity, Int, -1)
    .ATTR(container, String, "")
    .ATTR(shared_name, String, "")
    .OP_END_FACTORY_REG(Barrier)

/**
 * Sets one component of several keys in a barrier. It does not run here: it needs a queue that
 * lives outside the graph.
 */
REG_OP(BarrierInsertMany)
    .INPUT(handle, TensorType({DT_STRING_REF}))
    .INPUT(keys, TensorType({DT_STRING}))
    .INPUT(values, TensorType({DT_FLOAT, DT_FLOAT16, DT_INT8, DT_INT16, DT_UINT16, DT_UINT8,
        DT_INT32, DT_INT64, DT_BOOL, DT_DOUBLE, DT_COMPLEX64, DT_COMPLEX128, DT_RESOURCE,
        DT_STRING}))
    .REQUIRED_ATTR(component_index, Int)
    .OP_END_FACTORY_REG(BarrierInsertMany)

/**
 * Takes complete tuples from a barrier. It does not run here: it needs a queue that lives outside
 * the graph.
 */
REG_OP(BarrierTakeMany)
    .INPUT(handle, TensorType({DT_STRING_REF}))
    .INPUT(num_elements, TensorType({DT_INT32}))
    .OUTPUT(indices, TensorType({DT_INT64}))
    .OUTPUT(keys, TensorType({DT_STRING}))
    .DYNAMIC_OUTPUT(values, TensorType({DT_FLOAT, DT_FLOAT16, DT_INT8, DT_INT16, DT_UINT16,
        DT_UINT8, DT_INT32, DT_INT64, DT_BOOL, DT_DOUBLE, DT_COMPLEX64, DT_COMPLEX128, DT_RESOURCE,
        DT_STRING}))
    .REQUIRED_ATTR(component_types, ListType)
    .ATTR(allow_small_batch, Bool, false)
    .ATTR(wait_for_incomplete, Bool, false)
    .ATTR(timeout_ms, Int, -1)
    .OP_END_FACTORY_REG(BarrierTakeMany)

/** Closes a barrier. It does not run here: it needs a queue that lives outside the graph. */
REG_OP(BarrierClose)
    .INPUT(handle, TensorType({DT_STRING_REF}))
    .ATTR(cancel_pending_enqueues, Bool, false)
    .OP_END_FACTORY_REG(BarrierClose)

/**
 * The number of complete tuples in a barrier. It does not run here: it needs a queue that lives
 * outside the graph.
 */
REG_OP(BarrierReadySize)
    .INPUT(handle, TensorType({DT_STRING_REF}))
    .OUTPUT(size, TensorType({DT_INT32}))
    .OP_END_FACTORY_REG(BarrierReadySize)

/**
 * The number of unfinished tuples in a barrier. It does not run here: it needs a queue that lives
 * outside the graph.
 */
REG_OP(BarrierIncompleteSize)
    .INPUT(handle, TensorType({DT_STRING_REF}))
    .OUTPUT(size, TensorType({DT_INT32}))
    .OP_END_FACTORY_REG(BarrierIncompleteSize)

/**
 * Gathers the inputs of concurrent runs into one batch. It does not run here: it needs a server
 * outside the graph.
 */
REG_OP(Batch)
    .DYNAMIC_INPUT(x_tensors, TensorType({DT_FLOAT16, DT_FLOAT, DT_INT8, DT_INT16, DT_UINT16,
        DT_UINT8, DT_INT32, DT_INT64, DT_BOOL, DT_DOUBLE}))
    .DYNAMIC_OUTPUT(y_tensors, TensorType({DT_INT8, DT_UINT8, DT_INT16, DT_UINT16, DT_INT32,
        DT_INT64, DT_FLOAT, DT_FLOAT16, DT_DOUBLE, DT_BOOL}))
    .OUTPUT(y_index, TensorType({DT_INT64}))
    .OUTPUT(y_id, TensorType({DT_INT64}))
    .REQUIRED_ATTR(num_batch_threads, Int)
    .REQUIRED_ATTR(max_batch_size, Int)
    .ATTR(max_enqueued_batches, Int, 10)
    .REQUIRED_ATTR(batch_timeout_micros, Int)
    .ATTR(allowed_batch_sizes, ListInt, {})
    .REQUIRED_ATTR(grad_timeout_micros, Int)
    .ATTR(container, String, "")
    .ATTR(shared_name, String, "")
    .ATTR(batching_queue, String, "")
    .OP_END_FACTORY_REG(Batch)

/**
 * Gives each run its own part of a batch's result. It does not run here: it needs a server outside
 * the graph.
 */
REG_OP(Unbatch)
    .INPUT(x_tensor, TensorType({DT_INT8, DT_UINT8, DT_INT16, DT_UINT16, DT_INT32, DT_INT64,
        DT_BOOL, DT_FLOAT, DT_DOUBLE, DT_FLOAT16, DT_COMPLEX64, DT_COMPLEX128}))
    .INPUT(index, TensorType({DT_INT64}))
    .INPUT(id, TensorType({DT_INT64}))
    .OUTPUT(y_tensor, TensorType({DT_INT8, DT_UINT8, DT_INT16, DT_UINT16, DT_INT32, DT_INT64,
        DT_BOOL, DT_FLOAT, DT_DOUBLE, DT_FLOAT16, DT_COMPLEX64, DT_COMPLEX128}))
    .REQUIRED_ATTR(timeout_micros, Int)
    .ATTR(container, String, "")
    .ATTR(shared_name, String, "")
    .OP_END_FACTORY_REG(Unbatch)

/** The gradient of `Unbatch`. It does not run here: it needs a server outside the graph. */
REG_OP(UnbatchGrad)
    .INPUT(x_input, TensorType({DT_INT8, DT_UINT8, DT_INT16, DT_UINT16, DT_INT32, DT_INT64, DT_BOOL,
        DT_FLOAT, DT_DOUBLE, DT_FLOAT16, DT_COMPLEX64, DT_COMPLEX128}))
    .INPUT(index, TensorType({DT_INT64}))
    .INPUT(grad, TensorType({DT_INT8, DT_UINT8, DT_INT16, DT_UINT16, DT_INT32, DT_INT64, DT_BOOL,
        DT_FLOAT, DT_DOUBLE, DT_FLOAT16, DT_COMPLEX64, DT_COMPLEX128}))
    .INPUT(id, TensorType({DT_INT64}))
    .OUTPUT(y_grad, TensorType({DT_INT8, DT_UINT8, DT_INT16, DT_UINT16, DT_INT32, DT_INT64, DT_BOOL,
        DT_FLOAT, DT_DOUBLE, DT_FLOAT16, DT_COMPLEX64, DT_COMPLEX128}))
    .ATTR(container, String, "")
    .ATTR(shared_name, String, "")
    .OP_END_FACTORY_REG(UnbatchGrad)

/**
 * Calls a user's function that a data-flow service hosts. It does not run here: it needs a server
 * outside the graph.
 */
REG_OP(FlowFunc)
    .DYNAMIC_INPUT(x, TensorType({DT_FLOAT, DT_FLOAT16, DT_INT8, DT_INT16, DT_UINT16, DT_UINT8,
        DT_INT32, DT_INT64, DT_UINT32, DT_UINT64, DT_BOOL, DT_DOUBLE}))
    .DYNAMIC_OUTPUT(y, TensorType({DT_FLOAT, DT_FLOAT16, DT_INT8, DT_INT16, DT_UINT16, DT_UINT8,
        DT_INT32, DT_INT64, DT_UINT32, DT_UINT64, DT_BOOL, DT_DOUBLE}))
    .REQUIRED_ATTR(bin_path, String)
    .REQUIRED_ATTR(func_name, String)
    .ATTR(output_shapes, ListListInt, {})
    .REQUIRED_ATTR(output_types, ListType)
    .OP_END_FACTORY_REG(FlowFunc)

/**
 * Sends a tensor to the log of summaries. It does not run here: it needs a server outside the
 * graph.
 */
REG_OP(Summary)
    .INPUT(x, TensorType::ALL())
    .OP_END_FACTORY_REG(Summary)

/**
 * Makes an iterator over a data set. It does not run here: it needs a data set that lives outside
 * the graph.
 */
REG_OP(IteratorV2)
    .OUTPUT(y, TensorType::ALL())
    .ATTR(output_types, ListInt, {})
    .ATTR(output_shapes, ListListInt, {{}, {}})
    .ATTR(container, String, "")
    .ATTR(shared_name, String, "")
    .OP_END_FACTORY_REG(IteratorV2)

/**
 * Starts an iterator on a data set. It does not run here: it needs a data set that lives outside
 * the graph.
 */
REG_OP(MakeIterator)
    .INPUT(x, TensorType::ALL())
    .INPUT(x1, TensorType::ALL())
    .ATTR(_kernel, String, "dp")
    .OP_END_FACTORY_REG(MakeIterator)

/**
 * The next element of an iterator. It does not run here: it needs a data set that lives outside the
 * graph.
 */
REG_OP(IteratorGetNext)
    .INPUT(x, TensorType::ALL())
    .DYNAMIC_OUTPUT(y, TensorType::ALL())
    .ATTR(output_types, ListInt, {})
    .ATTR(output_shapes, ListListInt, {{}, {}})
    .ATTR(output_num, Int, 1)
    .ATTR(_kernel, String, "dp")
    .OP_END_FACTORY_REG(IteratorGetNext)

/**
 * A data set that a device's channel feeds. It does not run here: it needs a data set that lives
 * outside the graph.
 */
REG_OP(DeviceQueueDataset)
    .OUTPUT(y, TensorType::ALL())
    .ATTR(output_types, ListInt, {})
    .ATTR(output_shapes, ListListInt, {{}, {}})
    .ATTR(channel_name, String, "")
    .ATTR(_iterator_name, String, "IteratorV2")
    .OP_END_FACTORY_REG(DeviceQueueDataset)

/**
 * Opens the channel that feeds a data set. It does not run here: it needs a data set that lives
 * outside the graph.
 */
REG_OP(InitData)
    .ATTR(channel_name, String, "")
    .OP_END_FACTORY_REG(InitData)

/**
 * The next element from a data set's channel. It does not run here: it needs a data set that lives
 * outside the graph.
 */
REG_OP(GetNext)
    .DYNAMIC_OUTPUT(y, TensorType({DT_INT8, DT_UINT8, DT_INT16, DT_UINT16, DT_INT32, DT_INT64,
        DT_UINT32, DT_UINT64, DT_FLOAT16, DT_FLOAT, DT_DOUBLE, DT_BOOL}))
    .ATTR(output_types, ListType, {})
    .ATTR(output_shapes, ListListInt, {})
    .ATTR(output_num, Int, 1)
    .ATTR(channel_name, String, "")
    .OP_END_FACTORY_REG(GetNext)

/**
 * The next element from a named channel. It does not run here: it needs a data set that lives
 * outside the graph.
 */
REG_OP(GetNextV2)
    .DYNAMIC_OUTPUT(y, TensorType::ALL())
    .ATTR(output_types, ListType, {})
    .ATTR(output_shapes, ListListInt, {{}, {}})
    .ATTR(channel_name, String, "")
    .OP_END_FACTORY_REG(GetNextV2)

/**
 * The next element from a framework adapter's queue. It does not run here: it needs a data set that
 * lives outside the graph.
 */
REG_OP(AdpGetNext)
    .DYNAMIC_OUTPUT(y, TensorType::ALL())
    .ATTR(output_types, ListType, {})
    .ATTR(output_shapes, ListListInt, {{}, {}})
    .ATTR(queue_name, String, "")
    .OP_END_FACTORY_REG(AdpGetNext)

/**
 * The next element, of any shape, from an iterator. It does not run here: it needs a data set that
 * lives outside the graph.
 */
REG_OP(DynamicGetNext)
    .INPUT(x, TensorType::ALL())
    .DYNAMIC_OUTPUT(y, TensorType::ALL())
    .ATTR(output_types, ListType, {})
    .ATTR(output_shapes, ListListInt, {{}, {}})
    .ATTR(_dynamic_graph_execute_mode, String, "lazy_recompile")
    .ATTR(_getnext_inputs_shape_range, String, "")
    .OP_END_FACTORY_REG(DynamicGetNext)

/**
 * The next element, of any shape, from a named channel. It does not run here: it needs a data set
 * that lives outside the graph.
 */
REG_OP(DynamicGetNextV2)
    .DYNAMIC_OUTPUT(y, TensorType::ALL())
    .ATTR(output_types, ListType, {})
    .ATTR(channel_name, String, "")
    .ATTR(output_shapes, ListListInt, {{}, {}})
    .ATTR(_dynamic_graph_execute_mode, String, "lazy_recompile")
    .ATTR(_getnext_inputs_shape_range, String, "")
    .OP_END_FACTORY_REG(DynamicGetNextV2)

/**
 * Reads a channel's next element, and leaves it there. It does not run here: it needs a data set
 * that lives outside the graph.
 */
REG_OP(PeekData)
    .DYNAMIC_OUTPUT(y, TensorType({DT_INT8, DT_UINT8, DT_INT16, DT_UINT16, DT_INT32, DT_INT64,
        DT_UINT32, DT_UINT64, DT_FLOAT16, DT_FLOAT, DT_DOUBLE, DT_BOOL}))
    .ATTR(output_types, ListType, {})
    .ATTR(output_shapes, ListListInt, {})
    .ATTR(channel_name, String, "")
    .OP_END_FACTORY_REG(PeekData)

/**
 * The components of an optional value. It does not run here: it needs a data set that lives outside
 * the graph.
 */
REG_OP(OptionalGetValue)
    .INPUT(optional, TensorType({DT_VARIANT}))
    .DYNAMIC_OUTPUT(components, TensorType::BasicType())
    .REQUIRED_ATTR(output_types, ListType)
    .REQUIRED_ATTR(output_shapes, ListListInt)
    .OP_END_FACTORY_REG(OptionalGetValue)

/**
 * Signals that a data set is used up. It does not run here: it needs a data set that lives outside
 * the graph.
 */
REG_OP(EndOfSequence)
    .INPUT(x, TensorType({DT_UINT8}))
    .OUTPUT(y, TensorType({DT_UINT8}))
    .OP_END_FACTORY_REG(EndOfSequence)

/**
 * Reads batches of records from files. It does not run here: it needs a data set that lives outside
 * the graph.
 */
REG_OP(RecordInput)
    .OUTPUT(records, TensorType({DT_STRING}))
    .REQUIRED_ATTR(file_pattern, String)
    .ATTR(file_random_seed, Int, 301)
    .ATTR(file_shuffle_shift_ratio, Float, 0.0)
    .ATTR(file_buffer_size, Int, 10000)
    .ATTR(file_parallelism, Int, 16)
    .ATTR(batch_size, Int, 32)
    .ATTR(compression_type, String, "")
    .OP_END_FACTORY_REG(RecordInput)
