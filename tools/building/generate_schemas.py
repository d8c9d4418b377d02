"""Writes onnx's operator schemas as the C++ tables that core/onnx/schema.cc includes."""

from __future__ import annotations

import re
import sys
from pathlib import Path

import onnx
from onnx.defs import OpSchema

# onnxruntime's optimiser writes these into models of any opset.
FIRST_OPSET_IN_PRACTICE = {"LayerNormalization": 1}

PRESENCE = {"Single": "kSingle", "Optional": "kOptional", "Variadic": "kVariadic"}


class Table:
    """An array in which equal runs of entries are stored once."""

    def __init__(self, declaration: str) -> None:
        self.declaration = declaration
        self.entries: list[str] = []
        self.starts: dict[tuple[str, ...], int] = {}

    def add(self, *run: str) -> int:
        """Returns the index at which `run` starts."""
        if run not in self.starts:
            self.starts[run] = len(self.entries)
            self.entries += run
        return self.starts[run]

    def __str__(self) -> str:
        body = "".join(f"    {entry},\n" for entry in self.entries)
        return f"constexpr {self.declaration}[] = {{\n{body}}};\n"


def type_set(types: set[str]) -> str:
    """Returns the TypeSet for names such as `optional(seq(tensor(float)))`."""
    masks = {"tensor": 0, "seq": 0, "map": 0}
    for name in types:
        words = [word for word in re.findall(r"\w+", name) if word != "optional"]
        masks[words[0]] |= 1 << onnx.TensorProto.DataType.Value(words[-1].upper())
    optional = any(name.startswith("optional") for name in types)
    return f"{{{masks['tensor']:#x}, {masks['seq']:#x}, {masks['map']:#x}, {int(optional)}}}"


def formals(schema: OpSchema, type_sets: Table) -> list[str]:
    """Returns the Formals of the inputs and then the outputs."""
    variables = [constraint.type_param_str for constraint in schema.type_constraints]
    entries = []
    for formal in [*schema.inputs, *schema.outputs]:
        is_bound = formal.type_str in variables and formal.is_homogeneous
        variable = variables.index(formal.type_str) + 1 if is_bound else 0
        types = type_sets.add(type_set(set(formal.types)))
        entries.append(f"{{{PRESENCE[formal.option.name]}, {variable}, {types}}}")
    return entries


def attribute(declared: OpSchema.Attribute) -> str:
    """Returns the AttributeSchema."""
    default = onnx.AttributeProto()
    default.CopyFrom(declared.default_value)
    default.ClearField("name")
    encoded = default.SerializeToString() if default.type else b""
    literal = "".join(f"\\{byte:03o}" for byte in encoded)
    fields = f"{int(declared.type)}, {int(declared.required)}, {len(encoded)}"
    return f'{{"{declared.name}", "{literal}", {fields}}}'


def main() -> None:
    type_sets = Table("TypeSet kTypeSets")
    all_formals = Table("Formal kFormals")
    attributes = Table("AttributeSchema kAttributes")
    schemas = Table("Schema kSchemas")

    def name_of(schema: OpSchema) -> str:
        return f"{schema.domain}.{schema.name}".removeprefix(".")

    history = onnx.defs.get_all_schemas_with_history()
    seen = set()
    for schema in sorted(history, key=lambda schema: (name_of(schema), schema.since_version)):
        name = name_of(schema)
        since = schema.since_version
        if name not in seen:
            since = FIRST_OPSET_IN_PRACTICE.get(name, since)
        seen.add(name)
        declared = [attribute(schema.attributes[key]) for key in sorted(schema.attributes)]
        numbers = [
            all_formals.add(*formals(schema, type_sets)),
            attributes.add(*declared),
            since,
            len(schema.inputs),
            len(schema.outputs),
            len(declared),
            schema.min_input,
        ]
        schemas.add(f'{{"{name}", {", ".join(map(str, numbers))}}}')

    opsets = Table("LatestOpset kLatestOpsets")
    for domain, (_, latest) in sorted(onnx.defs.C.schema_version_map().items()):
        opsets.add(f'{{"{domain}", {latest}}}')
    tables = (type_sets, all_formals, attributes, schemas, opsets)
    Path(sys.argv[1]).write_text("\n".join(map(str, tables)))


if __name__ == "__main__":
    main()
