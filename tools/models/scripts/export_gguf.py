"""Converts a Llama with tied embeddings to llama.cpp's Q4_0: export_gguf.py REPOSITORY FILE"""

import json
import sys
from pathlib import Path

import gguf
import numpy as np
from huggingface_hub import snapshot_download
from safetensors.torch import load_file

Type = gguf.GGMLQuantizationType


def add_vocabulary(writer: gguf.GGUFWriter, source: Path) -> None:
    """Writes the tokenizer, without which llama.cpp loads no model."""
    tokenizer = json.loads((source / "tokenizer.json").read_text())
    ids = tokenizer["model"]["vocab"]
    tokens = sorted(ids, key=ids.get)
    special = {token["content"] for token in tokenizer["added_tokens"]}
    kinds = {True: gguf.TokenType.CONTROL, False: gguf.TokenType.NORMAL}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([kinds[token in special] for token in tokens])
    gguf.SpecialVocab(source, load_merges=True).add_to_gguf(writer)


def interleave_halves(weights: np.ndarray, head_size: int) -> np.ndarray:
    """llama.cpp rotates neighbouring channels of a head, and transformers its two halves."""
    halves = weights.reshape(-1, 2, head_size // 2, weights.shape[1])
    return halves.swapaxes(1, 2).reshape(weights.shape)


def convert(source: Path, target: Path) -> None:
    """Writes the checkpoint in the folder `source` as the file `target`."""
    config = json.loads((source / "config.json").read_text())
    head_size = config["hidden_size"] // config["num_attention_heads"]
    writer = gguf.GGUFWriter(target, "llama")
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q4_0)
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    add_vocabulary(writer, source)

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for key, tensor in load_file(source / "model.safetensors").items():
        name, weights = names.get_name(key, try_suffixes=[".weight"]), tensor.float().numpy()
        if name.endswith(("attn_q.weight", "attn_k.weight")):
            weights = interleave_halves(weights, head_size)
        # As llama.cpp's quantiser does for a table that also gives the logits.
        matrix_type = Type.Q8_0 if name == "token_embd.weight" else Type.Q4_0
        kind = matrix_type if weights.ndim == 2 else Type.F32
        writer.add_tensor(name, gguf.quantize(weights, kind), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    repository, file = sys.argv[1:]
    source = snapshot_download(repository, allow_patterns=["*.json", "model.safetensors"])
    convert(Path(source), Path(file))
