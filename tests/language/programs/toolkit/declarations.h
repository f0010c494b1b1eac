// Names each declaration that the cases of behaviour do not, in each of its forms.
#pragma once

#include <unordered_set>

#include "support.h"

using namespace std;
using namespace ge;

// Programs have these names for their own.
int GetDataTypeSize, GenTensor, CallBack, PATH, model, ModelProcess;
namespace detail {}
struct Error {};
struct Options {};

namespace declarations {

static_assert(is_same<graphStatus, uint32_t>::value && is_same<Status, uint32_t>::value, "");
static_assert(is_same<aclError, int>::value && sizeof(aclmdlIODims().name) == 128, "");
static_assert(!is_convertible<std::string, AscendString>::value, "");
static_assert(!is_convertible<AscendString, std::string>::value, "");
static_assert(sizeof(op::Conv2D) == sizeof(Operator) && has_virtual_destructor<Operator>::value, "");
static_assert(is_same<ge::vector<ge::string>, Operator::OpListString>::value, "");
static_assert(is_same<ge::function<Graph()>, SubgraphBuilder>::value, "");
static_assert(is_same<ge::shared_ptr<uint8_t>, decltype(ModelBufferData::data)>::value, "");
static_assert(is_same<session::pCallBackFunc, uint32_t (*)(uint32_t, const map<AscendString, Tensor>&)>::value, "");
static_assert(GRAPH_NOT_CHANGED == 1343242304 && GRAPH_NODE_WITHOUT_CONST_INPUT == 50331648, "");
static_assert(UNKNOWN_DIM == -1 && UNKNOWN_DIM_NUM == -2 && DataType::DT_INT32 == 3, "");
static_assert(ACL_ERROR_NONE == 0 && ACL_ERROR_NOT_STATIC_AIPP == 100038, "");
static_assert(ACL_DT_UNDEFINED == -1 && ACL_FLOAT16 == 1 && ACL_INT8 == 2 && ACL_INT32 == 3, "");
static_assert(ACL_UINT8 == 4 && ACL_INT16 == 6 && ACL_UINT16 == 7 && ACL_UINT32 == 8, "");
static_assert(ACL_UINT64 == 10 && ACL_DOUBLE == 11 && ACL_BOOL == 12 && ACL_STRING == 13, "");
static_assert(ACL_FORMAT_UNDEFINED == -1 && ACL_FORMAT_NHWC == 1, "");
static_assert(ACL_MEMCPY_HOST_TO_HOST == 0 && ACL_MEMCPY_DEVICE_TO_HOST == 2, "");
static_assert(ACL_PROF_ACL_API + ACL_PROF_TASK_TIME + ACL_PROF_AICORE_METRICS + ACL_PROF_AICPU == 15, "");
static_assert(is_pointer<aclprofAicoreEvents*>::value && is_enum<aclprofAicoreMetrics>::value, "");
static_assert(is_enum<aclDataType>::value && is_enum<aclFormat>::value, "");
static_assert(is_enum<aclrtMemcpyKind>::value && is_enum<aclrtMemMallocPolicy>::value, "");

template <typename T>
void RoundTrip(const T& value) {
    auto holder = op::NoOp();
    T one = T();
    std::vector<T> several;
    holder.SetAttr("one", value).SetAttr(std::string("several"), std::vector<T>(2, value));
    EXPECT(!holder.GetAttr(std::string("one"), one) && one == value);
    EXPECT(!holder.GetAttr("several", several) && several == std::vector<T>(2, value));
}

inline void Attributes() {
    RoundTrip(Operator::OpInt(1) << 40);
    RoundTrip(int32_t(-3));
    RoundTrip(uint32_t(4000000000));
    RoundTrip(Operator::OpFloat(0.25));
    RoundTrip(Operator::OpBool(true));
    RoundTrip(Operator::OpType(DT_INT8));
    RoundTrip(Operator::OpString("text"));
    RoundTrip(AscendString(""));
    RoundTrip(Operator::OpListInt{1, 2});

    auto holder = op::NoOp();
    holder.SetAttr("tensors", Tensors{Of({1}, {})}).SetAttr("tensor", Of({2}, {}));
    holder.SetAttr("bytes", std::vector<uint8_t>{0, 255}).SetAttr("braces", {1, 2}).SetAttr("text", "a");
    holder.SetAttr("floats", Operator::OpListFloat()).SetAttr("rows", Operator::OpListListInt{{}});
    Operator::OpTensor tensor;
    Tensors tensors;
    std::vector<uint8_t> bytes;
    EXPECT(!holder.GetAttr("tensor", tensor) && tensor.Values<float>() == Floats{2});
    EXPECT(!holder.GetAttr("tensors", tensors) && tensors.at(0).GetSize() == 4);
    EXPECT(!holder.GetAttr("bytes", bytes) && bytes.at(1) == 255 && holder.GetAttr("text", bytes));
}

inline void Descriptors() {
    const AscendString a("a"), b("b");
    EXPECT(a != b && b > a && a <= a && b >= a && unordered_set<AscendString>({a, a, b}).size() == 2);
    TensorDesc desc(Shape(Dims{2}), FORMAT_ND, DT_UINT8);
    desc.SetFormat(FORMAT_NCHW);
    desc.SetOriginShape(Shape({1, 2}));
    desc.SetOriginFormat(FORMAT_NHWC);
    desc.SetRealDimCnt(2);
    desc.SetName(std::string("name"));
    auto pack = op::Pack(AscendString("pack")).create_dynamic_input_x(1);
    EXPECT(!pack.update_dynamic_input_desc_x(0, desc) && !pack.UpdateOutputDesc(std::string("y"), desc));
    const TensorDesc read = pack.GetInputDesc(std::string("x0"));
    EXPECT(read.GetOriginShape().GetDim(1) == 2 && read.GetOriginFormat() == FORMAT_NHWC);
    EXPECT(read.GetRealDimCnt() == 2 && pack.GetOutputDescByName("y").GetName() == "name");
    EXPECT(!op::Unpack().create_dynamic_output_y(1).update_dynamic_output_desc_y(0, desc));

    Tensor tensor(desc), full(desc, std::vector<uint8_t>{1, 2});
    EXPECT(!tensor.GetSize() && !tensor.SetData(std::vector<uint8_t>{3, 4}) && full.GetData()[1] == 2);
    EXPECT(tensor.GetTensorDesc().GetName() == "name");
    AscendString type;
    EXPECT(!pack.GetOpType(type) && type == pack.GetOpType().c_str() && pack.GetOutputsSize() == 1);
}

inline void OutputsAndOldOptions() {
    auto x = op::Data(std::string("x"));
    auto top = op::ArgMaxWithValue().set_input_x(x, 0).set_attr_dimension(0u);
    auto y = op::Neg().set_input_x(top, std::string("values"));
    y.SetInput(std::string("x"), top, uint32_t(1));
    Graph graph(std::string("old"));
    AscendString name;
    graph.SetInputs({x}).SetTargets({y});
    EXPECT(!graph.GetName(name) && name == "old" && !graph.GetAllNodes()[0].GetName(name) && name == "x");
    const std::vector<pair<Operator, std::string>> by_name = {{top, "values"}};
    const std::vector<pair<Operator, std::vector<size_t>>> by_index = {{y, {0}}};
    EXPECT(Gives(graph.SetOutputs(by_name), {Of({1, 5}, {2})}, {5}));
    EXPECT(Gives(graph.SetOutputs(by_index), {Of({1, 5}, {2})}, {-5}));

    using namespace ir_option;
    map<std::string, std::string> old = {{INPUT_SHAPE, "x:2"}};
    for (const char* key : {LOG_LEVEL, OP_DEBUG_LEVEL, DEBUG_DIR, OP_SELECT_IMPL_MODE, OPTYPELIST_FOR_IMPLMODE,
                            ENABLE_COMPRESS_WEIGHT, AUTO_TUNE_MODE, DYNAMIC_BATCH_SIZE, DYNAMIC_IMAGE_SIZE,
                            DYNAMIC_DIMS, INPUT_SHAPE_RANGE, MODIFY_MIXLIST}) {
        old[key] = "";
    }
    ModelBufferData built;
    EXPECT(!aclgrphBuildInitialize(old) && !aclgrphBuildModel(graph, old, built) && !GEInitialize(old));
    EXPECT(!Session(old).AddGraph(0, graph, Opts{}));
    const Dataset dataset{{1, 2}};
    EXPECT(aclmdlGetDatasetNumBuffers(dataset.handle) == 1 && aclGetDataBufferSizeV2(dataset.buffers[0]) == 8);
    EXPECT(aclGetDataBufferAddr(dataset.buffers[0]) == dataset.values[0].data());
}

inline void All() {
    Attributes();
    Descriptors();
    OutputsAndOldOptions();
}

}  // namespace declarations

// Programs define these after their includes, so no macro of the headers may expand to them.
#define SUCCESS 0
#define FAILED -1
#define ERROR_LOG(text)
#define CHECK_FORMAT(format)
#define ACL_CALL(call)

namespace ge {
REG_OP(AfterTheMacros).DYNAMIC_OUTPUT(y, "T").ATTR(a, Float, 1).OP_END_FACTORY_REG(AfterTheMacros)
IMPLEMT_COMMON_INFERFUNC(Nothing) { return GRAPH_SUCCESS; }
COMMON_INFER_FUNC_REG(AfterTheMacros, Nothing);
}  // namespace ge
