// Caffe's models are not read here: the call fails, and says so.
#pragma once

#include <graph/graph.h>

namespace ge {

inline graphStatus aclgrphParseCaffe(const char* model_file, const char* /*weights*/, Graph& graph) {
    return capi::StatusOf(GeParseModel("Caffe", model_file, {nullptr, 0}, graph.Handle()));
}

}  // namespace ge
