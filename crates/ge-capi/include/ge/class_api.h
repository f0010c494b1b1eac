/*
 * What the C++ headers of graph/, ge/ and parser/ are made of. Programs use those headers.
 *
 * The rules of <ge/c_api.h> hold, and most failures are logged too. A NULL operator is an empty one.
 */
#pragma once

#include <ge/c_api.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Takes a result, which lasts only for the call: `count` items at `data`. A GeTensor is the
 * receiver's to destroy. */
typedef struct {
    void (*receive)(void* context, const void* data, size_t count);
    void* context;
} GeSink;

typedef struct {
    const char* key;
    const char* value;
} GeOption;

typedef struct {
    const GeOption* options;
    size_t count;
} GeOptions;

/* Prototypes. The first that a program defines of a type is the one that is found. */

typedef struct GePrototype GePrototype;
typedef struct GeOperator GeOperator;
/* It destroys the operator, and returns 0 for success. */
typedef uint32_t (*GeOperatorFunction)(GeOperator* op);

const GePrototype* GeDefinePrototype(const char* text, const GeAttr* defaults, size_t count);
const GePrototype* GeFindPrototype(const char* type, bool only_built_in);
GeStatus GeRegisterFunction(const char* type, bool infers, GeOperatorFunction function);
GeStatus GeUnregisterFunction(const char* type, bool infers, GeOperatorFunction function);

/* Operators */

/* A name with an index of -1, a dynamic port's name with a member, or no name with an index. */
typedef struct {
    const char* name;
    int64_t index;
} GePortName;

/* `range` has the least and the greatest length of each axis in turn. */
typedef struct {
    GeDataType data_type;
    GeFormat format, origin_format;
    GeInts dims, origin_dims, range;
    int64_t real_dim_count;
    const char* name;
} GePortDesc;

typedef struct GeDraft GeDraft;

GeOperator* GeCreateOperator(const GePrototype* prototype, const char* name, const char* file,
                             uint32_t line);
void GeDestroyOperator(GeOperator* op);
const char* GeGetOperatorName(const GeOperator* op);
const char* GeGetOperatorType(const GeOperator* op);
size_t GeCountPorts(const GeOperator* op, bool outputs);
GeStatus GeCreatePorts(GeOperator* op, bool outputs, const char* name, size_t count);
GeStatus GeLink(GeOperator* op, GePortName input, GeOperator* source, GePortName output);
GeStatus GeLinkControl(GeOperator* op, GeOperator* source);
GeStatus GeGetPortDesc(const GeOperator* op, bool is_output, GePortName port, GeSink desc);
GeStatus GeSetPortDesc(GeOperator* op, bool is_output, GePortName port, const GePortDesc* desc);
GeStatus GeSetOperatorAttr(GeOperator* op, const GeAttr* attr);
/* Sends the value, or each item of a list. Bools, types and bytes come as int64_t. */
GeStatus GeGetOperatorAttr(const GeOperator* op, const char* name, GeAttrType type, GeSink items);
GeStatus GeGetInputConstant(const GeOperator* op, GePortName input, GeSink tensor);
GeStatus GeCreateSubgraphs(GeOperator* op, const char* name, size_t count);
GeStatus GeSetSubgraph(GeOperator* op, const char* name, size_t member, const GeDraft* graph);
GeStatus GeVerifyOperator(GeOperator* op, bool skips_common_checks);
GeStatus GeInferOperator(GeOperator* op);

/* Drafts: graphs that can be edited, and whose operators may still change */

typedef struct {
    const GeDraft* draft;
    uint32_t edition, index;
} GeNode;

/* A port with neither name nor index stands for all the outputs. */
typedef struct {
    const GeOperator* op;
    GePortName port;
} GeOutputName;

GeDraft* GeCreateDraft(const char* name);
void GeDestroyDraft(GeDraft* draft);
/* Destroys `graph`. */
GeStatus GeReplaceDraft(GeDraft* draft, EsCGraph* graph);
/* With `infers`, the program's own functions are called. */
EsCGraph* GeAssembleDraft(const GeDraft* draft, bool infers);
bool GeIsDraftValid(const GeDraft* draft);
GeStatus GeGetDraftName(const GeDraft* draft, GeSink text);
GeStatus GeSetDraftInputs(GeDraft* draft, GeOperator* const* inputs, size_t count);
GeStatus GeSetDraftTargets(GeDraft* draft, GeOperator* const* targets, size_t count);
GeStatus GeSetDraftOutputs(GeDraft* draft, const GeOutputName* outputs, size_t count);
GeStatus GeRecordOperator(GeDraft* draft, const GeOperator* op);
GeStatus GeAddOperatorAlone(GeDraft* draft, const GeOperator* op, GeSink node);
GeStatus GeGetNodes(const GeDraft* draft, GeSink nodes);
GeStatus GeGetNodeText(const GeDraft* draft, GeNode node, bool is_type, GeSink text);
GeStatus GeGetNodeSource(const GeDraft* draft, GeNode node, int32_t input, GeNode* source,
                         int32_t* output);
GeStatus GeRemoveNode(GeDraft* draft, GeNode node);
/* Ports of -1 are a control edge's. */
GeStatus GeEditEdge(GeDraft* draft, bool adds, GeNode from, int32_t output, GeNode to,
                    int32_t input);

/* Models and parsers */

GeStatus GeBuildModel(const GeDraft* draft, GeOptions options, GeSink bytes);
GeStatus GeSaveModel(const char* name, const uint8_t* bytes, size_t size);
GeStatus GeDumpDraft(const GeDraft* draft, const char* file, size_t length);
GeStatus GeParseModel(const char* framework, const char* path, GeOptions options, GeDraft* draft);

/* Sessions of drafts */

typedef struct GeDraftSession GeDraftSession;
typedef void (*GeCallback)(void);
/* Calls `callback` in the program's own way, and destroys the tensors. */
typedef uint32_t (*GeSaveAdapter)(GeCallback callback, uint32_t graph_id, const char* const* names,
                                  GeTensor* const* tensors, size_t count);

GeStatus GeInitialize(GeOptions options);
GeDraftSession* GeCreateDraftSession(GeOptions options);
void GeDestroyDraftSession(GeDraftSession* session);
/* It has the variables, and belongs to `session`. */
GeSession* GeGetInnerSession(GeDraftSession* session);
GeStatus GeAddDraft(GeDraftSession* session, uint32_t graph_id, const GeDraft* draft);
GeStatus GeRemoveDraft(GeDraftSession* session, uint32_t graph_id);
bool GeIsDraftBuilt(const GeDraftSession* session, uint32_t graph_id);
GeStatus GeRunDraft(GeDraftSession* session, uint32_t graph_id, GeTensor* const* inputs,
                    size_t count, GeSink outputs);
GeStatus GeGetVariables(const GeDraftSession* session, const char* const* names, size_t count,
                        GeSink values);
GeStatus GeRegisterCallback(GeDraftSession* session, const char* key, GeSaveAdapter adapter,
                            GeCallback callback);

#ifdef __cplusplus
}
#endif
