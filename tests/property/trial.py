"""One job, run by the product and by the naive evaluator."""

import json
import re
import subprocess

import h5py
import numpy as np
import yaml
from generate.draft import use_text
from naive.evaluate import Evaluator
from naive.expand import OutOfReach
from naive.job import Job

MOST_WORK = 2e7  # For one correlator, in multiplications: a few tenths of a second.

# Of the sum of the terms' absolute values. The nearest coefficients differ by 1e-10, and must not pass for equal.
TOLERANCES = {"double": 1e-13, "single": 3e-6}

# In single precision one power of two serves all elements of a tensor, so those this far below the rest are lost.
SINGLE_RANGE = 1e-30

YAML_STYLE = {"Dumper": getattr(yaml, "CSafeDumper", yaml.SafeDumper), "sort_keys": False, "width": 120}


def choose_options(draft):
    options = {"--threads": draft.pick([1, 1, 2, 3])}
    if draft.chance(0.5):
        options["--scheduler"] = draft.pick(["auto", "rs-gs", "sibling", "tree"])
    if draft.chance(0.4):
        options["--eviction"] = draft.pick(["planned", "lru"])
    if draft.chance(0.4):
        options["--memory"] = int(2 ** draft.random.uniform(9, 15))
    if draft.chance(0.25):
        options["--precision"] = "single"
    return options


def in_any_order(draft):
    sections = {name: section for name, section in draft.sections.items() if section}
    sections |= {"format": 1} if draft.chance(0.5) else {}
    for name in ("tensors", "define", "correlators"):
        if name in sections:
            sections[name] = dict(draft.shuffled(sections[name].items()))
    return dict(draft.shuffled(sections.items()))


def split_off(sections, heads):
    """The job without these entries, and a file for it to include, one folder down, that has them."""
    own, other = dict(sections), {}
    for name in ("variables", "tensors", "sets", "define", "quarks", "currents"):
        if moved := {head: entry for head, entry in sections.get(name, {}).items() if head in heads}:
            own[name] = {head: entry for head, entry in own.pop(name).items() if head not in moved}
            other[name] = moved
    for head, fields in other.get("tensors", {}).items():
        other["tensors"][head] = fields | ({"file": "../" + fields["file"]} if "file" in fields else {})
    own |= {"include": "more/part.yaml"} if other else {}
    return {name: section for name, section in own.items() if section}, other


def mismatch(name, got, expected, tolerance):
    if got.shape != expected.values.shape:
        return f"{name} has the shape {got.shape}, not {expected.values.shape}"
    largest = expected.sizes.max(axis=tuple(range(2, got.ndim)), keepdims=True)
    floor = SINGLE_RANGE * largest if tolerance == TOLERANCES["single"] else 0
    wrong = ~(abs(got - expected.values) <= tolerance * expected.sizes + floor)
    if not wrong.any():
        return None
    at = tuple(int(index) for index in np.argwhere(wrong)[0])
    return (
        f"{name}{list(at)} is {got[at]:.16g}, not {expected.values[at]:.16g}; the terms add up to "
        f"{expected.sizes[at]:.3g} in size; {wrong.sum()} of {wrong.size} values are wrong"
    )


class Trial:
    def __init__(self, draft, command):
        self.folder, self.command, self.settings = draft.folder, command, draft.settings
        given = {word.partition("=")[0] for word in command}
        self.options = {name: value for name, value in choose_options(draft).items() if name not in given}
        self.sections = in_any_order(draft)
        self.as_json = draft.chance(0.1)
        heads = [head for section in self.sections.values() if isinstance(section, dict) for head in section]
        self.included = set(draft.some(heads, draft.pick([0, 0, 0, 3, 10])))
        self.random_tensors = {}
        self.spare_files = (
            set(self.folder.resolve().iterdir()) if draft.chance(0.5) and not draft.reads_partners else set()
        )

    def words(self, job, output):
        options = [f"{name}={value}" for name, value in self.options.items()]
        settings = [f"--set={name}={value}" for name, value in self.settings.items()]
        return [*self.command, str(job), "-o", str(output), "--force", *options, *settings]

    def write_job(self):
        own, other = split_off(self.sections, self.included)
        (self.folder / "more").mkdir(exist_ok=True)
        for name, sections in (("job.yaml", own), ("more/part.yaml", other)):
            text = json.dumps(sections) if self.as_json else yaml.dump(sections, **YAML_STYLE)
            (self.folder / name).write_text(text)

    def random_tensor(self, fields, keys):
        """The values depend only on the seed and the keys, so a job of one line can ask the product for them."""
        indices = [f"i{axis}" for axis in range(len(fields["shape"]))]
        text = json.dumps(
            {
                "tensors": {use_text("x", ["k"] * len(keys)): fields},
                "correlators": {use_text("x", (), indices): use_text("x", keys, indices)},
            }
        )
        if text not in self.random_tensors:
            job, output = self.folder / "random.yaml", self.folder / "random.h5"
            job.write_text(text)
            subprocess.run([*self.command, job, "-o", output, "--force"], capture_output=True, check=True, timeout=60)
            with h5py.File(output) as file:
                self.random_tensors[text] = file["correlators/x"][0, 0]
        return self.random_tensors[text]

    def expected(self):
        """Evaluates the job, and takes out of it the correlators that are too much work."""
        self.write_job()
        job = Job(self.folder / "job.yaml", self.settings, self.random_tensor)
        results = {}
        for head in job.correlators:
            try:
                results |= Evaluator(job, MOST_WORK).correlators(head)
            except OutOfReach:
                del self.sections["correlators"][head]
        if len(self.sections["correlators"]) < len(job.correlators):
            self.sections["correlators"] = self.sections["correlators"] or {"one": "1"}
            return self.expected()
        for path in self.spare_files - job.files_read:  # Only what is needed may be opened.
            path.unlink()
        self.spare_files = set()
        return job, results

    def run(self):
        """A budget that is refused gives way to the one that the refusal names, which must do."""
        done = self.attempt()
        if named := done.returncode == 2 and re.search(r"the smallest that will do is (\d+)", done.stderr):
            self.options["--memory"] = int(named[1])
            done = self.attempt()
        return done

    def attempt(self):
        words = self.words(self.folder / "job.yaml", self.folder / "out.h5")
        return subprocess.run(words, capture_output=True, text=True, check=False, timeout=60)

    def failure(self):
        """What is wrong, or None."""
        try:
            job, expected = self.expected()
            done = self.run()
        except subprocess.SubprocessError as error:
            return f"{error} {error.stderr}"
        if done.returncode != 0:
            errors = [line for line in done.stderr.splitlines() if "warning:" not in line]
            return f"exit status {done.returncode}: " + "\n".join(errors[:30])
        tolerance = TOLERANCES["single" if {"single", "--precision=single"} & set(done.args) else "double"]
        with h5py.File(self.folder / "out.h5") as file:
            if list(file["sources"]) != job.sources or list(file["separations"]) != job.separations:
                return "the sources or separations differ"
            for name, result in expected.items():
                if name not in file["correlators"]:
                    return f"{name} is missing"
                if problem := mismatch(name, file["correlators"][name][()], result, tolerance):
                    return problem
        return None
