#!/bin/bash
# One job for each configuration of an ensemble. The array's index becomes the job's variable `cfg`.
#
#     sbatch --array=1000-1990:10%20 jobscripts/array.sbatch JOB FOLDER [OPTION ...]
#
# The outputs are FOLDER/CFG.h5. Submit it again to fill the gaps: what is finished is left alone. A task that Slurm
# requeues goes on from its checkpoint. Where Slurm limits the index (MaxArraySize), count from 0 and set
# FIRST_CFG and CFG_STEP.
#SBATCH --job-name=quarkloom
#SBATCH --array=0
#SBATCH --nodes=1
#SBATCH --ntasks-per-node=1
#SBATCH --cpus-per-task=16
#SBATCH --hint=nomultithread
#SBATCH --time=02:00:00
#SBATCH --signal=B:USR1@120
#SBATCH --requeue
#SBATCH --open-mode=append
set -euo pipefail
job=${1:?the job file} folder=${2:?the folder for the outputs}
cfg=$((${FIRST_CFG:-0} + ${CFG_STEP:-1} * SLURM_ARRAY_TASK_ID))

mkdir -p "$folder"
exec mpirun --map-by "slot:PE=$SLURM_CPUS_PER_TASK" --bind-to core \
    "${QUARKLOOM:-quarkloom}" run "$job" --set "cfg=$cfg" -o "$folder/$cfg.h5" --resume "${@:3}"
