"""Finds the project's source files, and what each includes or imports."""

from __future__ import annotations

import re
import subprocess
import sys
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
    names = _git("ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", *under)
    return sorted(
        ROOT / name for name in names if name.endswith(suffixes) and (ROOT / name).exists()
    )


def changed_files(base: str) -> list[Path]:
    """Returns the files that are new or changed since the history left `base`, committed or not."""
    changed = _git("diff", "-z", "--name-only", "--merge-base", base, "--")
    new = _git("ls-files", "-z", "--others", "--exclude-standard")
    return sorted(ROOT / name for name in (*changed, *new))


def _git(*arguments: str) -> list[str]:
    result = subprocess.run(["git", *arguments], cwd=ROOT, stdout=subprocess.PIPE, text=True)
    if result.returncode != 0:
        sys.exit(f"git {arguments[0]} failed with status {result.returncode}.")
    return result.stdout.split("\0")[:-1]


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


@cache
def imported_paths(file: Path) -> list[Path]:
    """Returns what a script imports by a relative path, where `.js` may stand for `.ts`."""
    paths = re.findall(r"(?:from |import[ (])'(\.\.?/[^']+)'", file.read_text())
    return [(file.parent / path).resolve() for path in paths]


def with_own_modules(file: Path) -> list[Path]:
    """Returns `file` and all the project's TypeScript that it imports, however indirectly."""
    found = [file]
    for importer in found:
        for path in imported_paths(importer):
            if (module := path.with_suffix(".ts")).is_file() and module not in found:
                found.append(module)
    return found
