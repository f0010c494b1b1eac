// A case for each rule of ACL, and for its refusals.
#pragma once

#include "acl/acl_prof.h"
#include "support.h"

namespace models {

inline void Rule1AnyOrder() {
    aclrtContext context = nullptr;
    uint32_t devices = 0;
    EXPECT(aclrtGetSocName() && !aclrtSetDevice(0) && !aclrtCreateContext(&context, 0));
    EXPECT(!aclInit(nullptr) && !aclInit("") && !aclrtGetDeviceCount(&devices) && devices == 1);
    EXPECT(!aclrtSetCurrentContext(context) && aclrtSetDevice(1) == ACL_ERROR_INVALID_DEVICE);
    static const Loaded outlives_the_runtime(Built(Difference({1})));
    atexit([] { EXPECT(!aclFinalize()); });
    Dataset inputs{{3}, {1}}, outputs{{0}};
    EXPECT(!aclrtResetDevice(0) && !aclrtDestroyContext(context));
    EXPECT(!outlives_the_runtime.Run(inputs, outputs) && outputs.values[0] == Floats{2});

    aclprofConfig* config = aclprofCreateConfig(&devices, 1, ACL_AICORE_ARITHMETIC_UTILIZATION, nullptr, 0);
    EXPECT(config && !aclprofInit(".", 1) && !aclprofStart(config) && !aclprofStop(config));
    EXPECT(!aclprofDestroyConfig(config) && !aclprofFinalize());
}

inline void Rules2To4FixedShapes() {
    const Loaded model(Built(Difference({1, 3})));
    EXPECT(aclmdlGetNumInputs(model.desc) == 2 && aclmdlGetNumOutputs(model.desc) == 1);
    EXPECT(aclmdlGetInputNameByIndex(model.desc, 1) == std::string("b"));
    EXPECT(*aclmdlGetOutputNameByIndex(model.desc, 0) && !*aclmdlGetOutputNameByIndex(model.desc, 1));
    EXPECT(aclmdlGetOutputFormat(model.desc, 0) == ACL_FORMAT_ND);
    EXPECT(aclmdlGetOutputDataType(model.desc, 0) == ACL_FLOAT);
    EXPECT(aclmdlGetInputSizeByIndex(model.desc, 0) == 12 && aclmdlGetOutputSizeByIndex(model.desc, 0) == 12);
    EXPECT(model.DimsOf(aclmdlGetOutputDims) == (Dims{1, 3}) && model.DimsOf(aclmdlGetCurOutputDims) == (Dims{1, 3}));

    Dataset inputs{{5, 6, 7, 99}, {1, 1, 1}}, outputs{{0, 0, 0, 42}};
    EXPECT(!model.Run(inputs, outputs) && outputs.values[0] == (Floats{4, 5, 6, 42}));
    inputs.values[1][0] = 2;
    EXPECT(!model.Run(inputs, outputs) && outputs.values[0][0] == 3);
    EXPECT(aclmdlSetDynamicBatchSize(model.id, inputs.handle, 0, 1) == ACL_ERROR_MODEL_NOT_DYNAMIC);
}

inline void Rule5ListsOfSizes() {
    Dataset inputs{Floats(16, 3), Floats(16, 1), Floats(8)}, outputs{Floats(16)};
    const auto gives = [&](const Loaded& model, const Dims& dims) {
        std::fill(outputs.values[0].begin(), outputs.values[0].end(), 0);
        return !model.Run(inputs, outputs) && model.DimsOf(aclmdlGetCurOutputDims) == dims &&
               std::count(outputs.values[0].begin(), outputs.values[0].end(), 2) == dims[0] * dims[1];
    };

    const Loaded batches(Built(Difference({}), {{"input_shape", "a:-1,2;b:-1,2"}, {"ge.dynamicBatchSize", "4,1,2"}}));
    size_t chooser = 0;
    EXPECT(!aclmdlGetInputIndexByName(batches.desc, ACL_DYNAMIC_TENSOR_NAME, &chooser) && chooser == 2);
    EXPECT(aclmdlGetNumInputs(batches.desc) == 3 && aclmdlGetInputDataType(batches.desc, 2) == ACL_INT64);
    EXPECT(batches.DimsOf(aclmdlGetInputDims) == (Dims{-1, 2}));
    EXPECT(aclmdlGetInputSizeByIndex(batches.desc, 0) == 32 && aclmdlGetOutputSizeByIndex(batches.desc, 0) == 32);
    EXPECT(batches.Run(inputs, outputs) == ACL_ERROR_MODEL_INPUT_NOT_MATCH && Says("none is chosen"));
    EXPECT(!aclmdlSetDynamicBatchSize(batches.id, inputs.handle, 0, 2) && gives(batches, {2, 2}));
    EXPECT(aclmdlSetDynamicBatchSize(batches.id, inputs.handle, 2, 3) == ACL_ERROR_INVALID_PARAM);

    const Loaded images(Built(Difference({}), {{"input_shape", "a:-1,-1;b:1"}, {"ge.dynamicImageSize", "2,3;4,4"}}));
    EXPECT(!aclmdlSetDynamicHWSize(images.id, inputs.handle, 2, 2, 3));
    EXPECT(images.DimsOf(aclmdlGetCurOutputDims) == (Dims{2, 3}) && gives(images, {2, 3}));

    const Loaded any(Built(Difference({}), {{"input_shape", "b:1,-1;a:-1,1"}, {"ge.dynamicDims", "2,5;3,1"}}));
    aclmdlIODims dims;
    dims.dimCount = 4;
    std::copy_n(Dims{5, 1, 1, 2}.data(), 4, dims.dims);
    EXPECT(!aclmdlSetInputDynamicDims(any.id, inputs.handle, 2, &dims) && gives(any, {5, 2}));
    dims.dimCount = 999;
    EXPECT(aclmdlSetInputDynamicDims(any.id, inputs.handle, 2, &dims) == ACL_ERROR_INVALID_PARAM);
}

inline void Rule6Ranges() {
    const Loaded model(Built(Difference({}), {{"input_shape_range", "a:[1~4,2];b:2"}}));
    EXPECT(aclmdlGetNumInputs(model.desc) == 2 && aclmdlGetOutputSizeByIndex(model.desc, 0) == 32);
    Dataset inputs{Floats(10, 3), Floats(2, 1)}, outputs{Floats(10)};
    EXPECT(model.Run(inputs, outputs) == ACL_ERROR_MODEL_INPUT_NOT_MATCH);
    for (int64_t rows : {3, 5, 1}) {
        aclTensorDesc* given = aclCreateTensorDesc(ACL_FLOAT, 2, Dims{rows, 2}.data(), ACL_FORMAT_ND);
        EXPECT(!aclmdlSetDatasetTensorDesc(inputs.handle, given, 0));
        aclDestroyTensorDesc(given);
        EXPECT(model.Run(inputs, outputs) == (rows > 4 ? ACL_ERROR_MODEL_INPUT_NOT_MATCH : 0));
        if (rows > 4) continue;
        const aclTensorDesc* found = aclmdlGetDatasetTensorDesc(outputs.handle, 0);
        int64_t length = 0;
        EXPECT(aclGetTensorDescNumDims(found) == 2 && !aclGetTensorDescDimV2(found, 0, &length));
        EXPECT(length == rows && aclGetTensorDescSize(found) == size_t(rows * 8));
    }
}

inline void Refusals() {
    const ge::ModelBufferData built = Built(Difference({2}));
    const Loaded model(built);
    Dataset inputs{{1, 2}, {3, 4}}, outputs{{7, 7}}, too_short{{7}}, short_inputs{{1}, {2}};
    EXPECT(model.Run(inputs, too_short) == ACL_ERROR_MODEL_OUTPUT_NOT_MATCH && too_short.values[0][0] == 7);
    EXPECT(model.Run(short_inputs, outputs) == ACL_ERROR_MODEL_INPUT_NOT_MATCH);
    EXPECT(model.Run(outputs, outputs) == ACL_ERROR_MODEL_INPUT_NOT_MATCH);
    EXPECT(aclmdlExecute(model.id, nullptr, outputs.handle) && aclmdlExecute(model.id, inputs.handle, nullptr));
    EXPECT(aclmdlExecute(9999, inputs.handle, outputs.handle) == ACL_ERROR_INVALID_MODEL_ID);
    EXPECT(aclmdlUnload(9999) && aclmdlGetDesc(model.desc, 9999) && aclmdlGetDesc(nullptr, model.id));
    EXPECT(aclmdlGetInputDims(model.desc, 0, nullptr) && !aclmdlGetNumInputs(nullptr));
    EXPECT(aclmdlGetInputIndexByName(model.desc, nullptr, nullptr) && !aclmdlGetDatasetBuffer(inputs.handle, 2));
    EXPECT(aclmdlAddDatasetBuffer(inputs.handle, nullptr) && aclDestroyDataBuffer(nullptr));
    EXPECT(!aclCreateTensorDesc(ACL_FLOAT, 2, nullptr, ACL_FORMAT_ND));

    void* memory = nullptr;
    EXPECT(aclrtMalloc(nullptr, 4, ACL_MEM_MALLOC_HUGE_FIRST));
    EXPECT(aclrtMalloc(&memory, SIZE_MAX, ACL_MEM_MALLOC_HUGE_ONLY) == ACL_ERROR_BAD_ALLOC);
    EXPECT(!aclrtMalloc(&memory, 4, ACL_MEM_MALLOC_NORMAL_ONLY));
    EXPECT(aclrtMemcpy(memory, 4, "eight...", 8, ACL_MEMCPY_HOST_TO_DEVICE) == ACL_ERROR_INVALID_PARAM);
    EXPECT(aclrtMemcpy(memory, 4, nullptr, 4, ACL_MEMCPY_DEVICE_TO_DEVICE));
    EXPECT(!aclrtFree(memory) && aclrtFree(memory) && aclrtFree(nullptr));

    uint32_t id = 0;
    std::vector<uint8_t> bytes(built.data.get(), built.data.get() + built.length);
    EXPECT(aclmdlLoadFromMem(nullptr, 9, &id) && aclmdlLoadFromMem(bytes.data(), bytes.size(), nullptr));
    for (size_t at = 0; at < bytes.size(); at += 1 + at / 4) {
        EXPECT(aclmdlLoadFromMem(bytes.data(), at, &id));
        bytes[at] ^= 4;
        EXPECT(aclmdlLoadFromMem(bytes.data(), bytes.size(), &id) == ACL_ERROR_PARSE_MODEL);
        bytes[at] ^= 4;
    }
    EXPECT(aclmdlLoadFromMem("IMOD and so on", 14, &id) && Says("for a device"));
    EXPECT(aclmdlLoadFromFile("absent.om", &id) == ACL_ERROR_INVALID_FILE && aclmdlLoadFromFile(nullptr, &id));
}

inline void All() {
    Rule1AnyOrder();
    Rules2To4FixedShapes();
    Rule5ListsOfSizes();
    Rule6Ranges();
    Refusals();
}

}  // namespace models
