"""Decoding with native onnxruntime."""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import onnxruntime

from complete_folder import Feeds

CACHE_TYPES = {"tensor(float)": np.float32, "tensor(float16)": np.float16}


def empty_cache(session: onnxruntime.InferenceSession, folder: Path) -> Feeds:
    """Returns the keys and values of no token."""
    cache = {}
    for feed in session.get_inputs():
        if feed.name.startswith("past"):
            _, heads, _, size = feed.shape
            if isinstance(size, str):
                config = json.loads((folder / "genai_config.json").read_text())
                size = config["model"]["decoder"]["head_size"]
            cache[feed.name] = np.zeros((1, heads, 0, size), CACHE_TYPES[feed.type])
    return cache


class Text:
    """One text in the making. Each step gets `context` too."""

    def __init__(self, session: onnxruntime.InferenceSession, folder: Path, context: Feeds) -> None:
        self.session, self.context = session, context
        self.cache = empty_cache(session, folder)
        self.length = 0

    def step(self, tokens: list[int]) -> np.ndarray:
        """Appends `tokens`, and returns the model's rows of logits."""
        feeds = {
            **self.context,
            **self.cache,
            "input_ids": np.array([tokens]),
            "position_ids": self.length + np.arange(len(tokens))[None],
            "attention_mask": np.ones((1, self.length + len(tokens)), np.int64),
        }
        wanted = {feed.name: feeds[feed.name] for feed in self.session.get_inputs()}
        present = [name.replace("past_key_values", "present") for name in self.cache]
        logits, *cache = self.session.run(["logits", *present], wanted)
        self.cache = dict(zip(self.cache, cache))
        self.length += len(tokens)
        return logits[0]

    def rewind(self, length: int) -> None:
        """Forgets all but the first `length` tokens."""
        self.cache = {name: part[:, :, :length].copy() for name, part in self.cache.items()}
        self.length = length

    def continue_greedily(self, tokens: list[int], count: int) -> Iterator[int]:
        """Appends `tokens`, and yields the `count` likeliest ones after them."""
        for _ in range(count):
            tokens = [int(self.step(tokens)[-1].argmax())]
            yield tokens[0]
