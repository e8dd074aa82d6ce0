#!/usr/bin/env bash
# An ensemble in one launch against a launch for each configuration, its memory, and the model of its groups.
set -euo pipefail

exec "$QUARKLOOM_PYTHON" tests/bench/ensemble.py "$@"
