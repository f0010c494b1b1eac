/**
 * The graph input at position `index`.
 * Checked against PyTorch's results for torchair's graphs.
 */
REG_OP(Data)
    .INPUT(x, TensorType::ALL())
    .OUTPUT(y, TensorType::ALL())
    .ATTR(index, Int, 0)
    .OP_END_FACTORY_REG(Data)

/**
 * The graph input at position `index`, whose feed in-place operators overwrite.
 * Checked against PyTorch's results for torchair's graphs.
 */
REG_OP(RefData)
    .INPUT(x, "T")
    .OUTPUT(y, "T")
    .ATTR(index, Int, 0)
    .DATATYPE(T, TensorType::ALL())
    .OP_END_FACTORY_REG(RefData)

/**
 * The graph input at position `index`. It behaves as `Data`: no image preprocessing is applied.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(AippData)
    .INPUT(data, TensorType::ALL())
    .OUTPUT(out, TensorType::ALL())
    .ATTR(index, Int, 0)
    .OP_END_FACTORY_REG(AippData)

/**
 * The constant tensor `value`.
 * Checked against PyTorch's results for torchair's graphs.
 */
REG_OP(Const)
    .OUTPUT(y, TensorType({DT_FLOAT, DT_FLOAT16, DT_BF16, DT_INT4, DT_INT8, DT_INT16, DT_UINT16,
        DT_UINT8, DT_INT32, DT_INT64, DT_UINT32, DT_UINT64, DT_BOOL, DT_DOUBLE}))
    .ATTR(value, Tensor, Tensor())
    .OP_END_FACTORY_REG(Const)

/**
 * The constant tensor `value`, as `Const`.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(Constant)
    .OUTPUT(y, TensorType({DT_FLOAT, DT_FLOAT16, DT_BF16, DT_INT4, DT_INT8, DT_INT16, DT_UINT16,
        DT_UINT8, DT_INT32, DT_INT64, DT_UINT32, DT_UINT64, DT_BOOL, DT_DOUBLE}))
    .ATTR(value, Tensor, Tensor())
    .OP_END_FACTORY_REG(Constant)

/**
 * A constant of the given `shape` and `dtype`, read from the raw little-endian file `file_path`.
 * Checked against PyTorch's results for torchair's graphs.
 */
REG_OP(FileConstant)
    .OUTPUT(y, TensorType({DT_FLOAT, DT_FLOAT16, DT_BF16, DT_INT4, DT_INT8, DT_INT16, DT_UINT16,
        DT_UINT8, DT_INT32, DT_INT64, DT_UINT32, DT_UINT64, DT_BOOL, DT_DOUBLE}))
    .ATTR(file_path, String, "")
    .ATTR(file_id, String, "")
    .REQUIRED_ATTR(shape, ListInt)
    .REQUIRED_ATTR(dtype, Type)
    .OP_END_FACTORY_REG(FileConstant)

/**
 * Storage that the session owns and finds by the node's name, so that it lasts across runs. It
 * starts as `value`; without one, a read before the first write is an error.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(Variable)
    .INPUT(x, TensorType({DT_FLOAT, DT_FLOAT16, DT_INT8, DT_INT16, DT_UINT16, DT_UINT8, DT_INT32,
        DT_INT64, DT_UINT32, DT_UINT64, DT_BOOL, DT_DOUBLE}))
    .OUTPUT(y, TensorType({DT_FLOAT, DT_FLOAT16, DT_INT8, DT_INT16, DT_UINT16, DT_UINT8, DT_INT32,
        DT_INT64, DT_UINT32, DT_UINT64, DT_BOOL, DT_DOUBLE}))
    .ATTR(index, Int, 0)
    .ATTR(value, Tensor, Tensor())
    .ATTR(container, String, "")
    .ATTR(shared_name, String, "")
    .OP_END_FACTORY_REG(Variable)

/**
 * Writes `value` to the variable or `RefData` behind `ref`, and returns the new value.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(Assign)
    .INPUT(ref, TensorType({TensorType::BasicType(), DT_BOOL, DT_STRING}))
    .INPUT(value, TensorType({TensorType::BasicType(), DT_BOOL, DT_STRING}))
    .OUTPUT(ref, TensorType({TensorType::BasicType(), DT_BOOL, DT_STRING}))
    .ATTR(validate_shape, Bool, true)
    .ATTR(use_locking, Bool, false)
    .OP_END_FACTORY_REG(Assign)

/**
 * Adds `value` to the variable or `RefData` behind `ref`, and returns the new value.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(AssignAdd)
    .INPUT(ref, TensorType::BasicType())
    .INPUT(value, TensorType::BasicType())
    .OUTPUT(ref, TensorType::BasicType())
    .ATTR(use_locking, Bool, false)
    .OP_END_FACTORY_REG(AssignAdd)

/**
 * Subtracts `value` from the variable or `RefData` behind `var`, and returns the new value.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(AssignSub)
    .INPUT(var, TensorType::NumberType())
    .INPUT(value, TensorType::NumberType())
    .OUTPUT(var, TensorType::NumberType())
    .ATTR(use_locking, Bool, false)
    .OP_END_FACTORY_REG(AssignSub)

/**
 * Returns `x`.
 * Checked against PyTorch's results for torchair's graphs.
 */
