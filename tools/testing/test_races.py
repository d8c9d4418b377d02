"""Runs the Catch2 tests on three threads under ThreadSanitizer. Arguments go to Catch2."""

import sys

from building.cmake_trees import races_tree
from commands import ROOT, announce, run

if __name__ == "__main__":
    tree = races_tree()
    announce("Testing the core under ThreadSanitizer")
    tree.build("core_tests")
    suppressions = ROOT / "tests" / "threads" / "suppressions.txt"
    options = f"allocator_may_return_null=1 suppressions={suppressions}"
    variables = {"TSAN_OPTIONS": options, "SANDERLING_THREADS": "3"}
    run(tree.folder / "core_tests", *sys.argv[1:], variables=variables)
