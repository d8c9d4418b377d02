"""Finds a browser or another program of the system, or installs Debian's."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys

from commands import announce, locked
from toolchain import CACHE

# For each name, the programs to look for. The first is also the name of Debian's package.
PROGRAMS = {
    "chromium": (
        "chromium",
        "chromium-browser",
        "google-chrome",
        "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    ),
    "firefox": ("firefox-esr", "firefox", "/Applications/Firefox.app/Contents/MacOS/firefox"),
    "webkit": ("webkit2gtk-driver", "WebKitWebDriver"),
    "xvfb": ("xvfb", "Xvfb"),
    "espeak": ("espeak-ng",),
}


def require_program(name: str) -> str:
    """Returns the program that a variable such as $CHROMIUM names, or else an installed one."""
    package = PROGRAMS[name][0]
    if not _find(name) and os.geteuid() == 0 and shutil.which("apt-get"):
        _install(package)
    return _find(name) or sys.exit(
        f"{name.title()} is missing. Install it (on Debian: sudo apt-get install {package}), "
        f"or set {name.upper()} to its path."
    )


def _install(package: str) -> None:
    announce(f"Installing Debian's {package}")
    variables = {**os.environ, "DEBIAN_FRONTEND": "noninteractive"}
    # Test files run side by side, and a second apt-get would fail rather than wait.
    with locked(CACHE / "apt.lock"):
        for step in (["update"], ["install", "--no-install-recommends", package]):
            subprocess.run(["apt-get", "-qq", "-y", *step], stdout=sys.stderr, env=variables)


def _find(name: str) -> str | None:
    chosen = os.environ.get(name.upper())
    return next(filter(None, map(shutil.which, [chosen] if chosen else PROGRAMS[name])), None)
