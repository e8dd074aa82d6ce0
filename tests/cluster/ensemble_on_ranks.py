"""--each on several ranks, stopped and killed. KILLS in the environment sets how often."""

import os
import random
import signal
import subprocess
import time
from pathlib import Path

from ensemble import FILES, counts, each, lone, write_data
from runs import (
    JOB,
    QUARKLOOM,
    assert_same,
    correlators,
    last_words,
    quarkloom,
    rank_processes,
    report,
    run_tests,
    send_signal,
    start,
    wait_until,
    write_job,
)

RANDOM = JOB.replace("seed: 1", "cfg: 1").replace("{seed}", "{cfg}")


def test_groups_share_one_plan_and_go_on_after_a_failure():
    write_job(FILES)
    write_data([cfg for cfg in range(1, 21) if cfg != 7])
    expected = {cfg: lone(f"cfg={cfg}") for cfg in range(1, 21) if cfg != 7}
    for ranks in (2, 5):
        said = each("cfg=1..20", "--force", ranks=ranks, status=2)
        assert "1 of 20 configurations failed: cfg=7\n" in said, said
        assert (counts(), report()["groups"]) == ([1, 19, 1], ranks)
        assert all(rank["flops"] > 0 for rank in report()["ranks"])
        for cfg, values in expected.items():
            assert_same(f"out/{cfg}.h5", values, tolerance=1e-13)


def test_few_configurations_get_several_ranks_each():
    write_job(RANDOM)
    size = ["--set", "N=48", "--set", "separations=0..7", "--threads", 1]
    each("cfg=1,2", *size, ranks=5)
    assert (counts(), report()["groups"]) == ([1, 2, 0], 2)
    assert all(rank["flops"] > 0 for rank in report()["ranks"])
    for cfg in (1, 2):
        assert_same(f"out/{cfg}.h5", lone(f"cfg={cfg}", *size), tolerance=1e-13)


def test_a_fault_of_the_job_is_told_once():
    write_job(RANDOM.replace("pion(0,t0))", "poin(0,t0))"))
    assert each("cfg=1..9", ranks=3, status=2).count("error: ") == 1


def test_ranks_with_and_without_an_ensemble_are_refused():
    write_job(RANDOM)
    run = [QUARKLOOM, "run", "job.yaml", "-o", "{cfg}.h5"]
    for first, second in ((run, [*run, "--each", "cfg=1,2"]), ([*run, "--each", "cfg=1,2"], run)):
        words = ["mpirun", "-np", "1", *first, ":", "-np", "1", *second]
        done = subprocess.run(words, capture_output=True, text=True, timeout=60, check=False)
        assert (done.returncode, "different jobs" in done.stderr) == (2, True), done.stderr


def test_a_signal_to_one_leader_stops_all():
    write_job(RANDOM)
    words = ["run", "job.yaml", "--each", "cfg=1..9999", "-o", "{cfg}.h5", "--set", "N=24", "--report", "report.json"]
    with start(*words, ranks=3) as run:
        wait_until(Path("3.h5").exists, run)
        send_signal(rank_processes(run)[2], signal.SIGUSR1)
        said = last_words(run)
    assert run.returncode == 75, said
    finished = len(list(Path().glob("*.h5")))
    assert f"with {finished} of 9999 configurations done" in said, said
    assert counts() == [1, finished, 0]


def test_kills_lose_no_configuration_and_leave_no_wrong_file():
    write_job(RANDOM)
    count, chance = 24, random.Random(1)
    words = ["run", "job.yaml", "--each", f"cfg=1..{count}", "--set", "N=16", "--threads", 1, "--resume", "-o"]
    began = time.monotonic()
    quarkloom(*words, "right/{cfg}.h5", ranks=2)
    seconds = time.monotonic() - began
    right = {f"{cfg}.h5": correlators(f"right/{cfg}.h5") for cfg in range(1, count + 1)}
    folder, finished = Path("0"), {}
    for kill in range(int(os.environ.get("KILLS", "10"))):
        with start(*words, folder / "{cfg}.h5", ranks=2) as run:
            time.sleep(chance.uniform(0.3, 0.9) * seconds)
            ranks = list(rank_processes(run).values())
            for process in chance.sample(ranks, len(ranks)):
                send_signal(process, signal.SIGKILL)
        now = {path.name: path.read_bytes() for path in folder.glob("*.h5")}
        assert all(now.get(name) == data for name, data in finished.items())
        for name in now.keys() - finished.keys():
            assert_same(folder / name, right[name], tolerance=1e-13)
        folder, finished = (Path(str(kill + 1)), {}) if len(now) == count else (folder, now)
    quarkloom(*words, folder / "{cfg}.h5", ranks=2)
    assert sorted(path.name for path in folder.iterdir()) == sorted(right)
    for name, values in right.items():
        assert_same(folder / name, values, tolerance=1e-13)


run_tests(globals())
