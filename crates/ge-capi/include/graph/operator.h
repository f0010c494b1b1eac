// The base of the classes that REG_OP defines.
#pragma once

#include <graph/attr_value.h>

namespace ge {

class Graph;
using SubgraphBuilder = std::function<Graph()>;

// A copy is another handle to the same operator. Nothing here throws: a call that names a port
// wrongly does nothing, and logs a warning.
class Operator {
public:
    using OpInt = int64_t;
    using OpFloat = float;
    using OpBool = bool;
    using OpString = std::string;
    using OpAscendString = AscendString;
    using OpTensor = Tensor;
    using OpType = DataType;
    using OpNamedAttrs = NamedAttrs;
    using OpBytes = std::vector<uint8_t>;
    using OpListInt = std::vector<OpInt>;
    using OpListFloat = std::vector<OpFloat>;
    using OpListBool = std::vector<OpBool>;
    using OpListString = std::vector<OpString>;
    using OpListAscendString = std::vector<OpAscendString>;
    using OpListTensor = std::vector<OpTensor>;
    using OpListType = std::vector<OpType>;
    using OpListNamedAttrs = std::vector<OpNamedAttrs>;
    using OpListListInt = std::vector<OpListInt>;

    // An operator that the C interface has made, and that the new object is to own.
    struct Adopted {
        explicit Adopted(GeOperator* owned) : handle(owned) {}
        GeOperator* handle;
    };

    Operator() {}
    explicit Operator(Adopted owned) : handle_(owned.handle, GeDestroyOperator) {}
    Operator(const Operator&) = default;
    Operator& operator=(const Operator&) = default;
    virtual ~Operator() {}

    bool IsEmpty() const { return !Handle(); }
    std::string GetName() const { return GeGetOperatorName(Handle()); }
    std::string GetOpType() const { return GeGetOperatorType(Handle()); }
    graphStatus GetName(AscendString& name) const { return Give(GeGetOperatorName(Handle()), name); }
    graphStatus GetOpType(AscendString& type) const {
        return Give(GeGetOperatorType(Handle()), type);
    }
    size_t GetInputsSize() const { return GeCountPorts(Handle(), kInput); }
    size_t GetOutputsSize() const { return GeCountPorts(Handle(), kOutput); }

    Operator& SetInput(capi::Text input, const Operator& source, capi::Port output = 0) {
        Link(input.text, -1, source, output);
        return *this;
    }
    Operator& AddControlInput(const Operator& source) {
        GeLinkControl(Handle(), source.Handle());
        return *this;
    }
    graphStatus GetInputConstData(capi::Text input, Tensor& value) const {
        std::vector<Tensor> found;
        const GeStatus status = GeGetInputConstant(Handle(), capi::Port(input), capi::SinkOf(found));
        if (status == GE_OK) value = found[0];
        return capi::StatusOf(status);
    }

    // An input or a variable takes a whole descriptor. On other operators only the format counts.
    TensorDesc GetInputDesc(capi::Port port) const { return Desc(kInput, port.name, port.index); }
    TensorDesc GetOutputDesc(capi::Port port) const { return Desc(kOutput, port.name, port.index); }
    TensorDesc GetInputDescByName(const char* name) const { return Desc(kInput, name, -1); }
    TensorDesc GetOutputDescByName(const char* name) const { return Desc(kOutput, name, -1); }
    graphStatus UpdateInputDesc(capi::Text name, const TensorDesc& desc) {
        return Describe(kInput, name.text, -1, desc);
    }
    graphStatus UpdateOutputDesc(capi::Text name, const TensorDesc& desc) {
        return Describe(kOutput, name.text, -1, desc);
    }

    Operator& SetAttr(capi::Text name, const AttrValue& value) {
        const GeAttr attr = value.View(name.text);
        GeSetOperatorAttr(Handle(), &attr);
        return *this;
    }
    Operator& SetAttr(capi::Text name, std::initializer_list<int64_t>&& values) {
        return SetAttr(name, OpListInt(values));
    }
    template <typename T>
    graphStatus GetAttr(capi::Text name, T& value) const {
        return capi::StatusOf(capi::ReadAttr(Handle(), name.text, value));
    }

    graphStatus InferShapeAndType() { return capi::StatusOf(GeInferOperator(Handle())); }
    graphStatus VerifyAllAttr(bool skip_common_checks = false) {
        return capi::StatusOf(GeVerifyOperator(Handle(), skip_common_checks));
    }

    GeOperator* Handle() const { return handle_.get(); }

protected:
    // A program compiles some thirty thousand calls of these, so they take plain arguments.
    static const bool kInput = false, kOutput = true;

    Operator(const GePrototype* prototype, const char* name, const capi::Line& line)
        : Operator(Adopted(GeCreateOperator(prototype, name, line.file, line.number))) {}

    void Link(const char* input, int64_t member, const Operator& source, const GePortName& output) {
        GeLink(Handle(), {input, member}, source.Handle(), output);
    }
    void CreatePorts(bool side, const char* name, uint32_t count) {
        GeCreatePorts(Handle(), side, name, count);
    }
    TensorDesc Desc(bool side, const char* name, int64_t index) const {
        TensorDesc desc;
        const auto read = [&](const GePortDesc* sent, size_t) { desc.Read(*sent); };
        GeGetPortDesc(Handle(), side, {name, index}, capi::SinkOf<GePortDesc>(read));
        return desc;
    }
    graphStatus Describe(bool side, const char* name, int64_t index, const TensorDesc& desc) {
        const GePortDesc view = desc.PortView();
        return capi::StatusOf(GeSetPortDesc(Handle(), side, {name, index}, &view));
    }
    template <typename T>
    void PutAttr(const char* name, const T& value) {
        SetAttr(name, value);
    }
    template <typename T>
    T TakeAttr(const char* name) const {
        T value = T();
        GetAttr(name, value);
        return value;
    }
    // A template, since Graph is not yet complete.
    template <typename Builder>
    void SetSubgraph(const char* name, uint32_t member, const Builder& build) {
        GeSetSubgraph(Handle(), name, member, build ? build().Handle() : nullptr);
    }

private:
    graphStatus Give(const char* text, AscendString& result) const {
        result = text;
        return IsEmpty() ? GRAPH_FAILED : GRAPH_SUCCESS;
    }

    std::shared_ptr<GeOperator> handle_;
};

}  // namespace ge
