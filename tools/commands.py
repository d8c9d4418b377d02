"""Runs the programs that the other tools are made of."""

from __future__ import annotations

import fcntl
import os
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
NODE_PROGRAMS = ROOT / "node_modules" / ".bin"
CORES = os.cpu_count() or 1


def announce(step: str) -> None:
    """Tells the user which step begins."""
    print(f"==> {step}", file=sys.stderr, flush=True)


def run(
    *command: str | Path, variables: Mapping[str, str] | None = None, quiet: bool = False
) -> None:
    """Runs a program at the top of the checkout, and exits if it fails.

    If `quiet`, only what it writes to standard error shows.
    """
    environment = {**os.environ, **(variables or {})}
    output = subprocess.DEVNULL if quiet else None
    status = subprocess.call(command, cwd=ROOT, env=environment, stdout=output)
    if status != 0:
        sys.exit(f"{Path(command[0]).name} failed with status {status}.")


@contextmanager
def locked(file: Path) -> Iterator[None]:
    """Waits until no other process holds the lock `file`, and holds it."""
    file.parent.mkdir(parents=True, exist_ok=True)
    with file.open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield
