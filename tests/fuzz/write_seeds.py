"""Writes the fuzzers' first inputs: write_seeds.py TARGET DRAWS MODELS [FOLDER...]

They are the files in MODELS, the cases in each FOLDER, and DRAWS cases of the differential tester
for each operator of onnxruntime's. A case gets its small inputs as defaults. Of the models with the
same operators and types, only the first is kept. It goes to TARGET/microsoft if it has an operator
of that domain, and else to TARGET/standard.
"""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

import onnx
from google.protobuf.message import DecodeError

from cases import CONTRIBUTED, random_cases
from draw import MICROSOFT, RECIPES

# In bytes. Larger seeds cost more time than the paths that they add.
LARGEST_MODEL = 3000
LARGEST_DEFAULT = 800
# A decoder's operators have many operands.
LARGEST_DRAWN = 12_000
# Every name begins with mutate.h's kNameMark.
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


def drawn(draws: int) -> Iterator[onnx.ModelProto]:
    """Yields models of one node, most of whose operands are inputs with defaults."""
    operators = sorted(CONTRIBUTED.keys() & RECIPES.keys())
    for _, d in islice(random_cases(operators, seed=0), draws * len(operators)):
        fed = d.some_feeds()
        model = d.model(list(fed))
        model.graph.initializer.extend(
            onnx.numpy_helper.from_array(fed[name], name) for name in fed
        )
        if model.ByteSize() <= LARGEST_DRAWN:
            yield model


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
    target, draws, models, *folders = sys.argv[1:]
    seeds: dict[frozenset[object], onnx.ModelProto] = {}
    for model in chain(candidates(Path(models), [*map(Path, folders)]), drawn(int(draws))):
        seeds.setdefault(kind_of(model.graph), model)
    for number, model in enumerate(seeds.values()):
        mark_names(model.graph)
        is_microsoft = any(node.domain == MICROSOFT for node in model.graph.node)
        folder = Path(target, "microsoft" if is_microsoft else "standard")
        folder.mkdir(exist_ok=True)
        (folder / str(number)).write_bytes(model.SerializeToString())


if __name__ == "__main__":
    main()
