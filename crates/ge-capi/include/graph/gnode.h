// A node of a graph.
#pragma once

#include <graph/tensor.h>

namespace ge {

// A handle, which keeps its graph alive. The default one is empty.
class GNode {
public:
    GNode() : node_() {}

    graphStatus GetName(AscendString& name) const { return GetText(false, name); }
    graphStatus GetType(AscendString& type) const { return GetText(true, type); }

    // The node and the output that feed an input, or null and -1.
    std::pair<std::shared_ptr<GNode>, int32_t> GetInDataNodesAndPortIndexs(int32_t input) const {
        GeNode source = {};
        int32_t output = 0;
        if (GeGetNodeSource(graph_.get(), node_, input, &source, &output) != GE_OK) {
            return {nullptr, -1};
        }
        return {std::make_shared<GNode>(GNode(graph_, source)), output};
    }

private:
    friend class Graph;
    GNode(std::shared_ptr<GeDraft> graph, GeNode node) : graph_(std::move(graph)), node_(node) {}

    graphStatus GetText(bool is_type, AscendString& text) const {
        return capi::StatusOf(GeGetNodeText(graph_.get(), node_, is_type, capi::SinkOf(text)));
    }

    std::shared_ptr<GeDraft> graph_;
    GeNode node_;
};

using GNodePtr = std::shared_ptr<GNode>;

}  // namespace ge
