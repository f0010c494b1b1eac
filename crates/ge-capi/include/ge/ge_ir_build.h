// Builds a graph into a model, which <acl/acl.h> loads and runs. No device can load it.
#pragma once

#include <graph/graph.h>

#include <algorithm>
#include <new>

namespace ge {

struct ModelBufferData {
    std::shared_ptr<uint8_t> data;
    uint64_t length;
};

namespace capi {

inline graphStatus BuildModel(const Graph& graph, const Options& options, ModelBufferData& model) {
    std::shared_ptr<uint8_t> copy;
    const auto keep = [&](const uint8_t* bytes, size_t size) {
        copy.reset(new (std::nothrow) uint8_t[size], std::default_delete<uint8_t[]>());
        if (!copy) return;
        std::copy_n(bytes, size, copy.get());
        model = {copy, size};
    };
    GeBuildModel(graph.Handle(), options, SinkOf<uint8_t>(keep));
    return copy ? GRAPH_SUCCESS : GRAPH_FAILED;
}

}  // namespace capi

// Those that take std::string are templates, so that braces mean the others.
inline graphStatus aclgrphBuildInitialize(const std::map<AscendString, AscendString>&) {
    return GRAPH_SUCCESS;
}
template <typename = void>
graphStatus aclgrphBuildInitialize(const std::map<std::string, std::string>&) {
    return GRAPH_SUCCESS;
}
inline void aclgrphBuildFinalize() {}

inline graphStatus aclgrphBuildModel(const Graph& graph,
                                     const std::map<AscendString, AscendString>& options,
                                     ModelBufferData& model) {
    return capi::BuildModel(graph, capi::Options(options), model);
}
template <typename = void>
graphStatus aclgrphBuildModel(const Graph& graph, const std::map<std::string, std::string>& options,
                              ModelBufferData& model) {
    return capi::BuildModel(graph, capi::Options(options), model);
}

// Writes `name` with .om added.
inline graphStatus aclgrphSaveModel(capi::Text name, const ModelBufferData& model) {
    const uint8_t* bytes = model.data.get();
    const GeStatus status = GeSaveModel(name.text, bytes, bytes ? model.length : 0);
    return status == GE_INVALID_ARGUMENT ? GRAPH_PARAM_INVALID : capi::StatusOf(status);
}

// For a `file` of folder/name, writes folder/ge_proto_name.txt and folder/ge_onnx_name.pbtxt.
inline graphStatus aclgrphDumpGraph(const Graph& graph, const char* file, size_t length) {
    return capi::StatusOf(GeDumpDraft(graph.Handle(), file, length));
}

}  // namespace ge
