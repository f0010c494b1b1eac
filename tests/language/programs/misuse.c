/* Every bad call fails with a reason, and leaves the builder usable. */
#include <ge/es_all.h>
#include <string.h>

#include "expect.h"

#define FAILS(failed, reason) EXPECT((failed) && strstr(GeLastError(), reason))

static float first(const GeTensor* tensor) { return *(const float*)GeGetTensorData(tensor); }

static void null_handles(void) {
    const GeAttr attr = {"a", GE_ATTR_STRING, "text", 0};
    EXPECT(GeLastStatus() == GE_OK && strlen(GeLastError()) == 0);
    FAILS(!EsCreateGraphBuilder(NULL), "`name` is NULL");
    EXPECT(GeLastStatus() == GE_INVALID_ARGUMENT);
    FAILS(!EsCreateGraphInput(NULL, 0, NULL, NULL, NULL), "`builder` is NULL");
    FAILS(!EsCreateConst(NULL, NULL) && !EsCreateScalarFloat(NULL, 1), "`builder` is NULL");
    FAILS(!EsCreateVariable(NULL, 0, "v", NULL, NULL) && !GeCreateLiteral(NULL, NULL), "NULL");
    FAILS(!EsRelu(NULL), "`x` is NULL");
    FAILS(!EsTopKV2(NULL, NULL, true, -1, true).values, "`x` is NULL");
    FAILS(EsSplit(NULL, NULL, 2, 2).count == 0, "`split_dim` is NULL");
    FAILS(!EsNoOp(NULL), "`owner_builder` is NULL");
    FAILS(EsSetFormat(NULL, GE_FORMAT_ND) && EsSetTensorDesc(NULL, NULL), "`tensor` is NULL");
    FAILS(EsSetNodeAttr(NULL, &attr) && EsSetGraphAttr(NULL, &attr), "`builder` is NULL");
    FAILS(EsAddControlEdge(NULL, NULL, 0) && EsSetGraphOutput(NULL, 0), "`tensor` is NULL");
    FAILS(EsNameNextNode(NULL) && EsLocateNextNode(NULL, 1), "`file` is NULL");
    FAILS(!EsBuildGraphAndReset(NULL), "`builder` is NULL");
    FAILS(GeCheckGraph(NULL) && GeSaveGraph(NULL, "a.air"), "`graph` is NULL");
    FAILS(GeDumpGraphToFile(NULL, 0, NULL) && !GeDumpGraphToString(NULL, 0), "`graph` is NULL");
    FAILS(!GeGetGraphOutputCount(NULL) && !GeLoadGraph(NULL), "`path` is NULL");
    FAILS(GeAddGraph(NULL, 0, NULL) && GeRemoveGraph(NULL, 0), "`session` is NULL");
    FAILS(GeRunGraph(NULL, 0, NULL, 0, NULL, 0), "`session` is NULL");
    FAILS(GeSaveVariables(NULL, "v") && GeLoadVariables(NULL, "v"), "`session` is NULL");
    FAILS(!GeGetTensorData(NULL) && !GeGetTensorSize(NULL) && !GeGetTensorDesc(NULL).dims, "NULL");
    EsDestroyGraphBuilder(NULL);
    GeDestroyGraph(NULL);
    GeDestroySession(NULL);
    GeDestroyString(NULL);
    GeDestroyTensor(NULL);
}

static void bad_tensors(void) {
    const float values[] = {1, 2};
    const int64_t two[] = {2}, unknown[] = {-1};
    FAILS(!GeCreateTensor((GeTensorDesc){GE_DT_FLOAT, GE_FORMAT_ND, two, 1}, values, 4), "8 bytes");
    FAILS(!GeCreateTensor((GeTensorDesc){GE_DT_FLOAT, GE_FORMAT_ND, two, 1}, NULL, 8), "`data`");
    FAILS(!GeCreateTensor((GeTensorDesc){99, GE_FORMAT_ND, two, 1}, values, 8), "not a data type");
    FAILS(!GeCreateTensor((GeTensorDesc){GE_DT_FLOAT, -5, two, 1}, values, 8), "not a format");
    FAILS(!GeCreateTensor((GeTensorDesc){GE_DT_FLOAT, GE_FORMAT_ND, two, 99}, values, 8), "rank");
    FAILS(!GeCreateTensor((GeTensorDesc){GE_DT_FLOAT, GE_FORMAT_ND, unknown, 1}, values, 8),
          "every");
}

