"""Decodes greedily with native onnxruntime, and writes the tokens to generation.json."""

import argparse
import json
from pathlib import Path

import numpy as np
import onnx
from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer

from complete_folder import Feeds, open_session

STEPS = 32


def quantize(model: Path) -> None:
    """Rewrites the products and the embeddings with 4-bit weights, in blocks of 32."""
    operators = ("MatMul", "Gather")
    quantizer = MatMulNBitsQuantizer(
        onnx.load(model), block_size=32, is_symmetric=True, op_types_to_quantize=operators
    )
    quantizer.process()
    quantizer.model.save_model_to_file(str(model))


def hear(folder: Path) -> Feeds:
    """Returns what the encoder, if there is one, makes of a drifting tone, which it also saves."""
    if not (folder / "encoder.onnx").exists():
        return {}
    session = open_session(folder / "encoder.onnx")
    _, bands, frames = session.get_inputs()[0].shape
    pitch = bands / 3 * (1 + np.sin(np.arange(frames) / 20))
    tone = np.exp(-((np.arange(bands)[:, None] - pitch) ** 2) / 50) - 0.5
    spectrogram = tone[None].astype(np.float32)
    spectrogram.tofile(folder / "encoder_input.bin")
    names = [output.name for output in session.get_outputs()]
    return dict(zip(names, session.run(names, {"input": spectrogram})))


def generate(folder: Path, prompt: list[int]) -> list[int]:
    """Returns the tokens that follow `prompt`."""
    session = open_session(folder / "model.onnx")
    caches = [feed for feed in session.get_inputs() if feed.name.startswith("past")]
    feeds = hear(folder)
    for feed in caches:
        feeds[feed.name] = np.zeros((1, feed.shape[1], 0, feed.shape[3]), np.float32)
    tokens, seen = list(prompt), 0
    for _ in range(STEPS):
        feeds["input_ids"] = np.array([tokens[seen:]])
        feeds["position_ids"] = np.arange(seen, len(tokens))[None]
        feeds["attention_mask"] = np.ones((1, len(tokens)), np.int64)
        logits, *present = session.run(None, feeds)
        feeds |= {feed.name: cache for feed, cache in zip(caches, present)}
        seen = len(tokens)
        tokens.append(int(logits.argmax()))
    return tokens[len(prompt) :]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--prompt", type=int, nargs="+", required=True, metavar="TOKEN")
    parser.add_argument("--four-bits", action="store_true", help="quantise the model first")
    arguments = parser.parse_args()
    if arguments.four_bits:
        quantize(arguments.folder / "model.onnx")
    record = {"prompt": arguments.prompt, "tokens": generate(arguments.folder, arguments.prompt)}
    (arguments.folder / "generation.json").write_text(json.dumps(record))


if __name__ == "__main__":
    main()
