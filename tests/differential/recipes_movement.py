"""Operators that move, select or make elements, and those of sequences, text and control flow."""

from __future__ import annotations

import math

import numpy as np
from onnx import GraphProto, TensorProto, helper, numpy_helper

from draw import Draw, dtype_of, recipe


@recipe("NonZero Shape Size Optional OptionalGetElement OptionalHasElement")
def whole(d: Draw) -> None:
    d.data(0, d.shape(d.op == "NonZero"))
    d.may(start=d.randint(-5, 5), end=d.randint(-5, 5))


@recipe("Reshape")
def reshape(d: Draw) -> None:
    shape = d.shape()
    cut = d.randint(0, len(shape))
    target = d.pick(d.sample(shape, len(shape)), [*shape[:cut], math.prod(shape[cut:])])
    if 0 in shape:
        target = target if d.opset >= 14 else shape
        d.put(allowzero=1)
    elif target:
        target = [0 if [s] == shape[i : i + 1] and d.chance() else s for i, s in enumerate(target)]
        target[d.randrange(len(target))] = -1
    d.data(0, shape)
    d.put(shape=target)


@recipe("Flatten")
def flatten(d: Draw) -> None:
    shape = d.shape(1)
    d.data(0, shape)
    d.may(axis=d.pick(d.axis(len(shape)), len(shape)))


@recipe("Squeeze Unsqueeze")
def squeeze(d: Draw) -> None:
    shape = d.shape(1)
    axes = d.axes(len(shape))
    for axis in axes:
        shape[axis] = 1
    if d.op == "Squeeze":
        d.data(0, shape)
        d.may(axes=axes)
    else:
        d.data(0, np.delete(shape, axes).tolist())
        d.put(axes=axes)


@recipe("Transpose")
def transpose(d: Draw) -> None:
    shape = d.shape(0, 5)
    d.data(0, shape)
    if shape:
        d.may(perm=d.sample(range(len(shape)), len(shape)))


@recipe("Expand Tile")
def expand(d: Draw) -> None:
    shape = d.shape(0, 3)
    d.data(0, d.narrowed(shape) if d.op == "Expand" else shape)
    d.put(shape=d.pick(shape, d.narrowed(shape)), repeats=d.ints(len(shape), not d.allows_empty, 3))


@recipe("Concat")
def concat(d: Draw) -> None:
    shape = d.shape(1)
    axis = d.axis(len(shape))
    for index in range(d.randint(1, 4)):
        shape[axis] = d.size()
        d.data(index, shape)
    d.put(axis=axis)


@recipe("Split SplitToSequence")
def split(d: Draw) -> None:
    shape, parts = d.shape(1), d.shape(1)
    axis = d.axis(len(shape))
    if d.chance():
        shape[axis] = sum(parts)
        d.put(split=parts)
    elif d.op == "Split":
        shape[axis] = 4 * len(parts) - (d.randrange(len(parts)) if d.opset >= 18 else 0)
        d.put(num_outputs=len(parts))
    else:
        d.may(split=d.randint(1, 3))
    d.data(0, shape)
    d.put(axis=axis)
    d.flags("keepdims")
    d.output_count = len(parts) if d.op == "Split" else 1


@recipe("Slice")
def slice_(d: Draw) -> None:
    shape = d.shape(1)
    axes = d.axes(len(shape))
    d.data(0, shape)
    starts, ends = ([d.pick(*range(-6, 7), 999, -999) for _ in axes] for _ in range(2))
    d.put(starts=starts, ends=ends)
    d.may(axes=axes, steps=[d.pick(1, 1, 2, 3, -1, -2) for _ in axes])


