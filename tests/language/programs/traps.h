// Prototypes whose names, comments and defaults would break careless generated source.
#include <graph/operator_reg.h>

namespace ge {

// Quotes """ and ''', a backslash \N \u, the end */ of a comment, its start /*, a trigraph ?? /
// ```
// panic!("a comment ran as a doctest");
// ```
REG_OP(Quoted)
    .INPUT(x, TensorType({DT_FLOAT}))
    .OUTPUT(y, TensorType({DT_FLOAT}))
    .ATTR(text, String, "\"); \\ */ \?\?/ \n\t{0} %s \303\251'")
    .ATTR(texts, ListString, {"\"", "\\"})
    .OP_END_FACTORY_REG(Quoted)

REG_OP(EveryType)
    .OUTPUT(y, TensorType::ALL())
    .ATTR(a_int, Int, INT64_MIN)
    .ATTR(a_float, Float, -INFINITY)
    .ATTR(a_string, String, "")
    .ATTR(a_bool, Bool, true)
    .ATTR(a_tensor, Tensor, Tensor())
    .ATTR(a_type, Type, DT_BF16)
    .ATTR(a_named, NamedAttrs, NamedAttrs())
    .ATTR(a_ascend, AscendString, "a")
    .ATTR(a_bytes, Bytes, {34, 92})
    .ATTR(ints, ListInt, {0})
    .ATTR(floats, ListFloat, {1.f / 4})
    .ATTR(strings, ListString, {"a", "b"})
    .ATTR(bools, ListBool, {true, false})
    .ATTR(tensors, ListTensor, {})
    .ATTR(types, ListType, {DT_INT8})
    .ATTR(rows, ListListInt, {{}, {1}})
    .ATTR(ascends, ListAscendString, {})
    .ATTR(groups, ListNamedAttrs, {})
    .OP_END_FACTORY_REG(EveryType)

REG_OP(Keywords)
    .INPUT(else, TensorType({DT_FLOAT))
    .INPUT(self, TensorType{DT_FLOAT32})
    .INPUT(inputs, BasicType)
    .OPTIONAL_INPUT(build, TensorType::ALL())
    .OPTIONAL_INPUT(linux, TensorType::ALL())
    .OUTPUT(new, TensorType::ALL())
    .OUTPUT(_hidden, TensorType::ALL())
    .OUTPUT(count, TensorType::ALL())
    .DYNAMIC_OUTPUT(ref, TensorType::ALL())
    .ATTR(lambda, Float, 1)
    .ATTR(inputs, Int, 0)
    .ATTR(template, ListInt, {})
    .ATTR(template_count, Int, 0)
    .ATTR(type, Type, DT_FLOAT)
    .ATTR(node_name, String, "")
    .ATTR(options, Int, 0)
    .ATTR(call, Int, 0)
    .OP_END_FACTORY_REG(Keywords)

// Named like things that generated source uses.
REG_OP(Sequence).INPUT(x, ALL).OUTPUT(y, ALL).OP_END_FACTORY_REG(Sequence)
REG_OP(Call).INPUT(x, ALL).OUTPUT(y, ALL).OP_END_FACTORY_REG(Call)
REG_OP(KeywordsOutput).OP_END_FACTORY_REG(KeywordsOutput)
REG_OP(CreateConst).OP_END_FACTORY_REG(CreateConst)
REG_OP(_Quoted).OP_END_FACTORY_REG(_Quoted)

}  // namespace ge
