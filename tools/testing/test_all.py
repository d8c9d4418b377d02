"""Runs every check and test: test_all.py [FOLDER...]

Each FOLDER, in ONNX's backend-test layout, also runs in Node and in Chromium.
"""

from __future__ import annotations

import re
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

import toolchain
from building.build import build_package
from building.cmake_trees import native_tree
from checks.lint import lint_cpp, lint_python, lint_scripts
from checks.reformat import reformat
from commands import ROOT, run
from testing.fuzz import fuzz
from testing.lanes import Step, report_of, run_lanes, run_step
from testing.node_tests import run_node_tests, test_files
from testing.test_core import test_core
from testing.test_differential import test_differential
from testing.test_gpu import test_gpu

LARGEST_BINARY = 2_000_000


def check_sizes() -> None:
    """Exits if a binary of the release is too large."""
    sizes = {file.name: file.stat().st_size for file in sorted(ROOT.glob("dist/**/*.wasm"))}
    for name, size in sizes.items():
        print(f"{name}: {size:,} bytes", flush=True)
    if not sizes or max(sizes.values()) > LARGEST_BINARY:
        sys.exit(f"The binaries must exist, and none may pass {LARGEST_BINARY:,} bytes.")


def check_thread_pool() -> None:
    """Exits if ThreadSanitizer finds a race."""
    tree = native_tree()
    tree.build("thread_pool_races")
    run(tree.folder / "tests" / "threads" / "thread_pool_races")


def count_tap(report: str) -> tuple[int, int]:
    """Reads the summary of Node's test runner."""
    counts = dict(re.findall(r"^# (pass|fail|cancelled) (\d+)$", report, re.MULTILINE))
    return int(counts["pass"]), int(counts["fail"]) + int(counts["cancelled"])


def count_catch2(report: str) -> tuple[int, int]:
    """Reads the summary of Catch2's XML."""
    (cases,) = ElementTree.fromstring(report).iter("OverallResultsCases")
    return int(cases.attrib["successes"]), int(cases.attrib["failures"])


def lanes(models: Sequence[str]) -> list[list[Step]]:
    """Returns the steps that follow the release build, with the longest lanes first."""

    def node_tests(name: str, node: toolchain.Component, folder: str) -> list[Step]:
        action = partial(run_node_tests, node, test_files(folder), models, report_of(name))
        return [Step(name, action, count_tap)]

    reporters = ["--reporter=console", f"--reporter=xml::out={report_of('core')}"]
    return [
        # These share the CMake trees, and the fuzzers start from the models of the core's tests.
        [
            Step("core", partial(test_core, reporters), count_catch2),
            Step("thread pool", check_thread_pool),
            Step("fuzzers", fuzz),
            Step("lint C++", lint_cpp),
        ],
        node_tests("packed tarball", toolchain.COMPILERS, "package"),
        [Step("WebGPU", partial(test_gpu, (), models, report_of("WebGPU")), count_tap)],
        node_tests("Node 20, plain SIMD", toolchain.OLDEST_NODE, "node"),
        node_tests("Node 26, relaxed SIMD", toolchain.COMPILERS, "node"),
        node_tests("Chromium", toolchain.COMPILERS, "browser"),
        [Step("differential", partial(test_differential, ["--types"]))],
        [
            Step("formatting", partial(reformat, check_only=True)),
            Step("lint Python", lint_python),
            Step("lint TypeScript", lint_scripts),
        ],
    ]


def main() -> None:
    models = [str(Path(folder).resolve()) for folder in sys.argv[1:]]
    outcomes = [run_step(Step("release build", build_package)), run_step(Step("size", check_sizes))]
    outcomes += run_lanes(lanes(models))
    passed = sum(outcome.passed for outcome in outcomes)
    failed = sum(outcome.failed for outcome in outcomes)
    print("", *outcomes, "", f"{passed} passed, {failed} failed", sep="\n")
    sys.exit(1 if failed else 0)


if __name__ == "__main__":
    main()
