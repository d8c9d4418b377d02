"""Exports a language model as Optimum does: export_with_optimum.py REPOSITORY TASK FOLDER TEXT

generation.json gets the tokens of TEXT, and those that PyTorch greedily generates for them. If the
model has an encoder, that reads TEXT, and the decoder's prompt is its opening token.
"""

import json
import sys
from pathlib import Path

import transformers
from optimum.exporters.onnx import main_export

STEPS = 32


def generate(repository: str, text: str) -> dict[str, list[int]]:
    """Returns the contents of generation.json."""
    has_encoder = transformers.AutoConfig.from_pretrained(repository).is_encoder_decoder
    kind = transformers.AutoModelForSeq2SeqLM if has_encoder else transformers.AutoModelForCausalLM
    inputs = transformers.AutoTokenizer.from_pretrained(repository)(text, return_tensors="pt")
    network = kind.from_pretrained(repository)
    tokens = network.generate(**inputs, max_new_tokens=STEPS, do_sample=False)[0].tolist()
    read = inputs.input_ids[0].tolist()
    if has_encoder:
        return {"source": read, "prompt": tokens[:1], "tokens": tokens[1:]}
    return {"prompt": read, "tokens": tokens[len(read) :]}


if __name__ == "__main__":
    repository, task, folder, text = sys.argv[1:]
    main_export(repository, folder, task=task, do_validation=False)
    Path(folder, "generation.json").write_text(json.dumps(generate(repository, text)))
