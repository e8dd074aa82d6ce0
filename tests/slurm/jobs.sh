# shellcheck shell=bash
# Submits each shipped script, scaled down to nodes of two cores, and compares its output with that of a run without Slurm.

job=$QUARKLOOM_ROOT/tests/e2e/busy.yaml
program=$QUARKLOOM_BUILD/quarkloom

# A job of about four seconds of this machine's CPU time, so that there is time to stop it.
TIMEFORMAT=%3U
seconds=$({ time "$program" run "$job" -o trial.h5 --set N=64 --set T=4 2>reference.log; } 2>&1)
long=(--set N=64 --set "T=$((1 + 4 * 4000 / 10#${seconds//[.,]/}))")

# The scripts start this in place of the program, to show how each rank was placed.
export QUARKLOOM=$PWD/placed
cat >placed <<END
#!/bin/sh
echo "placed on \$(nproc) cores, \$(taskset -cp \$\$ | sed 's/.* //'), of \$(hostname), with GPUs \${CUDA_VISIBLE_DEVICES-none}"
exec '$program' "\$@"
END
chmod +x placed

# submit NAME RANKS CORES_A_RANK [SBATCH_OPTION ...] SCRIPT ARGUMENT...: prints the job's number; its log is NAME.out.
submit() {
    sbatch --parsable --output="$1.out" --nodes=1 --ntasks-per-node="$2" --cpus-per-task="$3" "${@:4}"
}

job_has() {
    scontrol show job "$1" | grep -qE "$2"
}

await_end() {
    await "job $1 to end" job_has "$1" 'JobState=(COMPLETED|FAILED)'
    job_has "$1" "ExitCode=$2:0" || fail "job $1 did not end with status $2: $(scontrol show job "$1")"
}

# expect_lines COUNT PATTERN FILE: that many different lines match.
expect_lines() {
    [[ $(grep -E "$2" "$3" | sort -u | wc -l) == "$1" ]] || fail "$3 should have $1 different lines with '$2'"
}

expect_same() {
    PYTHONPATH=$QUARKLOOM_ROOT/tests/cluster "$QUARKLOOM_PYTHON" -B \
        -c "import runs; runs.assert_same('$1', runs.correlators('$2'))"
}

passed() {
    echo "slurm: $*: ok"
}

scripts=$QUARKLOOM_ROOT/jobscripts
"$program" run "$job" -o short.h5 2>reference.log
"$program" run "$job" -o long.h5 "${long[@]}" 2>reference.log

await_end "$(submit threads 1 2 "$scripts/cpu.sbatch" "$job" threads.h5)" 0
expect_lines 1 'placed on 2 cores' threads.out
expect_same threads.h5 short.h5
passed "cpu.sbatch gives a rank all of its cores"

await_end "$(submit ranks 2 1 "$scripts/cpu.sbatch" "$job" ranks.h5)" 0
expect_lines 2 'placed on 1 cores' ranks.out
expect_same ranks.h5 short.h5
passed "cpu.sbatch gives two ranks a core each"

for script in gpu requeue; do
    await_end "$(submit $script 2 1 --nodes=2 --gpus-per-task=1 "$scripts/$script.sbatch" "$job" $script.h5 --device cpu)" 0
    expect_lines 4 'placed on 1 cores.* GPUs 0,1$' $script.out
    expect_same $script.h5 short.h5
done
passed "gpu.sbatch and requeue.sbatch show each rank of two nodes its node's GPUs"

