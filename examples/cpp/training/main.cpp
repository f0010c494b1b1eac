// Trains a small CNN in a session, with one graph to initialise, one to step and one to checkpoint.
#include "all_ops.h"
#include "files.h"
#include "ge_api.h"

using namespace ge;

enum GraphId { kInit, kStep, kCheckpoint };

static const std::map<std::string, TensorDesc> kWeights = {
    {"filter", TensorDesc({3, 3, 1, 4}, FORMAT_HWCN)}, {"dense", TensorDesc({64, 3})}};

// A session finds a variable by its name, so each graph makes an operator of its own for it.
static Operator Variable(const std::string& weight, const std::string& suffix = "") {
    auto variable = op::Variable(weight + suffix);
    variable.update_output_desc_y(kWeights.at(weight));
    return variable;
}

template <typename T>
static Operator Constant(const std::vector<T>& values, DataType type) {
    const TensorDesc desc({int64_t(values.size())}, FORMAT_ND, type);
    const uint8_t* bytes = reinterpret_cast<const uint8_t*>(values.data());
    return op::Constant().set_attr_value(Tensor(desc, bytes, values.size() * sizeof(T)));
}

static Graph Init() {
    std::vector<Operator> variables;
    for (const auto& weight : kWeights) {
        auto first = op::Constant().set_attr_value(Load(weight.first, weight.second));
        variables.push_back(Variable(weight.first));
        op::Assign().set_input_ref(variables.back()).set_input_value(first);
        variables.push_back(Variable(weight.first, "/velocity"));
        op::Assign().set_input_ref(variables.back()).set_input_value(op::ZerosLike().set_input_x(first));
    }
    return Graph("init").SetInputs(variables).SetOutputs({});
}

// Nothing reads the update, and it still runs.
static void Update(const std::string& name, const Operator& weight, const Operator& gradient) {
    op::ApplyMomentum()
        .set_input_var(weight)
        .set_input_accum(Variable(name, "/velocity"))
        .set_input_lr(Constant<float>({0.005f}, DT_FLOAT))
        .set_input_grad(gradient)
        .set_input_momentum(Constant<float>({0.9f}, DT_FLOAT));
}

static Graph Step() {
    auto images = op::Data("images"), labels = op::Data("labels");
    const Operator filter = Variable("filter"), dense = Variable("dense");
    const std::vector<int64_t> strides = {1, 1, 1, 1}, pads = {0, 0, 0, 0};

    auto sums = op::Conv2D().set_input_x(images).set_input_filter(filter);
    sums.set_attr_strides(strides).set_attr_pads(pads);
    auto features = op::Relu().set_input_x(sums);
    auto rows = op::Flatten().set_input_x(features);
    auto logits = op::MatMul().set_input_x1(rows).set_input_x2(dense);
    auto loss = op::SoftmaxCrossEntropyWithLogits().set_input_features(logits).set_input_labels(labels);

    auto by_dense = op::MatMul().set_input_x1(rows).set_input_x2_by_name(loss, "backprop");
    by_dense.set_attr_transpose_x1(true);
    auto by_rows = op::MatMul().set_input_x1_by_name(loss, "backprop").set_input_x2(dense);
    by_rows.set_attr_transpose_x2(true);
    auto by_features = op::Reshape().set_input_x(by_rows).set_input_shape(Constant<int32_t>({8, 4, 4, 4}, DT_INT32));
    auto by_sums = op::ReluGrad().set_input_gradients(by_features).set_input_features(sums);
    auto by_filter = op::Conv2DBackpropFilterD().set_input_x(images).set_input_out_backprop(by_sums);
    by_filter.set_attr_filter_size({3, 3, 1, 4}).set_attr_strides(strides).set_attr_pads(pads);
    by_filter.update_output_desc_y(TensorDesc(Shape(), FORMAT_HWCN));

    Update("dense", dense, by_dense);
    Update("filter", filter, by_filter);
    return Graph("step").SetInputs({images, labels}).SetOutputs({loss});
}

static Graph Checkpoint() {
    auto save = op::Save().create_dynamic_input_tensors(kWeights.size());
    std::vector<Operator> variables;
    for (const auto& weight : kWeights) {
        variables.push_back(Variable(weight.first));
        save.set_dynamic_input_tensors(variables.size() - 1, variables.back());
    }
    return Graph("checkpoint").SetInputs(variables);
}

static uint32_t CompareWeights(uint32_t, const std::map<AscendString, Tensor>& weights) {
    for (const auto& weight : weights) {
        const std::string name = std::string("trained_") + weight.first.GetString();
        Compare(name, weight.second.GetData(), weight.second.GetSize());
    }
    return 0;
}

int main() {
    const std::map<AscendString, AscendString> options = {{"ge.exec.deviceId", "0"}, {"ge.graphRunMode", "1"}};
    CHECK(GEInitialize(options));
    {
        Session session(options);
        CHECK(session.RegisterCallBackFunc("Save", CompareWeights));
        CHECK(session.AddGraph(kInit, Init()));
        CHECK(session.AddGraph(kStep, Step()));
        CHECK(session.AddGraph(kCheckpoint, Checkpoint()));

        const std::vector<Tensor> batch = {Load("images", TensorDesc({8, 6, 6, 1}, FORMAT_NHWC)),
                                           Load("labels", TensorDesc({8, 3}))};
        std::vector<Tensor> results;
        CHECK(session.RunGraph(kInit, {}, results));
        for (int step = 0; step < 20; ++step) CHECK(session.RunGraph(kStep, batch, results));
        Compare("last_losses", results[0].GetData(), results[0].GetSize());
        CHECK(session.RunGraph(kCheckpoint, {}, results));
    }
    CHECK(GEFinalize());
}
