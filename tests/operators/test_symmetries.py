"""On the colour field every symmetry is exact, but derivatives do not commute and levels have no accidental twins.

So operators that differ in irrep, row, isospin or G-parity must not couple, and all partners must give one Hermitian,
positive matrix.
"""

import os
import shutil

import h5py
import numpy as np
from channels import HADRONS, colour_field, expanded, frame_name, run, sample_job, unit_scale, with_unit_diagonal

TOLERANCE = 1e-11
REST, AXIS, FACE, CUBE = [0, 0, 0], [0, 0, 1], [0, 1, 1], [1, 1, 1]


def assert_symmetric(job, folders, momenta):
    """Couples all operators of each momentum with each other. Channels named alike up to a `.` are partners in I3."""
    for channel in job["channels"].values():
        channel["partners"] = "all"
    ordinary, together, blocks = expanded(job), {}, {}
    for entry in ordinary["tensors"].values() if "g4" in ordinary["tensors"] else ():
        entry.pop("hermitian", None)  # It needs four components.
    for name, matrix in ordinary["correlators"].items():
        channel, frame, irrep, _ = name.split("/")
        if frame in map(frame_name, momenta):
            whole = f"{frame}_{job['channels'][channel].get('I3')}"
            rows = together.setdefault(whole, {"rows": []})["rows"]
            place = whole, slice(len(rows), len(rows) + len(matrix["rows"]))
            star = sum(int(part) ** 2 for part in frame[1:].split("_"))
            blocks.setdefault((channel.split(".")[0], star, irrep), []).append(place)
            rows += matrix["rows"].values()
    values = {name: matrix[0] for name, matrix in run(ordinary | {"correlators": together}, folders).items()}
    forbidden = {name: np.abs(with_unit_diagonal(matrix)) for name, matrix in values.items()}
    for what, places in blocks.items():
        scale = unit_scale(values[places[0][0]])[places[0][1]]
        first, *others = (values[whole][rows, rows] * np.outer(scale, scale) for whole, rows in places)
        assert np.abs(first - first.conj().T).max() < TOLERANCE, f"{what} is not Hermitian"
        assert np.linalg.eigvalsh(first).min() > -TOLERANCE, f"{what} is not positive"
        assert all(np.abs(other - first).max() < TOLERANCE for other in others), f"{what}: partners differ"
        for whole, rows in places:
            forbidden[whole][rows, rows] = 0
    for name, matrix in forbidden.items():
        row, column = np.unravel_index(matrix.argmax(), matrix.shape)
        rows = together[name]["rows"]
        assert matrix.max() < TOLERANCE, f"{rows[row]} couples to {rows[column]} by {matrix.max()}"
    return values


def assert_equal(values, expected):
    assert values.keys() == expected.keys()
    for name, matrix in expected.items():
        assert np.abs(with_unit_diagonal(values[name] - matrix, matrix)).max() < TOLERANCE, name


def meson_job(derivatives, frames, **filters):
    hadrons = {"meson": {"quarks": "dbar u", "derivatives": derivatives} | filters}
    channels = {f"G{g}": {"hadrons": "meson", "isospin": 1, "G": g, "frames": frames} for g in (1, -1)}
    return sample_job(channels, hadrons)


def test_single_mesons(field):
    assert_symmetric(meson_job("0..1", [REST, AXIS]), field, [REST, [-1, 0, 0]])
    assert_symmetric(meson_job("0, 2", [REST], gamma=["g5", "gi"], spin=["0-", "1-", "1+"]), field, [REST])
    assert_symmetric(meson_job("1, 3", [REST], gamma="g5"), field, [REST])


