"""Runs every check and test: test_all.py [FOLDER...]

Each FOLDER, in ONNX's backend-test layout, also runs in Node, in Chromium and on WebGPU.
"""

from __future__ import annotations

import subprocess
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import toolchain
from building.build import build_package
from commands import ROOT
from testing.fuzz import fuzz
from testing.node_tests import test_files
from testing.schedule import Step, run_steps
from testing.steps import THREAD_POOL, core_tests, cpp_lint, gpu_tests, node_tests, quick_lints
from testing.test_differential import test_differential
from toolchain import COMPILERS, OLDEST_NODE

LARGEST_BINARY = 2_000_000
LARGEST_WITH_BROTLI = 570_000
PRINT_BROTLI_SIZE = "zlib.brotliCompressSync(fs.readFileSync(process.argv[1])).length"


def check_sizes() -> None:
    """Exits if a binary of the release is too large."""
    sizes = {file: file.stat().st_size for file in sorted(ROOT.glob("dist/*.wasm"))}
    for file, size in sizes.items():
        print(f"{file.name}: {size:,} bytes")
    largest = max(sizes, key=sizes.__getitem__)
    command: list[str | Path] = [COMPILERS.program("node"), "-p", PRINT_BROTLI_SIZE, largest]
    compressed = int(subprocess.check_output(command))
    print(f"{largest.name}: {compressed:,} bytes with brotli")
    if sizes[largest] > LARGEST_BINARY or compressed > LARGEST_WITH_BROTLI:
        sys.exit(f"None may pass {LARGEST_BINARY:,} bytes, or {LARGEST_WITH_BROTLI:,} with brotli.")


def all_steps(models: Sequence[str]) -> list[Step]:
    """Returns the steps, on the whole with the cheapest first, so that most faults show early."""
    build = Step("release build", build_package, trees=("wasm",))
    core = core_tests()
    return [
        *quick_lints(),
        build,
        core,
        THREAD_POOL,
        Step("size", check_sizes, needs=build),
        Step("differential", partial(test_differential, ["--types"]), needs=build),
        # It is long, and compiling its shaders keeps only one core busy, so it must not be last.
        gpu_tests(test_files("gpu"), build, models),
        node_tests("Node 26, relaxed SIMD", COMPILERS, test_files("node"), build, models),
        node_tests("Node 20, plain SIMD", OLDEST_NODE, test_files("node"), build, models),
        node_tests("Chromium", COMPILERS, test_files("browser"), build, models),
        # They start from the models that the core's tests write.
        Step("fuzzers", fuzz, needs=core, trees=("native", "wasm")),
        node_tests("packed tarball", COMPILERS, test_files("package"), build),
        # This spreads over the cores, so none stands idle at the end.
        cpp_lint(),
    ]


if __name__ == "__main__":
    # Steps side by side would both install them.
    toolchain.require_node_modules()
    run_steps(all_steps([str(Path(folder).resolve()) for folder in sys.argv[1:]]))
