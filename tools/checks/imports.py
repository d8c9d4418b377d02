"""Checks that imports run one way between the folders of TypeScript."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from commands import ROOT
from sources import imported_paths

# What each folder may import besides itself. What the tests and the benchmark share is a tool.
BELOW = {
    "js": (),
    "web_demo": (),
    "tools": ("js",),
    "bench": ("js", "tools"),
    "tests": ("js", "tools", "web_demo"),
}


def check_imports(files: Sequence[Path]) -> None:
    """Exits with the faults of `files`, if they have any."""
    if faults := [fault for file in files for fault in _faults(file)]:
        sys.exit("\n".join(faults))


def _faults(file: Path) -> Iterator[str]:
    name = file.relative_to(ROOT)
    own = name.parts[0]
    for path in (path.relative_to(ROOT) for path in imported_paths(file)):
        other = path.parts[0]
        if other in BELOW and other not in (own, *BELOW[own]):
            yield f"{name}: imports {path}, but {own}/ may not depend on {other}/"
