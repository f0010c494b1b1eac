// The base of the classes that REG_OP defines, and the way from them to a Graph.
#pragma once

#include <ge/es.hpp>

#include <optional>
#include <set>

namespace ge {

using SubgraphBuilder = std::function<Graph()>;

namespace detail {

struct OpNode;
using OpNodePtr = std::shared_ptr<OpNode>;

// An output of an operator, by name if it has one and otherwise by index.
struct Link {
    OpNodePtr node;
    size_t index = 0;
    std::string name;
};

struct Slot {
    std::string name;
    bool dynamic;
    std::vector<Link> links;                // of an input
    int64_t count = -1;                     // of a dynamic output
    std::vector<SubgraphBuilder> builders;  // of a subgraph
    std::optional<TensorDesc> desc;
};

struct OpNode {
    std::string type, name, clauses;
    es::detail::Line line;
    std::vector<Slot> inputs, outputs, subgraphs;
    std::map<std::string, AttrValue> defaults, attrs;
    std::vector<OpNodePtr> control_inputs;
    std::vector<std::weak_ptr<OpNode>> readers;

    std::vector<OpNodePtr> Sources() const {
        std::vector<OpNodePtr> sources = control_inputs;
        for (const Slot& input : inputs) {
            for (const Link& link : input.links) {
                if (link.node) sources.push_back(link.node);
            }
        }
        return sources;
    }

    // Frees a long chain in a loop, where nested destructors would overflow the stack.
    ~OpNode() {
        std::vector<OpNodePtr> pending = Detach();
        while (!pending.empty()) {
            const OpNodePtr last = std::move(pending.back());
            pending.pop_back();
            if (last.use_count() > 1) continue;
            for (OpNodePtr& source : last->Detach()) pending.push_back(std::move(source));
        }
    }

    std::vector<OpNodePtr> Detach() {
        std::vector<OpNodePtr> sources = Sources();
        inputs.clear();
        control_inputs.clear();
        return sources;
    }

    std::string Place() const {
        const std::string file = line.file;
        return "\n  " + file + ":" + std::to_string(line.number) + ", " + type + " \"" + name +
               "\"";
    }

    [[noreturn]] void Fail(const std::string& reason) const { Refuse(reason + Place()); }

    Slot& Find(std::vector<Slot>& slots, const std::string& wanted) const {
        for (Slot& slot : slots) {
            if (slot.name == wanted) return slot;
        }
        Fail("there is no port or subgraph `" + wanted + "`");
    }

    template <typename T>
    T& Member(std::vector<T>& members, const std::string& of, size_t index) const {
        if (index < members.size()) return members[index];
        Fail("`" + of + "` was created with " + std::to_string(members.size()) +
             " members, so it has none at " + std::to_string(index));
    }
};

}  // namespace detail

// A copy is another handle to the same operator.
class Operator {
public:
    const std::string& GetName() const { return node_->name; }
    const std::string& GetOpType() const { return node_->type; }

    Operator& SetInput(const std::string& input, const Operator& source, uint32_t output = 0) {
        return Connect(input, 0, {source.node_, output, ""});
    }
    Operator& SetInput(const std::string& input, const Operator& source,
                       const std::string& output) {
        return Connect(input, 0, {source.node_, 0, output});
    }
    Operator& AddControlInput(const Operator& source) {
        node_->control_inputs.push_back(source.node_);
        source.node_->readers.push_back(node_);
        return *this;
    }
    Operator& SetAttr(const std::string& name, const AttrValue& value) {
        node_->attrs.insert_or_assign(name, value);
        return *this;
    }

    // A graph input or a variable takes the whole descriptor. On other operators only the format
    // counts, since types and shapes are inferred.
    Status UpdateInputDesc(const std::string& input, const TensorDesc& desc) {
        return detail::StatusOf([&] { node_->Find(node_->inputs, input).desc = desc; });
    }
    Status UpdateOutputDesc(const std::string& output, const TensorDesc& desc) {
        return detail::StatusOf([&] { node_->Find(node_->outputs, output).desc = desc; });
    }

protected:
    Operator(const char* type, std::string name, es::detail::Line line)
        : node_(std::make_shared<detail::OpNode>()) {
        node_->type = type;
        node_->name = std::move(name);
        node_->line = line;
    }

    static void Declare(std::vector<detail::Slot>& slots, const char* name, bool dynamic) {
        slots.push_back({name, dynamic, {}, -1, {}, {}});
        slots.back().links.resize(dynamic ? 0 : 1);
        slots.back().builders.resize(dynamic ? 0 : 1);
    }
    Operator& Connect(const std::string& input, size_t member, detail::Link link) {
        link.node->readers.push_back(node_);
        node_->Member(node_->Find(node_->inputs, input).links, input, member) = std::move(link);
        return *this;
    }
    void SetSubgraph(const char* name, size_t member, SubgraphBuilder builder) {
        node_->Member(node_->Find(node_->subgraphs, name).builders, name, member) =
            std::move(builder);
    }
    static detail::OpNodePtr NodeOf(const Operator& op) { return op.node_; }

