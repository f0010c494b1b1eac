// Checks the C++ functions, then prints the two halves of relu(x @ w + 1), swapped.
#include <ge/es_all.hpp>

#include "running.hpp"

using namespace ge::es;
using ge::Tensor;

static ge::Graph Scaled(double factor) {
    EsGraphBuilder builder("branch");
    return *builder.BuildAndReset({builder.CreateInput(0) * factor});
}

static void SubgraphsAndOperators() {
    EsGraphBuilder builder;
    auto x = builder.CreateInput(0);
    auto picked = Case(1, {(10 - -x) / 2}, -1, {Scaled(2), Scaled(3)});
    auto top = TopKV2(Reshape(picked.at(0), {1, -1}), 2);
    EXPECT(FirstResult(*builder.BuildAndReset({top.values}), {Tensor::Of<float>({2, 6, 4}, {3})}) ==
           (Floats{24, 21}));
}

static void ANumberInASubgraphTakesTheOwnersType() {
    EsGraphBuilder half("half"), builder;
    auto branch = half.BuildAndReset({half.CreateInput(0) / 2});
    auto halved = Case(0, {builder.CreateScalar(int32_t{7})}, -1, {*branch}).at(0);
    EXPECT(FirstResult(*builder.BuildAndReset({halved * 1.0}), {}) == Floats{3});
}

static void ATensorKeepsItsBuilderAlive() {
    auto x = EsGraphBuilder("gone").CreateInput(0);
    EXPECT(Relu(x, "named").SetAttrForNode("stage", 2).Handle());
}

static void ErrorsNameTheLine() {
    EsGraphBuilder builder, other;
    auto x = builder.CreateInput(0, "x", ge::DT_FLOAT, ge::FORMAT_ND, {2, 3});
    EXPECT(Throws([&] { x + other.CreateScalar(1.0f); }, "another builder"));
    EXPECT(Throws([&] { x + EsTensorHolder(); }, "holds no tensor"));
    EXPECT(Throws([&] { Relu(1.0); }, "must be the builder"));
    EXPECT(Throws([&] { other.SetOutput(x, 0); }, "not a tensor of this builder"));
    x.AddControlEdge({NoOp(builder)});
    const int line = __LINE__;
    auto product = MatMul(x, x);
    auto sum = x + builder.CreateVector<float>({1, 2});
    EXPECT(builder.BuildAndReset({product, sum})->Check() == ge::GRAPH_FAILED);
    EXPECT(Has(ge::GEGetErrorMsg(), "functions.cpp:" + std::to_string(line + 1) + ", MatMul"));
    EXPECT(Has(ge::GEGetErrorMsg(), "functions.cpp:" + std::to_string(line + 2) + ", Add"));
}

int main() {
    SubgraphsAndOperators();
    ANumberInASubgraphTakesTheOwnersType();
    ATensorKeepsItsBuilderAlive();
    ErrorsNameTheLine();

    std::unique_ptr<ge::Graph> graph;
    {
        EsGraphBuilder builder("same");
        auto x = builder.CreateInput(0, "x", ge::DT_FLOAT, ge::FORMAT_ND, {2, 3});
        auto halves = Split(1, Relu(MatMul(x, builder.CreateConst(kW, {3, 2})) + 1), 2);
        graph = builder.BuildAndReset({ConcatV2({halves[1], halves[0]}, 0)});
    }
    for (float value : FirstResult(*graph, {Tensor::Of(kX, {2, 3})})) printf("%g\n", value);
}
