// A control edge orders two nodes that pass no data to each other.
#include <ge/es_all.hpp>
#include <iostream>

using namespace ge::es;

static std::unique_ptr<ge::Graph> MakeControlEdgeGraph() {
    EsGraphBuilder builder("control_edge");
    auto x = builder.CreateInput(0, "x");
    auto total = builder.CreateVariable(0, "total", ge::Tensor::Of<float>({1, 2}, {2}));

    // The read is made first, so only the edge makes it wait for the write.
    auto doubled = total * 2;
    doubled.AddControlEdge({AssignAdd(total, x)});
    return builder.BuildAndReset({doubled});
}

int main() {
    const auto graph = MakeControlEdgeGraph();
    ge::Session session;
    std::vector<ge::Tensor> results;
    if (graph->DumpToFile(ge::Graph::DumpFormat::kOnnx, "control_edge") != ge::SUCCESS ||
        session.AddGraph(0, *graph) != ge::SUCCESS ||
        session.RunGraph(0, {ge::Tensor::Of<float>({10, 20}, {2})}, results) != ge::SUCCESS) {
        std::cerr << ge::GEGetErrorMsg() << "\n";
        return 1;
    }
    const auto doubled = results[0].Values<float>();
    std::cout << doubled.at(0) << " " << doubled.at(1) << "\n";
    return doubled == std::vector<float>{22, 44} ? 0 : 1;
}
