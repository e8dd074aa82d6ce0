#!/usr/bin/env bash
# This build, once installed and then moved to another prefix, serves as a command and as a library.
set -euo pipefail
export CC=$1 CUDACXX=${2:-} CUDAFLAGS=--Werror=all-warnings
CUDAFLAGS+=${QUARKLOOM_SANITIZE:+" -Xcompiler=-fsanitize=${QUARKLOOM_SANITIZE//,/,-fsanitize=}"}

# shellcheck source=checks.sh
source "$QUARKLOOM_ROOT/tests/install/checks.sh"
[[ -n $QUARKLOOM_PYTHON ]] || skip "no Python here has NumPy, h5py and PyYAML"

cmake --install "$QUARKLOOM_BUILD" --prefix "$PWD/first" >/dev/null
mv first moved
sample_runs "$PWD/moved"
only_the_interfaces_are_installed "$PWD/moved"
example_builds_and_runs "$PWD/moved"
if has_cuda "$PWD/moved"; then
    cuda_example_builds_and_runs "$PWD/moved" "$3"
else
    echo "Skipped: the CUDA example, since this build has no CUDA"
fi
