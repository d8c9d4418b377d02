"""Writes a case for each form of the quantised operators: quantized_operators.py FOLDER"""

import itertools
from typing import Any

import numpy as np
from native_cases import case, floats, ints, random

BYTES = (np.uint8, np.int8)
# The types of an input and of its weights that onnxruntime has kernels for.
PAIRS = ((np.uint8, np.uint8), (np.uint8, np.int8), (np.int8, np.int8))


def levels(kind: type, *shape: int) -> np.ndarray:
    return random.integers(np.iinfo(kind).min, np.iinfo(kind).max + 1, shape, kind)


def scales(size: float, *shape: int) -> np.ndarray:
    return np.array(random.uniform(size / 2, size, shape), np.float32)


def coding(kind: type, size: float) -> list[np.ndarray]:
    """Returns a scale and a zero point."""
    return [scales(size), np.array(random.integers(100, 156) + np.iinfo(kind).min, kind)]


def coded(kind: type, *shape: int) -> list[np.ndarray]:
    return [levels(kind, *shape), *coding(kind, 0.04)]


def weights(kind: type, shape: tuple[int, ...], channels: tuple[int, ...] = ()) -> list[np.ndarray]:
    """Without VNNI, onnxruntime saturates sums of signed weights that have more than 7 bits."""
    values = levels(kind, *shape) // (2 if kind == np.int8 else 1)
    return [
        values,
        scales(0.004, *channels),
        np.full(channels, 0 if kind == np.int8 else 120, kind),
    ]


def products() -> None:
    for (left, right), channels in itertools.product(PAIRS, ((), (11,))):
        a, b, y = coded(left, 2, 3, 21), weights(right, (21, 11), channels), coding(left, 0.05)
        case("QLinearMatMul", [*a, *b, *y], domain="")
        case("MatMulIntegerToFloat", [a[0], b[0], a[1], b[1], a[2], b[2], floats(11)])
        case("DynamicQuantizeMatMul", [floats(2, 3, 21), *b, floats(11)])
        bias = ints(random.integers(-9000, 9000, 11))
        case("QGemm", [*coded(left, 5, 21), *b, bias, *y], alpha=0.5)
        case("QGemm", [*coded(left, 21, 5), b[0].T, *b[1:], bias[None]], transA=1, transB=1)
        filters = weights(right, (11, 5, 3, 2), channels)
        case("QLinearConv", [*coded(left, 2, 5, 6, 7), *filters, *y, bias], domain="", pads=[1] * 4)
    for left, right in PAIRS:
        operands = [*coded(left, 2, 3, 21), *weights(right, (2, 21, 5)), *coding(left, 0.05)]
        case("QLinearMatMul", operands, fed=(0, 3), domain="")


def element_wise() -> None:
    for kind in BYTES:
        x, y = coded(kind, 2, 3, 5, 7), coding(kind, 0.05)
        for op, shape in itertools.product(("QLinearAdd", "QLinearMul"), ((2, 3, 5, 7), (3, 1, 1))):
            case(op, [*x, *coded(kind, *shape), *y])
        case("QLinearLeakyRelu", [*x, *y], alpha=0.2)
        case("QLinearSigmoid", [*x, *coding(kind, 0.01)])
        shares = [np.array(1 / 256, np.float32), np.array(np.iinfo(kind).min, kind)]
        for opset in (11, 13):
            case("QLinearSoftmax", [*x, *shares], axis=2, opset=opset)
        for last in (0, 1):
            case("QLinearGlobalAveragePool", [*x, *coding(kind, 0.01)], channels_last=last)
            window: dict[str, Any] = {
                "kernel_shape": [2, 3],
                "pads": [1, 0, 0, 1],
                "strides": [2, 1],
            }
            case("QLinearAveragePool", [*x, *y], channels_last=last, **window)
        case("QLinearConcat", [*y, *x, levels(kind, 2, 2, 5, 7), *y], fed=(2, 5), axis=1)
        case("QLinearWhere", [floats(2, 3, 5, 7) > 0, *x, *coded(kind, 7), *y], fed=(0, 1))


def transformers() -> None:
    mask = ints([[1, 1, 1], [1, 0, 0]])
    for kind, channels in itertools.product(BYTES, ((), (24,))):
        x, w = coded(np.uint8, 2, 3, 8), weights(kind, (8, 24), channels)
        inputs = [x[0], w[0], floats(24), x[1], w[1], mask, x[2], w[2]]
        case("QAttention", inputs, fed=(0, 5), num_heads=2)
        inputs[5] = None
        with_past = [*inputs, floats(2, 2, 2, 4, 4)]
        case("QAttention", with_past, (True, True), num_heads=2, unidirectional=1)
    ids, segments = ints([[1, 4, 2], [0, 3, 3]]), ints([[0, 0, 1], [0, 1, 1]])
    for kind in BYTES:
        tables = [coded(kind, *shape) for shape in ((5, 8), (7, 8), (2, 8), (8,), (8,))]
        values, factors, zeros = zip(*tables)
        inputs = [ids, segments, *values, mask, *factors, *zeros]
        case("QEmbedLayerNormalization", inputs, (True, True), fed=(0, 1, 7), epsilon=1e-5)


def recurrent() -> None:
    for kind, count, columns in itertools.product(BYTES, (1, 2), ((), (20,))):
        w, r = (weights(kind, (count, depth, 20), (count, *columns)) for depth in (7, 5))
        state = [floats(count, 2, 5), floats(count, 2, 5), floats(count, 15)]
        inputs = [floats(4, 2, 7), w[0], r[0], floats(count, 40), ints([4, 2]), *state]
        options: dict[str, Any] = {
            "hidden_size": 5,
            "direction": ("forward", "bidirectional")[count - 1],
        }
        # onnxruntime rounds the input and each state to 255 levels, and we do not.
        inputs += [*w[1:], *r[1:]]
        case("DynamicQuantizeLSTM", inputs, (True, True, True), scaled=2 / 255, **options)


for write in (products, element_wise, transformers, recurrent):
    write()
