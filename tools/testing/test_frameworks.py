"""Runs the tarball of dist/ under the frameworks that are too slow for `npm test`.

Arguments go to Node, as --test-name-pattern=Next does.
"""

import sys

import toolchain
from testing.node_tests import run_node_tests, test_files

if __name__ == "__main__":
    run_node_tests(toolchain.COMPILERS, [*sys.argv[1:], *test_files("package/frameworks")])
