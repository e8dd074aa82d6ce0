#include "gpu/runtime/gpu.h"

static const char reason[] = "this quarkloom was built without CUDA";

const char *ql_gpu_toolkit(void)
{
    return NULL;
}

ql_status ql_gpu_count(int *count, ql_error *err)
{
    *count = 0;
    return ql_fail(err, QL_ERR_INPUT, "%s", reason);
}

ql_status ql_gpu_describe(int ordinal, ql_gpu_card *card, ql_error *err)
{
    (void)ordinal, (void)card;
    return ql_fail(err, QL_ERR_INPUT, "%s", reason);
}

ql_status ql_gpu_find(int number, ql_gpu_card *card, ql_error *err)
{
    return ql_gpu_describe(number, card, err);
}

ql_status ql_gpu_open(const ql_gpu_card *card, const ql_gpu_options *options, ql_device **out, ql_error *err)
{
    (void)card, (void)options;
    *out = NULL;
    return ql_fail(err, QL_ERR_INPUT, "%s", reason);
}
