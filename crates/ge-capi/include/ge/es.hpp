// The Eager-Style builder. <ge/es_all.hpp> adds one function for each operator.
#pragma once

#include <ge/ge_api.h>

#include <cmath>

namespace ge {

// Building throws this. Graphs and sessions return a Status, as GE's do.
using Error = capi::Error;
using Buffer = std::vector<uint8_t>;

}  // namespace ge

namespace ge::es {

class EsGraphBuilder;
class EsTensorLike;

namespace detail {

using capi::Line;
using Builder = std::shared_ptr<EsCGraphBuilder>;
class Call;
class Added;

inline void Check(GeStatus status) {
    if (status != GE_OK) throw Error(status, GeLastError());
}

template <typename T>
T* Check(T* handle) {
    if (!handle) throw Error(GeLastStatus(), GeLastError());
    return handle;
}

[[noreturn]] inline void Refuse(const std::string& reason) {
    throw Error(GE_INVALID_ARGUMENT, "error[invalid-argument]: " + reason);
}

inline void Mark(const Line& line) { Check(EsLocateNextNode(line.file, line.number)); }

}  // namespace detail

// One output of one node. It keeps its builder alive.
class EsTensorHolder {
public:
    EsTensorHolder() = default;

    EsTensorHolder SetFormat(Format format) const {
        detail::Check(EsSetFormat(handle_, format));
        return *this;
    }
    EsTensorHolder SetAttrForNode(const std::string& name, const AttrValue& value) const {
        const GeAttr attr = value.View(name.c_str());
        detail::Check(EsSetNodeAttr(handle_, &attr));
        return *this;
    }
    // Makes this tensor's node run after the nodes of all `sources`.
    EsTensorHolder AddControlEdge(const std::vector<EsTensorHolder>& sources) const {
        detail::Check(EsAddControlEdge(handle_, Handles(sources).data(), sources.size()));
        return *this;
    }
    EsCTensorHolder* Handle() const { return handle_; }

private:
    friend class EsGraphBuilder;
    friend class detail::Call;
    friend class detail::Added;
    friend std::vector<EsTensorHolder> Gradients(const std::vector<EsTensorHolder>&,
                                                 const std::vector<EsTensorHolder>&,
                                                 const std::vector<EsTensorHolder>&);
    EsTensorHolder(detail::Builder builder, EsCTensorHolder* handle)
        : builder_(std::move(builder)), handle_(detail::Check(handle)) {}

    static std::vector<EsCTensorHolder*> Handles(const std::vector<EsTensorHolder>& tensors) {
        std::vector<EsCTensorHolder*> handles;
        for (const EsTensorHolder& tensor : tensors) handles.push_back(tensor.handle_);
        return handles;
    }

    detail::Builder builder_;
    EsCTensorHolder* handle_ = nullptr;
};

// Builds one graph. A copy is another handle to the same builder.
class EsGraphBuilder {
public:
    explicit EsGraphBuilder(const std::string& name = "graph")
        : handle_(detail::Check(EsCreateGraphBuilder(name.c_str())), EsDestroyGraphBuilder) {}

    EsTensorHolder CreateInput(size_t index, const std::string& name = "", DataType type = DT_FLOAT,
                               Format format = FORMAT_ND,
                               const std::vector<int64_t>& dims = UNKNOWN_RANK,
                               detail::Line line = {}) const {
        return CreateInput(index, name, "Data", TensorDesc(dims, format, type), line);
    }
    EsTensorHolder CreateInput(size_t index, const std::string& name, const std::string& input_type,
                               const TensorDesc& desc, detail::Line line = {}) const {
        const GeTensorDesc view = desc.View();
        const char* given = name.empty() ? nullptr : name.c_str();
        detail::Mark(line);
        return {handle_, EsCreateGraphInput(Handle(), index, given, input_type.c_str(), &view)};
    }

    EsTensorHolder CreateConst(const Tensor& value, detail::Line line = {}) const {
        detail::Mark(line);
        return {handle_, EsCreateConst(Handle(), value.Clone().Handle())};
    }
    template <typename T>
    EsTensorHolder CreateConst(const std::vector<T>& values, const std::vector<int64_t>& dims,
                               detail::Line line = {}) const {
        return CreateConst(Tensor::Of(values, dims), line);
    }
    template <typename T>
    EsTensorHolder CreateVector(const std::vector<T>& values, detail::Line line = {}) const {
        return CreateConst(values, {int64_t(values.size())}, line);
    }
    template <typename T>
    EsTensorHolder CreateScalar(T value, detail::Line line = {}) const {
        return CreateConst(std::vector<T>{value}, {}, line);
    }

