"""Writes cases into the folder `sys.argv[1]`. The expected outputs are native onnxruntime's."""

from __future__ import annotations

import itertools
import json
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Optional

import numpy as np
import onnx
import onnxruntime
from numpy.typing import ArrayLike
from onnx import helper, numpy_helper

Arrays = dict[str, np.ndarray]
# None is an omitted input.
Operands = Sequence[Optional[np.ndarray]]

random = np.random.default_rng(0)
numbers = itertools.count()


def floats(*shape: int) -> np.ndarray:
    return random.uniform(-1, 1, shape).astype(np.float32)


def octets(*shape: int) -> np.ndarray:
    return random.integers(0, 256, shape, np.uint8)


def ints(values: ArrayLike) -> np.ndarray:
    return np.array(values, np.int32)


def model_of(
    nodes: list[onnx.NodeProto],
    feeds: Arrays,
    constants: Arrays,
    outputs: list[onnx.ValueInfoProto],
) -> onnx.ModelProto:
    """Returns a model whose inputs have free batch sizes."""
    declared = [
        helper.make_tensor_value_info(
            name, helper.np_dtype_to_tensor_dtype(x.dtype), ["batch", *x.shape[1:]][: x.ndim]
        )
        for name, x in feeds.items()
    ]
    initializers = [numpy_helper.from_array(x, name) for name, x in constants.items()]
    graph = helper.make_graph(nodes, "case", declared, outputs, initializers)
    opsets = [helper.make_opsetid("", 21), helper.make_opsetid("com.microsoft", 1)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=10)


def write_case(title: str, model: onnx.ModelProto, feeds: Arrays, scaled: float = 1e-4) -> Path:
    """Returns the folder. `scaled` is a float's tolerance, as a share of its output's largest."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    expected = dict(zip((y.name for y in model.graph.output), session.run(None, feeds)))

    folder = Path(sys.argv[1]) / f"{title}_{next(numbers)}"
    (folder / "test_data_set_0").mkdir(parents=True)
    onnx.save(model, folder / "model.onnx")
    (folder / "data.json").write_text(json.dumps({"rtol": 1e-3, "atol": 1e-6, "scaled": scaled}))
    for role, arrays in (("input", feeds), ("output", expected)):
        for index, (name, array) in enumerate(arrays.items()):
            path = folder / "test_data_set_0" / f"{role}_{index}.pb"
            encode = numpy_helper.from_list if isinstance(array, list) else numpy_helper.from_array
            path.write_bytes(encode(array, name).SerializeToString())
    return folder


def case(
    op: str,
    inputs: Operands,
    outputs: Sequence[bool] = (True,),
    fed: Sequence[int] = (0,),
    domain: str = "com.microsoft",
    scaled: float = 1e-4,
    **attributes: object,
) -> None:
    """Writes one node. Its inputs `fed` have free batch sizes, and the others are constants."""
    names = [f"x{i}" if x is not None else "" for i, x in enumerate(inputs)]
    results = [f"y{i}" if wanted else "" for i, wanted in enumerate(outputs)]
    feeds = {names[i]: inputs[i] for i in fed if i < len(names) and names[i]}
    constants = {name: x for name, x in zip(names, inputs) if name and name not in feeds}
    node = helper.make_node(op, names, results, domain=domain, **attributes)
    declared = [helper.make_empty_tensor_value_info(name) for name in results if name]
    write_case(op, model_of([node], feeds, constants, declared), feeds, scaled)
