"""Writes a case for each form of onnxruntime's own float operators: fused_operators.py FOLDER"""

import itertools
from typing import Any

import numpy as np
import onnx
from native_cases import Operands, case, floats, ints, octets, random
from onnx import helper


def activations_and_products() -> None:
    x = 3 * floats(2, 3, 8)
    case("Gelu", [x])
    case("BiasGelu", [x, floats(8)])
    case("FastGelu", [x])
    case("FastGelu", [x, floats(8)])
    case("QuickGelu", [x])
    case("QuickGelu", [x], alpha=1.0)
    image, weights = floats(2, 4, 5, 6), floats(3, 4, 3, 3)
    case("FusedConv", [image, weights, floats(3)], activation="Relu", pads=[1, 0, 1, 0])
    case("FusedConv", [image, weights], activation="Clip", activation_params=[-0.5, 0.25])
    case("FusedConv", [image, weights], activation="HardSigmoid", activation_params=[0.2, 0.5])
    case("FusedConv", [image, weights, floats(3), floats(2, 3, 3, 4)], activation="Tanh")
    case("FusedGemm", [floats(2, 3), floats(4, 3), floats(4)], transB=1, activation="Relu")
    case("FusedGemm", [floats(2, 3), floats(3, 4)], activation="LeakyRelu", activation_alpha=0.1)
    for a, b, batch_a, batch_b in itertools.product((0, 1), repeat=4):
        flags: dict[str, Any] = {
            "transA": a,
            "transB": b,
            "transBatchA": batch_a,
            "transBatchB": batch_b,
        }
        case("FusedMatMul", [floats(3, 3, 3, 3), floats(3, 3, 3, 3)], alpha=0.5, **flags)


def norms() -> None:
    x, skip, scale = floats(2, 3, 8), floats(2, 3, 8), floats(8)
    with_sum = (True, False, False, True)
    case("SimplifiedLayerNormalization", [x, scale], domain="", epsilon=1e-3)
    case("SkipLayerNormalization", [x, skip, scale])
    case("SkipLayerNormalization", [x, skip[0], scale, floats(8), floats(8)], with_sum, epsilon=0.1)
    case("SkipSimplifiedLayerNormalization", [x, skip, scale, floats(8)], with_sum)
    ids, segments = ints([[1, 4, 2], [0, 3, 3]]), ints([[0, 0, 1], [0, 1, 1]])
    words, places, mask = floats(5, 8), floats(7, 8), ints([[1, 1, 1], [1, 0, 0]])
    full = [ids, segments, words, places, floats(2, 8), scale, floats(8), mask]
    case("EmbedLayerNormalization", full, (True, True, True))
    case("EmbedLayerNormalization", [*full, ints([[2, 3, 6]])], (True, True))
    case(
        "EmbedLayerNormalization", [ids, None, words, places, None, scale, floats(8)], (True, True)
    )


def attention() -> None:
    x, weights, bias = floats(2, 5, 6), floats(6, 24), floats(24)
    padding = ints([[1, 1, 1, 1, 1], [1, 1, 0, 0, 0]])
    square = random.integers(0, 2, (2, 5, 5), np.int32) | np.eye(5, dtype=np.int32)
    for mask in (None, ints([5, 2]), ints([5, 4, 1, 2]), padding, square):
        case("Attention", [x, weights, bias, mask], fed=(0, 3), num_heads=2)
    case("Attention", [x, weights, bias, None, None, floats(1, 2, 5, 5)], num_heads=2, scale=0.3)
    case("Attention", [x, weights, bias], num_heads=2, qkv_hidden_sizes=[10, 10, 4])
    with_past = [x, weights, bias, None, floats(2, 2, 2, 3, 4)]
    case("Attention", with_past, (True, True), num_heads=2, unidirectional=1)

    q, k, v = floats(2, 3, 8), floats(2, 5, 8), floats(2, 5, 8)
    options: dict[str, Any] = {"fed": (0, 1, 2, 4, 6, 7), "num_heads": 2}
    case("MultiHeadAttention", [q, k, floats(2, 5, 6), floats(22), padding], **options)
    case("MultiHeadAttention", [q, k, v, None, ints([4, 1]), floats(2, 1, 3, 5)], **options)
    case("MultiHeadAttention", [q, floats(2, 2, 5, 4), floats(2, 2, 5, 4)], **options)
    with_past = [k, k, v, bias, None, None, floats(2, 2, 4, 4), floats(2, 2, 4, 4)]
    case("MultiHeadAttention", with_past, (True, True, True), unidirectional=1, **options)

    for interleaved in (0, 1):
        for shape, half, more in (
            ((2, 3, 16), 4, {}),
            ((2, 2, 3, 8), 4, {}),
            ((2, 3, 16), 2, {"num_heads": 2, "rotary_embedding_dim": 4}),
        ):
            for positions in (np.array([2]), np.array([[0, 1, 2], [5, 3, 4]])):
                inputs = [floats(*shape), positions, floats(9, half), floats(9, half)]
                settings: dict[str, Any] = {"interleaved": interleaved, **more}
                case("RotaryEmbedding", inputs, fed=(0, 1), **settings)


