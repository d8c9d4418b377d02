"""Writes the graph of the picture tab: write_resnet.py MODEL.onnx

It is ResNet-18 without weights. Its external data is timm's own safetensors file, which the page
downloads by name. Beside the probabilities it gives each class's evidence on a 7 by 7 grid.
"""

import sys
from pathlib import Path

import onnx
from huggingface_hub import hf_hub_download
from onnx import TensorProto, helper
from safetensors_graph import WEIGHTS, GraphBuilder

REPOSITORY = "timm/resnet18.a1_in1k"


class Builder(GraphBuilder):
    """Adds the layers of a residual network."""

    def convolution(self, x: str, layer: str, norm: str, stride: int) -> str:
        """Adds a convolution and its batch norm."""
        padding = self.header[f"{layer}.weight"]["shape"][-1] // 2
        weights = self.weight(f"{layer}.weight")
        x = self.node("Conv", x, weights, strides=[stride] * 2, pads=[padding] * 4)
        parts = ("weight", "bias", "running_mean", "running_var")
        return self.node("BatchNormalization", x, *(self.weight(f"{norm}.{p}") for p in parts))

    def block(self, x: str, name: str, stride: int) -> str:
        """Adds a residual block."""
        y = self.node("Relu", self.convolution(x, f"{name}.conv1", f"{name}.bn1", stride))
        y = self.convolution(y, f"{name}.conv2", f"{name}.bn2", 1)
        if stride > 1:
            x = self.convolution(x, f"{name}.downsample.0", f"{name}.downsample.1", stride)
        return self.node("Relu", self.node("Add", y, x))


def resnet18(build: Builder) -> onnx.ModelProto:
    """Returns the network, with the classifier before the pooling, which gives the same scores."""
    x = build.node("Relu", build.convolution("picture", "conv1", "bn1", 2))
    x = build.node("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    for stage, stride in enumerate((1, 2, 2, 2), start=1):
        x = build.block(build.block(x, f"layer{stage}.0", stride), f"layer{stage}.1", 1)
    classifier = build.weight("fc.weight", rank=4), build.weight("fc.bias")
    x = build.node("Conv", x, *classifier, output="evidence")
    x = build.node("ReduceMean", x, axes=[2, 3], keepdims=0)
    build.node("Softmax", x, output="probabilities")

    shapes = {"picture": [1, 3, 224, 224], "probabilities": [1, 1000], "evidence": [1, 1000, 7, 7]}
    picture, *outputs = (
        helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)
        for name, shape in shapes.items()
    )
    graph = helper.make_graph(build.nodes, "resnet18", [picture], outputs, build.initializers)
    return helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])


if __name__ == "__main__":
    model = resnet18(Builder(Path(hf_hub_download(REPOSITORY, WEIGHTS))))
    Path(sys.argv[1]).write_bytes(model.SerializeToString())