REG_OP(Identity)
    .INPUT(x, TensorType({DT_FLOAT, DT_FLOAT16, DT_INT8, DT_INT16, DT_UINT16, DT_UINT8, DT_INT32,
        DT_INT64, DT_UINT32, DT_UINT64, DT_BOOL, DT_DOUBLE, DT_STRING, DT_BF16}))
    .OUTPUT(y, TensorType({DT_FLOAT, DT_FLOAT16, DT_INT8, DT_INT16, DT_UINT16, DT_UINT8, DT_INT32,
        DT_INT64, DT_UINT32, DT_UINT64, DT_BOOL, DT_DOUBLE, DT_STRING, DT_BF16}))
    .OP_END_FACTORY_REG(Identity)

/**
 * Returns each tensor of `x`.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(IdentityN)
    .DYNAMIC_INPUT(x, TensorType({DT_FLOAT, DT_FLOAT16, DT_INT8, DT_INT16, DT_UINT16, DT_UINT8,
        DT_INT32, DT_INT64, DT_UINT32, DT_UINT64, DT_BOOL, DT_DOUBLE, DT_STRING}))
    .DYNAMIC_OUTPUT(y, TensorType({DT_FLOAT, DT_FLOAT16, DT_INT8, DT_INT16, DT_UINT16, DT_UINT8,
        DT_INT32, DT_INT64, DT_UINT32, DT_UINT64, DT_BOOL, DT_DOUBLE, DT_STRING}))
    .OP_END_FACTORY_REG(IdentityN)

/**
 * Returns `x`.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(StopGradient)
    .INPUT(x, TensorType({DT_FLOAT, DT_FLOAT16, DT_INT8, DT_INT16, DT_UINT16, DT_UINT8, DT_INT32,
        DT_INT64, DT_UINT32, DT_UINT64, DT_BOOL, DT_DOUBLE, DT_STRING}))
    .OUTPUT(y, TensorType({DT_FLOAT, DT_FLOAT16, DT_INT8, DT_INT16, DT_UINT16, DT_UINT8, DT_INT32,
        DT_INT64, DT_UINT32, DT_UINT64, DT_BOOL, DT_DOUBLE, DT_STRING}))
    .OP_END_FACTORY_REG(StopGradient)

/**
 * A copy of `x`, which an in-place operator can overwrite without touching the original.
 * Checked against PyTorch's results for torchair's graphs.
 */
REG_OP(TensorMove)
    .INPUT(x, TensorType({DT_DOUBLE, DT_FLOAT16, DT_FLOAT, DT_INT32, DT_UINT32, DT_INT8, DT_UINT8,
        DT_UINT64, DT_INT64, DT_BOOL, DT_BF16}))
    .OUTPUT(y, TensorType({DT_DOUBLE, DT_FLOAT16, DT_FLOAT, DT_INT32, DT_UINT32, DT_INT8, DT_UINT8,
        DT_UINT64, DT_INT64, DT_BOOL, DT_BF16}))
    .OP_END_FACTORY_REG(TensorMove)

/**
 * A tensor of the given `shape` and type `dtype`. It holds zeros whether or not `init` is set.
 * Checked against PyTorch's results for torchair's graphs.
 */
REG_OP(Empty)
    .INPUT(shape, TensorType({DT_INT32}))
    .OUTPUT(y, TensorType({DT_FLOAT, DT_FLOAT16, DT_INT8, DT_INT16, DT_UINT16, DT_UINT8, DT_INT32,
        DT_INT64, DT_UINT32, DT_UINT64, DT_BOOL, DT_DOUBLE}))
    .ATTR(dtype, Int, 3)
    .ATTR(init, Bool, false)
    .OP_END_FACTORY_REG(Empty)

