"""What launchers, limits and a site's settings do to the command."""

import os
import resource
import subprocess
from pathlib import Path

from cluster.runs import (
    QUARKLOOM,
    assert_same,
    command,
    correlators,
    quarkloom,
    refused,
    report,
    run_tests,
    start,
    write_job,
)

MIB = 1 << 20
RUN = ["run", "job.yaml", "-o", "out.h5", "--force", "--device", "cpu", "--report", "report.json"]
PRODUCTS = """\
time: {extent: 2}
tensors:
  b(k, t): {random: 3, shape: [300, 300]}
correlators:
  c: b(0,t)[i,j] b(1,t)[j,k] b(2,t0)[k,l] b(3,t)[l,i]
"""
BUILT_WITH = dict(line.split(": ", 1) for line in quarkloom("version").stdout.splitlines()[1:])


def environment(**variables):
    return os.environ | {name: str(value) for name, value in variables.items()}


def skipped_unless(condition, need):
    if not condition:
        print(f"skipped: the next test needs {need}")
    return not condition


def lacks_open_mpi():
    return skipped_unless("Open MPI" in BUILT_WITH["MPI"], "Open MPI")


def limit(kind, mebibytes):
    return lambda: resource.setrlimit(kind, (mebibytes * MIB, mebibytes * MIB))


def cannot_be_limited():
    return skipped_unless(not os.environ["QUARKLOOM_SANITIZE"], "a build without sanitizers, which map terabytes")


def test_a_process_that_mpi_cannot_join_to_its_launch_gives_the_cause():
    write_job()
    step = {"SLURM_STEP_NUM_TASKS": 3, "SLURM_STEP_NUM_NODES": 1}
    for launch in (
        {"SLURM_PROCID": 0, **step},
        {"SLURM_PROCID": 2, **step},
        {"ALPS_APP_PE": 1},
        {"PALS_RANKID": 0, "PALS_LOCAL_SIZE": 2},
        {"PMI_RANK": 1},
        {"MV2_COMM_WORLD_RANK": 0, "MV2_COMM_WORLD_SIZE": 2},
    ):
        refused(*RUN, saying="--no-mpi", env=environment(**launch, LSAN_OPTIONS="detect_leaks=0"))  # Open MPI leaks.
        assert not Path("out.h5").exists()
    quarkloom(*RUN, "--no-mpi", env=environment(ALPS_APP_PE=1))


def test_the_sites_choice_of_pml_stands():
    if lacks_open_mpi():
        return
    Path(".openmpi").mkdir()
    site = {name: value for name, value in environment(HOME=Path.cwd()).items() if name != "OMPI_MCA_pml"}
    write_job()
    # Only the status tells: a busy mpirun can lose the text that names the missing component.
    for pml, exists in ("ob1", True), ("only_at_this_site", False):
        Path(".openmpi/mca-params.conf").write_text(f"pml = {pml}\n")
        done = subprocess.run(command(*RUN, ranks=2), env=site, capture_output=True, text=True, timeout=60, check=False)
        assert (done.returncode == 0) == exists, done.stderr


def test_there_is_a_worker_for_each_physical_core():
    write_job()
    machine = {"HWLOC_SYNTHETIC": "pack:2 core:3 pu:2"}
    for variables, threads in (machine, 6), (machine | {"SLURM_CPUS_PER_TASK": 4}, 4):
        quarkloom(*RUN, env=environment(**variables))
        assert report()["ranks"][0]["threads"] == threads


def test_ranks_and_processes_that_run_apart_divide_the_node():
    if lacks_open_mpi():
        return
    write_job()
    node = environment(SLURM_MEM_PER_NODE=1000, HWLOC_SYNTHETIC="pack:2 core:3 pu:2")
    mpirun = ["mpirun", "-np", "2", "--bind-to", "none"]
    subprocess.run([*mpirun, QUARKLOOM, *RUN, "-q"], env=node, timeout=60, check=True)
    assert [rank["threads"] for rank in report()["ranks"]] == [3, 3] and report()["memory_bytes"] == 350 * MIB
    apart = '"$0" run job.yaml -q --device cpu --no-mpi -o $OMPI_COMM_WORLD_RANK.h5 --report $OMPI_COMM_WORLD_RANK.json'
    subprocess.run([*mpirun, "sh", "-c", apart, QUARKLOOM], env=node, timeout=60, check=True)
    for each in report("0.json"), report("1.json"):
        assert each["ranks"][0]["threads"] == 3 and each["memory_bytes"] == 350 * MIB


def test_the_defaults_fit_under_ulimit():
    if cannot_be_limited():
        return
    write_job(  # With no budget, it holds 512 MiB at once.
        "time: {extent: 2}\ntensors:\n  b(k): {random: 3, shape: [1024, 1024]}\n  v(t): {random: 4, shape: [1024]}\n"
        "correlators:\n  c: sum(k in 0..31) v(t)[i] b(k)[i,j] b(k)[j,l] v(t)[l]\n"
    )
    for kind in resource.RLIMIT_AS, resource.RLIMIT_DATA:
        quarkloom(*RUN, preexec_fn=limit(kind, 500), env=environment(HWLOC_SYNTHETIC="core:128 pu:1"))
        assert 50 * MIB < report()["memory_bytes"] < 350 * MIB and 1 < report()["ranks"][0]["threads"] < 128


def test_no_library_starts_threads_or_binds_the_process_as_it_loads():
    write_job()
    quarkloom(*RUN)
    threads = report()["ranks"][0]["threads"]
    quarkloom(*RUN, env=environment(OMP_PROC_BIND="true"))
    assert report()["ranks"][0]["threads"] == threads
    os.mkfifo("waiting.yaml")
    with start("check", "waiting.yaml") as run, Path("waiting.yaml").open("w"):
        assert os.environ["QUARKLOOM_SANITIZE"] or "Threads:\t1\n" in Path(f"/proc/{run.pid}/status").read_text()
        assert os.sched_getaffinity(run.pid) == os.sched_getaffinity(0)


def test_blas_gives_the_result_or_an_error_under_ulimit():
    if cannot_be_limited() or skipped_unless(BUILT_WITH["BLAS"] != "none", "a BLAS"):
        return
    write_job(PRODUCTS)
    quarkloom(*RUN)
    expected, statuses = correlators("out.h5"), []
    for mebibytes in range(140, 861, 60):
        options = {"preexec_fn": limit(resource.RLIMIT_AS, mebibytes), "env": environment(QUARKLOOM_KERNELS="blas")}
        words = command(*RUN, "--threads", 2)
        done = subprocess.run(words, capture_output=True, text=True, timeout=60, check=False, **options)
        statuses.append(done.returncode)
        if done.returncode == 0:
            assert_same("out.h5", expected)
        else:
            assert done.stderr or done.stdout, mebibytes  # MKL complains on standard output.
    assert statuses[-1] == 0


run_tests(globals())
