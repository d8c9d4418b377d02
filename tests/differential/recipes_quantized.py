"""onnxruntime's operators for bytes, and for weights of a few bits."""

from __future__ import annotations

import math

import numpy as np
from onnx import TensorProto

from draw import Draw, Shape, microsoft
from recipes_fused import embeddings
from recipes_layers import recurrent, window

# No product of quarters lies halfway between two multiples of it.
RESULT_SCALE = 0.1 * math.e


def _coded(d: Draw, index: int, shape: Shape | None, needs_zero: bool = False) -> None:
    """Draws an operand and the scale and zero point after it, or for no shape those of a result."""
    if shape is not None:
        d.data(index, shape, -20, 20)
        index += 1
    d.inputs[index] = np.array(d.pick(0.25, 0.5) if shape is not None else RESULT_SCALE, np.float32)
    # onnxruntime aborts on most omitted zero points.
    if needs_zero or d.chance(0.9):
        d.data(index + 1, [], -5, 5)


def _pair_signs(d: Draw, x: str, weights: str) -> None:
    """onnxruntime has no product of signed inputs and unsigned weights."""
    if d.types[x] == TensorProto.INT8 and d.chance(0.9):
        d.types[weights] = TensorProto.INT8


@microsoft("QuantizeLinear DequantizeLinear")
def linear_quantization(d: Draw) -> None:
    shape = d.shape(1)
    axis = d.randrange(len(shape))
    channels = d.pick([], [shape[axis]])
    d.data(0, shape, -7, 7)
    d.data(1, channels, 0.25, 2)
    if d.dtype().name != "int32":
        d.data(2, channels)
    if channels:
        d.put(axis=axis)


@microsoft("QLinearAdd QLinearMul")
def binary(d: Draw) -> None:
    shape = d.shape()
    _coded(d, 0, d.narrowed(shape))
    _coded(d, 3, shape)
    # onnxruntime crashes without the last input.
    _coded(d, 6, None, True)


@microsoft("QLinearLeakyRelu QLinearSigmoid")
def unary(d: Draw) -> None:
    _coded(d, 0, d.shape())
    _coded(d, 3, None)
    d.may(alpha=0.25)


@microsoft("QLinearSoftmax")
def softmax(d: Draw) -> None:
    shape = d.ints(d.randint(1, 4), 1, 5)
    _coded(d, 0, shape)
    d.put(y_scale=1 / 256, y_zero_point=np.iinfo(d.dtype()).min, opset=d.pick(11, 13))
    d.put(axis=d.randrange(-len(shape), len(shape)))


@microsoft("QLinearAveragePool QLinearGlobalAveragePool")
def pool(d: Draw) -> None:
    kernel, image = window(d)
    d.flags("channels_last", "count_include_pad")
    batch, channels = d.ints(2, 1, 3)
    d.needs_shapes = is_last = bool(d.attributes.get("channels_last"))
    _coded(d, 0, [batch, *image, channels] if is_last else [batch, channels, *image], True)
    _coded(d, 3, None, True)
    d.put(kernel_shape=kernel)


@microsoft("QLinearConcat")
def concat(d: Draw) -> None:
    shape = d.ints(d.randint(1, 3), 1, 4)
    axis = d.randrange(len(shape))
    _coded(d, 0, None, True)
    for index in range(2, 3 * d.randint(1, 3), 3):
        shape[axis] = d.randint(1, 3)
        d.inputs[index], d.inputs[index + 2] = d.values(1, shape, -20, 20), d.values(1, [])
        d.inputs[index + 1] = np.array(0.5, np.float32)
    d.put(axis=d.pick(axis, axis - len(shape)))


@microsoft("QLinearWhere")
def where(d: Draw) -> None:
    shape = d.ints(d.randint(1, 3), 1, 4)
    d.data(0, shape)
    _coded(d, 1, d.narrowed(shape), True)
    _coded(d, 4, d.narrowed(shape), True)
    _coded(d, 7, None, True)


@microsoft("QGemm")
def gemm(d: Draw) -> None:
    m, k, n = d.ints(3, 1, 9)
    _pair_signs(d, "TA", "TB")
    d.types["TYZ"] = d.types["TA"]
    d.flags("transA", "transB")
    _coded(d, 0, [k, m] if d.attributes.get("transA") else [m, k], True)
    _coded(d, 3, [n, k] if d.attributes.get("transB") else [k, n], True)
    d.may_data("C", d.narrowed([m, n]), -99, 99)
    d.may(alpha=0.125)
    if d.chance():
        _coded(d, 7, None, True)


