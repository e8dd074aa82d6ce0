#!/usr/bin/env bash
# Installs what is missing, builds quarkloom, runs a sample job under mpirun and compares it with the exact answers.
# Then builds and runs the channel of the rho.
set -euo pipefail

# shellcheck source=setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/setup.sh"

install_packages "${PROGRAM_PACKAGES[@]}"
say "Building in $QUARKLOOM_BUILD"
configure
build quarkloom

quarkloom=$QUARKLOOM_BUILD/quarkloom
sample=$QUARKLOOM_BUILD/sample
say "Writing free-field tensors and a job to $sample"
rm -rf "$sample"
"$quarkloom" sample "$sample"

launcher=()
if command -v mpirun >/dev/null; then
    allow_mpirun
    launcher=(mpirun -np 2)
fi
run=("${launcher[@]}" "$quarkloom" run "$sample/job.yaml" -o "$sample/out.h5")
say "${run[*]}"
"${run[@]}"

"$quarkloom" show "$sample/out.h5" --brief --compare "$sample/exact.h5"

rho=$QUARKLOOM_ROOT/inputs/rho.yaml
say "Building the operators of $rho from their quantum numbers"
"${launcher[@]}" "$quarkloom" run "$rho" --set "data=$(realpath "$sample")" -o "$sample/rho.h5"
"$quarkloom" show "$sample/rho.h5" --brief rho/P0_0_0/T1u
