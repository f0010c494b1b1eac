// A case for each rule of building and of sessions.
#pragma once

#include <sys/wait.h>
#include <unistd.h>

#include <fstream>

#include "parser/caffe_parser.h"
#include "parser/onnx_parser.h"
#include "parser/tensorflow_parser.h"
#include "support.h"

namespace sessions {

inline void Rule1Parsers() {
    ge::Graph graph;
    EXPECT(aclgrphParseTensorFlow("model.pb", graph) == ge::GRAPH_FAILED && Says("TensorFlow"));
    EXPECT(aclgrphParseCaffe("a", "b", graph) == ge::GRAPH_FAILED && Says("Caffe"));
    EXPECT(aclgrphParseONNX("absent.onnx", Opts{}, graph) && aclgrphParseONNX(nullptr, Opts{}, graph));
    EXPECT(!aclgrphParseONNX("relu.onnx", Opts{}, graph) && Gives(graph, {Of({-1, 2}, {2})}, {0, 2}));

    std::vector<ge::GNode> nodes = graph.GetAllNodes();
    ge::GNode negated = graph.AddNodeByOp(ge::op::Neg());
    EXPECT(!graph.RemoveEdge(nodes[0], 0, nodes[1], 0) && !graph.AddDataEdge(nodes[0], 0, negated, 0));
    EXPECT(!graph.AddDataEdge(negated, 0, nodes[1], 0));
    Dataset inputs{{-1, 2}}, outputs{{9, 9}};
    EXPECT(!Loaded(Built(graph, {{"input_shape", "x:2"}})).Run(inputs, outputs));
    EXPECT(outputs.values[0] == (Floats{1, 0}));
}

using namespace ge;

inline Graph Product() {
    auto x = Input("x", {200, 200});
    auto y = op::MatMul().set_input_x1(x).set_input_x2(Value(Of(Floats(40000, 2), {200, 200})));
    return Graph("product").SetInputs({x}).SetOutputs({y});
}

inline void RunProduct(const ModelBufferData& model) {
    Dataset inputs{Floats(40000, 1)}, outputs{Floats(40000)};
    EXPECT(!Loaded(model).Run(inputs, outputs) && outputs.values[0] == Floats(40000, 400));
}

inline void Rule2PlainBytes() {
    Opts options = {{ir_option::SOC_VERSION, "Ascend310P3"}};
    EXPECT(!aclgrphBuildInitialize(options) && !aclgrphBuildInitialize(options));
    const ModelBufferData model = Built(Product());
    aclgrphBuildFinalize();
    RunProduct(model);

    const pid_t child = fork();
    if (child == 0) {
        const ModelBufferData own = Built(Product());
        RunProduct(own);
        exit(aclgrphSaveModel("from_child", own) != GRAPH_SUCCESS);
    }
    int status = -1;
    EXPECT(waitpid(child, &status, 0) == child && status == 0);
    std::ifstream file("from_child.om", std::ios::binary | std::ios::ate);
    ModelBufferData read;
    read.length = file.tellg();
    read.data.reset(new uint8_t[read.length], std::default_delete<uint8_t[]>());
    file.seekg(0).read(reinterpret_cast<char*>(read.data.get()), read.length);
    RunProduct(read);
}

inline void Rule3SavingAndDumping() {
    EXPECT(!aclgrphSaveModel(std::string("difference.om"), Built(Difference({2}))));
    EXPECT(std::ifstream("difference.om.om").good());
    EXPECT(aclgrphSaveModel("empty", ModelBufferData()) == GRAPH_PARAM_INVALID);
    EXPECT(aclgrphSaveModel("no/such/folder", Built(Difference({2}))) == GRAPH_FAILED);
    EXPECT(!aclgrphDumpGraph(Difference({2}), "./before and more", 8));
    EXPECT(std::ifstream("ge_proto_before.txt").good() && std::ifstream("ge_onnx_before.pbtxt").good());
    EXPECT(aclgrphDumpGraph(Difference({2}), nullptr, 3));
}

inline void Rule4Options() {
    const Loaded model(Built(Difference({1}), {{ir_option::INPUT_SHAPE, " b: 3 ;a:1,2,1,3;"},
                                               {ir_option::INPUT_FORMAT, "NCHW"},
                                               {ir_option::PRECISION_MODE, "force_fp16"}}));
    EXPECT(model.DimsOf(aclmdlGetInputDims, 1) == Dims{3});
    EXPECT(model.DimsOf(aclmdlGetOutputDims) == (Dims{1, 2, 1, 3}));
    EXPECT(aclmdlGetInputFormat(model.desc, 0) == ACL_FORMAT_NCHW);

    const auto refuses = [](const Opts& options, const char* words) {
        ModelBufferData none;
        return aclgrphBuildModel(Difference({1}), options, none) == GRAPH_FAILED && Says(words);
    };
    EXPECT(refuses({{"input_shape", "c:1"}}, "no input is called \"c\""));
    EXPECT(refuses({{"input_shape", "a:two"}}, "\"two\" is not a size"));
    EXPECT(refuses({{"input_shape", "a:2;b:3"}}, "shape-mismatch"));
    EXPECT(refuses({{"input_shape_range", "a:[8~1]"}}, "is empty"));
    EXPECT(refuses({{"ge.dynamicBatchSize", "1,2"}}, "does not fit"));
    EXPECT(refuses({{"input_shape", "a:-1;b:-1"}, {"ge.dynamicDims", "2,3"}}, "shape-mismatch"));
}

inline op::Variable Counter(const char* name) {
    auto counter = op::Variable(name);
    counter.update_output_desc_y(TensorDesc({1}));
    return counter;
}

inline Graph Init() {
    const std::vector<Operator> variables = {Counter("w"), Counter("velocity")};
    for (const Operator& variable : variables) {
        op::Assign().set_input_ref(variable).set_input_value(op::Constant().set_attr_value(Of({8}, {1})));
    }
    return Graph("init").SetInputs(variables).SetOutputs({});
}

inline Graph Step() {
    auto w = Counter("w");
    auto half = Value(Of({0.5f}, {1}));
    auto update = op::ApplyMomentum().set_input_var(w).set_input_accum(Counter("velocity"));
    auto gradient = op::Identity().set_input_x(w);
    update.set_input_lr(half).set_input_grad(gradient).set_input_momentum(half);
    return Graph("step").SetInputs({w}).SetOutputs({gradient});
}

inline void Rules5And6VariablesAndUnreadUpdates() {
    Session session(Opts{});
    EXPECT(!session.AddGraph(1, Step()) && !session.AddGraph(0, Init()));
    EXPECT(Results(session, 0).empty());
    EXPECT(Results(session, 1)[0] == Floats{8} && Results(session, 1)[0] == Floats{2});
    Tensors values;
    EXPECT(!session.GetVariables({"w", "velocity"}, values));
    EXPECT(values[0].Values<float>() == Floats{-2} && values[1].Values<float>() == Floats{8});
    EXPECT(session.GetVariables({"other"}, values) == FAILED);
}

static int saves = 0;

inline uint32_t Scribble(uint32_t id, const std::map<AscendString, Tensor>& values) {
    saves += id == 2 && values.size() == 2 && values.at("w").Values<float>() == Floats{2};
    *reinterpret_cast<float*>(const_cast<uint8_t*>(values.at("w").GetData())) = 99;
    return FAILED;
}

inline void Rule7Checkpoints() {
    const std::vector<Operator> variables = {Counter("w"), Counter("velocity")};
    op::Save().create_dynamic_input_tensors(2).set_dynamic_input_tensors(0, variables[1]).set_dynamic_input_tensors(1, variables[0]);
    for (const char* mode : {"0", "1"}) {
        EXPECT(!GEInitialize(Opts{{"ge.graphRunMode", mode}}));
        Session session(Opts{});
        EXPECT(!session.AddGraph(0, Init()) && !session.AddGraph(1, Step()));
        EXPECT(!session.AddGraph(2, Graph().SetInputs(variables)));
        Results(session, 0);
        Results(session, 1);
        const std::vector<Floats> saved = {{12}, {2}};
        EXPECT(Results(session, 2) == saved && !session.RegisterCallBackFunc("Save", Scribble));
        EXPECT(Results(session, 2) == saved && Results(session, 2) == saved);
        EXPECT(saves == (*mode == '1' ? 2 : 0) && !GEFinalize());
    }
}

inline void Rule8Ids() {
    Session session(Opts{});
    Tensors results;
    EXPECT(session.IsGraphNeedRebuild(0) && session.RunGraph(0, {}, results) && session.RemoveGraph(0));
    EXPECT(!session.AddGraph(0, Step()) && session.AddGraph(0, Init()) && session.IsGraphNeedRebuild(0));
    EXPECT(session.RunGraph(0, {}, results) && Says("uninitialized"));
    EXPECT(!session.RemoveGraph(0) && !session.AddGraph(0, Init()));
    EXPECT(Results(session, 0).empty() && !session.IsGraphNeedRebuild(0));
    EXPECT(session.RunGraph(0, {Tensor()}, results) && session.AddGraph(1, Graph()));
}

inline void AWrittenFeedChanges() {
    auto cache = op::RefData("cache");
    auto sum = op::AssignAdd().set_input_ref(cache).set_input_value(Value(Of({1}, {1})));
    const Tensor feed = Of({4}, {1});
    EXPECT(Gives(Graph().SetInputs({cache}).SetOutputs({sum}), {feed}, {5}));
    EXPECT(feed.Values<float>() == Floats{5});
}

// It is made before all that its destructor uses, so it goes after them.
struct Last {
    ~Last() {
        RunProduct(Built(Product()));
        Rules5And6VariablesAndUnreadUpdates();
        EXPECT(aclFinalize() == ACL_SUCCESS);
    }
};

inline void All() {
    static Last last;
    Rule1Parsers();
    Rule2PlainBytes();
    Rule3SavingAndDumping();
    Rule4Options();
    Rules5And6VariablesAndUnreadUpdates();
    Rule7Checkpoints();
    Rule8Ids();
    AWrittenFeedChanges();
}

}  // namespace sessions
