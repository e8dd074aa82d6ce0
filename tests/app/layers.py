"""Lint finds an include that a folder does not declare, a circle of folders, and a tag with two meanings."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

LAYERS = Path(os.environ["QUARKLOOM_ROOT"], ".ci/layers.py")
CLEAN = {
    "lib/low/CMakeLists.txt": "ql_add_library(low)",
    "lib/low/low.h": "typedef struct ql_low {\n} ql_low;\nenum { QL_LOW = 1 };\n",
    "lib/high/CMakeLists.txt": "ql_add_library(high USES ql_low)",
    "lib/high/high.h": '#include "low/low.h"\n',
}


def faults(changes):
    with tempfile.TemporaryDirectory() as root:
        for name, text in (CLEAN | changes).items():
            Path(root, name).parent.mkdir(parents=True, exist_ok=True)
            Path(root, name).write_text(text)
        done = subprocess.run([sys.executable, LAYERS, root], capture_output=True, text=True, check=False)
    assert bool(done.returncode) == bool(done.stderr)
    return done.stderr


assert faults({}) == ""
assert "does not name ql_low" in faults({"lib/high/CMakeLists.txt": "ql_add_library(high) # ql_low"})
assert "circle" in faults({"lib/low/CMakeLists.txt": "USES ql_high", "lib/low/up.c": '#include "high/high.h"\n'})
assert "ql_low is defined in" in faults({"lib/high/again.h": "struct ql_low {\n};\n"})
assert "QL_LOW is defined in" in faults({"lib/high/again.h": "#define QL_LOW 2\n"})
