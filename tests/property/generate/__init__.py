"""Random small jobs. A seed fixes the job, its data and the options that it is run with."""

from . import formulas, rewrites, symmetries
from .draft import Draft

# Each adds some correlators to a draft.
SUBJECTS = [
    formulas.add_tensor_correlators,
    formulas.add_quark_correlators,
    formulas.add_matrix,
    rewrites.add_look_alikes,
    rewrites.add_factoring_sums,
    rewrites.add_spin_algebra,
    rewrites.add_dressed_tensors,
    rewrites.add_symmetric_tensors,
    rewrites.add_hoisting,
    rewrites.add_mesons,
    rewrites.add_baryons,
    rewrites.add_large_products,
    formulas.add_three_point,
    rewrites.add_differences,
    symmetries.add_packed_pairs,
    symmetries.add_reversed_loops,
]


def draft_job(seed, folder):
    """Writes the data into `folder`, and returns the draft. The subjects take turns, and sometimes share a job."""
    draft = Draft(seed, folder)
    SUBJECTS[seed % len(SUBJECTS)](draft)
    if draft.chance(0.25):
        draft.pick(SUBJECTS)(draft)
    return draft
