"""Channels against the tables in the shared folder, some of which are other groups' and not ours to ship."""

import json
import os
import sys
from pathlib import Path

import numpy as np
from channels import (
    attempt,
    colour_field,
    eigenvalues,
    expanded,
    irrep_counts,
    quarkloom,
    run,
    sample_job,
    saved,
    sizes,
)

PATH = Path(os.environ["QUARKLOOM_SHARED"]) / "operators" / "tables.json"
if not PATH.exists():
    print(f"skipped: there is no {PATH}")
    sys.exit(77)
TABLES = json.loads(PATH.read_text())


def half(doubled):
    return f"{doubled}/2" if doubled % 2 else str(doubled // 2)


def test_counts():
    channels = {}
    for number, row in enumerate(TABLES["counts"]):
        channel = {"hadrons": " ".join(row["hadrons"]), "isospin": half(row["twoI"]), "frames": [row["P"]]}
        channels[str(number)] = channel | {"p2": [row["shells"]]} | ({"G": row["G"]} if "G" in row else {})
    expected = {str(number): row["irreps"] for number, row in enumerate(TABLES["counts"]) if row["irreps"]}
    found = irrep_counts({name: channels[name] for name in expected}, TABLES["hadrons"])
    for name, irreps in expected.items():
        assert found[name] == irreps, f"{channels[name]}: {found[name]}, not {irreps}"
    for name in channels.keys() - expected.keys():
        done = attempt("expand", saved(sample_job({"c": channels[name]}, TABLES["hadrons"])))
        assert done.returncode == 2 and "is empty" in done.stderr, channels[name]


def test_single_hadrons():
    for row in TABLES["single_hadrons"]:
        entry = {"quarks": row["quarks"], "derivatives": f"0..{row['most_derivatives']}"}
        hadrons = {"plus": entry | {"C": 1}, "minus": entry | {"C": -1}} if row["hadron"] == "meson" else {"any": entry}
        channels = {name: {"hadrons": name, "isospin": half(row["twoI"]), "frames": [row["P"]]} for name in hadrons}
        signs = {"plus": "+", "minus": "-", "any": ""}
        counts = irrep_counts(channels, hadrons)
        assert {irrep + signs[c]: n for c in counts for irrep, n in counts[c].items()} == row["irreps"], row


def test_subduction():
    """Through formulas, whose spin is taken on trust."""
    hadrons, channels = {}, {}
    for number, row in enumerate(TABLES["subduction"]):
        fields = "s(t)[0,0] s(t)[0,1] s(t)[0,2]" if row["twoJ"] % 2 else "sbar(t)[0,0] s(t)[0,0]"
        component = ("", "unit[s,0]", "mu")[row["twoJ"]] if row["twoJ"] < 3 else "m"
        spin = half(row["twoJ"]) + ("+" if row["parity"] > 0 else "-")
        hadrons[f"h{number}"] = {"formula": f"meson(x,y,z,t)[0,0] {component} {fields}", "spin": spin, "isospin": 0}
        channels[str(number)] = {"hadrons": f"h{number}", "isospin": 0, "frames": [row["P"]]}
    assert list(irrep_counts(channels, hadrons).values()) == [row["irreps"] for row in TABLES["subduction"]]


def test_sizes():
    for name, case in TABLES["sizes"].items():
        rows = [count for channel in sizes(case["job"]).values() for count in channel.values()]
        assert (len(rows), sum(rows)) == (case["matrices"], case["operators"]), name


def test_references(data):
    for case in TABLES["references"].values():
        for kind, folders in data.items():
            expected = {name: matrix[kind] for name, matrix in case["matrices"].items() if kind in matrix}
            values = run(case["job"], folders) if expected else {}
            for name, matrix in expected.items():
                error = np.abs(eigenvalues(values[name]) / matrix["eigenvalues"] - 1).max()
                assert error < 1e-9, f"{name} on the {kind}: off by {error}"


def test_probes(free):
    """An operator's share in each irrep tells F1 from F2, and P from -P."""
    for probe in TABLES["probes"]:
        channel = {"hadrons": probe["hadron"], "isospin": half(probe["twoI"]), "frames": [probe["P"]]}
        job = expanded(sample_job({"c": channel | {"partners": "all"}}, TABLES["hadrons"], 8, "2"))
        frame = "c/P{}_{}_{}/".format(*probe["P"])
        job["correlators"] = {
            name: {"rows": [probe["X"], *matrix["rows"].values()]}
            for name, matrix in job["correlators"].items()
            if name.startswith(frame)
        }
        shares = dict.fromkeys(probe["share"], 0)
        for name, (c,) in run(job, [free]).items():
            shares[name.split("/")[2]] += (c[0, 1:] @ np.linalg.solve(c[1:, 1:], c[1:, 0]) / c[0, 0]).real
        assert all(abs(shares[irrep] - share) < 1e-9 for irrep, share in probe["share"].items()), (shares, probe)


test_counts()
test_single_hadrons()
test_subduction()
test_sizes()
quarkloom("sample", "free", "--length", 6, "--time", 8, "--baryon-p2", 3)
test_probes("free")
test_references({"sample": ["free"], "field": colour_field("field", "--time", 8, "--derivatives", 2)})