def test_two_mesons(field):
    common = {"hadrons": ["rho", "eta", "pi pi", "K Kbar"], "frames": [AXIS], "p2": {"each": 2, "sum": 3}}
    numbers = ((0, 1), (0, -1), (1, 1), (1, -1), (2, 1))
    channels = {f"I{i}G{g}": common | {"isospin": i, "G": g, "I3": 0} for i, g in numbers}
    channels["I1G1.lowest"] = common | {"isospin": 1, "G": 1, "I3": -1}
    hadrons = {"eta": {"quarks": "ubar u", "gamma": ["1", "gi"]}}
    assert_symmetric(sample_job(channels, hadrons), field, [AXIS, [0, -1, 0]])


def test_moving_spins(field):
    common = {"hadrons": "Kstar pi", "frames": [FACE, CUBE], "p2": [[1, 1], [2, 1]], "I3": "1/2"}
    channels = {f"I{i}": common | {"isospin": f"{i}/2"} for i in (1, 3)}
    assert_symmetric(sample_job(channels), field, [[1, 0, -1], CUBE])


def test_nucleon_pion(field):
    common = {"hadrons": ["N", "Delta", "N pi"], "frames": [AXIS], "p2": [[0, 1]], "I3": "1/2"}
    assert_symmetric(sample_job({f"I{i}": common | {"isospin": f"{i}/2"} for i in (1, 3)}), field, [[0, 1, 0]])


def baryon_job(quarks, isospin, frame, **filters):
    hadrons = {"baryon": {"quarks": quarks} | filters}
    return sample_job({"c": {"hadrons": "baryon", "isospin": isospin, "frames": [frame]}}, hadrons)


def test_single_baryons(field):
    assert_symmetric(baryon_job("u d s", 0, REST), field, [REST])
    assert_symmetric(baryon_job("u u d", "1/2", AXIS, derivatives="0..1", upper=True), field, [AXIS])


def test_two_derivatives_in_baryons():
    at_rest = colour_field("rest", "--time", 4, "--baryon-derivatives", 2, "--baryon-p2", 0)
    assert_symmetric(
        baryon_job("u u u", "3/2", REST, derivatives=2, upper=True, spin=["1/2+", "7/2+"]), at_rest, [REST]
    )


def turned(folders, name, unitary):
    """The same data, with the spinors in another basis."""
    for folder in folders:
        shutil.copytree(folder, name + folder, copy_function=os.link, ignore=shutil.ignore_patterns("per*", "out*"))
        with h5py.File(f"{folder}/perambulators.h5") as old, h5py.File(f"{name}{folder}/perambulators.h5", "w") as new:
            for path in ("light/source_0", "local"):
                new[path] = np.einsum("ac,tcdij,bd->tabij", unitary, old[path][()], unitary.conj())
    return [name + folder for folder in folders]


def test_spin_bases(field):
    """Built-in hadrons mean the same in every basis."""
    pauli_2 = np.array([[0, -1j], [1j, 0]])
    to_dirac_pauli = np.kron([[1, 1], [-1, 1]], pauli_2) / np.sqrt(2)
    mesons = meson_job(0, [AXIS])
    baryons = baryon_job("u u u", "3/2", AXIS)
    data = turned(field, "dirac-pauli", to_dirac_pauli)
    for job in (mesons, baryons):
        assert_equal(
            assert_symmetric(job | {"spin": "dirac-pauli"}, data, [AXIS]), assert_symmetric(job, field, [AXIS])
        )
    job = baryon_job("u u d", "1/2", AXIS, derivatives="0..1", upper=True, spin=["1/2+", "3/2-"])
    expected = assert_symmetric(job, field, [AXIS])
    job["tensors"] = {"g4": {"values": [[1, 0], [0, 1]]}}
    for spin, unitary in (
        ("dirac-pauli", to_dirac_pauli),
        ("degrand-rossi", np.kron([[1, 1]], np.eye(2)) / np.sqrt(2)),
    ):
        assert_equal(
            assert_symmetric(job | {"spin": spin}, turned(field, f"two-{spin}", unitary[:2]), [AXIS]), expected
        )


