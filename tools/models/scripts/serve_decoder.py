"""Native onnxruntime for bench/decoding/native.ts: serve_decoder.py FOLDER THREADS

Each line of the input is the JSON of a method of Server and its arguments, and gets one in answer.
"""

import json
import os
import sys
import time
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

import numpy as np
import onnxruntime
import onnxruntime_genai as genai

from native_text import Text

Speech = dict[str, list[float]]

# Above the benchmark's longest text. onnxruntime-genai allocates its cache for this many tokens.
LONGEST_TEXT = 1100


def log_probabilities(logits: np.ndarray) -> np.ndarray:
    """Returns the logarithm of the softmax of each row."""
    shifted = logits.astype(np.float64) - logits.max(-1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(-1, keepdims=True))


class Server:
    """A decoder of onnxruntime-genai's builder, with every optimisation on."""

    def __init__(self, folder: Path, threads: int) -> None:
        self.folder, self.threads = folder, threads
        self.cached: list[int] = []

    @cached_property
    def text(self) -> Text:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = self.threads
        options.log_severity_level = 3  # Errors only.
        session = onnxruntime.InferenceSession(self.folder / "model.onnx", options)
        return Text(session, self.folder, {})

    @cached_property
    def model(self) -> genai.Model:
        config = genai.Config(str(self.folder))
        config.clear_providers()
        decoder = {"session_options": {"intra_op_num_threads": self.threads}}
        config.overlay(json.dumps({"model": {"decoder": decoder}}))
        return genai.Model(config)

    @cached_property
    def generator(self) -> genai.Generator:
        parameters = genai.GeneratorParams(self.model)
        # The least length keeps it from stopping at the end of an answer.
        parameters.set_search_options(min_length=LONGEST_TEXT, max_length=LONGEST_TEXT)
        return genai.Generator(self.model, parameters)

    def tokenize(self, text: str) -> list[int]:
        """Returns the tokens of `text`."""
        return list(map(int, genai.Tokenizer(self.model).encode(text)))

    def run(self, prompt: list[int], count: int) -> Speech:
        """Generates with a session whose every run makes a new cache from the last."""
        shared = self._shared_with(prompt)
        self.text.rewind(shared)
        return self._record(prompt, self.text.continue_greedily(prompt[shared:], count))

    def generate(self, prompt: list[int], count: int) -> Speech:
        """Generates with onnxruntime-genai, whose cache grows in place."""
        shared = self._shared_with(prompt)
        self.generator.rewind_to(shared)

        def tokens() -> Iterator[int]:
            self.generator.append_tokens(prompt[shared:])
            for _ in range(count):
                self.generator.generate_next_token()
                yield int(self.generator.get_next_tokens()[0])

        return self._record(prompt, tokens())

    def shortfalls(self, prompt: list[int], tokens: list[int]) -> list[float]:
        """Returns how far the logit of each of `tokens` is below the best, given those before."""
        self._forget()
        rows = [self.text.step(piece)[-1] for piece in (prompt, *([it] for it in tokens[:-1]))]
        return [float(row.max()) - float(row[token]) for row, token in zip(rows, tokens)]

    def surprise(self, pieces: list[list[int]]) -> float:
        """Returns the mean negative log-likelihood of a text that is read in `pieces`."""
        self._forget()
        rows = log_probabilities(np.concatenate([self.text.step(piece) for piece in pieces]))
        following = np.concatenate(pieces)[1:]
        return float(-rows[np.arange(len(following)), following].mean())

    def _forget(self) -> None:
        self.cached = []
        self.text.rewind(0)

    def _shared_with(self, prompt: list[int]) -> int:
        # The last token is read again in any case, for its logits.
        return len(os.path.commonprefix([self.cached, prompt[:-1]]))

    def _record(self, prompt: list[int], tokens: Iterator[int]) -> Speech:
        start = time.perf_counter()
        arrivals = [(token, 1000 * (time.perf_counter() - start)) for token in tokens]
        self.cached = prompt
        return {"tokens": [token for token, _ in arrivals], "times": [at for _, at in arrivals]}


if __name__ == "__main__":
    server = Server(Path(sys.argv[1]), int(sys.argv[2]))
    for line in sys.stdin:
        method, *arguments = json.loads(line)
        print(json.dumps(getattr(server, method)(*arguments)), flush=True)