/**
 * Computes nothing; a place where control edges meet.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(NoOp)
    .OP_END_FACTORY_REG(NoOp)

/**
 * Storage of the given `shape` and `dtype` that starts as zeros in every run. The result of a write
 * to it is a reference, which shows later writes too.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(TemporaryVariable)
    .OUTPUT(y, TensorType::ALL())
    .REQUIRED_ATTR(shape, ListInt)
    .REQUIRED_ATTR(dtype, Int)
    .ATTR(var_name, String, "")
    .OP_END_FACTORY_REG(TemporaryVariable)

/**
 * What the `TemporaryVariable` behind `x` holds after the writes that come before this node. It is
 * found by the edge, and not by `var_name`.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(DestroyTemporaryVariable)
    .INPUT(x, TensorType::ALL())
    .OUTPUT(y, TensorType::ALL())
    .ATTR(var_name, String, "")
    .OP_END_FACTORY_REG(DestroyTemporaryVariable)

/**
 * Whether the variable behind `x` has a value at this point of the run, as a bool scalar.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(IsVariableInitialized)
    .INPUT(x, TensorType({DT_FLOAT, DT_FLOAT16, DT_INT8, DT_INT16, DT_UINT16, DT_UINT8, DT_INT32,
        DT_INT64, DT_UINT32, DT_UINT64, DT_BOOL, DT_DOUBLE}))
    .OUTPUT(y, TensorType({DT_BOOL}))
    .OP_END_FACTORY_REG(IsVariableInitialized)

/**
 * The same as `IsVariableInitialized`.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(VarIsInitializedOp)
    .INPUT(x, TensorType({DT_FLOAT, DT_FLOAT16, DT_INT8, DT_INT16, DT_UINT16, DT_UINT8, DT_INT32,
        DT_INT64, DT_UINT32, DT_UINT64, DT_BOOL, DT_DOUBLE}))
    .OUTPUT(y, TensorType({DT_BOOL}))
    .OP_END_FACTORY_REG(VarIsInitializedOp)

/**
 * Gives `tensors`, each under the name of its node, to the session's `on_save` callback when the
 * run has succeeded. A graph with no outputs set also returns them. It writes no file.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(Save)
    .DYNAMIC_INPUT(tensors, TensorType::ALL())
    .OP_END_FACTORY_REG(Save)

/**
 * Writes a line to standard error with the type, the shape and the first 64 elements of each of
 * `x`.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(Print)
    .DYNAMIC_INPUT(x, TensorType({DT_FLOAT, DT_FLOAT16, DT_INT8, DT_INT16, DT_UINT16, DT_UINT8,
        DT_INT32, DT_INT64, DT_UINT32, DT_UINT64, DT_DOUBLE, DT_STRING}))
    .OP_END_FACTORY_REG(Print)

/**
 * Returns `x`, and writes a line to standard error with `message` and the first `summarize`
 * elements of each of `data`, or all for -1. A compiled graph does so the first `first_n` times, or
 * always if that is negative.
 * Checked against TensorFlow.
 */
REG_OP(PrintV3)
    .INPUT(x, TensorType({DT_FLOAT, DT_FLOAT16, DT_INT8, DT_INT16, DT_UINT16, DT_UINT8, DT_INT32,
        DT_INT64, DT_UINT32, DT_UINT64, DT_DOUBLE, DT_STRING}))
    .DYNAMIC_INPUT(data, TensorType({DT_FLOAT, DT_FLOAT16, DT_INT8, DT_INT16, DT_UINT16, DT_UINT8,
        DT_INT32, DT_INT64, DT_UINT32, DT_UINT64, DT_DOUBLE, DT_STRING}))
    .OUTPUT(y, TensorType({DT_FLOAT, DT_FLOAT16, DT_INT8, DT_INT16, DT_UINT16, DT_UINT8, DT_INT32,
        DT_INT64, DT_UINT32, DT_UINT64, DT_DOUBLE, DT_STRING}))
    .ATTR(message, String, "")
    .ATTR(first_n, Int, -1)
    .ATTR(summarize, Int, 3)
    .OP_END_FACTORY_REG(PrintV3)

/**
 * The seconds since 1970 at which the node runs, as a float64 scalar.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(Timestamp)
    .OUTPUT(y, TensorType({DT_DOUBLE}))
    .OP_END_FACTORY_REG(Timestamp)

/**
 * Adds 1 to the integer scalar variable behind `ref`, and returns its value from before. The run
 * fails if that has reached `limit`.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(CountUpTo)
    .INPUT(ref, TensorType({DT_INT32, DT_INT64}))
    .OUTPUT(y, TensorType({DT_INT32, DT_INT64}))
    .ATTR(limit, Int, 0)
    .OP_END_FACTORY_REG(CountUpTo)