@recipe("Pad")
def pad(d: Draw) -> None:
    shape = d.shape(1)
    mode = d.pick("constant", "edge", "reflect", "wrap" if d.opset >= 19 else "constant")
    axes = d.axes(len(shape)) if d.opset >= 18 and d.chance() else None
    sizes = shape if axes is None else [shape[axis] for axis in axes]
    if mode == "constant":
        pads = [d.randint(-(size // 2), 3) for size in sizes * 2]
    else:
        pads = [d.randint(0, max(size - (mode == "reflect"), 0)) for size in sizes * 2]
    d.data(0, shape)
    d.may_data("constant_value", [])
    d.put(mode=mode, pads=pads, **({} if axes is None else {"axes": axes}))
    d.may(value=1.5)


@recipe("CenterCropPad")
def center_crop_pad(d: Draw) -> None:
    shape = d.shape(1)
    axes = d.axes(len(shape))
    d.data(0, shape)
    d.put(axes=axes, shape=d.ints(len(axes), 1, 6))


@recipe("Gather GatherElements Scatter ScatterElements")
def gather(d: Draw) -> None:
    shape = d.shape(1)
    axis = d.axis(len(shape))
    size = shape[axis] = max(shape[axis], 1)
    d.data(0, shape)
    d.put(axis=axis)
    part = [d.pick(extent, d.randint(min(extent, 1), extent)) for extent in shape]
    d.data(1, d.shape(0, 2) if d.op == "Gather" else part, -size if d.opset >= 11 else 0, size - 1)
    if d.op.startswith("Scatter"):
        d.data(2, part)
        if not _reduction(d):
            # Without a reduction no element may be written twice.
            d.put(indices=np.argsort(d.operand(1), axis))


def _reduction(d: Draw) -> bool:
    is_number = d.dtype().kind not in "Ob"
    if d.opset >= 16 and is_number:
        count = 5 if d.opset >= 29 else 4 if d.opset >= 18 else 2
        d.may(reduction=d.choice(("add", "mul", "max", "min", "mean")[:count]))
    return "reduction" in d.attributes


@recipe("GatherND ScatterND")
def gather_nd(d: Draw) -> None:
    shape = d.ints(d.randint(1, 4), 1, 4)
    batch = d.randrange(len(shape)) if "batch_dims" in d.schema.attributes else 0
    depth = d.randint(1, len(shape) - batch)
    extents = shape[batch : batch + depth]
    outer = [*shape[:batch], *d.shape(0, 2)]
    places = d.ints(math.prod(outer), 0, math.prod(extents) - 1)
    if d.op == "ScatterND" and not _reduction(d):
        places = list(dict.fromkeys(places))
        outer = [len(places)]
    indices = np.stack(np.unravel_index(np.array(places, int), extents), -1)
    d.data(0, shape)
    d.put(indices=(indices - d.pick(0, 1) * np.array(extents)).reshape([*outer, depth]))
    d.put(batch_dims=batch)
    d.data("updates", [*outer, *shape[depth:]])


@recipe("TensorScatter")
def tensor_scatter(d: Draw) -> None:
    shape = d.ints(d.randint(2, 4), 1, 4)
    axis = d.randrange(1, len(shape))
    length, mode = d.randint(1, shape[axis]), d.pick("linear", "circular")
    d.data(0, shape)
    d.data(1, [*shape[:axis], length, *shape[axis + 1 :]])
    d.may_data(2, shape[:1], 0, shape[axis] - length if mode == "linear" else 9)
    d.put(axis=d.spell(axis, len(shape)), mode=mode)


@recipe("Compress Unique")
def compress(d: Draw) -> None:
    shape = d.shape(1, 3)
    d.data(0, shape, -1, 1)
    d.may(axis=d.axis(len(shape)))
    length = shape[d.attributes["axis"]] if "axis" in d.attributes else math.prod(shape)
    d.data("condition", [d.randint(length // 2, length)])
    d.flags("sorted")


@recipe("DepthToSpace SpaceToDepth")
def pixel_blocks(d: Draw) -> None:
    block = d.randint(1, 3)
    factors = [1, block * block, 1, 1] if d.op == "DepthToSpace" else [1, 1, block, block]
    d.data(0, [factor * min(d.size(), 3) for factor in factors])
    d.put(blocksize=block)
    d.may(mode=d.pick("DCR", "CRD"))


@recipe("ReverseSequence")
def reverse_sequence(d: Draw) -> None:
    shape, batch = [*d.ints(2, 1, 5), *d.shape(0, 2)], d.pick(0, 1)
    d.data(0, shape)
    d.data(1, [shape[batch]], 1, shape[1 - batch])
    d.put(batch_axis=batch, time_axis=1 - batch)


@recipe("Trilu EyeLike")
def diagonal(d: Draw) -> None:
    d.data(0, d.shape(2, 4 if d.op == "Trilu" else 2))
    d.may(k=d.randint(-6, 6), dtype=d.types.get("T2"))
    d.flags("upper")


@recipe("OneHot")
def one_hot(d: Draw) -> None:
    shape = d.shape(0, 3)
    low = -5 if d.opset >= 11 and not d.dtype().name.startswith("u") else 0
    d.put(indices=np.reshape(d.ints(math.prod(shape), low, 5), shape), depth=d.randint(1, 5))
    d.data(2, [2])
    d.may(axis=d.axis(len(shape) + 1))


@recipe("Range")
def range_(d: Draw) -> None:
    d.data(0, [], -9, 9)
    d.data(1, [], -9, 9)
    d.put(delta=d.pick(1, 3, -1, -2))


@recipe("Constant ConstantOfShape")
def constant(d: Draw) -> None:
    dtype = dtype_of(d.types["T" if d.op == "Constant" else "T2"])
    value = np.full(d.shape() if d.op == "Constant" else [1], "a" if dtype.kind == "O" else 1)
    d.put(input=d.shape(), value=numpy_helper.from_array(value.astype(dtype)))


@recipe("SequenceAt SequenceErase SequenceInsert SequenceLength ConcatFromSequence SequenceMap")
def sequence(d: Draw) -> None:
    shape, count = d.shape(1, 3), d.randint(1, 3)
    d.inputs[0] = [d.values(0, shape) for _ in range(count)]
    if d.op == "SequenceInsert":
        d.inputs[1] = d.values(0, d.shape())
    (d.put if d.op == "SequenceAt" else d.may)(position=d.randint(-count, count - 1))
    d.put(axis=d.axis(len(shape)), body=_body({"a": _type_of(d)}, ["a"]))
    d.flags("new_axis")


@recipe("SequenceConstruct SequenceEmpty")
def new_sequence(d: Draw) -> None:
    for index in range(d.randint(1, 3) * len(d.schema.inputs)):
        d.data(index, d.shape())
    d.put(dtype=d.types["S"])


@recipe("RegexFullMatch StringSplit StringNormalizer")
def text(d: Draw) -> None:
    d.data(0, [d.randint(1, 5)] if d.op == "StringNormalizer" else d.shape(1, 2))
    d.put(pattern=d.pick("a|b.*", r"\s*[a-b ]+", "(?i)ab?", "[^,]{0,2}", ""))
    d.may(delimiter=d.pick(",", " ", "a,"), maxsplit=d.randint(1, 2))
    d.may(stopwords=["a", "ab"], case_change_action=d.pick("LOWER", "UPPER", "NONE"))
    d.flags("is_case_sensitive")


@recipe("TfIdfVectorizer")
def tf_idf(d: Draw) -> None:
    d.data(0, d.ints(d.randint(1, 2), 1, 9), 0, 2)
    is_text = d.dtype().kind == "O"
    d.put(**({"pool_strings": list("abaaab")} if is_text else {"pool_int64s": [0, 1, 0, 0, 1, 2]}))
    d.put(ngram_counts=[0, 2], ngram_indexes=d.sample(range(4), 4), max_skip_count=d.randint(0, 2))
    d.put(min_gram_length=d.randint(1, 2), max_gram_length=2, mode=d.pick("TF", "IDF", "TFIDF"))


def _type_of(d: Draw, index: int = 0) -> int:
    return int(helper.np_dtype_to_tensor_dtype(d.dtype(index)))


def _body(inputs: dict[str, int], results: list[str]) -> GraphProto:
    outputs = [f"result{i}" for i in range(len(results))]
    nodes = [helper.make_node("Identity", [a], [b]) for a, b in zip(results, outputs)]
    declared = [helper.make_tensor_value_info(name, kind, None) for name, kind in inputs.items()]
    return helper.make_graph(
        nodes, "body", declared, list(map(helper.make_empty_tensor_value_info, outputs))
    )


@recipe("If")
def branch(d: Draw) -> None:
    d.data(0, [])
    for name, number in (("then_branch", 1), ("else_branch", 0)):
        dtype = dtype_of(d.types["V"])
        value = np.full([2], str(number) if dtype.kind == "O" else number).astype(dtype)
        constants = [numpy_helper.from_array(value, name)]
        outputs = [helper.make_tensor_value_info(name, d.types["V"], [2])]
        d.put(**{name: helper.make_graph([], name, [], outputs, constants)})


@recipe("Loop")
def loop(d: Draw) -> None:
    d.put(M=d.randint(1, 3), cond=True)
    d.data(2, d.shape(1, 2))
    inputs = {"i": TensorProto.INT64, "go": TensorProto.BOOL, "a": _type_of(d, 2)}
    d.put(body=_body(inputs, ["go", "a", "a"]))
    d.output_count = 2


@recipe("Scan")
def scan(d: Draw) -> None:
    shape = d.ints(d.randint(1, 3), 1, 4)
    axis = d.axis(len(shape))
    d.data(0, np.delete(shape, axis).tolist())
    d.data(1, shape)
    d.put(num_scan_inputs=1, body=_body({"a": _type_of(d), "b": _type_of(d)}, ["b", "a"]))
    d.put(scan_input_axes=[axis])
    d.may(scan_output_axes=[d.axis(len(shape))])
    d.may(scan_input_directions=[1], scan_output_directions=[1])
    d.output_count = 2
