"""Exports a network from PyTorch: export.py NAME MODEL.onnx

The set uses both of PyTorch's exporters, which write the same layers in different ways.
"""

import sys
from collections.abc import Callable

import torch
import torchvision
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file

IMAGE = (1, 3, 224, 224)
# Whisper hears 30 seconds at a time, as 3000 frames of 80 mel bands.
SPECTROGRAM = (1, 80, 3000)


def pretrained_resnet(name: str) -> torch.nn.Module:
    """Returns torchvision's network with timm's weights, whose names agree."""
    network = torchvision.models.get_model(name)
    network.load_state_dict(load_file(hf_hub_download(f"timm/{name}.a1_in1k", "model.safetensors")))
    return network


def seeded_network(name: str) -> torch.nn.Module:
    """Returns torchvision's network with random weights under which activations stay near one.

    As initialised, they shrink layer by layer, and any answer would pass for the right one.
    """
    network = torchvision.models.get_model(name)
    for layer in network.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.momentum = 1.0
            torch.nn.init.uniform_(layer.weight, 0.5, 1.5)
            torch.nn.init.uniform_(layer.bias, 0.0, 1.0)
        elif getattr(layer, "bias", None) is not None:
            # The exporters would merge or drop biases that are all zero.
            torch.nn.init.normal_(layer.bias, std=0.01)
    network.train()(torch.randn(8, *IMAGE[1:]))
    return network


def transformer(repository: str, part: str = "") -> torch.nn.Module:
    """Returns a model of the transformers library, or a part of it, that gives one tensor."""
    import transformers  # Takes seconds to import, and the other networks do without it.

    whole = transformers.AutoModel.from_pretrained(repository, attn_implementation="eager")
    network = whole.get_submodule(part)
    network.register_forward_hook(lambda _network, _inputs, outputs: outputs.last_hidden_state)
    return network


# Name: how to make it, its input's shape, and whether torch.export rather than TorchScript traces.
NETWORKS: dict[str, tuple[Callable[[], torch.nn.Module], tuple[int, ...], bool]] = {
    "resnet18": (lambda: pretrained_resnet("resnet18"), IMAGE, False),
    "resnet50": (lambda: pretrained_resnet("resnet50"), IMAGE, False),
    "mobilenet_v2": (lambda: seeded_network("mobilenet_v2"), IMAGE, False),
    "mobilenet_v3_small": (lambda: seeded_network("mobilenet_v3_small"), IMAGE, True),
    "efficientnet_b0": (lambda: seeded_network("efficientnet_b0"), IMAGE, False),
    "dinov2_small": (lambda: transformer("facebook/dinov2-small"), IMAGE, True),
    "whisper_tiny_encoder": (
        lambda: transformer("openai/whisper-tiny", "encoder"),
        SPECTROGRAM,
        False,
    ),
}


def export(name: str, path: str) -> None:
    """Writes the network `name` to `path`."""
    make, shape, dynamo = NETWORKS[name]
    torch.manual_seed(0)
    with torch.no_grad():
        torch.onnx.export(
            make().eval(),
            (torch.randn(shape),),
            path,
            input_names=["input"],
            output_names=["output"],
            opset_version=18 if dynamo else 17,
            dynamo=dynamo,
            external_data=False,
            verbose=False,
        )


if __name__ == "__main__":
    export(*sys.argv[1:])