def test_formulas(field):
    """A formula and the built-in hadron that it spells out give the same matrices."""
    rho = "dbar(t)[a,i] g(mu)[a,b] meson(x,y,z,t)[i,j] u(t)[b,j]"
    proton = "baryon(x,y,z,t)[i,j,k] u(t)[s,i] u(t)[a,j] C[a,c] g5[c,e] Pplus[e,b] d(t)[b,k]"
    common = {"hadrons": ["rho pi", "rho", "pi"], "frames": [AXIS], "p2": [[1, 0]], "isospin": 1, "I3": 0}
    job = sample_job({f"G{g}": common | {"G": g} for g in (1, -1)})
    built_in = assert_symmetric(job, field, [AXIS])
    job["hadrons"] = HADRONS | {"rho": {"formula": rho, "spin": "1-", "isospin": 1, "C": -1}}
    assert_equal(assert_symmetric(job, field, [AXIS]), built_in)
    channel = {"hadrons": ["N", "mine"], "isospin": "1/2", "I3": "-1/2", "frames": [AXIS]}
    job = sample_job({"c": channel}, {"mine": {"formula": proton, "spin": "1/2+", "isospin": "1/2"}})
    (matrix,) = assert_symmetric(job, field, [AXIS]).values()
    assert np.abs(np.abs(with_unit_diagonal(matrix)[:2, :2]) - 1).max() < TOLERANCE


def test_formula_of_spin_two(field):
    """The cases of `m` are the sinks of the built-in a2, which its rows are then equal to."""
    a2 = {"quarks": "dbar u", "gamma": "gi", "derivatives": 1, "spin": "2+"}
    job = sample_job({"c": {"hadrons": "a2", "isospin": 1, "I3": -1, "frames": [FACE]}}, {"a2": a2})
    built_in = assert_symmetric(job, field, [FACE])
    job["define"] = {
        "spin(k)[a,b]": {0: "(-g1[a,b] + 1i g2[a,b]) / sqrt(2)", 1: "g3[a,b]", 2: "(g1[a,b] + 1i g2[a,b]) / sqrt(2)"},
        "orbit(k,x,y,z,t)[i,j]": {
            0: "(-meson_d(1,x,y,z,t)[i,j] + 1i meson_d(2,x,y,z,t)[i,j]) / sqrt(2)",
            1: "meson_d(3,x,y,z,t)[i,j]",
            2: "(meson_d(1,x,y,z,t)[i,j] + 1i meson_d(2,x,y,z,t)[i,j]) / sqrt(2)",
        },
        "pair(k,l,x,y,z,t)": "dbar(t)[a,i] spin(k)[a,b] orbit(l,x,y,z,t)[i,j] u(t)[b,j]",
        "tensor(m,x,y,z,t)": {
            0: "pair(0,0,x,y,z,t)",
            1: "sum(k in 0..1) pair(k,1-k,x,y,z,t) / sqrt(2)",
            2: "(sum(k in 0..2) pair(k,2-k,x,y,z,t) + pair(1,1,x,y,z,t)) / sqrt(6)",
            3: "sum(k in 1..2) pair(k,3-k,x,y,z,t) / sqrt(2)",
            4: "pair(2,2,x,y,z,t)",
        },
    }
    job["hadrons"] = {"a2": {"formula": "tensor(m,x,y,z,t)", "spin": "2+", "isospin": 1}}
    assert_equal(assert_symmetric(job, field, [FACE]), built_in)


FIELD = colour_field("field", "--time", 4, "--derivatives", 3, "--baryon-derivatives", 1)
test_single_mesons(FIELD)
test_two_mesons(FIELD)
test_moving_spins(FIELD)
test_nucleon_pion(FIELD)
test_single_baryons(FIELD)
test_two_derivatives_in_baryons()
test_spin_bases(FIELD)
test_formulas(FIELD)
test_formula_of_spin_two(FIELD)
