"""Fills a folder in ONNX's backend-test layout, with native onnxruntime's outputs as the truth.

The model is the folder's own model.onnx, unless an option says where to get it.
"""

import argparse
import json
import shutil
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from onnxruntime import quantization

Feeds = dict[str, Any]

# The ids of BERT's vocabulary that open and close a text, and the range of its whole words.
OPENING_TOKEN, CLOSING_TOKEN, WORD_TOKENS = 101, 102, (2000, 30000)
# Ids that both Piper and Kokoro give to letters.
LETTER_PHONEMES = (43, 68)

FLOAT_TOLERANCE = {"rtol": 1e-3, "atol": 1e-5, "scaled": 5e-4}


def open_session(model: Path) -> onnxruntime.InferenceSession:
    """Returns a session that runs the graph as it is written."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 3  # Errors only.
    return onnxruntime.InferenceSession(model, options)


def noise(session: onnxruntime.InferenceSession, random: np.random.Generator) -> Feeds:
    """Returns normal noise for inputs of fixed shapes."""
    return {
        feed.name: random.standard_normal(feed.shape, np.float32) for feed in session.get_inputs()
    }


def draw(
    kind: np.dtype[Any], shape: list[int], limits: str | None, random: np.random.Generator
) -> NDArray[Any]:
    """Returns an array that is uniform within `limits`, such as "0..255", or else noise."""
    if kind.kind == "f" and not limits:
        return random.standard_normal(shape).astype(kind)
    low, high = map(float, (limits or ("0..1" if kind.kind == "b" else "0..99")).split(".."))
    if kind.kind == "f":
        return random.uniform(low, high, shape).astype(kind)
    return random.integers(low, high, shape, endpoint=True).astype(kind)


def described(
    session: onnxruntime.InferenceSession, descriptions: list[str], random: np.random.Generator
) -> Feeds:
    """Returns a feed for each input in turn, from descriptions such as "1x3x8x8:0..255"."""
    feeds = {}
    for feed, description in zip(session.get_inputs(), descriptions):
        sizes, _, limits = description.partition(":")
        code = onnx.TensorProto.DataType.Value(feed.type.removeprefix("tensor(")[:-1].upper())
        shape = [int(size) for size in sizes.split("x") if size]
        feeds[feed.name] = draw(onnx.helper.tensor_dtype_to_np_dtype(code), shape, limits, random)
    return feeds


def texts(batch: int, length: int, random: np.random.Generator) -> Feeds:
    """Returns BERT's inputs for random texts. All but the first may end early, in padding."""
    lengths = np.array([length, *random.integers(2, length + 1, batch - 1)])
    mask = (np.arange(length) < lengths[:, None]).astype(np.int64)
    tokens = random.integers(*WORD_TOKENS, (batch, length)) * mask
    tokens[:, 0] = OPENING_TOKEN
    tokens[np.arange(batch), lengths - 1] = CLOSING_TOKEN
    return {"input_ids": tokens, "attention_mask": mask, "token_type_ids": np.zeros_like(tokens)}


def phonemes(
    session: onnxruntime.InferenceSession, count: int, random: np.random.Generator
) -> Feeds:
    """Returns Piper's or Kokoro's inputs for random phonemes, with the noise turned off."""
    ids = np.array([[0, *random.integers(*LETTER_PHONEMES, count - 2), 0]])
    feeds = {
        "input": ids,
        "input_lengths": np.array([count]),
        "scales": np.array([0, 1, 0], np.float32),  # Noise, duration, and the duration's noise.
        "input_ids": ids,
        "style": 0.1 * random.standard_normal((1, 256), np.float32),
        "speed": np.ones(1, np.float32),
    }
    return {feed.name: feeds[feed.name] for feed in session.get_inputs()}


class Calibration(quantization.CalibrationDataReader):
    """Eight samples of the noise that the quantised model will be fed."""

    def __init__(self, model: Path, random: np.random.Generator) -> None:
        session = open_session(model)
        self.samples = (noise(session, random) for _ in range(8))

    def get_next(self) -> Feeds | None:
        return next(self.samples, None)


def pin(path: Path, name: str, feeds: Feeds) -> None:
    """Replaces the value `name` with the constant that it is for `feeds`."""
    model = onnx.load(path)
    model.graph.output.append(onnx.helper.make_empty_tensor_value_info(name))
    onnx.save(model, path)
    (value,) = open_session(path).run([name], feeds)
    model.graph.output.pop()
    model.graph.node.remove(next(node for node in model.graph.node if name in node.output))
    model.graph.initializer.append(onnx.numpy_helper.from_array(value, name))
    onnx.save(model, path)


def write_tensors(folder: Path, role: str, tensors: Feeds) -> None:
    """Writes the inputs or the outputs of a data set."""
    folder.mkdir(exist_ok=True)
    for index, (name, array) in enumerate(tensors.items()):
        onnx.save_tensor(onnx.numpy_helper.from_array(array, name), folder / f"{role}_{index}.pb")


def write_outputs(folder: Path, session: onnxruntime.InferenceSession, feeds: Feeds) -> None:
    """Writes what `session` makes of `feeds`."""
    names = [output.name for output in session.get_outputs()]
    write_tensors(folder, "output", dict(zip(names, session.run(names, feeds))))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--download", nargs=2, metavar=("REPOSITORY", "FILE"))
    parser.add_argument("--copy", type=Path, metavar="MODEL")
    parser.add_argument("--feeds", nargs="+", metavar="SHAPE:LOW..HIGH")
    parser.add_argument("--quantize", type=Path, metavar="FLOAT_MODEL", help="to int8, as QDQ")
    parser.add_argument("--texts", nargs="+", default=[], metavar="BATCHxLENGTH")
    parser.add_argument("--pin", metavar="VALUE", help="make a constant of a noisy value")
    parser.add_argument("--phonemes", type=int, metavar="COUNT")
    parser.add_argument("--scaled", type=float, help="tolerance, relative to the largest output")
    arguments = parser.parse_args()

    model = arguments.folder / "model.onnx"
    random = np.random.default_rng(0)
    if arguments.download:
        shutil.copyfile(hf_hub_download(*arguments.download), model)
    if arguments.copy:
        shutil.copyfile(arguments.copy, model)
    if arguments.quantize:
        calibration = Calibration(arguments.quantize, random)
        quantization.quantize_static(arguments.quantize, model, calibration, per_channel=True)

    session = open_session(model)
    shapes = [size.partition("x") for size in arguments.texts]
    data_sets = [texts(int(batch), int(length), random) for batch, _, length in shapes]
    if arguments.phonemes:
        data_sets.append(phonemes(session, arguments.phonemes, random))
    if arguments.feeds:
        data_sets.append(described(session, arguments.feeds, random))
    if arguments.pin:
        pin(model, arguments.pin, data_sets[0])
        session = open_session(model)
    for index, feeds in enumerate(data_sets or [noise(session, random)]):
        data_set = arguments.folder / f"test_data_set_{index}"
        write_tensors(data_set, "input", feeds)
        write_outputs(data_set, session, feeds)
    tolerance = {**FLOAT_TOLERANCE, "scaled": arguments.scaled or FLOAT_TOLERANCE["scaled"]}
    (arguments.folder / "data.json").write_text(json.dumps(tolerance))


if __name__ == "__main__":
    main()
