// An optional input is left out by passing nullptr, or by ending the call before it.
#include <cmath>
#include <ge/es_all.hpp>
#include <iostream>

using namespace ge::es;

static std::unique_ptr<ge::Graph> MakeBatchNormGraph() {
    EsGraphBuilder builder("optional_input");
    auto x = builder.CreateInput(0, "x", ge::DT_FLOAT, ge::FORMAT_NHWC, {2, 1, 1, 2});
    auto scale = builder.CreateVector<float>({3, 1});
    auto offset = builder.CreateVector<float>({3, 0});

    // Without `mean` and `variance`, the batch's own are used.
    auto training = BatchNorm(x, scale, offset, nullptr, nullptr, /*epsilon=*/0);
    auto inference = BatchNorm(x, scale, offset, {1.0, 0.0}, {4.0, 16.0}, /*epsilon=*/0, "NHWC",
                               /*is_training=*/false);
    return builder.BuildAndReset({training.y, inference.y});
}

int main() {
    const auto graph = MakeBatchNormGraph();
    const auto x = ge::Tensor::Of<float>({1, 2, 3, 6}, {2, 1, 1, 2}, ge::FORMAT_NHWC);
    ge::Session session;
    std::vector<ge::Tensor> results;
    if (graph->DumpToFile(ge::Graph::DumpFormat::kOnnx, "optional_input") != ge::SUCCESS ||
        session.AddGraph(0, *graph) != ge::SUCCESS ||
        session.RunGraph(0, {x}, results) != ge::SUCCESS) {
        std::cerr << ge::GEGetErrorMsg() << "\n";
        return 1;
    }

    // (x - mean) / sqrt(variance) * scale + offset. The batch has means 2, 4 and variances 1, 4.
    const float expected[2][4] = {{0, -1, 6, 1}, {3, 0.5, 6, 1.5}};
    bool agrees = true;
    for (size_t output = 0; output < 2; ++output) {
        const auto y = results[output].Values<float>();
        for (size_t i = 0; i < 4; ++i) {
            std::cout << y.at(i) << (i < 3 ? " " : "\n");
            agrees &= std::fabs(y.at(i) - expected[output][i]) < 1e-5;
        }
    }
    return agrees ? 0 : 1;
}
