"""The sections `elementals`, `hadrons` and `channels`, and `quarkloom expand`, as a user meets them."""

import json
import re
from pathlib import Path

import h5py
import numpy as np
from channels import attempt, correlators, irrep_counts, quarkloom, run, sample_job, saved

DATA = """\
variables: {data: free, most: 1}
time: {extent: 4, separations: 1}
tensors:
  tau(to, from): {file: "{data}/perambulators.h5", dataset: "/light/source_{from}"}
  local(t): {file: "{data}/perambulators.h5", dataset: /local}
  phi(x, y, z, t): {file: free/elementals.h5, dataset: "/meson/p{x}_{y}_{z}"}
quarks: {u: {forward: tau, local: local}, d: {forward: tau, local: local}, s: tau}
"""
MESON = 'meson: "phi(x,y,z,t)[i,j]"'
HADRONS = "pi: {quarks: dbar u, gamma: g5}, rho: {quarks: dbar u, spin: 1-, C: -1}"
RHO = 'hadrons: [rho, pi pi], isospin: 1, frames: [[0,0,0], [0,0,1]], irreps: 1-, p2: {each: "{most}"}'


def written(channel=RHO, hadrons="", elementals=MESON, rest=""):
    """The three sections are on lines 2, 3 and 4."""
    Path("job.yaml").write_text(
        f"include: data.yaml\nelementals: {{{elementals}}}\nhadrons: {{{HADRONS}, {hadrons}}}\n"
        f"channels: {{c: {{{channel}}}}}\n{rest}\n"
    )
    return "job.yaml"


def run_file(job, *options):
    quarkloom("run", job, "-o", "out.h5", "--force", "--threads=1", "--report", "report.json", *options)
    return correlators("out.h5"), json.loads(Path("report.json").read_text())["flops"]


def assert_same(values, expected):
    assert values.keys() == expected.keys()
    for name, matrix in expected.items():
        assert np.abs(values[name] - matrix).max() <= 1e-12 * np.abs(matrix).max(), name


def test_counts():
    """From characters, by hand. Bose and Fermi symmetry decide most of them."""
    cases = [
        ("pi pi", 1, [0, 0, 0], [2, 2], {"T1u": 1, "T2u": 1}),
        ("pi pi", 2, [0, 0, 0], [2, 2], {"A1g": 1, "Eg": 1, "T2g": 1}),
        ("pi pi", 1, [0, 1, 1], [1, 1], {"B2": 1}),
        ("N pi", "3/2", [1, 1, 1], [2, 1], {"F1": 1, "F2": 1, "G": 2}),
        ("N N", 0, [0, 0, 0], [0, 0], {"T1g": 1}),
        ("N N", 1, [0, 0, 0], [0, 0], {"A1g": 1}),
        ("N N", 0, [0, 0, 0], [1, 1], {"T1g": 2, "T2g": 1, "T1u": 1}),
        ("pi pi pi", 1, [0, 0, 0], [1, 1, 0], {"A1u": 2, "Eu": 2, "T1g": 1}),
    ]
    channels = {
        str(case): {"hadrons": case[0], "isospin": case[1], "frames": [case[2]], "p2": [case[3]]} for case in cases
    }
    counts = irrep_counts({name.replace("[", "(").replace("/", ":"): channel for name, channel in channels.items()})
    assert list(counts.values()) == [case[-1] for case in cases], counts


def test_expand():
    """Its job runs from another folder, and the data can still be moved."""
    values, flops = run_file(written(), "--set", "most=2")
    Path("elsewhere").mkdir()
    text = quarkloom("expand", "job.yaml", "--set", "most=2")
    assert not re.search("^(include|elementals|hadrons|channels):", text, re.MULTILINE)
    Path("elsewhere/job.yaml").write_text(text)
    again, flops_again = run_file("elsewhere/job.yaml")
    assert_same(again, values)
    assert flops <= flops_again
    assert "/nowhere/perambulators.h5" in attempt("check", "elsewhere/job.yaml", "--set", "data=/nowhere").stderr


