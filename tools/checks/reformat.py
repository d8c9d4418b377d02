"""Formats the given files and folders, or else all: clang-format, Prettier and ruff."""

from __future__ import annotations

import sys
from collections.abc import Sequence

import toolchain
from commands import NODE_PROGRAMS, run
from sources import CPP, PYTHON, WEB, source_files


def reformat(paths: Sequence[str] = (), *, check_only: bool = False) -> None:
    """Rewrites the files, or with `check_only` fails on one that would change."""
    if files := source_files(CPP, paths):
        options = ["--dry-run", "--Werror"] if check_only else ["-i"]
        run(toolchain.CLANG_FORMAT.program("clang-format"), *options, *files)
    if files := source_files(WEB, paths):
        toolchain.require_node_modules()
        options = ["--check" if check_only else "--write", "--log-level=warn"]
        run(NODE_PROGRAMS / "prettier", *options, *files)
    if files := source_files(PYTHON, paths):
        options = ["--check"] if check_only else ["--quiet"]
        run(toolchain.PYTHON_LINTERS.program("ruff"), "format", *options, *files)


if __name__ == "__main__":
    reformat(sys.argv[1:])
