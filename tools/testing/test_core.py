"""Builds the Catch2 tests under ASan and UBSan, and runs them.

Arguments that end in .cc choose the test files to compile. The others go to Catch2.
"""

from __future__ import annotations

import sys
from collections.abc import Sequence
from pathlib import Path

from building.cmake_trees import native_tree
from commands import ROOT, announce, run

# The tests leave their small models here, for the fuzzers.
TEST_MODELS = ROOT / "build" / "fuzzing" / "test_models"
SANITIZER_OPTIONS = {
    # The engine reports an allocation that is too large as an error, and tests provoke that.
    "ASAN_OPTIONS": "allocator_may_return_null=1",
    "UBSAN_OPTIONS": "print_stacktrace=1",
}


def test_core(arguments: Sequence[str] = ()) -> None:
    """Runs the tests that `arguments` select."""
    tree = native_tree([Path(argument) for argument in arguments if argument.endswith(".cc")])
    announce("Testing the core under the sanitizers")
    tree.build("core_tests")
    filters = [argument for argument in arguments if not argument.endswith(".cc")]
    TEST_MODELS.mkdir(parents=True, exist_ok=True)
    variables = {**SANITIZER_OPTIONS, "SANDERLING_SEEDS": str(TEST_MODELS)}
    run(tree.folder / "core_tests", *filters, variables=variables)


if __name__ == "__main__":
    test_core(sys.argv[1:])
