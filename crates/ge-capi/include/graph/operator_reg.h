// Under this header, a REG_OP prototype defines the class op::<Type>.
//
// Each clause begins after a dot and ends before one. So it finishes the member function that the
// clause before left open, defines its own setters, and opens the next. The constructor runs that
// chain, which collects the prototype's text for the library to parse.
#pragma once

#include <graph/operator.h>

#include <cfloat>
#include <climits>
#include <limits>

namespace ge::detail {

struct Dot {
    Dot Clause() const { return {}; }
};

// The C++ type of each attribute type.
struct AttrTypes {
    using Int = int64_t;
    using Float = float;
    using String = std::string;
    using Bool = bool;
    using Tensor = ::ge::Tensor;
    using Type = DataType;
    using NamedAttrs = ::ge::NamedAttrs;
    using AscendString = ::ge::AscendString;
    using Bytes = Buffer;
    using ListInt = std::vector<Int>;
    using ListFloat = std::vector<Float>;
    using ListString = std::vector<String>;
    using ListBool = std::vector<Bool>;
    using ListTensor = std::vector<Tensor>;
    using ListType = std::vector<Type>;
    using ListListInt = std::vector<ListInt>;
    using ListAscendString = std::vector<AscendString>;
    using ListNamedAttrs = std::vector<NamedAttrs>;
};

}  // namespace ge::detail

#define GE_CLAUSE(step, text, setters, ...) \
    Clause();                               \
    node_->clauses += text;                 \
    __VA_ARGS__;                            \
    step();                                 \
    }                                       \
                                            \
    public:                                 \
    setters private : void step() {         \
        ::ge::detail::Dot()

#define GE_SETTER(signature, ...) \
    Self& signature {             \
        __VA_ARGS__;              \
        return *this;             \
    }

#define REG_OP(type)                                                           \
    namespace op {                                                             \
    class type : public ::ge::Operator {                                       \
        using Self = type;                                                     \
                                                                               \
    public:                                                                    \
        explicit type(std::string name = "", ::ge::es::detail::Line line = {}) \
            : ::ge::Operator(#type, std::move(name), line) {                   \
            ::ge::detail::Dot()

#define OP_END_FACTORY_REG(type)                                                          \
    Clause();                                                                             \
    static_assert(std::is_same_v<Self, type>, "a prototype ends with the name it began"); \
    }                                                                                     \
    };                                                                                    \
    }

// `port` is `input_<name>`: a name that is also a macro survives only where it is pasted at once.
#define GE_INPUT(port, name, text)                                                               \
    GE_CLAUSE(                                                                                   \
        after_##port, text,                                                                      \
        GE_SETTER(set_##port(const ::ge::Operator& source, uint32_t output = 0),                 \
                  SetInput(name, source, output))                                                \
        GE_SETTER(set_##port(const ::ge::Operator& source, const std::string& output),           \
                  SetInput(name, source, output))                                                \
        GE_SETTER(set_##port##_by_name(const ::ge::Operator& source, const std::string& output), \
                  SetInput(name, source, output)),                                               \
        Declare(node_->inputs, name, false))

#define GE_DESC(method, update, name)                                                \
    Clause();                                                                        \
    method##_declared();                                                             \
    }                                                                                \
                                                                                     \
    public:                                                                          \
    ::ge::Status method(const ::ge::TensorDesc& desc) { return update(name, desc); } \
                                                                                     \
    private:                                                                         \
    void method##_declared() {                                                       \
        ::ge::detail::Dot()

#define INPUT(x, ...)                                          \
    GE_INPUT(input_##x, #x, ".INPUT(" #x "," #__VA_ARGS__ ")") \
    .GE_DESC(update_input_desc_##x, UpdateInputDesc, #x)

#define OPTIONAL_INPUT(x, ...)                                          \
    GE_INPUT(input_##x, #x, ".OPTIONAL_INPUT(" #x "," #__VA_ARGS__ ")") \
    .GE_DESC(update_input_desc_##x, UpdateInputDesc, #x)

#define DYNAMIC_INPUT(x, ...)                                                          \
    GE_CLAUSE(                                                                         \
        after_input_##x, ".DYNAMIC_INPUT(" #x "," #__VA_ARGS__ ")",                    \
        GE_SETTER(create_dynamic_input_##x(uint32_t count),                            \
                  node_->Find(node_->inputs, #x).links.resize(count))                  \
        GE_SETTER(set_dynamic_input_##x(uint32_t member, const ::ge::Operator& source, \
                                        const std::string& output = ""),               \
                  Connect(#x, member, {NodeOf(source), 0, output})),                   \
        Declare(node_->inputs, #x, true))

#define OUTPUT(x, ...)                                                \
    GE_CLAUSE(after_output_##x, ".OUTPUT(" #x "," #__VA_ARGS__ ")", , \
              Declare(node_->outputs, #x, false))                     \
    .GE_DESC(update_output_desc_##x, UpdateOutputDesc, #x)

#define DYNAMIC_OUTPUT(x, ...)                                              \
    GE_CLAUSE(after_output_##x, ".DYNAMIC_OUTPUT(" #x "," #__VA_ARGS__ ")", \
              GE_SETTER(create_dynamic_output_##x(uint32_t count),          \
                        node_->Find(node_->outputs, #x).count = count),     \
              Declare(node_->outputs, #x, true))

#define GE_ATTR_SETTER(method, name, type) \
    GE_SETTER(method(const ::ge::detail::AttrTypes::type& value), SetAttr(name, value))

#define REQUIRED_ATTR(x, type)                                    \
    GE_CLAUSE(after_attr_##x, ".REQUIRED_ATTR(" #x "," #type ")", \
              GE_ATTR_SETTER(set_attr_##x, #x, type), )

// The compiler evaluates the default, so it may use the header's own constants.
#define ATTR(x, type, ...)                                                      \
    GE_CLAUSE(after_attr_##x, ".ATTR(" #x "," #type ",{})",                     \
              GE_ATTR_SETTER(set_attr_##x, #x, type), {                         \
                  using namespace ::ge;                                         \
                  const ::ge::detail::AttrTypes::type ge_default = __VA_ARGS__; \
                  node_->defaults.emplace(#x, ge_default);                      \
              })

#define GRAPH(x)                                                                 \
    GE_CLAUSE(after_graph_##x, ".GRAPH(" #x ")",                                 \
              GE_SETTER(set_subgraph_builder_##x(::ge::SubgraphBuilder builder), \
                        SetSubgraph(#x, 0, std::move(builder))),                 \
              Declare(node_->subgraphs, #x, false))

#define DYNAMIC_GRAPH(x)                                                                 \
    GE_CLAUSE(after_graph_##x, ".DYNAMIC_GRAPH(" #x ")",                                 \
              GE_SETTER(create_dynamic_subgraph_##x(uint32_t count),                     \
                        node_->Find(node_->subgraphs, #x).builders.resize(count))        \
              GE_SETTER(set_dynamic_subgraph_builder_##x(uint32_t member,                \
                                                         ::ge::SubgraphBuilder builder), \
                        SetSubgraph(#x, member, std::move(builder))),                    \
              Declare(node_->subgraphs, #x, true))

#define DATATYPE(x, ...) GE_CLAUSE(after_type_##x, ".DATATYPE(" #x "," #__VA_ARGS__ ")", , )

#define INFER_SHAPE_AND_TYPE() Clause()
