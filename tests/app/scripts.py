"""The names, files and statuses that users' scripts rely on, as such a script would use them."""

import json
import os
import subprocess
from pathlib import Path

import h5py
import numpy as np

FIGURES = ["diagrams", "contractions", "flops", "peak_bytes", "model_peak_bytes", "evictions", "transfers"]
FIGURES += ["bytes_moved", "plan_seconds", "run_seconds"]
JOB = """\
variables: {scale: 1}
time: {extent: 8, sources: [4, 0], separations: [2, -1, 0]}
tensors:
  a(t): {file: a.npy}
correlators:
  group/trace: "{scale} a(t)[i,j] a(t0)[j,k] a(t)[k,i]"
  open[i,k]: a(t)[i,j] a(t0)[j,k]
"""


def quarkloom(line, status=0):
    done = subprocess.run([os.environ["QUARKLOOM"], *line.split()], capture_output=True, text=True, check=False)
    assert done.returncode == status, f"{line}: status {done.returncode}\n{done.stderr}"
    return done


def refused(line, *words):
    done = quarkloom(line, status=2)
    assert not done.stdout and all(word in done.stderr for word in words), f"{line}: {done.stderr}"
    return done.stderr


def figures(path, ranks=1):
    report = json.loads(Path(path).read_text())
    assert len(report["ranks"]) == ranks
    for each in report, *report["ranks"]:
        assert all(isinstance(each[key], int | float) for key in FIGURES), each
    return report


def rows(path):
    return [words for line in Path(path).read_text().splitlines() if (words := line.partition("#")[0].split())]


def check_run(a):
    for replaced in "r.json", "t.json":
        Path(replaced).write_text("x" * 100000)
    options = "--set scale=2 --device cpu --threads 2 --memory 2G --scratch . --scheduler rs-gs --eviction lru"
    options += " --precision double --papi PAPI_TOT_CYC --report r.json --trace t.json --force"
    assert not quarkloom(f"run job.yaml -o out.h5 {options}").stdout
    report = figures("r.json")
    assert report["memory_bytes"] == 2 << 30 and list(report["papi"]) == ["PAPI_TOT_CYC"]
    assert any(event["ph"] == "X" for event in json.loads(Path("t.json").read_text())["traceEvents"])
    with h5py.File("out.h5") as file:
        assert file.attrs["format"] == 2
        assert list(file["sources"]) == [4, 0] and list(file["separations"]) == [2, -1, 0]
        trace = file["correlators/group/trace"][()]
        assert trace.dtype == np.complex128 and file["correlators/open"].shape == (2, 3, 5, 5)
        expected = [[2 * np.trace(a[t0 + dt] @ a[t0] @ a[t0 + dt]) for dt in (2, -1, 0)] for t0 in (4, 0)]
        assert np.allclose(trace, expected, rtol=1e-12, atol=0)
        assert file["run/variables"].attrs["scale"] == "2" and file["run/options"].attrs["eviction"] == "lru"
    assert "group/trace" in quarkloom("show out.h5").stdout

    refused("run job.yaml -o out.h5", "out.h5", "--force")
    refused("run job.yaml -o out.h5 --resume", "other variables")
    for line in (
        "run --set=scale=2 --resume -o out.h5 job.yaml",
        "--set scale=2 --output=out.h5 run job.yaml --resume",
        "run -qoout.h5 --set scale=2 --resume -- job.yaml",
    ):
        before = Path("out.h5").stat().st_mtime_ns
        quarkloom(line)
        assert Path("out.h5").stat().st_mtime_ns == before
    quarkloom("run job.yaml -o out.h5 --force --precision=single --memory=512MiB")


def check_plan_and_schedule():
    options = "--set scale=2 --memory 1048576 --scheduler tree --eviction planned --precision single"
    said = quarkloom(f"plan job.yaml {options} --ranks 3 --report r.json --dag dag.txt --dot dag.dot").stdout
    for words in "diagrams", "product 5 x 5 x 5", "without sharing", "this run", "peak", "traffic", "Time to expect":
        assert words in said, said
    report = figures("r.json", ranks=3)
    assert report["flops"] == sum(rank["flops"] for rank in report["ranks"]) > 0
    assert "digraph" in Path("dag.dot").read_text()
    assert quarkloom(f"plan job.yaml {options} --ranks 3 --dag /dev/stdout").stdout == Path("dag.txt").read_text()
    assert json.loads(quarkloom("plan job.yaml --compare --report /dev/stdout").stdout)["schedulers"]

    options = "--scheduler sibling --memory 1M --eviction lru --report r.json --ranks 2 --parts parts.txt"
    quarkloom(f"schedule dag.txt --order order.txt {options}")
    nodes = {name: children for name, _, _, *children in rows("dag.txt")}
    contractions = {name for name, children in nodes.items() if children}
    assert sorted(name for (name,) in rows("order.txt")) == sorted(contractions)
    roots = contractions - {child for children in nodes.values() for child in children}
    assert sorted(root for root, _ in rows("parts.txt")) == sorted(roots)
    assert {rank for _, rank in rows("parts.txt")} <= {"0", "1"}
    assert json.loads(Path("r.json").read_text())["model_peak_bytes"] > 0


def check_refusals():
    Path("bad.yaml").write_text(JOB.replace("open[i,k]: a(t)", "open[i,k]: b(t)"))
    Path("lost.yaml").write_text(JOB.replace("a.npy", "lost.npy"))
    for command in "check", "plan", "run -o new.h5":
        assert "bad.yaml:7:14: error: " in refused(f"{command} bad.yaml", "`b`")
        refused(f"{command} lost.yaml", "a(", "lost.npy")
        refused(f"{command} job.yaml --set scael=2", "`scale`")
    refused("run job.yaml -o no/new.h5", "no/new.h5")
    refused("run job.yaml -o new.h5 --memory 100", "smallest")
    refused("rnu job.yaml", "`run`")
    refused("--report plan run job.yaml", "command first")
    refused("", "Usage")
    assert not list(Path().glob("*new.h5*"))


tensors = np.random.default_rng(1).normal(size=(8, 5, 5, 2)) @ [1, 1j]
np.save("a.npy", tensors)
Path("job.yaml").write_text(JOB)
assert quarkloom("--version").stdout.startswith("quarkloom ")
quarkloom("check job.yaml --set scale=2")
check_run(tensors)
check_plan_and_schedule()
check_refusals()
