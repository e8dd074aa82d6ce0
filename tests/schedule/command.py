"""Runs `quarkloom schedule` as a user would, and scores the files that it writes independently."""

import json
import os
import random
import subprocess
import unittest
import xml.etree.ElementTree
from pathlib import Path


def write_dag(path):
    """Two-meson correlators in miniature. Returns each node's size, cost and children."""
    rng = random.Random(1)
    nodes = {f"{side}{i}": (4096, 0, []) for side in "ab" for i in range(12)}
    for i in range(40):
        nodes[f"t{i}"] = (rng.choice([64, 4096]), 1000, [f"a{rng.randrange(12)}", f"b{rng.randrange(12)}"])
    tensors = list(nodes)
    for i in range(300):
        nodes[f"r{i}"] = (16, 10, rng.choices(tensors, k=2))
    path.write_text("".join(f"{name} {size} {cost} {' '.join(kids)}\n" for name, (size, cost, kids) in nodes.items()))
    return nodes


NODES = write_dag(Path("x.dag"))
CONTRACTIONS = {name for name, node in NODES.items() if node[2]}
ROOTS = CONTRACTIONS - {child for node in NODES.values() for child in node[2]}


def peak_of(order):
    """Fails if a contraction comes before its child."""
    last_use = {child: name for name in order for child in NODES[name][2]}
    held, peak = set(), 0
    for name in order:
        children = set(NODES[name][2])
        assert children & CONTRACTIONS <= held, name
        held = {x for x in held | children | {name} if last_use.get(x, name) != name}
        peak = max(peak, sum(NODES[x][0] for x in held))
    return peak


def tree_of(name):
    return {name}.union(*(tree_of(child) for child in NODES[name][2]))


def schedule(arguments, **keywords):
    command = [os.environ["QUARKLOOM"], "schedule", "--effort=0.03", *arguments.split()]
    return subprocess.run(command, capture_output=True, text=True, check=False, **keywords)


def rows(path):
    return [line.split() for line in Path(path).read_text().splitlines()]


class Schedule(unittest.TestCase):
    def report(self, arguments):
        done = schedule(f"x.dag --report r.json {arguments}")
        self.assertEqual(done.returncode, 0, done.stderr)
        return json.loads(Path("r.json").read_text())

    def test_the_report_describes_the_order_that_is_written(self):
        for scheduler in ["auto", "rs-gs", "sibling", "tree"]:
            report = self.report(f"--scheduler {scheduler} --order o")
            order = Path("o").read_text().split()
            self.assertCountEqual(order, CONTRACTIONS)
            self.assertEqual(report["model_peak_bytes"], peak_of(order))
            self.assertEqual(report["contractions"], len(order))
            self.assertEqual(report["flops"], 40 * 1000 + 300 * 10)
            self.assertEqual((report["evictions"], report["bytes_moved"]), (0, 24 * 4096))
            self.assertEqual(list(report["schedulers"]), [scheduler])

    def test_auto_wins_the_comparison_under_a_budget(self):
        for eviction in ["planned", "lru"]:
            report = self.report(f"--compare --memory 32KiB --eviction {eviction} --plot p.svg --order o")
            moved = {name: figures["bytes_moved"] for name, figures in report["schedulers"].items()}
            self.assertEqual(report["bytes_moved"], moved.pop("auto"))
            self.assertLess(report["bytes_moved"], min(moved.values()))
            self.assertLessEqual(report["peak_bytes"], 32768)
            legend = " ".join(xml.etree.ElementTree.parse("p.svg").getroot().itertext())
            for name in [*moved, "auto", "budget"]:
                self.assertIn(name, legend)
            given = self.report(f"--given o --memory 32KiB --eviction {eviction}")
            self.assertEqual(given["bytes_moved"], report["bytes_moved"])

    def test_each_rank_runs_just_its_trees(self):
        for count in [1, 3, 400]:
            report = self.report(f"--ranks {count} --parts p --rank-orders ro --order o")
            parts, steps = rows("p"), rows("ro")
            self.assertCountEqual([root for root, _ in parts], ROOTS)
            self.assertEqual(len(report["ranks"]), count)
            self.assertEqual(report["model_peak_bytes"], peak_of(Path("o").read_text().split()))
            self.assertEqual(report["flops"], sum(NODES[name][1] for name, _ in steps))
            for rank, figures in enumerate(report["ranks"]):
                needed = set().union(*(tree_of(root) for root, at in parts if int(at) == rank))
                order = [name for name, at in steps if int(at) == rank]
                self.assertCountEqual(order, needed & CONTRACTIONS)
                self.assertEqual(figures["flops"], sum(NODES[name][1] for name in order))
                self.assertEqual(figures["model_peak_bytes"], peak_of(order))

    def test_it_works_in_a_pipe(self):
        self.report("--order o")
        done = schedule("- --order /dev/stdout", input=Path("x.dag").read_text())
        self.assertEqual(done.stdout, Path("o").read_text())

    def test_mistakes_are_named_and_replace_nothing(self):
        Path("bad.dag").write_text("a 1 0\nb 1 1 c\n")
        Path("empty.dag").write_text("# nothing\n")
        Path("kept").write_text("kept\n")
        for arguments, words in [
            ("bad.dag", "bad.dag:2:7: error: 'b' uses 'c'"),
            ("empty.dag", "no nodes"),
            ("missing.dag", "cannot read missing.dag"),
            (".", "cannot read ."),
            ("x.dag --memory 1KiB", "--memory 12288"),
            ("x.dag --parts p", "needs --ranks"),
            ("x.dag --report ./x.dag", "would replace x.dag"),
            ("x.dag --report kept", "cannot be the report too"),
            ("x.dag --report no/such/folder", "no/such/folder"),
            ("x.dag --given bad.dag", "bad.dag:1:1: error"),
        ]:
            done = schedule(f"{arguments} --order kept")
            self.assertEqual(done.returncode, 2, arguments)
            self.assertIn(words, done.stderr)
            self.assertEqual(Path("kept").read_text(), "kept\n")


unittest.main()
