"""Hold the source to its layers and its names. It prints each fault, and fails if there is one.

- A file includes only from its own folder and from those whose targets its folder's CMakeLists.txt names.
- No folders use each other in a circle.
- No `ql_` tag, `QL_` macro or `QL_` constant is defined in two files.

A folder's target is named after its path: lib/plan/trees is ql_plan_trees, and io/job is ql_io_job. A folder without a
CMakeLists.txt belongs to its parent.
"""

import graphlib
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

TOPS = ("app", "gpu", "io", "lib")
SUFFIXES = (".c", ".h", ".cu", ".cuh")
DEFINITIONS = (
    r"\b(?:struct|enum|union) (ql_\w+) \{",
    r"^typedef (?!struct (?:ql_\w+) ql_\w+;)[^;{]*?\b(ql_\w+);",
    r"^#define (QL_\w+)",
)


def sources(root: Path) -> list[Path]:
    return sorted(path for top in TOPS for path in (root / top).rglob("*") if path.suffix in SUFFIXES)


def folder_of(path: Path) -> Path:
    return next(folder for folder in path.parents if (folder / "CMakeLists.txt").exists())


def target_of(root: Path, folder: Path) -> str:
    return "ql_" + "_".join(folder.relative_to(root).parts).removeprefix("lib_")


def declared(folder: Path) -> set[str]:
    return set(re.findall(r"\bql_\w+", re.sub("#.*", "", (folder / "CMakeLists.txt").read_text())))


def includes(root: Path, source: Path) -> Iterator[Path]:
    """The project's own headers, which are named from lib/ or from the root."""
    for name in re.findall(r'^#include "(.+)"', source.read_text(), re.MULTILINE):
        yield from (path for path in (root / "lib" / name, root / name) if path.exists())


def layer_faults(root: Path) -> Iterator[str]:
    uses: dict[str, set[str]] = defaultdict(set)
    for source in sources(root):
        folder = folder_of(source)
        for header in includes(root, source):
            if folder_of(header) == folder:
                continue
            target = target_of(root, folder_of(header))
            uses[target_of(root, folder)].add(target)
            if target not in declared(folder):
                yield (
                    f"{source.relative_to(root)} includes {header.relative_to(root)}, but "
                    f"{folder.relative_to(root)}/CMakeLists.txt does not name {target}"
                )
    try:
        graphlib.TopologicalSorter(uses).prepare()
    except graphlib.CycleError as error:
        yield "these folders use each other in a circle: " + ", ".join(error.args[1])


def defined_names(source: Path) -> set[str]:
    text = re.sub(r"/\*.*?\*/", "", source.read_text(), flags=re.DOTALL)
    names = {name for pattern in DEFINITIONS for name in re.findall(pattern, text, re.MULTILINE)}
    for body in re.findall(r"\benum (?:\w+ |__attribute__\S+ )?\{(.*?)\}", text, re.DOTALL):
        names.update(re.findall(r"(?:^|,)\s*(QL_\w+)", body))
    return names


def name_faults(root: Path) -> Iterator[str]:
    places = defaultdict(list)
    for source in sources(root):
        for name in defined_names(source):
            places[name].append(str(source.relative_to(root)))
    for name, files in sorted(places.items()):
        if len(files) > 1:
            yield f"{name} is defined in {' and in '.join(files)}"


def main() -> None:
    root = Path(sys.argv[1])
    sys.exit("\n".join([*layer_faults(root), *name_faults(root)]) or None)


if __name__ == "__main__":
    main()
