#include "gpu/runtime/status.h"

#include <string.h>

void ql_gpu_record_failure(cudaError_t code, const char *call, ql_error *err)
{
    (void)cudaGetLastError(); /* Or cuBLAS would later take it for a failure of its own. */
    (void)ql_fail(err, QL_ERR_DEVICE, "%.*s failed: %s (CUDA error %d)", (int)strcspn(call, "("), call,
                  cudaGetErrorString(code), (int)code);
}
