#!/usr/bin/env bash
# Starts a real two-node Slurm, submits the scripts of jobscripts/ to it, and checks what they leave. Needs root.
#
# Slurm runs in namespaces of its own: it has no network but loopback, and nothing of it outlives this script.
set -euo pipefail

here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
# shellcheck source=../../jobscripts/setup.sh
source "$here/../../jobscripts/setup.sh"

isolated=(unshare --net --pid --fork --kill-child --mount-proc)
((EUID == 0)) || skip "starting Slurm needs root"
(($(nproc) >= 2)) || skip "the jobs need two cores"
"${isolated[@]}" true || skip "namespaces cannot be made here"

install_packages "${PROGRAM_PACKAGES[@]}" "${TEST_PACKAGES[@]}" "${SLURM_PACKAGES[@]}"
PATH=$PATH:/usr/sbin:/sbin
command -v slurmctld >/dev/null || skip "Slurm is not installed"
prepare_python
configure
build quarkloom
if grep -q '\.cu"' "$QUARKLOOM_BUILD/compile_commands.json"; then
    build quarkloom_on_stand_in
fi

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
chmod 755 "$work" # munged refuses a socket that its clients could not reach.
cd "$work"
export -f fail
"${isolated[@]}" timeout 900 bash -euc "source '$here/cluster.sh'; source '$here/jobs.sh'" || {
    tail -n 25 ./*.log ./*.out || true
    fail "the Slurm test failed"
}
