"""Cuts the quantised model of a folder into its layers: write_layers.py FOLDER

In a whole model one rounding that falls the other way spreads, so its outputs can only be compared
loosely. FOLDER/layers has the same nodes, but each layer is fed native onnxruntime's values and its
own are outputs. A byte may then be off by one step, and a float by no more than in a float model.
"""

import json
import sys
from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper

from complete_folder import FLOAT_TOLERANCE, open_session, write_outputs, write_tensors

# What a step of a byte is scaled to: one is within the tolerance, and two are not.
STEP = 0.9 * FLOAT_TOLERANCE["atol"]


def find_cuts(graph: onnx.GraphProto) -> dict[str, bool]:
    """Returns the values between the layers, and whether each is to be compared."""
    varying = {value.name for value in graph.input} - {value.name for value in graph.initializer}
    inputs = set(varying)
    cuts = {}
    for node in graph.node:
        if varying.isdisjoint(node.input):
            continue
        varying.update(node.output)
        if node.op_type == "QuantizeLinear" or node.op_type.startswith("QLinear"):
            cuts[node.output[0]] = True
        elif node.op_type == "DynamicQuantizeLinear" and node.input[0] not in inputs:
            cuts.setdefault(node.input[0], True)
        elif node.op_type == "DynamicQuantizeLSTM":
            # onnxruntime rounds its state in every step, and we do not.
            cuts[node.output[0]] = False
    return cuts


def main(folder: Path) -> None:
    model = onnx.load(folder / "model.onnx")
    graph = model.graph
    tensors = map(onnx.load_tensor, sorted(folder.glob("test_data_set_0/input_*.pb")))
    feeds = {tensor.name: numpy_helper.to_array(tensor) for tensor in tensors}
    cuts = find_cuts(graph)
    layers = folder / "layers"
    layers.mkdir(exist_ok=True)
    path, output_count = layers / "model.onnx", len(graph.output)

    graph.output.extend(map(helper.make_empty_tensor_value_info, cuts))
    onnx.save(model, path)
    values = dict(zip(cuts, open_session(path).run(list(cuts), feeds)))
    del graph.output[output_count:]

    for node in graph.node:
        node.input[:] = [f"{name} fed" if name in cuts else name for name in node.input]
    graph.initializer.append(numpy_helper.from_array(np.array(STEP, np.float32), "one step"))
    for name, value in values.items():
        feeds[f"{name} fed"] = value
        kind = helper.np_dtype_to_tensor_dtype(value.dtype)
        graph.input.append(helper.make_tensor_value_info(f"{name} fed", kind, value.shape))
        result = name
        if value.dtype.kind != "f":
            result = f"{name} in steps"
            cast = helper.make_node("Cast", [name], [f"{name} wide"], to=onnx.TensorProto.FLOAT)
            graph.node.extend([cast, helper.make_node("Mul", [*cast.output, "one step"], [result])])
        if cuts[name]:
            graph.output.append(helper.make_tensor_value_info(result, onnx.TensorProto.FLOAT, None))
    onnx.save(model, path)
    write_tensors(layers / "test_data_set_0", "input", feeds)
    write_outputs(layers / "test_data_set_0", open_session(path), feeds)
    (layers / "data.json").write_text(json.dumps(FLOAT_TOLERANCE))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
