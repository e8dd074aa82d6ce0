#!/usr/bin/env bash
# The planner's flops beside the hand-written programs', and how its time and memory scale. --seeds and
# --production pick the jobs.
set -euo pipefail
exec "$QUARKLOOM_PYTHON" -B tests/bench/planner.py "$@"
