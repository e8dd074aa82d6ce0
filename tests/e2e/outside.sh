# shellcheck shell=bash
# Jobs on real input must give other programs' numbers.
#
#     outside.sh redstar    Redstar's regression cases. Their input takes a minute to make, and stays in the build folder.
#     outside.sh real       another group's perambulator and correlators
#     outside.sh cases      another group's stochastic perambulators, and its code's correlators
set -euo pipefail

[[ -d $QUARKLOOM_SHARED/$1 ]] || skip "there is no $QUARKLOOM_SHARED/$1"
[[ -n $QUARKLOOM_PYTHON ]] || skip "no Python here has NumPy and h5py"
if [[ $1 == redstar ]]; then
    "$QUARKLOOM_PYTHON" -c "import scipy" || skip "$QUARKLOOM_PYTHON lacks SciPy"
    for form in yaml xml; do
        OMP_NUM_THREADS=1 "$QUARKLOOM_PYTHON" "$QUARKLOOM_SHARED/redstar/check.py" "$QUARKLOOM" \
            "$QUARKLOOM_BUILD/weak-field" "$form"
    done
else
    folders=("$QUARKLOOM_SHARED/real")
    [[ $1 == real ]] || folders=("$QUARKLOOM_SHARED"/cases/slaph-*-*)
    "$QUARKLOOM_PYTHON" "$QUARKLOOM_ROOT/tests/cases/check.py" --tolerance 1e-12 "${QUARKLOOM@Q} run" "${folders[@]}"
fi
