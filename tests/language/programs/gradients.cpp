// Prints the gradient of 2 * x * x.
#include <ge/es.hpp>
#include <iostream>

int main() {
    ge::es::EsGraphBuilder builder("slope");
    auto x = builder.CreateInput(0, "x", ge::DT_FLOAT, ge::FORMAT_ND, {2});
    auto graph = builder.BuildAndReset(ge::es::Gradients({2 * x * x}, {x}));

    ge::Session session;
    std::vector<ge::Tensor> results;
    if (session.AddGraph(0, *graph) != ge::SUCCESS ||
        session.RunGraph(0, {ge::Tensor::Of<float>({3, -1}, {2})}, results) != ge::SUCCESS) {
        return 1;
    }
    for (float value : results[0].Values<float>()) std::cout << value << "\n";
}
