// A case for each rule of values, operators and graphs.
#pragma once

#include "support.h"

namespace ge {

REG_OP(Repeat)
    .DYNAMIC_INPUT(extra, TensorType({DT_FLOAT}))
    .INPUT(x, TensorType({DT_FLOAT}))
    .OPTIONAL_INPUT(times, TensorType({DT_INT32}))
    .OUTPUT(x, TensorType({DT_FLOAT}))
    .ATTR(pads, ListInt, {0})
    .REQUIRED_ATTR(axis, Int)
    .OP_END_FACTORY_REG(Repeat)

static std::string calls;

IMPLEMT_VERIFIER(Repeat, VerifyRepeat) {
    calls += "verify " + op.GetName() + ";";
    if (op.get_attr_axis() == 9) throw std::runtime_error("it must not pass through the library");
    return op.get_attr_axis() == 0 ? GRAPH_SUCCESS : GRAPH_FAILED;
}

IMPLEMT_INFERFUNC(Repeat, InferRepeat) {
    calls += "infer " + op.GetName() + ";";
    TensorDesc desc = op.get_input_desc_x();
    const int64_t length = desc.GetShape().GetDim(0);
    Tensor times;
    if (op.GetInputConstData("times", times) == GRAPH_SUCCESS) {
        desc.SetShape(Shape({length * times.Values<int32_t>()[0]}));
    } else {
        desc.SetShape(Shape(UNKNOWN_SHAPE));
        desc.SetShapeRange({{length, 99}});
    }
    op.SetAttr("pads", {length, length});
    return op.update_output_desc_x(desc);
}

IMPLEMT_COMMON_INFERFUNC(Late) { return GRAPH_FAILED; }

VERIFY_FUNC_REG(Repeat, VerifyRepeat);
INFER_FUNC_REG(Repeat, InferRepeat);
COMMON_INFER_FUNC_REG(Repeat, Late);

// A program's own class wins over the built-in one, even beside all_ops.h.
REG_OP(FFN).INPUT(mine, "T").OUTPUT(y, "T").OP_END_FACTORY_REG(FFN)

}  // namespace ge

