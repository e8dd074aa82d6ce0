"""merge --format redstar."""

from pathlib import Path

import numpy as np
from cluster.runs import JOB, correlators, quarkloom, refused, run_tests, write_job


def test_each_element_is_a_file_of_all_configurations():
    write_job(JOB.replace("  pion:", "  light/pion:"))
    quarkloom("run", "job.yaml", "--each", "seed=1..3", "-o", "{seed}.h5")
    merge = ["merge", "1.h5", "2.h5", "3.h5", "--format", "redstar", "-o", "fits/new"]
    quarkloom(*merge, "--memory", 1)
    assert len(list(Path("fits/new").iterdir())) == 11
    for file, name, element in (("light.pion", "light/pion", ()), ("two_pions[1,2]", "two_pions", (1, 2))):
        header, *lines = Path(f"fits/new/{file}.dat").read_text().splitlines()
        assert header == "3 4 1 0 1"
        table = np.loadtxt(lines)
        expected = [correlators(f"{seed}.h5")[name].mean(0)[(slice(None), *element)] for seed in (1, 2, 3)]
        assert list(table[:, 0]) == [0, 1, 2, 3] * 3
        assert np.array_equal(table[:, 1] + 1j * table[:, 2], np.concatenate(expected))

    before = {path: path.read_bytes() for path in Path("fits/new").iterdir()}
    refused(*merge, saying="--force")
    quarkloom(*merge, "--force")
    assert {path: path.read_bytes() for path in Path("fits/new").iterdir()} == before


run_tests(globals())