    EsTensorHolder CreateVariable(size_t index, const std::string& name, const Tensor& value = {},
                                  detail::Line line = {}) const {
        detail::Mark(line);
        return {handle_, EsCreateVariable(Handle(), index, name.c_str(), nullptr, value.Clone().Handle())};
    }

    void SetAttr(const std::string& name, const AttrValue& value) const {
        const GeAttr attr = value.View(name.c_str());
        detail::Check(EsSetGraphAttr(Handle(), &attr));
    }
    void SetOutput(const EsTensorHolder& tensor, size_t index) const {
        if (tensor.builder_ != handle_)
            detail::Refuse("the output is not a tensor of this builder");
        detail::Check(EsSetGraphOutput(tensor.handle_, index));
    }

    // Returns the graph, after which the builder takes no more changes.
    std::unique_ptr<Graph> BuildAndReset(const std::vector<EsTensorHolder>& outputs = {}) const {
        for (size_t i = 0; i < outputs.size(); ++i) SetOutput(outputs[i], i);
        auto graph = std::make_unique<Graph>();
        detail::Check(GeReplaceDraft(graph->Handle(), detail::Check(EsBuildGraphAndReset(Handle()))));
        return graph;
    }

    EsCGraphBuilder* Handle() const { return handle_.get(); }

private:
    friend class detail::Call;
    detail::Builder handle_;
};

// An input of an operator: a tensor, nullptr for none, or numbers that become a constant.
class EsTensorLike {
public:
    EsTensorLike(std::nullptr_t) : absent_(true) {}
    EsTensorLike(EsTensorHolder tensor, detail::Line at = {})
        : line(at), tensor_(std::move(tensor)) {}
    template <typename T, std::enable_if_t<std::is_arithmetic_v<T>, int> = 0>
    EsTensorLike(T value, detail::Line at = {}) : line(at), numbers_(Tensor::Of<T>({value}, {})) {}
    template <typename T>
    EsTensorLike(const std::vector<T>& values, detail::Line at = {})
        : line(at), numbers_(Tensor::Of(values, {int64_t(values.size())})) {}
    template <typename T, std::enable_if_t<std::is_arithmetic_v<T>, int> = 0>
    EsTensorLike(std::initializer_list<T> values, detail::Line at = {})
        : EsTensorLike(std::vector<T>(values), at) {}

    detail::Line line;

private:
    friend class detail::Call;
    EsTensorHolder tensor_;
    Tensor numbers_;
    bool absent_ = false;
};

// The last argument of every operator function: the node's name, and the builder, which is needed
// when no input is a tensor.
class EsNodeOptions {
public:
    EsNodeOptions(detail::Line line = {}) : line_(line) {}
    EsNodeOptions(const char* name, detail::Line line = {}) : name_(name), line_(line) {}
    EsNodeOptions(std::string name, detail::Line line = {}) : name_(std::move(name)), line_(line) {}
    EsNodeOptions(const EsGraphBuilder& builder, std::string name = "", detail::Line line = {})
        : builder_(&builder), name_(std::move(name)), line_(line) {}

private:
    friend class detail::Call;
    const EsGraphBuilder* builder_ = nullptr;
    std::string name_;
    detail::Line line_;
};

namespace detail {

// The outputs of a node, by their position in the prototype.
class Added {
public:
    Added(Builder builder, const GeHolders* outputs)
        : builder_(std::move(builder)), outputs_(Check(outputs)) {}
    EsTensorHolder Output(size_t index) const { return {builder_, GeOutput(outputs_, index)}; }
    std::vector<EsTensorHolder> Members(size_t index) const {
        std::vector<EsTensorHolder> members;
        for (size_t i = 0; i < outputs_[index].count; ++i) {
            members.push_back({builder_, outputs_[index].tensors[i]});
        }
        return members;
    }

private:
    Builder builder_;
    const GeHolders* outputs_;
};

// Gathers a node's arguments, in the prototype's order.
class Call {
public:
    explicit Call(const EsNodeOptions& options) : name_(options.name_), line_(options.line_) {
        if (options.builder_) builder_ = options.builder_->handle_;
    }

