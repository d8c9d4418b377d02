"""Runs every check and test: test_all.py [FOLDER...]

Each FOLDER, in ONNX's backend-test layout, also runs in Node and in Chromium.
"""

from __future__ import annotations

import json
import os
import re
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Optional
from xml.etree import ElementTree

import toolchain
from build import build_package
from cmake_trees import native_tree
from commands import ROOT, announce, run
from fuzz import fuzz
from lint import LINTERS
from reformat import reformat
from test_core import test_core
from test_differential import test_differential

LARGEST_BINARY = 2_000_000
REPORT = ROOT / "build" / "test-report"

# A step exits if it fails. One that holds many tests writes REPORT, and has a function that reads
# from it how many passed and failed.
Counter = Callable[[str], tuple[int, int]]
Step = tuple[str, Callable[[], None], Optional[Counter]]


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


def run_node_tests(node: toolchain.Component, folder: str, models: Sequence[str]) -> None:
    """Runs the test files of tests/`folder` on the Node of a component."""
    program = node.program("node")
    reporters = ["--test-reporter=spec", "--test-reporter-destination=stdout"]
    reporters += ["--test-reporter=tap", f"--test-reporter-destination={REPORT}"]
    files = sorted(ROOT.glob(f"tests/{folder}/*.test.ts"))
    variables = {
        "PATH": f"{program.parent}{os.pathsep}{os.environ['PATH']}",
        "MODEL_FOLDERS": json.dumps(models),
    }
    run(program, "--import=tsx", "--test", *reporters, *files, variables=variables)


def count_tap(report: str) -> tuple[int, int]:
    """Reads the summary of Node's test runner."""
    counts = dict(re.findall(r"^# (pass|fail|cancelled) (\d+)$", report, re.MULTILINE))
    return int(counts["pass"]), int(counts["fail"]) + int(counts["cancelled"])


def count_catch2(report: str) -> tuple[int, int]:
    """Reads the summary of Catch2's XML."""
    (cases,) = ElementTree.fromstring(report).iter("OverallResultsCases")
    return int(cases.attrib["successes"]), int(cases.attrib["failures"])


def steps(folders: Sequence[str]) -> Iterator[Step]:
    """Yields what `npm test` does, in order."""
    yield "formatting", partial(reformat, check_only=True), None
    for linter in LINTERS:
        yield linter.__name__.replace("_", " "), linter, None
    reporters = ["--reporter=console", f"--reporter=xml::out={REPORT}"]
    yield "core", partial(test_core, reporters), count_catch2
    yield "thread pool", check_thread_pool, None
    yield "release build", build_package, None
    yield "size", check_sizes, None
    yield "fuzzers", fuzz, None
    yield "differential", partial(test_differential, ["--types"]), None
    for name, node, folder in (
        ("Node 20, plain SIMD", toolchain.OLDEST_NODE, "node"),
        ("Node 26, relaxed SIMD", toolchain.COMPILERS, "node"),
        ("Chromium", toolchain.COMPILERS, "browser"),
        ("packed tarball", toolchain.COMPILERS, "package"),
    ):
        yield name, partial(run_node_tests, node, folder, folders), count_tap


def attempt(action: Callable[[], None], count: Counter | None) -> tuple[int, int]:
    """Returns how many of a step's tests passed and failed."""
    REPORT.unlink(missing_ok=True)
    failed = 0
    try:
        action()
    except SystemExit as stop:
        print(stop.code, file=sys.stderr, flush=True)
        failed = 1
    try:
        counts = count(REPORT.read_text()) if count else (1 - failed, failed)
    except (OSError, KeyError, ValueError, ElementTree.ParseError):
        # The step ended before it had written its report.
        return 0, 1
    return counts[0], max(counts[1], failed)


def main() -> None:
    REPORT.parent.mkdir(exist_ok=True)
    folders = [str(Path(folder).resolve()) for folder in sys.argv[1:]]
    lines, passed, failed = [], 0, 0
    for name, action, count in steps(folders):
        announce(f"Step: {name}")
        start = time.monotonic()
        good, bad = attempt(action, count)
        passed, failed = passed + good, failed + bad
        verdict = f"FAILED {bad} of {good + bad}" if bad else f"ok {good}"
        lines.append(f"{name:<24}{time.monotonic() - start:5.0f} s  {verdict}")
    print("", *lines, "", f"{passed} passed, {failed} failed", sep="\n")
    sys.exit(1 if failed else 0)


if __name__ == "__main__":
    main()
