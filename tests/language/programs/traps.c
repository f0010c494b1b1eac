/* Saves a graph of the operators of traps.h. */
#include <math.h>

#include "es_traps.h"
#include "expect.h"

int main(void) {
    EsCGraphBuilder* builder = EsCreateGraphBuilder("traps");
    const int64_t seven = 7;
    const GeInts rows[] = {{&seven, 1}, {NULL, 0}};
    const char* strings[] = {"c"};
    const uint8_t zero = 0;
    EsNameNextNode("every");
    EsCTensorHolder* x = EsEveryType(INT64_MIN, -INFINITY, NULL, true, NULL, GE_DT_BF16, NULL, NULL,
                                     &zero, 1, NULL, 0, NULL, 0, strings, 1, NULL, 0, NULL, 0, NULL,
                                     0, rows, 2, NULL, 0, NULL, 0, builder);
    EsCTensorHolder* called = EsCall(x);
    EsNameNextNode("quoted");
    EsCTensorHolder* y = EsQuoted(called, NULL, NULL, 0);
    GeHolders members =
        EsKeywords(y, y, y, NULL, x, 2, 1, 0, NULL, 0, 0, GE_DT_INT8, NULL, 0, 0).ref;
    EXPECT(members.count == 2 && EsSetGraphOutput(members.tensors[1], 0) == GE_OK);
    EsCGraph* graph = EsBuildGraphAndReset(builder);
    EXPECT(GeCheckGraph(graph) == GE_UNSUPPORTED && GeSaveGraph(graph, "traps.air") == GE_OK);
    EsDestroyGraphBuilder(builder);
    GeDestroyGraph(graph);
    return 0;
}
