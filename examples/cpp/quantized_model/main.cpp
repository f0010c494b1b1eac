// Builds an int8 CNN that takes batches of 1, 2 or 4 images, saves it, and runs it through ACL.
#include "acl/acl.h"
#include "all_ops.h"
#include "files.h"
#include "ge_api_types.h"
#include "ge_ir_build.h"

using namespace ge;

static Operator Weight(const char* name, const Shape& shape, Format format, DataType type) {
    return op::Const(name).set_attr_value(Load(name, TensorDesc(shape, format, type)));
}

static Graph Network() {
    auto images = op::Data("images");
    images.update_input_desc_x(TensorDesc(Shape(), FORMAT_NCHW, DT_FLOAT));
    auto levels = op::AscendQuant().set_input_x(images).set_attr_scale(64).set_attr_offset(0);
    auto sums = op::Conv2D()
                    .set_input_x(levels)
                    .set_input_filter(Weight("filters", {5, 3, 3, 3}, FORMAT_NCHW, DT_INT8))
                    .set_input_bias(Weight("bias", {5}, FORMAT_ND, DT_INT32))
                    .set_attr_strides({1, 1, 1, 1})
                    .set_attr_pads({1, 1, 1, 1});
    auto features = op::AscendDequant()
                        .set_input_x(sums)
                        .set_input_deq_scale(Weight("scales", {5}, FORMAT_ND, DT_UINT64))
                        .set_attr_relu_flag(true);
    auto means = op::ReduceMeanD().set_input_x(features).set_attr_axes({2, 3});
    auto probabilities = op::SoftmaxV2("probabilities").set_input_x(means);

    Graph graph("int8_cnn");
    graph.SetInputs({images}).SetOutputs({probabilities});
    return graph;
}

static void BuildAndSave(const char* name) {
    std::map<AscendString, AscendString> global = {{ir_option::SOC_VERSION, "Ascend310"}};
    CHECK(aclgrphBuildInitialize(global));
    const std::map<AscendString, AscendString> options = {
        {ir_option::INPUT_SHAPE, "images:-1,3,8,8"}, {ir_option::DYNAMIC_BATCH_SIZE, "1,2,4"}};
    ModelBufferData model;
    CHECK(aclgrphBuildModel(Network(), options, model));
    CHECK(aclgrphSaveModel(name, model));
    aclgrphBuildFinalize();
}

static void* AddBuffer(aclmdlDataset* dataset, size_t size) {
    void* memory = nullptr;
    CHECK(aclrtMalloc(&memory, size, ACL_MEM_MALLOC_HUGE_FIRST));
    CHECK(aclmdlAddDatasetBuffer(dataset, aclCreateDataBuffer(memory, size)));
    return memory;
}

static void Destroy(aclmdlDataset* dataset) {
    for (size_t i = 0; i < aclmdlGetDatasetNumBuffers(dataset); ++i) {
        aclDataBuffer* buffer = aclmdlGetDatasetBuffer(dataset, i);
        CHECK(aclrtFree(aclGetDataBufferAddr(buffer)));
        CHECK(aclDestroyDataBuffer(buffer));
    }
    CHECK(aclmdlDestroyDataset(dataset));
}

int main() {
    BuildAndSave("int8_cnn");

    CHECK(aclInit(nullptr));
    CHECK(aclrtSetDevice(0));
    uint32_t model = 0;
    CHECK(aclmdlLoadFromFile("int8_cnn.om", &model));
    aclmdlDesc* desc = aclmdlCreateDesc();
    CHECK(aclmdlGetDesc(desc, model));
    size_t chooser = 0;
    CHECK(aclmdlGetInputIndexByName(desc, ACL_DYNAMIC_TENSOR_NAME, &chooser));

    aclmdlDataset *inputs = aclmdlCreateDataset(), *outputs = aclmdlCreateDataset();
    const size_t room = aclmdlGetInputSizeByIndex(desc, 0);
    const std::vector<uint8_t> images = Read("images");
    CHECK(aclrtMemcpy(AddBuffer(inputs, room), room, images.data(), images.size(), ACL_MEMCPY_HOST_TO_DEVICE));
    AddBuffer(inputs, aclmdlGetInputSizeByIndex(desc, chooser));
    const void* probabilities = AddBuffer(outputs, aclmdlGetOutputSizeByIndex(desc, 0));

    for (uint64_t batch : {1, 4}) {
        CHECK(aclmdlSetDynamicBatchSize(model, inputs, chooser, batch));
        CHECK(aclmdlExecute(model, inputs, outputs));
        aclmdlIODims shape;
        CHECK(aclmdlGetCurOutputDims(desc, 0, &shape));
        const size_t size = shape.dims[0] * shape.dims[1] * sizeof(float);
        Compare("batch_of_" + std::to_string(batch), probabilities, size);
    }

    Destroy(inputs);
    Destroy(outputs);
    CHECK(aclmdlDestroyDesc(desc));
    CHECK(aclmdlUnload(model));
    CHECK(aclrtResetDevice(0));
    CHECK(aclFinalize());
}
