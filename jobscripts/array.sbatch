#!/bin/bash
# An ensemble as many small jobs, which may leave the queue sooner. The array's index becomes the job's variable `cfg`.
#
#     sbatch --array=1000-1990:10%20 jobscripts/array.sbatch JOB FOLDER [OPTION ...]
#
# The outputs are FOLDER/CFG.h5. Submit it again to fill the gaps: what is finished is left alone. A task that Slurm
# requeues goes on from its checkpoint. Where Slurm limits the index (MaxArraySize), count from 0 and set
# FIRST_CFG and CFG_STEP. With CFGS_PER_TASK as well, each task takes that many in a row, and plans once for them.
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
step=${CFG_STEP:-1} count=${CFGS_PER_TASK:-1}
first=$((${FIRST_CFG:-0} + step * count * SLURM_ARRAY_TASK_ID))
values="$first..$((first + step * (count - 1))) step $step"

exec mpirun --map-by "slot:PE=$SLURM_CPUS_PER_TASK" --bind-to core \
    "${QUARKLOOM:-quarkloom}" run "$job" --each "cfg=$values" -o "$folder/{cfg}.h5" --resume "${@:3}"