# The program on the stand-in for CUDA, which is shown the cards that Slurm lets it see.
stand_in=$QUARKLOOM_BUILD/tests/gpu/quarkloom_on_stand_in
cat >on-cards <<END
#!/bin/bash
IFS=, read -ra cards <<<"\$CUDA_VISIBLE_DEVICES"
export STAND_IN_CARDS=\${#cards[@]} STAND_IN_FIRST_CARD=\${cards[0]} STAND_IN_REPORT=1
'$stand_in' "\$@" 2>&1 | sed -E "s/^stand-in: card ([0-9]), [1-9].*/computed on card \1 of \$(hostname)/"
exit "\${PIPESTATUS[0]}"
END
chmod +x on-cards
if [[ -x $stand_in ]]; then
    await_end "$(QUARKLOOM=$PWD/on-cards submit cards 2 1 --nodes=2 "$scripts/gpu.sbatch" "$job" cards.h5 --split pairs)" 0
    expect_lines 4 '^computed on card' cards.out
    expect_same cards.h5 short.h5
    passed "gpu.sbatch gives each rank of two nodes a GPU of its own (on the stand-in)"

    await_end "$(submit idle 2 1 --nodes=2 --gpus-per-task=1 --wrap "mpirun ./on-cards run '$job' -o idle.h5")" 2
    expect_lines 1 'error: rank [23]: .* only 1 of its 2 GPUs' idle.out
    passed "ranks that would share a GPU beside an idle one are refused"
else
    echo "slurm: skipped: ranks on GPUs, since this build has no CUDA"
fi

if "$program" version | grep -q '^MPI: Open MPI'; then
    srun --mpi=pmix --nodes=2 --ntasks=4 "$program" run "$job" -o srun.h5 --device cpu --report srun.json &>srun.out
    expect_same srun.h5 short.h5
    (($(grep -c '"threads"' srun.json) == 4)) || fail "the tasks of srun did not form one run"
    ! srun --mpi=none --nodes=2 --ntasks=4 "$program" run "$job" -o none.h5 &>none.out || fail "srun worked without PMI"
    if [[ -e none.h5 ]] || ! grep -qi pmi none.out; then
        fail "tasks without PMI should all stop, with the cause"
    fi
    passed "srun works with PMIx, and stops with the cause without it"
fi

number=$(FIRST_CFG=1000 CFG_STEP=10 submit 'array-%a' 1 1 --array=1,3 "$scripts/array.sbatch" "$job" ensemble)
for index in 1 3; do
    cfg=10${index}0
    await_end "${number}_$index" 0
    "$program" run "$job" --set "cfg=$cfg" -o "$cfg.h5" 2>reference.log
    expect_same "ensemble/$cfg.h5" "$cfg.h5"
done
passed "array.sbatch runs each configuration"

await_end "$(submit each 2 1 --nodes=2 --gpus-per-node=2 "$scripts/ensemble.sbatch" "$job" "1000..1050 step 10" each)" 0
expect_lines 1 '6 of 6 configurations finished' each.out
expect_same each/1030.h5 1030.h5
passed "ensemble.sbatch shares configurations among the ranks of two nodes"

has_saved_work() {
    [[ -n $(find . -name "$1.checkpoint" -size +72c) ]] # Its header alone has 72 bytes.
}

expect_resumed() {
    grep -qE '"pairs_resumed": *[1-9]' "$1" || fail "the run that wrote $1 started afresh"
}

has_pinned_workers() {
    local rank
    rank=$(pgrep --newest --exact quarkloom) &&
        (($(grep -sh Cpus_allowed_list /proc/"$rank"/task/*/status | sort -u | wc -l) == 3))
}

# Slurm's own warning is the same signal to the same shell, but comes only on a half-minute's tick.
warn_of_time_limit() {
    await "the first finished pair" has_saved_work "$2"
    scancel --batch --signal=USR1 "$1"
}

number=$(submit stopped 2 1 "$scripts/cpu.sbatch" "$job" stopped.h5 "${long[@]}")
warn_of_time_limit "$number" stopped.h5
await_end "$number" 75
[[ ! -e stopped.h5 && -e stopped.h5.checkpoint ]] || fail "a stopped run should leave a checkpoint and no output"
number=$(submit resumed 1 2 "$scripts/cpu.sbatch" "$job" stopped.h5 "${long[@]}" --report resumed.json)
await "a worker on each core, and other threads on both" has_pinned_workers
await_end "$number" 0
expect_resumed resumed.json
expect_same stopped.h5 long.h5
passed "cpu.sbatch stops with status 75, and resumes with one rank whose workers are pinned"

number=$(submit requeued 2 1 "$scripts/requeue.sbatch" "$job" requeued.h5 "${long[@]}" --report requeued.json)
warn_of_time_limit "$number" requeued.h5
await "the job to be queued again" job_has "$number" 'Restarts=1'
await_end "$number" 0
expect_lines 1 'queueing job' requeued.out
expect_resumed requeued.json
expect_same requeued.h5 long.h5
passed "requeue.sbatch queues itself again and finishes"

# As when a node fails or a job is preempted: no warning, but SIGTERM and soon SIGKILL.
number=$(submit 'preempted-%a' 1 2 --array=1,2 "$scripts/array.sbatch" "$job" preempted "${long[@]}" --report /dev/stdout)
await "the first finished pair" has_saved_work 1.h5
scontrol requeue "${number}_1"
await "the task to be queued again" job_has "${number}_1" 'Restarts=1'
await_end "${number}_1" 0
await_end "${number}_2" 0
expect_resumed preempted-1.out
expect_same preempted/1.h5 long.h5
"$program" merge preempted/*.h5 -o merged.h5 2>reference.log
passed "an ensemble of array.sbatch survives a requeue"

number=$(submit wrong 2 1 "$scripts/requeue.sbatch" missing.yaml wrong.h5)
await_end "$number" 2
job_has "$number" 'Restarts=0' || fail "a job with a mistake was queued again"
passed "requeue.sbatch gives up on a mistake"
