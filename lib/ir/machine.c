#include "ir/machine.h"

ql_machine ql_machine_of(bool is_gpu, ql_precision precision)
{
    /* An H100 multiplies doubles on its tensor cores, so single precision is no faster there. */
    if (is_gpu)
        return (ql_machine){.flops = 55e12,
                            .memory_bytes = 2.5e12,
                            .load_bytes = 20e9,
                            .store_bytes = 20e9,
                            .step_seconds = 3e-6,
                            .node_seconds = 0.5e-6,
                            .transfer_seconds = 2e-6};
    return (ql_machine){.flops = precision == QL_SINGLE ? 80e9 : 40e9,
                        .memory_bytes = 15e9,
                        .load_bytes = 3e9,
                        .store_bytes = 1.5e9,
                        .step_seconds = 1e-6,
                        .node_seconds = 0.5e-6,
                        .transfer_seconds = 2e-6};
}
