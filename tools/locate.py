"""Prints the path of something from outside the project, after fetching it if need be.

locate.py program NAME                  chromium, firefox, webkit, xvfb or espeak
locate.py model NAME                    a folder of the benchmark's set
locate.py raced-model NAME              the same, with its layers apart if it is quantised
locate.py litert-model NAME             the same, with a conversion for LiteRT
locate.py sweep                         the cases of the operator sweep
locate.py decoder NAME                  a language model, with the tokens that it generates
locate.py gguf                          a folder with SmolLM2 for llama.cpp
locate.py wllama                        the modules and binaries of llama.cpp for browsers
locate.py genai-python                  a Python that has onnxruntime-genai
locate.py onnxruntime-python            a Python that has native onnxruntime
locate.py node                          the newest Node that the project pins
locate.py hub REPOSITORY REVISION FILE  a file on Hugging Face
locate.py backend-tests                 the suites of onnx's backend tests, as a JSON list
locate.py third-parties                 the npm packages that the tarball is tested with
locate.py frameworks                    those that only `npm run test:frameworks` needs
locate.py photograph FILE               a sample picture of scikit-image
locate.py software-gpu                  no path, but the variables that give Dawn lavapipe, as JSON
"""

from __future__ import annotations

import json
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import toolchain
from models import model_set
from setup.system_programs import require_program


def hub_file(repository: str, revision: str, file: str) -> str:
    """Returns the copy in the cache of Hugging Face's own client."""
    client = toolchain.ONNXRUNTIME.program("hf")
    arguments = ["download", "--quiet", "--revision", revision, repository, file]
    return subprocess.check_output([client, *arguments], text=True).strip()


def photograph(file: str) -> Path:
    """Returns one of the pictures that scikit-image ships."""
    return toolchain.PHOTOGRAPHS.package("skimage") / "data" / file


KINDS: dict[str, Callable[..., str | Path]] = {
    "program": require_program,
    "model": model_set.require_model,
    "litert-model": model_set.require_litert_model,
    "raced-model": model_set.require_raced_model,
    "sweep": model_set.require_sweep,
    "decoder": model_set.require_decoder,
    "gguf": model_set.require_gguf,
    "wllama": lambda: toolchain.WLLAMA.require() / "node_modules/@wllama/wllama/esm",
    "genai-python": lambda: toolchain.MODEL_BUILDER.program("python"),
    "onnxruntime-python": lambda: toolchain.ONNXRUNTIME.program("python"),
    "node": lambda: toolchain.COMPILERS.program("node"),
    "hub": hub_file,
    "backend-tests": lambda: json.dumps([str(suite) for suite in toolchain.backend_suites()]),
    "third-parties": lambda: toolchain.THIRD_PARTIES.require() / "node_modules",
    "frameworks": lambda: toolchain.FRAMEWORKS.require() / "node_modules",
    "photograph": photograph,
    "software-gpu": lambda: json.dumps(toolchain.software_gpu_variables()),
}

if __name__ == "__main__":
    print(KINDS[sys.argv[1]](*sys.argv[2:]))
