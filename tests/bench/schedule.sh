#!/usr/bin/env bash
# Orders and partitions of six benchmark DAGs, beside the published schedulers'; [orders|partitions] [DAG ...]
set -euo pipefail

exec "$QUARKLOOM_PYTHON" tests/bench/schedule.py "$@"
