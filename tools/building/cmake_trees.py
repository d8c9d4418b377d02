"""Configures and builds the CMake trees: build/wasm, build/native, build/races and build/fuzz."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import toolchain
from commands import CORES, ROOT, run

SOURCE_FOLDERS = ("core", "wasm", "tests/core", "bench/kernels")


@dataclass(frozen=True)
class Tree:
    """A configured build folder."""

    folder: Path

    def build(self, *targets: str) -> None:
        """Brings `targets` up to date."""
        ninja = toolchain.COMPILERS.program("ninja")
        # On a terminal the progress is one line; in a log it would bury the errors.
        options = [f"-j{CORES}", "-k8", *([] if sys.stdout.isatty() else ["--quiet"])]
        run(ninja, "-C", self.folder, *options, *targets, variables=toolchain.compiler_variables())


def wasm_tree() -> Tree:
    """Returns the tree that Emscripten builds."""
    platform = toolchain.emscripten_root() / "cmake" / "Modules" / "Platform" / "Emscripten.cmake"
    return _configure("wasm", {"CMAKE_TOOLCHAIN_FILE": platform})


def native_tree(test_files: Sequence[Path] = ()) -> Tree:
    """Returns the tree built under the sanitizers, with the given tests or else with all."""
    tests = ";".join(str(file.resolve()) for file in test_files)
    return _configure("native", {**_native_settings(), "SANDERLING_TESTS": tests})


def fuzz_tree() -> Tree:
    """Returns the native tree with the counters that guide libFuzzer."""
    return _configure("fuzz", {**_native_settings(), "SANDERLING_COVERAGE": "ON"})


def races_tree() -> Tree:
    """Returns the native tree under ThreadSanitizer, which excludes the other sanitizers."""
    return _configure("races", {**_native_settings(), "SANDERLING_SANITIZERS": "thread"})


def _native_settings() -> dict[str, str | Path]:
    return {
        "CMAKE_CXX_COMPILER": toolchain.COMPILERS.program("clang++"),
        "CMAKE_PREFIX_PATH": toolchain.CATCH2.require(),
    }


def _configure(name: str, own_settings: dict[str, str | Path]) -> Tree:
    # -IS spares Python the search for packages, which is half of its start.
    launcher = f"{toolchain.COMPILERS.program('python')};-IS;{ROOT}/tools/compiler_launcher.py"
    settings: dict[str, str | Path] = {
        "CMAKE_CXX_COMPILER_LAUNCHER": launcher,
        "HIGHWAY_INCLUDE_DIR": toolchain.HIGHWAY.require() / "include",
        "PROTOBUF_SOURCE_DIR": toolchain.PROTOBUF.require() / "source/third_party/protobuf/src",
        "PROTOC": toolchain.PROTOC.program("protoc"),
        "ONNX_PACKAGE_DIR": toolchain.onnx_package(),
        "ONNX_PYTHON": toolchain.SCHEMAS.program("python"),
        **own_settings,
    }
    definitions = [f"-D{key}={value}" for key, value in settings.items()]
    folder = ROOT / "build" / name
    # Ninja reconfigures by itself when a CMake file changes, but not for a setting or a new source.
    record = folder / "settings.txt"
    sources = [path for top in SOURCE_FOLDERS for path in sorted(ROOT.glob(f"{top}/**/*.cc"))]
    state = "\n".join(map(str, [*definitions, *sources]))
    if not record.exists() or record.read_text() != state:
        cmake = toolchain.COMPILERS.program("cmake")
        arguments = ["-GNinja", "-Wno-unused-cli", "-B", str(folder), *definitions]
        run(cmake, *arguments, variables=toolchain.compiler_variables(), quiet=True)
        record.write_text(state)
    return Tree(folder)
