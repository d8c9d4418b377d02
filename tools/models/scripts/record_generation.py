"""Decodes greedily with native onnxruntime, and writes the tokens to generation.json."""

import argparse
import json
from pathlib import Path

import numpy as np

from complete_folder import Feeds, open_session
from native_text import Text

STEPS = 32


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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("prompt", type=int, nargs="+", metavar="TOKEN")
    arguments = parser.parse_args()
    folder, prompt = arguments.folder, arguments.prompt
    text = Text(open_session(folder / "model.onnx"), folder, hear(folder))
    record = {"prompt": prompt, "tokens": list(text.continue_greedily(prompt, STEPS))}
    (folder / "generation.json").write_text(json.dumps(record))


if __name__ == "__main__":
    main()
