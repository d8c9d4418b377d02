"""Finds the project's source files, and what a C++ file includes."""

from __future__ import annotations

import re
import subprocess
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from commands import ROOT

CPP = (".cc", ".h")
PYTHON = (".py",)
SCRIPT = (".ts", ".mts", ".cts", ".js", ".mjs", ".cjs")
WEB = (*SCRIPT, ".json", ".html", ".css")


def source_files(suffixes: tuple[str, ...], under: Sequence[str] = ()) -> list[Path]:
    """Returns the files that git does not ignore, in or at the paths `under`, or else all."""
    command = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", *under]
    names = subprocess.check_output(command, cwd=ROOT, text=True).split("\0")
    return sorted(
        ROOT / name for name in names if name.endswith(suffixes) and (ROOT / name).exists()
    )


@cache
def included_names(file: Path) -> list[str]:
    """Returns what stands between the quotes or brackets of each #include."""
    return re.findall(r'^#\s*include\s*["<]([^">]+)', file.read_text(), re.MULTILINE)


def with_own_headers(file: Path) -> list[Path]:
    """Returns `file` and every header of the project that it includes, however indirectly."""
    found = [file]
    for includer in found:
        for name in included_names(includer):
            for folder in (ROOT / "core", ROOT / "tests" / "core", includer.parent):
                if (header := folder / name).is_file() and header not in found:
                    found.append(header)
    return found
