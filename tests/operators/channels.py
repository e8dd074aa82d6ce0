"""Runs jobs with channels on the sample's data."""

import json
import os
import subprocess
from pathlib import Path

import h5py
import numpy as np
import yaml

THETAS = (0.7, -0.7)  # Parity is exact in the mean over the two.
ELEMENTALS = Path(os.environ["QUARKLOOM_ROOT"]) / "inputs" / "common" / "elementals.yaml"

PI = {"quarks": "dbar u", "gamma": "g5"}
HADRONS = {
    "pi": PI,
    "K": {"quarks": "sbar u", "gamma": "g5"},
    "Kbar": {"quarks": "dbar s", "gamma": "g5"},
    "rho": {"quarks": "dbar u", "gamma": "gi"},
    "Kstar": {"quarks": "sbar u", "gamma": "gi"},
    "N": {"quarks": "u u d", "spin": "1/2+", "upper": True},
    "Delta": {"quarks": "u u u", "spin": "3/2+", "upper": True},
}


def attempt(*arguments):
    return subprocess.run([os.environ["QUARKLOOM"], *map(str, arguments)], capture_output=True, text=True, check=False)


def quarkloom(*arguments):
    done = attempt(*arguments)
    assert done.returncode == 0, done.stderr
    return done.stdout


def saved(job, name="job.json"):
    Path(name).write_text(json.dumps(job))
    return name


def sample_job(channels, hadrons=None, extent=4, separations="1", **sections):
    """For the sample in the folder `data`."""
    return {
        "include": str(ELEMENTALS),
        "variables": {"data": ".", "T": extent, "sources": 0, "separations": separations},
        "hadrons": HADRONS | (hadrons or {}),
        "channels": channels,
    } | sections


def expanded(job, *arguments):
    return yaml.load(quarkloom("expand", saved(job), *arguments), getattr(yaml, "CBaseLoader", yaml.BaseLoader))


def correlators(path):
    found = {}

    def keep(name, item):
        if isinstance(item, h5py.Dataset):
            found[name] = item[0]

    with h5py.File(path) as file:
        file["correlators"].visititems(keep)
    return found


def run(job, folders):
    """Each correlator as [separation, ...], in the mean over the folders of data."""
    paths = [str(Path(folder).resolve()) for folder in folders]
    quarkloom("run", saved(job), f"--each=data={','.join(paths)}", "-o", "{data}/out.h5", "--force", "--threads=1")
    runs = [correlators(f"{path}/out.h5") for path in paths]
    return {name: np.mean([values[name] for values in runs], axis=0) for name in runs[0]}


def colour_field(name, *options):
    folders = [f"{name}{theta}" for theta in THETAS]
    for folder, theta in zip(folders, THETAS, strict=True):
        quarkloom("sample", folder, "--length", 6, f"--theta={theta}", *options)
    return folders


def unit_scale(matrix):
    """What gives it a unit diagonal. But an operator that vanishes on these data stays small."""
    diagonal = np.abs(np.diag(matrix))
    return np.where(diagonal > 1e-14 * diagonal.max(), diagonal, diagonal.max()) ** -0.5


def with_unit_diagonal(matrix, like=None):
    scale = unit_scale(matrix if like is None else like)
    return matrix * np.outer(scale, scale)


def eigenvalues(values):
    """Of C(1)^-1 C(2), falling. They do not depend on the basis."""
    first, second = (with_unit_diagonal(matrix, values[0]) for matrix in values[:2])
    return np.sort(np.linalg.eigvals(np.linalg.solve(first, second)).real)[::-1]


def sizes(job):
    """The rows of each matrix, by channel and then by the rest of its name."""
    found = {}
    for name, matrix in expanded(job)["correlators"].items():
        channel, rest = name.split("/", 1)
        found.setdefault(channel, {})[rest] = len(matrix["rows"])
    return found


def frame_name(momentum):
    return "P{}_{}_{}".format(*momentum)


def irrep_counts(channels, hadrons=None):
    """For channels of one frame each. It needs no data."""
    job = sample_job({name: channel | {"partners": "first"} for name, channel in channels.items()}, hadrons)
    return {name: {rest.split("/")[1]: n for rest, n in found.items()} for name, found in sizes(job).items()}
