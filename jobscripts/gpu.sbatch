#!/bin/bash
# One job on GPU nodes.
#
#     sbatch jobscripts/gpu.sbatch JOB OUT.h5 [OPTION ...]
#
# Give each GPU one rank. sbatch's own options override the lines below.
#SBATCH --job-name=quarkloom
#SBATCH --nodes=1
#SBATCH --ntasks-per-node=4
#SBATCH --gpus-per-task=1
#SBATCH --cpus-per-task=8
#SBATCH --hint=nomultithread
#SBATCH --mem=0
#SBATCH --time=02:00:00
#SBATCH --signal=B:USR1@120
set -euo pipefail
job=${1:?the job file} output=${2:?the output file}

# mpirun reaches each other node through a step of one task, which would get only one task's GPUs for all ranks there.
if [[ -n ${SLURM_GPUS_PER_TASK-} ]]; then
    unset SLURM_GPUS_PER_TASK SLURM_TRES_PER_TASK SLURM_TRES_BIND
    export SLURM_GPUS_PER_NODE=$SLURM_GPUS_ON_NODE SLURM_GPU_BIND=none
fi

# Every rank sees all of the node's GPUs, and takes the nearest that is free: no wrapper is needed.
# With exec, mpirun gets the warning before the time limit and passes it on; the same sbatch command then resumes.
exec mpirun --map-by "slot:PE=${SLURM_CPUS_PER_TASK:?}" --bind-to core \
    "${QUARKLOOM:-quarkloom}" run "$job" -o "$output" --device cuda --resume "${@:3}"
