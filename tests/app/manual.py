"""The man page and docs/reference/command.md have, under each command, just the options that its --help prints."""

import os
import re
import shutil
import subprocess
from pathlib import Path

DOCS = Path(os.environ["QUARKLOOM_ROOT"], "docs/reference")
OPTION = r"--[a-z][a-z-]*[a-z0-9]"


def help_of(*words):
    return subprocess.run(
        [os.environ["QUARKLOOM"], *words, "--help"], capture_output=True, text=True, check=True
    ).stdout


def sections(text, heading):
    parts = re.split(heading, text, flags=re.MULTILINE)
    return dict(zip(parts[1::2], parts[2::2], strict=True))


commands = re.findall(r"^  (\w+)  ", help_of(), re.MULTILINE)
assert {"run", "check", "plan", "schedule", "sample", "show"} <= set(commands)
printed = {name: set(re.findall(rf"^  (?:-\w,|   ) ({OPTION})", help_of(name), re.MULTILINE)) for name in commands}
assert all("--help" in options for options in printed.values())

pages = {  # Their sections, and how they begin the entry of an option.
    "quarkloom.1": (
        sections((DOCS / "quarkloom.1").read_text().replace("\\-", "-"), r"^\.S[SH] (\w+)"),
        rf"^\.TP\n.*?({OPTION})",
    ),
    "command.md": (sections((DOCS / "command.md").read_text(), r"^## (\w+)"), rf"^\| (?:`-\w`, )?`({OPTION})"),
}
faults = []
for page, (by_command, entry) in pages.items():
    for name, options in printed.items():
        text = by_command[name]
        missing = options - set(re.findall(OPTION, text)) - {"--help"}
        stale = set(re.findall(entry, text, re.MULTILINE)) - options
        faults += [f"{page} lacks `{name} {option}`" for option in sorted(missing)]
        faults += [f"{page} has `{name} {option}`, which --help has not" for option in sorted(stale)]
assert not faults, "\n".join(faults)

if shutil.which("groff"):
    typeset = subprocess.run(["groff", "-man", "-ww", "-z", DOCS / "quarkloom.1"], capture_output=True, check=True)
    assert not typeset.stderr, typeset.stderr
else:
    print("skipped: typesetting the man page, for want of groff")
