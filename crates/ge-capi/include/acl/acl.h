/*
 * Loads and runs the models of <ge/ge_ir_build.h>. There is one device, whose memory is the host's.
 *
 * A handle that is NULL, or has been destroyed, gives an error, NULL or zero.
 */
#pragma once

#include "acl_base.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef void* aclrtContext;
typedef struct aclDataBuffer aclDataBuffer;
typedef struct aclTensorDesc aclTensorDesc;
typedef struct aclmdlDataset aclmdlDataset;
typedef struct aclmdlDesc aclmdlDesc;

typedef struct aclmdlIODims {
    char name[128];
    size_t dimCount;
    int64_t dims[128];
} aclmdlIODims;

/* The last input of a model that has a list of sizes. */
#define ACL_DYNAMIC_TENSOR_NAME "ascend_mbatch_shape_data"

typedef enum aclDataType {
    ACL_DT_UNDEFINED = -1,
    ACL_FLOAT = 0,
    ACL_FLOAT16 = 1,
    ACL_INT8 = 2,
    ACL_INT32 = 3,
    ACL_UINT8 = 4,
    ACL_INT16 = 6,
    ACL_UINT16 = 7,
    ACL_UINT32 = 8,
    ACL_INT64 = 9,
    ACL_UINT64 = 10,
    ACL_DOUBLE = 11,
    ACL_BOOL = 12,
    ACL_STRING = 13,
    ACL_COMPLEX64 = 16,
    ACL_COMPLEX128 = 17,
    ACL_BF16 = 27
} aclDataType;

typedef enum aclFormat {
    ACL_FORMAT_UNDEFINED = -1,
    ACL_FORMAT_NCHW = 0,
    ACL_FORMAT_NHWC = 1,
    ACL_FORMAT_ND = 2
} aclFormat;

typedef enum aclrtMemcpyKind {
    ACL_MEMCPY_HOST_TO_HOST,
    ACL_MEMCPY_HOST_TO_DEVICE,
    ACL_MEMCPY_DEVICE_TO_HOST,
    ACL_MEMCPY_DEVICE_TO_DEVICE
} aclrtMemcpyKind;

typedef enum aclrtMemMallocPolicy {
    ACL_MEM_MALLOC_HUGE_FIRST,
    ACL_MEM_MALLOC_HUGE_ONLY,
    ACL_MEM_MALLOC_NORMAL_ONLY
} aclrtMemMallocPolicy;

/* The runtime. These may come in any order, and more than once. */

aclError aclInit(const char* config_path);
aclError aclFinalize(void);
const char* aclrtGetSocName(void);
aclError aclrtGetDeviceCount(uint32_t* count);
aclError aclrtSetDevice(int32_t device);
aclError aclrtResetDevice(int32_t device);
aclError aclrtCreateContext(aclrtContext* context, int32_t device);
aclError aclrtSetCurrentContext(aclrtContext context);
aclError aclrtDestroyContext(aclrtContext context);
aclError aclrtMalloc(void** memory, size_t size, aclrtMemMallocPolicy policy);
aclError aclrtFree(void* memory);
aclError aclrtMemcpy(void* to, size_t room, const void* from, size_t count, aclrtMemcpyKind kind);

/* A buffer does not own its memory, nor a dataset its buffers. */

aclDataBuffer* aclCreateDataBuffer(void* data, size_t size);
aclError aclDestroyDataBuffer(const aclDataBuffer* buffer);
void* aclGetDataBufferAddr(const aclDataBuffer* buffer);
size_t aclGetDataBufferSizeV2(const aclDataBuffer* buffer);

aclmdlDataset* aclmdlCreateDataset(void);
aclError aclmdlDestroyDataset(const aclmdlDataset* dataset);
aclError aclmdlAddDatasetBuffer(aclmdlDataset* dataset, aclDataBuffer* buffer);
size_t aclmdlGetDatasetNumBuffers(const aclmdlDataset* dataset);
aclDataBuffer* aclmdlGetDatasetBuffer(const aclmdlDataset* dataset, size_t index);
/* The dataset keeps a copy. After a run it has the descriptor of each output, and owns it. */
aclError aclmdlSetDatasetTensorDesc(aclmdlDataset* dataset, aclTensorDesc* desc, size_t index);
aclTensorDesc* aclmdlGetDatasetTensorDesc(const aclmdlDataset* dataset, size_t index);

aclTensorDesc* aclCreateTensorDesc(aclDataType type, int rank, const int64_t* dims,
                                   aclFormat format);
void aclDestroyTensorDesc(const aclTensorDesc* desc);
/* In bytes. */
size_t aclGetTensorDescSize(const aclTensorDesc* desc);
size_t aclGetTensorDescNumDims(const aclTensorDesc* desc);
aclError aclGetTensorDescDimV2(const aclTensorDesc* desc, size_t index, int64_t* dim);

/* Models */

aclError aclmdlLoadFromMem(const void* bytes, size_t size, uint32_t* model);
aclError aclmdlLoadFromFile(const char* path, uint32_t* model);
aclError aclmdlUnload(uint32_t model);
/* A buffer may be larger than its tensor. A run that fails writes to none. */
aclError aclmdlExecute(uint32_t model, const aclmdlDataset* inputs, aclmdlDataset* outputs);

/* These choose, from a model's list, the sizes for the runs that follow. */
aclError aclmdlSetDynamicBatchSize(uint32_t model, aclmdlDataset* inputs, size_t index,
                                   uint64_t batch);
aclError aclmdlSetDynamicHWSize(uint32_t model, aclmdlDataset* inputs, size_t index,
                                uint64_t height, uint64_t width);
aclError aclmdlSetInputDynamicDims(uint32_t model, aclmdlDataset* inputs, size_t index,
                                   const aclmdlIODims* dims);

/* A dimension that runs may differ in is -1. A size is in bytes, for the largest run, and is 0
 * where nothing limits it. */

aclmdlDesc* aclmdlCreateDesc(void);
aclError aclmdlGetDesc(aclmdlDesc* desc, uint32_t model);
aclError aclmdlDestroyDesc(aclmdlDesc* desc);
size_t aclmdlGetNumInputs(aclmdlDesc* desc);
size_t aclmdlGetNumOutputs(aclmdlDesc* desc);
size_t aclmdlGetInputSizeByIndex(aclmdlDesc* desc, size_t index);
size_t aclmdlGetOutputSizeByIndex(aclmdlDesc* desc, size_t index);
aclError aclmdlGetInputDims(const aclmdlDesc* desc, size_t index, aclmdlIODims* dims);
aclError aclmdlGetOutputDims(const aclmdlDesc* desc, size_t index, aclmdlIODims* dims);
aclError aclmdlGetCurOutputDims(const aclmdlDesc* desc, size_t index, aclmdlIODims* dims);
aclDataType aclmdlGetInputDataType(const aclmdlDesc* desc, size_t index);
aclDataType aclmdlGetOutputDataType(const aclmdlDesc* desc, size_t index);
aclFormat aclmdlGetInputFormat(const aclmdlDesc* desc, size_t index);
aclFormat aclmdlGetOutputFormat(const aclmdlDesc* desc, size_t index);
const char* aclmdlGetInputNameByIndex(const aclmdlDesc* desc, size_t index);
const char* aclmdlGetOutputNameByIndex(const aclmdlDesc* desc, size_t index);
aclError aclmdlGetInputIndexByName(const aclmdlDesc* desc, const char* name, size_t* index);

#ifdef __cplusplus
}
#endif
