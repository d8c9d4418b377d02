"""Runs the differential tester on dist/. The arguments are those of tests/differential/main.py."""

from __future__ import annotations

import sys
from collections.abc import Sequence

import toolchain
from commands import ROOT, run


def test_differential(arguments: Sequence[str] = ()) -> None:
    """Exits if a case is unexplained."""
    python = toolchain.ONNXRUNTIME.program("python")
    # Threads only slow NumPy down on such small arrays.
    variables = {"OPENBLAS_NUM_THREADS": "1", "PYTHONPATH": str(ROOT / "tools")}
    run(python, "tests/differential/main.py", *arguments, variables=variables)


if __name__ == "__main__":
    test_differential(sys.argv[1:])
