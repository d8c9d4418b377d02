"""What onnx's reference evaluator and native onnxruntime make of a model without inputs."""

from __future__ import annotations

import contextlib
import multiprocessing
import re
import warnings
from collections.abc import Callable, Sequence
from multiprocessing.connection import Connection

import numpy as np
import onnx
import onnx.reference.ops  # Here, so that each process that answers has it already.
import onnxruntime
from onnx import numpy_helper
from onnx.reference import ReferenceEvaluator

from draw import Array

Outputs = list[Array | list[Array]]
# The name of an oracle, and a model.
Question = tuple[str, bytes]
PATIENCE_SECONDS = 60


def encode(value: Array | list[Array], name: str) -> bytes:
    """Returns a file of a data set."""
    if isinstance(value, list):
        return bytes(numpy_helper.from_list(value, name).SerializeToString())
    return bytes(numpy_helper.from_array(np.asarray(value), name).SerializeToString())


def _reference(model: bytes) -> Outputs:
    return list(ReferenceEvaluator(onnx.load_from_string(model)).run(None, {}))


def _onnxruntime(model: bytes) -> Outputs:
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    session = onnxruntime.InferenceSession(model, options, enable_fallback=0)
    if any(re.search("float[468]|int[24]", output.type) for output in session.get_outputs()):
        raise TypeError("NumPy would see these as uint8.")
    return list(session.run(None, {}))


ORACLES: dict[str, Callable[[bytes], Outputs]] = {
    "reference": _reference,
    "onnxruntime": _onnxruntime,
}


def _answer(questions: Sequence[Question], connection: Connection) -> None:
    warnings.simplefilter("ignore")
    np.seterr(all="ignore")
    onnxruntime.set_default_logger_severity(4)
    for name, model in questions:
        try:
            outputs = ORACLES[name](model)
            # What is no ONNX value, such as strings padded with the number 0, is no answer.
            for output in outputs:
                encode(output, "")
            connection.send(outputs)
        except Exception:
            connection.send(None)


def ask(questions: Sequence[Question]) -> list[Outputs | None]:
    """Returns the outputs for each question, or nothing if the oracle refuses, crashes or hangs."""
    answers: list[Outputs | None] = []
    while rest := questions[len(answers) :]:
        # In another process, since some operands crash onnxruntime.
        ours, theirs = multiprocessing.Pipe(duplex=False)
        process = multiprocessing.Process(target=_answer, args=(rest, theirs), daemon=True)
        process.start()
        theirs.close()
        with ours, contextlib.suppress(EOFError):
            while len(answers) < len(questions) and ours.poll(PATIENCE_SECONDS):
                answers.append(ours.recv())
        process.kill()
        process.join()
        if len(answers) < len(questions):
            answers.append(None)
    return answers
