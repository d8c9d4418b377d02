"""Runs steps of the tests, one on each core, and counts what passed."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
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
    # An earlier step that must have passed.
    needs: Step | None = None
    # The CMake trees that it builds in. Ninja cannot share one.
    trees: tuple[str, ...] = ()


@dataclass(frozen=True)
class Outcome:
    """How a step went."""

    name: str
    passed: int = 0
    failed: int = 0
    seconds: float = 0
    cpu_seconds: float = 0

    def __str__(self) -> str:
        total = self.passed + self.failed
        verdict = f"FAILED {self.failed} of {total}" if self.failed else f"ok {total}"
        times = f"{self.seconds:5.0f} s, {self.cpu_seconds:4.0f} s of CPU"
        return f"{self.name:<24}{times}  {verdict if total else 'not run'}"


def run_steps(steps: Sequence[Step]) -> None:
    """Runs the steps, prints a summary, and exits with 1 if any failed."""
    REPORTS.mkdir(parents=True, exist_ok=True)
    outcomes = _schedule(steps)
    passed = sum(outcome.passed for outcome in outcomes)
    failed = sum(outcome.failed for outcome in outcomes)
    print("", *outcomes, "", f"{passed} passed, {failed} failed", sep="\n")
    sys.exit(1 if failed else 0)


def _schedule(steps: Sequence[Step]) -> list[Outcome]:
    """Gives a core that falls free to the first step that can start."""
    waiting = list(steps)
    running: dict[Future[Outcome], Step] = {}
    outcomes: dict[str, Outcome] = {}

    def can_start(step: Step) -> bool:
        if step.needs and (step.needs.name not in outcomes or outcomes[step.needs.name].failed):
            return False
        return not any(tree in other.trees for other in running.values() for tree in step.trees)

    with ProcessPoolExecutor(CORES) as pool:
        while True:
            while len(running) < CORES and (step := next(filter(can_start, waiting), None)):
                waiting.remove(step)
                announce(f"Starting: {step.name}")
                running[pool.submit(_run_logged, step)] = step
            if not running:
                return [outcomes.get(step.name, Outcome(step.name)) for step in steps]
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                name = running.pop(future).name
                outcomes[name] = future.result()
                print(
                    f"{_log_of(name).read_text(errors='replace')}==> {outcomes[name]}", flush=True
                )


def _log_of(step: str) -> Path:
    return report_of(step).with_suffix(".log")


def _run_logged(step: Step) -> Outcome:
    """Runs in a process of the pool. The output goes to a file, so that two steps' do not mix."""
    with _log_of(step.name).open("w") as log:
        for stream in (sys.stdout, sys.stderr):
            os.dup2(log.fileno(), stream.fileno())
    report = report_of(step.name)
    report.unlink(missing_ok=True)
    start, cpu_start = time.monotonic(), _cpu_seconds()
    stopped = 0
    try:
        step.action()
    except SystemExit as stop:
        print(stop.code, file=sys.stderr, flush=True)
        stopped = 1
    sys.stdout.flush()
    try:
        passed, failed = step.count(report.read_text()) if step.count else (1 - stopped, 0)
    except (OSError, KeyError, ValueError, ElementTree.ParseError):
        # The step ended before it had written its report.
        passed, failed = 0, 1
    times = time.monotonic() - start, _cpu_seconds() - cpu_start
    return Outcome(step.name, passed, max(failed, stopped), *times)


def _cpu_seconds() -> float:
    """Returns the time of this process and of the children that it has waited for."""
    times = os.times()
    return times.user + times.system + times.children_user + times.children_system
