"""One random case: an operator of one opset, with its types, attributes and operands."""

from __future__ import annotations

import random
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray
from onnx import GraphProto, ModelProto, NodeProto, TensorProto, defs, helper, numpy_helper, parser

Array: TypeAlias = NDArray[Any]
Shape = Sequence[int]
T = TypeVar("T")
Recipe = Callable[["Draw"], None]

MICROSOFT = "com.microsoft"

# By an operator's name, which has its domain if that is MICROSOFT.
RECIPES: dict[str, Recipe] = {}
# The attributes, inputs and outputs that the engine refuses by name, with a value for each.
REFUSALS: dict[str, dict[str, object]] = {}
WORDS = ("", "a", "b c", "Ab", " a  b ", "é", "a,b,,c")


def recipe(operators: str) -> Callable[[Recipe], Recipe]:
    """Registers the function that draws the operands of `operators`."""

    def register(function: Recipe) -> Recipe:
        RECIPES.update(dict.fromkeys(operators.split(), function))
        return function

    return register


def microsoft(operators: str, **refusals: object) -> Callable[[Recipe], Recipe]:
    """Like `recipe`. What a schema has and the function never draws must be among `refusals`."""
    names = [f"{MICROSOFT}.{op}" for op in operators.split()]
    REFUSALS.update(dict.fromkeys(names, refusals))
    return recipe(" ".join(names))


def element_types(names: Sequence[str]) -> list[int]:
    """Returns the element types in a schema's type names, without the complex ones."""
    inner = {name.rstrip(")").rsplit("(", 1)[1] for name in names if "map(" not in name}
    return sorted(TensorProto.DataType.Value(n.upper()) for n in inner if "complex" not in n)


def dtype_of(element_type: int) -> np.dtype[Any]:
    """Returns NumPy's type for one of ONNX's."""
    return np.dtype(helper.tensor_dtype_to_np_dtype(element_type))


