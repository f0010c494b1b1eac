// Saves a graph of the operators of traps.h, made by their classes or by their functions.
#include "traps.h"

#include "es_traps.hpp"
#include "running.hpp"

using namespace ge;

static Graph ByClasses() {
    const NamedAttrs inner = NamedAttrs("inner").SetAttr("depth", 2);
    auto x =
        op::EveryType("every").set_attr_rows({{7}, {}}).set_attr_strings({"c"}).set_attr_a_bytes(
            {0});
    x.set_attr_a_named(NamedAttrs("outer").SetAttr("inner", inner)).set_attr_groups({inner, inner});
    x.set_attr_tensors({Tensor::Of<float>({1}, {})});
    auto y = op::Quoted("quoted").set_input_x(op::Call().set_input_x(x));
    auto last = op::Keywords().set_input_else(y).set_input_self(y).set_input_inputs(y);
    last.set_input_linux(x).create_dynamic_output_ref(2).set_attr_type(DT_INT8);
    return Graph("traps").SetOutputs({{last, {4}}});
}

static Graph ByFunctions() {
    es::EsGraphBuilder builder("traps");
    auto x =
        es::EveryType(INT64_MIN, -INFINITY, "", true, {}, DT_BF16, {}, "a", {0}, {0}, {0.25f},
                      {"c"}, {true, false}, {}, {DT_INT8}, {{7}, {}}, {}, {}, {builder, "every"});
    auto y = es::Quoted(es::Call(x));
    return *builder.BuildAndReset(
        {es::Keywords(y, y, 1.0, nullptr, x, 2, 1, 0, {}, 0, DT_INT8).ref[1]});
}

int main(int argc, char**) {
    if ((argc > 1 ? ByClasses() : ByFunctions()).SaveToFile("traps.air") == SUCCESS) return 0;
    fprintf(stderr, "%s\n", GEGetErrorMsg().c_str());
    return 1;
}
