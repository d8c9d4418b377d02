"""The schemas that onnxruntime adds to onnx's, and the engine's own, all in onnx's form."""

from __future__ import annotations

import onnx
from onnx.defs import OpSchema
from onnxruntime.capi import _pybind_state as runtime

# Exporters also write these operators of the default domain into onnxruntime's.
ALSO_IN_MICROSOFT_DOMAIN = ("SimplifiedLayerNormalization",)


def name_of(schema: OpSchema) -> str:
    """Returns the name of an operator's import row."""
    return f"{schema.domain}.{schema.name}".removeprefix(".")


def _formal(formal: runtime.schemadef.OpSchema.FormalParameter) -> OpSchema.FormalParameter:
    option = getattr(OpSchema.FormalParameterOption, formal.option.name)
    # The engine lets signed and unsigned bytes meet.
    is_bound = formal.isHomogeneous and set(formal.types) != {"tensor(int8)", "tensor(uint8)"}
    return OpSchema.FormalParameter(
        formal.name, formal.typeStr, param_option=option, is_homogeneous=is_bound
    )


def _attribute(declared: runtime.schemadef.OpSchema.Attribute) -> OpSchema.Attribute:
    default = onnx.AttributeProto.FromString(declared._default_value)
    if default.type:
        return OpSchema.Attribute(declared.name, default)
    kind = getattr(OpSchema.AttrType, declared.type.name)
    return OpSchema.Attribute(declared.name, kind, required=declared.required)


def _converted(schema: runtime.schemadef.OpSchema, domain: str) -> OpSchema:
    return OpSchema(
        schema.name,
        domain,
        schema.since_version,
        inputs=[_formal(formal) for formal in schema.inputs],
        outputs=[_formal(formal) for formal in schema.outputs],
        type_constraints=[
            (constraint.type_param_str, constraint.allowed_type_strs, "")
            for constraint in schema.type_constraints
        ],
        attributes=[_attribute(declared) for declared in schema.attributes.values()],
    )


def _own(name: str, inputs: str, outputs: str, attribute: OpSchema.Attribute) -> OpSchema:
    """Admits every type, since the operator itself says which go together."""
    tensors = onnx.defs.get_schema("Size").type_constraints[0].allowed_type_strs

    def formals(names: str) -> list[OpSchema.FormalParameter]:
        return [OpSchema.FormalParameter(n, "T", is_homogeneous=False) for n in names.split()]

    return OpSchema(
        name,
        "ai.sanderling",
        1,
        inputs=formals(inputs),
        outputs=formals(outputs),
        type_constraints=[("T", tensors, "")],
        attributes=[attribute],
    )


def contributed_schemas() -> list[OpSchema]:
    """Returns those of the operators that onnx lacks, and of versions older than its first.

    Versions that only retire an operator are left out, so that it loads under any opset.
    """
    first: dict[str, int] = {}
    for schema in onnx.defs.get_all_schemas_with_history():
        first[name_of(schema)] = min(schema.since_version, first.get(name_of(schema), 255))
    direction = OpSchema.Attribute("direction", OpSchema.AttrType.STRING, required=False)
    combine = OpSchema.Attribute("combine", OpSchema.AttrType.GRAPH)
    schemas = [
        _own("CyclicShiftBits", "x shift", "y", direction),
        _own("SparseMerge", "a_labels a_cells b_labels b_cells", "labels cells", combine),
    ]
    for schema in runtime.get_all_operator_schema():
        if schema.deprecated or schema.since_version >= first.get(name_of(schema), 255):
            continue
        schemas.append(_converted(schema, schema.domain))
        if name_of(schema) in ALSO_IN_MICROSOFT_DOMAIN:
            schemas.append(_converted(schema, "com.microsoft"))
    return schemas
