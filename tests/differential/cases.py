"""Draws cases from the recipes, each under a label that seeds it."""

from __future__ import annotations

import random
from collections.abc import Iterator
from itertools import count

from onnx import defs

import recipes_arithmetic  # noqa: F401
import recipes_contributed  # noqa: F401
import recipes_decoders  # noqa: F401
import recipes_fused  # noqa: F401
import recipes_generation  # noqa: F401
import recipes_layers  # noqa: F401
import recipes_learning  # noqa: F401
import recipes_movement  # noqa: F401
import recipes_packing  # noqa: F401
import recipes_quantized  # noqa: F401
from building.contributed_schemas import contributed_schemas, name_of
from draw import RECIPES, REFUSALS, Draw, element_types

# onnxruntime knows nothing older, and the reference gives old operators their latest meaning.
FIRST_OPSET = 7
# Before these opsets the operators have other operands than their recipes draw.
LATE_STARTS = {"Scan": 9, "OptionalGetElement": 18, "OptionalHasElement": 18, "LabelEncoder": 4}
LAST_OPSETS = {"": defs.onnx_opset_version(), "ai.onnx.ml": defs.onnx_ml_opset_version()}
DOMAINS = {schema.name: schema.domain for schema in defs.get_all_schemas()}
CONTRIBUTED = {name_of(s): s for s in contributed_schemas() if name_of(s) not in DOMAINS}
# The last opset that has the operators which onnx retired and onnxruntime kept.
RETIRED_OPSET = 9


def schema_of(op: str, opset: int) -> defs.OpSchema:
    """Returns the schema of an operator of any domain."""
    return CONTRIBUTED.get(op) or defs.get_schema(op, opset, DOMAINS[op])


def new_case(label: str, op: str, opset: int, fixed: dict[str, int]) -> Draw:
    """Returns the case that `label` seeds."""
    d = Draw(label)
    d.bind(schema_of(op, opset), opset, fixed)
    RECIPES[op](d)
    return d


def opsets_of(op: str) -> list[int]:
    """Returns the opsets in which `op` exists and is not deprecated."""
    if op in CONTRIBUTED:
        return [1 if CONTRIBUTED[op].domain else RETIRED_OPSET]
    domain = DOMAINS[op]
    opsets = range(LATE_STARTS.get(op, 1 if domain else FIRST_OPSET), LAST_OPSETS[domain] + 1)
    return [n for n in opsets if defs.has(op, n, domain) and not schema_of(op, n).deprecated]


def typed_cases(operators: list[str]) -> Iterator[tuple[str, Draw]]:
    """Yields a case for each type that each variable of each operator's last schema allows."""
    for op in operators:
        opset = opsets_of(op)[-1]
        for constraint in schema_of(op, opset).type_constraints:
            for element_type in element_types(constraint.allowed_type_strs):
                label = f"{op}-{constraint.type_param_str}={element_type}"
                yield label, new_case(label, op, opset, {constraint.type_param_str: element_type})


def refused_cases(operators: list[str]) -> Iterator[tuple[str, Draw]]:
    """Yields a case for each thing that the engine must refuse."""
    for op in operators:
        for name, value in REFUSALS.get(op, {}).items():
            d = new_case(f"{op}-{name}", op, opsets_of(op)[-1], {})
            d.refuse(name, value)
            yield f"{op}-{name}", d


def random_cases(operators: list[str], seed: int) -> Iterator[tuple[str, Draw]]:
    """Yields cases without end."""
    opsets = {op: opsets_of(op) for op in operators}
    for number in count():
        op = operators[number % len(operators)]
        label = f"{op}-{seed}-{number // len(operators)}"
        yield label, new_case(label, op, random.Random(label).choice(opsets[op]), {})
