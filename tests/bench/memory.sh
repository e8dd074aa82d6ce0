#!/usr/bin/env bash
# The benchmark jobs in a quarter of their memory, with every scheduler and eviction. --help lists the options.
set -euo pipefail
exec "$QUARKLOOM_PYTHON" -B tests/bench/memory.py "$@"
