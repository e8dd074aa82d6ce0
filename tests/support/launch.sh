#!/usr/bin/env bash
# Runs one test for CTest, in an empty folder that is removed afterwards.
#
#     launch.sh SCRIPT_OR_PROGRAM [ARGUMENT ...]
#
# The test may call mpirun, and finds these in its environment:
#     QUARKLOOM           the program
#     QUARKLOOM_ROOT      the source tree
#     QUARKLOOM_BUILD     the build folder
#     QUARKLOOM_SHARED    the folder of other groups' data, which may be missing
#     QUARKLOOM_PYTHON    a Python with NumPy, h5py and PyYAML, or nothing
#     QUARKLOOM_SANITIZE  the sanitizers of this build, or nothing
set -euo pipefail

# shellcheck source=../../jobscripts/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../jobscripts/setup.sh"

case $1 in
*.py)
    [[ -n ${QUARKLOOM_PYTHON-} ]] || skip "no Python here has NumPy, h5py and PyYAML"
    set -- "$QUARKLOOM_PYTHON" "$@"
    ;;
*.sh) set -- bash "$@" ;;
esac

allow_mpirun
export -f fail skip
export QUARKLOOM=$QUARKLOOM_BUILD/quarkloom PYTHONPATH=$QUARKLOOM_ROOT/tests PYTHONDONTWRITEBYTECODE=1
export OMPI_MCA_odls_base_sigkill_timeout=0 # After a rank fails, mpirun would wait a second or two.
export OMPI_MCA_mca_base_env_list=LSAN_OPTIONS=detect_leaks=0 # For ranks alone: Open MPI itself leaks.

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
"$@"
