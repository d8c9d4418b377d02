"""Runs the fuzzers, and then their corpus in wasm. Each stops at its first finding.

Without --minutes each runs briefly with a fixed seed, on the objects of the core's tests. With it
they are optimised and guided by coverage, and keep their corpus in build/fuzzing.
"""

from __future__ import annotations

import argparse
import random
import shutil
from collections.abc import Sequence
from pathlib import Path

import toolchain
from building.cmake_trees import fuzz_tree, native_tree, wasm_tree
from commands import ROOT, announce, run
from testing.test_core import SANITIZER_OPTIONS, TEST_MODELS

FOLDER = ROOT / "build" / "fuzzing"
STANDARD_SEEDS, MICROSOFT_SEEDS = FOLDER / "seeds" / "standard", FOLDER / "seeds" / "microsoft"
# Those that libFuzzer drives, with the program and the seeds of each.
NATIVE = {
    "stream": ("stream_fuzzer", [STANDARD_SEEDS]),
    "model": ("model_fuzzer", [STANDARD_SEEDS]),
    "microsoft": ("model_fuzzer", [MICROSOFT_SEEDS]),
    "shader": ("shader_fuzzer", [STANDARD_SEEDS, MICROSOFT_SEEDS]),
}
READERS = ("npy", "ort")
# Beyond the seeds. Unoptimised and under the sanitizers one takes up to 10 ms.
BRIEF_MUTANTS = 500
BRIEF_READER_RUNS = 20_000
# An input makes thousands of allocations. Without this, most of its time goes to recording their
# stacks and to looking for leaks. The program shows the stacks when it is run by hand on a finding.
QUICK_ASAN = "malloc_context_size=0:detect_stack_use_after_return=0:quarantine_size_mb=16"


def emptied(folder: Path) -> Path:
    """Returns `folder`, which then exists and holds nothing."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return folder


def write_seeds(draws: int) -> None:
    """`draws` is for each operator of onnxruntime's."""
    arguments: list[str | Path] = [emptied(STANDARD_SEEDS.parent), str(draws), TEST_MODELS]
    arguments += toolchain.backend_suites()
    variables = {"PYTHONPATH": f"{ROOT}/tools:{ROOT}/tests/differential"}
    python = toolchain.SCHEMAS.program("python")
    run(python, "tests/fuzz/write_seeds.py", *arguments, variables=variables)


def run_node(*arguments: str | Path) -> None:
    """Runs a script, which may be in TypeScript."""
    run(toolchain.COMPILERS.program("node"), "--import=tsx", *arguments)


def fuzz_natively(name: str, minutes: int) -> None:
    """Runs one of NATIVE."""
    target, seeds = NATIVE[name]
    tree = fuzz_tree() if minutes else native_tree()
    tree.build(target)
    corpus = FOLDER / "corpus" / name if minutes else emptied(FOLDER / "brief")
    findings, shaders = FOLDER / "findings", FOLDER / "shaders"
    for folder in (corpus, findings, shaders):
        folder.mkdir(parents=True, exist_ok=True)
    options = ["-max_len=16000", "-mutate_depth=2", f"-artifact_prefix={findings}/{name}-"]
    # On a busy machine an input may be slow through no fault of its own. Only a hang is a finding.
    options += ["-timeout=120", "-report_slow_units=120", "-verbosity=0", "-detect_leaks=0"]
    if minutes:
        options += [f"-max_total_time={60 * minutes}", "-print_final_stats=1", "-reload=0"]
        options += ["-entropic_scale_per_exec_time=1"]
    else:
        # The replay in wasm, which is ten times as quick, takes the other seeds to the mock GPU.
        seeds = seeds[-1:]
        runs = sum(len(list(folder.iterdir())) for folder in seeds) + BRIEF_MUTANTS
        options += [f"-runs={runs}", "-seed=1", "-keep_seed=1"]
    variables = {**SANITIZER_OPTIONS, "SANDERLING_SHADERS": str(shaders)}
    variables["ASAN_OPTIONS"] += f":{QUICK_ASAN}"
    run(tree.folder / "tests" / "fuzz" / target, *options, corpus, *seeds, variables=variables)
    if name == "shader":
        run_node("tests/fuzz/validate_shaders.ts", shaders)


def fuzz_reader(name: str, minutes: int) -> None:
    """Runs one of READERS."""
    arguments: list[str | Path] = ["1", str(BRIEF_READER_RUNS), "Infinity"]
    if minutes:
        arguments = [str(random.getrandbits(32)), "Infinity", str(60 * minutes)]
    if name == "ort":
        arguments.append(emptied(FOLDER / "ort"))
        run(toolchain.SCHEMAS.program("python"), "tests/node/ort_files.py", arguments[-1])
    run_node(f"tests/fuzz/{name}_fuzzer.ts", *arguments)


def replay_in_wasm(folders: Sequence[Path]) -> None:
    """Runs the models of `folders`, and three mutants of each."""
    tree = wasm_tree()
    tree.build("fuzz_replay")
    program = tree.folder / "tests" / "fuzz" / "fuzz_replay.cjs"
    run_node(program, "1", "3", FOLDER / "last_input", *folders)


def fuzz(names: Sequence[str] = (*NATIVE, *READERS), minutes: int = 0) -> None:
    """Exits if there is a finding."""
    native = [name for name in names if name in NATIVE]
    if native:
        write_seeds(draws=40 if minutes else 2)
    for name in names:
        announce(f"Fuzzing: {name}")
        (fuzz_natively if name in NATIVE else fuzz_reader)(name, minutes)
    if native:
        announce("Running the corpus and its mutants in wasm")
        corpora = [FOLDER / "corpus" / name for name in native] if minutes else []
        replay_in_wasm([STANDARD_SEEDS, MICROSOFT_SEEDS, *corpora])


if __name__ == "__main__":
    every = [*NATIVE, *READERS]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=int, default=0, help="for each fuzzer")
    parser.add_argument("--only", choices=every, action="append", help="by default all")
    arguments = parser.parse_args()
    fuzz(arguments.only or every, arguments.minutes)
