// Checks the operator classes, then prints the two halves of relu(x @ w + 1), swapped.
#include <ge/all_ops.h>

#include "running.hpp"

using namespace ge;

template <typename T>
static op::Const Value(const std::vector<T>& values, const Shape& shape = {}) {
    return op::Const().set_attr_value(Tensor::Of(values, shape));
}

static void Convolution() {
    auto x = op::Data("x");
    auto conv = op::Conv2D()
                    .set_input_x(x)
                    .set_input_filter(Value<float>({1, 10}, {1, 2, 1, 1}))
                    .set_attr_strides({1, 1, 1, 1})
                    .set_attr_pads({0, 0, 0, 0});
    EXPECT(conv.update_input_desc_x(TensorDesc(UNKNOWN_RANK, FORMAT_NCHW)) == GRAPH_SUCCESS);
    const Graph graph = Graph("conv").SetInputs({x}).SetOutputs({conv});
    EXPECT(FirstResult(graph, {Tensor::Of<float>({1, 2, 3, 4}, {1, 2, 1, 2})}) == (Floats{31, 42}));
}

template <typename Unary>
static Graph Branch() {
    auto x = op::Data("inner").set_attr_index(0);
    return Graph("branch").SetInputs({x}).SetOutputs({Unary().set_input_x(x)});
}

static void Subgraphs() {
    auto x = op::Data("x");
    auto first = op::If()
                     .set_input_cond(Value<bool>({false}))
                     .create_dynamic_input_input(1)
                     .set_dynamic_input_input(0, x)
                     .create_dynamic_output_output(1)
                     .set_subgraph_builder_then_branch(Branch<op::Square>)
                     .set_subgraph_builder_else_branch(Branch<op::Neg>);
    auto second = op::Case()
                      .set_input_branch_index(Value<int32_t>({0}))
                      .create_dynamic_input_input(1)
                      .set_dynamic_input_input(0, first, "output0")
                      .create_dynamic_output_output(1)
                      .create_dynamic_subgraph_branches(1)
                      .set_dynamic_subgraph_builder_branches(0, Branch<op::Relu>);
    const Graph graph = Graph().SetInputs({x}).SetOutputs({second});
    EXPECT(FirstResult(graph, {Tensor::Of<float>({2, -3}, {2})}) == (Floats{0, 3}));
}

static void VariablesAndControlEdges() {
    auto total = op::Variable("total");
    total.update_output_desc_y(TensorDesc({2}));
    auto assign = op::Assign().set_input_ref(total).set_input_value(Value<float>({5, 6}, {2}));
    auto read =
        op::Identity().set_input_x(total).AddControlInput(op::NoOp().AddControlInput(assign));
    EXPECT(FirstResult(Graph().SetOutputs({read}), {}) == (Floats{5, 6}));
    auto preset = op::Variable("preset").set_attr_value(Tensor::Of<float>({7}, {1}));
    EXPECT(FirstResult(Graph().SetOutputs({op::Neg().set_input_x(preset)}), {}) == Floats{-7});
}

static void Checkpoints() {
    auto steps = op::Variable("steps").set_attr_value(Tensor::Of<float>({0}, {1}));
    auto step = op::AssignAdd().set_input_ref(steps).set_input_value(Value<float>({1}, {1}));
    Graph graph;
    graph.SetOutputs({step});
    Session first, resumed;
    std::vector<Tensor> results;
    EXPECT(first.AddGraph(0, graph) == SUCCESS && first.RunGraph(0, {}, results) == SUCCESS);
    EXPECT(first.SaveVariables("steps.safetensors") == SUCCESS);
    EXPECT(resumed.LoadVariables("steps.safetensors") != SUCCESS && Has(GEGetErrorMsg(), "steps"));
    EXPECT(resumed.AddGraph(0, graph) == SUCCESS);
    EXPECT(resumed.LoadVariables("steps.safetensors") == SUCCESS);
    EXPECT(resumed.RunGraph(0, {}, results) == SUCCESS && results[0].Values<float>() == Floats{2});
}

static void Faults() {
    const auto refused = [](const Operator& output, const char* reason) {
        return Graph().SetOutputs({output}).Check() != SUCCESS && Has(GEGetErrorMsg(), reason);
    };
    EXPECT(refused(op::Relu(), "`x`"));
    EXPECT(refused(op::AddN().create_dynamic_input_x(1), "`x"));
    EXPECT(refused(op::If().create_dynamic_output_output(1), "`then_branch` is not set"));
    auto looped = op::Relu("looped");
    EXPECT(refused(looped.set_input_x(op::Neg().set_input_x(looped)), "cycle"));
    EXPECT(Graph().Check() != SUCCESS && Has(GEGetErrorMsg(), "empty"));
}

static void ALongChainNeedsNoDeepStack(int length) {
    Operator last = Value<float>({1});
    for (int i = 0; i < length; ++i) last = op::Neg().set_input_x(last);
    EXPECT(Graph().SetOutputs({last}).Handle());
}

int main(int argc, char** argv) {
    Convolution();
    Subgraphs();
    VariablesAndControlEdges();
    Checkpoints();
    Faults();
    ALongChainNeedsNoDeepStack(argc > 1 ? atoi(argv[1]) : 10);

    auto x = op::Data("x");
    x.update_input_desc_x(TensorDesc({2, 3}, FORMAT_ND, DT_FLOAT));
    auto product = op::MatMul().set_input_x1(x).set_input_x2(Value(kW, {3, 2}));
    auto y =
        op::Relu().set_input_x(op::Add().set_input_x1(product).set_input_x2(Value<float>({1})));
    auto halves = op::Split()
                      .set_input_split_dim(Value<int32_t>({1}))
                      .set_input_x(y)
                      .create_dynamic_output_y(2);
    auto swapped = op::ConcatV2()
                       .create_dynamic_input_x(2)
                       .set_dynamic_input_x(0, halves, "y1")
                       .set_dynamic_input_x(1, halves, "y0")
                       .set_input_concat_dim(Value<int32_t>({0}));
    Graph graph("same");
    graph.SetInputs({x}).SetOutputs({swapped});
    for (float value : FirstResult(graph, {Tensor::Of(kX, {2, 3})})) printf("%g\n", value);
}
