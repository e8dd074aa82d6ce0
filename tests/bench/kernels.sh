#!/usr/bin/env bash
# The CPU's kernels against OpenBLAS. Arguments: [double|single [avx512|avx2|blas|portable]].
# Targets: bench_kernels
set -euo pipefail

OPENBLAS_NUM_THREADS=1 exec "$QUARKLOOM_BUILD/tests/cpu/bench_kernels" "$@"
