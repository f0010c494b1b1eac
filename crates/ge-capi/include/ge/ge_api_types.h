// The status of sessions' calls, and the keys of a build's options.
#pragma once

#include <graph/tensor.h>

namespace ge {

using Status = uint32_t;
const Status SUCCESS = 0;
const Status FAILED = 0xFFFFFFFF;

namespace ir_option {

const char* const INPUT_FORMAT = "input_format";
const char* const INPUT_SHAPE = "input_shape";
const char* const INPUT_SHAPE_RANGE = "input_shape_range";
const char* const DYNAMIC_BATCH_SIZE = "ge.dynamicBatchSize";
const char* const DYNAMIC_IMAGE_SIZE = "ge.dynamicImageSize";
const char* const DYNAMIC_DIMS = "ge.dynamicDims";

// These only tune an NPU, so they are accepted and left unused.
const char* const SOC_VERSION = "ge.socVersion";
const char* const PRECISION_MODE = "ge.exec.precision_mode";
const char* const LOG_LEVEL = "log";
const char* const OP_DEBUG_LEVEL = "ge.opDebugLevel";
const char* const DEBUG_DIR = "ge.debugDir";
const char* const OP_SELECT_IMPL_MODE = "ge.opSelectImplmode";
const char* const OPTYPELIST_FOR_IMPLMODE = "ge.optypelistForImplmode";
const char* const ENABLE_COMPRESS_WEIGHT = "ge.enableCompressWeight";
const char* const AUTO_TUNE_MODE = "ge.autoTuneMode";
const char* const MODIFY_MIXLIST = "ge.exec.modify_mixlist";

}  // namespace ir_option
}  // namespace ge
