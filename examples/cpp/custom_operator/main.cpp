// Loads a library of prototypes, whose functions then verify and infer the nodes of a graph.
#include <dlfcn.h>

#include "acl/acl.h"
#include "all_ops.h"
#include "files.h"
#include "ge_api.h"
#include "ge_ir_build.h"

using namespace ge;

static const std::map<AscendString, AscendString> kNoOptions;
static const TensorDesc kMatrix({6, 4});

static Operator Input(const char* name, const TensorDesc& desc) {
    auto input = op::Data(name);
    input.update_output_desc_y(desc);
    return input;
}

static Graph Sum(const TensorDesc& second) {
    const Operator a = Input("a", kMatrix), b = Input("b", second);
    Operator sum = OperatorFactory::CreateOperator("sum", "Add").SetInput("x1", a).SetInput("x2", b);
    return Graph("sum").SetInputs({a, b}).SetOutputs({sum});
}

static Graph FlattenedBestRows(int count) {
    const Operator x = Input("x", kMatrix);
    Operator rows = OperatorFactory::CreateOperator("rows", "BestRows").SetInput("x", x);
    rows.SetAttr("count", count);
    auto flat = op::FlattenV2().set_input_x(rows).set_attr_axis(0);
    return Graph("rows").SetInputs({x}).SetOutputs({flat});
}

static int64_t OutputLength(const ModelBufferData& built) {
    uint32_t model = 0;
    CHECK(aclmdlLoadFromMem(built.data.get(), built.length, &model));
    aclmdlDesc* desc = aclmdlCreateDesc();
    aclmdlIODims shape;
    CHECK(aclmdlGetDesc(desc, model));
    CHECK(aclmdlGetOutputDims(desc, 0, &shape));
    CHECK(aclmdlDestroyDesc(desc));
    CHECK(aclmdlUnload(model));
    return shape.dims[0];
}

int main() {
    if (!dlopen("libmy_prototypes.so", RTLD_NOW)) Fail(dlerror());

    ModelBufferData model;
    CHECK(aclgrphBuildModel(FlattenedBestRows(3), kNoOptions, model));
    if (OutputLength(model) != 3 * 4) Fail("the inferred shape");
    std::puts("three rows of four reach the next node as twelve values");

    std::puts("two graphs that the verifiers refuse:");
    if (aclgrphBuildModel(FlattenedBestRows(7), kNoOptions, model) == GRAPH_SUCCESS) Fail("7 rows");
    if (aclgrphBuildModel(Sum(TensorDesc({4})), kNoOptions, model) == GRAPH_SUCCESS) Fail("a row");

    Session session(kNoOptions);
    std::vector<Tensor> results;
    CHECK(session.AddGraph(0, Sum(kMatrix)));
    CHECK(session.RunGraph(0, {Load("a", kMatrix), Load("b", kMatrix)}, results));
    Compare("sum", results[0].GetData(), results[0].GetSize());
}
