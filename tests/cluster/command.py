"""run, plan and check on one rank."""

import itertools
import os
import re
import resource
import shutil
import signal
from pathlib import Path

import h5py
import numpy as np
from runs import (
    ENDLESS,
    JOB,
    assert_same,
    correlators,
    keep_records,
    last_words,
    quarkloom,
    refused,
    report,
    run_tests,
    saved_records,
    start,
    wait_until,
    write_job,
)

COUNTS = [
    "diagrams",
    "contractions",
    "flops",
    "peak_bytes",
    "model_peak_bytes",
    "evictions",
    "transfers",
    "bytes_moved",
]
STORED = """\
time: {extent: 4}
tensors:
  a(t): {file: a.npy}
  b(t): {file: "b{t}.npy"}
correlators:
  trace: a(t)[i,j] b(t)[j,i]
"""
LARGE_MATRIX = """\
time: {extent: 8, sources: [0], separations: 1..2}
tensors:
  tau(to, from): {random: 1, shape: [4, 4, 256, 256]}
  phi(n, t): {random: 2, shape: [256, 256]}
  spin(n): {random: 3, shape: [4, 4]}
correlators:
  c{m}_{n}:
    for: m in 1..32; n in 1..32
    formula: spin(m)[a,b] phi(m,t)[i,j] tau(t,t0)[b,c,j,k] spin(n)[c,d] phi(n,t0)[k,l] tau(t0,t)[d,a,l,i]
"""
# A budget a little above what its least plan needs gets another plan, which needs more.
TIGHT = """\
variables: {N: 3}
time: {extent: 3, sources: [0, 2], separations: [0, 1]}
tensors:
  A(p, t): {random: 1, shape: ["{N}", "{N}"], symmetric: [0, 1]}
  B(p, t): {random: 2, shape: ["{N}"]}
  C(p, t): {random: 3, shape: ["{N}", "{N}"], antisymmetric: [0, 1]}
correlators:
  c0[y,z]:
    - 0.5 B(0,t)[b] C(1,t)[z,1] conj(A(1,t)[y,y]) A(0,t0)[a,a]
    - 0.5 A(0,t0)[a,a] C(1,t)[y,1] B(0,t)[b] conj(A(1,t)[z,z])
  c1: 0.5 A(1,t0)[a,a]
  c2[y,z]: -conj(B(0,t+1)[d]) A(0,t0)[b,d] A(0,t+1)[b,a] C(0,t)[z,y] A(0,t+1)[c,a] B(0,t0)[c]
  c3[y]: 2 B(1,t)[y]
  c4[y,z]: 1i conj(A(0,t+1)[b,a]) conj(A(0,t+1)[c,a]) conj(C(0,t)[y,z]) B(0,t+1)[d] conj(B(0,t0)[c]) conj(A(0,t0)[b,d])
  c5[y]: conj(B(0,t)[b]) C(0,t0)[a,y]
"""


def files_here():
    return sorted(path.name for path in Path().iterdir())


def write_stored_job():
    np.save("a.npy", np.ones((4, 2, 2)))
    for t in range(4):
        np.save(f"b{t}.npy", np.full((2, 2), t))
    return write_job(STORED)


