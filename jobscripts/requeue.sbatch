#!/bin/bash
# A job that may outlast its time limit: it stops at a checkpoint shortly before, and queues itself again.
#
#     sbatch jobscripts/requeue.sbatch JOB OUT.h5 [OPTION ...]
#
# sbatch's own options override the lines below; add --gpus-per-task=1 on GPU nodes.
#SBATCH --job-name=quarkloom
#SBATCH --nodes=1
#SBATCH --ntasks-per-node=2
#SBATCH --cpus-per-task=32
#SBATCH --hint=nomultithread
#SBATCH --mem=0
#SBATCH --time=02:00:00
#SBATCH --signal=B:USR1@120
#SBATCH --requeue
#SBATCH --open-mode=append
set -uo pipefail
job=${1:?the job file} output=${2:?the output file}
most_restarts=${MOST_RESTARTS:-20} # Ends a job whose time limit is too short for it to get anywhere.

# mpirun reaches each other node through a step of one task, which would get only one task's GPUs for all ranks there.
if [[ -n ${SLURM_GPUS_PER_TASK-} ]]; then
    unset SLURM_GPUS_PER_TASK SLURM_TRES_PER_TASK SLURM_TRES_BIND
    export SLURM_GPUS_PER_NODE=$SLURM_GPUS_ON_NODE SLURM_GPU_BIND=none
fi

mpirun --map-by "slot:PE=${SLURM_CPUS_PER_TASK:?}" --bind-to core \
    "${QUARKLOOM:-quarkloom}" run "$job" -o "$output" --resume "${@:3}" &
launcher=$!

# The warning reaches this shell alone. It interrupts `wait`, which must then be called again for mpirun's status.
trap 'interrupted=true; kill -USR1 "$launcher"' USR1
interrupted=true
while $interrupted; do
    interrupted=false
    wait "$launcher"
    status=$?
done

if ((status == 75 && ${SLURM_RESTART_COUNT:-0} < most_restarts)); then
    echo "Stopped at a checkpoint; queueing job $SLURM_JOB_ID again."
    scontrol requeue "$SLURM_JOB_ID"
fi
exit "$status"
