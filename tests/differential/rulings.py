"""Where an oracle departs from the specification, or the specification leaves the result open.

A ruling sets an oracle's answer aside. Every other answer must be ours too.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from draw import Draw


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
        "Conv ConvInteger QLinearConv MaxPool AveragePool LpPool",
        "It pads wrongly for auto_pad: with the batch and the channels as sizes, or by VALID.",
        lambda d: "auto_pad" in d.attributes,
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
)


def ruling_on(oracle: str, d: Draw) -> Ruling | None:
    """Returns the first ruling that sets aside the answer of `oracle`."""
    for ruling in RULINGS:
        if oracle in ruling.oracles and d.op in ruling.operators.split() and ruling.applies(d):
            return ruling
    return None
