"""Lints the given files and folders, or else all."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from pathlib import Path

import toolchain
from checks.clang_tidy import tidy
from checks.floors import check_floors
from checks.imports import check_imports
from commands import NODE_PROGRAMS, announce, run
from sources import CPP, PYTHON, SCRIPT, source_files


def lint_python(paths: Sequence[str] = ()) -> None:
    """Runs ruff and mypy."""
    if files := source_files(PYTHON, paths):
        announce("Linting Python")
        run(toolchain.PYTHON_LINTERS.program("ruff"), "check", "--quiet", *files)
        run(toolchain.PYTHON_LINTERS.program("mypy"), "--no-error-summary", *files)


def lint_scripts(paths: Sequence[str] = ()) -> None:
    """Checks the imports, and runs tsc and ESLint."""
    if files := source_files(SCRIPT, paths):
        announce("Linting TypeScript")
        check_imports(files)
        toolchain.require_node_modules()
        run(NODE_PROGRAMS / "tsc", "--incremental", "--tsBuildInfoFile", "build/tsc.json")
        run(NODE_PROGRAMS / "eslint", "--cache", "--cache-location=build/eslint.json", *files)


def lint_floors(paths: Sequence[str] = ()) -> None:
    """Checks what the files of core/ include."""
    check_floors(source_files(CPP, paths))


def lint_cpp(paths: Sequence[str] = ()) -> None:
    """Runs clang-tidy, which sees a header through the .cc file beside it."""
    units = {file.with_suffix(".cc") for file in source_files(CPP, paths)}
    if files := sorted(filter(Path.exists, units)):
        announce("Linting C++")
        tidy(files)


LINTERS = (lint_floors, lint_python, lint_scripts, lint_cpp)

if __name__ == "__main__":
    for linter in LINTERS:
        linter(sys.argv[1:])
