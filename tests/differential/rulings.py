"""Where an oracle departs from the specification, or the specification leaves the result open.

A ruling sets an oracle's answer aside. Every other answer must be ours too.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from onnx import TensorProto

from draw import Array, Draw


@dataclass(frozen=True)
class Ruling:
    """Why `oracles` are not to be believed on those cases of `operators` where `applies`."""

    oracles: str
    operators: str
    reason: str
    applies: Callable[[Draw], object] = lambda d: True


REFERENCE, RUNTIME = "reference", "onnxruntime"
BOTH = f"{REFERENCE} {RUNTIME}"


def _is_text(d: Draw) -> bool:
    return bool(d.dtype().kind == "O")


def _has_empty(d: Draw) -> bool:
    return any(array.size == 0 for array in d.tensors().values())


def _maps_by(d: Draw, mode: str) -> bool:
    return d.attributes.get("coordinate_transformation_mode") == mode


def _lengths(d: Draw) -> Array:
    """Returns the sizes that a Resize asks for, before they are rounded."""
    scales = d.operand("scales")
    return np.asarray(scales * d.operand(0).shape if scales.size else d.operand("sizes"))


def _starts_before_front(d: Draw) -> bool:
    axes = d.operand("axes") if 3 in d.inputs else range(d.operand("starts").size)
    ranges = zip(axes, d.operand("starts"), d.operand("steps"))
    return any(step < 0 and start < -d.operand(0).shape[axis] for axis, start, step in ranges)


def _has_usual_path(d: Draw) -> bool:
    """Tells whether onnxruntime runs a GroupQueryAttention with its fused float32 kernel."""
    is_plain = not {"softcap", "smooth_softmax", "head_sink"} & d.names()
    return is_plain and d.dtype() == "float32" and d.operand(0).shape[1] > 1


def _overhangs(d: Draw) -> bool:
    """Tells whether a window is longer than its padded input."""
    spans = (np.array(d.attributes["kernel_shape"]) - 1) * d.attributes.get("dilations", 1) + 1
    pads = np.reshape(d.attributes.get("pads", [0, 0]), [2, -1]).sum(0)
    return bool((spans > pads + d.operand(0).shape[2:]).any())


RULINGS = (
    Ruling(REFERENCE, "AffineGrid", "The grid has theta's type.", lambda d: d.dtype() != "float32"),
    Ruling(
        REFERENCE,
        "Attention",
        "It multiplies 0 by infinity when it joins a bool mask to the causal one.",
        lambda d: d.attributes.get("is_causal") and d.operand(3).dtype == bool,
    ),
    Ruling(
        REFERENCE,
        "Attention",
        "In mode 0 the fourth output is the bare product, but it gives that after the softcap.",
        lambda d: (
            d.output_count == 4
            and d.attributes.get("softcap")
            and not d.attributes.get("qk_matmul_output_mode")
        ),
    ),
    Ruling(
        REFERENCE,
        "Conv ConvInteger QLinearConv MaxPool AveragePool LpPool",
        "It pads wrongly for auto_pad: with the batch and the channels as sizes, or by VALID.",
        lambda d: "auto_pad" in d.attributes,
    ),
    Ruling(
        REFERENCE,
        "MaxPool AveragePool LpPool",
        "A window longer than its input is outside the specification, and we follow onnxruntime.",
        _overhangs,
    ),
    Ruling(
        REFERENCE,
        "AveragePool",
        "It counts what hangs over the padding, which onnxruntime and PyTorch do not.",
        lambda d: d.attributes.get("ceil_mode") and d.attributes.get("count_include_pad"),
    ),
    Ruling(REFERENCE, "GlobalMaxPool", "It assumes rank 4.", lambda d: d.operand(0).ndim != 4),
    Ruling(REFERENCE, "LRN", "It sums over as many channels as the batch has images."),
    Ruling(
        REFERENCE,
        "RNN GRU LSTM",
        "It ignores sequence_lens and the direction.",
        lambda d: 4 in d.inputs or d.attributes["direction"] != "forward",
    ),
    Ruling(
        REFERENCE,
        "LayerNormalization",
        "Mean and InvStdDev have the stash type.",
        lambda d: d.output_count > 1 and d.dtype() != "float32",
    ),
    Ruling(
        REFERENCE,
        "Softmax LogSoftmax Hardmax",
        "Before opset 13 all axes from `axis` on count as one.",
        lambda d: d.opset < 13,
    ),
    Ruling(
        REFERENCE,
        "Loop",
        "A scan output has a new first axis, which it adds only to vectors.",
        lambda d: d.operand(2).ndim != 1,
    ),
    Ruling(
        REFERENCE,
        "LpNormalization",
        "Its L1 norm lacks the absolute value.",
        lambda d: d.attributes.get("p") == 1,
    ),
    Ruling(
        REFERENCE,
        "MaxPool",
        "Its indices are not those of the flattened input.",
        lambda d: d.output_count == 2,
    ),
    Ruling(
        REFERENCE,
        "OneHot",
        "An index out of range gives only off values, but it wraps around.",
        lambda d: ((d.operand(0) >= d.operand(1)) | (d.operand(0) < -int(d.operand(1)))).any(),
    ),
    Ruling(REFERENCE, "ReduceSumSquare", "It widens integers.", lambda d: d.is_integer()),
    Ruling(
        REFERENCE,
        "RoiAlign",
        "Before opset 16 there is no shift by half a pixel.",
        lambda d: d.opset < 16,
    ),
    Ruling(REFERENCE, "StringNormalizer", "It splits elements into words, and strips accents."),
    Ruling(
        REFERENCE,
        "FeatureVectorizer LinearClassifier LinearRegressor Normalizer Scaler SVMClassifier "
        "SVMRegressor TreeEnsembleClassifier TreeEnsembleRegressor",
        "The result is float32 whatever the input's type.",
        lambda d: d.dtype() != "float32",
    ),
    Ruling(
        REFERENCE,
        "Normalizer",
        "MAX divides by the largest element, not by the largest magnitude.",
        lambda d: d.attributes["norm"] == "MAX",
    ),
    Ruling(
        REFERENCE,
        "OneHotEncoder",
        "A float is cast to an integer before it is looked up.",
        lambda d: d.dtype().kind == "f",
    ),
    Ruling(REFERENCE, "Optional", "OptionalGetElement leaves the tensor inside a list."),
    Ruling(
        REFERENCE,
        "QLinearMatMul",
        "It truncates float8 operands to integers.",
        lambda d: not all(map(d.is_integer, (0, 3, 7))),
    ),
    Ruling(
        REFERENCE, "Det", "The result has the input's type.", lambda d: d.dtype().name == "bfloat16"
    ),
    Ruling(
        REFERENCE,
        "GridSample",
        "For cubic it moves the position inside the border, and not only each tap.",
        lambda d: "cubic" in d.attributes["mode"] and d.attributes.get("padding_mode") == "border",
    ),
    Ruling(
        REFERENCE,
        "BatchNormalization",
        "Before opset 14 it mixes in the statistics of the batch.",
        lambda d: d.opset < 14,
    ),
    Ruling(
        REFERENCE,
        "Cast CastLike",
        "The form of a number as text is open, and it writes 0.0 for 0.",
        lambda d: d.types["T2"] == TensorProto.STRING,
    ),
    Ruling(
        REFERENCE,
        "ConvTranspose",
        "It adds the first group's bias to every group.",
        lambda d: d.attributes["group"] > 1 and 2 in d.inputs,
    ),
    Ruling(
        REFERENCE, "Gather GatherElements", "It flattens an empty result.", lambda d: _has_empty(d)
    ),
    Ruling(
        REFERENCE,
        "ReduceLogSum",
        "It makes a scalar result of integers a float.",
        lambda d: d.is_integer() and (d.operand(0).ndim == 0 or d.attributes.get("keepdims") == 0),
    ),
    Ruling(
        REFERENCE,
        "Resize",
        "For pytorch_half_pixel, an axis of one output reads position 0.",
        lambda d: _maps_by(d, "pytorch_half_pixel") and (1 in _lengths(d).astype(int)[2:]),
    ),
    Ruling(
        REFERENCE,
        "RNN",
        "Before opset 14 it gives Y as if the batch came first.",
        lambda d: d.opset < 14,
    ),
    Ruling(
        REFERENCE,
        "Shape",
        "An end before the first axis is clamped, but it wraps around.",
        lambda d: d.attributes.get("end", 0) < -d.operand(0).ndim,
    ),
    Ruling(
        REFERENCE,
        "Slice",
        "Going backward, a start before the first element is clamped to it.",
        lambda d: _starts_before_front(d),
    ),
    Ruling(
        REFERENCE,
        "StringSplit",
        "Without a delimiter trailing blanks go, but it keeps them after maxsplit.",
        lambda d: "maxsplit" in d.attributes and "delimiter" not in d.attributes,
    ),
    Ruling(
        REFERENCE,
        "TensorScatter",
        "In a circular cache it wraps the index of every axis.",
        lambda d: d.attributes["mode"] == "circular",
    ),
    Ruling(
        REFERENCE,
        "TreeEnsembleClassifier TreeEnsembleRegressor",
        "NaN differs from every threshold, but it fails BRANCH_NEQ.",
        lambda d: np.isnan(d.operand(0)).any() and "BRANCH_NEQ" in d.attributes["nodes_modes"],
    ),
    Ruling(
        REFERENCE,
        "Unique",
        "Unsorted, it takes from axis 0 whatever the axis.",
        lambda d: d.attributes.get("sorted") == 0 and "axis" in d.attributes,
    ),
    Ruling(
        REFERENCE,
        "Unsqueeze",
        "Before opset 13 it inserts the axes one by one, in their order.",
        lambda d: d.opset < 13 and len(d.attributes["axes"]) > 1,
    ),
    Ruling(RUNTIME, "RandomNormal RandomNormalLike", "A scale of 0 aborts its process."),
    Ruling(RUNTIME, "Bernoulli", "The input is the probability of 1, not of 0."),
    Ruling(
        RUNTIME,
        "Col2Im",
        "Beyond two axes it misplaces all images but the first.",
        lambda d: d.operand(1).size != 2,
    ),
    Ruling(
        RUNTIME,
        "ConvTranspose",
        "SAME gives the input's size times the stride, even if that is longer than the kernel.",
        lambda d: (
            "SAME" in d.attributes.get("auto_pad", "")
            and np.any(d.attributes.get("strides", 1) > np.array(d.operand(1).shape[2:]))
        ),
    ),
    Ruling(RUNTIME, "Gather", "It copies only the first string of each slice.", _is_text),
    Ruling(
        RUNTIME,
        "ReduceLogSumExp",
        "It truncates each exponential of an integer.",
        lambda d: d.is_integer(),
    ),
    Ruling(
        RUNTIME,
        "StringSplit",
        "With a delimiter, an empty string is one empty substring.",
        lambda d: "delimiter" in d.attributes and "" in d.operand(0),
    ),
    Ruling(
        RUNTIME,
        "Clip",
        "An omitted bound is no bound, as in the function body, but it makes infinities finite.",
        lambda d: d.dtype().kind == "f" and np.isinf(d.operand(0)).any(),
    ),
    Ruling(
        BOTH,
        "LayerNormalization ReduceMean",
        "The mean of nothing is undefined.",
        lambda d: _has_empty(d),
    ),
    Ruling(
        RUNTIME,
        "Resize",
        "It rounds the resized length for align_corners, which onnx's own tests do not.",
        lambda d: _maps_by(d, "align_corners") and (_lengths(d) % 1).any(),
    ),
    Ruling(
        RUNTIME,
        "Attention",
        "It drops the causal rule for one query after a past, even if several keys are new.",
        lambda d: d.attributes.get("is_causal") and 4 in d.inputs and d.operand(0).shape[-2] == 1,
    ),
    Ruling(
        RUNTIME,
        "com.microsoft.GroupQueryAttention",
        "A query that may see no key gives zeros on its usual path, but NaN on the others.",
        lambda d: np.isinf(d.operand("attention_bias")).any() and not _has_usual_path(d),
    ),
    Ruling(
        RUNTIME,
        "com.microsoft.MatMulNBits",
        "With g_idx it ignores packed zero points.",
        lambda d: 4 in d.inputs and d.operand("zero_points").dtype == np.uint8,
    ),
    Ruling(
        RUNTIME,
        "com.microsoft.MatMulBnb4",
        "Without transB it takes the wrong sizes for the weights, and reads past them.",
        lambda d: d.attributes.get("transB") == 0,
    ),
    Ruling(
        RUNTIME,
        "com.microsoft.QLinearAveragePool",
        "It counts what hangs over the padding, which AveragePool does not.",
        lambda d: d.attributes.get("ceil_mode") and d.attributes.get("count_include_pad"),
    ),
    Ruling(
        RUNTIME,
        "com.microsoft.QLinearAveragePool",
        "SAME never crops, but it pads by a negative amount if a stride is longer than the window.",
        lambda d: (
            "SAME" in d.attributes.get("auto_pad", "")
            and np.any(d.attributes.get("strides", 1) > np.array(d.attributes["kernel_shape"]) + 1)
        ),
    ),
    Ruling(
        RUNTIME,
        "SplitToSequence",
        "keepdims is ignored if a split is given.",
        lambda d: 1 in d.inputs and d.attributes.get("keepdims") == 0,
    ),
    Ruling(
        RUNTIME,
        "com.microsoft.Sampling",
        "On a CPU it takes every token's presence penalty from the first score.",
        lambda d: d.attributes.get("presence_penalty"),
    ),
)


def ruling_on(oracle: str, d: Draw) -> Ruling | None:
    """Returns the first ruling that sets aside the answer of `oracle`."""
    for ruling in RULINGS:
        if oracle in ruling.oracles and d.op in ruling.operators.split() and ruling.applies(d):
            return ruling
    return None
