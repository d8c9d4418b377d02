"""Writes cases whose models onnxruntime has optimised and saved as .ort: ort_files.py FOLDER"""

from __future__ import annotations

import logging
import tempfile
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from native_cases import Arrays, floats, write_case
from onnx import helper, numpy_helper
from onnxruntime import GraphOptimizationLevel as Level
from onnxruntime import quantization
from quantized_networks import Samples, convolutional, transformer

HEADER = '<ir_version: 10, opset_import: ["" : 21, "ai.onnx.ml" : 3]'

# The format leaves out a number that is 0, whatever the attribute's default is.
ZEROS = """> zeros (float[n, 4] x) => (float[n, 4] y, float[n, 4] z) {
    y = LeakyRelu<alpha = 0.0>(x)
    z = Softmax<axis = 0>(x)
}"""
SUBGRAPHS = """> subgraphs (float[n, 4] x) => (float[n, 4] y, float[3, n, 4] rows)
    <int64 turns = {3}, float zero = {0}, float[4] step = {1, -2, 3, -4}> {
    y, rows = Loop(turns, "", x) <body = turn (int64 i, bool go, float[n, 4] a)
        => (bool again, float[n, 4] b, float[n, 4] row) {
        again = Identity(go)
        total = ReduceSum<keepdims = 0>(a)
        positive = Greater(total, zero)
        b = If(positive) <
            then_branch = up () => (float[n, 4] sum) { sum = Add(a, step) },
            else_branch = down () => (float[n, 4] product) { product = Mul(a, x) }>
        row = Neg(b)
    }>
}"""
LABELS = """, producer_name: "tests", metadata_props: ["colour" : "grün"]>
    labels (float[n, 4] x, float[4] shift) => (string[n] y, seq(float[n, 2]) halves)
    <float[4] shift = {0, 1, 0, 1}, string[4] names = {"a", "", "ç", "d"}, int64 two = {2}> {
    shifted = Add(x, shift)
    scaled = ai.onnx.ml.Scaler<offset = [0.0, 1.0, 0.5, 0.0], scale = [1.0, 2.0, 3.0, 1.0]>(shifted)
    best = ArgMax<axis = 1, keepdims = 0>(scaled)
    name = Gather(names, best)
    y = ai.onnx.ml.LabelEncoder<keys_strings = ["", "ç"], values_strings = ["none", "c"]>(name)
    halves = SplitToSequence<axis = 1>(scaled, two)
}"""


def write_saved(title: str, model: onnx.ModelProto, feeds: Arrays, scaled: float = 1e-4) -> None:
    source = write_case(title, model, feeds, scaled) / "model.onnx"
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = Level.ORT_ENABLE_ALL
    options.optimized_model_filepath = str(source.with_suffix(".ort"))
    # As onnxruntime's converter does: that layout is for x86 alone.
    onnxruntime.InferenceSession(source, options, disabled_optimizers=["NchwcTransformer"])
    source.unlink()


def with_sparse_weights() -> onnx.ModelProto:
    text = "> sparse (float[n, 4] x) => (float[n, 3] y) { y = MatMul(x, w) }"
    model = onnx.parser.parse_model(HEADER + text)
    values = numpy_helper.from_array(floats(3), "w")
    places = numpy_helper.from_array(np.array([1, 5, 9]))
    model.graph.sparse_initializer.append(helper.make_sparse_tensor(values, places, [4, 3]))
    return model


logging.disable(logging.WARNING)
onnxruntime.set_default_logger_severity(3)
for name, text in (("zeros", ZEROS), ("subgraphs", SUBGRAPHS), ("labels", LABELS)):
    write_saved(name, onnx.parser.parse_model(HEADER + text), {"x": floats(5, 4)})
write_saved("sparse", with_sparse_weights(), {"x": floats(5, 4)})
with tempfile.TemporaryDirectory() as scratch:
    for make in (convolutional, transformer):
        network, path = make(), Path(scratch) / "model.onnx"
        write_saved(make.__name__, network.model(), network.feeds())
        quantization.quantize_static(network.model(), path, Samples(network), reduce_range=True)
        write_saved(f"{make.__name__}_bytes", onnx.load(path), network.feeds(), scaled=4 / 255)
