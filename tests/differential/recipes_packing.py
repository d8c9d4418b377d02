"""Operators between tensors and the packed bytes that store them."""

from __future__ import annotations

import math

import numpy as np
from onnx.reference.ops.op_dequantize_packed import GGUF_BLOCK_SIZES, GGUF_FORMATS

from draw import Draw, recipe

# The engine refuses the formats that need a large codebook.
FORMATS = [
    name for name in GGUF_FORMATS if not name.startswith(("gguf:iq1", "gguf:iq2", "gguf:iq3"))
]


@recipe("Pack Unpack")
def pack(d: Draw) -> None:
    shape = d.shape(1, 3)
    axis = d.axis(len(shape))
    if d.chance():
        radix, group_size = 2 ** d.randint(1, 8), 1
        d.put(bits=radix.bit_length() - 1)
    else:
        # Only for a power of two is every pattern of bits a valid group.
        radix = d.pick(2, 4, 256, *((3, 5, 200) if d.op == "Pack" else ()))
        group_size = d.randint(1, 7)
        d.put(radix=radix, group_size=group_size)
    d.put(axis=axis, output_type=d.types["TStorage"], count=shape[axis])
    if d.op == "Pack":
        d.data(0, shape, 0, radix - 1)
        return
    bits = math.ceil(shape[axis] / group_size) * (radix**group_size - 1).bit_length()
    shape[axis] = math.ceil(bits / (8 * d.dtype().itemsize))
    d.data(0, shape, 0, np.iinfo(d.dtype()).max)


@recipe("DequantizePacked")
def dequantize_packed(d: Draw) -> None:
    name, rows, blocks = d.choice(FORMATS), d.shape(0, 1), d.randint(1, 2)
    elements, size = GGUF_BLOCK_SIZES[GGUF_FORMATS[name]]
    d.data(0, [math.prod(rows) * blocks * size], 0, 255)
    d.put(format=name, shape=[*rows, blocks * elements], output_dtype=d.types["T"])
