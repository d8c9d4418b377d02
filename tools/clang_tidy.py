"""Runs clang-tidy, skipping the files that have passed before in any checkout."""

from __future__ import annotations

import hashlib
import subprocess
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import toolchain
from cmake_trees import native_tree, wasm_tree
from commands import CORES, ROOT
from sources import with_own_headers

PASSED = toolchain.CACHE / "clang-tidy"
# These folders exist only in the wasm tree.
WASM_FOLDERS = (ROOT / "wasm", ROOT / "bench")


def tidy(files: Sequence[Path]) -> None:
    """Checks translation units along with the project's headers in them, and exits on a finding."""
    PASSED.mkdir(parents=True, exist_ok=True)
    stamps = {file: stamp for file in files if not (stamp := _stamp(file)).exists()}
    in_wasm = {file: any(folder in file.parents for folder in WASM_FOLDERS) for file in stamps}
    commands = {wasm: _command(wasm) for wasm in set(in_wasm.values())}

    def check(file: Path) -> bool:
        result = subprocess.run([*commands[in_wasm[file]], file], capture_output=True, text=True)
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
    digest = hashlib.sha256(" ".join(toolchain.CLANG_TOOLS.pins).encode())
    for source in (*settings, *with_own_headers(file)):
        digest.update(source.read_bytes())
    return PASSED / digest.hexdigest()


def _command(wasm: bool) -> list[str | Path]:
    tree = wasm_tree() if wasm else native_tree()
    tree.build("onnx_proto")
    # The compile commands leave out what the compiler's driver adds by itself.
    compilers = toolchain.COMPILERS.require()
    flags = [f"-resource-dir={next(compilers.glob('lib/clang/*'))}"]
    if wasm:
        sysroot = toolchain.emscripten_root() / "cache" / "sysroot"
        flags += ["--target=wasm32-unknown-emscripten", f"--sysroot={sysroot}"]
        flags += [f"-isystem{sysroot}/include/compat", "-Wno-unknown-warning-option"]
    program = toolchain.CLANG_TOOLS.program("clang-tidy")
    return [program, "--quiet", "-p", tree.folder, *(f"--extra-arg={flag}" for flag in flags)]
