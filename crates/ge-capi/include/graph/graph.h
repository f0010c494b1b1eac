// Graphs, made of operators or by the builder, or read from a file.
#pragma once

#include <graph/gnode.h>
#include <graph/operator.h>

namespace ge {

// A copy is another handle to the same graph.
class Graph {
public:
    enum class DumpFormat : GeDumpFormat { kOnnx, kTxt, kReadable };

    Graph() : Graph("graph") {}
    explicit Graph(capi::Text name) : draft_(GeCreateDraft(name.text), GeDestroyDraft) {}

    // Starts afresh, with everything that is linked to `inputs`.
    Graph& SetInputs(const std::vector<Operator>& inputs) {
        GeSetDraftInputs(Handle(), Handles(inputs).data(), inputs.size());
        return *this;
    }
    Graph& SetTargets(const std::vector<Operator>& targets) {
        GeSetDraftTargets(Handle(), Handles(targets).data(), targets.size());
        return *this;
    }
    // Every output of each operator.
    Graph& SetOutputs(const std::vector<Operator>& outputs) {
        std::vector<GeOutputName> names;
        for (const Operator& op : outputs) names.push_back({op.Handle(), {nullptr, -1}});
        return SetOutputNames(names);
    }
    Graph& SetOutputs(std::initializer_list<Operator> outputs) {
        return SetOutputs(std::vector<Operator>(outputs));
    }
    // No indices stand for every output.
    Graph& SetOutputs(const std::vector<std::pair<Operator, std::vector<size_t>>>& outputs) {
        std::vector<GeOutputName> names;
        for (const auto& output : outputs) {
            const GeOperator* op = output.first.Handle();
            if (output.second.empty()) names.push_back({op, {nullptr, -1}});
            for (size_t index : output.second) names.push_back({op, capi::Port(index)});
        }
        return SetOutputNames(names);
    }
    // A template, so that braces which could mean either this or the last mean the last.
    template <typename = void>
    Graph& SetOutputs(const std::vector<std::pair<Operator, std::string>>& outputs) {
        std::vector<GeOutputName> names;
        for (const auto& output : outputs) {
            names.push_back({output.first.Handle(), capi::Port(output.second)});
        }
        return SetOutputNames(names);
    }
    // Only records the name, which it refuses the second time.
    graphStatus AddOp(const Operator& op) {
        return capi::StatusOf(GeRecordOperator(Handle(), op.Handle()));
    }

    bool IsValid() const { return GeIsDraftValid(Handle()); }
    graphStatus GetName(AscendString& name) const {
        return capi::StatusOf(GeGetDraftName(Handle(), capi::SinkOf(name)));
    }
    std::vector<GNode> GetAllNodes() const {
        std::vector<GNode> nodes;
        const auto append = [&](const GeNode* node, size_t) { nodes.push_back(GNode(draft_, *node)); };
        GeGetNodes(Handle(), capi::SinkOf<GeNode>(append));
        return nodes;
    }

    // Adds the operator without its links.
    GNode AddNodeByOp(const Operator& op) {
        GNode added;
        const auto keep = [&](const GeNode* node, size_t) { added = GNode(draft_, *node); };
        GeAddOperatorAlone(Handle(), op.Handle(), capi::SinkOf<GeNode>(keep));
        return added;
    }
    graphStatus RemoveNode(GNode& node) { return capi::StatusOf(GeRemoveNode(Handle(), node.node_)); }
    graphStatus AddDataEdge(GNode& from, int32_t output, GNode& to, int32_t input) {
        return capi::StatusOf(GeEditEdge(Handle(), true, from.node_, output, to.node_, input));
    }
    graphStatus AddControlEdge(GNode& from, GNode& to) { return AddDataEdge(from, -1, to, -1); }
    // Ports of -1 are a control edge's.
    graphStatus RemoveEdge(GNode& from, int32_t output, GNode& to, int32_t input) {
        return capi::StatusOf(GeEditEdge(Handle(), false, from.node_, output, to.node_, input));
    }

    graphStatus Check() const {
        const auto graph = Assemble(true);
        return graph ? capi::StatusOf(GeCheckGraph(graph.get())) : GRAPH_FAILED;
    }
    graphStatus DumpToFile(DumpFormat format, capi::Text suffix = "") const {
        const auto graph = Assemble(false);
        if (!graph) return GRAPH_FAILED;
        return capi::StatusOf(GeDumpGraphToFile(graph.get(), GeDumpFormat(format), suffix.text));
    }
    // Empty if it fails.
    std::string DumpToString(DumpFormat format = DumpFormat::kReadable) const {
        const auto graph = Assemble(false);
        const std::unique_ptr<char, void (*)(char*)> text(
            graph ? GeDumpGraphToString(graph.get(), GeDumpFormat(format)) : nullptr, GeDestroyString);
        return text ? text.get() : "";
    }
    graphStatus SaveToFile(capi::Text path) const {
        const auto graph = Assemble(true);
        return graph ? capi::StatusOf(GeSaveGraph(graph.get(), path.text)) : GRAPH_FAILED;
    }
    graphStatus LoadFromFile(capi::Text path) {
        EsCGraph* graph = GeLoadGraph(path.text);
        return graph ? capi::StatusOf(GeReplaceDraft(Handle(), graph)) : GRAPH_FAILED;
    }

    // The graph as it is now, for the C interface. Null if it fails.
    std::shared_ptr<EsCGraph> Assemble(bool infers) const {
        return {GeAssembleDraft(Handle(), infers), GeDestroyGraph};
    }
    GeDraft* Handle() const { return draft_.get(); }

private:
    static std::vector<GeOperator*> Handles(const std::vector<Operator>& operators) {
        std::vector<GeOperator*> handles;
        for (const Operator& op : operators) handles.push_back(op.Handle());
        return handles;
    }
    Graph& SetOutputNames(const std::vector<GeOutputName>& names) {
        GeSetDraftOutputs(Handle(), names.data(), names.size());
        return *this;
    }

    std::shared_ptr<GeDraft> draft_;
};

}  // namespace ge
