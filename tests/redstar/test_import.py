"""quarkloom import. Its jobs run here on random tensors, beside operators that are written out by hand."""

import re
from pathlib import Path

import numpy as np
import yaml
from cluster.runs import correlators, quarkloom, refused, run_tests

from inputs import coupling, document, hadron, operator, point, tag, two_point

PION = operator(hadron("pion_pionxD0_J0__J0_A1"))
MOVING = hadron("pion_pionxD0_J0__J0_H0D4A2", "0 0 1")
PROTON = operator(hadron("NucleonMG1g1MxD0J0S_J1o2_G1g1"), (1, 3, 1))


def imported(text, *options, output="job.yaml"):
    Path("in.xml").write_bytes(text if isinstance(text, bytes) else text.encode())
    quarkloom("import", "in.xml", "-o", output, "--force", *options)
    return Path(output).read_text()


def values(entries, by_hand=None, define=None):
    """The imported correlators and then those by hand, with random tensors in the place of the databases."""
    job = yaml.safe_load(imported(document(entries)))
    for seed, fields in enumerate(job["tensors"].values()):
        if "chroma" in fields:
            kept = {"random": seed, "shape": fields["take"]} | {k: fields[k] for k in fields.keys() & {"antisymmetric"}}
            fields.clear()
            fields.update(kept)
    job["define"] |= define or {}
    job["correlators"] |= {f"hand{n}": formula for n, formula in enumerate(by_hand or [])}
    Path("random.yaml").write_text(yaml.safe_dump(job, sort_keys=False))
    quarkloom("run", "random.yaml", "-o", "out.h5", "--force")
    return list(correlators("out.h5").values())


def assert_close(got, expected):
    assert np.abs(expected).max() > 0
    assert np.abs(got - expected).max() < 1e-12 * np.abs(expected).max()


def test_mesons_and_their_couplings():
    moving = operator(MOVING, momentum="0 -1 0")
    two_pions = operator([MOVING, MOVING], (4, 0, 4), couplings=[coupling(5, "A1pP,1")])
    rho = operator(hadron("rho_rhoxD0_J0__J1_T1"), row=2)
    define = {
        "pi(x,y,z,t)": "ubar(t)[a,i] g5[a,b] meson(x,y,z,t)[i,j] d(t)[b,j]",
        "vector(t)": "ubar(t)[a,i] g3[a,b] meson(0,0,0,t)[i,j] d(t)[b,j]",
        "pipi(t)": [f"2/sqrt(6) pi({p},t) pi({p.replace('1', '-1')},t)" for p in ("1,0,0", "0,1,0", "0,0,1")],
    }
    by_hand = ["adj(pi(0,-1,0,t)) pi(0,-1,0,t0)", "adj(pipi(t)) pipi(t0)", "adj(vector(t)) vector(t0)"]
    found = values([two_point(moving), two_point(two_pions), two_point(rho)], by_hand, define)
    for got, expected in zip(found[:3], found[3:], strict=True):
        assert_close(got, expected)


def test_the_proton_changes_sign_across_the_boundary():
    quarks = "baryon(0,0,0,t)[i,j,k] u_upper(t)[0,i] u_upper(t)[{},j] d_upper(t)[{},k]"
    define = {"p(t)": ["sqrt(2) " + quarks.format(0, 1), "-sqrt(2) " + quarks.format(1, 0)]}
    later = [point(-2, False, PROTON), point(6, True, PROTON)]
    found = values([two_point(PROTON), later], ["p(t) adj(p(t0))", "p(t+6) adj(p(t0+6))"], define)
    assert_close(found[0], found[2])
    assert_close(found[1], found[3])


def test_a_current_moves_between_fixed_ends():
    current = operator(hadron("a_b0xD0_J0__J0_A1"), (2, 0, 0))
    define = {
        "pi(t)": "ubar(t)[a,i] g5[a,b] meson(0,0,0,t)[i,j] d(t)[b,j]",
        "j(t)": "sqrt(1/2) g4[a,b] meson(0,0,0,t)[i,j] (ubar(t)[a,i] u(t)[b,j] - dbar(t)[a,i] d(t)[b,j])",
    }
    entry = [point(6, False, PION), point(-3, True, current), point(0, True, PION)]
    assert_close(*values([entry], ["adj(pi(t0+6)) j(t) pi(t0)"], define))


