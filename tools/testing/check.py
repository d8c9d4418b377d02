"""Checks a change: its formatting, its lint and the tests nearest to it, on one variant."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import toolchain
from building.build import build_package
from commands import ROOT
from sources import changed_files, source_files
from testing.affected import core_test_files, gpu_test_files, node_test_files
from testing.schedule import Step, run_steps
from testing.steps import THREAD_POOL, core_tests, cpp_lint, gpu_tests, node_tests, quick_lints
from testing.test_differential import test_differential

# Every test of tests/node passes on this one alone, in the Node that lacks relaxed SIMD.
VARIANT = "plain-threads"


def steps_for(changed: Sequence[Path]) -> list[Step]:
    """Returns the steps for a change, whose files may also be ones that it deletes."""
    paths = [str(file.relative_to(ROOT)) for file in changed]

    def touches(*prefixes: str) -> bool:
        return any(path.startswith(prefixes) for path in paths)

    action = partial(build_package, "development", (VARIANT,))
    build = Step("development build", action, trees=("wasm",))
    tests = []
    if files := core_test_files(changed):
        tests.append(core_tests(files))
    if touches("core/base/thread_pool", "tests/threads/"):
        tests.append(THREAD_POOL)
    if files := node_test_files(changed):
        tests.append(node_tests("Node 20, plain SIMD", toolchain.OLDEST_NODE, files, build))
    if files := gpu_test_files(changed):
        tests.append(gpu_tests(files, build))
    if touches("tests/differential/"):
        tests.append(Step("differential", test_differential, needs=build))
    builds = [build] if any(test.needs is build for test in tests) else []
    return [*quick_lints(paths), *builds, *tests, cpp_lint(paths)]


def main() -> None:
    parser = argparse.ArgumentParser(prog="npm run check --", description=__doc__)
    parser.add_argument(
        "--since",
        default="main",
        metavar="COMMIT",
        help="the change is all that this commit lacks, committed or not (default: %(default)s)",
    )
    parser.add_argument("paths", nargs="*", metavar="PATH", help="take these as the change")
    arguments = parser.parse_args()
    if arguments.paths:
        if not (changed := source_files(("",), arguments.paths)):
            sys.exit(f"The checkout has no file at {' or '.join(arguments.paths)}.")
    elif not (changed := changed_files(arguments.since)):
        print(f"Nothing has changed since {arguments.since}.")
        return
    toolchain.require_node_modules()
    run_steps(steps_for(changed))


if __name__ == "__main__":
    main()