    detail::OpNodePtr node_;

private:
    friend class Graph;
};

namespace detail {

// What a graph is put together from.
struct Recipe {
    std::string name;
    std::vector<OpNodePtr> inputs, nodes;
    // No indices stand for every output.
    std::vector<std::pair<OpNodePtr, std::vector<size_t>>> outputs;
    std::set<const OpNode*> known;

    // Holds on to everything that is connected to `start`.
    void Gather(const OpNodePtr& start) {
        const auto add = [&](const OpNodePtr& node) {
            if (node && known.insert(node.get()).second) nodes.push_back(node);
        };
        size_t next = nodes.size();
        for (add(start); next < nodes.size(); ++next) {
            const OpNodePtr node = nodes[next];
            for (const OpNodePtr& source : node->Sources()) add(source);
            for (const auto& reader : node->readers) add(reader.lock());
        }
    }
};

class Assembly {
public:
    explicit Assembly(const Recipe& recipe) : recipe_(recipe), builder_(recipe.name) {}

    EsCGraph* Run() {
        for (size_t i = 0; i < recipe_.inputs.size(); ++i) AddInput(*recipe_.inputs[i], i);
        for (const OpNodePtr& node : recipe_.nodes) AddWithSources(node);
        for (const OpNodePtr& node : recipe_.nodes) {
            for (const OpNodePtr& source : node->control_inputs) {
                AddWithSources(source);
                added_[node.get()].at(0).second.AddControlEdge({added_[source.get()].at(0).second});
            }
        }
        size_t index = 0;
        for (const auto& [node, chosen] : recipe_.outputs) {
            const size_t all = node->outputs.empty() ? 0 : added_[node.get()].size();
            for (size_t i = 0; i < (chosen.empty() ? all : chosen.size()); ++i) {
                builder_.SetOutput(Resolve({node, chosen.empty() ? i : chosen[i], ""}), index++);
            }
        }
        return EsBuildGraphAndReset(builder_.Handle());
    }

private:
    using Holder = es::EsTensorHolder;

    // Depth first, on a stack of its own.
    void AddWithSources(const OpNodePtr& root) {
        std::set<const OpNode*> open;
        for (std::vector<OpNodePtr> stack{root}; !stack.empty();) {
            const OpNodePtr node = stack.back();
            if (added_.count(node.get())) {
                stack.pop_back();
            } else if (open.insert(node.get()).second) {
                for (const OpNodePtr& source : node->Sources()) {
                    if (open.count(source.get())) source->Fail("this operator depends on itself");
                    stack.push_back(source);
                }
            } else {
                open.erase(node.get());
                Add(*node);
            }
        }
    }

    static bool IsInput(const OpNode& node) {
        return node.type == "Data" || node.type == "RefData" || node.type == "AippData";
    }

    static TensorDesc Declared(const OpNode& node) {
        for (const auto* slots : {&node.outputs, &node.inputs}) {
            if (!slots->empty() && slots->front().desc) return *slots->front().desc;
        }
        return TensorDesc(UNKNOWN_RANK, FORMAT_ND, IsInput(node) ? DT_FLOAT : DT_UNDEFINED);
    }

    void AddInput(const OpNode& node, size_t index) {
        if (!IsInput(node)) node.Fail("a graph input must be a Data, RefData or AippData");
        const auto given = node.attrs.find("index");
        if (given != node.attrs.end() && given->second.View("").type == GE_ATTR_INT) {
            index = size_t(*static_cast<const int64_t*>(given->second.View("").data));
        }
        const Holder input =
            builder_.CreateInput(index, node.name, node.type, Declared(node), node.line);
        for (const auto& [name, value] : node.attrs) input.SetAttrForNode(name, value);
        added_[&node] = {{node.outputs.at(0).name, input}};
    }

    void AddVariable(const OpNode& node) {
        if (node.name.empty()) node.Fail("a variable needs a name, by which a session finds it");
        const Holder variable = builder_.CreateVariable(0, node.name, {}, node.line);
        const TensorDesc declared = Declared(node);
        const GeTensorDesc desc = declared.View();
        Check(EsSetTensorDesc(variable.Handle(), &desc));
        for (const auto& [name, value] : node.attrs) variable.SetAttrForNode(name, value);
        added_[&node] = {{node.outputs.at(0).name, variable}};
    }

