"""--each on one rank, with what came with it: shifted sources, a correlator's own separations, and plan --vectors."""

import shutil
from pathlib import Path

import h5py
import numpy as np
from runs import JOB, assert_same, correlators, quarkloom, refused, report, run_tests, write_job

FILES = """\
variables: {cfg: 0, N: 3}
time: {extent: 8, sources: "0, 3", separations: 0..6, shift: "37*{cfg}//10"}
tensors:
  tau(to, from): {file: "tau.{cfg}.npy", take: [4, 4, "{N}", "{N}"]}
  phi(p, t): {file: "phi.{cfg}.npy", take: ["{N}", "{N}"]}
quarks: {u: tau, d: tau}
define:
  pion(p, t): dbar(t)[a,i] g5[a,b] phi(p,t)[i,j] u(t)[b,j]
  proton(t)[s]: phi(0,t)[i,j] phi(1,t)[j,k] u(t)[s,i] u(t)[a,j] g5[a,b] d(t)[b,k]
correlators:
  pions:
    rows: ["pion(0,t)", "pion(1,t)"]
  proton[s]: proton(t)[s] adj(proton(t0)[s])
"""


def write_data(configurations, seed=0):
    for cfg in configurations:
        random = np.random.default_rng([cfg, seed])
        for name, shape in (("tau", (8, 8, 4, 4, 4, 4)), ("phi", (3, 8, 4, 4))):
            np.save(f"{name}.{cfg}.npy", random.normal(size=shape) + 1j * random.normal(size=shape))


def lone(setting, *options):
    quarkloom("run", "job.yaml", "--set", setting, "-o", "lone.h5", "--force", *options)
    return correlators("lone.h5")


def each(values, *options, **expected):
    words = ["run", "job.yaml", "--each", values, "-o", "out/{cfg}.h5", "--report", "report.json", *options]
    return quarkloom(*words, **expected).stderr


def counts():
    return [report()[key] for key in ("plans", "configurations_finished", "configurations_failed")]


def test_each_output_has_the_bits_of_a_lone_run():
    write_job(FILES)
    write_data(range(10, 60, 10))
    for options in ([], ["--precision", "single"], ["--memory", "48K"], ["--tree-parts", 2, "--threads", 2]):
        each("cfg=10..50 step 10", "--force", *options)
        assert counts() == [1, 5, 0]
        assert report()["pairs_finished"] == 5 * 14
        for cfg in range(10, 60, 10):
            assert_same(f"out/{cfg}.h5", lone(f"cfg={cfg}", *options), tolerance=0)


def test_the_next_configuration_is_found_beside_this_one():
    """Each takes long enough for that. The chunks make both threads use HDF5."""
    write_job(
        "variables: {cfg: 0}\ntime: {extent: 64}\ntensors:\n  m(t): {file: '{cfg}.h5', dataset: chunks}\n"
        "  n(t): {file: '{cfg}.h5', dataset: flat}\n  large(t): {random: 1, shape: [160, 160]}\n"
        "correlators:\n  c: m(t)[i,j] n(t)[j,i] large(t)[a,b] large(t)[b,c] large(t)[c,a]\n"
    )
    for cfg in (1, 2, 4):
        with h5py.File(f"{cfg}.h5", "w") as file:
            file["flat"] = np.full((64, 8, 8), float(cfg))
            file.create_dataset("chunks", data=np.ones((64, 8, 8)), chunks=(1, 8, 8))
    each("cfg=1..4", status=2)
    assert report()["failed"] == ["3"]
    for cfg in (2, 4):
        assert_same(f"out/{cfg}.h5", {"c": cfg * correlators("out/1.h5")["c"]})


def test_a_shift_is_the_job_with_those_sources():
    write_data([30])
    write_job(FILES)
    shifted = lone("cfg=30")
    with h5py.File("lone.h5") as file:
        assert list(file["sources"]) == [7, 2]
    write_job(FILES.replace('"0, 3"', '"7, 2"').replace(', shift: "37*{cfg}//10"', ""))
    lone("cfg=30")
    assert_same("lone.h5", shifted)


def test_a_variable_that_changes_the_shapes_gets_a_new_plan():
    write_job(FILES)
    write_data([0])
    quarkloom("run", "job.yaml", "--each", "N=2,4,3", "-o", "{N:02d}.h5", "--report", "report.json")
    assert counts() == [3, 3, 0]
    for vectors in (2, 3, 4):
        assert_same(f"0{vectors}.h5", lone(f"N={vectors}"), tolerance=0)


def test_files_of_another_shape_get_a_new_plan():
    write_job("variables: {cfg: a}\ntensors: {m: {file: '{cfg}.npy'}}\ncorrelators:\n  c: m[i,j] m[j,i]\n")
    for name, size in (("a", 2), ("b", 2), ("c", 5)):
        np.save(f"{name}.npy", np.full((size, size), float(ord(name))))
    each("cfg=[a, b, c]")
    assert counts() == [2, 3, 0]
    assert correlators("out/c.h5")["c"].item() == 25 * ord("c") ** 2