def test_plan_predicts_what_run_reports():
    job = write_job()
    quarkloom("plan", job, "--set", "N=16", "--report", "report.json")
    tight = ["--memory", report()["peak_bytes"] // 4]
    for options in (
        [],
        ["--precision", "single"],
        ["--tree-parts", 3],
        tight,
        [*tight, "--scheduler", "sibling", "--eviction", "lru"],
    ):
        quarkloom("plan", job, "--set", "N=16", *options, "--report", "plan.json")
        quarkloom("run", job, "--set", "N=16", *options, "--report", "run.json", "-o", "out.h5", "--force")
        planned, done = report("plan.json"), report("run.json")
        assert {key: planned[key] for key in COUNTS} == {key: done[key] for key in COUNTS}
        assert all(done[key] == done["ranks"][0][key] for key in COUNTS)
        assert done["flops"] > 0
        assert "--memory" not in options or done["peak_bytes"] <= tight[1]


def test_plan_explains_itself_and_writes_its_dag():
    said = quarkloom("plan", write_job(), "--dag", "dag.txt", "--dot", "dag.dot", "--compare", "--plot", "p.svg").stdout
    for words in "diagrams", "product 12 x 12 x 12", "without sharing", "peak", "traffic", "Time to expect", "rs-gs":
        assert words in said, said
    assert "tau(t,t0)" in Path("dag.dot").read_text()
    assert "<svg" in Path("p.svg").read_text()
    quarkloom("schedule", "dag.txt", "--order", "order.txt")


def test_plan_sizes_a_job_for_4096_ranks():
    job = [write_job(), "--set", "N=512", "--set", "sources=0..63", "--set", "separations=0..15", "--memory", "40G"]
    quarkloom("plan", *job, "--report", "one.json")
    quarkloom("plan", *job, "--ranks", 4096, "--gflops", 1000, "--bandwidth", "1T", "--report", "report.json")
    ranks = report()["ranks"]
    assert len(ranks) == 4096
    assert sum(rank["flops"] for rank in ranks) == report()["flops"] >= report("one.json")["flops"]
    assert max(rank["flops"] for rank in ranks) < report("one.json")["flops"] / 1024
    for rank in ranks:
        assert np.isclose(rank["run_seconds"], rank["flops"] / 1e12 + rank["bytes_moved"] / 2**40)


def test_no_work_is_repeated_to_avoid_traffic_that_stripes_spare():
    job = write_job(LARGE_MATRIX)
    quarkloom("plan", job, "--report", "ample.json")
    for memory in "96M", "256M", "384M":
        quarkloom("plan", job, "--ranks", 2, "--memory", memory, "--report", "report.json")
        assert (report()["parts"], report()["flops"]) == (1, report("ample.json")["flops"])


def test_the_same_command_gives_the_same_bits():
    for output in "a.h5", "b.h5":
        quarkloom("run", write_job(), "--set", "N=16", "--threads", 2, "-o", output)
    assert_same("b.h5", correlators("a.h5"), tolerance=0)


def test_all_that_is_missing_is_listed_at_once():
    job = write_stored_job()
    assert "is sound" in quarkloom("check", job).stdout
    Path("a.npy").unlink()
    Path("b2.npy").unlink()
    for words in ["check", job], ["run", job, "-o", "out.h5"]:
        said = quarkloom(*words, status=2).stderr
        assert "a.npy" in said and "b2.npy" in said, said
    assert not list(Path().glob("*out.h5*"))


def test_an_overflow_is_an_error_and_no_output():
    job = write_stored_job()
    np.save("a.npy", np.full((4, 2, 2), 1e200))
    np.save("b3.npy", np.full((2, 2), 1e200))
    said = refused("run", job, "-o", "out.h5", "--precision", "single", saying="`trace` is not finite")
    assert "job.yaml:6:" in said and "separation 3" in said, said
    assert not Path("out.h5").exists()


def test_paths_are_checked_before_any_work():
    job = write_job()
    refused("run", job, saying="-o OUT.h5")
    refused("run", job, *ENDLESS, "-o", "missing/out.h5", saying="missing/out.h5")
    refused("run", job, *ENDLESS, "-o", "out.h5", "--report", "missing/r.json", saying="missing/r.json")
    refused("run", job, "-o", "out.h5", "--report", "./out.h5", saying="is the output")
    refused("run", job, *ENDLESS, "-o", "out.h5", "--memory", "1K", saying="smallest")
    assert files_here() == [job]


def test_the_budget_that_a_refusal_names_will_do():
    for length, options in itertools.product((3, 4, 8), ([], ["--tree-parts", 3])):
        words = ["run", write_job(TIGHT), "--set", f"N={length}", "-o", "out.h5", "--force", *options, "--memory"]
        smallest = int(re.search(r"(\d+) bytes", refused(*words, 1, saying="smallest"))[1])
        for budget in smallest, smallest + 64, smallest * 5 // 4:
            quarkloom(*words, budget)


def test_a_job_too_large_for_the_host_names_its_entry():
    def allowing(mebibytes):
        return {"env": os.environ | {"SLURM_MEM_PER_NODE": str(mebibytes)}}

    job = "tensors:\n  A(p): {random: 1, shape: [8, 8]}\ncorrelators:\n  small: 1\n  crowded: sum(%s) %s\n"
    write_job(job % ("p in 0..3999; q in 0..3999", "A(p)[i,j] A(q)[j,i]"))
    said = refused("check", "job.yaml", saying="`crowded` is too large to expand here", **allowing(1000))
    assert "GiB of host memory" in said, said
    write_job(job % ("p in 0..99999", "A(p)[i,j] A(p+1)[j,k] A(p+2)[k,l] A(p+3)[l,i]"))
    for words in ["plan"], ["run", "-o", "out.h5"]:
        said = quarkloom(*words, "job.yaml", status=1, **allowing(100)).stderr
        assert "out of host memory" in said and "`crowded`" in said, said


def test_too_many_pairs_are_refused():
    job = write_job(STORED.replace("extent: 4", "extent: 100000, sources: 0..99999"))
    refused("plan", job, saying="the limit is 16777216 pairs")


def test_an_output_is_replaced_only_by_force():
    job = write_job()
    Path("out.h5").write_text("precious")
    refused("run", job, "-o", "out.h5", saying="--force")
    refused("run", job, "-o", "out.h5", "--resume", saying="cannot resume")
    assert Path("out.h5").read_text() == "precious"
    quarkloom("run", job, "-o", "out.h5", "--force")
    assert files_here() == [job, "out.h5"]


def test_resuming_a_finished_job_does_nothing():
    job = write_job()
    quarkloom("run", job, "-o", "out.h5", "--resume")
    before = Path("out.h5").read_bytes()
    write_job("# A comment changes nothing.\n" + JOB)
    quarkloom("run", job, "-o", "out.h5", "--resume", "--report", "report.json")
    assert (report()["flops"], report()["pairs_resumed"]) == (0, 8)
    refused("run", job, "-o", "out.h5", "--resume", "--set", "seed=2", saying="other variables")
    refused("run", job, "-o", "out.h5", "--resume", "--precision", "single", saying="double precision")
    refused("run", write_job(JOB.replace("g5", "g4")), "-o", "out.h5", "--resume", saying="another job")
    assert Path("out.h5").read_bytes() == before
    assert files_here() == [job, "out.h5", "report.json"]


def test_changed_input_files_are_refused():
    job = write_stored_job()
    np.save("b3.npy", np.full((2, 2), np.nan))
    refused("run", job, "-o", "out.h5", saying="b3.npy")
    np.save("b3.npy", np.ones((2, 2), complex))
    quarkloom("run", job, "-o", "out.h5", "--resume")
    np.save("a.npy", np.full((4, 2, 2), 2.0))
    refused("run", job, "-o", "out.h5", "--resume", saying="input files")


def stop_once_saved(words, number, saved):
    with start(*words) as run:
        wait_until(lambda: len(saved_records("out.h5")) > saved, run)
        run.send_signal(number)
        said = last_words(run)
    assert run.returncode == 75, said
    return said


def test_signals_stop_a_run_and_lose_no_finished_pair():
    words = ["run", write_job(), *ENDLESS, "-o", "out.h5", "--resume", "--report", "report.json"]
    saved = 0
    for number in signal.SIGUSR1, signal.SIGTERM, signal.SIGINT:
        assert number.name in stop_once_saved(words, number, saved)
        assert report()["pairs_resumed"] == saved
        assert report()["pairs_finished"] == saved + report()["ranks"][0]["pairs"] == len(saved_records("out.h5"))
        saved = report()["pairs_finished"]
    assert not Path("out.h5").exists()
    refused(*words, "--set", "seed=2", saying="other variables")
    assert len(saved_records("out.h5")) == saved


def files_limited_to(size):
    return {"saying": "File too large", "preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))}


def test_parts_of_one_pair_are_saved_and_resumed():
    job = [write_job(), "--set", "N=112", "--set", "sources=0", "--set", "separations=3", "--report", "report.json"]
    quarkloom("run", *job, "-o", "whole.h5")
    whole = report()["flops"]
    refused("run", *job, "--tree-parts", 8, "--threads", 1, "-o", "out.h5", **files_limited_to(4000))
    keep_records("out.h5", [record for record in saved_records("out.h5") if record.roots])
    quarkloom("run", *job, "-o", "out.h5", "--resume")
    assert 0 < report()["flops"] < whole
    assert_same("out.h5", correlators("whole.h5"))


def test_the_checkpoint_keeps_up_with_the_progress_line():
    with start("run", write_job(), *ENDLESS, "-o", "out.h5") as run:
        lines = (re.search(r"([1-9]\d*) of 4096 pairs after .* left", line) for line in run.stderr)
        first, _ = itertools.islice(filter(None, lines), 2)
        run.kill()
    assert len(saved_records("out.h5")) >= int(first[1])


def test_a_failed_write_leaves_nothing_that_looks_whole():
    job = [write_job(), "--set", "separations=0..31"]
    quarkloom("run", *job, "-o", "whole.h5")
    for size in 10, 3000, Path("whole.h5").stat().st_size - 4000:
        refused("run", *job, "-o", "out.h5", "--resume", **files_limited_to(size))
        assert set(files_here()) <= {"job.yaml", "whole.h5", "out.h5.checkpoint"}
    quarkloom("run", *job, "-o", "out.h5", "--resume", "--report", "report.json")
    assert report()["pairs_resumed"] == 64
    assert_same("out.h5", correlators("whole.h5"))


def test_two_runs_aimed_at_one_output_leave_one_whole_result():
    job = [write_job(), "--set", "N=24", "--threads", 1]
    with start("run", *job, "-o", "out.h5") as first, start("run", *job, "-o", "out.h5", "--set", "seed=2") as second:
        said = last_words(first) + last_words(second)
    assert {first.returncode, second.returncode} == {0, 2}, said
    quarkloom("run", *job, "--set", f"seed={1 if first.returncode == 0 else 2}", "-o", "alone.h5")
    assert_same("out.h5", correlators("alone.h5"))


def test_threads_on_one_core_get_a_warning():
    core = {min(os.sched_getaffinity(0))}
    for threads, warned in ([], False), (["--threads", 2], True):
        words = ["run", write_job(), "-o", "out.h5", "--force", *threads]
        said = quarkloom(*words, preexec_fn=lambda: os.sched_setaffinity(0, core)).stderr
        assert ("share one core" in said) == warned, said


def test_the_output_records_the_run():
    quarkloom("run", write_job(), "-o", "out.h5", "--set", "N=4", "--scheduler", "tree", "--report", "report.json")
    with h5py.File("out.h5") as file:
        assert file["run/options"].attrs["scheduler"] == "tree"
        assert file["run/variables"].attrs["N"] == "4"
        assert file["run/figures"].attrs["flops"] == report()["flops"]


def test_a_checkpoint_of_format_1_still_resumes():
    kept = Path(__file__).parent / "format-1"
    shutil.copy(kept / "out.h5.checkpoint", ".")
    quarkloom("run", kept / "job.yaml", "-o", "out.h5", "--resume", "--report", "report.json")
    assert (report()["pairs_resumed"], report()["pairs_finished"]) == (3, 4)
    assert report()["ranks"][0]["pairs"] == 1
    assert correlators("out.h5")["square"].tolist() == [[1, -4, 9, 16]]


run_tests(globals())
