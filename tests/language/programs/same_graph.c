/* Prints the two halves of relu(x @ w + 1), swapped. */
#include <ge/es_all.h>

#include "expect.h"

int main(void) {
    const float x_values[] = {1, -2, 3, 0.5f, 4, -1}, w_values[] = {1, 2, -1, 0.5f, 0.25f, -3};
    const int64_t x_dims[] = {2, 3}, w_dims[] = {3, 2};
    const GeTensorDesc x_desc = {GE_DT_FLOAT, GE_FORMAT_ND, x_dims, 2};
    const GeTensorDesc w_desc = {GE_DT_FLOAT, GE_FORMAT_ND, w_dims, 2};
    GeTensor* feed = GeCreateTensor(x_desc, x_values, sizeof x_values);
    GeTensor* weights = GeCreateTensor(w_desc, w_values, sizeof w_values);

    EsCGraphBuilder* builder = EsCreateGraphBuilder("same");
    EsCTensorHolder* x = EsCreateGraphInput(builder, 0, "x", NULL, &x_desc);
    EsCTensorHolder* product = EsMatMul(x, EsCreateConst(builder, weights), NULL, false, false);
    EsCTensorHolder* y = EsRelu(EsAdd(product, EsCreateScalarFloat(builder, 1)));
    GeHolders halves = EsSplit(EsCreateScalarInt64(builder, 1), y, 2, -1);
    EXPECT(halves.count == 2);
    EsCTensorHolder* swapped[] = {halves.tensors[1], halves.tensors[0]};
    EXPECT(EsSetGraphOutput(EsConcatV2(swapped, 2, EsCreateScalarInt64(builder, 0), -1), 0) ==
           GE_OK);
    EsCGraph* graph = EsBuildGraphAndReset(builder);
    EsDestroyGraphBuilder(builder);
    GeDestroyTensor(weights);

    EXPECT(GeCheckGraph(graph) == GE_OK && GeSaveGraph(graph, "same.air") == GE_OK);
    EXPECT(GeDumpGraphToFile(graph, GE_DUMP_ONNX, NULL) == GE_OK);
    GeDestroyGraph(graph);
    graph = GeLoadGraph("same.air");
    GeSession* session = GeCreateSession();
    EXPECT(GeAddGraph(session, 0, graph) == GE_OK);
    GeDestroyGraph(graph);
    GeTensor* result = NULL;
    EXPECT(GeRunGraph(session, 0, &feed, 1, &result, 1) == GE_OK);
    GeDestroySession(session);

    for (size_t i = 0; i < GeGetTensorSize(result) / sizeof(float); ++i) {
        printf("%g\n", ((const float*)GeGetTensorData(result))[i]);
    }
    GeDestroyTensor(result);
    GeDestroyTensor(feed);
    return 0;
}
