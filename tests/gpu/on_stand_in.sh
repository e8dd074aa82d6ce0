#!/usr/bin/env bash
# on_stand_in.sh PROGRAM PART [ARGUMENT]: the whole program, with the stand-in as its GPUs.
set -euo pipefail
program=$1

# says STATUS WORDS COMMAND...: the command ends with that status, and its messages match.
says() {
    local status=0
    "${@:3}" >log 2>&1 || status=$?
    [[ $status == "$1" ]] || fail "status $status from ${*:3}: $(cat log)"
    grep -qE -- "$2" log || fail "no '$2' from ${*:3}: $(cat log)"
}

figure() {
    awk -F '[":, ]+' -v key="$1" '$2 == key { print $3; exit }' report.json
}

need_python() {
    [[ -n $QUARKLOOM_PYTHON ]] || skip "no Python here has NumPy and h5py"
}

make_sample() {
    "$program" sample . --time 8 --vectors 9 2>/dev/null
    run=(run job.yaml -o out.h5 --force --report report.json)
}

assert_exact() {
    awk '{ exit !($1 < 1e-10) }' <<<"$("$QUARKLOOM_BUILD/tests/gpu/gpu_probe" difference out.h5 exact.h5)" ||
        fail "the result is not the exact one"
}

# An engine that is used again must forget the last configuration, but may keep its graphs.
part_ensemble() {
    need_python
    QUARKLOOM=$program "$QUARKLOOM_PYTHON" "$QUARKLOOM_ROOT/tests/cluster/ensemble.py" bits_of_a_lone_run resumed
    grep -q '"device": "cuda"' ./*/report.json || fail "the ensemble did not run on the stand-in"
}

# Sums of 2^16 elements are fused, which renumbers the plan's nodes. The sources of the second configuration are shifted.
part_fused() {
    sed -e 's/^variables:/&\n  cfg: 0/' -e "s/^time:/&\\n  shift: '{cfg}'/" \
        "$QUARKLOOM_ROOT/tests/gpu/large/mesons.yaml" >job.yaml
    local device cfg flops=()
    for device in cpu cuda; do
        "$program" run job.yaml --set N=64 --set sources=12 --set separations=1..2 --each cfg=0,51 \
            -o "$device-{cfg}.h5" --device "$device" --report report.json --quiet
        flops+=("$(figure flops)")
    done
    ((flops[1] > flops[0])) || fail "no sums were fused"
    for cfg in 0 51; do
        cp "cuda-$cfg.h5" out.h5
        cp "cpu-$cfg.h5" exact.h5
        assert_exact
    done
}

part_choice() {
    make_sample
    STAND_IN_REPORT=1 says 0 ' [1-9][0-9]* graph launches, 0 objects left' "$program" "${run[@]}" --trace trace.json
    grep -q '"kernels"' trace.json || fail "the trace lacks the GPU's own times"
    [[ $(figure device) == cuda ]] || fail "--device auto did not take the GPU"
    assert_exact
    cp out.h5 graphs.h5
    STAND_IN_REPORT=1 STAND_IN_SEED=2 says 0 ' 0 graph launches' "$program" "${run[@]}" --gpu-launch streams
    says 0 '^0.0e\+00' "$QUARKLOOM_BUILD/tests/gpu/gpu_probe" difference out.h5 graphs.h5

    local idle
    idle=$(figure memory_bytes)
    STAND_IN_TAKEN=$((200 << 20)) "$program" "${run[@]}" --quiet
    (($(figure memory_bytes) == idle)) || fail "a little memory in use changed the default budget"
    STAND_IN_TAKEN=$((1800 << 20)) "$program" "${run[@]}" --quiet
    (($(figure memory_bytes) < 248 << 20)) || fail "the default budget is more than the card has free"

    STAND_IN_CARDS=0 says 0 'using the CPU: this process sees no NVIDIA GPU' "$program" "${run[@]}"
    [[ $(figure device) == cpu ]] || fail "--device auto did not fall back"
    STAND_IN_CARDS=0 says 2 'error: --device cuda: this process sees no NVIDIA GPU' "$program" "${run[@]}" --device cuda
    STAND_IN_MEMORY=1000 says 0 'warning: using the CPU: cudaMalloc failed' "$program" "${run[@]}"

    # 372 Gflop/s in double precision outrun 4 cores, but not 16.
    local -x STAND_IN_SLOW_DOUBLE=1 HWLOC_SYNTHETIC='core:16 pu:1'
    says 0 'using the CPU: .* 640 Gflop/s and the GPU at most 372 Gflop/s' "$program" "${run[@]}"
    [[ $(figure device) == cpu ]] || fail "--device auto took a GPU that is slower than the cores"
    local option
    for option in --threads=4 --precision=single --device=cuda; do
        "$program" "${run[@]}" --quiet "$option"
        [[ $(figure device) == cuda ]] || fail "$option did not take the GPU"
    done
    unset STAND_IN_SLOW_DOUBLE HWLOC_SYNTHETIC

    STAND_IN_KERNEL_ERROR=221 says 2 'PTX compiler.*add 80 to CMAKE_CUDA_ARCH' "$program" "${run[@]}" --device cuda
    STAND_IN_KERNEL_ERROR=222 says 0 'using the CPU: .*driver is too old.*add 80 to CMAKE_CUDA_ARCH' "$program" "${run[@]}"

    rm out.h5
    STAND_IN_FAILING_WORK=40 says 1 'illegal memory access' "$program" "${run[@]}"
    [[ ! -e out.h5 ]] || fail "a run whose GPU faulted left a result"

    # The real program, with the real runtime.
    ! ldd "$QUARKLOOM" | grep -E 'libcu(da|blas)' || fail "the program would not start without these libraries"
    CUDA_VISIBLE_DEVICES='' says 0 'using the CPU: .*NVIDIA' "$QUARKLOOM" "${run[@]}"
    CUDA_VISIBLE_DEVICES='' says 2 'error: --device cuda: .*NVIDIA' "$QUARKLOOM" "${run[@]}" --device cuda
}

part_ranks() {
    make_sample
    STAND_IN_CARDS=3 STAND_IN_REPORT=1 says 0 'stand-in: card 2' mpirun -np 3 "$program" "${run[@]}"
    ! grep share log || fail "three ranks have three cards"
    local alone
    alone=$(figure memory_bytes)
    assert_exact
    STAND_IN_CARDS=2 says 0 'warning: 2 ranks share one GPU' mpirun -np 3 "$program" "${run[@]}"
    (($(figure memory_bytes) == alone / 2)) || fail "ranks that share a card did not share its memory"
    assert_exact

    # Card 0 is beside the second socket, and card 1 beside the first.
    HWLOC_XMLFILE=$QUARKLOOM_ROOT/tests/host/two-sockets.xml STAND_IN_REPORT=1 \
        says 0 ',0\]<stderr>: ?stand-in: card 1' mpirun -np 2 --bind-to none --tag-output "$program" "${run[@]}"

    local one=(env STAND_IN_CARDS=1 "$program" "${run[@]}") others=(env STAND_IN_FIRST_CARD=1 "$program" "${run[@]}")
    says 2 '3 ranks of a node can use only 2 of its 3 GPUs' mpirun -np 2 "${one[@]}" : -np 1 "${others[@]}"
    SLURM_GPUS_PER_TASK=1 SLURM_JOB_GPUS=2,3 says 2 'only 1 of its 2 GPUs' mpirun -np 2 "${one[@]}"
    says 0 'wrote' mpirun -np 1 "$program" "${run[@]}" : -np 1 "${one[@]}"
    ! grep share log || fail "rank 0 took the only card that rank 1 sees"

    # shellcheck disable=SC2016 # Each process expands it.
    local apart=(sh -c 'exec "$@" --no-mpi -o "$OMPI_COMM_WORLD_RANK.h5" --force --report "$OMPI_COMM_WORLD_RANK.json"' -)
    STAND_IN_REPORT=1 says 0 'stand-in: card 1' mpirun -np 3 "${apart[@]}" "$program" run job.yaml
    cp 1.json report.json
    (($(figure memory_bytes) == alone)) || fail "a process with a card of its own did not get its memory"
    cp 2.json report.json
    (($(figure memory_bytes) == alone / 2)) || fail "processes that run apart on one card did not share its memory"
}

# Under the clock, 8 products of 1024^3 take 1.25 ms, and 17 uploads of 16 MiB take 5.7 ms. These are sums of prices,
# which do not depend on the host.
part_clock() {
    cat >job.yaml <<-'END'
	time: {extent: 8}
	tensors:
	  a(t): {random: 1, shape: [1024, 1024]}
	  b: {random: 2, shape: [1024, 1024]}
	correlators:
	  c: a(t)[i,j] b[j,k] a(t+1)[k,i]
	END
    STAND_IN_SLOWDOWN=1 STAND_IN_REPORT=1 says 0 'busy seconds: 0\.001[3-9] kernels, 0\.00[56][0-9] uploads' \
        "$program" run job.yaml -o out.h5 --device cuda
}

# check.sh as on a GPU node, with a small bundle of programs that use the stand-in.
part_check() {
    local programs=$QUARKLOOM_BUILD/tests/gpu check=(bash "$QUARKLOOM_ROOT/tests/gpu/check.sh" --vectors 3 .)
    mkdir bin large cases
    ln -s "$programs/stand_in" lib
    ln -s "$program" bin/quarkloom
    ln -s "$programs/gpu_probe_on_stand_in" bin/gpu_probe
    ln -s "$programs/test_gpu" bin/test_gpu_card
    cp "$QUARKLOOM_ROOT/tests/gpu/large/mesons.yaml" large
    "$program" sample cases/sample --time 4 --vectors 3 --minimal 2>/dev/null
    cp cases/sample/{exact,on-cpu}.h5
    tar -czf bundle.tar.gz bin lib large cases
    # shellcheck disable=SC2016 # It drops its own options and runs the rest.
    printf '#!/bin/sh\nshift 6\nexec "$@"\n' >bin/compute-sanitizer
    chmod +x bin/compute-sanitizer
    export PATH=$PWD/bin:$PATH CK_RUN_CASE=flows

    says 0 '^0 failed and 0 left out' "${check[@]}"
    (($(grep -c '^mesons ' log) == 7)) || fail "the table lacks rows: $(cat log)"
    printf '#!/bin/sh\necho "========= Error: Device not supported."\nexit 1\n' >bin/compute-sanitizer
    says 0 '^0 failed and 1 left out' "${check[@]}"
    STAND_IN_FAILING_WORK=50 says 1 '^FAILED  cases/sample$' "${check[@]}"
    STAND_IN_CARDS=0 says 1 'error: this process sees no NVIDIA GPU' "${check[@]}"

    "$program" sample other --time 4 --vectors 3 --minimal --mass 0.6 2>/dev/null
    cp other/exact.h5 cases/sample/on-cpu.h5
    tar -czf bundle.tar.gz bin lib cases
    says 1 'the relative error is' "${check[@]}"
}

# The first argument of these two goes in front of the program.
part_cases() {
    need_python
    "$QUARKLOOM_PYTHON" "$QUARKLOOM_ROOT/tests/cases/check.py" "$1 '$program' run --device cuda"
}

part_property() {
    need_python
    "$QUARKLOOM_PYTHON" "$QUARKLOOM_ROOT/tests/property/random_jobs.py" "$1 '$program' run --device cuda" "$2" "$3"
}

"part_$2" "${@:3}"
