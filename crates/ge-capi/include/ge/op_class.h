// The members of an operator's class, which are alike for built-in operators and for REG_OP.
//
// A port's name may also be a macro, such as `linux`, and survives only where it is pasted at once.
// So these macros take `input_x`, `desc_x` and the like, and the name as a string.
#pragma once

#include <graph/graph.h>
#include <graph/operator_factory.h>

#define GE_CLASS(type, prototype)                                                    \
    class type : public ::ge::Operator {                                             \
        using GeSelf = type;                                                         \
                                                                                     \
    public:                                                                          \
        type(const ::ge::capi::Line& line = {}) : ::ge::Operator(prototype, nullptr, line) {} \
        explicit type(::ge::capi::Text name, const ::ge::capi::Line& line = {})      \
            : ::ge::Operator(prototype, name.text, line) {}                          \
        explicit type(Adopted owned) : ::ge::Operator(owned) {}

#define GE_SETTER(signature, ...) \
    GeSelf& signature {           \
        __VA_ARGS__;              \
        return *this;             \
    }

#define GE_DESC_MEMBERS(side_desc_x, side, name)                                         \
    ::ge::TensorDesc get_##side_desc_x() const { return Desc(side, name, -1); }          \
    ::ge::graphStatus update_##side_desc_x(const ::ge::TensorDesc& desc) {               \
        return Describe(side, name, -1, desc);                                           \
    }

#define GE_INPUT_MEMBERS(input_x, input_desc_x, name)                                          \
    GE_SETTER(set_##input_x(const ::ge::Operator& source, const ::ge::capi::Port& output = 0), \
              Link(name, -1, source, output))                                                  \
    GE_SETTER(set_##input_x##_by_name(const ::ge::Operator& source, const ::ge::capi::Port& output), \
              Link(name, -1, source, output))                                                  \
    GE_DESC_MEMBERS(input_desc_x, kInput, name)

#define GE_DYNAMIC_MEMBERS(side_x, side_desc_x, side, name)                                     \
    GE_SETTER(create_dynamic_##side_x(uint32_t count), CreatePorts(side, name, count))          \
    ::ge::TensorDesc get_dynamic_##side_desc_x(uint32_t member) const {                         \
        return Desc(side, name, member);                                                        \
    }                                                                                           \
    ::ge::graphStatus update_dynamic_##side_desc_x(uint32_t member, const ::ge::TensorDesc& desc) { \
        return Describe(side, name, member, desc);                                              \
    }

#define GE_DYNAMIC_INPUT_MEMBERS(input_x, input_desc_x, name)                       \
    GE_DYNAMIC_MEMBERS(input_x, input_desc_x, kInput, name)                         \
    GE_SETTER(set_dynamic_##input_x(uint32_t member, const ::ge::Operator& source,  \
                                    const ::ge::capi::Port& output = 0),            \
              Link(name, member, source, output))

#define GE_ATTR_MEMBERS(attr_x, Kind, name)                                  \
    GE_SETTER(set_##attr_x(const Kind& value), PutAttr<Kind>(name, value))   \
    Kind get_##attr_x() const { return TakeAttr<Kind>(name); }

#define GE_GRAPH_MEMBERS(builder_x, name) \
    GE_SETTER(set_subgraph_##builder_x(const ::ge::SubgraphBuilder& build), SetSubgraph(name, 0, build))

#define GE_DYNAMIC_GRAPH_MEMBERS(subgraph_x, builder_x, name)                                       \
    GE_SETTER(create_dynamic_##subgraph_x(uint32_t count), GeCreateSubgraphs(Handle(), name, count)) \
    GE_SETTER(set_dynamic_subgraph_##builder_x(uint32_t member, const ::ge::SubgraphBuilder& build), \
              SetSubgraph(name, member, build))

// The library knows the prototypes of the built-in operators, so their classes only name them.
#define GE_BUILT_IN(type) GE_CLASS(type, GeFindPrototype(#type, true))
#define GE_INPUT(x) GE_INPUT_MEMBERS(input_##x, input_desc_##x, #x)
#define GE_OUTPUT(y) GE_DESC_MEMBERS(output_desc_##y, kOutput, #y)
#define GE_DYNAMIC_INPUT(x) GE_DYNAMIC_INPUT_MEMBERS(input_##x, input_desc_##x, #x)
#define GE_DYNAMIC_OUTPUT(y) GE_DYNAMIC_MEMBERS(output_##y, output_desc_##y, kOutput, #y)
#define GE_ATTR(a, kind) GE_ATTR_MEMBERS(attr_##a, Op##kind, #a)
#define GE_GRAPH(g) GE_GRAPH_MEMBERS(builder_##g, #g)
#define GE_DYNAMIC_GRAPH(g) GE_DYNAMIC_GRAPH_MEMBERS(subgraph_##g, builder_##g, #g)

// `op::Relu` finds a class that the program defines in `op` first, and only then a built-in one.
namespace ge {
namespace op {
namespace built_in {}
using namespace built_in;
}  // namespace op
}  // namespace ge