def test_the_opening_comment_says_what_is_confirmed():
    excited = operator(hadron("pion_b1xD1_J1__J0_A1"))
    opening = imported(document([two_point(PION, excited)])).partition("format:")[0]
    confirmed, doubtful = opening.split("may differ")
    assert "pion_pionxD0_J0__J0_A1" in confirmed
    assert "pion_b1xD1_J1__J0_A1" in doubtful


def test_files_as_they_are_saved():
    entries = [two_point(PION), two_point(PROTON)]
    text = document(entries)

    def meaning(variant):
        return yaml.safe_load(imported(variant))

    clean = meaning(text)
    switched_off = tag("annotation", tag("elem", tag("NPoint", "nonsense")))
    for variant in [
        document(entries, version=11),
        document(entries, version=11).replace("<version>11", "<version>13"),
        text.replace("<NPointList>", "<NPointList><!-- a note -->" + switched_off),
        text.replace("\n", "\r\n").replace(">true<", "> true\t<"),
        text.replace("\n", ""),
        text.replace("true", "True").replace(">false", ">0"),
        text.encode("utf-8-sig"),
        text.encode("utf-16"),
    ]:
        assert meaning(variant) == clean


def test_paths_lead_to_the_same_files():
    Path("jobs/deep").mkdir(parents=True)
    job = yaml.safe_load(imported(document([two_point(PION)]), "--cfg", 1000, output="jobs/deep/job.yaml"))
    assert job["tensors"]["meson(x, y, z, t)"]["file"] == "../../data/meson.{cfg}.sdb"
    imported(document([two_point(PION)], folder="a {b}: #c"))
    assert "a {b}: #c/prop.1000.sdb" in quarkloom("check", "job.yaml", status=2).stderr
    refused("import", "in.xml", "-o", "job.yaml", saying="--force")
    refused("import", "in.xml", "-o", "in.xml", "--force", saying="in.xml")


def test_all_that_cannot_be_honoured_is_named_at_once():
    phased = hadron("pion_pionxD0_J0__J0_A1", more=tag("phasings", tag("elem", "0 0 2")))
    entries = [
        two_point(operator(hadron("pion_proj0_A1")), PION),
        two_point(operator(phased), PION),
        two_point(PION.replace("<smearedP>true", "<smearedP>false"), PION),
        two_point(operator([MOVING, MOVING], (4, 0, 4), couplings=[coupling(5, "A1pP,2")]), PION),
        two_point(PION.replace("<twoI>2", "<twoI>4"), PION),
    ]
    text = document(entries).replace("<num_vecs>", tag("fake_data_modeP", "true") + "<num_vecs>")
    Path("in.xml").write_text(text)
    said = quarkloom("import", "in.xml", "-o", "job.yaml", status=2).stderr
    lines = [text.splitlines()[int(line) - 1] for line in re.findall(r"^in\.xml:(\d+): error", said, re.MULTILINE)]
    marks = ["pion_proj0_A1", "<phasings>", "<smearedP>false", "A1pP,2", "<twoI>4", "<fake_data_modeP>"]
    assert all(mark in line for mark, line in zip(marks, lines, strict=True)), said
    assert not Path("job.yaml").exists()


def test_what_is_no_input_is_refused():
    text = document([two_point(PION)])
    for broken, saying in [
        (text[:-30], "not well-formed XML"),
        ("", "not well-formed XML"),
        ("<chroma/>", "not Redstar's input"),
        ('<!DOCTYPE a [<!ENTITY e "1">]><RedstarNPt>&e;</RedstarNPt>', "is not expanded"),
    ]:
        Path("in.xml").write_text(broken)
        refused("import", "in.xml", "-o", "job.yaml", saying=saying)


run_tests(globals())
