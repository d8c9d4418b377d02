"""Finds the tests that are nearest to a change.

It goes by what a test includes or imports, and by the names that code and tests share. That is a
guess at where a fault will show, and no proof that the other tests still pass.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from pathlib import Path

from commands import ROOT
from sources import CPP, SCRIPT, included_names, source_files, with_own_headers, with_own_modules
from testing.node_tests import test_files

# What any change to the core must still pass, in wasm.
BACKEND_TESTS = ROOT / "tests" / "node" / "backend.test.ts"
# These test what the core computes. The others of tests/node test the package around it.
TESTS_OF_RESULTS = ("backend", "integer_kernels", "model_folders", "native_cases", "optimiser")


def core_test_files(changed: Sequence[Path]) -> list[Path]:
    """Returns the Catch2 tests of the changed families, and those that include a changed unit."""
    tests = source_files(("_test.cc",), ["tests/core"])
    units = [file for file in changed if file.suffix in CPP]
    folders = {test.parent.name for test in tests}
    families = {_family(file, folders) for file in units if _is_in(file, "core")}
    touched = {*units, *(header for file in units for header in _headers_of(file))}
    return [
        test
        for test in tests
        if test.parent.name in families or touched.intersection(_own_includes(test))
    ]


def node_test_files(changed: Sequence[Path]) -> list[Path]:
    """Returns those of tests/node."""
    on_cpu = [file for file in changed if not _is_for_gpu(file)]
    tests = set(_users("node", changed))
    if any(_is_in(file, "core", "cmake") for file in on_cpu):
        tests.add(BACKEND_TESTS)
    if any(_is_in(file, "js", "wasm", "core/session") for file in on_cpu):
        tests.update(test for test in test_files("node") if _topic(test) not in TESTS_OF_RESULTS)
    return sorted(tests)


def gpu_test_files(changed: Sequence[Path]) -> list[Path]:
    """Returns those of tests/gpu: for a file of the back end its namesakes, or else all."""
    tests = set(_users("gpu", changed))
    for file in changed:
        if _is_for_gpu(file):
            names = (_topic(file), file.parent.name)
            namesakes = [test for test in test_files("gpu") if _topic(test) in names]
            tests.update(namesakes or test_files("gpu"))
    return sorted(tests)


def _users(folder: str, changed: Sequence[Path]) -> list[Path]:
    """Returns the tests that are changed, import what is, or name changed data beside them."""
    data = [
        file for file in changed if _is_in(file, f"tests/{folder}") and file.suffix not in SCRIPT
    ]
    return [
        test
        for test in test_files(folder)
        if any(module in changed for module in with_own_modules(test) if not _is_in(module, "js"))
        or any(file.stem in test.read_text() for file in data)
    ]


def _headers_of(unit: Path) -> list[Path]:
    """Returns the headers through which a .cc file is called. Some support has none of its name."""
    header = unit.with_suffix(".h")
    if _is_in(unit, "tests/core/support") and unit.exists() and not header.exists():
        return [ROOT / "tests" / "core" / name for name in included_names(unit)]
    return [header]


def _own_includes(test: Path) -> list[Path]:
    """Returns a test with its support and the headers that it names itself.

    The support reaches most of the core, so that the whole closure would choose every test.
    """
    named = [ROOT / "core" / name for name in included_names(test)]
    return [*named, *(file for file in with_own_headers(test) if _is_in(file, "tests"))]


def _is_for_gpu(file: Path) -> bool:
    return _is_in(file, "core/gpu", "js/gpu")


def _is_in(file: Path, *folders: str) -> bool:
    return any(ROOT / folder in file.parents for folder in folders)


def _family(file: Path, families: Collection[str]) -> str | None:
    """Returns the innermost of the folders around `file` that is one of `families`."""
    return next((name for name in file.relative_to(ROOT).parts[::-1] if name in families), None)


def _topic(file: Path) -> str:
    return file.name.partition(".")[0]
