#!/bin/bash
# A whole ensemble in one job, which plans once. The values go to the job's variable `cfg`.
#
#     sbatch jobscripts/ensemble.sbatch JOB "1000..1990 step 10" FOLDER [OPTION ...]
#
# The outputs are FOLDER/CFG.h5. Submit it again to do what is left. sbatch's own options override the lines below; on
# CPU nodes, give --gpus-per-node=0 and a rank to each socket or NUMA domain.
#SBATCH --job-name=quarkloom
#SBATCH --nodes=4
#SBATCH --ntasks-per-node=4
#SBATCH --gpus-per-node=4
#SBATCH --cpus-per-task=8
#SBATCH --hint=nomultithread
#SBATCH --mem=0
#SBATCH --time=02:00:00
#SBATCH --signal=B:USR1@120
#SBATCH --requeue
#SBATCH --open-mode=append
set -euo pipefail
job=${1:?the job file} values=${2:?the values of cfg} folder=${3:?the folder for the outputs}

exec mpirun --map-by "slot:PE=${SLURM_CPUS_PER_TASK:?}" --bind-to core \
    "${QUARKLOOM:-quarkloom}" run "$job" --each "cfg=$values" -o "$folder/{cfg}.h5" --resume "${@:4}"
