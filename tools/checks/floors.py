"""Checks that includes run one way through core/, and that each library stays on its floor."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from commands import ROOT
from sources import included_names, with_own_headers

CORE = ROOT / "core"
# A floor includes only those before it.
FLOORS = (
    *("base", "tensor", "kernels", "graph", "ops", "runtime", "optimize"),
    *("cpu", "gpu", "onnx", "session"),
)
# The targets stand side by side: neither includes the other.
TARGETS = ("cpu", "gpu")
# How the names of a library's headers begin, and the one floor that sees them.
LIBRARIES = {"hwy/": "kernels", "google/protobuf/": "onnx", "onnx/onnx-ml.pb.h": "onnx"}
# The core knows nothing of JavaScript, and the others would add hundreds of kilobytes.
BANNED = ("emscripten", "iostream", "fstream", "sstream", "locale", "regex")


def check_floors(files: Sequence[Path]) -> None:
    """Exits with the faults of those `files` that are in core/, if they have any."""
    faults = [
        f"{file.relative_to(ROOT)}: {fault}"
        for file in files
        if CORE in file.parents
        for fault in _faults(file)
    ]
    if faults:
        sys.exit("\n".join(faults))


def _faults(file: Path) -> Iterator[str]:
    floor = file.relative_to(CORE).parts[0]
    if floor not in FLOORS:
        yield f"{floor} is no floor"
        return
    out_of_reach = {"..", *FLOORS[FLOORS.index(floor) + 1 :]}
    if floor in TARGETS:
        out_of_reach |= set(TARGETS) - {floor}
    for name in included_names(file):
        if name.split("/")[0] in out_of_reach:
            yield f"includes {name}, which is not below it"
        if name.startswith(BANNED):
            yield f"includes {name}, which the core does without"
    reached = {name for header in with_own_headers(file) for name in included_names(header)}
    for library, owner in LIBRARIES.items():
        if floor != owner and any(name.startswith(library) for name in reached):
            yield f"reaches {library}, which only core/{owner} may"
