"""Stores a model small: strip_weights.py FOLDER TARGET

The model and the inputs of its first data set are copied without the bytes of their large tensors.
gaps.json says where those were, and gives 256 quantiles of each, from which
tools/models/seeded_weights.ts draws new elements.
"""

from __future__ import annotations

import base64
import json
import sys
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import onnx

# Biases, norms and quantisation parameters must fit each other, so vectors are kept as they are.
LEAST_RANK, LEAST_ELEMENTS = 2, 4096
QUANTILES = (np.arange(256) + 0.5) / 256


def strip(source: Path, tensors: Iterable[onnx.TensorProto], target: Path) -> list[object]:
    """Writes `source` without the large ones of its `tensors`, and describes the gaps in order."""
    contents = source.read_bytes()
    gaps: list[object] = []
    end = 0
    target.parent.mkdir(parents=True, exist_ok=True)
    with target.open("wb") as file:
        for tensor in tensors:
            array, data = onnx.numpy_helper.to_array(tensor), tensor.raw_data
            # Wide integers are indices.
            is_weight = array.dtype.kind == "f" or array.itemsize == 1
            if not (
                data and is_weight and array.ndim >= LEAST_RANK and array.size >= LEAST_ELEMENTS
            ):
                continue
            start = contents.index(data, end)
            file.write(contents[end:start])
            end = start + len(data)
            values = np.quantile(array, QUANTILES, method="nearest").astype(array.dtype)
            encoded = base64.b64encode(values.tobytes()).decode()
            gaps.append({"at": file.tell(), "elements": array.size, "values": encoded})
        file.write(contents[end:])
    return gaps


def main() -> None:
    folder, target = map(Path, sys.argv[1:])
    tensors = {"model.onnx": list(onnx.load(folder / "model.onnx").graph.initializer)}
    for file in sorted(folder.glob("test_data_set_0/input_*.pb")):
        tensors[str(file.relative_to(folder))] = [onnx.load_tensor(file)]
    gaps = {name: strip(folder / name, own, target / name) for name, own in tensors.items()}
    (target / "gaps.json").write_text(json.dumps(gaps))


if __name__ == "__main__":
    main()
