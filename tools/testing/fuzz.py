"""Runs the fuzzers, and then their corpus in wasm.

Without --minutes each runs briefly with a fixed seed, on the objects of the core's tests. With it
they are guided by coverage, go on past a crash, and keep their corpus in build/fuzzing.
That corpus then also runs on WebGPU, with the engine in dist/.
"""

from __future__ import annotations

import argparse
import shutil
import sys
from pathlib import Path

import toolchain
from building.cmake_trees import fuzz_tree, native_tree, wasm_tree
from commands import ROOT, announce, run
from testing.test_core import SANITIZER_OPTIONS, TEST_MODELS

FOLDER = ROOT / "build" / "fuzzing"
SEEDS = FOLDER / "seeds"
TARGETS = ("stream_fuzzer", "model_fuzzer")
# Beyond the seeds. Under the sanitizers one takes up to 10 ms, and in wasm a tenth of that.
BRIEF_MUTANTS = 1000
BRIEF_READER_RUNS = 20_000


def emptied(folder: Path) -> Path:
    """Returns `folder`, which then exists and holds nothing."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return folder


def fuzz(minutes: int = 0) -> None:
    """Exits if there is a finding."""
    arguments: list[str | Path] = [emptied(SEEDS), TEST_MODELS, *toolchain.backend_suites()]
    run(toolchain.ONNX.program("python"), "tests/fuzz/write_seeds.py", *arguments)
    findings = emptied(FOLDER / "findings")
    tree = fuzz_tree() if minutes else native_tree()
    tree.build(*TARGETS)
    options = ["-max_len=6000", "-mutate_depth=2", f"-artifact_prefix={findings}/"]
    # On a busy machine an input may be slow through no fault of its own. Only a hang is a finding.
    options += ["-timeout=120", "-report_slow_units=120"]
    if minutes:
        options += [f"-max_total_time={60 * minutes}", "-fork=1", "-ignore_crashes=1"]
    else:
        runs = len(list(SEEDS.iterdir())) + BRIEF_MUTANTS
        options += [f"-runs={runs}", "-seed=1", "-keep_seed=1", "-verbosity=0"]
    for target in TARGETS:
        announce(f"Running {target}")
        corpus = FOLDER / target if minutes else emptied(FOLDER / "brief")
        corpus.mkdir(exist_ok=True)
        program = tree.folder / "tests" / "fuzz" / target
        run(program, *options, corpus, SEEDS, variables=SANITIZER_OPTIONS)

    node = toolchain.COMPILERS.program("node")
    announce("Running the fuzzers of .npy and .ort")
    limits = ("Infinity", str(60 * minutes)) if minutes else (str(BRIEF_READER_RUNS), "Infinity")
    run(node, "--import=tsx", "tests/fuzz/npy_fuzzer.ts", "1", *limits)
    run(toolchain.SCHEMAS.program("python"), "tests/node/ort_files.py", emptied(FOLDER / "ort"))
    run(node, "--import=tsx", "tests/fuzz/ort_fuzzer.ts", "1", *limits, FOLDER / "ort")

    announce("Running the corpus and its mutants in wasm")
    wasm = wasm_tree()
    wasm.build("fuzz_replay")
    replay = wasm.folder / "tests" / "fuzz" / "fuzz_replay.cjs"
    corpora = [FOLDER / target for target in TARGETS] if minutes else []
    run(node, replay, "1", "10" if minutes else "3", FOLDER / "last_input", SEEDS, *corpora)
    if minutes:
        announce("Running the corpus on WebGPU")
        arguments = ["1", str(60 * minutes), FOLDER / "last_input", SEEDS, FOLDER / "model_fuzzer"]
        script = "tests/fuzz/shader_fuzzer.ts"
        run(node, "--import=tsx", script, *arguments, variables=toolchain.software_gpu_variables())
    if any(findings.iterdir()):
        sys.exit(f"There are findings in {findings}.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=int, default=0, help="for each fuzzer")
    fuzz(parser.parse_args().minutes)