/* A run writes one element where it lies, and a run that fails writes none. */
static void failed_writes(void) {
    EsCGraphBuilder* builder = EsCreateGraphBuilder("write");
    EsCTensorHolder* cache = EsCreateGraphInput(builder, 0, "cache", "RefData", NULL);
    EsCTensorHolder* value = EsCreateGraphInput(builder, 1, "value", NULL, NULL);
    EsCTensorHolder* zero = EsCast(EsCreateScalarFloat(builder, 0), GE_DT_INT32);
    EsCTensorHolder* written = EsScatterUpdate(cache, zero, value, false);
    EsCTensorHolder* index = EsCast(value, GE_DT_INT32);
    EXPECT(EsSetGraphOutput(EsGatherV2(written, index, zero, 0, false, false), 0) == GE_OK);
    EsCGraph* graph = EsBuildGraphAndReset(builder);
    GeSession* session = GeCreateSession();
    EXPECT(GeAddGraph(session, 0, graph) == GE_OK);

    static const float zeros[100] = {0}, values[] = {7, 100};
    const int64_t length[] = {100};
    const GeTensorDesc vector = {GE_DT_FLOAT, GE_FORMAT_ND, length, 1};
    const GeTensorDesc scalar = {GE_DT_FLOAT, GE_FORMAT_ND, NULL, 0};
    GeTensor* feeds[2] = {GeCreateTensor(vector, zeros, sizeof zeros), NULL};
    const void* data = GeGetTensorData(feeds[0]);
    for (int fails = 0; fails < 2; fails++) {
        GeTensor* result = NULL;
        feeds[1] = GeCreateTensor(scalar, &values[fails], 4);
        EXPECT((GeRunGraph(session, 0, feeds, 2, &result, 1) != GE_OK) == fails);
        EXPECT(GeGetTensorData(feeds[0]) == data && first(feeds[0]) == 7);
        GeDestroyTensor(result);
        GeDestroyTensor(feeds[1]);
    }
    GeDestroyTensor(feeds[0]);
    GeDestroySession(session);
    GeDestroyGraph(graph);
    EsDestroyGraphBuilder(builder);
}

int main(void) {
    null_handles();
    failed_writes();
    bad_tensors();

    EsCGraphBuilder *builder = EsCreateGraphBuilder("a"), *other = EsCreateGraphBuilder("b");
    EsCTensorHolder* x = EsCreateGraphInput(builder, 0, "x", "RefData", NULL);
    EsCTensorHolder* one = EsCreateScalarFloat(builder, 1);
    const GeAttr untyped = {"a", 99, "", 0};
    FAILS(!EsAdd(x, EsCreateScalarFloat(other, 1)), "another builder");
    EsDestroyGraphBuilder(other);
    FAILS(!EsRelu(EsRelu(EsCreateGraphInput(builder, 0, NULL, NULL, NULL))), "already taken");
    FAILS(!EsCreateGraphInput(builder, 1, "\xff", NULL, NULL), "not UTF-8");
    FAILS(!EsAddN(NULL, 2, -1, builder), "cannot be an array");
    FAILS(EsSplit(one, x, -7, -1).count == 0, "cannot have -7 outputs");
    FAILS(EsSetNodeAttr(x, &untyped), "not a GeAttrType");
    FAILS(!GeAddNode(builder, "Nope", NULL, 0, NULL, 0, NULL, 0, NULL, 0), "no built-in operator");
    FAILS(!GeAddNode(builder, "REG_OP(", NULL, 0, NULL, 0, NULL, 0, NULL, 0), "never closed");
    FAILS(!GeLoadGraph("absent.air") && GeLastStatus() == GE_FILE_ERROR, "absent.air");

    EXPECT(EsNameNextNode("step") == GE_OK);
    EXPECT(EsSetGraphOutput(EsAssignAdd(x, one, false), 0) == GE_OK);
    EsCGraph* graph = EsBuildGraphAndReset(builder);
    FAILS(!EsRelu(x), "built");
    EsDestroyGraphBuilder(builder);
    char* text = GeDumpGraphToString(graph, GE_DUMP_READABLE);
    EXPECT(text && strstr(text, "step") && !strstr(text, "Relu"));
    GeDestroyString(text);
    FAILS(!GeDumpGraphToString(graph, 7), "not a GeDumpFormat");

    const float start = 4;
    GeTensor* feed = GeCreateTensor((GeTensorDesc){GE_DT_FLOAT, GE_FORMAT_ND, NULL, 0}, &start, 4);
    GeTensor *results[2] = {NULL, NULL}, *missing = NULL;
    GeSession* session = GeCreateSession();
    EXPECT(GeAddGraph(session, 3, graph) == GE_OK);
    FAILS(GeRunGraph(session, 4, &feed, 1, results, 1), "4");
    FAILS(GeRunGraph(session, 3, &missing, 1, results, 1), "`inputs` is NULL");
    FAILS(GeRunGraph(session, 3, &feed, 1, NULL, 1), "`outputs`");
    FAILS(GeRunGraph(session, 3, &feed, 1, results, 2), "1 outputs");
    EXPECT(first(feed) == 4 && !results[0]);
    EXPECT(GeRunGraph(session, 3, &feed, 1, results, 1) == GE_OK);
    EXPECT(first(feed) == 5 && first(results[0]) == 5);
    GeDestroyTensor(results[0]);
    GeDestroyTensor(feed);
    GeDestroyGraph(graph);
    GeDestroySession(session);
    return 0;
}
