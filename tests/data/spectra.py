"""Ensembles of correlator matrices with known levels, for the tests and the benchmark of `spectrum`."""

import json
import unittest
from pathlib import Path

import h5py
import numpy as np
from support import InEmptyFolder

EXTENT, SEPARATIONS = 48, range(16)
ENERGIES = np.array([0.35, 0.65, 0.95, 1.6])
OVERLAPS = np.array([[1, 0.4, -0.2, 0.3], [-0.3, 1, 0.3, 0.4], [0.2, -0.4, 1, -0.3]])


def correlated_noise(rng, *shape, time=0.5):
    """Of unit variance, with this autocorrelation time along the first axis, and correlated along the second."""
    noise = rng.normal(size=shape)
    for series, memory in (noise, (2 * time - 1) / (2 * time + 1)), (noise.swapaxes(0, 1), 0.7):
        for i in range(1, len(series)):
            series[i] = memory * series[i - 1] + np.sqrt(1 - memory**2) * series[i]
    return noise


def noisy_matrices(rng, configurations, time=0.5):
    """[configuration, separation, row, column]"""
    t = np.array(SEPARATIONS)
    exact = np.einsum("in,tn,jn->tij", OVERLAPS, np.exp(-np.outer(t, ENERGIES)), OVERLAPS)
    sizes = np.sqrt(0.01 * np.exp(0.1 * t)[:, None] * np.einsum("tii->ti", exact))
    return exact + sizes[:, :, None] * sizes[:, None] * correlated_noise(rng, configurations, *exact.shape, time=time)


def write_merged(path, correlators, separations=SEPARATIONS):
    """A merged file of format 1, which records no quarks."""
    with h5py.File(path, "w") as file:
        file.attrs.update(format=1, time_extent=EXTENT, boundary="antiperiodic", sources_averaged=1)
        file["separations"] = np.array(separations)
        file["configurations"] = np.arange(len(next(iter(correlators.values()))))
        file["run/correlators"] = np.array(list(correlators), dtype=h5py.string_dtype())
        for name, values in correlators.items():
            file[f"correlators/{name}"] = values.astype(complex)


class WithSpectra(InEmptyFolder):
    def setUp(self):
        super().setUp()
        if "LAPACK: none" in self.quarkloom("version").stdout:
            raise unittest.SkipTest("this build has no LAPACK")

    def spectrum(self, *words):
        """The report and the table."""
        table = self.quarkloom("spectrum", *words, "--report=levels.json").stdout
        return json.loads(Path("levels.json").read_text()), table

    def energies(self, matrix):
        return np.array([level["energy"] for level in matrix["levels"]], dtype=float)
