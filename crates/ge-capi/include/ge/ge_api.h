// Sessions, which run graphs and hold their variables.
#pragma once

#include <ge/ge_api_types.h>
#include <graph/graph.h>

namespace ge {

// The text of the latest failure on this thread.
inline std::string GEGetErrorMsg() { return GeLastError(); }

// Of the options, only `ge.graphRunMode` means anything without an NPU. The calls that take
// std::string are templates, so that braces mean the others.
inline Status GEInitialize(const std::map<AscendString, AscendString>& options = {}) {
    return capi::StatusOf(GeInitialize(capi::Options(options)));
}
template <typename = void>
Status GEInitialize(const std::map<std::string, std::string>& options) {
    return capi::StatusOf(GeInitialize(capi::Options(options)));
}
inline Status GEFinalize() { return GEInitialize(); }

namespace session {
using pCallBackFunc = uint32_t (*)(uint32_t graph_id, const std::map<AscendString, Tensor>& values);
}

// Threads may share one.
class Session {
public:
    explicit Session(const std::map<AscendString, AscendString>& options = {})
        : handle_(GeCreateDraftSession(capi::Options(options))) {}
    template <typename = void>
    explicit Session(const std::map<std::string, std::string>& options)
        : handle_(GeCreateDraftSession(capi::Options(options))) {}
    Session(const Session&) = delete;
    Session& operator=(const Session&) = delete;
    ~Session() { GeDestroyDraftSession(handle_); }

    // Takes a snapshot, which is built when it first runs.
    Status AddGraph(uint32_t id, const Graph& graph, const std::map<AscendString, AscendString>& = {}) {
        return capi::StatusOf(GeAddDraft(handle_, id, graph.Handle()));
    }
    template <typename = void>
    Status AddGraph(uint32_t id, const Graph& graph, const std::map<std::string, std::string>&) {
        return AddGraph(id, graph);
    }
    Status RemoveGraph(uint32_t id) { return capi::StatusOf(GeRemoveDraft(handle_, id)); }
    bool IsGraphNeedRebuild(uint32_t id) { return !GeIsDraftBuilt(handle_, id); }

    // The feed of a RefData input takes its new value.
    Status RunGraph(uint32_t id, const std::vector<Tensor>& inputs, std::vector<Tensor>& outputs) {
        std::vector<GeTensor*> feeds;
        for (const Tensor& input : inputs) feeds.push_back(input.Handle());
        std::vector<Tensor> results;
        return Give(GeRunDraft(handle_, id, feeds.data(), feeds.size(), capi::SinkOf(results)), results, outputs);
    }

    // In training mode, the function under "Save" gets the tensors of each Save that runs.
    Status RegisterCallBackFunc(capi::Text key, const session::pCallBackFunc& callback) {
        const GeCallback any = reinterpret_cast<GeCallback>(callback);
        return capi::StatusOf(GeRegisterCallback(handle_, key.text, CallBackWith, any));
    }

    Status GetVariables(const std::vector<AscendString>& names, std::vector<Tensor>& values) {
        std::vector<const char*> texts;
        for (const AscendString& name : names) texts.push_back(name.GetString());
        std::vector<Tensor> found;
        return Give(GeGetVariables(handle_, texts.data(), texts.size(), capi::SinkOf(found)), found, values);
    }
    // Writes every variable that has a value to a safetensors file, in one step.
    Status SaveVariables(capi::Text path) {
        return capi::StatusOf(GeSaveVariables(GeGetInnerSession(handle_), path.text));
    }
    // Sets all the variables that the file names, or none. Each must be one that a graph has.
    Status LoadVariables(capi::Text path) {
        return capi::StatusOf(GeLoadVariables(GeGetInnerSession(handle_), path.text));
    }

private:
    static Status Give(GeStatus status, std::vector<Tensor>& found, std::vector<Tensor>& results) {
        if (status == GE_OK) results.swap(found);
        return capi::StatusOf(status);
    }

    // No exception may pass through the library.
    static uint32_t CallBackWith(GeCallback callback, uint32_t id, const char* const* names,
                                 GeTensor* const* tensors, size_t count) {
        try {
            std::map<AscendString, Tensor> values;
            for (size_t i = 0; i < count; ++i) values.emplace(names[i], Tensor::Adopt(tensors[i]));
            return reinterpret_cast<session::pCallBackFunc>(callback)(id, values);
        } catch (...) {
            return FAILED;
        }
    }

    GeDraftSession* handle_;
};

}  // namespace ge
