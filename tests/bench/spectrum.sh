#!/usr/bin/env bash
# How often the errors of `spectrum` cover the truth, and its time for 30 large matrices, which need 18 GB of disk.
# Targets: quarkloom coverage_of_errors
set -euo pipefail
"$QUARKLOOM_BUILD/tests/analysis/coverage_of_errors" 200 || echo "Some recipes miss 60-80% or 97%."
cd "$QUARKLOOM_WORK"
QUARKLOOM_ROOT=$OLDPWD PYTHONPATH=$OLDPWD/tests/data "$QUARKLOOM_PYTHON" -B - <<'END'
import numpy as np
from spectra import correlated_noise

rng = np.random.default_rng(1)
overlaps = np.eye(30, 36) + 0.1 * rng.normal(size=(30, 36))
decays = np.exp(-np.outer(np.arange(40), 0.2 + 0.03 * np.arange(36))) * (1 + 0.05 * correlated_noise(rng, 500, 40, 36))
np.save("c.npy", np.einsum("in,ctn,jn->ctij", overlaps, decays, overlaps, optimize=True))
END
cat >job.yaml <<'END'
variables: {cfg: 0}
time: {extent: 96, separations: 0..39}
tensors:
  c(n, t): {file: c.npy}
correlators:
  m{n}[i,j]: {for: n in 1..30, formula: "n c({cfg},dt)[i,j]"}
END
"$QUARKLOOM" run job.yaml --each cfg=0..499 -o 'out/{cfg:03d}.h5' --quiet
"$QUARKLOOM" merge out/*.h5 --vary cfg -o ensemble.h5
rm -r out
time "$QUARKLOOM" spectrum ensemble.h5 --threads 2 --report levels.json --plot levels.svg -o levels.h5 >table.txt
