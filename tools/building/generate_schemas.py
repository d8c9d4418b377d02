"""Writes operators' schemas as the C++ tables that core/onnx/schema.cc includes.

It takes the file to write and the sources of the import rows. All of onnx's schemas are written,
and of the others those that the sources name.
"""

from __future__ import annotations

import re
import sys
from pathlib import Path

import onnx
from contributed_schemas import contributed_schemas, name_of
from onnx.defs import OpSchema

# onnxruntime lets these have attributes that it does not know, which its binding does not tell.
OPEN_TO_ATTRIBUTES = ("LayerNormalization", "SimplifiedLayerNormalization")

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
        words = [w for w in re.findall(r"\w+", name.removeprefix("sparse_")) if w != "optional"]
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

    sources = "".join(Path(path).read_text() for path in sys.argv[2:])
    named = set(re.findall(r'"([\w.]+)"', sources))
    chosen = [(schema, True) for schema in onnx.defs.get_all_schemas_with_history()]
    chosen += [(schema, False) for schema in contributed_schemas() if name_of(schema) in named]
    for schema, is_standard in sorted(chosen, key=lambda c: (name_of(c[0]), c[0].since_version)):
        declared = [attribute(schema.attributes[key]) for key in sorted(schema.attributes)]
        numbers = [
            all_formals.add(*formals(schema, type_sets)),
            attributes.add(*declared),
            schema.since_version,
            len(schema.inputs),
            len(schema.outputs),
            len(declared),
            schema.min_input,
            int(is_standard),
            int(not is_standard and schema.name in OPEN_TO_ATTRIBUTES),
        ]
        schemas.add(f'{{"{name_of(schema)}", {", ".join(map(str, numbers))}}}')

    opsets = Table("LatestOpset kLatestOpsets")
    for domain, (_, latest) in sorted(onnx.defs.C.schema_version_map().items()):
        opsets.add(f'{{"{domain}", {latest}}}')
    tables = (type_sets, all_formals, attributes, schemas, opsets)
    text, target = "\n".join(map(str, tables)), Path(sys.argv[1])
    # Most edits of a row change nothing here, and then nothing is compiled again.
    if not target.exists() or target.read_text() != text:
        target.write_text(text)


if __name__ == "__main__":
    main()
