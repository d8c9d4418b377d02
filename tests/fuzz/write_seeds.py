"""Writes the fuzzers' first inputs: write_seeds.py TARGET MODELS [FOLDER...]

They are the files in MODELS and the cases in each FOLDER. A case gets its
small inputs as defaults. Of the models with the same operators and types, only the first is kept.
"""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Iterator
from pathlib import Path

import onnx
from google.protobuf.message import DecodeError

# In bytes. Larger seeds cost more time than the paths that they add.
LARGEST_MODEL = 3000
LARGEST_DEFAULT = 800
# Every name begins with this, so that shader_fuzzer.ts can look for names in a shader.
MARK = "qzx"


def with_defaults(case: Path) -> onnx.ModelProto:
    """Returns the model of a folder in the backend tests' layout."""
    model = onnx.load(case / "model.onnx", load_external_data=False)
    constants = {tensor.name for tensor in model.graph.initializer}
    inputs = [value for value in model.graph.input if value.name not in constants]
    for index, value in enumerate(inputs):
        file = case / "test_data_set_0" / f"input_{index}.pb"
        is_small = file.exists() and file.stat().st_size <= LARGEST_DEFAULT
        if is_small and value.type.HasField("tensor_type"):
            model.graph.initializer.append(onnx.load_tensor(file))
            model.graph.initializer[-1].name = value.name
    return model


def candidates(models: Path, folders: list[Path]) -> Iterator[onnx.ModelProto]:
    """Yields the models, in the same order each time."""
    for folder in folders:
        for file in sorted(folder.rglob("model.onnx")):
            if file.stat().st_size <= LARGEST_MODEL:
                yield with_defaults(file.parent)
    for file in sorted(models.glob("*")):
        # The tests of nesting write models that are too deep for Python's Protobuf.
        with contextlib.suppress(DecodeError):
            yield onnx.load_from_string(file.read_bytes())


def kind_of(graph: onnx.GraphProto) -> frozenset[object]:
    """Returns what sets a seed apart: mutations soon find other sizes and values."""
    operators = {(n.op_type, len(n.input), *(a.name for a in n.attribute)) for n in graph.node}
    return frozenset(operators | {value.type.tensor_type.elem_type for value in graph.input})


def mark_names(graph: onnx.GraphProto) -> None:
    """Renames the graph's nodes, values and sizes."""
    ports = [*graph.input, *graph.output, *graph.value_info]
    sparse = [tensor.values for tensor in graph.sparse_initializer]
    for named in [*graph.node, *graph.initializer, *sparse, *ports]:
        named.name = MARK + named.name
    for size in (size for port in ports for size in port.type.tensor_type.shape.dim):
        if size.dim_param:
            size.dim_param = MARK + size.dim_param
    for node in graph.node:
        for names in (node.input, node.output):
            names[:] = [name and MARK + name for name in names]
        for attribute in node.attribute:
            if attribute.HasField("g"):
                mark_names(attribute.g)


def main() -> None:
    target, models, *folders = map(Path, sys.argv[1:])
    seeds: dict[frozenset[object], onnx.ModelProto] = {}
    for model in candidates(models, folders):
        seeds.setdefault(kind_of(model.graph), model)
    for number, model in enumerate(seeds.values()):
        mark_names(model.graph)
        (target / str(number)).write_bytes(model.SerializeToString())


if __name__ == "__main__":
    main()
