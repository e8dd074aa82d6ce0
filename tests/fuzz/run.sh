#!/usr/bin/env bash
# Fuzzes the parsers with libFuzzer, under AddressSanitizer and UndefinedBehaviorSanitizer. It needs Clang.
#
#     tests/fuzz/run.sh [--keep] [SECONDS [NAME ...]]
#
# Each target gets SECONDS of processor time, 600 by default. Its inputs, log and findings stay in build-fuzz/NAME, and
# a later run goes on from them. --keep then replaces the committed corpus by a small one that covers as much.
set -euo pipefail

here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
build=$here/../../build-fuzz

keep=false
if [[ ${1-} == --keep ]]; then
    keep=true
    shift
fi
seconds=${1-600}
names=("${@:2}")
((${#names[@]})) || names=(formula job npy npz sbt sdb redstar dag checkpoint)

# Clang 14 does not announce AddressSanitizer as GCC does, and the arenas must know of it.
CC=${CC:-clang} cmake -S "$here/../.." -B "$build" -DCMAKE_BUILD_TYPE=Fuzz -DQUARKLOOM_FUZZ=ON \
    -DCMAKE_C_FLAGS_FUZZ="-O1 -g -fsanitize=fuzzer-no-link -D__SANITIZE_ADDRESS__" \
    -DQUARKLOOM_SANITIZE=address,undefined >/dev/null

# libFuzzer counts wall time and stops at a finding, so it runs in rounds until the processor time is spent.
fuzz() {
    local name=$1 work=$build/$1 spent=0 user system runs TIMEFORMAT='%0U %0S'
    local longest=1024
    [[ $name != redstar ]] || longest=4096 # The least input that has a correlator is longer.
    [[ $name != sdb ]] || longest=8192     # A perambulator has sixteen records.
    : >"$work/log"
    while ((spent < seconds)) && [[ $(find "$work/findings" -type f | wc -l) -lt 20 ]]; do
        { time "$build/tests/fuzz/fuzz_$name" "$work/inputs" -dict="$here/words/$name.dict" -max_len="$longest" \
            -max_total_time=$((seconds - spent + 5)) -timeout=60 -print_final_stats=1 \
            -artifact_prefix="$work/findings/" >>"$work/log" 2>&1 || true; } 2>"$work/time"
        read -r user system < <(tail -n 1 "$work/time")
        ((user + system)) || break
        spent=$((spent + user + system))
    done
    runs=$(awk '/^stat::number_of_executed_units/ { runs += $2 } END { print runs + 0 }' "$work/log")
    echo "$name: $runs runs in $spent s of processor time"
}

minimise() {
    local name=$1 small
    small=$(mktemp -d)
    "$build/tests/fuzz/fuzz_$name" -set_cover_merge=1 -use_counters=0 -timeout=1 "$small" "$build/$name/inputs" \
        >>"$build/$name/log" 2>&1
    python3 "$here/corpus.py" pack "$name" "$small"
    rm -r "$small"
}

status=0
for name in "${names[@]}"; do
    cmake --build "$build" --target "fuzz_$name" >&2
    mkdir -p "$build/$name/inputs" "$build/$name/findings"
    python3 "$here/corpus.py" unpack "$name" "$build/$name/inputs"
    fuzz "$name"
    if $keep; then
        minimise "$name"
    fi
    if find "$build/$name/findings" -type f ! -name 'slow-unit-*' | grep .; then
        status=1
    fi
done
exit $status
