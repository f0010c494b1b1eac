// TensorFlow's models are not read here: the call fails, and says so.
#pragma once

#include <graph/graph.h>

namespace ge {

inline graphStatus aclgrphParseTensorFlow(const char* model_file, Graph& graph) {
    return capi::StatusOf(GeParseModel("TensorFlow", model_file, {nullptr, 0}, graph.Handle()));
}

}  // namespace ge
