# shellcheck shell=bash
# The reference cases must give their known answers. The arguments are the command that runs a job.
set -euo pipefail

[[ -n $QUARKLOOM_PYTHON ]] || skip "no Python here has NumPy and h5py"
"$QUARKLOOM_PYTHON" "$QUARKLOOM_ROOT/tests/cases/check.py" --tolerance 1e-10 "${*@Q}"
