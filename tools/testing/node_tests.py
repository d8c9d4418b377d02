"""Runs test files with Node's own runner."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path

import toolchain
from commands import ROOT, run


def test_files(folder: str) -> list[Path]:
    """Returns the test files of tests/`folder`."""
    return sorted(ROOT.glob(f"tests/{folder}/*.test.ts"))


def run_node_tests(
    node: toolchain.Component,
    arguments: Sequence[str | Path],
    models: Sequence[str] = (),
    report: Path | None = None,
    variables: Mapping[str, str] | None = None,
) -> None:
    """Runs the Node of a component on `arguments`: options, and then test files.

    The tests find `models` in tests/model_folders.ts. With `report`, results also go there as TAP.
    """
    toolchain.require_node_modules()
    program = node.program("node")
    reporters = ["--test-reporter=spec", "--test-reporter-destination=stdout"]
    if report:
        reporters += ["--test-reporter=tap", f"--test-reporter-destination={report}"]
    environment = {
        "PATH": f"{program.parent}{os.pathsep}{os.environ['PATH']}",
        "MODEL_FOLDERS": json.dumps(models),
        **(variables or {}),
    }
    run(program, "--import=tsx", "--test", *reporters, *arguments, variables=environment)
