"""Runs steps of the tests, side by side where it can, and counts what passed."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

from commands import CORES, ROOT, announce

REPORTS = ROOT / "build" / "test-reports"


def report_of(step: str) -> Path:
    """Returns the file in which a step that holds many tests says how they went."""
    return REPORTS / f"{step.replace(' ', '_').replace(',', '')}.report"


@dataclass(frozen=True)
class Step:
    """`action` exits if it fails. `count` reads from the step's report what passed and failed."""

    name: str
    action: Callable[[], None]
    count: Callable[[str], tuple[int, int]] | None = None


@dataclass(frozen=True)
class Outcome:
    """How a step went."""

    name: str
    seconds: float
    passed: int
    failed: int

    def __str__(self) -> str:
        total = self.passed + self.failed
        verdict = f"FAILED {self.failed} of {total}" if self.failed else f"ok {total}"
        return f"{self.name:<24}{self.seconds:5.0f} s  {verdict}"


def run_step(step: Step) -> Outcome:
    """Runs a step here, with its output as it comes."""
    REPORTS.mkdir(parents=True, exist_ok=True)
    report = report_of(step.name)
    report.unlink(missing_ok=True)
    start = time.monotonic()
    stopped = 0
    try:
        step.action()
    except SystemExit as stop:
        print(stop.code, file=sys.stderr, flush=True)
        stopped = 1
    try:
        passed, failed = step.count(report.read_text()) if step.count else (1 - stopped, 0)
    except (OSError, KeyError, ValueError, ElementTree.ParseError):
        # The step ended before it had written its report.
        passed, failed = 0, 1
    return Outcome(step.name, time.monotonic() - start, passed, max(failed, stopped))


def run_lanes(lanes: Sequence[Sequence[Step]]) -> list[Outcome]:
    """Runs a lane on each core, and the steps of a lane in order."""
    with ProcessPoolExecutor(CORES) as pool:
        return [outcome for lane in pool.map(_run_lane, lanes) for outcome in lane]


def _run_lane(steps: Sequence[Step]) -> list[Outcome]:
    """Holds back the output of each step until it ends, so that those of two do not mix."""
    outcomes = []
    for step in steps:
        announce(f"Starting: {step.name}")
        log = report_of(step.name).with_suffix(".log")
        streams = {stream: os.dup(stream) for stream in (1, 2)}
        with log.open("w") as file:
            for stream in streams:
                os.dup2(file.fileno(), stream)
        try:
            outcomes.append(run_step(step))
        finally:
            sys.stdout.flush()
            for stream, original in streams.items():
                os.dup2(original, stream)
                os.close(original)
        print(f"{log.read_text(errors='replace')}==> {outcomes[-1]}", flush=True)
    return outcomes
