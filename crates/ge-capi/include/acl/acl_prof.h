/* A device's profiler. These calls succeed, and do nothing. */
#pragma once

#include "acl_base.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct aclprofConfig aclprofConfig;
typedef struct aclprofAicoreEvents aclprofAicoreEvents;
typedef enum aclprofAicoreMetrics { ACL_AICORE_ARITHMETIC_UTILIZATION } aclprofAicoreMetrics;

static const uint64_t ACL_PROF_ACL_API = 1;
static const uint64_t ACL_PROF_TASK_TIME = 2;
static const uint64_t ACL_PROF_AICORE_METRICS = 4;
static const uint64_t ACL_PROF_AICPU = 8;

aclError aclprofInit(const char* path, size_t length);
aclError aclprofFinalize(void);
aclprofConfig* aclprofCreateConfig(uint32_t* devices, uint32_t count, aclprofAicoreMetrics metrics,
                                   aclprofAicoreEvents* events, uint64_t flags);
aclError aclprofDestroyConfig(const aclprofConfig* config);
aclError aclprofStart(const aclprofConfig* config);
aclError aclprofStop(const aclprofConfig* config);

#ifdef __cplusplus
}
#endif