namespace graphs {

using namespace ge;

inline void Values() {
    EXPECT(!AscendString().GetString() && AscendString("a") < "b" && AscendString("a") == "a");
    EXPECT(Opts({std::make_pair("key", "value")}).at("key") == "value");
    const int32_t n = 3;
    EXPECT(Shape({1, n}).GetShapeSize() == 3 && Shape({}).GetShapeSize() == 0);
    EXPECT(Shape({2, -1}).GetShapeSize() == -1 && Shape({1,}).GetDim(1) == 0);
    EXPECT(Shape(UNKNOWN_RANK).GetDimNum() == 0);

    TensorDesc desc, copy = desc;
    copy.SetDataType(DT_INT8);
    std::vector<std::pair<int64_t, int64_t>> range;
    EXPECT(desc.GetDataType() == DT_FLOAT && desc.GetFormat() == FORMAT_ND);
    EXPECT(desc.GetShape().GetDimNum() == 0 && desc.GetShapeRange(range) == GRAPH_SUCCESS);

    Tensor tensor, shared = tensor;
    Floats values = {1, 2};
    EXPECT(tensor.SetData(reinterpret_cast<uint8_t*>(values.data()), 8) == GRAPH_SUCCESS);
    values[0] = 5;
    EXPECT(shared.GetSize() == 8 && Graph().SetOutputs({Value(shared)}).Check() != GRAPH_SUCCESS);
    EXPECT(Says("needs 4 bytes, got 8"));
    EXPECT(tensor.SetTensorDesc(TensorDesc({2})) == GRAPH_SUCCESS);
    const Tensor clone = tensor.Clone();
    const auto constant = Value(tensor);
    reinterpret_cast<float*>(tensor.GetData())[1] = 7;
    EXPECT(shared.Values<float>() == (Floats{1, 7}) && clone.Values<float>() == (Floats{1, 2}));
    EXPECT(Gives(Graph().SetOutputs({constant}), {}, {1, 2}));
}

inline void Rule1NothingThrows() {
    auto x = op::Data("x");
    auto y = op::Relu("y").set_input_x(x);
    y.SetInput("misspelt_input", x);
    y.set_input_x(op::Data(), "misspelt_output");
    int64_t value = 5;
    EXPECT(y.UpdateInputDesc("z", TensorDesc()) != GRAPH_SUCCESS);
    EXPECT(y.GetAttr("z", value) != GRAPH_SUCCESS && value == 5);
    EXPECT(y.GetInputDescByName("y").GetShape().GetDims().empty());
    EXPECT(Gives(Graph().SetInputs({x}).SetOutputs({y}), {Of({-1, 2}, {2})}, {0, 2}));

    Operator empty;
    AscendString name;
    EXPECT(empty.SetInput("x", x).SetAttr("a", 1).GetName(name) != GRAPH_SUCCESS);
    EXPECT(y.SetInput("x", empty).UpdateInputDesc(static_cast<const char*>(nullptr), TensorDesc()));
    EXPECT(!Graph().SetInputs({empty}).IsValid());
}

inline void Rule2Names() {
    const std::string first = op::Relu().GetName(), second = op::Relu().GetName();
    EXPECT(first.find("Relu_") == 0 && first != second);
    auto x = op::Data("scope/N2ge2op4DataE");
    EXPECT(Graph().SetInputs({x}).IsValid());
    op::Relu(x.GetName()).set_input_x(x);
    const Graph graph = Graph().SetInputs({x});
    EXPECT(!graph.IsValid() && graph.Check() != GRAPH_SUCCESS && Says("already has a node named"));
}

inline void Rule3Lifetime() {
    auto total = op::Variable("total");
    for (int i = 0; i < 1; ++i) op::Assign().set_input_ref(total).set_input_value(Value(Of({4}, {1})));
    EXPECT(Graph().SetInputs({total}).GetAllNodes().size() == 3);
}

inline void Rule4SetInputs() {
    auto x = op::Data("x"), other = op::Data("other");
    auto before = op::NoOp();
    auto top = op::ArgMaxWithValue().set_input_x(x).set_attr_dimension(0);
    top.AddControlInput(before);
    auto moved = op::Neg().set_input_x(x);
    moved.set_input_x(other);
    Graph graph("graph");
    EXPECT(graph.AddOp(top) == GRAPH_SUCCESS && graph.AddOp(top) != GRAPH_SUCCESS);
    EXPECT(graph.SetInputs({other}).GetAllNodes().size() == 2);
    EXPECT(graph.SetInputs({x, before}).GetAllNodes().size() == 3);
    op::Abs().set_input_x(x);
    EXPECT(graph.SetOutputs({top}).GetAllNodes().size() == 3);

    Session session(Opts{});
    Tensors results;
    EXPECT(!session.AddGraph(0, graph) && !session.RunGraph(0, {Of({1, 8, 3}, {3})}, results));
    EXPECT(results.size() == 2 && results[1].Values<float>() == Floats{8});
    EXPECT(Results(graph.SetOutputs({}), {Of({1}, {1})}).empty());
}

inline void Rule5InputOrder() {
    EXPECT(Gives(Difference({1}), {Of({1}, {1}), Of({10}, {1})}, {9}));
    Dataset inputs{{1}, {10}}, outputs{{0}};
    EXPECT(!Loaded(Built(Difference({1}))).Run(inputs, outputs) && outputs.values[0] == Floats{-9});
    auto a = op::Data(), b = op::Data();
    auto y = op::Sub().set_input_x1(a).set_input_x2(b);
    EXPECT(Gives(Graph().SetInputs({b, a}).SetOutputs({y}), {Of({1}, {1}), Of({10}, {1})}, {9}));
}

inline void Rule6Descriptors() {
    auto x = op::Data("x");
    x.update_output_desc_y(TensorDesc({2}, FORMAT_NHWC, DT_INT8));
    auto y = op::Neg();
    y.update_input_desc_x(TensorDesc({7}, FORMAT_NCHW));
    const TensorDesc linked = y.set_input_x(x).get_input_desc_x();
    EXPECT(linked.GetShape().GetDims() == Dims{2} && linked.GetDataType() == DT_INT8);
    EXPECT(linked.GetFormat() == FORMAT_NCHW);
    x.update_output_desc_y(TensorDesc({3}));
    EXPECT(y.get_input_desc_x().GetShape().GetDims() == Dims{3});
    y.update_input_desc_x(TensorDesc(Shape(), FORMAT_ND, DT_INT8));
    y.update_output_desc_y(TensorDesc({9, 9}, FORMAT_ND, DT_BOOL));
    EXPECT(Gives(Graph().SetInputs({x}).SetOutputs({y}), {Of({1, 2, 3}, {3})}, {-1, -2, -3}));
    EXPECT(y.get_output_desc_y().GetShape().GetDims() == Dims{3});
}

inline op::Conv2D Convolution(const Operator& x, const Operator& filter) {
    auto y = op::Conv2D().set_input_x(x).set_input_filter(filter);
    return y.set_attr_strides({1, 1, 1, 1}).set_attr_pads({0, 0, 0, 0});
}

inline void Rule7Formats() {
    auto x = op::Data("x");
    auto sums = Convolution(op::Relu().set_input_x(x), Value(Of({1, 10}, {1, 1, 2, 1}, FORMAT_NCHW)));
    sums.update_input_desc_x(TensorDesc(Shape(), FORMAT_NCHW));
    sums.update_input_desc_filter(TensorDesc(Shape(), FORMAT_HWCN));
    auto y = op::Mul().set_input_x1(sums).set_input_x2(Value(Of({2}, {}, FORMAT_NCHW)));
    y.update_input_desc_x2(TensorDesc(Shape(), FORMAT_NCHW));
    EXPECT(Gives(Graph().SetInputs({x}).SetOutputs({y}), {Of({1, 2, 3, 4}, {1, 2, 1, 2})}, {62, 84}));
}

inline void Rule8Data() {
    auto x = op::Data("x");
    Session session(Opts{});
    auto y = Convolution(x, Value(Of({1, 10}, {1, 1, 2, 1}, FORMAT_HWCN)));
    EXPECT(!session.AddGraph(0, Graph().SetInputs({x}).SetOutputs({y})));
    EXPECT(Results(session, 0, {Of({1, 2, 3, 4}, {1, 2, 1, 2}, FORMAT_NCHW)})[0] == (Floats{31, 42}));
    EXPECT(Results(session, 0, {Of({1, 2, 3, 4}, {1, 2, 1, 2}, FORMAT_NHWC)})[0] == (Floats{21, 43}));

    auto any = op::Data(), fixed = Input("fixed", {2});
    Tensors results;
    EXPECT(!session.AddGraph(1, Graph().SetInputs({any}).SetOutputs({op::Neg().set_input_x(any)})));
    EXPECT(!session.RunGraph(1, {Tensor::Of<int32_t>({4}, {1})}, results));
    EXPECT(results[0].Values<int32_t>()[0] == -4);
    EXPECT(!session.AddGraph(2, Graph().SetInputs({fixed}).SetOutputs({fixed})));
    EXPECT(session.RunGraph(2, {Of({1}, {1})}, results) == FAILED && Says("must have shape"));
}

inline void Rule9DynamicPorts() {
    auto x = op::Data("x");
    auto halves = op::Split().set_input_split_dim(Value(Tensor::Of<int32_t>({0}, {1})));
    halves.set_input_x(x).create_dynamic_output_y(2).set_attr_num_split(2);
    auto y = op::ConcatV2().create_dynamic_input_x(2).set_dynamic_input_x(0, halves, "y1");
    y.set_input_concat_dim(Value(Tensor::Of<int32_t>({0}, {1}))).SetInput("x1", halves, "y0");
    EXPECT(!y.UpdateInputDesc("x0", TensorDesc({5})) && y.GetInputsSize() == 3);
    EXPECT(y.GetInputDesc(1).GetShape().GetDims() == Dims{5});
    Graph graph = Graph().SetInputs({x}).SetOutputs({y});
    EXPECT(Gives(graph, {Of({1, 2}, {2})}, {2, 1}));
    for (const GNode& node : graph.GetAllNodes()) {
        AscendString type;
        node.GetType(type);
        if (type == "ConcatV2") EXPECT(node.GetInDataNodesAndPortIndexs(1).second == 1);
    }
}

inline void Rule10Attributes() {
    auto conv = op::Conv2D();
    uint32_t groups = 0;
    std::vector<int32_t> dilations;
    EXPECT(!conv.GetAttr("groups", groups) && groups == 1);
    EXPECT(!conv.GetAttr("dilations", dilations) && dilations == std::vector<int32_t>(4, 1));
    EXPECT(conv.GetAttr("strides", dilations) && conv.get_attr_data_format() == "NHWC");
    float number = 0;
    EXPECT(!conv.SetAttr("mine", 0.5f).GetAttr("mine", number) && number == 0.5f);
    EXPECT(op::Cast().set_attr_dst_type(DT_INT8).get_attr_dst_type() == DT_INT8);
    auto x = op::Data();
    x.SetAttr("index", 3);
    EXPECT(x.get_attr_index() == 3);
}

inline void Rule11VerifyThenInfer() {
    auto x = Input("x", {2});
    auto last = op::Repeat("last").set_attr_axis(0), first = op::Repeat("first").set_attr_axis(0);
    first.set_input_x(x).set_input_times(Value(Tensor::Of<int32_t>({3}, {})));
    auto between = op::Relu().set_input_x(first);
    last.set_input_x(between);
    Graph graph = Graph().SetInputs({x}).SetOutputs({between, last});
    const Loaded model(Built(graph));
    EXPECT(calls == "verify first;infer first;verify last;infer last;");
    EXPECT(model.DimsOf(aclmdlGetOutputDims) == Dims{6} && model.DimsOf(aclmdlGetOutputDims, 1) == Dims{-1});
    std::vector<std::pair<int64_t, int64_t>> range;
    last.get_output_desc_x().GetShapeRange(range);
    EXPECT(last.get_attr_pads() == (Dims{6, 6}) && range.at(0).first == 6);
    Dataset inputs{{1, 2}}, outputs{Floats(6), Floats(99)};
    EXPECT(model.Run(inputs, outputs) == ACL_ERROR_GE_FAILURE && Says("no kernel"));

    for (int axis : {1, 9}) {
        ModelBufferData refused;
        last.set_attr_axis(axis);
        EXPECT(aclgrphBuildModel(graph, Opts{}, refused) && Says("its verifier") && Says("\"last\""));
        Session session(Opts{});
        Tensors results;
        EXPECT(!session.AddGraph(0, graph) && session.RunGraph(0, {Of({1, 2}, {2})}, results));
    }

    auto alone = op::Repeat().set_input_times(Value(Tensor::Of<int32_t>({2}, {})));
    alone.update_input_desc_x(TensorDesc({5}));
    EXPECT(alone.VerifyAllAttr() && Says("`axis`") && !alone.VerifyAllAttr(true));
    EXPECT(!alone.InferShapeAndType() && alone.get_output_desc_x().GetShape().GetDims() == Dims{10});
    auto product = op::MatMul().set_input_x2(Value(Of(Floats(6), {2, 3})));
    product.update_input_desc_x1(TensorDesc({4, 2}));
    EXPECT(!product.InferShapeAndType() && product.GetOutputDesc(0).GetShape().GetDims() == (Dims{4, 3}));
}

inline void Rule12Registration() {
    EXPECT(OperatorFactory::IsExistOp("Repeat") && OperatorFactory::IsExistOp(std::string("Relu")));
    EXPECT(!OperatorFactory::IsExistOp("Nothing") && OperatorFactory::CreateOperator("a", "Nothing").IsEmpty());
    Operator made = OperatorFactory::CreateOperator("made", "Repeat");
    Dims pads;
    EXPECT(made.GetName() == "made" && !made.GetAttr("pads", pads) && pads == Dims{0});
    EXPECT(op::FFN().set_input_mine(made).GetInputsSize() == 1);
    EXPECT(OperatorFactory::CreateOperator("mine", "FFN").GetInputsSize() == 1);
}

inline void Rule13Editing() {
    auto x = op::Data("x");
    auto y = op::Relu("y").set_input_x(x);
    Graph graph = Graph().SetInputs({x}).SetOutputs({y});
    std::vector<GNode> nodes = graph.GetAllNodes();
    GNode negated = graph.AddNodeByOp(op::Neg().set_input_x(y)), empty;
    EXPECT(!negated.GetInDataNodesAndPortIndexs(0).first);
    EXPECT(!graph.RemoveEdge(nodes[0], 0, nodes[1], 0) && graph.RemoveEdge(nodes[0], 0, nodes[1], 0));
    EXPECT(graph.Check() != GRAPH_SUCCESS && graph.AddDataEdge(empty, 0, negated, 0));
    EXPECT(graph.AddDataEdge(nodes[0], 1, negated, 0) && graph.AddDataEdge(nodes[0], 0, negated, -1));
    EXPECT(!graph.AddDataEdge(nodes[0], 0, negated, 0) && !graph.AddDataEdge(negated, 0, nodes[1], 0));
    EXPECT(!graph.AddControlEdge(nodes[0], nodes[1]) && !graph.RemoveEdge(nodes[0], -1, nodes[1], -1));
    EXPECT(graph.RemoveEdge(nodes[0], -1, nodes[1], -1));
    EXPECT(Gives(graph, {Of({-1, 2}, {2})}, {1, 0}));
    EXPECT(!graph.RemoveNode(negated) && graph.RemoveNode(negated));
    EXPECT(graph.SetInputs({x}).RemoveNode(nodes[0]));
}

inline void All() {
    Values();
    Rule1NothingThrows();
    Rule2Names();
    Rule3Lifetime();
    Rule4SetInputs();
    Rule5InputOrder();
    Rule6Descriptors();
    Rule7Formats();
    Rule8Data();
    Rule9DynamicPorts();
    Rule10Attributes();
    Rule11VerifyThenInfer();
    Rule12Registration();
    Rule13Editing();
}

}  // namespace graphs
