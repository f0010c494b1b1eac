/* Prints the gradient of 2 * x * x. */
#include <ge/es_all.h>

#include "expect.h"

int main(void) {
    const float values[] = {3, -1};
    const int64_t dims[] = {2};
    const GeTensorDesc desc = {GE_DT_FLOAT, GE_FORMAT_ND, dims, 1};

    EsCGraphBuilder* builder = EsCreateGraphBuilder("slope");
    EsCTensorHolder* x = EsCreateGraphInput(builder, 0, "x", NULL, &desc);
    EsCTensorHolder *y = EsMul(x, x), *weight = EsCreateScalarFloat(builder, 2), *missing = NULL;
    EXPECT(!EsGradients(NULL, 0, &x, 1, NULL) && !EsGradients(&y, 1, &missing, 1, NULL));
    const GeHolders* slopes = EsGradients(&y, 1, &x, 1, &weight);
    EXPECT(slopes && slopes->count == 1 && EsSetGraphOutput(slopes->tensors[0], 0) == GE_OK);
    EsCGraph* graph = EsBuildGraphAndReset(builder);
    EsDestroyGraphBuilder(builder);

    GeSession* session = GeCreateSession();
    GeTensor *feed = GeCreateTensor(desc, values, sizeof values), *result = NULL;
    EXPECT(GeAddGraph(session, 0, graph) == GE_OK);
    EXPECT(GeRunGraph(session, 0, &feed, 1, &result, 1) == GE_OK);
    for (size_t i = 0; i < 2; ++i) printf("%g\n", ((const float*)GeGetTensorData(result))[i]);
    GeDestroyTensor(result);
    GeDestroyTensor(feed);
    GeDestroySession(session);
    GeDestroyGraph(graph);
    return 0;
}
