#!/usr/bin/env bash
# Builds the project and runs one benchmark, tests/bench/NAME.sh, from the project's root.
#
#     tests/bench/run.sh NAME [ARGUMENT ...]
#
# A benchmark finds these in its environment:
#     QUARKLOOM         the program
#     QUARKLOOM_BUILD   the build folder; build/ unless it is set
#     QUARKLOOM_PYTHON  a Python with NumPy, SciPy, h5py, PyYAML and opt_einsum
#     QUARKLOOM_WORK    an empty folder, which is removed afterwards
# A line "# Targets: A B" in it names the CMake targets that it needs in place of the program. It exits with 77 if it
# cannot run here.
set -euo pipefail

here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
# shellcheck source=../../jobscripts/setup.sh
source "$here/../../jobscripts/setup.sh"

script=$here/${1-}.sh
if [[ ! -f $script || $1 == run ]]; then
    echo "usage: tests/bench/run.sh NAME [ARGUMENT ...], where NAME is one of" >&2
    for script in "$here"/*.sh; do
        name=$(basename "$script" .sh)
        [[ $name == run ]] || printf '  %-12s %s\n' "$name" "$(sed -n '/^# /{s///p;q}' "$script")" >&2
    done
    exit 2
fi
shift

read -ra targets <<<"$(sed -n 's/^# Targets://p' "$script")"
install_packages "${PROGRAM_PACKAGES[@]}" "${TEST_PACKAGES[@]}"
prepare_python
configure
build "${targets[@]:-quarkloom}" >&2
allow_mpirun

export QUARKLOOM=$QUARKLOOM_BUILD/quarkloom
QUARKLOOM_WORK=$(mktemp -d)
export QUARKLOOM_WORK
trap 'rm -rf "$QUARKLOOM_WORK"' EXIT
cd "$QUARKLOOM_ROOT"
bash "$script" "$@"
