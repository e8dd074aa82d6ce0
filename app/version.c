#include "app/commands.h"
#include "gpu/runtime/gpu.h"
#include "mpi/cluster.h"

#include <stdio.h>

ql_status ql_command_version(ql_command_line *line, ql_error *err)
{
    const ql_command_usage usage = {.arguments = "", .description = "Prints the version, and what this build can use."};
    QL_TRY(ql_parse_command_line(line, &usage, err));
    const char *mpi = ql_cluster_library();
    printf("quarkloom %s\n", QL_VERSION);
    printf("MPI: %s\n", mpi ? mpi : "none");
    printf("CUDA: %s\n", ql_gpu_toolkit() ? ql_gpu_toolkit() : "none");
    printf("PAPI: %s\n", QL_HAS_PAPI ? "yes" : "none");
    printf("HDF5: %s\n", QL_HDF5_VERSION);
    printf("BLAS: %s\n", QL_BLAS);
    printf("LAPACK: %s\n", QL_LAPACK);
    return QL_OK;
}
