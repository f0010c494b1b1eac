// Under this header, a REG_OP prototype defines the class op::<Type>, and registers the type.
//
// Each clause begins after a dot and ends before one. So it finishes the function that the clause
// before left open, defines its own members, and opens the next. That chain collects the
// prototype's text, for the library to parse.
#pragma once

#include <ge/op_class.h>

#include <cfloat>
#include <climits>
#include <cmath>
#include <limits>

namespace ge {
namespace capi {

class Clauses {
public:
    void Add(const char* text) { text_.insert(text_.end(), text, text + std::strlen(text)); }
    void Default(const char* name, const AttrValue& value) {
        values_.push_back(value);
        defaults_.push_back(value.View(name));
    }

    static const GePrototype* Define(void (*first)(Clauses&)) {
        Clauses all;
        first(all);
        all.text_.push_back('\0');
        return GeDefinePrototype(all.text_.data(), all.defaults_.data(), all.defaults_.size());
    }

private:
    std::vector<char> text_;
    std::vector<AttrValue> values_;
    std::vector<GeAttr> defaults_;
};

// The function is known for as long as its library is loaded.
class Registration {
public:
    Registration(const char* type, bool infers, GeOperatorFunction function)
        : type_(type), infers_(infers), function_(function) {
        GeRegisterFunction(type_, infers_, function_);
    }
    ~Registration() { GeUnregisterFunction(type_, infers_, function_); }

private:
    const char* type_;
    bool infers_;
    GeOperatorFunction function_;
};

// No exception may pass through the library.
template <typename Op, typename Function>
uint32_t CallWith(GeOperator* owned, Function function) {
    try {
        Op op((Operator::Adopted(owned)));
        return function(op);
    } catch (...) {
        return GRAPH_FAILED;
    }
}

}  // namespace capi
}  // namespace ge

#define GE_CLAUSE(step, text, members, ...)                     \
    Add(text);                                                  \
    __VA_ARGS__;                                                \
    step(ge_clauses);                                           \
    }                                                           \
                                                                \
    public:                                                     \
    members private : static void step(::ge::capi::Clauses& ge_clauses) { \
        ge_clauses

#define REG_OP(type)                                                                    \
    namespace op {                                                                      \
    GE_CLASS(type, GeDefined())                                                         \
    static const GePrototype* GeDefined() {                                             \
        static const GePrototype* const prototype = ::ge::capi::Clauses::Define(ge_first); \
        return prototype;                                                               \
    }                                                                                   \
                                                                                        \
    private:                                                                            \
    static void ge_first(::ge::capi::Clauses& ge_clauses) {                             \
        ge_clauses.Add("REG_OP(" #type ")");                                            \
        ge_clauses

#define OP_END_FACTORY_REG(type)                                                                 \
    Add(".OP_END_FACTORY_REG(" #type ")");                                                       \
    static_assert(std::is_same<GeSelf, type>::value, "a prototype ends with the name it began"); \
    }                                                                                            \
    };                                                                                           \
    static const GePrototype* const ge_prototype_##type __attribute__((unused)) = op::type::GeDefined(); \
    }

#define INPUT(x, ...)                                                \
    GE_CLAUSE(after_input_##x, ".INPUT(" #x "," #__VA_ARGS__ ")",    \
              GE_INPUT_MEMBERS(input_##x, input_desc_##x, #x), )

#define OPTIONAL_INPUT(x, ...)                                             \
    GE_CLAUSE(after_input_##x, ".OPTIONAL_INPUT(" #x "," #__VA_ARGS__ ")", \
              GE_INPUT_MEMBERS(input_##x, input_desc_##x, #x), )

#define DYNAMIC_INPUT(x, ...)                                             \
    GE_CLAUSE(after_input_##x, ".DYNAMIC_INPUT(" #x "," #__VA_ARGS__ ")", \
              GE_DYNAMIC_INPUT_MEMBERS(input_##x, input_desc_##x, #x), )

#define OUTPUT(y, ...)                                               \
    GE_CLAUSE(after_output_##y, ".OUTPUT(" #y "," #__VA_ARGS__ ")",  \
              GE_DESC_MEMBERS(output_desc_##y, kOutput, #y), )

#define DYNAMIC_OUTPUT(y, ...)                                              \
    GE_CLAUSE(after_output_##y, ".DYNAMIC_OUTPUT(" #y "," #__VA_ARGS__ ")", \
              GE_DYNAMIC_MEMBERS(output_##y, output_desc_##y, kOutput, #y), )

#define REQUIRED_ATTR(a, kind)                                    \
    GE_CLAUSE(after_attr_##a, ".REQUIRED_ATTR(" #a "," #kind ")", \
              GE_ATTR_MEMBERS(attr_##a, Op##kind, #a), )

// The compiler evaluates the default, so it may use the header's own constants.
#define ATTR(a, kind, ...)                                                                       \
    GE_CLAUSE(after_attr_##a, ".ATTR(" #a "," #kind ",{})", GE_ATTR_MEMBERS(attr_##a, Op##kind, #a), { \
        using namespace ::ge;                                                                    \
        const Op##kind ge_default = __VA_ARGS__;                                                 \
        ge_clauses.Default(#a, ge_default);                                                      \
    })

#define GRAPH(g) GE_CLAUSE(after_graph_##g, ".GRAPH(" #g ")", GE_GRAPH_MEMBERS(builder_##g, #g), )

#define DYNAMIC_GRAPH(g)                                 \
    GE_CLAUSE(after_graph_##g, ".DYNAMIC_GRAPH(" #g ")", \
              GE_DYNAMIC_GRAPH_MEMBERS(subgraph_##g, builder_##g, #g), )

#define DATATYPE(t, ...) GE_CLAUSE(after_type_##t, ".DATATYPE(" #t "," #__VA_ARGS__ ")", , )

#define INFER_SHAPE_AND_TYPE() Add("")

// Each of these heads the definition of a function.
#define GE_FUNCTION(name, Parameter) \
    __attribute__((unused)) static ::ge::graphStatus name(__attribute__((unused)) Parameter op)
#define IMPLEMT_COMMON_INFERFUNC(name) GE_FUNCTION(name, ::ge::Operator&)
#define IMPLEMT_INFERFUNC(type, name) GE_FUNCTION(name, op::type&)
#define IMPLEMT_VERIFIER(type, name) GE_FUNCTION(name, op::type)

#define GE_JOIN_NOW(a, b) a##b
#define GE_JOIN(a, b) GE_JOIN_NOW(a, b)
#define GE_REGISTER(name, Op, infers, function)                                  \
    static const ::ge::capi::Registration GE_JOIN(ge_registration_, __COUNTER__)( \
        name, infers, [](GeOperator* owned) { return ::ge::capi::CallWith<Op>(owned, function); })
#define COMMON_INFER_FUNC_REG(type, function) GE_REGISTER(#type, ::ge::Operator, true, function)
#define INFER_FUNC_REG(type, function) GE_REGISTER(#type, op::type, true, function)
#define VERIFY_FUNC_REG(type, function) GE_REGISTER(#type, op::type, false, function)
