"""Writes the graph of the chat tab: write_smollm.py MODEL.onnx

It is SmolLM2 without weights. Its external data is the published safetensors file, which the page
downloads by name. The graph itself rounds the matrices to bytes, and the engine folds that at load.
"""

import json
import sys
from pathlib import Path

import numpy as np
import onnx
from huggingface_hub import hf_hub_download
from onnx import TensorProto, helper, parser
from safetensors_graph import WEIGHTS, GraphBuilder

REPOSITORY = "HuggingFaceTB/SmolLM2-135M-Instruct"
OPSETS = {"": 21, "com.microsoft": 1, "demo": 1}
BLOCK = 32

# Gives the weights and the scales of MatMulNBits, whose zero is 128.
ROUND_TO_BYTES = parser.parse_function(f"""
    <domain: "demo", opset_import: ["" : 21]>
    RoundToBytes (matrix) => (bytes, scales) {{
        shape = Constant <value_ints = [0, -1, {BLOCK}]> ()
        last = Constant <value_ints = [2]> ()
        limit = Constant <value_float = 127.0> ()
        zero = Constant <value_float = 128.0> ()
        floats = Cast <to = {TensorProto.FLOAT}> (matrix)
        blocks = Reshape (floats, shape)
        sizes = Abs (blocks)
        largest = ReduceMax (sizes, last)
        steps = Div (largest, limit)
        scales = Squeeze (steps, last)
        scaled = Div (blocks, steps)
        rounded = Round (scaled)
        shifted = Add (rounded, zero)
        bytes = Cast <to = {TensorProto.UINT8}> (shifted)
    }}
""")


class Builder(GraphBuilder):
    """Adds the layers of a Llama."""

    def __init__(self, weights: Path, settings: Path) -> None:
        super().__init__(weights)
        self.settings = json.loads(settings.read_text())
        self.head_size = self.settings["hidden_size"] // self.settings["num_attention_heads"]

    def linear(self, x: str, layer: str, output: str = "") -> str:
        """Adds a product with the matrix of `layer`."""
        matrix = self.weight(f"{layer}.weight")
        rounded = [f"{layer}.bytes", f"{layer}.scales"]
        self.nodes.append(helper.make_node("RoundToBytes", [matrix], rounded, domain="demo"))
        columns, depth = self.header[matrix]["shape"]
        form = {"K": depth, "N": columns, "bits": 8, "block_size": BLOCK, "accuracy_level": 4}
        return self.node("MatMulNBits", x, *rounded, output=output, domain="com.microsoft", **form)

    def norm(self, x: str, layer: str) -> str:
        """Adds a norm by the root of the mean square."""
        scale = self.node("Cast", self.weight(f"{layer}.weight"), to=TensorProto.FLOAT)
        epsilon = self.settings["rms_norm_eps"]
        return self.node("SimplifiedLayerNormalization", x, scale, epsilon=epsilon)

    def lengths(self) -> list[str]:
        """Returns the last position and the length of the whole text, as attention takes them."""
        mask = self.node("Cast", "attention_mask", to=TensorProto.INT32)
        count = self.node("ReduceSum", mask, self.constant(np.int64([1])), keepdims=0)
        length = self.node("Gather", self.node("Shape", mask), self.constant(np.int64(1)))
        last = self.node("Sub", count, self.constant(np.int32(1)))
        return [last, self.node("Cast", length, to=TensorProto.INT32)]

    def rotations(self) -> list[str]:
        """Returns the tables of cosines and sines, with a row for each position."""
        rates = self.settings["rope_theta"] ** -np.arange(0, 1, 2 / self.head_size)
        bounds = np.float32([0, self.settings["max_position_embeddings"], 1])
        positions = self.node("Range", *map(self.constant, bounds))
        column = self.node("Unsqueeze", positions, self.constant(np.int64([1])))
        angles = self.node("Mul", column, self.constant(np.float32(rates)))
        return [self.node("Cos", angles), self.node("Sin", angles)]

    def attention(self, x: str, index: int, positions: list[str]) -> str:
        """Adds the attention of a layer, over its cache."""
        name = f"model.layers.{index}.self_attn"
        projections = [self.linear(x, f"{name}.{part}_proj") for part in "qkv"]
        node = helper.make_node(
            "GroupQueryAttention",
            [*projections, *cache_names("past_key_values", index), *positions],
            [name, *cache_names("present", index)],
            domain="com.microsoft",
            num_heads=self.settings["num_attention_heads"],
            kv_num_heads=self.settings["num_key_value_heads"],
            do_rotary=1,
        )
        self.nodes.append(node)
        return self.linear(name, f"{name}.o_proj")

    def layer(self, x: str, index: int, positions: list[str]) -> str:
        """Adds attention and a gated perceptron, each beside a residual."""
        name = f"model.layers.{index}"
        y = self.norm(x, f"{name}.input_layernorm")
        x = self.node("Add", x, self.attention(y, index, positions))
        y = self.norm(x, f"{name}.post_attention_layernorm")
        gate, up = (self.linear(y, f"{name}.mlp.{part}_proj") for part in ("gate", "up"))
        y = self.node("Mul", self.node("Mul", gate, self.node("Sigmoid", gate)), up)
        return self.node("Add", x, self.linear(y, f"{name}.mlp.down_proj"))


def cache_names(prefix: str, layer: int) -> list[str]:
    """Returns the names that `generate` knows."""
    return [f"{prefix}.{layer}.key", f"{prefix}.{layer}.value"]


def smollm(build: Builder) -> onnx.ModelProto:
    """Returns the decoder."""
    layers = range(build.settings["num_hidden_layers"])
    positions = build.lengths() + build.rotations()
    x = build.node("Gather", "model.embed_tokens.weight", "input_ids")
    x = build.node("Cast", x, to=TensorProto.FLOAT)
    for index in layers:
        x = build.layer(x, index, positions)
    # The table of embeddings is also the last matrix.
    build.linear(build.norm(x, "model.norm"), "model.embed_tokens", output="logits")

    def cache(prefix: str, length: str) -> list[onnx.ValueInfoProto]:
        shape = [1, build.settings["num_key_value_heads"], length, build.head_size]
        names = [name for index in layers for name in cache_names(prefix, index)]
        return [port(name, TensorProto.FLOAT, shape) for name in names]

    port = helper.make_tensor_value_info
    inputs = [
        port("input_ids", TensorProto.INT64, [1, "new"]),
        port("attention_mask", TensorProto.INT64, [1, "total"]),
        *cache("past_key_values", "past"),
    ]
    logits = port("logits", TensorProto.FLOAT, [1, "new", build.settings["vocab_size"]])
    outputs = [logits, *cache("present", "total")]
    graph = helper.make_graph(build.nodes, "smollm2", inputs, outputs, build.initializers)
    opsets = [helper.make_opsetid(*opset) for opset in OPSETS.items()]
    return helper.make_model(graph, ir_version=10, opset_imports=opsets, functions=[ROUND_TO_BYTES])


if __name__ == "__main__":
    files = (Path(hf_hub_download(REPOSITORY, name)) for name in (WEIGHTS, "config.json"))
    Path(sys.argv[1]).write_bytes(smollm(Builder(*files)).SerializeToString())
