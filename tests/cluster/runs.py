"""What the tests of the command share: a job, ways to run it, and its results."""

import contextlib
import json
import os
import resource
import signal
import struct
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

import h5py
import numpy as np

QUARKLOOM = os.environ["QUARKLOOM"]
HEADER_BYTES = 72  # Of a checkpoint.
DIGESTS = 2**64 - 1  # In the place of a record's pair.

# Its trees share intermediates, and some of those depend on the source or on the sink alone.
JOB = """\
variables: {N: 3, sources: "0, 5", separations: 0..3, seed: 1}
time: {extent: 64, sources: "{sources}", separations: "{separations}"}
tensors:
  tau(to, from): {random: "{seed}", shape: [4, 4, "{N}", "{N}"]}
  phi(p, t): {random: 2, shape: ["{N}", "{N}"]}
quarks: {u: tau, d: tau}
define:
  pion(p, t): dbar(t)[a,i] g5[a,b] phi(p,t)[i,j] u(t)[b,j]
  eta(p, t): ubar(t)[a,i] g5[a,b] phi(p,t)[i,j] u(t)[b,j]
correlators:
  pion: pion(0,t) adj(pion(0,t0))
  two_pions:
    rows: ["pion(0,t) pion(0,t)", "pion(1,t) pion(2,t)", "pion(3,t) pion(4,t)"]
  pion_eta: pion(0,t) eta(1,t) adj(pion(0,t0) eta(1,t0))
"""
ENDLESS = ["--set", "N=64", "--set", "sources=0..63", "--set", "separations=0..63", "--threads", 1]  # 9 Tflop.


def write_job(text=JOB, name="job.yaml"):
    Path(name).write_text(text)
    return name


def command(*words, ranks=1):
    """`ranks` is their number, or a list of the words that mpirun gets before the program, for each."""
    run = [QUARKLOOM, *map(str, words)]
    if isinstance(ranks, int):
        return ["mpirun", "-np", str(ranks), *run] if ranks > 1 else run
    each = [str(word) for before in ranks for word in [":", "-np", 1, *before, *run]]
    return ["mpirun", *each[1:]]


def quarkloom(*words, ranks=1, status=0, **options):
    done = subprocess.run(
        command(*words, ranks=ranks), capture_output=True, text=True, timeout=200, check=False, **options
    )
    assert done.returncode == status, f"{words}: status {done.returncode}, not {status}\n{done.stderr}"
    return done


@contextlib.contextmanager
def start(*words, ranks=1):
    """A run in the background, which ends with the block at the latest."""
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    with subprocess.Popen(command(*words, ranks=ranks), text=True, **streams) as run:
        try:
            yield run
        finally:
            for process in rank_processes(run).values():
                send_signal(process, signal.SIGKILL)
            run.kill()


def send_signal(process_id, number):
    with contextlib.suppress(ProcessLookupError):
        os.kill(process_id, number)


def last_words(run):
    """Waits for the end of a run, and returns its standard error."""
    return run.communicate(timeout=120)[1]


def refused(*words, saying, ranks=1, **options):
    """The command fails with status 2 and one error, which has these words."""
    said = quarkloom(*words, ranks=ranks, status=2, **options).stderr
    assert said.count("error: ") == 1, said
    assert saying in said, said
    return said


def report(path="report.json"):
    return json.loads(Path(path).read_text())


def correlators(path):
    with h5py.File(path) as file:
        names = file["run/correlators"].asstr() if "run" in file else file["correlators"]
        return {name: file["correlators"][name][()] for name in names}


def assert_same(path, expected, tolerance=1e-12):
    got = correlators(path)
    assert got.keys() == expected.keys()
    for name, values in expected.items():
        assert np.abs(got[name] - values).max() <= tolerance * np.abs(values).max(), f"{path}: {name} differs"


class Record(NamedTuple):
    pair: int
    roots: int  # 0 for a finished pair.
    data: bytes


def saved_records(output):
    """Each whole record of results in the checkpoint, read as docs/reference/command.md lays it out."""
    try:
        data = Path(f"{output}.checkpoint").read_bytes()
    except FileNotFoundError:
        return []
    records, at = [], HEADER_BYTES
    while at + 32 <= len(data):
        pair, _, numbers, roots = struct.unpack_from("<4Q", data, at)
        first, at = at, at + 32 + 16 * numbers + 4 * roots + 8
        if at <= len(data) and pair != DIGESTS:
            records.append(Record(pair, roots, data[first:at]))
    return records


def keep_records(output, records):
    checkpoint = Path(f"{output}.checkpoint")
    checkpoint.write_bytes(checkpoint.read_bytes()[:HEADER_BYTES] + b"".join(record.data for record in records))


def wait_until(condition, process):
    deadline = time.monotonic() + 120
    while not condition():
        assert process.poll() is None, f"the run ended first\n{process.stderr.read()}"
        assert time.monotonic() < deadline
        time.sleep(0.01)


def read_of_process(path):
    try:
        return Path("/proc", path).read_bytes()
    except OSError:  # It has ended.
        return b""


def rank_processes(launcher):
    """The ids of the ranks of this mpirun that are alive, by rank."""
    found = {}
    if launcher.poll() is not None:
        return found
    for child in map(int, read_of_process(f"{launcher.pid}/task/{launcher.pid}/children").split()):
        for variable in read_of_process(f"{child}/environ").split(b"\0"):
            if variable.startswith(b"OMPI_COMM_WORLD_RANK="):
                found[int(variable.partition(b"=")[2])] = child
    return found


def cpu_seconds(process_id):
    fields = Path(f"/proc/{process_id}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def cpu_seconds_in(seconds, process_ids):
    before = sum(map(cpu_seconds, process_ids))
    time.sleep(seconds)
    return sum(map(cpu_seconds, process_ids)) - before


def seconds_of_children():
    """The CPU time of the processes that have ended."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run_tests(scope):
    """Runs each function named test_... in a folder of its own. Arguments pick those whose names hold them."""
    home = Path.cwd()
    for name, test in list(scope.items()):
        if name.startswith("test_") and any(word in name for word in sys.argv[1:] or [""]):
            (home / name).mkdir()
            os.chdir(home / name)
            began = time.monotonic()
            test()
            print(f"{name}: passed in {time.monotonic() - began:.1f} s", flush=True)
