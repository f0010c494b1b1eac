/*
 * The C interface of ge-rs. <ge/es_all.h> adds one function for each operator.
 *
 * A call that fails returns NULL or a status other than GE_OK, changes nothing, and leaves its
 * reason in GeLastError(). A NULL handle is such a failure, except that the Destroy functions
 * ignore it. Arguments are copied, so none need outlive its call. Text is UTF-8.
 */
#pragma once

#include <ge/enums.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Errors */

typedef int32_t GeStatus;
enum {
    GE_OK = 0,
    GE_INVALID_ARGUMENT = 1, /* a call was given something wrong */
    GE_INVALID_GRAPH = 2,    /* the graph is at fault, or failed as it ran */
    GE_UNSUPPORTED = 3,      /* an operator, mode or type does not run here */
    GE_FILE_ERROR = 4,       /* a file or a prototype cannot be read or written */
    GE_LIMIT = 5,            /* a stated limit, or memory, ran out */
    GE_INTERNAL = 6          /* a fault in ge-rs */
};

/* The status and text of this thread's latest failure. The text lasts until its next. */
GeStatus GeLastStatus(void);
const char* GeLastError(void);

/* Tensors: values in memory */

typedef struct GeTensor GeTensor;

/* A rank of GE_ANY_RANK fits any shape, and a dimension of -1 any size. */
enum { GE_ANY_RANK = -1 };
typedef struct {
    GeDataType data_type;
    GeFormat format;
    const int64_t* dims;
    int64_t rank;
} GeTensorDesc;

/* `size` is in bytes, and must be what `desc` needs. Elements are in row-major order. */
GeTensor* GeCreateTensor(GeTensorDesc desc, const void* data, size_t size);
void GeDestroyTensor(GeTensor* tensor);
/* Gives the same bytes another descriptor. While they do not fit it, using the tensor fails. */
GeStatus GeDescribeTensor(GeTensor* tensor, GeTensorDesc desc);
/* `dims` and the data belong to the tensor. */
GeTensorDesc GeGetTensorDesc(const GeTensor* tensor);
const void* GeGetTensorData(const GeTensor* tensor);
size_t GeGetTensorSize(const GeTensor* tensor);

/* Attributes */

/* Each comment says what GeAttr.data points to. */
typedef int32_t GeAttrType;
enum {
    GE_ATTR_INT = 0,               /* an int64_t */
    GE_ATTR_FLOAT = 1,             /* a float */
    GE_ATTR_BOOL = 2,              /* a bool */
    GE_ATTR_TYPE = 3,              /* a GeDataType */
    GE_ATTR_STRING = 4,            /* characters, up to a zero */
    GE_ATTR_TENSOR = 5,            /* a GeTensor */
    GE_ATTR_NAMED_ATTRS = 6,       /* a GeNamedAttrs */
    GE_ATTR_BYTES = 7,             /* `count` of uint8_t */
    GE_ATTR_LIST_INT = 8,          /* `count` of int64_t */
    GE_ATTR_LIST_FLOAT = 9,        /* `count` of float */
    GE_ATTR_LIST_BOOL = 10,        /* `count` of bool */
    GE_ATTR_LIST_TYPE = 11,        /* `count` of GeDataType */
    GE_ATTR_LIST_STRING = 12,      /* `count` of const char* */
    GE_ATTR_LIST_TENSOR = 13,      /* `count` of GeTensor* */
    GE_ATTR_LIST_NAMED_ATTRS = 14, /* `count` of GeNamedAttrs */
    GE_ATTR_LIST_LIST_INT = 15     /* `count` of GeInts */
};

typedef struct {
    const char* name;
    GeAttrType type;
    const void* data;
    size_t count;
} GeAttr;

typedef struct {
    const char* name;
    const GeAttr* attrs;
    size_t count;
} GeNamedAttrs;

typedef struct {
    const int64_t* values;
    size_t count;
} GeInts;

/* Building. One thread at a time may use a builder and its tensors. */

typedef struct EsCGraphBuilder EsCGraphBuilder;
/* An output of a node. It belongs to its builder, and goes with it. */
typedef struct EsCTensorHolder EsCTensorHolder;
/* A graph belongs to the caller, and outlives its builder. */
typedef struct EsCGraph EsCGraph;

EsCGraphBuilder* EsCreateGraphBuilder(const char* name);
void EsDestroyGraphBuilder(EsCGraphBuilder* builder);

/* `name`, `type` ("Data", "RefData", "AippData" or "AnyData") and `desc` may be NULL, for a
 * float32 Data of any shape. */
EsCTensorHolder* EsCreateGraphInput(EsCGraphBuilder* builder, size_t index, const char* name,
                                    const char* type, const GeTensorDesc* desc);
EsCTensorHolder* EsCreateConst(EsCGraphBuilder* builder, const GeTensor* value);
EsCTensorHolder* EsCreateScalarFloat(EsCGraphBuilder* builder, float value);
EsCTensorHolder* EsCreateScalarInt64(EsCGraphBuilder* builder, int64_t value);
/* `desc` and the initial `value` may be NULL. */
EsCTensorHolder* EsCreateVariable(EsCGraphBuilder* builder, size_t index, const char* name,
                                  const GeTensorDesc* desc, const GeTensor* value);