def test_configurations_that_fail_alike_stop_no_others():
    write_job("variables: {cfg: 0}\ntensors: {m: {file: '{cfg}.npy'}}\ncorrelators:\n  c: m[i,j] m[i,i]\n")
    for cfg in range(1, 5):
        np.save(f"{cfg}.npy", np.ones((3, 3 if cfg > 2 else 2)))
    each("cfg=1..4", status=2)
    assert (counts(), report()["failed"]) == ([1, 2, 2], ["1", "2"])


def test_bad_configurations_are_listed_and_resumed():
    write_job(FILES)
    write_data([2, 3, 4, 5])
    np.save("phi.4.npy", np.full((3, 8, 4, 4), np.nan))
    said = each("cfg=1..5", status=2)
    assert said.endswith("2 of 5 configurations failed: cfg=1,4\n"), said
    assert "tau.1.npy" in said
    assert "phi.4.npy" in said
    assert counts() == [1, 3, 2]
    assert report()["failed"] == ["1", "4"]
    assert sorted(path.name for path in Path("out").glob("*.h5")) == ["2.h5", "3.h5", "5.h5"]
    checked = quarkloom("check", "job.yaml", "--each", "cfg=1..5", status=2).stderr
    assert checked.endswith("1 of 5 configurations failed: cfg=1\n"), checked

    write_data([1, 4])
    assert "--resume" in each("cfg=1..5", status=2)
    before = Path("out/3.h5").read_bytes()
    each("cfg=1..5", "--resume")
    assert (counts(), report()["configurations_resumed"]) == ([1, 5, 0], 3)
    assert Path("out/3.h5").read_bytes() == before
    assert_same("out/4.h5", lone("cfg=4"), tolerance=0)
    each("cfg=1..5", "--resume")
    assert (counts(), report()["flops"]) == ([0, 5, 0], 0)
    assert "5 configurations" in quarkloom("check", "job.yaml", "--each", "cfg=1..5").stdout


def test_values_keep_their_spelling():
    write_job(JOB.replace("seed: 1", "cfg: 1").replace("{seed}", "{cfg}"))
    each("cfg= 008..010, 0020 ,'7'")
    assert sorted(path.stem for path in Path("out").iterdir()) == ["0020", "008", "009", "010", "7"]
    assert counts() == [1, 5, 0]


def test_mistakes_are_refused_once_and_before_any_work():
    write_job()
    for options, saying in [
        (["--each", "seed=1..3", "-o", "out.h5"], "put {seed} in out.h5"),
        (["--each", "sead=1..3", "-o", "{sead}.h5"], "did you mean `seed`"),
        (["--each", "seed=3..1", "-o", "{seed}.h5"], "rising ranges"),
        (["--each", "seed=1,2,1", "-o", "{seed}.h5"], "repeats the value `1`"),
        (["--each", "seed=1,01", "-o", "{seed:d}.h5"], "would both write 1.h5"),
        (["--each", "seed", "-o", "{seed}.h5"], "NAME=VALUES"),
        (["--each", "seed=1,2", "--set", "seed=3", "-o", "{seed}.h5"], "both --set and --each"),
        (["--each", "seed=1,2", "-o", "{seed}.{run}.h5"], "`{run}` is no variable"),
        (["--each", "seed=0..99999999999", "-o", "{seed}.h5"], "the limit is 1,000,000"),
    ]:
        refused("run", "job.yaml", *options, saying=saying)
    assert not list(Path().glob("*.h5*"))


def test_merged_files_merge_again():
    write_job(FILES)
    write_data([1, 2, 3, 5, 6])
    each("cfg=1..3, 5, 6")
    outputs = [f"out/{cfg}.h5" for cfg in (1, 2, 3, 5, 6)]
    for options in ([], ["--average-sources"]):
        said = quarkloom("merge", *outputs, "-o", "all.h5", "--force", *options).stderr
        assert "1 configuration is missing from 1..6 step 1: 4" in said, said
        quarkloom("merge", outputs[0], "-o", "first.h5", "--force", *options)
        quarkloom("merge", *outputs[2:], "-o", "last.h5", "--force", *options)
        quarkloom("merge", "first.h5", outputs[1], "last.h5", "-o", "again.h5", "--force")
        assert_same("again.h5", correlators("all.h5"), tolerance=1e-15)
        with h5py.File("again.h5") as file:
            assert list(file["configurations"]) == [1, 2, 3, 5, 6]
            assert list(file["run/members/files"].asstr()) == outputs
            if not options:
                assert list((file["sources"][1] + file["shifts"][()]) % 8) == [6, 2, 6, 5, 1]
                assert np.array_equal(file["correlators/pions"][3], correlators("out/5.h5")["pions"])
        refused("merge", "all.h5", outputs[1], "-o", "twice.h5", saying="the same configuration")


