"""Runs the tests of WebGPU on dist/, with Dawn on a software adapter.

Arguments that begin with a dash go to Node. The others choose the test files.
$MODEL_FOLDERS, a JSON list of absolute paths, adds to the whole models that run.
"""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Sequence
from pathlib import Path

import toolchain
from testing.node_tests import run_node_tests, test_files

CALM_POLLING = "--import=./tests/gpu/support/calm_polling.ts"


def test_gpu(
    arguments: Sequence[str] = (), models: Sequence[str] = (), report: Path | None = None
) -> None:
    """Exits if a test fails."""
    options = [argument for argument in arguments if argument.startswith("-")]
    files = [Path(argument) for argument in arguments if argument not in options]
    selection: list[str | Path] = [CALM_POLLING, *options, *(files or test_files("gpu"))]
    variables = toolchain.software_gpu_variables()
    run_node_tests(toolchain.COMPILERS, selection, models, report, variables)


if __name__ == "__main__":
    test_gpu(sys.argv[1:], json.loads(os.environ.get("MODEL_FOLDERS", "[]")))
