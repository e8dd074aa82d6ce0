#!/usr/bin/env bash
# Whole runs against hand-written programs; then threads, ranks, precision and longer jobs.
# Targets: quarkloom bench_kernels
set -euo pipefail

exec "$QUARKLOOM_PYTHON" tests/bench/speed.py "$@"
