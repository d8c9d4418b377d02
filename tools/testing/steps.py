"""The steps that `npm test` and `npm run check` both take, on everything or on a part."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

import toolchain
from building.cmake_trees import native_tree
from checks.lint import lint_cpp, lint_floors, lint_python, lint_scripts
from checks.reformat import reformat
from commands import run
from testing.node_tests import run_node_tests
from testing.schedule import Step, report_of
from testing.test_core import test_core
from testing.test_gpu import test_gpu


def quick_lints(paths: Sequence[str] = ()) -> list[Step]:
    """Returns the checks of the sources that need no compiler."""
    return [
        Step("formatting", partial(reformat, paths, check_only=True)),
        Step("floors", partial(lint_floors, paths)),
        Step("lint Python", partial(lint_python, paths)),
        Step("lint TypeScript", partial(lint_scripts, paths)),
    ]


def cpp_lint(paths: Sequence[str] = ()) -> Step:
    """Returns the step of clang-tidy."""
    return Step("lint C++", partial(lint_cpp, paths), trees=("native", "wasm"))


def core_tests(files: Sequence[Path] = ()) -> Step:
    """Returns the step of the given Catch2 tests, or else of all."""
    reporters = ["--reporter=console", f"--reporter=xml::out={report_of('core')}"]
    action = partial(test_core, [*map(str, files), *reporters])
    return Step("core", action, _count_catch2, trees=("native",))


def node_tests(
    name: str,
    node: toolchain.Component,
    files: Sequence[Path],
    build: Step,
    models: Sequence[str] = (),
) -> Step:
    """Returns the step that runs `files` on the dist/ of `build`."""
    action = partial(run_node_tests, node, files, models, report_of(name))
    return Step(name, action, _count_tap, needs=build)


def gpu_tests(files: Sequence[Path], build: Step, models: Sequence[str] = ()) -> Step:
    """Returns the same for tests that need a software adapter."""
    action = partial(test_gpu, [*map(str, files)], models, report_of("WebGPU"))
    return Step("WebGPU", action, _count_tap, needs=build)


def _check_thread_pool() -> None:
    tree = native_tree()
    tree.build("thread_pool_races")
    run(tree.folder / "tests" / "threads" / "thread_pool_races")


THREAD_POOL = Step("thread pool", _check_thread_pool, trees=("native",))


def _count_tap(report: str) -> tuple[int, int]:
    """Reads the summary of Node's test runner."""
    counts = dict(re.findall(r"^# (pass|fail|cancelled) (\d+)$", report, re.MULTILINE))
    return int(counts["pass"]), int(counts["fail"]) + int(counts["cancelled"])


def _count_catch2(report: str) -> tuple[int, int]:
    """Reads the summary of Catch2's XML."""
    (cases,) = ElementTree.fromstring(report).iter("OverallResultsCases")
    return int(cases.attrib["successes"]), int(cases.attrib["failures"])
