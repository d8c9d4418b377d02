"""Exports one step of a language model from PyTorch: export_decoder.py NAME FOLDER

The step's inputs and outputs are named as in the models that transformers.js loads. Whisper also
gets an encoder.onnx, whose outputs are further inputs of every step.
"""

import sys
from pathlib import Path
from typing import Any

import torch
import transformers
from transformers.cache_utils import Cache, DynamicCache, EncoderDecoderCache

REPOSITORIES = {
    "distilgpt2": "distilbert/distilgpt2",
    "whisper_tiny": "openai/whisper-tiny",
}


def cache_names(prefix: str, layers: int) -> list[str]:
    """Returns the names of a key and a value for each layer."""
    return [f"{prefix}.{layer}.{part}" for layer in range(layers) for part in ("key", "value")]


def as_cache(tensors: tuple[torch.Tensor, ...]) -> Cache:
    """Returns a cache that holds the keys and values `tensors`."""
    cache = DynamicCache()
    for index, (key, value) in enumerate(zip(tensors[::2], tensors[1::2])):
        cache.update(key, value, index)
        # The update has joined them to empty tensors, which would show in the graph.
        cache.layers[index].keys, cache.layers[index].values = key, value
    return cache


class Step(torch.nn.Module):
    """From tokens and a cache to the logits of the last token and a longer cache."""

    def __init__(self, network: torch.nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(
        self,
        tokens: torch.Tensor,
        mask: torch.Tensor,
        positions: torch.Tensor,
        *past: torch.Tensor,
    ) -> tuple[torch.Tensor, ...]:
        keys = torch.arange(mask.shape[1])
        visible = (keys <= positions[:, None, :, None]) & (mask[:, None, None, :] != 0)
        bias = torch.where(visible, 0.0, torch.finfo(torch.float32).min)
        arguments = {"attention_mask": bias, "position_ids": positions, "use_cache": True}
        if self.network.config.is_encoder_decoder:
            own, heard = past[: len(past) // 2], past[len(past) // 2 :]
            cache = as_cache(own)
            both = EncoderDecoderCache(cache, as_cache(heard))
            # Its presence turns cross-attention on, which then reads only the cache.
            arguments["encoder_hidden_states"] = torch.zeros(1, 1, self.network.config.d_model)
            result = self.network.model.decoder(tokens, past_key_values=both, **arguments)
        else:
            cache = as_cache(past)
            result = self.network.base_model(tokens, past_key_values=cache, **arguments)
        logits = self.network.get_output_embeddings()(result.last_hidden_state[:, -1:])
        return logits, *(part for layer in cache.layers for part in (layer.keys, layer.values))


class Listener(torch.nn.Module):
    """From a spectrogram to the keys and values that each layer of Whisper's decoder attends to."""

    def __init__(self, network: torch.nn.Module) -> None:
        super().__init__()
        self.model = network.model

    def forward(self, spectrogram: torch.Tensor) -> tuple[torch.Tensor, ...]:
        heard = self.model.encoder(spectrogram).last_hidden_state
        attentions = [layer.encoder_attn for layer in self.model.decoder.layers]
        return tuple(
            project(heard).view(1, -1, attention.num_heads, attention.head_dim).transpose(1, 2)
            for attention in attentions
            for project in (attention.k_proj, attention.v_proj)
        )


def export(name: str, folder: Path) -> None:
    """Writes the model `name` into `folder`."""
    hears = name.startswith("whisper")
    kind = transformers.AutoModelForSpeechSeq2Seq if hears else transformers.AutoModelForCausalLM
    network = kind.from_pretrained(
        REPOSITORIES[name], attn_implementation="eager", dtype=torch.float32
    ).eval()
    config = network.config
    layers, heads = config.num_hidden_layers, config.num_attention_heads
    shape = (1, heads, 3, config.hidden_size // heads)

    past, present = cache_names("past_key_values", layers), cache_names("present", layers)
    inputs = {
        "input_ids": torch.ones(1, 2, dtype=torch.int64),
        "attention_mask": torch.ones(1, 5, dtype=torch.int64),
        "position_ids": torch.tensor([[3, 4]]),
        **{name: torch.zeros(shape) for name in past},
    }
    axes = {
        **{name: {0: "batch_size", 1: "tokens"} for name in ("input_ids", "position_ids")},
        **{name: {0: "batch_size", 2: "past"} for name in past},
        **{name: {0: "batch_size", 2: "total"} for name in present},
        "attention_mask": {0: "batch_size", 1: "total"},
    }
    options: dict[str, Any] = {"opset_version": 18, "dynamo": False}
    if hears:
        heard = cache_names("encoder", layers)
        spectrogram = torch.zeros(1, config.num_mel_bins, 2 * config.max_source_positions)
        listener = Listener(network).eval()
        options_of_listener = {"input_names": ["input"], "output_names": heard, **options}
        torch.onnx.export(listener, (spectrogram,), folder / "encoder.onnx", **options_of_listener)
        inputs |= dict(zip(heard, listener(spectrogram)))
    torch.onnx.export(
        Step(network).eval(),
        tuple(inputs.values()),
        folder / "model.onnx",
        input_names=list(inputs),
        output_names=["logits", *present],
        dynamic_axes=axes,
        **options,
    )


if __name__ == "__main__":
    with torch.no_grad():
        export(sys.argv[1], Path(sys.argv[2]))
