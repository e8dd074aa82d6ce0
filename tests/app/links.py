"""The manual's links lead to files and headings that exist, and so do the source files that it names."""

import os
import re
from pathlib import Path

ROOT = Path(os.environ["QUARKLOOM_ROOT"])
TOPS = ("app", "docs", "gpu", "inputs", "io", "jobscripts", "lib", "tests")
SOURCES = [f"/{path.relative_to(ROOT)}" for top in TOPS for path in [ROOT / top, *(ROOT / top).rglob("*")]]
NOT_SOURCES = r"include/|lib/(lib|cmake|pkgconfig)|mpi\.h"  # What is installed, or another project's.
PAGES = [*ROOT.glob("*.md"), *(page for top in TOPS for page in (ROOT / top).rglob("*.md"))]


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.+)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def faults_of(page):
    text = prose(page)
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", re.sub(r"`[^`]*`|\$[^$]*\$", "", text)):
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            yield f"{page.relative_to(ROOT)} links to {name}#{anchor}"
    for name in re.findall(r"`((?:app|gpu|io|lib|tests)/[\w./-]*|[\w/]+\.(?:c|h|cu|cuh))`", text):
        if not re.match(NOT_SOURCES, name) and not any(source.endswith("/" + name.rstrip("/")) for source in SOURCES):
            yield f"{page.relative_to(ROOT)} names {name}"


assert len(PAGES) > 10
faults = [fault for page in PAGES for fault in faults_of(page)]
assert not faults, "\n".join(faults)
