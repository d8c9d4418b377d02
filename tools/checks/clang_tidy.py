"""Runs clang-tidy, skipping the files that have passed before in any checkout."""

from __future__ import annotations

import hashlib
import json
import os
import shlex
import subprocess
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import toolchain
from building.cmake_trees import Tree, native_tree, wasm_tree
from commands import CORES, ROOT
from compiler_launcher import FILE_OPTIONS, with_precompiled_prelude
from sources import with_own_headers

PASSED = toolchain.CACHE / "clang-tidy"


def tidy(files: Sequence[Path]) -> None:
    """Checks translation units along with the project's headers in them, and exits on a finding."""
    PASSED.mkdir(parents=True, exist_ok=True)
    stamps = {file: stamp for file in files if not (stamp := _stamp(file)).exists()}
    commands: dict[Path, list[str]] = {}
    if any(ROOT / "tests" in file.parents for file in stamps):
        commands.update(_compile_commands(native_tree()))
    if any(ROOT / "tests" not in file.parents for file in stamps):
        commands.update(_compile_commands(wasm_tree()))
    program = toolchain.CLANG_TIDY.program("clang-tidy")

    def check(file: Path) -> bool:
        _, *flags = with_precompiled_prelude(commands[file], str(toolchain.PRELUDES))
        command: list[str | Path] = [program, "--quiet", file, "--", *flags]
        result = subprocess.run(command, capture_output=True, text=True)
        if result.returncode == 0:
            stamps[file].touch()
        else:
            print(result.stdout or result.stderr, flush=True)
        return result.returncode == 0

    with ThreadPoolExecutor(CORES) as pool:
        failures = list(pool.map(check, stamps)).count(False)
    if failures:
        sys.exit(f"clang-tidy failed on {failures} of {len(files)} files.")


def _stamp(file: Path) -> Path:
    settings = [path for folder in file.parents if (path := folder / ".clang-tidy").exists()]
    digest = hashlib.sha256(" ".join(toolchain.CLANG_TIDY.pins).encode())
    for source in (*settings, *with_own_headers(file)):
        digest.update(source.read_bytes())
    return PASSED / digest.hexdigest()


def _compile_commands(tree: Tree) -> dict[Path, list[str]]:
    """Returns the tree's commands without their files, for the clang that matches clang-tidy."""
    tree.build("onnx_proto")
    entries = json.loads((tree.folder / "compile_commands.json").read_text())
    driver = _driver_like(shlex.split(entries[0]["command"])[0])
    commands = {}
    for entry in entries:
        words = shlex.split(entry["command"])
        flags = [
            word
            for previous, word in zip(words, words[1:])
            if previous not in FILE_OPTIONS and word not in FILE_OPTIONS
        ]
        # Warnings are the business of the compiler that builds.
        commands[Path(entry["file"])] = [*driver, *flags, "-w"]
    return commands


def _driver_like(compiler: str) -> list[str]:
    """Returns a call of clang-tidy's clang with the target and the libraries of `compiler`."""
    report = subprocess.run(
        [compiler, "-E", "-v", "-xc++", os.devnull],
        env={**os.environ, **toolchain.compiler_variables()},
        capture_output=True,
        text=True,
        check=True,
    ).stderr
    target = report.partition("Target: ")[2].split()[0]
    search_list = report.partition("<...> search starts here:\n")[2].partition("End of search")[0]
    # Each clang reads only its own headers of intrinsics.
    intrinsics = next(toolchain.CLANG_TIDY.require().glob("lib/clang/*/include"))
    folders = [line.strip() for line in search_list.splitlines()]
    return [
        str(toolchain.CLANG_TIDY.program("clang-22")),
        *("--no-default-config", f"--target={target}", "-nostdinc"),
        *(f"-isystem{intrinsics if '/lib/clang/' in folder else folder}" for folder in folders),
    ]
