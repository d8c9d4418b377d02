"""Builds the package into dist/."""

from __future__ import annotations

import argparse

import toolchain
from building.cmake_trees import wasm_tree
from commands import announce, run

VARIANTS = ("plain-single", "plain-threads", "relaxed-single", "relaxed-threads")


def build_package(mode: str = "release", variants: tuple[str, ...] = VARIANTS) -> None:
    """Links `variants` in `mode` (release or development) and bundles them with js/."""
    toolchain.require_node_modules()
    tree = wasm_tree()
    announce(f"Building the {mode} engine: {', '.join(variants)}")
    tree.build(*(f"{mode}-{variant}" for variant in variants))
    announce("Bundling the package")
    run("npm", "run", "--silent", "bundle", "--", tree.folder / mode, *variants)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--development",
        action="store_true",
        help="link in seconds: skip wasm-opt and keep function names",
    )
    parser.add_argument(
        "variants",
        nargs="*",
        metavar="VARIANT",
        help=f"any of {', '.join(VARIANTS)}; all for a release, the first for development",
    )
    arguments = parser.parse_args()
    if arguments.development:
        build_package("development", tuple(arguments.variants) or VARIANTS[:1])
    else:
        build_package("release", tuple(arguments.variants) or VARIANTS)


if __name__ == "__main__":
    main()