    void Add(const OpNode& node) {
        if (node.type == "Variable") return AddVariable(node);
        if (IsInput(node)) node.Fail("this input is used, but SetInputs was not given it");
        es::detail::Call call({builder_, node.name, node.line});
        for (const Slot& input : node.inputs) {
            std::vector<Holder> members;
            for (const Link& link : input.links) {
                if (!link.node && input.dynamic)
                    node.Fail("a member of `" + input.name + "` is not set");
                if (link.node) members.push_back(LaidOut(Resolve(link), input, node));
            }
            call.Inputs(members);
        }
        for (const Slot& output : node.outputs) {
            if (output.dynamic) call.Count(output.count);
        }
        std::vector<std::vector<Graph>> subgraphs;
        for (const Slot& slot : node.subgraphs) {
            subgraphs.emplace_back();
            for (const SubgraphBuilder& build : slot.builders) {
                if (!build) node.Fail("the subgraph `" + slot.name + "` is not set");
                subgraphs.back().push_back(build());
            }
            call.Subgraphs(subgraphs.back());
        }
        for (const auto& [name, value] : node.defaults) {
            if (!node.attrs.count(name) && !IsCount(node, name)) call.Attr(name.c_str(), value);
        }
        for (const auto& [name, value] : node.attrs) call.Attr(name.c_str(), value);
        const std::string prototype =
            "REG_OP(" + node.type + ")" + node.clauses + ".OP_END_FACTORY_REG(" + node.type + ")";
        try {
            Record(node, call.Add(prototype.c_str()));
        } catch (const Error& error) {
            throw Error(error.status, error.what() + node.Place());
        }
    }

    // Such an attribute is derived unless it is set.
    static bool IsCount(const OpNode& node, const std::string& name) {
        const auto any_dynamic = [](const std::vector<Slot>& slots) {
            return std::any_of(slots.begin(), slots.end(),
                               [](const Slot& slot) { return slot.dynamic; });
        };
        if (name == "N" && any_dynamic(node.inputs)) return true;
        return (name == "N" || name == "num" || name == "num_split") && any_dynamic(node.outputs);
    }

    void Record(const OpNode& node, const es::detail::Added& added) {
        auto& tensors = added_[&node];
        if (node.outputs.empty()) tensors.emplace_back("", added.Output(0));
        for (size_t port = 0; port < node.outputs.size(); ++port) {
            const Slot& output = node.outputs[port];
            size_t member = 0;
            for (const Holder& tensor : added.Members(port)) {
                const std::string suffix = output.dynamic ? std::to_string(member++) : "";
                tensors.emplace_back(output.name + suffix, LaidOut(tensor, output, node));
            }
        }
    }

    Holder LaidOut(const Holder& tensor, const Slot& port, const OpNode& node) {
        const Format format = port.desc ? port.desc->GetFormat() : FORMAT_ND;
        if (format == FORMAT_ND) return tensor;
        if (formats_.emplace(tensor.Handle(), format).first->second != format) {
            node.Fail("`" + port.name + "` gives its tensor another format than it has elsewhere");
        }
        return tensor.SetFormat(format);
    }

    Holder Resolve(const Link& link) {
        const auto& tensors = added_[link.node.get()];
        if (link.name.empty() && link.index < tensors.size()) return tensors[link.index].second;
        for (const auto& [name, tensor] : tensors) {
            if (!link.name.empty() && name == link.name) return tensor;
        }
        link.node->Fail("there is no output " +
                        (link.name.empty() ? std::to_string(link.index) : link.name));
    }

    const Recipe& recipe_;
    es::EsGraphBuilder builder_;
    std::map<const OpNode*, std::vector<std::pair<std::string, Holder>>> added_;
    std::map<EsCTensorHolder*, Format> formats_;
};

}  // namespace detail

inline detail::Recipe& Graph::EditRecipe() {
    if (!state_->recipe) {
        state_->recipe = std::make_shared<detail::Recipe>();
        state_->recipe->name = state_->name;
        state_->assemble = [recipe = state_->recipe] { return detail::Assembly(*recipe).Run(); };
    }
    state_->handle.reset();
    return *state_->recipe;
}

inline Graph& Graph::SetInputs(const std::vector<Operator>& inputs) {
    detail::Recipe& recipe = EditRecipe();
    recipe.inputs.clear();
    for (const Operator& input : inputs) {
        recipe.inputs.push_back(input.node_);
        recipe.Gather(input.node_);
    }
    return *this;
}

inline Graph& Graph::SetOutputs(
    const std::vector<std::pair<Operator, std::vector<size_t>>>& outputs) {
    detail::Recipe& recipe = EditRecipe();
    recipe.outputs.clear();
    for (const auto& [op, indices] : outputs) {
        recipe.outputs.emplace_back(op.node_, indices);
        recipe.Gather(op.node_);
    }
    return *this;
}

inline Graph& Graph::SetOutputs(const std::vector<Operator>& outputs) {
    std::vector<std::pair<Operator, std::vector<size_t>>> whole;
    for (const Operator& op : outputs) whole.emplace_back(op, std::vector<size_t>());
    return SetOutputs(whole);
}

}  // namespace ge
