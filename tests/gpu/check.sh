#!/usr/bin/env bash
# Checks the CUDA back end on a real GPU, and then times it, within 8 minutes. It needs only what bundle.sh prepared.
#
#     build-gpu-bundle/check.sh [--device cpu] [--vectors N] [BUNDLE_FOLDER]
#
# --device cpu tries the bundle where there is no GPU, and --vectors gives the large jobs another size.
set -euo pipefail

TIME_LIMIT=465
command_limit=120 # So that one hang leaves time for the rest.
TOLERANCE=1e-10
SINGLE_TOLERANCE=1e-3

give_up() {
    echo "error: $2" >&2
    exit "$1"
}

device=cuda size=() zgemm_side=4096
bundle=$(dirname "${BASH_SOURCE[0]}")
while (($#)); do
    case "$1 ${2-}" in
    "--device cpu" | "--device cuda") device=$2 && shift ;;
    "--vectors "[1-9]*) size=(--set "N=$2") zgemm_side=$((8 * $2)) && shift ;;
    -*) give_up 2 "usage: check.sh [--device cpu] [--vectors N] [BUNDLE_FOLDER]" ;;
    *) bundle=$1 ;;
    esac
    shift
done
[[ -f $bundle/bundle.tar.gz ]] ||
    give_up 2 "there is no bundle in $bundle; run tests/gpu/bundle.sh on a machine that can build the project"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
tar -xzf "$bundle/bundle.tar.gz" -C "$work"
cd "$work"
failures=0 left_out=0

# This node's toolkit need not lie where that of the bundle's builder did, nor be known to the loader.
toolkit=$(dirname "$(dirname "$(realpath -m "$(command -v nvcc || echo "${CUDA_HOME:-/usr/local/cuda}/bin/nvcc")")")")
libraries=$work/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}:$toolkit/lib64:$toolkit/lib
PATH=$PATH:$toolkit/bin
# Many nodes have only the cuBLAS that pip installed beside PyTorch or CuPy.
while read -r folder; do
    libraries+=:$folder
done < <(python3 -c 'import glob, nvidia; print(*(f for p in nvidia.__path__ for f in glob.glob(p + "/*/lib")), sep="\n")' 2>/dev/null)

# Runs a command with the bundle's libraries, in the time that is left. Its output goes to `log`.
bundled() {
    local seconds=$((TIME_LIMIT - SECONDS))
    echo "no time is left" >log
    ((seconds > 0)) || return 124
    timeout --verbose --kill-after 2 $((seconds < command_limit ? seconds : command_limit)) \
        env "LD_LIBRARY_PATH=$libraries" "$@" &>log
}

# verdict WHAT COMMAND...: prints whether the command passed.
verdict() {
    if "${@:2}"; then
        echo "ok      $1"
    else
        echo "FAILED  $1"
        tail -n 15 log | sed 's/^/        /'
        failures=$((failures + 1))
    fi
}

leave_out() {
    echo "LEFT OUT  $1"
    left_out=$((left_out + 1))
}

# The first value of a key in the last report.
figure() {
    awk -F '[":, ]+' -v key="$1" '$2 == key { print $3; found = 1; exit } END { if (!found) print 0 }' report.json
}

# run JOB OPTION...; the array `launcher` goes in front.
launcher=()
run() {
    bundled "${launcher[@]}" bin/quarkloom run "$1" -o out.h5 --force --report report.json --device "$device" "${@:2}"
}

# matches REFERENCE TOLERANCE
matches() {
    bundled bin/gpu_probe difference out.h5 "$1" || return
    awk -v most="$2" '{ exit !($1 <= most) }' log || { sed -i 's/^/the relative error is /' log && false; }
}

# run_case FOLDER TOLERANCE OPTION...
run_case() {
    run "$1/job.yaml" "${@:3}" && matches "$1/on-cpu.h5" "$2"
}

# budget_for BYTES JOB OPTION...: that many, or the least that the job can do with.
budget_for() {
    bundled bin/quarkloom plan "${@:2}" --device "$device" --memory 1 || true
    awk -v bytes="$1" 'sub(/.*the smallest that will do is /, "") && $1 > bytes { bytes = $1 }
                       END { printf "%.0f\n", (bytes > 1 ? bytes : 1) }' log
}

