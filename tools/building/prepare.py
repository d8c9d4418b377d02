"""npm's `prepare` script: builds the release for a tarball, or for an install from git."""

import os
from pathlib import Path

from building.build import build_package
from commands import ROOT

if __name__ == "__main__":
    # npm also runs it after installing the checkout's own dependencies, which needs no engine.
    started_here = Path(os.environ.get("INIT_CWD", "/")).resolve().is_relative_to(ROOT)
    if not started_here or os.environ.get("npm_command") in ("pack", "publish"):  # noqa: SIM112
        build_package()