def test_extend():
    """Operators keep their formulas when frames and shells come before them, so their elements are not made again."""
    wider = "hadrons: [rho, pi pi], isospin: 1, frames: [[0,1,1], [0,0,1]], irreps: 1-, p2: {each: 2}"
    expected, _ = run_file(written(wider))
    _, added = run_file(written(wider.replace(", [0,0,1]]", "]")))
    run_file(written(wider.replace("[[0,1,1], ", "[")))
    quarkloom("run", written(wider), "-o", "out.h5", "--extend", "--threads=1", "--report", "report.json")
    assert_same(correlators("out.h5"), expected)
    assert json.loads(Path("report.json").read_text())["flops"] <= added


def test_output_and_plan():
    run_file(written())
    with h5py.File("out.h5") as file:
        matrix = file["correlators/c/P0_0_1/A1"]
        assert matrix.shape == (1, 1, 3, 3)
        assert list(matrix.attrs["momentum"]) == [0, 0, 1]
    assert "pi(1).pi(0)#1" in quarkloom("show", "out.h5", "c/P0_0_1/A1")
    assert re.search(r"c/P0_0_1/E +2 x 2, the mean of 12\n", quarkloom("plan", "job.yaml"))


def test_mean_of_partners():
    """On random data partners differ, so this can tell whether one is missing."""
    job = sample_job({"c": {"hadrons": ["rho", "pi pi"], "isospin": 1, "frames": [[1, 0, 0]], "p2": {"each": 2}}})
    del job["include"]
    job["time"] = {"extent": 4, "separations": 1}
    job["tensors"] = {"tau(a,b)": {"random": 1, "shape": [4, 4, 3, 3]}, "phi(x,y,z,t)": {"random": 2, "shape": [3, 3]}}
    job["quarks"] = dict.fromkeys("uds", "tau")
    job["elementals"] = {"meson": "phi(x,y,z,t)[i,j]"}
    values = {}
    for partners in ("mean", "first", "all"):
        job["channels"]["c"]["partners"] = partners
        values[partners] = run(job, ["."])
    assert_same(values["first"], {name: values["all"][f"{name}/row1"] for name in values["mean"]})
    for name, mean in values["mean"].items():
        partners = [matrix for other, matrix in values["all"].items() if other.split("/")[2] == name.split("/")[2]]
        assert len(partners) == (12 if name.endswith("E") else 6)
        assert_same({name: mean}, {name: np.mean(partners, axis=0)})
        assert not np.allclose(partners[0], partners[1])


def test_stored_layouts():
    """One array with the other sign of the phase gives the same numbers as a dataset for each momentum."""
    channel = RHO + ", partners: first"
    expected, _ = run_file(written(channel))
    momenta = [[0, 0, 0], [1, 0, 0], [-1, 0, 0], [0, 0, -1], [0, 0, 1]]
    with h5py.File("free/elementals.h5") as file:
        np.save("stored.npy", [file[f"meson/p{-x}_{-y}_{-z}"][()] for x, y, z in momenta])
    rest = f"tensors: {{'stored(p,t)': {{file: stored.npy}}}}\nsets: {{stored: {momenta}}}"
    for listed in (momenta, "stored"):
        elementals = f'meson: {{formula: "stored(p,t)[i,j]", momenta: {listed}, phase: -1}}'
        assert_same(run_file(written(channel, "", elementals, rest))[0], expected)


def test_formula_with_adjoint():
    """The adjoint of a pi- with the opposite momentum is a pi+, up to a phase that cancels."""
    channel = "hadrons: pi pi, isospin: 1, I3: 0, frames: [[0,1,1]], p2: {each: 2}, irreps: B2"
    expected, _ = run_file(written(channel))
    formula = "adj(ubar(t)[a,i] g5[a,b] phi(x,y,z,t)[i,j] d(t)[b,j])"
    mine = f'mine: {{formula: "{formula}", spin: 0-, isospin: 1, phase: -1}}'
    assert_same(run_file(written(channel.replace("pi pi", "mine mine"), mine))[0], expected)


def test_matrices_are_real():
    """Otherwise an export of real parts would lose the coupling of the rho to two pions."""
    for name, (matrix,) in run_file(written())[0].items():
        assert np.abs(matrix.imag).max() < 1e-12 * np.abs(matrix).max(), name
        assert name.endswith("E") or abs(matrix[0, 2]) > 1e-3 * np.sqrt(abs(matrix[0, 0] * matrix[2, 2])), name


