// Float status.

/**
 * Eight float32 zeros, for `NPUGetFloatStatus` to overwrite.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(NPUAllocFloatStatus)
    .OUTPUT(data, TensorType({DT_FLOAT}))
    .OP_END_FACTORY_REG(NPUAllocFloatStatus)

/**
 * Forgets any overflow so far, and gives zeros like `addr`.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(NPUClearFloatStatus)
    .INPUT(addr, TensorType({DT_FLOAT}))
    .OUTPUT(data, TensorType({DT_FLOAT}))
    .OP_END_FACTORY_REG(NPUClearFloatStatus)

/**
 * Overwrites `addr` with ones if anything has overflowed, and otherwise with zeros. Its output is
 * always zeros: read `addr` afterwards. A node overflows if a result of it holds NaN or an
 * infinity, except for a minus infinity that a constant or another node has passed on, as a mask
 * does. The nodes that count are those of the same graph or subgraph that have run since it started
 * or since the last clear. Nodes run in creation order unless an edge says otherwise, and only the
 * results of a subgraph or a composed operator are seen. Each result is tested, so a graph that has
 * this operator fuses less.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(NPUGetFloatStatus)
    .INPUT(addr, TensorType({DT_FLOAT}))
    .OUTPUT(data, TensorType({DT_FLOAT}))
    .OP_END_FACTORY_REG(NPUGetFloatStatus)

/**
 * Forgets any overflow so far.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(NPUClearFloatStatusV2)
    .OP_END_FACTORY_REG(NPUClearFloatStatusV2)

/**
 * Eight int32 ones if anything has overflowed, as `NPUGetFloatStatus` defines that, and otherwise
 * zeros.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(NPUGetFloatStatusV2)
    .OUTPUT(data, TensorType({DT_INT32}))
    .OP_END_FACTORY_REG(NPUGetFloatStatusV2)

/**
 * Perhaps an older name of `NPUAllocFloatStatus`. It does not run here: its shape and values are
 * not documented.
 */
REG_OP(NPUAllocFloatStatusOperator)
    .OUTPUT(data, TensorType({DT_FLOAT}))
    .OP_END_FACTORY_REG(NPUAllocFloatStatusOperator)

/**
 * Perhaps an older name of `NPUClearFloatStatus`. It does not run here: its shape and values are
 * not documented.
 */
REG_OP(NPUClearFloatStatusOperator)
    .INPUT(addr, TensorType({DT_FLOAT}))
    .OUTPUT(data, TensorType({DT_FLOAT}))
    .OP_END_FACTORY_REG(NPUClearFloatStatusOperator)

/**
 * Perhaps an older name of `NPUGetFloatStatus`. It does not run here: its shape and values are not
 * documented.
 */
REG_OP(NPUGetFloatStatusOperator)
    .INPUT(addr, TensorType({DT_FLOAT}))
    .OUTPUT(data, TensorType({DT_FLOAT}))
    .OP_END_FACTORY_REG(NPUGetFloatStatusOperator)

/**
 * Reads a device's flag for debugging. It does not run here: what raises that flag is not
 * documented.
 */
REG_OP(NPUGetFloatDebugStatus)
    .OUTPUT(data, TensorType({DT_INT32}))
    .OP_END_FACTORY_REG(NPUGetFloatDebugStatus)

/** Clears a device's flag for debugging. It does not run here: there is no such flag. */
REG_OP(NPUClearFloatDebugStatus)
    .OP_END_FACTORY_REG(NPUClearFloatDebugStatus)