def grouped(
    steps: int,
    past: int,
    lengths: list[int],
    extra: Operands = (),
    packed: bool = False,
    **attributes: object,
) -> None:
    batch = len(lengths)
    operands = [floats(batch, steps, width) for width in (64, 32, 32)]
    inputs = [np.concatenate(operands, -1), None, None] if packed else operands
    inputs += [floats(batch, 2, past, 16), floats(batch, 2, past, 16)]
    inputs += [ints(lengths) - 1, ints(max(lengths)), *extra]
    options: dict[str, Any] = {"num_heads": 4, "kv_num_heads": 2, **attributes}
    case("GroupQueryAttention", inputs, (True, True, True), fed=range(7), **options)


def grouped_attention() -> None:
    angles = (floats(40, 8), floats(40, 8))
    for steps, past, lengths in ((30, 0, [30, 30]), (1, 5, [6, 6]), (1, 5, [3, 6]), (3, 4, [7])):
        grouped(steps, past, lengths)
        grouped(steps, past, lengths, angles, packed=True, do_rotary=1)
        grouped(steps, past, lengths, angles, do_rotary=1, rotary_interleaved=1, scale=0.5)
        grouped(steps, past, lengths, local_window_size=2)
        grouped(steps, past, lengths, softcap=0.5, smooth_softmax=1)
        bias = floats(1, 4, steps, max(lengths))
        grouped(steps, past, lengths, (None, None, None, bias, floats(4)))


def block_weights() -> None:
    sizes = ((16, 40, 3), (32, 96, 37), (128, 200, 9))
    for bits, (block, depth, columns), rows in itertools.product((2, 4, 8), sizes, (1, 4, 13)):
        blocks = -(-depth // block)
        packed_zeros = octets(columns, -(-blocks * bits // 8))
        float_zeros = [8 * floats(columns, blocks)] if bits == 4 else []
        for zeros in (None, packed_zeros, *float_zeros):
            weights, scales = octets(columns, blocks, block * bits // 8), floats(columns, blocks)
            bias = floats(columns) if rows > 1 else None
            inputs = [floats(1, rows, depth), weights, scales, zeros, None, bias]
            case("MatMulNBits", inputs, K=depth, N=columns, bits=bits, block_size=block)

    indices = np.array([[4, 0], [-1, 17]])
    for bits in (4, 8):
        table = octets(20, 48 * bits // 8)
        for zeros in (None, octets(20, -(-3 * bits // 8))):
            inputs = [table, indices, floats(20, 3), zeros]
            case("GatherBlockQuantized", inputs, fed=(1,), bits=bits, block_size=16)
    for kind, low in ((onnx.TensorProto.INT4, -8), (onnx.TensorProto.UINT4, 0)):
        dtype = helper.tensor_dtype_to_np_dtype(kind)
        for gathered, quantized in itertools.product((0, 1), repeat=2):
            shape = (2, 40) if quantized == 0 else (20, 3)
            table, zeros = (
                random.integers(low, low + 16, s).astype(dtype) for s in ((20, 40), shape)
            )
            axes: dict[str, Any] = {"gather_axis": gathered, "quantize_axis": quantized}
            inputs = [table, indices, floats(*shape), zeros]
            case("GatherBlockQuantized", inputs, fed=(1,), block_size=16, **axes)


for write in (activations_and_products, norms, attention, grouped_attention, block_weights):
    write()
