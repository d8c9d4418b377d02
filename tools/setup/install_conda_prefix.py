"""Installs packages of conda-forge: install_conda_prefix.py PREFIX DOWNLOAD_CACHE SPEC..."""

import asyncio
import os
import sys
from pathlib import Path

from rattler import VirtualPackage, install, solve


async def install_prefix(prefix: Path, downloads: Path, specs: list[str]) -> None:
    """Creates `prefix` with the packages that satisfy `specs` on this machine."""
    records = await solve(["conda-forge"], specs, virtual_packages=VirtualPackage.detect())
    megabytes = sum(record.size or 0 for record in records) / 1e6
    print(f"{len(records)} packages, {megabytes:.0f} MB", flush=True)
    await install(records, prefix, cache_dir=downloads, show_progress=sys.stderr.isatty())


if __name__ == "__main__":
    asyncio.run(install_prefix(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:]))
    # Rattler's threads may still hold Python objects, and would crash the interpreter's shutdown.
    os._exit(0)