def test_check_lists_missing_data():
    done = attempt("check", written("hadrons: pi pi, isospin: 2, p2: [[5,5]], irreps: A1g"))
    assert done.returncode == 2
    assert len(set(re.findall(r"/meson/p[-_0-9]+", done.stderr))) == 24, done.stderr


def test_names_do_not_clash():
    expected, _ = run_file(written())
    rest = "define: {spin_1: 2, meson_elemental: 3, c_P0_0_0_T1u_1: 4, partner: 5}"
    assert_same(run_file(written(rest=rest))[0], expected)


ONE = "hadrons: h, isospin: 1"
RHO_FORMULA = 'formula: "dbar(t)[a,i] g(mu)[a,b] phi(x,y,z,t)[i,j] u(t)[b,j]"'
KAONS = "K: {quarks: sbar u}, N: {quarks: u u d}"
MISTAKES = [
    (3, {"hadrons": "h: {quarks: ubar d}"}, "`h`", "I3 = -1"),
    (3, {"hadrons": "h: {quarks: cbar u}"}, "`h`", "`cbar`"),
    (3, {"hadrons": "h: {quarks: ubar ubar dbar}"}, "`h`", "no antibaryons"),
    (3, {"hadrons": "h: {quarks: u dbar}"}, "`h`", "an antiquark and then a quark"),
    (3, {"hadrons": "h: {quarks: u u d, gamma: g5}"}, "`h`", "baryon", "`gamma`"),
    (3, {"hadrons": "h: {quarks: dbar u, upper: true}"}, "`h`", "meson", "`upper`"),
    (3, {"hadrons": "h: {quarks: dbar u, isospin: 0}"}, "`h`", "I3 = 1"),
    (3, {"hadrons": "h: {quarks: dbar u, spin: 1}"}, "`h`", "parity"),
    (3, {"hadrons": "h: {quarks: dbar u, spin: 2+}"}, "`h`", "no multiplet", "1--"),
    (3, {"hadrons": "h: {quarks: dbar u, gamma: g5 g4}"}, "`h`", "`g4 g5`"),
    (3, {"hadrons": "h: {quarks: u u d, derivatives: 3}"}, "`h`", "0..2"),
    (3, {"hadrons": "h: {quarks: dbar u, C: 0}"}, "`h`", "`-1`"),
    (3, {"hadrons": "h: {spin: 1-}"}, "`h`", "`quarks` or a `formula`"),
    (3, {"hadrons": "2h: {quarks: dbar u}"}, "`2h`"),
    (3, {"hadrons": f"h: {{{RHO_FORMULA}, spin: 1-}}"}, "`h`", "`isospin`"),
    (3, {"hadrons": f"h: {{{RHO_FORMULA}, spin: 1-, isospin: 0}}"}, "`h`", "I3 = 1"),
    (3, {"hadrons": f"h: {{{RHO_FORMULA.replace('(mu)', '1')}, spin: 1-, isospin: 1}}"}, "`h`", "`mu`"),
    (3, {"hadrons": 'h: {formula: "dbar(t)[a,i] (u(t)[a,i] + s(t)[a,i])", spin: 0+, isospin: 1}'}, "`h`", "flavour"),
    (
        3,
        {
            "hadrons": 'h: {formula: "dbar(t)[a,i] u(t)[a,i]", spin: 0+, isospin: 1}',
            "channel": ONE + ", frames: [[0,0,1]]",
        },
        "`h`",
        "`z`",
    ),
    (3, {"elementals": ""}, "`rho`", "`elementals"),
    (3, {"rest": "define: {'g1[a,b]': 'g2[a,b]'}"}, "`rho`", "`g1` and `g2`"),
    (3, {"rest": "tensors: {g4: {values: [[1, 0], [0, 1]]}}"}, "`rho`", "four spin components"),
    (4, {"channel": "hadrons: rho"}, "`c`", "`isospin`"),
    (4, {"channel": "hadrons: roh, isospin: 1"}, "`c`", "did you mean `rho`?"),
    (4, {"channel": "hadrons: pi pi, isospin: 1"}, "`c`", "`p2`"),
    (4, {"channel": "hadrons: pi pi, isospin: 1, p2: 4"}, "`c`", "{each: n}"),
    (4, {"channel": "hadrons: pi pi, isospin: 1, p2: [[1,1,0]]"}, "`c`", "length 3"),
    (4, {"channel": "hadrons: rho, isospin: 0.5"}, "`c`", "`3/2`"),
    (4, {"channel": "hadrons: rho, isospin: 1, I3: 1/2"}, "`c`", "-1..1"),
    (4, {"channel": "hadrons: rho, isospin: 1, irreps: A1"}, "`c`", "`A1`", "A1g"),
    (4, {"channel": "hadrons: rho, isospin: 1, frames: [0,0,1]"}, "`c`", "three integers"),
    (4, {"channel": "hadrons: rho, isospin: 1, frames: [[0,0,1], [1,0,0]]"}, "`c`", "equivalent"),
    (4, {"channel": "hadrons: rho, isospin: 1, partners: every"}, "`c`", "`all`"),
    (4, {"channel": "hadrons: [rho, K], isospin: 1", "hadrons": KAONS}, "`c`", "flavour", "s=-1"),
    (4, {"channel": "hadrons: K, isospin: 1/2, G: 1", "hadrons": KAONS}, "`c`", "`G` is not defined"),
    (4, {"channel": "hadrons: rho, isospin: 2"}, "`c`", "empty", "isospin 2"),
    (4, {"channel": "hadrons: rho, isospin: 1, irreps: Eg"}, "`c`", "empty", "T1u"),
    (4, {"channel": "hadrons: rho, isospin: 1, G: -1"}, "`c`", "empty", "G-parity +1"),
    (4, {"channel": "hadrons: pi pi, isospin: 1, p2: {each: 0}"}, "`c`", "empty", "Bose"),
    (4, {"channel": "hadrons: pi pi, isospin: 1, p2: [[1,0]]"}, "`c`", "empty", "add up"),
    (4, {"channel": "hadrons: pi pi pi pi pi pi pi pi, isospin: 0, p2: {each: 100}"}, "`c`", "too large"),
    (4, {"rest": "correlators: {c: 1}"}, "`c`", "both a correlator"),
    (2, {"elementals": 'mesons: "phi(x,y,z,t)[i,j]"'}, "did you mean `meson`?"),
    (2, {"elementals": 'meson: "phi(p,y,z,t)[i,j]"'}, "`meson", "`p`"),
    (2, {"elementals": 'meson: "u(t)[i,j]"'}, "`meson`", "quark fields"),
    (2, {"elementals": 'meson: "phi(0,0,z,t)[i,j]"'}, "[1,0,0]", "[0,-1,0]", "lacks their keys"),
    (2, {"elementals": 'meson: {formula: "phi(x,y,z,t)[i,j]", derivatives: [[], [1]]}'}, "`meson`", "`d`"),
    (2, {"elementals": 'meson: {formula: "phi(0,0,0,t)[i,j]", momenta: [[0,0,0], [0,0,1]]}'}, "`meson`", "`p`"),
    (
        2,
        {
            "elementals": 'meson: {formula: "phi(x,y,z,t)[i,j]", momenta: [[0,0,0], [0,0,1]]}',
            "hadrons": "h: {quarks: dbar u, derivatives: 1}",
            "channel": ONE + ", frames: [[0,0,1]]",
        },
        *("[1]", "[2]", "[3]", "[0,0,-1]", "[1,0,0]"),
    ),
]


def test_mistakes():
    for line, parts, *words in MISTAKES:
        done = attempt("check", written(**parts))
        assert done.returncode == 2 and re.match(rf"job.yaml:{line}:\d+: error", done.stderr), (parts, done.stderr)
        assert all(word in done.stderr for word in words), (parts, done.stderr)
    job = {"tensors": {name + "(a,b)": {"random": 1, "shape": [4, 4, 2, 2]} for name in "PQ"}}
    job |= {"quarks": {"u": "P", "d": "Q"}, "hadrons": {"pi": {"quarks": "dbar u"}}}
    assert "different tensors" in attempt("check", saved(job)).stderr


Path("data.yaml").write_text(DATA)
quarkloom("sample", "free", "--length", 6, "--time", 4)
test_counts()
test_expand()
test_extend()
test_output_and_plan()
test_mean_of_partners()
test_stored_layouts()
test_formula_with_adjoint()
test_matrices_are_real()
test_check_lists_missing_data()
test_names_do_not_clash()
test_mistakes()
