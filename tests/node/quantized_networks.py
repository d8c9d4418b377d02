"""Writes small networks in each form of onnxruntime's quantiser: quantized_networks.py FOLDER"""

from __future__ import annotations

import itertools
import logging
import tempfile
from pathlib import Path

import numpy as np
import onnx
from native_cases import Arrays, floats, model_of, write_case
from numpy.typing import ArrayLike
from onnx import helper
from onnxruntime import quantization
from onnxruntime.quantization import QuantFormat, QuantType


class Network:
    """A float model in the making, with the input `x`."""

    def __init__(self, *shape: int) -> None:
        self.shape = shape
        self.nodes: list[onnx.NodeProto] = []
        self.constants: Arrays = {}

    def __call__(self, op: str, *inputs: ArrayLike, **attributes: object) -> str:
        names = [x if isinstance(x, str) else self.constant(x) for x in inputs]
        name = f"{op}{len(self.nodes)}"
        self.nodes.append(helper.make_node(op, names, [name], name, **attributes))
        return name

    def constant(self, array: ArrayLike) -> str:
        name = f"constant{len(self.constants)}"
        self.constants[name] = np.asarray(array)
        return name

    def conv(self, x: str, outputs: int, inputs: int, size: int, **attributes: object) -> str:
        weights = floats(outputs, inputs, size, size) / np.float32(size * inputs**0.5)
        return self("Conv", x, weights, floats(outputs) / 4, pads=[size // 2] * 4, **attributes)

    def dense(self, x: str, inputs: int, outputs: int) -> str:
        weights = floats(inputs, outputs) / np.float32(inputs**0.5)
        return self("Add", self("MatMul", x, weights), floats(outputs) / 4)

    def feeds(self) -> Arrays:
        return {"x": floats(*self.shape)}

    def model(self) -> onnx.ModelProto:
        output = helper.make_tensor_value_info(self.nodes[-1].name, onnx.TensorProto.FLOAT, None)
        return model_of(self.nodes, self.feeds(), self.constants, [output])


def convolutional() -> Network:
    net = Network(2, 3, 21, 18)
    x = net("Relu", net.conv("x", 12, 3, 3, strides=[2, 2]))
    y = net("Clip", net.conv(x, 12, 1, 3, group=12), np.float32(0), np.float32(0.5))
    x = net("Add", x, net.conv(y, 12, 12, 1))
    gate = net("Sigmoid", net.conv(net("GlobalAveragePool", x), 12, 12, 1))
    x = net("Mul", x, gate)
    y = net("MaxPool", x, kernel_shape=[3, 3], pads=[1] * 4)
    x = net("Concat", y, net("LeakyRelu", net.conv(x, 10, 6, 3, group=2)), axis=1)
    x = net("AveragePool", x, kernel_shape=[3, 3], strides=[3, 3])
    net("Gemm", net("Flatten", x), floats(10, 198) / 8, floats(10) / 4, transB=1)
    return net


def transformer() -> Network:
    net = Network(2, 9, 16)
    query, key, value = (net.dense("x", 16, 16) for _ in range(3))
    shares = net("Softmax", net("MatMul", query, net("Transpose", key, perm=[0, 2, 1])))
    x = net("Add", "x", net("MatMul", shares, value))
    x = net("LayerNormalization", x, floats(16), floats(16))
    net.dense(net("Gelu", net.dense(x, 16, 37)), 37, 16)
    return net


class Samples(quantization.CalibrationDataReader):
    def __init__(self, network: Network) -> None:
        self.samples = (network.feeds() for _ in range(4))

    def get_next(self) -> Arrays | None:
        return next(self.samples, None)


def write_forms(network: Network, path: Path) -> None:
    signed, unsigned = QuantType.QInt8, QuantType.QUInt8
    pairs = ((unsigned, unsigned), (unsigned, signed), (signed, signed))
    forms = (None, QuantFormat.QDQ, QuantFormat.QOperator)
    for form, (activations, weights), per_channel in itertools.product(forms, pairs, (False, True)):
        # Without VNNI, onnxruntime saturates sums of signed weights that have more than 7 bits.
        # The weights of a QLinearConv with a scale for each channel are signed whatever is asked.
        is_signed = weights == signed or (form == QuantFormat.QOperator and per_channel)
        reduced = is_signed and form != QuantFormat.QDQ
        options = {"weight_type": weights, "per_channel": per_channel, "reduce_range": reduced}
        if form is not None:
            options |= {"quant_format": form, "activation_type": activations}
            quantization.quantize_static(network.model(), path, Samples(network), **options)
        elif activations == unsigned:
            quantization.quantize_dynamic(network.model(), path, **options)
        else:
            continue
        # A value at a tie may round either way, which can move an output by a level or two.
        title = f"{form or 'Dynamic'}_{activations}_{weights}"
        write_case(title, onnx.load(path), network.feeds(), scaled=4 / 255)


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory() as scratch:
        for make in (convolutional, transformer):
            write_forms(make(), Path(scratch) / "model.onnx")
