#!/usr/bin/env bash
# Two threads and two ranks against one, on production jobs of about half a minute.
# Targets: quarkloom bench_kernels
set -euo pipefail

exec "$QUARKLOOM_PYTHON" tests/bench/scaling.py "$@"
