// What the cases share. It is C++11, as they are.
#pragma once

#include "../expect.h"
#include "acl/acl.h"
#include "all_ops.h"
#include "ge/ge_api.h"
#include "ge/ge_ir_build.h"

using Dims = std::vector<int64_t>;
using Floats = std::vector<float>;
using Opts = std::map<ge::AscendString, ge::AscendString>;
using Tensors = std::vector<ge::Tensor>;

inline ge::Tensor Of(const Floats& values, const ge::Shape& shape, ge::Format format = ge::FORMAT_ND) {
    return ge::Tensor::Of(values, shape, format);
}

inline ge::op::Const Value(const ge::Tensor& value) { return ge::op::Const().set_attr_value(value); }

inline ge::op::Data Input(const char* name, const ge::Shape& shape) {
    auto input = ge::op::Data(name);
    input.update_input_desc_x(ge::TensorDesc(shape));
    return input;
}

inline bool Says(const char* words) { return ge::GEGetErrorMsg().find(words) != std::string::npos; }

inline std::vector<Floats> Results(ge::Session& session, uint32_t id, const Tensors& feeds = {}) {
    Tensors results;
    EXPECT(session.RunGraph(id, feeds, results) == ge::SUCCESS);
    std::vector<Floats> values;
    for (const ge::Tensor& result : results) values.push_back(result.Values<float>());
    return values;
}

inline std::vector<Floats> Results(const ge::Graph& graph, const Tensors& feeds = {}) {
    ge::Session session(Opts{});
    EXPECT(session.AddGraph(0, graph) == ge::SUCCESS);
    return Results(session, 0, feeds);
}

inline bool Gives(const ge::Graph& graph, const Tensors& feeds, const Floats& wanted) {
    return Results(graph, feeds) == std::vector<Floats>{wanted};
}

inline ge::ModelBufferData Built(const ge::Graph& graph, const Opts& options = {}) {
    ge::ModelBufferData model = {};
    EXPECT(aclgrphBuildModel(graph, options, model) == ge::GRAPH_SUCCESS);
    return model;
}

// A dataset over vectors of its own.
struct Dataset {
    Dataset(std::initializer_list<Floats> contents) : values(contents) {
        for (Floats& one : values) {
            buffers.push_back(aclCreateDataBuffer(one.data(), one.size() * sizeof(float)));
            EXPECT(aclmdlAddDatasetBuffer(handle, buffers.back()) == ACL_SUCCESS);
        }
    }
    ~Dataset() {
        for (aclDataBuffer* buffer : buffers) EXPECT(aclDestroyDataBuffer(buffer) == ACL_SUCCESS);
        EXPECT(aclmdlDestroyDataset(handle) == ACL_SUCCESS);
    }
    std::vector<Floats> values;
    std::vector<aclDataBuffer*> buffers;
    aclmdlDataset* handle = aclmdlCreateDataset();
};

struct Loaded {
    explicit Loaded(const ge::ModelBufferData& model) {
        EXPECT(aclmdlLoadFromMem(model.data.get(), model.length, &id) == ACL_SUCCESS);
        EXPECT(aclmdlGetDesc(desc, id) == ACL_SUCCESS);
    }
    ~Loaded() { EXPECT(aclmdlUnload(id) == ACL_SUCCESS && aclmdlDestroyDesc(desc) == ACL_SUCCESS); }

    Dims DimsOf(aclError (*get)(const aclmdlDesc*, size_t, aclmdlIODims*), size_t index = 0) const {
        aclmdlIODims dims;
        EXPECT(get(desc, index, &dims) == ACL_SUCCESS);
        return Dims(dims.dims, dims.dims + dims.dimCount);
    }
    aclError Run(const Dataset& inputs, Dataset& outputs) const {
        return aclmdlExecute(id, inputs.handle, outputs.handle);
    }
    uint32_t id = 0;
    aclmdlDesc* desc = aclmdlCreateDesc();
};

// a - b, whose inputs are given in the other order than their indices say.
inline ge::Graph Difference(const ge::Shape& shape) {
    auto a = Input("a", shape).set_attr_index(1), b = Input("b", shape).set_attr_index(0);
    auto y = ge::op::Sub("y").set_input_x1(a).set_input_x2(b);
    return ge::Graph("difference").SetInputs({a, b}).SetOutputs({y});
}
