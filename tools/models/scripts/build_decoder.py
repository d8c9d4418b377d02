"""Exports a language model with onnxruntime-genai's builder: build_decoder.py REPOSITORY OPTION...

The options are the builder's own.
"""

import logging
import runpy
import sys

# Before onnxruntime-genai, which would bind the process to the system's older libstdc++.
import torch  # noqa: F401
from huggingface_hub import constants

if __name__ == "__main__":
    logging.disable(logging.INFO)  # It logs every tensor and every request.
    sys.argv[1:1] = ["--cache_dir", constants.HF_HUB_CACHE, "--model_name"]
    runpy.run_module("onnxruntime_genai.models.builder", run_name="__main__")
