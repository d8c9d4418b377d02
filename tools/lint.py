"""Lints the given files and folders, or else all: clang-tidy, ESLint, tsc, ruff and mypy."""

from __future__ import annotations

import sys
from collections.abc import Sequence

import toolchain
from clang_tidy import tidy
from commands import NODE_PROGRAMS, announce, run
from sources import PYTHON, SCRIPT, source_files


def lint(paths: Sequence[str] = ()) -> None:
    """Exits at the first linter that finds something."""
    if files := source_files(PYTHON, paths):
        announce("Linting Python")
        run(toolchain.PYTHON_LINTERS.program("ruff"), "check", "--quiet", *files)
        run(toolchain.PYTHON_LINTERS.program("mypy"), *files)
    if files := source_files(SCRIPT, paths):
        announce("Linting TypeScript")
        toolchain.require_node_modules()
        run(NODE_PROGRAMS / "tsc", "--noEmit")
        run(NODE_PROGRAMS / "eslint", *files)
    if files := source_files((".cc",), paths):
        announce("Linting C++")
        tidy(files)


if __name__ == "__main__":
    lint(sys.argv[1:])
