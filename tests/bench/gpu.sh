#!/usr/bin/env bash
# The GPU back end without a GPU: what feeding it costs the host, and whole runs on a modelled H100.
# Targets: quarkloom_on_stand_in
set -euo pipefail

"$QUARKLOOM_PYTHON" tests/bench/gpu.py "$@"
