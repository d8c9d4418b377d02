"""Fetches or exports the models of the benchmark.

Each becomes a folder of the cache in ONNX's backend-test layout.
"""

from __future__ import annotations

import os
import shutil
import sys
import tempfile
from pathlib import Path

import toolchain
from commands import ROOT, announce, locked, run
from models.published import PUBLISHED

MODELS = toolchain.CACHE / "models"
SCRIPTS = ROOT / "tools" / "models" / "scripts"

FLOAT_MINILM = ["--download", "Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"]
INT8_MINILM = ["--download", "Xenova/all-MiniLM-L6-v2", "onnx/model_quantized.onnx"]
PIPER_VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
KOKORO = "onnx-community/Kokoro-82M-v1.0-ONNX"
# Kokoro reads the phase of a spectrum, which in silent bands is rounding noise. Unless it is fixed,
# even onnxruntime's optimisation levels give quite different samples.
KOKORO_PHASE = "/decoder/decoder/generator/Where_1_output_0"
# One rounding that falls the other way moves an activation by a whole step of 1/255 of its range.
INT8_TOLERANCE = ["--scaled", "0.1"]

# The networks of scripts/export.py.
EXPORTED = (
    "resnet18",
    "resnet50",
    "mobilenet_v2",
    "mobilenet_v3_small",
    "efficientnet_b0",
    "dinov2_small",
    "whisper_tiny_encoder",
)
# The other models, with their arguments for scripts/complete_folder.py.
DERIVED = {
    "minilm_16": [*FLOAT_MINILM, "--texts", "1x16"],
    "minilm_128": [*FLOAT_MINILM, "--texts", "1x128"],
    "minilm_shapes": [*FLOAT_MINILM, "--texts", "1x7", "3x33", "8x16", "1x2", "2x128", "1x512"],
    "minilm_128_int8": [*INT8_MINILM, "--texts", "1x128", *INT8_TOLERANCE],
    "piper": ["--download", "rhasspy/piper-voices", PIPER_VOICE, "--phonemes", "40"],
    "kokoro": ["--download", KOKORO, "onnx/model.onnx", "--phonemes", "20", "--pin", KOKORO_PHASE],
    "mobilenet_v2_qdq": ["--quantize", str(MODELS / "mobilenet_v2/model.onnx"), *INT8_TOLERANCE],
}
QUANTIZED = ("minilm_128_int8", "mobilenet_v2_qdq")
NAMES = (*EXPORTED, *DERIVED, *PUBLISHED)

SMOLLM2 = "HuggingFaceTB/SmolLM2-135M-Instruct"
# The decoders of scripts/build_decoder.py, with their options for onnxruntime-genai's builder.
BUILT_DECODERS = {
    "smollm2_int4": "-p int4 -e cpu --extra_options hf_token=false accuracy_level=4",
    "smollm2_q4f16": "-p int4 -e webgpu --extra_options hf_token=false",
    "smollm2_fp16": "-p fp16 -e webgpu --extra_options hf_token=false",
}
# Those and the ones of scripts/export_decoder.py, with the prompt for scripts/record_generation.py.
PROMPTS = {
    **dict.fromkeys(BUILT_DECODERS, "1 4093 198 31530 549 563 13058 2 198 1 520 9531 198"),
    "distilgpt2": "7454 2402 257 640 11 612 373 257",
    "whisper_tiny": "50258 50259 50359 50363",
}
# The decoders of scripts/export_with_optimum.py: a repository, a task and a text.
OPTIMUM_DECODERS = {
    "distilgpt2_optimum": (
        "distilbert/distilgpt2",
        "text-generation-with-past",
        "Once upon a time, there was a",
    ),
    "t5_small_optimum": (
        "google-t5/t5-small",
        "text2text-generation-with-past",
        "translate English to German: The birds run along the beach, and the sea is cold.",
    ),
}
DECODERS = (*PROMPTS, *OPTIMUM_DECODERS)


def require_model(name: str) -> Path:
    """Returns the folder of the model `name`, after making it if the cache lacks it."""
    if name not in NAMES:
        sys.exit(f"No model is named {name}. There are: {', '.join(NAMES)}.")
    folder = MODELS / name
    # Tests that run side by side ask for the same model.
    with locked(MODELS / f"{name}.lock"):
        # complete_folder.py writes this file last.
        if not (folder / "data.json").exists():
            _make_model(name, folder)
    return folder


