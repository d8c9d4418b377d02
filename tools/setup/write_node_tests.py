"""Writes onnx's node tests in its backend-test layout: `write_node_tests.py FOLDER`.

The package has only the code that makes them. It seeds each case, so the data is always the same.
"""

from __future__ import annotations

import json
import sys
import warnings
from collections.abc import Sequence
from pathlib import Path

import onnx
from onnx import numpy_helper
from onnx.backend.test.case.node import collect_testcases
from onnx.backend.test.case.test_case import TestCase

USUAL_TOLERANCE = {"rtol": 1e-3, "atol": 1e-7}


def encoded(value: object, declared: onnx.ValueInfoProto) -> bytes:
    """Returns the file for one input or output."""
    if isinstance(value, onnx.TensorProto):
        return bytes(value.SerializeToString())
    convert = {
        "tensor_type": numpy_helper.from_array,
        "sequence_type": numpy_helper.from_list,
        "optional_type": numpy_helper.from_optional,
        "map_type": numpy_helper.from_dict,
    }[declared.type.WhichOneof("value")]
    return bytes(convert(value, declared.name).SerializeToString())


def write_values(
    folder: Path, role: str, values: Sequence[object], declared: Sequence[onnx.ValueInfoProto]
) -> None:
    for index, value in enumerate(values):
        (folder / f"{role}_{index}.pb").write_bytes(encoded(value, declared[index]))


def tolerance_of(case: TestCase) -> dict[str, float]:
    """Returns what the case asks for itself. The rest is left to `sanderling test`."""
    stated = {"rtol": case.rtol, "atol": case.atol}
    return {key: value for key, value in stated.items() if value != USUAL_TOLERANCE[key]}


def main() -> None:
    # Many cases overflow or divide by zero on purpose.
    warnings.simplefilter("ignore", RuntimeWarning)
    for case in collect_testcases():
        folder = Path(sys.argv[1]) / case.name
        folder.mkdir(parents=True)
        onnx.save(case.model, folder / "model.onnx")
        (folder / "data.json").write_text(json.dumps(tolerance_of(case)))
        for index, (inputs, outputs) in enumerate(case.data_sets):
            data_set = folder / f"test_data_set_{index}"
            data_set.mkdir()
            write_values(data_set, "input", inputs, case.model.graph.input)
            write_values(data_set, "output", outputs, case.model.graph.output)


if __name__ == "__main__":
    main()
