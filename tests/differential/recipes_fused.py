"""The float operators that onnxruntime's optimiser writes."""

from __future__ import annotations

import numpy as np
from onnx import TensorProto

from draw import Draw, microsoft, recipe
from recipes_layers import conv, gemm

ACTIVATIONS = {"Relu": 0, "Tanh": 0, "Sigmoid": 0, "LeakyRelu": 1, "HardSigmoid": 2}


def _narrow_floats(d: Draw) -> None:
    """For operators that onnxruntime runs in float32 alone, though the schema has more."""
    if d.types["T"] != TensorProto.FLOAT16:
        d.types["T"] = TensorProto.FLOAT


@microsoft("Gelu BiasGelu FastGelu QuickGelu")
def activation(d: Draw) -> None:
    shape = d.shape(1)
    d.data(0, shape)
    d.data("B", shape[-1:])
    d.may_data("bias", shape[-1:])
    d.may(alpha=1.0)


@microsoft("FusedConv")
def fused_conv(d: Draw) -> None:
    _narrow_floats(d)
    conv(d)
    name, count = d.choice([*ACTIVATIONS.items(), ("Clip", 2)])
    d.put(activation=name)
    if count:
        d.put(activation_params=[0.25, 0.75][:count])
    if d.attributes.get("auto_pad", "").startswith("SAME"):
        image = np.array(d.operand(0).shape[2:])
        places = -(-image // d.attributes.get("strides", 1))
        d.may_data("Z", [len(d.operand(0)), len(d.operand(1)), *places])


@microsoft("FusedGemm")
def fused_gemm(d: Draw) -> None:
    _narrow_floats(d)
    gemm(d)
    name, count = d.choice([*ACTIVATIONS.items(), ("Elu", 1), ("Softplus", 0), ("Selu", 0)])
    d.put(activation=name, **dict([("activation_alpha", 0.25), ("activation_beta", 0.75)][:count]))
    if name == "Selu":
        d.put(activation_alpha=1.5, activation_gamma=1.25)


@microsoft("FusedMatMul")
def fused_matmul(d: Draw) -> None:
    batch, (m, k, n) = d.shape(0, 2), d.shape(3, 3)
    d.flags("transA", "transB", *(["transBatchA", "transBatchB"] if batch else []))
    for name, (rows, columns) in (("A", (m, k)), ("B", (k, n))):
        if d.attributes.get(f"trans{name}"):
            rows, columns = columns, rows
        is_inside = d.attributes.get(f"transBatch{name}")
        d.data(name, [rows, *batch, columns] if is_inside else [*batch, rows, columns])
    d.may(alpha=0.5)
    d.needs_shapes = any(name.startswith("trans") for name in d.attributes)


@recipe("SimplifiedLayerNormalization")
def rms_norm(d: Draw) -> None:
    shape = d.ints(d.randint(1, 4), 1, 5)
    axis = d.randrange(len(shape))
    d.data(0, shape)
    d.data(1, shape[axis:])
    d.put(axis=d.pick(axis, axis - len(shape)))
    d.may(epsilon=0.25)
    d.output_count = 1


@microsoft("SkipLayerNormalization SkipSimplifiedLayerNormalization")
def skip_norm(d: Draw) -> None:
    shape = d.ints(3, 2, 9)
    d.data(0, shape)
    d.data(1, d.pick(shape, shape[1:], [1, *shape[1:]]))
    d.data("gamma", shape[-1:])
    for name in ("beta", "bias"):
        d.may_data(name, shape[-1:])
    d.put(epsilon=d.pick(0.25, 1e-3))
    d.omitted = {index for index in (1, 2) if index + 1 < d.output_count and d.chance(0.7)}


def embeddings(d: Draw, *tables: str) -> None:
    """Draws the ids, the mask, and the tables of words, places and segments, gamma and beta."""
    batch, steps, width = d.randint(1, 3), d.randint(1, 4), d.randint(4, 9)
    d.data("input_ids", [batch, steps], 0, 4)
    for name, shape in zip(tables, ([5, width], [6, width], [2, width], [width], [width])):
        if "segment" not in name or d.chance():
            d.data(name, shape)
    if 4 in d.inputs:
        d.data("segment_ids", [batch, steps], 0, 1)
    d.may(mask=np.arange(steps) < np.c_[d.ints(batch, 0, steps)])
    d.may_data("position_ids", [d.pick(1, batch), steps], 0, 5)
    d.put(epsilon=d.pick(0.25, 1e-3))


@microsoft("EmbedLayerNormalization")
def embed_norm(d: Draw) -> None:
    embeddings(d, "word_embedding", "position_embedding", "segment_embedding", "gamma", "beta")
    d.may(mask_index_type=1)
