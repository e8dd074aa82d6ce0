#!/usr/bin/env bash
# Two threads and two ranks against one, on production jobs of about half a minute.
# Targets: quarkloom bench_kernels
set -euo pipefail

if [[ ! -f $QUARKLOOM_SHARED/production/make_job.py ]]; then
    echo "skipped: the jobs are not in $QUARKLOOM_SHARED/production" >&2
    exit 77
fi
exec "$QUARKLOOM_PYTHON" tests/bench/scaling.py "$@"
