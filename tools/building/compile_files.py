"""Compiles the given .cc files, or those in the given folders, and links nothing."""

from __future__ import annotations

import sys
from collections.abc import Sequence

from building.cmake_trees import native_tree, wasm_tree
from commands import ROOT
from sources import source_files


def compile_files(paths: Sequence[str]) -> None:
    """Tests compile natively and the rest for wasm, into objects that later builds reuse."""
    files = source_files((".cc",), paths)
    if not files:
        sys.exit("Name some .cc files, or folders that hold some.")
    tests = [file for file in files if ROOT / "tests" in file.parents]
    # To Ninja, FILE^ is the first thing that is made from FILE.
    if others := [file for file in files if file not in tests]:
        wasm_tree().build(*(f"{file}^" for file in others))
    if tests:
        native_tree().build(*(f"{file}^" for file in tests))


if __name__ == "__main__":
    compile_files(sys.argv[1:])
