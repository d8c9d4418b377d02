"""Builds graphs without weights, whose external data is a safetensors file as it was published."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

WEIGHTS = "model.safetensors"
TYPES = {"F32": TensorProto.FLOAT, "BF16": TensorProto.BFLOAT16}


class GraphBuilder:
    """Collects nodes, and initializers that point into the weights' file."""

    def __init__(self, weights: Path) -> None:
        with weights.open("rb") as file:
            header_size = int.from_bytes(file.read(8), "little")
            self.header = json.loads(file.read(header_size))
        self.data_start = 8 + header_size
        self.nodes: list[onnx.NodeProto] = []
        self.initializers: list[TensorProto] = []

    def weight(self, name: str, rank: int = 1) -> str:
        """Declares a weight, with axes of size one appended up to `rank`."""
        entry = self.header[name]
        shape, (begin, end) = entry["shape"], entry["data_offsets"]
        tensor = TensorProto(name=name, dims=shape + [1] * (rank - len(shape)))
        tensor.data_type, tensor.data_location = TYPES[entry["dtype"]], TensorProto.EXTERNAL
        place = {"location": WEIGHTS, "offset": self.data_start + begin, "length": end - begin}
        for key, value in place.items():
            tensor.external_data.add(key=key, value=str(value))
        self.initializers.append(tensor)
        return name

    def constant(self, value: np.ndarray | np.generic) -> str:
        """Adds a tensor that the graph holds itself."""
        name = f"constant_{len(self.initializers)}"
        self.initializers.append(numpy_helper.from_array(np.asarray(value), name))
        return name

    def node(self, op: str, *inputs: str, output: str = "", **attributes: Any) -> str:  # noqa: ANN401
        """Adds a node and returns its output."""
        output = output or f"{op.lower()}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(op, inputs, [output], output, **attributes))
        return output
