"""A declared symmetry is checked wherever the plan relies on it, also if that leaves the tensor no diagram."""

import unittest

import numpy as np
from data.support import InEmptyFolder

JOB = {
    "time": {"extent": 4, "sources": [0, 1], "separations": [1, 2]},
    "tensors": {"odd(p, t)": {"file": "odd.npy", "antisymmetric": [0, 1]}, "any": {"random": 1, "shape": [3, 3]}},
    "define": {"kept(t)": "odd(1,t)[i,j] (any[i,j] + any[j,i])"},
}
# Each relies on odd(1,3), and none reads it for its value.
FORMULAS = [
    "odd(1,t)[i,j] any[i,k] any[j,k]",
    "any[0,0] + odd(1,t)[2,2]",
    "odd(0,t)[0,1] + odd(1,t)[0,1] + odd(1,t)[1,0]",
    "odd(1,t0)[0,1] (1 + kept(t))",
]


class Claims(InEmptyFolder):
    def test_a_false_claim_at_the_last_time_is_refused(self):
        square = self.noise(2, 4, 3, 3)
        for formula in FORMULAS:
            job, odd = JOB | {"correlators": {"c": formula}}, square - square.swapaxes(2, 3)
            np.save("odd.npy", odd)
            self.run_job(job)
            odd[1, 3] = square[1, 3]
            np.save("odd.npy", odd)
            for precision in ("double", "single"):
                self.refused_job(["odd(", "3)", "not antisymmetric"], job, "--precision", precision)


unittest.main()
