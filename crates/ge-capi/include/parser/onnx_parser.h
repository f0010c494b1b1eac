// Reads an ONNX model into a graph.
#pragma once

#include <graph/graph.h>

namespace ge {

// The options `input_shape`, `out_nodes` and `output` are obeyed.
inline graphStatus aclgrphParseONNX(const char* model_file,
                                    const std::map<AscendString, AscendString>& options,
                                    Graph& graph) {
    return capi::StatusOf(GeParseModel("ONNX", model_file, capi::Options(options), graph.Handle()));
}

}  // namespace ge