/* These apply to the next call on this thread that adds a node. Errors show the line. */
GeStatus EsNameNextNode(const char* name);
GeStatus EsLocateNextNode(const char* file, uint32_t line);

/* These declare, and convert nothing. */
GeStatus EsSetFormat(EsCTensorHolder* tensor, GeFormat format);
GeStatus EsSetTensorDesc(EsCTensorHolder* tensor, const GeTensorDesc* desc);
GeStatus EsSetNodeAttr(EsCTensorHolder* tensor, const GeAttr* attr);
GeStatus EsSetGraphAttr(EsCGraphBuilder* builder, const GeAttr* attr);
/* Makes the node of `target` run after the nodes of all `sources`. */
GeStatus EsAddControlEdge(EsCTensorHolder* target, EsCTensorHolder* const* sources, size_t count);
GeStatus EsSetGraphOutput(EsCTensorHolder* tensor, size_t index);
/* Returns the graph, after which the builder takes no more changes. */
EsCGraph* EsBuildGraphAndReset(EsCGraphBuilder* builder);

typedef struct {
    EsCTensorHolder* const* tensors;
    size_t count;
} GeHolders;

/*
 * Adds the operators that compute the gradient of `ys` by each of `xs`. Each of `ys` is summed,
 * weighted by its entry in `grad_ys` unless that array is NULL. Returns the `x_count` gradients,
 * which the builder owns.
 */
const GeHolders* EsGradients(EsCTensorHolder* const* ys, size_t y_count, EsCTensorHolder* const* xs,
                             size_t x_count, EsCTensorHolder* const* grad_ys);

/* What generated functions are made of */

typedef struct {
    EsCGraph* const* graphs;
    size_t count;
} GeGraphs;

/*
 * Adds a node of `op`, which is a built-in type or the text of a prototype. `builder` may be NULL
 * if there is an input. There is one entry for each of the prototype's inputs, dynamic outputs and
 * subgraphs. A NULL optional input is left out, a count of -1 is derived, and an attribute whose
 * data is NULL keeps its default.
 *
 * Returns one entry for each of the prototype's outputs, which the builder owns. An operator
 * without outputs has one, for control edges.
 */
const GeHolders* GeAddNode(EsCGraphBuilder* builder, const char* op, const GeHolders* inputs,
                           size_t input_count, const int64_t* output_counts, size_t count_count,
                           const GeGraphs* subgraphs, size_t subgraph_count, const GeAttr* attrs,
                           size_t attr_count);

/* Numbers as an input of GeAddNode: `values` becomes a
 * constant of the type that its port calls for. */
EsCTensorHolder* GeCreateLiteral(EsCGraphBuilder* builder, const GeTensor* values);

static inline EsCTensorHolder* GeOutput(const GeHolders* outputs, size_t index) {
    return outputs ? outputs[index].tensors[0] : NULL;
}

static inline GeHolders GeMembers(const GeHolders* outputs, size_t index) {
    const GeHolders none = {NULL, 0};
    return outputs ? outputs[index] : none;
}

/* Graphs */

typedef int32_t GeDumpFormat;
enum { GE_DUMP_ONNX = 0, GE_DUMP_TXT = 1, GE_DUMP_READABLE = 2 };

void GeDestroyGraph(EsCGraph* graph);
size_t GeGetGraphOutputCount(const EsCGraph* graph);
/* Fails with a text that lists every problem. */
GeStatus GeCheckGraph(const EsCGraph* graph);
/* Writes a ge_onnx_*, ge_proto_* or ge_readable_* file. `suffix` may be NULL. */
GeStatus GeDumpGraphToFile(const EsCGraph* graph, GeDumpFormat format, const char* suffix);
char* GeDumpGraphToString(const EsCGraph* graph, GeDumpFormat format);
void GeDestroyString(char* text);
/* Saves an .air file. Loading takes that, either text dump, or ONNX. */
GeStatus GeSaveGraph(const EsCGraph* graph, const char* path);
EsCGraph* GeLoadGraph(const char* path);

/* Running. Threads may share a session. */

typedef struct GeSession GeSession;

GeSession* GeCreateSession(void);
void GeDestroySession(GeSession* session);
/* Takes a snapshot, so the graph may then be destroyed. */
GeStatus GeAddGraph(GeSession* session, uint32_t graph_id, const EsCGraph* graph);
GeStatus GeRemoveGraph(GeSession* session, uint32_t graph_id);
/* Fills `outputs`, whose count is the graph's, with tensors for the caller to destroy. The feed
 * of a RefData input takes its new value, unless the run fails. A scatter writes it in place, but
 * other writes may move it, so ask for its data again. */
GeStatus GeRunGraph(GeSession* session, uint32_t graph_id, GeTensor* const* inputs,
                    size_t input_count, GeTensor** outputs, size_t output_count);
/* Writes every variable that has a value to a safetensors file, in one step. */
GeStatus GeSaveVariables(GeSession* session, const char* path);
/* Sets all the variables that the file names, or none. Each must be one that a graph has. */
GeStatus GeLoadVariables(GeSession* session, const char* path);

#ifdef __cplusplus
}
#endif