def _make_model(name: str, folder: Path) -> None:
    if name.endswith("_qdq"):
        require_model(name.removesuffix("_qdq"))
    announce(f"Preparing the model {name}")
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    if name in EXPORTED:
        run(toolchain.PYTORCH.program("python"), SCRIPTS / "export.py", name, folder / "model.onnx")
    arguments = DERIVED.get(name, [])
    if model := PUBLISHED.get(name):
        arguments = [*model.arguments(), *(INT8_TOLERANCE if model.is_quantized else [])]
    run(toolchain.ONNXRUNTIME.program("python"), SCRIPTS / "complete_folder.py", folder, *arguments)


def require_raced_model(name: str) -> Path:
    """Returns the folder of the model `name`. A quantised one also has itself cut into layers/."""
    folder = require_model(name)
    is_quantized = PUBLISHED[name].is_quantized if name in PUBLISHED else name in QUANTIZED
    if is_quantized and not (folder / "layers" / "data.json").exists():
        run(toolchain.ONNXRUNTIME.program("python"), SCRIPTS / "write_layers.py", folder)
    return folder


def require_sweep() -> Path:
    """Returns a folder that has one for each case of the operator sweep, and index.json."""
    folder, python = MODELS / "sweep", toolchain.ONNXRUNTIME.program("python")
    run(python, SCRIPTS / "write_sweep.py", ROOT / "bench" / "sweep" / "cases.txt", folder)
    return folder


def require_decoder(name: str) -> Path:
    """Returns the folder of the language model `name`, after making it if the cache lacks it."""
    if name not in DECODERS:
        sys.exit(f"No decoder is named {name}. There are: {', '.join(DECODERS)}.")
    folder = MODELS / f"{name}_decoder"
    with locked(MODELS / f"{folder.name}.lock"):
        # This file is written last.
        if not (folder / "generation.json").exists():
            _make_decoder(name, folder)
    return folder


def _make_decoder(name: str, folder: Path) -> None:
    announce(f"Preparing the decoder {name}")
    folder.mkdir(exist_ok=True)
    if name in OPTIMUM_DECODERS:
        repository, task, text = OPTIMUM_DECODERS[name]
        python = toolchain.OPTIMUM.program("python")
        run(python, SCRIPTS / "export_with_optimum.py", repository, task, folder, text, quiet=True)
        return
    if name in BUILT_DECODERS:
        python = toolchain.MODEL_BUILDER.program("python")
        options = ["--output", str(folder), *BUILT_DECODERS[name].split()]
        run(python, SCRIPTS / "build_decoder.py", SMOLLM2, *options, quiet=True)
    else:
        run(toolchain.PYTORCH.program("python"), SCRIPTS / "export_decoder.py", name, folder)
    python = toolchain.ONNXRUNTIME.program("python")
    run(python, SCRIPTS / "record_generation.py", folder, *PROMPTS[name].split())


def require_gguf() -> Path:
    """Returns a folder that has SmolLM2 in llama.cpp's format, as model.gguf."""
    folder = MODELS / "smollm2_gguf"
    with locked(MODELS / f"{folder.name}.lock"):
        if not (folder / "model.gguf").exists():
            announce("Converting SmolLM2 for llama.cpp")
            folder.mkdir(exist_ok=True)
            python, partial = toolchain.MODEL_BUILDER.program("python"), folder / "partial.gguf"
            run(python, SCRIPTS / "export_gguf.py", SMOLLM2, partial)
            partial.rename(folder / "model.gguf")
    return folder


def require_litert_model(name: str) -> Path:
    """Returns the folder of the model `name`, with a conversion for LiteRT as model.tflite."""
    folder = require_model(name)
    if not (folder / "model.tflite").exists():
        announce(f"Converting the model {name} for LiteRT")
        converter = toolchain.LITERT_CONVERTER.program("onnx2tf")
        # The converter calls other programs of its environment, and rewrites its input.
        variables = {
            "PATH": f"{converter.parent}{os.pathsep}{os.environ['PATH']}",
            "TQDM_DISABLE": "1",
        }
        with tempfile.TemporaryDirectory() as scratch:
            model = shutil.copy(folder / "model.onnx", scratch)
            run(converter, "-i", model, "-o", scratch, variables=variables, quiet=True)
            shutil.move(f"{scratch}/model_float32.tflite", folder / "model.tflite")
    return folder
