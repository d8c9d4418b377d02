"""Makes a folder in ONNX's backend-test layout for each case of the sweep: CASES.txt FOLDER

Beside the node's outputs a model has `probe`, one element of the first, so that a run can have the
node computed and fetch next to nothing. FOLDER/index.json lists the cases.
A case that is there already is not made again.
"""

import hashlib
import json
import math
import re
import sys
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray

from complete_folder import FLOAT_TOLERANCE, draw, open_session, write_tensors

OPSET, IR_VERSION = 21, 11
CASE = re.compile(
    r"(?P<operator>.+?)\((?P<operands>.*)\)( -> (?P<outputs>\d+))?( @(?P<opset>\d+))?"
)
OPERAND = re.compile(
    r"(?P<constant>const )?(?P<type>\w+)\[(?P<shape>.*)\](\{(?P<elements>.*)\}| (?P<range>.+))?"
)
PROBE = (
    "last = Constant<value_ints = [-1]>()",
    "flat = Reshape(y0, last)",
    "probe = Gather(flat, last)",
)


def operand_value(operand: re.Match[str], random: np.random.Generator) -> NDArray[Any]:
    """Returns the elements of one operand."""
    code = onnx.TensorProto.DataType.Value(operand["type"].upper())
    kind = onnx.helper.tensor_dtype_to_np_dtype(code)
    shape = json.loads(f"[{operand['shape']}]")
    if operand["elements"]:
        return np.array(json.loads(f"[{operand['elements']}]"), kind).reshape(shape)
    value = draw(kind, shape, operand["range"], random)
    if operand["constant"] and kind.kind == "f":
        # Like trained weights, these keep a sum of products near one.
        value /= math.sqrt(math.prod(shape[1:]))
    return value


def write_case(line: str, folder: Path) -> None:
    """Fills `folder` with the model, the feeds and native onnxruntime's outputs."""
    case = CASE.fullmatch(line) or sys.exit(f"This is no case: {line}")
    random = np.random.default_rng(0)
    inputs, feeds, constants = [], {}, []
    for index, text in enumerate(case["operands"].split(", ")):
        operand = OPERAND.fullmatch(text)
        inputs.append(f"x{index}" if operand else "")
        if operand and (operand["constant"] or operand["elements"]):
            constants.append(
                onnx.numpy_helper.from_array(operand_value(operand, random), inputs[-1])
            )
        elif operand:
            feeds[inputs[-1]] = operand_value(operand, random)
    names = [f"y{index}" for index in range(int(case["outputs"] or 1))]
    node = onnx.parser.parse_node(f"{', '.join(names)} = {case['operator']}()")
    node.input.extend(inputs)
    nodes = [node, *map(onnx.parser.parse_node, PROBE)]
    names.append("probe")

    def save(outputs: list[onnx.ValueInfoProto]) -> None:
        graph = onnx.helper.make_graph(nodes, "case", declared(feeds), outputs, constants)
        opsets = [onnx.helper.make_opsetid("", int(case["opset"] or OPSET))]
        model = onnx.helper.make_model(graph, opset_imports=opsets, ir_version=IR_VERSION)
        onnx.save(model, folder / "model.onnx")

    folder.mkdir(exist_ok=True)
    save([onnx.helper.make_empty_tensor_value_info(name) for name in names])
    results = dict(zip(names, open_session(folder / "model.onnx").run(names, feeds)))
    save(declared(results))
    write_tensors(folder / "test_data_set_0", "input", feeds)
    del results["probe"]
    write_tensors(folder / "test_data_set_0", "output", results)
    (folder / "data.json").write_text(json.dumps(FLOAT_TOLERANCE))


def declared(tensors: dict[str, Any]) -> list[onnx.ValueInfoProto]:
    """Returns the types and shapes of `tensors`."""
    return [
        onnx.helper.make_tensor_value_info(
            name, onnx.helper.np_dtype_to_tensor_dtype(array.dtype), array.shape
        )
        for name, array in tensors.items()
    ]


def main(cases: Path, top: Path) -> None:
    top.mkdir(parents=True, exist_ok=True)
    lines = [line for line in cases.read_text().splitlines() if line and line[0] != "#"]
    folders = {line: hashlib.sha256(line.encode()).hexdigest()[:12] for line in lines}
    for line, name in folders.items():
        if not (top / name / "data.json").exists():
            write_case(line, top / name)
    (top / "index.json").write_text(json.dumps(folders))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