class Draw(random.Random):
    """A recipe fills it by the schema's own names. Names that the version lacks are ignored."""

    def bind(self, schema: defs.OpSchema, opset: int, fixed: dict[str, int]) -> None:
        """Chooses the types that `fixed` leaves open."""
        self.schema, self.opset = schema, opset
        self.op = f"{MICROSOFT}.{schema.name}" if schema.domain == MICROSOFT else schema.name
        self.is_standard = defs.has(schema.name, opset, schema.domain)
        # A case that is there to prove a type has no empty operand, so that it is surely valid.
        self.allows_empty = not fixed and self.chance(0.15)
        self.types: dict[str, int] = {}
        for constraint in schema.type_constraints:
            allowed = element_types(constraint.allowed_type_strs)
            if not self.is_standard:
                # Its only oracle has no kernels for these.
                allowed = [t for t in allowed if dtype_of(t).kind != "V"] or allowed
            is_plain = TensorProto.FLOAT in allowed and self.chance(0.4)
            self.types[constraint.type_param_str] = 1 if is_plain else self.choice(allowed)
        self.types.update(fixed)
        # For the few operators whose meaning depends on ranks or sizes at load.
        self.needs_shapes = False
        # The inputs that the engine must know at load.
        self.constants: set[int] = set()
        # For an output, where its elements are specified. The others are not compared.
        self.specified: dict[int, Array] = {}
        # Outputs below `output_count` that the node leaves out.
        self.omitted: set[int] = set()
        # The tolerance, where the oracle rounds more coarsely than the types do.
        self.step = 0.0
        # The same in ONNX's text syntax, for the oracle, if it has no kernel for the operator.
        self.definition = ""
        # What the engine's error must name, if the case is to be refused.
        self.refusal = ""
        self.inputs: dict[int, Array | list[Array]] = {}
        self.attributes: dict[str, Any] = {}
        self.output_count = self.randint(schema.min_output, max(len(schema.outputs), 1))

    def chance(self, probability: float = 0.5) -> bool:
        """Returns true that often."""
        return self.random() < probability

    def pick(self, *choices: T) -> T:
        """Returns one of the arguments."""
        return self.choice(choices)

    def ints(self, count: int, low: int, high: int) -> list[int]:
        """Returns integers from `low` to `high` inclusive."""
        return [self.randint(low, high) for _ in range(count)]

    def size(self) -> int:
        """Returns a size, now and then one with a vector and a remainder."""
        if self.allows_empty and self.chance(0.3):
            return 0
        return self.pick(1, 1, 2, 2, 3, 3, 4, 5, 9)

    def shape(self, least_rank: int = 0, most_rank: int = 4) -> list[int]:
        """Returns a shape."""
        return [self.size() for _ in range(self.randint(least_rank, most_rank))]

    def narrowed(self, shape: Shape) -> list[int]:
        """Returns a shape that broadcasts to `shape`."""
        return [self.pick(size, size, 1) for size in shape[self.randint(0, len(shape)) :]]

    def spell(self, axis: int, rank: int) -> int:
        """Counts `axis` from the back half of the time, where the opset allows that."""
        return axis - rank if self.opset >= 11 and self.chance() else axis

    def axis(self, rank: int) -> int:
        """Returns any axis."""
        return self.spell(self.randrange(rank), rank)

    def axes(self, rank: int, least: int = 1) -> list[int]:
        """Returns distinct axes in any order."""
        chosen = self.sample(range(rank), self.randint(min(least, rank), rank))
        return [self.spell(axis, rank) for axis in chosen]

    def index_of(self, name: str) -> int | None:
        """Returns the position of an input."""
        names = [formal.name for formal in self.schema.inputs]
        return names.index(name) if name in names else None

    def dtype(self, index: int = 0) -> np.dtype[Any]:
        """Returns the type of an input."""
        name = self.schema.inputs[min(index, len(self.schema.inputs) - 1)].type_str
        return dtype_of(self.types[name] if name in self.types else element_types([name])[0])

    def is_integer(self, index: int = 0) -> bool:
        """Tells whether an input holds integers."""
        return "int" in self.dtype(index).name

    def values(self, index: int, shape: Shape, low: float = -3, high: float = 3) -> Array:
        """Returns elements for an input. Floats are quarters, so that most sums are exact."""
        dtype = self.dtype(index)
        generator = np.random.default_rng(self.getrandbits(32))
        if dtype.kind == "O":
            return np.array(generator.choice(WORDS, tuple(shape)), dtype=object)
        if dtype.kind == "b":
            return np.array(generator.integers(0, 2, tuple(shape)), dtype=dtype)
        if "e8m0" in dtype.name:
            return np.array(2.0 ** generator.integers(-2, 3, tuple(shape))).astype(dtype)
        steps = 1 if self.is_integer(index) else 4
        least = int(np.ceil(max(low, 0) if dtype.name.startswith("u") else low * steps))
        whole = generator.integers(least, int(high * steps), tuple(shape), endpoint=True)
        return np.array(whole / steps if steps > 1 else whole).astype(dtype)

    def data(self, where: int | str, shape: Shape, low: float = -3, high: float = 3) -> None:
        """Fills an input with random elements."""
        index = self.index_of(where) if isinstance(where, str) else where
        if index is not None:
            self.inputs[index] = self.values(index, shape, low, high)

    def may_data(self, where: int | str, shape: Shape, low: float = -3, high: float = 3) -> None:
        """Fills an optional input half of the time."""
        if self.chance():
            self.data(where, shape, low, high)

    def put(self, **values: object) -> None:
        """Sets inputs or attributes, whichever this version has under each name."""
        for name, value in values.items():
            if (index := self.index_of(name)) is not None:
                self.inputs[index] = np.array(value).astype(self.dtype(index))
            elif name in self.schema.attributes:
                self.attributes[name] = value

    def may(self, **values: object) -> None:
        """Sets each half of the time."""
        self.put(**{name: value for name, value in values.items() if self.chance()})

    def flags(self, *names: str) -> None:
        """Leaves each attribute out, or makes it 0 or 1."""
        self.put(**{name: self.pick(0, 1, 1) for name in names if self.chance(0.7)})

    def operand(self, where: int | str) -> Array:
        """Returns a tensor input, or an empty one if it is omitted."""
        index = self.index_of(where) if isinstance(where, str) else where
        return np.asarray(self.inputs.get(-1 if index is None else index, []))

    def refuse(self, name: str, value: object) -> None:
        """Adds an attribute, input or output that the engine must refuse."""
        outputs = [formal.name for formal in self.schema.outputs]
        if name in outputs:
            self.output_count = outputs.index(name) + 1
            self.omitted.clear()
        self.put(**{name: value})
        self.refusal = name

    def names(self) -> set[str]:
        """Returns the schema's names for the attributes, inputs and outputs that the node has."""
        inputs, outputs = self.schema.inputs, self.schema.outputs
        formals = [inputs[min(i, len(inputs) - 1)] for i in self.inputs]
        formals += [f for i, f in enumerate(outputs[: self.output_count]) if i not in self.omitted]
        return {*self.attributes, *(formal.name for formal in formals)}

    def outputs(self) -> list[str]:
        """Returns the names of the node's outputs."""
        return ["" if i in self.omitted else f"y{i}" for i in range(self.output_count)]

    def tensors(self) -> dict[str, Array]:
        """Returns every tensor operand by its name in the model."""
        named: dict[str, Array] = {}
        for index, value in self.inputs.items():
            if isinstance(value, list):
                named |= {f"x{index}_{i}": item for i, item in enumerate(value)}
            else:
                named[f"x{index}"] = value
        return named

    def some_feeds(self) -> dict[str, Array]:
        """Returns a random part of the tensors that need not be constant."""
        constants = {f"x{index}" for index in self.constants}
        return {n: a for n, a in self.tensors().items() if self.chance(0.7) and n not in constants}

    def nodes(self) -> list[NodeProto]:
        """Returns the operator, after the nodes that build its sequences."""
        count = max(self.inputs, default=-1) + 1
        inputs = [f"x{i}" if i in self.inputs else "" for i in range(count)]
        node = helper.make_node(self.schema.name, inputs, self.outputs())
        node.domain = self.schema.domain
        for name, value in self.attributes.items():
            kind = int(self.schema.attributes[name].type)
            node.attribute.append(helper.make_attribute(name, value, attr_type=kind))
        if self.op == "Optional":
            node.output[0] = "wrapped"
            return [node, helper.make_node("OptionalGetElement", ["wrapped"], ["y0"])]
        sequences = [
            helper.make_node("SequenceConstruct", [f"x{i}_{k}" for k in range(len(v))], [f"x{i}"])
            for i, v in self.inputs.items()
            if isinstance(v, list)
        ]
        return [*sequences, node, *self._selections(node)]

    def _selections(self, node: NodeProto) -> list[NodeProto]:
        """Returns nodes that keep only the specified elements of the outputs of `node`."""
        nodes = []
        for index, mask in self.specified.items():
            if index < self.output_count:
                node.output[index], places = f"whole{index}", f"places{index}"
                value = numpy_helper.from_array(mask.ravel())
                nodes += [
                    helper.make_node("Constant", [], [places], value=value),
                    helper.make_node("Compress", [node.output[index], places], [f"y{index}"]),
                ]
        return nodes

    def defined_model(self) -> ModelProto:
        """Returns the model for the oracles."""
        model = self.model()
        if self.definition:
            del model.graph.node[:]
            model.graph.node.extend(parser.parse_graph(f"g () => () {{ {self.definition} }}").node)
        return model

    def model(self, fed: Sequence[str] = ()) -> ModelProto:
        """Returns a model in which the operands that are not `fed` are constants."""
        graph = GraphProto(name=self.op, node=self.nodes())
        for name, array in self.tensors().items():
            tensor = numpy_helper.from_array(array, name)
            if name in fed:
                shapes = (array.shape, ["n"] * array.ndim, None)
                shape = shapes[0] if self.needs_shapes else self.choice(shapes)
                graph.input.append(helper.make_tensor_value_info(name, tensor.data_type, shape))
            else:
                graph.initializer.append(tensor)
        graph.output.extend(map(helper.make_empty_tensor_value_info, filter(None, self.outputs())))
        opsets = [helper.make_opsetid(self.schema.domain, self.opset)]
        if self.schema.domain == MICROSOFT:
            opsets.append(helper.make_opsetid("", 21))
        return helper.make_model(graph, opset_imports=opsets, ir_version=10)
