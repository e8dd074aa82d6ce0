#!/usr/bin/env bash
# Prepares all that check.sh needs on a GPU node without a network or our libraries, in build-gpu-bundle/: a build
# without MPI, the libraries that it loads, the cases with their results on the CPU, and some large jobs.
#
#     tests/gpu/bundle.sh
#
# The node's C library must be at least as new as this machine's, and it must have the same major version of cuBLAS.
set -euo pipefail

# shellcheck source=../../jobscripts/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../jobscripts/setup.sh"

MOST_MIB=50
bundle=$QUARKLOOM_ROOT/build-gpu-bundle
contents=$(mktemp -d)
trap 'rm -rf "$contents"' EXIT
mkdir "$contents"/{bin,lib,cases}
program=$contents/bin/quarkloom

add_programs() {
    QUARKLOOM_BUILD=$QUARKLOOM_BUILD/variants/gpu-bundle
    configure -DQUARKLOOM_MPI=OFF -DQUARKLOOM_PAPI=OFF -DQUARKLOOM_BLAS=OFF -DQUARKLOOM_CUDA=ON -DCMAKE_SKIP_RPATH=ON
    grep -q '\.cu"' "$QUARKLOOM_BUILD/compile_commands.json" || fail "the CUDA toolkit was not found"
    build quarkloom gpu_probe test_gpu_card >&2
    cp "$QUARKLOOM_BUILD"/{quarkloom,tests/gpu/gpu_probe,tests/gpu/test_gpu_card} "$contents/bin"
    # The C and C++ run-time libraries must stay the node's own.
    ldd "$contents"/bin/* | awk '$3 ~ /^\// && $1 !~ /^lib(c|m|dl|rt|pthread|resolv|gcc_s|stdc\+\+)\.so/ { print $3 }' |
        sort -u | xargs cp --dereference --target-directory "$contents/lib"
}

# The node compares with results that were checked here, where there is a Python.
add_cases() {
    "$QUARKLOOM_PYTHON" -B "$QUARKLOOM_ROOT/tests/cases/check.py" "'$program' run --device cpu" ||
        fail "the cases are wrong on the CPU already"
    cp -r --no-preserve=mode "$QUARKLOOM_ROOT"/tests/cases/*/ "$contents/cases"
    "$program" sample "$contents/cases/sample" --time 16 --minimal &>"$contents/log" || fail "$(cat "$contents/log")"
    local job
    for job in "$contents"/cases/*/job.yaml; do
        "$program" run "$job" -o "$(dirname "$job")/on-cpu.h5" --device cpu --quiet 2>"$contents/log" ||
            fail "$(cat "$contents/log")"
    done
    rm -f "$contents/log" "$contents"/cases/*/expected.h5
}

add_production_jobs() {
    local name maker=$QUARKLOOM_ROOT/tests/bench/production/make_job.py
    for name in rho f0 deuteron; do
        "$QUARKLOOM_PYTHON" -B "$maker" "$name" "$contents/production"
        mv "$contents/production/job.yaml" "$contents/production/$name.yaml"
    done
}

install_packages "${PROGRAM_PACKAGES[@]}" "${TEST_PACKAGES[@]}"
prepare_python
add_programs
add_cases
add_production_jobs
cp -r "$QUARKLOOM_ROOT/tests/gpu/large" "$contents"

mkdir -p "$bundle"
tar -czf "$bundle/bundle.tar.gz" -C "$contents" .
cp "$QUARKLOOM_ROOT/tests/gpu/check.sh" "$bundle"
mib=$(du -sm "$bundle" | cut -f1)
((mib < MOST_MIB)) || fail "$bundle takes $mib MiB, and should be under $MOST_MIB"
say "$bundle is ready: $mib MiB. Take it to the GPU node, and run its check.sh there."