def test_a_merged_file_gains_sources_of_the_same_data_alone():
    write_job(FILES.replace('"0, 3"', '"{first}"').replace("N: 3", "N: 3, first: 0"))
    write_data([1, 2])
    each("cfg=1,2")
    quarkloom("merge", "out/1.h5", "out/2.h5", "--average-sources", "-o", "old.h5")
    more = lone("cfg=2", "--set", "first=0,4")
    quarkloom("merge", "old.h5", "lone.h5", "-o", "new.h5")
    assert np.allclose(correlators("new.h5")["pions"][1], more["pions"].mean(0), rtol=1e-13, atol=0)
    write_data([2], seed=1)
    lone("cfg=2", "--set", "first=0,4")
    refused("merge", "old.h5", "lone.h5", "-o", "mixed.h5", saying="read other numbers")


def test_a_merged_file_of_format_1_merges_again():
    old = Path(__file__).parent.parent / "data" / "format-1"
    shutil.copy(old / "merged.h5", "old.h5")
    quarkloom("merge", "old.h5", "-o", "new.h5")
    assert_same("new.h5", correlators("old.h5"), tolerance=0)


def test_correlators_have_separations_of_their_own():
    formula = "pion(0,t0+k) eta(1,t) adj(pion(0,t0))"
    write_job(JOB + f"  three_{{k}}:\n    for: k in 4, 6\n    separations: 1..k-1\n    formula: {formula}\n")
    quarkloom("run", "job.yaml", "-o", "own.h5")
    own = correlators("own.h5")
    write_job(JOB + f"  three_{{k}}:\n    for: k in 4, 6\n    formula: {formula}\n", "plain.yaml")
    quarkloom("run", "plain.yaml", "--set", "separations=0..5", "-o", "plain.h5")
    plain = correlators("plain.h5")
    chosen = {"three_4": slice(1, 4), "three_6": slice(1, 6)}
    assert_same("own.h5", {name: values[:, chosen.get(name, slice(4))] for name, values in plain.items()})
    with h5py.File("own.h5") as file:
        axis = file["correlators/three_6"].dims[1]
        assert (axis.label, list(axis[0])) == ("separation", [1, 2, 3, 4, 5])

    quarkloom("run", "job.yaml", "-o", "other.h5", "--set", "seed=2")
    quarkloom("merge", "own.h5", "other.h5", "-o", "merged.h5")
    assert np.array_equal(correlators("merged.h5")["three_6"][0], own["three_6"])
    quarkloom("merge", "merged.h5", "-o", "gvar.h5", "--format", "gvar", "--part", "real")
    with h5py.File("gvar.h5") as file:
        assert np.allclose(file["three_6"][0], own["three_6"].real.mean(0), rtol=1e-14, atol=0)
        assert list(file["[extra]/separations_of/three_4"]) == [1, 2, 3]
    assert "\n    5 " in quarkloom("show", "merged.h5", "three_6").stdout
    write_job(JOB + "  c:\n    separations: 1..dt\n    formula: pion(0,t)\n")
    refused("check", "job.yaml", saying="must be the same for every source")


def test_vectors_size_a_job_without_data():
    write_job(FILES.replace(', take: [4, 4, "{N}", "{N}"]', "").replace(', take: ["{N}", "{N}"]', ""))
    said = quarkloom("plan", "job.yaml", "--vectors", 4, "--report", "assumed.json").stdout
    assert "[4, 4, 4, 4]" in said, said
    write_data([0])
    quarkloom("plan", "job.yaml", "--report", "report.json")
    assert report("assumed.json")["flops"] == report()["flops"]
    write_job("tensors:\n  s(t): {file: s.npy}\n  m: {file: m.npy}\ncorrelators:\n  c: s(t)[a,a,i,j] m[j,k] m[k,i]\n")
    assert "[4, 4, 96, 96]" in quarkloom("plan", "job.yaml", "--vectors", 96).stdout


def test_plan_counts_what_the_ensemble_does():
    write_job(FILES)
    write_data([1, 2, 3])
    each("cfg=1..3")
    quarkloom("plan", "job.yaml", "--each", "cfg=1..3", "--report", "planned.json")
    for key in ("flops", "pairs", "bytes_moved", "peak_bytes", "groups"):
        assert report("planned.json")[key] == report()[key], key
    large = ["plan", "job.yaml", "--vectors", 256, "--threads", 1, "--report", "report.json", "--ranks", 4, "--each"]
    for values, groups in (("cfg=1..8", 4), ("cfg=1..2", 2), ("cfg=1..6", 2)):
        quarkloom(*large, values)
        assert report()["groups"] == groups, values
        assert 0.9 < report()["efficiency"] <= 1


if __name__ == "__main__":
    run_tests(globals())