    Call& Input(const EsTensorLike& input) {
        if (input.numbers_.Handle()) literals_.emplace_back(inputs_.size(), input.numbers_);
        if (!input.absent_ && !input.numbers_.Handle()) return Inputs({input.tensor_});
        inputs_.push_back({nullptr});
        return *this;
    }
    Call& Inputs(const std::vector<EsTensorHolder>& members) {
        inputs_.emplace_back();
        for (const EsTensorHolder& member : members) {
            if (!member.handle_) Refuse("an input is an EsTensorHolder that holds no tensor");
            if (!builder_) builder_ = member.builder_;
            inputs_.back().push_back(member.handle_);
        }
        return *this;
    }
    Call& Count(int64_t count) {
        counts_.push_back(count);
        return *this;
    }
    Call& Subgraph(const Graph& graph) { return Subgraphs({graph}); }
    Call& Subgraphs(const std::vector<Graph>& graphs) {
        subgraphs_.emplace_back();
        for (const Graph& graph : graphs) {
            assembled_.push_back(graph.Assemble(false));
            subgraphs_.back().push_back(Check(assembled_.back().get()));
        }
        return *this;
    }
    Call& Attr(const char* name, const AttrValue& value) {
        values_.push_back(value);
        attrs_.push_back(value.View(name));
        return *this;
    }

    Added Add(const char* op) {
        if (!builder_) Refuse("no input is a tensor, so the last argument must be the builder");
        for (const auto& [position, numbers] : literals_) {
            inputs_[position][0] = Check(GeCreateLiteral(builder_.get(), numbers.Handle()));
        }
        std::vector<GeHolders> inputs;
        for (const auto& members : inputs_) inputs.push_back({members.data(), members.size()});
        std::vector<GeGraphs> subgraphs;
        for (const auto& members : subgraphs_)
            subgraphs.push_back({members.data(), members.size()});
        if (!name_.empty()) Check(EsNameNextNode(name_.c_str()));
        Mark(line_);
        return {builder_, GeAddNode(builder_.get(), op, inputs.data(), inputs.size(),
                                    counts_.data(), counts_.size(), subgraphs.data(),
                                    subgraphs.size(), attrs_.data(), attrs_.size())};
    }

private:
    Builder builder_;
    std::string name_;
    Line line_;
    std::vector<std::vector<EsCTensorHolder*>> inputs_;
    std::vector<std::pair<size_t, Tensor>> literals_;
    std::vector<int64_t> counts_;
    std::vector<std::vector<EsCGraph*>> subgraphs_;
    std::vector<std::shared_ptr<EsCGraph>> assembled_;
    std::vector<AttrValue> values_;
    std::vector<GeAttr> attrs_;
};

inline EsTensorHolder Binary(const char* op, const EsTensorLike& a, const EsTensorLike& b) {
    return Call(a.line).Input(a).Input(b).Add(op).Output(0);
}

}  // namespace detail

// Adds the operators that compute the gradient of `ys` by each of `xs`, and returns those gradients.
// Each of `ys` is summed, weighted by its entry in `grad_ys` if there are any.
inline std::vector<EsTensorHolder> Gradients(const std::vector<EsTensorHolder>& ys,
                                             const std::vector<EsTensorHolder>& xs,
                                             const std::vector<EsTensorHolder>& grad_ys) {
    if (!grad_ys.empty() && grad_ys.size() != ys.size()) {
        detail::Refuse("`grad_ys` needs one tensor for each of `ys`");
    }
    const auto weights = EsTensorHolder::Handles(grad_ys);
    const GeHolders* found = detail::Check(EsGradients(
        EsTensorHolder::Handles(ys).data(), ys.size(), EsTensorHolder::Handles(xs).data(),
        xs.size(), weights.empty() ? nullptr : weights.data()));
    return detail::Added(ys[0].builder_, found).Members(0);
}

inline std::vector<EsTensorHolder> Gradients(const std::vector<EsTensorHolder>& ys,
                                             const std::vector<EsTensorHolder>& xs) {
    return Gradients(ys, xs, {});
}

inline EsTensorHolder operator+(const EsTensorLike& a, const EsTensorLike& b) {
    return detail::Binary("Add", a, b);
}
inline EsTensorHolder operator-(const EsTensorLike& a, const EsTensorLike& b) {
    return detail::Binary("Sub", a, b);
}
inline EsTensorHolder operator*(const EsTensorLike& a, const EsTensorLike& b) {
    return detail::Binary("Mul", a, b);
}
inline EsTensorHolder operator/(const EsTensorLike& a, const EsTensorLike& b) {
    return detail::Binary("Div", a, b);
}
inline EsTensorHolder operator-(const EsTensorLike& a) {
    return detail::Call(a.line).Input(a).Add("Neg").Output(0);
}

}  // namespace ge::es