@microsoft("MatMulIntegerToFloat DynamicQuantizeMatMul")
def product_to_float(d: Draw) -> None:
    k, n = d.ints(2, 1, 9)
    channels = d.pick([], [n])
    _pair_signs(d, "T1", "T2")
    d.data("A", [*d.ints(d.randint(1, 3), 1, 4), k])
    d.data("B", [k, n], -20, 20)
    d.data("a_scale", [], 0.25, 1)
    d.data("b_scale", channels, 0.25, 1)
    for name, shape in (("a_zero_point", []), ("b_zero_point", channels), ("bias", [n])):
        d.may_data(name, shape)


@microsoft("QEmbedLayerNormalization")
def embed_norm(d: Draw) -> None:
    names = ("word_embedding", "position_embedding", "segment_embedding", "gamma", "beta")
    embeddings(d, *(name if "segment" in name else f"{name}_quant" for name in names))
    for index, name in enumerate(names, 2):
        if index in d.inputs:
            d.data(f"{name}_scale", [], 0.25, 1)
            d.data(f"{name}_zero_point", [])


@microsoft("DynamicQuantizeLSTM")
def lstm(d: Draw) -> None:
    recurrent(d)
    ways = len(d.operand("W"))
    for name in "WR":
        d.data(name, d.operand(name).swapaxes(1, 2).shape, -4, 4)
        d.put(**{f"{name}_scale": [1 / 32] * ways, f"{name}_zero_point": [0] * ways})
    d.may(clip=0.5, input_forget=1)
    if d.chance(0.3):
        d.put(activations=["HardSigmoid", "Tanh", "Tanh"] * ways)
        d.put(activation_alpha=[0.25] * ways, activation_beta=[0.5] * ways)
    # onnxruntime rounds the input and each state to 255 levels, and we do not.
    d.step = 2**-6


def field_bytes(count: int, bits: int) -> int:
    """Returns the bytes that `count` fields take."""
    return -(-count * bits // 8)


@microsoft("MatMulNBits", weight_prepacked=1)
def block_product(d: Draw) -> None:
    bits, block, columns = d.pick(2, 4, 4, 8), d.pick(16, 32, 64), d.randint(1, 20)
    blocks = d.randint(1, 3)
    depth = blocks * block - d.pick(0, 0, 5)
    d.data("A", [*d.shape(0, 2), depth], -1, 1)
    d.data("B", [columns, blocks, block * bits // 8], 0, 255)
    d.data("scales", d.pick([columns, blocks], [columns * blocks]), -1, 1)
    is_packed = bits != 4 or d.chance(0.7)
    d.types["T3"] = TensorProto.UINT8 if is_packed else d.types["T1"]
    zeros = [columns, field_bytes(blocks, bits) if is_packed else blocks]
    d.may_data("zero_points", zeros, 0, 255 if is_packed else 15)
    d.may_data("bias", [columns])
    if bits == 4 and d.chance(0.3):
        d.data("g_idx", [depth], 0, blocks - 1)
        d.constants.add(4)
    d.put(K=depth, N=columns, bits=bits, block_size=block)
    d.may(accuracy_level=1)
    # With few rows we round the activations to 16 bits.
    d.step = 2**-12


@microsoft("MatMulBnb4")
def codebook_product(d: Draw) -> None:
    block, columns = d.pick(16, 64), d.randint(1, 20)
    depth = d.pick(block, 2 * block, 21)
    d.put(K=depth, N=columns, block_size=block, quant_type=d.randint(0, 1))
    d.may(transB=d.pick(0, 1, 1), training_mode=1)
    d.data("A", [*d.shape(0, 2), depth if d.attributes.get("transB", 1) else columns], -1, 1)
    d.data("B", [field_bytes(depth * columns, 4)], 0, 255)
    d.data("absmax", [-(-depth * columns // block)], 0, 2)


@microsoft("GatherBlockQuantized")
def gather_blocks(d: Draw) -> None:
    is_packed = d.dtype().name == "uint8"
    bits, block = d.pick(2, 4, 8) if is_packed else 4, d.pick(16, 32)
    gathered, quantized = (0, 1) if is_packed else d.ints(2, 0, 1)
    shape = [d.randint(2, 5)] * 2
    shape[quantized] = block * d.randint(1, 3)
    blocks = [size // block if axis == quantized else size for axis, size in enumerate(shape)]
    d.data("indices", d.shape(1, 2), -2, 1)
    d.data("scales", blocks, -1, 1)
    for name, (rows, columns) in (("data", shape), ("zero_points", blocks)):
        if name == "data" or (d.is_integer() and d.chance()):
            sizes = [rows, field_bytes(columns, bits) if is_packed else columns]
            d.data(name, sizes, -6, 255 if is_packed else 6)
    d.put(bits=bits, block_size=block, gather_axis=gathered, quantize_axis=quantized)
    d.needs_shapes = True