check_cases() {
    local job folder budget
    for job in cases/*/job.yaml; do
        folder=$(dirname "$job")
        echo '{}' >report.json
        verdict "$folder" run_case "$folder" "$TOLERANCE"
        budget=$(budget_for $(($(figure peak_bytes) / 4)) "$job")
        verdict "$folder in $budget bytes" run_case "$folder" "$TOLERANCE" --memory "$budget" --host-memory "$budget"
    done
    verdict "cases/sample on plain streams" run_case cases/sample "$TOLERANCE" --gpu-launch streams
    verdict "cases/sample in single precision" run_case cases/sample "$SINGLE_TOLERANCE" --precision single
}

# memcheck cannot see an overrun inside the pool; the tests of the kernels watch the gaps between tensors for that.
check_under_sanitizer() {
    local tool
    if ! command -v compute-sanitizer >/dev/null; then
        leave_out "compute-sanitizer, which is not on PATH"
        return
    fi
    for tool in memcheck racecheck synccheck; do
        # We check every call ourselves, and cuBLAS makes some that it expects to fail.
        launcher=(compute-sanitizer --tool "$tool" --error-exitcode 1 --report-api-errors no)
        if CK_FORK=no CK_RUN_CASE=kernels bundled "${launcher[@]}" bin/test_gpu_card; then
            verdict "our kernels and cases/sample under $tool" run_case cases/sample "$TOLERANCE"
        elif grep -qi "device not supported" log; then
            leave_out "compute-sanitizer, which does not support this device"
            break
        else
            verdict "our kernels under $tool" false
        fi
    done
    launcher=()
}

# The cases are too small for the methods and the kernels of cuBLAS that real jobs use. This pair crosses the boundary.
large_pair_matches_cpu() {
    local pair=("${size[@]}" --set sources=60 --set separations=5)
    device=cpu run "$1" "${pair[@]}" && mv out.h5 on-cpu.h5 && run "$1" "${pair[@]}" && matches on-cpu.h5 "$TOLERANCE"
}

check_large_jobs() {
    local job
    for job in large/*.yaml; do
        verdict "$job, one pair against the CPU" large_pair_matches_cpu "$job"
    done
}

# time_job LABEL JOB OPTION...: a row of the table. If there is a first.h5, the values must be those.
time_job() {
    local label=$1 job=$2 status=0
    run "$job" "${@:3}" || status=$?
    if ((status != 0 && SECONDS >= TIME_LIMIT)); then
        leave_out "$job, $label: no time is left"
        return 1
    fi
    if ((status != 0)) || { [[ -f first.h5 ]] && ! matches first.h5 "$TOLERANCE"; }; then
        verdict "$job, $label" false
        return 1
    fi
    cp out.h5 first.h5
    awk -v job="$(basename "$job" .yaml)" -v label="$label" -v flops="$(figure flops)" -v zgemm="$zgemm" \
        -v kernels="$(figure kernel_seconds)" -v run="$(figure run_seconds)" -v plan="$(figure plan_seconds)" \
        -v peak="$(figure peak_bytes)" -v moved="$(figure bytes_moved)" '
        function share(seconds) { return seconds > 0 && zgemm > 0 ? sprintf("%.0f%%", 100 * flops / seconds / zgemm) : "-" }
        BEGIN { printf "%-14s %-18s %9s %9s %8.3f %8.2f %9.0f %9.0f\n", job, label, share(run), share(kernels), run, plan,
                    peak / 2^20, moved / 2^20 }'
}

time_large_jobs() {
    local job
    for job in large/*.yaml; do
        rm -f first.h5
        time_job graphs "$job" "${size[@]}" || continue
        time_job streams "$job" "${size[@]}" --gpu-launch streams || true
    done
}

# The other schedulers move up to a terabyte, so they are only planned.
time_in_a_quarter() {
    local job scheduler budget fewer=("${size[@]}" --set separations=3..6)
    for job in large/*.yaml; do
        rm -f first.h5
        time_job "16 pairs" "$job" "${fewer[@]}" || continue
        budget=$(budget_for $(($(figure peak_bytes) / 4)) "$job" "${fewer[@]}")
        time_job "1/4 peak" "$job" "${fewer[@]}" --memory "$budget" || continue
        for scheduler in tree sibling rs-gs; do
            bundled bin/quarkloom plan "$job" "${fewer[@]}" --device "$device" --memory "$budget" --scheduler "$scheduler" \
                --report report.json --force || continue
            printf '%-14s %-66s %9d\n' "$(basename "$job" .yaml)" "planned, $scheduler" $(($(figure bytes_moved) >> 20))
        done
    done
}

# The deuteron takes minutes to plan, so it comes last.
time_production_jobs() {
    local job
    command_limit=$TIME_LIMIT
    for job in production/{rho,f0,deuteron}.yaml; do
        rm -f first.h5
        [[ ! -f $job ]] || time_job graphs "$job" || true
    done
}

shopt -s nullglob
zgemm=0
if [[ $device == cuda ]]; then
    bundled bin/gpu_probe rate "$zgemm_side" || give_up 1 "$(cat log)"
    read -r zgemm _ <log
    sed '1s/^[^ ]* //' log
    verdict "every method and kernel against plain loops" bundled env CK_FORK=no bin/test_gpu_card
fi
check_cases
[[ $device != cuda ]] || check_under_sanitizer
check_large_jobs
printf '\n%-14s %-18s %9s %9s %8s %8s %9s %9s\n' job how "run/zgemm" kernels "run s" "plan s" "peak MiB" "moved MiB"
time_large_jobs
time_in_a_quarter
((${#size[@]})) || time_production_jobs

echo
echo "$failures failed and $left_out left out, in $SECONDS s on --device $device"
((failures == 0))
